"""Fixtures that run `check` and `sync` on a text."""

import pytest
from support import refusal, report

pytest.register_assert_rewrite("sync.repairs")


@pytest.fixture
def check(tmp_path):
    def run(text, *options, status=0):
        path = tmp_path / "case.sync"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        if status == 2:
            return refusal("check", path, *options)
        return report("check", path, *options, status=status)

    return run


@pytest.fixture
def sync(tmp_path):
    def run(text, *options, status=0):
        (tmp_path / "in.sync").write_text(text)
        output = "-o", tmp_path / "out.sync"
        return report("sync", tmp_path / "in.sync", *output, *options, status=status)

    return run

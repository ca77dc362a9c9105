"""What the triage tests share."""

import json

import pytest
from support import report


@pytest.fixture
def write(tmp_path):
    """Saves bytes, text or JSON, by default under a name that does not tell its kind."""

    def save(content, name="input"):
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def triage(write):
    """The report on some content, with its options in one string."""

    def run(content, options="", status=0):
        path = content if hasattr(content, "exists") else write(content)
        return report("triage", path, *options.split(), status=status)

    return run

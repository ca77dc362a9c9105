"""Every fuzz target runs on its seeds, and on each input that once found a fault."""

import subprocess

import pytest
from support import MAKESPAN, ROOT

REPLAY = MAKESPAN.with_name("fuzz-replay")
LINES = (ROOT / "tests/fuzz/seeds.txt").read_text().splitlines()
SEEDS = {line.split()[0]: line.split()[1:] for line in LINES if not line.startswith("#")}
TARGETS = subprocess.check_output([REPLAY], text=True).split()


@pytest.mark.parametrize("target", TARGETS)
def test_seeds_run_cleanly(target):
    found = [sorted(ROOT.glob(pattern)) for pattern in SEEDS[target]]
    assert all(found), "a pattern matches no file"
    paths = [path for group in found for path in group]
    done = subprocess.run([REPLAY, target, *paths], cwd=ROOT, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode(errors="replace")


def test_every_folder_of_the_corpus_is_replayed():
    for folder in (ROOT / "tests/fuzz/corpus").iterdir():
        assert f"tests/fuzz/corpus/{folder.name}/*" in SEEDS[folder.name]

"""The front end's graph does what the host's compiler makes of the same C."""

from itertools import islice
from random import Random

import pytest
from front.reading import KERNELS, front_end
from fuzzing.host import HostKernel, from_bytes, to_bytes
from support import ROOT

EXAMPLES = [path for path in (ROOT / "examples").glob("*.c") if "struct memory" in path.read_text()]


def assert_same_results(host, path, inputs):
    results = from_bytes(front_end("run", path, given=to_bytes(inputs)).stdout, host.words)
    for got, wanted in zip(results, host.run(inputs), strict=True):
        assert host.difference(got, wanted) is None


def named(paths):
    assert paths
    return pytest.mark.parametrize("path", sorted(paths), ids=lambda path: path.stem)


@named([*KERNELS.glob("language/*.c"), *KERNELS.glob("programs/*.c"), *EXAMPLES])
def test_any_memory(path, tmp_path):
    host = HostKernel(path, tmp_path)
    count = 400 if path.parent.name == "language" else 7
    assert_same_results(host, path, list(islice(host.inputs(Random(1)), count)))


@named([*KERNELS.glob("bounded/*.c")])
def test_drawn_inputs_are_valid_and_varied(path, tmp_path):
    checks = ["-fsanitize=integer-divide-by-zero", "-fsanitize-undefined-trap-on-error"]
    host = HostKernel(path, tmp_path, options=checks)
    inputs = from_bytes(front_end("draw", path).stdout, host.words)
    assert len({tuple(memory) for memory in inputs}) >= 10
    assert max(len(set(memory)) for memory in inputs) > host.words // 2
    assert_same_results(host, path, inputs)

"""Each example compiles by the command that it shows, to code that is about as good as it was."""

import pytest
from hexagon_kernels import arguments_for
from support import ROOT, SANITIZED, report

# About a quarter above the packets and stalls of docs/benchmarks.md.
MOST_CYCLES = {
    "biquad": 25650,
    "blend": 340,
    "correlate": 960,
    "dense": 1260,
    "depthwise": 570,
    "grey": 400,
    "halve": 1680,
    "median": 760,
    "mid_side": 430,
    "mix": 270,
    "peak": 120,
    "requantise": 640,
    "sobel": 1920,
}
EXAMPLES = sorted((ROOT / "examples/hexagon").glob("*.c"))


@pytest.mark.parametrize("path", EXAMPLES[:: 5 if SANITIZED else 1], ids=lambda path: path.stem)
def test_example(path):
    verdict = report(*arguments_for(path), cwd=ROOT)
    assert verdict["proof"] == "tested" and verdict["code_bytes"] <= 16384
    assert verdict["cycles"] <= MOST_CYCLES[path.stem]
    for loop in verdict["sections"]["loops"]["rows"]:
        assert loop["lanes"] <= 128 and loop["copies"] <= 4 * loop["interval"]

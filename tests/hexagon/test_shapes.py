"""Each shape of loop in kernels/shapes.c is vectorised, and does what the C does."""

import re

import pytest
from support import ROOT, SANITIZED, report

SHAPES = ROOT / "tests/hexagon/kernels/shapes.c"
NAMES = re.findall(r"^(?!static)\w+ (\w+)\(", SHAPES.read_text(), re.MULTILINE)


@pytest.mark.parametrize("name", NAMES[:: 3 if SANITIZED else 1])
def test_shape(name):
    verdict = report("compile", SHAPES, "--machine", "hexagon", "--entry", name)
    assert verdict["proof"] == "tested"
    assert max(row["lanes"] for row in verdict["sections"]["loops"]["rows"]) >= 32
    assert [finding for finding in verdict["findings"] if finding["kind"] == "remark"] == []


def test_a_subscript_is_loaded_again_after_a_store_that_may_reach_it(tmp_path):
    (tmp_path / "k.c").write_text("""
struct memory { unsigned char in[64], slot[4], out[4]; };
void kernel(struct memory *m) {
    for (int i = 0; i < 64; i++) {
        m->slot[1] = m->in[i];
        m->slot[m->in[i] >> 6] += 1;
        m->out[m->slot[1] & 3] += i;
    }
}""")
    assert report("compile", tmp_path / "k.c", "--machine", "hexagon")["proof"] == "tested"


@pytest.mark.parametrize(
    "loop",
    [
        pytest.param("for (int i = 0; k > 0 && i < n; i++, k -= 4) p[i] = i;", id="past zero"),
        pytest.param(
            "while (n-- > 0) { unsigned x = *p;"
            " for (int r = 0; r < 1400; r++) x = (x ^ k) * 33; *p++ = x; }",
            id="too long a chain to unroll",
            marks=pytest.mark.skipif(SANITIZED, reason="the limit is for a stack of plain frames"),
        ),
    ],
)
def test_loop_that_must_stay_as_it_is(loop, tmp_path):
    (tmp_path / "k.c").write_text(f"void kernel(unsigned *p, int n, unsigned k) {{ {loop} }}")
    verdict = report("compile", tmp_path / "k.c", "--machine", "hexagon", "--call", "n=9,k=6")
    assert verdict["proof"] == "tested"

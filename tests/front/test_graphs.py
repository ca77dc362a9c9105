"""The optimiser is given graphs with nothing in them that the source does not need."""

import re

import pytest
from front.reading import KERNELS, graph_of, kernel_file, operations, stored_formulas
from support import ROOT

MEMBERS = "uint32_t a, b, c, out; uint8_t bytes[4]; uint32_t table[16];"
OUT, BYTES = "3", "4"
BELOW = "less(m0, m1)"


@pytest.fixture
def graph(tmp_path):
    return lambda body, before="": graph_of(kernel_file(tmp_path, MEMBERS, body, before))


@pytest.mark.parametrize(
    ("body", "formula"),
    [
        ("if (m->a < m->b) m->out = m->c;", f"select({BELOW}, m2, m3)"),
        ("if (m->a >= m->b) m->out = 5; else m->out = 6;", f"select({BELOW}, 6, 5)"),
        ("if (m->a < m->b) m->c = 1; m->out = m->a;", "m0"),
        (
            "if (m->a < m->b) m->out = 5; else if (m->c < 9) m->out = 6; else m->out = 7;",
            f"select({BELOW}, 5, select(less(m2, 9), 6, 7))",
        ),
        ("if (m->a < m->b && m->c < 9) m->out = 5;", f"select(and({BELOW}, less(m2, 9)), 5, m3)"),
        (
            "if (m->a < m->b) { m->out = 2; if (m->a < m->b) m->out++; }",
            f"select({BELOW}, 3, m3)",
        ),
        (
            "m->out = 9;"
            "for (int i = 0; i < 2; i++) if (m->table[i] < 4) { m->out = i + 5; break; }",
            "select(less(m5, 4), 5, select(less(m6, 4), 6, 9))",
        ),
        ("assert(m->a < 99); m->out = (uint8_t)m->a;", "m0"),
        ("m->out = (uint64_t)m->a * m->b;", "multiply(m0, m1)"),
        ("m->out = (int8_t)(m->a & 15);", "and(m0, 15)"),
        ("m->out = (int)(m->a >> 1) < (int)(m->b & 7);", "less(shift_right(m0, 1), and(m1, 7))"),
        ("m->out = (int)m->a % 2 == 0;", "equal(and(m0, 1), 0)"),
        ("m->bytes[1] = m->a; m->bytes[2] = m->b; m->out = m->bytes[1];", "and(m0, 255)"),
        ("m->out = m->table[(int)m->a];", "load(add(m0, 5))"),
        ("m->out = *(m->table + 3 + (size_t)m->a - 1);", "load(add(m0, 7))"),
        (
            "if (m->a < m->b) m->out = m->table[m->c & 15];",
            f"select({BELOW}, load(add(and(m2, 15), 5)), m3)",
        ),
        (
            "if (m->a < m->b) m->out = 9 / m->c;",
            f"select({BELOW}, divide(9, select({BELOW}, m2, 1)), m3)",
        ),
        ("struct { uint32_t x[2]; } s = {{m->a, m->b}}, t = s; m->out = t.x[1];", "m1"),
    ],
)
def test_formulas(graph, body, formula):
    assert stored_formulas(graph(body))[OUT] == formula


def test_a_word_that_is_overwritten_byte_by_byte_is_not_read(graph):
    assert (
        "m4"
        not in stored_formulas(graph("for (int i = 0; i < 4; i++) m->bytes[i] = m->a >> i;"))[BYTES]
    )


def test_an_access_reaches_only_its_own_array(tmp_path):
    members = "uint32_t i, before[4], grid[3][5], after[4];"
    text = graph_of(kernel_file(tmp_path, members, "m->grid[1][m->i] = m->after[m->i];"))
    assert re.findall(r"(load|store) %.* in (0 \d+ \d+)", text) == [
        ("load", "0 20 4"),
        ("store", "0 10 5"),
    ]


def test_only_what_data_indexes_becomes_a_space(graph):
    text = graph(
        "uint32_t plain[3] = {m->a, m->b, 1}, picked[2] = {m->a, m->b};"
        "int16_t built[3]; for (int i = 0; i < 3; i++) built[i] = -i;"
        "m->out = plain[1] + picked[m->c & 1] + BOX[m->c % 5] + BOX[2] + built[m->c % 3];",
        before="static const uint8_t BOX[] = {9, 8, 7, 6, 5};",
    )
    spaces = re.findall(r"^space \d+ (.*)", text, re.MULTILINE)
    assert spaces == ["21", "2", "5 = 9 8 7 6 5", "4 = 0 65535 65534 0"]


def test_each_step_of_the_source_has_one_origin_in_every_trip(graph):
    text = graph(
        "for (int i = 0; i < 16; i++) m->table[i] = mix(m->table[i]) < mix(m->a + i + 1);",
        before="static int mix(int x) { return x >> 3; }",
    )
    origins = set(re.findall(r"= (\w+) .*@(\d+)", text))
    assert len({origin for _, origin in origins}) == len(origins) < 16
    assert set(re.findall(r'^origin \d+ ".*k.c" (\d+)', text, re.MULTILINE)) == {"5", "7"}


def test_a_loop_with_a_bound_in_data_grows_linearly(tmp_path):
    body = "assert(m->n <= 5000); for (uint32_t i = 0; i < m->n; i++) m->x[i] = i * m->n;"
    assert (
        operations(graph_of(kernel_file(tmp_path, "uint32_t n, x[5000];", body))).total() < 5000 * 7
    )


@pytest.mark.parametrize("path", sorted(KERNELS.glob("walks/*.c")), ids=lambda path: path.stem)
def test_the_walk_written_another_way_is_as_clean(path):
    original = operations(graph_of(ROOT / "examples/treewalk.c", "-DWALKERS=8"))
    other = operations(graph_of(path, "-DWALKERS=8"))
    assert other["load"] == original["load"]
    assert other["store"] == original["store"]
    assert other["select"] <= original["select"]
    assert set(other) <= {*original, "or", "subtract"}
    assert other.total() <= 1.05 * original.total()

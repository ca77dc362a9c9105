"""Work is blamed on the user's own lines, with the pattern that the whole loop has."""

import pytest
from profile_programs import build, edan, kinds, rows
from support import report

SOURCE = r"""
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>
#define APART extern "C" __attribute__((noipa))
static char first[1 << 16], second[1 << 16];
static long cells[1 << 20];
static int compare(const void *left, const void *right) {
    return strcmp((const char *)left, (const char *)right); /* callback */
}
APART void copies(long bytes) {
    memset(first, 1, bytes); /* small */
    memset(second, 1, 16 * bytes); /* large */
    for (int i = 0; i < 4000; i++) first[8 * i] = i * 37, first[8 * i + 7] = 0;
    qsort(first, 4000, 8, compare); /* qsort */
    cells[0]++;
}
APART void containers() {
    std::map<long, std::vector<long>> lists;
    for (long i = 0; i < 3000; i++)
        lists[i * i % 1009] /* lookup */
            .push_back(i); /* growth */
}
APART void sorts() {
    for (long i = 0; i < 1 << 20; i++) cells[i] = i * i * 0x9E3779B97F4A7C15;
    std::sort(cells, cells + (1 << 20)); /* sort */
    cells[0]++;
}
APART long sum(long step) {
    long total = 0;
    for (volatile long *at = cells; at < cells + (1 << 20); at += step)
        total += at[0] + at[8] + at[16] + at[24];
    return total;
}
int main(int argc, char **argv) {
#define IS(name) !strcmp(argv[1], name)
    if (IS("copies")) copies(argc << 10);
    if (IS("containers")) containers();
    if (IS("sorts")) sorts();
    if (IS("sum")) sum(atol(argv[2]));
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blame")
    return build(folder, SOURCE, "-O2", "-fno-inline", compiler="g++", name="program.cc")


def place(mark):
    number = next(i for i, line in enumerate(SOURCE.split("\n")) if f"/* {mark} */" in line)
    return f"program.cc:{number + 1}"


def lines_of(verdict):
    return {path.rpartition("/")[2]: row for path, row in rows(verdict, "lines").items()}


def test_the_c_library_works_for_the_line_that_called_it(program):
    verdict = edan("--function", "copies", "--", program, "copies")
    lines = lines_of(verdict)
    assert sum(row["instructions"] for row in lines.values()) == verdict["instructions"]
    assert 16 * 2048 <= lines[place("large")]["accessed_bytes"] < 17 * 2048
    # strcmp is reached by a jump, and returns straight into qsort.
    for mark in ("callback", "qsort"):
        assert lines[place(mark)]["instructions"] > 0.2 * verdict["instructions"]


def test_so_do_the_standard_templates_and_their_blocks(program):
    verdict = report(
        "profile", "--cache", "16K:2:64", "--function", "containers", "--", program, "containers"
    )
    assert {name.split(":")[0] for name in lines_of(verdict)} == {"program.cc"}
    assert next(iter(lines_of(verdict))) == place("lookup")
    blocks = {f"the block from {place(mark)}" for mark in ("lookup", "growth")}
    assert blocks <= set(rows(verdict, "data"))
    assert all(len(row["function"]) < 60 for row in rows(verdict, "blame").values())


def test_tracing_that_starts_within_a_library_finds_its_caller(program):
    verdict = edan("--skip", "100M", "--limit", "100k", "--", program, "sorts")
    assert lines_of(verdict)[place("sort")]["instructions"] == verdict["instructions"]


@pytest.mark.parametrize(
    ("step", "pattern", "advice"), [(32, "sequential", "stream"), (64, "strided", "stride")]
)
def test_an_unrolled_loop_is_sequential_where_it_touches_every_line(program, step, pattern, advice):
    verdict = edan("--function", "sum", "--", program, "sum", step, cache="32K:2:64")
    assert verdict["access_pattern"] == pattern and advice in kinds(verdict)

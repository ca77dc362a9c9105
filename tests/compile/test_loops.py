"""Kernels that keep their loops, on the scratchpad machines."""

import json
from random import Random

import pytest
from front.reading import kernel_file
from fuzzing.host import HostKernel
from fuzzing.trial import Harness, draw_loop_trial
from support import MAKESPAN, ROOT, makespan, refusal, report

MIX = ROOT / "examples/loops/mix.c"
CRC_TABLE = ", ".join(f"{n * 2654435761 % 2**32}u" for n in range(64))


def run(folder, program, memory, *options):
    (folder / "in.json").write_text(json.dumps(memory))
    files = ["--memory", folder / "in.json", "-o", folder / "out.json"]
    verdict = report("run", program, *files, *options)
    assert verdict["warnings"] == 0
    return verdict["cycles"], json.loads((folder / "out.json").read_text())


def test_time_follows_the_count_and_size_does_not(tmp_path):
    verdict = report("compile", MIX, "-DLENGTH=4096", "-o", tmp_path / "p.json")
    assert verdict["proof"] == "tested" and verdict["host_inputs_checked"] == 12
    assert verdict["bundles"] < 300
    loop = verdict["sections"]["loops"]["rows"][0]
    assert (loop["lanes"], loop["interval"]) == (8, loop["resource_bound"])
    # Three operations in each of eight rounds: the vector engine alone would take 4 cycles.
    assert loop["interval"] / loop["copies"] < 4
    host = HostKernel(MIX, tmp_path, options=["-DLENGTH=4096"])
    words = next(host.inputs(Random(1)))[1:]
    for count in 0, 5, 1001, 4096:
        cycles, got = run(tmp_path, tmp_path / "p.json", [count, *words])
        assert [got] == host.run([[count, *words]])
        assert cycles < 200 + count / 2


def test_a_small_kernel_is_still_unrolled_and_proved():
    assert report("compile", MIX, "-DLENGTH=8", "--effort=0")["proof"] == "proved"


def test_a_small_kernel_keeps_its_loops_where_it_does_not_fit_unrolled(tmp_path):
    body = "uint32_t a = 1, b = 0;\nfor (uint32_t i = 0; i < m->n; i++) {\n"
    body += "a = (a + m->x[i]) % 65521; b = (b + a) % 65521; }\nm->n = b << 16 | a;"
    line = [
        "compile",
        kernel_file(tmp_path, "uint32_t n; uint8_t x[200];", body),
        "--set=scratch=64",
    ]
    assert "fit neither in 64 words" in refusal(*line, "--loops=unroll")
    assert "It keeps its loops because" in makespan(*line).stdout


def test_a_local_array_of_too_many_selects_keeps_its_loops_or_is_refused(tmp_path):
    body = "uint32_t seen[N] = {0}, x = m->n;\n"
    body += "for (int i = 0; i < 7000; i++) m->n += seen[(x *= 2654435761u) % N]++;"
    path = kernel_file(tmp_path, "uint32_t n;", body)
    assert report("compile", path, "-DN=31")["bundles"] < 500
    said = refusal("compile", path, "-DN=2001")
    assert "k.c:8:" in said and "no room in memory for its 2,001 words" in said


def test_a_sum_that_is_folded_away_does_not_take_its_product_with_it(tmp_path):
    """The sign's bias joins the 5, which leaves the first sum unused."""
    body = "for (uint32_t i = 0; i < m->n; i++) m->z[i] = m->x[i] * m->y[i] + 5 < m->z[i];"
    path = kernel_file(tmp_path, "uint32_t n; int32_t x[200], y[200], z[200];", body)
    verdict = report("compile", path, "--loops=keep")
    assert verdict["sections"]["loops"]["rows"][0]["lanes"] == 8
    assert verdict["host_inputs_checked"] == 12


def test_a_kernel_that_is_too_large_cannot_be_made_to_unroll():
    assert "limit of 2,000,000" in refusal("compile", MIX, "--loops=unroll")


@pytest.mark.parametrize(
    "body",
    [
        "for (uint32_t i = 0; i < m->n; i++) if (m->x[i] & 1) m->y[i] = m->x[i] / 10;",
        "for (uint32_t i = 0; i < m->n; i++) if (m->x[i] & 1) m->bytes[m->y[0]++ % 99] += 3;",
        "for (uint32_t i = 1; i < m->n; i++) m->bytes[i] = m->bytes[i - 1] >> 1 ^ m->x[i];",
        "for (uint32_t i = 0; i < m->n; i++) m->y[i] = (int64_t)m->x[i] * m->y[i] / (m->n + 1);",
        "uint32_t a = m->x[0], b = m->y[0];\n"
        "while (b) { uint32_t rest = a % b; a = b; b = rest; }\nm->n = a;",
        "for (int i = 69; i >= 0; i--) m->x[i] += m->y[i % 3];",
        "memmove(m->x + 1, m->x, m->n * sizeof *m->x);",
    ],
    ids=["masked", "scattered", "bytes", "wide", "uncounted", "downwards", "copy"],
)
def test_compiles_and_matches_the_host(body, tmp_path):
    path = kernel_file(tmp_path, "uint32_t n; int8_t bytes[99]; int32_t x[70], y[70];", body)
    verdict = report("compile", path, "--loops=keep", "--machine=dsp")
    assert verdict["inputs_checked"] == verdict["host_inputs_checked"] >= 10


@pytest.mark.parametrize(
    ("spare", "options"),
    [("", []), (", spare[64]", []), (", spare[64]", ["--outputs", "crc"])],
    ids=["in scratch", "borrowed", "in free words"],
)
def test_a_table_finds_a_place(spare, options, tmp_path):
    body = "for (uint32_t i = 0; i < m->n; i++) m->crc = T[(m->crc ^ m->x[i]) % 64] ^ m->crc >> 6;"
    table = f"static const uint32_t T[] = {{{CRC_TABLE}}};"
    path = kernel_file(tmp_path, f"uint32_t n, crc, x[90]{spare};", body, table)
    verdict = report("compile", path, "--loops=keep", *options)
    loop = verdict["sections"]["loops"]["rows"][0]
    assert (loop["interval"] / loop["copies"] < 8) == bool(spare)


def test_a_local_array_stays_in_scratch_if_it_fits(tmp_path):
    body = "short c[N] = {0}; for (int i = 0; i < m->n; i++) if (i % 3) c[m->x[i] % N] += i;\n"
    path = kernel_file(tmp_path, "unsigned n, x[99];", body + "m->n = c[m->x[1] % N];")
    assert report("compile", path, "--loops=keep", "-DN=41")["host_inputs_checked"] == 12
    said = refusal("compile", path, "--loops=keep", "-DN=4000")
    assert "'c' needs 2,000 words of memory" in said


def test_run_holds_a_program_against_a_kernel_that_cannot_be_unrolled(tmp_path):
    members, body = "uint32_t n, x;", "for (uint32_t i = 0; i < m->n; i++) m->x = m->x * {} + i;"
    program = tmp_path / "p.json"
    makespan("compile", kernel_file(tmp_path, members, body.format(3)), "-o", program)
    assert report("run", program, "--against", tmp_path / "k.c")["proof"] == "tested"
    other = kernel_file(tmp_path, members, body.format(5))
    assert report("run", program, "--against", other, status=1)["proof"] == "differs"


def test_a_kernel_that_is_too_long_to_test_says_so(tmp_path):
    body = "for (int i = 0; i < 99999; i++) for (int j = 0; j < 99999; j++) m->n *= m->n + j;"
    verdict = report("compile", kernel_file(tmp_path, "uint32_t n;", body), status=4)
    assert verdict["inputs_checked"] == 0
    assert "too long to be tested" in verdict["findings"][0]["message"]


def test_a_loop_that_never_ends_is_refused(tmp_path):
    assert "k.c:7:" in refusal("compile", kernel_file(tmp_path, "int n;", "for (;;) m->n++;"))


@pytest.mark.parametrize("seed", range(6))
def test_random_loops(seed):
    assert Harness(MAKESPAN.parent, compiles=True).failure(draw_loop_trial(seed)) is None, (
        f"bench/fuzz_compiler.py --loops --seed {seed} --count 1 --reduce"
    )

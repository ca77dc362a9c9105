"""`makespan sync`: what it writes is safe at any trip count, as fast as can be, and plain."""

import re

import pytest
from support import ROOT, SANITIZED, makespan, refusal, report
from sync import programs

EXAMPLES = ROOT / "examples/sync"
SEEDS = range(4 if SANITIZED else 24)
THREADED = "attention", "training-step"
FAR = "--set", "n=0..14,61..68"

PIPELINE = """\
param n in 0..5
engine L, V, S serial
buffer in[2], out[2], result[n]
for t in 0..n {
    L: load writes in[t % 2]@t+1 takes 5
    V: compute reads in[t % 2]@t+1 writes out[t % 2]@t+1 takes 7
    S: store reads out[t % 2]@t+1 writes result[t] takes 3
}
"""
RUNS_AHEAD = """\
param n in 0..5
engine L, V serial
buffer x[n]
for t in 0..n {
    L: load writes x[t] takes 2
    V: use reads x[t] takes 3
}
"""


@pytest.fixture
def sync(tmp_path):
    def run(text, *options, status=0):
        (tmp_path / "in.sync").write_text(text)
        output = "-o", tmp_path / "out.sync"
        return report("sync", tmp_path / "in.sync", *output, *options, status=status)

    return run


@pytest.fixture
def check(tmp_path):
    def run(text, *options, status=0):
        (tmp_path / "checked.sync").write_text(text)
        return report("check", tmp_path / "checked.sync", *options, status=status)

    return run


def commands(text):
    pattern = r"^\s*(\S+: (?!signal|wait|begin|end|drain|commit).*)"
    return re.findall(pattern, re.sub(r"\s*#.*", "", text), re.MULTILINE)


def test_a_pipeline_reads_as_if_by_hand(sync, check):
    program = sync(PIPELINE)["program"]
    assert program.splitlines()[3:] == [
        "flag in_ready[2], out_ready[2], in_free[2], out_free[2]",
        "for t in 0..n {",
        "    if t >= 2 {",
        "        L: wait in_free[t % 2]",
        "    }",
        "    L: load writes in[t % 2]@t+1 takes 5",
        "    L: signal in_ready[t % 2]",
        "    V: wait in_ready[t % 2]",
        "    if t >= 2 {",
        "        V: wait out_free[t % 2]",
        "    }",
        "    V: compute reads in[t % 2]@t+1 writes out[t % 2]@t+1 takes 7",
        "    if t + 2 < n {",
        "        V: signal in_free[t % 2]",
        "    }",
        "    V: signal out_ready[t % 2]",
        "    S: wait out_ready[t % 2]",
        "    S: store reads out[t % 2]@t+1 writes result[t] takes 3",
        "    if t + 2 < n {",
        "        S: signal out_free[t % 2]",
        "    }",
        "}",
    ]
    assert check(program, "--set", "n=1000")["time"] == 5 + 1000 * 7 + 3
    assert sync(program)["program"] == program


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(EXAMPLES.glob("*.sync")) if path.stem not in THREADED],
    ids=lambda path: path.stem,
)
def test_examples_keep_their_work_and_their_comments(sync, path):
    text = path.read_text()
    result = sync(text)
    assert commands(result["program"]) == commands(text)
    assert re.findall("#.*", result["program"]) == re.findall("#.*", text)
    assert not result["coarse_waits"]
    assert not result.get("findings")


def test_what_served_only_the_old_synchronisation_goes(sync):
    text = """\
param fixed in 0, 1
engine A, B serial
buffer x
barrier old arrivals 1
let phase = 0
if fixed {
\tA: put writes x
} else {
\tA: commit # why not
}

if fixed {
\tB: wait old parity phase
}

B: get reads x
"""
    assert sync(text)["program"].splitlines()[3:] == [
        "flag x_ready",
        "if fixed {",
        "\tA: put writes x",
        "\tA: signal x_ready",
        "\t# why not",
        "}",
        "",
        "if fixed {",
        "\tB: wait x_ready",
        "}",
        "B: get reads x",
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs_are_safe_far_beyond_and_lose_no_time(sync, check, seed):
    engines, statements = programs.random_program(seed)
    primitive = ("flag", "event", "semaphore")[seed % 3]
    result = sync(programs.text_of(engines, statements), "--use", primitive)
    assert set(re.findall("^(flag|event|semaphore)", result["program"], re.M)) <= {primitive}
    for setting in check(result["program"], *FAR)["settings"]:
        ideal = programs.ideal_time(engines, statements, setting["params"])
        assert setting["time"] == ideal or (result["coarse_waits"] and setting["time"] > ideal)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_every_wait_is_needed(sync, check, seed):
    text = programs.text_of(*programs.random_program(seed))
    lines = sync(text, "--use", "event")["program"].splitlines()
    for at, line in enumerate(lines):
        if re.search(": (wait|drain)", line):
            check("\n".join(lines[:at] + lines[at + 1 :]), "--set", "n=0..8", status=1)


@pytest.mark.parametrize("seed", SEEDS[1::3])
def test_random_programs_fit_their_ids(sync, check, seed):
    limit = 1 + seed % 2
    program = sync(programs.text_of(*programs.random_program(seed)), "--ids", limit)["program"]
    check(program, *FAR)
    declared = ", ".join(re.findall("^flag (.*)", program, re.MULTILINE))
    used = {}
    for name, size in re.findall(r"(\w+)(?:\[(.*?)\])?", declared):
        signaller = re.search(rf"(\w+): (signal|end) {name}\b", program)[1]
        pair = signaller, re.search(rf"(\w+): wait {name}\b", program)[1]
        used[pair] = used.get(pair, 0) + int(size or 1)
    assert max(used.values(), default=0) <= limit


def test_ids_bound_how_far_an_engine_runs_ahead(sync, check):
    assert "flag x_ready[n]" in sync(RUNS_AHEAD)["program"]
    two, one = (sync(RUNS_AHEAD, "--ids", count) for count in (2, 1))
    assert (two["ids"], two["total_time"]) == (2, two["total_time_without_limit"])
    assert (one["ids"], one["total_time"], one["total_time_without_limit"]) == (1, 50, 38)
    assert any("from 38 to 50" in note for note in one["notes"])
    check(two["program"], "--set", "n=500")


def test_a_ring_too_deep_for_the_ids_needs_no_answer_from_a_host(sync):
    text = "param n in 0..5\nengine A serial\nengine C host\nbuffer x[3]\nfor t in 0..n {\n"
    text += "C: fill writes x[t % 3]\nA: use reads x[t % 3]\n}\n"
    assert sync(text, "--ids", 2)["sync_statements"] == 2


def test_an_unordered_engine_gets_a_scope_only_where_that_keeps_overlap(sync):
    head = "engine L unordered\nengine V serial\nbuffer a, b\nL: one writes a\nL: two writes b\n"
    assert "L: begin b_ready" in sync(head + "V: use reads b\n")["program"]
    assert "begin" not in sync(head + "V: use reads a, b\n")["program"]


def test_a_ring_that_loops_hand_on_starts_raised(sync, check):
    loop = "for t in 0..{} {{\nL: load writes x[t % 2]\nV: use reads x[t % 2]\n}}\n"
    head = "param n in 0..3\nparam m in 0..3\nengine L, V serial\nbuffer x[2]\n"
    program = sync(head + loop.format("n") + loop.format("m"))["program"]
    assert "if " not in program
    check(program, "--set", "n=40..44", "--set", "m=0,1,77")


def test_reorder_hoists_the_input_projection(sync):
    text = (EXAMPLES / "recurrent-cell-state-first.sync").read_text()
    plain, moved = sync(text), sync(text, "--reorder", "--threads", 2)
    assert (plain["time"], moved["time"]) == (4 * 18, 4 + 4 * 14)
    assert moved["total_time"] < moved["total_time_in_issue_order"] == plain["total_time"]
    assert [c.split()[1] for c in commands(moved["program"])][:2] == [
        "project_input",
        "project_state",
    ]
    assert sync(text, "--reorder", "--threads", 1)["program"] == moved["program"]


def test_reorder_keeps_what_only_a_later_trip_depends_on(sync):
    text = "param n in 1..3\nengine A, B serial\nbuffer x[8], y\nfor t in 0..n {\n"
    text += (
        "A: slow writes x[t] takes 9\nA: quick reads x[5] writes y\nB: next reads y takes 9\n}\n"
    )
    assert commands(sync(text, "--reorder")["program"]) == commands(text)
    free = text.replace("reads x[5] ", "")
    assert "quick" in commands(sync(free, "--reorder")["program"])[0]


def test_each_rank_is_synchronised_within_itself(sync, check):
    text = (EXAMPLES / "training-step.sync").read_text().replace("swapped in 0, 1", "swapped in 0")
    result = sync(text)
    assert commands(result["program"]) == commands(text)
    assert not result["coarse_waits"]
    check(result["program"], "--set", "steps=200")


def test_what_joins_threads_is_kept(sync):
    text = (EXAMPLES / "attention.sync").read_text().replace("release in 0, 1", "release in 0")
    assert sync(text)["program"] == text
    broken = sync(text.replace("release in 0", "release in 1"), status=1)
    assert "between threads" in broken["headline"]
    assert broken["findings"][0]["line"] == 33


def test_nothing_is_written_where_issue_order_is_itself_wrong(sync, tmp_path):
    (tmp_path / "out.sync").write_text("precious")
    result = sync("engine A, B serial\nbuffer x\nB: get reads x@1\nA: put writes x@1\n", status=1)
    assert "program" not in result
    assert result["findings"][0]["kind"] == "stale"
    assert (tmp_path / "out.sync").read_text() == "precious"


def test_the_program_goes_to_standard_output_and_never_over_its_input(tmp_path):
    path = tmp_path / "in.sync"
    path.write_text(PIPELINE)
    done = makespan("sync", path)
    assert commands(done.stdout) == commands(PIPELINE)
    assert "Synchronised with 8 statements" in done.stderr
    refusal("sync", path, "-o", path)
    assert "semaphore" in refusal("sync", path, "--use", "barrier")
    assert path.read_text() == PIPELINE

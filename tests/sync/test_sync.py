"""`makespan sync`: what it writes is safe at any trip count, as fast as can be, and plain."""

import itertools
import re

import pytest
from support import ROOT, SANITIZED, makespan, refusal, report
from sync import overlap, programs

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


def assert_exact(result):
    """All legal overlap is kept, and every wait is needed, by an oracle of the tests' own."""
    depths = (1, 2, 3, 5) if "param m " in result["program"] else (0,)
    counts = itertools.product((*range(7), 11), (0, 1), depths)
    settings = [{"n": n, "mode": mode, "m": m} for n, mode, m in counts]
    assert overlap.flaws(result["program"], settings) == ([], [])
    assert result["keeps_all_overlap"]


# The last three need a fan of waits, a divided channel, or clocks that forget nothing.
@pytest.mark.parametrize("seed", [*SEEDS[:12], 29, 147, 248])
def test_random_programs_are_safe_far_beyond_and_lose_no_time(sync, check, seed):
    engines, statements = programs.random_program(seed)
    primitive = ("flag", "event", "semaphore")[seed % 3]
    result = sync(programs.text_of(engines, statements), "--use", primitive)
    assert set(re.findall("^(flag|event|semaphore)", result["program"], re.M)) <= {primitive}
    assert_exact(result)
    for setting in check(result["program"], *FAR)["settings"]:
        assert setting["time"] == programs.ideal_time(engines, statements, setting["params"])


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_random_arrays_nests_and_ranges_keep_all_overlap(sync, seed):
    assert_exact(sync(programs.text_of(*programs.random_kernel(seed))))


# These need, in turn: a ring that turns every other trip, a phase of a long period, sweeps at two
# speeds, more than two conditions to an alternative, and the subscript of another statement.
@pytest.mark.parametrize("seed", [91, 7, 246, 54, 57][: 2 if SANITIZED else None])
def test_nests_whose_periods_interfere_keep_all_overlap(sync, seed):
    assert_exact(sync(programs.text_of(*programs.random_nest(seed))))


# The last four need a channel divided by the element that conflicts, or the last block of a sweep.
@pytest.mark.parametrize("seed", [*SEEDS[::3], 70, 297, 121, 159])
def test_sweeps_of_different_grain_keep_all_overlap(sync, seed):
    assert_exact(sync(programs.text_of(*programs.random_sweep(seed))))


def test_a_block_is_signalled_after_its_last_element(sync):
    text = "param n in 0..4\nparam m in 1..4\nengine A, B serial\nbuffer x[m * n]\n"
    text += "for t in 0..m * n {\nA: put writes x[t]\n}\n"
    text += "for i in 0..n {\nB: pool reads x[m * i..m * i + m]\n}\n"
    lines = [line.strip() for line in sync(text)["program"].splitlines()]
    assert lines[4] == "flag x_ready[n]"
    assert lines[7:9] == ["if (t + 1) % m == 0 {", "A: signal x_ready[t / m]"]


def test_guards_speak_of_the_counters_that_the_program_names(sync):
    text = "param n in 1..3\nparam m in 1..3\nengine L, M serial\nbuffer a[2]\n"
    text += "for i in 0..n {\nfor j in 0..m {\nlet step = i * m + j\n"
    text += "L: load writes a[step % 2]\nM: use reads a[step % 2]\n}\n}\n"
    guards = re.findall(r"if (.*) \{", sync(text)["program"])
    assert guards == ["step >= 2", "step + 2 < n * m"]


def test_a_guard_has_no_constants_that_cancel(sync):
    text = PIPELINE.replace("t in 0..n", "t in 1..n + 1").replace("result[t]", "result[t - 1]")
    assert set(re.findall(r"if (.*) \{", sync(text)["program"])) == {"t >= 3", "t + 1 < n"}


def test_a_loop_that_starts_late_is_learned_from(sync, check):
    text = PIPELINE.replace("t in 0..n", "t in 100..n").replace("@t+1", "")
    result = sync(text)
    assert (result["keeps_all_overlap"], result["sync_statements"]) == (True, 8)
    assert check(result["program"], "--set", "n=150")["time"] == 5 + 50 * 7 + 3


LATE = "param n in 0..5\nengine A, B serial\nbuffer x[2]\nfor t in 0..n {{\n"
LATE += "A: put writes x[t % 2] takes 2\nif {} {{\nB: save reads x[t % 2] takes 3\n}}\n}}\n"


# B is first needed on trip 5,000. From there it is the slower one, or else saves just once.
@pytest.mark.parametrize(
    "condition, time",
    [("t >= 5000", 10_032), ("t / 100 >= 50", 10_032), ("t > 0 && t % 5000 == 0", 10_021)],
)
def test_a_command_that_only_a_far_trip_reaches_gets_its_waits(sync, check, condition, time):
    program = sync(LATE.format(condition))["program"]
    assert check(program, "--set", "n=5010")["time"] == time
    check(program, "--set", "n=4999..5005,10001,10002,15003")


def test_every_mode_is_taken_to_far_trips(sync, check):
    text = "param mode in 0..8\n" + LATE.format("mode == 7 && t >= 5000")
    check(sync(text)["program"], "--set", "n=5010")


def test_a_command_that_no_test_reaches_is_named(sync):
    notes = sync(LATE.format("t == 1000000000"))["notes"]
    assert any(note.startswith("'save' on B ran at no count that was tried") for note in notes)


def test_a_count_that_wraps_its_own_loop_around_is_a_trip_count(sync, check):
    text = (
        "param n in 1..3\nengine A, B serial\nbuffer x[n]\nfor t in 0..n {\nA: put writes x[t]\n}\n"
    )
    result = sync(text + "for t in 0..n {\nB: get reads x[(t + 3) % n]\n}\n")
    assert not result["holds_for_all_trip_counts"]
    assert check(result["program"], "--set", "n=100")["time"] == 104


@pytest.mark.parametrize("end", ["n", "n + depth", "64 + depth"])
def test_the_depth_of_a_ring_is_covered_only_as_declared(sync, end):
    text = "param n in 0..5\nparam depth in 2, 3\nengine A, B serial\nbuffer x[depth]\n"
    text += "for t in 0..depth {\nA: clear writes x[t]\n}\n"
    text += f"for t in 0..{end} {{\nA: put writes x[t % depth]\nB: get reads x[t % depth]\n}}\n"
    result = sync(text)
    assumptions = result["assumptions"]
    assert (result["holds_for_all_trip_counts"], result["ids"]) == (True, 3)
    assert any(line.startswith("Only the declared values of depth") for line in assumptions)


def test_a_parameter_moves_up_to_a_guard_that_needs_it(sync):
    text = "param n in 0..4\nengine A serial\nengine B serial\nbuffer x[400]\nfor t in 0..n {\n"
    text += "A: put writes x[t] takes 1\n}\n# How many are read.\nparam m in 1..4\n"
    result = sync(text + "for t in 0..m {\nB: get reads x[t] takes 1\n}\n")
    assert_exact(result)
    assert result["program"].splitlines()[4:6] == ["# How many are read.", "param m in 1..4"]


SQUARES = """\
param n in 0..9
engine A serial
engine B serial
buffer x[n * n + 1]
for t in 0..n {
    A: put writes x[t] takes 1
}
for t in 0..n {
    B: get reads x[t * t] takes 1
}
"""


def test_partners_that_no_guard_describes_are_looked_up(sync, check):
    result = sync(SQUARES)
    assert_exact(result)
    assert result["program"].splitlines()[4:] == [
        "flag x_ready[n]",
        "for t in 0..n {",
        "    A: put writes x[t] takes 1",
        "    for other_t in 0..n {",
        "        if t == other_t * other_t {",
        "            A: signal x_ready[other_t]",
        "        }",
        "    }",
        "}",
        "for t in 0..n {",
        "    if t * t < n {",
        "        B: wait x_ready[t]",
        "    }",
        "    B: get reads x[t * t] takes 1",
        "}",
    ]
    assert result["lookups"] == 1
    assert sync(result["program"])["program"] == result["program"]
    # The last read that waits is of x[961], and 968 more follow it.
    assert check(result["program"], "--set", "n=1000")["time"] == 962 + 1 + 968


def test_an_event_that_is_looked_up_is_always_signalled(sync):
    result = sync(SQUARES, "--use", "event")
    assert_exact(result)
    assert "takes 1\n    A: signal x_ready[t]\n" in result["program"]


# Among these are loops over lists, a triangle, and an unordered engine.
@pytest.mark.parametrize("seed", [27, 58, 2, 9, 12, 20, 24, 31, 36, 38, 43, 55][: len(SEEDS)])
def test_irregular_subscripts_keep_all_overlap(sync, seed):
    primitive = ("flag", "event", "semaphore")[seed % 3]
    result = sync(programs.text_of(*programs.random_scatter(seed)), "--use", primitive)
    assert result["lookups"]
    assert_exact(result)


def test_a_variable_that_hides_a_needed_one_is_renamed(sync):
    lets = "    let t_2 = 2\n    let t = t % t_2  # t stays\n"
    result = sync(RUNS_AHEAD.replace("    V: use", lets + "    V: use"))
    assert "    let t_3 = t % t_2  # t stays\n" in result["program"]
    assert "    V: use reads x[t_3] takes 3\n" in result["program"]
    assert "variable that hid another" in str(result)
    assert_exact(result)
    assert sync(result["program"])["program"] == result["program"]


def test_a_variable_that_hides_a_needless_one_keeps_its_name(sync):
    text = PIPELINE.replace("    L: load", "    let n = 2\n    L: load").replace("t % 2", "t % n")
    result = sync(text.replace("@t+1", ""))
    assert "    let n = 2\n" in result["program"]
    assert "variable that hid another" not in str(result)
    assert_exact(result)


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_hidden_variables_cost_no_overlap(sync, seed):
    text = programs.with_hidden_trips(programs.text_of(*programs.random_program(seed)), seed)
    result = sync(text)
    assert_exact(result)
    for setting in ({"n": 9, "mode": 0}, {"n": 9, "mode": 1}):
        assert overlap.work(result["program"], setting) == overlap.work(text, setting)


def test_a_small_budget_shortens_the_tests_and_keeps_the_result(sync):
    text = (ROOT / "tests/fuzz/corpus/sync/triangle").read_text()
    whole, brief = sync(text), sync(text, "--budget", 5000)
    assert brief["program"] == whole["program"]
    few, many = (int(re.search(r"hangs in (\d+) settings", str(run))[1]) for run in (brief, whole))
    assert few < many


def test_no_guard_fits_irregular_subscripts_by_chance(sync, check):
    text = "param n in 0..4\nengine A, B serial\nbuffer x[n + 1]\nfor t in 1..n + 1 {\n"
    text += "A: put writes x[n / t]\nB: get reads x[t - 1]\n}\n"
    check(sync(text)["program"], "--set", "n=0..130")


def test_a_lookup_follows_the_branches_and_lets_of_its_partner(sync, check):
    text = SQUARES.replace("0..9", "0..9\nparam skip in 0, 1").replace("x[t * t]", "x[t]")
    branches = "let at = t * t\nif skip {\nA: idle\n} else if t % 2 {\nA: put writes x[at]\n}\n"
    program = sync(text.replace("A: put writes x[t] takes 1\n", branches))["program"]
    assert "if !skip && other_t % 2 && other_t * other_t == t {" in program
    check(program, "--set", "n=0..90")


def test_sums_on_one_engine_of_an_array_do_not_look_each_other_up(sync, check):
    text = "param n in 0..5\nengine V[3] pipelined\nbuffer x[n + 1]\n"
    program = sync(text + "for t in 0..n {\nV[t / 2 % 3]: sum adds x[n / (t + 1)]\n}\n")["program"]
    assert "&& t / 2 % 3 != (t + 1) / 2 % 3 {" in program
    check(program, "--set", "n=0..60")


def test_threads_look_each_other_up_in_their_turns(sync, check):
    body = (PRODUCER + CONSUMER).replace("t % 2", "t * t % n")
    result = sync(TWO_THREADS.replace("x[2]", "x[n]") + body)
    assert result["keeps_all_overlap"]
    check(result["program"], "--set", "n=0..70")


def test_ids_that_suffice_for_lookups_lose_nothing(sync):
    assert sync(SQUARES.replace("0..9", "400").replace("0..n", "0..400"), "--ids", 20)[
        "keeps_all_overlap"
    ]


def test_a_wait_that_may_be_coarse_is_named(sync, check):
    """No condition tells the first two trips apart."""
    text = SQUARES.replace("t in 0..n", "t in 1, 1, 2", 1).replace("0..9", "2..9")
    result = sync(text)
    assert (result["keeps_all_overlap"], result["coarse_waits"]) == (False, 1)
    assert any("so 'get' on B may wait for more" in note for note in result["notes"])
    check(result["program"], "--set", "n=2..40")


BROADCAST = """\
param n in 0..4
engine L serial
engine V[3] serial
buffer x[2]
for t in 0..n {
    L: load writes x[t % 2] takes 2
    for w in 0..3 {
        V[w]: use reads x[t % 2] takes 3
    }
}
"""


def test_a_broadcast_signals_each_engine_in_a_loop(sync):
    result = sync(BROADCAST)
    assert_exact(result)
    assert "    for w in 0..3 {\n        L: signal x_ready[" in result["program"]
    assert (result["sync_statements"], result["ids"]) == (4, 2)
    events = sync(BROADCAST, "--use", "event")
    assert_exact(events)
    assert "takes 2\n    L: signal x_ready\n" in events["program"]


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
    assert (one["ids"], one["total_time"], one["total_time_without_limit"]) == (1, 38, 38)
    assert (one["keeps_all_overlap"], one["loss_is_forced"]) == (False, True)
    evidence = "L can get as far as 'load' at t=1 before V reaches 'use' at t=0, with 2 signals"
    assert any(evidence in note for note in one["notes"])
    check(two["program"], "--set", "n=500")


def test_the_cost_of_too_few_ids_is_given(sync):
    slow_start = RUNS_AHEAD.replace("takes 2", "takes t < 3 ? 1 : 9").replace("takes 3", "takes 4")
    result = sync(slow_start.replace("0..5", "4"), "--ids", 1)
    assert (result["total_time_without_limit"], result["total_time"]) == (17, 22)
    assert any("from 17 to 22" in note for note in result["notes"])


def test_a_length_in_bytes_is_a_trip_count_too(sync, check):
    text = PIPELINE.replace("0..5", "0, 100").replace("0..n {", "0..(n + 127) / 128 {")
    result = sync(text.replace("% 2", "% 4").replace("[2]", "[4]"))
    assert (result["holds_for_all_trip_counts"], result["ids"]) == (True, 4)
    check(result["program"], "--set", "n=5000,12800")


def test_ranks_in_a_ring_share_their_lines(sync, check):
    text = "param n in 1..4\nengine link[4] serial\nbuffer x[4][2]\nfor r in 0..4 {\n"
    text += "thread rank[r] {\nfor t in 0..n {\n"
    text += "link[r]: send reads x[r][t % 2]@t writes x[(r + 1) % 4][(t + 1) % 2]@t+1\n}\n}\n}\n"
    result = sync(text)
    assert result["sync_statements"] == 4
    assert check(result["program"], "--set", "n=200")["time"] == 200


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


def test_a_fault_between_threads_is_repaired(sync, check):
    text = (EXAMPLES / "attention.sync").read_text()
    result = sync(text)
    assert commands(result["program"]) == commands(text)
    assert result["keeps_all_overlap"]
    by_hand = check(text, "--set", "early_release=0", "--set", "tiles=300")["time"]
    assert check(result["program"], "--set", "tiles=300")["time"] <= by_hand


PRODUCER = "thread producer {\nfor t in 0..n {\nL: load writes x[t % 2]@t+1 takes 5\n}\n}\n"
CONSUMER = "thread consumer {\nfor t in 0..n {\nV: use reads x[t % 2]@t+1 takes 7\n}\n}\n"
TWO_THREADS = "param n in 0..5\nengine L, V, S serial\nbuffer x[2], y\n"


@pytest.mark.parametrize("primitive", ["flag", "event", "semaphore"])
@pytest.mark.parametrize(
    "body", [PRODUCER + CONSUMER, CONSUMER + PRODUCER, (PRODUCER + CONSUMER).replace("@t+1", "")]
)
def test_threads_take_turns_by_version_or_else_by_trip(sync, check, body, primitive):
    program = sync(TWO_THREADS + body, "--use", primitive)["program"]
    stamped = re.sub(r"(x\[t % 2\]) takes", r"\1@t+1 takes", program)
    assert check(stamped, "--set", "n=100")["time"] == 5 + 100 * 7


def test_sound_waits_between_threads_say_what_is_meant(sync, check):
    """The consumer sees the second store alone, which no version or trip tells."""
    text = TWO_THREADS + "flag go\nthread a {\nV: wait go\nV: use reads y\n}\n"
    text += "thread b {\nL: one writes y@1\nL: two writes y@2\nL: other\nL: signal go\n}\n"
    assert check(sync(text)["program"].replace("reads y", "reads y@2"))["time"] == 3


def test_threads_are_reordered_within_themselves(sync):
    late = "V: use reads x[t % 2]@t+1 takes 7\nV: prepare writes y takes 4\n"
    body = PRODUCER + CONSUMER.replace("V: use reads x[t % 2]@t+1 takes 7\n", late)
    result = sync(TWO_THREADS + body, "--reorder")
    assert [c.split()[1] for c in commands(result["program"])] == ["load", "prepare", "use"]
    assert result["total_time"] < result["total_time_in_issue_order"]


def test_a_lock_between_threads_is_kept(sync):
    text = "engine core[2] serial\nbuffer x\nsemaphore lock initial 1\nfor w in 0..2 {\n"
    text += "thread worker[w] {\ncore[w]: wait lock\ncore[w]: bump writes x\n"
    text += "core[w]: signal lock\n}\n}\n"
    assert sync(text, "--reorder")["program"] == text


def test_every_trip_count_is_proved_or_the_obstacle_is_named(sync):
    proved = sync(PIPELINE)
    assert proved["holds_for_all_trip_counts"]
    assert "for every n >= 0" in proved["assumptions"][-1]
    triangle = PIPELINE.replace("for t in 0..n {", "for i in 0..n {\nfor t in 0..i {") + "}\n"
    tested = sync(triangle)
    assert not tested["holds_for_all_trip_counts"]
    assert "not proved, since the loop on line" in tested["assumptions"][-1]


def test_a_guard_that_cannot_be_proved_is_tested_on_all_small_counts(sync, check):
    text = "param n in 0..4\nparam m in 1..4\nengine A, B serial\nbuffer x[3]\nB: put writes x[0]\n"
    text += "for t in 0..n - 1 {\nfor j in 0..m {\nA: get reads x[(t * m + j + 1) % 3]\n}\n}\n"
    check(sync(text)["program"], "--set", "n=0..14", "--set", "m=1..14")


def test_a_conflict_that_only_a_late_trip_has_is_met(sync, check):
    text = "param n in 0..3\nengine A, B serial\nbuffer x[n + 200]\nB: late writes x[150]\n"
    result = sync(text + "for t in 0..n {\nA: sweep writes x[t]\n}\n")
    assert result["holds_for_all_trip_counts"]
    check(result["program"], "--set", "n=149..153,999")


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

"""`makespan check` on open ranges, and past closed ones."""

import pytest
from support import ROOT

EXAMPLES = ROOT / "examples/sync"
HEAD = "engine L, V serial\nbuffer tile[8]\nsemaphore full\n"
RING = "for t in 0..n {\nL: load writes tile[t % 8]@t+1\nL: signal full\nV: wait full\n"
RING += "V: use reads tile[t % 8]@t+1\n}\n"
HELD_BACK = "semaphore free initial 8\n" + RING.replace("L: load", "L: wait free\nL: load")
HELD_BACK = HELD_BACK.replace("\n}", "\nV: signal free\n}")
LATE_FAULTS = [
    (RING, 9, "races"),
    ("semaphore s initial 100\nfor t in 0..n {\nL: wait s\nL: load\n}", 101, "hangs"),
    (
        "timeline s\nL: signal s value 100\nfor t in 0..n {\nV: wait s value t\nV: use\n}",
        102,
        "hangs",
    ),
    (
        "buffer y[n]\nfor t in 0..n {\nL: a writes y[t]\nL: commit\n"
        "V: wait L pending t / 100\nV: b reads y[t]\n}",
        101,
        "races",
    ),
    (
        "for t in 0..n {\nL: a writes tile@t\nL: b reads tile@min(t, 70)\n}",
        72,
        "reads a stale version",
    ),
    (
        "barrier b bytes 4\nfor t in 0..n {\nL: a\nL: signal b bytes t == 5000 ? 5 : 4\n}",
        5001,
        "overflows a barrier",
    ),
]


@pytest.mark.parametrize(("body", "count", "verb"), LATE_FAULTS)
def test_the_least_failing_count_is_found(check, body, count, verb):
    closed = check("param n in 0..6\n" + HEAD + body)
    assert closed["headline"] == f"Safe for n = 0 to 5; it {verb} from n = {count}."
    assert (closed["fails_beyond"], closed["holds_for_all_trip_counts"]) == ({"n": count}, False)
    opened = check("param n in 0..\n" + HEAD + body, status=1)
    assert [s["params"]["n"] for s in opened["settings"] if s["errors"]] == [count]
    assert opened["fails_beyond"] is None


def test_a_ring_is_proved(check):
    result = check("param n in 0..\n" + HEAD + HELD_BACK)
    assert (result["headline"], result["holds_for_all_trip_counts"]) == (
        "Safe for every n >= 0.",
        True,
    )
    assert not result.get("findings")
    assert check("param n in 2..4\n" + HEAD + HELD_BACK)["headline"].endswith("for every n >= 2.")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("attention", ["tiles=0..", "early_release=0"]),
        ("training-step", ["steps=0..", "swapped=0"]),
        ("rank-changes-stream", ["n=0..", "fixed=1"]),
    ],
)
def test_threads_are_proved(check, name, options):
    text = (EXAMPLES / f"{name}.sync").read_text()
    assert check(text, *(f"--set={option}" for option in options))["holds_for_all_trip_counts"]


def test_a_ring_that_nested_loops_share_is_proved_for_both_counts(check):
    body = HELD_BACK.replace(
        "for t in 0..n {", "for i in 0..n {\nfor j in 0..m {\nlet t = i * m + j"
    )
    body = body.replace("@t+1", "").replace("8", "2") + "}\n"
    assert check("param n in 0..\nparam m in 0..\n" + HEAD + body)["holds_for_all_trip_counts"]


@pytest.mark.parametrize(
    ("row", "status"), [("i * m..i * m + m", 0), ("i * m + 1..i * m + m + (i == 9)", 1)]
)
def test_a_flat_array_is_taken_in_rows(check, row, status):
    text = "param n in 0..\nparam m in 1..\n" + HEAD + "buffer x[n * m + 1]\nfor i in 0..n {\n"
    text += "for j in 0..m {\nL: put writes x[i * m + j]\n}\nL: signal full\nV: wait full\n"
    result = check(text + f"V: get reads x[{row}]\n}}\n", status=status)
    assert result["headline"].endswith("from n = 11, m = 1." if status else "every m >= 1.")


def test_signals_on_some_residues_are_counted(check):
    text = "param n in 0..\n" + HEAD + "buffer y[n]\nfor t in 0..n {\nif t % 3 != 0 {\n"
    text += (
        "L: a writes y[t]\nL: signal full count 2\n}\n}\nfor t in 0..n {\nif t % 3 != 0 SKIP {\n"
    )
    text += "V: wait full count 2\nV: b reads y[t]\n}\n}"
    assert check(text.replace("SKIP", ""))["holds_for_all_trip_counts"]
    assert "races from n = 53" in check(text.replace("SKIP", "&& t != 50"), status=1)["headline"]


def test_a_buffer_that_is_too_small_is_no_proof(check):
    body = HEAD + "for t in 0..n {\nL: load writes tile[t]\n}"
    assert "with n=9 t=8" in check("param n in 0..\n" + body, status=2)
    result = check("param n in 0..4\n" + body)
    assert result["headline"].endswith("it cannot run with n = 9.")
    assert (result["holds_for_all_trip_counts"], result["fails_beyond"]) == (False, None)


def test_what_is_not_proved_is_undecided(check):
    body = (
        HEAD
        + "for t in 0..n {\nL: a writes tile\nif t * t == 1 + 2 * t * t {\nV: b reads tile\n}\n}"
    )
    result = check("param n in 0..\n" + body, "--budget", 100_000, status=4)
    assert "undecided from n = " in result["headline"]
    assert any("the condition on line 7 is not affine" in line for line in result["assumptions"])


def test_a_fix_that_only_moves_the_fault_is_not_called_checked(check):
    text = "param n in 0..\n" + HEAD + "for t in 0..n {\nif t >= 3 {\nL: wait full\n}\nL: load\n}"
    (hang,) = check(text, status=1)["findings"][:1]
    assert "t >= 4" not in hang["help"]


def test_waits_are_matched_in_the_order_of_their_queue(check):
    """The loop counts down, and its first wait still takes the first signal."""
    text = "param n in 0..\n" + HEAD + "L: put writes tile[0]\nL: signal full\n"
    text += "if n > 9 {\nL: put writes tile[1]\n}\nL: signal full\n"
    text += "for t in 1..min(n, 0) + 2, 0 {\nV: wait full\nV: get reads tile[t]\n}\n"
    assert check(text, status=1)["headline"].endswith("it races from n = 10.")

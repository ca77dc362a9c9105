"""`makespan sync --reorder`: only independent statements move."""

from sync.repairs import EXAMPLES, commands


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

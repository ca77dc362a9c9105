"""Each form of task file means the same, and each fault is named with its place."""

import json

import pytest
from support import ROOT, refusal, report

FORMS = {
    "tasks.yaml": """
        resources: {R1: 2, R2: 1}
        tasks:
          4: {duration: 1, needs: R2, after: [2, 3]}
          1: {duration: 2}
          2: {duration: 3, needs: {R1: 2}, after: 1}
          3: {duration: 4, needs: [R1, R2], after: {1: 0}}
        """,
    "tasks.json": json.dumps(
        {
            "tasks": [
                {"name": "1", "duration": 2},
                {"name": "4", "duration": 1, "needs": {"R2": 1, "R1": 0}, "after": ["2", "3"]},
                {"name": "2", "duration": 3, "needs": {"R1": 2}, "after": ["1"]},
                {"name": "3", "duration": 4, "needs": {"R2": 1, "R1": 1}, "after": ["1", "1"]},
            ],
            "resources": {"R1": 2, "R2": 1},
        }
    ),
    "tasks.dot": """
        digraph {
          resources="R1=2, R2 = 1"; node [duration=1]
          1 [duration=2]; 2 [duration=3, needs="R1=2"]; 3 [duration=4, needs="R1,R2"]; 4 [needs=R2]
          1 -> {2 3} -> 4
        }
        """,
    "tasks.csv": "name,duration,after,R1=2,R2=1\n1,2\n2,3,1,2\n3,4,1,1,1\n4,1,2 3,,1\n",
    "tasks.sm": """\
        ************************
        jobs (incl. supersource/sink ):  4
          - nonrenewable              :  0   N
        ************************
        PRECEDENCE RELATIONS:
        jobnr.    #modes  #successors   successors
           1        1          2           2   3
           2        1          1           4
           3        1          1           4
           4        1          0
        ************************
        REQUESTS/DURATIONS:
        jobnr. mode duration  R 1  R 2
        ------------------------
          1      1     2       0    0
          2      1     3       2    0
          3      1     4       1    1
          4      1     1       0    1
        ************************
        RESOURCEAVAILABILITIES:
          R 1  R 2
            2    1
        ************************
        """,
}


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_schedule_however_it_is_saved(name, tmp_path):
    (tmp_path / "windows").write_bytes(FORMS[name].replace("\n", "\r\n").encode("utf-8-sig"))
    for path in (written(tmp_path, name, FORMS[name]), tmp_path / "windows"):
        found = report("schedule", path)
        assert (found["makespan"], found["critical_path"], found["optimal"]) == (10, 7, True)
        assert found["start"] == {"1": 0, "3": 2, "2": 6, "4": 9}


@pytest.mark.parametrize(
    ("name", "form"), zip(FORMS, ["yaml", "JSON", "dot", "csv", "psplib"], strict=True)
)
def test_a_pipe_and_a_misnamed_file_are_read(name, form, tmp_path):
    assert report("schedule", "-", input=FORMS[name])["makespan"] == 10
    misnamed = written(tmp_path, "a.sm" if form == "dot" else "a.dot", FORMS[name])
    refusal("schedule", misnamed)
    assert report("schedule", misnamed, "--format", form)["makespan"] == 10


def test_an_unknown_format_gets_the_list_of_known_ones(tmp_path):
    jobs = written(tmp_path, "jobshop.txt", "# 2 tasks\n2 2\n0 3 1 2\n1 2 0 4\n")
    for said in (refusal("schedule", jobs), refusal("schedule", jobs, "--format", "jobshop")):
        assert "yaml (.yaml, .yml), json (.json), dot (.dot, .gv), psplib (.sm)" in said


PATTERSON = "\n4 2\n2 1\n\n2 0 0 2 2\n3\n3 2 0 1 4\n4 1 1 1 4\n1 0 1 0\n"


def test_pattersons_form_takes_no_notice_of_line_ends(tmp_path):
    found = report("schedule", written(tmp_path, "a.RCP", PATTERSON))
    assert found["start"] == {"1": 0, "3": 2, "2": 6, "4": 9}


@pytest.mark.parametrize(
    ("durations", "total"),
    [
        ([12.345678901234567, 0.1 + 0.2], 12.645678901),
        ([1e9 + 0.123456789, 1e-9], 1000000000.12346),
        ([1e-9 / 3, 1e-9 / 3], 6.666666e-10),
    ],
)
def test_measured_times_are_rounded(durations, total, tmp_path):
    tasks = [{"name": str(i), "duration": time} for i, time in enumerate(durations)]
    path = written(tmp_path, "a.json", json.dumps({"tasks": tasks}))
    found = report("schedule", path, "--workers", 1)
    assert found["makespan"] == total
    assert found["assumptions"][0].startswith("times are rounded")


def test_dot_shows_labels_and_takes_attributes_in_any_case(tmp_path):
    text = r"""digraph { Resources="cpu=1"; node [duration=1, shape=box]
        a [label="main\n\N.o", Duration=5, needs=cpu]; b [label=<<b>app</b>>, Needs=cpu, cost=3]
        a -> c [Lag=10, tag=x] }"""
    found = report("schedule", written(tmp_path, "a.dot", text))
    assert found["start"] == {"a": 0, "b": 5, "c": 15}
    assert [row["task"] for row in found["sections"]["tasks"]["rows"]] == ["main a.o", "app", "c"]
    assert found["assumptions"] == ["these attributes were not read: 'cost', 'tag'"]


def test_dot_labels_may_have_entities(tmp_path):
    text = 'digraph { a [label=<R&amp;D: vector&lt;int&gt;>]; b [label="Q&A &amp;lt;"]; a -> b }'
    rows = report("schedule", written(tmp_path, "a.dot", text))["sections"]["tasks"]["rows"]
    assert [row["task"] for row in rows] == ["R&D: vector<int>", "Q&A &lt;"]


def test_decimal_times_and_lags_are_exact(tmp_path):
    text = "tasks: {a: {duration: 0.1}, b: {duration: 1234.2, after: {a: 0.2}}}"
    dot = "digraph { a [duration=0.1] b [duration=1234.2] a -> b [lag=0.2] }"
    for path in (written(tmp_path, "a.yaml", text), written(tmp_path, "a.dot", dot)):
        found = report("schedule", path)
        assert (found["start"], found["makespan"]) == ({"a": 0, "b": 0.3}, 1234.5)


def test_a_plain_graph_states_what_was_assumed(tmp_path):
    path = written(tmp_path, "plain.gv", "digraph { a -> {b c d} }")
    assert len(report("schedule", path)["assumptions"]) == 2
    found = report("schedule", path, "--workers", 2)
    assert (found["makespan"], found["limited_by"]) == (3, "worker")
    assert found["assumptions"] == ["no node has a duration, so each takes 1"]


def changed(name, old, new):
    assert old in FORMS[name]
    return name, FORMS[name].replace(old, new)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (changed("tasks.yaml", "2}\n", "2, after: 4}\n"), ":4: error: these tasks form a cycle"),
        (changed("tasks.yaml", "after: 1}", "after: 4}"), "'4' -> '2' -> '4'"),
        (changed("tasks.yaml", "after: 1}", "after: 2}"), "'2' -> '2'"),
        (changed("tasks.yaml", "{R1: 2},", "{R1: 3},"), ":6: error: task '2' can never fit"),
        (changed("tasks.yaml", "R2: 1}", "R2: 0}"), "needs 1 of 'R2', whose capacity is 0"),
        (changed("tasks.yaml", "needs: R2", "needs: r2"), "did you mean 'R2'?"),
        (changed("tasks.yaml", "[2, 3]", "[2, nine]"), ":4:50: error: there is no task 'nine'"),
        (changed("tasks.yaml", "[R1, R2]", "[R1, R2, R1]"), "need for 'R1' twice"),
        (changed("tasks.yaml", "{R1: 2},", "{R1: },"), "'R1' must be a whole number"),
        (changed("tasks.yaml", "duration: 2", "durration: 2"), "did you mean 'duration'?"),
        (changed("tasks.yaml", "duration: 2", "duration: -2"), ":5:"),
        (changed("tasks.yaml", "duration: 2", "duration: 1e15"), "add up to over"),
        (changed("tasks.json", '"name": "4"', '"name": "1"'), "there are two tasks named '1'"),
        (changed("tasks.json", '"name": "4"', '"name": ""'), "empty name"),
        (changed("tasks.json", '"name": "4", ', ""), "name"),
        (("tasks.json", '{"tasks": []}'), "has no tasks"),
        (changed("tasks.dot", "-> 4", "-> ]"), "tasks.dot:5: error: syntax error"),
        (changed("tasks.dot", "-> 4", "-> 4th"), "put a name that starts with a digit in quotes"),
        (changed("tasks.dot", "node [duration=1]", ""), "task '4' has no duration"),
        (changed("tasks.dot", "duration=2", "duration=soon"), "must be a number, not 'soon'"),
        (changed("tasks.dot", "duration=2", "duration=nan"), "must be from 0"),
        (changed("tasks.dot", '"R1=2"', '"R1=two"'), "expected a list"),
        (changed("tasks.dot", "needs=R2", "need=R2"), "did you mean 'needs', on a node?"),
        (changed("tasks.dot", "needs=R2", "lag=2"), "a node has no attribute 'lag'"),
        (("a.rcp", PATTERSON.replace("1 4\n1", "1 5\n1")), ":8: error: expected a successor"),
        (("a.rcp", PATTERSON[:-3]), ":9: error: the file ends where"),
        (("a.rcp", PATTERSON + "7"), "more after the last of the 4 jobs"),
        (("tasks.dot", "graph { a -- b }"), "need a digraph"),
        (("tasks.dot", "digraph { a } digraph { b }"), "more than one graph"),
        (("tasks.dot", ""), "has no tasks"),
        (changed("tasks.sm", "0   N", "2   N"), ":3: error: only renewable"),
        (changed("tasks.sm", "2        1          1", "2        3          1"), "3 modes"),
        (changed("tasks.sm", "2           2   3", "2           2"), ":7: error: expected a job"),
        (changed("tasks.sm", "2           2   3", "2           2   9"), "no task '9'"),
        (changed("tasks.sm", "3        1          1", "2        1          1"), "second row"),
        (changed("tasks.sm", "3       2    0", "3       2"), ":16: error: expected a job"),
        (changed("tasks.sm", "3       2    0", "3.5     2    0"), "not '3.5'"),
        (changed("tasks.sm", "):  4", "):  5"), "expected 5 jobs"),
        (("tasks.sm", FORMS["tasks.sm"][:700]), "expected"),
    ],
)
def test_a_fault_is_named(file, message, tmp_path):
    assert message in refusal("schedule", written(tmp_path, *file))


def test_a_setting_must_name_a_resource():
    example = ROOT / "examples/schedule/release.yaml"
    assert "did you mean 'cpu'?" in refusal("schedule", example, "--set", "cpus=2")
    assert "as in cpu=4" in refusal("schedule", example, "--set", "cpu")

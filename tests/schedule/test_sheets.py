"""Tasks in CSV, as spreadsheets save it."""

import pytest
from support import refusal, report


def sheet(folder, text):
    (folder / "tasks.csv").write_text(text)
    return folder / "tasks.csv"


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("name,duration,after\na,1200.5,\nb,60,a\nc,0,a b", ""),
        ('Plan\n\nTask;Duration (s);Depends on\na;1.200,5;-\n;;\nb;60;a\nc;0;"a;b"\n', "s"),
        ('sep=,\nafter , duration_ms , Name\n,"1,200.5",a\na,60,b\n"a,\nb",0,c\n', "ms"),
        ("job\tSeconds\tsuccessors\nc\t0\nb\t1 min\tc\na\t1\u00a0200,5\tb|c\n", "seconds"),
        ("name,time,deps\na,0:20:00.5,\nb,0:01:00,a\nc,0,b\nTotal,0:21:00.5,\n", "s"),
        ("name,time (h:mm:ss),deps\na,0:20:00.5,\nb,0:01:00,a\nc,0,b\n", "s"),
        ("Activity,Est. duration in h,Preceding activities\na,1200.5,\nb,60,a\nc,0,b\n", "h"),
        ('ID,Name,Duration,Predecessors\na,"x, ""y""",1200.5 days,\nb,z,60 d,a\nc,z,0,b\n', "days"),
    ],
)
def test_every_spelling_gives_the_same_schedule(text, unit, tmp_path):
    found = report("schedule", sheet(tmp_path, text))
    assert found["start"] == {"a": 0, "b": 1200.5, "c": 1260.5}
    assert (found["figures"][0].get("unit") or "") == unit


def test_ids_may_come_back_from_pandas_with_a_point(tmp_path):
    found = report("schedule", sheet(tmp_path, "id,duration,after\n1,2.0,\n2,3.0,1.0\n"))
    assert found["start"] == {"1": 0, "2": 2}


def test_resources_come_from_headings_or_from_needs(tmp_path):
    path = sheet(tmp_path, "name,duration,cpu=4,needs,owner\na,1,3,gpu,x\nb,1,1,gpu=2,y\nc,1,2,,\n")
    found = report("schedule", path)
    assert (found["makespan"], found["options"]["resources"]) == (2, "cpu=4, gpu=2")
    assert ["'owner'" in said or "gpu=2" in said for said in found["assumptions"]] == [True, True]
    assert report("schedule", path, "--set", "gpu=3", "--set", "cpu=6")["makespan"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name,duration\na,"1,500"', ":2: error: the mark in the duration '1,500' may start"),
        ("name;duration\na;1.500", "may start decimals or thousands"),
        ("name;duration\na;1,5\nb;2.25", ":3: error: expected a duration"),
        ("name,duration\na,1:30", "may be hours or minutes"),
        ("name,duration\na,2 days\nb,4 h", "'4 h' is not in days"),
        ("name,duration\na,2 h\nb,4", "'4' is not in h"),
        ("name,duration\na,7,5", "more cells than there are headings"),
        ("name,duration\na,-1", "expected a duration"),
        ("name,duration\na,", "task 'a' has no duration"),
        ('name,duration\n"a,1\nb,2', ":2: error: a quote in this row is never closed"),
        ("name,duration,aftr\na,1,", "did you mean 'after'?"),
        ("name,best duration,worst duration\na,1,2", "could each be the duration"),
        ("name,duration,after,After\na,1,,", "two columns headed 'After'"),
        ("name,duration,after\nbuild it,1,\nb,1,build i", "did you mean 'build it'?"),
        ("name,duration,cpu=2\na,1,0.5", "must be a whole number"),
        ("a,1\nb,2", "name,duration,after"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(text, message, tmp_path):
    assert message in refusal("schedule", sheet(tmp_path, text))

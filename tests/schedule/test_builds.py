"""Ninja build folders."""

import re
import subprocess

import pytest
from support import MAKESPAN, makespan, refusal, report

RULE = "rule make\n  command = touch $out\n"


def folder_of(folder, manifest, seconds, log=".ninja_log"):
    (folder / "build.ninja").write_text(RULE + manifest)
    lines = (f"50\t{50 + 1000 * time}\t0\t{name}\tab\n" for name, time in seconds)
    (folder / log).write_text("# ninja log v5\n" + "".join(lines))
    return folder


def test_every_kind_of_input_orders_steps_and_the_last_run_counts(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "more.ninja").write_text("name = d\nbuild $name: make || group |@ lint\n")
    (tmp_path / "late.dd").write_text("ninja_dyndep_version = 1\nbuild e: dyndep | d\n")
    manifest = """builddir = out
name = c
build $builddir/./a | b$ b: make source
# A comment.
build $own: make $
    | b$ b
  own = ${name}$:
build group: phony out/x/../../c$:
subninja more.ninja
build e: make || late.dd
  dyndep = late.dd
build lint: make
build $name.unbuilt: make
build clean: make
default e c.unbuilt
"""
    seconds = [("out/a", 9), ("clean", 50), ("gone", 7), ("c:", 2), ("d", 4), ("out/a", 1)]
    folder_of(tmp_path, manifest, [*seconds, ("e", 8), ("lint", 3)], "out/.ninja_log")
    found = report("schedule", tmp_path, "--workers", 2)
    assert found["start"] == {"out/a": 0, "c:": 1, "group": 3, "d": 3, "e": 7, "lint": 0}
    assert found["makespan"] == 15
    assert re.findall(r"\d+", " ".join(found["assumptions"])) == ["1", "1"]


def test_more_workers_help_until_a_pool_limits_the_build(tmp_path):
    steps = "".join(f"build o{i}: make\nbuild l{i}: link\n" for i in range(12))
    manifest = "pool links\n  depth = 3\nrule link\n  command = x\n  pool = links\n" + steps
    folder_of(tmp_path, manifest, [(f"{kind}{i}", 1) for kind in "ol" for i in range(12)])
    found = report("schedule", tmp_path / ".ninja_log", "--workers", 2)
    assert (found["makespan"], found["limited_by"]) == (12, "worker")
    rows = {row["change"]: row["after"] for row in found["what_if"]}
    assert rows == {"worker 2 -> 3": 8, "links 3 -> 4": 12, "worker 2 -> 4": 6, "worker 2 -> 8": 4}
    assert report("schedule", tmp_path, "--workers", 64)["limited_by"] == "links"
    assert "each core of this computer" in makespan("schedule", tmp_path).stdout


def test_with_no_default_a_step_that_never_ran_is_missed(tmp_path):
    found = report("schedule", folder_of(tmp_path, "build a: make\nbuild b: make\n", [("a", 1)]))
    assert "no time for the 1 step that never ran" in " ".join(found["assumptions"])


def test_our_own_build_has_the_orders_that_ninja_draws():
    if not (MAKESPAN.parent / ".ninja_log").exists():
        pytest.skip("this command is not in a Ninja build folder")
    start = report("schedule", MAKESPAN.parent, "--first", "--workers", 1)["start"]
    line = ["ninja", "-C", MAKESPAN.parent, "-t", "graph", "makespan"]
    drawn = set(re.findall(r'label="([^"]*\.o)"', subprocess.check_output(line, text=True)))
    assert len(drawn) > 100 and all(start[name] <= start["makespan"] for name in drawn)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ("build a: mkae", "build.ninja:3:7: error: there is no rule 'mkae'"),
        ("build a make", ":3:13: error: expected ':'"),
        ("build a: make\nbuild ./a: make", "two statements build 'a'"),
        ("build a: make\n  pool = wide", "there is no pool 'wide'"),
        ("build a: make b\nbuild b: make a", "form a cycle"),
        ("build z: make", "no step of this build is in the log"),
        ("x = $!", "must be written '$$'"),
        ("include none.ninja", "there is no file"),
        ("include build.ninja", "64 levels"),
        (f"x = {'x' * 2000}\n" + f"x = {'$x' * 1000}\n" * 2, "limit of 64 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named(manifest, message, tmp_path):
    assert message in refusal("schedule", folder_of(tmp_path, manifest, [("a", 1), ("b", 1)]))


def test_the_log_must_be_there_and_whole(tmp_path):
    log = folder_of(tmp_path, "build a: make", [("a", 1)]) / ".ninja_log"
    log.write_text(log.read_text().replace("\n", "\n  \n", 1).removesuffix("\n"))
    assert report("schedule", tmp_path)["makespan"] == 1
    log.write_text(log.read_text() + "\n7\t")
    assert report("schedule", tmp_path)["makespan"] == 1
    log.write_text(log.read_text() + "\n")
    assert ".ninja_log:4: error: expected a start" in refusal("schedule", tmp_path)
    log.unlink()
    assert "run the build once" in refusal("schedule", tmp_path)

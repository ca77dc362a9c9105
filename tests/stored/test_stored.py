"""Files that earlier releases wrote or read still open whole. Add samples; never change one."""

import json
from pathlib import Path

import pytest
from support import makespan, report

HERE = Path(__file__).parent
REPORTS = sorted((HERE / "reports").glob("*.json"))


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.stem)
def test_a_report_loses_nothing_and_is_drawn_again(path, tmp_path):
    stored = json.loads(path.read_text())
    page = tmp_path / "page.html"
    assert report("report", path) == stored
    assert makespan("report", path, "--html", page).stdout.startswith(stored["headline"])
    assert stored["headline"][:8] in page.read_text()


def test_a_program_and_a_memory_image(tmp_path):
    output = tmp_path / "memory.json"
    verdict = report("run", "program.json", "--memory", "memory.json", "-o", output, cwd=HERE)
    assert verdict["cycles"] == 4
    assert json.loads(output.read_text()) == [*range(1, 9), *(n * n for n in range(1, 9))]


def test_a_machine(tmp_path):
    program = tmp_path / "program.json"
    program.write_text('[{"flow": [["add_imm", 0, 0, 1], ["add_imm", 1, 1, 1]]}]')
    verdict = report("run", program, "--machine", HERE / "machine.yaml")
    loads = {resource["name"]: resource["load"] for resource in verdict["resources"]}
    assert loads == {"alu": 0, "valu": 0, "load": 0, "store": 0, "flow": 1}


def test_hardware(tmp_path):
    sheet = tmp_path / "sheet.yaml"
    sheet.write_text("dtype: fp32\noperators: [{name: copy, bytes: 7.68 GB}]")
    verdict = report("triage", sheet, "--hardware", HERE / "hardware.yaml")
    assert verdict["lower_bound_seconds"] == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(
    ("name", "length", "count"),
    [("tasks.yaml", 7.5, 4), ("tasks.json", 7.5, 4), ("tasks.sm", 7, 4)],
)
def test_a_task_graph(name, length, count):
    verdict = report("schedule", HERE / name)
    assert (verdict["makespan"], len(verdict["start"])) == (length, count)


def test_a_workload_sheet():
    verdict = report("triage", HERE / "sheet.yaml")
    assert "'a ranking model' on 4 x h100-sxm" in verdict["headline"]
    assert all(name in json.dumps(verdict["sections"]) for name in ("towers", "exchange", "gate"))


def test_a_sync_program():
    settings = report("check", HERE / "handover.sync")["settings"]
    assert [(each["params"], each["errors"]) for each in settings] == [
        ({"n": 1}, []),
        ({"n": 2}, []),
    ]


def test_triage_reads_a_stored_profile():
    assert report("triage", HERE / "reports/profile.json")["kind"] == "profile"

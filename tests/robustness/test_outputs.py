"""A full disk, a closed pipe, Ctrl-C or a mistaken path never costs a good file."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import MAKESPAN, ROOT, makespan, refusal

GOOD = "a good file\n"
KERNEL = "struct memory { int x; }; void kernel(struct memory *m) { m->x += 1; }\n"

# Each way to write a file. The second word is an input, where the command has one.
WRITERS = [
    "memory --words 99 -o OUT",
    "run program.json --memory memory.json -o OUT",
    "run program.json --memory memory.json --trace OUT",
    "schedule tasks.yaml --first --json=OUT",
    "check handover.sync --html OUT",
    "sync handover.sync -o OUT",
    "triage sheet.yaml --json=OUT",
    "report reports/run.json --html OUT",
]
# A limit on file size would stop these earlier, at the memory that they share with a child.
PARENTS = [
    "compile kernel.c --effort 0 -o OUT",
    "compile kernel.c --effort 0 --emit python -o OUT",
    "profile --limit 1000 --graph OUT -- ./true",
    "profile --limit 1000 --json=OUT -- ./true",
]
CALIBRATE = "calibrate --time 0.1 --threads 1 -o OUT"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/stored", tmp_path, dirs_exist_ok=True)
    shutil.copy("/bin/true", tmp_path)
    (tmp_path / "kernel.c").write_text(KERNEL)
    (tmp_path / "good").write_text(GOOD)
    monkeypatch.chdir(tmp_path)


def words(line, output):
    return line.replace("OUT", output).split()


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))


@pytest.mark.parametrize("line", [*WRITERS, CALIBRATE])
def test_a_write_that_fails_part_way_changes_nothing(line):
    before = files()
    said = refusal(*words(line, "good"), preexec_fn=limit_file_size)
    assert "good: error: cannot write it: File too large" in said
    assert files() == before


@pytest.mark.parametrize("line", WRITERS + PARENTS)
def test_a_full_device_is_reported(line):
    assert "No space left on device" in refusal(*words(line, "/dev/full"))


def test_a_full_standard_output_is_reported():
    with open("/dev/full", "w") as full:
        line = [MAKESPAN, "check", "handover.sync"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "standard output: No space left on device" in done.stderr


@pytest.mark.parametrize("line", WRITERS[1:] + PARENTS[:1])
def test_a_closed_pipe_costs_no_file(line):
    makespan(*words(line, "expected"))
    reader, writer = os.pipe()
    os.close(reader)
    before = files()
    done = subprocess.run([MAKESPAN, *words(line, "good")], stdout=writer)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE
    assert files() == before | {Path("good"): before[Path("expected")]}


def is_writing_here(process):
    try:
        links = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
    except OSError:  # one was closed meanwhile
        return False
    return any(link.startswith(f"{Path.cwd()}/") for link in links)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_write_leaves_a_whole_file_and_no_other(ending):
    count = 2_000_000
    names = set(files())
    with subprocess.Popen([MAKESPAN, "memory", "--words", str(count), "-o", "good"]) as process:
        while process.poll() is None and not is_writing_here(process):
            pass
        process.send_signal(ending)
    assert set(files()) == names
    text = Path("good").read_text()
    assert text == GOOD or len(json.loads(text)) == count


@pytest.mark.parametrize("line", WRITERS[1:] + PARENTS)
def test_an_input_is_not_overwritten_under_another_name(line):
    Path("link").symlink_to("true" if line.startswith("profile") else line.split()[1])
    before = files()
    assert "would overwrite the input" in refusal(*words(line, "link"))
    assert files() == before


@pytest.mark.parametrize(
    "line",
    [
        "run program.json --memory memory.json -o ./memory.json",
        "run program.json --machine machine.yaml -o machine.yaml",
        "run program.json --against kernel.c -o kernel.c",
        "triage sheet.yaml --hardware hardware.yaml --html hardware.yaml",
        "triage reports --json=reports/run.json",
        "profile --json=true -- true",
    ],
)
def test_nor_is_an_input_that_is_reached_in_another_way(line):
    before = files()
    assert "would overwrite the input" in refusal(*line.split(), env={"PATH": str(Path.cwd())})
    assert files() == before


def test_two_outputs_may_not_be_one_file():
    assert "would both write" in refusal("check", "handover.sync", "--json=a", "--html", "./a")


def test_replacing_a_file_keeps_its_mode_and_its_links():
    longest_name = "n" * 255
    Path("good").rename(longest_name)
    Path(longest_name).chmod(0o640)
    Path("link").symlink_to(longest_name)
    makespan("memory", "--words", 2, "-o", "link")
    assert len(json.loads(Path(longest_name).read_text())) == 2
    assert Path(longest_name).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_a_log_that_is_appended_to_keeps_its_start(name):
    with open("good", "a") as log:
        subprocess.run([MAKESPAN, "memory", "--words", "2", "-o", name], stdout=log, check=True)
    assert Path("good").read_text().startswith(GOOD + "[")

"""The docs' links lead somewhere, and their commands work."""

import os
import re
import shlex
import subprocess

import pytest
from support import MAKESPAN, ROOT, SANITIZED, makespan

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"^(?: {4}\$? ?|\$ )((?:makespan|gcc) (?:.*\\\n)*.*)", re.MULTILINE)
OUTPUT_OPTIONS = ("-o", "--html", "--trace", "--graph")


def name_of(page):
    return str(page.relative_to(ROOT))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def has_its_inputs(words, folder):
    """Some commands stand for the reader's own files, such as config.json."""
    inputs = (
        word
        for before, word in zip(words, words[1:], strict=False)
        if before not in OUTPUT_OPTIONS
        and (before == "--" or re.fullmatch(r"\./.*|.*/|[^-][^=]*\.[a-z]+", word))
    )
    return all(word.startswith("examples/") or (folder / word).exists() for word in inputs)


def briefly(words):
    """The same command with its search cut short."""
    if "--time" in words and words[1] != "profile":
        words[words.index("--time") + 1] = "0.1"
    elif words[1] == "compile" and "--effort" not in words:
        words.append("--effort=0")
    return words


def run_commands(text, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    environment = {**os.environ, "PATH": f"{MAKESPAN.parent}:{os.environ['PATH']}"}
    for line in COMMAND.findall(text):
        words = shlex.split(line.replace("\\\n", ""), comments=True)
        # `calibrate` takes the whole machine, and what follows it needs its file.
        if "calibrate" in words or "this-computer" in words or not has_its_inputs(words, folder):
            continue
        done = subprocess.run(briefly(words), cwd=folder, env=environment, capture_output=True)
        assert done.returncode in (0, 1), (line, done.stderr)


@pytest.mark.skipif(SANITIZED, reason="each command has tests of its own in this build")
@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_of_a_page(page, tmp_path):
    run_commands(page.read_text(), tmp_path)


@pytest.mark.skipif(SANITIZED, reason="each command has tests of its own in this build")
def test_examples_of_each_help(tmp_path):
    commands = re.findall(r"^  (\w+) ", makespan("--help").stdout, re.MULTILINE)
    assert "compile" in commands
    for command in commands:
        examples = makespan(command, "--help").stdout.partition("Examples:\n")[2]
        assert f"makespan {command}" in examples
        (tmp_path / command).mkdir()
        run_commands(re.sub(r"(?m)^ *(?=makespan|gcc)", "$ ", examples), tmp_path / command)

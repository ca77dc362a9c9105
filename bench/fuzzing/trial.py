"""One seed's kernel and options, holding Makespan against the host on it, and reducing it."""

import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from random import Random

from . import loops
from .general import general_kernel
from .host import HostKernel, from_bytes, to_bytes
from .shapes import SHAPES, pipeline, recurrence, transpose, tree_walk
from .source import Source

INTERPRETED_INPUTS = 21
SIMULATED_INPUTS = 3
MOST_SECONDS = 300
NO_ROOM = "live values fit neither"
NO_SPARE_MEMORY = "that the kernel does not otherwise touch"
KEEP_LOOPS = "--loops=keep"
SETTINGS = {
    "load": [1, 3, 4],
    "flow": [2, 4],
    "valu": [1, 2, 8],
    "alu": [1, 4],
    "store": [1],
    "lanes": [1, 2, 3, 4, 16],
    "scratch": [64, 96, 128, 200, 256, 512, 4096],
}


@dataclass(frozen=True)
class Trial:
    seed: int
    shape: str
    text: str
    outputs: tuple[str, ...]
    machine: tuple[str, ...]  # options of both `compile` and `run`
    options: tuple[str, ...]  # of `compile` alone

    def compile_options(self) -> list[str]:
        outputs = ["--outputs", ",".join(self.outputs)] if self.outputs else []
        return [*outputs, *self.machine, *self.options]


@dataclass(frozen=True)
class Failure:
    stage: str
    message: str

    def kind(self) -> str:
        """What a reduced kernel must keep."""
        return self.stage + re.sub(r"\S*[\d/]\S*", "", self.message.split("\n")[0])


def draw_trial(seed: int, passes: Sequence[str] = ()) -> Trial:
    random = Random(seed)
    source = Source(random)
    shape = (
        general_kernel
        if source.chance(0.33)
        else random.choice([*SHAPES, *[tree_walk, pipeline] * 3])
    )
    shape(source)
    text, names = source.text(), list(source.fields)
    outputs = random.sample(names, random.randint(1, len(names))) if source.chance(0.5) else []
    if shape is not general_kernel and source.chance(0.4):
        outputs = [name for name in names if not name.startswith(("table", "node", "spare"))]
    machine = ["--machine", "dsp"] if source.chance(0.2) else []
    while source.chance(0.35):
        figure = random.choice([*SETTINGS, "scratch", "lanes"])
        if not any(option.startswith(figure) for option in machine):
            machine += ["--set", f"{figure}={random.choice(SETTINGS[figure])}"]
    options = ["--effort", random.choice(["0", "0", "0.02"])]
    while passes and source.chance(0.2):
        options += ["--disable", random.choice(passes)]
    return Trial(seed, shape.__name__, text, tuple(outputs), tuple(machine), tuple(options))


def draw_aimed_trial(seed: int) -> Trial:
    """One that is likely to need the passes that others seldom do: free-addition and staging."""
    source = Source(Random(seed), most_lane_steps=600)
    shape = source.random.choice([tree_walk, transpose])
    # A vector load can absorb the base of a table only where that is less than the lanes.
    source.add_field("header", "uint32_t", source.random.randint(2, 7))
    source.rows.clear()
    shape(source)
    outputs = tuple(name for name in source.fields if name.startswith(("out", "value")))
    machine: tuple[str, ...] = (
        "--set",
        source.random.choice(["alu=1", "alu=2"]),
        "--set",
        "valu=2",
    )
    options: tuple[str, ...] = ("--effort", "0.05")
    if shape is tree_walk:
        options = ("--effort", "0.02", "--disable=records,tables,select-trees")
        machine += ("--set", "load=8")
    return Trial(seed, shape.__name__, source.text(shuffled=False), outputs, machine, options)


def draw_recurrence_trial(seed: int) -> Trial:
    source = Source(Random(seed))
    recurrence(source)
    machine = source.random.choice([(), (), ("--machine", "dsp"), ("--set", "lanes=3")])
    return Trial(seed, recurrence.__name__, source.text(), (), machine, ("--effort", "0"))


def draw_loop_trial(seed: int) -> Trial:
    """One that keeps its loops."""
    source = Source(Random(seed))
    if source.chance(0.2):
        trial = draw_trial(seed)
        roomy = "scratch" not in str(trial.machine)
        return replace(trial, machine=trial.machine * roomy, options=(KEEP_LOOPS,))
    kernel = loops.Kernel(source)
    kernel.has_memory = True
    (shape,) = source.random.choices(list(loops.SHAPES), list(loops.SHAPES.values()))
    if shape is loops.fields:  # These machines keep no pointers in memory.
        shape = loops.elementwise
    shape(kernel)
    if source.chance(0.5):
        source.add_field("spare", "uint32_t", 300)
    figure = source.random.choice(["lanes=2", "lanes=16", "lanes=3", "alu=2", "valu=1"])
    machine = source.random.choice([(), (), ("--machine", "dsp"), ("--set", figure)])
    return Trial(seed, shape.__name__, kernel.text(), (), machine, (KEEP_LOOPS,))


@dataclass(frozen=True)
class Harness:
    build: Path
    compiles: bool  # else only the front end is tried
    host_options: tuple[str, ...] = ()
    reached: Counter[str] = field(default_factory=Counter)  # kernels on which each pass did work

    def passes(self) -> list[str]:
        """The names that --disable takes."""
        kernel = str(Path(__file__).resolve().parents[2] / "examples/histogram.c")
        report = json.loads(
            self.call(self.build, "makespan", "compile", kernel, "--effort=0", "--json")
        )
        return [row["pass"] for row in report["sections"]["passes"]["rows"]]

    def failure(self, trial: Trial) -> Failure | None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "kernel.c").write_text(trial.text)
            stage = "host"
            try:
                host = HostKernel(folder / "kernel.c", folder, trial.outputs, self.host_options)
                inputs = list(islice(host.inputs(Random(trial.seed)), INTERPRETED_INPUTS))
                wanted = host.run(inputs)
                stage = "front end"
                results = self.interpret(folder, trial, inputs)
                difference = next(filter(None, map(host.difference, results, wanted)), None)
                if self.compiles and not difference:
                    stage = "compiler"
                    results = self.simulate(folder, trial, inputs[:SIMULATED_INPUTS])
                    difference = next(filter(None, map(host.difference, results, wanted)), None)
            except subprocess.CalledProcessError as error:
                said = (error.stderr or error.stdout or b"").decode(errors="replace")[:2000]
                if NO_ROOM in said and any("scratch=" in option for option in trial.machine):
                    self.reached["refused for lack of scratch"] += 1
                    return None
                if NO_SPARE_MEMORY in said:
                    self.reached["refused for lack of spare memory"] += 1
                    return None
                return Failure(stage, f"status {error.returncode}: {said}")
            except subprocess.TimeoutExpired:
                return Failure(stage, "it took too long")
        return Failure(stage, difference) if difference else None

    def call(self, folder: Path, program: str, *arguments: str, given: bytes = b"") -> bytes:
        line = [str(self.build / program), *arguments]
        return subprocess.run(
            line, input=given, cwd=folder, capture_output=True, check=True, timeout=MOST_SECONDS
        ).stdout

    def interpret(self, folder: Path, trial: Trial, inputs: list[list[int]]) -> list[list[int]]:
        tool, action = "interpret-kernel", "run"
        if KEEP_LOOPS in trial.options:
            tool, action = "interpret-routine", "plan"
        raw = self.call(folder, tool, action, "kernel.c", given=to_bytes(inputs))
        results = from_bytes(raw, len(inputs[0]))
        assert len(results) == len(inputs), "the front end's memory has another size"
        return results

    def simulate(self, folder: Path, trial: Trial, inputs: list[list[int]]) -> list[list[int]]:
        options = ["-o", "p.json", "--json", *trial.compile_options()]
        report = json.loads(self.call(folder, "makespan", "compile", "kernel.c", *options))
        passes = report["sections"].get("passes", {"rows": []})["rows"]
        self.reached.update({row["pass"]: int(row["count"] > 0) for row in passes})
        self.reached["proved"] += report["proof"] == "proved"
        self.reached["spills"] += bool(report["spills"])
        results = []
        for memory in inputs:
            (folder / "in.json").write_text(json.dumps(memory))
            files = ["p.json", "--memory", "in.json", "-o", "out.json"]
            self.call(folder, "makespan", "run", *files, *trial.machine)
            results.append(json.loads((folder / "out.json").read_text()))
        return results


def statement_end(lines: list[str], first: int) -> int | None:
    """The line after the statement that starts at `first`, or None where none does."""
    depth = 0
    for at in range(first, len(lines)):
        depth += lines[at].count("{") - lines[at].count("}")
        if depth <= 0:
            return at + 1 if depth == 0 else None
    return None


def smaller_trials(trial: Trial, first: int) -> Iterator[Trial]:
    lines = trial.text.splitlines(keepends=True)
    end = statement_end(lines, first)
    if end is None or "/* kept */" in lines[first] or lines[first].startswith("#"):
        return
    if end == first + 1 or "/* kept */ m->" not in lines[first + 1]:
        yield replace(trial, text="".join(lines[:first] + lines[end:]))
    if lines[first].strip().startswith("if") and end > first + 1:
        yield replace(trial, text="".join([*lines[:first], "{\n", *lines[first + 1 :]]))


def reduce_trial(harness: Harness, trial: Trial, failure: Failure) -> Trial:
    """Deletes options and statements for as long as the trial fails in the same way."""

    def still_fails(candidate: Trial) -> bool:
        found = harness.failure(candidate)
        return found is not None and found.kind() == failure.kind()

    for simpler in (replace(trial, machine=()), replace(trial, machine=(), outputs=())):
        trial = simpler if simpler != trial and still_fails(simpler) else trial
    while True:
        before, line = trial, 0
        while line < trial.text.count("\n"):
            smaller = next(filter(still_fails, smaller_trials(trial, line)), None)
            trial, line = smaller or trial, line + (smaller is None)
        if trial == before:
            return trial

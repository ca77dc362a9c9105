#!/usr/bin/env python3
"""Compiles random kernels for Hexagon.

Each seed gives one kernel. `makespan compile` runs its code under QEMU against the host's
compiler, so a kernel passes where the verdict is `tested`.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fuzzing.campaign import campaign_parser, keep_failure
from fuzzing.general import general_kernel
from fuzzing.loops import SHAPES, Kernel
from fuzzing.source import Source
from fuzzing.trial import statement_end

MOST_SECONDS = 600
GENERAL_SHARE = 0.06  # of kernels that are all control flow, for the scalar code
COUNTED_TRIPS = 8  # in the call whose packets are counted, which is no part of the test


@dataclass(frozen=True)
class Outcome:
    failure: str = ""
    calls: int = 0
    host_calls: int = 0  # an unsigned index that wraps means another address on a 64-bit host
    is_vectorised: bool = False

    def kind(self) -> str:
        """What a reduced kernel must keep."""
        if "code is wrong" in self.failure:
            return "wrong"
        return re.sub(r"\S*[\d/]\S*", "", self.failure.split("\n")[0])[:80]


def draw(seed: int) -> tuple[str, str]:
    """The name of a shape, and a kernel of it."""
    source = Source(Random(seed))
    if source.chance(GENERAL_SHARE):
        general_kernel(source)
        return "general", source.text()
    (shape,) = source.random.choices(list(SHAPES), list(SHAPES.values()))
    kernel = Kernel(source)
    shape(kernel)
    return shape.__name__, kernel.text()


def attempt(makespan: Path, text: str, seed: int) -> Outcome:
    counts = re.findall(r" (n\d+)[,)]", next(re.finditer(r"kernel\(.*", text + "kernel("))[0])
    line = [str(makespan), "compile", "kernel.c", "--machine=hexagon", f"--seed={seed}", "--json"]
    line += ["-okernel.s", *(f"--call={name}={COUNTED_TRIPS}" for name in counts)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.c").write_text(text)
        try:
            done = subprocess.run(
                line, cwd=folder, capture_output=True, text=True, timeout=MOST_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            return Outcome("it took too long")
        is_vectorised = any("vmem" in path.read_text() for path in Path(folder).glob("*.s"))
    if not done.stdout:
        return Outcome(f"status {done.returncode}: {done.stderr.strip()[:1000]}")
    report = json.loads(done.stdout)
    if report["proof"] != "tested":
        return Outcome(f"not tested: {report['findings'][0]['message']}")
    return Outcome("", report["inputs_checked"], report["host_inputs_checked"], is_vectorised)


def without_statements(text: str) -> Iterator[str]:
    """From the last, so that a variable's uses go before it does."""
    lines = text.splitlines(keepends=True)
    for first in reversed(range(len(lines))):
        end = statement_end(lines, first)
        if end and "/* kept */" not in lines[first] and lines[first].startswith((" ", "static")):
            yield "".join(lines[:first] + lines[end:])


def with_simpler_expressions(text: str) -> Iterator[str]:
    """Replaces what is in parentheses by one of its own operands, the largest first."""
    opened, groups = [], []
    for at, character in enumerate(text):
        if character == "(":
            opened.append(at)
        elif character == ")":
            groups.append((opened.pop(), at + 1))
    for first, end in sorted(groups, key=lambda group: group[0] - group[1]):
        inside = text[first + 1 : end - 1]
        if ";" in inside or " " not in inside or text[first - 1].isalnum():
            continue
        nested = [(left, right) for left, right in groups if first < left and right < end]
        parts = [
            text[left:right]
            for left, right in nested
            if " " in text[left:right] and not any(a < left and right < b for a, b in nested)
        ]
        parts += re.findall(r"(?:m->)?\w+\[[^][]*]|\bt\d+\b", inside)[:2]
        for part in dict.fromkeys(parts):
            if len(part) < len(inside):
                yield f"{text[:first]}({part}){text[end:]}"


def reduce(text: str, still_fails: Callable[[str], bool]) -> str:
    tried = set()
    while True:
        before = text
        for candidates in (without_statements, with_simpler_expressions):
            position = 0
            while position < len(smaller := list(candidates(text))):
                if smaller[position] not in tried and still_fails(smaller[position]):
                    text = smaller[position]
                else:
                    tried.add(smaller[position])
                    position += 1
        if text == before:
            return text


def main() -> int:
    arguments = campaign_parser(__doc__, count=2000).parse_args()
    makespan = arguments.build.resolve() / "makespan"
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    if arguments.show:
        print(*(draw(seed)[1] for seed in seeds), sep="\n")
        return 0

    def try_seed(seed: int) -> tuple[str, Outcome]:
        shape, text = draw(seed)
        outcome = attempt(makespan, text, seed)
        if outcome.failure:
            print(f"seed {seed}, {shape}: {outcome.failure}", flush=True)
        if outcome.failure and arguments.reduce:
            text = reduce(text, lambda less: attempt(makespan, less, seed).kind() == outcome.kind())
        if outcome.failure:
            keep_failure(arguments.keep, seed, f"/* --seed {seed} */\n{text}")
        return shape, outcome

    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(try_seed, seeds))
    shapes = Counter(shape for shape, _ in results)
    vectorised = Counter(shape for shape, outcome in results if outcome.is_vectorised)
    print("Vectorised:", ", ".join(f"{s} {vectorised[s]} of {n}" for s, n in shapes.most_common()))
    failures = sum(bool(outcome.failure) for _, outcome in results)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{len(results)} kernels, {vectorised.total()} vectorised, "
        f"{sum(outcome.calls for _, outcome in results)} calls, "
        f"{sum(outcome.host_calls for _, outcome in results)} of them against the host, "
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU seconds, {failures} failed"
    )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

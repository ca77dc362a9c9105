#!/usr/bin/env python3
"""The simulator's speed on a loaded program, as a ratio to a plain simulator in Python.

Needs a build with the tests. Without programs it measures the compiled tree walk, its scalar
baseline, and a loop. Each runs on the image that `makespan memory` makes.
"""

import argparse
import json
import runpy
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TRIALS = 3


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def default_programs(folder: Path) -> list[Path]:
    compiler = (BUILD / "makespan", "compile", ROOT / "examples/treewalk.c", "--outputs", "value")
    output_of(*compiler, "-o", folder / "treewalk.json")
    output_of(*compiler, "--naive", "-o", folder / "treewalk-naive.json")
    return [
        folder / "treewalk.json",
        folder / "treewalk-naive.json",
        ROOT / "examples/vliw/sum.json",
    ]


def our_run(program: Path, memory: Path) -> tuple[int, float]:
    cycles, seconds = output_of(BUILD / "bench-simulator", program, memory).split()
    return int(cycles), float(seconds)


def peer_run(peer: Path, program: Path, memory: Path) -> tuple[int, float]:
    run = runpy.run_path(str(peer))["run"]
    bundles, words = json.loads(program.read_text()), json.loads(memory.read_text())
    started = time.process_time()
    cycles = run(bundles, words)[0]
    return cycles, time.process_time() - started


def measure(program: Path, memory: Path, peer: Path) -> str:
    cycles, ours = min(our_run(program, memory) for _ in range(TRIALS))
    line = f"{program.name:22} {cycles:9,} cycles {ours * 1e3:8.3f} ms"
    if not peer.exists():
        return line
    peer_cycles, theirs = min(peer_run(peer, program, memory) for _ in range(TRIALS))
    if peer_cycles != cycles:
        raise SystemExit(f"{program}: the peer counts {peer_cycles} cycles, not {cycles}")
    return f"{line}   peer {theirs * 1e3:8.1f} ms   {theirs / ours:4.0f} times faster"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path)
    parser.add_argument("--peer", type=Path, default=ROOT.parent / "shared/judge/vliw.py")
    arguments = parser.parse_args()
    if not arguments.peer.exists():
        print(f"There is no peer at {arguments.peer}, so there are no ratios.")
    with tempfile.TemporaryDirectory() as folder:
        memory = Path(folder) / "memory.json"
        output_of(BUILD / "makespan", "memory", "-o", memory)
        for program in arguments.programs or default_programs(Path(folder)):
            print(measure(program, memory, arguments.peer), flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Prints the figures in docs/triage.md and docs/calibrate.md.

runs       the error of the predictions on published runs, from a table of them
config     the time that one config takes
trace      the time and memory that a 1 GB trace takes
calibrate  what `calibrate` measures, against likwid-bench
"""

import argparse
import csv
import gzip
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MAKESPAN = Path(os.environ.get("MAKESPAN", ROOT / "build/makespan"))
CONFIG = ROOT / "examples/triage/llama-8b.json"
TRACE_BYTES = 10**9


def report(*arguments: object) -> Any:
    done = subprocess.run(
        [MAKESPAN, *map(str, arguments), "--json"], capture_output=True, text=True
    )
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def timed(*arguments: object) -> tuple[float, float, float]:
    """Wall seconds, processor seconds and peak bytes."""
    began = time.monotonic()
    child = subprocess.Popen([MAKESPAN, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        raise SystemExit(f"makespan ended with {child.returncode}")
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def bench_runs(table: Path, scratch: Path) -> None:
    errors: dict[str, list[float]] = {}
    beaten = 0
    for run in csv.DictReader(
        table.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
    ):
        model = scratch / "config.json"
        if run["model"].startswith("{"):
            model.write_text(run["model"])
        else:
            model = table.parent / run["model"]
        verdict = report("triage", model, *run["options"].split())
        if verdict["fits"] != (run["seconds"] != "does not fit"):
            print("wrong about fitting:", run["options"])
        elif verdict["fits"]:
            beaten += verdict["lower_bound_seconds"] > float(run["seconds"])
            errors.setdefault(run["set"], []).append(
                abs(verdict["seconds"] / float(run["seconds"]) - 1)
            )
    for name, each in errors.items():
        print(
            f"{name:14} {len(each):3} runs: mean {statistics.mean(each):.1%}, worst {max(each):.1%}"
        )
    print(f"runs faster than the bound: {beaten}")


def bench_config() -> None:
    for options in (
        "",
        "--phase train --devices 4096 --batch 8192 --plan",
        "--rate 20 --seq 500-2000",
    ):
        wall = statistics.median(timed("triage", CONFIG, *options.split())[0] for _ in range(21))
        print(f"{1000 * wall:5.1f} ms  triage CONFIG {options}")


def operator_events(number: int) -> Iterator[dict[str, Any]]:
    """One operator as the profiler records it. Python frames are cheap to skip, so it has none."""
    start = 1_700_000_000_000 + 20.125 * number
    host = {"ph": "X", "pid": 1000, "tid": 1000}
    ids = {"External id": number, "correlation": number}
    shapes = {
        "Input type": ["c10::BFloat16"] * 2,
        "Input Dims": [[number % 64 + 1, 512], [512, 512]],
    }
    name = "ncclDevKernel_AllReduce" if number % 50 == 0 else f"sm90_xmma_gemm_{number % 200}"
    yield {**host, "cat": "cpu_op", "name": "aten::mm", "ts": start, "dur": 12, "args": shapes}
    yield {
        **host,
        "cat": "cuda_runtime",
        "name": "cudaLaunchKernel",
        "ts": start + 2,
        "dur": 5,
        "args": ids,
    }
    yield {
        **host,
        "cat": "kernel",
        "name": name,
        "ts": start + 9,
        "dur": 4 + number % 15,
        "args": {**ids, "device": 0, "stream": 7},
    }


def bench_trace(scratch: Path) -> None:
    plain, packed = scratch / "trace.json", scratch / "trace.json.gz"
    number = 0
    with plain.open("w") as file:
        written = file.write('{"traceEvents": [{}')
        while written < TRACE_BYTES:
            written += file.write("".join(",\n" + json.dumps(e) for e in operator_events(number)))
            number += 1
        file.write("]}")
    with plain.open("rb") as source, gzip.open(packed, "wb", compresslevel=1) as target:
        shutil.copyfileobj(source, target)
    for path in (plain, packed):
        wall, processor, peak = timed("triage", path)
        times = f"{wall:.1f} s ({processor:.1f} s of CPU)"
        print(f"{path.name}: {number:,} kernels in {times} and {peak / 1e6:.0f} MB")


def likwid(kernel: str, size: int, cores: int, unit: str) -> float:
    line = ["likwid-bench", "-t", kernel, "-W", f"N:{size}B:{cores}"]
    text = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    return 1e6 * float(re.findall(rf"{unit}/s:\s+([\d.]+)", text)[0])


def calibration_pairs(scratch: Path) -> Iterator[tuple[str, float, float]]:
    began = time.monotonic()
    ours = report("calibrate", "-o", scratch / "cpu.yaml")
    print(f"calibrate took {time.monotonic() - began:.1f} s")
    cores, levels = int(ours["options"]["threads"]), ours["sections"]["levels"]["rows"]
    width = {"AVX-512": "avx512", "AVX with FMA": "avx"}[ours["vectors"]]
    for key, kernel in (("fp64", "peakflops"), ("fp32", "peakflops_sp")):
        yield (
            key,
            ours[key],
            likwid(f"{kernel}_{width}_fma", levels[0]["footprint"], cores, "MFlops"),
        )
    for level in levels:
        yield (
            level["level"],
            level["bandwidth"],
            likwid(f"load_{width}", level["footprint"], cores, "MByte"),
        )
    yield (
        "update",
        ours["update_bandwidth"],
        likwid(f"update_{width}", levels[-1]["footprint"], cores, "MByte"),
    )


def bench_calibrate(scratch: Path, rounds: int) -> None:
    """Each tool's best of some rounds, since other work on the machine only ever slows one."""
    best: dict[str, tuple[float, float]] = {}
    for _ in range(rounds):
        for name, ours, theirs in calibration_pairs(scratch):
            before = best.get(name, (0, 0))
            best[name] = max(ours, before[0]), max(theirs, before[1])
    for name, (ours, theirs) in best.items():
        print(
            f"{name:7} {ours / 1e9:7.1f} G/s, likwid-bench {theirs / 1e9:7.1f}: {ours / theirs:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=("runs", "config", "trace", "calibrate"))
    parser.add_argument(
        "--table",
        type=Path,
        default=ROOT.parent / "shared/triage/runs.tsv",
        help="tab-separated: set, model, options, seconds",
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "runs":
            bench_runs(arguments.table, Path(folder))
        elif arguments.what == "config":
            bench_config()
        elif arguments.what == "trace":
            bench_trace(Path(folder))
        else:
            bench_calibrate(Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()

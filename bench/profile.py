#!/usr/bin/env python3
"""Measures `makespan profile`: its predictions, its speed and its memory."""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MAKESPAN = os.environ.get("MAKESPAN", str(ROOT / "build/makespan"))
SMALL_BYTES = 256 << 10  # fits in the second cache
LARGE_BYTES = 512 << 20
SWEPT_BYTES = 4 << 20
NATIVE_STEPS = 2_000_000
PROFILED_STEPS = 400_000
TRIES = 3


def build(folder: Path, source: str, *flags: str) -> str:
    binary = folder / "".join((Path(source).stem, *flags))
    subprocess.run(["gcc", "-g", "-D_GNU_SOURCE", ROOT / source, *flags, "-o", binary], check=True)
    return str(binary)


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def profile(folder: Path, *arguments: object) -> Any:
    output_of(MAKESPAN, "profile", f"--json={folder}/report.json", *arguments)
    return json.loads((folder / "report.json").read_text())


def ranks(values: Sequence[float]) -> list[float]:
    """Values that agree to three digits, as a report shows them, share the mean of their ranks."""
    values = [float(f"{value:.3g}") for value in values]
    return [sum(v < value for v in values) + (values.count(value) - 1) / 2 for value in values]


def native_nanoseconds(kernels: str, name: str, size: int) -> float:
    runs = (output_of(kernels, name, size, NATIVE_STEPS) for _ in range(TRIES))
    return min(float(run.split()[0]) for run in runs)


def profile_kernel(folder: Path, kernels: str, name: str, size: int, *options: object) -> Any:
    window = ("--function", name, "--skip", 1, "--calls", 1)
    return profile(folder, *options, *window, "--", kernels, name, size, PROFILED_STEPS)


def sensitivities(folder: Path, kernels: str, name: str, hardware: str) -> dict[str, float]:
    sizes = (SMALL_BYTES, LARGE_BYTES)
    near, far = (native_nanoseconds(kernels, name, size) for size in sizes)
    near_report, report = (
        profile_kernel(folder, kernels, name, size, "--hardware", hardware) for size in sizes
    )
    thousands = report["instructions"] / 1000
    added_ns = (report["slowdown_at_100ns"] - 1) * report["predicted_seconds"] * 1e9
    return {
        "measured": (far - near) * PROFILED_STEPS / thousands,
        "predicted": added_ns / thousands,
        "lambda": report["lambda"] / thousands,
        "misses": report["memory_misses"] / thousands,
        "measured ratio": far / near,
        "predicted ratio": report["predicted_seconds"] / near_report["predicted_seconds"],
        "Lambda": report["relative_sensitivity"],
    }


def changes(folder: Path, hardware: str) -> None:
    """The gain that the advice on a program promises, beside what making that change brings."""
    program = build(folder, "bench/profiled/changes.c", "-O2", "-fno-tree-vectorize")
    window = ("--hardware", hardware, "--function", "measured", "--skip", 1, "--calls", 1)
    for name in output_of(program).split():
        before, after = (
            [float(call) for _ in range(TRIES) for call in output_of(program, name, side).split()]
            for side in ("before", "after")
        )
        findings = profile(folder, *window, "--", program, name, "before", "once")["findings"]
        gains = [found["predicted_speedup"] for found in findings if found["kind"] == name]
        predicted = f"{gains[0]:.2f}" if gains else "none"
        measured = "none: too busy"
        if before and after:
            ratios = sorted(seconds / statistics.median(after) for seconds in before)
            measured = f"{statistics.median(ratios):.2f}, from {ratios[0]:.2f} to {ratios[-1]:.2f}"
        print(f"{name:14} predicted {predicted}, measured {measured}", flush=True)


def accuracy(folder: Path, hardware: str) -> None:
    kernels = build(folder, "bench/profiled/kernels.c", "-O2")
    print("For 1,000 instructions: the ns lost with the data in memory rather than in L2, the ns")
    print("predicted lost to 100 ns more latency, lambda, and misses. Then times as ratios.")
    rows: list[dict[str, float]] = []
    for name in output_of(kernels).split():
        rows.append(sensitivities(folder, kernels, name, hardware))
        if len(rows) == 1:
            print(f"{'':18}", *(f"{key:>15}" for key in rows[0]))
        print(f"{name:18}", *(f"{value:15,.2f}" for value in rows[-1].values()), flush=True)
    for truth, guesses in (
        ("measured", ("predicted", "lambda", "misses")),
        ("measured ratio", ("predicted ratio", "Lambda", "misses")),
    ):
        for guess in guesses:
            left, right = (ranks([row[key] for row in rows]) for key in (truth, guess))
            agreement = statistics.correlation(left, right)
            print(f"rank correlation of {truth} with {guess}: {agreement:.3f}")


def cache_times(folder: Path) -> None:
    """The sweep's estimates, against runs of the model that have each size as their last level."""
    kernels = build(folder, "bench/profiled/kernels.c", "-O2")
    errors = []
    for name in output_of(kernels).split():
        table = profile_kernel(folder, kernels, name, SWEPT_BYTES)["sections"]["cache_sweep"]
        estimates = {row["size"]: row["seconds"] for row in table["rows"]}
        for size in (SWEPT_BYTES // 32, SWEPT_BYTES // 2):
            run = profile_kernel(folder, kernels, name, SWEPT_BYTES, "--cache", f"{size}:8:64")
            errors.append(estimates[size] / run["predicted_seconds"])
            print(f"{name:18} {size >> 10:5} KiB: estimated {errors[-1]:.2f} times the simulated")
    factors = [max(error, 1 / error) for error in errors]
    print(f"off by a factor of {statistics.median(factors):.2f}, and at most {max(factors):.2f}")


def usage_of(command: Sequence[str]) -> tuple[float, int]:
    """CPU seconds, and the peak resident KiB of the largest process."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def cachegrind(folder: Path) -> list[str]:
    output = f"--cachegrind-out-file={folder}/peer"
    return ["valgrind", "--tool=cachegrind", "--cache-sim=yes", output]


def long_job(folder: Path, repeats: int) -> None:
    """Cachegrind takes the same time for each repeat, so it runs only a hundredth of them."""
    program = build(folder, "examples/profile/matmul.c", "-O2")
    native = usage_of([program, str(repeats)])[0]
    line = [MAKESPAN, "profile", f"--json={folder}/report.json", "--", program, str(repeats)]
    ours = usage_of(line)[0]
    peer = 100 * usage_of([*cachegrind(folder), program, str(repeats // 100)])[0]
    flops = json.loads((folder / "report.json").read_text())["flops"]
    exact = repeats * profile(folder, "--exact", "--", program, 1)["flops"]
    print(f"{native:.1f} s natively; an answer takes {ours / native:.2f} times that,")
    print(f"and cachegrind {peer / native:.1f}. The FLOPs are {flops / exact:.3f} times the true.")


def real_jobs(folder: Path) -> dict[str, list[str]]:
    """A few seconds each, of programs that nobody wrote for the profiler."""
    text = folder / "sources"
    text.write_bytes(4 * b"".join(map(Path.read_bytes, sorted(ROOT.glob("src/**/*.c")))))
    rows = "select 1 union all select x + 1 from c limit 600000"
    query = f"""create table t as with c(x) as ({rows}) select hex(x * 48271 % 1000003) b from c;
        create index i on t(b); select count(*) from t x join t y on x.b = y.b"""
    words = "import collections, sys; collections.Counter(open(sys.argv[1]).read().split() * 8)"
    return {
        "gzip": ["gzip", "-9", "-c", str(text)],
        "xz": ["xz", "-2", "-T1", "-c", str(text)],
        "sort": ["sort", "--parallel=1", *[str(text)] * 4],
        "sqlite3": ["sqlite3", ":memory:", query],
        "python3": ["/usr/bin/python3", "-c", words, str(text)],
    }


def estimates(folder: Path) -> None:
    """A --skip that the program never passes counts its instructions exactly, and says so."""
    loops = build(folder, "bench/profiled/loops.c", "-O2", "-lm")
    shapes = {name: [loops, name] for name in ("triad", "dot", "filter", "steps")}
    for name, job in (real_jobs(folder) | shapes).items():
        native = usage_of(job)[0]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        line = [MAKESPAN, "profile", "--model", "edan", "--skip", "1000G", "--", *job]
        said = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE).stderr
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        skipping = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        true = int(re.findall(rb"after ([0-9,]+) instr", said)[0].replace(b",", b""))
        sampling = usage_of([MAKESPAN, "profile", f"--json={folder}/report.json", "--", *job])[0]
        report = json.loads((folder / "report.json").read_text())
        found, low, high = (report[f"instructions{end}"] / true for end in ("", "_low", "_high"))
        print(
            f"{name:8} {native:4.1f} s; --skip takes {skipping / native:.1f} times that;", end=" "
        )
        print(f"windows take {sampling:.1f} s, and find {found:.2f} ({low:.2f} to {high:.2f})")


def speed(folder: Path) -> None:
    tools = {
        "cachegrind": cachegrind(folder),
        "edan": [MAKESPAN, "profile", "--model", "edan", "--"],
        "default": [MAKESPAN, "profile", "--exact", "--"],
    }
    product = "examples/profile/matmul.c"
    (folder / "text").write_bytes(b"".join(map(Path.read_bytes, sorted(ROOT.glob("src/*/*.c")))))
    programs = {
        "scalar product": [build(folder, product, "-O1"), "4"],
        "AVX2 and FMA product": [build(folder, product, "-O3", "-march=x86-64-v3"), "4"],
        "gzip": ["gzip", "-9", "-c", f"{folder}/text"],
    }
    for title, program in programs.items():
        rounds = [
            {k: usage_of(tool + program)[0] for k, tool in tools.items()} for _ in range(TRIES)
        ]
        least = {name: min(times[name] for times in rounds) for name in tools}
        for name, seconds in least.items():
            ratio = seconds / least["cachegrind"]
            print(f"{title}, {name}: {seconds:.2f} s, {ratio:.2f} times cachegrind")


def memory(folder: Path) -> None:
    program = build(folder, "examples/profile/matmul.c", "-O1", "-DN=128")
    for model in ("edan", "default"):
        command = [MAKESPAN, "profile", "--model", model, "--exact", "--", program]
        short, long = (usage_of([*command, repeats])[1] for repeats in ("1", "10"))
        growth = long / short - 1
        print(f"{model}: {short:,} KiB; ten times the instructions, {long:,} KiB ({growth:+.1%})")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("changes", "accuracy", "caches", "long", "estimates", "speed", "memory")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--hardware", help="for the predictions (default: calibrate this computer)")
    parser.add_argument("--repeats", type=int, default=8000, help="of the long job's product")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hardware = arguments.hardware or str(folder / "calibrated.yaml")
        if not arguments.hardware and arguments.only in (None, "changes", "accuracy"):
            output_of(MAKESPAN, "calibrate", "-o", hardware)
        runs: dict[str, Callable[[], None]] = {
            "changes": lambda: changes(folder, hardware),
            "accuracy": lambda: accuracy(folder, hardware),
            "caches": lambda: cache_times(folder),
            "long": lambda: long_job(folder, arguments.repeats),
            "estimates": lambda: estimates(folder),
            "speed": lambda: speed(folder),
            "memory": lambda: memory(folder),
        }
        for part in [arguments.only] if arguments.only else parts:
            runs[part]()
    return 0


if __name__ == "__main__":
    sys.exit(main())

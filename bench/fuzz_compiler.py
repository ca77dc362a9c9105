#!/usr/bin/env python3
"""Holds `makespan compile` against the host's C compiler on random kernels.

Each seed gives one kernel, a machine and options. The front end's graph is interpreted, the
compiled program is simulated, and both must leave memory as the host's build of the kernel does.
It needs a build with the tests.
"""

import argparse
import shlex
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from fuzzing.campaign import campaign_parser, keep_failure
from fuzzing.trial import (
    Harness,
    Trial,
    draw_aimed_trial,
    draw_loop_trial,
    draw_recurrence_trial,
    draw_trial,
    reduce_trial,
)

SANITIZERS = ("-fsanitize=address,bounds,integer-divide-by-zero,shift-exponent,builtin",)


def parse_arguments() -> argparse.Namespace:
    parser = campaign_parser(__doc__, count=100)
    parser.add_argument("--front-end", action="store_true", help="do not compile, only interpret")
    parser.add_argument("--aimed", action="store_true", help="aim at the rarest passes")
    parser.add_argument("--recurrences", action="store_true", help="draw scans and searches")
    parser.add_argument("--loops", action="store_true", help="keep the loops, and try their passes")
    parser.add_argument("--sanitize", action="store_true", help="check the kernels' own C as well")
    return parser.parse_args()


def with_options(trial: Trial) -> str:
    return f"/* Seed {trial.seed}: {shlex.join(trial.compile_options())} */\n{trial.text}"


def main() -> int:
    arguments = parse_arguments()
    host_options = (*SANITIZERS, "-fno-sanitize-recover=all") if arguments.sanitize else ()
    harness = Harness(arguments.build.resolve(), not arguments.front_end, host_options)
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    passes = harness.passes()

    def draw(seed: int) -> Trial:
        if arguments.loops:
            return draw_loop_trial(seed)
        if arguments.recurrences:
            return draw_recurrence_trial(seed)
        return draw_aimed_trial(seed) if arguments.aimed else draw_trial(seed, passes)

    if arguments.show:
        print(*(with_options(draw(seed)) for seed in seeds), sep="\n")
        return 0

    def attempt(seed: int) -> tuple[str, bool]:
        trial = draw(seed)
        failure = harness.failure(trial)
        if failure:
            print(f"seed {seed}, {trial.shape}: {failure.stage}: {failure.message}", flush=True)
            trial = reduce_trial(harness, trial, failure) if arguments.reduce else trial
            keep_failure(arguments.keep, seed, with_options(trial))
        return trial.shape, failure is not None

    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(attempt, seeds))
    shapes = Counter(shape for shape, _ in outcomes)
    failures = sum(failed for _, failed in outcomes)
    for title, counts in ("Shapes", shapes), ("Passes reached", harness.reached):
        print(f"{title}:", ", ".join(f"{name} {count}" for name, count in counts.most_common()))
    print(f"{len(outcomes)} kernels, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

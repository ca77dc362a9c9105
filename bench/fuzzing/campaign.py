"""What the campaigns of random kernels share: their options, and where failures are kept."""

import argparse
from pathlib import Path


def campaign_parser(description: str | None, count: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--count", type=int, default=count, help="kernels to try")
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--reduce", action="store_true", help="shrink each failing kernel")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write failing kernels here")
    parser.add_argument("--show", action="store_true", help="only print the kernels")
    return parser


def keep_failure(folder: Path | None, seed: int, text: str) -> None:
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"seed{seed}.c").write_text(text)

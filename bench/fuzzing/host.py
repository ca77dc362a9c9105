"""A kernel built by the host's compiler, and inputs for it."""

import subprocess
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

EDGE_WORDS = (0, 1, 2, 0x7F, 0x80, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF)
MOST_SECONDS = 60

# With no input it prints the memory's size and each output's span. Else it runs each memory.
DRIVER = """
#include <stddef.h>
#include <stdio.h>
#define SPAN(f) printf(" %zu %zu", offsetof(struct memory, f), sizeof(((struct memory *)0)->f));
int main(int count, char **arguments)
{
    static union { struct memory memory; int words[(sizeof(struct memory) + 3) / 4]; } image;
    if (count > 1) {
        printf("%zu", sizeof image.words / 4);
        SPANS
    }
    while (count == 1 && fread(&image, sizeof image.words, 1, stdin)) {
        kernel(&image.memory);
        fwrite(&image, sizeof image.words, 1, stdout);
    }
}
"""


def to_bytes(memories: Sequence[Sequence[int]]) -> bytes:
    return b"".join(array("I", memory).tobytes() for memory in memories)


def from_bytes(raw: bytes, words: int) -> list[list[int]]:
    flat = array("I", raw).tolist()
    return [flat[at : at + words] for at in range(0, len(flat), words)]


class HostKernel:
    """Builds into `folder`. Raises CalledProcessError where the compiler refuses the kernel."""

    def __init__(
        self, path: Path, folder: Path, outputs: Sequence[str] = (), options: Sequence[str] = ()
    ) -> None:
        self.program = folder / "host"
        spans = "".join(f"SPAN({name})" for name in outputs)
        line = ["cc", "-w", "-fwrapv", "-Werror=implicit", f"-DSPANS={spans}", *options]
        line += ["-include", str(path), "-o", str(self.program), "-xc", "-"]
        subprocess.run(line, input=DRIVER.encode(), check=True, capture_output=True)
        self.words, *numbers = map(int, subprocess.check_output([self.program, "layout"]).split())
        self.output_bits = [0 if outputs else 0xFFFFFFFF] * self.words
        for first, length in zip(numbers[::2], numbers[1::2], strict=True):
            for byte in range(first, first + length):
                self.output_bits[byte // 4] |= 0xFF << 8 * (byte % 4)

    def run(self, memories: Sequence[Sequence[int]]) -> list[list[int]]:
        raw = subprocess.check_output(
            [self.program], input=to_bytes(memories), timeout=MOST_SECONDS
        )
        return from_bytes(raw, self.words)

    def difference(self, got: Sequence[int], wanted: Sequence[int]) -> str | None:
        for at, (left, right, bits) in enumerate(zip(got, wanted, self.output_bits, strict=True)):
            if (left ^ right) & bits:
                return f"word {at} is {left:#x}, but the host's compiler gives {right:#x}"
        return None

    def inputs(self, random: Random) -> Iterator[list[int]]:
        """Without end, and the most varied first."""
        places = range(self.words)
        while True:
            yield [random.getrandbits(32) for _ in places]
            yield [random.choice(EDGE_WORDS) for _ in places]
            yield [random.getrandbits(32) >> random.randrange(32) for _ in places]
            yield [random.getrandbits(32) & 0x07030F07 for _ in places]
            yield [random.randrange(-4, 12) & 0xFFFFFFFF for _ in places]
            yield sorted(random.getrandbits(32) for _ in places)
            yield [random.choice(EDGE_WORDS)] * self.words

"""The text of a kernel as it is generated.

Every kernel is free of undefined behaviour for any memory, given -fwrapv. It stays so when whole
statements are deleted, which is how a failing one is reduced: so each statement has a line of its
own, each variable is set where it is declared, and each loop's bound is in its header. A line
that must stay is marked as kept.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random

HEADERS = "#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n"
KERNEL = "void kernel(struct memory *m)"


@dataclass
class Source:
    random: Random
    types: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)  # the declaration of each name
    lines: list[str] = field(default_factory=list)
    rows: list[tuple[str, int]] = field(default_factory=list)  # plain arrays, and their lengths
    entry: str = KERNEL  # the header of the function that a shape is to define
    most_lane_steps: int = 3000
    depth: int = 0
    name_count: int = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        self.name_count += 1
        return f"{stem}{self.name_count}"

    def add_field(self, stem: str, element: str, *counts: int) -> str:
        """Adds a member to the memory, and returns the expression for it."""
        name = self.name(stem)
        self.fields[name] = f"{element} {name}{''.join(f'[{count}]' for count in counts)};"
        if len(counts) == 1 and element.endswith("_t"):
            self.rows.append((f"m->{name}", counts[0]))
        return f"m->{name}"

    def line(self, text: str) -> None:
        self.lines.append("    " * self.depth + text)

    @contextmanager
    def block(self, header: str, footer: str = "}") -> Iterator[None]:
        self.line(f"{header} {{".strip())
        self.depth += 1
        yield
        self.depth -= 1
        self.line(footer)

    @contextmanager
    def loop(self, stem: str, count: int) -> Iterator[str]:
        counter = self.name(stem)
        kind = self.random.choice(["int", "int", "uint32_t", "size_t"])
        with self.block(f"for ({kind} {counter} = 0; {counter} < {count}; {counter}++)"):
            yield counter

    def word(self) -> str:
        return f"0x{self.random.getrandbits(32):X}u"

    def text(self, *, shuffled: bool = True) -> str:
        members = list(self.fields.values())
        if shuffled:
            self.random.shuffle(members)
        memory = ["struct memory {", *(f"    {member}" for member in members), "};"]
        return "\n".join([HEADERS, *self.types, *memory, *self.lines, ""])

"""Random expressions over integers of every width. None has a side effect."""

from dataclasses import dataclass, field

from .source import Source

WIDTHS = {f"{sign}int{bits}_t": bits for bits in (8, 16, 32, 64) for sign in ("", "u")}
COMMON_TYPES = [*WIDTHS, "uint32_t", "uint32_t", "uint32_t", "int32_t", "int32_t", "uint8_t"]
EDGES = [0, 1, 2, 3, 7, 8, 31, 32, 127, 128, 255, 256, 32767, 32768, 65535, 65536, 2**31 - 1]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


@dataclass(frozen=True)
class Array:
    """`pattern` has a `{}` for its index, as in `m->items[{}].low`."""

    pattern: str
    element: str
    count: int
    is_writable: bool = True

    @property
    def is_plain(self) -> bool:
        return self.pattern.endswith("[{}]")

    @property
    def name(self) -> str:
        return self.pattern.removesuffix("[{}]")

    @property
    def bytes(self) -> int:
        return self.count * WIDTHS[self.element] // 8


@dataclass
class Scope:
    variables: list[str] = field(default_factory=list)
    counters: list[str] = field(default_factory=list)  # which only their loops change
    arrays: list[Array] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)  # pure; a `{}` for each argument

    def inner(self) -> "Scope":
        return Scope([*self.variables], [*self.counters], [*self.arrays], [*self.functions])


class Expressions:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.random = source.random
        self.scope = Scope()
        # Wide arithmetic is costly, so most kernels have none.
        self.types = [kind for kind in COMMON_TYPES if WIDTHS[kind] < 64]
        if source.chance(0.35):
            self.types = COMMON_TYPES

    def type(self) -> str:
        return self.random.choice(self.types)

    def constant(self) -> str:
        kind = self.random.randrange(8)
        if kind < 3:
            return str(self.random.randrange(20))
        if kind < 6:
            return f"({self.random.choice(['', '', '-'])}{self.random.choice(EDGES)})"
        if kind == 6 and "uint64_t" in self.types:
            return f"0x{self.random.getrandbits(self.random.randint(33, 64)):X}ull"
        return self.source.word()

    def index(self, count: int, depth: int) -> str:
        kind = self.random.randrange(7)
        if kind < 3 and self.scope.counters:
            counter = self.random.choice(self.scope.counters)
            return f"(uint32_t)({counter} + {self.random.randrange(3)}) % {count}"
        if kind < 4 or depth <= 0:
            return str(self.random.randrange(count))
        value = self.value(depth - 1)
        if kind == 4:
            return f"{value} & {(1 << count.bit_length() - 1) - 1}"
        if kind == 5:
            return f"(uint32_t){value} < {count} ? (uint32_t){value} : {count - 1}"
        return f"(uint32_t){value} % {count}"

    def element(self, array: Array, depth: int) -> str:
        return array.pattern.format(self.index(array.count, depth))

    def leaf(self, depth: int) -> str:
        names = self.scope.variables * 2 + self.scope.counters
        if self.source.chance(0.15):
            return self.constant()
        if names and (self.source.chance(0.55) or not self.scope.arrays):
            return self.random.choice(names)
        if not self.scope.arrays:
            return self.constant()
        return self.element(self.random.choice(self.scope.arrays), depth)

    def condition(self, depth: int) -> str:
        kind = self.random.randrange(8)
        if kind == 0 and depth > 0:
            operator = self.random.choice(["&&", "||"])
            return f"({self.condition(depth - 1)} {operator} {self.condition(depth - 1)})"
        if kind == 1 and depth > 0:
            return f"!{self.condition(depth - 1)}"
        if kind < 4:
            return f"({self.value(depth - 1)} & {1 << self.random.randrange(8)})"
        right = self.constant() if kind < 6 else self.value(depth - 1)
        return f"({self.value(depth - 1)} {self.random.choice(COMPARISONS)} {right})"

    def arithmetic(self, depth: int) -> str:
        operator = self.random.choice("++--*&|^^")
        return f"({self.value(depth)} {operator} {self.value(depth)})"

    def shift(self, depth: int) -> str:
        kind = self.type()
        bits = max(32, WIDTHS[kind])
        distance = str(self.random.randrange(bits))
        if self.source.chance(0.3):
            distance = f"({self.value(depth)} & {bits - 1})"
        return f"(({kind}){self.value(depth)} {self.random.choice(['<<', '>>', '>>'])} {distance})"

    def division(self, depth: int) -> str:
        kind, operator = self.type(), self.random.choice("/%")
        left = f"({kind}){self.value(depth)}"
        if self.source.chance(0.5):
            divisor = self.random.choice([2, 3, 4, 7, 10, -8, -5, 256, 1000003, 2**32, 2**40 + 9])
            if abs(divisor) < 2**31 or WIDTHS[kind] == 64:
                return f"({left} {operator} {divisor})"
        right = f"({self.random.choice([kind, self.type()])}){self.leaf(0)}"
        return f"({right} != 0 && {right} != -1 ? {left} {operator} {right} : {self.constant()})"

    def guarded_load(self, depth: int) -> str:
        if not self.scope.arrays:
            return self.leaf(depth)
        array = self.random.choice(self.scope.arrays)
        index = f"({self.random.choice(['int8_t', 'uint8_t', 'int32_t'])}){self.value(depth)}"
        inside = f"{index} >= 0 && {index} < {array.count}"
        return f"({inside} ? {array.pattern.format(index)} : {self.leaf(0)})"

    def builtin(self, depth: int) -> str:
        forms = [
            "abs((int16_t){0})",
            "__builtin_popcount({0})",
            "((uint32_t){0} ? __builtin_clz({0}) : 32)",
            "((uint32_t){0} ? __builtin_ctz({0}) : 32)",
            "__builtin_bswap32({0})",
            "__builtin_bswap16({0})",
            "__builtin_ffs({0})",
            "__builtin_parity({0})",
            "(int)__builtin_expect((int){0}, 0)",
            "((uint32_t){0} << 7 | (uint32_t){0} >> 25)",
        ]
        if "uint64_t" in self.types:
            forms += [
                "__builtin_popcountll({0})",
                "__builtin_clzll({0} | 1)",
                "((uint64_t){0} ? __builtin_ctzll({0}) : 64)",
                "__builtin_bswap64({0})",
                "llabs((int32_t){0})",
            ]
        return self.random.choice(forms).format(self.value(min(depth, 1)))

    def call(self, depth: int) -> str:
        if not self.scope.functions:
            return self.arithmetic(depth)
        function = self.random.choice(self.scope.functions)
        return function.format(*(self.value(depth - 1) for _ in range(function.count("{}"))))

    def cast(self, depth: int) -> str:
        operator = self.random.choice(["-", "~", "!", "(_Bool)", *(f"({self.type()})",) * 5])
        return f"({operator}{self.value(depth)})"

    def choice(self, depth: int) -> str:
        return f"({self.condition(depth)} ? {self.value(depth)} : {self.value(depth)})"

    def clamp(self, depth: int) -> str:
        value = self.value(min(depth, 1))
        low, high = sorted(self.random.sample([-128, -5, 0, 0, 1, 15, 127, 255, 256, 65535], 2))
        return f"({value} < {low} ? {low} : {value} > {high} ? {high} : {value})"

    def value(self, depth: int) -> str:
        if depth <= 0 or self.source.chance(0.15):
            return self.leaf(depth)
        makers = [self.arithmetic] * 8 + [self.shift, self.cast] * 3 + [self.choice] * 2
        makers += [self.division, self.guarded_load, self.builtin, self.call, self.clamp]
        return self.random.choice([*makers, self.condition])(depth - 1)

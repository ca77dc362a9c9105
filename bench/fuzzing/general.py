"""Kernels of no particular shape: every kind of statement, over every kind of object."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .expressions import WIDTHS, Array, Expressions, Scope
from .source import Source

ITEM_TYPE = "typedef struct { uint8_t low, high; int16_t half; uint32_t word; } item;"
ITEM_MEMBERS = {"low": "uint8_t", "high": "uint8_t", "half": "int16_t", "word": "uint32_t"}
BITS_TYPE = "typedef struct { unsigned a : 3; int b : 7; unsigned c : 13; int d : 9; } bits;"
UNION_TYPE = "typedef union { uint32_t words[2]; int16_t halves[4]; uint8_t bytes[8]; } cell;"
UNION_MEMBERS = {"words": ("uint32_t", 2), "halves": ("int16_t", 4), "bytes": ("uint8_t", 8)}
MOST_NESTING = 3
MOST_TRIPS = 48  # of any one statement


class Statements(Expressions):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.nesting = 0
        self.trips = 1
        self.exits: list[str] = []  # the statements that may leave the current block
        self.procedures: list[str] = []

    @contextmanager
    def nested(self, header: str, *exits: str, trips: int = 1, footer: str = "}") -> Iterator[None]:
        outer = self.scope, self.nesting, self.trips, self.exits
        self.scope, self.exits = self.scope.inner(), [*self.exits, *exits]
        self.nesting, self.trips = self.nesting + 1, self.trips * trips
        with self.source.block(header, footer):
            yield
        self.scope, self.nesting, self.trips, self.exits = outer

    def body(self, most: int = 3) -> None:
        for _ in range(self.random.randint(1, most)):
            self.statement()

    def statement(self) -> None:
        makers: list[Callable[[], None]] = [self.assign] * 12 + [self.declare] * 3
        makers += [self.local_array, self.pointer, self.copy, self.leave, self.procedure_call]
        makers += [self.guarded_store, self.overflow]
        if self.nesting < MOST_NESTING:
            makers += [self.branch] * 5 + [self.counted_loop] * 3
            makers += [self.switch, self.data_loop, self.pointer_loop, self.jump, self.jump_loop]
        self.random.choice(makers)()

    def plain_arrays(self, *, writable: bool) -> list[Array]:
        return [a for a in self.scope.arrays if a.is_plain and (a.is_writable or not writable)]

    def target(self) -> str:
        arrays = [array for array in self.scope.arrays if array.is_writable]
        if self.scope.variables and (self.source.chance(0.35) or not arrays):
            return self.random.choice(self.scope.variables)
        return self.element(self.random.choice(arrays), 2)

    def assign(self) -> None:
        operator = self.random.choice(["=", "=", "+=", "+=", "^=", "-=", "|=", "*="])
        self.source.line(f"{self.target()} {operator} {self.value(self.random.randint(1, 3))};")

    def declare(self) -> None:
        name, kind = self.source.name("v"), "_Bool" if self.source.chance(0.08) else self.type()
        self.source.line(f"{kind} {name} = {self.value(2)};")
        self.scope.variables.append(name)

    def local_array(self) -> None:
        name, kind, count = self.source.name("local"), self.type(), self.random.randint(1, 9)
        is_table = self.source.chance(0.3)
        values = [self.constant() if is_table else self.value(1) for _ in range(count)]
        given = ", ".join(values[: self.random.randint(1, count)])
        self.source.line(f"{kind} {name}[{count}] = {{{given}}};")
        self.scope.arrays.append(Array(name + "[{}]", kind, count, not is_table))

    def guarded_store(self) -> None:
        array = self.random.choice([array for array in self.scope.arrays if array.is_writable])
        index = f"(uint32_t)({self.leaf(0)} >> {self.random.choice([0, 4, 28])})"
        self.source.line(f"if ({index} < {array.count}) {array.pattern.format(index)} += 3;")

    def overflow(self) -> None:
        name, kind = self.source.name("v"), self.type()
        builtin = f"__builtin_{self.random.choice(['add', 'sub', 'mul'])}_overflow"
        operands = f"({kind}){self.value(1)}, ({kind}){self.value(1)}"
        self.source.line(f"{kind} {name} = 0; if ({builtin}({operands}, &{name})) {name} ^= 5;")
        self.scope.variables.append(name)

    def pointer(self) -> None:
        """A pointer that data chooses, held in a variable or in a local struct."""
        first = self.random.choice(self.plain_arrays(writable=True))
        alike = [a for a in self.plain_arrays(writable=True) if a.element == first.element]
        second = self.random.choice(alike)
        count = self.random.randint(1, min(first.count, second.count))
        ends = [f"{a.name} + ({self.index(a.count - count + 1, 1)})" for a in (first, second)]
        name, chosen = self.source.name("p"), f"{self.condition(1)} ? {ends[0]} : {ends[1]}"
        if self.source.chance(0.3):
            self.source.line(f"struct {{ {first.element} *at; }} {name} = {{{chosen}}};")
            name += ".at"
        elif self.source.chance(0.2):
            self.source.line(f"{first.element} *{name}[2] = {{{ends[0]}, {ends[1]}}};")
            name += "[m->flag & 1]"
        else:
            self.source.line(f"{first.element} *{name} = {chosen};")
        self.scope.arrays.append(Array(name + "[{}]", first.element, count))

    def bytes_of(self, array: Array, length: int) -> str:
        return f"(char *){array.name} + ({self.index(array.bytes - length + 1, 1)})"

    def copy(self) -> None:
        to = self.random.choice(self.plain_arrays(writable=True))
        source = self.random.choice(self.plain_arrays(writable=False))
        most = self.random.randint(1, min(to.bytes, source.bytes, 12))
        length = f"(uint32_t){self.leaf(0)} % {most + 1}" if self.source.chance(0.25) else most
        if self.source.chance(0.3):
            self.source.line(f"memset({self.bytes_of(to, most)}, {self.value(1)}, {length});")
        else:
            places = f"{self.bytes_of(to, most)}, {self.bytes_of(source, most)}"
            self.source.line(f"memmove({places}, {length});")

    def leave(self) -> None:
        way = self.random.choice(self.exits[-2:] if self.source.chance(0.7) else self.exits)
        with self.nested(f"if ({self.condition(1)})"):
            if self.source.chance(0.5):
                self.assign()
            self.source.line(way.format(self.value(1)))

    def procedure_call(self) -> None:
        if not self.procedures:
            self.assign()
            return
        procedure = self.random.choice(self.procedures)
        self.source.line(procedure.format(*(self.value(1) for _ in range(procedure.count("{}")))))

    def branch(self) -> None:
        with self.nested(f"if ({self.condition(2)})"):
            self.body()
        while self.source.chance(0.45):
            is_last = self.source.chance(0.6)
            with self.nested("else" if is_last else f"else if ({self.condition(1)})"):
                self.body()
            if is_last:
                return

    def switch(self) -> None:
        labels = [f"case {label}:" for label in self.random.sample(range(-2, 6), 4)]
        labels.insert(self.random.randint(0, 4), self.random.choice(["default:", "case 9:"]))
        with self.source.block(f"switch ((int){self.value(1)} % 6)"):
            for label in labels:
                with self.nested(label, "break;"):
                    if self.source.chance(0.75):
                        self.body(2)
                    if self.source.chance(0.6):
                        self.source.line("break;")

    def trip_count(self) -> int:
        return self.random.randint(1, max(1, min(19, MOST_TRIPS // self.trips)))

    def loop(self, header: str, counter: str, trips: int) -> None:
        with self.nested(header, "break;", "continue;", trips=trips):
            self.scope.counters.append(counter)
            self.body()
            if self.source.chance(0.3):
                self.leave()

    def counted_loop(self) -> None:
        i, trips = self.source.name("i"), self.trip_count()
        headers = [f"{kind} {i} = 0; {i} < {trips}; {i}++" for kind in ("int", "size_t", "uint8_t")]
        headers.append(f"int {i} = {trips} - 1; {i} >= 0; {i}--")
        self.loop(f"for ({self.random.choice(headers)})", i, trips)

    def data_loop(self) -> None:
        i, n, trips = self.source.name("i"), self.source.name("n"), self.trip_count()
        value = f"(uint32_t){self.value(1)}"
        headers = [
            f"int {i} = 0; {i} < {trips} && {self.condition(1)}; {i}++",
            f"int {i} = 0; {self.condition(1)} && {i} < {trips}; {i}++",
            f"int {i} = 0, {n} = {value} % {trips + 1}; {i} < {n}; {i}++",
            f"int {i} = {value} % {trips + 1}; {i} > 0; {i}--",
            f"int {i} = {value} % {trips + 1}; {i}--;",
            f"uint32_t {i} = {value} % {trips}; {i} < {trips}; {i}++",
            f"uint32_t {i} = {value} >> {32 - trips}; {i}; {i} >>= 1",
            f"int {i} = 0, {n} = {value}; {i} < ({n} > {trips} ? {trips} : {n}); {i}++",
        ]
        self.loop(f"for ({self.random.choice(headers)})", i, trips)

    def pointer_loop(self) -> None:
        array, p = self.random.choice(self.plain_arrays(writable=True)), self.source.name("p")
        trips, base = min(array.count, self.trip_count()), self.source.name("base")
        start = f"{array.element} *{base} = {array.name}, *{p} = {base}"
        step = f"1 + ({p} + 1 < {base} + {trips} && *{p} & 1)" if self.source.chance(0.3) else "1"
        header = f"for ({start}; {p} < {base} + {trips}; {p} += {step})"
        with self.nested(header, "break;", "continue;", trips=trips):
            self.scope.counters.append(f"({p} - {base})")
            self.scope.variables.append(f"(*{p})")
            self.body()

    def jump(self) -> None:
        label = self.source.name("out")
        with self.nested("", f"goto {label};", footer=f"}} {label}:;"):
            self.body()
            self.leave()
            self.body()

    def jump_loop(self) -> None:
        """A loop that is entered in its middle, so that it has two ways in."""
        i, label, trips = self.source.name("i"), self.source.name("middle"), self.trip_count()
        header = f"{{ int {i} = 0; if ({self.condition(1)}) goto {label}; while ({i} < {trips})"
        with self.nested(header, "break;", trips=trips, footer="} }"):
            self.scope.counters.append(i)
            self.assign()
            self.source.line(f"/* kept */ {label}: {i}++;")
            self.assign()


def add_memory(source: Source, code: Statements) -> list[Array]:
    random, arrays = source.random, []
    source.fields["flag"] = "uint8_t flag;"
    for _ in range(random.randint(2, 5)):
        kind, count = code.type(), random.choice([1, 2, 3, 5, 8, 9, 13, 16, 17, 24, 33])
        arrays.append(Array(source.add_field("a", kind, count) + "[{}]", kind, count))
    if source.chance(0.3):
        kind, count = code.type(), random.randint(2, 7)
        grid = source.add_field("grid", kind, 3, count)
        arrays += [Array(f"{grid}[{row}][{{}}]", kind, count) for row in ("1", "m->flag % 3")]
    if source.chance(0.35):
        count = random.randint(1, 9)
        items = source.add_field("items", "item", count)
        arrays += [Array(f"{items}[{{}}].{m}", kind, count) for m, kind in ITEM_MEMBERS.items()]
    if source.chance(0.2):
        flags = source.add_field("flags", "bits", 3)
        arrays += [Array(f"{flags}[{{}}].{member}", "int32_t", 3) for member in "abcd"]
    if source.chance(0.2):
        cell = source.add_field("cell", "cell")
        arrays += [Array(f"{cell}.{m}[{{}}]", *shape) for m, shape in UNION_MEMBERS.items()]
    return arrays


def add_tables(source: Source, code: Statements) -> list[Array]:
    tables = []
    while source.chance(0.4):
        name, kind, count = source.name("table"), code.type(), source.random.randint(2, 40)
        values = ", ".join(f"{source.random.getrandbits(WIDTHS[kind])}u" for _ in range(count))
        source.line(f"static const {kind} {name}[] = {{{values}}};")
        tables.append(Array(name + "[{}]", kind, count, is_writable=False))
    return tables


def add_function(source: Source, code: Statements) -> None:
    """A pure function. It takes and returns a struct by value, or integers."""
    name, by_struct = source.name("f"), source.chance(0.4)
    header = f"static {code.type()} {name}({code.type()} x, {code.type()} y)"
    if by_struct:
        header = f"static item {name}(item x, uint32_t y)"
    with code.nested(header, "return x;" if by_struct else "return {};", trips=MOST_TRIPS // 4):
        code.scope.variables += [f"x.{member}" for member in ITEM_MEMBERS] if by_struct else ["x"]
        code.scope.variables.append("y")
        source.line("uint32_t own[3] = {1, y}; struct { uint8_t flag; } state = {y}, *m = &state;")
        code.scope.arrays.append(Array("own[{}]", "uint32_t", 3))
        code.body()
        source.line(f"/* kept */ return {'x' if by_struct else code.value(2)};")
    member = source.random.choice(list(ITEM_MEMBERS))
    call = "((item){{{}, 3, {}, 9}}, {})." + member if by_struct else "({}, {})"
    code.scope.functions.append(name + call)


def general_kernel(source: Source) -> None:
    source.types += [ITEM_TYPE, BITS_TYPE, UNION_TYPE]
    code = Statements(source)
    memory = add_memory(source, code)
    code.scope = Scope(arrays=add_tables(source, code))
    while source.chance(0.4):
        add_function(source, code)
    code.scope.arrays += memory
    while source.chance(0.3):
        name = source.name("g")
        header = f"static void {name}(struct memory *m, {code.type()} x)"
        with code.nested(header, "return;", trips=MOST_TRIPS // 4):
            code.scope.variables.append("x")
            code.body()
        code.procedures.append(name + "(m, {});")
    code.nesting = -1
    with code.nested("void kernel(struct memory *m)", "return;"):
        code.declare()
        for _ in range(source.random.randint(2, 7)):
            code.statement()
        for variable in code.scope.variables:
            source.line(f"{code.element(source.random.choice(memory), 0)} ^= {variable};")

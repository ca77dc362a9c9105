"""Random loop programs without synchronisation, and their meaning, apart from Makespan."""

import random
import re
from dataclasses import dataclass

BUFFERS = {"s": 1, "u": 1, "two": 2, "pair": 2, "three": 3, "each": 400}
CONDITIONS = ["mode", "mode == 0", "t > 0", "t % 2 == 0", "t + 1 < n", "t + 2 < n", "t == 0"]


@dataclass
class Command:
    engine: str
    reads: list
    writes: list
    takes: int


@dataclass
class Block:
    head: str
    body: list


def random_region(chance, counters):
    name = chance.choice(list(BUFFERS))
    size = BUFFERS[name]
    if size == 1:
        return name, "0"
    if not counters:
        return name, str(chance.randrange(2))
    counter = chance.choice(counters)
    if chance.random() < 0.25:
        counter = f"({counter} + 1)"
    return name, counter if name == "each" else f"{counter} % {size}"


def random_commands(chance, engines, counters, least, most):
    commands = []
    for _ in range(chance.randint(least, most)):
        reads = [random_region(chance, counters) for _ in range(chance.randint(0, 2))]
        writes = [random_region(chance, counters)]
        command = Command(chance.choice(engines), reads, writes, chance.randint(1, 9))
        if chance.random() < 0.2:
            condition = chance.choice(CONDITIONS if counters else CONDITIONS[:2])
            command = Block(f"if {condition}", [command])
        commands.append(command)
    return commands


def random_program(seed):
    """Returns the kind of each engine, and the statements."""
    chance = random.Random(seed)
    kinds = ["serial"] * 4 + ["pipelined", "unordered"] * 2 + ["host"]
    engines = {name: chance.choice(kinds) for name in "ABC"[: chance.randint(2, 3)]}
    names = list(engines)
    body = random_commands(chance, names, ["t"], 2, 4)
    if chance.random() < 0.2:
        inner = Block("for i in 0..2", random_commands(chance, names, ["t", "i"], 1, 2))
        body.insert(chance.randint(0, len(body)), inner)
    before, after = (random_commands(chance, names, [], 0, 1) for _ in range(2))
    return engines, [*before, Block("for t in 0..n", body), *after]


def random_kernel(seed):
    """Wider shapes: arrays of engines, a second trip count, several loops, and ranges."""
    chance = random.Random(seed)
    kinds = ["serial"] * 3 + ["pipelined", "unordered"]
    engines = {name: chance.choice(kinds) for name in ("A", "B", "V[3]")}
    shape = chance.choice(["array"] * 3 + ["nest", "sequence", "ranges"])
    body = random_commands(chance, "AB", ["t"], 1, 2)
    before, after = (random_commands(chance, "AB", [], 0, 1) for _ in range(2))
    if shape == "array":
        members = random_commands(chance, ["V[w]"], ["t"], 1, 1)
        own = members[0].body[0] if isinstance(members[0], Block) else members[0]
        own.writes = [("part", chance.choice(["w", "2 * w + t % 2"]))]
        gather = Command(chance.choice("AB"), [("part", "0..6")], [("u", "0")], 3)
        body.insert(chance.randint(0, len(body)), Block("for w in 0..3", members))
        chance.choice([body, after, []]).append(gather)
    elif shape == "nest":
        inner = random_commands(chance, "AB", [chance.choice(["j", "(t * m + j)"])], 1, 2)
        body.insert(chance.randint(0, len(body)), Block("for j in 0..m", inner))
    elif shape == "sequence":
        head = f"for t in 0..{chance.choice('nm')}"
        after.insert(0, Block(head, random_commands(chance, "AB", ["t"], 1, 2)))
    else:
        span = chance.choice(["0..t + 1", "t..t + 3", "0..n"])
        body.append(Command(chance.choice("AB"), [("each", span)], [("s", "0")], 2))
    return engines, [*before, Block("for t in 0..n", body), *after]


# The head of an inner loop, and what its subscripts may follow.
NESTS = [
    ("for j in 0..m", ["j", "t", "(t * m + j)"]),
    ("for j in 0..t + 1", ["j", "t"]),
    ("for j in 0..t + 1", ["(t * (t + 1) / 2 + j)"]),
    ("for j in t..n", ["j", "t"]),
    ("for j in 0..m", ["(m - 1 - j)", "(t + j)"]),
    ("for j in 0..3", ["(3 * t + j)", "(t / 2)"]),
]


def random_nest(seed):
    """Nests whose rings follow different counters, so that their periods interfere."""
    chance = random.Random(seed)
    kinds = ["serial"] * 3 + ["pipelined", "unordered"]
    engines = {name: chance.choice(kinds) for name in "ABC"}
    head, counters = chance.choice(NESTS)
    body = random_commands(chance, "ABC", ["t"], 1, 2)
    inner = Block(head, random_commands(chance, "ABC", counters, 2, 3))
    body.insert(chance.randint(0, len(body)), inner)
    return engines, [Block("for t in 0..n", body)]


# Ways through an array of n blocks of K elements: the loops, and the subscript.
SWEEPS = [
    (["t in 0..K * n"], "t"),
    (["t in 0..K * n"], "K * n - 1 - t"),
    (["t in 0..K * n"], "t..t + 2"),
    (["t in 0..2 * K * n"], "t / 2"),
    (["t in 0..n"], "K * t..K * t + K"),
    (["t in 0..n"], "K * t..K * t + K + 1"),
    (["t in 0..n"], "K * t"),
    (["t in 0..n", "j in 0..K"], "t * K + j"),
    (["j in 0..K", "t in 0..n"], "t * K + j"),
]


def random_sweep(seed):
    """One engine fills an array and another reads it, each in its own order and grain."""
    chance = random.Random(seed)
    engines = {name: chance.choice(["serial", "serial", "pipelined"]) for name in "AB"}
    grain, statements = chance.choice("234m"), []
    for engine in engines:
        loops, subscript = chance.choice(SWEEPS)
        regions = [("each", subscript.replace("K", grain))]
        statement = Command(engine, *(([], regions) if engine == "A" else (regions, [])), 2)
        for loop in reversed(loops):
            statement = Block("for " + loop.replace("K", grain), [statement])
        statements.append(statement)
    return engines, statements


# Loops, and subscripts in them that no guard of rings and sweeps describes.
SCATTERS = [
    (["t in 0..n"], ["t", "t + 1", "t * t", "t * (t + 1) / 2", "t * t * t", "t * t..t * t + t"]),
    (["t in 1..n + 1"], ["t - 1", "n / t", "t * t % 13", "n * n - t * t", "t * t / 3..t * t / 2"]),
    (["t in 0..n"], ["(t + 1) % n", "(5 * t) % n", "t * t % n", "0..t * t % 7"]),
    (["t in 0..n", "j in 0..t + 1"], ["t * j", "t * (t + 1) / 2 + j", "j * j + t"]),
    (["t in 4, 2, 1", "j in 0..n"], ["j * t", "j / t * 2 * t + j % t", "j * j"]),
    (["t in 1, 3, 0", "j in 0..n"], ["t * t + j", "n * j + t"]),
]


def random_scatter(seed):
    """Commands that go through one array irregularly, in one nest or in two."""
    chance = random.Random(seed)
    kinds = ["serial"] * 3 + ["pipelined", "unordered"]
    engines, statements = {name: chance.choice(kinds) for name in "AB"}, []
    for names in chance.choice([["AB"], ["A", "B"], ["A", "B"], ["ABA"]]):
        (loops, subscripts), body = chance.choice(SCATTERS), []
        for engine in names:
            regions = [("each", at) for at in chance.sample(subscripts, chance.choice([1, 1, 2]))]
            writes = engine == "A" or chance.random() < 0.2
            command = Command(engine, *(([], regions) if writes else (regions, [])), 2)
            is_guarded = chance.random() < 0.25
            body.append(
                Block(f"if {chance.choice(CONDITIONS)}", [command]) if is_guarded else command
            )
        for loop in reversed(loops):
            body = [Block(f"for {loop}", body)]
        statements += body
    return engines, statements


def lines_of(statements, indent=""):
    for number, statement in enumerate(statements):
        if isinstance(statement, Block):
            yield f"{indent}{statement.head} {{"
            yield from lines_of(statement.body, indent + "    ")
            yield indent + "}"
            continue
        line = f"{indent}{statement.engine}: work{number}"
        for word, regions in (("reads", statement.reads), ("writes", statement.writes)):
            if regions:
                line += f" {word} " + ", ".join(f"{name}[{index}]" for name, index in regions)
        yield f"{line} takes {statement.takes}"


def text_of(engines, statements):
    head = ["param n in 0..4", "param mode in 0, 1"]
    lines = list(lines_of(statements))
    head += ["param m in 1..4"] * any(re.search(r"\bm\b", line) for line in lines)
    head += [f"engine {name} {kind}" for name, kind in engines.items()]
    head.append("buffer " + ", ".join(f"{name}[{size}]" for name, size in BUFFERS.items()))
    head += ["buffer part[6]"] * ("V[3]" in engines)
    return "\n".join([*head, *lines]) + "\n"


def with_hidden_trips(text, seed):
    """From some command of a loop on, `t` stands for half the trip."""
    lines = text.splitlines(keepends=True)
    places = [at for at, line in enumerate(lines) if ": " in line and re.search(r"\bt\b", line)]
    if places:
        lines.insert(random.Random(seed).choice(places), "let t = (t + 1) / 2\n")
    return "".join(lines)


def expand(statements, values):
    """Yields each command that is issued, with the cells that it reads and writes."""
    for statement in statements:
        if isinstance(statement, Command):
            regions = statement.reads, statement.writes
            yield statement, *({(name, eval(at, {}, values)) for name, at in r} for r in regions)
        elif statement.head.startswith("if"):
            if eval(statement.head[3:], {}, values):
                yield from expand(statement.body, values)
        else:
            _, name, _, span = statement.head.split()
            for value in range(eval(span[3:], {}, values)):
                yield from expand(statement.body, {**values, name: value})


def ideal_time(engines, statements, values):
    """Each command starts as soon as its engine, the host and its conflicts allow."""
    done = []
    for command, reads, writes in expand(statements, values):
        start = max(
            (
                end
                for other, read, written, end in done
                if other.engine == command.engine
                or engines[other.engine] == "host"
                or written & (reads | writes)
                or read & writes
            ),
            default=0,
        )
        done.append((command, reads, writes, start + command.takes))
    return max((end for *_, end in done), default=0)

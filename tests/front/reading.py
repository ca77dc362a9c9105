"""What the tests of the C front end share."""

import re
import subprocess
from collections import Counter

from support import MAKESPAN, ROOT

KERNELS = ROOT / "tests/front/kernels"
PRELUDE = "#include <assert.h>\n#include <stdint.h>\n#include <string.h>\n"


def front_end(action, path, *defines, given=b"", status=0):
    """Runs tools/interpret.c."""
    line = [MAKESPAN.parent / "interpret-kernel", action, path, *defines]
    done = subprocess.run(line, input=given, capture_output=True, timeout=600)
    assert done.returncode == status, done.stderr.decode()
    return done


def kernel_file(folder, members, body, before=""):
    """The kernel's body starts on line 7 where `before` is one line."""
    path = folder / "k.c"
    text = (
        f"struct memory {{ {members} }};\n{before}\nvoid kernel(struct memory *m) {{\n{body}\n}}\n"
    )
    path.write_text(PRELUDE + text)
    return path


def graph_of(path, *defines):
    return front_end("print", path, *defines).stdout.decode()


def operations(graph):
    return Counter(re.findall(r"^%\d+ = (\w+)", graph, re.MULTILINE))


def stored_formulas(graph):
    """Each known word that is stored, as nested text in which `m3` is word 3 of the input."""
    formulas, stored = {}, {}
    for name, opcode, rest in re.findall(r"^(%\d+) = (\w+) ([%\d ]+)", graph, re.MULTILINE):
        operands = [formulas.get(operand, operand) for operand in rest.split()]
        formulas[name] = f"{opcode}({', '.join(operands)})"
        if opcode == "load" and operands[0].isdigit():
            formulas[name] = f"m{operands[0]}"
        if opcode == "store":
            stored[operands[0]] = operands[1]
    return stored

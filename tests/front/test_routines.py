"""C that is read with its loops kept does what the host's compiler makes of it."""

import re
import subprocess
from itertools import islice
from random import Random

import pytest
from front.reading import KERNELS, PRELUDE, kernel_file
from fuzzing.host import HostKernel, from_bytes, to_bytes
from support import MAKESPAN

LANGUAGE = [KERNELS / f"language/{name}.c" for name in ("builtins", "guards", "wide")]


def tool(*arguments, given=b"", status=0):
    """Runs tools/routine.c."""
    line = [MAKESPAN.parent / "interpret-routine", *arguments]
    done = subprocess.run(line, input=given, capture_output=True, timeout=600)
    assert done.returncode == status, done.stderr.decode()
    return done


def printed(folder, text, *arguments, status=0):
    (folder / "f.c").write_text(PRELUDE + text)
    done = tool("print", folder / "f.c", "f", *arguments, status=status)
    return (done.stderr if status else done.stdout).decode()


@pytest.mark.parametrize("path", [*LANGUAGE, *KERNELS.glob("rolled/*.c")], ids=lambda p: p.stem)
def test_language(path, tmp_path):
    host = HostKernel(path, tmp_path)
    inputs = list(islice(host.inputs(Random(1)), 140))
    wanted = host.run(inputs)
    results = from_bytes(tool("run", path, given=to_bytes(inputs)).stdout, host.words)
    for got, right in zip(results, wanted, strict=True):
        assert host.difference(got, right) is None


def test_signature_follows_the_abi(tmp_path):
    text = printed(
        tmp_path,
        "typedef short q15; struct state; enum mode { A, B };\n"
        "long f(const q15 *restrict a, uint8_t b[static 9][4], struct state *s, char c,\n"
        "       enum mode e, int n) { return c + e + n + sizeof(long); }",
        "n=-7",
    )
    assert text.startswith(
        "struct state;\nlong f(const short *__restrict a, uint8_t (*b)[4], struct state *s, "
        "char c, unsigned char e, int n);"
    )
    assert '"a" u32 pointer 2 0 restrict\n' in text and '"b" u32 pointer 1 36\n' in text
    assert '"c" u8\n' in text and '"n" s32\n' in text
    assert re.search(r"add %\d+ -3 ", text)


def test_what_follows_an_if_has_the_guard_of_what_precedes_it(tmp_path):
    text = printed(
        tmp_path,
        "void f(int *restrict a, int *restrict b, int *restrict c, int n) {\n"
        "for (int i = 0; i < n; i++) { if (a[i] > 3) { if (a[i] & 1) b[i] = 1; } c[i] = 2; } }",
    )
    repeats = re.search(r"^} (%\d+)", text, re.MULTILINE)[1]
    assert re.search(rf"store u32 %\d+ {repeats} 2\n", text)


@pytest.mark.parametrize(
    ("body", "valid", "invalid"),
    [
        ("assert(m->n < 5); m->a[0] = 1;", 4, 5),
        ("m->a[0] = 7 / m->n;", 1, 0),
        ("m->a[m->n] = 1;", 2, 3),
    ],
)
def test_checks_stop_at_an_invalid_input(body, valid, invalid, tmp_path):
    path = kernel_file(tmp_path, "unsigned a[3], n;", body)
    done = tool("check", path, given=to_bytes([[0, 0, 0, valid], [0, 0, 0, invalid]]), status=1)
    assert len(done.stdout) == 16 and b"k.c:7:" in done.stderr


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return n * 0.5;", "floating point"),
        ("return n > 1 ? f(n - 1) - f(n - 2) : 1;", "recursive"),
        ("int g(int); return g(n);", "'g' is not defined"),
        ("void exit(int); if (n) exit(1); return 0;", "'exit' is not defined"),
        ("static _Thread_local int total; return total += n;", "thread-local"),
        ("extern _Atomic int total; total = n; return 0;", "atomic"),
        pytest.param("n = (n ^ 5) * n;" * 3000 + "return n;", "in a chain", id="long chain"),
        ("int a[n]; a[n / 2] = n; return a[n / 3];", "variable length"),
        ('__asm__("nop"); return 0;', "inline assembly"),
    ],
)
def test_refusal_names_its_line(body, cause, tmp_path):
    said = printed(tmp_path, f"int f(int n)\n{{\n{body}\n}}", status=2)
    assert re.search(r"f\.c:6:\d+: ", said) and cause in said


def test_a_static_cannot_be_shared_with_a_function_that_is_left_out(tmp_path):
    shared = "static int last[2]; int f(int n) { return last[n & 1] += n; }\n"
    reset = "void reset(void) { last[0] = last[1] = 0; }"
    assert "'last' is also used" in printed(tmp_path, shared + reset, status=2)
    assert 'object "last" static' in printed(tmp_path, shared + "static " + reset)

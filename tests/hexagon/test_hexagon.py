"""makespan compile --machine hexagon: its files, its options and its verdict."""

import json
import os
import shutil
import subprocess

import pytest
from support import ROOT, makespan, refusal, report

HEXAGON = ("--machine", "hexagon")
PEAK = (ROOT / "examples/hexagon/peak.c", *HEXAGON, "--entry", "peak")
COPY = "void copy(char *to, const char *from, int n) { while (n-- > 0) *to++ = *from++; }\n"


def compiled(folder, source, *options, status=0):
    (folder / "k.c").write_text(source)
    return report("compile", "k.c", *HEXAGON, *options, status=status, cwd=folder)


def test_writes_assembly_and_a_header_and_draws_the_loops(tmp_path):
    (tmp_path / "peak.h").write_text("/* Declares old, from `makespan compile`. */\n")
    verdict = report("compile", *PEAK, "-o", tmp_path / "peak.s", "--call", "count=8192")
    assert verdict["proof"] == "tested" and verdict["call"] == "peak(count = 8192)"
    assert verdict["host_inputs_checked"] == verdict["inputs_checked"] > 50
    assert 8192 / 64 <= verdict["packets"] < 8192 / 16
    assert "measured on a device" in verdict["assumptions"][0]
    loop = verdict["sections"]["loops"]["rows"][0]
    assert loop["lanes"] >= 64 and loop["limited_by"] == verdict["limited_by"]
    assert loop["interval"] >= max(loop["resource_bound"], loop["recurrence_bound"]) > 0
    assert any("vmem" in name for name in verdict["timeline"]["labels"]["name"])
    assert "peak:" in (tmp_path / "peak.s").read_text()
    user = '#include "peak.h"\nint (*use)(const int16_t *, int) = peak;\n'
    for language in ("c", "c++"):
        line = ["gcc", "-Werror", "-fsyntax-only", "-x", language, "-"]
        subprocess.run(line, input=user, text=True, cwd=tmp_path, check=True)


def test_names_need_not_be_ascii(tmp_path):
    source = "extern int maß; int tür[2] = {3, 4};\n"
    source += "int größe(int n) { return tür[n & 1] + maß; }\n"
    assert compiled(tmp_path, source, "--entry", "größe")["proof"] == "tested"


def test_leaves_the_users_own_files_alone(tmp_path):
    for name in ("mine.h", "other.s"):
        (tmp_path / name).write_text("// mine\n")
    assert "never replaces" in refusal("compile", *PEAK, "-o", tmp_path / "other.s")
    assert "never replaces" in refusal("compile", *PEAK, "--header", tmp_path / "mine.h")
    assert "left alone" in makespan("compile", *PEAK, "--naive", "-o", tmp_path / "mine.s").stderr
    assert (tmp_path / "mine.h").read_text() == (tmp_path / "other.s").read_text() == "// mine\n"
    assert (tmp_path / "mine.s").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--set", "load=3"], "--set does not apply to Hexagon"),
        (["-o", "peak.o"], "name a .s file"),
        (["--time", "1"], "there is no search"),
        (["--array", "samples=9"], "any length"),
        (["--loops", "unroll"], "always kept"),
        (["--outputs", "samples"], "writes all that the C does"),
        (["--call", "cuont=9"], "count"),
        (["--call", "count=5000000000"], "does not fit"),
        (["--compare=no-such-clang"], "there is no no-such-clang"),
    ],
)
def test_refuses_options_with_the_reason(options, said):
    assert said in refusal("compile", *PEAK, *options)


def test_other_machines_refuse_its_options():
    assert "needs --machine hexagon" in refusal("compile", ROOT / "examples/fir.c", "--compare")
    assert "only `compile`" in refusal("run", ROOT / "examples/vliw/sum.json", *HEXAGON)


def test_compares_with_clang_on_the_same_call():
    verdict = report("compile", *PEAK, "--compare", "--call", "count=1024")
    scores = [row["packets"] + row["stalls"] for row in verdict["sections"]["flags"]["rows"]]
    assert len(scores) == 5 and min(scores) < max(scores)
    assert verdict["clang"]["ratio"] == pytest.approx(min(scores) / verdict["cycles"])


def test_says_what_is_missing_without_qemu(tmp_path):
    bare = {**os.environ, "PATH": str(tmp_path), "TMPDIR": str(tmp_path)}
    done = makespan("compile", *PEAK, "--json", "-o", tmp_path / "k.s", status=4, env=bare)
    verdict = json.loads(done.stdout)
    assert verdict["proof"] == "untested" and "NOT tested" in verdict["headline"]
    assert "install qemu-user" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k.h", "k.s"]


def test_draws_what_the_function_loads(tmp_path):
    """Pointers and counts in a struct, which this computer lays out in another way."""
    source = """
        struct state { unsigned short taps; const short *weights; long sum; };
        static void step(struct state *s, const short *in) {
            for (int i = 0; i < s->taps; i++) s->sum += s->weights[i] * in[i];
        }"""
    verdict = compiled(tmp_path, source, "--entry", "step", "--naive")
    assert verdict["inputs_checked"] > 50 > verdict["host_inputs_checked"]
    assert verdict["call"].endswith("each count in memory = 4096") and verdict["packets"] > 4096


def test_globals_statics_and_arguments_on_the_stack(tmp_path):
    source = """
        extern const unsigned char table[16];
        short out[40];
        long long kernel(char a, long long b, short c, int d, int e, long long f, signed char g) {
            static int calls;
            for (int i = 0; i < 40; i++) out[i] += table[(a + i) & 15] + c;
            return b + f * d - e + g + calls++;
        }"""
    verdict = compiled(tmp_path, source)
    assert verdict["host_inputs_checked"] == verdict["inputs_checked"] >= 40


def test_calls_keep_to_assertions(tmp_path):
    source = "#include <assert.h>\n" + COPY.replace("{", "{ assert(n == 12345);")
    verdict = compiled(tmp_path, source, "--entry=copy", "--naive", status=4)
    assert "assertion" in verdict["findings"][0]["message"]
    assert compiled(tmp_path, source, "--entry=copy", "--call=n=12345")["proof"] == "tested"
    said = refusal("compile", tmp_path / "k.c", *HEXAGON, "--entry=copy", "--call=n=1")
    assert "not valid" in said


def test_calls_with_an_undefined_division_are_left_out(tmp_path):
    source = "void kernel(int *a, int n) { for (int i = 0; i < n; i++) a[i] /= a[i + 1] | 1; }"
    verdict = compiled(tmp_path, source, "--call=n=1")
    assert 40 < verdict["host_inputs_checked"] == verdict["inputs_checked"]


def test_a_result_that_the_c_leaves_undefined_is_not_called_tested(tmp_path):
    source = "int kernel(const int *a, int n) { int sum; while (n-- > 0) sum += *a++; return sum; }"
    verdict = compiled(tmp_path, source, "--naive", status=4)
    assert "has not set" in verdict["findings"][0]["notes"][0]["message"]


def test_counts_the_call_on_the_memory_that_is_given(tmp_path):
    source = """
        struct memory { unsigned n, sum; };
        void kernel(struct memory *m) { for (int i = m->n % 999; i--;) m->sum *= m->sum + i; }"""
    counts = []
    for words in ([10, 0], [900, 0]):
        (tmp_path / "m.json").write_text(json.dumps(words))
        counts.append(compiled(tmp_path, source, "--memory=m.json", "--naive")["packets"])
    assert counts[1] > 20 * counts[0]
    assert "struct memory" in refusal("compile", *PEAK, "--memory", tmp_path / "m.json")


def test_a_load_that_is_never_used_does_not_spoil_the_test(tmp_path):
    source = "int kernel(const int *a, const int *b) { int unused = a[1] + *b; return *a; }"
    verdict = compiled(tmp_path, source)
    assert verdict["host_inputs_checked"] == verdict["inputs_checked"] > 100


def test_a_pointer_to_the_end_is_drawn_as_a_count(tmp_path):
    source = "int kernel(short *p, short *end) { int s = 0; while (p != end) s += *p++; return s; }"
    verdict = compiled(tmp_path, source, "--naive")
    assert verdict["call"] == "kernel() with end = p + 4096" and verdict["packets"] > 4096
    assert verdict["host_inputs_checked"] == verdict["inputs_checked"] > 50


def test_outputs_are_checked_and_kept(tmp_path):
    source = "struct memory { int a, b; }; void kernel(struct memory *m) { m->b = m->a++; }"
    assert compiled(tmp_path, source, "--outputs=b")["proof"] == "tested"
    assert "not a field" in refusal("compile", tmp_path / "k.c", *HEXAGON, "--outputs=c")


@pytest.mark.skipif(not shutil.which("clang") or not shutil.which("ld.lld"), reason="no tools")
def test_functions_that_are_compiled_apart_share_a_global_variable(tmp_path):
    source = "int total = 5; void add(int n) { total += n; } int get(void) { return total; }"
    for entry in ("add", "get"):
        compiled(tmp_path, source, "--entry", entry, "-o", f"{entry}.s")
    assemble = ["clang", "--target=hexagon", "-mv66", "-c", "add.s", "get.s"]
    subprocess.run(assemble, cwd=tmp_path, check=True)
    subprocess.run(["ld.lld", "--entry=get", "add.o", "get.o"], cwd=tmp_path, check=True)

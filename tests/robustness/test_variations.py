"""Each text format gives the same result however an editor saved it."""

import os
import re

import pytest
from support import MAKESPAN, ROOT, makespan, refusal

STORED = ROOT / "tests/stored"

# A sample, and a command that reads it.
SAMPLES = {
    "program.json": "run FILE",
    "memory.json": "run program.json --memory FILE -o /dev/stdout",
    "machine.yaml": "run program.json --machine FILE",
    "hardware.yaml": "triage sheet.yaml --hardware FILE --devices 1 --dtype fp32",
    "sheet.yaml": "triage FILE",
    "tasks.yaml": "schedule FILE --first",
    "tasks.json": "schedule FILE --first",
    "tasks.sm": "schedule FILE --first",
    "handover.sync": "check FILE",
    "reports/schedule.json": "report FILE",
    "../../examples/schedule/cholesky.dot": "schedule FILE --first",
    "../../examples/triage/llama-8b.json": "triage FILE --hardware h100-sxm",
    "../fuzz/corpus/trace/step": "triage FILE",
}
VARIATIONS = {
    "a byte order mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CR alone": lambda text: text.replace("\n", "\r").encode(),
    "spaces at the ends of lines": lambda text: text.replace("\n", "  \n").rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}


def line_for(sample, content, folder):
    path = folder / os.path.basename(sample)
    path.write_bytes(content)
    return [path if word == "FILE" else word for word in SAMPLES[sample].split()]


def result(line, **options):
    """Without line numbers, which blank lines move."""
    return re.sub(r"(:|lines? )\d+", "", makespan(*line, cwd=STORED, **options).stdout)


@pytest.mark.parametrize("sample", SAMPLES)
def test_saving_it_another_way_changes_nothing(sample, tmp_path):
    text = (STORED / sample).read_text()
    expected = result(line_for(sample, text.encode(), tmp_path))
    for name, vary in VARIATIONS.items():
        line = line_for(sample, vary(text), tmp_path)
        if name == "UTF-16" and "trace" in sample:  # it is streamed, and no profiler writes that
            assert "UTF-8" in refusal(*line)
        else:
            assert result(line) == expected, name


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_empty_file_is_refused(sample, tmp_path):
    said = refusal(*line_for(sample, b"\n", tmp_path), cwd=STORED)
    assert re.search("empty|no (di)?graph|PRECEDENCE", said)


def test_a_trace_may_quote_its_numbers(tmp_path):
    sample = "../fuzz/corpus/trace/step"
    text = (STORED / sample).read_text()
    expected = result(line_for(sample, text.encode(), tmp_path))
    quoted = re.sub(r"(?<=[:,[])([\d.]+)", r'"\1"', text)
    assert result(line_for(sample, quoted.encode(), tmp_path)) == expected


def test_a_decimal_comma_in_the_environment_changes_nothing():
    german = os.environ | {"LOCPATH": str(MAKESPAN.with_name("locales")), "LC_ALL": "de_DE"}
    line = ["triage", "sheet.yaml", "--measured", "1.5ms", "--json"]
    assert result(line, env=german) == result(line)


def test_the_library_converts_numbers_only_in_the_c_locale():
    exempt = ("base/c_locale.h", "verdict/json.c")  # the second runs within c_locale_enter
    for source in (ROOT / "src").rglob("*.[ch]"):
        if source.parent.name != "cli" and not str(source).endswith(exempt):
            found = re.search(r"\b(strtod|atof|vsnprintf|vasprintf)\(", source.read_text())
            assert not found, f"{source}: use base/c_locale.h"

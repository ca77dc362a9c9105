"""Finding the reader for a file."""

import json

import pytest
from support import refusal, report

from triage.onnx_files import one
from triage.samples import LLAMA_8B


def test_a_config_may_have_a_key_of_traces(triage):
    assert triage({"schemaVersion": 1, **LLAMA_8B})["parameters"] == 8030261248


def test_a_file_that_none_can_read_gets_the_list(write):
    for content in ({"a": 1}, "a: 1", b"PK\3\4\0\0"):
        said = refusal("triage", write(content))
        assert all(name in said for name in ("config", "sheet", "onnx", "trace", "profile"))
    assert "sheet" in refusal("triage", write(LLAMA_8B), "--format", "csv")


def test_the_format_may_be_given(triage, write):
    config = {**LLAMA_8B, "ph": 1, "ts": 2}
    assert triage(config, "--format config")["kind"] == "config"
    assert triage(one("Relu", (4,)), "--format ONNX")["kind"] == "onnx"
    assert "class" in refusal("triage", write(LLAMA_8B), "--format", "sheet")


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_is_read_once(name):
    assert report("triage", name, input=json.dumps(LLAMA_8B))["parameters"] == 8030261248


def test_a_binary_format_on_standard_input_is_told_what_to_do():
    assert "--format trace" in refusal("triage", "-", input="\x1f\0")
    assert "must be a file" in refusal("triage", "-", "--format", "onnx", input="")

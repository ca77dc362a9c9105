"""ONNX models: shapes, multiply-adds, fusion and refusals."""

import math
import random
import subprocess

import pytest
from support import MAKESPAN, SANITIZED, refusal

from triage.onnx_files import field, integers, model, node, one, weights
from triage.samples import rows

CASES = [
    (one("MatMul", (1, 12, 256, 64), (1, 12, 64, 256)), [1, 12, 256, 256], 50_331_648),
    (one("MatMul", (5, 1, 3, 4), (7, 4, 2)), [5, 7, 3, 2], 5 * 7 * 3 * 4 * 2),
    (one("MatMul", (4,), (7, 4, 2)), [7, 2], 56),
    (one("Gemm", (4, 3), (5, 4), transA=1, transB=1), [3, 5], 60),
    (one("Conv", (2, 8, 9, 9), (6, 4, 3, 3), group=2, strides=[2, 2]), [2, 6, 4, 4], 192 * 36),
    (one("Conv", (1, 1, 9), (1, 1, 3), dilations=[2], pads=[1, 0]), [1, 1, 6], 18),
    (one("Conv", (1, 1, 9), (1, 1, 4), strides=[2], auto_pad="SAME_UPPER"), [1, 1, 5], 20),
    (one("ConvTranspose", (1, 8, 5, 5), (8, 4, 2, 2), strides=[2, 2]), [1, 4, 10, 10], 200 * 16),
    (one("Einsum", (2, 3, 4), (2, 5, 4), equation="...qd,...kd->...qk"), [2, 3, 5], 120),
    (one("Attention", (2, 8, 5, 16), (2, 2, 7, 16), (2, 2, 7, 4)), [2, 8, 5, 4], 560 * 20),
    (one("MaxPool", (1, 1, 8), kernel_shape=[3], strides=[2], ceil_mode=1), [1, 1, 4], 0),
    (one("GlobalAveragePool", (1, 3, 7, 7)), [1, 3, 1, 1], 0),
    (one("Reshape", (2, 3, 4), [0, -1]), [2, 12], 0),
    (one("Slice", (10, 4), [-1], [-(2**63)], [0], [-3]), [4, 4], 0),
    (one("Unsqueeze", (3, 4), [0, -1]), [1, 3, 4, 1], 0),
    (one("Squeeze", (1, 3, 1)), [3], 0),
    (one("Gather", (5, 6, 7), (2, 3), axis=1), [5, 2, 3, 7], 0),
    (one("ReduceMean", (2, 3, 4), axes=[-1], keepdims=0), [2, 3], 0),
    (one("Expand", (3, 1), [2, 1, 6]), [2, 3, 6], 0),
    (one("Pad", (3, 4), [1, 0, 2, 5]), [6, 9], 0),
    (one("Resize", (1, 3, 4, 4), None, None, [1, 3, 9, 8]), [1, 3, 9, 8], 0),
    (one("Resize", (2, 2), None, None, [7, 8], keep_aspect_ratio_policy="not_larger"), [7, 7], 0),
    (one("GridSample", (1, 3, 4, 4), (1, 5, 6, 2)), [1, 3, 5, 6], 0),
    (one("Concat", (2, 3), (2, 5), axis=-1), [2, 8], 0),
    (one("Transpose", (2, 3, 4), perm=[2, 0, 1]), [4, 2, 3], 0),
    (one("Where", (3, 1), (1, 4), (2, 1, 1)), [2, 3, 4], 0),
    (one("OneHot", (2, 3), [7], (2,), axis=1), [2, 7, 3], 0),
    (one("LSTM", (9, 3, 8), (2, 64, 8), (2, 64, 16)), [9, 2, 3, 16], 27 * 128 * 24),
    (one("GRU", (3, 9, 8), (1, 48, 8), (1, 48, 16), layout=1), [3, 9, 1, 16], 27 * 48 * 24),
    # Those of ONNX Runtime.
    (one("FusedConv", (1, 2, 5), (4, 2, 3)), [1, 4, 3], 72),
    (one("FusedMatMul", (2, 4, 3), (2, 5, 4), transA=1, transB=1), [2, 3, 5], 120),
    (one("QGemm", (3, 4), (), (), (4, 5)), [3, 5], 60),
    (one("QLinearAdd", (3, 1), (), (), (1, 4)), [3, 4], 0),
    (one("EmbedLayerNormalization", (2, 5), None, (99, 16)), [2, 5, 16], 0),
    (one("Attention", (2, 5, 16), (16, 48), num_heads=4), [2, 5, 16], 10 * 768 + 50 * 32),
    (one("MultiHeadAttention", (2, 5, 16), (2, 7, 16), (2, 7, 8), num_heads=4), [2, 5, 8], 70 * 24),
    (one("MultiHeadAttention", (2, 5, 4, 3, 8), num_heads=4), [2, 5, 32], 50 * 64),
    (
        one(
            "GroupQueryAttention", (2, 1, 96), None, None, (2, 2, 9, 8), num_heads=8, kv_num_heads=2
        ),
        [2, 1, 64],
        20 * 128,
    ),
]

HEADS = model(
    [
        node("MatMul", "x w", "q"),
        node("Shape", "q", "shape"),
        node("Gather", "shape two", "width"),
        node("Div", "width four", "size"),
        node("Unsqueeze", "size", "sizes", axes=[0]),
        node("Slice", "shape", "front", starts=[0], ends=[2]),
        node("Concat", "front heads sizes", "wanted", axis=0),
        node("Reshape", "q wanted", "split"),
        node("Transpose", "split", "queries", perm=[0, 2, 1, 3]),
        node("Transpose", "split", "keys", perm=[0, 2, 3, 1]),
        node("MatMul", "queries keys", "scores"),
        node("Softmax", "scores", "y"),
    ],
    {"x": ["batch", "tokens", 32]},
    [weights("w", [32, 64]), integers("two", 2), integers("four", 4), integers("heads", [4])],
)


@pytest.mark.parametrize(("content", "shape", "multiply_adds"), CASES, ids=range(len(CASES)))
def test_shapes_and_multiply_adds(triage, content, shape, multiply_adds):
    report = triage(content)
    assert (report["outputs"][0]["shape"], report["multiply_adds"]) == (shape, multiply_adds)


def test_shapes_are_followed_through_the_graph(triage):
    report = triage(HEADS, "--batch 3 --dim tokens=10")
    assert report["outputs"][0]["shape"] == [3, 4, 10, 10]
    assert report["multiply_adds"] == 30 * 32 * 64 + 3 * 4 * 10 * 10 * 16
    assert report["memory"]["weights"] == 32 * 64 * 4
    assert len(rows(report, "operators")) == 5


def test_symbolic_dimensions_must_be_given(write):
    assert "--dim tokens=N" in refusal("triage", write(HEADS))
    assert "'tokens'" in refusal("triage", write(HEADS), "--dim", "token=4")


def test_weights_may_be_filled_in_by_a_node(triage):
    nodes = [node("ConstantOfShape", "shape", "w"), node("MatMul", "x w", "y")]
    report = triage(model(nodes, {"x": [1, 300]}, [integers("shape", [300, 200])]), "--dtype fp16")
    assert (report["multiply_adds"], report["memory"]["weights"]) == (60_000, 120_000)
    assert [row["operator"] for row in rows(report, "operators")] == ["MatMul"]


@pytest.mark.parametrize(("operator", "others", "gain"), [("Tanh", "   ", 3), ("Add", "abc", 1.8)])
def test_fusing_a_chain(triage, operator, others, gain):
    chain = zip("xst", others, "sty", strict=True)
    nodes = [node(operator, f"{x} {other}".strip(), y) for x, other, y in chain]
    report = triage(model(nodes, {name: [2**30] for name in "x" + others.strip()}))
    assert report["bytes"] / report["fusion"]["bytes"] == pytest.approx(gain)
    assert report["fusion"]["speedup"] == pytest.approx(gain, rel=0.02)


def test_an_unknown_operator_needs_its_shape_in_the_file(triage, write):
    nodes = [node("Mystery", "x", "t"), node("Relu", "t", "y")]
    assert "Mystery" in refusal("triage", write(model(nodes, {"x": [4]})))
    report = triage(model(nodes, {"x": [4]}, known={"t": [9, 9]}))
    assert report["outputs"][0]["shape"] == [9, 9] and "Mystery" in report["findings"][0]["message"]


def test_bad_models_are_refused(write):
    assert "inner sizes" in refusal("triage", write(one("MatMul", (2, 3), (4, 5))))
    assert "cut short" in refusal("triage", write(HEADS[:-9]))
    nested = b""
    for _ in range(3000):
        nested = field(1, node("If", "", "y", then_branch=nested))
    assert "nested" in refusal("triage", write(field(1, 8) + field(7, nested)))


def test_damaged_models_never_crash(write):
    chance = random.Random(3)
    for _ in range(40 if SANITIZED else 150):
        content = bytearray(chance.choice([HEADS, *(case[0] for case in CASES)]))
        content[chance.randrange(2, len(content))] = math.floor(256 * chance.random() ** 3)
        options = ["--dim", "tokens=3"] * (b"tokens" in content)
        done = subprocess.run(
            [MAKESPAN, "triage", write(bytes(content)), *options], capture_output=True
        )
        assert done.returncode == (2 if done.stderr else done.returncode & 1), done.stderr


def test_a_dimension_is_typed_like_any_count_and_has_one_size(triage, write):
    for size in ("2_048", "2,048", "2Ki", "2.048e3"):
        assert triage(HEADS, f"--dim tokens={size}")["outputs"][0]["shape"][-1] == 2048
    assert "whole" in refusal("triage", write(HEADS), "--dim", "tokens=1.5")
    assert "two sizes" in refusal("triage", write(HEADS), "--dim=tokens=1", "--dim=tokens=2")


def test_hardware_that_lacks_a_peak_gives_a_time_or_a_refusal(triage, write):
    memory, product = "memory: {capacity: 8 GB, bandwidth: 1 TB/s}\n", one("MatMul", (8, 8), (8, 8))
    narrow = write(memory + "compute: {int8: 16 TFLOP/s}", "narrow.yaml")
    report = triage(product, f"--hardware {narrow}")
    assert report["balance"] == 1 and report["seconds"] > 0
    assert "no peak" in refusal("triage", write(product), "--hardware", write(memory, "none.yaml"))

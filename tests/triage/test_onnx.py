"""ONNX models, written here byte by byte: shapes, multiply-adds, fusion and refusals."""

import math
import random
import struct
import subprocess

import pytest
from support import MAKESPAN, SANITIZED, refusal

from triage.samples import rows

FLOAT, INT64 = 1, 7


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def declared(name, shape):
    sizes = [field(2 if isinstance(size, str) else 1, size) for size in shape]
    return field(1, name) + field(2, field(1, field(1, FLOAT) + field(2, field(1, sizes))))


def weights(name, shape):
    """With no data, as when that is in another file."""
    return field(1, shape) + field(2, FLOAT) + field(8, name) + field(14, 1)


def integers(name, values):
    shape, values = ([len(values)], values) if isinstance(values, list) else ([], [values])
    data = struct.pack(f"<{len(values)}q", *values)
    return field(1, shape) + field(2, INT64) + field(8, name) + field(9, data)


def node(operator, inputs, outputs, **attributes):
    number = {int: 3, str: 4, bytes: 6, list: 8}
    listed = [field(1, key) + field(number[type(v)], v) for key, v in attributes.items()]
    return (
        field(1, inputs.split(" "))
        + field(2, outputs.split())
        + field(4, operator)
        + field(5, listed)
    )


def graph(nodes, inputs, constants=(), known=None):
    body = field(1, nodes) + field(5, list(constants)) + field(12, field(1, "y"))
    body += field(11, [declared(*item) for item in inputs.items()])
    return body + field(13, [declared(*item) for item in (known or {}).items()])


def model(*arguments, **more):
    return field(1, 8) + field(7, graph(*arguments, **more))


def one(operator, *operands, **attributes):
    """One node. A tuple is the shape of an input, and a list the values of a constant."""
    names = [f"i{n}" if operand is not None else "" for n, operand in enumerate(operands)]
    pairs = list(zip(names, operands, strict=True))
    inputs = {name: list(x) for name, x in pairs if isinstance(x, tuple)}
    constants = [integers(name, x) for name, x in pairs if isinstance(x, list)]
    nodes = [node(operator, " ".join(names), "t", **attributes), node("Relu", "t", "y")]
    return model(nodes, inputs, constants)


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

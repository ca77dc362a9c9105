"""An input that needs more memory than the process may have is refused before it runs out."""

import json
import os
import re

import pytest
from support import SANITIZED, makespan, refusal, report

from triage.onnx_files import field, integers, model, node, weights
from triage.samples import LLAMA_8B, MIB, capped

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizers reserve terabytes of addresses")

CAP = 20 * MIB
LONG = "x" * 4000


def event(category, number, more=""):
    return f'{{"ph":"X","cat":"{category}","ts":{9 * number},"dur":5{more}}}'


def launched(number, call="cudaLaunchKernel", name="k"):
    """On two streams that take turns, so that each kernel has all three edges."""
    ids = f',"args":{{"correlation":{number},"stream":{number % 2}}}'
    kernel = event("kernel", 9 * number + 8, f',"name":"{name}"{ids}')
    return event("cuda_runtime", 9 * number, f',"name":"{call}"{ids}') + "," + kernel


def product(number, rows=8, padding=""):
    inputs = f'"External id":{number},"Input Dims":[[{rows},8],[8,8]],"Input type":["{padding}"]'
    return event("cpu_op", number, f',"name":"aten::mm","args":{{{inputs}}}')


def timed_product(number):
    kernel = event("kernel", number, f',"args":{{"External id":{number}}}')
    return product(number, number + 1) + "," + kernel


WAIT = ',"name":"Stream Wait Event","args":{"wait_on_cuda_event_record_corr_id":1}'
# What the refusal names, more lines than fit under the cap, and the events of one line.
FLOODS = {
    "kernels": ("kernels", 75_000, lambda n: event("kernel", n)),
    "launches": ("kernels", 40_000, launched),
    "copies": ("kernels|calls", 30_000, lambda n: launched(n, "cudaStreamSynchronize")),
    "calls": ("calls", 125_000, lambda n: event("cuda_runtime", n)),
    "operators": ("operators", 300_000, lambda n: event("cpu_op", n)),
    "loading": ("operators", 300_000, lambda n: event("cpu_op", n, ',"name":"DataPipe"')),
    "products": ("operators", 100_000, product),
    "waits": ("waits", 300_000, lambda n: event("cuda_sync", n, WAIT)),
    "names": ("names", 30_000, lambda n: event("kernel", n, f',"name":"{n}"')),
    "long names": ("names", 1500, lambda n: event("kernel", n, f',"name":"{n}{LONG}"')),
    "streams": ("streams", 30_000, lambda n: event("kernel", n, f',"pid":{n}')),
    "long streams": ("streams", 1500, lambda n: event("kernel", n, f',"pid":"{n}{LONG}"')),
    "threads": ("threads", 50_000, lambda n: event("cpu_op", n, f',"tid":{n}')),
    "shapes": ("shapes", 20_000, timed_product),
    "long shapes": ("shapes", 100, lambda n: product(n, n + 1, LONG * 15)),
}


def trace(lines):
    return '{"traceEvents": [' + event("kernel", 0) + ",\n" + ",\n".join(lines) + "]}"


@pytest.mark.parametrize("case", FLOODS)
def test_a_trace_is_read_up_to_the_line_that_is_refused(write, case):
    cause, count, make = FLOODS[case]
    lines = [make(number) for number in range(count)]
    said = refusal("triage", write(trace(lines)), **capped(CAP))
    found = re.search(rf"input:(\d+): error: its first .*({cause}).* limit of .* MiB", said)
    assert found and "ulimit -v" in said, said
    makespan("triage", write(trace(lines[: int(found[1]) * 99 // 100 - 2])), **capped(CAP))


def test_more_memory_lets_the_same_trace_be_read(write):
    path = write(trace(event("kernel", number) for number in range(75_000)))
    assert "limit" in refusal("triage", path, **capped(CAP))
    assert report("triage", path, **capped(3 * CAP))["device"]["busy_us"] == 5 * 75_000


HUGE = {
    "nesting": lambda: '"deep":' + "[" * CAP + "]" * CAP,
    "key": lambda: f'"{"k" * CAP}":0',
    "name": lambda: f'"traceEvents":[{{"name":"{"n" * CAP}"}}]',
    "number": lambda: f'"traceEvents":[{{"pid":{"1" * CAP}}}]',
    "shape": lambda: f'"traceEvents":[{product(0, "1," * (CAP // 2) + "1")}]',
    "devices": lambda: '"deviceProperties":' + json.dumps([{"name": LONG}] * (CAP // len(LONG))),
}


@pytest.mark.parametrize("case", HUGE)
def test_one_huge_value_in_a_trace_takes_no_memory(write, case):
    path = write(f'{{"traceEvents": [{event("kernel", 0)}], {HUGE[case]()}}}')
    assert report("triage", path, **capped(CAP))["device"]["busy_us"] == 5


def test_a_folder_holds_one_rank_at_a_time(write):
    first = write(trace(event("kernel", number) for number in range(25_000)), "0.json")
    for rank in range(1, 4):
        os.link(first, first.with_name(f"{rank}.json"))
    assert report("triage", first.parent, **capped(CAP))["straggler"] == "0.json"


def test_a_folder_may_have_too_many_ranks(write):
    first = write(trace([event("kernel", 1)]), "0.json")
    for rank in range(1, 4000):
        os.link(first, first.with_name(f"{rank}.json"))
    assert "number of its files" in refusal("triage", first.parent, **capped(CAP))


def chain(operator, count):
    return [node(operator, f"t{n} t{n}", f"t{n + 1}") for n in range(count)]


RELU = node("Relu", "x", "y")
CROWDED = {
    "config": ("many values", lambda: {**LLAMA_8B, "more": [0] * 100_000}),
    "sheet": ("many values", lambda: "operators:\n" + "- {}\n" * 100_000),
    "nodes": ("nodes", lambda: model(chain("Add", 12_000), {"t0": [4]})),
    "values": ("values|nodes", lambda: model(chain("Max", 4000), {}, [integers("t0", [1] * 256)])),
    "weights": (
        "weights",
        lambda: model([RELU], {"x": [4]}, [weights(f"w{n}", []) for n in range(22_000)]),
    ),
    "outputs": (
        "outputs",
        lambda: model([RELU], {"x": [4]}) + field(7, field(12, field(1, "y")) * 10_000),
    ),
}


@pytest.mark.parametrize("case", CROWDED)
def test_other_formats_meet_the_same_limit(write, case):
    cause, make = CROWDED[case]
    said = refusal("triage", write(make()), **capped(CAP))
    assert re.search(rf"input: error: .*({cause}).* limit of", said), said


def test_long_names_are_cut(triage):
    name = "n" * MIB
    for content in (
        f"name: {name}\noperators: [{{name: {name}, flops: 1e9}}]",
        model([node("Relu", "x", name)], {"x": [name]}),
    ):
        assert len(json.dumps(triage(content))) < MIB / 10

"""A trace's steps, its kernels' names, and comparing it with another trace or a prediction."""

import json

import pytest
from support import public_data

from triage.events import NCCL, call, event, kernel, trace
from triage.samples import LLAMA_8B, rows

GEMM = "sm90_xmma_gemm_bf16bf16_tilesize128x128x64_execute_segment_k_off"
STEP = {GEMM: 400, "rms_norm": 50, "flash_fwd": 200, "rotary": 30, "act_and_mul": 20}


def steps(stretches, mark="ProfilerStep#{}", times=STEP):
    """Each step lasts its stretch times 1,000 us, and its kernels are at its start."""
    events, start = [], 100
    for number, stretch in enumerate(stretches):
        if mark:
            events.append(event("user_annotation", mark.format(number), start, 1000 * stretch))
        at = start + 5
        for name, duration in times.items():
            events += [call(at - 4, len(events)), kernel(at, duration, len(events), name=name)]
            at += duration
        start += 1000 * stretch
    return trace(*events)


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


@pytest.mark.parametrize("mark", ["ProfilerStep#{}", "step[DECODE bs={}]", "iteration {}", None])
def test_a_slow_first_step_does_not_decide_the_verdict(triage, mark):
    report = triage(steps([50, 1, 1, 1, 1], mark))
    assert (report["steps"]["count"], report["steps"]["judged"]) == (5, 4)
    assert report["limited_by"] == "compute" and kinds(report) == ["slow-steps"]
    assert report["device"]["span_us"] == 53700


def test_nested_marks_are_one_step(triage):
    marked = steps([1, 1, 1], "step[{}]")
    marked["traceEvents"] += [
        event("user_annotation", "execute_context_0", 200 + 1000 * n, 800) for n in range(3)
    ]
    assert triage(marked)["steps"]["count"] == 3


def test_a_stray_kernel_long_before_the_rest_is_left_out(triage):
    rest = [kernel(10**6 + 10 * n, 10) for n in range(40)]
    report = triage(trace(kernel(0, 1, name="fill"), *rest))
    assert report["limited_by"] == "bandwidth"
    assert rows(report, "gaps")[0]["seconds"] == pytest.approx(0.999999)


def test_the_top_kernels_are_named_with_their_limits(triage):
    found = rows(triage(steps([1, 1, 1])), "top_kernels")
    assert [(row["kernel"][:9], row["count"], row["limit"]) for row in found[:3]] == [
        ("sm90_xmma", 3, "compute"),
        ("flash_fwd", 3, "compute"),
        ("rms_norm", 3, "bandwidth"),
    ]


@pytest.mark.parametrize(
    "name, limit",
    [
        ("flashinfer::norm::RMSNormKernel", "bandwidth"),
        ("split_embedding_forward<float>(fbgemm_gpu::FixedDivisor)", "bandwidth"),
        ("Cijk_Alik_Bljk_MT256x32x64", "bandwidth"),
        ("Cijk_Alik_Bljk_MT256x256x64", "compute"),
        ("multimem_all_reduce_kernel", "communication"),
        ("triton_poi_fused_all_reduce_0", "bandwidth"),
    ],
)
def test_a_kernel_is_known_by_what_it_does(triage, name, limit):
    assert triage(trace(kernel(0, 10, name=name)))["limited_by"] == limit


@pytest.mark.parametrize(
    "names, expected",
    [
        ([GEMM, "multi_tensor_apply_kernel<Copy>"], "dense regular weights throughput"),
        (["fused_moe_kernel", "paged_attention"], "sparse regular weights latency"),
        ([GEMM, "split_embedding_forward"], "sparse irregular tables latency"),
        ([GEMM, "split_embedding_backward"], "sparse irregular tables throughput"),
    ],
)
def test_the_axes_come_from_the_kernels(triage, names, expected):
    report = triage(trace(*(kernel(10 * n, 10, name=name) for n, name in enumerate(names))))
    assert " ".join(report["axes"].values()) == expected


def test_a_kernel_that_outlasts_later_ones_on_its_stream_is_cut(triage):
    rest = [kernel(10 * n, 10) for n in range(1, 10)]
    report = triage(trace(kernel(0, 10**5, name="long"), *rest))
    assert report["device"]["busy_us"] == 100 and kinds(report) == ["false-end"]


def test_an_unknown_device_gets_no_namesakes_peak(triage):
    device = {"id": 0, "name": "NVIDIA H100X", "numSms": 7, "totalGlobalMem": 2**30}
    shapes = {"Input Dims": [[100, 100]] * 2, "Input type": ["float"] * 2}
    events = event("cpu_op", "aten::mm", 0, 9, **shapes), call(1, 1), kernel(5, 10, 1)
    report = triage(trace(*events, deviceProperties=[device]))
    assert kinds(report) == ["unknown-device"] and report["balance"] is None
    roofline = report["sections"]["roofline"]
    assert {series["style"] for series in roofline["series"]} == {"points"}
    assert roofline["marks"] == []


@pytest.mark.parametrize(("used", "hardware"), [(0, "a100-sxm-80"), (1, "rtx4090")])
def test_of_unlike_devices_the_one_that_ran_the_kernels_counts(triage, used, hardware):
    names = "NVIDIA A100-SXM4-80GB", "NVIDIA GeForce RTX 4090", "NVIDIA DGX Display"
    devices = [{"id": number, "name": name} for number, name in enumerate(names)]
    events = [event("kernel", "k", 0, 10, device=used, stream=7)]
    assert triage(trace(*events, deviceProperties=devices))["options"]["hardware"] == hardware


def test_a_time_that_is_measured_is_that_of_one_step(triage):
    recorded = steps([1] * 6)
    step = triage(recorded)["steps"]["seconds"]
    measured = triage(recorded, f"--measured {step}s")["measured"]
    assert measured["share_of_ceiling"] == pytest.approx(sum(STEP.values()) * 1e-6 / step)


def test_two_traces_are_compared_by_their_mean_steps(triage, write):
    before = write(steps([1] * 6), "before.json")
    report = triage(steps([1] * 3, times={**STEP, "rms_norm": 250}), f"--against {before}")
    first = rows(report, "comparison")[0]
    changes = {row["kernel"]: row["change"] for row in rows(report, "comparison")}
    assert (first["kernel"], first["count"], first["other_count"]) == ("rms_norm", 1, 1)
    assert changes["rms_norm"] == pytest.approx(200e-6) and changes["flash_fwd"] == 0


def test_a_trace_shows_which_operator_is_slower_than_predicted(triage, write):
    times = {GEMM: 6000, "paged_attention": 9000, "rms_norm": 500, NCCL: 100}
    recorded = write(steps([15.6] * 3, times=times), "trace.json")
    report = triage(LLAMA_8B, f"--phase decode --batch 8 --seq 1024 --against {recorded}")
    found = {row["operator"]: row for row in rows(report, "against")}
    assert report["against"]["largest_excess"] == "attention"
    assert found["attention"]["measured"] == pytest.approx(9e-3)
    assert sum(row["predicted"] for row in found.values()) == pytest.approx(report["seconds"])
    assert report["measured"]["seconds"] == pytest.approx(15.6e-3)


def test_a_real_decode_step_is_found_beyond_the_profilers_start(triage):
    report = triage(public_data("triage/traces/tl_sglang_decode.json.gz"))
    assert report["limited_by"] == "bandwidth" and "latency" in json.dumps(report["axes"])

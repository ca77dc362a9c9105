"""Memory that is tight, ranges, adapters, offloading, and the ways of serving."""

import json
import re

import pytest
from support import refusal, report

from triage.samples import LLAMA_8B, LLAMA_70B, MIXTRAL, decoder, part, rows

GIB = 2**30
TRAIN = "--phase train --batch 1 --seq 1024"
CHAT = "--seq 1000 --generate 200"


def kinds(report):
    return [finding["kind"] for finding in report["findings"]]


def test_a_card_holds_less_than_its_name_says(triage):
    """An L40S gives PyTorch 44.4 GiB of its 48 GB, and the runtime takes some of that."""
    report = triage(LLAMA_8B, "--hardware l40s --batch 29 --seq 8192", status=1)
    assert 43 * GIB < report["memory_bytes"] < 44.4 * GIB


def test_a_sweep_gives_the_edges_of_fitting(triage):
    report = triage(LLAMA_8B, "--sweep batch")
    most, roomy = int(report["largest_batch"]), int(report["largest_roomy_batch"])
    assert report["sweep_changes"][-1]["batch"] == most + 1
    assert report["room"]["requests"] == roomy
    assert kinds(triage(LLAMA_8B, f"--batch {roomy}")) == []
    for batch in (roomy + 1, most):
        assert kinds(triage(LLAMA_8B, f"--batch {batch}")) == ["tight"]
    assert not triage(LLAMA_8B, f"--batch {most + 1}", status=1)["fits"]


def test_searches_avoid_a_tight_fit(triage):
    job = "--dtype fp8 --seq 40000 --generate 100"
    assert triage(LLAMA_70B, job)["tight"]
    assert triage(LLAMA_70B, f"{job} --rate 1/h --slo 100s")["fewest_devices"] == 2
    assert not triage(LLAMA_70B, f"{job} --devices 2 --batch 2 --plan")["tight"]


def test_a_measurement_is_judged_against_the_range(triage):
    report = triage(LLAMA_8B, "--batch 32")
    assert report["lower_bound_seconds"] <= report["seconds_low"] < report["seconds"]
    for factor, judgement in ((0.99, "at the limit"), (1.05, "cannot tell"), (1.2, "fault")):
        measured = triage(LLAMA_8B, f"--batch 32 --measured {factor * report['seconds_high']}s")
        assert measured["measured"]["judgement"] == judgement


def test_the_range_is_wider_where_no_run_checks_it(triage):
    known, other = (triage(LLAMA_8B, f"--hardware {name}") for name in ("h100-sxm", "tpu-v5p"))
    assert known["seconds_high"] / known["seconds"] < other["seconds_high"] / other["seconds"]


def test_the_first_screen_has_three_levers(triage):
    report = triage(LLAMA_8B)
    assert len(report["what_if"]) == 3 < len(report["levers"])


def test_a_bound_allows_for_every_link_of_a_torus(triage):
    job = "--hardware tpu-v5p --phase train --devices 64 --batch 64 --seq 512 --fsdp"
    moved = 2 * 2 * 8_030_261_248 * 63 / 64
    assert triage(LLAMA_8B, job)["lower_bound_seconds"] == pytest.approx(moved / 540e9)


@pytest.mark.parametrize(
    ("config", "options", "count"),
    [  # As PEFT prints them.
        (LLAMA_8B, "--lora-rank 16", 41_943_040),
        (LLAMA_8B, "--lora-rank 8 --lora-targets attention", 6_815_744),
        ({"model_type": "phi3"}, "--lora-rank 16", 25_165_824),
    ],
)
def test_adapters_are_all_that_lora_trains(triage, config, options, count):
    report = triage(config, f"{TRAIN} {options}")
    assert report["trainable_parameters"] == count
    assert report["memory"]["optimiser"] == 12 * count


def test_lora_skips_the_gradients_of_frozen_weights(triage):
    full, lora = triage(LLAMA_8B, TRAIN, status=1), triage(LLAMA_8B, f"{TRAIN} --lora-rank 16")
    assert part(lora, "MLP")["flops"] == pytest.approx(part(full, "MLP")["flops"] * 2 / 3)
    assert "--lora-rank 16" in full["would_fit"]


def test_qlora_puts_65_billion_parameters_on_48_gigabytes(triage, write):
    """As Dettmers and others did."""
    llama_65b = decoder("llama", 80, 8192, 64, 64, 22016, 32000)
    job = "--hardware l40s --lora-rank 16 --recompute full --seq 512"
    assert triage(llama_65b, f"{job} --weights nf4")["fits"]
    assert not triage(llama_65b, job, status=1)["fits"]
    assert "--lora-rank" in refusal("triage", write(llama_65b), "--phase=train", "--weights=nf4")


def test_an_offloaded_optimiser_trades_time_for_memory(triage):
    whole = triage(LLAMA_8B, TRAIN, status=1)
    offloaded = triage(LLAMA_8B, f"{TRAIN} --offload optimizer")
    assert offloaded["memory"]["offloaded"] == 14 * 8_030_261_248
    assert offloaded["seconds"] > whole["seconds"] + 4 * 8e9 / 64e9


def test_offloaded_weights_cross_the_link_for_each_token(triage):
    report = triage(LLAMA_70B, "--offload weights")
    held = report["memory"]
    assert held["offloaded"] + held["weights"] == pytest.approx(2 * report["parameters"], rel=1e-3)
    assert not report["tight"] and report["seconds"] > held["offloaded"] / 64e9


def test_a_closed_loop_obeys_littles_law(triage):
    serving = triage(LLAMA_8B, f"--concurrency 32 {CHAT}")["serving"]
    assert serving["qps"] * serving["request_mean"] == pytest.approx(32, rel=0.02)
    batch = triage(LLAMA_8B, f"--batch 32 {CHAT}")
    assert serving["request_mean"] == pytest.approx(batch["seconds"], rel=0.05)


@pytest.mark.parametrize("clients", [1, 5])
def test_littles_law_holds_where_clients_do_not_divide_among_replicas(triage, clients):
    serving = triage(LLAMA_8B, f"--concurrency {clients} --devices 4 {CHAT}")["serving"]
    assert serving["qps"] * serving["request_mean"] == pytest.approx(clients, rel=0.02)


def test_the_layout_that_fits_traffic_also_serves_it(triage):
    layout = triage(LLAMA_70B, f"--rate 1/s {CHAT}", status=1)["would_fit"][0]
    assert triage(LLAMA_70B, f"--rate 1/s {CHAT} {layout}")["serving"]["qps"] == 1


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("--batch 8", "--batch 64", r"throughput went .* better\), and predicted time .* worse"),
        ("--rate 5/s", "--rate 5/s --dtype fp8", r"json, mean request time went .* better"),
    ],
)
def test_a_comparison_leads_with_what_changed(triage, write, before, after, said):
    saved = [write(triage(LLAMA_8B, each), f"{n}.json") for n, each in enumerate((before, after))]
    assert re.search(said, report("report", *saved)["headline"])


def test_throughput_is_bought_with_latency(triage):
    curve = rows(triage(LLAMA_8B, f"--sweep concurrency {CHAT}"), "sweep")[:8]
    for key in ("throughput", "per_token", "request"):
        assert [row[key] for row in curve] == sorted(row[key] for row in curve)


def test_a_cached_prefix_is_not_computed_but_is_attended_to(triage):
    def prefill(options):
        return triage(LLAMA_8B, f"--phase prefill {options}")

    cached, whole = prefill("--seq 4000 --prefix-cache 75%"), prefill("--seq 4000")
    for name in ("MLP", "attention"):
        rest = part(whole, name)["flops"] - part(prefill("--seq 3000"), name)["flops"]
        assert part(cached, name)["flops"] == pytest.approx(rest)


def test_speculation_pays_only_while_memory_is_the_limit(triage, write):
    def gain(options, more=""):
        plain = triage(LLAMA_8B, options)["seconds"]
        return plain / triage(LLAMA_8B, f"{options} --speculate 3 {more}")["seconds"]

    tokens = 1 + 0.7 + 0.7**2 + 0.7**3
    assert 0.7 * tokens < gain("--batch 1") < tokens
    assert gain("--batch 1024 --seq 64") < 1
    assert gain("--batch 1", f"--draft {write(LLAMA_8B, 'draft.json')}") < 1


def test_prefill_apart_keeps_prompts_from_delaying_tokens(triage):
    traffic = "--devices 2 --rate 4/s --seq 4000 --generate 200"
    together, apart = triage(LLAMA_8B, traffic), triage(LLAMA_8B, f"{traffic} --prefill-devices 1")
    assert apart["serving"]["per_token_p99"] < together["serving"]["per_token_p99"]
    assert "on 1 x" in apart["headline"] and "Prefill has 1 more device." in apart["headline"]
    prefill = triage(LLAMA_8B, "--phase prefill --seq 4000")["seconds"]
    flooded = triage(LLAMA_8B, f"{traffic} --prefill-devices 1".replace("4/s", "99/s"), status=1)
    assert flooded["serving"]["most_qps"] == pytest.approx(1 / prefill, rel=0.02)


@pytest.mark.parametrize(("slower", "judgement"), [(1, "at the limit"), (2, "fault")])
def test_a_benchmark_of_vllm_is_the_measurement(triage, write, slower, judgement):
    serving = triage(LLAMA_8B, f"--concurrency 16 {CHAT}")["serving"]
    result = {
        "completed": 100,
        "total_input_tokens": 100_000,
        "total_output_tokens": 20_000,
        "request_rate": "inf",
        "max_concurrency": 16,
        "mean_ttft_ms": 1000 * slower * serving["first_token_p50"],
        "mean_tpot_ms": 1000 * slower * serving["per_token_p50"],
    }
    report = triage(LLAMA_8B, f"--measured {write(json.dumps(result), 'result.json')}")
    assert report["options"]["concurrency"] == "16"
    assert report["measured"]["judgement"] == judgement
    assert "completed" in refusal("triage", write(MIXTRAL), "--measured", write("{}", "a.json"))


def benchmark(write, **changes):
    result = {
        "completed": 100,
        "total_input_tokens": 100_000,
        "total_output_tokens": 20_000,
        "mean_ttft_ms": 50,
        "mean_tpot_ms": 10,
    }
    return write(json.dumps(result | changes), "result.json")


@pytest.mark.parametrize("unlimited", ["inf", float("inf"), None])
def test_a_benchmark_with_no_limit_sends_all_its_requests_at_once(triage, write, unlimited):
    """So the last of them waits for all the prompts, and none comes later."""
    file = benchmark(write, request_rate=unlimited, max_concurrency=None)
    report = triage(LLAMA_8B, f"--measured {file}")
    batch = triage(LLAMA_8B, f"--batch 100 {CHAT}")["seconds"]
    assert report["options"]["concurrency"] == "100"
    assert report["serving"]["qps"] == pytest.approx(100 / batch, rel=0.05)
    assert report["serving"]["first_token_p50"] > 50 * 1000 * 2 * 7e9 / 989e12


@pytest.mark.parametrize("key", ["request_rate", "max_concurrency"])
@pytest.mark.parametrize("limit", ["fast", float("nan"), -1, [8]])
def test_a_limit_of_a_benchmark_that_is_no_number_is_refused(write, key, limit):
    file = benchmark(write, **{key: limit})
    assert key in refusal("triage", write(LLAMA_8B), "--measured", file)


def test_a_card_with_several_kinds_is_not_guessed(write):
    hint = "say which: h100-nvl, h100-pcie, h100-sxm"
    assert hint in refusal("triage", write(LLAMA_8B), "--hardware", "H100")


def test_wider_expert_parallelism_leaves_the_host_fewer_products_to_launch(triage):
    def routing(spread):
        options = f"--phase train --devices 8 --batch 8 --seq 128 --ep {spread} --fsdp"
        return part(triage(MIXTRAL, f"{options} --hardware b200-sxm"), "routing")["seconds"]

    assert routing(2) - routing(4) == pytest.approx(2 * (routing(4) - routing(8)))
    assert routing(2) > 2 * routing(8)


def test_experts_within_one_tensor_parallel_group_are_sent_no_tokens(triage):
    """Two all-reduces a layer, with the experts split or spread."""
    split, spread, apart = (
        [row["part"] for row in rows(triage(MIXTRAL, f"--batch 8 {layout}"), "breakdown")]
        for layout in ("--tp 8", "--tp 8 --ep 8", "--dp 8 --ep 8")
    )
    assert sorted(spread) == sorted(split)
    assert "expert all-to-all" in apart


def test_the_embedding_and_the_loss_may_each_fill_a_place_in_a_pipeline(triage, write):
    layout = "--phase train --batch 16 --seq 128 --pp 4 --interleave 8 --shard-optimizer"
    triage({**LLAMA_8B, "num_hidden_layers": 30}, layout)
    shallow = write({**LLAMA_8B, "num_hidden_layers": 29})
    assert "more than the layers" in refusal("triage", shallow, *layout.split())

"""Workload sheets: the worked figures of the method, each class, and sharing a cluster."""

import pytest
from support import refusal

from triage.samples import EXAMPLES, LLAMA_8B, assumed, part, rows, speedup


def operators(*items, more=""):
    return f"hardware: h100-sxm\n{more}\noperators:\n" + "".join(f"- {{{x}}}\n" for x in items)


def example(name, *changes):
    text = (EXAMPLES / f"{name}.yaml").read_text().replace("llama-8b", f"{EXAMPLES}/llama-8b")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("name", "limit", "watch", "ignore", "lever"),
    [
        ("llm-training", "communication", "goodput", None, "parallelism"),
        ("llm-prefill", "compute", "time to first token", None, "quantisation"),
        ("llm-decode", "bandwidth", "MBU", "MFU", "batching"),
        ("recommender-training", "bandwidth", "samples/s", "MFU", "smaller tables"),
        ("recommender-serving", "bandwidth", "hit rate", "MFU", "hot-id cache"),
        ("vision-training", "input", "idle share", None, "offline preparation"),
        ("vision-serving", "input", "P99", None, "decode on the device"),
        ("graph-network", "communication", "sampling cost", "MFU", "partitioning"),
        ("simulation", "latency", "strong-scaling efficiency", "throughput", "fewer messages"),
        ("operators", "bandwidth", "bandwidth use", None, "fusion"),
    ],
)
def test_each_example_has_its_usual_limit(triage, name, limit, watch, ignore, lever):
    report = triage(EXAMPLES / f"{name}.yaml")
    assert report["limited_by"] == limit and watch in report["watch"]
    assert ignore is None or ignore in report["ignore"]
    assert any(lever in each["change"] and each["speedup"] > 1.05 for each in report["levers"])
    assert 0 < report["lower_bound_seconds"] <= report["seconds"] * (1 + 1e-9)


@pytest.mark.parametrize(("dtype", "balance"), [("bf16", 295), ("fp8", 591), ("fp32", 20)])
def test_the_balance_of_an_h100(triage, dtype, balance):
    report = triage(operators("flops: 1e9, bytes: 1e9"), f"--dtype {dtype}")
    assert round(report["balance"]) == balance


def test_the_balance_in_fp64(triage):
    assert round(triage(EXAMPLES / "simulation.yaml")["balance"]) == 10


@pytest.mark.parametrize(
    ("operator", "percent"),
    [
        ("flops: 1 GFLOP, bytes: 1 GB", 0.34),
        ("elements: 1e9, inputs: 2", 0.06),
        ("bytes: 1 GB, access: random, row: 512 B", 0),
    ],
)
def test_ceilings_on_mfu(triage, operator, percent):
    assert round(100 * triage(operators(operator))["mfu_ceiling"], 2) == percent


@pytest.mark.parametrize(("inputs", "gain"), [(1, 3), (2, 1.8)])
def test_fusing_three_elementwise_operators(triage, inputs, gain):
    report = triage(operators(*[f"elements: 1e9, inputs: {inputs}"] * 3))
    assert speedup(report, "fusion") == pytest.approx(gain, rel=0.03)
    assert speedup(report, "twice the FLOP/s") < 1.01


def test_the_worked_recommender(triage):
    report = triage(EXAMPLES / "recommender-training.yaml", "--measured 4%")
    assert (report["flops"], round(report["bytes"] / 1e6)) == (8.192e10, 839)
    assert round(report["intensity"], 1) == 97.7
    assert round(100 * report["mfu_ceiling"], 2) == 1.65
    assert speedup(report, "30% faster") < 1.01
    assert report["headline"].startswith("MFU is the wrong metric")
    assert list(report["axes"].values()) == ["sparse", "irregular", "tables", "throughput"]


def test_gathers_depend_on_the_row_and_the_tier(triage):
    def share(row, tier="memory"):
        sheet = operators(f"bytes: 1 GB, access: random, row: {row}, tier: {tier}")
        return triage(sheet)["effective_bandwidth"] / 3350e9

    assert share(1024) == pytest.approx(0.79, abs=0.02)
    assert share(8) < 0.06 < share(128) < share(1024)
    assert share(1024, "storage") < share(1024, "host") < 64 / 3350


def test_the_best_products_reach_their_measured_share(triage):
    for hardware, best in (("a100-sxm-80", 0.87), ("h100-sxm", 0.80), ("mi300x", 0.51)):
        assert (
            0.9 * best < triage(operators("flops: 1e15"), f"--hardware {hardware}")["mfu"] <= best
        )


def test_dlrm_loses_mfu_as_it_scales(triage):
    small = triage(EXAMPLES / "recommender-cluster.yaml")
    large = triage(EXAMPLES / "recommender-cluster.yaml", "--devices 128 --batch 135168")
    for report, published in ((small, 0.164), (large, 0.047)):
        assert published < report["mfu"] < 1.6 * published < 1.6 * report["mfu_ceiling"]
    assert large["limited_by"] in ("communication", "latency")


@pytest.mark.parametrize(
    ("devices", "size", "bus_bandwidth"),
    [(8, 2**32, 740.64e9), (32, 2**32, 377.34e9), (8, 2**28, 646.11e9)],
)
def test_collectives_cost_latency_plus_size(triage, devices, size, bus_bandwidth):
    """From stas00/ml-engineering, network/README.md. The first two set the links' efficiencies."""

    def all_reduce(size):
        sheet = operators(f"message: {{kind: all-reduce, size: {size}}}")
        return triage(sheet, f"--hardware b200-sxm --devices {devices}")

    large, published = all_reduce(size), size * 2 * (devices - 1) / devices / bus_bandwidth
    assert large["lower_bound_seconds"] < published == pytest.approx(large["seconds"], rel=0.06)
    assert (large["limited_by"], all_reduce("64 KiB")["limited_by"]) == ("communication", "latency")


def test_tables_keep_optimiser_state(triage):
    tables = 20 * 5e6 * 512
    assert triage(example("recommender-training"))["memory"]["tables"] == tables
    report = triage(example("recommender-training") + "optimizer: adam", status=1)
    assert report["memory"]["tables"] == 3 * tables
    assert "--devices 2" in report["would_fit"]


def test_the_hit_rate_follows_zipf(triage):
    sheet = (
        "class: recommender\nphase: serve\ndense_flops: 1\ncache: {size: 1 MB, skew: 0.8}\n"
        "tables: [{rows: 200_000, row: 100, lookups: 1, tier: host}]"
    )
    weights = [rank**-0.8 for rank in range(1, 200_001)]
    assert triage(sheet)["hit_rate"] == pytest.approx(
        sum(weights[:10_000]) / sum(weights), rel=0.01
    )


def test_parameter_servers_can_be_the_limit(triage):
    servers = "parameter_servers: {count: 2, bandwidth: 10 Gbit/s}\ndevices: 4"
    report = triage(example("recommender-training") + servers)
    assert report["limited_by"] == "communication" and "tables" not in report.get("memory", {})
    assert report["seconds"] == pytest.approx(8192 * 100 * 512 / 2.5e9)


def test_the_slowest_stage_paces_vision(triage):
    assert triage(example("vision-training"))["throughput"] == pytest.approx(8 * 12 * 250)
    slow_disk = triage(example("vision-training", "1.5 GB/s", "110 MB/s\nstorage_layout: shards"))
    assert slow_disk["throughput"] == pytest.approx(8 * 1000)
    fed = triage(example("vision-training", "host_cores: 12", "host_cores: 200"))
    assert fed["limited_by"] != "input" and fed["idle_share"] == 0


def test_a_rate_beyond_capacity_is_a_fault(triage):
    report = triage(example("vision-serving", "1200 QPS", "2k QPS"), status=1)
    assert report["serving"]["qps"] == pytest.approx(1500)


def test_graph_traffic_follows_the_fan_out(triage):
    report = triage(example("graph-network"), "--devices 1 --batch 100")
    nodes = 100 * 16 * 11 * 6
    assert part(report, "gathering features")["bytes"] == pytest.approx(nodes * 512, rel=0.001)


def test_scaling_curves(triage):
    report = triage(example("simulation"))
    strong, weak = rows(report, "strong_scaling"), rows(report, "weak_scaling")
    assert [row["limit"] for row in (strong[0], strong[-1])] == ["bandwidth", "latency"]
    assert strong[1]["memory"] == strong[0]["memory"] / 4 and strong[1]["efficiency"] > 0.9
    assert len({row["memory"] for row in weak}) == 1
    assert weak[-1]["efficiency"] > strong[-1]["efficiency"]


def test_conflicts_are_named(triage):
    report = triage(example("shared-cluster"))
    assert set(report["conflicts"]) == {"bursts", "different-machines", "idle-devices"}
    assert sum(row["network"] for row in rows(report, "loads")) == pytest.approx(
        report["load"]["network"]
    )
    small = triage(example("shared-cluster", "devices: 96", "devices: 80"), status=1)
    assert "oversubscribed" in small["conflicts"] and small["load"]["devices"] == pytest.approx(1.2)
    assert triage(example("shared-cluster"), "--workload chat")["limited_by"] == "bandwidth"


def test_defaults_are_printed(triage):
    text = assumed(triage("operators: [{flops: 1 TFLOP}]"))
    assert all(words in text for words in ("h100-sxm", "devices 1", "dtype bf16", "launch 4 us"))


@pytest.mark.parametrize(
    ("sheet", "causes"),
    [
        ("class: vision\ndecode_rat: 5/s", [":2:", "decode_rat", "decode_rate"]),
        ("operators:\n- flop: 5", [":2:", "flops"]),
        ("clas: vision", [":1:", "class"]),
        ("class: visoin", ["vision"]),
        ("class: recommender\ntables: []", ["dense_flops"]),
        ("operators:\n- bytes: 3 TB/s", [":2:", "a size"]),
        ("operators:\n- {bytes: 1, access: random}", ["row"]),
        ("operators: []", ["no work"]),
        ("hardware: h100-sxn\noperators: [{flops: 1}]", [":1:", "h100-sxm"]),
        (
            "operators:\n- message: {kind: all-gather, size: 1, overlapped: 2}",
            [":2:", "true or false"],
        ),
        ("just: words", ["--format"]),
    ],
)
def test_mistakes_are_refused_with_their_place(write, sheet, causes):
    message = refusal("triage", write(sheet))
    assert all(cause in message for cause in causes), message


@pytest.mark.parametrize("victim", ["config.json", "ours.yml", "theirs.yaml"])
def test_no_report_replaces_a_file_that_a_sheet_names(write, victim):
    write(LLAMA_8B, "config.json")
    write("base: l40s", "theirs.yaml")
    write("base: theirs.yaml", "ours.yml")
    sheet = write("{class: transformer, phase: decode, model: config.json, hardware: ours.yml}")
    before = (sheet.parent / victim).read_text()
    said = refusal("triage", sheet, "--html", sheet.parent / victim)
    assert victim in said
    assert (sheet.parent / victim).read_text() == before


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ("phase: decode, tp: 4, kv_dtype: fp8", "--tp 4 --kv-dtype fp8"),
        (
            "phase: train, devices: 8, pp: 2, interleave: 2, shard_optimizer: yes, optimizer: sgd, "
            "unfused_attention: true",
            "--phase train --devices 8 --pp 2 --interleave 2 --shard-optimizer --optimizer sgd "
            "--unfused-attention",
        ),
    ],
)
def test_a_transformer_in_a_sheet_is_as_on_the_command_line(triage, write, keys, options):
    folder = write(LLAMA_8B, "config.json").parent
    ours = triage(f"{{class: transformer, model: ., batch: 16, {keys}}}")
    theirs = triage(folder, f"--batch 16 {options}")
    assert all(ours[key] == theirs[key] for key in ("seconds", "devices", "memory"))


def test_the_software_option_overrides_the_sheets(triage, write):
    write(LLAMA_8B, "config.json")
    ours = triage(
        "{class: transformer, model: ., phase: decode, software: 2025}", "--software 2023"
    )
    assert ours["seconds"] == triage(LLAMA_8B, "--software 2023")["seconds"]


def test_a_workload_with_no_name_goes_by_its_class(triage):
    sheet = "workloads: [{name: a, operators: [{flops: 5}]}, {operators: [{flops: 7}]}]"
    assert triage(sheet, "--workload operators")["flops"] == 7


def test_a_stated_rate_is_no_hard_bound(triage):
    report = triage(EXAMPLES / "vision-training.yaml")
    faster = triage(EXAMPLES / "vision-training.yaml", f"--measured {0.98 * report['seconds']}s")
    assert faster["measured"]["judgement"] == "at the limit"


def test_a_size_that_could_be_a_count_is_refused(write):
    assert "billions" in refusal("triage", write("{weights: 70B, operators: [{bytes: 1 GB}]}"))


def test_a_recommender_that_does_not_fit_is_offered_tiers(triage):
    tables = [
        {"name": "hot", "rows": "50M", "row": "512 B", "lookups": 50},
        {"name": "warm", "rows": "200M", "row": "512 B", "lookups": 5},
        {"name": "cold", "rows": "2000M", "row": "512 B", "lookups": 1},
    ]
    sheet = {"class": "recommender", "batch": 1024, "dense_flops": 1e7, "tables": tables}
    offers = triage(sheet, status=1)["would_fit"]
    assert "table tiers: warm in 'host', cold in 'storage'" in offers
    tables[1]["tier"], tables[2]["tier"] = "host", "storage"
    assert triage(sheet)["fits"]

"""Models and small helpers for the triage tests. The sizes are those of the published models."""

import csv
import resource

from support import ROOT

EXAMPLES = ROOT / "examples/triage"
MIB = 2**20


def decoder(model_type, layers, hidden, heads, kv_heads, mlp, vocabulary, **more):
    return {
        "model_type": model_type,
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "intermediate_size": mlp,
        "vocab_size": vocabulary,
        **more,
    }


LLAMA_7B = decoder("llama", 32, 4096, 32, 32, 11008, 32000)
LLAMA_8B = decoder("llama", 32, 4096, 32, 8, 14336, 128256)
LLAMA_70B = decoder("llama", 80, 8192, 64, 8, 28672, 128256)
MIXTRAL = decoder("mixtral", 32, 4096, 32, 8, 14336, 32000, num_local_experts=8)
GEMMA_1B = decoder("gemma3_text", 26, 1152, 4, 1, 6912, 262144, sliding_window=512)
DEEPSEEK_V3 = {"model_type": "deepseek_v3"}


def capped(memory=10**9):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return {"preexec_fn": limit}


def rows(report, key):
    return report["sections"][key]["rows"]


def part(report, name):
    (found,) = (row for row in rows(report, "breakdown") if row["part"] == name)
    return found


def speedup(report, words):
    (found,) = (lever for lever in report["levers"] if words in lever["change"])
    return found["speedup"]


def assumed(report):
    return "\n".join(report["assumptions"])


def table(path):
    return list(
        csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    )

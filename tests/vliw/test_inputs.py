"""Programs, machines, settings and memory images: what is read, made and refused."""

import json

import pytest
from support import ROOT, makespan, refusal, report
from vliw.running import run, written

SUM = ROOT / "examples/vliw/sum.json"
TINY = """name: tiny
lanes: 2
scratch: 16
engines:
  math: {slots: 2, operations: [add, vadd, const]}
  memory:
    slots: 1
    operations: [vstore, const]
"""


@pytest.mark.parametrize(
    ("bundle", "message"),
    [
        ([], "must be a bundle"),
        ({"vallu": []}, "did you mean 'valu'?"),
        ({"alu": None}, "must be a list of slots"),
        ({"alu": ["+", 0, 0, 0]}, "bundle 1, alu slot 0: a slot must be a list"),
        ({"alu": [["select", 0, 0, 0, 0]]}, "the flow engine has it"),
        ({"load": [["const", 0, 0], ["vlod", 0, 0]]}, "load slot 1: the load engine has no"),
        ({"alu": [["+", 0, 0]]}, "takes 3 operands, but has 2"),
        ({"load": [["const", 0, 1.5]]}, "must be a whole number, but it is 1.5"),
        ({"load": [["const", 0, "1"]]}, "must be a whole number, but it is the text '1'"),
    ],
)
def test_a_meaningless_program_is_refused_at_its_line(tmp_path, bundle, message):
    said = refusal("run", written(tmp_path / "p.json", [{}, bundle]))
    assert "p.json:2:" in said and message in said


def test_a_program_saved_on_windows_runs(tmp_path):
    path = tmp_path / "p.json"
    path.write_bytes(SUM.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert report("run", path)["cycles"] == report("run", SUM)["cycles"]


def test_engines_may_share_operations_and_mix_widths(tmp_path):
    (tmp_path / "tiny.yaml").write_text(TINY)
    program = [
        {"math": [["const", 2, 3]], "memory": [["const", 3, 4]]},
        {"math": [["vadd", 4, 2, 2], ["+", 2, 2, 3]]},
        {"math": [["+", 4, 4, 2]]},
        {"memory": [["vstore", 0, 4]]},
    ]
    assert run(tmp_path, program, [0, 0], "--machine", tmp_path / "tiny.yaml")["final"] == [13, 8]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lanes", "lane", ":2:1: error: unknown key 'lane'"),
        ("lanes: 2", "lanes: 33", ":2:1: error: 'lanes' must be a whole number from 1 up to 32"),
        ("    slots: 1\n", "", ":6:3: error: the key 'slots' is missing"),
        ("vstore", "vstor", "did you mean 'vstore'?"),
        ("math", "debug", "may not be called 'debug'"),
        ("math", "'a\"b'", "letters, digits"),
        ("const]}", "const], latencies: {xor: 2}}", "not among the operations of math"),
        ("const]}", "jump], latencies: {jump: 2}}", "always takes one cycle"),
    ],
)
def test_a_bad_machine_is_refused(tmp_path, old, new, message):
    (tmp_path / "m.yaml").write_text(TINY.replace(old, new))
    assert message in refusal("run", SUM, "--machine", tmp_path / "m.yaml")


def test_settings_change_the_machine(tmp_path):
    settings = ["load=3", "lanes=4", "scratch=99", "store.latency=2", "latency.vstore=5"]
    machine = run(tmp_path, [], [], *(f"--set={setting}" for setting in settings))["machine"]
    assert (machine["lanes"], machine["scratch"], machine["engines"]["load"]["slots"]) == (4, 99, 3)
    assert machine["engines"]["store"]["latencies"] == {"store": 2, "vstore": 5}


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--set=laod=3", "did you mean 'load'?"),
        ("--set=load=0", "from 1 up to 256"),
        ("--set=load", "NAME=VALUE"),
        ("--set=latency.jump=2", "no figure 'latency.jump'"),
        ("--machine=chalenge", "did you mean 'challenge'?"),
    ],
)
def test_a_bad_option_is_refused(option, message):
    assert message in refusal("run", SUM, option)


def test_the_challenges_image_has_a_valid_header():
    image = json.loads(makespan("memory", "--height=2", "--walkers=3", "--rounds=5").stdout)
    assert image[:7] == [5, 7, 3, 2, 7, 14, 17] and len(image) == 20
    assert image[14:17] == [0, 0, 0]
    assert all(0 < word < 2**30 for word in image[7:14] + image[17:])
    assert len(json.loads(makespan("memory").stdout)) == 2566


def test_random_words_follow_the_seed():
    first, again, other = (makespan("memory", "--words=50", "--seed", n).stdout for n in (1, 1, 2))
    assert first == again != other
    assert len(json.loads(first)) == 50 and max(json.loads(first)) >= 2**31


def test_an_image_beyond_the_limit_is_refused():
    assert "beyond the limit" in refusal("memory", "--height=24")
    assert "does not fit" in refusal("memory", "--height=64")
    assert "no header" in refusal("memory", "--words=4", "--rounds=2")


def test_words_are_signed_or_unsigned_32_bits(tmp_path):
    assert run(tmp_path, [], [-1, 2**32 - 1])["final"] == [2**32 - 1] * 2
    for word in (2**32, None, 0.5, "1"):
        assert "m.json:2:" in refusal(
            "run", SUM, "--memory", written(tmp_path / "m.json", [0, word])
        )

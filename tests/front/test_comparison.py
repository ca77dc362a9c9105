"""Which inputs a program is held to, and how a difference is named."""

import json

import pytest
from front.reading import front_end, kernel_file
from fuzzing.host import to_bytes
from support import makespan, refusal

IMAGE = "uint32_t n; struct { uint8_t r, g; int16_t a[2]; } image[4]; uint64_t wide;"


def against(folder, members, body, *options, status):
    """Holds a program that does nothing against a kernel."""
    (folder / "idle.json").write_text("[]")
    kernel = kernel_file(folder, members, body)
    done = makespan("run", folder / "idle.json", "--against", kernel, *options, status=status)
    return " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("m->image[3].a[1] = -2;", "image[3].a[1] (word 6) is"),
        ("m->image[3].a[1] = -2;", "but the C gives -2"),
        ("m->image[1].g ^= 1;", "image[1].g (word 2)"),
        ("m->wide ^= 1ull << 40;", "wide (word 8)"),
    ],
)
def test_the_first_wrong_element_is_named(tmp_path, body, words):
    assert words in against(tmp_path, IMAGE, body, status=1)


def test_an_output_may_be_a_member_of_an_element(tmp_path):
    against(tmp_path, IMAGE, "m->image[2].g++;", "--outputs", "image.r, n", status=0)
    against(tmp_path, IMAGE, "m->image[2].g++;", "--outputs", "image[].g", status=1)


def test_inputs_are_redrawn_within_bounds(tmp_path):
    body = "assert(m->n == 12345); m->x[m->x[0]] += 0;"
    said = against(tmp_path, "uint32_t n, x[5];", body, status=0)
    assert "12 of them redrawn within bounds" in said
    assert "k.c:7" in said


def test_it_is_said_plainly_where_no_input_is_valid(tmp_path):
    said = against(tmp_path, "uint32_t n;", "assert(m->n * m->n == 2);", status=4)
    assert "No valid input was found" in said
    assert "--memory" in said


@pytest.mark.parametrize(
    ("memory", "words"),
    [([1, 2], "has 2 words"), ([9, 0, 0, 0], "k.c:7:"), ([9, 0, 0, 0], "outside its array")],
)
def test_a_given_memory_must_be_valid(tmp_path, memory, words):
    (tmp_path / "in.json").write_text(json.dumps(memory))
    kernel = kernel_file(tmp_path, "uint32_t n, x[3];", "m->x[m->n]++;")
    assert words in refusal("compile", kernel, "--memory", tmp_path / "in.json")


@pytest.mark.parametrize(
    ("memory", "trap"),
    [
        ([3, 1, 0, 0, 0, 0], "k.c:7:8: an index is outside its array"),
        ([2**32 - 1, 1, 0, 0, 0, 0], "k.c:7:8: an index is outside its array"),
        ([2, 0, 0, 0, 0, 0], "k.c:8:8: a divisor is zero"),
        ([2, 7, 0, 0, 0, 0], "k.c:9:1: an assumption does not hold"),
    ],
)
def test_the_interpreter_traps_at_the_place(tmp_path, memory, trap):
    body = "m->y = m->x[m->i];\nm->x[0]/= m->d;\nassert(m->d != 7);"
    kernel = kernel_file(tmp_path, "int32_t i; uint32_t d, x[3], y;", body)
    assert trap in front_end("run", kernel, given=to_bytes([memory]), status=2).stderr.decode()

"""AVX-512 under the native tracer, where the processor has it. test_copier.c needs none."""

import json
import subprocess
from pathlib import Path

import pytest
from profile_programs import build
from support import makespan

FLAGS = ("-O2", "-march=skylake-avx512", "-mprefer-vector-width=512")
ROUNDS = 500

# Each kernel is one instruction, under a random mask. The program prints how many elements the
# masks chose, and a hash of the results.
SOURCE = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
uint64_t data[1024] __attribute__((aligned(64)));
#define KERNEL(name, elements, code)                                                  \
    __attribute__((noipa)) void name(uint64_t mask) {                                 \
        __asm__ volatile("kmovq %0, %%k3;" code :: "r"(mask), "S"(data + 512)         \
                         : "k3", "xmm17", "xmm18", "memory");                         \
    }                                                                                 \
    enum { name##_elements = elements };
#define KERNELS(X)                                                                    \
    X(masked_load, 64, "vmovdqu8 3(%1), %%zmm17%{%%k3%}")                             \
    X(masked_store, 32, "vmovdqu16 %%zmm17, 64(%1)%{%%k3%}")                          \
    X(narrow_store, 4, "vmovupd %%ymm17, -32(%1)%{%%k3%}")                            \
    X(truncating_store, 16, "vpmovdb %%zmm17, (%1)%{%%k3%}")                          \
    X(widening_load, 16, "vpmovzxwd (%1), %%zmm17%{%%k3%}%{z%}")                      \
    X(compress, 16, "vpcompressd %%zmm17, 4(%1)%{%%k3%}")                             \
    X(expand, 8, "vexpandpd 8(%1), %%zmm17%{%%k3%}")                                  \
    X(gather, 16, "vpgatherdd (%1,%%zmm14,4), %%zmm17%{%%k3%}")                       \
    X(half_gather, 8, "vgatherdpd (%1,%%ymm14,8), %%zmm17%{%%k3%}")                   \
    X(scatter, 8, "vpscatterqd %%ymm17, (%1,%%zmm15,4)%{%%k3%}")                      \
    X(broadcast, 1, "vfmadd231ps 8(%1)%{1to16%}, %%zmm18, %%zmm17")                   \
    X(relative, 1, "vaddpd data+64(%%rip), %%zmm18, %%zmm17")
KERNELS(KERNEL)
static void run(void (*kernel)(uint64_t), int elements, int rounds) {
    static const int32_t narrow[16] = {-99, 7, 300, -3, 64, 11, -200, 5, 90, -50, 2, 33, 150, -7};
    static const int64_t wide[8] = {-99, 7, 300, -3, 64, 11, -200, 5};
    uint64_t mask = 1, chosen = 0, hash = 0;
    for (int i = 0; i < 1024; i++) data[i] = i * 0x0101010101010101U;
    __asm__ volatile("vmovdqu64 %0, %%zmm14; vmovdqu64 %1, %%zmm15; vmovdqu64 %2, %%zmm17;"
                     "vmovdqu64 %2, %%zmm18" :: "m"(narrow), "m"(wide), "m"(data[24]) : "memory");
    while (rounds--) {
        mask = mask * 6364136223846793005 + 1442695040888963407, mask ^= mask >> 31;
        chosen += elements > 1 ? __builtin_popcountll(mask << (64 - elements)) : 1;
        kernel(mask);
    }
    __asm__ volatile("vmovdqu64 %%zmm17, %0" : "=m"(data[0]) :: "memory");
    for (int i = 0; i < 1024; i++) hash = hash * 31 + data[i];
    printf("%lu %lx\n", chosen, hash);
}
int main(int argc, char **argv) {
#define RUN(name, ...) if (!strcmp(argv[1], #name)) run(name, name##_elements, atoi(argv[2]));
    KERNELS(RUN)
}
"""

# The bytes that each chosen element touches, and the FLOPs of a round.
KERNELS = {
    "masked_load": (1, 0),
    "masked_store": (2, 0),
    "narrow_store": (8, 0),
    "truncating_store": (1, 0),
    "widening_load": (2, 0),
    "compress": (4, 0),
    "expand": (8, 0),
    "gather": (4, 0),
    "half_gather": (8, 0),
    "scatter": (4, 0),
    "broadcast": (4, 32),
    "relative": (64, 8),
}
RETURN_ADDRESS_BYTES = 8


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if "avx512bw" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no AVX-512")
    return build(tmp_path_factory.mktemp("avx512"), SOURCE, *FLAGS)


@pytest.mark.parametrize("name", KERNELS)
def test_an_instruction_touches_the_elements_that_its_mask_chooses(program, name, tmp_path):
    job = (program, name, str(ROUNDS))
    native = subprocess.check_output(job, text=True)
    traced = makespan("profile", f"--json={tmp_path}/r.json", "--function", name, "--", *job)
    verdict = json.loads((tmp_path / "r.json").read_text())
    element_bytes, flops = KERNELS[name]
    chosen = int(native.split()[0])
    assert traced.stdout == native
    assert verdict["accessed_bytes"] == chosen * element_bytes + ROUNDS * RETURN_ADDRESS_BYTES
    assert (verdict["flops"], verdict["unknown_instructions"]) == (ROUNDS * flops, 0)

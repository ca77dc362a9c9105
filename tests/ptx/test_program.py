"""The stand-in runtime, under a C program that makes the calls which nvcc's host code would."""

import json
import subprocess

import pytest
from support import MAKESPAN, refusal, report

PTX = """.version 8.0
.target sm_90a
.address_size 64
.entry k(.param .u32 meets, .param .align 64 .b8 held[128], .param .u64 pointed) {
.reg .pred %p<3>; .reg .b32 %r<3>; .reg .b64 %rd<3>; .shared .b8 s[512]; .shared .b64 bar;
mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0; ld.param.u32 %r1, [meets]; setp.ne.u32 %p1, %r1, 0;
mov.u64 %rd0, held; cvta.param.u64 %rd0, %rd0; ld.param.u64 %rd1, [pointed];
@%p0 mbarrier.init.shared.b64 [bar], 1;
@%p1 bar.sync 0;
@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 512;
@%p0 LOAD [s], [%rd0, {0, 0}], [bar];
@%p0 LOAD [s+256], [%rd1, {0, 0}], [bar];
w: mbarrier.try_wait.parity.shared.b64 %p2, [bar], 0; @!%p2 bra w;
ld.shared.u32 %r2, [s+508];
}""".replace("LOAD", "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes")
PROGRAM = """
#include <stdint.h>
#include <stdlib.h>
typedef struct { unsigned x, y, z; } dim3;
void *__cudaRegisterFatBinary(void *), __cudaRegisterFunction(void *, void *, char *);
int cudaLaunchKernel(void *, dim3, dim3, void **, size_t, void *), cudaMalloc(void **, size_t);
__typeof__(cudaLaunchKernel) cudaLaunchCooperativeKernel;
int cuTensorMapEncodeTiled(void *, int, int, void *, void *, void *, void *, void *, int);
int cuTensorMapEncodeIm2col(void *, int, int, void *, void *, void *, void *, void *, int, int,
                            void *, int);
struct {
    uint32_t magic; uint16_t version, header; uint64_t bytes;
    uint16_t kind, pad; uint32_t entry; uint64_t payload, compressed; char text[2048];
} fatbin = {0xba55ed50, 1, 16, 2072, 1, 0, 24, 2048, 0, TEXT};
struct { int magic, version; void *fatbin; } wrapper = {0x466243b1, 1, &fatbin};
int main(int count, char **words)
{
    uint64_t held[16];
    uint32_t box[] = {16, 8}, steps[] = {1, 1};
    fatbin.compressed = count == 2 && *words[1] == 'z';
    __cudaRegisterFunction(__cudaRegisterFatBinary(&wrapper), main, "k");
    for (int i = 1; i < count; i++) {
        int meets = atoi(words[i]);
        void *pointed, *arguments[] = {&meets, held, &pointed};
        cudaMalloc(&pointed, 128);
        cuTensorMapEncodeTiled(held, 9, 2, 0, 0, 0, box, steps, 0);
        cuTensorMapEncodeTiled(pointed, 9, 2, 0, 0, 0, box, steps, 0);
        if (meets < 0)
            cuTensorMapEncodeIm2col(held, 9, 3, 0, 0, 0, 0, 0, 16, -meets, steps, 0);
        (meets ? cudaLaunchKernel : cudaLaunchCooperativeKernel)(
            main, (dim3){4, 1, 1}, (dim3){64, 1, 1}, arguments, 0, 0);
    }
}"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "program"
    line = ["gcc", "-xc", "-", "-xnone", MAKESPAN.parent / "makespan-cuda.so", "-o", path]
    subprocess.run(line, input=PROGRAM.replace("TEXT", json.dumps(PTX)), text=True, check=True)
    return path


def results(program, *words, status):
    found = report("check", "--", program, *words, status=status)
    return [row["result"] for row in found["sections"]["launches"]["rows"]]


def test_each_distinct_launch_is_checked_with_its_tensor_maps(program):
    assert results(program, 1, 1, 2, status=0) == ["safe", "safe"]
    assert results(program, 1, 0, 1, status=1) == ["safe", "unsafe"]


def test_an_im2col_map_moves_its_channels_for_each_pixel(program):
    assert results(program, -8, -7, -9, status=1) == ["safe", "unsafe", "unsafe"]


def test_launches_past_the_limit_are_undecided(program):
    assert results(program, *range(1, 20), status=4) == ["safe"] * 16 + ["undecided"]


def test_a_program_that_shows_nothing_is_told_how_to_build(program):
    assert "-cudart shared" in refusal("check", "--", program)
    assert "no uncompressed PTX" in refusal("check", "--", program, "z")
    assert "its own launches" in refusal("check", "--block=8", "--", program, 1)

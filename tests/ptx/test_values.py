"""What instructions compute, and which bytes they touch, against the definitions of the PTX ISA."""

import pytest

FAULT, UNDECIDED = 1, 4
# Each leaves that value in %r1 of thread 5. %p1 holds in threads 0 to 5.
VALUES = [
    ("prmt.b32 %r1, 0x33221100, 0x776655c4, 0xc741;", 0xFF77C411),
    ("lop3.b32 %r1, 0xf0, 0xcc, 0xaa, 0x6a;", 0x6A),
    ("bfi.b32 %r1, 0xab, 0x11111111, 8, 4;", 0x11111B11),
    ("bfind.u32 %r1, 0x120;", 8),
    ("bfind.shiftamt.s32 %r1, -0x121;", 23),
    ("bfind.u32 %r1, 0;", 0xFFFFFFFF),
    ("max.s32 %r1, -1, %r0;", 5),
    ("setp.lo.u32 %p2, %r0, -1; setp.le.and.s32 %p2, %r0, 5, %p2; selp.u32 %r1, 7, 8, %p2;", 7),
    ("mov.b64 %rd1, {%r0, 9}; shr.u64 %rd1, %rd1, 28; mov.b64 {%r1, %r2}, %rd1;", 0x90),
    ("cvta.shared.u64 %rd1, s; isspacep.shared %p2, %rd1; selp.u32 %r1, 1, 0, %p2;", 1),
    ("shfl.sync.up.b32 %r1, %r0, 2, 0, -1;", 3),
    ("shfl.sync.down.b32 %r1, %r0, 3, 0x181f, -1;", 5),
    ("shfl.sync.bfly.b32 %r1, %r0, 3, 31, -1;", 6),
    ("vote.sync.ballot.b32 %r1, !%p1, -1;", 0xFFFFFFC0),
    ("vote.sync.any.pred %p2, %p1, -1; selp.u32 %r1, 1, 0, %p2;", 1),
    ("vote.sync.all.pred %p2, %p1, -1; selp.u32 %r1, 1, 0, %p2;", 0),
    ("vote.sync.uni.pred %p2, %p1, -1; selp.u32 %r1, 1, 0, %p2;", 0),
    ("shr.u32 %r2, %r0, 2; match.any.sync.b32 %r1, %r2, -1;", 0xF0),
    ("shr.u32 %r2, %r0, 5; match.all.sync.b32 %r1, %r2, -1;", 0xFFFFFFFF),
    ("redux.sync.add.u32 %r1, %r0, -1;", 496),
    ("sub.s32 %r2, 9, %r0; redux.sync.min.s32 %r1, %r2, -1;", 2**32 - 22),
    ("elect.sync _|%p2, -1; vote.sync.ballot.b32 %r1, %p2, -1;", 1),
    ("bar.red.popc.u32 %r1, 0, %p1;", 6),
    ("bar.red.and.pred %p2, 0, %p1; selp.u32 %r1, 1, 0, %p2;", 0),
    ("bar.red.or.pred %p2, 0, %p1; selp.u32 %r1, 1, 0, %p2;", 1),
    ("mov.u32 %r1, %lanemask_gt;", 0xFFFFFFC0),
    ("mov.u32 %r1, %dynamic_smem_size;", 48),
    (".local .b8 l[8]; st.local.v2.u32 [l], {%r0, 0x80}; ld.local.s8 %r1, [l+4];", 0xFFFFFF80),
    (
        """and.b32 %r2, %r0, 1; t: .branchtargets a, b; brx.idx %r2, t;
        a: mov.u32 %r1, 10; bra c; b: mov.u32 %r1, 20; c:""",
        20,
    ),
]
START = "setp.le.u32 %p1, %r0, 5; setp.eq.u32 %p5, %r0, 5;\n"


def expect(code, value):
    """An instruction that is not modelled is reached where the value is wrong, or is not known."""
    return f"{{ {code} setp.ne.and.u32 %p6, %r1, {value}, %p5; @%p6 wrong 0; }}\n"


def test_values(ptx):
    body = START + "".join(expect(code, value) for code, value in VALUES)
    assert ptx(body, "--shared=48") == set()


@pytest.mark.parametrize(
    "code",
    [
        "mov.u32 %r1, 1;",
        "mov.u32 %r1, %clock;",
        "ld.global.u32 %r2, [%rd0]; setp.eq.u32 %p2, %r2, 0; mov.u32 %r1, 0; @%p2 mov.u32 %r1, 1;",
        "ld.global.u32 %r2, [%rd0]; setp.eq.u32 %p2, %r2, 0; vote.sync.ballot.b32 %r1, %p2, -1;",
        """.local .b8 l[8]; st.local.u32 [l], 0; ld.global.u64 %rd1, [%rd0]; st.local.u32 [%rd1], 1;
        ld.local.u32 %r1, [l];""",
    ],
)
def test_values_that_are_not_known_to_be_zero(ptx, code):
    body = START + expect(code, 0)
    assert ptx(body, status=UNDECIDED) == {"undecided"}


FRAGMENT = "{%r1, %r1, %r1, %r1, %r1, %r1, %r1, %r1}"
# B alone is in shared memory: 8 wide and 16 deep, transposed, in two cores 512 bytes apart.
TRANSPOSED = f"""mov.u64 %rd1, s; shr.u64 %rd1, %rd1, 4; or.b64 %rd1, %rd1, {32 << 16};
    wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16
    {{%r4, %r5, %r6, %r7}}, {{%r1, %r1, %r1, %r1}}, %rd1, 1, 1, 1, 1;"""


@pytest.mark.parametrize(
    ("read", "inside", "outside"),
    [
        (f"wmma.load.a.sync.aligned.row.m8n32k16.shared.f16 {FRAGMENT}, [s], 24;", 364, 368),
        (f"wmma.load.a.sync.aligned.col.m8n32k16.shared.f16 {FRAGMENT}, [s], 24;", 732, 16),
        ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [s+32];", 44, 48),
        (TRANSPOSED, 636, 128),
    ],
)
def test_the_bytes_of_a_matrix(ptx, read, inside, outside):
    for byte, status in (inside, FAULT), (outside, 0):
        body = f"setp.eq.u32 %p2, %r0, 127; @%p2 st.shared.u32 [s+{byte}], 1; {read}"
        assert ("race" in ptx(body, tuning=".reqntid 128", status=status)) == (byte == inside)

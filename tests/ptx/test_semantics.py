"""One rule at a time: each kernel is safe, and fails or is undecided after one change."""

import random

import pytest

FILL = "s[me] = in[me]; block_barrier();\n"
FAULT, REFUSED, UNDECIDED = 1, 2, 4


def test_the_largest_block(cuda):
    assert cuda(FILL + "out[me] = s[1023 - me];", block=1024) == []


def test_bounds_and_unwritten_bytes(cuda):
    assert cuda(FILL + "out[me] = s[me + 961];", status=FAULT)[0] == ("out-of-bounds", 2)
    assert cuda(FILL + "out[me] = s[me + 1];", status=FAULT) == [("never-written", 2)]


def test_both_arms_of_a_branch_on_data(cuda):
    swap = "if (me < 32 && s[me] > s[me + 32]) { s[me] = s[me + 32]; }\n"
    assert cuda(FILL + swap + "block_barrier(); out[me] = s[63 - me];") == []
    assert cuda(FILL + swap + "out[me] = s[63 - me];", status=FAULT)[0][0] == "race"


def test_guards_that_may_exclude_each_other_are_no_proof_of_a_race(cuda):
    body = "if (in[me] == 7) s[0] = me;\nblock_barrier(); out[me] = s[0];"
    assert cuda(body, status=UNDECIDED) == [("undecided", 1)]


def test_a_loop_on_data_stands_for_all_its_trips(cuda):
    loop = "for (int i = 0; i < in[0]; i++) ((volatile int *)s)[{}] = i;"
    assert cuda(loop.format("me")) == []
    assert cuda(loop.format("me + i"), status=UNDECIDED)[0] == ("undecided", 1)


def test_values_pass_through_shared_memory_shuffles_and_calls(cuda):
    before = "__device__ __attribute__((noinline)) void put(int *p, int i) { p[i] = thread(); }"
    body = """if (me == 0) s[99] = n; block_barrier(); int first;
        asm volatile("shfl.sync.idx.b32 %0, %1, 0, 31, -1;" : "=r"(first) : "r"(me));
        put(s, me % 32 + first / 32 * s[99]);"""
    assert cuda(body, "--arg=2=32", before=before) == []
    assert cuda(body, "--arg=2=31", before=before, status=FAULT)[0][0] == "race"
    assert "--arg 2=" in cuda(body, before=before, status=REFUSED)


def test_twin_stores_are_a_warning_only_with_one_value(cuda):
    body = "s[me / 2] = 3 * in[{}];\nblock_barrier(); out[me] = s[me % 32];"
    assert cuda(body.format("me / 2")) == [("twin-stores", 1)]
    assert cuda(body.format("me"), status=FAULT) == [("lane-race", 1)]


def test_threads_may_raise_one_flag_on_data(cuda):
    body = """if (me == 0) s[0] = 0; block_barrier();
        if (in[me] == 7) s[0] = {};
        block_barrier(); out[me] = s[0];"""
    assert cuda(body.format("1")) == [("twin-stores", 2)]
    assert cuda(body.format("me"), status=UNDECIDED) == [("undecided", 2)]


def test_atomics(cuda):
    body = "if (me == 0) s[0] = 0;\n{}\n__nvvm_atom_add_gen_i(s, 1);"
    assert cuda(body.format("block_barrier();")) == []
    assert cuda(body.format(""), status=FAULT)[0][0] == "race"


def test_a_lock_of_the_kernels_own_is_undecided(cuda):
    body = """if (me == 0) s[0] = s[1] = 0; block_barrier();
        while (__nvvm_atom_cas_gen_i(s, 0, 1)) {}
        s[1] += me; __nvvm_atom_xchg_gen_i(s, 0);"""
    assert {kind for kind, _ in cuda(body, status=UNDECIDED)} == {"undecided"}


def test_proxy_fence(cuda):
    body = """s[me] = me; {} block_barrier();
        if (me == 0) {{ bulk_store(out, s, 256); bulk_commit(); {} }}"""
    assert cuda(body.format("proxy_fence();", "bulk_wait<0>();")) == []
    assert cuda(body.format("", "bulk_wait<0>();"), status=FAULT)[0][0] == "missing-fence"
    assert cuda(body.format("proxy_fence();", ""))[0][0] == "unfinished-store"


def test_exited_threads_and_counted_barriers(ptx):
    hand_over = """setp.lt.u32 %p1, %r0, 32; @%p0 st.shared.u32 [s], 1; @%p1 bar.arrive 1, {0};
        @%p1 ret; bar.sync 1, {0}; ld.shared.u32 %r1, [s];"""
    assert ptx(hand_over.format(64)) == set()
    assert ptx(hand_over.format(32), status=UNDECIDED) == {"undecided"}  # either warp may be first
    assert ptx(hand_over.format(96), status=FAULT) == {"deadlock"}
    assert ptx("@%p0 st.shared.u32 [s], 1; @%p0 ret; bar.sync 0; ld.shared.u32 %r1, [s];") == set()


def test_the_lanes_of_a_warp_reach_an_aligned_barrier_together(ptx):
    body = "setp.lt.u32 %p1, %r0, {1}; @%p1 {0} 0; @!%p1 {0} 0;"
    assert ptx(body.format("bar.sync", 16), status=FAULT) == {"barrier-misuse"}
    assert ptx(body.format("bar.sync", 32)) == set()
    assert ptx(body.format("barrier.sync", 16)) == set()


def wait(parity=0):
    return f"{{ w: mbarrier.try_wait.parity.shared.b64 %p8, [bar], {parity}; @!%p8 bra w; }}"


def test_a_wait_that_is_not_retried_is_undecided(ptx):
    start = "@%p0 mbarrier.init.shared.b64 [bar], 64; bar.sync 0; @%p0 st.shared.u32 [s], 1;"
    start += "mbarrier.arrive.shared.b64 _, [bar];"
    peek = "mbarrier.test_wait.parity.shared.b64 %p1, [bar], 0;"
    assert ptx(f"{start} {wait()} ld.shared.u32 %r1, [s];") == set()
    assert ptx(f"{start} {peek} @%p1 bra go; {wait()} go: ld.shared.u32 %r1, [s];") == set()
    count = f"mov.u32 %r2, 0; w: {peek} @%p1 bra go; add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 99;"
    assert ptx(f"{start} {count} @%p2 bra w; trap; go: ld.shared.u32 %r1, [s];") == set()
    for tries in peek, f"{peek} @%p1 bra go; {peek}", f"{count} @%p2 bra w;":
        body = f"{start} {tries} go: ld.shared.u32 %r1, [s];"
        assert ptx(body, status=UNDECIDED) == {"undecided"}


def test_a_warp_that_can_miss_its_phase(ptx):
    body = "@%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0;"
    arrive = "@%p0 mbarrier.arrive.shared.b64 _, [bar];"
    assert ptx(f"{body} {arrive} {wait(0)} bar.sync 0; {arrive} {wait(1)}") == set()
    assert ptx(f"{body} {arrive} {wait(0)} {arrive} {wait(1)}", status=FAULT) == {"deadlock"}


def test_copies_that_complete_on_an_mbarrier(ptx):
    body = """@%p0 mbarrier.init.shared.b64 [bar], 64; bar.sync 0;
        mov.u32 %r1, s; mad.lo.u32 %r2, %r0, 16, %r1; cp.async.cg.shared.global [%r2], [%rd0], 16;
        {} {} ld.shared.u32 %r3, [s+16];"""
    arrive = "mbarrier.arrive.shared.b64 _, [bar];"
    assert ptx(body.format("cp.async.mbarrier.arrive.noinc.shared.b64 [bar];", wait())) == set()
    assert ptx(body.format("cp.async.mbarrier.arrive.shared.b64 [bar];" + arrive, wait())) == set()
    assert ptx(body.format(arrive, wait()), status=FAULT) == {"race"}


def test_many_copies_in_one_phase_are_cheap(cuda):
    body = """if (me == 0) barrier_init(bar, 128), barrier_init(bar + 1, 128); block_barrier();
        for (int i = 0; i < 2; i++) {
            bulk_load(s + 512 * i + 4 * me, in, 16, bar + i); barrier_expect(bar + i, 16);
        }
        barrier_wait(bar + 1, 0);
        for (int i = 0; i < 512; i++) out[me] += s[512 + i];
        barrier_wait(bar, 0);"""
    assert cuda(body, "--budget=6000000", block=128) == []


def test_multicast_in_a_cluster(ptx):
    body = """mov.u32 %r1, %cluster_ctarank; setp.eq.and.u32 %p1, %r1, 0, %p0;
        @%p0 mbarrier.init.shared.b64 [bar], 1; {}
        @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;
        @%p1 MULTICAST [s], [%rd0, {{%r0}}], [bar], 3;
        {} ld.shared.u32 %r2, [s+252];"""
    load = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
    body = body.replace("MULTICAST", load + ".multicast::cluster")
    met = body.format("barrier.cluster.arrive; barrier.cluster.wait;", wait())
    assert ptx(met, "--cluster=2", "--box=0=256") == set()
    assert "--box 0=BYTES" in ptx(met, "--cluster=2", status=REFUSED)
    assert "--cluster" in ptx(met, "--box=0=256", status=REFUSED)
    assert "overflow" in ptx(met, "--cluster=2", "--box=0=512", status=FAULT)
    apart = body.format("bar.sync 0;", wait())
    assert ptx(apart, "--cluster=2", "--box=0=256", status=FAULT) == {"race"}


WGMMA = """wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{%r4, %r5, %r6, %r7}}, %rd1, %rd1,
    1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned; {}"""
# Rows of 128 bytes, swizzled, in groups of eight that are 1,024 bytes apart.
DESCRIPTOR = "mov.u64 %rd1, s; shr.u64 %rd1, %rd1, 4; or.b64 %rd1, %rd1, 0x4000004000010000;"


@pytest.mark.parametrize(("byte", "is_read"), [(16, 1), (32, 0), (256, 0), (288, 1), (8176, 1)])
def test_wgmma_reads_just_its_swizzled_chunks(ptx, byte, is_read):
    body = DESCRIPTOR + WGMMA.format(f"@%p0 st.shared.u32 [s+{byte}], 1;")
    assert ("race" in ptx(body, tuning=".reqntid 128", status=is_read)) == is_read


def test_accumulators_are_busy_until_a_wait(ptx):
    body = DESCRIPTOR + WGMMA.format("mov.b32 %r3, %r4; {} st.global.u32 [%rd0], %r3;")
    waits = [body.replace("{}", f"wgmma.wait_group.sync.aligned {n};") for n in (0, 1)]
    assert "busy-accumulator" not in ptx(waits[0], tuning=".reqntid 128")
    assert "busy-accumulator" in ptx(waits[1], tuning=".reqntid 128", status=FAULT)


def test_sparse_wgmma_reads_twice_the_depth_of_b(ptx):
    sparse = (
        WGMMA.replace("async", "async.sp").replace("k16", "k32").replace("1, 1, 1", "0, 0, 1, 1, 1")
    )
    for byte, is_read in (48, 1), (64, 0), (1024 + 48, 0):
        body = DESCRIPTOR + sparse.format(f"@%p0 st.shared.u32 [s+{byte}], 1;")
        assert ("race" in ptx(body, tuning=".reqntid 128", status=is_read)) == is_read


def test_the_registers_of_wgmma(ptx):
    fence, wait_all = "wgmma.fence.sync.aligned;", "wgmma.wait_group.sync.aligned 0;"
    product = """wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r4, %r5, %r6, %r7},
        {%r1, %r1, %r1, %r1}, %rd1, 1, 1, 1, 0; wgmma.commit_group.sync.aligned;"""
    load, move = "ld.global.u32 %r2, [%rd0];", "mov.b32 %r1, %r2;"

    def kinds(*steps, status=0):
        found = ptx(DESCRIPTOR + "".join(steps), tuning=".reqntid 128", status=status)
        return found - {"never-written"}

    start = load + move + fence + product
    assert kinds(start, move, product, wait_all, start, wait_all) == set()
    assert kinds(load, move, product, wait_all, status=FAULT) == {"missing-fence"}
    assert kinds(start, wait_all, load, move, product, wait_all) == {"missing-fence"}
    assert kinds(start, start, wait_all, status=FAULT) == {"busy-accumulator"}
    for overwrite in "mov.b32 %r5, 0;", "ld.global.u32 %r5, [%rd0];", "neg.s32 %r1, %r0;":
        assert kinds(start, wait_all, overwrite) == set()
        assert kinds(start, overwrite, wait_all, status=FAULT) == {"busy-accumulator"}


@pytest.mark.parametrize(
    "write",
    [
        "@%p0 st.shared.u32 [s+9000], 1;",
        "@%p0 cp.async.ca.shared.global [s+9000], [%rd0], 4; bar.sync 0; cp.async.wait_all;",
    ],
)
def test_the_end_of_a_wgmma_is_no_barrier(ptx, write):
    body = DESCRIPTOR + write + WGMMA.format("wgmma.wait_group.sync.aligned 0;")
    read = "ld.shared.u32 %r1, [s+9000];"
    assert ptx(f"{body} bar.sync 0; {read}", tuning=".reqntid 128") == {"never-written"}
    for meeting in "", "bar.warp.sync -1;":
        assert "missing-fence" in ptx(body + meeting + read, tuning=".reqntid 128", status=FAULT)


MEET = "barrier.cluster.arrive; barrier.cluster.wait;"
# %r2 is `s` and %r3 is `bar` in the other block.
PEERS = """mov.u32 %r1, %cluster_ctarank; xor.b32 %r1, %r1, 1;
    mapa.shared::cluster.u32 %r2, s, %r1; mapa.shared::cluster.u32 %r3, bar, %r1;
    @%p0 mbarrier.init.shared.b64 [bar], 1;"""
SEND, RECEIVE = "@%p0 st.shared::cluster.u32 [%r2], 1;", "ld.shared.u32 %r4, [s];"


@pytest.mark.parametrize(
    ("fence", "release", "acquire", "kinds", "status"),
    [
        ("", ".release.cluster", ".acquire.cluster", set(), 0),
        ("fence.acq_rel.cluster;", ".relaxed.cluster", ".acquire.cluster", set(), 0),
        ("", ".release.cluster", "", {"narrow-scope"}, 0),
        ("", "", ".acquire.cluster", {"narrow-scope"}, FAULT),
        ("fence.acq_rel.cta;", ".relaxed.cluster", ".acquire.cluster", {"narrow-scope"}, FAULT),
        ("fence.mbarrier_init.release.cluster;", ".relaxed.cluster", "", {"missing-fence"}, FAULT),
    ],
)
def test_the_scope_of_an_arrival(ptx, fence, release, acquire, kinds, status):
    arrive = f"@%p0 mbarrier.arrive{release}.shared::cluster.b64 _, [%r3];"
    body = PEERS + MEET + SEND + fence + arrive + wait().replace("parity", "parity" + acquire)
    assert ptx(body + RECEIVE, "--cluster=2", status=status) == kinds


def test_only_its_own_block_can_release_a_write_to_the_cluster(ptx):
    arrive, fence = "@%p0 mbarrier.arrive.shared::cluster.b64 _, [%r3];", "fence.acq_rel.cluster;"
    start = PEERS + MEET + "setp.eq.u32 %p1, %r0, 63; @%p1 st.shared::cluster.u32 [%r2], 1;"
    start += "bar.sync 0;"
    assert ptx(f"{start} @%p0 {fence} {arrive} {wait()} {fence} {RECEIVE}", "--cluster=2") == set()
    late = f"{start} {arrive} {wait()} {fence} {RECEIVE}"
    assert ptx(late, "--cluster=2", status=FAULT) == {"narrow-scope"}


def test_a_blocks_memory_is_used_only_while_it_runs(ptx):
    arrive = "@%p0 mbarrier.arrive.shared::cluster.b64 _, [%r3];"
    assert ptx(PEERS + MEET + SEND + MEET, "--cluster=2") == set()
    assert ptx(PEERS + MEET + SEND, "--cluster=2", status=FAULT) == {"absent-block"}
    assert ptx(PEERS + SEND + MEET, "--cluster=2", status=FAULT) == {"absent-block"}
    assert ptx(PEERS + MEET + arrive + wait(), "--cluster=2") == set()
    assert ptx(PEERS + MEET + arrive, "--cluster=2") == {"absent-block"}


def test_asynchronous_stores(ptx):
    body = f"""{PEERS} {MEET} @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;
        mad.lo.u32 %r2, %r0, 4, %r2;
        st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r2], 1, [%r3];"""
    assert ptx(body + wait() + RECEIVE, "--cluster=2") == set()
    assert ptx(body + MEET + RECEIVE + wait(), "--cluster=2", status=FAULT) == {"race"}
    assert ptx(body.replace("256", "260") + wait(), "--cluster=2", status=FAULT) == {"deadlock"}


def test_asynchronous_reductions_commute_and_stores_do_not(ptx):
    body = f"""@%p0 st.shared.u32 [s], 0; {PEERS} {MEET}
        @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256; SEND.u32 [%r2], %r0, [%r3];"""
    tail = ".shared::cluster.mbarrier::complete_tx::bytes"
    adds = body.replace("SEND", f"red.async.relaxed.cluster{tail}.add")
    assert ptx(adds + wait() + RECEIVE, "--cluster=2") == set()
    assert ptx(adds + RECEIVE + wait(), "--cluster=2", status=FAULT) == {"race"}
    stores = body.replace("SEND", f"st.async{tail}") + wait() + RECEIVE
    assert ptx(stores, "--cluster=2", status=FAULT) == {"race"}
    out = """@%p0 cp.async.bulk.global.shared::cta.bulk_group [%rd0], [s], 16;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    assert ptx(adds + wait() + "fence.proxy.async;" + out, "--cluster=2") == {"never-written"}
    unfenced = adds.replace(MEET, "fence.proxy.async;" + MEET) + wait() + out
    assert "missing-fence" in ptx(unfenced, "--cluster=2", status=FAULT)


def test_a_bulk_copy_between_blocks_reads_its_source_until_it_completes(ptx):
    body = f"""@%p0 st.shared.v4.u32 [s+16], {{1, 1, 1, 1}}; fence.proxy.async; {PEERS} {MEET}
        @%p0 mbarrier.expect_tx.shared.b64 [bar], 16; @%p0 mbarrier.arrive.shared.b64 _, [bar];
        @%p0 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes
        [%r2], [s+16], 16, [%r3]; {wait()} {RECEIVE}"""
    refill = "@%p0 st.shared.u32 [s+16], 2;"
    assert ptx(body + MEET + refill, "--cluster=2") == set()
    assert ptx(body + refill + MEET, "--cluster=2", status=FAULT) == {"race"}


@pytest.mark.parametrize(
    "misuse",
    [
        "setp.lt.u32 %p1, %r0, 32; @%p1 bar.sync 1, 64; @!%p1 bar.sync 1, 96;",
        "bar.sync 16;",
        "bar.sync 1, 48;",
        "bar.warp.sync 1;",
        "barrier.cluster.arrive; barrier.cluster.arrive;",
    ],
)
def test_barriers_that_are_misused(ptx, misuse):
    assert ptx(misuse, status=FAULT) == {"barrier-misuse"}


def test_a_bulk_load_over_what_was_read(ptx):
    load = """@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;
        @%p0 cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes
        [s], [%rd0, {0, 0, 0}], [bar], {0};"""
    first = "@%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0;" + load + wait() + RECEIVE
    second = "bar.sync 0;" + load + wait(1)
    assert ptx(first + "fence.proxy.async;" + second, "--box=0=256") == set()
    assert ptx(first + second, "--box=0=256") == {"missing-fence"}
    assert ptx(first + load, "--box=0=256", status=FAULT) >= {"race"}


def test_an_mbarrier_that_is_overwritten(ptx):
    body = "@%p0 mbarrier.init.shared.b64 [s+8], 64; @%p0 st.shared.u32 [s+{}], 0; bar.sync 0;"
    body += "mbarrier.arrive.shared.b64 _, [s+8];"
    assert ptx(body.format(16)) == set()
    assert ptx(body.format(12), status=FAULT) == {"barrier-misuse"}


@pytest.mark.parametrize(
    ("access", "alignment"),
    [
        ("st.shared.v2.u32 [@], {1, 1};", 8),
        ("cp.async.cg.shared.global [@], [%rd0], 16;", 16),
        ("stmatrix.sync.aligned.m8n8.x1.shared.b16 [@], {%r0};", 16),
        ("mbarrier.init.shared.b64 [@], 1;", 8),
        ("cp.async.bulk.global.shared::cta.bulk_group [%rd0], [@], 16;", 16),
        ("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%rd0, {0}], [@];", 128),
    ],
)
def test_alignment(ptx, access, alignment):
    def is_misaligned(address, status=0):
        body = ".shared .align 4 .b8 loose[132]; @%p0 " + access.replace("@", address)
        return "misaligned" in ptx(body, "--box=0=16", status=status)

    assert not is_misaligned(f"s+{alignment}")
    assert is_misaligned(f"s+{alignment // 2}", FAULT)
    assert is_misaligned("loose")


@pytest.mark.parametrize(
    "instruction",
    [
        "tcgen05.fence::after_thread_sync;",
        "mbarrier.complete_tx.shared.b64 [bar], 4;",
        "ld.shared.unheard_of.u32 %r1, [s];",
        "call.uni elsewhere, ();",
    ],
)
def test_what_is_not_understood_is_undecided_where_it_is_reached(ptx, instruction):
    assert ptx(instruction, status=UNDECIDED) == {"undecided"}
    assert ptx(f"setp.eq.u32 %p1, %r0, 64; @%p1 {instruction}") == set()


EXPRESSIONS = """a * b + (a >> 7); (int)a / ((int)b | 1); a % (b | 1); (int)a % 37; a / 7;
    (u64)a * b >> 29; (long)(int)a * (int)b / 11; (int)a >> b % 32; a << b % 32; a >> 5 & 63;
    (int)(a << 9) >> 20; (signed char)a * (short)b; a << 13 | a >> 19; __builtin_popcount(a);
    __builtin_clz(a | 1); __builtin_ctz(a | 256); __builtin_bswap32(a); __builtin_bitreverse32(a);
    (int)a < (int)b ? a : b; a < b ? ~a : -b; (int)a < 0 ? -a : a; ((u64)a << 32 | b) % 1000003"""


@pytest.mark.parametrize("seed", range(4))
def test_integers_against_the_compilers_own_constants(cuda, seed):
    """Each expression is computed twice: by clang on constants, and by us on arguments."""
    bits = random.Random(seed).getrandbits(32)
    body = "unsigned a = n, b = a * 2654435761u;\n"
    for expression in EXPRESSIONS.split(";"):
        body += f"""{{ auto f = [](unsigned a, unsigned b) {{ return (u64)({expression}); }};
            u64 got = f(a, b); asm volatile("" : "+l"(got));
            if (got != f({bits}u, {bits}u * 2654435761u)) __builtin_trap(); }}\n"""
    assert cuda(body, f"--arg=2={bits}", block=1) == []
    assert cuda(body, f"--arg=2={bits ^ 1}", block=1, status=UNDECIDED)

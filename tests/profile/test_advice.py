"""Each change is advised where it would help, and not once it has been made."""

import pytest
from profile_programs import build, kinds, rows
from support import report

SOURCE = r"""
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define APART __attribute__((noipa))
enum { ROWS = 256, WORDS = 1 << 23 };
static _Alignas(128) long counters[32];
static pthread_barrier_t barrier;
APART long matrix(long *cells, long across, long along) {
    long sum = 0;
    for (long j = 0; j < ROWS; j++)
        for (long i = 0; i < ROWS; i++) sum += cells[i * across + j * along];
    return sum;
}
static inline long place(unsigned long i) { return i * i * 0x9E3779B97F4A7C15 >> 41; }
APART long lookup(long *table, long ahead) {
    long sum = 0;
    for (long i = 0; i < 10000; i++) {
        if (ahead) __builtin_prefetch(&table[place(i + ahead)]);
        long value = table[place(i)];
        __asm__(".rept 100; inc %0; .endr" : "+r"(value));
        sum += value;
    }
    return sum;
}
/* Chains of two, as in a hash table; and now and then a few lines that share a set. */
APART long probe(volatile long *table) {
    long at = 0;
    for (long i = 0; i < 10000; i++) {
        at = table[place(i) + at];
        if (i % 2) __asm__ volatile("xor %k0, %k0" : "=r"(at));
        __asm__ volatile(".rept 100; nop; .endr");
        for (long k = 0; i % 256 == 0 && k < 32; k++) table[k % 16 * 512];
    }
    return at;
}
/* The threads keep in step, so that they take turns however they are scheduled. */
static void *count(void *counter) {
    for (long round = 1; round <= 20; round++) {
        for (int i = 0; i < 1000; i++) __atomic_fetch_add((long *)counter, 1, 0);
        pthread_barrier_wait(&barrier);
    }
    return 0;
}
/* The second thread can start its work only when the first has done its own. */
static void *work(void *is_second) {
    long x = 3;
    if (is_second) pthread_barrier_wait(&barrier);
    for (int i = 0; i < 100000; i++) __asm__ volatile("imul %0, %0" : "+r"(x));
    if (!is_second) usleep(200000), pthread_barrier_wait(&barrier);
    return 0;
}
APART void pair(void *(*job)(void *), void *first, void *second) {
    pthread_t thread;
    pthread_create(&thread, 0, job, first), job(second), pthread_join(thread, 0);
}
int main(int argc, char **argv) {
#define IS(name) !strcmp(argv[1], name)
    long one = atol(argv[2]), other = argc > 3 ? atol(argv[3]) : 0;
    long *block = calloc(WORDS, sizeof(long)); /* the block */
    pthread_barrier_init(&barrier, 0, 2);
    if (IS("matrix")) matrix(block, one, other), matrix(block, one, other);
    if (IS("lookup")) lookup(block, one);
    if (IS("probe")) probe(block);
    if (IS("count")) pair(count, counters, counters + one);
    if (IS("wait")) pair(work, counters, 0);
}
"""
BLOCK_LINE = 1 + next(i for i, line in enumerate(SOURCE.split("\n")) if "the block" in line)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("advice"), SOURCE, "-Wl,-z,now")


def gain(verdict, kind):
    return next(
        found["predicted_speedup"] for found in verdict["findings"] if found["kind"] == kind
    )


def matrix(program, across, along):
    return report(
        "profile", "--function", "matrix", "--skip", 1, "--", program, "matrix", across, along
    )


def assert_gain_is_that_of_the_change(before, after, kind):
    """The changed program in the same model is the oracle for the lane that stands for it."""
    speedup = before["predicted_seconds"] / after["predicted_seconds"]
    assert speedup > 1.3 and 0.6 < gain(before, kind) / speedup < 1.67
    assert kind not in kinds(after)


def test_loop_order_and_padding(program):
    across, padded, along = (
        matrix(program, *strides) for strides in [(4096, 1), (4104, 1), (1, 4096)]
    )
    assert_gain_is_that_of_the_change(across, along, "interchange")
    assert_gain_is_that_of_the_change(across, padded, "padding")
    second, spared = rows(across, "levels")[2], rows(padded, "levels")[2]
    assert (
        second["conflicts"] > 0.8 * second["misses"] > 40000
        and spared["misses"] < 0.1 * second["misses"]
    )
    assert second["pattern"] == "strided"
    assert next(iter(rows(across, "data"))) == f"the block from program.c:{BLOCK_LINE}"


def test_prefetch(program):
    plain, ahead = (
        report("profile", "--function", "lookup", "--", program, "lookup", distance)
        for distance in (0, 12)
    )
    assert_gain_is_that_of_the_change(plain, ahead, "prefetch")
    assert ahead["software_prefetches"] == ahead["loads"] - 1 == 10000
    assert plain["page_walks"] > 8000


def test_a_few_conflicts_do_not_claim_the_gain_of_another_change(program):
    verdict = report("profile", "--function", "probe", "--", program, "probe", 0)
    assert rows(verdict, "levels")[1]["conflicts"] > 500
    assert "pointer-chase" in kinds(verdict) and "padding" not in kinds(verdict)


def test_false_sharing_is_told_from_true(program):
    same, beside, apart = (
        report("profile", "--function", "pair", "--", program, "count", gap) for gap in (0, 1, 16)
    )
    assert_gain_is_that_of_the_change(beside, apart, "false-sharing")
    assert rows(beside, "data")["counters"]["false_sharing"] > 10000
    assert rows(same, "data")["counters"]["true_sharing"] > 10000
    assert "false-sharing" not in kinds(same)


def test_work_that_waits_for_other_work_does_not_overlap_it(program):
    verdict = report("profile", "--function", "pair", "--", program, "wait", 0)
    one_thread = 100000 * 3 / 3e9
    assert verdict["predicted_seconds"] == pytest.approx(2 * one_thread, rel=0.2)
    assert verdict["lock_wait_seconds"] == pytest.approx(one_thread, rel=0.2)

/* Kernels whose sensitivity to memory latency differs widely.
 *
 *     kernels                    lists them
 *     kernels NAME BYTES STEPS   prints the least nanoseconds for a step, over a few passes
 *
 * Each goes on where its last pass ended, so that a large array is never found in the cache.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define KERNEL __attribute__((noinline)) static uint64_t

enum { PASSES = 5, LINE_WORDS = 8, HUGE_PAGE_BYTES = 2 << 20, ROW_ENTRIES = 8, GRID_WIDTH = 1024 };

static uint64_t *data;
static size_t words; /* a power of two */
static uint64_t position = 1;

static uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 31) * 0x9E3779B97F4A7C15U;
    return (value ^ value >> 29) * 0xBF58476D1CE4E5B9U >> 20;
}

/* One cycle through every line, in an order that no prefetcher guesses. */
static void link_lines(void)
{
    size_t lines = words / LINE_WORDS;
    for (size_t i = 0; i < lines; i++)
        data[i * LINE_WORDS] = (i * 0x5851F42D4C957F2DU + 0x14057B7EF767814FU) % lines * LINE_WORDS;
}

static void fill_randomly(void)
{
    for (size_t i = 0; i < words; i++)
        data[i] = scramble(i);
}

static void fill_in_order(void)
{
    for (size_t i = 0; i < words; i++)
        data[i] = i;
}

static void fill_with_ones(void)
{
    for (size_t i = 0; i < words; i++)
        ((double *)data)[i] = 1;
}

/* A quarter holds the indices of a sparse matrix, a quarter its values, and half the vector. */
static void fill_matrix(void)
{
    fill_with_ones();
    for (size_t i = 0; i < words / 4; i++)
        data[i] = scramble(i) % (words / 2);
}

static inline __attribute__((always_inline)) uint64_t walk(size_t steps, int chains, int rounds)
{
    uint64_t at[16], sum = 0;
    for (int k = 0; k < chains; k++)
        at[k] = scramble(position++) % (words / LINE_WORDS) * LINE_WORDS;
    for (size_t i = 0; i < steps / chains; i++) {
#pragma GCC unroll 16
        for (int k = 0; k < chains; k++)
            at[k] = data[at[k]];
        for (int round = 0; round < rounds; round++)
            sum = scramble(sum + at[0]);
    }
    for (int k = 0; k < chains; k++)
        sum += at[k];
    return sum;
}

KERNEL chain_1(size_t steps)
{
    return walk(steps, 1, 0);
}

KERNEL chain_2(size_t steps)
{
    return walk(steps, 2, 0);
}

KERNEL chain_4(size_t steps)
{
    return walk(steps, 4, 0);
}

KERNEL chain_12(size_t steps)
{
    return walk(steps, 12, 0);
}

KERNEL chain_with_work(size_t steps)
{
    return walk(steps, 1, 6);
}

KERNEL gather(size_t steps)
{
    uint64_t sum = 0, first = position, mask = words - 1;
    for (size_t i = 0; i < steps; i++)
        sum += data[scramble(first + i) & mask];
    position += steps;
    return sum;
}

KERNEL histogram(size_t steps)
{
    uint64_t first = position, mask = words - 1;
    for (size_t i = 0; i < steps; i++)
        data[scramble(first + i) & mask]++;
    position += steps;
    return 0;
}

/* Open addressing: half of the slots hold another key, and the probe goes on. */
KERNEL hash_probe(size_t steps)
{
    uint64_t sum = 0, first = position, mask = words - 1;
    for (size_t i = 0; i < steps; i++) {
        uint64_t slot = scramble(first + i) & mask;
        while (data[slot] & 1)
            slot = (slot + 1) & mask;
        sum += slot;
    }
    position += steps;
    return sum;
}

/* A step is one level of a binary tree that is laid out by levels. */
KERNEL tree_search(size_t steps)
{
    uint64_t sum = 0, nodes = words;
    for (size_t done = 0; done < steps;) {
        uint64_t key = scramble(position++), node = 1;
        for (; node < nodes; done++, key >>= 1)
            node = 2 * node + ((data[node] ^ key) & 1);
        sum += node;
    }
    return sum;
}

KERNEL sparse_product(size_t steps)
{
    const double *values = (double *)data + words / 4, *vector = (double *)data + words / 2;
    double total = 0;
    size_t entry = position / ROW_ENTRIES * ROW_ENTRIES, mask = words / 4 - 1;
    for (size_t row = 0; row < steps / ROW_ENTRIES; row++) {
        double sum = 0;
        entry &= mask;
        for (int k = 0; k < ROW_ENTRIES; k++, entry++)
            sum += values[entry] * vector[data[entry]];
        total += sum;
    }
    position = entry;
    return (uint64_t)total;
}

KERNEL stencil(size_t steps)
{
    size_t rows = words / 2 / GRID_WIDTH - 2;
    for (size_t done = 0; done < steps; done += GRID_WIDTH) {
        const double *from = (double *)data + (position++ % rows + 1) * GRID_WIDTH;
        double *to = (double *)from + words / 2 - GRID_WIDTH / 4;
        for (int x = 0; x < GRID_WIDTH; x++)
            to[x] = (from[x - 1] + from[x + 1] + from[x - GRID_WIDTH] + from[x + GRID_WIDTH]) / 4;
    }
    return 0;
}

static inline __attribute__((always_inline)) uint64_t sum_every(size_t steps, size_t stride)
{
    uint64_t sum = 0, at = position, mask = words - 1;
    for (size_t i = 0; i < steps; i++, at += stride)
        sum += data[at & mask];
    position = at;
    return sum;
}

KERNEL stream(size_t steps)
{
    return sum_every(steps, 1);
}

KERNEL stream_by_lines(size_t steps)
{
    return sum_every(steps, LINE_WORDS);
}

KERNEL stream_with_work(size_t steps)
{
    uint64_t sum = 0, at = position, mask = words - 1;
    for (size_t i = 0; i < steps; i++, at += LINE_WORDS)
        sum = scramble(scramble(sum + data[at & mask]));
    position = at;
    return sum;
}

static const struct {
    const char *name;
    uint64_t (*run)(size_t steps);
    void (*prepare)(void);
} kernels[] = {
    {"chain_1", chain_1, link_lines},
    {"chain_2", chain_2, link_lines},
    {"chain_4", chain_4, link_lines},
    {"chain_12", chain_12, link_lines},
    {"chain_with_work", chain_with_work, link_lines},
    {"gather", gather, link_lines},
    {"histogram", histogram, link_lines},
    {"hash_probe", hash_probe, fill_randomly},
    {"tree_search", tree_search, fill_randomly},
    {"sparse_product", sparse_product, fill_matrix},
    {"stencil", stencil, fill_with_ones},
    {"stream", stream, fill_in_order},
    {"stream_by_lines", stream_by_lines, link_lines},
    {"stream_with_work", stream_with_work, link_lines},
};

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int time_kernel(size_t index, size_t bytes, size_t steps)
{
    words = bytes / sizeof *data;
    data = aligned_alloc(HUGE_PAGE_BYTES, (bytes / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES);
    if (!data)
        return 1;
    madvise(data, bytes, MADV_HUGEPAGE); /* so that misses of the TLB matter less */
    kernels[index].prepare();
    double least = 0;
    uint64_t check = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        double start = nanoseconds();
        check += kernels[index].run(steps);
        double taken = nanoseconds() - start;
        least = pass && least < taken ? least : taken;
    }
    printf("%g %d\n", least / (double)steps, (int)(check & 1));
    free(data);
    return 0;
}

int main(int count, char **arguments)
{
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        if (count == 1)
            puts(kernels[i].name);
        else if (count == 4 && strcmp(arguments[1], kernels[i].name) == 0)
            return time_kernel(i, strtoull(arguments[2], NULL, 10),
                               strtoull(arguments[3], NULL, 10));
    }
    return count == 1 ? 0 : 2;
}

/* Five changes that `profile` advises, each before and after.
 *
 *     changes                    lists them
 *     changes NAME before|after  prints the seconds of each call of `measured` that had its cores
 *                                to itself
 *     changes NAME before once   calls it twice: the second call is the one to profile
 *
 * The outer caches are indexed by physical address, so conflicts there depend on which pages a
 * program gets, and Linux hands the next process the same ones again. So each timed call has
 * another part of the memory, as far as that goes.
 */
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { HUGE_PAGE_BYTES = 2 << 20, LINE_WORDS = 8, CALLS = 42, MOST_CALLS = 3 * CALLS };
enum { TABLE_WORDS = 1 << 25, PAGED_WORDS = 1 << 22, PAGE_WORDS = 512 };

/* A call counts where its threads ran for this share of its time. */
#define UNDISTURBED 0.8

static uint64_t *words, seed = 1;
static volatile uint64_t sink;

static uint64_t scramble(uint64_t value)
{
    value *= 0x9E3779B97F4A7C15U;
    return value ^ value >> 29;
}

static uint64_t sum_matrix(size_t outer, size_t outer_step, size_t inner, size_t inner_step)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < outer; i++)
        for (size_t k = 0; k < inner; k++)
            sum += words[i * outer_step + k * inner_step];
    return sum;
}

/* A tall matrix of 32 MB, whose rows are no power of two. */
static uint64_t interchange(int after)
{
    enum { ROWS = 16000, COLUMNS = 264 };
    return after ? sum_matrix(ROWS, COLUMNS, COLUMNS, 1) : sum_matrix(COLUMNS, 1, ROWS, COLUMNS);
}

/* Down the columns of a matrix whose rows are 32 KiB, or one line more. */
static uint64_t padding(int after)
{
    enum { ROWS = 128, COLUMNS = 4096 };
    return sum_matrix(COLUMNS, 1, ROWS, COLUMNS + (after ? LINE_WORDS : 0));
}

/* Each lookup is followed by more work than the processor can see past. */
static uint64_t prefetch(int after)
{
    enum { LOOKUPS = 20000, AHEAD = 8, ROUNDS = 24 };
    uint64_t sum = 0;
    for (uint64_t i = seed; i < seed + LOOKUPS; i++) {
        if (after)
            __builtin_prefetch(&words[scramble(i + AHEAD) % TABLE_WORDS]);
        uint64_t value = words[scramble(i) % TABLE_WORDS];
        for (int round = 0; round < ROUNDS; round++)
            value ^= (value >> 5) + i;
        sum += value;
    }
    return sum;
}

/* A chain through one line of each page. */
static uint64_t huge_pages(int after)
{
    enum { HOPS = 100000, PAGES = PAGED_WORDS / PAGE_WORDS, LINES = PAGE_WORDS / LINE_WORDS };
    uint64_t at = seed + (uint64_t)after;
    for (uint64_t i = 0; i < HOPS; i++) {
        uint64_t page = (at >> 20) % PAGES;
        at = scramble(at + i +
                      words[page * PAGE_WORDS + (page ^ page / LINES) % LINES * LINE_WORDS]);
    }
    return at;
}

static void *count(void *counter)
{
    enum { ADDITIONS = 200000 };
    for (int i = 0; i < ADDITIONS; i++)
        __atomic_fetch_add((uint64_t *)counter, 1, __ATOMIC_RELAXED);
    return NULL;
}

/* The second thread is kept off the first's processor, or they might only take turns. */
static uint64_t false_sharing(int after)
{
    pthread_t thread;
    pthread_attr_t elsewhere;
    cpu_set_t others;
    sched_getaffinity(0, sizeof others, &others);
    if (CPU_COUNT(&others) > 1)
        CPU_CLR(sched_getcpu(), &others);
    pthread_attr_init(&elsewhere);
    pthread_attr_setaffinity_np(&elsewhere, sizeof others, &others);
    pthread_create(&thread, &elsewhere, count, words + (after ? 2 * LINE_WORDS : 1));
    count(words);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&elsewhere);
    return *words;
}

static const struct change {
    const char *name; /* the kind of its finding */
    uint64_t (*run)(int after);
    size_t huge_pages; /* that its data fits in */
} changes[] = {{"interchange", interchange, 17},
               {"padding", padding, 3},
               {"prefetch", prefetch, 128},
               {"huge-pages", huge_pages, 16},
               {"false-sharing", false_sharing, 1}};

__attribute__((noinline)) static void measured(const struct change *change, int after)
{
    sink = change->run(after);
    seed = scramble(seed + 1) >> 8;
}

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void run(const struct change *change, int after, int calls)
{
    size_t bytes = TABLE_WORDS * sizeof *words, part = change->huge_pages * HUGE_PAGE_BYTES;
    char *memory = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    madvise(memory, bytes, change->run == huge_pages && !after ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    memset(memory, 1, bytes);
    int threads = change->run == false_sharing ? 2 : 1, counted = 0;
    for (int i = 0; i < calls && counted < CALLS; i++) {
        words = (uint64_t *)(memory + (size_t)i % (bytes / part) * part);
        measured(change, after);
        double start = seconds_of(CLOCK_MONOTONIC), cpu = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
        measured(change, after);
        cpu = seconds_of(CLOCK_PROCESS_CPUTIME_ID) - cpu;
        double seconds = seconds_of(CLOCK_MONOTONIC) - start;
        if (cpu >= UNDISTURBED * threads * seconds) {
            printf("%.9f\n", seconds);
            counted++;
        }
    }
    free(memory);
}

int main(int argument_count, char **arguments)
{
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        if (argument_count < 3)
            puts(changes[i].name);
        else if (strcmp(arguments[1], changes[i].name) == 0)
            run(&changes[i], strcmp(arguments[2], "after") == 0,
                argument_count > 3 ? 1 : MOST_CALLS);
    }
    return 0;
}

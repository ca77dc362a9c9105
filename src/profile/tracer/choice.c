/* The candidates are the pieces of code between the starts of the blocks that ran. */
#include "profile/tracer/choice.h"

#include <math.h>

/* Instructions between a landmark's runs: few enough to count many, too many to slow it. */
enum { BEST_WAIT = 1000 };
enum { MOST_TRIED = 64 };
#define END_SHARE 0.02           /* of the window, that may go by at either end without a run */
#define LONGEST_WAIT_SHARE 0.25  /* of the window, between two runs */
#define LEAST_PROCESS_SHARE 0.05 /* of the window, for a process to stand for the others */
/* Of the busiest thread's instructions. One that wakes by the clock says nothing of the others. */
#define LEAST_THREAD_SHARE 0.1
#define UNEVENNESS_WEIGHT 3.0

struct candidate {
    const struct thread *thread;
    const struct traced_block *traced;
    uint64_t end; /* of the piece, which starts where the block does */
    double mean_wait, unfitness;
};

typedef ARRAY(struct candidate) candidate_list;
typedef ARRAY(struct traced_block *) block_list;

static int compare_candidates(const void *left, const void *right)
{
    return COMPARE(((const struct candidate *)left)->unfitness,
                   ((const struct candidate *)right)->unfitness);
}

/* A block ends only at a jump, so those that start before this one may run on into it. */
static struct block_runs runs_of_piece(const block_list *ran, size_t index, uint64_t *end)
{
    uint64_t start = ran->items[index]->address;
    struct block_runs sum = {0, UINT64_MAX, 0, UINT64_MAX};
    *end = index + 1 < ran->count ? ran->items[index + 1]->address : UINT64_MAX;
    for (size_t i = index + 1; i-- > 0 && start - ran->items[i]->address < MOST_COPIED_BYTES;) {
        const struct block_runs *runs = &ran->items[i]->runs;
        uint64_t block_end = ran->items[i]->block->end_address;
        if (block_end <= start)
            continue;
        *end = block_end < *end ? block_end : *end;
        sum.count += runs->count;
        sum.first = runs->first < sum.first ? runs->first : sum.first;
        sum.last = runs->last > sum.last ? runs->last : sum.last;
        if (runs->count >= LEAST_LANDMARK_RUNS && runs->longest_wait < sum.longest_wait)
            sum.longest_wait = runs->longest_wait; /* which that of them all cannot exceed */
    }
    return sum;
}

static void add_candidates(struct arena *arena, const struct thread *thread, const block_list *ran,
                           double least_work, candidate_list *candidates)
{
    double own = (double)thread->space->measured, longest = LONGEST_WAIT_SHARE * own;
    for (size_t i = 0; i < ran->count; i++) {
        struct candidate candidate = {thread, ran->items[i]};
        struct block_runs runs = runs_of_piece(ran, i, &candidate.end);
        double span = (double)(runs.last - runs.first);
        double at_an_end = fmax(END_SHARE * own, 2 * (double)runs.longest_wait);
        if (runs.count < LEAST_LANDMARK_RUNS || (double)runs.longest_wait > longest ||
            span < own - 2 * fmin(at_an_end, longest) ||
            (double)ran->items[i]->runs.thread->measured < least_work)
            continue;
        candidate.mean_wait = span / (double)(runs.count - 1);
        /* One on a path that the data picks runs unevenly, and its share of rounds may drift. */
        double unevenness = fmax(1, (double)runs.longest_wait / candidate.mean_wait);
        candidate.unfitness =
            fabs(log(candidate.mean_wait / BEST_WAIT)) + UNEVENNESS_WEIGHT * log(unevenness);
        array_push(arena, candidates, candidate);
    }
}

struct choice choose_landmark(const struct tracer *tracer, double instructions)
{
    struct arena *arena = arena_create();
    candidate_list candidates = {0};
    double least_work = 0;
    array_each(thread, &tracer->threads)
        least_work = fmax(least_work, LEAST_THREAD_SHARE * (double)(*thread)->measured);
    array_each(thread, &tracer->threads) {
        const struct space *space = (*thread)->space;
        if (!space || (*thread)->id != (*thread)->process ||
            (double)space->measured < LEAST_PROCESS_SHARE * instructions)
            continue;
        block_list ran = {0};
        array_each(traced, &space->blocks)
            if ((*traced)->runs.count)
                array_push(arena, &ran, *traced);
        array_sort(&ran, compare_block_addresses);
        add_candidates(arena, *thread, &ran, least_work, &candidates);
    }
    array_sort(&candidates, compare_candidates);
    struct choice choice = {0};
    for (size_t i = 0; i < candidates.count && i < MOST_TRIED && !choice.thread; i++) {
        const struct candidate *tried = &candidates.items[i];
        if (landmark_set(tried->thread->space, tried->traced, tried->end))
            choice = (struct choice){tried->thread, tried->mean_wait};
    }
    arena_destroy(arena);
    return choice;
}

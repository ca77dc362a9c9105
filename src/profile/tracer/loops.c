/* A process's loop is all its blocks that ran often. Cycles are not looked for. */
#include "profile/tracer/loops.h"

#include "base/random.h"

#define LEAST_BLOCK_SHARE 0.002 /* of the window */

static double instructions_in(const struct traced_block *traced)
{
    return (double)traced->runs.count * traced->block->instruction_count;
}

/* In the program's order, from the first that ran half as often as any: most likely the head. */
static void arrange(struct traced_block **found, unsigned count, struct traced_block **loop)
{
    uint64_t most_runs = 0;
    unsigned head = 0;
    qsort(found, count, sizeof(struct traced_block *), compare_block_addresses);
    for (unsigned i = 0; i < count; i++)
        most_runs = found[i]->runs.count > most_runs ? found[i]->runs.count : most_runs;
    while (2 * found[head]->runs.count < most_runs)
        head++;
    for (unsigned i = 0; i < count; i++)
        loop[i] = found[(head + i) % count];
}

/* Returns how many of the window's instructions the copy covers. */
static double copy_loop(struct space *space, double instructions)
{
    struct traced_block *found[MOST_LOOP_BLOCKS], *loop[MOST_LOOP_BLOCKS];
    unsigned count = 0, bytes = 0;
    uint64_t key = 0;
    double covered = 0;
    array_each(traced, &space->blocks) {
        if (instructions_in(*traced) < LEAST_BLOCK_SHARE * instructions)
            continue;
        bytes += (*traced)->block->source.byte_count;
        if (count == MOST_LOOP_BLOCKS || bytes > MOST_LOOP_BYTES ||
            (*traced)->handling != HANDLING_COPY)
            return 0;
        found[count++] = *traced;
        covered += instructions_in(*traced);
        key = hash_combine(key, (*traced)->number + 1);
    }
    if (!count)
        return 0;
    arrange(found, count, loop);
    if ((*loop)->loop_key != key && !space_add_loop(space, loop, count))
        return 0;
    (*loop)->loop_key = key;
    return covered;
}

double loops_copy(const struct tracer *tracer, double instructions)
{
    double covered = 0;
    array_each(thread, &tracer->threads)
        if ((*thread)->space && (*thread)->id == (*thread)->process && !(*thread)->space->obstacle)
            covered += copy_loop((*thread)->space, instructions);
    return covered / instructions;
}

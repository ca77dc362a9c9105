/* A phase is known by the functions that run in it. */
#include "profile/tracer/phase.h"

#include "base/random.h"

/* Code with no symbols goes by pieces of this size. */
enum { PIECE_SHIFT = 12 };

static uint64_t function_key(const struct origin *origin)
{
    return hash_combine(origin->module, origin->function ? origin->function->offset
                                                         : origin->file_offset >> PIECE_SHIFT);
}

void phase_begin(struct phase *phase, const struct tracer *tracer)
{
    phase->window++;
    array_each(thread, &tracer->threads) {
        if (!(*thread)->space || (*thread)->id != (*thread)->process)
            continue;
        array_each(traced, &(*thread)->space->blocks)
            if ((*traced)->runs.count)
                map_put(&phase->last_windows, function_key(&(*traced)->origin), phase->window);
    }
}

bool phase_is_left(const struct phase *phase, struct tracer *tracer)
{
    bool is_any_at_work = false;
    array_each(thread, &tracer->threads) {
        struct origin origin;
        if (!threads_interrupted_at(tracer, *thread, &origin) || origin.runtime)
            continue;
        if (map_get(&phase->last_windows, function_key(&origin)) == phase->window)
            return false;
        is_any_at_work = true;
    }
    return is_any_at_work;
}

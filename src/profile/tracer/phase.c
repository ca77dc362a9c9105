/* A phase is known by the code that runs in it. One function may hold the loops of several. */
#include "profile/tracer/phase.h"

#include "base/random.h"

enum { PIECE_BYTES = 64 };

static uint64_t piece_key(uint16_t module, uint64_t file_offset)
{
    return hash_combine(module, file_offset / PIECE_BYTES);
}

void phase_begin(struct phase *phase, const struct tracer *tracer)
{
    phase->window++;
    phase->looks = phase->looks_inside = 0;
    array_each(thread, &tracer->threads) {
        if (!(*thread)->space || (*thread)->id != (*thread)->process)
            continue;
        array_each(traced, &(*thread)->space->blocks) {
            const struct origin *origin = &(*traced)->origin;
            if (!(*traced)->runs.count)
                continue;
            uint64_t end = origin->file_offset + (*traced)->block->source.byte_count;
            for (uint64_t at = origin->file_offset & -(uint64_t)PIECE_BYTES; at < end;
                 at += PIECE_BYTES)
                map_put(&phase->last_windows, piece_key(origin->module, at), phase->window);
        }
    }
}

bool phase_is_left(struct phase *phase, struct tracer *tracer, const struct space *timed)
{
    bool is_any_at_work = false, is_any_inside = false;
    array_each(thread, &tracer->threads) {
        struct origin origin;
        if (!threads_interrupted_at(tracer, *thread, &origin) || origin.runtime)
            continue;
        bool is_inside = map_get(&phase->last_windows,
                                 piece_key(origin.module, origin.file_offset)) == phase->window;
        is_any_at_work = true;
        is_any_inside |= is_inside;
        phase->looks += (*thread)->space == timed;
        phase->looks_inside += (*thread)->space == timed && is_inside;
    }
    return is_any_at_work && !is_any_inside;
}

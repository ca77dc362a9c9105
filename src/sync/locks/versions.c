/* Shows that a read finds the same version in whatever order the sections come. It does so where
 *
 * - its own section wrote all that it reads; or
 * - the clocks put every write before or after it, and all that could come last agree.
 */
#include "sync/locks/analysis.h"

#include "graph/bitset.h"
#include "sync/check/links.h"

struct tracker {
    const struct trace *trace;
    struct links writes;
    uint32_t *candidates;    /* for each cell: a list of the writes that could be its last so far */
    uint32_t *commands;      /* for each write */
    struct bitset contested; /* the cells whose candidates differ in their versions */
    bool has_failed;
};

/* ---- The reads that are in question */

static bool is_written_in_own_section(const struct lock_analysis *analysis,
                                      const struct stamps *stamps, const struct access *read)
{
    const struct access *accesses = analysis->relaxed.accesses.items;
    strip_each(strip, &analysis->relaxed, read) {
        for (uint32_t cell = strip.first; cell < strip.first + strip.length;
             cell = sync_next_run(stamps, cell), analysis->decision->budget--) {
            uint32_t write = sync_stamp_at(stamps, cell).access;
            if (!read->lock || write == NONE || !accesses[write].lock ||
                analysis->guards[write] != analysis->guards[read - accesses])
                return false;
        }
    }
    return true;
}

/* Marks such reads, and their buffers. False where there are none. */
static bool find_open_reads(const struct lock_analysis *analysis, bool *is_open,
                            bool *has_open_read)
{
    const struct trace *trace = &analysis->relaxed;
    struct stamps *stamps = sync_stamps_create(analysis->arena, trace, false);
    bool *is_guarded = arena_array(analysis->arena, bool, trace->buffers.count), any = false;
    array_each(access, &trace->accesses)
        is_guarded[access->buffer] |= access->lock != 0;
    array_each(step, &analysis->decision->steps) {
        const struct operation *op = operation_at(trace, op_of(*step));
        if (op->kind != OP_COMMAND)
            continue;
        if (is_end(*step)) {
            sync_stamp_writes(stamps, op_of(*step), false);
            continue;
        }
        access_each(read, trace, op)
            if (demands_version(read) && is_guarded[read->buffer] &&
                !is_written_in_own_section(analysis, stamps, read))
                any = is_open[read - trace->accesses.items] = has_open_read[read->buffer] = true;
    }
    return any;
}

/* Leaves those reads, and the changes to their buffers. The changes all get one lock, so that only
 * a read and a change conflict. */
static void keep_only(struct trace *trace, const bool *is_open, const bool *has_open_read)
{
    uint32_t kept = 0;
    array_each(op, &trace->operations) {
        if (op->kind != OP_COMMAND)
            continue;
        uint32_t first = kept;
        for (uint32_t at = op->low; at < op->high; at++) {
            struct access access = trace->accesses.items[at];
            access.lock = access.mode != ACCESS_READ;
            if (access.lock ? has_open_read[access.buffer] : is_open[at])
                trace->accesses.items[kept++] = access;
        }
        op->low = first;
        op->high = kept;
    }
    trace->accesses.count = kept;
}

/* With no race, two commands of one engine that conflict come in the order of its queue. */
static bool orders_all_reads(const struct trace *trace, const struct order *order)
{
    array_each(candidate, &order->candidate_races)
        if (operation_at(trace, candidate->earlier)->engine !=
            operation_at(trace, candidate->later)->engine)
            return false;
    return order->is_whole;
}

/* ---- The writes that could come last */

/* Drops the candidates that must finish before `write` does, and adds that. */
static void note_write(struct tracker *tracker, uint32_t cell, uint32_t write,
                       const struct clocks *clocks, const clock_word *clock)
{
    const struct trace *trace = tracker->trace;
    const struct access *own = &trace->accesses.items[write];
    uint32_t engine = operation_at(trace, tracker->commands[write])->engine;
    bitset_remove(&tracker->contested, cell);
    for (uint32_t *list = &tracker->candidates[cell]; *list;) {
        struct linked *candidate = linked_at(&tracker->writes, *list);
        const struct operation *earlier = operation_at(trace, tracker->commands[candidate->value]);
        const struct access *its = &trace->accesses.items[candidate->value];
        if (earlier->engine == engine || clock_has_finished(clocks, clock, earlier)) {
            links_pop(&tracker->writes, list);
            continue;
        }
        if (its->has_version != own->has_version || its->version != own->version)
            bitset_add(&tracker->contested, cell);
        list = &candidate->next;
    }
    links_push(&tracker->writes, &tracker->candidates[cell], write);
}

static bool is_contested(const struct tracker *tracker, const struct access *read)
{
    strip_each(strip, tracker->trace, read)
        if (bitset_next(&tracker->contested, strip.first) < strip.first + strip.length)
            return true;
    return false;
}

static int64_t see_step(void *user, uint32_t step, const struct clocks *clocks,
                        const clock_word *clock)
{
    struct tracker *tracker = user;
    const struct operation *op = operation_at(tracker->trace, op_of(step));
    int64_t work = 0;
    for (uint32_t at = op->low; op->kind == OP_COMMAND && at < op->high; at++) {
        const struct access *access = &tracker->trace->accesses.items[at];
        if (access->mode == ACCESS_READ) {
            tracker->has_failed |= !is_end(step) && is_contested(tracker, access);
        } else if (is_end(step)) {
            tracker->commands[at] = op_of(step);
            cell_each(walk, tracker->trace, access) {
                note_write(tracker, walk.cell, at, clocks, clock);
                work++;
            }
        }
    }
    return work;
}

bool sync_versions_are_fixed(struct lock_analysis *analysis)
{
    struct arena *arena = analysis->arena;
    struct trace *trace = &analysis->relaxed;
    bool *is_open = arena_array(arena, bool, trace->accesses.count);
    bool *has_open_read = arena_array(arena, bool, trace->buffers.count);
    if (!trace->demands_versions || !find_open_reads(analysis, is_open, has_open_read))
        return true;
    keep_only(trace, is_open, has_open_read);
    struct order order = sync_order_relaxed(analysis, trace);
    struct tracker tracker = {trace,
                              {arena},
                              arena_array(arena, uint32_t, trace->cell_count),
                              arena_array(arena, uint32_t, trace->accesses.count),
                              bitset_create(arena, trace->cell_count)};
    return orders_all_reads(trace, &order) &&
           sync_watch_clocks(arena, &order, &analysis->decision->steps,
                             (struct clock_observer){see_step, &tracker},
                             &analysis->decision->budget) &&
           !tracker.has_failed;
}

/* The engine takes every arrival and wait to order memory. By the ISA a relaxed arrival does not,
 * nor does the end of a copy or a wgmma, and an mbarrier by default orders it only within a block.
 *
 * So the log is followed once more with vector clocks, in several layers. All layers pass along
 * every arrival and wait, and a release, an acquire or a fence copies words of one layer into the
 * next. A write must be released by its own thread, and to a cluster by a thread of its own block.
 */
#include "sync/ptx/report/visibility.h"

#include "base/control.h"
#include "base/random.h"
#include "sync/check/clock.h"

enum { WORDS_PER_STEP = 64, BYTES_PER_STEP = 16 };

/* In each, a thread's word counts the log's events up to its latest that is known. */
enum layer { EXECUTED, PROXY_FENCED, BLOCK_RELEASED, CLUSTER_RELEASED, CLUSTER_ACQUIRED, LAYERS };

/* The last plain write of a byte, and a plain read since. */
struct byte {
    struct ptx_side write, read;
};

/* Only a phase and the one before it can be waited for, so each object has two clocks. */
struct object_clocks {
    uint32_t *by_parity[2];
    int32_t phase;
    const struct ptx_event *last_use;
};

struct pass {
    struct arena *arena;
    const struct ptx_log *log;
    ptx_violations *found;
    struct map reported;
    uint32_t words, block_bytes;
    uint32_t **threads;
    index_list *copies; /* of each thread: its events of cp.async that nothing has covered yet */
    struct object_clocks *objects;
    ARRAY(uint32_t *) spare;
    struct byte *bytes;
    int64_t work;
};

static uint32_t block_of(const struct pass *pass, const struct ptx_event *event)
{
    return event->thread / pass->log->block_threads;
}

static void report(struct pass *pass, struct ptx_violation violation)
{
    const struct ptx_instruction *code = pass->log->kernel->code.items;
    const struct ptx_access *earlier = violation.earlier.access;
    uint64_t key = hash_combine(key_of_pair(earlier ? code[earlier->instruction].statement : NONE,
                                            code[violation.later.access->instruction].statement),
                                violation.kind);
    if (note_if_new(&pass->reported, key))
        array_push(pass->arena, pass->found, violation);
}

/* ---- Clocks */

static uint32_t *clock_in(struct pass *pass, uint32_t **place)
{
    if (!*place)
        *place = pass->spare.count
                     ? memset(array_pop(&pass->spare), 0, pass->words * sizeof **place)
                     : arena_array(pass->arena, uint32_t, pass->words);
    return *place;
}

static void join(struct pass *pass, uint32_t *clock, const uint32_t *other, size_t words)
{
    sync_join_words(clock, other, words);
    pass->work += 1 + (int64_t)words / WORDS_PER_STEP;
}

/* Copies the words of `count` threads, from `first` on. */
static void promote(struct pass *pass, uint32_t *clock, enum layer from, enum layer to,
                    uint32_t first, uint32_t count)
{
    size_t threads = pass->log->thread_count;
    if (to * threads < pass->words)
        join(pass, clock + to * threads + first, clock + from * threads + first, count);
}

static bool knows(const struct pass *pass, const uint32_t *clock, enum layer layer,
                  const struct ptx_event *event)
{
    return clock[layer * pass->log->thread_count + event->thread] > event - pass->log->events.items;
}

static void signal_or_wait(struct pass *pass, const struct ptx_event *event, uint32_t *clock)
{
    struct object_clocks *object = &pass->objects[event->object];
    uint32_t *phase = clock_in(pass, &object->by_parity[event->phase & 1]);
    if (event->kind == EVENT_SIGNAL && event->phase > object->phase) {
        object->phase = event->phase;
        join(pass, phase, clock_in(pass, &object->by_parity[~event->phase & 1]), pass->words);
    }
    if (event->kind == EVENT_SIGNAL)
        join(pass, phase, clock, pass->words);
    else
        join(pass, clock, phase, pass->words);
    for (int i = 0; event == object->last_use && i < 2; i++)
        if (object->by_parity[i])
            array_push(pass->arena, &pass->spare, object->by_parity[i]);
}

static void synchronise(struct pass *pass, const struct ptx_event *event, uint32_t *clock)
{
    const struct ptx_instruction *instruction = &pass->log->kernel->code.items[event->instruction];
    enum ptx_scope_kind releases = event->kind == EVENT_WAIT         ? SCOPE_NONE
                                   : instruction->opcode == PTX_EXIT ? SCOPE_CLUSTER
                                                                     : instruction->releases;
    uint32_t all = pass->log->thread_count, block = pass->log->block_threads;
    if (event->kind == EVENT_PROXY_FENCE)
        promote(pass, clock, EXECUTED, PROXY_FENCED, 0, all);
    if (releases >= SCOPE_BLOCK)
        promote(pass, clock, EXECUTED, BLOCK_RELEASED, event->thread, 1);
    if (releases == SCOPE_CLUSTER)
        promote(pass, clock, BLOCK_RELEASED, CLUSTER_RELEASED, block_of(pass, event) * block,
                block);
    if (event->kind == EVENT_SIGNAL || event->kind == EVENT_WAIT)
        signal_or_wait(pass, event, clock);
    if (instruction->acquires == SCOPE_CLUSTER)
        promote(pass, clock, CLUSTER_RELEASED, CLUSTER_ACQUIRED, 0, all);
}

/* ---- Accesses */

static void check_write(struct pass *pass, struct ptx_side write, struct ptx_side use,
                        const uint32_t *clock)
{
    if (write.event->thread == use.event->thread ||
        !ptx_conflict(pass->log, write.access, use.access))
        return;
    bool is_local = block_of(pass, write.event) == block_of(pass, use.event);
    if (!knows(pass, clock, BLOCK_RELEASED, write.event))
        report(pass, (struct ptx_violation){VIOLATION_UNRELEASED, write, use});
    else if (!is_local && !knows(pass, clock, CLUSTER_RELEASED, write.event))
        report(pass, (struct ptx_violation){VIOLATION_NARROW_RELEASE, write, use});
    else if (!is_local && !knows(pass, clock, CLUSTER_ACQUIRED, write.event))
        report(pass, (struct ptx_violation){VIOLATION_NARROW_ACQUIRE, write, use});
}

static struct byte *first_byte(const struct pass *pass, const struct ptx_access *access)
{
    return pass->bytes + (size_t)(access->low >> RANK_SHIFT) * pass->block_bytes +
           ptx_offset_in_block(access->low);
}

static void check_bytes(struct pass *pass, struct ptx_side use, const uint32_t *clock)
{
    const struct ptx_access *access = use.access;
    struct byte *first = first_byte(pass, access), seen = {0};
    bool is_plain = use.event->unit == UNIT_THREAD, writes = access->mode != ACCESS_READ;
    bool is_bulk_write = writes && use.event->unit == UNIT_BULK_LOAD;
    pass->work += (access->high - access->low) / BYTES_PER_STEP;
    for (struct byte *byte = first; byte < first + (access->high - access->low); byte++) {
        if (byte->write.access && byte->write.access != seen.write.access)
            check_write(pass, byte->write, use, clock);
        if (is_bulk_write && byte->read.access && byte->read.access != seen.read.access &&
            !knows(pass, clock, PROXY_FENCED, byte->read.event))
            report(pass, (struct ptx_violation){VIOLATION_UNFENCED_READ, byte->read, use});
        seen = *byte;
        if (writes)
            *byte = (struct byte){is_plain ? use : (struct ptx_side){0}};
        else if (is_plain)
            byte->read = use;
    }
}

/* A wait for its group shows a cp.async only to its own thread, so it counts as a plain write at
 * that wait. One that completes on an mbarrier is shown to all who wait there. */
static void follow_copies(struct pass *pass, const struct ptx_event *event)
{
    const struct ptx_log *log = pass->log;
    index_list *copies = &pass->copies[event->thread];
    size_t kept = 0;
    if (event->kind == EVENT_ACCESS)
        array_push(pass->arena, copies, event - log->events.items);
    if (event->kind == EVENT_SIGNAL)
        copies->count = 0;
    if (event->kind != EVENT_GROUP_WAIT)
        return;
    for (size_t i = 0; i < copies->count; i++, pass->work++) {
        const struct ptx_event *copy = &log->events.items[copies->items[i]];
        if (copy->phase >= event->phase) {
            copies->items[kept++] = copies->items[i];
            continue;
        }
        for (uint32_t at = copy->low; at < copy->high; at++) {
            const struct ptx_access *access = &log->accesses.items[at];
            for (uint32_t byte = 0; byte < access->high - access->low; byte++)
                first_byte(pass, access)[byte].write = (struct ptx_side){event, access};
        }
    }
    copies->count = kept;
}

static bool knows_block(const struct pass *pass, const uint32_t *clock, uint32_t block)
{
    for (uint32_t i = 0; i < pass->log->block_threads; i++)
        if (clock[block * pass->log->block_threads + i])
            return true;
    return false;
}

static void check_accesses(struct pass *pass, const struct ptx_event *event, const uint32_t *clock)
{
    for (uint32_t i = event->low; pass->log->accesses.items && i < event->high; i++) {
        struct ptx_side use = {event, &pass->log->accesses.items[i]};
        if (!knows_block(pass, clock, use.access->low >> RANK_SHIFT))
            report(pass, (struct ptx_violation){VIOLATION_BEFORE_START, .later = use});
        if (!ptx_is_mbarrier_access(pass->log, use))
            check_bytes(pass, use, clock);
    }
}

/* A block lives until its last thread exits, so one of them must know that each access is over. */
static void check_exit(struct pass *pass, uint32_t block)
{
    const struct ptx_log *log = pass->log;
    uint32_t *clock = arena_array(pass->arena, uint32_t, log->thread_count);
    int32_t *phases_over = arena_array(pass->arena, int32_t, log->objects.count);
    for (uint32_t i = block * log->block_threads; i < (block + 1) * log->block_threads; i++)
        join(pass, clock, clock_in(pass, &pass->threads[i]), log->thread_count);
    array_each(event, &log->events)
        if (event->kind == EVENT_WAIT && knows(pass, clock, EXECUTED, event))
            phases_over[event->object] = event->phase + 1;
    array_each(event, &log->events) {
        if (event->kind != EVENT_ACCESS)
            continue;
        bool is_over = ptx_completes_on_mbarrier(event->unit)
                           ? phases_over[event[1].object] > event[1].phase
                           : knows(pass, clock, EXECUTED, event);
        for (uint32_t i = event->low; !is_over && i < event->high; i++)
            if (log->accesses.items[i].low >> RANK_SHIFT == block)
                report(pass, (struct ptx_violation){VIOLATION_AFTER_EXIT,
                                                    .later = {event, &log->accesses.items[i]}});
    }
}

bool ptx_check_visibility(struct arena *arena, const struct ptx_log *log, ptx_violations *found)
{
    uint32_t blocks = log->thread_count / log->block_threads;
    struct pass pass = {arena,
                        log,
                        found,
                        {arena},
                        log->thread_count * (blocks > 1 ? LAYERS : CLUSTER_RELEASED),
                        .threads = arena_array(arena, uint32_t *, log->thread_count),
                        .copies = arena_array(arena, index_list, log->thread_count),
                        .objects = arena_array(arena, struct object_clocks, log->objects.count)};
    bool has_weak_signal = false;
    array_each(event, &log->events) {
        if (event->kind == EVENT_SIGNAL || event->kind == EVENT_WAIT)
            pass.objects[event->object].last_use = event;
        has_weak_signal |=
            event->kind == EVENT_SIGNAL && !log->kernel->code.items[event->instruction].releases;
    }
    if (!has_weak_signal && blocks == 1)
        return true;
    array_each(access, &log->accesses)
        if (ptx_offset_in_block(access->high) > pass.block_bytes)
            pass.block_bytes = ptx_offset_in_block(access->high);
    pass.bytes = arena_array(arena, struct byte, ((size_t)pass.block_bytes * blocks));
    array_each(event, &log->events) {
        uint32_t *clock = clock_in(&pass, &pass.threads[event->thread]);
        clock[event->thread] = event - log->events.items + 1;
        if (event->kind == EVENT_ACCESS)
            check_accesses(&pass, event, clock);
        else
            synchronise(&pass, event, clock);
        if (event->unit == UNIT_COPY)
            follow_copies(&pass, event);
        if (pass.work > log->launch->budget || control_cancelled(log->launch->control))
            return false;
    }
    for (uint32_t block = 0; block < blocks; block++)
        check_exit(&pass, block);
    return true;
}

/* What all instructions share: special registers, stopping, and writing the log. */
#include "sync/ptx/run/threads.h"

/* Copies are compared with all others of their event, so it is kept short. */
enum { MOST_OPEN_COPIES = 64 };

struct ptx_value ptx_either(struct ptx_value condition, struct ptx_value one,
                            struct ptx_value other)
{
    if (ptx_are_same(one, other))
        return one;
    return ptx_mix(condition, ptx_mix(one, other));
}

static uint32_t coordinate(uint32_t number, const uint32_t sizes[3], int axis)
{
    for (int i = 0; i < axis; i++)
        number /= sizes[i];
    return number % sizes[axis];
}

struct ptx_value ptx_read_special(const struct ptx_run *run, const struct ptx_thread *thread,
                                  enum ptx_special special)
{
    const struct ptx_launch *launch = run->launch;
    int axis = special % 3;
    uint32_t own = 1U << thread->lane, size = launch->cluster[axis];
    uint32_t cluster = launch->chosen[axis] / size;
    uint32_t within = coordinate(thread->rank, launch->cluster, axis);
    const uint32_t with_axes[] = {coordinate(thread->number, launch->block, axis),
                                  launch->block[axis],
                                  cluster * size + within,
                                  launch->grid[axis],
                                  cluster,
                                  launch->grid[axis] / size,
                                  within,
                                  size};
    const uint32_t scalars[] = {thread->rank,
                                ptx_volume(launch->cluster),
                                thread->lane,
                                own,
                                own - 1,
                                own | (own - 1),
                                ~(own | (own - 1)),
                                ~(own - 1),
                                launch->dynamic_bytes};
    if (special == SPECIAL_UNKNOWN ||
        (special == SPECIAL_DYNAMIC_BYTES && launch->dynamic_bytes < 0))
        return (struct ptx_value){hash_combine(thread->number, run->budget), thread->at,
                                  FROM_OPAQUE};
    return ptx_known(special < SPECIAL_RANK ? with_axes[special / 3]
                                            : scalars[special - SPECIAL_RANK]);
}

void ptx_write_all(const struct ptx_run *run, struct ptx_thread *thread, struct ptx_value value)
{
    for (uint32_t i = 0; i < ptx_current(run, thread)->output_count; i++)
        ptx_write(run, thread, i, ptx_mix(value, ptx_known(i)));
}

/* ---- Remarks */

bool ptx_is_new_remark(struct ptx_run *run, uint32_t instruction, enum ptx_outcome outcome,
                       const char *kind)
{
    uint64_t key = key_of_pair(ptx_line_of(run->kernel, instruction), outcome);
    while (*kind)
        key = hash_combine(key, *kind++);
    return note_if_new(&run->remarked, key);
}

void ptx_add_remark(struct ptx_run *run, uint32_t instruction, enum ptx_outcome outcome,
                    const char *kind, const char *message)
{
    array_push(run->lasting, &run->log->remarks,
               (struct ptx_remark){outcome, kind, message, instruction});
}

void ptx_ask(struct ptx_run *run, struct ptx_thread *thread, const char *question)
{
    run->log->question = arena_string(run->lasting, question);
    run->log->asked_at = thread->at;
    run->is_abandoned = true;
    thread->state = STATE_STOPPED;
}

void ptx_stop(struct ptx_run *run, struct ptx_thread *thread, const char *fault, const char *format,
              ...)
{
    struct ptx_value guard = thread->guard;
    if (guard.taint == FROM_ARGUMENT) {
        ptx_require(run, thread, guard, "whether this is reached");
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(run->arena, format, arguments);
    va_end(arguments);
    if (!fault)
        ptx_remark(run, thread->at, OUTCOME_UNDECIDED, "undecided", "%s", message);
    else if (!guard.taint)
        ptx_remark(run, thread->at, OUTCOME_UNSAFE, fault, "%s", message);
    else
        ptx_remark(run, thread->at, OUTCOME_UNDECIDED, "undecided",
                   "%s, unless that is prevented by %s", message,
                   ptx_taint_name(run->arena, run->kernel, guard.taint, guard.origin));
    thread->state = STATE_STOPPED;
}

bool ptx_require(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value value,
                 const char *what)
{
    if (!value.taint)
        return true;
    const char *message =
        arena_format(run->arena, "%s depends on %s", what,
                     ptx_taint_name(run->arena, run->kernel, value.taint, value.origin));
    if (value.taint != FROM_ARGUMENT)
        return ptx_give_up(run, thread, "%s", message);
    ptx_ask(run, thread,
            arena_format(run->arena, "%s: add --arg %s=VALUE", message,
                         ptx_field_name(run->arena, run->kernel, value.origin)));
    return false;
}

bool ptx_require_input(struct ptx_run *run, struct ptx_thread *thread, uint32_t index,
                       const char *what, uint32_t *bits)
{
    struct ptx_value value = ptx_input(run, thread, index);
    *bits = value.bits;
    return ptx_require(run, thread, value, what);
}

bool ptx_check_poll(struct ptx_run *run, struct ptx_thread *thread)
{
    if (thread->failed_poll == NONE)
        return true;
    thread->at = thread->failed_poll;
    return ptx_give_up(run, thread,
                       "the thread goes on where this wait fails, so timing decides "
                       "what it does; only a wait that is tried until it passes is followed");
}

/* ---- Events */

uint32_t ptx_add_object(struct ptx_run *run, struct ptx_object object)
{
    array_push(run->lasting, &run->log->objects, object);
    return run->log->objects.count - 1;
}

void ptx_add_event(struct ptx_run *run, struct ptx_thread *thread, struct ptx_event event)
{
    ptx_close_accesses(run, thread);
    event.thread = thread->number;
    event.instruction = thread->at;
    thread->has_unreleased = true;
    array_push(run->lasting, &run->log->events, event);
}

static bool must_close(const struct ptx_run *run, const struct ptx_thread *thread,
                       enum ptx_unit unit, uint32_t low, uint32_t high)
{
    if (!thread->open.count || run->log->events.items[thread->open_event].unit != unit)
        return true;
    if (unit != UNIT_COPY)
        return false;
    array_each(copy, &thread->open)
        if (copy->low < high && low < copy->high)
            return true;
    return thread->open.count == MOST_OPEN_COPIES;
}

void ptx_add_access(struct ptx_run *run, struct ptx_thread *thread, enum ptx_unit unit,
                    enum access_mode mode, uint32_t low, uint32_t high)
{
    if (must_close(run, thread, unit, low, high)) {
        ptx_add_event(run, thread,
                      (struct ptx_event){EVENT_ACCESS, unit, .phase = thread->commits[unit]});
        thread->open_event = run->log->events.count - 1;
    }
    array_push(run->arena, &thread->open,
               (struct ptx_access){low, high, thread->at,
                                   thread->trips[ptx_current(run, thread)->statement],
                                   thread->guard.origin, mode, thread->guard.taint});
    if (thread->open.count >= PTX_MOST_ACCESSES / run->log->thread_count)
        ptx_close_accesses(run, thread);
}

static int compare_accesses(const void *left, const void *right)
{
    const struct ptx_access *one = left, *other = right;
    uint64_t its = key_of_pair(one->mode, one->low), theirs = key_of_pair(other->mode, other->low);
    return its != theirs ? COMPARE(its, theirs)
                         : COMPARE(key_of_pair(one->instruction, one->trip),
                                   key_of_pair(other->instruction, other->trip));
}

static bool can_merge(const struct ptx_kernel *kernel, const struct ptx_access *one,
                      const struct ptx_access *next)
{
    const struct ptx_statement *statement = ptx_statement_of(kernel, one->instruction);
    return one->mode == next->mode && next->low <= one->high && one->guard == next->guard &&
           statement == ptx_statement_of(kernel, next->instruction) &&
           (!statement->has_twins || one->trip == next->trip);
}

void ptx_close_accesses(struct ptx_run *run, struct ptx_thread *thread)
{
    struct ptx_log *log = run->log;
    if (!thread->open.count)
        return;
    struct ptx_event *event = &log->events.items[thread->open_event];
    event->low = log->accesses.count;
    array_sort(&thread->open, compare_accesses);
    array_each(access, &thread->open) {
        struct ptx_access *last =
            log->accesses.count > event->low ? &array_last(&log->accesses) : NULL;
        if (!last || !can_merge(run->kernel, last, access))
            array_push(run->lasting, &log->accesses, *access);
        else if (access->high > last->high)
            last->high = access->high;
    }
    event->high = log->accesses.count;
    thread->open.count = 0;
}

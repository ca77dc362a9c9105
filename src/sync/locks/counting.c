/* Rules out a deadlock by counting, as with the siphons of a Petri net.
 *
 * At a standstill every queue has stopped at a wait or at its end, and all that it passed has taken
 * effect. So each level is its initial count plus what each queue has given less what it has taken.
 * Suppose that the queues are blocked on just some set of objects. If the levels of a subset must
 * add up to more than could block them all, wherever each queue has stopped, that cannot be.
 *
 *     free + full = 4 whenever producers are blocked on `free` and consumers on `full`
 */
#include "sync/locks/analysis.h"

/* Every set of the counted objects is tried, as a word with a bit for each. */
enum { MOST_COUNTED = 8, MOST_SETS = 1 << MOST_COUNTED, SETS_PER_UNIT = 16 };

/* A stop at a wait on a counted object has that object's number. */
enum { STOP_ELSEWHERE = MOST_COUNTED, STOP_KINDS };

#define NO_STOP INT64_MAX

/* For each kind of stop and each set: the least that one queue has added to the set's levels. */
struct balances {
    int64_t least[STOP_KINDS][MOST_SETS];
};

struct counting {
    const struct trace *trace;
    uint32_t *numbers; /* of the counted objects, from 1 */
    int count;
    unsigned relaxed;
    int64_t initial[MOST_COUNTED], largest_wait[MOST_COUNTED];
    struct balances *queues;
    int64_t work;
};

static bool holds(unsigned set, int member)
{
    return set >> member & 1;
}

/* False where there are too many. */
static bool count_object(struct counting *counting, const struct operation *wait, bool is_relaxed)
{
    const struct object *object = object_of(counting->trace, wait);
    uint32_t *number = &counting->numbers[wait->object];
    if (!*number && counting->count == MOST_COUNTED)
        return false;
    *number = *number ? *number : (uint32_t)++counting->count;
    counting->relaxed |= (unsigned)is_relaxed << (*number - 1);
    counting->initial[*number - 1] = object->kind == OBJECT_SEMAPHORE ? object->count : 0;
    if (wait->amount > counting->largest_wait[*number - 1])
        counting->largest_wait[*number - 1] = wait->amount;
    return true;
}

/* Every relaxed semaphore, and as many others as fit. No flag is signalled twice, so it adds up. */
static bool choose_objects(struct counting *counting, const bool *is_relaxed)
{
    array_each(op, &counting->trace->operations)
        if (op->kind == OP_WAIT && is_relaxed[op->object] && !count_object(counting, op, true))
            return false;
    array_each(op, &counting->trace->operations)
        if (op->kind == OP_WAIT && consumes(object_of(counting->trace, op)))
            count_object(counting, op, false);
    return true;
}

static void note_stop(struct counting *counting, int64_t *least, const int64_t *added)
{
    int64_t sums[MOST_SETS];
    sums[0] = 0;
    for (unsigned set = 1; set < 1U << counting->count; set++) {
        sums[set] = sums[set & (set - 1)] + added[__builtin_ctz(set)];
        least[set] = sums[set] < least[set] ? sums[set] : least[set];
    }
    counting->work += 1 + (1 << counting->count) / SETS_PER_UNIT;
}

static void walk_queue(struct counting *counting, uint32_t engine, struct balances *balances)
{
    const struct trace *trace = counting->trace;
    int64_t added[MOST_COUNTED] = {0};
    for (int stop = 0; stop < STOP_KINDS; stop++)
        for (unsigned set = 0; set < 1U << counting->count; set++)
            balances->least[stop][set] = NO_STOP;
    array_each(index, &trace->engines.items[engine].queue) {
        const struct operation *op = operation_at(trace, *index);
        uint32_t number = uses_level(op) ? counting->numbers[op->object] : 0;
        bool is_gated = op->gate != NONE && operation_at(trace, op->gate)->engine != engine;
        if (is_gated || (!has_end(op) && !number && op->kind != OP_DRAIN))
            note_stop(counting, balances->least[STOP_ELSEWHERE], added);
        if (!number)
            continue;
        const struct object *object = object_of(trace, op);
        if (op->kind == OP_WAIT) {
            note_stop(counting, balances->least[number - 1], added);
            added[number - 1] -= op->amount;
        } else {
            added[number - 1] += object->kind == OBJECT_FLAG ? object->count : op->amount;
        }
    }
    note_stop(counting, balances->least[STOP_ELSEWHERE], added);
}

/* The least that the levels of `subset` can add up to, where the queues are blocked on each of
 * `blocked` and on no other counted object. */
static int64_t least_total(const struct counting *counting, unsigned blocked, unsigned subset)
{
    int64_t total = 0, extra[MOST_COUNTED], largest_extra = 0;
    for (int object = 0; object < counting->count; object++) {
        total += holds(subset, object) ? counting->initial[object] : 0;
        extra[object] = NO_STOP;
    }
    for (size_t engine = 0; engine < counting->trace->engines.count; engine++) {
        const struct balances *queue = &counting->queues[engine];
        int64_t least = queue->least[STOP_ELSEWHERE][subset];
        for (int stop = 0; stop < counting->count; stop++)
            if (holds(blocked, stop) && queue->least[stop][subset] < least)
                least = queue->least[stop][subset];
        total += least;
        /* Some queue has stopped at each, though it may have added less at another place. */
        for (int stop = 0; stop < counting->count; stop++)
            if (queue->least[stop][subset] != NO_STOP &&
                queue->least[stop][subset] - least < extra[stop])
                extra[stop] = queue->least[stop][subset] - least;
    }
    for (int stop = 0; stop < counting->count; stop++)
        if (holds(blocked, stop) && extra[stop] > largest_extra)
            largest_extra = extra[stop];
    return total + largest_extra;
}

static bool is_ruled_out(struct counting *counting, unsigned blocked)
{
    for (unsigned subset = blocked; subset; subset = (subset - 1) & blocked) {
        int64_t most_that_blocks = 0;
        for (int object = 0; object < counting->count; object++)
            most_that_blocks += holds(subset, object) ? counting->largest_wait[object] - 1 : 0;
        counting->work += (int64_t)counting->trace->engines.count;
        if (least_total(counting, blocked, subset) > most_that_blocks)
            return true;
    }
    return false;
}

bool sync_counts_rule_out_deadlock(struct lock_analysis *analysis)
{
    const struct trace *trace = analysis->decision->trace;
    struct counting counting = {trace,
                                arena_array(analysis->arena, uint32_t, trace->objects.count)};
    /* A command in a collective may never finish, and hold back signals that have been passed. */
    if (trace->collective_instances.count || !choose_objects(&counting, analysis->is_relaxed))
        return false;
    counting.queues = arena_array(analysis->arena, struct balances, trace->engines.count);
    for (size_t engine = 0; engine < trace->engines.count; engine++)
        walk_queue(&counting, engine, &counting.queues[engine]);
    /* The relaxed trace cannot hang, so some queue would be blocked on a relaxed semaphore. */
    bool is_live = true;
    for (unsigned blocked = 1; is_live && blocked < 1U << counting.count; blocked++)
        is_live = !(blocked & counting.relaxed) || is_ruled_out(&counting, blocked);
    analysis->decision->budget -= counting.work;
    return is_live;
}

/* Passes alternate in direction, and each takes its order from the one before. */
#include "compile/scratchpad/machine/scheduling.h"

#include "compile/scratchpad/machine/allocate.h"
#include "compile/scratchpad/machine/order.h"

#include <string.h>
#include <sys/param.h>

/* For each operation. */
enum { WORK_OF_A_PASS = 2, WORK_WITH_A_LIMIT = 3, WORK_TO_ALLOCATE = 7 };
/* After a failure to allocate, the limit on live words falls by this part. */
enum { LOWERING_DIVISOR = 24, MOST_LOWERINGS = 6 };
enum {
    KEYS_IN_A_CYCLE = 4,
    MOST_NOISE = 40 * KEYS_IN_A_CYCLE,
    MOST_NOISE_AT_ENDS = 10 * KEYS_IN_A_CYCLE
};
/* On average, between two attempts to improve a ramp, and between two fresh ones. */
enum { STEPS_FOR_A_RAMP = 10, STEPS_FOR_A_NEW_RAMP = 32 };
/* In cycles: how much longer than the best a schedule may get before the walk goes back, and how
 * far in from either end the ends reach. */
enum { MOST_STRAYING = 6, MOST_REACH = 100 };

static void run_pass(struct scheduling *scheduling, bool backwards)
{
    scheduling->settings->backwards = backwards;
    scheduler_run(scheduling->scheduler, scheduling->order, *scheduling->settings,
                  &scheduling->current);
    scheduling->work +=
        (int64_t)(scheduling->settings->limits_live ? WORK_WITH_A_LIMIT : WORK_OF_A_PASS) *
        scheduling->graph->task_count;
}

/* Keeps a schedule if it is shorter and fits. Returns false where it does not fit. */
static bool keep_if_shorter(struct scheduling *scheduling, const struct schedule *schedule)
{
    if (schedule->cycles >= scheduling->best.cycles)
        return true;
    scheduling->work += WORK_TO_ALLOCATE * scheduling->graph->task_count;
    bool fits =
        allocate_scratch(scheduling->code, scheduling->engines, schedule, scheduling->addresses);
    if (fits)
        schedule_copy(scheduling->arena, &scheduling->best, schedule, scheduling->graph);
    return fits;
}

/* Far below the size of scratch the fault is the order's, and a lower limit would not help. */
static void lower_live_limit(struct scheduling *scheduling)
{
    struct pass_settings *settings = scheduling->settings;
    if (settings->limits_live &&
        3 * settings->most_live > 2 * (uint32_t)scheduling->engines->machine->scratch_words)
        settings->most_live -= MAX(settings->most_live / LOWERING_DIVISOR, 1);
    settings->limits_live = true;
}

struct scheduling scheduling_create(struct arena *arena, const struct code *code,
                                    const struct graph *graph, const struct engines *engines,
                                    struct pass_settings *settings)
{
    struct scheduling scheduling = {arena,
                                    engines,
                                    code,
                                    graph,
                                    settings,
                                    scheduler_create(arena, code, graph, engines),
                                    arena_array(arena, uint32_t, graph->task_count),
                                    arena_array(arena, uint32_t, graph->task_count),
                                    schedule_create(arena, graph),
                                    schedule_create(arena, graph),
                                    schedule_create(arena, graph),
                                    .addresses = arena_array(arena, uint32_t, code->blocks.count)};
    scheduling.shortest.cycles = scheduling.best.cycles = NO_SCHEDULE;
    return scheduling;
}

void scheduling_adopt(struct scheduling *scheduling, const struct scheduling *other)
{
    schedule_copy(scheduling->arena, &scheduling->best, &other->best, scheduling->graph);
    schedule_copy(scheduling->arena, &scheduling->current, &other->best, scheduling->graph);
    memcpy(scheduling->addresses, other->addresses,
           scheduling->code->blocks.count * sizeof *scheduling->addresses);
}

/* Tasks within `reach` cycles of either end are put off by up to `size` keys. */
struct noise {
    uint32_t size, reach;
};

/* The tasks in an order of their dependencies, in the direction of a pass. */
static uint32_t task_at(const struct graph *graph, uint32_t position, bool backwards)
{
    return graph->order[backwards ? graph->task_count - 1 - position : position];
}

/* A counting sort, which keeps tasks of one key in the order of their dependencies. */
static void order_by_keys(struct scheduling *scheduling, uint32_t most_key, bool backwards)
{
    struct arena *arena = arena_create();
    uint32_t count = scheduling->graph->task_count;
    uint32_t *starts = arena_array(arena, uint32_t, most_key + 2);
    for (uint32_t task = 0; task < count; task++)
        starts[scheduling->keys[task] + 1]++;
    for (uint32_t key = 0; key < most_key; key++)
        starts[key + 1] += starts[key];
    for (uint32_t position = 0; position < count; position++) {
        uint32_t task = task_at(scheduling->graph, position, backwards);
        scheduling->order[starts[scheduling->keys[task]]++] = task;
    }
    arena_destroy(arena);
}

/* Orders the tasks by when they ran, seen from the end that the next pass starts at. */
static void reorder(struct scheduling *scheduling, const struct schedule *schedule, bool backwards,
                    struct noise noise, struct random *random)
{
    const struct graph *graph = scheduling->graph;
    const struct graph_adjacency *waits = backwards ? &graph->successors : &graph->predecessors;
    const struct graph_adjacency *feeds = backwards ? &graph->predecessors : &graph->successors;
    uint32_t cycles = schedule->cycles, most_key = 0;
    for (uint32_t position = 0; position < graph->task_count; position++) {
        uint32_t task = task_at(graph, position, backwards), first = schedule->first[task];
        uint32_t key =
            KEYS_IN_A_CYCLE * (backwards ? cycles - MIN(cycles, schedule->last[task]) : first);
        if (MIN(first, cycles - first) < noise.reach)
            key += random_below(random, noise.size + 1);
        /* A task that nothing waits for only gives scratch back, so it goes as early as it can. */
        if (graph_degree(feeds, task) == 0)
            key = 0;
        graph_each_edge(edge, waits, task)
            key = MAX(key, scheduling->keys[edge->task]);
        scheduling->keys[task] = key;
        most_key = MAX(most_key, key);
    }
    order_by_keys(scheduling, most_key, backwards);
}

/* A pass forwards loads things long before they are wanted, and one backwards puts them off. That
 * often frees enough, and costs less than a limit on live words does. */
static bool fits_backwards(struct scheduling *scheduling, const struct schedule *schedule)
{
    if (scheduling->settings->limits_live || scheduling->settings->one_at_a_time)
        return false;
    reorder(scheduling, schedule, true, (struct noise){0}, &(struct random){0});
    run_pass(scheduling, true);
    return keep_if_shorter(scheduling, &scheduling->current);
}

void scheduling_start(struct scheduling *scheduling, const uint32_t *order)
{
    for (int lowerings = 0; lowerings <= MOST_LOWERINGS; lowerings++) {
        memcpy(scheduling->order, order, scheduling->graph->task_count * sizeof *order);
        run_pass(scheduling, false);
        if (keep_if_shorter(scheduling, &scheduling->current) ||
            scheduling_is_hopeless(scheduling) || fits_backwards(scheduling, &scheduling->current))
            break;
        lower_live_limit(scheduling);
    }
}

/* Mostly starts the pass with the ramp that it has, and now and then works on that. */
static void use_ramp(struct scheduling *scheduling, bool backwards, struct random *random)
{
    struct ramp *ramp = &scheduling->ramps[backwards];
    if (random_below(random, backwards ? 2 : 5) == 0)
        return;
    bool starts_again = !ramp->count || random_below(random, STEPS_FOR_A_NEW_RAMP) == 0;
    if (!starts_again)
        ramp_apply(ramp, scheduling->graph, scheduling->order);
    scheduling->settings->backwards = backwards;
    if (starts_again || random_below(random, STEPS_FOR_A_RAMP) == 0)
        scheduling->work +=
            ramp_fill(ramp, scheduling->scheduler, scheduling->graph, scheduling->order,
                      *scheduling->settings, &scheduling->current, random);
}

/* Returns false where the last schedule was shorter and did not fit. While everything has fitted,
 * only the shortest of several steps is allocated. */
static bool take_step(struct scheduling *scheduling, bool ends_only, struct random *random)
{
    struct schedule *current = &scheduling->current, *shortest = &scheduling->shortest;
    const struct schedule *base =
        shortest->cycles <= scheduling->best.cycles ? shortest : &scheduling->best;
    bool has_strayed = current->cycles > (uint64_t)base->cycles + (ends_only ? 0 : MOST_STRAYING),
         fits = true;
    struct noise noise = {
        random_below(random, random_below(random, ends_only ? MOST_NOISE_AT_ENDS : MOST_NOISE) + 1),
        ends_only ? random_below(random, MOST_REACH) : UINT32_MAX};
    for (int backwards = 1; backwards >= 0; backwards--) {
        reorder(scheduling, backwards && has_strayed ? base : current, backwards, noise, random);
        if (ends_only)
            use_ramp(scheduling, backwards, random);
        run_pass(scheduling, backwards);
        if (scheduling->settings->limits_live)
            fits = keep_if_shorter(scheduling, current);
        else if (current->cycles <= MIN(shortest->cycles, scheduling->best.cycles))
            schedule_copy(scheduling->arena, shortest, current, scheduling->graph);
    }
    return fits;
}

void scheduling_improve(struct scheduling *scheduling, int steps, bool ends_only,
                        struct random *random)
{
    for (int step = 0; step < steps; step++) {
        if (take_step(scheduling, ends_only, random))
            continue;
        lower_live_limit(scheduling);
        if (scheduling->best.cycles != NO_SCHEDULE && random_below(random, 2))
            schedule_copy(scheduling->arena, &scheduling->current, &scheduling->best,
                          scheduling->graph);
    }
    if (keep_if_shorter(scheduling, &scheduling->shortest))
        return;
    if (!fits_backwards(scheduling, &scheduling->shortest))
        lower_live_limit(scheduling);
    scheduling->shortest.cycles = NO_SCHEDULE;
}

void scheduling_follow(struct scheduling *scheduling, const struct schedule *earlier)
{
    uint32_t most_live = scheduling->settings->most_live;
    reorder(scheduling, earlier, false, (struct noise){0}, &(struct random){0});
    scheduling_start(scheduling,
                     arena_copy(scheduling->arena, scheduling->order, scheduling->graph->task_count,
                                sizeof *scheduling->order));
    if (scheduling->best.cycles != NO_SCHEDULE)
        return;
    scheduling->settings->most_live = most_live;
    scheduling_start(
        scheduling,
        order_staggered(scheduling->arena, scheduling->code, scheduling->graph,
                        (struct stagger){MAX(earlier->cycles, scheduling->graph->task_count), 1}));
}

/* Each interval from the bound up is tried with each unrolling, until none could cost less than the
 * best so far. The cost counts the prologue, the guard and the trips that are left over, so a short
 * loop may take a longer interval for the sake of fewer stages. */
#include "compile/code/interval_search.h"

#include "compile/code/passes.h"

#include <math.h>
#include <sys/param.h>

enum {
    MOST_UNROLL = 4,
    LOOP_CYCLES = 2,  /* to set a loop up, and for the packets that its edges leave part empty */
    GUARD_CYCLES = 3, /* to choose between a pipeline and the loop as it was */

    NODES_TO_PLACE = 3000, /* for each interval and unrolling: a smaller body has more trials */
    NODES_OF_ESTIMATE = 400,
    NODES_OF_OVERHEAD = 50,
    FEWEST_ANNEALED = 24, /* operations: fewer are placed as well as they can be */
    WORK_FOR_A_NODE = 500000,
    MOST_WORK = 50000000, /* of one annealing */
    MOST_WORK_IN_ALL = 8 * MOST_WORK,
    INTERVAL_PRECISION = 32, /* intervals that differ by less than one part in so many are alike */
};

/* What one more operation in the code is worth. */
static const double CYCLES_FOR_AN_OPERATION = 0.02;

struct known_pipeline {
    struct schedule schedule; /* of no length if none was better than the loop as it is */
    uint32_t interval, unroll, crowded_interval;
};

/* The search is slow, and each attempt at a function meets the same loops. */
struct pipelines {
    struct map by_source;
    ARRAY(struct known_pipeline) known;
    uint32_t work; /* that annealing has been given */
};

double loop_cost(const struct search *search, double cycles, double copies)
{
    return cycles * search->frequency +
           copies * search->body.operations.count * CYCLES_FOR_AN_OPERATION;
}

static double pipeline_cost(const struct search *search, const struct pipeline *pipeline,
                            uint32_t length)
{
    const struct loop *loop = search->loop;
    uint32_t copies = pipeline->prologue_steps + pipeline->unroll;
    double trips = loop->expected_trips;
    if (copies == 1)
        return loop_cost(search, trips * pipeline->interval + LOOP_CYCLES, 1);
    if (copies * search->body.operations.count > MOST_EXPANDED ||
        (is_count_known(loop) ? copies + pipeline->unroll : copies) > loop->most_trips)
        return INFINITY;
    double cycles = (trips - 1) * pipeline->interval + length + LOOP_CYCLES;
    if (!leaves_trips(loop, pipeline))
        return loop_cost(search, cycles + (loop->least_trips < copies), copies);
    double rest = trips < copies ? trips : (pipeline->unroll - 1) / 2.0;
    cycles += GUARD_CYCLES + rest * ((double)search->straight.length - pipeline->interval);
    return loop_cost(search, cycles, copies + 1);
}

static int compare_keys(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Within a cycle the older trip goes first. Returns whether the registers suffice. */
static bool order_kernel(const struct search *search, struct pipeline *pipeline)
{
    struct arena *arena = search->body.function->arena;
    uint32_t count = search->graph.count;
    uint64_t *keys = arena_array(arena, uint64_t, count);
    for (uint32_t node = 0; node < count; node++) {
        uint64_t cycle = pipeline->cycles[node] % pipeline->interval;
        uint64_t age = pipeline->stages - pipeline->cycles[node] / pipeline->interval;
        keys[node] = (cycle * (pipeline->stages + 1) + age) * count + node;
    }
    sort_items(keys, count, sizeof *keys, compare_keys);
    pipeline->order = arena_array(arena, uint32_t, count);
    uint32_t *positions = arena_array(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t node = pipeline->order[i] = keys[i] % count;
        positions[node] = pipeline->cycles[node] / pipeline->interval * count + i;
    }
    return kernel_fits(&search->body, positions);
}

/* Keeps the schedule if it is the best yet. Returns false if there is none, or no room for it. */
static bool consider(struct search *search, struct schedule schedule, uint32_t interval,
                     uint32_t unroll)
{
    const struct loop *loop = search->loop;
    if (!schedule.length)
        return false;
    uint32_t stages = (schedule.length + interval - 1) / interval;
    struct pipeline pipeline = {interval, stages, unroll, stages - 1, schedule.cycles};
    if (is_count_known(loop) && loop->least_trips >= stages)
        pipeline.prologue_steps += (loop->least_trips - (stages - 1)) % unroll;
    double cost = pipeline_cost(search, &pipeline, schedule.length);
    if (cost >= search->best_cost)
        return true;
    if (!order_kernel(search, &pipeline)) {
        search->crowded_interval = MIN(search->crowded_interval, interval);
        return false;
    }
    search->best = pipeline;
    search->best_length = schedule.length;
    search->best_cost = cost;
    return true;
}

static bool could_gain(const struct search *search, uint32_t interval, uint32_t unroll)
{
    return pipeline_cost(search, &(struct pipeline){interval, 1, unroll}, interval) <
           search->best_cost;
}

static void search_by_placing(struct search *search)
{
    struct function *function = search->body.function;
    unsigned nodes = function->is_estimate ? NODES_OF_ESTIMATE : NODES_TO_PLACE;
    unsigned trials = MAX(2, nodes / (search->graph.count + NODES_OF_OVERHEAD));
    /* The steps grow with the distance from the bound. */
    for (uint32_t interval = search->bound; interval <= search->straight.length;
         interval += 1 + (interval - search->bound) / 3 + interval / INTERVAL_PRECISION) {
        for (uint32_t unroll = 1; unroll <= MOST_UNROLL; unroll++) {
            if (!is_count_known(search->loop) && unroll & (unroll - 1))
                continue;
            for (unsigned trial = 0; trial < trials && could_gain(search, interval, unroll);
                 trial++)
                consider(search,
                         schedule_modulo(function->arena, &search->graph, interval, unroll, trial),
                         interval, unroll);
        }
    }
}

/* Bisects the intervals between the bound and the best so far. */
static void search_by_annealing(struct search *search)
{
    struct function *function = search->body.function;
    uint32_t bound = search->bound;
    int room[MOST_FILES];
    find_room(&search->body, room);
    uint32_t reached = search->best.interval ? search->best.interval : search->straight.length;
    uint32_t work = MIN(WORK_FOR_A_NODE * search->graph.count, MOST_WORK);
    while (bound + reached / INTERVAL_PRECISION < reached && could_gain(search, bound, 1) &&
           function->pipelines->work < MOST_WORK_IN_ALL) {
        function->pipelines->work += work;
        uint32_t interval = (bound + reached - 1) / 2;
        struct schedule schedule = schedule_by_annealing(function->arena, &search->graph,
                                                         search->straight, interval, 1, room, work);
        if (consider(search, schedule, interval, 1))
            reached = interval;
        else
            bound = interval + 1;
    }
}

static void search_anew(struct search *search)
{
    struct function *function = search->body.function;
    uint32_t *positions = arena_array(function->arena, uint32_t, search->graph.count);
    for (uint32_t node = 0; node < search->graph.count; node++)
        positions[node] = node;
    /* Trips that overlap need no fewer registers than one by itself. */
    if (!kernel_fits(&search->body, positions)) {
        search->crowded_interval = search->bound;
        return;
    }
    search_by_placing(search);
    if (!function->is_estimate && search->graph.count >= FEWEST_ANNEALED)
        search_by_annealing(search);
}

struct pipelines *new_pipelines(struct arena *arena)
{
    return arena_copy(arena, &(struct pipelines){{arena}}, 1, sizeof(struct pipelines));
}

void search_intervals(struct search *search)
{
    struct pipelines *pipelines = search->body.function->pipelines;
    struct arena *arena = pipelines->by_source.arena;
    uint32_t index = map_get(&pipelines->by_source, (uintptr_t)search->loop->source);
    if (index != MAP_ABSENT) {
        struct known_pipeline known = pipelines->known.items[index];
        search->crowded_interval = known.crowded_interval;
        if (!known.schedule.length ||
            consider(search, known.schedule, known.interval, known.unroll))
            return;
    }
    search_anew(search);
    struct pipeline best = search->best;
    if (best.cycles)
        best.cycles = arena_copy(arena, best.cycles, search->graph.count, sizeof *best.cycles);
    map_put(&pipelines->by_source, (uintptr_t)search->loop->source, pipelines->known.count);
    array_push(arena, &pipelines->known,
               (struct known_pipeline){{best.cycles, search->best_length},
                                       best.interval,
                                       best.unroll,
                                       search->crowded_interval});
}

struct search start_search(struct function *function, const struct loop *loop, double frequency,
                           struct loop_summary *summary)
{
    struct arena *arena = function->arena;
    struct search search = {loop, frequency, isolated_loop_body(function, loop),
                            .crowded_interval = UINT32_MAX};
    search.graph = loop_dependences(&search.body);
    search.straight = schedule_straight(arena, &search.graph, function->limits, 2);
    /* It may stall as it goes round, and a schedule modulo its length would not. */
    search.best_cost =
        loop_cost(&search, loop->expected_trips * (search.straight.length + 0.5) + LOOP_CYCLES, 1);

    unsigned busiest;
    summary->resource_bound = resource_bound(&search.graph, &busiest);
    summary->busiest_resource = function->machine->resources.items[busiest];
    summary->recurrence_bound = recurrence_bound(arena, &search.graph);
    search.bound = MAX(summary->resource_bound, summary->recurrence_bound);
    return search;
}

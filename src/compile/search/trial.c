/* Schedules one candidate, and improves the schedule by alternating passes. */
#include "compile/search/trial.h"

#include "compile/machine/allocate.h"
#include "compile/machine/bound.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* What other steps cost for each operation, against one pass of scheduling. */
enum { WORK_TO_LOWER = 8, WORK_TO_SPILL = 6, WORK_TO_ALLOCATE = 4 };
/* After a failure to allocate, the limit on live words falls by this part. */
enum { SQUEEZE_DIVISOR = 24, MOST_SQUEEZES = 5 };
enum { KEYS_IN_A_CYCLE = 4, MOST_NOISE = 25 * KEYS_IN_A_CYCLE };
/* In cycles: how much longer than the best a schedule may get before the walk goes back, and how
 * far in from either end the ends reach. */
enum { MOST_STRAYING = 6, MOST_REACH = 100 };

static struct code *spill(const struct pass_context *context, const struct engines *engines,
                          struct code *code, const struct candidate *candidate)
{
    struct arena *arena = arena_create();
    const struct graph *graph = code_dependencies(arena, code, engines);
    struct code *spilled =
        graph ? code_spill(context, code, order_staggered(arena, code, graph, candidate->stagger),
                           candidate->spill_budget)
              : NULL;
    arena_destroy(arena);
    code_destroy(code);
    return spilled;
}

static uint32_t count_constants(const struct code *code)
{
    uint32_t count = 0;
    array_each(operation, &code->operations)
        count += operation->opcode == VLIW_CONST;
    return count;
}

struct code *trial_lower(const struct model *model, const struct pass_context *context,
                         const struct candidate *candidate, int64_t *work)
{
    struct arena *arena = arena_create();
    struct plan plan;
    struct pass_context own = *context;
    /* A run of windows is too wide to be spilled. */
    own.disabled |= candidate->spill_budget ? 1U << PASS_WINDOWS : 0;
    struct ir *ir = isinf(model_balance(model, arena, &candidate->draft, &plan))
                        ? NULL
                        : plan_lower(&own, model->survey.ir, &plan);
    struct code *code = ir ? code_select(&own, ir, &plan) : NULL;
    ir_destroy(ir);
    arena_destroy(arena);
    *work +=
        WORK_TO_LOWER * (int64_t)(code ? code->operations.count : model->survey.ir->nodes.count);
    if (code && candidate->spill_budget) {
        *work += WORK_TO_SPILL * (int64_t)code->operations.count;
        uint32_t before = count_constants(code);
        code = spill(&own, model->engines, code, candidate);
        /* Each reload has an address, and the engine that loads has no time for those. */
        if (code && pass_enabled(context, PASS_CONSTANTS))
            plan.derived_constants += count_constants(code) - before;
    }
    if (code)
        code_derive_constants(&own, code, plan.derived_constants);
    return code;
}

static void run_pass(struct trial *trial, bool backwards)
{
    const struct candidate *candidate = &trial->candidate;
    scheduler_run(trial->scheduler, trial->order,
                  (struct pass_settings){backwards, candidate->one_at_a_time,
                                         candidate->prefers_lanes, candidate->most_live},
                  &trial->current);
    trial->work += trial->graph->task_count;
}

/* Keeps the current schedule if it is shorter and fits. Returns false where it does not fit. */
static bool keep_if_shorter(struct trial *trial)
{
    if (trial->current.cycles >= trial->best.cycles)
        return true;
    trial->work += WORK_TO_ALLOCATE * trial->graph->task_count;
    bool fits = allocate_scratch(trial->code, trial->engines, &trial->current, trial->addresses);
    if (fits)
        schedule_copy(trial->arena, &trial->best, &trial->current, trial->graph);
    return fits;
}

/* Far below the size of scratch the fault is the order's, and a lower limit would not help. */
static void squeeze(struct trial *trial)
{
    uint32_t *most_live = &trial->candidate.most_live;
    if (3 * *most_live > 2 * (uint32_t)trial->engines->machine->scratch_words)
        *most_live -= *most_live / SQUEEZE_DIVISOR;
}

/* Takes over the code. */
static struct trial *prepare(const struct model *model, const struct candidate *candidate,
                             const struct engines *engines, struct code *code)
{
    struct arena *arena = arena_create();
    struct trial *trial = arena_new(arena, struct trial);
    *trial = (struct trial){arena, engines, *candidate, code};
    trial->candidate.draft = draft_copy(model, arena, &candidate->draft);
    const struct graph *graph = trial->graph =
        code ? code_dependencies(arena, code, engines) : NULL;
    if (graph) {
        trial->load = code_load(code, engines);
        trial->scheduler = scheduler_create(arena, code, graph, engines);
        trial->order = arena_array(arena, uint32_t, graph->task_count);
        trial->keys = arena_array(arena, uint32_t, graph->task_count);
        trial->addresses = arena_array(arena, uint32_t, code->blocks.count);
        trial->current = schedule_create(arena, graph);
        trial->best = schedule_create(arena, graph);
    }
    trial->best.cycles = NO_SCHEDULE;
    return trial;
}

static void schedule_until_it_fits(struct trial *trial)
{
    for (int squeezes = 0; squeezes <= MOST_SQUEEZES; squeezes++) {
        run_pass(trial, false);
        if (keep_if_shorter(trial))
            break;
        squeeze(trial);
    }
}

struct trial *trial_create(const struct model *model, const struct candidate *candidate)
{
    int64_t work = 0;
    struct trial *trial = prepare(model, candidate, model->engines,
                                  trial_lower(model, model->context, candidate, &work));
    trial->work = work;
    if (!trial->graph)
        return trial;
    trial->order =
        candidate->spill_budget
            ? order_as_written(trial->arena, trial->code, trial->graph)
            : order_staggered(trial->arena, trial->code, trial->graph, candidate->stagger);
    schedule_until_it_fits(trial);
    return trial;
}

struct trial *trial_clone(const struct model *model, const struct trial *original,
                          const struct engines *engines)
{
    struct trial *trial = prepare(model, &original->candidate, engines, code_copy(original->code));
    uint32_t scratch = engines->machine->scratch_words,
             before = original->engines->machine->scratch_words;
    if (scratch >= before) {
        schedule_copy(trial->arena, &trial->best, &original->best, trial->graph);
        memcpy(trial->addresses, original->addresses,
               trial->code->blocks.count * sizeof *trial->addresses);
    }
    trial->candidate.most_live = (uint64_t)trial->candidate.most_live * scratch / before;
    schedule_copy(trial->arena, &trial->current, &original->best, trial->graph);
    return trial;
}

void trial_destroy(struct trial *trial)
{
    if (!trial)
        return;
    code_destroy(trial->code);
    arena_destroy(trial->arena);
}

/* Tasks within `reach` cycles of either end are put off by up to `size` keys. */
struct noise {
    uint32_t size, reach;
};

/* Orders the tasks by when they ran, seen from the end that the next pass starts at. */
static void reorder(struct trial *trial, const struct schedule *schedule, bool backwards,
                    struct noise noise, struct random *random)
{
    const struct graph *graph = trial->graph;
    const struct graph_adjacency *waits = backwards ? &graph->successors : &graph->predecessors;
    const struct graph_adjacency *feeds = backwards ? &graph->predecessors : &graph->successors;
    uint32_t count = graph->task_count, *keys = trial->keys, most = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t task = graph->order[backwards ? count - 1 - at : at];
        uint32_t key = KEYS_IN_A_CYCLE *
                       (backwards ? schedule->cycles - MIN(schedule->cycles, schedule->last[task])
                                  : schedule->first[task]);
        if (MIN(schedule->first[task], schedule->cycles - schedule->first[task]) < noise.reach)
            key += random_below(random, noise.size + 1);
        /* A task that nothing waits for only gives scratch back, so it goes as early as it can. */
        key = graph_degree(feeds, task) ? key : 0;
        graph_each_edge(edge, waits, task)
            key = MAX(key, keys[edge->task]);
        most = MAX(most, keys[task] = key);
    }
    struct arena *arena = arena_create();
    uint32_t *starts = arena_array(arena, uint32_t, most + 2);
    for (uint32_t task = 0; task < count; task++)
        starts[keys[task] + 1]++;
    for (uint32_t key = 0; key < most; key++)
        starts[key + 1] += starts[key];
    for (uint32_t at = 0; at < count; at++) {
        uint32_t task = graph->order[backwards ? count - 1 - at : at];
        trial->order[starts[keys[task]]++] = task;
    }
    arena_destroy(arena);
}

void trial_improve(struct trial *trial, bool ends_only, struct random *random)
{
    bool has_strayed = trial->current.cycles > (uint64_t)trial->best.cycles + MOST_STRAYING;
    struct noise noise = {random_below(random, random_below(random, MOST_NOISE) + 1),
                          ends_only ? random_below(random, MOST_REACH) : UINT32_MAX};
    reorder(trial, has_strayed ? &trial->best : &trial->current, true, noise, random);
    run_pass(trial, true);
    keep_if_shorter(trial);
    reorder(trial, &trial->current, false, noise, random);
    run_pass(trial, false);
    if (keep_if_shorter(trial))
        return;
    squeeze(trial);
    if (trial->best.cycles != NO_SCHEDULE && random_below(random, 2))
        schedule_copy(trial->arena, &trial->current, &trial->best, trial->graph);
}

void trial_reschedule(struct trial *trial)
{
    struct stagger wide = {2 * trial->current.cycles, 1};
    uint32_t most_live = trial->candidate.most_live;
    reorder(trial, &trial->current, false, (struct noise){0}, &(struct random){0});
    schedule_until_it_fits(trial);
    if (trial->best.cycles != NO_SCHEDULE)
        return;
    trial->candidate.most_live = most_live;
    trial->order = order_staggered(trial->arena, trial->code, trial->graph, wide);
    schedule_until_it_fits(trial);
}

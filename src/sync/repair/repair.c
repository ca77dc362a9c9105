/* `makespan sync`: strips a program, synchronises it, perhaps reorders it, and checks it. */
#include "sync/repair/repair.h"

#include "base/guard.h"
#include "sync/decide/decide.h"
#include "sync/repair/reorder.h"
#include "sync/repair/source.h"
#include "sync/report/check.h"

/* One plan's work is counted in isl's operations. */
enum {
    LEAST_PLAN_WORK = 300000,
    BUDGET_PER_PLAN_WORK = 40,
    USUAL_STATEMENTS = 100,
    LONG_LOOP_FACTOR = 2,
    LARGEST_SIZE = 4
};
enum { MORE_VALUES = 2, FURTHER_VALUES = 9, FURTHER_COUNT = 7, MOST_FURTHER_TRIPS = 100000 };

/* Sets the error too. From then on every result is meaningless. */
static bool is_cancelled(struct repair *repair)
{
    repair->is_cancelled |= !sync_may_continue(repair->options.control, repair->error);
    return repair->is_cancelled;
}

/* ---- One plan */

/* Which trip counts may be left at their declared values, where that makes the program affine. */
enum precision {
    PRECISION_BY_VALUES,
    PRECISION_BY_MORE_VALUES, /* small ones are special cases, from which no guard generalises */
    PRECISION_ALL_COUNTS,
    PRECISION_NONE
};

static double total_time(struct repair *repair, const struct program *program)
{
    double total = 0;
    array_each(setting, &repair->settings) {
        if (is_cancelled(repair))
            break;
        struct arena *arena = arena_create();
        makespan_error ignored;
        const struct trace *trace =
            sync_expand(arena, program, *setting, (struct expansion_options){0}, &ignored);
        if (trace)
            total += (double)sync_run(sync_machine_create(arena, trace, 0),
                                      &(struct run_plan){PACE_TIMED}, (struct observer){0});
        arena_destroy(arena);
    }
    return total;
}

static bool has_number_above(const struct expression *expression, int64_t most)
{
    bool found = expression && expression->number > most;
    for (size_t i = 0; expression && i < COUNT_OF(expression->operands); i++)
        found = found || has_number_above(expression->operands[i], most);
    return found;
}

/* Whether nothing else makes a loop long. A ring's depth is not such a count in `0..64 + depth`. */
static bool is_only_trip_count(const struct program *program, const struct parameter *count)
{
    int64_t most = 0;
    bool is_only = count->is_trip_count;
    array_each(value, &count->values)
        most = *value > most && *value < MOST_AMOUNT ? *value : most;
    array_each(other, &program->parameters)
        is_only &= other == count || !other->is_trip_count;
    array_each(statement, &program->statements)
        if ((*statement)->kind == STATEMENT_FOR)
            is_only &= !has_number_above((*statement)->range->high, LONG_LOOP_FACTOR * most);
    return is_only;
}

static struct model_request choose_counts(const struct repair *repair, struct result *result,
                                          enum precision precision)
{
    size_t width = result->bare->parameters.count;
    struct model_request request = {.least = repair->least,
                                    .ignores_sizes = true,
                                    .labels = result->labels,
                                    .ignores_versions = !repair->intent.threads_conflict};
    result->grows = arena_array(repair->arena, bool, width);
    result->is_depth = arena_array(repair->arena, bool, width);
    sync_choose_growing(result->bare, request, result->grows, result->is_depth);
    result->is_derived = !repair->keeps_own;
    for (size_t i = 0; i < width; i++) {
        bool is_count = result->bare->parameters.items[i].is_trip_count;
        bool is_only = is_only_trip_count(result->bare, &result->bare->parameters.items[i]);
        result->is_depth[i] &= is_count && !is_only;
        result->grows[i] |=
            is_count && !result->is_depth[i] && (precision >= PRECISION_ALL_COUNTS || is_only);
        result->is_derived &= !is_count || result->grows[i] || result->is_depth[i];
    }
    /* A command that joins a collective also waits for what no conflict shows. */
    array_each(statement, &result->bare->statements)
        result->is_derived &=
            (*statement)->kind != STATEMENT_COMMAND || !(*statement)->target.symbol;
    request.grows = result->grows;
    return request;
}

static struct solver *solver_for(const struct repair *repair)
{
    /* The relations hold a map for each pair of statements. */
    int64_t size = (int64_t)repair->intent.input->statements.count / USUAL_STATEMENTS + 1;
    int64_t work =
        repair->options.budget / BUDGET_PER_PLAN_WORK * (size < LARGEST_SIZE ? size : LARGEST_SIZE);
    return sync_solver_create(work > LEAST_PLAN_WORK ? work : LEAST_PLAN_WORK,
                              repair->options.control);
}

static void describe_plan(struct repair *repair, const struct plan *plan, struct result *result)
{
    result->is_inexact = plan->is_inexact;
    result->holds_back = plan->holds_back;
    result->most_ids = plan->most_ids;
    result->excess = plan->excess ? arena_string(repair->arena, plan->excess) : NULL;
    array_each(command, &plan->coarse)
        array_push(repair->arena, &result->coarse, *command);
    array_each(channel, &plan->channels)
        result->has_other_primitive |= (*channel)->primitive != repair->primitive;
}

/* A trip count that is left at a few values, and is no depth. */
static bool is_left_at_values(const struct result *result, size_t parameter)
{
    return result->bare->parameters.items[parameter].is_trip_count && !result->grows[parameter] &&
           !result->is_depth[parameter];
}

static bool is_by_values(const struct result *result)
{
    for (size_t i = 0; i < result->bare->parameters.count; i++)
        if (is_left_at_values(result, i))
            return true;
    return false;
}

static const struct program *with_more_values(struct arena *arena, const struct result *result)
{
    struct program *program = arena_copy(arena, result->bare, 1, sizeof *program);
    program->parameters.items =
        arena_copy(arena, program->parameters.items, program->parameters.count,
                   sizeof *program->parameters.items);
    for (size_t i = 0; i < program->parameters.count; i++) {
        struct parameter *parameter = &program->parameters.items[i], declared = *parameter;
        if (!is_left_at_values(result, i))
            continue;
        int64_t most = 1;
        *parameter = (struct parameter){declared.variable, .is_trip_count = true};
        array_each(value, &declared.values) {
            sync_add_value(arena, parameter, *value);
            most = *value > most && *value < MOST_AMOUNT ? *value : most;
        }
        for (int more = 1; more <= MORE_VALUES; more++)
            sync_add_value(arena, parameter, most + more);
    }
    return program;
}

/* Returns whether its text needs a variable that is not visible. */
static bool derive(struct repair *repair, struct plan_request request, enum precision precision,
                   struct result *result)
{
    *result =
        (struct result){result->bare, result->labels, .is_coarsest = precision == PRECISION_NONE};
    request.model = choose_counts(repair, result, precision);
    request.is_coarsest = result->is_coarsest;
    const struct program *program = precision == PRECISION_BY_MORE_VALUES
                                        ? with_more_values(repair->arena, result)
                                        : result->bare;
    struct solver *solver = solver_for(repair);
    control_progress(repair->options.control, "deriving the synchronisation");
    struct plan *plan = sync_plan(sync_model_create(solver, program, request.model), &request);
    makespan_error cause = {0};
    if (sync_solver_failed(solver) && !result->is_coarsest) {
        result->obstacle = "the derivation ran out of work";
    } else if (plan->obstacle) {
        result->obstacle = plan->obstacle;
    } else {
        const char *name = arena_format(repair->arena, "%s (rewritten)", result->bare->path);
        result->program = sync_parse(repair->arena, name, sync_emit(repair->arena, plan), &cause);
        result->obstacle =
            result->program
                ? NULL
                : arena_format(repair->arena, "its waits cannot be written: %s", cause.message);
        describe_plan(repair, plan, result);
    }
    bool is_hidden = plan->writer.needs_hidden_variable;
    sync_solver_destroy(solver);
    return is_hidden;
}

/* A guard or a size may need a parameter that is declared after it, or a hidden variable. */
static void derive_visibly(struct repair *repair, struct plan_request request,
                           enum precision precision, struct result *result)
{
    static const char *(*const rewrites[])(struct arena *, const struct program *) = {
        sync_raise_parameters, sync_separate_names};
    bool is_hidden = derive(repair, request, precision, result);
    for (size_t i = 0; i < COUNT_OF(rewrites) && is_hidden; i++) {
        const char *text = rewrites[i](repair->arena, result->bare);
        makespan_error ignored; /* longer names may take a line past its limit */
        const struct program *bare =
            text_equal(text, result->bare->text)
                ? NULL
                : sync_parse(repair->arena, result->bare->path, text, &ignored);
        result->bare = bare ? bare : result->bare;
        is_hidden = !bare || derive(repair, request, precision, result);
    }
    if (is_hidden) {
        result->program = NULL;
        result->obstacle = "its waits need a variable that is not visible where they stand";
    }
}

/* ---- Checks at counts that are not declared */

/* A stale read is left out: it is then stale in the intended order too, which no wait mends. */
static bool runs_safely(const struct repair *repair, const struct result *result,
                        const int64_t *setting)
{
    struct arena *arena = arena_create();
    bool is_too_large = false;
    struct expansion_options options = {true, .most_trips = MOST_FURTHER_TRIPS,
                                        .is_too_large = &is_too_large};
    makespan_error ignored;
    struct trace *trace = sync_expand(arena, result->program, setting, options, &ignored);
    if (trace)
        trace->demands_versions = false;
    bool is_fine =
        trace ? !sync_decide(arena, trace, repair->options.budget, repair->options.control, ~0U)
                     ->faults
              : is_too_large || !sync_expand(arena, result->bare, setting, options, &ignored);
    arena_destroy(arena);
    return is_fine;
}

/* Guards that were derived at a few values of a trip count are written as if for all. That is kept
 * only where the checker bears it out at the next values. */
static bool holds_at_further_values(struct repair *repair, const struct result *result)
{
    const struct program *program = result->bare;
    size_t width = program->parameters.count;
    for (size_t i = 0; i < width; i++) {
        if (!is_left_at_values(result, i))
            continue;
        array_each(declared, &repair->settings) {
            int64_t *setting = arena_copy(repair->arena, *declared, width, sizeof *setting);
            for (int step = 0; step < FURTHER_VALUES && setting[i] < MOST_AMOUNT; step++) {
                setting[i]++;
                for (size_t other = 0; step == FURTHER_VALUES / 2 && other < width; other++)
                    setting[other] +=
                        result->grows[other] && setting[other] < MOST_AMOUNT ? FURTHER_COUNT : 0;
                if (is_cancelled(repair) || !runs_safely(repair, result, setting))
                    return false;
            }
        }
    }
    return true;
}

/* ---- Choosing among plans */

static struct result synchronise_as(struct repair *repair, struct result start,
                                    struct plan_request request)
{
    struct result result = start;
    const char *obstacle = NULL;
    for (enum precision precision = 0; precision <= PRECISION_NONE && !is_cancelled(repair);
         precision++) {
        if (precision > PRECISION_BY_VALUES && precision < PRECISION_NONE && !is_by_values(&result))
            continue; /* it would be the same again */
        result = start;
        derive_visibly(repair, request, precision, &result);
        if (result.program && (repair->keeps_own || holds_at_further_values(repair, &result))) {
            result.time = total_time(repair, result.program);
            return result;
        }
        obstacle = obstacle ? obstacle : result.obstacle;
    }
    result.obstacle = obstacle;
    return result;
}

/* With few ids, engines may take turns or meet, and either can be the faster. */
static struct result synchronise(struct repair *repair, const struct program *bare,
                                 const uint32_t *labels, int most_ids)
{
    struct plan_request request = {&repair->intent, .primitive = repair->primitive,
                                   .most_ids = most_ids, .keeps_own = repair->keeps_own};
    struct result start = {bare, labels}, result = synchronise_as(repair, start, request);
    if (!result.holds_back)
        return result;
    request.prefers_rendezvous = true;
    struct result other = synchronise_as(repair, start, request);
    bool is_plainer =
        other.program && other.time == result.time &&
        sync_count_synchronisation(other.program) < sync_count_synchronisation(result.program);
    return other.program && (other.time < result.time || is_plainer) ? other : result;
}

/* The program's own synchronisation stays, and gains only what is missing within a thread. */
static void keep_own(struct repair *repair)
{
    const struct program *input = repair->intent.input;
    repair->keeps_own = true;
    if (!repair->intent.is_safe) {
        repair->best = synchronise(repair, input, NULL, repair->options.ids);
        return;
    }
    repair->best =
        (struct result){input, .program = arena_copy(repair->arena, input, 1, sizeof *input),
                        .time = total_time(repair, input)};
}

static bool synchronise_in_order(struct repair *repair)
{
    const struct intent *intent = &repair->intent;
    makespan_error cause;
    const struct program *bare = sync_parse(repair->arena, intent->input->path,
                                            sync_strip(repair->arena, intent->input), &cause);
    if (!bare)
        return fail_internal(repair->error, "line %d of the stripped program: %s", cause.line,
                             cause.message);
    if (intent->threads_compete)
        keep_own(repair);
    else
        repair->best = synchronise(repair, bare, NULL, repair->options.ids);
    if (repair->best.program && !sync_keeps_intent(intent, repair->best.program))
        repair->best = (struct result){
            .obstacle = "no waits were found that keep the order which the input's own waits give"};
    if (is_cancelled(repair))
        return false;
    if (!repair->best.program && intent->is_safe && !repair->options.ids)
        keep_own(repair);
    return repair->best.program ||
           fail_at(repair->error, ((struct place){intent->input->path, 0, 0}), "%s",
                   repair->best.obstacle);
}

/* Keeps the new order only where it is faster once it is really synchronised. */
static void try_reordering(struct repair *repair)
{
    struct result original = repair->best;
    struct solver *solver = solver_for(repair);
    struct model_request request = choose_counts(repair, &original, PRECISION_ALL_COUNTS);
    index_list labels = {0};
    const char *text =
        sync_reorder(repair->arena, sync_model_create(solver, original.bare, request),
                     original.program, &repair->options, &labels);
    sync_solver_destroy(solver);
    /* A search that is cancelled still gives its best order, so the rest must run. */
    if (control_cancelled(repair->options.control))
        repair->options.control = NULL;
    makespan_error ignored;
    const struct program *bare =
        text_equal(text, original.bare->text)
            ? NULL
            : sync_parse(repair->arena, original.bare->path, text, &ignored);
    struct result moved =
        bare ? synchronise(repair, bare, labels.items, repair->options.ids) : (struct result){0};
    if (moved.program && moved.time < original.time)
        repair->best = moved;
    sync_tell_reordering(repair, original.time);
}

static bool check_result(struct repair *repair)
{
    makespan_verdict *verdict = repair->verdict;
    makespan_check_options options = {.budget = repair->options.budget,
                                      .control = repair->options.control};
    enum origin origin = repair->keeps_own         ? ORIGIN_USER
                         : repair->best.is_derived ? ORIGIN_DERIVED
                                                   : ORIGIN_SYNC;
    if (!sync_check_program(repair->arena, verdict, repair->best.program, &options, origin,
                            repair->error))
        return false;
    makespan_status status = makespan_verdict_status(verdict);
    if (status == MAKESPAN_OK)
        sync_tell_result(repair);
    else
        verdict_headline(
            verdict, "Nothing was written. %s",
            status == MAKESPAN_FAULT
                ? "A fault remains that keeping the order of the conflicts does not mend."
                : arena_string(repair->arena, makespan_verdict_text(verdict, "headline")));
    return true;
}

static bool read_input(struct repair *repair)
{
    const struct program *input = repair->intent.input;
    bool has_command = false;
    array_each(statement, &input->statements)
        has_command |= (*statement)->kind == STATEMENT_COMMAND;
    if (!has_command)
        return fail_at(repair->error, ((struct place){input->path, 0, 0}),
                       "there is no command to synchronise");
    /* A count that was declared large is still covered from 1. */
    repair->least = arena_array(repair->arena, int64_t, input->parameters.count);
    for (size_t i = 0; i < input->parameters.count; i++) {
        int64_t least = sync_least_value(&input->parameters.items[i]);
        repair->least[i] = least < 1 ? least : 1;
    }
    return sync_list_settings(repair->arena, input, &repair->settings, repair->error) &&
           sync_read_intent(repair->arena, &repair->intent, &repair->settings,
                            repair->options.budget, repair->error);
}

static bool run_repair(struct repair *repair)
{
    makespan_sync_options *options = &repair->options;
    if ((size_t)options->use > MAKESPAN_SEMAPHORE || options->ids < 0)
        return fail(
            repair->error,
            "the primitive must be a flag, an event or a semaphore, and the ids not negative");
    repair->primitive = (enum object_kind)options->use;
    options->budget = options->budget > 0 ? options->budget : SYNC_DEFAULT_BUDGET;
    verdict_option(repair->verdict, "use", "%s", sync_object_kinds[repair->primitive]);
    verdict_option(repair->verdict, "ids", options->ids ? "%d" : "any", options->ids);
    verdict_option(repair->verdict, "reorder", "%s", options->reorder ? "yes" : "no");
    if (!read_input(repair) || !synchronise_in_order(repair))
        return false;
    if (options->reorder && !(repair->keeps_own && repair->intent.is_safe))
        try_reordering(repair);
    if (options->ids && !repair->keeps_own) {
        struct result unlimited =
            loses_overlap(&repair->best)
                ? synchronise(repair, repair->best.bare, repair->best.labels, 0)
                : repair->best;
        if (unlimited.program)
            sync_tell_cost_of_ids(repair, &unlimited);
    }
    return !is_cancelled(repair) && check_result(repair);
}

makespan_verdict *makespan_sync_text(const char *name, const char *text,
                                     const makespan_sync_options *options, makespan_error *error)
{
    GUARD(error, NULL);
    struct repair repair = {arena_create(), options ? *options : (makespan_sync_options){0}, error,
                            verdict_create("sync", name)};
    repair.intent.control = repair.options.control;
    repair.intent.input = sync_parse(repair.arena, name, text, error);
    if (!repair.intent.input || !run_repair(&repair)) {
        makespan_verdict_free(repair.verdict);
        repair.verdict = NULL;
    }
    arena_destroy(repair.arena);
    return repair.verdict;
}

makespan_verdict *makespan_sync_file(const char *path, const makespan_sync_options *options,
                                     makespan_error *error)
{
    GUARD(error, NULL);
    struct arena *arena = arena_create();
    const char *text = sync_read_source(arena, path, error);
    makespan_verdict *verdict = text ? makespan_sync_text(path, text, options, error) : NULL;
    arena_destroy(arena);
    return verdict;
}

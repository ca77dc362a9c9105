/* `makespan sync`: strips a program, perhaps reorders it, synchronises it, and checks the result.
 */
#include "sync/repair/repair.h"

#include "sync/repair/plan.h"
#include "sync/repair/source.h"
#include "sync/report/report.h"

/* Whether two threads wait on one semaphore that starts above zero, as on a lock. */
static bool shares_a_lock(struct arena *arena, const struct trace *trace)
{
    uint32_t *users = arena_array(arena, uint32_t, trace->objects.count);
    array_each(op, &trace->operations) {
        uint32_t thread = engine_of(trace, op)->thread + 1;
        if (op->kind != OP_WAIT || object_of(trace, op)->kind != OBJECT_SEMAPHORE ||
            !object_of(trace, op)->count)
            continue;
        if (users[op->object] && users[op->object] != thread)
            return true;
        users[op->object] = thread;
    }
    return false;
}

static void inspect_threads(struct repair *repair, struct arena *arena, const struct trace *trace)
{
    struct request *request = &repair->request;
    const struct decision *decision = sync_decide(arena, trace, request->budget, request->control);
    repair->threads_conflict |= sync_find_shared(arena, trace) != NULL;
    repair->threads_compete |= shares_a_lock(arena, trace);
    request->meaning.trusts_waits &= is_safe(decision);
}

static bool inspect_input(struct repair *repair)
{
    bool has_command = false;
    array_each(statement, &repair->input->statements)
        has_command |= (*statement)->kind == STATEMENT_COMMAND;
    if (!has_command)
        return fail_at(repair->error, ((struct place){repair->input->path, 0, 0}),
                       "there is no command to synchronise");
    if (!sync_list_settings(repair->arena, repair->input, &repair->settings, repair->error))
        return false;
    array_each(setting, &repair->settings) {
        struct arena *arena = arena_create();
        const struct trace *trace = sync_expand(arena, repair->input, *setting,
                                                (struct expansion_options){0}, repair->error);
        if (trace && trace->threads.count > 1)
            inspect_threads(repair, arena, trace);
        arena_destroy(arena);
        if (!trace)
            return false;
    }
    return true;
}

static const struct program *parse_own(struct repair *repair, const char *name, const char *text)
{
    makespan_error cause;
    const struct program *program = sync_parse(repair->arena, name, text, &cause);
    if (!program)
        error_set(repair->error, MAKESPAN_INTERNAL, NOWHERE, "line %d of the rewritten program: %s",
                  cause.line, cause.message);
    return program;
}

static double total_time(const struct repair *repair, const struct program *program)
{
    double total = 0;
    array_each(setting, &repair->settings) {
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

static bool fulfil(struct repair *repair, const struct program *bare, const struct request *request,
                   struct version *version)
{
    *version = (struct version){bare};
    if (!bare || !sync_synthesise(repair->arena, bare, request, &version->synthesis, repair->error))
        return false;
    if (!version->synthesis.text)
        return true;
    const struct program *program = parse_own(repair, bare->path, version->synthesis.text);
    version->time = program ? total_time(repair, program) : 0;
    return program != NULL;
}

static bool make_version(struct repair *repair, const struct program *bare, int most_ids,
                         struct version *version)
{
    struct request request = repair->request;
    struct version other;
    request.most_ids = most_ids;
    request.wanted_ids = most_ids ? 0 : repair->options.ids;
    if (!fulfil(repair, bare, &request, version))
        return false;
    if (!version->synthesis.has_lockstep)
        return true;
    request.prefers_meeting = true;
    if (!fulfil(repair, bare, &request, &other))
        return false;
    if (other.synthesis.is_tested && (other.time < version->time || !version->synthesis.is_tested))
        *version = other;
    return true;
}

static bool make_first_version(struct repair *repair, bool keeps_own, struct version *version)
{
    struct meaning *meaning = &repair->request.meaning;
    meaning->keeps_own = keeps_own;
    return make_version(repair, keeps_own ? meaning->input : meaning->bare, repair->options.ids,
                        version);
}

/* Replaces `version` with that of `rewritten`, where that keeps more overlap. */
static bool try_rewritten(struct repair *repair, const struct program *rewritten, int most_ids,
                          struct version *version)
{
    struct version other;
    if (version->synthesis.is_tested && !version->synthesis.lacks_formula)
        return true;
    if (!make_version(repair, rewritten, most_ids, &other))
        return false;
    if (sync_keeps_more(&other.synthesis, &version->synthesis))
        *version = other;
    return true;
}

/* A guard or a size may need a parameter that is declared after it, or a hidden variable. */
static bool try_exposing_variables(struct repair *repair, int most_ids, struct version *version)
{
    static const char *(*const rewrites[])(struct arena *, const struct program *) = {
        sync_raise_parameters, sync_separate_names};
    const struct program *bare = version->bare;
    for (size_t i = 0; i < COUNT_OF(rewrites) && bare && !repair->request.meaning.keeps_own; i++) {
        const char *text = rewrites[i](repair->arena, bare);
        makespan_error ignored; /* longer names may take a line past its limit */
        if (text_equal(text, bare->text))
            continue;
        bare = sync_parse(repair->arena, bare->path, text, &ignored);
        if (bare && !try_rewritten(repair, bare, most_ids, version))
            return false;
    }
    return true;
}

/* The program's own synchronisation stays where its threads compete, or nothing can replace it. */
static bool synchronise(struct repair *repair)
{
    struct version other;
    if (!make_first_version(repair, repair->threads_compete, &repair->best) ||
        !try_exposing_variables(repair, repair->options.ids, &repair->best))
        return false;
    if (repair->best.synthesis.is_tested || !(repair->threads_compete || repair->threads_conflict))
        return true;
    if (!make_first_version(repair, !repair->threads_compete, &other))
        return false;
    if (other.synthesis.is_tested)
        repair->best = other;
    else
        repair->request.meaning.keeps_own = repair->threads_compete;
    return true;
}

/* Keeps the new order only where it is faster once it is really synchronised. */
static bool try_reordering(struct repair *repair)
{
    const struct program *bare = repair->best.bare;
    double time_before = repair->best.time;
    struct sampling sampling;
    struct version moved = {0};
    if (!sync_choose_samples(repair->arena, bare, &(struct curriculum){.is_thorough = true},
                             &sampling, repair->error))
        return false;
    const char *text =
        sync_reorder(repair->arena, bare, &repair->request.meaning, &sampling.to_learn,
                     repair->options.effort, repair->options.control);
    if (!text_equal(text, bare->text) &&
        !make_version(repair, parse_own(repair, bare->path, text), repair->options.ids, &moved))
        return false;
    if (moved.synthesis.is_tested && moved.time < time_before)
        repair->best = moved;
    sync_tell_reordering(repair, time_before);
    return true;
}

static bool weigh_ids(struct repair *repair)
{
    struct version unlimited;
    if (!make_version(repair, repair->best.bare, 0, &unlimited) ||
        !try_exposing_variables(repair, 0, &unlimited))
        return false;
    /* It may write longer guards, or lookups, and still fit. */
    if (unlimited.synthesis.most_ids <= repair->options.ids &&
        sync_keeps_more(&unlimited.synthesis, &repair->best.synthesis))
        repair->best = unlimited;
    if (unlimited.synthesis.is_tested)
        sync_tell_cost_of_ids(repair, &unlimited);
    return true;
}

static bool refuse_plan(struct repair *repair)
{
    const char *cause = !repair->threads_conflict
                            ? "no condition was found that tells the engines of an array apart; "
                              "give each its own name"
                        : repair->options.ids
                            ? "no waits between the threads were found that keep within the ids"
                            : "no exact waits between the threads were found; give their regions "
                              "versions, or issue them from one thread";
    return fail_at(repair->error, ((struct place){repair->input->path, 0, 0}), "%s", cause);
}

static bool check_result(struct repair *repair)
{
    makespan_verdict *verdict = repair->verdict;
    const struct synthesis *synthesis = &repair->best.synthesis;
    if (!synthesis->text)
        return refuse_plan(repair);
    const char *name = arena_format(repair->arena, "%s (rewritten)", repair->input->path);
    const struct program *program = parse_own(repair, name, synthesis->text);
    makespan_check_options options = {.budget = repair->options.budget,
                                      .control = repair->options.control};
    if (!program || !sync_check_program(repair->arena, verdict, program, &options,
                                        &synthesis->learned, repair->error))
        return false;
    makespan_status status = makespan_verdict_status(verdict);
    if (status == MAKESPAN_OK && synthesis->is_tested) {
        sync_tell_result(repair);
        return true;
    }
    verdict_set_status(verdict, status == MAKESPAN_OK ? MAKESPAN_UNDECIDED : status);
    verdict_headline(
        verdict, "Nothing was written: %s.",
        status == MAKESPAN_OK      ? "no version was found that stays safe at larger trip counts"
        : status == MAKESPAN_FAULT ? "a fault remains that keeping issue order does not mend"
                                   : "the budget ran out before the result was proved");
    return true;
}

static bool run_repair(struct repair *repair)
{
    static const enum object_kind primitives[] = {[MAKESPAN_FLAG] = OBJECT_FLAG,
                                                  [MAKESPAN_EVENT] = OBJECT_EVENT,
                                                  [MAKESPAN_SEMAPHORE] = OBJECT_SEMAPHORE};
    const makespan_sync_options *options = &repair->options;
    const struct program *input = repair->input;
    if ((size_t)options->use >= COUNT_OF(primitives) || options->ids < 0)
        return fail(
            repair->error,
            "the primitive must be a flag, an event or a semaphore, and the ids not negative");
    repair->request =
        (struct request){primitives[options->use], .meaning = {input, .trusts_waits = true},
                         .control = options->control,
                         .budget = options->budget > 0 ? options->budget : SYNC_DEFAULT_BUDGET};
    verdict_option(repair->verdict, "use", "%s", sync_object_kinds[repair->request.primitive]);
    verdict_option(repair->verdict, "ids", options->ids ? "%d" : "any", options->ids);
    verdict_option(repair->verdict, "reorder", "%s", options->reorder ? "yes" : "no");
    if (!inspect_input(repair))
        return false;
    repair->request.meaning.bare = parse_own(repair, input->path, sync_strip(repair->arena, input));
    if (!repair->request.meaning.bare || !synchronise(repair))
        return false;
    bool is_sound = repair->best.synthesis.is_tested;
    return (!is_sound || !options->reorder || try_reordering(repair)) &&
           (!is_sound || !options->ids || weigh_ids(repair)) && check_result(repair);
}

makespan_verdict *makespan_sync_text(const char *name, const char *text,
                                     const makespan_sync_options *options, makespan_error *error)
{
    struct repair repair = {arena_create(), options ? *options : (makespan_sync_options){0}, error,
                            verdict_create("sync", name)};
    repair.input = sync_parse(repair.arena, name, text, error);
    if (!repair.input || !run_repair(&repair)) {
        makespan_verdict_free(repair.verdict);
        repair.verdict = NULL;
    }
    arena_destroy(repair.arena);
    return repair.verdict;
}

makespan_verdict *makespan_sync_file(const char *path, const makespan_sync_options *options,
                                     makespan_error *error)
{
    struct arena *arena = arena_create();
    const char *text = sync_read_source(arena, path, error);
    makespan_verdict *verdict = text ? makespan_sync_text(path, text, options, error) : NULL;
    arena_destroy(arena);
    return verdict;
}

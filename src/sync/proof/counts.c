/* Proves each mode, and then checks the settings that the proof leaves open, from the least up.
 * All others are safe, so the first of these that fails is the least that does.
 *
 * The smallest settings are checked before that. Most faults show there, and a faulty program is
 * the dearest kind to reason about. */
#include "sync/proof/counts.h"

#include "base/control.h"
#include "sync/affine/extract.h"
#include "sync/decide/decide.h"
#include "sync/proof/proof.h"

#include <inttypes.h>
#include <isl/point.h>
#include <isl/val.h>
#include <stdlib.h>

/* A look past a closed range is unasked for, and gets less than an open range does. */
enum { BUDGET_PER_PROOF_WORK = 20, LEAST_PROOF_WORK = 400000, CLOSED_PROOF_SHARE = 4 };
/* In operations of the traces, over all modes. */
enum {
    BUDGET_PER_SEARCH_WORK = 200,
    CLOSED_SEARCH_WORK = 30000,
    FIRST_SEARCH_WORK = 30000,
    SETTING_WORK = 100
};
enum { BUDGET_PER_OPERATION = 50, MOST_TRIPS_TRIED = 1000000 };

struct explorer {
    struct arena *arena;
    const struct program *program;
    struct counts_request request;
    struct counts counts;
    struct solver *solver; /* of the proofs */
    int64_t search_work;   /* for each mode */
};

/* What a proof left, in isl's notation, which outlasts a solver that has run out of work. Each is a
 * set of [the sum of the counts, each parameter]. */
struct unproved {
    const char *all, *ill_formed, *cause;
};

static int64_t size_of(const struct explorer *explorer, const int64_t *setting)
{
    int64_t sum = 0;
    for (size_t i = 0; i < explorer->program->parameters.count; i++)
        sum += explorer->counts.grows[i] ? setting[i] : 0;
    return sum;
}

static bool keep_least(const struct explorer *explorer, const int64_t **least,
                       const int64_t *setting)
{
    bool is_less = !*least || size_of(explorer, setting) < size_of(explorer, *least);
    *least = is_less ? setting : *least;
    return is_less;
}

/* ---- The proof */

/* Every setting of a mode, as a relation from [] to its point. */
static const char *points_text(const struct explorer *explorer, const int64_t *mode)
{
    struct text names = {explorer->arena}, sum = {explorer->arena}, values = {explorer->arena},
                bounds = {explorer->arena};
    for (size_t i = 0; i < explorer->program->parameters.count; i++) {
        if (!explorer->counts.grows[i]) {
            text_format(&values, ", %" PRId64, mode[i]);
            continue;
        }
        text_format(&names, "%sp%zu", names.length ? ", " : "", i);
        text_format(&sum, " + p%zu", i);
        text_format(&values, ", p%zu", i);
        text_format(&bounds, " and p%zu >= %" PRId64, i, explorer->counts.least[i]);
    }
    return arena_format(explorer->arena, "[%s] -> { [] -> [0%s%s] : true%s }", text_string(&names),
                        text_string(&sum), text_string(&values), text_string(&bounds));
}

static const char *text_of_points(struct arena *arena, struct relation points, isl_set *settings)
{
    isl_map *map = isl_map_from_union_map(isl_union_map_copy(points.map));
    isl_set *set =
        isl_map_range(settings ? isl_map_intersect_params(map, isl_set_copy(settings)) : map);
    set = isl_set_project_out_all_params(set);
    char *text = isl_set_to_str(set);
    const char *copy = text ? arena_string(arena, text) : NULL;
    free(text);
    isl_set_free(set);
    return copy;
}

static const struct model *model_of(struct explorer *explorer, const int64_t *mode)
{
    struct counts *counts = &explorer->counts;
    const struct model *model =
        sync_model_create(explorer->solver, explorer->program,
                          (struct model_request){counts->grows, counts->least, mode});
    for (size_t i = 0; i < explorer->program->statements.count; i++)
        counts->runs[i] |= model->statements[i].domain &&
                           isl_set_is_empty(model->statements[i].domain) == isl_bool_false;
    return model;
}

static struct unproved prove_mode(struct explorer *explorer, const struct model *model,
                                  const int64_t *mode)
{
    struct solver *solver = explorer->solver;
    struct proof proof = sync_prove(model);
    struct relation points = sync_relation(solver, "%s", points_text(explorer, mode));
    struct unproved unproved = {
        text_of_points(explorer->arena, points,
                       sync_either_set(solver, proof.unproved, model->ill_formed)),
        text_of_points(explorer->arena, points, model->ill_formed),
        proof.cause ? arena_string(explorer->arena, proof.cause) : "an index may be out of range"};
    if (sync_solver_failed(solver) || !unproved.all || !unproved.ill_formed)
        return (struct unproved){.cause = "the proof ran out of work"};
    return unproved;
}

/* ---- The search */

enum outcome { OUTCOME_SAFE, OUTCOME_FAILS, OUTCOME_ILL_FORMED, OUTCOME_UNDECIDED };

static bool is_known_safe(const struct explorer *explorer, const int64_t *setting)
{
    for (size_t i = 0; i < explorer->program->parameters.count; i++)
        if (!sync_has_value(&explorer->program->parameters.items[i], setting[i]))
            return false;
    return explorer->request.safe;
}

static enum outcome check_setting(struct explorer *explorer, const int64_t *setting, int64_t *work)
{
    struct counts *counts = &explorer->counts;
    struct arena *arena = arena_create();
    bool is_too_large = false;
    makespan_error error;
    const struct trace *trace = sync_expand(
        arena, explorer->program, setting,
        (struct expansion_options){.most_trips = MOST_TRIPS_TRIED, .is_too_large = &is_too_large},
        &error);
    enum outcome outcome = trace || is_too_large ? OUTCOME_UNDECIDED : OUTCOME_ILL_FORMED;
    if (outcome == OUTCOME_ILL_FORMED && keep_least(explorer, &counts->ill_formed, setting))
        counts->error = arena_format(explorer->arena, "line %d: %s", error.line, error.message);
    if (trace) {
        int64_t size = (int64_t)(trace->operations.count + trace->frames.count);
        int64_t budget = BUDGET_PER_OPERATION * (size + explorer->search_work);
        budget = budget < explorer->request.budget ? budget : explorer->request.budget;
        const struct decision *decision =
            sync_decide(arena, trace, budget, explorer->request.control, ~0U);
        *work += size + (budget - decision->budget) / BUDGET_PER_OPERATION;
        outcome = decision->faults ? OUTCOME_FAILS : decision->is_complete ? OUTCOME_SAFE : outcome;
        if (decision->faults && keep_least(explorer, &counts->failing, setting))
            counts->faults = decision->faults;
    }
    arena_destroy(arena);
    return outcome;
}

static const int64_t *setting_at(const struct explorer *explorer, isl_set *single)
{
    size_t width = explorer->program->parameters.count;
    int64_t *setting = arena_array(explorer->arena, int64_t, width);
    isl_point *point = isl_set_sample_point(isl_set_copy(single));
    for (size_t i = 0; i < width; i++)
        if (!sync_take_integer(isl_point_get_coordinate_val(point, isl_dim_set, (int)i + 1),
                               &setting[i]))
            setting[i] = MOST_AMOUNT;
    isl_point_free(point);
    return setting;
}

/* With no cause, this is the search before a proof, and leaves nothing undecided. True where it got
 * as far as a setting that fails. */
static bool search_mode(struct explorer *explorer, const int64_t *mode, struct unproved unproved)
{
    bool has_failed = false;
    struct solver *solver = sync_solver_create(0, NULL);
    struct counts *counts = &explorer->counts;
    const char *all =
        unproved.all
            ? unproved.all
            : text_of_points(explorer->arena,
                             sync_relation(solver, "%s", points_text(explorer, mode)), NULL);
    isl_set *left = sync_own_set(solver, isl_set_read_from_str(solver->isl, all));
    isl_set *ill_formed =
        unproved.all ? sync_own_set(solver, isl_set_read_from_str(solver->isl, unproved.ill_formed))
                     : NULL;
    isl_set *rest = left;
    for (int64_t work = 0; isl_set_is_empty(rest) == isl_bool_false; work += SETTING_WORK) {
        isl_set *least = sync_own_set(solver, isl_set_lexmin(isl_set_copy(rest)));
        const int64_t *setting = setting_at(explorer, least);
        has_failed =
            counts->failing && size_of(explorer, setting) >= size_of(explorer, counts->failing);
        if (has_failed)
            break;
        enum outcome outcome =
            is_known_safe(explorer, setting) ? OUTCOME_SAFE
            : work > explorer->search_work || control_cancelled(explorer->request.control)
                ? OUTCOME_UNDECIDED
                : check_setting(explorer, setting, &work);
        has_failed = outcome == OUTCOME_FAILS;
        if (outcome == OUTCOME_UNDECIDED && unproved.cause &&
            keep_least(explorer, &counts->undecided, setting))
            counts->cause = unproved.cause;
        if (outcome == OUTCOME_ILL_FORMED && ill_formed &&
            isl_set_is_subset(least, ill_formed) == isl_bool_true)
            left = sync_set_without(solver, left, ill_formed);
        else if (outcome != OUTCOME_SAFE)
            break;
        isl_set *greater =
            isl_set_apply(isl_set_copy(least), isl_map_lex_lt(isl_set_get_space(least)));
        rest = sync_own_set(solver, isl_set_intersect(isl_set_copy(left), greater));
    }
    sync_solver_destroy(solver);
    return has_failed;
}

/* ---- The modes */

static void choose_growing(struct explorer *explorer)
{
    const struct program *program = explorer->program;
    struct counts *counts = &explorer->counts;
    for (size_t i = 0; i < program->parameters.count; i++) {
        const struct parameter *parameter = &program->parameters.items[i];
        counts->grows[i] = parameter->is_open;
        counts->least[i] = parameter->is_open ? parameter->open_from : sync_least_value(parameter);
    }
    if (explorer->request.opens_all)
        sync_choose_growing(program, (struct model_request){.least = counts->least}, counts->grows,
                            counts->is_depth);
}

/* One setting of each. None where nothing grows. */
static setting_list list_modes(const struct explorer *explorer)
{
    const struct program *program = explorer->program;
    setting_list all = {0}, modes = {0};
    makespan_error ignored;
    if (explorer->request.safe)
        all = *explorer->request.safe;
    else
        sync_list_settings(explorer->arena, program, &all, &ignored);
    array_each(setting, &all) {
        bool is_first = true, grows = false;
        for (size_t i = 0; i < program->parameters.count; i++) {
            grows |= explorer->counts.grows[i];
            is_first &= !explorer->counts.grows[i] ||
                        (*setting)[i] == program->parameters.items[i].values.items[0];
        }
        if (grows && is_first)
            array_push(explorer->arena, &modes, *setting);
    }
    return modes;
}

struct counts sync_decide_counts(struct arena *arena, const struct program *program,
                                 struct counts_request request)
{
    size_t width = program->parameters.count;
    struct explorer explorer = {
        arena,
        program,
        request,
        {arena_array(arena, bool, width), arena_array(arena, int64_t, width),
         arena_array(arena, bool, width), arena_array(arena, bool, program->statements.count)}};
    int64_t proof_work =
        request.budget / BUDGET_PER_PROOF_WORK / (request.opens_all ? CLOSED_PROOF_SHARE : 1);
    int64_t search_work = request.budget / BUDGET_PER_SEARCH_WORK;
    if (request.opens_all && search_work > CLOSED_SEARCH_WORK)
        search_work = CLOSED_SEARCH_WORK;
    choose_growing(&explorer);
    setting_list modes = list_modes(&explorer);
    explorer.solver = sync_solver_create(
        proof_work > LEAST_PROOF_WORK ? proof_work : LEAST_PROOF_WORK, request.control);
    array_each(mode, &modes) {
        control_progress(request.control, "proving every trip count");
        const struct model *model = model_of(&explorer, *mode);
        explorer.search_work = (search_work < FIRST_SEARCH_WORK ? search_work : FIRST_SEARCH_WORK) /
                               (int64_t)modes.count;
        if (search_mode(&explorer, *mode, (struct unproved){0}))
            continue;
        explorer.search_work = search_work / (int64_t)modes.count;
        search_mode(&explorer, *mode, prove_mode(&explorer, model, *mode));
    }
    sync_solver_destroy(explorer.solver);
    return explorer.counts;
}

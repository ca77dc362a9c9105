/* Plans, writes the plan out, and proves that text, or tests it where the plan has not looked. */
#include "sync/repair/synthesis.h"

#include "base/control.h"
#include "sync/check/shadow.h"
#include "sync/repair/plan.h"

#include <string.h>

enum { MOST_REACH_FOR_IDS = 32, MOST_TEST_OPERATIONS = 2000000, FARTHER = 3, MOST_LESSONS = 3 };

struct tester {
    struct arena *arena;
    const struct program *bare;
    const struct request *request;
    struct curriculum curriculum;
    struct sampling sampling;
    setting_list passed;
    const int64_t *failed;
    size_t operations;
};

/* With no race and one pairing, the checker's first run stands for all. */
static bool keeps_turns(const struct tester *tester, const struct decision *decision,
                        const int64_t *setting)
{
    struct arena *arena = decision->arena;
    const struct trace *trace = decision->trace;
    index_list turns = sync_find_turns(arena, &tester->request->meaning, setting);
    index_list order = sync_order_commands(arena, trace, &turns);
    struct shadow *shadow = sync_shadow_create(arena, trace);
    uint32_t *times = arena_array(arena, uint32_t, trace->operations.count);
    int64_t work = 0;
    for (uint32_t at = 0; at < decision->steps.count; at++)
        times[op_of(decision->steps.items[at])] = at;
    array_each(command, &order) {
        const index_list *conflicts = sync_shadow_record(shadow, *command, &work);
        array_each(earlier, conflicts)
            if (times[*earlier] > times[*command])
                return false;
    }
    return has_fixed_pairing(decision->method);
}

static bool keeps_meaning(const struct tester *tester, const struct decision *decision,
                          const int64_t *setting)
{
    if (decision->trace->threads.count == 1 && !decision->trace->meetings.count)
        return sync_keeps_issue_order(decision);
    return decision->is_complete && !(decision->faults & ~fault_bit(FAULT_STALE)) &&
           (tester->request->meaning.keeps_own || keeps_turns(tester, decision, setting));
}

static bool passes_setting(struct tester *tester, const struct program *program,
                           const int64_t *setting)
{
    struct arena *arena = arena_create();
    struct expansion_options options = {.unbounded_buffers = true};
    makespan_error ignored;
    const struct trace *trace = sync_expand(arena, program, setting, options, &ignored);
    bool passes = !trace && !sync_expand(arena, tester->bare, setting, options, &ignored);
    if (trace) {
        const struct request *request = tester->request;
        passes = keeps_meaning(tester, sync_decide(arena, trace, request->budget, request->control),
                               setting);
        tester->operations += trace->operations.count;
        array_push(tester->arena, &tester->passed, setting);
    }
    arena_destroy(arena);
    tester->failed = passes ? NULL : setting;
    return passes;
}

static bool passes_all(struct tester *tester, const struct program *program,
                       const setting_list *settings)
{
    array_each(setting, settings)
        if (!passes_setting(tester, program, *setting))
            return false;
    return true;
}

/* The program's own synchronisation, where that stays, need not hold for other trip counts. */
static bool passes_further(struct tester *tester, const struct program *program)
{
    const struct sampling *sampling = &tester->sampling;
    bool passed = true;
    tester->operations = 0;
    tester->passed = (setting_list){0};
    if (tester->request->meaning.keeps_own)
        return true;
    for (size_t i = 0;
         passed && i < sampling->to_test.count && tester->operations < MOST_TEST_OPERATIONS; i++)
        passed = passes_setting(tester, program, sampling->to_test.items[i]);
    return passed;
}

/* Proves the plan where that can be done, and otherwise tests it. What failed before is tried
 * first, since a proof may take long to get there. */
static bool passes(struct tester *tester, const struct planner *planner,
                   struct synthesis *synthesis)
{
    struct arena *arena = arena_create();
    makespan_error ignored;
    const struct program *program =
        sync_parse(arena, tester->bare->path, sync_emit(arena, planner), &ignored);
    struct proof proof = {.obstacle = "the program's own synchronisation was kept"};
    bool passed = program && passes_all(tester, program, &tester->sampling.declared) &&
                  passes_all(tester, program, &tester->curriculum.failures);
    if (passed && !tester->request->meaning.keeps_own)
        proof = sync_prove(tester->arena, program, &tester->sampling.declared,
                           tester->sampling.grows, tester->request->control);
    if (passed && proof.counterexample) {
        passed = passes_setting(tester, program, proof.counterexample);
        proof.obstacle = arena_format(tester->arena, "the argument fails with %s",
                                      sync_setting_text(arena, program, proof.counterexample));
    }
    passed = passed && (proof.holds || passes_further(tester, program));
    if (passed) {
        synthesis->proof = proof;
        synthesis->further = proof.holds ? (setting_list){0} : tester->passed;
    }
    tester->passed = (setting_list){0}; /* growing it again would move the result's items */
    arena_destroy(arena);
    return passed;
}

static void try_dropping(struct tester *tester, const struct planner *planner,
                         struct synthesis *synthesis, bool *is_dropped)
{
    *is_dropped = true;
    *is_dropped = passes(tester, planner, synthesis);
}

/* Exact channels imply none of each other. But a drain may also stand where it holds nothing up,
 * and then does the work of another of its engine's channels. */
static bool may_imply_each_other(const struct planner *planner)
{
    bool may = planner->meaning->keeps_own, has_drain = false;
    size_t within_engines = 0;
    array_each(channel, &planner->channels) {
        may |= is_late((*channel)->kind) || (*channel)->is_primed || (*channel)->is_lookup;
        has_drain |= (*channel)->is_drain;
        within_engines += (*channel)->edges.items[0]->from == (*channel)->edges.items[0]->to;
    }
    array_each(sample, &planner->samples)
        may |= sample->trace->meetings.count || sample->credits.count;
    return may || (has_drain && within_engines > 1);
}

static void drop_needless_channels(struct tester *tester, struct planner *planner,
                                   struct synthesis *synthesis)
{
    bool may_overlap = may_imply_each_other(planner);
    for (size_t at = planner->channels.count; may_overlap && at-- > 0;) {
        struct channel *channel = planner->channels.items[at];
        try_dropping(tester, planner, synthesis, &channel->is_dropped);
        for (int half = 0; half < 2 && channel->kind == EDGE_RENDEZVOUS && !channel->is_dropped &&
                           !channel->is_half_dropped[0];
             half++)
            try_dropping(tester, planner, synthesis, &channel->is_half_dropped[half]);
    }
}

static void describe_plan(struct arena *arena, const struct planner *planner,
                          struct synthesis *synthesis)
{
    struct map lines = {arena};
    synthesis->text = sync_emit(arena, planner);
    synthesis->most_ids = sync_most_ids(planner);
    synthesis->has_lockstep = planner->has_lockstep;
    synthesis->lacks_formula = planner->lacks_formula;
    array_each(sample, &planner->samples)
        synthesis->holds_back |= sample->credits.count > 0;
    array_each(channel, &planner->channels) {
        uint32_t waiter = array_last(&(*channel)->ports).command->number;
        synthesis->has_other_primitive |= (*channel)->primitive != planner->primitive;
        if ((*channel)->is_lookup && !(*channel)->is_dropped &&
            !list_holds(&synthesis->seekers, waiter))
            array_push(arena, &synthesis->seekers, waiter);
    }
    array_each(edge, &planner->edges) {
        const struct statement *target = statement_of(planner, edge, edge->target);
        uint64_t pair = key_of_statements(planner, edge);
        if ((is_late(edge->kind) || map_get(&planner->unscoped, pair) != MAP_ABSENT) &&
            map_get(&lines, target->line) == MAP_ABSENT) {
            map_put(&lines, target->line, 0);
            array_push(arena, &synthesis->coarse, target->number);
        }
    }
}

static void attempt_once(struct tester *tester, bool coarsest, struct synthesis *synthesis)
{
    const struct request *request = tester->request;
    struct planner planner = {arena_create(),
                              NULL,
                              tester->bare,
                              &tester->sampling,
                              &request->meaning,
                              request->primitive,
                              request->most_ids,
                              tester->curriculum.guards,
                              tester->curriculum.looks_up,
                              request->prefers_meeting};
    *synthesis =
        (struct synthesis){.grows = tester->sampling.grows, .learned = tester->sampling.to_learn};
    tester->failed = NULL;
    control_progress(request->control, "planning the synchronisation");
    if (sync_plan(&planner, coarsest)) {
        synthesis->is_tested = passes(tester, &planner, synthesis);
        if (synthesis->is_tested)
            drop_needless_channels(tester, &planner, synthesis);
        describe_plan(tester->arena, &planner, synthesis);
        if (request->wanted_ids && synthesis->most_ids > request->wanted_ids)
            synthesis->crowd = sync_find_crowd(tester->arena, &planner, request->wanted_ids);
    }
    arena_destroy(planner.passing);
    arena_destroy(planner.arena);
}

/* A setting that a plan fails in is learned from in the next. False for bad input. */
static bool attempt(struct tester *tester, bool coarsest, struct synthesis *synthesis,
                    makespan_error *error)
{
    for (int lesson = 0; lesson < MOST_LESSONS; lesson++) {
        if (!sync_choose_samples(tester->arena, tester->bare, &tester->curriculum,
                                 &tester->sampling, error))
            return false;
        attempt_once(tester, coarsest, synthesis);
        bool is_news = !synthesis->is_tested && tester->failed;
        for (size_t i = 0; is_news && i < tester->sampling.required_count; i++)
            is_news = memcmp(tester->failed, tester->sampling.to_learn.items[i],
                             tester->bare->parameters.count * sizeof *tester->failed) != 0;
        if (!is_news)
            break;
        array_push(tester->arena, &tester->curriculum.failures, tester->failed);
    }
    return true;
}

/* Takes the result of another attempt where that is sound and keeps more overlap. */
static void attempt_again(struct tester *tester, struct curriculum curriculum,
                          struct synthesis *synthesis, makespan_error *error)
{
    struct synthesis other = {0};
    if (synthesis->is_tested && (!synthesis->lacks_formula || tester->request->most_ids))
        return;
    curriculum.failures = tester->curriculum.failures;
    tester->curriculum = curriculum;
    attempt(tester, false, &other, error);
    if (other.is_tested && (!synthesis->is_tested || other.coarse.count < synthesis->coarse.count))
        *synthesis = other;
}

/* Rings of different sizes repeat only after many trips, so the later attempts look farther. */
bool sync_synthesise(struct arena *arena, const struct program *program,
                     const struct request *request, struct synthesis *synthesis,
                     makespan_error *error)
{
    struct tester tester = {
        arena,
        program,
        request,
        {request->most_ids < MOST_REACH_FOR_IDS ? request->most_ids : MOST_REACH_FOR_IDS}};
    if (!attempt(&tester, false, synthesis, error))
        return false;
    if (request->meaning.keeps_own && synthesis->text)
        return true;
    int64_t reach = tester.sampling.reach;
    attempt_again(&tester, (struct curriculum){FARTHER * reach, true, GUARDS_LONG}, synthesis,
                  error);
    attempt_again(&tester, (struct curriculum){reach, true, GUARDS_TANGLED}, synthesis, error);
    if (!request->most_ids)
        attempt_again(&tester, (struct curriculum){reach, true, GUARDS_LONG, .looks_up = true},
                      synthesis, error);
    if (!synthesis->is_tested) {
        struct synthesis other = {0};
        tester.curriculum =
            (struct curriculum){0, true, GUARDS_LONG, .failures = tester.curriculum.failures};
        attempt(&tester, true, &other, error);
        other.lacks_formula = true;
        if (other.is_tested || !synthesis->text)
            *synthesis = other;
    }
    return true;
}

/* Plans, and tries the plan. What it fails in is learned from, and later attempts may write more.
 */
#include "sync/repair/synthesis.h"

#include "base/control.h"
#include "sync/repair/trials.h"

#include <string.h>

enum { MOST_REACH_FOR_IDS = 32, FARTHER = 3, MOST_LESSONS = 3, MOST_FAR_LESSONS = 6 };

static void try_dropping(struct tester *tester, const struct planner *planner,
                         struct synthesis *synthesis, bool *is_dropped)
{
    *is_dropped = true;
    *is_dropped = sync_passes(tester, planner, synthesis);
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
                              tester->curriculum.lookups,
                              request->prefers_meeting};
    *synthesis =
        (struct synthesis){.grows = tester->sampling.grows, .learned = tester->sampling.to_learn};
    tester->failed = NULL;
    control_progress(request->control, "planning the synchronisation");
    if (sync_plan(&planner, coarsest)) {
        synthesis->is_tested = sync_passes(tester, &planner, synthesis);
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
    for (int lessons = 0, far_lessons = 0;
         lessons < MOST_LESSONS && far_lessons < MOST_FAR_LESSONS;) {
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
        if (tester->failed_far)
            array_push(tester->arena, &tester->turning_points, tester->failed);
        far_lessons += tester->failed_far;
        lessons += !tester->failed_far;
    }
    return true;
}

bool sync_keeps_more(const struct synthesis *one, const struct synthesis *other)
{
    return one->is_tested && (!other->is_tested || one->coarse.count < other->coarse.count);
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
    if (sync_keeps_more(&other, synthesis))
        *synthesis = other;
}

/* Rings of different sizes repeat only after many trips, so the first of these looks farther. */
static void attempt_long_guards(struct tester *tester, struct synthesis *synthesis,
                                makespan_error *error)
{
    int64_t reach = tester->sampling.reach;
    attempt_again(tester, (struct curriculum){FARTHER * reach, true, GUARDS_LONG}, synthesis,
                  error);
    attempt_again(tester, (struct curriculum){reach, true, GUARDS_TANGLED}, synthesis, error);
}

static void attempt_lookups(struct tester *tester, struct synthesis *synthesis,
                            makespan_error *error)
{
    enum guard_length guards = tester->sampling.is_irregular ? GUARDS_SHORT : GUARDS_LONG;
    for (enum lookup_use use = LOOKUPS_WHERE_NEEDED; use <= LOOKUPS_EVERYWHERE; use++)
        attempt_again(tester, (struct curriculum){0, true, guards, use}, synthesis, error);
}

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
    if (!tester.sampling.is_irregular || request->most_ids)
        attempt_long_guards(&tester, synthesis, error);
    if (!request->most_ids)
        attempt_lookups(&tester, synthesis, error);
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

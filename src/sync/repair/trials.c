/* Without a proof, a plan is tested on all small counts, and then on ever larger ones until they
 * are past whatever the program's constants may have in store, such as a checkpoint every 5,000
 * trips.
 */
#include "sync/repair/trials.h"

#include "base/random.h"
#include "sync/check/shadow.h"

/* Work is counted in operations. A trip that issues none, or a flag, costs a fraction of one. */
enum { MOST_TEST_WORK = 2000000, IDLE_PER_OPERATION = 8, LEAST_SETTING_WORK = 50 };
/* In one setting: the program's own, and with those of the loops that were added. */
enum { MOST_OWN_TRIPS = 300000, MOST_TRIED_TRIPS = 2000000 };
enum { FAR_GROWTH = 4, NEIGHBOURS = 4 };

enum outcome { OUTCOME_PASSED, OUTCOME_FAILED, OUTCOME_TOO_LARGE };

/* A plan as it was written out. */
struct trial {
    struct tester *tester;
    const struct program *program;
    bool is_far; /* in settings well beyond the samples */
};

/* One way to far counts: in a declared setting, the count `which`, or with NONE each count. */
struct climb {
    const int64_t *setting;
    uint32_t which;
    int64_t reached, growth;
};

typedef ARRAY(struct climb) climb_list;

/* ---- One setting */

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

static void note_passed(struct tester *tester, const int64_t *setting)
{
    uint64_t key = 0;
    for (size_t i = 0; i < tester->bare->parameters.count; i++)
        key = hash_combine(key, setting[i]);
    if (map_get(&tester->seen, key) == MAP_ABSENT)
        array_push(tester->arena, &tester->passed, setting);
    map_put(&tester->seen, key, 0);
}

/* That says nothing against the plan, unless a small setting has waiters that compete. */
static bool outgrows_budget(const struct trial *trial, const struct decision *decision)
{
    return !decision->is_complete && !decision->faults &&
           (trial->is_far || decision->method != METHOD_SEARCH);
}

/* One that the program cannot run at all, as with a negative index, passes. With `most_trips`, it
 * may also be given up as too large. */
static enum outcome run_setting(const struct trial *trial, const int64_t *setting,
                                size_t most_trips)
{
    struct tester *tester = trial->tester;
    const struct request *request = tester->request;
    struct arena *arena = arena_create();
    bool is_too_large = false, passes;
    struct expansion_options options = {true, .most_trips = most_trips,
                                        .is_too_large = &is_too_large};
    makespan_error ignored;
    const struct trace *trace = sync_expand(arena, trial->program, setting, options, &ignored);
    if (trace) {
        const struct decision *decision =
            sync_decide(arena, trace, request->budget, request->control);
        is_too_large = most_trips && outgrows_budget(trial, decision);
        passes = keeps_meaning(tester, decision, setting);
        tester->work += trace->operations.count +
                        (trace->frames.count + trace->objects.count) / IDLE_PER_OPERATION;
        if (passes)
            note_passed(tester, setting);
    } else {
        passes = !is_too_large && !sync_expand(arena, tester->bare, setting, options, &ignored);
        tester->work += is_too_large ? MOST_TRIED_TRIPS / IDLE_PER_OPERATION : 0;
    }
    arena_destroy(arena);
    tester->failed = passes || is_too_large ? NULL : setting;
    return is_too_large ? OUTCOME_TOO_LARGE : passes ? OUTCOME_PASSED : OUTCOME_FAILED;
}

static void note_runs(struct tester *tester, const struct trace *bare)
{
    array_each(op, &bare->operations)
        tester->has_run[op->site] = true;
}

/* For a setting that the program does not declare, and so need not be run whatever its size. */
static enum outcome try_setting(const struct trial *trial, const int64_t *setting)
{
    struct arena *arena = arena_create();
    bool is_too_large = false;
    struct expansion_options options = {true, .most_trips = MOST_OWN_TRIPS,
                                        .is_too_large = &is_too_large};
    makespan_error ignored;
    const struct trace *bare = sync_expand(arena, trial->tester->bare, setting, options, &ignored);
    bool can_run = bare != NULL;
    if (can_run)
        note_runs(trial->tester, bare);
    trial->tester->work += is_too_large ? MOST_OWN_TRIPS / IDLE_PER_OPERATION : 0;
    arena_destroy(arena);
    return can_run        ? run_setting(trial, setting, MOST_TRIED_TRIPS)
           : is_too_large ? OUTCOME_TOO_LARGE
                          : OUTCOME_PASSED;
}

/* ---- Far counts */

static const int64_t *raised(const struct tester *tester, const int64_t *setting, uint32_t which,
                             int64_t value)
{
    size_t width = tester->bare->parameters.count;
    int64_t *result = arena_copy(tester->arena, setting, width, sizeof *setting);
    for (size_t i = 0; i < width; i++)
        if (tester->sampling.grows[i] && (i == which || which == NONE) && result[i] < value)
            result[i] = value;
    return result;
}

static enum outcome try_height(const struct trial *trial, const struct climb *climb, int64_t count)
{
    return try_setting(trial, raised(trial->tester, climb->setting, climb->which, count));
}

/* The least count that fails is the quickest to learn from, and shows what changes there. */
static void narrow_failure(const struct trial *trial, const struct climb *climb, int64_t fails)
{
    for (int64_t passes = climb->reached; passes + 1 < fails;) {
        int64_t middle = passes + (fails - passes) / 2;
        if (try_height(trial, climb, middle) == OUTCOME_FAILED)
            fails = middle;
        else
            passes = middle;
    }
    trial->tester->failed = raised(trial->tester, climb->setting, climb->which, fails);
}

/* Where a count is too large to try, the steps shorten, so that the last is near the limit. */
static bool passes_next_height(const struct trial *trial, struct climb *climb)
{
    int64_t next = climb->reached * climb->growth + 1;
    enum outcome outcome = try_height(trial, climb, next);
    if (outcome == OUTCOME_FAILED)
        narrow_failure(trial, climb, next);
    else if (outcome == OUTCOME_PASSED)
        climb->reached = next;
    else
        climb->growth /= 2;
    return outcome != OUTCOME_FAILED;
}

/* Guards that were learned at a turning point must also hold just after it, and at its multiples.
 */
static bool passes_around(const struct trial *trial, const int64_t *setting)
{
    const struct tester *tester = trial->tester;
    for (uint32_t which = 0; which < tester->bare->parameters.count; which++) {
        if (!tester->sampling.grows[which] || setting[which] <= tester->sampling.tops[which])
            continue;
        for (int times = 1; times <= 2; times++)
            for (int step = -NEIGHBOURS * (times - 1); step <= NEIGHBOURS; step++)
                if (try_setting(trial, raised(tester, setting, which,
                                              times * setting[which] + step)) == OUTCOME_FAILED)
                    return false;
    }
    return true;
}

/* Each count on its own, and then all together. */
static void add_climbs(const struct tester *tester, const int64_t *setting, climb_list *climbs)
{
    const struct sampling *sampling = &tester->sampling;
    size_t before = climbs->count;
    for (uint32_t which = 0; which < tester->bare->parameters.count; which++)
        if (sampling->grows[which])
            array_push(tester->arena, climbs,
                       (struct climb){setting, which, sampling->tops[which], FAR_GROWTH});
    if (climbs->count > before + 1)
        array_push(tester->arena, climbs,
                   (struct climb){setting, NONE, array_last(climbs).reached, FAR_GROWTH});
}

static climb_list list_climbs(const struct tester *tester)
{
    const setting_list *declared = &tester->sampling.declared;
    climb_list climbs = {0};
    array_each(setting, declared) {
        bool is_new_mode = true;
        for (size_t i = 0; i < tester->bare->parameters.count; i++)
            is_new_mode &= !tester->sampling.grows[i] || (*setting)[i] == array_last(declared)[i];
        if (is_new_mode)
            add_climbs(tester, *setting, &climbs);
    }
    return climbs;
}

/* The climbs take turns, so that no mode uses up the work before another has begun. */
static bool passes_far(const struct trial *trial)
{
    struct tester *tester = trial->tester;
    climb_list climbs = list_climbs(tester);
    array_each(setting, &tester->turning_points)
        if (!passes_around(trial, *setting))
            return false;
    tester->work = 0;
    for (bool moves = true; moves;) {
        moves = false;
        array_each(climb, &climbs) {
            if (climb->growth < 2 || climb->reached >= tester->sampling.horizon ||
                tester->work >= MOST_TEST_WORK)
                continue;
            if (!passes_next_height(trial, climb))
                return false;
            moves = true;
        }
    }
    return true;
}

/* A guard that fits the samples by chance may fail at just a few counts, anywhere. */
static bool passes_every_count(const struct trial *trial)
{
    struct tester *tester = trial->tester;
    climb_list climbs = list_climbs(tester);
    int64_t count = 0;
    tester->work = 0;
    for (bool moves = true; moves && tester->work < MOST_TEST_WORK; count++) {
        moves = false;
        array_each(climb, &climbs) {
            if (count > FAR_GROWTH * climb->reached || tester->work >= MOST_TEST_WORK)
                continue;
            if (try_height(trial, climb, count) == OUTCOME_FAILED)
                return false;
            tester->work += LEAST_SETTING_WORK;
            moves = true;
        }
    }
    return true;
}

/* ---- The whole trial */

static bool passes_further(const struct trial *trial, const struct planner *planner)
{
    struct tester *tester = trial->tester;
    const setting_list *settings = &tester->sampling.to_test;
    array_each(sample, &planner->samples)
        note_runs(tester, sample->trace);
    tester->work = 0;
    for (size_t i = 0; i < settings->count && tester->work < MOST_TEST_WORK; i++)
        if (try_setting(trial, settings->items[i]) == OUTCOME_FAILED)
            return false;
    if ((tester->sampling.is_irregular || planner->guards != GUARDS_SHORT) &&
        !passes_every_count(trial))
        return false;
    tester->failed_far = !passes_far(&(struct trial){tester, trial->program, true});
    return !tester->failed_far;
}

static index_list list_unreached(const struct tester *tester)
{
    index_list commands = {0};
    array_each(statement, &tester->bare->statements)
        if ((*statement)->kind == STATEMENT_COMMAND && !tester->has_run[(*statement)->number])
            array_push(tester->arena, &commands, (*statement)->number);
    return commands;
}

/* What failed before is tried early, since a proof may take long to get there. */
static bool passes_known(const struct trial *trial)
{
    array_each(setting, &trial->tester->sampling.declared)
        if (run_setting(trial, *setting, 0) != OUTCOME_PASSED)
            return false;
    array_each(setting, &trial->tester->curriculum.failures)
        if (run_setting(trial, *setting, MOST_TRIED_TRIPS) == OUTCOME_FAILED)
            return false;
    return true;
}

bool sync_passes(struct tester *tester, const struct planner *planner, struct synthesis *synthesis)
{
    struct arena *arena = arena_create();
    makespan_error ignored;
    struct trial trial = {
        tester, sync_parse(arena, tester->bare->path, sync_emit(arena, planner), &ignored)};
    struct proof proof = {.obstacle = "the program's own synchronisation was kept"};
    tester->failed_far = false;
    tester->seen = (struct map){arena};
    tester->has_run = arena_array(tester->arena, bool, tester->bare->statements.count);
    bool passed = trial.program && passes_known(&trial);
    if (passed && !tester->request->meaning.keeps_own)
        proof = sync_prove(tester->arena, trial.program, &tester->sampling.declared,
                           tester->sampling.grows, tester->request->control);
    if (passed && proof.counterexample) {
        passed = run_setting(&trial, proof.counterexample, 0) != OUTCOME_FAILED;
        proof.obstacle =
            arena_format(tester->arena, "the argument fails with %s",
                         sync_setting_text(arena, trial.program, proof.counterexample));
    }
    /* The program's own synchronisation, where that stays, need not hold for other trip counts. */
    bool needs_tests = !proof.holds && !tester->request->meaning.keeps_own;
    tester->passed = (setting_list){0}; /* those so far stay `seen`, and are not counted */
    passed = passed && (!needs_tests || passes_further(&trial, planner));
    if (passed) {
        synthesis->proof = proof;
        synthesis->further = tester->passed;
        synthesis->unreached = needs_tests ? list_unreached(tester) : (index_list){0};
    }
    tester->passed = (setting_list){0}; /* growing it again would move the result's items */
    arena_destroy(arena);
    return passed;
}

/* The checker finds exactly the faults that exhaustive search does, on random programs.
 * An argument sets how many programs there are, and a second the first seed. */
#include "expand.h"
#include "model.h"
#include "sync/decide/decide.h"

#include <makespan/sync.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
static long program_count = 600;
#else
static long program_count = 3000;
#endif
static long first_seed;

/* Reports go through far more code than decisions, so fewer are made. */
enum { REPORT_EVERY = 20 };

static void check_report(const char *text, unsigned faults)
{
    makespan_error error = {0};
    makespan_check_options options = {.events = true, .vary = true};
    makespan_verdict *verdict = makespan_check_text("random", text, &options, &error);
    assert_non_null(verdict);
    assert_int_equal(makespan_verdict_status(verdict), faults ? MAKESPAN_FAULT : MAKESPAN_OK);
    assert_int_equal(makespan_verdict_count(verdict, "settings.0.errors"),
                     __builtin_popcount(faults));
    if (faults)
        assert_string_equal(makespan_verdict_text(verdict, "findings.0.severity"), "error");
    makespan_verdict_free(verdict);
}

/* Returns how many there were. A wait that consumes would leave its signal behind. */
static long check_implied_waits(const struct model *model, const char *text,
                                const struct decision *decision)
{
    const struct trace *trace = decision->trace;
    const char **lines = text_split(decision->arena, text, '\n');
    long count = 0;
    for (uint32_t index = 0; index < trace->operations.count; index++) {
        const struct operation *op = operation_at(trace, index);
        if (!decision->order.is_implied[index] ||
            (op->kind == OP_WAIT && object_of(trace, op)->kind <= OBJECT_SEMAPHORE))
            continue;
        struct model without = *model;
        int line = trace->sites[op->site].place.line;
        without.lines[strtol(strchr(lines[line - 1], '#') + 1, NULL, 10)] =
            (struct model_line){BEGIN, op->engine, MODEL_OBJECTS};
        if (explore_model(&without))
            fail_msg("%s\nline %d is called implied, but is needed", text, line);
        count++;
    }
    return count;
}

struct tally {
    long with_fault[FAULT_KIND_COUNT], safe_by[METHOD_SEARCH + 1], locked_with[MODEL_TRAITS];
    long cut_short, implied;
};

static const struct decision *decide(struct arena *arena, const struct trace *trace,
                                     const char *text, unsigned faults)
{
    const struct decision *decision = sync_decide(arena, trace, SYNC_DEFAULT_BUDGET, NULL, 0);
    bool is_part = !decision->is_complete && decision->faults && !(decision->faults & ~faults);
    if (!is_part && (decision->faults != faults || !decision->is_complete))
        fail_msg("%s\nfaults %#x, but executions reach %#x", text, decision->faults, faults);
    return decision;
}

static void try_seed(long seed, struct tally *tally)
{
    struct arena *arena = arena_create();
    struct model model = random_model(&(struct random){hash_mix(seed)});
    const char *text = arena_format(arena, "%s# seed %ld\n", model_text(arena, &model), seed);
    unsigned faults = explore_model(&model);
    const struct decision *decision = decide(arena, expand(arena, text), text, faults);
    const struct decision *as_wide =
        decide(arena, widened(expand(arena, text), seed % 2), text, faults);
    tally->cut_short += decision->faults != faults || as_wide->faults != faults;
    tally->safe_by[decision->method] += !faults;
    for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
        tally->with_fault[kind] += faults >> kind & 1;
    for (int trait = 0; trait < MODEL_TRAITS && decision->method == METHOD_LOCKS; trait++)
        tally->locked_with[trait] += model.traits >> trait & 1;
    if (!faults && has_fixed_pairing(decision->method))
        tally->implied += check_implied_waits(&model, text, decision);
    if (seed % REPORT_EVERY == 0)
        check_report(text, decision->faults);
    arena_destroy(arena);
}

static void print_tally(const struct tally *tally)
{
    const long *safe = tally->safe_by, *faulty = tally->with_fault, *locked = tally->locked_with;
    print_message(
        "%ld programs. Safe: %ld by clocks, %ld by freezing, %ld by locks, %ld by counting, "
        "%ld by search.\n",
        program_count, safe[METHOD_CLOCKS], safe[METHOD_FREEZING], safe[METHOD_LOCKS],
        safe[METHOD_COUNTING], safe[METHOD_SEARCH]);
    print_message("By locks: %ld hand one over, %ld share one, %ld demand versions, %ld join.\n",
                  locked[0], locked[1], locked[2], locked[3]);
    print_message("Race %ld, stale %ld, deadlock %ld, double signal %ld, leftover %ld.\n",
                  faulty[0], faulty[1], faulty[2], faulty[3], faulty[4]);
    print_message("In %ld that fail, the search for further kinds stopped before it found all.\n",
                  tally->cut_short);
}

TEST(random_programs_agree_with_exhaustive_search)
{
    struct tally tally = {0};
    for (long seed = first_seed; seed < first_seed + program_count; seed++)
        try_seed(seed, &tally);
    print_tally(&tally);
    assert_true(tally.cut_short <= program_count / 1000 && tally.implied > program_count / 100);
    for (enum fault_kind kind = 0; kind <= FAULT_LEFTOVER; kind++)
        assert_true(tally.with_fault[kind] > program_count / 100);
    for (int trait = 0; trait < MODEL_TRAITS; trait++)
        assert_true(tally.locked_with[trait] > 0);
    assert_true(tally.safe_by[METHOD_CLOCKS] > program_count / 10 &&
                tally.safe_by[METHOD_COUNTING] > 0 && tally.safe_by[METHOD_SEARCH] > 0);
}

TEST(what_timing_decides_agrees_with_exhaustive_search)
{
    long count = program_count / 2, safe = 0, late = 0, overflows = 0, unfenced = 0, undecided = 0;
    for (long seed = first_seed; seed < first_seed + count; seed++) {
        struct arena *arena = arena_create();
        struct model model = random_timed_model(&(struct random){hash_mix(~seed)});
        const char *text = arena_format(arena, "%s# seed %ld\n", model_text(arena, &model), seed);
        unsigned faults = explore_model(&model);
        const struct trace *trace = expand(arena, text);
        const struct decision *decision = sync_decide(arena, trace, SYNC_DEFAULT_BUDGET, NULL, 0);
        if (decision->faults & ~faults || (decision->is_complete && decision->faults != faults))
            fail_msg("%s\nfaults %#x, but executions reach %#x", text, decision->faults, faults);
        safe += is_safe(decision);
        late += is_safe(decision) && trace->has_late_bindings;
        overflows += !!(decision->faults & OVERFLOW);
        unfenced += !!(decision->faults & MISSING_FENCE);
        undecided += !decision->is_complete && !decision->faults;
        if (seed % (REPORT_EVERY / 2) == 0 && (decision->faults || decision->is_complete))
            check_report(text, decision->faults);
        arena_destroy(arena);
    }
    print_message(
        "%ld programs: %ld safe, %ld of them with late bindings; %ld overflow, %ld lack a "
        "fence, %ld undecided.\n",
        count, safe, late, overflows, unfenced, undecided);
    assert_true(late > count / 100 && overflows > count / 100 && unfenced > count / 100);
    assert_true(undecided <= count / 50);
}

int main(int count, char **arguments)
{
    if (count > 1)
        program_count = strtol(arguments[1], NULL, 10);
    if (count > 2)
        first_seed = strtol(arguments[2], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_agree_with_exhaustive_search),
        cmocka_unit_test(what_timing_decides_agrees_with_exhaustive_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

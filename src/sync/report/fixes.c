/* Finds the smallest change that helps, by checking each proposed edit.
 *
 * An edit must remove the finding, and give no setting a kind of fault that it did not have, nor
 * more races. Of those, the one that leaves the fewest settings failing wins.
 *
 * A large setting is first tried with most of its trips left out. That proves nothing, so an edit
 * that passes there is then checked in full.
 */
#include "base/control.h"
#include "sync/report/describe.h"
#include "sync/report/edits.h"
#include "sync/report/findings.h"

/* In the checker's units. Where these run out, the advice of diagnose.c stays. */
enum { TOTAL_WORK = 20000000, TRIAL_WORK = 300000, LINE_WORK = 40, OPERATION_WORK = 10 };
enum {
    SMALL_OPERATIONS = 3000,
    FULL_CHECKS = 4,
    KEPT_TRIPS = 8,
    USUAL_PERIOD = 24,
    MOST_PROOFS = 6,
    PROOF_SHARE = 20
};

struct fix_search {
    struct report *report;
    int64_t work_left;
    int64_t full_operations_left; /* in large settings, which are counted apart */
    const struct finding *focus;  /* whose trips an abridged setting keeps */
    int proofs_left;
    unsigned *abridged_faults; /* of each large setting before any edit */
};

/* An edit that removes a finding. */
struct candidate {
    const struct edit *edit;
    size_t failing;   /* settings */
    bool is_unproved; /* an abridged setting fails, perhaps only because of its gaps */
};

/* An edited program, and what became of it. */
struct trial {
    struct arena *arena;
    struct program *program;
    index_list origins;
    struct candidate *candidate;
};

static int origin_of(const struct trial *trial, const struct trace *trace, uint32_t op)
{
    return (int)trial->origins.items[place_of(trace, op).line - 1];
}

/* Such a fault is told apart from the others of its kind by its two commands. */
static bool is_of_a_pair(enum fault_kind kind)
{
    return kind == FAULT_RACE || kind == FAULT_MISSING_FENCE;
}

static bool still_shows(const struct trial *trial, const struct decision *decision,
                        const struct finding *finding)
{
    if (!is_of_a_pair(finding->kind) || !decision->is_complete)
        return decision->faults & fault_bit(finding->kind) || !decision->is_complete;
    array_each(witness, &decision->witnesses) {
        if (witness->fault.kind != finding->kind)
            continue;
        int one = origin_of(trial, decision->trace, witness->fault.op);
        int other = origin_of(trial, decision->trace, witness->fault.other);
        int earlier = finding->earlier.place.line, later = finding->later.place.line;
        if ((one == earlier && other == later) || (one == later && other == earlier))
            return true;
    }
    return false;
}

static int64_t size_of(const struct outcome *outcome)
{
    return 1 + outcome->timing.commands + outcome->timing.sync_operations;
}

static bool is_large(const struct outcome *outcome)
{
    return size_of(outcome) > SMALL_OPERATIONS;
}

/* NULL where the program cannot be expanded, or the work has run out. */
static const struct decision *decide(struct fix_search *search, struct arena *arena,
                                     const struct program *program, const struct outcome *outcome,
                                     bool in_full, unsigned stop_at)
{
    const struct finding *focus = search->focus;
    struct abridgement abridgement = {focus->trips.items, focus->trips.count, KEPT_TRIPS,
                                      USUAL_PERIOD};
    struct expansion_options options = {.abridgement =
                                            is_large(outcome) && !in_full ? &abridgement : NULL};
    makespan_error ignored;
    if ((in_full ? search->full_operations_left < size_of(outcome) : search->work_left <= 0) ||
        control_cancelled(search->report->options.control))
        return NULL;
    struct trace *trace = sync_expand(arena, program, outcome->values, options, &ignored);
    if (!trace)
        return NULL;
    if (in_full) {
        search->full_operations_left -= size_of(outcome);
        return sync_decide(arena, trace, search->report->options.budget,
                           search->report->options.control, stop_at);
    }
    /* Versions count the trips, so they mean nothing across a gap. */
    trace->demands_versions &= !options.abridgement;
    const struct decision *decision = sync_decide(arena, trace, TRIAL_WORK, NULL, stop_at);
    search->work_left -=
        OPERATION_WORK * (int64_t)trace->operations.count + TRIAL_WORK - decision->budget;
    return decision;
}

static void focus_on(struct fix_search *search, const struct finding *finding)
{
    const struct report *report = search->report;
    search->focus = finding;
    for (size_t setting = 0; setting < report->outcomes.count; setting++) {
        const struct outcome *outcome = &report->outcomes.items[setting];
        struct arena *arena = arena_create();
        const struct decision *decision =
            is_large(outcome) ? decide(search, arena, report->program, outcome, false, 0) : NULL;
        search->abridged_faults[setting] = decision ? decision->faults : 0;
        arena_destroy(arena);
    }
}

/* Whether a setting is now free of the finding, and no worse otherwise. */
static bool passes_setting(struct fix_search *search, struct trial *trial,
                           const struct finding *finding, uint32_t setting, bool in_full)
{
    const struct outcome *outcome = &search->report->outcomes.items[setting];
    if (in_full && !is_large(outcome))
        return true;
    bool had_it = list_holds(&finding->settings, setting);
    unsigned allowed = outcome->faults | (in_full ? 0 : search->abridged_faults[setting]);
    /* What a gap alone may bring about is left for the check in full. */
    unsigned excused = allowed & ~outcome->faults;
    if (had_it && !is_of_a_pair(finding->kind))
        allowed &= ~fault_bit(finding->kind);
    struct arena *arena = arena_create();
    const struct decision *decision =
        decide(search, arena, trial->program, outcome, in_full, ~allowed);
    bool passes =
        decision && !(decision->faults & ~allowed) && (decision->is_complete || allowed) &&
        (sync_count_races(decision) <= outcome->races || (is_large(outcome) && !in_full)) &&
        !(had_it && still_shows(trial, decision, finding));
    if (passes && !is_safe(decision)) {
        bool is_excused = excused && !(decision->faults & ~excused);
        trial->candidate->failing += !is_excused;
        trial->candidate->is_unproved |= is_excused;
    }
    arena_destroy(arena);
    return passes;
}

/* Whether the edit fixes the finding. With `in_full`, only the large settings are tried. */
static bool try_edit(struct fix_search *search, struct candidate *candidate,
                     const struct finding *finding, bool in_full)
{
    const struct program *original = search->report->program;
    struct trial trial = {arena_create(), .candidate = candidate};
    const char *text = sync_apply_edit(trial.arena, original, candidate->edit, &trial.origins);
    makespan_error ignored;
    trial.program = sync_parse(trial.arena, original->path, text, &ignored);
    search->work_left -= (int64_t)LINE_WORK * original->line_count;
    uint32_t first = finding->settings.items[0];
    bool fixes = trial.program && passes_setting(search, &trial, finding, first, in_full);
    for (uint32_t setting = search->report->outcomes.count; fixes && setting-- > 0;)
        fixes = setting == first || passes_setting(search, &trial, finding, setting, in_full);
    arena_destroy(trial.arena);
    return fixes;
}

static bool also_fixes(struct fix_search *search, const struct edit *edit,
                       const struct finding *finding)
{
    struct candidate candidate = {edit};
    return try_edit(search, &candidate, finding, false) &&
           try_edit(search, &candidate, finding, true);
}

static void adopt(struct fix_search *search, size_t number, const struct edit *edit, size_t failing)
{
    struct report *report = search->report;
    struct finding *finding = report->findings.items[number];
    finding->help_is_checked = true;
    finding->diff = sync_diff_of_edit(report->arena, report->program, edit);
    finding->help = arena_format(report->arena, "%s (checked: %s)", edit->advice,
                                 failing ? "this fault is then gone, though others remain"
                                         : "the program is then safe");
    for (size_t later = number + 1; later < report->findings.count; later++) {
        struct finding *other = report->findings.items[later];
        if (!other->cause && (!failing || also_fixes(search, edit, other)))
            other->cause = finding;
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *one = left, *other = right;
    return one->failing != other->failing ? COMPARE(one->failing, other->failing)
                                          : COMPARE(one->edit, other->edit);
}

/* An edit such as `t != 9` may only move a fault to a count that is not listed. */
static bool holds_in_open_ranges(struct fix_search *search, const struct edit *edit)
{
    const struct report *report = search->report;
    if (!report->open || search->proofs_left-- <= 0)
        return !report->open;
    struct arena *arena = arena_create();
    makespan_error ignored;
    struct program *edited = sync_parse(
        arena, "", sync_apply_edit(arena, report->program, edit, &(index_list){0}), &ignored);
    bool holds = edited && sync_override(arena, edited, report->options.set, &ignored);
    if (holds) {
        struct counts counts = sync_decide_counts(
            arena, edited,
            (struct counts_request){.budget = report->options.budget / PROOF_SHARE,
                                    .control = report->options.control});
        holds = holds_at_all_counts(&counts);
    }
    arena_destroy(arena);
    return holds;
}

static void confirm(struct fix_search *search, size_t number, struct candidate candidate)
{
    if (try_edit(search, &candidate, search->report->findings.items[number], true) &&
        (candidate.failing || holds_in_open_ranges(search, candidate.edit)))
        adopt(search, number, candidate.edit, candidate.failing);
}

static void find_fix(struct fix_search *search, size_t number)
{
    struct report *report = search->report;
    const struct finding *finding = report->findings.items[number];
    struct arena *arena = arena_create();
    edit_list edits = sync_propose_edits(arena, report->program, finding);
    ARRAY(struct candidate) partial = {0};
    focus_on(search, finding);
    array_each(edit, &edits) {
        if (finding->help_is_checked || search->work_left <= 0 ||
            control_cancelled(report->options.control))
            break;
        struct candidate candidate = {edit};
        if (!try_edit(search, &candidate, finding, false))
            continue;
        if (candidate.failing || candidate.is_unproved)
            array_push(arena, &partial, candidate);
        else
            confirm(search, number, candidate);
    }
    array_sort(&partial, compare_candidates);
    for (size_t at = 0; at < partial.count && !finding->help_is_checked; at++)
        confirm(search, number, partial.items[at]);
    arena_destroy(arena);
}

void sync_find_fixes(struct report *report)
{
    struct fix_search search = {
        report, TOTAL_WORK, TOTAL_WORK / OPERATION_WORK, .proofs_left = MOST_PROOFS,
        .abridged_faults = arena_array(report->arena, unsigned, report->outcomes.count)};
    array_each(outcome, &report->outcomes)
        search.full_operations_left += FULL_CHECKS * size_of(outcome);
    for (size_t number = 0; number < report->findings.count; number++)
        if (!report->findings.items[number]->cause)
            find_fix(&search, number);
}

/* Finds the smallest change that helps, by checking each proposed edit.
 *
 * An edit must remove the finding, and give no setting a kind of fault that it did not have, nor
 * more races. Of those, the one that leaves the fewest settings failing wins.
 *
 * A large setting is first tried with most of its trips left out. That proves nothing, so an edit
 * that passes there is then checked in full.
 */
#include "base/control.h"
#include "sync/report/edits.h"

/* In the checker's units. Where these run out, the advice of diagnose.c stays. */
enum { TOTAL_WORK = 20000000, TRIAL_WORK = 300000, LINE_WORK = 40, OPERATION_WORK = 10 };
enum { SMALL_OPERATIONS = 3000, FULL_CHECKS = 4, KEPT_TRIPS = 8, USUAL_PERIOD = 24 };

struct doctor {
    struct report *report;
    int64_t work_left;
    int64_t full_operations_left; /* in large settings, which are counted apart */
    const struct finding *focus;  /* whose trips an abridged setting keeps */
    unsigned *abridged_faults;    /* of each large setting before any edit */
};

/* An edited program, and what became of it. */
struct trial {
    struct arena *arena;
    struct program *program;
    index_list origins;
    size_t failing;
};

static int origin_of(const struct trial *trial, const struct trace *trace, uint32_t op)
{
    return (int)trial->origins.items[place_of(trace, op).line - 1];
}

static bool still_shows(const struct trial *trial, const struct decision *decision,
                        const struct finding *finding)
{
    if (finding->kind != FAULT_RACE || !decision->is_complete)
        return decision->faults & fault_bit(finding->kind) || !decision->is_complete;
    array_each(witness, &decision->witnesses) {
        if (witness->fault.kind != FAULT_RACE)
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
static const struct decision *decide(struct doctor *doctor, struct arena *arena,
                                     const struct program *program, const struct outcome *outcome,
                                     bool in_full)
{
    const struct finding *focus = doctor->focus;
    struct abridgement abridgement = {focus->trips.items, focus->trips.count, KEPT_TRIPS,
                                      USUAL_PERIOD};
    struct expansion_options options = {.abridgement =
                                            is_large(outcome) && !in_full ? &abridgement : NULL};
    makespan_error ignored;
    if (in_full ? doctor->full_operations_left < size_of(outcome) : doctor->work_left <= 0)
        return NULL;
    struct trace *trace = sync_expand(arena, program, outcome->values, options, &ignored);
    if (!trace)
        return NULL;
    if (in_full) {
        doctor->full_operations_left -= size_of(outcome);
        return sync_decide(arena, trace, doctor->report->options.budget,
                           doctor->report->options.control);
    }
    /* Versions count the trips, so they mean nothing across a gap. */
    trace->demands_versions &= !options.abridgement;
    const struct decision *decision = sync_decide(arena, trace, TRIAL_WORK, NULL);
    doctor->work_left -=
        OPERATION_WORK * (int64_t)trace->operations.count + TRIAL_WORK - decision->budget;
    return decision;
}

static void focus_on(struct doctor *doctor, const struct finding *finding)
{
    const struct report *report = doctor->report;
    doctor->focus = finding;
    for (size_t setting = 0; setting < report->outcomes.count; setting++) {
        const struct outcome *outcome = &report->outcomes.items[setting];
        struct arena *arena = arena_create();
        const struct decision *decision =
            is_large(outcome) ? decide(doctor, arena, report->program, outcome, false) : NULL;
        doctor->abridged_faults[setting] = decision ? decision->faults : 0;
        arena_destroy(arena);
    }
}

/* Whether a setting is now free of the finding, and no worse otherwise. */
static bool passes_setting(struct doctor *doctor, struct trial *trial,
                           const struct finding *finding, uint32_t setting, bool in_full)
{
    const struct outcome *outcome = &doctor->report->outcomes.items[setting];
    if (in_full && !is_large(outcome))
        return true;
    struct arena *arena = arena_create();
    const struct decision *decision = decide(doctor, arena, trial->program, outcome, in_full);
    unsigned allowed = outcome->faults | (in_full ? 0 : doctor->abridged_faults[setting]);
    bool passes =
        decision && !(decision->faults & ~allowed) && (decision->is_complete || allowed) &&
        (sync_count_races(decision) <= outcome->races || (is_large(outcome) && !in_full)) &&
        !(list_holds(&finding->settings, setting) && still_shows(trial, decision, finding));
    /* What a gap alone brings about is left for the check in full. */
    unsigned excused = allowed & ~outcome->faults;
    trial->failing +=
        decision && (decision->faults & ~excused || (!decision->is_complete && !excused));
    arena_destroy(arena);
    return passes;
}

/* How many settings still fail after an edit that cures the finding; SIZE_MAX where it does not.
 * With `in_full`, only the large settings are tried and counted. */
static size_t try_edit(struct doctor *doctor, const struct edit *edit,
                       const struct finding *finding, bool in_full)
{
    const struct program *original = doctor->report->program;
    struct trial trial = {arena_create()};
    makespan_error ignored;
    trial.program =
        sync_parse(trial.arena, original->path,
                   sync_apply_edit(trial.arena, original, edit, &trial.origins), &ignored);
    doctor->work_left -= (int64_t)LINE_WORK * original->line_count;
    uint32_t first = finding->settings.items[0];
    bool cures = trial.program && passes_setting(doctor, &trial, finding, first, in_full);
    for (uint32_t setting = doctor->report->outcomes.count; cures && setting-- > 0;)
        cures = setting == first || passes_setting(doctor, &trial, finding, setting, in_full);
    arena_destroy(trial.arena);
    return cures ? trial.failing : SIZE_MAX;
}

static bool also_cures(struct doctor *doctor, const struct edit *edit,
                       const struct finding *finding)
{
    return try_edit(doctor, edit, finding, false) != SIZE_MAX &&
           try_edit(doctor, edit, finding, true) != SIZE_MAX;
}

static void adopt(struct doctor *doctor, size_t number, const struct edit *edit, size_t failing)
{
    struct report *report = doctor->report;
    struct finding *finding = report->findings.items[number];
    finding->help_is_checked = true;
    finding->help = arena_format(report->arena, "%s (checked: %s)", edit->advice,
                                 failing ? "this fault is then gone, though others remain"
                                         : "the program is then safe");
    for (size_t later = number + 1; later < report->findings.count; later++) {
        struct finding *other = report->findings.items[later];
        if (!other->cause && (!failing || also_cures(doctor, edit, other)))
            other->cause = finding;
    }
}

struct candidate {
    const struct edit *edit;
    size_t failing;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *one = left, *other = right;
    return one->failing != other->failing ? COMPARE(one->failing, other->failing)
                                          : COMPARE(one->edit, other->edit);
}

static bool confirm(struct doctor *doctor, size_t number, struct candidate candidate)
{
    size_t failing = try_edit(doctor, candidate.edit, doctor->report->findings.items[number], true);
    if (failing != SIZE_MAX)
        adopt(doctor, number, candidate.edit, candidate.failing + failing);
    return failing != SIZE_MAX;
}

static void find_cure(struct doctor *doctor, size_t number)
{
    struct report *report = doctor->report;
    const struct finding *finding = report->findings.items[number];
    struct arena *arena = arena_create();
    edit_list edits = sync_propose_edits(arena, report->program, finding);
    ARRAY(struct candidate) partial = {0};
    focus_on(doctor, finding);
    array_each(edit, &edits) {
        if (finding->help_is_checked || doctor->work_left <= 0 ||
            control_cancelled(report->options.control))
            break;
        struct candidate candidate = {edit, try_edit(doctor, edit, finding, false)};
        if (!candidate.failing)
            confirm(doctor, number, candidate);
        else if (candidate.failing != SIZE_MAX)
            array_push(arena, &partial, candidate);
    }
    array_sort(&partial, compare_candidates);
    for (size_t at = 0; at < partial.count && !finding->help_is_checked; at++)
        confirm(doctor, number, partial.items[at]);
    arena_destroy(arena);
}

void sync_find_cures(struct report *report)
{
    struct doctor doctor = {report, TOTAL_WORK, TOTAL_WORK / OPERATION_WORK,
                            .abridged_faults =
                                arena_array(report->arena, unsigned, report->outcomes.count)};
    array_each(outcome, &report->outcomes)
        doctor.full_operations_left += FULL_CHECKS * size_of(outcome);
    for (size_t number = 0; number < report->findings.count; number++)
        if (!report->findings.items[number]->cause)
            find_cure(&doctor, number);
}

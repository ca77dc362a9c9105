/* Finds the smallest change that helps, by checking each proposed edit.
 *
 * An edit must remove the finding, and give no setting a kind of fault that it did not have. Of
 * those, the one that leaves the fewest settings failing wins.
 */
#include "base/control.h"
#include "sync/report/edits.h"

/* In the checker's units. A program too large for these keeps the advice of diagnose.c. */
enum { TOTAL_WORK = 20000000, TRIAL_WORK = 300000, LINE_WORK = 40, OPERATION_WORK = 10 };

struct doctor {
    struct report *report;
    int64_t work_left;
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

static bool is_in_setting(const struct finding *finding, uint32_t setting)
{
    array_each(member, &finding->settings)
        if (*member == setting)
            return true;
    return false;
}

/* Whether a setting is now free of the finding, and no worse otherwise. */
static bool passes_setting(struct doctor *doctor, struct trial *trial,
                           const struct finding *finding, uint32_t setting)
{
    const struct outcome *outcome = &doctor->report->outcomes.items[setting];
    int64_t cost =
        OPERATION_WORK * (1 + outcome->timing.commands + outcome->timing.sync_operations);
    if (cost > doctor->work_left || cost > TRIAL_WORK)
        return false;
    struct arena *arena = arena_create();
    makespan_error ignored;
    struct trace *trace = sync_expand(arena, trial->program, outcome->values,
                                      (struct expansion_options){0}, &ignored);
    bool passes = false;
    if (trace) {
        const struct decision *decision = sync_decide(arena, trace, TRIAL_WORK, NULL);
        cost += TRIAL_WORK - decision->budget;
        trial->failing += !is_safe(decision);
        passes = !(decision->faults & ~outcome->faults) &&
                 (decision->is_complete || outcome->faults) &&
                 !(is_in_setting(finding, setting) && still_shows(trial, decision, finding));
    }
    doctor->work_left -= cost;
    arena_destroy(arena);
    return passes;
}

/* How many settings still fail after an edit that cures the finding; SIZE_MAX where it does not. */
static size_t try_edit(struct doctor *doctor, const struct edit *edit,
                       const struct finding *finding)
{
    const struct program *original = doctor->report->program;
    struct trial trial = {arena_create()};
    makespan_error ignored;
    trial.program =
        sync_parse(trial.arena, original->path,
                   sync_apply_edit(trial.arena, original, edit, &trial.origins), &ignored);
    doctor->work_left -= (int64_t)LINE_WORK * original->line_count;
    uint32_t first = finding->settings.items[0];
    bool cures = trial.program && passes_setting(doctor, &trial, finding, first);
    for (uint32_t setting = doctor->report->outcomes.count; cures && setting-- > 0;)
        cures = setting == first || passes_setting(doctor, &trial, finding, setting);
    arena_destroy(trial.arena);
    return cures ? trial.failing : SIZE_MAX;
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
        if (!other->cause && (!failing || try_edit(doctor, edit, other) != SIZE_MAX))
            other->cause = finding;
    }
}

static void find_cure(struct doctor *doctor, size_t number)
{
    struct report *report = doctor->report;
    const struct finding *finding = report->findings.items[number];
    struct arena *arena = arena_create();
    edit_list edits = sync_propose_edits(arena, report->program, finding);
    const struct edit *best = NULL;
    size_t fewest = SIZE_MAX;
    array_each(edit, &edits) {
        if (!fewest || doctor->work_left <= 0 || control_cancelled(report->options.control))
            break;
        size_t failing = try_edit(doctor, edit, finding);
        best = failing < fewest ? edit : best;
        fewest = failing < fewest ? failing : fewest;
    }
    if (best)
        adopt(doctor, number, best, fewest);
    arena_destroy(arena);
}

void sync_find_cures(struct report *report)
{
    struct doctor doctor = {report, TOTAL_WORK};
    for (size_t number = 0; number < report->findings.count; number++)
        if (!report->findings.items[number]->cause)
            find_cure(&doctor, number);
}

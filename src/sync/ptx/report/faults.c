/* The engine finds two commands at fault. Each stands for many accesses, so every pair of those
 * that conflicts becomes a finding. A log that was cut short is still the start of a real run: its
 * races are real, though nothing can be proved of it. */
#include "sync/ptx/report/faults.h"

#include "sync/decide/decide.h"
#include "sync/ptx/report/counterexample.h"
#include "sync/ptx/report/protection.h"
#include "sync/ptx/report/visibility.h"

struct judge {
    struct ptx_report *report;
    struct arena *arena;
    const struct ptx_log *log;
    struct ptx_lowered lowered;
    const struct witness *witness;
};

static const char *verb_of(const struct judge *judge, struct ptx_side side)
{
    enum ptx_opcode opcode = judge->log->kernel->code.items[side.access->instruction].opcode;
    if (opcode == PTX_MBARRIER_INIT || opcode == PTX_MBARRIER_INVALIDATE)
        return opcode == PTX_MBARRIER_INIT ? "initialises an mbarrier at"
                                           : "invalidates an mbarrier at";
    if (ptx_is_mbarrier_access(judge->log, side))
        return "uses an mbarrier at";
    return side.access->mode == ACCESS_READ    ? "reads"
           : side.access->mode == ACCESS_WRITE ? "writes"
                                               : "atomically uses";
}

static const char *action_of(const struct judge *judge, struct ptx_side side, const char *bytes)
{
    return arena_format(judge->arena, "%s %s %s on its trip %u",
                        ptx_actor_name(judge->arena, judge->log, side.event), verb_of(judge, side),
                        bytes, side.access->trip);
}

static const char *overlap_of(const struct judge *judge, struct ptx_side one, struct ptx_side other)
{
    const struct ptx_access *its = one.access, *theirs = other.access;
    return ptx_bytes_name(judge->arena, judge->log, its->low > theirs->low ? its->low : theirs->low,
                          its->high < theirs->high ? its->high : theirs->high);
}

/* Some data lets one guarded access happen, but two guards may exclude each other. */
static bool is_certain(const struct judge *judge, struct ptx_side one, struct ptx_side other)
{
    return judge->log->hidden_order == NONE && one.access->guard + other.access->guard <= FROM_DATA;
}

static void note_conditions(struct judge *judge, struct value *finding, struct ptx_side one,
                            struct ptx_side other)
{
    const struct ptx_access *accesses[] = {one.access, other.access};
    for (int i = 0; i < 2; i++)
        if (accesses[i]->guard)
            ptx_add_note(judge->report, finding, NONE, "whether %s access happens depends on %s",
                         i ? "the other" : "the first",
                         ptx_taint_name(judge->arena, judge->log->kernel, accesses[i]->guard,
                                        accesses[i]->guard_origin));
    if (judge->log->hidden_order != NONE)
        ptx_add_note(judge->report, finding, judge->log->hidden_order,
                     "this may order them, in a way that is not modelled");
}

static bool are_lanes_of_one_warp(const struct ptx_log *log, const struct ptx_event *one,
                                  const struct ptx_event *other)
{
    return one->unit == UNIT_THREAD && other->unit == UNIT_THREAD &&
           one->thread / log->block_threads == other->thread / log->block_threads &&
           one->thread % log->block_threads / WARP_LANES ==
               other->thread % log->block_threads / WARP_LANES;
}

static void report_race(struct judge *judge, struct ptx_side earlier, struct ptx_side later)
{
    struct ptx_report *report = judge->report;
    enum ptx_outcome outcome =
        is_certain(judge, earlier, later) ? OUTCOME_UNSAFE : OUTCOME_UNDECIDED;
    if (!ptx_is_new_finding(report, outcome, "race", later.access->instruction,
                            earlier.access->instruction))
        return;
    bool is_in_warp = are_lanes_of_one_warp(judge->log, earlier.event, later.event);
    struct value *finding = ptx_add_finding(
        report, outcome, is_in_warp ? "lane-race" : "race", later.access->instruction,
        arena_format(judge->arena, "%s, which %s with line %d",
                     action_of(judge, later, overlap_of(judge, earlier, later)),
                     outcome == OUTCOME_UNSAFE ? "races" : "may race",
                     ptx_line_of(judge->log->kernel, earlier.access->instruction)));
    ptx_add_note(report, finding, earlier.access->instruction, "%s",
                 action_of(judge, earlier, "those bytes"));
    ptx_note_protection(report, finding, judge->log, earlier.event, later.event);
    note_conditions(judge, finding, later, earlier);
    if (is_in_warp)
        ptx_add_note(report, finding, NONE,
                     "the two are lanes of one warp, which need not run in step");
    if (outcome == OUTCOME_UNSAFE)
        ptx_draw_counterexample(report, &judge->lowered, judge->witness);
}

/* Shipped code feeds cp.async to wgmma, and reuses memory for bulk loads, with no fence. */
static void report_missing_fence(struct judge *judge, struct ptx_side writer, struct ptx_side user)
{
    struct ptx_report *report = judge->report;
    bool is_benign = writer.event->unit == UNIT_COPY || user.access->mode != ACCESS_READ ||
                     ptx_is_mbarrier_access(judge->log, writer);
    enum ptx_outcome outcome = is_benign                         ? OUTCOME_WARNING
                               : is_certain(judge, writer, user) ? OUTCOME_UNSAFE
                                                                 : OUTCOME_UNDECIDED;
    if (writer.access->mode == ACCESS_READ ||
        !ptx_is_new_finding(report, outcome, "fence", user.access->instruction,
                            writer.access->instruction))
        return;
    struct value *finding = ptx_add_finding(
        report, outcome, "missing-fence", user.access->instruction,
        arena_format(judge->arena, "%s, with no fence.proxy.async since the write on line %d",
                     action_of(judge, user, overlap_of(judge, writer, user)),
                     ptx_line_of(judge->log->kernel, writer.access->instruction)));
    ptx_add_note(report, finding, writer.access->instruction,
                 "%s; a barrier alone does not show that to the async proxy",
                 action_of(judge, writer, "those bytes"));
    note_conditions(judge, finding, user, writer);
    if (outcome == OUTCOME_UNSAFE)
        ptx_draw_counterexample(report, &judge->lowered, judge->witness);
}

static void report_pairs(struct judge *judge, const struct fault *fault)
{
    const struct ptx_access *accesses = judge->log->accesses.items;
    const struct ptx_event *earlier = ptx_event_of(&judge->lowered, fault->other);
    const struct ptx_event *later = ptx_event_of(&judge->lowered, fault->op);
    if (fault->kind == FAULT_RACE && later < earlier) {
        later = earlier;
        earlier = ptx_event_of(&judge->lowered, fault->op);
    }
    for (uint32_t i = earlier->low; i < earlier->high; i++)
        for (uint32_t j = later->low; j < later->high; j++)
            if (ptx_conflict(judge->log, accesses + i, accesses + j))
                (fault->kind == FAULT_RACE ? report_race : report_missing_fence)(
                    judge, (struct ptx_side){earlier, accesses + i},
                    (struct ptx_side){later, accesses + j});
}

/* A hang or an overflow that the first run did not have. Only a whole log can show one. */
static void report_other_timing(struct judge *judge, const struct fault *fault)
{
    const struct ptx_event *event = ptx_event_of(&judge->lowered, fault->op);
    const char *kind = fault->kind == FAULT_DEADLOCK ? "deadlock" : "overflow";
    enum ptx_outcome outcome =
        judge->log->hidden_order == NONE ? OUTCOME_UNSAFE : OUTCOME_UNDECIDED;
    if (!judge->log->is_whole ||
        !ptx_is_new_finding(judge->report, outcome, kind, event->instruction, event->instruction))
        return;
    ptx_add_finding(judge->report, outcome, kind, event->instruction,
                    arena_format(judge->arena, "%s %s, but with other timing %s",
                                 ptx_actor_name(judge->arena, judge->log, event),
                                 ptx_action_name(judge->arena, judge->log, event),
                                 fault->kind == FAULT_DEADLOCK
                                     ? "it waits for ever: nothing keeps the phases in step with it"
                                     : "it brings more to a phase than that waits for"));
    if (outcome == OUTCOME_UNSAFE)
        ptx_draw_counterexample(judge->report, &judge->lowered, judge->witness);
}

/* Shipped code, CUTLASS too, does all that is only a warning here. */
static void report_violation(struct judge *judge, const struct ptx_violation *violation)
{
    static const struct {
        const char *kind, *problem, *advice;
        bool is_benign;
    } forms[] = {
        [VIOLATION_UNRELEASED] =
            {"missing-fence", "but nothing releases the write",
             "a relaxed arrival, or the end of a copy or a wgmma, orders no other access"},
        [VIOLATION_NARROW_RELEASE] =
            {"narrow-scope", "but only its own block is shown the write",
             "arrive with .release.cluster, or put fence.acq_rel.cluster before the arrival"},
        [VIOLATION_NARROW_ACQUIRE] = {"narrow-scope",
                                      "but it has not acquired the other block's write",
                                      "wait with .acquire.cluster", true},
        [VIOLATION_UNFENCED_READ] = {"missing-fence", "with no fence.proxy.async since the read",
                                     "a barrier alone does not order that with the async proxy",
                                     true},
        [VIOLATION_BEFORE_START] = {"absent-block", "when that block may not have started",
                                    "meet at the cluster's barrier first"},
        [VIOLATION_AFTER_EXIT] = {
            "absent-block", "when that block may have exited",
            "one of its threads must wait for this, or for a barrier after it"}};
    struct ptx_report *report = judge->report;
    struct ptx_side use = violation->later, first = violation->earlier;
    bool is_own = use.access->low >> RANK_SHIFT == use.event->thread / judge->log->block_threads;
    bool is_benign = forms[violation->kind].is_benign ||
                     (!first.event && (is_own || ptx_is_mbarrier_access(judge->log, use)));
    struct ptx_side other =
        first.event ? first
                    : (struct ptx_side){
                          use.event, &(struct ptx_access){.instruction = use.access->instruction}};
    enum ptx_outcome outcome = is_benign                       ? OUTCOME_WARNING
                               : is_certain(judge, other, use) ? OUTCOME_UNSAFE
                                                               : OUTCOME_UNDECIDED;
    if (!ptx_is_new_finding(report, outcome, forms[violation->kind].problem,
                            use.access->instruction, other.access->instruction))
        return;
    const char *action = action_of(judge, use, overlap_of(judge, first.event ? first : use, use));
    const char *place =
        !first.event ? ""
                     : arena_format(judge->arena, " on line %d",
                                    ptx_line_of(judge->log->kernel, first.access->instruction));
    struct value *finding = ptx_add_finding(
        report, outcome, forms[violation->kind].kind, use.access->instruction,
        arena_format(judge->arena, "%s, %s%s", action, forms[violation->kind].problem, place));
    if (first.event)
        ptx_add_note(report, finding, first.access->instruction, "%s",
                     action_of(judge, first, "those bytes"));
    ptx_add_note(report, finding, NONE, "%s", forms[violation->kind].advice);
    note_conditions(judge, finding, use, other);
}

/* The worst come first. */
static void report_remarks(struct judge *judge, bool may_race)
{
    const struct ptx_log *log = judge->log;
    for (enum ptx_outcome outcome = OUTCOME_UNSAFE; outcome > OUTCOME_SAFE; outcome--) {
        enum ptx_outcome shown =
            outcome == OUTCOME_UNSAFE && log->hidden_order != NONE ? OUTCOME_UNDECIDED : outcome;
        array_each(remark, &log->remarks) {
            uint32_t at = remark->instruction;
            bool is_false = text_equal(remark->kind, "twin-stores") &&
                            log->twins_differ[log->kernel->code.items[at].statement];
            /* A thread that lost a race, or was stopped, might have written first. */
            is_false |= text_equal(remark->kind, "never-written") && (may_race || !log->is_whole);
            if (remark->outcome == outcome && !is_false &&
                ptx_is_new_finding(judge->report, shown, remark->kind, at, at))
                ptx_add_finding(judge->report, shown, remark->kind, at, remark->message);
        }
    }
}

static void leave_undecided(struct judge *judge, uint32_t instruction, const char *why)
{
    if (judge->report->outcome < OUTCOME_UNDECIDED &&
        ptx_is_new_finding(judge->report, OUTCOME_UNDECIDED, "engine", instruction, instruction))
        ptx_add_finding(judge->report, OUTCOME_UNDECIDED, "undecided", instruction, why);
}

static void report_decision(struct judge *judge, const struct decision *decision)
{
    /* Lines that race between warps are not reported again for the lanes of one. */
    for (int in_warp = 0; in_warp < 2; in_warp++) {
        array_each(witness, &decision->witnesses) {
            const struct fault *fault = &witness->fault;
            judge->witness = witness;
            if (in_warp !=
                (fault->kind == FAULT_RACE &&
                 are_lanes_of_one_warp(judge->log, ptx_event_of(&judge->lowered, fault->op),
                                       ptx_event_of(&judge->lowered, fault->other))))
                continue;
            if (fault->kind == FAULT_RACE || fault->kind == FAULT_MISSING_FENCE)
                report_pairs(judge, fault);
            else
                report_other_timing(judge, fault);
        }
    }
    report_remarks(judge, decision->faults & fault_bit(FAULT_RACE));
    ptx_violations violations = {0};
    bool is_decided = decision->is_complete && judge->log->is_whole &&
                      !(decision->faults & ~fault_bit(FAULT_MISSING_FENCE)) &&
                      ptx_check_visibility(judge->arena, judge->log, &violations);
    array_each(violation, &violations)
        report_violation(judge, violation);
    if (is_decided)
        return;
    if (decision->order.ambiguous_steps.count)
        leave_undecided(
            judge,
            ptx_event_of(&judge->lowered, op_of(decision->order.ambiguous_steps.items[0]))
                ->instruction,
            "timing decides which phase this meets, and neither a fault nor a proof was found");
    else if (decision->has_unknown_fence)
        leave_undecided(judge, 0,
                        "it is not known whether each chain to the async proxy has a fence");
    else
        leave_undecided(judge, 0,
                        "the budget ran out before a fault or a proof was found: give smaller "
                        "sizes, or raise --budget");
}

enum ptx_outcome ptx_judge(struct ptx_report *report, struct arena *arena,
                           const struct ptx_log *log)
{
    struct judge judge = {report, arena, log};
    makespan_error limit = {0};
    report->outcome = OUTCOME_SAFE;
    if (log->question) {
        leave_undecided(&judge, log->asked_at,
                        "this needs a tensor map or a cluster that the launch did not show");
    } else if (sync_may_continue(log->launch->control, &limit) &&
               ptx_lower(arena, log, &judge.lowered, &limit)) {
        report_decision(&judge, sync_decide(arena, judge.lowered.trace, log->launch->budget,
                                            log->launch->control, 0));
    } else {
        leave_undecided(&judge, 0, limit.message);
        report_remarks(&judge, true);
    }
    ptx_explain_flows(report, log);
    array_each(object, &log->objects)
        report->uses_wgmma |= object->kind == PTX_WGMMA_GROUP;
    report->settings[report->outcome]++;
    report->setting_count++;
    return report->outcome;
}

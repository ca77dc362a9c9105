/* What the figures do not count one by one: the stretches between windows, time in the kernel, and
 * waits for locks. */
#include "profile/report/report.h"

/* How far a rate may be off that was measured, and by what factor one from the model. Unless a
 * fair share of the run has corrected it, the hardware file may be far from this computer. */
#define MEASURED_ERROR 0.15
#define CORRECTED_FACTOR 2.0
#define UNCORRECTED_FACTOR 4.0
#define FAIR_SHARE 0.25
#define STANDARD_ERRORS 2
/* Time outside the model is mentioned from this share of the predicted time. */
#define NOTABLE_SHARE 0.1

static void add_ranges(struct report *report)
{
    const struct sampling *sampling = &report->record->sampling;
    makespan_verdict *verdict = report->verdict;
    double instructions = total(report, COUNT_INSTRUCTIONS),
           untimed = sampling->free_instructions[false], timed = sampling->free_instructions[true];
    double factor = timed >= FAIR_SHARE * (timed + untimed) ? CORRECTED_FACTOR : UNCORRECTED_FACTOR;
    double traced = fmax(0, instructions - sampling->estimated_instructions);
    double error = STANDARD_ERRORS * sqrt(sampling->instruction_variance) + MEASURED_ERROR * timed;
    double least = fmax(traced, instructions - error - untimed * (1 - 1 / factor));
    double most = instructions + error + untimed * (factor - 1);
    double slowdown = profile_slowdown(report, LANE_REFERENCE);
    double spread = ratio(STANDARD_ERRORS * sqrt(sampling->delay_variance),
                          profile_work_seconds(report, LANE_BASE));
    verdict_set_number(verdict, "windows", (double)sampling->windows);
    verdict_set_number(verdict, "timed_windows", (double)sampling->timed_windows);
    verdict_set_number(verdict, "traced_share", traced / instructions);
    verdict_set_number(verdict, "instructions_low", round(least));
    verdict_set_number(verdict, "instructions_high", round(most));
    verdict_set_number(verdict, "slowdown_low", fmax(1, slowdown - spread));
    verdict_set_number(verdict, "slowdown_high", slowdown + spread);
    verdict_set_number(verdict, "native_seconds", sampling->native_seconds);
    verdict_note(
        verdict,
        "these are estimates, from the start and %s (%s of the run); --exact traces it all",
        shown(report, (double)sampling->windows, sampling->windows == 1 ? "window" : "windows"),
        shown(report, traced / instructions, "%"));
    verdict_note(verdict, "totals may be %.2f to %.2f times these, and the slowdown %.2f to %.2f",
                 least / instructions, most / instructions, fmax(1, slowdown - spread),
                 slowdown + spread);
    verdict_note(verdict, "between the windows it took %s of CPU time, as measured here",
                 shown(report, sampling->native_seconds, "s"));
}

void profile_report_estimates(struct report *report)
{
    const struct record *record = report->record;
    verdict_set_boolean(report->verdict, "estimated", record->sampling.estimated_instructions > 0);
    if (!report->run->is_native || !run_is_timed(report->run))
        return;
    if (record->sampling.estimated_instructions > 0)
        add_ranges(report);
    double kernel = record->progress.kernel_seconds + record->sampling.native_kernel_seconds;
    double locks = (double)record->progress.lock_ticks * record->settings.timing.tick_seconds;
    double notable = NOTABLE_SHARE * profile_work_seconds(report, LANE_BASE);
    verdict_set_number(report->verdict, "kernel_seconds", kernel);
    verdict_set_number(report->verdict, "lock_wait_seconds", locks);
    if (kernel > notable)
        verdict_note(report->verdict,
                     "apart from the predicted time, %s in the kernel, as measured here",
                     shown(report, kernel, "s"));
    if (locks > notable)
        verdict_note(report->verdict,
                     "threads are predicted to wait %s in all for locks and for each other",
                     shown(report, locks, "s"));
}

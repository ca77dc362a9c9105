/* What a verdict says about how the program was checked. */
#include "compile/check/check.h"

#include "base/text.h"
#include "verdict/verdict.h"

static void report_assumption(makespan_verdict *verdict, const makespan_kernel *kernel,
                              const makespan_error *assumption)
{
    bool is_fault = assumption->status == MAKESPAN_FAULT;
    struct place place = {assumption->file, assumption->line, assumption->column};
    struct value *finding =
        verdict_finding(verdict, is_fault ? SEVERITY_ERROR : SEVERITY_WARNING, "assumption", place,
                        kernel_source_at(kernel, place), "%s", assumption->message);
    verdict_finding_note(finding, NOWHERE, NULL, "%s", assumption->hint);
    if (is_fault)
        verdict_set_status(verdict, MAKESPAN_FAULT);
}

static const char *sentence(struct arena *arena, const char *const *fixed,
                            const makespan_comparison *comparison)
{
    const char *limit =
        fixed && *fixed ? arena_format(arena, " with %s fixed", text_join(arena, fixed, " and "))
                        : "";
    if (comparison->proof == MAKESPAN_DIFFERS)
        return "It does NOT match the C.";
    if (comparison->proof == MAKESPAN_PROVED)
        return arena_format(arena, "Matches the C on every %sinput%s: proved.",
                            comparison->has_invalid_inputs ? "valid " : "", limit);
    if (comparison->inputs == 0 && comparison->assumption.status == MAKESPAN_UNDECIDED)
        return "NOT run against the C.";
    if (comparison->inputs == 0)
        return "Not run against the C: give a valid input with --memory.";
    return arena_format(arena, "Matches the C on %d input%s%s: tested, not proved.",
                        comparison->inputs, text_plural(comparison->inputs), limit);
}

const char *check_report(makespan_verdict *verdict, const makespan_kernel *kernel,
                         const char *const *fixed, const makespan_comparison *comparison)
{
    static const char *const proofs[] = {
        [MAKESPAN_TESTED] = "tested", [MAKESPAN_PROVED] = "proved", [MAKESPAN_DIFFERS] = "differs"};
    struct arena *arena = verdict_arena(verdict);
    verdict_set_text(verdict, "proof", proofs[comparison->proof]);
    verdict_set_integer(verdict, "inputs_checked", comparison->inputs);
    verdict_set_integer(verdict, "host_inputs_checked", comparison->host_inputs);
    verdict_set_integer(verdict, "solver_calls", comparison->solver_calls);
    if (fixed && *fixed)
        verdict_option(verdict, "fix", "%s", text_join(arena, fixed, ","));
    if (*comparison->obstacle) {
        verdict_set_text(verdict, "proof_obstacle", comparison->obstacle);
        verdict_note(verdict, "Not proved: %s.", comparison->obstacle);
    }
    if (comparison->proof == MAKESPAN_TESTED ||
        (comparison->proof == MAKESPAN_PROVED && comparison->has_invalid_inputs))
        verdict_note(verdict, "%s", comparison->tried);
    if (comparison->inputs && !comparison->host_inputs)
        verdict_note(
            verdict,
            "The C could not be run on this computer, so nothing checked how it was read.");
    if (comparison->assumption.status != MAKESPAN_OK)
        report_assumption(verdict, kernel, &comparison->assumption);
    return sentence(arena, fixed, comparison);
}

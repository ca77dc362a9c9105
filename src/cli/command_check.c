/* makespan check: proves a program's synchronisation, or shows how it fails. */
#include "cli/output.h"

#include <limits.h>
#include <makespan/sync.h>

static const struct option options[] = {
    {"set", "NAME=VALUES", "check these values of a parameter instead, as in n=1000 or n=0..9",
     .repeats = true},
    {"explain", "LINE", "show the proof for each read on this line"},
    {"events", NULL, "show what each signal proves, and who waits for it"},
    {"vary", NULL, "sweep the engines' speeds, to see where a fault appears and where it hides"},
    {"budget", "STEPS", "call a setting undecided after this much work (400,000,000)"},
    {0}};

static makespan_status run(struct invocation *call, makespan_error *error)
{
    makespan_check_options chosen = {.set = option_list(call, "set"),
                                     .events = option_given(call, "events"),
                                     .vary = option_given(call, "vary"),
                                     .control = call->control};
    int64_t line = 0;
    if (!option_integer(call, "explain", 1, INT_MAX, &line, error) ||
        !option_integer(call, "budget", 1, INT64_MAX / 2, &chosen.budget, error))
        return error->status;
    chosen.explain_line = (int)line;
    return emit_verdict(call, makespan_check_file(call->operands[0], &chosen, error), error);
}

const struct command command_check = {
    .name = "check",
    .summary = "Prove that asynchronous engines are synchronised, or show a counterexample",
    .operands = "FILE.sync",
    .least_operands = 1,
    .most_operands = 1,
    .options = {options, output_options},
    .examples = "makespan check examples/sync/recurrent-cell.sync\n"
                "makespan check examples/sync/attention.sync --set tiles=1000\n"
                "makespan check examples/sync/recurrent-cell.sync --explain 28 --events\n",
    .run = run};

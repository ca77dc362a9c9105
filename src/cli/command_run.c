/* makespan run: simulate a VLIW program. */
#include "cli/machine_options.h"
#include "cli/output.h"

#include <makespan/run.h>

static const struct option options[] = {
    {"memory", "FILE", "memory at the start (default: what 'makespan memory' makes)",
     .is_input = true},
    {"output", "FILE", "write memory there when the program ends", 'o', .is_output = true},
    {"max-cycles", "N", "stop a program that runs longer (default 10000000)"},
    {NULL},
};

static makespan_program *load_program(const struct invocation *call, makespan_error *error)
{
    makespan_machine *machine = machine_from_options(call, error);
    makespan_program *program =
        machine ? makespan_program_load(call->operands[0], machine, error) : NULL;
    makespan_machine_free(machine);
    return program;
}

static bool find_memory(const struct invocation *call, makespan_memory *memory,
                        makespan_run_options *settings, makespan_error *error)
{
    settings->memory_source = option_text(call, "memory");
    if (settings->memory_source)
        return makespan_memory_load(memory, settings->memory_source, error);
    settings->memory_is_assumed = true;
    settings->memory_source = "the challenge's problem";
    return makespan_memory_tree_walk(memory, MAKESPAN_SCORED_TREE_WALK, 1, error);
}

static makespan_verdict *run_program(const struct invocation *call, const makespan_program *program,
                                     makespan_memory *memory, makespan_error *error)
{
    makespan_run_options settings = {0};
    if (!option_integer(call, "max-cycles", 1, MAKESPAN_MOST_CYCLES, &settings.cycle_limit,
                        error) ||
        !find_memory(call, memory, &settings, error))
        return NULL;
    makespan_verdict *verdict = makespan_run(program, memory, &settings, error);
    const char *path = option_text(call, "output");
    if (verdict && path && makespan_verdict_number(verdict, "finished") == 1 &&
        !makespan_memory_save(memory, path, error)) {
        makespan_verdict_free(verdict);
        return NULL;
    }
    return verdict;
}

static makespan_status run(struct invocation *call, makespan_error *error)
{
    makespan_memory memory = {0};
    makespan_program *program = load_program(call, error);
    makespan_verdict *verdict = program ? run_program(call, program, &memory, error) : NULL;
    makespan_memory_free(&memory);
    makespan_program_free(program);
    return emit_verdict(call, verdict, error);
}

const struct command command_run = {
    .name = "run",
    .summary = "Run a VLIW program: its cycles, its result, and where its slots go",
    .operands = "PROGRAM.json",
    .least_operands = 1,
    .most_operands = 1,
    .options = {options, machine_options, output_options},
    .examples = "makespan run examples/vliw/sum.json\n"
                "makespan run program.json --memory in.json -o out.json --html run.html\n"
                "makespan run program.json --set load=3 --set latency.vload=2\n",
    .run = run,
};

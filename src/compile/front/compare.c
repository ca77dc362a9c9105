/* Holding a program, or an optimised graph, against the results of the C. */
#include "compile/front/kernel.h"

#include "compile/ir/interpreter.h"
#include "vliw/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One of the two is set. */
struct subject {
    struct vliw_simulator *simulator;
    struct ir_interpreter *interpreter;
};

static bool run(const struct kernel_cases *cases, struct subject subject, uint32_t *memory,
                makespan_error *error)
{
    if (subject.simulator) {
        struct vliw_run one = {.memory_words = makespan_kernel_memory_words(cases->kernel),
                               .cycle_limit = cases->cycle_limit};
        one.memory = memory;
        return vliw_simulate(subject.simulator, &one, error);
    }
    if (ir_interpret(subject.interpreter, memory))
        return true;
    ir_describe_trap(subject.interpreter, error);
    error->status = MAKESPAN_FAULT;
    return false;
}

/* NULL where the outputs agree. */
static const char *first_difference(struct arena *arena, const makespan_kernel *kernel,
                                    const uint32_t *got, const uint32_t *wanted)
{
    for (size_t word = 0; word < makespan_kernel_memory_words(kernel); word++) {
        uint32_t wrong = (got[word] ^ wanted[word]) & kernel->output_bits[word];
        if (wrong)
            return kernel_describe_difference(
                arena, kernel, word * sizeof *got + __builtin_ctz(wrong) / 8, got, wanted);
    }
    return NULL;
}

static makespan_memory copy_of(const uint32_t *words, size_t count)
{
    uint32_t *copy = malloc(count * sizeof *words);
    if (!copy)
        abort();
    return (makespan_memory){memcpy(copy, words, count * sizeof *words), count};
}

static makespan_status check(const struct kernel_cases *cases, struct subject subject,
                             makespan_comparison *comparison)
{
    struct arena *arena = arena_create();
    size_t words = makespan_kernel_memory_words(cases->kernel);
    uint32_t *memory = arena_array(arena, uint32_t, words);
    const struct kernel_case *shown = cases->list.items;
    *comparison = (makespan_comparison){cases->list.count ? MAKESPAN_OK : MAKESPAN_UNDECIDED};
    snprintf(comparison->tried, sizeof comparison->tried, "%s", cases->tried);
    array_each(one, &cases->list) {
        makespan_error fault = {MAKESPAN_FAULT};
        memcpy(memory, one->input, words * sizeof *memory);
        comparison->inputs++;
        const char *difference = run(cases, subject, memory, &fault)
                                     ? first_difference(arena, cases->kernel, memory, one->result)
                                     : fault.message;
        if (!difference)
            continue;
        comparison->status = fault.status;
        snprintf(comparison->difference, sizeof comparison->difference, "On input %d (%s), %s.",
                 comparison->inputs, one->name, difference);
        shown = one;
        break;
    }
    if (shown)
        comparison->input = copy_of(shown->input, words);
    arena_destroy(arena);
    return comparison->status;
}

makespan_status kernel_check_program(const struct kernel_cases *cases,
                                     const struct vliw_program *program,
                                     makespan_comparison *comparison)
{
    struct subject subject = {.simulator = vliw_simulator_create(program)};
    check(cases, subject, comparison);
    vliw_simulator_destroy(subject.simulator);
    return comparison->status;
}

makespan_status kernel_check_graph(const struct kernel_cases *cases, const struct ir *ir,
                                   makespan_comparison *comparison)
{
    struct subject subject = {.interpreter = ir_interpreter_create(ir)};
    check(cases, subject, comparison);
    ir_interpreter_destroy(subject.interpreter);
    return comparison->status;
}

bool makespan_kernel_compare(const makespan_kernel *kernel, const makespan_program *program,
                             const makespan_comparison_options *options,
                             makespan_comparison *comparison, makespan_error *error)
{
    *comparison = (makespan_comparison){MAKESPAN_BAD_INPUT};
    struct kernel_cases *cases = kernel_cases_create(kernel, options, error);
    if (!cases)
        return false;
    kernel_check_program(cases, &program->program, comparison);
    kernel_cases_destroy(cases);
    return true;
}

/* Holding a program against the reader's graph: on drawn inputs, and then by proof. */
#include "base/control.h"
#include "base/guard.h"
#include "base/text.h"
#include "compile/check/cases.h"
#include "compile/check/check.h"
#include "compile/check/reference.h"
#include "compile/proof/proof.h"
#include "vliw/simulator.h"

#include <stdio.h>

struct comparer {
    struct arena *arena;
    const makespan_kernel *kernel;
    struct kernel_cases *cases;
    struct vliw_simulator *simulator;
    struct vliw_run run;
    const uint32_t *kept_input; /* that failed, or else the first */
    makespan_comparison *comparison;
    uint32_t *slowest_input;
    int64_t most_cycles;
};

/* Returns whether the program gives the right result. */
static bool run_case(struct comparer *comparer, const struct kernel_case *one)
{
    makespan_comparison *comparison = comparer->comparison;
    struct vliw_run *run = &comparer->run;
    makespan_error fault = {MAKESPAN_FAULT};
    memcpy(run->memory, one->input, run->memory_words * WORD_BYTES);
    const char *difference = fault.message;
    if (vliw_simulate(comparer->simulator, run, &fault)) {
        int64_t word = check_first_difference(comparer->kernel, run->memory, one->result, NULL);
        difference =
            word < 0 ? NULL
                     : check_describe_difference(comparer->arena, comparer->kernel, (uint32_t)word,
                                                 run->memory, one->result, "the C");
    }
    if (!difference && run->cycles >= comparer->most_cycles) {
        comparer->most_cycles = run->cycles;
        memcpy(comparer->slowest_input, one->input, run->memory_words * WORD_BYTES);
    }
    comparison->status = difference ? fault.status : MAKESPAN_OK;
    comparison->proof = comparison->status == MAKESPAN_FAULT ? MAKESPAN_DIFFERS : MAKESPAN_TESTED;
    if (++comparison->inputs == 1 || difference)
        comparer->kept_input =
            arena_copy(comparer->arena, one->input, run->memory_words, WORD_BYTES);
    if (difference)
        snprintf(comparison->difference, sizeof comparison->difference, "On input %d (%s), %s.",
                 comparison->inputs, one->name, difference);
    return !difference;
}

static bool shows_difference(void *user, const uint32_t *input)
{
    struct comparer *comparer = user;
    const struct kernel_case *one = kernel_cases_try(comparer->cases, input, "found by the proof");
    return one && !run_case(comparer, one);
}

static const char *obstacle_of(const struct comparer *comparer, struct proof proof)
{
    const char *obstacle = proof.obstacle;
    if (!obstacle)
        obstacle =
            arena_format(comparer->arena, "%s was not decided",
                         check_describe_word(comparer->arena, comparer->kernel, proof.open_word));
    if (proof.lacks_solver)
        return arena_format(comparer->arena,
                            "%s without Z3: install it, and build with -DMAKESPAN_WITH_Z3=ON",
                            obstacle);
    return proof.obstacle
               ? obstacle
               : arena_format(comparer->arena, "%s within the budget, which --proof-effort raises",
                              obstacle);
}

static void prove(struct comparer *comparer, const struct vliw_program *program,
                  const makespan_comparison_options *options, struct program_check *check)
{
    makespan_comparison *comparison = comparer->comparison;
    struct proof_request request = {
        program,
        options->cycle_limit ? options->cycle_limit : VLIW_DEFAULT_CYCLE_LIMIT,
        reference_run_graph,
        comparer->kernel->ir,
        comparer->kernel->output_bits,
        kernel_cases_fixed(comparer->cases),
        .replay = {shows_difference, comparer, comparer->run.memory_words},
        .effort = options->proof_effort > 0 ? options->proof_effort : 1,
        .control = options->control};
    request.samples = kernel_cases_samples(comparer->cases, comparer->kept_input, MOST_SAMPLES,
                                           &request.sample_count);
    struct proof proof = proof_run(check->arena, &request);
    check->accesses = proof.accesses;
    comparison->solver_calls = proof.solver_calls;
    comparison->has_invalid_inputs = proof.has_assumptions;
    if (proof.answer == ANSWER_EQUAL)
        comparison->proof = MAKESPAN_PROVED;
    else if (proof.answer == ANSWER_UNKNOWN)
        snprintf(comparison->obstacle, sizeof comparison->obstacle, "%s",
                 obstacle_of(comparer, proof));
}

static const char *why_not_attempted(const makespan_kernel *kernel,
                                     const makespan_comparison *comparison)
{
    if (comparison->status != MAKESPAN_OK)
        return comparison->inputs ? "the program did not end" : "no valid input is known";
    return kernel->ir ? "the proof was turned off"
                      : "the proof does not reach a kernel that keeps its loops";
}

bool check_program(const makespan_kernel *kernel, const makespan_program *program,
                   const makespan_comparison_options *options, struct program_check *check,
                   makespan_error *error)
{
    makespan_comparison *comparison = &check->comparison;
    check->accesses = NULL;
    check->input = (makespan_memory){0};
    struct kernel_cases *cases = kernel_cases_create(kernel, options, error);
    *comparison = (makespan_comparison){cases ? MAKESPAN_UNDECIDED : MAKESPAN_BAD_INPUT,
                                        .host_inputs = comparison->host_inputs};
    if (!cases)
        return false;
    struct arena *arena = arena_create();
    size_t words = makespan_kernel_memory_words(kernel);
    struct comparer comparer = {arena,
                                kernel,
                                cases,
                                vliw_simulator_create(&program->program),
                                {arena_array(arena, uint32_t, words), words, options->cycle_limit,
                                 .control = options->control},
                                NULL,
                                comparison,
                                arena_array(check->arena, uint32_t, words)};
    for (const struct kernel_case *one;
         (one = kernel_cases_next(cases)) && run_case(&comparer, one);)
        continue;
    snprintf(comparison->tried, sizeof comparison->tried, "%s", kernel_cases_describe(cases));
    kernel_cases_find_assumption(cases, &comparison->assumption);
    if (comparison->status == MAKESPAN_OK && options->proof_effort >= 0 && kernel->ir)
        prove(&comparer, &program->program, options, check);
    else if (comparison->status != MAKESPAN_FAULT)
        snprintf(comparison->obstacle, sizeof comparison->obstacle, "%s",
                 why_not_attempted(kernel, comparison));
    if (comparer.kept_input)
        check->input = (makespan_memory){
            arena_copy(check->arena, comparer.kept_input, words, WORD_BYTES), words};
    check->slowest = (makespan_memory){comparison->inputs ? comparer.slowest_input : NULL, words};
    vliw_simulator_destroy(comparer.simulator);
    kernel_cases_destroy(cases);
    arena_destroy(arena);
    return !control_cancelled(options->control) ||
           fail_with(error, MAKESPAN_UNDECIDED, NOWHERE, "the comparison was interrupted");
}

bool check_compiled(const makespan_kernel *kernel, const struct program_check *check,
                    makespan_error *error)
{
    if (!*check->comparison.difference)
        return true;
    error_set(error, MAKESPAN_INTERNAL, (struct place){kernel->path},
              "the compiled program is wrong, and was not written: %s",
              check->comparison.difference);
    error_hint(error, "please report this with the kernel; meanwhile %s may get round it",
               kernel->ir ? "--disable" : "--naive");
    return false;
}

bool check_copy_input(const struct program_check *check, makespan_memory *copy,
                      makespan_error *error)
{
    if (!copy->words && !makespan_memory_random(copy, check->input.count, 0, error))
        return false;
    memcpy(copy->words, check->input.words, check->input.count * WORD_BYTES);
    return true;
}

bool makespan_kernel_compare(const makespan_kernel *kernel, const makespan_program *program,
                             const makespan_comparison_options *options,
                             makespan_comparison *comparison, makespan_error *error)
{
    GUARD(error, false);
    static const makespan_comparison_options defaults;
    options = options ? options : &defaults;
    struct program_check check = {arena_create(), {MAKESPAN_BAD_INPUT}};
    bool is_compared =
        check_reader(kernel, options, &check.comparison.host_inputs, error) &&
        check_program(kernel, program, options, &check, error) &&
        (!check.input.words || check_copy_input(&check, &check.comparison.input, error));
    *comparison = check.comparison;
    arena_destroy(check.arena);
    return is_compared;
}

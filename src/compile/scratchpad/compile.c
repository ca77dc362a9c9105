/* makespan_compile, for machines with one word-addressed scratch: check how the C was read, find a
 * program, prove it, and report. A kernel that keeps its loops goes to rolled/ instead. */
#include "base/guard.h"
#include "base/text.h"
#include "compile/check/check.h"
#include "compile/scratchpad/report.h"
#include "compile/scratchpad/rolled/rolled.h"
#include "compile/scratchpad/scalar/scalar.h"

/* More take a minute to compile unrolled, and their conditions seldom fit in scratch. */
enum { MOST_SELECTS_TO_UNROLL = 400000 };

static bool read_passes(const makespan_compile_options *options, uint32_t *disabled,
                        makespan_error *error)
{
    const char *names[PASS_COUNT + 1] = {0};
    for (size_t pass = 0; pass < PASS_COUNT; pass++)
        names[pass] = pass_infos[pass].name;
    *disabled = options->naive ? (1U << PASS_COUNT) - 1 : 0;
    for (const char *const *name = options->disabled_passes; name && *name; name++) {
        int pass = text_choice(*name, names);
        if (pass < 0) {
            error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "there is no pass '%s'", *name);
            error_suggest(error, *name, names);
            return false;
        }
        *disabled |= 1U << pass;
    }
    return true;
}

static bool check_stage(const char *stage, makespan_error *error)
{
    if (!stage || text_choice(stage, pass_stages) >= 0)
        return true;
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "there is no stage '%s'", stage);
    error_suggest(error, stage, pass_stages);
    return false;
}

static bool emit_and_check(struct compilation *compilation,
                           const makespan_comparison_options *inputs, makespan_error *error)
{
    struct variant *variant = compilation->variant;
    const struct solution *solution = variant->solution;
    compilation->emitted =
        emit_program(variant->arena, solution->code, solution->scheduling.engines,
                     &solution->scheduling.best, solution->scheduling.addresses);
    return emit_check(&compilation->emitted, solution->code, solution->scheduling.graph, error) &&
           check_program(compilation->kernel, vliw_program_handle(compilation->emitted.program),
                         inputs, &compilation->check, error) &&
           check_compiled(compilation->kernel, &compilation->check, error);
}

static bool is_large(const makespan_kernel *kernel)
{
    return kernel->loops || scalar_selects_for_locals(kernel->ir) > MOST_SELECTS_TO_UNROLL;
}

/* For a small kernel that has no unrolled program, as where a loop whose count is data must hold
 * the result of every trip until its end. `error` says why, and stays if the loops are refused too.
 */
static makespan_verdict *keep_loops_instead(const makespan_kernel *kernel,
                                            const makespan_machine *machine,
                                            const makespan_compile_options *options,
                                            makespan_program **program, makespan_error *error)
{
    if (options->loops != MAKESPAN_LOOPS_AUTO || is_large(kernel) ||
        error->status != MAKESPAN_BAD_INPUT)
        return NULL;
    makespan_error refusal = {0};
    makespan_verdict *verdict = rolled_compile(kernel, machine, options, program, &refusal);
    if (verdict)
        verdict_note(verdict, "It keeps its loops because, unrolled, %s.", error->message);
    if (refusal.status != MAKESPAN_BAD_INPUT)
        *error = refusal;
    return verdict;
}

static makespan_verdict *unrolled_compile(const makespan_kernel *kernel,
                                          const makespan_machine *machine,
                                          const makespan_compile_options *options,
                                          makespan_program **program, makespan_error *error)
{
    struct verifier verifier = {options->dump_after};
    struct pass_context context = {&machine->machine, .is_output = kernel->is_output,
                                   .verifier = &verifier};
    /* The checks are not cancelled: an interrupted search still gives its best program. */
    makespan_comparison_options inputs = {options->memory, MAKESPAN_DEFAULT_DRAWN_INPUTS,
                                          options->effort.seed, MAKESPAN_MOST_CYCLES,
                                          .proof_effort = options->proof_effort};
    struct compilation compilation = {kernel, options};
    if (!read_passes(options, &context.disabled, error) ||
        !check_stage(options->dump_after, error) ||
        !check_reader(kernel, &inputs, &compilation.check.comparison.host_inputs, error))
        return NULL;

    struct search_settings search = {options->effort, compilation_effort(&compilation),
                                     options->control};
    compilation.variant = pipeline_run(&context, kernel->ir, options->naive,
                                       compilation_searches(&compilation) ? &search : NULL, error);
    if (!compilation.variant)
        return keep_loops_instead(kernel, machine, options, program, error);
    compilation.check.arena = compilation.variant->arena;
    makespan_verdict *verdict =
        emit_and_check(&compilation, &inputs, error) ? compile_report(&compilation) : NULL;
    if (verdict)
        *program = vliw_program_handle(compilation.emitted.program);
    else
        vliw_program_destroy(compilation.emitted.program);
    variant_destroy(compilation.variant);
    return verdict;
}

makespan_verdict *makespan_compile(const makespan_kernel *kernel, const makespan_machine *machine,
                                   const makespan_compile_options *options,
                                   makespan_program **program, makespan_error *error)
{
    GUARD(error, NULL);
    static const makespan_compile_options defaults;
    options = options ? options : &defaults;
    *program = NULL;
    if (options->loops == MAKESPAN_LOOPS_KEEP)
        return rolled_compile(kernel, machine, options, program, error);
    if (options->loops == MAKESPAN_LOOPS_AUTO && is_large(kernel)) {
        makespan_error refusal = {0};
        makespan_verdict *verdict = rolled_compile(kernel, machine, options, program, &refusal);
        if (verdict)
            return verdict;
        if (!kernel->ir || refusal.status != MAKESPAN_BAD_INPUT) {
            *error = refusal;
            return NULL;
        }
    }
    if (kernel->ir)
        return unrolled_compile(kernel, machine, options, program, error);
    *error = *kernel->not_unrolled;
    return NULL;
}

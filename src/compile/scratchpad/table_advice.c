/* A table or a local array that data indexes is selects where memory has no words to lend it. This
 * finds out what room would buy, by making a first program with that much more memory. */
#include "compile/scratchpad/report.h"

enum { LEAST_ADVISED_WORDS = 32 };
#define LEAST_ADVISED_GAIN 1.5

/* The words of those spaces, and the first lookup in one. */
static uint32_t find_wanted_words(struct arena *arena, const struct ir *ir, ir_ref *first)
{
    bool *is_counted = arena_array(arena, bool, ir->spaces.count);
    uint32_t words = 0;
    for (ir_ref ref = ir->nodes.count - 1; ref > 0; ref--) {
        const struct ir_node *node = ir_at(ir, ref);
        uint32_t space = node->region.space;
        if (!ir_is_access(node) || space == IR_MEMORY || node->region.count < LEAST_ADVISED_WORDS)
            continue;
        words += is_counted[space] ? 0 : ir->spaces.items[space].words;
        is_counted[space] = true;
        *first = ref;
    }
    return words;
}

/* NO_SCHEDULE where there is no such program. */
static uint32_t cycles_with_room(struct arena *arena, const struct compilation *compilation,
                                 uint32_t words)
{
    struct ir roomier = *compilation->kernel->ir;
    size_t own = makespan_kernel_memory_words(compilation->kernel);
    roomier.spaces.items =
        arena_copy(arena, roomier.spaces.items, roomier.spaces.count, sizeof *roomier.spaces.items);
    roomier.spaces.items[IR_MEMORY].words += words;
    bool *is_output =
        memcpy(arena_array(arena, bool, own + words), compilation->kernel->is_output, own);
    const struct pass_context *used = &compilation->variant->context;
    struct pass_context context = {used->machine, used->disabled, is_output,
                                   .verifier = &(struct verifier){0}};
    struct variant *variant = pipeline_run(&context, &roomier, false, NULL, &(makespan_error){0});
    uint32_t cycles = variant ? variant->solution->scheduling.best.cycles : NO_SCHEDULE;
    variant_destroy(variant);
    return cycles;
}

void compile_advise_on_tables(makespan_verdict *verdict, const struct compilation *compilation)
{
    const makespan_kernel *kernel = compilation->kernel;
    struct arena *arena = verdict_arena(verdict);
    ir_ref first = IR_NONE;
    uint32_t words = find_wanted_words(arena, kernel->ir, &first);
    if (!words || compilation->options->naive ||
        words > IR_MOST_MEMORY_WORDS - makespan_kernel_memory_words(kernel))
        return;
    uint32_t cycles = cycles_with_room(arena, compilation, words);
    double gain = (double)compilation->variant->solution->scheduling.best.cycles / cycles;
    if (gain < LEAST_ADVISED_GAIN)
        return;
    struct place place = kernel->ir->origins.items[ir_at(kernel->ir, first)->origin];
    struct value *finding = verdict_finding(
        verdict, SEVERITY_ADVICE, "workspace", place, kernel_source_at(kernel, place),
        "memory has too little room for this table; with %s more words the kernel "
        "takes %s cycles, which is %.1f times as fast",
        text_count(arena, words), text_count(arena, cycles), gain);
    verdict_finding_note(finding, NOWHERE, NULL,
                         "add %s `uint32_t spare[%u]`%s, and name the others in --outputs",
                         kernel->is_laid_out_from_parameters ? "a parameter" : "a last member",
                         words, kernel->is_laid_out_from_parameters ? " with its --array" : "");
}

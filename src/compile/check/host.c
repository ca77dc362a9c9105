/* Has the C reader run the kernel as machine code for this computer, and holds the graph's results
 * against that. See reader/llvm/native.h. */
#include "base/text.h"
#include "compile/check/cases.h"
#include "compile/check/check.h"

enum { MOST_INPUT_WORDS = 1 << 23 }; /* of all inputs together, beyond the first */

struct host_run {
    struct arena *arena;
    const makespan_kernel *kernel;
    size_t words;
    struct text images; /* the bits that must be determined, then each input */
    ARRAY(struct kernel_case) cases;
};

static void add_image(struct host_run *run, const uint32_t *words)
{
    text_add_bytes(&run->images, (const char *)words, run->words * WORD_BYTES);
}

/* The last store of the graph that may reach a word. */
static struct place place_of_store(const struct ir *ir, uint32_t word)
{
    for (ir_ref ref = ir ? ir->nodes.count - 1 : 0; ref > 0; ref--) {
        const struct ir_node *node = ir_at(ir, ref);
        if (node->opcode == IR_STORE && node->region.space == IR_MEMORY &&
            word - node->region.first < node->region.count)
            return ir->origins.items[node->origin];
    }
    return NOWHERE;
}

static bool refuse(const struct host_run *run, const struct kernel_case *one, uint32_t word,
                   const uint32_t *on_host, makespan_error *error)
{
    const makespan_kernel *kernel = run->kernel;
    struct place place = place_of_store(kernel->ir, word);
    error_set(
        error, MAKESPAN_BAD_INPUT, place.file ? place : (struct place){kernel->path},
        "this C has no one meaning, or was read wrongly: on %s, %s", one->name,
        check_describe_difference(run->arena, kernel, word, one->result, on_host, "this computer"));
    error_excerpt(error, kernel_source_at(kernel, place));
    error_hint(error, "look for undefined behaviour, as with -fsanitize=undefined; if there is "
                      "none, please report this");
    return false;
}

/* The output has two images for each input: the result, and the bits of it that are determined. */
static bool compare_results(const struct host_run *run, const struct process_result *result,
                            int *inputs, makespan_error *error)
{
    if (result->output_length != 2 * run->cases.count * run->words * WORD_BYTES)
        return true;
    const uint32_t *image = arena_copy(run->arena, result->output, result->output_length, 1);
    array_each(one, &run->cases) {
        const uint32_t *known_bits = image + run->words;
        int64_t word = check_first_difference(run->kernel, one->result, image, known_bits);
        if (word >= 0)
            return refuse(run, one, (uint32_t)word, image, error);
        bool was_run = false;
        for (size_t at = 0; at < run->words; at++)
            was_run |= known_bits[at] != 0;
        *inputs += was_run;
        image += 2 * run->words;
    }
    return true;
}

bool check_reader(const makespan_kernel *kernel, const makespan_comparison_options *options,
                  int *inputs, makespan_error *error)
{
    makespan_comparison_options drawn = *options;
    drawn.drawn_inputs = MAKESPAN_DEFAULT_DRAWN_INPUTS;
    struct kernel_cases *cases = kernel_cases_create(kernel, &drawn, error);
    *inputs = 0;
    if (!cases)
        return false;
    struct arena *arena = arena_create();
    struct host_run run = {arena, kernel, makespan_kernel_memory_words(kernel), {arena}};
    add_image(&run, kernel->value_bits);
    for (const struct kernel_case *one; kernel->bitcode.length &&
                                        run.cases.count * run.words <= MOST_INPUT_WORDS &&
                                        (one = kernel_cases_next(cases));) {
        add_image(&run, one->input);
        array_push(arena, &run.cases,
                   (struct kernel_case){one->name, NULL,
                                        arena_copy(arena, one->result, run.words, WORD_BYTES)});
    }
    struct process_result result;
    bool agrees = !run.cases.count || (kernel_run_on_host(kernel, arena, &run.images,
                                                          options->control, &result, error) &&
                                       compare_results(&run, &result, inputs, error));
    kernel_cases_destroy(cases);
    arena_destroy(arena);
    return agrees;
}

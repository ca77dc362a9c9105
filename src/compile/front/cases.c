/* The inputs on which programs are checked, each with the result that the C gives. */
#include "compile/front/kernel.h"

#include "base/text.h"
#include "compile/front/repair.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_REPAIR_ROUNDS = 100,
    LEAST_REPAIR_ROUNDS = 4,
    REPAIR_NODES = 10000000, /* that may be interpreted for one input, within those rounds */
};

static const uint32_t EDGE_WORDS[] = {
    0, 1, 2, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF};

/* Each word is `fill`, with random bits under `mask`. */
struct pattern {
    const char *name;
    uint32_t mask, fill;
    enum { PLAIN, EDGES, SORTED, MIXED_SIZES } kind;
};

/* A search reaches little of a table that is not sorted, and random words are never equal. */
static const struct pattern PATTERNS[MAKESPAN_DEFAULT_DRAWN_INPUTS] = {
    {"random words", UINT32_MAX},
    {"edge values", .kind = EDGES},
    {"zeros"},
    {"all bits set", .fill = UINT32_MAX},
    {"sorted fields", UINT32_MAX, .kind = SORTED},
    {"small numbers", 0xF},
    {"numbers of mixed sizes", UINT32_MAX, .kind = MIXED_SIZES},
    {"small bytes", 0x0F0F0F0F},
    {"random words", UINT32_MAX},
    {"sorted small numbers", 0x3FF, .kind = SORTED},
    {"the greatest signed bytes", .fill = 0x7F7F7F7F},
    {"random words", UINT32_MAX},
};

struct drawing {
    struct kernel_cases *cases;
    struct ir_interpreter *interpreter;
    struct random random;
    size_t words;
    int repaired_count, invalid_count;
    const char *trap; /* the first that could not be repaired, or else the first of all */
};

static int compare_words(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void draw(struct drawing *drawing, const struct pattern *pattern, uint32_t *input)
{
    struct random *random = &drawing->random;
    for (size_t word = 0; word < drawing->words; word++) {
        input[word] = ((uint32_t)random_next(random) & pattern->mask) | pattern->fill;
        if (pattern->kind == EDGES)
            input[word] = EDGE_WORDS[random_below(random, COUNT_OF(EDGE_WORDS))];
        if (pattern->kind == MIXED_SIZES)
            input[word] >>= random_below(random, 32);
    }
    array_each(field, &drawing->cases->kernel->fields)
        if (pattern->kind == SORTED)
            sort_items(input + field->first_byte / sizeof *input, field->bytes / sizeof *input,
                       sizeof *input, compare_words);
}

static bool add_if_valid(struct drawing *drawing, const char *name, const uint32_t *input,
                         uint32_t *result)
{
    memcpy(result, input, drawing->words * sizeof *input);
    if (!ir_interpret(drawing->interpreter, result))
        return false;
    array_push(drawing->cases->arena, &drawing->cases->list,
               (struct kernel_case){name, input, result});
    return true;
}

static void note_trap(struct drawing *drawing)
{
    makespan_error trap = {0};
    ir_describe_trap(drawing->interpreter, &trap);
    drawing->trap =
        arena_format(drawing->cases->arena, "%s at %s:%d", trap.message, trap.file, trap.line);
}

static void add_drawn(struct drawing *drawing, const struct pattern *pattern)
{
    struct arena *arena = drawing->cases->arena;
    uint32_t *input = arena_array(arena, uint32_t, drawing->words);
    uint32_t *result = arena_array(arena, uint32_t, drawing->words);
    size_t affordable = REPAIR_NODES / (drawing->interpreter->ir->nodes.count + drawing->words);
    int rounds = (int)MAX(LEAST_REPAIR_ROUNDS, MIN(MOST_REPAIR_ROUNDS, affordable)), round = 0;
    draw(drawing, pattern, input);
    const char *name = pattern->name;
    for (; !add_if_valid(drawing, name, input, result); round++) {
        if (!drawing->trap || (round == rounds && drawing->invalid_count == 0))
            note_trap(drawing);
        if (round == rounds) {
            drawing->invalid_count++;
            return;
        }
        if (round == 0)
            name = arena_format(arena, "%s brought within bounds", name);
        kernel_repair_input(drawing->interpreter, input, &drawing->random, round);
    }
    drawing->repaired_count += round > 0;
}

static bool add_given(struct drawing *drawing, const makespan_memory *memory, makespan_error *error)
{
    struct arena *arena = drawing->cases->arena;
    const makespan_kernel *kernel = drawing->cases->kernel;
    if (memory->count != drawing->words)
        return fail(error, "the given memory has %s words, but that of %s has %s",
                    text_count(arena, memory->count), kernel->path,
                    text_count(arena, drawing->words));
    if (add_if_valid(drawing, "the given memory",
                     arena_copy(arena, memory->words, memory->count, sizeof *memory->words),
                     arena_array(arena, uint32_t, memory->count)))
        return true;
    ir_describe_trap(drawing->interpreter, error);
    const char *cause = arena_string(arena, error->message);
    struct place place = {arena_string(arena, error->file), error->line, error->column};
    error_set(error, MAKESPAN_BAD_INPUT, place, "the given memory is no valid input: %s", cause);
    error_excerpt(error, text_equal(place.file, kernel->path) ? kernel->source : NULL);
    return false;
}

static const char *describe(const struct drawing *drawing, bool has_given, int drawn_count)
{
    struct text text = {drawing->cases->arena};
    int valid_count = drawn_count - drawing->invalid_count;
    if (!has_given && valid_count == 0) {
        text_format(&text,
                    "No valid input was found in %d draws, so nothing was compared with the C: "
                    "%s. Give an input with --memory.",
                    drawn_count, drawing->trap);
        return text_string(&text);
    }
    text_add(&text, has_given ? "Tried the given memory" : "Tried");
    if (valid_count)
        text_format(&text, "%s %d random and edge input%s", has_given ? " and" : "", valid_count,
                    valid_count == 1 ? "" : "s");
    if (drawing->repaired_count)
        text_format(&text, ", %d of them redrawn within bounds", drawing->repaired_count);
    if (drawing->invalid_count)
        text_format(&text, "; %d more could not be made valid", drawing->invalid_count);
    if (drawing->trap)
        text_format(&text, " (as drawn, %s)", drawing->trap);
    text_add(&text, ".");
    return text_string(&text);
}

struct kernel_cases *kernel_cases_create(const makespan_kernel *kernel,
                                         const makespan_comparison_options *options,
                                         makespan_error *error)
{
    const makespan_comparison_options defaults = {0};
    options = options ? options : &defaults;
    struct arena *arena = arena_create();
    struct kernel_cases *cases = arena_new(arena, struct kernel_cases);
    *cases = (struct kernel_cases){arena, kernel, options->cycle_limit};
    struct drawing drawing = {cases,
                              ir_interpreter_create(kernel->ir),
                              {options->seed},
                              makespan_kernel_memory_words(kernel)};
    int count = options->drawn_inputs > 0 ? options->drawn_inputs
                : options->memory         ? 0
                                          : MAKESPAN_DEFAULT_DRAWN_INPUTS;
    bool is_valid = !options->memory || add_given(&drawing, options->memory, error);
    for (int i = 0; is_valid && i < count; i++)
        add_drawn(&drawing, &PATTERNS[i % COUNT_OF(PATTERNS)]);
    ir_interpreter_destroy(drawing.interpreter);
    if (!is_valid) {
        arena_destroy(arena);
        return NULL;
    }
    cases->tried = describe(&drawing, options->memory != NULL, count);
    return cases;
}

void kernel_cases_destroy(struct kernel_cases *cases)
{
    if (cases)
        arena_destroy(cases->arena);
}

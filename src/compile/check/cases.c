/* Draws inputs by patterns, and has repair.c change those on which the C traps. */
#include "compile/check/cases.h"

#include "base/text.h"
#include "compile/check/assumptions.h"
#include "compile/check/fixed.h"
#include "compile/check/repair.h"
#include "compile/check/routine_runs.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_REPAIR_ROUNDS = 100,
    LEAST_REPAIR_ROUNDS = 4,
    REPAIR_NODES = 10000000, /* that may be interpreted for one input, within those rounds */
    SAMPLE_NODES = 30000000, /* for all the samples of a proof, counting each word as a node */
};

static const uint32_t EDGE_WORDS[] = {
    0, 1, 2, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF};

/* Each word is `fill`, with random bits under `mask`. */
struct pattern {
    const char *name;
    uint32_t mask, fill;
    enum { PLAIN, EDGES, SORTED, MIXED_SIZES, CONSTANTS } kind;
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
    {"the kernel's own constants", .kind = CONSTANTS},
    {"sorted small numbers", 0x3FF, .kind = SORTED},
    {"the greatest signed bytes", .fill = 0x7F7F7F7F},
    {"constants among random words", UINT32_MAX, .kind = CONSTANTS},
};

struct kernel_cases {
    struct arena *arena;
    const makespan_kernel *kernel;
    struct ir_interpreter *interpreter; /* or, for a kernel with no graph: */
    struct routine_runs *runs;
    struct random random;
    size_t words;
    struct kernel_case current;
    bool has_given, is_given_waiting;
    int wanted_count, drawn_count, repaired_count, invalid_count;
    int64_t work;        /* in nodes interpreted */
    makespan_error trap; /* the first that could not be repaired, or else the first of all */
    struct broken_assumptions broken;
    struct fixed_words fixed;
    ARRAY(uint32_t) constants;
};

/* Those that the kernel compares with; or else all that it computes with. */
static void find_constants(struct kernel_cases *cases)
{
    const struct ir *ir = cases->kernel->ir;
    for (int takes_any = 0; ir && takes_any <= 1 && !cases->constants.count; takes_any++) {
        array_each(node, &ir->nodes) {
            bool counts = takes_any ? ir_is_binary(node->opcode)
                                    : node->opcode == IR_LESS || node->opcode == IR_EQUAL;
            for (int i = 0; counts && i < 2; i++)
                if (ir_is_constant(ir, node->operands[i]))
                    array_push(cases->arena, &cases->constants,
                               ir_at(ir, node->operands[i])->value);
        }
    }
    array_push(cases->arena, &cases->constants, 0);
}

/* A signed comparison has its sign bit flipped, and a narrow one may be in any part of a word. */
static uint32_t beside_a_constant(struct kernel_cases *cases)
{
    struct random *random = &cases->random;
    uint32_t word = cases->constants.items[random_below(random, (uint32_t)cases->constants.count)];
    word += random_below(random, 2) ? 0 : 2 * random_below(random, 2) - 1;
    word ^= word >> 30 == 1 || word >> 30 == 2 ? random_below(random, 2) << 31 : 0;
    if (word > UINT16_MAX || random_below(random, 2))
        return word;
    return word * (word <= UINT8_MAX && random_below(random, 2) ? 0x01010101 : 0x00010001);
}

static void keep_fixed(const struct kernel_cases *cases)
{
    for (size_t word = 0; cases->fixed.is_fixed && word < cases->words; word++)
        if (cases->fixed.is_fixed[word])
            cases->current.input[word] = cases->fixed.values[word];
}

static void draw(struct kernel_cases *cases, const struct pattern *pattern)
{
    struct random *random = &cases->random;
    uint32_t *input = cases->current.input;
    for (size_t word = 0; word < cases->words; word++) {
        input[word] = ((uint32_t)random_next(random) & pattern->mask) | pattern->fill;
        if (pattern->kind == EDGES)
            input[word] = EDGE_WORDS[random_below(random, COUNT_OF(EDGE_WORDS))];
        if (pattern->kind == MIXED_SIZES)
            input[word] >>= random_below(random, WORD_BITS);
        if (pattern->kind == CONSTANTS && (!pattern->mask || random_below(random, 4) == 0))
            input[word] = beside_a_constant(cases);
    }
    if (pattern->kind == SORTED)
        array_each(field, &cases->kernel->fields)
            sort_items(input + field->first_byte / WORD_BYTES, field->bytes / WORD_BYTES,
                       WORD_BYTES, compare_uint32);
    if (cases->runs)
        routine_runs_draw_counts(cases->runs, input, pattern - PATTERNS);
    keep_fixed(cases);
}

/* Returns whether the input is valid. */
static bool find_result(struct kernel_cases *cases)
{
    memcpy(cases->current.result, cases->current.input, cases->words * WORD_BYTES);
    if (cases->runs)
        return routine_runs_interpret(cases->runs, cases->current.result);
    cases->work += (int64_t)(cases->kernel->ir->nodes.count + cases->words);
    return ir_interpret(cases->interpreter, cases->current.result);
}

static void describe_trap(const struct kernel_cases *cases, makespan_error *error)
{
    if (cases->runs)
        routine_runs_describe_trap(cases->runs, error);
    else
        ir_describe_trap(cases->interpreter, error);
}

/* Repairs the input that was drawn, whose run has just trapped. */
static bool make_valid(struct kernel_cases *cases)
{
    size_t affordable = cases->runs
                            ? MOST_REPAIR_ROUNDS
                            : REPAIR_NODES / (cases->kernel->ir->nodes.count + cases->words);
    int rounds = (int)MAX(LEAST_REPAIR_ROUNDS, MIN(MOST_REPAIR_ROUNDS, affordable));
    for (int round = 0; round < rounds; round++) {
        if (!cases->runs)
            kernel_repair_input(cases->interpreter, cases->current.input, &cases->random, round);
        else if (!routine_runs_repair(cases->runs, cases->current.input, round))
            return false;
        keep_fixed(cases);
        if (find_result(cases))
            return true;
    }
    return false;
}

static bool draw_valid(struct kernel_cases *cases, const struct pattern *pattern)
{
    draw(cases, pattern);
    bool was_valid = find_result(cases);
    if (!cases->runs)
        assumptions_count(&cases->broken, cases->interpreter);
    if (!was_valid && !cases->trap.status)
        describe_trap(cases, &cases->trap);
    if (!was_valid && !make_valid(cases)) {
        if (cases->invalid_count++ == 0)
            describe_trap(cases, &cases->trap);
        return false;
    }
    cases->repaired_count += !was_valid;
    cases->current.name = arena_format(cases->arena, "%s%s", pattern->name,
                                       was_valid ? "" : " brought within bounds");
    return true;
}

static bool has_right_size(const struct kernel_cases *cases, const makespan_memory *memory,
                           makespan_error *error)
{
    return memory->count == cases->words ||
           fail(error, "the given memory has %s words, but that of %s has %s",
                text_count(cases->arena, memory->count), cases->kernel->path,
                text_count(cases->arena, cases->words));
}

static bool take_given(struct kernel_cases *cases, const makespan_memory *memory,
                       makespan_error *error)
{
    struct arena *arena = cases->arena;
    const makespan_kernel *kernel = cases->kernel;
    cases->current.name = "the given memory";
    cases->has_given = cases->is_given_waiting = true;
    memcpy(cases->current.input, memory->words, cases->words * WORD_BYTES);
    keep_fixed(cases);
    if (find_result(cases))
        return true;
    describe_trap(cases, error);
    const char *cause = arena_string(arena, error->message);
    struct place place = {arena_string(arena, error->file), error->line, error->column};
    error_set(error, MAKESPAN_BAD_INPUT, place, "the given memory is no valid input: %s", cause);
    error_excerpt(error, kernel_source_at(kernel, place));
    return false;
}

struct kernel_cases *kernel_cases_create(const makespan_kernel *kernel,
                                         const makespan_comparison_options *options,
                                         makespan_error *error)
{
    struct arena *arena = arena_create();
    struct kernel_cases *cases = arena_new(arena, struct kernel_cases);
    size_t words = makespan_kernel_memory_words(kernel);
    int by_default = options->memory ? 0 : MAKESPAN_DEFAULT_DRAWN_INPUTS;
    *cases = (struct kernel_cases){
        .arena = arena,
        .kernel = kernel,
        .interpreter = kernel->ir ? ir_interpreter_create(kernel->ir) : NULL,
        .runs = kernel->ir ? NULL : routine_runs_create(arena, kernel),
        .random = {options->seed},
        .words = words,
        .current.input = arena_array(arena, uint32_t, words),
        .current.result = arena_array(arena, uint32_t, words),
        .wanted_count = options->drawn_inputs > 0 ? options->drawn_inputs : by_default,
    };
    find_constants(cases);
    if ((!options->memory || has_right_size(cases, options->memory, error)) &&
        fixed_words_read(arena, kernel, options, &cases->fixed, error) &&
        (!options->memory || take_given(cases, options->memory, error)))
        return cases;
    kernel_cases_destroy(cases);
    return NULL;
}

void kernel_cases_destroy(struct kernel_cases *cases)
{
    if (!cases)
        return;
    ir_interpreter_destroy(cases->interpreter);
    arena_destroy(cases->arena);
}

const struct kernel_case *kernel_cases_next(struct kernel_cases *cases)
{
    bool is_found = cases->is_given_waiting;
    cases->is_given_waiting = false;
    while (!is_found && cases->drawn_count < cases->wanted_count &&
           !(cases->runs && routine_runs_are_spent(cases->runs)))
        is_found = draw_valid(cases, &PATTERNS[cases->drawn_count++ % COUNT_OF(PATTERNS)]);
    return is_found ? &cases->current : NULL;
}

const struct kernel_case *kernel_cases_try(struct kernel_cases *cases, const uint32_t *input,
                                           const char *name)
{
    memcpy(cases->current.input, input, cases->words * WORD_BYTES);
    keep_fixed(cases);
    cases->current.name = name;
    return find_result(cases) ? &cases->current : NULL;
}

/* Half are random words, on which different values seldom agree. */
const uint32_t *const *kernel_cases_samples(struct kernel_cases *cases, const uint32_t *valid,
                                            uint32_t most, uint32_t *count)
{
    const uint32_t **samples = arena_array(cases->arena, const uint32_t *, most);
    bool may_be_invalid = assumptions_exist(cases->kernel->ir);
    *count = 0;
    samples[(*count)++] = valid;
    cases->work = 0;
    for (uint32_t drawn = 0; *count < most && drawn < 2 * most && cases->work < SAMPLE_NODES;
         drawn++) {
        draw(cases, &PATTERNS[drawn % 2 ? drawn / 2 % COUNT_OF(PATTERNS) : 0]);
        cases->work += (int64_t)(cases->kernel->ir->nodes.count + cases->words);
        if (!may_be_invalid || find_result(cases) || make_valid(cases))
            samples[(*count)++] =
                arena_copy(cases->arena, cases->current.input, cases->words, WORD_BYTES);
    }
    if (*count == 1)
        samples[(*count)++] = valid;
    return samples;
}

const bool *kernel_cases_fixed(const struct kernel_cases *cases)
{
    return cases->fixed.is_fixed;
}

static bool is_too_long(const struct kernel_cases *cases)
{
    return cases->runs && cases->trap.status == MAKESPAN_UNDECIDED;
}

void kernel_cases_find_assumption(const struct kernel_cases *cases, makespan_error *finding)
{
    const makespan_error *trap = &cases->trap;
    if (cases->has_given || cases->invalid_count < cases->drawn_count) {
        if (!cases->runs)
            assumptions_describe(&cases->broken, cases->kernel->ir, finding);
        return;
    }
    if (is_too_long(cases)) {
        *finding = *trap;
        error_hint(finding,
                   "compile it at smaller sizes too, with --loops keep, to have it tested");
        return;
    }
    error_set(finding, MAKESPAN_FAULT, (struct place){trap->file, trap->line, trap->column},
              "%s on each of %d drawn inputs, however they were changed", trap->message,
              cases->drawn_count);
    error_hint(finding, "if some input does meet it, give that with --memory");
}

const char *kernel_cases_describe(const struct kernel_cases *cases)
{
    struct text text = {cases->arena};
    const char *trap = arena_format(cases->arena, "%s at %s:%d", cases->trap.message,
                                    cases->trap.file, cases->trap.line);
    int valid_count = cases->drawn_count - cases->invalid_count;
    if (!cases->has_given && valid_count == 0 && is_too_long(cases))
        return arena_format(cases->arena, "Nothing was compared with the C: %s.", trap);
    if (!cases->has_given && valid_count == 0)
        return arena_format(cases->arena,
                            "No valid input was found in %d draws, so nothing was compared with "
                            "the C: %s. Give an input with --memory.",
                            cases->drawn_count, trap);
    text_add(&text, cases->has_given ? "Tried the given memory" : "Tried");
    if (valid_count)
        text_format(&text, "%s %d random and edge input%s", cases->has_given ? " and" : "",
                    valid_count, text_plural(valid_count));
    if (cases->repaired_count)
        text_format(&text, ", %d of them redrawn within bounds", cases->repaired_count);
    if (cases->invalid_count)
        text_format(&text, "; %d more could not be made valid", cases->invalid_count);
    if (cases->trap.status)
        text_format(&text, " (as drawn, %s)", trap);
    text_add(&text, ".");
    return text_string(&text);
}

/* The routine runs in the interpreter of region/, with its objects laid out after the kernel's
 * memory. An input is repaired by shrinking the loads in the backward slice of what failed. */
#include "compile/check/routine_runs.h"

#include "compile/front/routine.h"
#include "compile/region/interpreter.h"
#include "compile/region/overlap.h"
#include "compile/region/uses.h"

#include <sys/param.h>

/* Steps of the interpreter. A run is allowed some for each word of memory, and for each operation
 * that no input can spare it. */
enum { LEAST_STEPS = 4000000, STEPS_FOR_A_WORD = 2000, STEPS_FOR_AN_OPERATION = 3 };
enum { STEPS_OF_ALL_RUNS = 40000000, MOST_FIXED_OPERATIONS = 300000000 };
enum { FIRST_ADDRESS = 1 << 20, ALIGNMENT = 128 };

struct routine_runs {
    const makespan_kernel *kernel;
    const struct routine *routine;
    uint8_t *bytes; /* the kernel's memory, and then the objects */
    uint32_t memory_bytes, size, *addresses;
    expr_list counts; /* the loads of single values that decide when loops end */
    uint32_t longest; /* of the kernel's arrays */
    struct routine_outcome outcome;
    uint64_t steps;
};

/* ---- What a value depends on */

struct slice {
    struct arena *arena;
    bool *is_seen;
    expr_list loads;
};

static void add_to_slice(struct slice *slice, struct expr *expr)
{
    if (!expr || slice->is_seen[expr->id])
        return;
    slice->is_seen[expr->id] = true;
    if (expr->kind == EXPR_LOAD) {
        array_push(slice->arena, &slice->loads, expr);
        return;
    }
    if (expr->kind == EXPR_CARRIED || expr->kind == EXPR_RESULT) {
        add_to_slice(slice, variable_of(expr)->initial);
        add_to_slice(slice, variable_of(expr)->next);
    }
    for (size_t i = 0; i < COUNT_OF(expr->operands); i++)
        add_to_slice(slice, expr->operands[i]);
}

static struct slice new_slice(struct arena *arena, const struct routine *routine)
{
    return (struct slice){arena, arena_array(arena, bool, routine->exprs.count)};
}

static bool is_in_an_object(const struct expr *load)
{
    return load->location->root && load->location->root->kind == EXPR_OBJECT;
}

static bool is_single(const struct routine_runs *runs, const struct expr *load)
{
    const struct location *location = load->location;
    return location->root && !is_in_an_object(load) && location->address.count == 1 &&
           range_within(location->span, (struct range){0, runs->memory_bytes - 1});
}

/* ---- Running */

struct routine_runs *routine_runs_create(struct arena *arena, const makespan_kernel *kernel)
{
    struct routine_runs *runs = arena_new(arena, struct routine_runs);
    const struct routine *routine = kernel->loops->checked;
    uint32_t bytes = makespan_kernel_memory_words(kernel) * WORD_BYTES;
    *runs = (struct routine_runs){kernel, routine, .memory_bytes = bytes, .size = bytes,
                                  .addresses =
                                      arena_array(arena, uint32_t, routine->objects.count + 1)};
    for (size_t i = 0; i < routine->objects.count; i++) {
        runs->addresses[i] = FIRST_ADDRESS + roundup(runs->size, ALIGNMENT);
        runs->size = runs->addresses[i] - FIRST_ADDRESS + routine->objects.items[i].bytes;
    }
    runs->bytes = arena_array(arena, uint8_t, runs->size);
    struct slice slice = new_slice(arena, routine);
    array_each(loop, &routine->regions)
        if (!is_if(*loop))
            add_to_slice(&slice, (*loop)->trips ? (*loop)->trips : (*loop)->repeats);
    array_each(load, &slice.loads)
        if (is_single(runs, *load))
            array_push(arena, &runs->counts, *load);
    array_each(element, &kernel->elements)
        array_each(dimension, &element->dimensions)
            runs->longest = MAX(runs->longest, dimension->count);
    return runs;
}

static uint8_t *locate(void *context, const struct expr *access, uint32_t address)
{
    const struct routine_runs *runs = context;
    const struct expr *root = access->location->root;
    uint32_t offset = address - FIRST_ADDRESS, first = 0, end = runs->size;
    if (root && root->kind == EXPR_OBJECT) {
        first = runs->addresses[root->number] - FIRST_ADDRESS;
        end = first + runs->routine->objects.items[root->number].bytes;
    } else if (root) {
        /* What the loop passes take it to reach. */
        first = MIN(MAX(access->location->span.low, 0), runs->memory_bytes);
        end = MAX(MIN(access->location->span.high + 1, runs->memory_bytes), 0);
    }
    return offset >= first && offset < end && end - offset >= access->bits / 8U
               ? runs->bytes + offset
               : NULL;
}

static uint64_t most_steps(const struct routine_runs *runs)
{
    double fixed = runs->kernel->fixed_operations;
    uint64_t by_size = (uint64_t)runs->memory_bytes / WORD_BYTES * STEPS_FOR_A_WORD;
    return fixed > MOST_FIXED_OPERATIONS ? 1
                                         : LEAST_STEPS + MIN(by_size, STEPS_OF_ALL_RUNS) +
                                               (uint64_t)fixed * STEPS_FOR_AN_OPERATION;
}

bool routine_runs_interpret(struct routine_runs *runs, uint32_t *memory)
{
    const struct routine *routine = runs->routine;
    memcpy(memset(runs->bytes, 0, runs->size), memory, runs->memory_bytes);
    for (size_t i = 0; i < routine->objects.count; i++)
        object_initialise(&routine->objects.items[i], runs->addresses,
                          runs->bytes + runs->addresses[i] - FIRST_ADDRESS);
    struct routine_call call = {&(exact){FIRST_ADDRESS}, runs->addresses, locate, runs,
                                most_steps(runs)};
    runs->outcome = routine_run(routine, &call);
    runs->steps += runs->outcome.steps;
    memcpy(memory, runs->bytes, runs->memory_bytes);
    return runs->outcome.end == ROUTINE_RETURNED;
}

void routine_runs_describe_trap(const struct routine_runs *runs, makespan_error *error)
{
    const struct expr *where = runs->outcome.where;
    if (runs->outcome.end == ROUTINE_OUT_OF_STEPS)
        error_set(error, MAKESPAN_UNDECIDED, where->loop->place,
                  "a loop runs too long to be tested");
    else
        error_set(error, MAKESPAN_BAD_INPUT, where->place,
                  "an index or a divisor is out of range, or an assertion fails");
}

bool routine_runs_are_spent(const struct routine_runs *runs)
{
    return runs->steps > STEPS_OF_ALL_RUNS;
}

/* ---- Inputs */

static uint64_t get(const uint32_t *input, exact at, uint32_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)input + at, bytes);
    return value;
}

/* Returns whether that changed it. */
static bool put(uint32_t *input, exact at, uint32_t bytes, uint64_t value)
{
    uint64_t old = get(input, at, bytes);
    memcpy((uint8_t *)input + at, &value, bytes);
    return get(input, at, bytes) != old;
}

void routine_runs_draw_counts(const struct routine_runs *runs, uint32_t *input, int number)
{
    /* The short ones come first, as the longest may use up the work that is allowed. They leave
     * remainders of each kind, and fill a pipeline or do not. */
    enum { AS_DRAWN = -1, LONGEST = -2, NEARLY_LONGEST = -3 };
    static const int COUNTS[] = {37,   1,  0, 7,       203,      8,
                                 1001, 64, 2, LONGEST, AS_DRAWN, NEARLY_LONGEST};
    int count = COUNTS[number % COUNT_OF(COUNTS)];
    array_each(load, &runs->counts) {
        uint32_t others = load - runs->counts.items; /* so that a loop from one to another runs */
        uint64_t value = count == LONGEST          ? runs->longest
                         : count == NEARLY_LONGEST ? MAX(runs->longest, 3) - 3
                         : number % 2              ? count + 3 * others
                                                   : count / (1 + others);
        if (count != AS_DRAWN)
            put(input, (*load)->location->address.constant, (*load)->location->bytes, value);
    }
}

/* Clears the high bits of all that a load may read. */
static bool narrow_array(const struct routine_runs *runs, const struct expr *load, uint32_t *input,
                         unsigned bits)
{
    struct range span = load->location->span;
    uint32_t bytes = load->location->bytes;
    bool has_changed = false;
    for (exact at = roundup(MAX(span.low, 0), bytes);
         at <= span.high && at + bytes <= runs->memory_bytes; at += bytes)
        has_changed |= put(input, at, bytes, get(input, at, bytes) & ((1U << bits) - 1));
    return has_changed || bits >= 8 * bytes;
}

bool routine_runs_repair(const struct routine_runs *runs, uint32_t *input, int round)
{
    static const unsigned KEPT_BITS[] = {16, 12, 10, 8, 6, 4, 3, 2, 1, 0};
    struct slice slice = new_slice(arena_create(), runs->routine);
    const struct expr *where = runs->outcome.where;
    add_to_slice(&slice, where->operands[ADDRESS]);
    add_to_slice(&slice, where->operands[GUARD_OF]);
    for (const struct region *loop = where->loop ? where->loop : where->region; loop;
         loop = loop->parent)
        add_to_slice(&slice, loop->trips ? loop->trips : loop->repeats);
    bool has_arrays = false, has_changed = false;
    array_each(load, &slice.loads) {
        if (is_single(runs, *load) || is_in_an_object(*load))
            continue;
        size_t step = MIN((size_t)round, COUNT_OF(KEPT_BITS) - 1);
        has_arrays |= KEPT_BITS[step] > 0;
        has_changed |= narrow_array(runs, *load, input, KEPT_BITS[step]);
    }
    array_each(load, &slice.loads) {
        const struct location *location = (*load)->location;
        if (!is_single(runs, *load))
            continue;
        uint64_t value = get(input, location->address.constant, location->bytes);
        /* An index in an array is the likelier fault, until that has been narrowed. */
        value = value > runs->longest         ? runs->longest
                : has_arrays && round % 3 < 2 ? value
                                              : value / 2;
        has_changed |= put(input, location->address.constant, location->bytes, value);
    }
    arena_destroy(slice.arena);
    return has_changed || has_arrays;
}

/* Whether a kernel is unrolled or keeps its loops. Most are small, and one brief attempt settles
 * it. Of the others, a routine shows at once what unrolling would come to. */
#include "compile/front/kernel.h"

#include "compile/front/routine.h"
#include "compile/ir/text.h"
#include "compile/loop/bound.h"
#include "compile/loop/passes.h"
#include "compile/region/order.h"
#include "compile/region/overlap.h"
#include "compile/region/uses.h"

#include <stdio.h>

/* In operations, unrolled. */
enum {
    SMALL_KERNEL = 100000,
    SMALL_PART = SMALL_KERNEL / 4,
    HOPELESS_KERNEL = MOST_UNROLLED_OPERATIONS / 4 * 5
};

/* A count with a wider range than this is really bounded by something else, if at all. */
enum { MOST_TRUSTED_TRIPS = 1 << 24 };
enum { ASSUMED_TRIPS_ON_DATA = 32 };

/* Unrolling computes what does not depend on the input, and may take so many times more steps. */
enum { STEPS_FOR_AN_OPERATION = MOST_UNROLLED_STEPS / MOST_UNROLLED_OPERATIONS };

struct size {
    double least; /* that unrolling is sure to make */
    double fixed; /* of all kinds, outside the outermost loops whose count is data */
};

static bool depends_on_input(const bool *is_data, const struct expr *expr)
{
    bool depends = false;
    if (expr->kind == EXPR_LOAD)
        depends = !expr->location->root || expr->location->root->kind == EXPR_PARAMETER;
    if (is_variable(expr))
        depends = is_data[variable_of(expr)->initial->id] || is_data[variable_of(expr)->next->id];
    for (size_t i = 0; i < COUNT_OF(expr->operands) && expr->operands[i]; i++)
        depends |= is_data[expr->operands[i]->id];
    return depends;
}

/* An object that is given data makes its address data, and so all that is loaded from it. */
static bool *find_data(struct arena *arena, const struct routine *routine)
{
    bool *is_data = arena_array(arena, bool, routine->exprs.count);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        array_each(item, &routine->exprs) {
            const struct expr *expr = *item, *root = expr->location ? expr->location->root : NULL;
            if (is_data[expr->id] || !depends_on_input(is_data, expr))
                continue;
            is_data[expr->id] = has_grown = true;
            if (expr->kind == EXPR_STORE && root && root->kind == EXPR_OBJECT)
                is_data[root->id] = true;
        }
    }
    return is_data;
}

static struct size size_of(const expr_order *orders, const bool *is_data,
                           const struct region *region)
{
    struct size size = {0};
    array_each(item, &orders[region->id]) {
        const struct expr *expr = *item;
        if (expr->kind >= EXPR_ADD && expr->kind != EXPR_WRAP && expr->kind != EXPR_LOAD)
            size.least += is_data[expr->id] ? 1 : 1.0 / STEPS_FOR_AN_OPERATION;
        size.fixed++;
        if (expr->kind != EXPR_LOOP)
            continue;
        const struct expr *trips = expr->loop->trips;
        struct size inner = size_of(orders, is_data, expr->loop);
        bool is_open = trips && is_data[trips->id] && !is_if(expr->loop) && !region->parent;
        bool is_trusted = trips && (is_constant(trips) || trips->range.high <= MOST_TRUSTED_TRIPS);
        double most = is_trusted ? (double)trips->range.high : ASSUMED_TRIPS_ON_DATA;
        size.least += inner.least * (is_trusted && (is_constant(trips) || is_open) ? most : 1);
        size.fixed += is_open ? 0 : inner.fixed * most;
    }
    return size;
}

static struct size estimate_size(struct routine *routine)
{
    struct arena *arena = arena_create();
    routine = bound_trips(simplify_loops(routine, arena), arena);
    struct size size =
        size_of(routine_order(arena, routine), find_data(arena, routine), routine->body);
    arena_destroy(arena);
    return size;
}

static bool never_ends(const struct routine *routine)
{
    array_each(loop, &routine->regions)
        if ((*loop)->repeats && is_number((*loop)->repeats, 1))
            return true;
    return false;
}

static bool read_graph(makespan_kernel *kernel, struct reading *reading, makespan_error *error)
{
    struct arena *arena = arena_create();
    const char *text = kernel_read(kernel, arena, reading, error);
    bool is_read = text && kernel_parse_layout(kernel, &text) &&
                   (kernel->ir = ir_parse("the C reader's output", text, error));
    arena_destroy(arena);
    return is_read || (text && fail_internal(error, "%s is from another version of Makespan",
                                             kernel->reader_arguments[0]));
}

bool kernel_unroll_or_roll(makespan_kernel *kernel, kernel_reader *reader,
                           const makespan_control *control, makespan_error *error)
{
    makespan_error refusal = {0};
    struct reading reading = {reader, control, .most_operations = SMALL_KERNEL};
    if (read_graph(kernel, &reading, &refusal))
        return true;
    struct c_routine *loops = arena_new(kernel->arena, struct c_routine);
    if (reading.is_too_large) {
        bool can_roll = routine_of_kernel(kernel, reader, control, loops, &(makespan_error){0}) &&
                        !never_ends(loops->routine);
        struct size size = can_roll ? estimate_size(loops->routine) : (struct size){0};
        reading.most_operations = 0;
        kernel->fixed_operations = size.fixed;
        if (size.least > HOPELESS_KERNEL)
            snprintf(refusal.message, sizeof refusal.message,
                     "the kernel unrolls to more than the limit of %s operations",
                     text_count(kernel->arena, MOST_UNROLLED_OPERATIONS));
        bool is_unrolled = size.least <= HOPELESS_KERNEL && read_graph(kernel, &reading, &refusal);
        if (can_roll && (is_unrolled ? size.fixed < SMALL_PART : reading.is_too_large))
            kernel->loops = loops;
    }
    if (!kernel->ir)
        kernel->not_unrolled = arena_copy(kernel->arena, &refusal, 1, sizeof refusal);
    if (!kernel->ir && !kernel->loops)
        *error = refusal;
    return kernel->ir || kernel->loops;
}

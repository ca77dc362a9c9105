/* Loops whose count or pointers are loaded in each trip from a struct that the loop's stores might
 * reach, as in `for (i = 0; i < image->width; i++) image->row[i] = ...`.
 *
 * Such a nest is copied twice. The first copy assumes that those fields stay as they are, so the
 * other passes hoist them and count its loops. Only then can the test of that assumption be
 * written, and it takes the place of the placeholder that chose between the two.
 */
#include "compile/loop/groups.h"
#include "compile/loop/passes.h"
#include "compile/region/copy.h"

enum { STORES, FIELDS }; /* the groups of the assumption */

struct speculator {
    const struct region *nest; /* while its first copy is made */
    struct version *version;
    bool *is_field;
    uint32_t placeholder; /* an object */
};

/* Marks the loads from fixed places that the expression follows from. */
static bool mark_fields(struct speculator *speculator, const struct expr *expr, bool *is_seen)
{
    const struct region *nest = speculator->nest;
    if (!expr || !varies_in(expr, nest) || is_seen[expr->id])
        return false;
    is_seen[expr->id] = true;
    if (expr->kind == EXPR_LOAD)
        return speculator->is_field[expr->id] =
                   !varies_in(expr->operands[ADDRESS], nest) && !expr->access.is_volatile;
    bool has_any = false;
    for (int i = 0; i < 3; i++)
        has_any |= mark_fields(speculator, expr->operands[i], is_seen);
    return has_any;
}

static bool mark_fields_in(struct speculator *speculator, const struct region *region,
                           bool *is_seen)
{
    bool has_any = mark_fields(speculator, control_of(region), is_seen);
    array_each(statement, &region->body)
        has_any |= (*statement)->loop
                       ? mark_fields_in(speculator, (*statement)->loop, is_seen)
                       : mark_fields(speculator, (*statement)->operands[ADDRESS], is_seen);
    return has_any;
}

static bool assume_apart(struct copier *copier, const struct expr *old, struct expr *copy)
{
    const struct speculator *speculator = copier->context;
    if (speculator->nest && (old->kind == EXPR_STORE || speculator->is_field[old->id])) {
        copy->access.version = speculator->version;
        copy->access.group = old->kind == EXPR_STORE ? STORES : FIELDS;
    }
    return false;
}

static bool copy_twice(struct copier *copier, const struct region *loop)
{
    struct speculator *speculator = copier->context;
    struct routine *to = copier->to;
    if (speculator->nest || is_if(loop) || to->open->is_fallback)
        return false;
    speculator->nest = loop;
    if (!mark_fields_in(speculator, loop, arena_array(to->arena, bool, copier->uses.length))) {
        speculator->nest = NULL;
        return false;
    }
    struct expr *unknown =
        build_load(build_object(to, speculator->placeholder), build_constant(to, 1), BYTE, false,
                   (struct access){.is_volatile = true});
    struct expr *holds = build_with(EXPR_AND, unknown, 1),
                **values = copy_initial_values(copier, loop);
    speculator->version = arena_new(to->arena, struct version);
    copy_as_version(copier, loop, holds, false, values);
    speculator->nest = NULL;
    copy_as_version(copier, loop, build_not(holds), true, values);
    bind_results(copier, loop, values);
    return copier->has_changed = true;
}

/* ---- The test */

static bool is_placeholder(const struct speculator *speculator, const struct expr *load)
{
    const struct expr *root = load->location ? load->location->root : NULL;
    return root && root->kind == EXPR_OBJECT && root->number == speculator->placeholder;
}

/* The test, in the old routine; or NULL unless the fields are loaded first, and one counted nest
 * does the rest. `*loads` is set to the number of statements before that nest. */
static struct expr *test_for(const struct copier *copier, const struct region *branch,
                             size_t *loads)
{
    const struct region *nest = NULL;
    expr_list fields = {0};
    for (*loads = 0; *loads < branch->body.count && !nest; ++*loads) {
        struct expr *statement = branch->body.items[*loads];
        if (statement->kind == EXPR_STORE)
            return NULL;
        if (statement->access.version)
            array_push(copier->to->arena, &fields, statement);
        nest = is_live(copier, statement) ? statement->loop : NULL;
    }
    if (!nest || !nest->trips)
        return NULL;
    --*loads;
    expr_list accesses = accesses_of(branch);
    struct expr *test = build_constant(copier->from, 1), *ends[2], *field_ends[2];
    array_each(access, &accesses) {
        if (!(*access)->access.version || !is_live(copier, *access) ||
            ((*access)->id < nest->index->id && (*access)->kind == EXPR_LOAD))
            continue;
        struct group stores = group_of_one(*access, nest);
        if ((*access)->kind == EXPR_LOAD || !varies_in(*access, nest) ||
            !interval_of(&stores, nest, ends))
            return NULL;
        array_each(field, &fields) {
            struct group loaded = group_of_one(*field, nest);
            interval_of(&loaded, nest, field_ends);
            test = build(EXPR_AND, test, lie_apart(ends, field_ends));
        }
    }
    return test;
}

static bool forget_assumption(struct copier *copier, const struct expr *old, struct expr *copy)
{
    copy->access.version = NULL;
    copy->access.group = 0;
    return is_placeholder(copier->context, old);
}

static bool copy_tested(struct copier *copier, const struct region *branch)
{
    if (!branch->must_branch)
        return false;
    struct expr **values = copy_initial_values(copier, branch);
    if (branch->is_fallback) {
        struct expr *runs = copy_expr(copier, branch->trips);
        if (!is_number(runs, 1))
            return false;
        /* There is no first copy after all, so this one is no fallback. */
        copier->clears_fallbacks = true;
        copy_trip(copier, branch, build_constant(copier->to, 0), values);
        copier->clears_fallbacks = false;
        bind_results(copier, branch, values);
        return true;
    }
    size_t loads = 0;
    struct expr *test = test_for(copier, branch, &loads), *zero = build_constant(copier->to, 0);
    begin_trip(copier, branch, zero, values);
    for (size_t at = 0; test && at < loads; at++)
        copy_statement(copier, branch->body.items[at]);
    test = test ? copy_expr(copier, test) : zero;
    copy_bind(copier, branch->trips, test);
    if (test != zero) {
        struct region *copy = open_copy(copier, branch, test);
        struct expr **starts = carry_values(copier, branch, copy, values);
        for (size_t at = loads; at < branch->body.count; at++)
            copy_statement(copier, branch->body.items[at]);
        close_copy(copier, branch, copy, starts, values);
    }
    bind_results(copier, branch, values);
    return true;
}

struct routine *speculate_on_fields(struct routine *routine, struct arena *arena)
{
    struct speculator speculator = {.is_field = arena_array(arena, bool, routine->exprs.count),
                                    routine->objects.count};
    array_push(routine->arena, &routine->objects,
               (struct object){OBJECT_LOCAL, "placeholder", 1, 1});
    struct copier first = {copy_twice, .access = assume_apart, .context = &speculator};
    struct routine *assumed = copy_routine(&first, routine, arena);
    routine->objects.count--;
    if (!first.has_changed)
        return routine;
    struct copier second = {copy_tested, .access = forget_assumption, .context = &speculator};
    return simplify_loops(copy_routine(&second, simplify_loops(assumed, arena), arena), arena);
}

/* Taking out of each loop what need not be in it.
 *
 * An induction becomes a formula in the index. A load that no store of the loop can reach is
 * hoisted. A place that the loop alone updates is kept in a variable (scalar promotion). A loop of
 * one trip is its body, and an `if` with no loop in it becomes guards.
 */
#include "compile/loop/induction.h"
#include "compile/loop/passes.h"
#include "compile/region/copy.h"
#include "compile/region/overlap.h"

enum { MOST_ROUNDS = 24 };

struct promoted {
    const struct expr *store;
    bool is_signed, is_loaded;
    struct expr *value_start, *stored_start; /* its value, and whether that has been stored to */
    struct expr *value, *stored;
};

struct simplifier {
    struct copier *copier;
    const struct region *loop;
    struct expr *runs; /* whether it has a first trip */
    expr_list accesses;
    ARRAY(struct promoted) promoted;
};

/* Of a loop that has one trip where `runs` holds, and otherwise none. */
static void copy_inline(struct copier *copier, const struct region *loop, struct expr *runs)
{
    struct expr **before = copy_initial_values(copier, loop);
    struct expr **after = copy_initial_values(copier, loop), *outer_guard = copier->guard;
    copier->guard = is_constant(runs) ? NULL : runs;
    if (!is_number(runs, 0))
        copy_trip(copier, loop, build_constant(copier->to, 0), after);
    copier->guard = outer_guard;
    for (size_t i = 0; i < loop->carried.count; i++)
        if (after[i])
            after[i] = build_select(runs, after[i], before[i]);
    bind_results(copier, loop, after);
    copier->has_changed = true;
}

static bool has_fixed_place(const struct expr *statement, const struct region *loop)
{
    return statement->location && !statement->access.is_volatile &&
           !varies_in(statement->operands[ADDRESS], loop);
}

static struct expr *load_before(struct simplifier *simplifier, const struct expr *access,
                                struct expr *guard, bool is_signed)
{
    struct copier *copier = simplifier->copier;
    struct expr *address = copy_expr(copier, access->operands[ADDRESS]);
    copier->to->place = access->place;
    return build_load(address, build(EXPR_AND, simplifier->runs, guard), access->bits, is_signed,
                      access->access);
}

static bool can_hoist(struct simplifier *simplifier, const struct expr *load)
{
    const struct region *loop = simplifier->loop;
    if (load->kind != EXPR_LOAD || !has_fixed_place(load, loop) ||
        varies_in(load->operands[GUARD_OF], loop))
        return false;
    array_each(access, &simplifier->accesses)
        if ((*access)->kind == EXPR_STORE &&
            may_ever_overlap(loop, (*access)->location, load->location))
            return false;
    return true;
}

static struct promoted *promoted_at(const struct simplifier *simplifier, const struct expr *access)
{
    array_each(promoted, &simplifier->promoted)
        if (access->location && is_same_location(promoted->store->location, access->location))
            return promoted;
    return NULL;
}

static void promote(struct simplifier *simplifier, const struct expr *store)
{
    const struct region *loop = simplifier->loop;
    if (store->kind != EXPR_STORE || store->lanes > 1 || !has_fixed_place(store, loop) ||
        promoted_at(simplifier, store))
        return;
    struct promoted promoted = {store};
    bool is_accessible = is_readable(store->location);
    array_each(access, &simplifier->accesses) {
        if ((*access)->region != loop || !is_same_location((*access)->location, store->location)) {
            if (may_ever_overlap(loop, (*access)->location, store->location))
                return;
            continue;
        }
        is_accessible |= is_number((*access)->operands[GUARD_OF], 1);
        promoted.is_loaded |= (*access)->kind == EXPR_LOAD;
        promoted.is_signed |= (*access)->is_signed;
    }
    if (is_accessible || !promoted.is_loaded)
        array_push(simplifier->copier->to->arena, &simplifier->promoted, promoted);
}

static void copy_promoted(struct copier *copier, struct promoted *promoted,
                          const struct expr *access)
{
    if (access->kind == EXPR_LOAD) {
        copy_bind(copier, access, build_wrap(promoted->value, access->bits, access->is_signed));
        return;
    }
    struct expr *guard = copy_expr(copier, access->operands[GUARD_OF]);
    struct expr *value = copy_expr(copier, access->operands[STORED]);
    promoted->value =
        build_select(guard, build_wrap(value, access->bits, promoted->is_signed), promoted->value);
    promoted->stored = build(EXPR_OR, promoted->stored, guard);
}

/* How a variable is known without being carried. */
struct closed_form {
    struct expr *initial, *step; /* of an induction */
    bool is_last_value;          /* only its result is used, and that is the last trip's formula */
    const struct carried *twin;  /* or is the result of this one */
};

static struct closed_form closed_form_of(struct copier *copier, const struct region *loop,
                                         const struct carried *variable, struct expr *initial)
{
    struct closed_form form = {initial};
    struct expr *step = loop->trips ? induction_step(variable) : NULL;

    if (step)
        form.step = copy_expr(copier, step);
    if (step || is_live(copier, variable->start))
        return form;
    form.is_last_value = loop->trips && follows_from_index(variable->next, loop);
    array_each(other, &loop->carried)
        if (!form.is_last_value && other->next == variable->next && is_live(copier, other->start) &&
            other->start->bits >= variable->start->bits)
            form.twin = other;
    return form;
}

static struct expr *induction_at(const struct closed_form *form, const struct expr *start,
                                 struct expr *trip)
{
    return build_wrap(build(EXPR_ADD, form->initial, build(EXPR_MULTIPLY, trip, form->step)),
                      start->bits, start->is_signed);
}

static void bind_closed_results(struct simplifier *simplifier, const struct closed_form *forms,
                                struct expr *trips, struct expr **results)
{
    struct copier *copier = simplifier->copier;
    const struct region *loop = simplifier->loop;
    for (size_t i = 0; i < loop->carried.count; i++)
        if (forms[i].step)
            results[i] = induction_at(&forms[i], loop->carried.items[i].start, trips);
    if (trips)
        begin_trip(copier, loop, build_with(EXPR_MAX, build_with(EXPR_ADD, trips, -1), 0), results);
    for (size_t i = 0; i < loop->carried.count; i++) {
        const struct carried *variable = &loop->carried.items[i];
        if (!forms[i].is_last_value && !forms[i].twin)
            continue;
        struct expr *last = forms[i].twin ? results[forms[i].twin->start->number]
                                          : copy_expr(copier, variable->next);
        last = build_wrap(last, variable->start->bits, variable->start->is_signed);
        results[i] = build_select(simplifier->runs, last, forms[i].initial);
    }
    bind_results(copier, loop, results);
}

/* Returns the copies of the hoisted loads, by their places in the body. */
static struct expr **move_out_of_memory(struct simplifier *simplifier)
{
    struct copier *copier = simplifier->copier;
    const struct region *loop = simplifier->loop;
    struct expr **hoisted = arena_array(copier->to->arena, struct expr *, loop->body.count);
    if (is_if(loop))
        return hoisted;
    simplifier->accesses = accesses_of(loop);
    for (size_t at = 0; at < loop->body.count; at++) {
        const struct expr *statement = loop->body.items[at];
        if (!is_live(copier, statement))
            continue;
        promote(simplifier, statement);
        if (can_hoist(simplifier, statement))
            hoisted[at] =
                load_before(simplifier, statement, copy_expr(copier, statement->operands[GUARD_OF]),
                            statement->is_signed);
        copier->has_changed |= hoisted[at] || simplifier->promoted.count;
    }
    array_each(promoted, &simplifier->promoted) {
        struct expr *guard = build_constant(copier->to, promoted->is_loaded);
        promoted->value = load_before(simplifier, promoted->store, guard, promoted->is_signed);
    }
    return hoisted;
}

static void copy_simplified_body(struct simplifier *simplifier, struct region *copy,
                                 struct expr *const *hoisted)
{
    struct copier *copier = simplifier->copier;
    const struct region *loop = simplifier->loop;
    array_each(promoted, &simplifier->promoted) {
        promoted->value = promoted->value_start =
            add_carried(copy, promoted->value, promoted->store->bits, promoted->is_signed, 1);
        promoted->stored = promoted->stored_start =
            add_carried(copy, build_constant(copier->to, 0), 1, false, 1);
    }
    for (size_t at = 0; at < loop->body.count; at++) {
        const struct expr *statement = loop->body.items[at];
        struct promoted *promoted = promoted_at(simplifier, statement);
        if (hoisted[at])
            copy_bind(copier, statement, hoisted[at]);
        else if (promoted && is_live(copier, statement))
            copy_promoted(copier, promoted, statement);
        else
            copy_statement(copier, statement);
    }
    array_each(promoted, &simplifier->promoted) {
        copy->carried.items[promoted->value_start->number].next = promoted->value;
        copy->carried.items[promoted->stored_start->number].next = promoted->stored;
    }
}

static void copy_simplified(struct copier *copier, const struct region *loop, struct expr *trips)
{
    struct arena *arena = copier->to->arena;
    struct simplifier simplifier = {copier, loop,
                                    trips ? build(EXPR_LESS, build_constant(copier->to, 0), trips)
                                          : build_constant(copier->to, 1)};
    struct expr **hoisted = move_out_of_memory(&simplifier);
    struct expr **values = copy_initial_values(copier, loop);
    struct closed_form *forms = arena_array(arena, struct closed_form, loop->carried.count);
    for (size_t i = 0; i < loop->carried.count; i++) {
        if (values[i])
            forms[i] = closed_form_of(copier, loop, &loop->carried.items[i], values[i]);
        if (forms[i].step || forms[i].is_last_value || forms[i].twin) {
            values[i] = NULL;
            copier->has_changed = true;
        }
    }
    struct region *copy = open_copy(copier, loop, trips);
    struct expr **starts = carry_values(copier, loop, copy, values);
    /* The variables of an `if` start as their initial values. */
    for (size_t i = 0; i < loop->carried.count && !is_if(copy); i++)
        values[i] = starts[i];
    struct expr *index = is_if(copy) ? build_constant(copier->to, 0) : copy->index;
    begin_trip(copier, loop, index, values);
    for (size_t i = 0; i < loop->carried.count; i++)
        if (forms[i].step)
            copy_bind(copier, loop->carried.items[i].start,
                      induction_at(&forms[i], loop->carried.items[i].start, index));
    copy_simplified_body(&simplifier, copy, hoisted);
    close_copy(copier, loop, copy, starts, values);
    bind_closed_results(&simplifier, forms, trips, starts);
    array_each(promoted, &simplifier.promoted)
        build_store(copy_expr(copier, promoted->store->operands[ADDRESS]),
                    variable_of(promoted->stored_start)->result,
                    variable_of(promoted->value_start)->result, promoted->store->bits,
                    promoted->store->access);
}

static bool has_version(const struct region *loop)
{
    expr_list accesses = accesses_of(loop);
    array_each(access, &accesses)
        if ((*access)->access.version)
            return true;
    return false;
}

static bool simplify_loop(struct copier *copier, const struct region *loop)
{
    struct expr *trips = copy_expr(copier, loop->trips);
    /* What a version says holds only inside its `if`. */
    bool is_inline =
        trips && is_truth(trips) &&
        (is_constant(trips) ? !trips->number || !loop->must_branch || !has_version(loop)
                            : !loop->must_branch && !has_live_loop(copier, loop));
    if (is_inline)
        copy_inline(copier, loop, trips);
    else
        copy_simplified(copier, loop, trips);
    return true;
}

struct routine *simplify_loops(struct routine *routine, struct arena *arena)
{
    bool has_changed = true;
    for (int round = 0; has_changed && round < MOST_ROUNDS; round++) {
        struct routine *counted = count_loops(routine, arena);
        struct copier copier = {simplify_loop};
        has_changed = counted != routine;
        routine = copy_routine(&copier, counted, arena);
        has_changed |= copier.has_changed;
    }
    return routine;
}

/* Selecting a routine's statements and loops. A value is selected when a statement first needs it,
 * and so is a load, unless a store or a loop that could change its place comes first. That order
 * keeps few values alive. */
#include "compile/hexagon/select/select.h"

#include "compile/hexagon/select/vector.h"
#include "compile/loop/plan.h"

#include <stdlib.h>
#include <sys/param.h>

/* Stores that wait for the others of their stride. */
typedef ARRAY(expr_list) group_list;

static void select_region(struct selector *s, const struct region *region);

/* How a load's or a variable's value is held. */
static unsigned own_form(const struct expr *leaf)
{
    if (leaf->lanes > 1)
        return form_of(container_of(leaf));
    return leaf->bits > WORD ? AS_DOUBLE : AS_WORD;
}

static struct value held_as(struct selector *s, struct expr *value, const struct expr *leaf)
{
    if (leaf->lanes > 1)
        return vector_of(s, value, container_of(leaf));
    return only(leaf->bits > WORD ? double_of(s, value) : word_of(s, value));
}

/* ---- Loops */

/* The even and odd parts of a widened vector stay a pair, as a widening product wants them. */
static unsigned registers_of(struct selector *s, struct value value,
                             struct operand registers[MOST_PARTS])
{
    unsigned count = MAX(value.count / 2, 1);
    for (unsigned i = 0; i < count; i++)
        registers[i] =
            value.count > 1 ? emit_pair(s, value.parts[i], value.parts[i + count]) : value.parts[0];
    return count;
}

static void name_variable(struct selector *s, const struct expr *leaf,
                          const struct variable *variables, bool is_start)
{
    unsigned parts = leaf->lanes > 1 ? parts_of(container_of(leaf)) : 1;
    unsigned count = MAX(parts / 2, 1);
    struct value value = {.count = parts};
    for (unsigned part = 0; part < parts; part++) {
        struct operand whole =
            is_start ? variables[part % count].start : variables[part % count].result;
        value.parts[part] = parts > 1 ? part_of(whole, part / count, 1) : whole;
    }
    remember(s, leaf, own_form(leaf), value);
}

static struct code_loop *new_loop(struct selector *s, const struct region *region)
{
    struct code_loop *loop = arena_new(s->arena, struct code_loop);
    struct expr *trips = region->trips;
    *loop = (struct code_loop){LOOP_WHILE,
                               .least_trips = 1,
                               .most_trips = UINT32_MAX,
                               .expected_trips = expected_trips(region),
                               .source = region,
                               .place = region->place};
    if (!trips)
        return loop;
    loop->kind = is_if(region) ? LOOP_IF : LOOP_COUNTED;
    loop->control = is_if(region)        ? predicate_of(s, trips)
                    : is_constant(trips) ? number_operand((int64_t)trips->number)
                                         : word_of(s, trips);
    loop->least_trips = MAX(trips->range.low, 0);
    loop->most_trips = MIN(trips->range.high, UINT32_MAX);
    return loop;
}

static void select_loop(struct selector *s, const struct region *region)
{
    struct scope *outer = s->scope, *scope = arena_new(s->arena, struct scope);
    struct code_loop *loop = new_loop(s, region);
    *scope = (struct scope){region, loop, outer, true};
    size_t *firsts = arena_array(s->arena, size_t, region->carried.count);
    struct operand registers[MOST_PARTS];
    array_each(variable, &region->carried) {
        const struct expr *start = variable->start;
        firsts[start->number] = loop->variables.count;
        if (!is_used(&s->uses, variable))
            continue;
        struct value initial =
            held_as(s, build_wrap(variable->initial, start->bits, start->is_signed), start);
        for (unsigned i = 0, count = registers_of(s, initial, registers); i < count; i++) {
            unsigned file = start->lanes > 1 ? FILE_V : FILE_R;
            struct variable held = {.initial = registers[i],
                                    .result = scope_register(s, file, registers[i].width)};
            s->scope = scope;
            held.start = scope_register(s, file, registers[i].width);
            s->scope = outer;
            array_push(s->arena, &loop->variables, held);
        }
        name_variable(s, start, &loop->variables.items[firsts[start->number]], true);
    }
    s->scope = scope;
    select_region(s, region);
    array_each(variable, &region->carried) {
        const struct expr *start = variable->start;
        if (!is_used(&s->uses, variable))
            continue;
        struct value next =
            held_as(s, build_wrap(variable->next, start->bits, start->is_signed), start);
        for (unsigned i = 0, count = registers_of(s, next, registers); i < count; i++)
            loop->variables.items[firsts[start->number] + i].next = registers[i];
    }
    if (!region->trips)
        loop->control = predicate_of(s, region->repeats);
    step_inductions(s);
    scope->is_open = false;
    s->scope = outer;
    array_push(s->arena, &outer->loop->steps, (struct step){.loop = loop});
    array_push(s->arena, &outer->stores, NULL);
    array_each(variable, &region->carried)
        if (is_used(&s->uses, variable))
            name_variable(s, variable->result,
                          &loop->variables.items[firsts[variable->start->number]], false);
}

/* ---- Statements */

/* Selects the loads that the store may overwrite, or all if there is none. */
static void flush_loads(struct selector *s, expr_list *pending, const struct expr *store)
{
    size_t kept = 0;
    array_each(load, pending) {
        if (recall(s, *load, own_form(*load)))
            continue;
        if (!store || may_overlap(store->region, (*load)->location, store->location))
            held_as(s, *load, *load);
        else
            pending->items[kept++] = *load;
    }
    pending->count = kept;
}

static bool can_share_window(const expr_list *stores, const struct expr *later)
{
    const struct expr *first = stores->items[0];
    if (later->kind != EXPR_STORE || later->bits != first->bits ||
        later->operands[GUARD_OF] != first->operands[GUARD_OF] ||
        later->access.first_byte != first->access.first_byte ||
        !linear_same_terms(&later->location->address, &first->location->address))
        return false;
    array_each(store, stores) {
        int64_t distance =
            llabs((*store)->location->address.constant - later->location->address.constant);
        if (distance == 0 || distance >= llabs(stride_of(first)) ||
            distance % first->location->bytes)
            return false;
    }
    return true;
}

/* Whether the stores can wait for a later one in the same stride, which comes next or after
 * statements that leave their bytes alone. */
static bool can_wait(const struct selector *s, const expr_list *stores, struct expr *const *next)
{
    const struct region *region = s->scope->region;
    for (; next < region->body.items + region->body.count && !(*next)->loop; next++) {
        if (!uses_of(&s->uses, *next))
            continue;
        if (can_share_window(stores, *next))
            return true;
        array_each(store, stores)
            if (may_overlap(region, (*store)->location, (*next)->location))
                return false;
    }
    return false;
}

static void select_stores(struct selector *s, expr_list *pending, const expr_list *stores)
{
    struct expr *store = stores->items[0];
    s->place = store->place;
    struct expr *absorbed = store->lanes == 1 ? load_updated_by(s, store) : NULL;
    /* Nothing reads this value: it only keeps the load from being selected by itself. */
    if (absorbed)
        remember_one(s, absorbed, AS_WORD, emit_number(s, 0));
    array_each(each, stores)
        flush_loads(s, pending, *each);
    if (absorbed)
        select_memory_operation(s, store, absorbed);
    else if (store->lanes == 1)
        select_scalar_store(s, store);
    else if (stride_of(store))
        select_stream_stores(s, stores->items, stores->count);
    else
        select_scatter(s, store);
    array_each(each, stores)
        array_push(s->arena, &s->scope->stores, (*each)->location);
}

/* Returns the waiting stores that this one joins, or an empty list. */
static expr_list *group_for(struct selector *s, group_list *groups, const struct expr *store)
{
    array_each(group, groups)
        if (group->count && can_share_window(group, store))
            return group;
    array_each(group, groups)
        if (!group->count)
            return group;
    array_push(s->arena, groups, (expr_list){0});
    return &array_last(groups);
}

static void select_region(struct selector *s, const struct region *region)
{
    expr_list pending = {0};
    group_list groups = {0};
    array_each(at, &region->body) {
        struct expr *statement = *at;
        if (s->code->registers.count > s->most_registers)
            give_up(s, statement, "its code would be too long");
        if (!uses_of(&s->uses, statement) || (s->obstacle.text && !statement->loop))
            continue;
        if (statement->loop) {
            flush_loads(s, &pending, NULL);
            select_loop(s, statement->loop);
        } else if (statement->kind == EXPR_LOAD) {
            array_push(s->arena, &pending, statement);
            if (statement->access.is_volatile)
                flush_loads(s, &pending, NULL);
        } else {
            expr_list *group = group_for(s, &groups, statement);
            array_push(s->arena, group, statement);
            if (statement->lanes > 1 && llabs(stride_of(statement)) > statement->location->bytes &&
                can_wait(s, group, at + 1))
                continue;
            select_stores(s, &pending, group);
            group->count = 0;
        }
    }
}

static uint32_t distance(const struct code_loop *loop, const void *earlier, const void *later,
                         uint32_t least)
{
    const struct location *a = earlier, *b = later;
    if (loop)
        return first_conflict(loop->source, a, b, least);
    return may_overlap_anywhere(a, b) ? 0 : NO_CONFLICT;
}

struct selection hexagon_select(struct arena *arena, const struct machine *machine,
                                struct routine *routine, size_t most_instructions)
{
    struct loop_code *code = arena_new(arena, struct loop_code);
    *code = (struct loop_code){arena,
                               .body = {LOOP_ONCE, .least_trips = 1, .most_trips = 1,
                                        .expected_trips = 1, .source = routine->body,
                                        .place = routine->body->place},
                               .distance = distance};
    struct scope scope = {routine->body, &code->body, .is_open = true};
    struct selector selector = {arena,
                                machine,
                                routine,
                                code,
                                count_uses(arena, routine),
                                .scope = &scope,
                                .most_registers = most_instructions,
                                .instructions_by_hash = {arena},
                                .values_by_key = {arena},
                                .places_by_object = {arena}};
    struct selector *s = &selector;
    for (uint32_t number = 0; number < routine->parameters.count; number++) {
        struct expr *parameter = build_parameter(routine, number);
        array_push(arena, &code->parameters,
                   scope_register(s, FILE_R, parameter->bits > WORD ? 2 : 1));
        remember_one(s, parameter, own_form(parameter), array_last(&code->parameters));
    }
    select_region(s, routine->body);
    if (routine->returned)
        code->returned = routine->returned_bits > WORD ? double_of(s, routine->returned)
                                                       : word_of(s, routine->returned);
    return (struct selection){code, s->symbol_objects.items, s->obstacle};
}

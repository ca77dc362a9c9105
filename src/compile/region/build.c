/* Making expressions and loops. Loads and stores are in forward.c. */
#include "compile/region/build.h"

#include "base/random.h"
#include "compile/region/bounds.h"
#include "compile/region/fold.h"

#include <string.h>
#include <sys/param.h>

struct expr *routine_add(struct routine *routine, const struct expr *shape)
{
    struct expr *expr = arena_copy(routine->arena, shape, 1, sizeof *shape);
    expr->id = routine->exprs.count;
    expr->place = routine->place;
    expr->lanes = MAX(expr->lanes, 1);
    expr->region = expr->region ? expr->region : routine->body;
    expr->is_data = expr->kind == EXPR_CONSTANT || expr->kind >= EXPR_RESULT;
    if ((expr->kind >= EXPR_ADD && expr->kind <= EXPR_MULTIPLY) || expr->kind == EXPR_WRAP)
        for (int i = 0; i < 2 && expr->operands[i]; i++)
            expr->is_data &= expr->operands[i]->is_data;
    array_push(routine->arena, &routine->exprs, expr);
    return expr;
}

static bool is_same(const struct expr *a, const struct expr *b)
{
    return a->kind == b->kind && a->bits == b->bits && a->is_signed == b->is_signed &&
           a->lanes == b->lanes && a->number == b->number &&
           !memcmp(a->operands, b->operands, sizeof a->operands);
}

static struct expr *shared(struct routine *routine, const struct expr *shape)
{
    uint64_t key = hash_combine((uint64_t)shape->number,
                                shape->lanes << HALF | shape->bits << BYTE | shape->kind);
    for (int i = 0; i < 3 && shape->operands[i]; i++)
        key = hash_combine(key, shape->operands[i]->id);
    for (uint32_t id; (id = map_get(&routine->shared, key)) != MAP_ABSENT; key++)
        if (is_same(routine->exprs.items[id], shape))
            return routine->exprs.items[id];
    map_put(&routine->shared, key, routine->exprs.count);
    return routine_add(routine, shape);
}

static struct expr *leaf(struct routine *routine, enum expr_kind kind, exact number,
                         struct range range)
{
    return shared(routine, &(struct expr){kind, .lanes = 1, .number = number, .range = range});
}

struct expr *build_constant(struct routine *routine, exact number)
{
    return leaf(routine, EXPR_CONSTANT, number, exactly(number));
}

struct expr *build_parameter(struct routine *routine, uint32_t number)
{
    const struct parameter *parameter = &routine->parameters.items[number];
    return shared(routine,
                  &(struct expr){EXPR_PARAMETER, parameter->bits, parameter->is_signed, 1,
                                 .number = number,
                                 .range = range_of_type(parameter->bits, parameter->is_signed)});
}

struct expr *build_object(struct routine *routine, uint32_t number)
{
    return leaf(routine, EXPR_OBJECT, number, range_of_type(ADDRESS_BITS, false));
}

struct expr *build_lane(struct routine *routine, uint32_t lanes)
{
    return shared(routine, &(struct expr){EXPR_LANE, .lanes = lanes, .range = {0, lanes - 1}});
}

static bool commutes(enum expr_kind kind)
{
    return kind == EXPR_ADD || (kind >= EXPR_MULTIPLY && kind <= EXPR_XOR) || kind == EXPR_MIN ||
           kind == EXPR_MAX || kind == EXPR_EQUAL;
}

static struct expr *operation(struct expr shape)
{
    struct expr *a = shape.operands[0], *b = shape.operands[1];
    struct routine *routine = a->region->routine;
    if (commutes(shape.kind) && !is_constant(b) && (is_constant(a) || a->id > b->id)) {
        shape.operands[0] = b;
        shape.operands[1] = a;
    }
    shape.region = routine->body;
    for (int i = 0; i < 3 && shape.operands[i]; i++) {
        if (shape.operands[i]->region->depth > shape.region->depth)
            shape.region = shape.operands[i]->region;
        if (shape.kind < EXPR_GROUP_SUM)
            shape.lanes = MAX(shape.lanes, shape.operands[i]->lanes);
    }
    shape.range = bounds_of(&shape);
    if (shape.range.low == shape.range.high)
        return build_constant(routine, shape.range.low);
    struct expr *simpler = fold(&shape);
    return simpler ? simpler : shared(routine, &shape);
}

struct expr *build(enum expr_kind kind, struct expr *a, struct expr *b)
{
    return operation((struct expr){kind, .operands = {a, b}});
}

struct expr *build_with(enum expr_kind kind, struct expr *a, exact number)
{
    return build(kind, a, build_constant(a->region->routine, number));
}

struct expr *build_not(struct expr *truth)
{
    return build_with(EXPR_XOR, truth, 1);
}

struct expr *build_select(struct expr *truth, struct expr *if_one, struct expr *if_zero)
{
    return operation((struct expr){EXPR_SELECT, .operands = {truth, if_one, if_zero}});
}

struct expr *build_wrap(struct expr *value, unsigned bits, bool is_signed)
{
    return operation((struct expr){EXPR_WRAP, bits, is_signed, .operands = {value}});
}

struct expr *build_reduce(enum expr_kind kind, struct expr *vector, uint32_t lanes)
{
    if (vector->lanes > 1)
        return operation(
            (struct expr){EXPR_REDUCE, .lanes = 1, .number = kind, .operands = {vector}});
    return kind == EXPR_ADD ? build_group_sum(vector, lanes, 1)
                            : build_with(EXPR_MULTIPLY, vector, kind != EXPR_XOR);
}

struct expr *build_group_sum(struct expr *vector, uint32_t lanes, uint32_t groups)
{
    if (vector->lanes == 1 || lanes == groups)
        return build_wrap(build_with(EXPR_MULTIPLY, vector, lanes / groups), WORD, true);
    return operation((struct expr){EXPR_GROUP_SUM, .lanes = groups, .operands = {vector}});
}

struct expr *build_across(enum expr_kind kind, uint32_t lanes, struct expr *a, struct expr *b)
{
    return operation((struct expr){kind, .lanes = lanes, .operands = {a, b}});
}

struct expr *build_like(struct routine *routine, const struct expr *shape)
{
    switch (shape->kind) {
    case EXPR_CONSTANT:
        return build_constant(routine, shape->number);
    case EXPR_PARAMETER:
        return build_parameter(routine, shape->number);
    case EXPR_OBJECT:
        return build_object(routine, shape->number);
    case EXPR_LANE:
        return build_lane(routine, shape->lanes);
    default:
        return operation((struct expr){
            shape->kind, shape->bits, shape->is_signed,
            shape->kind >= EXPR_GROUP_SUM ? shape->lanes : 1, .number = shape->number,
            .operands = {shape->operands[0], shape->operands[1], shape->operands[2]}});
    }
}

struct region *open_loop(struct routine *routine, struct expr *trips)
{
    struct region *loop = arena_new(routine->arena, struct region);
    uint32_t id = routine->regions.count;
    *loop = (struct region){routine,
                            routine->open,
                            id,
                            routine->open ? routine->open->depth + 1 : 0,
                            .number = id,
                            .place = routine->place,
                            .trips = trips,
                            .lanes = 1,
                            .copies = 1,
                            .likely_trips = 1};
    array_push(routine->arena, &routine->regions, loop);
    routine->open = loop;
    if (trips)
        loop->index = routine_add(
            routine, &(struct expr){EXPR_INDEX, .range = {0, MAX(trips->range.high - 1, 0)},
                                    .region = loop});
    return loop;
}

struct expr *add_carried(struct region *loop, struct expr *initial, unsigned bits, bool is_signed,
                         uint32_t lanes)
{
    struct expr *start = routine_add(
        loop->routine,
        &(struct expr){EXPR_CARRIED, bits, is_signed, lanes, .number = loop->carried.count,
                       .range = range_of_type(bits, is_signed), .region = loop});
    array_push(loop->routine->arena, &loop->carried, (struct carried){start, initial});
    return start;
}

void close_loop(struct region *loop, struct expr *repeats)
{
    struct routine *routine = loop->routine;
    loop->repeats = repeats;
    routine->open = loop->parent;
    struct expr *statement =
        routine_add(routine, &(struct expr){EXPR_LOOP, .region = loop->parent, .loop = loop});
    array_push(routine->arena, &loop->parent->body, statement);
    array_each(variable, &loop->carried) {
        struct expr result = *variable->start;
        struct range values = range_hull(variable->initial->range, variable->next->range);
        result.kind = EXPR_RESULT;
        result.region = loop->parent;
        result.loop = loop;
        result.range = range_within(values, result.range) ? values : result.range;
        variable->result = routine_add(routine, &result);
    }
}

struct routine *routine_create(struct arena *arena, const char *name)
{
    struct routine *routine = arena_new(arena, struct routine);
    *routine = (struct routine){arena, name, .shared = {arena}};
    routine->body = open_loop(routine, NULL);
    build_constant(routine, 1); /* before any load, which may come to have it as its guard */
    return routine;
}

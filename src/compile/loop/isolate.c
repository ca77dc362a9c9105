/* A nest by itself, so that it can be costed apart from the others. */
#include "compile/loop/passes.h"
#include "compile/region/copy.h"
#include "compile/region/overlap.h"

#include <sys/param.h>

struct isolation {
    const struct region *nest;
    struct expr *outside; /* a place through which values come and go */
};

static const struct access OPAQUE = {.is_volatile = true};

static bool isolate_loop(struct copier *copier, const struct region *loop)
{
    struct isolation *isolation = copier->context;
    struct routine *to = copier->to;
    if (loop != isolation->nest &&
        (region_holds(loop, isolation->nest) || region_holds(isolation->nest, loop)))
        return false;
    if (!isolation->outside) {
        array_push(to->arena, &to->objects,
                   (struct object){OBJECT_EXTERNAL, "outside", sizeof(uint64_t), sizeof(uint64_t)});
        isolation->outside = build_object(to, to->objects.count - 1);
    }
    struct expr **values = copy_initial_values(copier, loop), *always = build_constant(to, 1);
    if (loop == isolation->nest)
        copy_trips(copier, loop, NULL, copy_expr(copier, loop->trips), values);
    array_each(variable, &loop->carried) {
        struct expr **value = &values[variable->start->number];
        unsigned bits = MAX(variable->start->bits, BYTE);
        if (is_live(copier, variable->result) && loop == isolation->nest)
            build_store(isolation->outside, always, *value, bits, OPAQUE);
        else if (is_live(copier, variable->result))
            *value = build_wrap(build_load(isolation->outside, always, bits, false, OPAQUE),
                                variable->start->bits, variable->start->is_signed);
    }
    bind_results(copier, loop, values);
    return true;
}

static bool drop_other_store(struct copier *copier, const struct expr *old, struct expr *copy)
{
    const struct isolation *isolation = copier->context;
    return copy->kind == EXPR_STORE && !varies_in(old, isolation->nest);
}

static bool is_loaded_outside(const struct routine *routine, uint32_t object,
                              const struct region *nest)
{
    expr_list accesses = accesses_of(routine->body);
    array_each(access, &accesses) {
        const struct expr *root = (*access)->location->root;
        if ((*access)->kind == EXPR_LOAD && !varies_in(*access, nest) &&
            (!root || (root->kind == EXPR_OBJECT && root->number == object)))
            return true;
    }
    return false;
}

struct routine *isolate_nest(struct routine *routine, const struct region *nest,
                             struct arena *arena)
{
    struct copier copier = {isolate_loop, .access = drop_other_store,
                            .context = &(struct isolation){nest}};
    struct routine *alone = copy_routine(&copier, routine, arena);
    /* Another nest may read the local arrays. */
    for (uint32_t number = 0; number < routine->objects.count; number++)
        if (routine->objects.items[number].linkage == OBJECT_LOCAL &&
            is_loaded_outside(routine, number, nest))
            build_load(build_object(alone, number), build_constant(alone, 1), BYTE, false, OPAQUE);
    return alone;
}

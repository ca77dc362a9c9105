/* The dependence test for vectorising and for unroll-and-jam. */
#include "compile/loop/lockstep.h"

#include "compile/region/overlap.h"

static bool has_same_inner_trips(const struct region *region, const struct dependents *of_index,
                                 const struct uses *uses, struct plan *plan)
{
    array_each(statement, &region->body) {
        const struct region *inner = (*statement)->loop;
        if (!inner || !uses_of(uses, *statement))
            continue;
        if (is_dependent(of_index, control_of(inner)))
            return obstruct(plan, inner->place,
                            "a loop in it runs longer in some trips than others");
        if (!has_same_inner_trips(inner, of_index, uses, plan))
            return false;
    }
    return true;
}

static bool share_inner_loop(const struct region *loop, const struct expr *a, const struct expr *b)
{
    for (const struct region *inner = a->region; inner != loop; inner = inner->parent)
        if (!is_if(inner) && region_holds(inner, b->region))
            return true;
    return false;
}

static bool are_in_other_rows(const struct region *loop, const struct access *a,
                              const struct access *b)
{
    return a->version && a->version == b->version && a->group == b->group &&
           a->version->loop == loop->number && a->version->rows >> a->group & 1;
}

bool can_run_in_lockstep(const struct region *loop, uint32_t count, const struct uses *uses,
                         struct plan *plan)
{
    struct dependents of_index = find_dependents(loop->routine->arena, loop->index);
    if (!has_same_inner_trips(loop, &of_index, uses, plan))
        return false;
    expr_list accesses = accesses_of(loop);
    array_each(first, &accesses) {
        const struct expr *a = *first;
        if (a->access.is_volatile)
            return obstruct(plan, a->place, "it has a volatile access");
        for (struct expr **second = first; second < accesses.items + accesses.count; second++) {
            const struct expr *b = *second;
            if ((a->kind == EXPR_LOAD && b->kind == EXPR_LOAD) || !uses_of(uses, a) ||
                !uses_of(uses, b) || are_in_other_rows(loop, &a->access, &b->access))
                continue;
            if (first_conflict(loop, b->location, a->location, 1) < count ||
                (share_inner_loop(loop, a, b) &&
                 first_conflict(loop, a->location, b->location, 1) < count))
                return obstruct(plan, (b->kind == EXPR_STORE ? b : a)->place,
                                "one trip may store where the next ones load or store");
        }
    }
    return true;
}

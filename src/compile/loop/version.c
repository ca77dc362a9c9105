/* Loop versioning: a test at run time that a loop's arrays lie apart, or exactly on each other.
 *
 * The loop is copied under the test, where the passes and the scheduler can tell its groups of
 * accesses apart, and again as a fallback.
 */
#include "compile/loop/groups.h"
#include "compile/loop/passes.h"
#include "compile/region/copy.h"

#include <sys/param.h>

struct versioner {
    struct plan *plan;
    const struct region *loop;
    struct group *groups;
    uint32_t count;
    bool is_for_nest;
    struct version *version; /* while the fast loop is copied */
};

static uint32_t group_of(const struct versioner *versioner, const struct expr *access)
{
    uint32_t number = 0;
    while (number < versioner->count &&
           !linear_same_terms(&versioner->groups[number].accesses.items[0]->location->address,
                              &access->location->address))
        number++;
    return number;
}

static void add_access(struct versioner *versioner, struct arena *arena, struct expr *access)
{
    struct group own = group_of_one(access, versioner->loop),
                 *group = &versioner->groups[group_of(versioner, access)];
    if (group == versioner->groups + versioner->count)
        versioner->groups[versioner->count++] = own;
    array_push(arena, &group->accesses, access);
    group->offsets = range_hull(group->offsets, own.offsets);
    group->has_store |= own.has_store;
}

static bool may_meet(const struct group *a, const struct group *b, const struct region *loop)
{
    array_each(x, &a->accesses)
        array_each(y, &b->accesses)
            if (((*x)->kind == EXPR_STORE || (*y)->kind == EXPR_STORE) &&
                may_ever_overlap(loop, (*x)->location, (*y)->location))
                return true;
    return false;
}

/* Whether, at the same base, each trip would keep to bytes of its own. */
static bool could_be_in_place(const struct group *a, const struct group *b,
                              const struct region *loop)
{
    struct range bytes = range_hull(a->offsets, b->offsets);
    int64_t step = linear_coefficient(&a->varying, loop->index);
    return a->varying.count == 1 && linear_same_terms(&a->varying, &b->varying) &&
           bytes.high - bytes.low < MAX(step, -step);
}

/* A table may be loaded whole if it lies in one page, of which the C is sure to read a byte. */
static struct expr *table_test(const struct versioner *versioner, const struct group *group)
{
    const struct region *loop = versioner->loop;
    const struct vector_unit *unit = versioner->plan->unit;
    const struct expr *load = group->accesses.items[0];
    struct range range = range_add(linear_range(&group->varying), group->offsets);
    struct expr *ends[2];
    if (group->has_store || group->varying.count != 1 || is_readable(load->location) ||
        travel_of(group->varying.terms, loop) || range.high - range.low >= unit->most_table_bytes ||
        load->region != loop || !is_number(load->operands[GUARD_OF], 1) ||
        !interval_of(group, loop, ends))
        return NULL;
    struct expr *in_page = build_with(EXPR_AND, ends[0], unit->page_bytes - 1);
    return build(EXPR_AND, build(EXPR_LESS, build_constant(loop->routine, 0), loop->trips),
                 build_with(EXPR_LESS, in_page, unit->page_bytes - (range.high - range.low)));
}

/* That the loop's step is at least as long as the bytes that one trip covers. */
static struct expr *rows_test(const struct group *group, const struct region *loop)
{
    struct group row = *group;
    struct expr *step = linear_take_step(&row.varying, loop), *ends[2];
    for (unsigned i = 0; i < row.varying.count; i++)
        if (!travel_of(&row.varying.terms[i], loop))
            return NULL;
    if (!group->has_store || is_number(step, 0) || !interval_of(&row, loop, ends))
        return NULL;
    struct expr *is_apart = build(EXPR_LESS, as_word(build(EXPR_SUBTRACT, ends[1], ends[0])),
                                  build(EXPR_ABS, build_wrap(step, ADDRESS_BITS, true), NULL));
    return build(EXPR_OR, is_apart, build_with(EXPR_LESS, loop->trips, 2));
}

/* Whether a caller may well pass one image as both, which only a test of each row allows. */
static bool is_pointwise(const struct versioner *versioner, const struct group *load,
                         const struct group *store)
{
    const struct expr *first = load->accesses.items[0], *stored = store->accesses.items[0];
    int64_t step =
        first->region->index ? linear_coefficient(&load->varying, first->region->index) : 0;
    for (const struct group *other = versioner->groups;
         other < versioner->groups + versioner->count; other++)
        if (other != load && other->accesses.items[0]->location->root == first->location->root)
            return false;
    return !load->has_store && step &&
           step == linear_coefficient(&store->varying, first->region->index) &&
           first->bits == stored->bits &&
           load->offsets.high - load->offsets.low < MAX(step, -step) &&
           first->region == stored->region;
}

/* In the old routine. NULL where some group cannot be bounded. */
static struct expr *test_of(const struct versioner *versioner, struct version *version)
{
    const struct region *loop = versioner->loop;
    const struct group *groups = versioner->groups;
    struct expr *test = build_constant(loop->routine, 1);
    for (uint32_t i = 0; i < versioner->count; i++) {
        struct expr *table = table_test(versioner, &groups[i]);
        version->tables |= (uint32_t)(table != NULL) << i;
        test = table ? build(EXPR_AND, test, table) : test;
        struct expr *rows = versioner->is_for_nest ? rows_test(&groups[i], loop) : NULL;
        version->rows |= (uint32_t)(rows != NULL) << i;
        test = rows ? build(EXPR_AND, test, rows) : test;
        for (uint32_t j = 0; j < i; j++) {
            struct expr *a[2], *b[2];
            if (!may_meet(&groups[i], &groups[j], loop))
                continue;
            if (!interval_of(&groups[i], loop, a) || !interval_of(&groups[j], loop, b))
                return NULL;
            /* Rows of one array interleave, so their intervals would always meet. */
            const struct expr *root = groups[i].accesses.items[0]->location->root;
            if (root && root == groups[j].accesses.items[0]->location->root &&
                groups[i].varying.count + groups[j].varying.count > 2)
                return NULL;
            if (versioner->is_for_nest && (is_pointwise(versioner, &groups[i], &groups[j]) ||
                                           is_pointwise(versioner, &groups[j], &groups[i])))
                return NULL;
            struct expr *is_safe = lie_apart(a, b);
            if (could_be_in_place(&groups[i], &groups[j], loop)) {
                version->may_be_in_place[i] |= 1U << j;
                version->may_be_in_place[j] |= 1U << i;
                is_safe = build(EXPR_OR, is_safe,
                                build(EXPR_EQUAL, as_word(linear_build(&groups[i].fixed)),
                                      as_word(linear_build(&groups[j].fixed))));
            }
            test = build(EXPR_AND, test, is_safe);
        }
    }
    return test;
}

static bool mark_access(struct copier *copier, const struct expr *old, struct expr *copy)
{
    const struct versioner *versioner = copier->context;
    if (versioner->version) {
        copy->access.version = versioner->version;
        copy->access.group = group_of(versioner, old);
    }
    return false;
}

static bool version_loop(struct copier *copier, const struct region *loop)
{
    struct versioner *versioner = copier->context;
    struct arena *arena = copier->to->arena;
    struct choice choice = choice_for(versioner->plan, loop);
    if ((choice.lanes < 2 && !choice.tests_nest) || versioner->version ||
        copier->to->open->is_fallback)
        return false;
    *versioner = (struct versioner){versioner->plan, loop,
                                    arena_array(arena, struct group, MOST_GROUPS + 1)};
    expr_list accesses = accesses_of(loop);
    array_each(access, &accesses)
        if (is_live(copier, *access) && versioner->count <= MOST_GROUPS)
            add_access(versioner, arena, *access);
    struct version *version = arena_new(arena, struct version);
    version->loop = loop->number;
    versioner->is_for_nest = choice.tests_nest;
    struct expr *test = versioner->count <= MOST_GROUPS ? test_of(versioner, version) : NULL;
    /* With no test to make, the vectoriser finds for itself whether the loop is safe. */
    if (!test || is_constant(test))
        return false;
    test = copy_expr(copier, test);
    struct expr **values = copy_initial_values(copier, loop);
    versioner->version = version;
    copy_as_version(copier, loop, test, false, values);
    versioner->version = NULL;
    copy_as_version(copier, loop, build_not(test), true, values);
    bind_results(copier, loop, values);
    return copier->has_changed = true;
}

struct routine *version_loops(struct routine *routine, struct plan *plan, struct arena *arena)
{
    struct versioner versioner = {plan};
    struct copier copier = {version_loop, .access = mark_access, .context = &versioner};
    return rewrite_routine(&copier, routine, arena);
}

/* Sums over the short dimensions, and cuts the one long dimension into arithmetic progressions. */
#include "sync/affine/count.h"

#include <inttypes.h>
#include <isl/ilp.h>
#include <isl/val.h>

enum { MOST_TERMS = 64, MOST_PERIOD = 64 };

/* These take their map, and give NULL where they cannot count. A count of 0 is undefined. */
static isl_pw_aff *count_map(isl_map *map, bool may_split);

static isl_pw_aff *no_count(isl_map *map)
{
    isl_space *space = isl_space_from_domain(isl_space_domain(isl_map_get_space(map)));
    return isl_pw_aff_empty(isl_space_add_dims(space, isl_dim_out, 1));
}

static isl_pw_aff *sum(isl_pw_aff *one, isl_pw_aff *other)
{
    return isl_pw_aff_coalesce(isl_pw_aff_union_add(one, other));
}

/* Only reads the map. */
static isl_pw_aff *count_progression(isl_map *map)
{
    isl_stride_info *info = isl_map_get_range_stride_info(map, 0);
    isl_val *stride = isl_stride_info_get_stride(info);
    isl_stride_info_free(info);
    isl_pw_aff *last = isl_map_dim_max(isl_map_copy(map), 0);
    isl_aff *next = isl_aff_var_on_domain(
        isl_local_space_from_space(isl_space_range(isl_map_get_space(map))), isl_dim_set, 0);
    isl_map *inner =
        isl_map_subtract(isl_map_copy(map), isl_map_from_pw_aff(isl_pw_aff_copy(last)));
    inner = isl_map_apply_range(
        inner, isl_map_from_aff(isl_aff_add_constant_val(next, isl_val_copy(stride))));
    bool has_gaps = isl_map_is_subset(inner, map) != isl_bool_true;
    isl_map_free(inner);
    isl_pw_aff *span = isl_pw_aff_sub(last, isl_map_dim_min(isl_map_copy(map), 0));
    isl_pw_aff *count = isl_pw_aff_floor(isl_pw_aff_scale_down_val(span, stride));
    count = isl_pw_aff_add_constant_val(count, isl_val_one(isl_map_get_ctx(map)));
    return has_gaps ? isl_pw_aff_free(count) : count;
}

/* As for t % 3 != 0, which is a progression in each residue class of its divisors. */
static isl_pw_aff *count_residues(isl_basic_map *piece)
{
    isl_ctx *isl = isl_basic_map_get_ctx(piece);
    isl_val *period = isl_val_one(isl);
    isl_basic_set *points = isl_basic_map_wrap(isl_basic_map_copy(piece));
    for (int div = 0; div < isl_basic_set_dim(points, isl_dim_div); div++) {
        isl_aff *quotient = isl_basic_set_get_div(points, div);
        isl_val *divisor = isl_aff_get_denominator_val(quotient);
        isl_val *common = isl_val_gcd(isl_val_copy(period), isl_val_copy(divisor));
        period = isl_val_div(isl_val_mul(period, divisor), common);
        isl_aff_free(quotient);
    }
    isl_basic_set_free(points);
    isl_map *map = isl_map_from_basic_map(piece);
    int64_t classes;
    isl_pw_aff *count =
        sync_take_integer(period, &classes) && classes <= MOST_PERIOD ? no_count(map) : NULL;
    for (int64_t residue = 0; count && residue < classes; residue++) {
        isl_aff *value = isl_aff_var_on_domain(
            isl_local_space_from_space(isl_space_range(isl_map_get_space(map))), isl_dim_set, 0);
        value = isl_aff_mod_val(isl_aff_add_constant_si(value, (int)-residue),
                                isl_val_int_from_si(isl, classes));
        count = sum(count, count_map(isl_map_intersect_range(
                                         isl_map_copy(map),
                                         isl_set_from_basic_set(isl_aff_zero_basic_set(value))),
                                     false));
    }
    isl_map_free(map);
    return count;
}

static isl_stat add_piece(isl_basic_map *piece, void *user)
{
    isl_pw_aff **total = user,
               *count = count_map(isl_map_from_basic_map(isl_basic_map_copy(piece)), false);
    *total = sum(*total, count ? count : count_residues(isl_basic_map_copy(piece)));
    isl_basic_map_free(piece);
    return *total ? isl_stat_ok : isl_stat_error;
}

/* Whether the source and the other dimensions fix this one. */
static bool is_determined(isl_map *map, int dimension)
{
    int dimensions = isl_map_dim(map, isl_dim_out);
    isl_map *rest = isl_map_move_dims(isl_map_copy(map), isl_dim_in, 0, isl_dim_out, dimension + 1,
                                      dimensions - dimension - 1);
    rest = isl_map_move_dims(rest, isl_dim_in, 0, isl_dim_out, 0, dimension);
    bool is_fixed = isl_map_is_single_valued(rest) == isl_bool_true;
    isl_map_free(rest);
    return is_fixed;
}

/* Only reads the map. */
static isl_pw_aff *count_nest(isl_map *map)
{
    int dimensions = isl_map_dim(map, isl_dim_out), shortest = -1;
    int64_t first = 0, last = MOST_TERMS;
    for (int dimension = 0; dimension < dimensions; dimension++) {
        if (is_determined(map, dimension))
            return count_map(isl_map_project_out(isl_map_copy(map), isl_dim_out, dimension, 1),
                             true);
        int64_t low, high;
        if (sync_take_integer(isl_set_dim_min_val(isl_map_range(isl_map_copy(map)), dimension),
                              &low) &&
            sync_take_integer(isl_set_dim_max_val(isl_map_range(isl_map_copy(map)), dimension),
                              &high) &&
            high - low < last - first) {
            shortest = dimension;
            first = low;
            last = high;
        }
    }
    isl_pw_aff *count = shortest < 0 ? NULL : no_count(map);
    for (int64_t value = first; count && value <= last; value++) {
        isl_map *slice = isl_map_fix_val(isl_map_copy(map), isl_dim_out, shortest,
                                         isl_val_int_from_si(isl_map_get_ctx(map), value));
        count = sum(count, count_map(isl_map_project_out(slice, isl_dim_out, shortest, 1), true));
    }
    return count;
}

static isl_pw_aff *count_map(isl_map *map, bool may_split)
{
    isl_bool is_none = isl_map_is_empty(map);
    int dimensions = isl_map_dim(map, isl_dim_out);
    isl_pw_aff *count = NULL;
    if (is_none != isl_bool_false)
        count = is_none == isl_bool_true ? no_count(map) : NULL;
    else if (!dimensions)
        count = isl_pw_aff_val_on_domain(isl_map_domain(isl_map_copy(map)),
                                         isl_val_one(isl_map_get_ctx(map)));
    else
        count = dimensions == 1 ? count_progression(map) : count_nest(map);
    if (!count && dimensions == 1 && may_split) {
        map = isl_map_make_disjoint(isl_map_compute_divs(map));
        count = no_count(map);
        isl_map_foreach_basic_map(map, add_piece, &count);
    }
    isl_map_free(map);
    return count;
}

/* Adds a weight times the number of partners to the totals, or drops the members that it cannot. */
static struct relation add_counts(struct relation totals, struct relation partners, int64_t weight)
{
    struct solver *solver = totals.solver;
    map_list maps = sync_maps_of(partners);
    array_each(map, &maps) {
        isl_map *flat =
            isl_map_reset_tuple_id(isl_map_flatten_range(isl_map_copy(*map)), isl_dim_out);
        isl_pw_aff *count = count_map(flat, true);
        struct relation touched = from(domain_of(sync_own_map(solver, isl_map_copy(*map))), totals);
        totals = without(totals, touched);
        if (!count)
            continue;
        count = isl_pw_aff_scale_val(count, isl_val_int_from_si(solver->isl, weight));
        totals = either(
            totals, calculate("a + b", touched, sync_own_map(solver, isl_map_from_pw_aff(count))));
    }
    return totals;
}

struct relation sync_count(struct relation set, struct relation partners,
                           const struct relation *weights)
{
    struct solver *solver = set.solver;
    struct relation totals = sync_constant(set, 0);
    if (!weights)
        return add_counts(totals, partners, 1);
    struct relation rest = from(range_of(partners), *weights);
    int64_t least, most;
    for (int terms = 0; terms < MOST_TERMS && sync_bounds(rest, &least, &most); terms++) {
        struct relation alike = where(rest, arena_format(solver->arena, "v = %" PRId64, least));
        totals = add_counts(totals, into(partners, alike), least);
        rest = without(rest, from(alike, rest));
    }
    /* A weight that grows, as in `count n`, is taken where a member has just one such partner. */
    partners = into(partners, domain_of(rest));
    struct relation touched = from(domain_of(partners), totals);
    totals = without(totals, touched);
    return is_function(partners)
               ? either(totals, calculate("a + b", touched, compose(partners, rest)))
               : totals;
}

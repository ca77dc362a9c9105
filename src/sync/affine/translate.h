/* A program's expressions as piecewise quasi-affine functions of its loops and parameters. */
#ifndef SYNC_AFFINE_TRANSLATE_H
#define SYNC_AFFINE_TRANSLATE_H

#include "sync/affine/relation.h"
#include "sync/language/program.h"

/* isl knows parameter k as "pk". A function of the parameters alone that is not affine, as n * m
 * is, becomes a further parameter "qk", which may have any value. */
struct translator {
    struct solver *solver;
    const struct program *program;
    const int64_t *constants; /* NULL, or the value of each parameter that does not grow */
    const bool *grows;
    bool *is_split;   /* each parameter whose values were taken one by one, as in t % stages */
    bool *is_divisor; /* each one that something is divided by */
    uint32_t wanted;  /* NONE, or one that grows, and with a few values would make more affine */
    ARRAY(const struct expression *) opaque; /* with their lets written out */
    isl_set *facts;                          /* about those */
    bool is_closed;                          /* no more may be made */
    int depth;
};

/* The domain has a dimension for each loop around the expression. These return NULL where it is not
 * affine there. The caller frees the result, which lies within the domain. */
isl_pw_aff *sync_translate(struct translator *translator, isl_set *domain,
                           const struct expression *expression);
isl_set *sync_translate_condition(struct translator *translator, isl_set *domain,
                                  const struct expression *condition);
/* The same as maps: to a value, which is `otherwise` for no expression; to one part of a list. */
isl_map *sync_value_map(struct translator *translator, isl_set *domain,
                        const struct expression *expression, int64_t otherwise);
isl_map *sync_part_map(struct translator *translator, isl_set *domain, const struct range *range);

isl_map *sync_constant_map(isl_set *domain, int64_t value);
isl_pw_aff *sync_constant_on(isl_set *domain, int64_t value);
/* These take a function, and relate its domain to all the values on one side of it. */
isl_map *sync_at_least(isl_map *low);
isl_map *sync_below(isl_map *high);
isl_id *sync_parameter_id(struct solver *solver, char letter, size_t number);

#endif

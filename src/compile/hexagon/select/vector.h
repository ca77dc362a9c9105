/* Selecting vectors. A value of some count of lanes may be asked for in lanes of any width, and
 * those then hold its low bits. */
#ifndef COMPILE_HEXAGON_SELECT_VECTOR_H
#define COMPILE_HEXAGON_SELECT_VECTOR_H

#include "compile/hexagon/select/scalar.h"

struct shape {
    unsigned lanes, width;
};

/* The width at which the lanes fill one register. */
static inline unsigned narrowest(unsigned lanes)
{
    return VECTOR_BITS / lanes;
}

static inline unsigned parts_of(struct shape shape)
{
    return shape.width / narrowest(shape.lanes);
}

static inline struct shape at_width(struct shape shape, unsigned width)
{
    return (struct shape){shape.lanes, width};
}

static inline bool fits_width(struct range range, unsigned width)
{
    return range_bits(range) <= width;
}

/* The narrowest width that holds the range; it may be more than any lane has. */
static inline unsigned width_for(struct range range, unsigned lanes)
{
    unsigned width = narrowest(lanes);
    while (!fits_width(range, width))
        width *= 2;
    return width;
}

/* The narrowest lanes that hold the type of an access, a variable or a cast. */
static inline struct shape container_of(const struct expr *typed)
{
    return (struct shape){typed->lanes, width_for(range_of_type(typed->bits, false), typed->lanes)};
}

static inline const char *type_name(unsigned width, bool is_signed)
{
    return (width == BYTE ? "ub" : width == HALF ? "uh" : "uw") + is_signed;
}

static inline unsigned form_of(struct shape shape)
{
    return AS_SCALAR_FORMS + 4 * exact_log2(narrowest(shape.lanes) / BYTE) +
           exact_log2(shape.width / BYTE);
}

/* ---- lanes.c */

struct value vector_of(struct selector *s, struct expr *expr, struct shape shape);
struct value splat(struct selector *s, struct operand word, struct shape shape);

/* Each lane has `first`, plus `step` times its number. */
struct value ramp(struct selector *s, exact first, exact step, struct shape shape);

/* For a value that fits `width`, or is wanted in no more. */
struct value by_way_of(struct selector *s, struct expr *expr, unsigned width, struct shape shape);

/* To another width. A wider one has the sign or zeros. */
struct value resize(struct selector *s, struct value value, struct shape from, unsigned width,
                    bool is_signed);

/* The same instruction on each part. `b` may have one part, for all; or none. */
struct value each_part(struct selector *s, const char *syntax, const char *type, struct value a,
                       struct value b);

static inline struct value only(struct operand operand)
{
    return (struct value){{operand}, 1};
}

/* ---- shifts.c */

struct value select_shift(struct selector *s, struct expr *shift, struct shape shape);

/* Word 0 or 1 of a product of two signed words. */
struct value product_word(struct selector *s, struct expr *product, unsigned word,
                          struct shape shape);

/* The field of `bits` at bit `at` of each lane, extended. */
struct value field_of(struct selector *s, struct value value, struct shape shape, unsigned at,
                      unsigned bits, bool is_signed);

/* ---- across.c */

struct value select_pair_sums(struct selector *s, struct expr *expr, struct shape shape);
struct value select_slide(struct selector *s, struct expr *expr, struct shape shape);

/* ---- factors.c */

/* A word that holds the low `bits` of each scalar in turn, repeated to fill it. */
struct operand packed(struct selector *s, struct expr *const *scalars, unsigned count,
                      unsigned bits);

/* ---- masks.c */

/* The predicate of one part of that shape. */
struct value mask_of(struct selector *s, struct expr *truth, struct shape shape, unsigned part);

struct value add_where(struct selector *s, struct expr *truth, struct value sum,
                       struct value addend, struct shape shape);

struct value select_choice(struct selector *s, struct expr *truth, struct expr *then,
                           struct expr *otherwise, struct shape shape);

/* ---- idioms.c */

/* The value, if an instruction of the table computes it; otherwise one of no parts. */
struct value select_idiom(struct selector *s, struct expr *expr, struct shape shape);

/* ---- terms.c */

/* Whether it can be computed in that width from values that fit it. */
bool stays_narrow(const struct expr *expr, unsigned width);

/* ---- sums.c */

/* Of ADD, SUBTRACT, MULTIPLY and GROUP_SUM. */
struct value select_sum(struct selector *s, struct expr *expr, struct shape shape);

/* ---- streams.c */

/* The bytes between the lanes of an access, or 0 if they are not evenly spaced and close. */
int64_t stride_of(const struct expr *access);

/* In the lanes of container_of(). */
struct value select_stream_load(struct selector *s, const struct expr *load);

/* The stores have one guard and one stride, and lie within that. */
void select_stream_stores(struct selector *s, struct expr *const *stores, size_t count);

/* Whether no store of `region` may change what the load reads. */
bool is_unwritten(const struct region *region, const struct location *location);

/* ---- lookups.c */

struct value select_gather(struct selector *s, const struct expr *load);
void select_scatter(struct selector *s, const struct expr *store);

#endif

/* A vector sum, while its products are being added to it. */
#ifndef COMPILE_HEXAGON_SELECT_SUMS_H
#define COMPILE_HEXAGON_SELECT_SUMS_H

#include "compile/hexagon/select/terms.h"

/* How far apart two products may be, to share an instruction. */
enum { MOST_PRODUCTS_SEARCHED = 64 };

struct sum {
    struct selector *s;
    struct shape shape;
    struct value value; /* a part is none until something is added to it */
    struct terms terms;
};

/* ---- sums.c. The syntax "Vd = f(...)" becomes "Vx += f(...)" where there is a sum already. */

void add_to_part(struct sum *sum, unsigned part, const char *syntax, const char *type,
                 struct operand a, struct operand b);

/* Of an instruction that gives the even and the odd lanes of a narrow part. */
void add_to_pair(struct sum *sum, unsigned part, const char *syntax, const char *type,
                 struct operand a, struct operand b);

/* ---- dots.c. Each returns whether it added any products, which it marks as done. */

/* Those of neighbouring loads. */
bool add_sliding(struct sum *sum, struct product *first);

/* Up to four of bytes, to words. */
bool add_quad(struct sum *sum, struct product *first);

/* To a sum of 32 lanes: the sums of the product's groups of lanes. */
bool add_grouped(struct sum *total, unsigned lanes, struct product *product);

/* ---- widening.c, likewise */

bool add_two_widening(struct sum *sum, struct product *first, bool is_signed);
bool add_widening(struct sum *sum, const struct product *product);

/* ---- */

static inline bool fits(const struct expr *expr, unsigned bits, bool is_signed)
{
    return range_fits(expr->range, bits, is_signed);
}

static inline bool is_open(const struct product *product)
{
    return !product->is_done && !product->is_negated;
}

static inline bool is_plain(const struct product *product)
{
    return is_number(product->y, 1) || is_number(product->y, -1);
}

/* Whether a factor is best taken in lanes of that width. One that is only added is not narrowed for
 * the purpose. */
static inline bool is_narrow(const struct sum *sum, const struct product *product,
                             const struct expr *factor, unsigned width)
{
    return width >= narrowest(sum->shape.lanes) && fits_width(factor->range, width) &&
           (stays_narrow(factor, width) || (!is_plain(product) && 2 * width == sum->shape.width));
}

#endif

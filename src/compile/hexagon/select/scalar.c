/* Selecting scalar arithmetic. A value is computed in one register unless an operation needs its
 * exact value and the range is wider than a word. */
#include "compile/hexagon/select/scalar.h"

#include "compile/region/fold.h"
#include "compile/region/text.h"

enum { MOST_ADDASL = 7, MOST_SMALL_FACTOR = 255 };
enum { LOGIC_BITS = 10, COMPARED_BITS = 9 }; /* of the constants that those take as immediates */

static struct operand immediate(exact number)
{
    return number_operand((int64_t)exact_wrap(number, WORD, true));
}

static bool is_small(const struct expr *expr, unsigned bits)
{
    exact number = exact_wrap(expr->number, WORD, true);
    return is_constant(expr) && range_fits(exactly(number), bits, true);
}

static struct range operand_range(const struct expr *expr)
{
    const struct expr *b = expr->kind == EXPR_SHIFT_RIGHT ? NULL : expr->operands[1];
    return b ? range_hull(expr->operands[0]->range, b->range) : expr->operands[0]->range;
}

/* The operation under any casts, if its one user may as well do it too. */
static struct expr *fusible(const struct selector *s, struct expr *expr, enum expr_kind kind,
                            unsigned bits)
{
    for (; is_single_use(s, expr) && expr->region == s->scope->region; expr = expr->operands[0])
        if (expr->kind != EXPR_WRAP || expr->bits < bits)
            return expr->kind == kind ? expr : NULL;
    return NULL;
}

static int shift_of(const struct expr *product)
{
    return with_constant(product, EXPR_MULTIPLY) ? exact_log2(constant_of(product)) : -1;
}

/* ---- Words */

static struct operand word_sum(struct selector *s, struct expr *a, struct expr *b)
{
    if (is_constant(b))
        return EMIT(s, "Rd = add(Rs,#s16)", word_of(s, a), immediate(b->number));
    for (int side = 0; side < 2; side++) {
        struct expr *product = fusible(s, side ? a : b, EXPR_MULTIPLY, WORD), *rest = side ? b : a;
        if (!product)
            continue;
        struct operand sum = word_of(s, rest), x = word_of(s, product->operands[0]);
        int shift = shift_of(product);
        if (shift >= 0 && shift < WORD)
            return EMIT(s, shift <= MOST_ADDASL ? "Rd = addasl(Rt,Rs,#u3)" : "Rx += asl(Rs,#u5)",
                        sum, x, immediate(shift));
        /* A product would lengthen a chain through a loop's variable. */
        if (unwrapped(rest, WORD)->kind != EXPR_CARRIED || !is_constant(product->operands[1]))
            return EMIT(s, "Rx += mpyi(Rs,Rt)", sum, x, word_of(s, product->operands[1]));
    }
    return EMIT(s, "Rd = add(Rs,Rt)", word_of(s, a), word_of(s, b));
}

static struct operand word_product(struct selector *s, struct expr *product)
{
    struct expr *b = product->operands[1];
    struct operand x = word_of(s, product->operands[0]);
    int shift = shift_of(product);
    if (shift >= WORD)
        return emit_number(s, 0);
    if (shift == 1)
        return EMIT(s, "Rd = add(Rs,Rt)", x, x);
    if (shift >= 0)
        return EMIT(s, "Rd = asl(Rs,#u5)", x, immediate(shift));
    int above_one = is_constant(b) ? exact_log2(b->number - 1) : -1;
    if (above_one >= 0 && above_one <= MOST_ADDASL)
        return EMIT(s, "Rd = addasl(Rt,Rs,#u3)", x, x, immediate(above_one));
    if (is_constant(b) && b->number > 0 && b->number <= MOST_SMALL_FACTOR)
        return EMIT(s, "Rd = +mpyi(Rs,#u8)", x, immediate(b->number));
    return EMIT(s, "Rd = mpyi(Rs,Rt)", x, word_of(s, b));
}

static struct operand word_bitwise(struct selector *s, struct expr *expr)
{
    const char *name = EXPR_NAMES[expr->kind];
    struct expr *a = expr->operands[0], *b = expr->operands[1], *rotated;
    int count, bits = is_constant(b) && expr->kind == EXPR_AND ? exact_log2(b->number + 1) : -1;
    if ((rotated = rotation_of(expr, WORD, &count)))
        return EMIT(s, "Rd = rol(Rs,#u5)", word_of(s, rotated), immediate(count));
    struct expr *shift = fusible(s, a, EXPR_SHIFT_RIGHT, WORD);
    if (bits > 0 && bits < WORD && shift && is_constant(shift->operands[1]) &&
        constant_of(shift) + bits <= WORD)
        return EMIT(s, "Rd = extractu(Rs,#u5,#U5)", word_of(s, shift->operands[0]), immediate(bits),
                    immediate(constant_of(shift)));
    if (expr->kind != EXPR_XOR && is_small(b, LOGIC_BITS))
        return EMIT_AS(s, name, "Rd = $(Rs,#s10)", word_of(s, a), immediate(b->number));
    return EMIT_AS(s, name, "Rd = $(Rs,Rt)", word_of(s, a), word_of(s, b));
}

static struct operand word_select(struct selector *s, struct expr *expr)
{
    struct expr *then = expr->operands[1], *otherwise = expr->operands[2];
    struct operand truth = predicate_of(s, expr->operands[0]);
    struct operand x = is_small(then, BYTE) ? immediate(then->number) : word_of(s, then);
    struct operand y =
        is_small(otherwise, BYTE) ? immediate(otherwise->number) : word_of(s, otherwise);
    if (x.kind == OPERAND_NUMBER)
        return EMIT(s, y.kind == OPERAND_NUMBER ? "Rd = mux(Pu,#s8,#S8)" : "Rd = mux(Pu,#s8,Rs)",
                    truth, x, y);
    return EMIT(s, y.kind == OPERAND_NUMBER ? "Rd = mux(Pu,Rs,#s8)" : "Rd = mux(Pu,Rs,Rt)", truth,
                x, y);
}

static struct operand word_wrap(struct selector *s, struct expr *wrap)
{
    struct operand x = word_of(s, wrap->operands[0]);
    if (wrap->bits >= WORD)
        return x;
    if (wrap->bits == BYTE || wrap->bits == HALF)
        return EMIT_AS(s, wrap->is_signed ? "s" : "z",
                       wrap->bits == BYTE ? "Rd = $xtb(Rs)" : "Rd = $xth(Rs)", x);
    return EMIT_AS(s, wrap->is_signed ? "" : "u", "Rd = extract$(Rs,#u5,#U5)", x,
                   immediate(wrap->bits), immediate(0));
}

static struct operand word_saturation(struct selector *s, struct expr *clamp)
{
    struct expr *floor = with_constant(clamp, EXPR_MIN);
    struct expr *x = floor ? with_constant(floor, EXPR_MAX) : NULL;
    static const char *const types[] = {"ub", "b", "uh", "h"};
    for (int i = 0; x && range_fits(x->range, WORD, true) && i < 4; i++) {
        struct range type = range_of_type(i < 2 ? BYTE : HALF, i % 2);
        if (constant_of(floor) == type.low && constant_of(clamp) == type.high)
            return EMIT_AS(s, types[i], "Rd = sat$(Rs)", word_of(s, x));
    }
    return NONE;
}

/* Of an operation that needs exact operands, which fit a word. */
static struct operand word_exact(struct selector *s, struct expr *expr)
{
    struct expr *b = expr->operands[1];
    bool is_signed = operand_range(expr).low < 0;
    struct operand x = word_saturation(s, expr);
    if (x.kind)
        return x;
    x = word_of(s, expr->operands[0]);
    switch (expr->kind) {
    case EXPR_SHIFT_RIGHT:
        if (is_constant(b) && b->number < WORD)
            return EMIT_AS(s, is_signed ? "a" : "l", "Rd = $sr(Rs,#u5)", x, immediate(b->number));
        return EMIT_AS(s, is_signed ? "a" : "l", "Rd = $sr(Rs,Rt)", x, word_of(s, b));
    case EXPR_MIN:
        return EMIT_AS(s, is_signed ? "" : "u", "Rd = min$(Rt,Rs)", x, word_of(s, b));
    case EXPR_MAX:
        return EMIT_AS(s, is_signed ? "" : "u", "Rd = max$(Rs,Rt)", x, word_of(s, b));
    case EXPR_ABS:
        return EMIT(s, "Rd = abs(Rs)", x);
    default:
        return EMIT(s, "Rd = sub(#s10,Rs)", immediate(WORD), EMIT(s, "Rd = cl0(Rs)", x));
    }
}

static bool is_logic(const struct expr *expr)
{
    return expr->kind == EXPR_LESS || expr->kind == EXPR_EQUAL || is_connective(expr);
}

static struct operand select_word(struct selector *s, struct expr *expr)
{
    struct expr *a = expr->operands[0], *b = expr->operands[1];
    if (is_logic(expr))
        return EMIT(s, "Rd = mux(Pu,#s8,#S8)", predicate_of(s, expr), immediate(1), immediate(0));
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return emit_number(s, (int64_t)expr->number);
    case EXPR_OBJECT: {
        struct operand base = object_base(s, expr->number);
        return base.kind == OPERAND_FRAME ? EMIT(s, "Rd = add(Rs,#s16)", base, immediate(0)) : base;
    }
    case EXPR_INDEX:
        return index_of(s, expr->region);
    case EXPR_ADD:
        return word_sum(s, a, b);
    case EXPR_SUBTRACT:
        if (is_small(a, LOGIC_BITS))
            return EMIT(s, "Rd = sub(#s10,Rs)", immediate(a->number), word_of(s, b));
        return EMIT(s, "Rd = sub(Rt,Rs)", word_of(s, a), word_of(s, b));
    case EXPR_MULTIPLY:
        return word_product(s, expr);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_XOR:
        return word_bitwise(s, expr);
    case EXPR_SHIFT_LEFT:
        return EMIT(s, "Rd = asl(Rs,Rt)", word_of(s, a), word_of(s, b));
    case EXPR_SELECT:
        return word_select(s, expr);
    case EXPR_WRAP:
        return word_wrap(s, expr);
    case EXPR_COUNT_ONES:
        return EMIT(s, "Rd = popcount(Rss)", double_of(s, a));
    case EXPR_REDUCE:
        return select_reduction(s, expr);
    case EXPR_LOAD:
        return expr->bits > WORD ? part_of(double_of(s, expr), 0, 1) : select_scalar_load(s, expr);
    default:
        break;
    }
    if (a && fits_word(operand_range(expr)))
        return word_exact(s, expr);
    if (expr->kind == EXPR_BIT_LENGTH)
        return EMIT(s, "Rd = sub(#s10,Rs)", immediate(DOUBLE),
                    EMIT(s, "Rd = cl0(Rss)", double_of(s, a)));
    if (with_constant(expr, EXPR_SHIFT_RIGHT) && constant_of(expr) == WORD)
        return part_of(double_of(s, a), 1, 1);
    return part_of(double_of(s, expr), 0, 1);
}

struct operand word_of(struct selector *s, struct expr *expr)
{
    const struct value *known = recall(s, expr, AS_WORD);
    if (known)
        return known->parts[0];
    if ((known = recall(s, expr, AS_DOUBLE)))
        return part_of(known->parts[0], 0, 1);
    struct place outer = s->place;
    s->place = expr->place;
    struct operand word = select_word(s, expr);
    s->place = outer;
    return remember_one(s, expr, AS_WORD, word);
}

/* ---- Pairs */

/* Adds it to `sum`, if that is given. */
static struct operand double_product(struct selector *s, struct expr *product, struct operand sum)
{
    struct expr *a = product->operands[0], *b = product->operands[1];
    struct range both = range_hull(a->range, b->range);
    int shift = shift_of(product);
    if (shift >= 0 && shift < DOUBLE)
        return sum.kind ? EMIT(s, "Rxx += asl(Rss,#u6)", sum, double_of(s, a), immediate(shift))
                        : EMIT(s, "Rdd = asl(Rss,#u6)", double_of(s, a), immediate(shift));
    const char *type = range_fits(both, WORD, true) ? "" : "u";
    struct operand x = fits_word(both) ? word_of(s, a) : double_of(s, a);
    struct operand y = fits_word(both) ? word_of(s, b) : double_of(s, b);
    struct operand low =
        sum.kind ? EMIT_AS(s, type, "Rxx += mpy$(Rs,Rt)", sum, part_of(x, 0, 1), part_of(y, 0, 1))
                 : EMIT_AS(s, type, "Rdd = mpy$(Rs,Rt)", part_of(x, 0, 1), part_of(y, 0, 1));
    if (fits_word(both))
        return low;
    struct operand high = part_of(low, 1, 1);
    if (!range_fits(a->range, WORD, false))
        high = EMIT(s, "Rx += mpyi(Rs,Rt)", high, part_of(x, 1, 1), part_of(y, 0, 1));
    if (!range_fits(b->range, WORD, false))
        high = EMIT(s, "Rx += mpyi(Rs,Rt)", high, part_of(x, 0, 1), part_of(y, 1, 1));
    return emit_pair(s, part_of(low, 0, 1), high);
}

static struct operand double_exact(struct selector *s, struct expr *expr)
{
    struct expr *b = expr->operands[1];
    bool is_signed = operand_range(expr).low < 0;
    struct operand x = double_of(s, expr->operands[0]);
    if (expr->kind == EXPR_ABS)
        return EMIT(s, "Rdd = abs(Rss)", x);
    if (expr->kind == EXPR_SHIFT_RIGHT && is_constant(b))
        return EMIT_AS(s, is_signed ? "a" : "l", "Rdd = $sr(Rss,#u6)", x, immediate(b->number));
    if (expr->kind == EXPR_SHIFT_RIGHT)
        return EMIT_AS(s, is_signed ? "a" : "l", "Rdd = $sr(Rss,Rt)", x, word_of(s, b));
    return EMIT_AS(s, is_signed ? "" : "u",
                   expr->kind == EXPR_MIN ? "Rdd = min$(Rtt,Rss)" : "Rdd = max$(Rss,Rtt)", x,
                   double_of(s, b));
}

static bool needs_pair(const struct expr *expr)
{
    bool reads_high_bits = expr->kind >= EXPR_SHIFT_RIGHT && expr->kind <= EXPR_ABS;
    return !fits_word(expr->range) || (reads_high_bits && !fits_word(operand_range(expr))) ||
           (expr->kind == EXPR_LOAD && expr->bits > WORD);
}

static struct operand select_double(struct selector *s, struct expr *expr)
{
    struct expr *a = expr->operands[0], *b = expr->operands[1], *x;
    int count;
    if (is_constant(expr))
        return emit_pair(s, emit_number(s, (int64_t)expr->number),
                         emit_number(s, (int64_t)(expr->number >> WORD)));
    if (!needs_pair(expr))
        return expr->range.low < 0
                   ? EMIT(s, "Rdd = sxtw(Rs)", word_of(s, expr))
                   : EMIT(s, "Rdd = combine(#s8,Rs)", immediate(0), word_of(s, expr));
    switch (expr->kind) {
    case EXPR_ADD:
        if ((x = fusible(s, b, EXPR_MULTIPLY, DOUBLE)) && needs_pair(x))
            return double_product(s, x, double_of(s, a));
        return EMIT(s, "Rdd = add(Rss,Rtt)", double_of(s, a), double_of(s, b));
    case EXPR_SUBTRACT:
        return EMIT(s, "Rdd = sub(Rtt,Rss)", double_of(s, a), double_of(s, b));
    case EXPR_MULTIPLY:
        return double_product(s, expr, NONE);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_XOR:
        if ((x = rotation_of(expr, DOUBLE, &count)))
            return EMIT(s, "Rdd = rol(Rss,#u6)", double_of(s, x), immediate(count));
        return EMIT_AS(s, EXPR_NAMES[expr->kind], "Rdd = $(Rss,Rtt)", double_of(s, a),
                       double_of(s, b));
    case EXPR_SHIFT_LEFT:
        return EMIT(s, "Rdd = asl(Rss,Rt)", double_of(s, a), word_of(s, b));
    case EXPR_SELECT:
        return EMIT(s, "Rdd = vmux(Pu,Rss,Rtt)", predicate_of(s, a), double_of(s, b),
                    double_of(s, expr->operands[2]));
    case EXPR_WRAP:
        if (expr->bits >= DOUBLE)
            return double_of(s, a);
        return EMIT_AS(s, expr->is_signed ? "" : "u", "Rdd = extract$(Rss,#u6,#U6)",
                       double_of(s, a), immediate(expr->bits), immediate(0));
    case EXPR_LOAD:
        return select_scalar_load(s, expr);
    default:
        return double_exact(s, expr);
    }
}

struct operand double_of(struct selector *s, struct expr *expr)
{
    const struct value *known = recall(s, expr, AS_DOUBLE);
    if (known)
        return known->parts[0];
    struct place outer = s->place;
    s->place = expr->place;
    struct operand pair = select_double(s, expr);
    s->place = outer;
    return remember_one(s, expr, AS_DOUBLE, pair);
}

/* ---- Predicates */

static struct operand comparison(struct selector *s, struct expr *expr, bool is_negated)
{
    struct expr *a = expr->operands[0], *b = expr->operands[1];
    struct range range = operand_range(expr);
    bool is_less = expr->kind == EXPR_LESS;
    const char *test = !is_less                                                    ? "eq"
                       : range_fits(range, fits_word(range) ? WORD : DOUBLE, true) ? "gt"
                                                                                   : "gtu";
    if (!fits_word(range)) {
        struct operand holds =
            EMIT_AS(s, test, "Pd = cmp.$(Rss,Rtt)", double_of(s, b), double_of(s, a));
        return is_negated ? EMIT(s, "Pd = not(Ps)", holds) : holds;
    }
    /* a < c is !(a > c - 1). */
    if (range_fits(range, WORD, true) && is_small(b, COMPARED_BITS))
        return EMIT_AS(s, test,
                       is_negated != is_less ? "Pd = !cmp.$(Rs,#s10)" : "Pd = cmp.$(Rs,#s10)",
                       word_of(s, a), immediate(b->number - is_less));
    if (is_less && is_constant(b) && b->number > 0 && b->number < power_of_two(BYTE))
        return EMIT(s, is_negated ? "Pd = cmp.gtu(Rs,#u9)" : "Pd = !cmp.gtu(Rs,#u9)", word_of(s, a),
                    immediate(b->number - 1));
    return EMIT_AS(s, test, is_negated ? "Pd = !cmp.$(Rs,Rt)" : "Pd = cmp.$(Rs,Rt)", word_of(s, b),
                   word_of(s, a));
}

static struct operand select_predicate(struct selector *s, struct expr *truth)
{
    struct expr *negated = negated_truth(truth), *plain = negated ? negated : truth;
    struct expr *a = plain->operands[0], *b = plain->operands[1];
    if (plain->kind == EXPR_LESS || plain->kind == EXPR_EQUAL)
        return comparison(s, plain, negated);
    if (!is_logic(plain)) {
        struct expr *masked = with_constant(plain, EXPR_AND);
        return EMIT(s, negated ? "Pd = !tstbit(Rs,#u5)" : "Pd = tstbit(Rs,#u5)",
                    word_of(s, masked && constant_of(plain) == 1 ? masked : plain), immediate(0));
    }
    if (negated)
        return EMIT(s, "Pd = not(Ps)", predicate_of(s, negated));
    return EMIT(s,
                plain->kind == EXPR_AND  ? "Pd = and(Pt,Ps)"
                : plain->kind == EXPR_OR ? "Pd = or(Pt,Ps)"
                                         : "Pd = xor(Ps,Pt)",
                predicate_of(s, a), predicate_of(s, b));
}

struct operand predicate_of(struct selector *s, struct expr *truth)
{
    const struct value *known = recall(s, truth, AS_PREDICATE);
    return known ? known->parts[0]
                 : remember_one(s, truth, AS_PREDICATE, select_predicate(s, truth));
}

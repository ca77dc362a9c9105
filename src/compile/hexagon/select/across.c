/* Selecting the operations that cross lanes. */
#include "compile/hexagon/select/vector.h"

#include <sys/param.h>

struct value select_pair_sums(struct selector *s, struct expr *expr, struct shape shape)
{
    struct operand low = vector_of(s, expr->operands[0], shape).parts[0];
    struct operand pair =
        EMIT(s, "Vdd = vdeal(Vu,Vv,Rt)", vector_of(s, expr->operands[1], shape).parts[0], low,
             emit_number(s, -WORD_BYTES));
    return only(EMIT(s, "Vd.w = vadd(Vu.w,Vv.w)", part_of(pair, 0, 1), part_of(pair, 1, 1)));
}

/* Each part moves up to be the next, and the last comes round, a lane later. */
struct value select_slide(struct selector *s, struct expr *expr, struct shape shape)
{
    unsigned width = width_for(expr->range, shape.lanes);
    if (width < shape.width)
        return by_way_of(s, expr, width, shape);
    struct value before = vector_of(s, expr->operands[0], shape),
                 now = vector_of(s, expr->operands[1], shape), value = now;
    unsigned last = now.count - 1;
    for (unsigned part = 0; part < last; part++)
        value.parts[part + 1] = now.parts[part];
    value.parts[0] = EMIT(s, "Vd = vlalign(Vu,Vv,#u3)", now.parts[last], before.parts[last],
                          number_operand(shape.width / BYTE));
    return value;
}

/* Rotates by halves, and takes the total through memory: there is no cheap way to one lane. */
struct operand select_reduction(struct selector *s, struct expr *reduction)
{
    static const char *const joins[EXPR_KINDS] = {
        [EXPR_ADD] = "Vd.w = vadd(Vu.w,Vv.w)", [EXPR_AND] = "Vd = vand(Vu,Vv)",
        [EXPR_OR] = "Vd = vor(Vu,Vv)",         [EXPR_XOR] = "Vd = vxor(Vu,Vv)",
        [EXPR_MIN] = "Vd.$ = vmin(Vu.$,Vv.$)", [EXPR_MAX] = "Vd.$ = vmax(Vu.$,Vv.$)"};
    struct expr *x = reduction->operands[0];
    enum expr_kind kind = (enum expr_kind)reduction->number;
    struct shape shape = {x->lanes,
                          kind == EXPR_ADD ? WORD : MIN(WORD, width_for(x->range, x->lanes))};
    bool is_signed = x->range.low < 0 || shape.width == WORD;
    /* Words have only a signed minimum and maximum. */
    exact flip = kind >= EXPR_MIN && x->range.high > INT32_MAX ? INT32_MIN : 0;
    struct value value = vector_of(s, build_with(EXPR_XOR, x, flip), shape);
    const char *type = type_name(shape.width, is_signed);
    struct operand total = value.parts[0];
    for (unsigned part = 1; part < value.count; part++)
        total = EMIT_AS(s, type, joins[kind], total, value.parts[part]);
    for (unsigned bytes = VECTOR_BYTES / 2; bytes >= shape.width / BYTE; bytes /= 2)
        total = EMIT_AS(s, type, joins[kind], total,
                        EMIT(s, "Vd = vror(Vu,Rt)", total, emit_number(s, bytes)));
    struct linear slot = linear_address(new_temporary(s, VECTOR_BYTES));
    const struct location *location = location_of(slot, VECTOR_BYTES, (struct access){0});
    struct address address = address_of(s, slot, VECTOR_BYTES, false);
    emit_access(s, "vmem(@) = Vs", address, NONE, total, location);
    total = emit_access(s, load_syntax(shape.width, is_signed), address, NONE, NONE, location)
                ->results[0];
    return flip ? EMIT(s, "Rd = togglebit(Rs,#u5)", total, number_operand(WORD - 1)) : total;
}

/* Operations on single words: origins, the folds that keep conditions and addresses plain, and
 * signed arithmetic out of unsigned. All other algebra is left to the optimiser. */
#include "compile/front/reader/symbolic/builder.h"

#include <string.h>

enum { MOST_QUOTIENT_DEPTH = 6 };

void start_builder(struct builder *builder, struct arena *arena, const struct program *program)
{
    *builder = (struct builder){arena,
                                program,
                                .tries = {arena},
                                .origins = {arena},
                                .composition_of = {arena},
                                .piece_selects = {arena}};
    builder->ir = ir_create((program->memory_bytes + WORD_BYTES - 1) / WORD_BYTES);
    builder->constants = arena_array(arena, ir_ref, CONSTANT_CACHE_SIZE);
    builder->zero = constant(builder, 0);
    builder->one = constant(builder, 1);
    builder->path.guard = arena_new(arena, struct guard);
    builder->path.guard->whole = builder->one;
    array_push(arena, &builder->ranges, (struct range){0, UINT32_MAX});
}

void build_at(struct builder *builder, uint32_t site, uint32_t part)
{
    builder->site = site;
    builder->part = part;
    memset(builder->steps, 0, sizeof builder->steps);
}

/* Steps are counted for each opcode, so that a mask that one trip can do without does not move the
 * origins of the nodes after it. */
void next_origin(struct builder *builder, enum ir_opcode opcode)
{
    uint64_t key = (uint64_t)builder->site << 32 | builder->part << 16 | opcode << 8 |
                   builder->steps[opcode]++;
    builder->ir->origin = map_get(&builder->origins, key);
    if (builder->ir->origin != MAP_ABSENT)
        return;
    builder->ir->origin = ir_add_origin(builder->ir, builder->program->sites.items[builder->site]);
    map_put(&builder->origins, key, builder->ir->origin);
}

ir_ref constant(struct builder *builder, uint32_t value)
{
    ir_ref *cached = &builder->constants[(value ^ value >> 17) % CONSTANT_CACHE_SIZE];
    if (!*cached || constant_value(builder, *cached) != value)
        *cached = ir_constant(builder->ir, value);
    return *cached;
}

static ir_ref of_equal_operands(struct builder *builder, enum ir_opcode opcode, ir_ref word)
{
    switch (opcode) {
    case IR_SUBTRACT:
    case IR_XOR:
    case IR_LESS:
        return builder->zero;
    case IR_EQUAL:
        return builder->one;
    case IR_AND:
    case IR_OR:
        return word;
    default:
        return IR_NONE;
    }
}

static bool is_condition(const struct builder *builder, ir_ref word)
{
    return ir_facts_of(builder->ir, word).high <= 1;
}

/* The condition that `word` negates, or IR_NONE. */
static ir_ref negated_in(const struct builder *builder, ir_ref word)
{
    const struct ir_node *node = ir_at(builder->ir, word);
    return node->opcode == IR_EQUAL && node->operands[1] == builder->zero &&
                   is_condition(builder, node->operands[0])
               ? node->operands[0]
               : IR_NONE;
}

/* Where the result is one of the operands, or lies just behind one. */
static ir_ref without_work(struct builder *builder, enum ir_opcode opcode, ir_ref left,
                           ir_ref right)
{
    if (left == right)
        return of_equal_operands(builder, opcode, left);
    if (!is_constant(builder, right))
        return IR_NONE;
    if (opcode == IR_AND &&
        (ir_facts_of(builder->ir, left).zeros | constant_value(builder, right)) == UINT32_MAX)
        return left;
    if (opcode == IR_EQUAL && right == builder->one && is_condition(builder, left))
        return left;
    return opcode == IR_EQUAL && right == builder->zero ? negated_in(builder, left) : IR_NONE;
}

ir_ref binary(struct builder *builder, enum ir_opcode opcode, ir_ref left, ir_ref right)
{
    if (is_constant(builder, left) && is_constant(builder, right)) {
        builder->steps[opcode]++;
        return constant(builder, ir_evaluate(opcode, constant_value(builder, left),
                                             constant_value(builder, right)));
    }
    if (ir_opcodes[opcode].commutes && is_constant(builder, left))
        return binary(builder, opcode, right, left);
    next_origin(builder, opcode);
    ir_ref result = without_work(builder, opcode, left, right);
    result = result ? result : ir_binary(builder->ir, opcode, left, right);
    struct ir_facts facts = ir_facts_of(builder->ir, result);
    return facts.low == facts.high ? constant(builder, facts.low) : result;
}

ir_ref with_constant(struct builder *builder, enum ir_opcode opcode, ir_ref left, uint32_t right)
{
    return binary(builder, opcode, left, constant(builder, right));
}

ir_ref negation(struct builder *builder, ir_ref condition)
{
    return binary(builder, IR_EQUAL, condition, builder->zero);
}

static ir_ref arm_of(const struct builder *builder, ir_ref word, ir_ref condition, int arm)
{
    const struct ir_node *node = ir_at(builder->ir, word);
    return node->opcode == IR_SELECT && node->operands[0] == condition ? node->operands[arm] : word;
}

ir_ref selection(struct builder *builder, ir_ref condition, ir_ref if_set, ir_ref if_clear)
{
    if (negated_in(builder, condition))
        return selection(builder, negated_in(builder, condition), if_clear, if_set);
    if_set = arm_of(builder, if_set, condition, 1);
    if_clear = arm_of(builder, if_clear, condition, 2);
    if (if_set == if_clear)
        return if_set;
    if (is_condition(builder, condition) && is_condition(builder, if_set) &&
        is_condition(builder, if_clear)) {
        if (if_clear == builder->zero)
            return binary(builder, IR_AND, condition, if_set);
        if (if_set == builder->one)
            return binary(builder, IR_OR, condition, if_clear);
        if (if_set == builder->zero && if_clear == builder->one)
            return negation(builder, condition);
    }
    next_origin(builder, IR_SELECT);
    return ir_select(builder->ir, condition, if_set, if_clear);
}

ir_ref flat_selection(struct builder *builder, ir_ref condition, ir_ref if_set, ir_ref if_clear)
{
    ir_ref word = selection(builder, condition, if_set, if_clear);
    struct ir_node outer = *ir_at(builder->ir, word);
    for (int arm = 1; outer.opcode == IR_SELECT && arm <= 2; arm++) {
        struct ir_node inner = *ir_at(builder->ir, outer.operands[arm]);
        ir_ref shared = outer.operands[3 - arm], first = outer.operands[0],
               second = inner.operands[0];
        if (inner.opcode != IR_SELECT || !is_condition(builder, first) ||
            !is_condition(builder, second))
            continue;
        if (inner.operands[2] == shared)
            return selection(builder, binary(builder, arm == 1 ? IR_AND : IR_LESS, first, second),
                             inner.operands[1], shared);
        if (inner.operands[1] == shared && arm == 1)
            return selection(builder, binary(builder, IR_LESS, second, first), inner.operands[2],
                             shared);
        if (inner.operands[1] == shared)
            return selection(builder, binary(builder, IR_OR, first, second), shared,
                             inner.operands[2]);
    }
    return word;
}

/* Where `word` applies the opcode to a constant: the other operand. Else IR_NONE. */
static ir_ref match(const struct builder *builder, ir_ref word, enum ir_opcode opcode,
                    uint32_t *number)
{
    const struct ir_node *node = ir_at(builder->ir, word);
    if (node->opcode != opcode || !is_constant(builder, node->operands[1]))
        return IR_NONE;
    *number = constant_value(builder, node->operands[1]);
    return node->operands[0];
}

/* Adds the word's constant term to `sum`, and returns the rest. */
static ir_ref take_constant(const struct builder *builder, ir_ref word, uint32_t *sum)
{
    uint32_t number = 0;
    if (is_constant(builder, word)) {
        *sum += constant_value(builder, word);
        return builder->zero;
    }
    ir_ref rest = match(builder, word, IR_ADD, &number);
    *sum += number;
    return rest ? rest : word;
}

ir_ref offset_sum(struct builder *builder, ir_ref left, ir_ref right)
{
    uint32_t sum = 0;
    left = take_constant(builder, left, &sum);
    right = take_constant(builder, right, &sum);
    if (left == builder->zero && right == builder->zero)
        return constant(builder, sum);
    return with_constant(builder, IR_ADD, binary(builder, IR_ADD, left, right), sum);
}

static ir_ref quotient_of(struct builder *builder, ir_ref word, uint32_t shift, int depth)
{
    struct ir_node node = *ir_at(builder->ir, word);
    if (depth == 0 || (~ir_facts_of(builder->ir, word).zeros & low_mask(shift)))
        return IR_NONE;
    if (node.opcode == IR_CONSTANT)
        return constant(builder, (uint32_t)((int32_t)node.value / (1 << shift)));
    if (node.opcode == IR_MULTIPLY) {
        ir_ref factor = quotient_of(builder, node.operands[1], shift, depth - 1);
        return factor ? binary(builder, IR_MULTIPLY, node.operands[0], factor) : IR_NONE;
    }
    if (node.opcode != IR_ADD && node.opcode != IR_SELECT)
        return IR_NONE;
    const ir_ref *parts = node.operands + (node.opcode == IR_SELECT);
    ir_ref left = quotient_of(builder, parts[0], shift, depth - 1);
    ir_ref right = left ? quotient_of(builder, parts[1], shift, depth - 1) : IR_NONE;
    if (!right)
        return IR_NONE;
    return node.opcode == IR_ADD ? offset_sum(builder, left, right)
                                 : selection(builder, node.operands[0], left, right);
}

ir_ref exact_quotient(struct builder *builder, ir_ref word, uint32_t shift)
{
    return shift ? quotient_of(builder, word, shift, MOST_QUOTIENT_DEPTH) : word;
}

/* The value that a select may negate, or else the word itself. */
static ir_ref unsigned_part(const struct builder *builder, ir_ref word)
{
    const struct ir_node *node = ir_at(builder->ir, word);
    const struct ir_node *negated = ir_at(builder->ir, node->operands[1]);
    bool matches = node->opcode == IR_SELECT && negated->opcode == IR_SUBTRACT &&
                   negated->operands[0] == builder->zero &&
                   negated->operands[1] == node->operands[2];
    return matches ? node->operands[2] : word;
}

/* Whether a signed remainder is zero does not depend on its sign, nor, where the divisor is a power
 * of two, on that of the dividend. */
static ir_ref zero_together_with(struct builder *builder, ir_ref word)
{
    uint32_t mask;
    word = unsigned_part(builder, word);
    ir_ref masked = match(builder, word, IR_AND, &mask);
    if (!masked || (mask & (mask + 1)) || unsigned_part(builder, masked) == masked)
        return word;
    return with_constant(builder, IR_AND, unsigned_part(builder, masked), mask);
}

ir_ref compare_here(struct builder *builder, enum ir_opcode opcode, ir_ref left, ir_ref right)
{
    if (opcode == IR_EQUAL && right == builder->zero)
        left = zero_together_with(builder, left);
    ir_ref result = binary(builder, opcode, left, right);
    struct ir_facts facts = facts_here(builder, result);
    return facts.low == facts.high ? constant(builder, facts.low) : result;
}

/* Adding the sign bit turns signed order into unsigned. It joins the constant of a sign extension.
 */
static ir_ref biased(struct builder *builder, ir_ref word)
{
    return offset_sum(builder, word, constant(builder, SIGN_BIT));
}

static bool have_one_sign(struct ir_facts left, struct ir_facts right)
{
    return ((left.zeros & right.zeros) | (left.ones & right.ones)) & SIGN_BIT;
}

ir_ref less_signed_here(struct builder *builder, ir_ref left, ir_ref right)
{
    if (have_one_sign(facts_here(builder, left), facts_here(builder, right)))
        return compare_here(builder, IR_LESS, left, right);
    if (right == builder->zero && ir_at(builder->ir, left)->opcode != IR_ADD)
        return compare_here(builder, IR_LESS, constant(builder, SIGN_BIT - 1), left);
    left = biased(builder, left);
    return compare_here(builder, IR_LESS, left, biased(builder, right));
}

/* Where the word extends the sign of a value of `*bits` bits: that value. Else IR_NONE. */
static ir_ref before_extension(const struct builder *builder, ir_ref word, uint32_t *bits)
{
    uint32_t addend, sign;
    ir_ref flipped = match(builder, word, IR_ADD, &addend);
    ir_ref value = flipped ? match(builder, flipped, IR_XOR, &sign) : IR_NONE;
    if (!value || addend != -sign || __builtin_popcount(sign) != 1)
        return IR_NONE;
    *bits = __builtin_ctz(sign) + 1;
    return value;
}

ir_ref truncate_here(struct builder *builder, ir_ref word, uint32_t bits)
{
    uint32_t extended_bits;
    if (bits >= WORD_BITS)
        return word;
    ir_ref inner = before_extension(builder, word, &extended_bits);
    word = inner && extended_bits >= bits ? inner : word;
    if (facts_here(builder, word).high <= low_mask(bits))
        return word;
    return with_constant(builder, IR_AND, word, low_mask(bits));
}

/* Whether the word, as a signed number, fits in `bits` bits. */
static bool fits_signed(struct builder *builder, ir_ref word, uint32_t bits)
{
    uint32_t half = 1U << (bits - 1);
    struct ir_facts facts = facts_here(builder, biased(builder, word));
    return facts.low >= SIGN_BIT - half && facts.high < SIGN_BIT + half;
}

ir_ref sign_extend_here(struct builder *builder, ir_ref word, uint32_t bits)
{
    if (bits >= WORD_BITS || facts_here(builder, word).high <= low_mask(bits - 1))
        return word;
    uint32_t sign = 1U << (bits - 1), mask;
    ir_ref wide = match(builder, word, IR_AND, &mask);
    if (wide && mask == low_mask(bits) && fits_signed(builder, wide, bits))
        return wide;
    return with_constant(builder, IR_ADD, with_constant(builder, IR_XOR, word, sign), -sign);
}

/* (word + bias) >> distance, less bias >> distance. A sign extension has such a bias already. */
ir_ref shift_right_signed_here(struct builder *builder, ir_ref word, ir_ref distance)
{
    if (facts_here(builder, word).zeros & SIGN_BIT)
        return binary(builder, IR_SHIFT_RIGHT, word, distance);
    uint32_t addend = 0, most = facts_here(builder, distance).high;
    ir_ref shifted = take_constant(builder, word, &addend);
    uint32_t bias = -addend;
    if (bias == 0 || bias > SIGN_BIT || (bias & low_mask(most)) ||
        !(facts_here(builder, shifted).zeros & SIGN_BIT)) {
        shifted = biased(builder, word);
        bias = SIGN_BIT;
    }
    shifted = binary(builder, IR_SHIFT_RIGHT, shifted, distance);
    ir_ref excess = binary(builder, IR_SHIFT_RIGHT, constant(builder, bias), distance);
    if (is_constant(builder, excess))
        return with_constant(builder, IR_ADD, shifted, -constant_value(builder, excess));
    return binary(builder, IR_SUBTRACT, shifted, excess);
}

/* Justification, as in the test generators for circuits: an objective, which is some wanted bits of
 * a node, is pushed back through the graph until it comes to a word of the input. Each operation is
 * inverted by the values of the last run. Every step is a guess; the next run is the test. */
#include "compile/check/repair.h"

#include <sys/param.h>

enum {
    MOST_STEPS = 256, /* for one trap */
    FIRST_BOLD_ROUND = 8,
    NARROW_RANGE = 1 << 16,
    MOST_BITS_FROM_AN_END = 10,
    TRIES_FOR_A_CHANGE_OF_ARM = 8,
};

struct repair {
    const struct ir *ir;
    struct ir_interpreter *interpreter;
    uint32_t *input;
    struct random *random;
    int steps_left;
    bool may_spread; /* a change to one word of a table may be made to others too */
};

/* The bits of `value` under `mask` are wanted. */
struct objective {
    uint32_t value, mask;
};

static void justify(struct repair *repair, ir_ref ref, struct objective objective);

static uint32_t value_of(const struct repair *repair, ir_ref ref)
{
    return repair->interpreter->values[ref];
}

static bool toss(struct repair *repair)
{
    return random_below(repair->random, 2);
}

static struct objective exactly(uint32_t value)
{
    return (struct objective){value, UINT32_MAX};
}

static uint32_t with_objective(uint32_t value, struct objective objective)
{
    return (value & ~objective.mask) | (objective.value & objective.mask);
}

/* A wide range most likely has its other bound in another test, so stay near the known end. */
static void justify_into(struct repair *repair, ir_ref ref, uint32_t low, uint32_t high,
                         bool near_low)
{
    struct ir_facts facts = ir_facts_of(repair->ir, ref);
    low = MAX(low, facts.low);
    high = MIN(high, facts.high);
    if (low > high)
        return;
    uint32_t count = high - low < NARROW_RANGE
                         ? high - low + 1
                         : 2U << random_below(repair->random, MOST_BITS_FROM_AN_END);
    uint32_t distance = random_below(repair->random, count);
    justify(repair, ref, exactly(near_low ? low + distance : high - distance));
}

static void justify_truth(struct repair *repair, ir_ref ref, bool truth)
{
    if ((value_of(repair, ref) != 0) != truth)
        justify_into(repair, ref, truth, truth ? UINT32_MAX : 0, true);
}

/* One of two operands that is not a constant. */
static int free_operand(struct repair *repair, const ir_ref *operands)
{
    if (ir_is_constant(repair->ir, operands[0]) || ir_is_constant(repair->ir, operands[1]))
        return ir_is_constant(repair->ir, operands[0]);
    return toss(repair);
}

static void justify_comparison(struct repair *repair, const struct ir_node *node, bool truth)
{
    int which = free_operand(repair, node->operands);
    ir_ref ref = node->operands[which];
    uint32_t other = value_of(repair, node->operands[!which]);
    if (node->opcode == IR_EQUAL && truth) {
        justify(repair, ref, exactly(other));
        return;
    }
    bool is_strict = node->opcode == IR_EQUAL || truth;
    bool goes_above =
        node->opcode == IR_EQUAL ? other < ir_facts_of(repair->ir, ref).high : which == truth;
    if (goes_above && other <= UINT32_MAX - is_strict)
        justify_into(repair, ref, other + is_strict, UINT32_MAX, true);
    else if (!goes_above && other >= is_strict)
        justify_into(repair, ref, 0, other - is_strict, false);
}

/* Where both terms of an index are out of range, each gets a share of the sum. */
static void justify_sum(struct repair *repair, const ir_ref *operands, uint32_t sum)
{
    int which = free_operand(repair, operands);
    uint32_t other = value_of(repair, operands[!which]);
    if (other > sum && !ir_is_constant(repair->ir, operands[!which])) {
        other = random_below(repair->random, sum);
        justify(repair, operands[!which], exactly(other));
    }
    justify(repair, operands[which], exactly(sum - other));
}

/* `settled` are the bits that one operand cannot give alone: ones for AND, zeros for OR. */
static void justify_bits(struct repair *repair, const ir_ref *operands, struct objective objective,
                         uint32_t settled)
{
    int which = free_operand(repair, operands);
    if (ir_is_constant(repair->ir, operands[!which])) {
        uint32_t constant = value_of(repair, operands[!which]);
        objective.mask &= settled == objective.value ? constant : ~constant;
    }
    justify(repair, operands[which], objective);
    justify(repair, operands[!which],
            (struct objective){objective.value, objective.mask & settled});
}

static void justify_binary(struct repair *repair, const struct ir_node *node,
                           struct objective objective)
{
    const ir_ref *operands = node->operands;
    int which = free_operand(repair, operands);
    uint32_t right = value_of(repair, operands[1]), other = value_of(repair, operands[!which]);
    switch (node->opcode) {
    case IR_ADD:
        justify_sum(repair, operands, objective.value);
        break;
    case IR_SUBTRACT:
        justify(repair, operands[which],
                exactly(which ? other - objective.value : other + objective.value));
        break;
    case IR_MULTIPLY:
        justify(repair, operands[which], exactly(objective.value / MAX(other, 1)));
        break;
    case IR_DIVIDE:
        justify(repair, operands[0], exactly(objective.value * right));
        break;
    case IR_REMAINDER:
        justify(repair, operands[0], exactly(objective.value));
        break;
    case IR_XOR:
        justify(repair, operands[which],
                (struct objective){objective.value ^ other, objective.mask});
        break;
    case IR_AND:
    case IR_OR:
        justify_bits(repair, operands, objective,
                     node->opcode == IR_AND ? objective.value : ~objective.value);
        break;
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT: {
        enum ir_opcode back = node->opcode == IR_SHIFT_LEFT ? IR_SHIFT_RIGHT : IR_SHIFT_LEFT;
        justify(repair, operands[0],
                (struct objective){ir_evaluate(back, objective.value, right),
                                   ir_evaluate(back, objective.mask, right)});
        break;
    }
    default:
        justify_comparison(repair, node, objective.value & 1);
    }
}

static void justify_select(struct repair *repair, const ir_ref *operands,
                           struct objective objective)
{
    bool is_set = value_of(repair, operands[0]);
    ir_ref taken = operands[is_set ? IR_IF_SET : IR_IF_CLEAR];
    /* Changing the arm is better: changing the condition only stops the input from coming here. */
    if (ir_is_constant(repair->ir, taken) ||
        random_below(repair->random, TRIES_FOR_A_CHANGE_OF_ARM) == 0)
        justify_truth(repair, operands[0], !is_set);
    else
        justify(repair, taken, objective);
}

/* A walk that follows links finds only one bad link in each round. */
static void spread(struct repair *repair, struct ir_region region, struct objective objective)
{
    repair->may_spread = false;
    for (uint32_t word = region.first; word < region.first + region.count; word++) {
        struct objective smaller = {random_below(repair->random, objective.value + 1),
                                    objective.mask};
        if ((repair->input[word] & objective.mask) > (objective.value & objective.mask) &&
            toss(repair))
            repair->input[word] = with_objective(repair->input[word], smaller);
    }
}

static void justify_load(struct repair *repair, ir_ref ref, struct objective objective)
{
    const struct ir_node *node = ir_at(repair->ir, ref);
    const uint32_t *table = repair->ir->spaces.items[node->region.space].constants;
    struct ir_region region = node->region;
    uint32_t address = value_of(repair, node->operands[0]);
    ir_ref store = ir_store_seen(repair->interpreter, ref);
    if (store) {
        justify(repair, ir_at(repair->ir, store)->operands[1], objective);
    } else if (table || region.space != IR_MEMORY) {
        justify_into(repair, node->operands[0], region.first, region.first + region.count - 1,
                     true);
    } else if (address - region.first < region.count) {
        repair->input[address] = with_objective(repair->input[address], objective);
        if (repair->may_spread && region.count > 1)
            spread(repair, region, objective);
    }
}

static void justify(struct repair *repair, ir_ref ref, struct objective objective)
{
    const struct ir_node *node = ir_at(repair->ir, ref);
    objective.value = with_objective(value_of(repair, ref), objective);
    if (objective.value == value_of(repair, ref) || repair->steps_left-- <= 0)
        return;
    if (ir_is_binary(node->opcode))
        justify_binary(repair, node, objective);
    else if (node->opcode == IR_SELECT)
        justify_select(repair, node->operands, objective);
    else if (node->opcode == IR_LOAD)
        justify_load(repair, ref, objective);
}

void kernel_repair_input(struct ir_interpreter *interpreter, uint32_t *input, struct random *random,
                         int round)
{
    struct repair repair = {interpreter->ir, interpreter, .random = random,
                            .may_spread = round >= FIRST_BOLD_ROUND};
    repair.input = input;
    array_each(trap, &interpreter->traps) {
        const struct ir_node *node = ir_at(repair.ir, *trap);
        struct ir_region region = node->region;
        repair.steps_left = MOST_STEPS;
        if (ir_is_access(node))
            justify_into(&repair, node->operands[0], region.first, region.first + region.count - 1,
                         true);
        else
            justify_truth(&repair, node->operands[node->opcode != IR_ASSUME], true);
    }
}

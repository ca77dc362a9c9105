/* What a path's conditions show about the ranges of values. After `assert(n <= 16)`, this is what
 * ends `for (i = 0; i < n; i++)`.
 *
 * A condition's range is carried back to its operands when it is learnt, and ranges are carried
 * forward when they are asked for. Both go only a few nodes deep.
 */
#include "compile/front/reader/symbolic/builder.h"

#include <sys/param.h>

enum { MOST_DEPTH = 6 };

/* The number of the node's range on a path, or 0, whose range is everything. */
static uint32_t range_number(const struct builder *builder, trie ranges, ir_ref word)
{
    bool may_have_one = word < builder->has_range.count && builder->has_range.items[word];
    return may_have_one ? trie_get(&builder->tries, ranges, word) : 0;
}

/* Where the two contradict each other no input takes the path, and either will do. */
static struct ir_facts within(struct ir_facts facts, uint32_t low, uint32_t high)
{
    low = MAX(low, facts.low);
    high = MIN(high, facts.high);
    if (low > high || (low == facts.low && high == facts.high))
        return facts;
    struct ir_facts result = ir_facts_between(low, high);
    if ((result.zeros & facts.ones) || (result.ones & facts.zeros))
        return facts;
    result.zeros |= facts.zeros;
    result.ones |= facts.ones;
    return result;
}

static struct ir_facts derive(const struct builder *builder, trie ranges, ir_ref word, int depth)
{
    const struct ir_node *node = ir_at(builder->ir, word);
    struct ir_facts facts = ir_facts_of(builder->ir, word), derived = facts;
    if (node->opcode == IR_CONSTANT)
        return facts;
    if (depth > 0 && ir_is_binary(node->opcode)) {
        derived =
            ir_facts_binary(node->opcode, derive(builder, ranges, node->operands[0], depth - 1),
                            derive(builder, ranges, node->operands[1], depth - 1));
    } else if (depth > 0 && node->opcode == IR_SELECT) {
        struct ir_facts condition = derive(builder, ranges, node->operands[0], 0);
        if (condition.low > 0 || condition.high == 0)
            derived = derive(builder, ranges, node->operands[condition.low ? 1 : 2], depth - 1);
    }
    struct range range = builder->ranges.items[range_number(builder, ranges, word)];
    return within(within(facts, derived.low, derived.high), range.low, range.high);
}

struct ir_facts facts_under(const struct builder *builder, trie ranges, ir_ref word)
{
    return ranges ? derive(builder, ranges, word, MOST_DEPTH) : ir_facts_of(builder->ir, word);
}

ir_ref resolve_here(const struct builder *builder, ir_ref word)
{
    while (builder->path.ranges && ir_at(builder->ir, word)->opcode == IR_SELECT) {
        const ir_ref *operands = ir_at(builder->ir, word)->operands;
        struct ir_facts condition = derive(builder, builder->path.ranges, operands[0], 0);
        if (condition.low == 0 && condition.high > 0)
            break;
        word = operands[condition.low ? 1 : 2];
    }
    return word;
}

static void record(struct builder *builder, ir_ref word, uint32_t low, uint32_t high)
{
    struct ir_facts own = ir_facts_of(builder->ir, word);
    bool says_more = (low > own.low || high < own.high) && word >> TRIE_KEY_BITS == 0;
    if (!says_more)
        return;
    while (builder->has_range.count <= word)
        array_push(builder->arena, &builder->has_range, false);
    builder->has_range.items[word] = true;
    array_push(builder->arena, &builder->ranges, (struct range){low, high});
    trie_put(&builder->tries, &builder->path.ranges, word, builder->ranges.count - 1);
}

static void learn(struct builder *builder, ir_ref word, uint32_t low, uint32_t high, int depth);

/* Only the end of a range can be cut off. */
static void learn_difference(struct builder *builder, ir_ref word, struct ir_facts other, int depth)
{
    struct ir_facts facts = facts_here(builder, word);
    if (other.low == other.high && facts.low < facts.high)
        learn(builder, word, facts.low + (facts.low == other.low),
              facts.high - (facts.high == other.low), depth);
}

static void learn_comparison(struct builder *builder, struct ir_node node, bool holds, int depth)
{
    ir_ref left = node.operands[0], right = node.operands[1];
    struct ir_facts of_left = facts_here(builder, left), of_right = facts_here(builder, right);
    if (node.opcode == IR_LESS && holds) {
        learn(builder, left, 0, of_right.high - 1, depth);
        learn(builder, right, of_left.low + 1, UINT32_MAX, depth);
    } else if (node.opcode == IR_LESS) {
        learn(builder, left, of_right.low, UINT32_MAX, depth);
        learn(builder, right, 0, of_left.high, depth);
    } else if (holds) {
        learn(builder, left, of_right.low, of_right.high, depth);
        learn(builder, right, of_left.low, of_left.high, depth);
    } else {
        learn_difference(builder, left, of_right, depth);
        learn_difference(builder, right, of_left, depth);
    }
}

/* A range that wraps is of use where the word cannot lie in one of its two ends. */
static void learn_wrapped(struct builder *builder, ir_ref word, uint32_t low, uint32_t high,
                          int depth)
{
    struct ir_facts facts = facts_here(builder, word);
    if (low <= high)
        learn(builder, word, low, high, depth);
    else if (facts.high < low)
        learn(builder, word, 0, high, depth);
    else if (facts.low > high)
        learn(builder, word, low, UINT32_MAX, depth);
}

static void learn_operands(struct builder *builder, struct ir_node node, struct ir_facts facts,
                           int depth)
{
    ir_ref left = node.operands[0], right = node.operands[1];
    uint32_t number = constant_value(builder, right);
    if ((node.opcode == IR_LESS || node.opcode == IR_EQUAL) && facts.low == facts.high) {
        learn_comparison(builder, node, facts.low, depth);
    } else if (node.opcode == IR_AND || node.opcode == IR_OR) {
        uint32_t low = node.opcode == IR_AND ? facts.low : 0;
        uint32_t high = node.opcode == IR_OR ? facts.high : UINT32_MAX;
        learn(builder, left, low, high, depth);
        learn(builder, right, low, high, depth);
    } else if (!is_constant(builder, right)) {
        return;
    } else if (node.opcode == IR_ADD || node.opcode == IR_SUBTRACT) {
        number = node.opcode == IR_ADD ? number : -number;
        learn_wrapped(builder, left, facts.low - number, facts.high - number, depth);
    } else if (node.opcode == IR_XOR) {
        facts = ir_facts_binary(IR_XOR, facts, ir_facts_exactly(number));
        learn(builder, left, facts.low, facts.high, depth);
    } else if (node.opcode == IR_SHIFT_RIGHT && number < WORD_BITS) {
        learn(builder, left, facts.low << number, facts.high << number | low_mask(number), depth);
    }
}

static void learn(struct builder *builder, ir_ref word, uint32_t low, uint32_t high, int depth)
{
    if (is_constant(builder, word) || (low == 0 && high == UINT32_MAX))
        return;
    struct ir_facts facts = within(facts_here(builder, word), low, high);
    record(builder, word, facts.low, facts.high);
    struct ir_node node = *ir_at(builder->ir, word);
    if (depth > 0 && ir_is_binary(node.opcode))
        learn_operands(builder, node, facts, depth - 1);
}

void learn_condition(struct builder *builder, ir_ref condition, bool holds)
{
    learn(builder, condition, holds, holds ? UINT32_MAX : 0, MOST_DEPTH);
}

static void meet_range(void *user, uint32_t word, uint32_t left, uint32_t right)
{
    struct builder *builder = user;
    struct range first = builder->ranges.items[left], second = builder->ranges.items[right];
    trie_put(&builder->tries, &builder->path.ranges, word, 0);
    record(builder, word, MIN(first.low, second.low), MAX(first.high, second.high));
}

void meet_ranges(struct builder *builder, const struct meeting *meeting)
{
    builder->path.ranges = trie_share(&builder->tries, meeting->if_set.ranges);
    trie_visit_differences(&builder->tries, meeting->if_set.ranges, meeting->if_clear.ranges,
                           meet_range, builder);
}

ir_ref meet_words(struct builder *builder, const struct meeting *meeting, ir_ref if_set,
                  ir_ref if_clear)
{
    if (if_set == if_clear)
        return if_set;
    ir_ref word = selection(builder, meeting->condition, if_set, if_clear);
    struct ir_facts facts =
        ir_facts_either(facts_under(builder, meeting->if_set.ranges, if_set),
                        facts_under(builder, meeting->if_clear.ranges, if_clear));
    record(builder, word, facts.low, facts.high);
    return word;
}

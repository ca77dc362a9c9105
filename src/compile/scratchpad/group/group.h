/* The passes that make and improve graphs with lanes. Each returns a new graph. */
#ifndef COMPILE_SCRATCHPAD_GROUP_GROUP_H
#define COMPILE_SCRATCHPAD_GROUP_GROUP_H

#include "compile/ir/rebuild.h"
#include "compile/scratchpad/pass/passes.h"

/* Once lookups are lowered, the tag of a load says that one vector load a lane should serve it. */
enum load_tag {
    LOAD_WITH_ADDITION = 1, /* its address is x + k: word k of a load at x */
    LOAD_RECORD_WORD,       /* plus k: likewise, and the loads with one x share the vector load */
};

/* Whether it chooses between the first two words of a record. */
static inline bool group_is_pick(const struct ir *ir, const struct ir_node *node)
{
    return node->opcode == IR_SELECT &&
           ir_at(ir, node->operands[IR_IF_CLEAR])->tag == LOAD_RECORD_WORD;
}

/* Packs like nodes of a pruned scalar graph into vectors, and tags each lookup with a number
 * from 1. With `wide_first`, a few adjacent stores do not make all their operands as narrow as
 * they are. */
struct ir *group_vectorise(const struct pass_context *context, const struct ir *ir,
                           bool wide_first);

/* Gives one form to each bit that steers an address: see bit_unshifted. */
struct ir *group_steer_by_bits(const struct pass_context *context, const struct ir *ir);

/* Folds chains of additions and constant multiplications of one value into a * x + b. */
struct ir *group_fold_affine(const struct pass_context *context, const struct ir *ir);

/* The operations on a lookup's entry alone, which a table or a select tree can do beforehand. */
struct entry_functions {
    ir_ref *loads;   /* for each node: the lookup that it is, or is such an operation on */
    ir_ref *results; /* for each lookup: the one of those nodes that all others use, or itself */
};

struct entry_functions group_find_entry_functions(struct arena *arena, const struct ir *ir,
                                                  const uint32_t *uses);

/* Whether an operation on `ref` costs less than one with the lanes of `user`. `absorbs` says, by
 * lookup number, which lookups will have their entries changed beforehand; NULL means all. */
bool group_can_absorb(const struct rebuild *rebuild, struct entry_functions functions,
                      const bool *absorbs, const struct ir_node *user, ir_ref ref);

/* Moves linear steps onto what can absorb them. NULL where there are none. */
struct ir *group_absorb_steps(const struct pass_context *context, const struct ir *ir,
                              const bool *absorbs);

/* Carries XOR constants forward to where they cost nothing. */
struct ir *group_defer_xor(const struct pass_context *context, const struct ir *ir,
                           const bool *absorbs);

/* What it costs to do a select by arithmetic, cheapest first. */
enum select_price {
    SELECT_SCALAR,
    SELECT_ONE_OPERATION,
    SELECT_TWO_OPERATIONS,
    SELECT_THREE_OPERATIONS,
    SELECT_PRICE_COUNT
};

/* Picks stay selects, and are not counted. */
void group_count_selects(const struct ir *ir, int64_t counts[SELECT_PRICE_COUNT]);

/* Does the cheapest `count` selects by arithmetic. */
struct ir *group_convert_selects(const struct pass_context *context, const struct ir *ir,
                                 uint32_t count);

#endif

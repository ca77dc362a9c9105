/* Superword-level parallelism: choosing which scalar nodes go side by side. A node is in at most
 * one lane of one pack. */
#ifndef COMPILE_SCRATCHPAD_GROUP_PACKS_H
#define COMPILE_SCRATCHPAD_GROUP_PACKS_H

#include "base/map.h"
#include "compile/ir/ir.h"

struct pack {
    uint32_t lanes;
    ir_ref leader;       /* a lane whose operation the whole pack does */
    const ir_ref *nodes; /* the value in each lane */
    /* For each operand, the value in each lane. A lane that lacks the leader's operation passes
     * its value through, with IR_NONE for the operation's identity. */
    ir_ref *operands[3];
};

struct packing {
    struct arena *arena;
    const struct ir *ir;
    uint32_t lanes;
    ARRAY(struct pack) packs; /* number 0 is unused */
    uint32_t *pack_of;        /* for each node; 0 where it is in none */
    const uint32_t *epoch;    /* of each node: see ir_find_epochs */
    struct map by_nodes;
    size_t grown; /* the packs whose operands have been packed in their turn */
};

struct packing packing_choose(struct arena *arena, const struct ir *ir, uint32_t lanes,
                              bool wide_first);

/* The pack with exactly these values, or 0. */
uint32_t packing_find(const struct packing *packing, const ir_ref *nodes, uint32_t lanes);

/* Whether some lane is IR_NONE. A pack with such a lane gives 0 there. */
bool packing_has_gap(const ir_ref *nodes, uint32_t lanes);

/* Packs the nodes if they are alike and in no pack yet. */
void packing_offer(struct packing *packing, const ir_ref *nodes, uint32_t lanes);
/* Offers the operands of every new pack, and of the packs that those give. */
void packing_grow(struct packing *packing);

#endif

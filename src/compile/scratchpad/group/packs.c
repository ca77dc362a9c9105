/* Grows packs backwards: like nodes side by side ask for their operands to be side by side too. */
#include "compile/scratchpad/group/packs.h"

#include "base/random.h"

#include <string.h>

/* The least share of a pack's lanes that do its operation; the rest pass their values through. */
enum { LEAST_JOINING_PERCENT = 75 };

static uint64_t hash_nodes(const ir_ref *nodes, uint32_t lanes)
{
    uint64_t hash = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
        hash = hash_combine(hash, nodes[lane]);
    return hash;
}

uint32_t packing_find(const struct packing *packing, const ir_ref *nodes, uint32_t lanes)
{
    uint32_t number = map_get(&packing->by_nodes, hash_nodes(nodes, lanes));
    if (number == MAP_ABSENT)
        return 0;
    const struct pack *pack = &packing->packs.items[number];
    bool same = pack->lanes == lanes && memcmp(pack->nodes, nodes, lanes * sizeof *nodes) == 0;
    return same ? number : 0;
}

bool packing_has_gap(const ir_ref *nodes, uint32_t lanes)
{
    while (lanes && nodes[lanes - 1] != IR_NONE)
        lanes--;
    return lanes > 0;
}

/* Constants and loads from known addresses are gathered when they are used, and have no packs. */
static bool can_lead(const struct ir *ir, const struct ir_node *node)
{
    return ir_is_binary(node->opcode) || node->opcode == IR_SELECT || node->opcode == IR_STORE ||
           ir_is_lookup(ir, node);
}

static bool is_like(const struct ir *ir, const struct ir_node *leader, const struct ir_node *node)
{
    return node->opcode == leader->opcode && node->region.space == leader->region.space &&
           can_lead(ir, node);
}

/* How likely two nodes are to be the same step of two trips. */
static int affinity(const struct ir *ir, ir_ref left, ir_ref right)
{
    const struct ir_node *first = ir_at(ir, left), *second = ir_at(ir, right);
    if (first->opcode != second->opcode)
        return 0;
    return 1 + (first->origin == second->origin || first->opcode == IR_CONSTANT) + (left == right);
}

/* Whether a lane can do the leader's operation. One with the same opcode but from elsewhere in the
 * source passes through if the rest agree: it is `x` where they have `x + i`. */
static bool joins(const struct ir *ir, ir_ref leader, ir_ref ref, bool by_origin)
{
    const struct ir_node *model = ir_at(ir, leader), *node = ir_at(ir, ref);
    return is_like(ir, model, node) && (!by_origin || node->origin == model->origin);
}

static uint32_t count_joining(const struct ir *ir, const ir_ref *nodes, uint32_t lanes,
                              ir_ref leader, bool by_origin)
{
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
        count += joins(ir, leader, nodes[lane], by_origin);
    return count;
}

static bool is_enough(const struct ir *ir, ir_ref leader, uint32_t joining, uint32_t lanes)
{
    return joining == lanes || (ir_opcodes[ir_at(ir, leader)->opcode].has_identity &&
                                100 * joining >= LEAST_JOINING_PERCENT * lanes);
}

/* Memory stays in order if a pack never makes a node wait for a later version than it did. */
static bool lanes_are_free(const struct packing *packing, const ir_ref *nodes, uint32_t lanes,
                           ir_ref leader, bool by_origin)
{
    bool is_store = ir_at(packing->ir, leader)->opcode == IR_STORE;
    for (uint32_t lane = 0; lane < lanes && !is_store; lane++) {
        ir_ref ref = nodes[lane];
        if (packing->epoch[ref] > packing->epoch[leader])
            return false;
        if (!joins(packing->ir, leader, ref, by_origin))
            continue;
        if (packing->pack_of[ref] || packing->epoch[ref] != packing->epoch[leader])
            return false;
        for (uint32_t earlier = 0; earlier < lane; earlier++)
            if (nodes[earlier] == ref)
                return false;
    }
    return true;
}

static void fill_lane(const struct ir *ir, struct pack *pack, uint32_t lane, bool joined)
{
    const struct ir_node *leader = ir_at(ir, pack->leader);
    const ir_ref passing[3] = {pack->nodes[lane]};
    const ir_ref *own = joined ? ir_at(ir, pack->nodes[lane])->operands : passing;
    const ir_ref *model = leader->operands;
    bool swap = ir_opcodes[leader->opcode].commutes &&
                affinity(ir, own[1], model[0]) + affinity(ir, own[0], model[1]) >
                    affinity(ir, own[0], model[0]) + affinity(ir, own[1], model[1]);
    pack->operands[0][lane] = own[swap];
    pack->operands[1][lane] = own[!swap];
    pack->operands[2][lane] = own[2];
}

void packing_offer(struct packing *packing, const ir_ref *nodes, uint32_t lanes)
{
    const struct ir *ir = packing->ir;
    ir_ref leader = nodes[lanes - 1]; /* the first trip is the one most likely to be special */
    if (lanes < 2 || !can_lead(ir, ir_at(ir, leader)))
        return;
    if (ir_opcodes[ir_at(ir, leader)->opcode].identity != 0 && packing_has_gap(nodes, lanes))
        return;
    bool by_origin = is_enough(ir, leader, count_joining(ir, nodes, lanes, leader, true), lanes);
    if (!is_enough(ir, leader, count_joining(ir, nodes, lanes, leader, by_origin), lanes) ||
        !lanes_are_free(packing, nodes, lanes, leader, by_origin))
        return;

    struct pack pack = {lanes, leader, arena_copy(packing->arena, nodes, lanes, sizeof *nodes)};
    for (size_t i = 0; i < COUNT_OF(pack.operands); i++)
        pack.operands[i] = arena_array(packing->arena, ir_ref, lanes);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        bool joined = joins(ir, leader, nodes[lane], by_origin);
        fill_lane(ir, &pack, lane, joined);
        if (joined)
            packing->pack_of[nodes[lane]] = packing->packs.count;
    }
    map_put(&packing->by_nodes, hash_nodes(nodes, lanes), packing->packs.count);
    array_push(packing->arena, &packing->packs, pack);
}

void packing_grow(struct packing *packing)
{
    for (; packing->grown < packing->packs.count; packing->grown++) {
        struct pack pack = packing->packs.items[packing->grown];
        for (uint32_t i = 0; i < ir_operand_count(ir_at(packing->ir, pack.leader)); i++)
            packing_offer(packing, pack.operands[i], pack.lanes);
    }
}

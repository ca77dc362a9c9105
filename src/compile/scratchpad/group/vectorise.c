/* Builds the graph with lanes from the chosen packs.
 *
 * An operand is the same in every lane, another pack, adjacent words of memory, or else put
 * together lane by lane. A pack whose lanes turn out to depend on each other goes back to scalars.
 */
#include "compile/ir/rebuild.h"
#include "compile/scratchpad/group/group.h"
#include "compile/scratchpad/group/packs.h"

#include <sys/param.h>

struct vectoriser {
    const struct pass_context *context;
    struct rebuild rebuild; /* its images are those of the nodes that stay scalar */
    struct packing packing;
    ir_ref *vectors; /* the image of each pack */
    bool *is_open;   /* for each pack: it is on the stack */
    ARRAY(ir_ref) stack;
    uint32_t lookups;
};

static bool is_built(const struct vectoriser *vectoriser, ir_ref ref)
{
    uint32_t number = vectoriser->packing.pack_of[ref];
    return ref == IR_NONE ||
           (number ? vectoriser->vectors[number] : vectoriser->rebuild.images[ref]);
}

static ir_ref scalar_of(struct vectoriser *vectoriser, ir_ref ref)
{
    uint32_t number = vectoriser->packing.pack_of[ref], lane = 0;
    if (!number)
        return vectoriser->rebuild.images[ref];
    while (vectoriser->packing.packs.items[number].nodes[lane] != ref)
        lane++;
    return ir_lane(vectoriser->rebuild.to, vectoriser->vectors[number], lane);
}

static bool are_adjacent_words(const struct ir *ir, const ir_ref *nodes, uint32_t lanes)
{
    const struct ir_node *first = ir_at(ir, nodes[0]);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const struct ir_node *node = ir_at(ir, nodes[lane]);
        if (node->opcode != IR_LOAD || ir_is_lookup(ir, node) || node->version != first->version ||
            node->region.first != first->region.first + lane)
            return false;
    }
    return true;
}

static ir_ref vector_of(struct vectoriser *vectoriser, const ir_ref *nodes, uint32_t lanes,
                        uint32_t identity)
{
    struct ir *to = vectoriser->rebuild.to;
    ir_ref whole = vectoriser->vectors[packing_find(&vectoriser->packing, nodes, lanes)];
    if (whole && (identity == 0 || !packing_has_gap(nodes, lanes)))
        return whole;
    if (are_adjacent_words(vectoriser->rebuild.from, nodes, lanes)) {
        struct ir_node load = rebuild_mapped(&vectoriser->rebuild, nodes[0]);
        load.region.count = load.lanes = lanes;
        return ir_intern(to, load);
    }
    ir_ref scalars[IR_MOST_LANES] = {0};
    for (uint32_t lane = 0; lane < lanes; lane++)
        scalars[lane] =
            nodes[lane] ? scalar_of(vectoriser, nodes[lane]) : ir_constant(to, identity);
    return ir_pack(to, scalars, lanes);
}

static ir_ref finish_node(struct vectoriser *vectoriser, struct ir_node node)
{
    struct ir *to = vectoriser->rebuild.to;
    if (ir_is_binary(node.opcode))
        return ir_binary(to, node.opcode, node.operands[0], node.operands[1]);
    if (node.opcode == IR_SELECT)
        return ir_select(to, node.operands[0], node.operands[1], node.operands[2]);
    if (ir_is_lookup(to, &node)) {
        node.lanes = ir_at(to, node.operands[0])->lanes;
        node.tag = ++vectoriser->lookups;
    }
    return ir_intern(to, node);
}

static ir_ref build_scalar(struct vectoriser *vectoriser, ir_ref ref)
{
    struct ir_node node = *ir_at(vectoriser->rebuild.from, ref);
    for (uint32_t i = 0; i < ir_operand_count(&node); i++)
        node.operands[i] = scalar_of(vectoriser, node.operands[i]);
    return finish_node(vectoriser, node);
}

/* A packed access covers the words of all its lanes. */
static void widen_access(const struct ir *ir, const struct pack *pack, struct ir_node *access)
{
    uint32_t end = 0;
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        const struct ir_node *own = ir_at(ir, pack->nodes[lane]);
        access->region.first = MIN(access->region.first, own->region.first);
        access->version = MAX(access->version, own->version);
        end = MAX(end, own->region.first + own->region.count);
    }
    access->region.count = end - access->region.first;
    access->lanes = pack->lanes;
}

static ir_ref build_pack(struct vectoriser *vectoriser, const struct pack *pack)
{
    struct ir_node node = *ir_at(vectoriser->rebuild.from, pack->leader);
    pass_note(vectoriser->context, PASS_VECTORS, node.origin);
    if (ir_is_access(&node))
        widen_access(vectoriser->rebuild.from, pack, &node);
    for (uint32_t i = 0; i < ir_operand_count(&node); i++)
        node.operands[i] = node.opcode == IR_STORE && i == 0
                               ? scalar_of(vectoriser, pack->operands[0][0])
                               : vector_of(vectoriser, pack->operands[i], pack->lanes,
                                           ir_opcodes[node.opcode].identity);
    return finish_node(vectoriser, node);
}

/* An operand of the node, or of its pack, that is not built yet. */
static ir_ref missing_operand(const struct vectoriser *vectoriser, ir_ref ref)
{
    const struct ir_node *node = ir_at(vectoriser->rebuild.from, ref);
    uint32_t number = vectoriser->packing.pack_of[ref];
    const struct pack *pack = &vectoriser->packing.packs.items[number];
    for (uint32_t i = 0; i < ir_operand_count(node); i++) {
        const ir_ref *operands = number ? pack->operands[i] : &node->operands[i];
        for (uint32_t lane = 0; lane < (number ? pack->lanes : 1); lane++)
            if (!is_built(vectoriser, operands[lane]))
                return operands[lane];
    }
    return IR_NONE;
}

/* Breaks a cycle by giving up the newest pack on it, and unwinds the stack to there. */
static void dissolve_top_pack(struct vectoriser *vectoriser)
{
    uint32_t *pack_of = vectoriser->packing.pack_of;
    while (!pack_of[array_last(&vectoriser->stack)])
        vectoriser->stack.count--;
    uint32_t number = pack_of[array_last(&vectoriser->stack)];
    const struct pack *pack = &vectoriser->packing.packs.items[number];
    for (uint32_t lane = 0; lane < pack->lanes; lane++)
        if (pack_of[pack->nodes[lane]] == number)
            pack_of[pack->nodes[lane]] = 0;
}

static void build_with_operands(struct vectoriser *vectoriser, ir_ref root)
{
    struct rebuild *rebuild = &vectoriser->rebuild;
    array_push(rebuild->arena, &vectoriser->stack, root);
    while (vectoriser->stack.count) {
        ir_ref ref = array_last(&vectoriser->stack), missing = missing_operand(vectoriser, ref);
        uint32_t number = vectoriser->packing.pack_of[ref];
        vectoriser->is_open[number] = number != 0;
        if (missing && vectoriser->is_open[vectoriser->packing.pack_of[missing]]) {
            dissolve_top_pack(vectoriser);
        } else if (missing) {
            array_push(rebuild->arena, &vectoriser->stack, missing);
        } else {
            rebuild->to->origin = ir_at(rebuild->from, ref)->origin;
            if (number)
                vectoriser->vectors[number] =
                    build_pack(vectoriser, &vectoriser->packing.packs.items[number]);
            else if (!rebuild->images[ref])
                rebuild->images[ref] = build_scalar(vectoriser, ref);
            vectoriser->stack.count--;
        }
    }
}

struct ir *group_vectorise(const struct pass_context *context, const struct ir *ir, bool wide_first)
{
    struct vectoriser vectoriser = {context, rebuild_start(ir)};
    struct arena *arena = vectoriser.rebuild.arena;
    vectoriser.packing = packing_choose(
        arena, ir, pass_enabled(context, PASS_VECTORS) ? context->machine->lanes : 1, wide_first);
    vectoriser.vectors = arena_array(arena, ir_ref, vectoriser.packing.packs.count);
    vectoriser.is_open = arena_array(arena, bool, vectoriser.packing.packs.count);
    rebuild_each(ref, &vectoriser.rebuild)
        if (!is_built(&vectoriser, ref))
            build_with_operands(&vectoriser, ref);
    return rebuild_finish(&vectoriser.rebuild);
}

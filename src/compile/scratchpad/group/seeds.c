/* Where packs start: at adjacent stores, and then at whatever like nodes are still in no pack,
 * such as the terms of a sum or the addresses of a scatter. */
#include "base/random.h"
#include "compile/ir/rebuild.h"
#include "compile/scratchpad/group/packs.h"

#include <sys/param.h>

/* After this many stores in step, a change of step is the end of a row or of a field. */
enum { STORES_IN_A_ROW = 4 };
enum { MOST_VISITS = 64 }; /* of one search for a dependence */

struct footprint {
    uint32_t first, last; /* the lowest and highest input word that a node depends on */
};

struct seeder {
    struct packing packing;
    struct footprint *footprints;
    uint32_t *depth;
    bool is_reshaped; /* so an instruction of the source has several jobs, at different depths */
};

static void measure(struct seeder *seeder)
{
    const struct ir *ir = seeder->packing.ir;
    for (ir_ref ref = 1; ref < ir->nodes.count; ref++) {
        const struct ir_node *node = ir_at(ir, ref);
        struct footprint own = {UINT32_MAX, 0};
        if (node->opcode == IR_LOAD && !ir_is_lookup(ir, node))
            own = (struct footprint){node->region.first, node->region.first};
        for (uint32_t i = 0; i < ir_operand_count(node); i++) {
            ir_ref operand = node->operands[i];
            own.first = MIN(own.first, seeder->footprints[operand].first);
            own.last = MAX(own.last, seeder->footprints[operand].last);
            seeder->depth[ref] = MAX(seeder->depth[ref], seeder->depth[operand] + 1);
        }
        seeder->footprints[ref] = own;
    }
}

/* How far the inputs move from one store to the next. */
static uint32_t step_before(const struct seeder *seeder, const ir_ref *store)
{
    struct footprint before = seeder->footprints[store[-1]], after = seeder->footprints[*store];
    return after.first - before.first + after.last - before.last;
}

static void offer_in_lanes(struct packing *packing, const ir_ref *nodes, size_t count)
{
    for (size_t at = 0; at < count; at += packing->lanes)
        packing_offer(packing, nodes + at, MIN(packing->lanes, count - at));
}

/* In an array of structs, every member of one element comes from the same inputs. The lanes should
 * then be the elements. */
static void seed_by_member(struct seeder *seeder, const ir_ref *stores, size_t count)
{
    size_t members = 1;
    while (members < count && step_before(seeder, stores + members) == 0)
        members++;
    if (members == 1 || count % members || count / members < seeder->packing.lanes / 2)
        return;
    ir_ref *values = arena_array(seeder->packing.arena, ir_ref, count / members);
    for (size_t member = 0; member < members; member++) {
        for (size_t element = 0; element < count / members; element++)
            values[element] =
                ir_at(seeder->packing.ir, stores[element * members + member])->operands[1];
        offer_in_lanes(&seeder->packing, values, count / members);
    }
}

static void seed_run(struct seeder *seeder, const ir_ref *stores, size_t count)
{
    const struct ir *ir = seeder->packing.ir;
    seed_by_member(seeder, stores, count);
    size_t row = 0, in_step = 1;
    for (size_t at = 1; at < count; at++) {
        bool steady = ir_at(ir, stores[at])->origin == ir_at(ir, stores[at - 1])->origin &&
                      (in_step == 1 ||
                       step_before(seeder, stores + at) == step_before(seeder, stores + at - 1));
        if (!steady && in_step >= STORES_IN_A_ROW) {
            offer_in_lanes(&seeder->packing, stores + row, at - row);
            row = at;
        }
        in_step = steady ? in_step + 1 : 1;
    }
    offer_in_lanes(&seeder->packing, stores + row, count - row);
}

/* A shorter run than `least_run` is left as scalar stores. */
static void seed_stores(struct seeder *seeder, size_t least_run)
{
    const struct ir *ir = seeder->packing.ir;
    ARRAY(ir_ref) run = {0};
    for (ir_ref ref = 1; ref < ir->nodes.count; ref++) {
        const struct ir_node *node = ir_at(ir, ref);
        if (node->opcode != IR_STORE || !ir_is_constant(ir, node->operands[0]))
            continue;
        const struct ir_node *last = run.count ? ir_at(ir, array_last(&run)) : NULL;
        if (last &&
            (last->version != node->version || last->region.first + 1 != node->region.first)) {
            if (run.count >= least_run)
                seed_run(seeder, run.items, run.count);
            run.count = 0;
        }
        array_push(seeder->packing.arena, &run, ref);
    }
    if (run.count >= least_run)
        seed_run(seeder, run.items, run.count);
    packing_grow(&seeder->packing);
}

static bool is_leftover(const struct packing *packing, ir_ref ref)
{
    uint8_t opcode = ir_at(packing->ir, ref)->opcode;
    return !packing->pack_of[ref] && opcode != IR_STORE && opcode != IR_CONSTANT;
}

/* Whether `ref` depends on a node of this origin from `first` on. A long search counts as yes. */
static bool depends_on_origin(const struct ir *ir, ir_ref ref, const struct ir_node *like,
                              ir_ref first, ir_ref *seen_from, ir_ref from, int *visits_left)
{
    for (uint32_t i = 0; i < ir_operand_count(ir_at(ir, ref)); i++) {
        ir_ref operand = ir_at(ir, ref)->operands[i];
        const struct ir_node *node = ir_at(ir, operand);
        if (operand < first || seen_from[operand] == from)
            continue;
        seen_from[operand] = from;
        if ((node->origin == like->origin && node->opcode == like->opcode) || --*visits_left < 0 ||
            depends_on_origin(ir, operand, like, first, seen_from, from, visits_left))
            return true;
    }
    return false;
}

/* For each origin: whether nearly all its leftovers are independent of the few before them, as in a
 * loop whose trips are. */
static bool *find_parallel_origins(const struct packing *packing)
{
    const struct ir *ir = packing->ir;
    struct origin {
        ir_ref latest[IR_MOST_LANES];
        uint32_t count, dependent;
    } *origins = arena_array(packing->arena, struct origin, ir->origins.count);
    ir_ref *seen_from = arena_array(packing->arena, ir_ref, ir->nodes.count);
    for (ir_ref ref = 1; ref < ir->nodes.count; ref++) {
        const struct ir_node *node = ir_at(ir, ref);
        struct origin *origin = &origins[node->origin];
        if (!is_leftover(packing, ref))
            continue;
        ir_ref *oldest = &origin->latest[origin->count++ % packing->lanes];
        origin->dependent += *oldest && depends_on_origin(ir, ref, node, *oldest, seen_from, ref,
                                                          &(int){MOST_VISITS});
        *oldest = ref;
    }
    bool *is_parallel = arena_array(packing->arena, bool, ir->origins.count);
    for (size_t i = 0; i < ir->origins.count; i++)
        is_parallel[i] = origins[i].count > packing->lanes &&
                         origins[i].dependent * packing->lanes < origins[i].count - packing->lanes;
    return is_parallel;
}

/* Links each unpacked node to the one before it from the same instruction. Unless that is parallel
 * they must be at one depth too, so that none depends on another. */
static ir_ref *link_like_nodes(const struct seeder *seeder)
{
    const struct packing *packing = &seeder->packing;
    ir_ref *previous = arena_array(packing->arena, ir_ref, packing->ir->nodes.count);
    const bool *is_parallel = seeder->is_reshaped ? NULL : find_parallel_origins(packing);
    struct map latest = {packing->arena};
    for (ir_ref ref = 1; ref < packing->ir->nodes.count; ref++) {
        const struct ir_node *node = ir_at(packing->ir, ref);
        if (!is_leftover(packing, ref))
            continue;
        uint64_t depth = is_parallel && is_parallel[node->origin] ? 0 : seeder->depth[ref];
        uint64_t key = hash_combine((uint64_t)node->origin << 8 | node->opcode,
                                    depth << 32 | packing->epoch[ref]);
        uint32_t found = map_get(&latest, key);
        previous[ref] = found == MAP_ABSENT ? IR_NONE : found;
        map_put(&latest, key, ref);
    }
    return previous;
}

/* Takes the chain that ends at `last` out of `previous`. Puts those of its nodes that are still
 * unpacked just before `end`, oldest first, and returns their number. */
static size_t take_chain(const struct packing *packing, ir_ref *previous, ir_ref last, ir_ref *end)
{
    ir_ref *first = end;
    for (ir_ref ref = last, earlier; ref; ref = earlier) {
        if (!packing->pack_of[ref])
            *--first = ref;
        earlier = previous[ref];
        previous[ref] = IR_NONE;
    }
    return end - first;
}

static void seed_leftovers(struct seeder *seeder)
{
    struct packing *packing = &seeder->packing;
    size_t node_count = packing->ir->nodes.count;
    ir_ref *previous = link_like_nodes(seeder);
    ir_ref *end = arena_array(packing->arena, ir_ref, node_count) + node_count;
    for (ir_ref last = node_count - 1; last; last--) {
        size_t count = take_chain(packing, previous, last, end);
        if (2 * count >= packing->lanes) {
            offer_in_lanes(packing, end - count, count);
            packing_grow(packing);
        }
    }
}

struct packing packing_choose(struct arena *arena, const struct ir *ir, uint32_t lanes,
                              bool wide_first)
{
    size_t count = ir->nodes.count;
    struct seeder seeder = {
        .packing = {arena, ir, lanes, .pack_of = arena_array(arena, uint32_t, count),
                    .epoch = ir_find_epochs(arena, ir), .by_nodes = {arena}, .grown = 1},
        .footprints = arena_array(arena, struct footprint, count),
        .depth = arena_array(arena, uint32_t, count),
        .is_reshaped = wide_first};
    array_push(arena, &seeder.packing.packs, (struct pack){0});
    if (lanes > 1) {
        measure(&seeder);
        seed_stores(&seeder, wide_first ? lanes : 1);
        seed_leftovers(&seeder);
    }
    return seeder.packing;
}

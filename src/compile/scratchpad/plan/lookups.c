/* Describes each lookup by the sum that its address is. */
#include "compile/scratchpad/plan/lookups.h"

#include "base/random.h"
#include "compile/scratchpad/group/group.h"

#include <sys/param.h>

/* Digits whose combinations far outnumber the region's words describe it worse than it does. */
enum { MOST_ENTRIES_FOR_EACH_WORD = 2 };

static void describe(const struct lookups *lookups, const struct pass_context *context,
                     struct lookup *lookup)
{
    lookup->address = lookups->sums[lookup->node->operands[0]];
    uint64_t entries = 1, limit = (uint64_t)MOST_ENTRIES_FOR_EACH_WORD * lookup->node->region.count;
    for (uint32_t i = 0; i < lookup->address.count && entries <= limit; i++) {
        uint64_t high = ir_facts_of(lookups->ir, lookup->address.terms[i].atom).high;
        entries = high < SUM_DIGIT_LIMIT ? entries * (high + 1) : UINT64_MAX;
    }
    lookup->by_digits = pass_enabled(context, PASS_BIT_SUMS) && entries <= limit;
    lookup->entries = lookup->by_digits ? entries : lookup->node->region.count;
}

static bool same_shape(const struct lookups *lookups, const struct lookup *left,
                       const struct lookup *right)
{
    struct ir_region first = left->node->region, second = right->node->region;
    if (first.space != second.space || first.first != second.first || first.count != second.count ||
        left->node->version != right->node->version || left->by_digits != right->by_digits)
        return false;
    if (!left->by_digits)
        return true;
    bool same = left->address.constant == right->address.constant &&
                left->address.count == right->address.count;
    for (uint32_t i = 0; same && i < left->address.count; i++) {
        struct sum_term one = left->address.terms[i], other = right->address.terms[i];
        same = one.coefficient == other.coefficient &&
               lookups_radix(lookups, one) == lookups_radix(lookups, other);
    }
    return same;
}

static uint64_t hash_shape(const struct lookup *lookup)
{
    struct ir_region region = lookup->node->region;
    uint64_t hash = hash_combine((uint64_t)region.space << 32 | region.first,
                                 (uint64_t)lookup->node->version << 32 | region.count);
    for (uint32_t i = 0; lookup->by_digits && i < lookup->address.count; i++)
        hash = hash_combine(hash, lookup->address.terms[i].coefficient);
    return hash_combine(hash, lookup->by_digits ? lookup->address.constant : 0);
}

/* A shape is named by the first lookup that has it. */
static void name_shapes(struct arena *arena, struct lookups *lookups)
{
    struct map first = {arena};
    for (uint32_t number = 1; number < lookups->count; number++) {
        struct lookup *lookup = &lookups->items[number];
        if (!lookup->ref)
            continue;
        uint32_t model = map_get(&first, hash_shape(lookup));
        bool known = model != MAP_ABSENT && same_shape(lookups, lookup, &lookups->items[model]);
        lookup->shape = known ? model : number;
        map_put(&first, hash_shape(lookup), lookup->shape);
    }
}

static uint64_t hash_atoms(const struct sum *sum, uint32_t count)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++)
        hash = hash_combine(hash, sum->terms[i].atom);
    return hash;
}

static bool extends(const struct sum *longer, const struct sum *shorter)
{
    bool same = longer->count == shorter->count + 1;
    for (uint32_t i = 0; same && i < shorter->count; i++)
        same = longer->terms[i].atom == shorter->terms[i].atom;
    return same;
}

/* Where one index serves several tables, as in a decision tree, they pair off in their order. */
static void link_chains(struct arena *arena, struct lookups *lookups)
{
    struct map first_with_atoms = {arena};
    uint32_t *sibling = arena_array(arena, uint32_t, lookups->count);
    for (uint32_t number = lookups->count - 1; number; number--) {
        const struct lookup *lookup = &lookups->items[number];
        if (!lookup->by_digits)
            continue;
        uint64_t key = hash_atoms(&lookup->address, lookup->address.count);
        sibling[number] = map_get(&first_with_atoms, key);
        map_put(&first_with_atoms, key, number);
    }
    for (uint32_t number = 1; number < lookups->count; number++) {
        struct lookup *lookup = &lookups->items[number];
        if (!lookup->by_digits || lookup->address.count < 2)
            continue;
        uint64_t key = hash_atoms(&lookup->address, lookup->address.count - 1);
        uint32_t previous = map_get(&first_with_atoms, key);
        if (previous == MAP_ABSENT || !extends(&lookup->address, &lookups->items[previous].address))
            continue;
        lookup->previous = previous;
        if (!lookups->items[previous].next)
            lookups->items[previous].next = number;
        if (sibling[previous] != MAP_ABSENT)
            map_put(&first_with_atoms, key, sibling[previous]);
    }
}

static bool can_fuse(const struct lookups *lookups, const struct pass_context *context,
                     const struct lookup *first)
{
    const struct lookup *second = &lookups->items[first->next];
    return first->next && pass_enabled(context, PASS_RECORDS) &&
           pass_machine_has(context, VLIW_VECTOR_LOAD) && context->machine->lanes > RECORD_FIRST &&
           first->node->lanes > 1 && first->node->lanes == second->node->lanes &&
           first->node->version == 0 && second->node->version == 0 &&
           second->entries == 2 * first->entries;
}

static bool can_shift(const struct lookups *lookups, const struct lookup *lookup, uint32_t shift,
                      uint32_t lanes)
{
    struct ir_region region = lookup->node->region;
    return lookup->node->lanes > 1 && shift < lanes && shift <= region.first &&
           region.first + region.count - 1 - shift + lanes <=
               lookups->ir->spaces.items[IR_MEMORY].words;
}

static bool constant_vanishes(const struct lookups *lookups, const struct pass_context *context,
                              const struct lookup *lookup, uint32_t *shift)
{
    const struct lookup *previous = &lookups->items[lookup->previous];
    uint32_t factor;
    if (!lookup->previous || lookup->address.terms[lookup->address.count - 1].coefficient != 1 ||
        !sum_contains(&lookup->address, &previous->address, &factor) || factor < 2)
        return false;
    uint32_t deficit = factor * previous->address.constant - lookup->address.constant;
    *shift = deficit / (factor - 1);
    uint32_t lanes = context->machine->lanes;
    return deficit == 0 ||
           (deficit % (factor - 1) == 0 && pass_enabled(context, PASS_FREE_ADDITION) &&
            pass_machine_has(context, VLIW_VECTOR_LOAD) &&
            can_shift(lookups, lookup, *shift, lanes) &&
            can_shift(lookups, previous, *shift, lanes));
}

static bool *find_steering_bits(struct arena *arena, const struct lookups *lookups)
{
    bool *steers = arena_array(arena, bool, lookups->ir->nodes.count);
    for (uint32_t number = 1; number < lookups->count; number++) {
        const struct sum *address = &lookups->items[number].address;
        for (uint32_t i = 0; lookups->items[number].by_digits && i < address->count; i++)
            steers[address->terms[i].atom] = ir_is_bit(lookups->ir, address->terms[i].atom);
    }
    return steers;
}

static bool is_steered(const struct sum *sum, const bool *steers)
{
    for (uint32_t i = 0; i < sum->count; i++)
        if (steers[sum->terms[i].atom])
            return true;
    return false;
}

/* A sum may take an atom from among the operations on an entry, which then have to stay. */
static void need_atoms(struct lookups *lookups, const struct sum *sum)
{
    for (uint32_t i = 0; i < sum->count; i++) {
        ir_ref atom = sum->terms[i].atom;
        struct lookup *owner = &lookups->items[ir_at(lookups->ir, lookups->loads[atom])->tag];
        lookups->is_needed[atom] = 1;
        if (owner->result != atom)
            owner->result = owner->ref;
    }
}

static void need_operands(struct lookups *lookups, const struct ir_node *node)
{
    for (uint32_t i = 0; i < ir_operand_count(node); i++) {
        const struct ir_node *operand = ir_at(lookups->ir, ir_operands(lookups->ir, node)[i]);
        lookups->is_needed[ir_operands(lookups->ir, node)[i]] = 1;
        if (operand->opcode == IR_CONSTANT && operand->value < 64 && node->lanes > 1 &&
            ir_is_binary(node->opcode))
            lookups->held_constants |= (uint64_t)1 << operand->value;
    }
}

static void mark_needed(struct arena *arena, struct lookups *lookups)
{
    const struct ir *ir = lookups->ir;
    const bool *steers = find_steering_bits(arena, lookups);
    for (ir_ref ref = ir->nodes.count - 1; ref; ref--) {
        const struct ir_node *node = ir_at(ir, ref);
        lookups->is_needed[ref] |= node->opcode == IR_STORE;
        if (!lookups->is_needed[ref])
            continue;
        const struct lookup *lookup = &lookups->items[node->tag];
        const struct sum *sum = lookup->by_digits ? &lookup->address : &lookups->sums[ref];
        lookups->is_index[ref] = !node->tag && !sum_is_atom(sum, ref) && is_steered(sum, steers);
        if (lookup->by_digits || lookups->is_index[ref])
            need_atoms(lookups, sum);
        else
            need_operands(lookups, node);
    }
}

/* Gives the last lookup of a chain the index that the chain leads to. */
static void find_indices(struct arena *arena, struct lookups *lookups)
{
    struct map last_with_atoms = {arena};
    for (uint32_t number = 1; number < lookups->count; number++) {
        const struct lookup *lookup = &lookups->items[number];
        if (lookup->by_digits && !lookup->next)
            map_put(&last_with_atoms, hash_atoms(&lookup->address, lookup->address.count), number);
    }
    for (ir_ref ref = 1; ref < lookups->ir->nodes.count; ref++) {
        const struct sum *sum = &lookups->sums[ref];
        uint32_t host = MAP_ABSENT;
        for (uint32_t count = sum->count; lookups->is_index[ref] && count && host == MAP_ABSENT;)
            host = map_get(&last_with_atoms, hash_atoms(sum, count--));
        if (host != MAP_ABSENT && ref > lookups->items[host].ref && !lookups->items[host].index)
            lookups->items[host].index = ref;
    }
}

/* A constant table is in memory only as a copy, and each function of its entries would need
 * another. So it takes only an XOR constant, and its other uses share one copy. */
static ir_ref absorbed_result(const struct ir *ir, ir_ref load, ir_ref result)
{
    const struct ir_node *last = ir_at(ir, result);
    bool is_one_xor = last->opcode == IR_XOR && last->operands[0] == load &&
                      ir_is_constant(ir, last->operands[1]);
    return ir_at(ir, load)->region.space == IR_MEMORY || is_one_xor ? result : load;
}

struct lookups lookups_analyse(struct arena *arena, const struct pass_context *context,
                               const struct ir *ir, uint32_t least_count)
{
    struct lookups lookups = {ir, ir_count_uses(arena, ir), .count = MAX(least_count, 1),
                              .is_needed = arena_array(arena, uint32_t, ir->nodes.count),
                              .is_index = arena_array(arena, bool, ir->nodes.count)};
    array_each(node, &ir->nodes)
        lookups.count = MAX(lookups.count, node->tag + 1);
    lookups.items = arena_array(arena, struct lookup, lookups.count);
    if (lookups.count == 1)
        return lookups;
    lookups.sums = sums_find(arena, ir, lookups.uses);
    struct entry_functions functions = group_find_entry_functions(arena, ir, lookups.uses);
    lookups.loads = functions.loads;
    for (ir_ref ref = 1; ref < ir->nodes.count; ref++) {
        const struct ir_node *node = ir_at(ir, ref);
        if (lookups.uses[ref] && node->tag) {
            lookups.items[node->tag] =
                (struct lookup){ref, node, absorbed_result(ir, ref, functions.results[ref])};
            describe(&lookups, context, &lookups.items[node->tag]);
        }
    }
    name_shapes(arena, &lookups);
    link_chains(arena, &lookups);
    mark_needed(arena, &lookups);
    find_indices(arena, &lookups);
    for (struct lookup *lookup = lookups.items; lookup < lookups.items + lookups.count; lookup++) {
        lookup->can_fuse = can_fuse(&lookups, context, lookup);
        lookup->constant_vanishes = constant_vanishes(&lookups, context, lookup, &lookup->shift);
    }
    return lookups;
}

const struct sum *lookups_sum_after_record(const struct lookups *lookups,
                                           const struct lookup *first)
{
    const struct lookup *second = &lookups->items[first->next];
    const struct sum *sum = second->next    ? &lookups->items[second->next].address
                            : second->index ? &lookups->sums[second->index]
                                            : NULL;
    return sum && extends(sum, &second->address) &&
                   lookups_radix(lookups, sum->terms[sum->count - 1]) == 2
               ? sum
               : NULL;
}

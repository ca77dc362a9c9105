/* Each result is renamed. Results that one vector operand reads together must keep their distances,
 * so they are joined into one block, as in a union-find. A word that is read before any write is a
 * result too, of no operation. */
#include "compile/scratchpad/analysis/lift.h"

#include <sys/param.h>

/* An operation's result has the operation's number. After those comes one for the zero that each
 * word of scratch starts with. */
struct result {
    uint32_t parent; /* 1 + another result, or 0 for a root */
    /* Of a root: */
    int64_t low, high; /* addresses, the second beyond the last */
    uint32_t block;
    bool is_used, is_joined, has_zeros;
};

/* An operation's operands as the program gave them. */
struct placement {
    int64_t addresses[VLIW_MOST_OPERANDS];
    uint32_t results[VLIW_MOST_OPERANDS];
    uint32_t first_event, last_event;
};

struct lifter {
    struct arena *arena;
    const struct lift_request *request;
    const struct vliw_machine *machine;
    struct vliw_lanes lanes;
    struct code *code;
    ARRAY(struct placement) placements;
    uint32_t *operation_of_event;
    struct result *results;
    uint32_t *holders; /* for each word of scratch, its result */
    uint32_t stores_landed;
    bool wraps; /* a vector goes round the end of scratch */
};

static void bound_access(const struct lifter *lifter, uint32_t event,
                         const struct address_range *range, struct operation *operation)
{
    uint32_t words = lifter->code->memory_words,
             address = vliw_event_at(&lifter->lanes, event)->address;
    uint32_t width = vliw_operations[operation->opcode].is_vector ? lifter->code->lanes : 1;
    bool has_bound =
        range && (range->low > 0 || range->high + width < words || lifter->request->is_for_writing);
    struct address_range reach = has_bound ? *range : (struct address_range){address, address};
    if (reach.high >= words)
        return;
    operation->has_known_address = reach.low == reach.high;
    operation->first = reach.low + __builtin_ctz(operation->live_lanes);
    operation->count =
        reach.high + (WORD_BITS - __builtin_clz(operation->live_lanes)) - operation->first;
}

static void add_operation(struct lifter *lifter, uint32_t event, const struct address_range *range)
{
    const struct vliw_slot *slot = vliw_slot_at(&lifter->lanes, event);
    const struct vliw_operation *kind = &vliw_operations[slot->opcode];
    struct operation operation = {slot->opcode,
                                  .live_lanes = vliw_live_lanes(&lifter->lanes, event)};
    struct placement placement = {.first_event = event, .last_event = event};
    for (int i = 0; i < kind->operand_count; i++) {
        int64_t address =
            (int64_t)slot->operands[i] + (slot->opcode == VLIW_LOAD_OFFSET ? slot->operands[2] : 0);
        placement.addresses[i] = address + (address < 0 ? lifter->machine->scratch_words : 0);
        operation.value =
            kind->operands[i] == VLIW_CONSTANT ? (uint32_t)slot->operands[i] : operation.value;
    }
    if (kind->effect == VLIW_READS_MEMORY || kind->effect == VLIW_WRITES_MEMORY)
        bound_access(lifter, event, range, &operation);
    lifter->operation_of_event[event] = (uint32_t)lifter->placements.count;
    array_push(lifter->arena, &lifter->placements, placement);
    array_push(lifter->code->arena, &lifter->code->operations, operation);
}

static void add_lane(struct lifter *lifter, uint32_t event, uint32_t leader)
{
    uint32_t number = lifter->operation_of_event[event] = lifter->operation_of_event[leader];
    struct operation *operation = &lifter->code->operations.items[number];
    operation->opcode = lift_vector_opcode(vliw_slot_at(&lifter->lanes, leader),
                                           vliw_slot_at(&lifter->lanes, event));
    operation->live_lanes = low_mask(lifter->code->lanes);
    lifter->placements.items[number].last_event = event;
}

static void list_operations(struct lifter *lifter)
{
    const struct lift_request *request = lifter->request;
    const uint32_t *leaders = lift_find_vectors(lifter->arena, &lifter->lanes, request->engines);
    const struct address_range *range = request->accesses;
    array_reserve(lifter->arena, &lifter->placements, request->run->trace->events.count);
    for (uint32_t event = 0; event < request->run->trace->events.count; event++) {
        enum vliw_effect effect =
            vliw_operations[vliw_slot_at(&lifter->lanes, event)->opcode].effect;
        if (effect == VLIW_CONTROLS && request->is_for_writing)
            lifter->operation_of_event[event] = NO_OPERATION;
        else if (leaders[event] == event)
            add_operation(lifter, event, range);
        else
            add_lane(lifter, event, leaders[event]);
        if (range && (effect == VLIW_READS_MEMORY || effect == VLIW_WRITES_MEMORY))
            range++;
    }
}

/* ---- Blocks */

static struct result *root_of(const struct lifter *lifter, uint32_t number)
{
    struct result *results = lifter->results;
    for (; results[number].parent; number = results[number].parent - 1)
        if (results[results[number].parent - 1].parent)
            results[number].parent = results[results[number].parent - 1].parent;
    return &results[number];
}

static void extend(struct result *root, int64_t low, int64_t high)
{
    root->low = root->is_used ? MIN(root->low, low) : low;
    root->high = root->is_used ? MAX(root->high, high) : high;
    root->is_used = true;
}

static void join(const struct lifter *lifter, struct result *root, struct result *other)
{
    if (root == other)
        return;
    if (other->is_used)
        extend(root, other->low, other->high);
    root->is_joined = true;
    root->has_zeros |= other->has_zeros;
    other->parent = (uint32_t)(root - lifter->results) + 1;
}

static int width_of(const struct lifter *lifter, const struct operation *operation, int position)
{
    enum vliw_operand kind = vliw_operations[operation->opcode].operands[position];
    return vliw_is_vector_operand(kind) ? lifter->machine->lanes
                                        : kind == VLIW_READS_WORD || kind == VLIW_WRITES_WORD;
}

static bool is_in_scratch(struct lifter *lifter, int64_t address)
{
    bool is_inside = address >= 0 && address < lifter->machine->scratch_words;
    lifter->wraps |= !is_inside;
    return is_inside;
}

/* An immediate that is added to a first zero is a constant, which another engine can make too. */
static bool only_makes_constant(const struct lifter *lifter, uint32_t number)
{
    struct ways ways = lifter->request->engines->ways[VLIW_CONST];
    const struct placement *placement = &lifter->placements.items[number];
    return lifter->code->operations.items[number].opcode == VLIW_ADD_IMMEDIATE && ways.whole &&
           ways.other_engine == vliw_slot_at(&lifter->lanes, placement->first_event)->engine &&
           lifter->holders[placement->addresses[1]] >= lifter->placements.count;
}

static void issue(struct lifter *lifter, uint32_t number)
{
    struct operation *operation = &lifter->code->operations.items[number];
    struct placement *placement = &lifter->placements.items[number];
    operation->version = lifter->stores_landed;
    if (only_makes_constant(lifter, number))
        operation->opcode = VLIW_CONST;
    for (int position = 0; position < VLIW_MOST_OPERANDS; position++) {
        int width = width_of(lifter, operation, position);
        int64_t first = placement->addresses[position];
        uint32_t *result = &placement->results[position];
        *result = operation_writes(operation, position) ? number : NO_OPERATION;
        for (int lane = 0; lane < width && !operation_writes(operation, position); lane++) {
            if ((width > 1 && !(operation->live_lanes >> lane & 1)) ||
                !is_in_scratch(lifter, first + lane))
                continue;
            *result = *result == NO_OPERATION ? lifter->holders[first + lane] : *result;
            join(lifter, root_of(lifter, *result), root_of(lifter, lifter->holders[first + lane]));
        }
        if (width && *result == NO_OPERATION) { /* the arm that a select passed over */
            placement->addresses[position] = first = 0;
            *result = lifter->holders[0];
        }
        if (width)
            extend(root_of(lifter, *result), first, first + width);
    }
}

static void land(struct lifter *lifter, uint32_t number)
{
    struct operation *operation = &lifter->code->operations.items[number];
    int64_t first = lifter->placements.items[number].addresses[0];
    if (vliw_operations[operation->opcode].effect == VLIW_WRITES_MEMORY)
        operation->version = ++lifter->stores_landed;
    for (int lane = 0; operation_writes(operation, 0) && lane < width_of(lifter, operation, 0);
         lane++)
        if (is_in_scratch(lifter, first + lane))
            lifter->holders[first + lane] = number;
}

/* Lanes that are fused issue with the first, and land with the last. */
static struct observed_run replay(struct lifter *lifter)
{
    size_t count = lifter->placements.count, words = lifter->machine->scratch_words;
    struct observed_run observed = {arena_array(lifter->arena, struct code_moment, 2 * count)};
    lifter->results = arena_array(lifter->arena, struct result, count + words);
    lifter->holders = arena_array(lifter->arena, uint32_t, words);
    for (size_t word = 0; word < words; word++)
        lifter->results[lifter->holders[word] = (uint32_t)(count + word)].has_zeros = true;
    struct code_moment *next = observed.moments;
    array_each(moment, &lifter->lanes.moments) {
        uint32_t number = lifter->operation_of_event[moment->event];
        if (number == NO_OPERATION)
            continue;
        const struct placement *placement = &lifter->placements.items[number];
        if (moment->event == (moment->lands ? placement->last_event : placement->first_event)) {
            (moment->lands ? land : issue)(lifter, number);
            *next++ = (struct code_moment){number, moment->lands};
        }
    }
    return observed;
}

/* All lone words of zero are one. */
static uint32_t block_of(const struct lifter *lifter, struct result *root)
{
    struct code *code = lifter->code;
    bool is_zero = root->has_zeros && !root->is_joined && root->high - root->low == 1;
    if (!root->block && !(is_zero && code->zero_block)) {
        root->block = code_add_block(code, (uint32_t)(root->high - root->low)).block;
        array_last(&code->blocks).is_rewritten = root->is_joined;
        array_last(&code->blocks).starts_as_zero = root->has_zeros;
        code->zero_block = is_zero ? root->block : code->zero_block;
    }
    return is_zero ? code->zero_block : root->block;
}

static void name_operands(const struct lifter *lifter)
{
    for (size_t number = 0; number < lifter->placements.count; number++) {
        struct operation *operation = &lifter->code->operations.items[number];
        const struct placement *placement = &lifter->placements.items[number];
        for (int position = 0; position < VLIW_MOST_OPERANDS; position++) {
            if (!width_of(lifter, operation, position))
                continue;
            struct result *root = root_of(lifter, placement->results[position]);
            operation->operands[position] = (struct operand){
                block_of(lifter, root), (uint32_t)(placement->addresses[position] - root->low)};
        }
    }
}

/* With room for the tasks that the dependencies add. */
static struct schedule schedule_as_run(struct arena *arena, const struct lifter *lifter)
{
    size_t count = lifter->placements.count;
    struct schedule schedule = {(uint32_t)lifter->request->run->trace->cycles,
                                arena_array(arena, uint32_t, 2 * count + 1),
                                arena_array(arena, uint32_t, 2 * count + 1)};
    for (size_t number = 0; number < count; number++) {
        const struct placement *placement = &lifter->placements.items[number];
        schedule.first[number] = vliw_event_at(&lifter->lanes, placement->first_event)->cycle;
        schedule.last[number] = vliw_event_at(&lifter->lanes, placement->last_event)->cycle;
        schedule.cycles =
            MAX(schedule.cycles, vliw_seen_from(&lifter->lanes, placement->last_event));
    }
    return schedule;
}

struct lifted lift_run(struct arena *arena, const struct lift_request *request)
{
    const struct vliw_machine *machine = &request->program->machine;
    struct lifter lifter = {
        arena_create(), request, machine,
        .code = code_create(machine->lanes, (uint32_t)request->run->memory_words),
        .operation_of_event = arena_array(arena, uint32_t, request->run->trace->events.count)};
    lifter.lanes = vliw_find_used_lanes(lifter.arena, request->program, request->run);
    list_operations(&lifter);
    struct observed_run observed = replay(&lifter);
    name_operands(&lifter);
    struct lifted lifted = {lifter.code, NULL, schedule_as_run(arena, &lifter),
                            lifter.operation_of_event};
    observed.first = lifted.schedule.first;
    observed.last = lifted.schedule.last;
    observed.cycles = lifted.schedule.cycles;
    observed.edges = request->is_for_writing ? EVERY_EDGE : EDGES_AS_RUN;
    if (!request->is_for_writing || !lifter.wraps)
        lifted.graph = code_dependencies_as_run(arena, lifted.code, request->engines, &observed);
    /* Two slots of one bundle may each read what the other overwrites. */
    observed.edges = EDGES_BETWEEN_CYCLES;
    if (!lifted.graph && !request->is_for_writing)
        lifted.graph = code_dependencies_as_run(arena, lifted.code, request->engines, &observed);
    arena_destroy(lifter.arena);
    return lifted;
}

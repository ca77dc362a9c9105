/* Compiling a block for one layout: name the slots, drop what nothing reads, and cut the rest into
 * steps of a fixed shape. Edges beyond the true ones become further sources and copies. */
#include "profile/model/rename.h"

#include "base/array.h"

#include <string.h>

typedef ARRAY(uint16_t) slot_list;

/* A step with any number of slots. */
struct draft {
    struct step step;
    slot_list sources, targets;
};

struct renamer {
    struct arena *scratch;
    unsigned edges;
    uint32_t cuts[REGISTER_COUNT];
    uint64_t observed, replaced; /* registers whose first layout matters, and that are written */
    ARRAY(struct draft) drafts;
    uint32_t writers[VALUE_SLOTS]; /* one more than the draft that last wrote each slot */
};

static uint16_t slot_at(unsigned number, unsigned byte)
{
    return (uint16_t)(byte * SLOT_STRIDE + number);
}

static uint16_t readers_of(uint16_t slot)
{
    return slot + VALUE_SLOTS;
}

static bool is_temporary(uint16_t slot)
{
    return slot % SLOT_STRIDE >= FIRST_TEMPORARY;
}

static uint64_t register_bit(unsigned number)
{
    return number < DIVISIBLE_REGISTERS ? (uint64_t)1 << number : 0;
}

/* The slot that holds a byte. */
static uint16_t slot_of(const struct renamer *renamer, unsigned number, unsigned byte)
{
    uint32_t starts = (renamer->cuts[number] | 1) & low_mask(byte + 1);
    return slot_at(number, 31 - __builtin_clz(starts));
}

static void add_slot(struct renamer *renamer, slot_list *list, uint16_t slot)
{
    array_each(present, list)
        if (*present == slot)
            return;
    array_push(renamer->scratch, list, slot);
}

static void add_slots(struct renamer *renamer, slot_list *list, struct operand operand)
{
    uint32_t firsts = operand.bytes & (renamer->cuts[operand.number] | ~(operand.bytes << 1));
    for (; firsts; firsts &= firsts - 1)
        add_slot(renamer, list, slot_of(renamer, operand.number, __builtin_ctz(firsts)));
}

static void add_draft(struct renamer *renamer, struct draft draft)
{
    array_push(renamer->scratch, &renamer->drafts, draft);
    array_each(target, &draft.targets)
        if (*target < VALUE_SLOTS)
            renamer->writers[*target] = (uint32_t)renamer->drafts.count;
}

static void add_copy(struct renamer *renamer, uint16_t target, uint16_t source, uint16_t other)
{
    struct draft copy = {.step.kind = OPERATION_COPY};
    add_slot(renamer, &copy.sources, source);
    add_slot(renamer, &copy.sources, other);
    add_slot(renamer, &copy.targets, target);
    add_draft(renamer, copy);
}

static void observe(struct renamer *renamer, unsigned number)
{
    renamer->observed |= register_bit(number) & ~renamer->replaced;
}

/* Starts a slot wherever the operand's bytes begin or end. */
static void divide(struct renamer *renamer, struct operand operand)
{
    uint32_t wanted = (operand.bytes ^ operand.bytes << 1) & ~1U;
    if (wanted)
        observe(renamer, operand.number);
    for (wanted &= ~renamer->cuts[operand.number]; wanted; wanted &= wanted - 1) {
        unsigned byte = __builtin_ctz(wanted);
        uint16_t old = slot_of(renamer, operand.number, byte), new = slot_at(operand.number, byte);
        uint32_t writer = renamer->writers[old];
        if (writer && !renamer->edges) {
            add_slot(renamer, &renamer->drafts.items[writer - 1].targets, new);
            renamer->writers[new] = writer;
        } else {
            add_copy(renamer, new, old, SLOT_ZERO);
        }
        if (renamer->edges & EDGES_WAR)
            add_copy(renamer, readers_of(new), readers_of(old), SLOT_ZERO);
        renamer->cuts[operand.number] |= 1U << byte;
        renamer->replaced |= register_bit(operand.number);
    }
}

static void add_false_sources(struct renamer *renamer, struct draft *draft, struct operand target)
{
    slot_list overwritten = {0};
    observe(renamer, target.number);
    add_slots(renamer, &overwritten, target);
    array_each(slot, &overwritten) {
        if (renamer->edges & EDGES_WAW && !is_temporary(*slot))
            add_slot(renamer, &draft->sources, *slot);
        if (renamer->edges & EDGES_WAR && !is_temporary(*slot))
            add_slot(renamer, &draft->sources, readers_of(*slot));
    }
}

static void add_target(struct renamer *renamer, struct draft *draft, struct operand target)
{
    if (renamer->edges && draft->step.kind != OPERATION_COPY)
        add_false_sources(renamer, draft, target);
    renamer->cuts[target.number] &= ~(target.bytes & target.bytes << 1);
    renamer->replaced |= register_bit(target.number);
    add_slots(renamer, &draft->targets, target);
}

/* A slot's readers are those since its last write. */
static void track_readers(struct renamer *renamer, const slot_list *read, const slot_list *written)
{
    array_each(slot, read)
        if (!is_temporary(*slot))
            add_copy(renamer, readers_of(*slot), readers_of(*slot), SLOT_RESULT);
    array_each(slot, written)
        if (!is_temporary(*slot))
            add_copy(renamer, readers_of(*slot), SLOT_ZERO, SLOT_ZERO);
}

static void rename_operation(struct renamer *renamer, const struct operation *operation,
                             struct step step)
{
    const struct operands *sources = &operation->sources, *targets = &operation->targets;
    bool is_vertex = operation->kind != OPERATION_COPY, has_war = renamer->edges & EDGES_WAR;
    struct draft draft = {step};
    for (unsigned i = 0; i < targets->count; i++)
        divide(renamer, targets->items[i]);
    for (unsigned i = 0; has_war && i < sources->count; i++)
        divide(renamer, sources->items[i]);
    for (unsigned i = 0; i < sources->count; i++) {
        observe(renamer, sources->items[i].number);
        add_slots(renamer, &draft.sources, sources->items[i]);
    }
    slot_list read = {0};
    for (size_t i = 0; has_war && is_vertex && i < draft.sources.count; i++)
        add_slot(renamer, &read, draft.sources.items[i]);
    for (unsigned i = 0; i < targets->count; i++)
        add_target(renamer, &draft, targets->items[i]);
    if (has_war && is_vertex)
        add_slot(renamer, &draft.targets, SLOT_RESULT);
    if (renamer->edges & EDGES_CONTROL && is_vertex)
        add_slot(renamer, &draft.sources, SLOT_CONTROL);
    if (renamer->edges & EDGES_CONTROL && operation->kind == OPERATION_CONTROL)
        add_slot(renamer, &draft.targets, SLOT_CONTROL);
    add_draft(renamer, draft);
    if (has_war)
        track_readers(renamer, &read, &draft.targets);
}

static enum unit unit_of(const struct instruction *instruction, const struct operation *operation)
{
    if (operation->kind == OPERATION_LOAD || operation->kind == OPERATION_STORE)
        return instruction->traits & TRAIT_ATOMIC ? UNIT_ATOMIC : UNIT_MEMORY;
    if (operation->kind != OPERATION_COMPUTE)
        return UNIT_ANY;
    /* Cores have more units for the simple operations than they can keep busy, unless those are
     * long. */
    bool is_long =
        instruction->vector_bytes > REGISTER_BYTES ||
        (instruction->vector_bytes == REGISTER_BYTES && operation->latency > LATENCY_SIMPLE);
    return instruction->traits & TRAIT_PREFETCH   ? UNIT_PREFETCH
           : operation->latency == LATENCY_DIVIDE ? UNIT_DIVIDER
           : is_long                              ? UNIT_VECTOR
                                                  : UNIT_ANY;
}

static void rename_instructions(struct renamer *renamer, const struct block *block, decoder *decode)
{
    struct instruction instruction;
    for (struct block_reader reader = block_reader(block, decode);
         block_read(&reader, &instruction);) {
        /* An instruction takes one place in the window. A string instruction takes none for each
         * round, as it really moves whole lines. */
        bool issues = !(instruction.traits & TRAIT_REPEATED);
        for (unsigned i = 0; i < instruction.operation_count; i++) {
            const struct operation *operation = &instruction.operations[i];
            bool is_vertex = operation->kind != OPERATION_COPY;
            struct step step = {.kind = operation->kind,
                                .latency = operation->latency,
                                .unit = unit_of(&instruction, operation),
                                .vector_bytes = (uint16_t)instruction.vector_bytes,
                                .issue_slots = issues && is_vertex,
                                .instruction = (uint16_t)(reader.next - 1),
                                .site = block->sites[reader.next - 1]};
            issues &= !is_vertex;
            rename_operation(renamer, operation, step);
        }
    }
}

static bool outlives_block(const struct renamer *renamer, uint16_t slot)
{
    unsigned number = slot % SLOT_STRIDE, byte = slot % VALUE_SLOTS / SLOT_STRIDE;
    return slot_is_lasting(slot) && (!byte || renamer->cuts[number] >> byte & 1);
}

static void drop_dead_targets(struct renamer *renamer)
{
    enum { UNSEEN, LIVE, DEAD };
    uint8_t states[SLOT_COUNT] = {UNSEEN};
    for (size_t i = renamer->drafts.count; i-- > 0;) {
        struct draft *draft = &renamer->drafts.items[i];
        size_t kept = 0;
        array_each(target, &draft->targets) {
            uint16_t slot = *target;
            if (states[slot] == UNSEEN ? outlives_block(renamer, slot) : states[slot] == LIVE)
                draft->targets.items[kept++] = slot;
            states[slot] = DEAD;
        }
        draft->targets.count = kept;
        if (kept || draft->step.kind != OPERATION_COPY)
            array_each(source, &draft->sources)
                states[*source] = LIVE;
    }
}

typedef ARRAY(struct step) step_list;

/* Takes slots from the ends of the lists. */
static struct step fill_step(struct step step, slot_list *sources, slot_list *targets)
{
    for (unsigned i = 0; i < STEP_SOURCES; i++)
        step.sources[i] = SLOT_SCALE * (sources->count ? array_pop(sources) : SLOT_ZERO);
    for (unsigned i = 0; i < STEP_TARGETS; i++)
        step.targets[i] = SLOT_SCALE * (targets->count ? array_pop(targets) : SLOT_SINK);
    return step;
}

/* A result that went through its slot would take several times as long to reach the next step. */
static void add_step(struct arena *scratch, step_list *steps, struct step step)
{
    const uint16_t *at_hand = steps->count ? array_last(steps).targets : NULL;
    unsigned kept = 0;
    for (unsigned i = 0; i < STEP_SOURCES; i++) {
        uint16_t source = step.sources[i];
        step.sources[i] = SLOT_SCALE * SLOT_ZERO;
        if (at_hand && (source == at_hand[0] || source == at_hand[1]))
            step.follows_last = true;
        else if (source != SLOT_SCALE * SLOT_ZERO)
            step.sources[kept++] = source;
    }
    array_push(scratch, steps, step);
}

/* Surplus sources are joined by copies before the step, and surplus targets copied after it. */
static void emit(struct arena *scratch, struct draft *draft, step_list *steps)
{
    const struct step copy = {.kind = OPERATION_COPY};
    if (draft->step.kind == OPERATION_COPY && !draft->targets.count)
        return;
    while (draft->sources.count > STEP_SOURCES) {
        slot_list joined = {&(uint16_t){SLOT_JOINED}, 1};
        add_step(scratch, steps, fill_step(copy, &draft->sources, &joined));
        array_push(scratch, &draft->sources, SLOT_JOINED);
    }
    struct step step = fill_step(draft->step, &draft->sources, &draft->targets);
    add_step(scratch, steps, step);
    while (draft->targets.count) {
        slot_list result = {&(uint16_t){step.targets[0] / SLOT_SCALE}, 1};
        add_step(scratch, steps, fill_step(copy, &result, &draft->targets));
    }
}

static struct partial_layout describe(struct arena *arena, uint64_t registers, const uint32_t *cuts)
{
    struct division divisions[DIVISIBLE_REGISTERS];
    struct partial_layout layout = {registers};
    size_t count = 0;
    for (unsigned number = 0; number < DIVISIBLE_REGISTERS; number++) {
        if (registers & register_bit(number) && cuts[number]) {
            layout.divided |= register_bit(number);
            divisions[count++] = (struct division){number, cuts[number]};
        }
    }
    layout.first = arena_copy(arena, divisions, count, sizeof *divisions);
    layout.end = layout.first + count;
    return layout;
}

static struct version *compile(struct arena *arena, const struct block *block, decoder *decode,
                               unsigned edges, const struct layout *layout)
{
    struct renamer renamer = {arena_create(), edges};
    uint32_t first_cuts[DIVISIBLE_REGISTERS];
    for (unsigned number = 0; number < DIVISIBLE_REGISTERS; number++)
        first_cuts[number] = layout->divided & register_bit(number) ? layout->cuts[number] : 0;
    memcpy(renamer.cuts, first_cuts, sizeof first_cuts);
    rename_instructions(&renamer, block, decode);
    drop_dead_targets(&renamer);
    step_list steps = {0};
    array_each(draft, &renamer.drafts)
        emit(renamer.scratch, draft, &steps);

    struct version *version = arena_new(arena, struct version);
    array_push(renamer.scratch, &steps, (struct step){0});
    version->steps.first = arena_copy(arena, steps.items, steps.count, sizeof *steps.items);
    version->steps.end = version->steps.first + steps.count - 1;
    version->needs = describe(arena, renamer.observed, first_cuts);
    for (unsigned number = 0; number < DIVISIBLE_REGISTERS; number++)
        if (renamer.observed & register_bit(number) && renamer.cuts[number] == first_cuts[number])
            renamer.replaced &= ~register_bit(number);
    version->leaves = describe(arena, renamer.replaced, renamer.cuts);
    arena_destroy(renamer.scratch);
    return version;
}

struct version *profile_version_find(struct arena *arena, struct block *block, decoder *decode,
                                     unsigned edges, const struct layout *layout)
{
    struct version **link = &block->versions[edges];
    while (*link && !version_fits(*link, layout))
        link = &(*link)->next;
    struct version *version = *link ? *link : compile(arena, block, decode, edges, layout);
    *link = version->next;
    version->next = block->versions[edges];
    block->versions[edges] = version;
    return version;
}

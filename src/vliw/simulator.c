/* The simulator's loop. A slot reads at once, and queues each word that it writes for the cycle in
 * which it lands; so every slot of a bundle sees old values, whatever the latencies.
 *
 * The whole loop is inlined into one function. Each access checks its range there, and all that is
 * rare is in simulator_faults.c.
 */
#include "vliw/simulator_state.h"

#include "base/control.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#define INLINE inline __attribute__((always_inline))

enum { SURPLUS_SLOT = UINT16_MAX }; /* one more than its engine has */
enum { CYCLES_BETWEEN_POLLS = 4096 };

/* What the slot being executed needs at hand. A local, so that it can stay in registers. */
struct step {
    struct vliw_simulator *simulator;
    uint32_t *cells;
    uint32_t scratch_words, slot;
    int lanes;
    struct write *next_write;
};

static INLINE uint32_t scratch_cell(const struct step *step, int64_t address)
{
    return (uint64_t)address < step->scratch_words
               ? (uint32_t)address
               : vliw_stray_cell(step->simulator, step->slot, address);
}

static INLINE uint32_t get(const struct step *step, int64_t address)
{
    return step->cells[scratch_cell(step, address)];
}

static INLINE void put_cell(struct step *step, uint32_t cell, uint32_t value)
{
    *step->next_write++ = (struct write){cell, value, step->slot};
}

static INLINE void put(struct step *step, int64_t address, uint32_t value)
{
    put_cell(step, scratch_cell(step, address), value);
}

/* Whether `count` words from the address in a scratch word lie in memory; and their first cell. */
static INLINE bool find_memory(const struct step *step, int64_t holder, int count, uint32_t *cell)
{
    struct vliw_simulator *simulator = step->simulator;
    uint64_t address = simulator->address = get(step, holder);
    size_t words = simulator->run->memory_words;
    *cell = step->scratch_words + (uint32_t)address;
    if (address + (uint64_t)count <= words)
        return true;
    vliw_fault(simulator, step->slot,
               "memory address %" PRIu64 " is outside the %zu words of memory",
               address > words ? address : words, words);
    return false;
}

static INLINE void load(struct step *step, int64_t destination, int64_t holder, int count)
{
    uint32_t cell;
    if (find_memory(step, holder, count, &cell))
        for (int lane = 0; lane < count; lane++)
            put(step, destination + lane, step->cells[cell + lane]);
}

static INLINE void store(struct step *step, int64_t holder, int64_t source, int count)
{
    uint32_t cell;
    if (find_memory(step, holder, count, &cell))
        for (int lane = 0; lane < count; lane++)
            put_cell(step, cell + lane, get(step, source + lane));
}

static INLINE void arithmetic(struct step *step, enum vliw_opcode scalar, const int32_t *operands,
                              int count)
{
    int64_t destination = operands[0], left = operands[1], right = operands[2];
    for (int lane = 0; lane < count; lane++) {
        uint32_t first = get(step, left + lane), second = get(step, right + lane);
        if (vliw_divides(scalar) && second == 0)
            vliw_fault(step->simulator, step->slot,
                       count > 1 ? "division by zero in lane %d" : "division by zero", lane);
        else
            put(step, destination + lane, vliw_evaluate(scalar, first, second));
    }
}

static INLINE void multiply_add(struct step *step, const int32_t *operands)
{
    for (int64_t lane = 0; lane < step->lanes; lane++) {
        uint32_t left = get(step, operands[1] + lane), right = get(step, operands[2] + lane);
        put(step, operands[0] + lane, left * right + get(step, operands[3] + lane));
    }
}

static INLINE void choose(struct step *step, const int32_t *operands, int count)
{
    for (int64_t lane = 0; lane < count; lane++) {
        /* An index, not a branch: conditions are often random. */
        int chosen = get(step, operands[1] + lane) ? 2 : 3;
        put(step, operands[0] + lane, get(step, operands[chosen] + lane));
    }
}

static INLINE void broadcast(struct step *step, int64_t destination, uint32_t value)
{
    for (int lane = 0; lane < step->lanes; lane++)
        put(step, destination + lane, value);
}

static INLINE void jump(const struct step *step, int64_t target)
{
    if (target < 0)
        vliw_check_negative_jump(step->simulator, step->slot, target);
    step->simulator->next_bundle = target;
}

static INLINE void control(struct step *step, const struct vliw_slot *slot, int64_t following)
{
    const int32_t *operands = slot->operands;
    if (slot->opcode == VLIW_JUMP)
        jump(step, operands[0]);
    else if (slot->opcode == VLIW_JUMP_IF && get(step, operands[0]))
        jump(step, operands[1]);
    else if (slot->opcode == VLIW_JUMP_IF_BY && get(step, operands[0]))
        jump(step, following + operands[1]);
    else if (slot->opcode == VLIW_JUMP_INDIRECT)
        jump(step, get(step, operands[0]));
    else if (slot->opcode == VLIW_HALT)
        step->simulator->halted = true;
    else if (slot->opcode == VLIW_TRACE_WRITE)
        scratch_cell(step, operands[0]);
}

/* A case for each opcode, so that the choice of operation is made outside the loop over lanes. */
#define ARITHMETIC_CASES(name)                                \
    case VLIW_##name:                                         \
        arithmetic(step, VLIW_##name, operands, 1);           \
        break;                                                \
    case VLIW_VECTOR_##name:                                  \
        arithmetic(step, VLIW_##name, operands, step->lanes); \
        break

static INLINE void execute(struct step *step, const struct vliw_slot *slot, int64_t following)
{
    const int32_t *operands = slot->operands;
    switch (slot->opcode) {
        ARITHMETIC_CASES(ADD);
        ARITHMETIC_CASES(SUBTRACT);
        ARITHMETIC_CASES(MULTIPLY);
        ARITHMETIC_CASES(DIVIDE);
        ARITHMETIC_CASES(DIVIDE_UP);
        ARITHMETIC_CASES(REMAINDER);
        ARITHMETIC_CASES(XOR);
        ARITHMETIC_CASES(AND);
        ARITHMETIC_CASES(OR);
        ARITHMETIC_CASES(SHIFT_LEFT);
        ARITHMETIC_CASES(SHIFT_RIGHT);
        ARITHMETIC_CASES(LESS);
        ARITHMETIC_CASES(EQUAL);
    case VLIW_BROADCAST:
        broadcast(step, operands[0], get(step, operands[1]));
        break;
    case VLIW_MULTIPLY_ADD:
        multiply_add(step, operands);
        break;
    case VLIW_CONST:
        put(step, operands[0], (uint32_t)operands[1]);
        break;
    case VLIW_LOAD:
        load(step, operands[0], operands[1], 1);
        break;
    case VLIW_LOAD_OFFSET:
        load(step, (int64_t)operands[0] + operands[2], (int64_t)operands[1] + operands[2], 1);
        break;
    case VLIW_VECTOR_LOAD:
        load(step, operands[0], operands[1], step->lanes);
        break;
    case VLIW_STORE:
        store(step, operands[0], operands[1], 1);
        break;
    case VLIW_VECTOR_STORE:
        store(step, operands[0], operands[1], step->lanes);
        break;
    case VLIW_SELECT:
        choose(step, operands, 1);
        break;
    case VLIW_VECTOR_SELECT:
        choose(step, operands, step->lanes);
        break;
    case VLIW_ADD_IMMEDIATE:
        put(step, operands[0], get(step, operands[1]) + (uint32_t)operands[2]);
        break;
    case VLIW_CORE_ID:
        put(step, operands[0], 0);
        break;
    default:
        control(step, slot, following);
    }
}

/* Moves a slow slot's writes to the cycle in which they land. */
static void postpone(struct vliw_simulator *simulator, uint32_t slot, const struct write *write,
                     const struct write *end)
{
    if (simulator->delays[slot] == SURPLUS_SLOT) {
        vliw_fault_surplus_slot(simulator, slot);
        return;
    }
    int64_t cycle = simulator->run->cycles + simulator->delays[slot];
    simulator->last_landing = cycle > simulator->last_landing ? cycle : simulator->last_landing;
    struct landing *landing = &simulator->landings[(size_t)cycle & simulator->ring_mask];
    for (; write < end; write++)
        array_push(simulator->arena, &landing->writes, *write);
}

static INLINE void land(struct vliw_simulator *simulator, const struct write *write,
                        const struct write *end)
{
    uint32_t *cells = simulator->cells.items, seen_from = (uint32_t)simulator->run->cycles + 1;
    struct last_write *last_writes = simulator->last_writes.items;
    for (; write < end; write++) {
        uint32_t cell = write->cell;
        if (last_writes[cell].seen_from == seen_from)
            vliw_warn_of_double_write(simulator, write);
        last_writes[cell].seen_from = seen_from;
        last_writes[cell].slot = write->slot;
        cells[cell] = write->value;
    }
}

static void land_postponed(struct vliw_simulator *simulator)
{
    size_t index = (size_t)simulator->run->cycles & simulator->ring_mask;
    struct landing *landing = &simulator->landings[index];
    if (landing->writes.count > 0)
        land(simulator, landing->writes.items, landing->writes.items + landing->writes.count);
    landing->writes.count = 0;
}

/* Counts a visit. Returns whether the trace also has room for the bundle's events. */
static bool begin_tracing(struct vliw_simulator *simulator, size_t index)
{
    struct vliw_trace *trace = simulator->run->trace;
    size_t slot_count = simulator->program->bundles.items[index].slot_count;
    trace->bundle_visits[index]++;
    trace->is_cut = trace->is_cut || trace->events.count + slot_count > trace->most_events ||
                    simulator->run->cycles >= (int64_t)trace->most_events;
    if (!trace->is_cut)
        trace->cycles = simulator->run->cycles + 1;
    return !trace->is_cut;
}

static void trace_slot(const struct vliw_simulator *simulator, uint32_t slot)
{
    struct vliw_trace *trace = simulator->run->trace;
    array_push(trace->arena, &trace->events,
               (struct vliw_event){slot, simulator->run->cycles, simulator->address});
}

static INLINE void run_bundle(struct step *step, const struct vliw_bundle *bundle, bool traced)
{
    struct vliw_simulator *simulator = step->simulator;
    const struct vliw_slot *slots = simulator->program->slots.items;
    int64_t following = simulator->next_bundle;
    uint32_t end = bundle->first_slot + bundle->slot_count;
    step->next_write = simulator->issued;
    for (step->slot = bundle->first_slot; step->slot < end; step->slot++) {
        struct write *first_write = step->next_write;
        execute(step, &slots[step->slot], following);
        if (simulator->delays[step->slot] != 0) {
            postpone(simulator, step->slot, first_write, step->next_write);
            step->next_write = first_write;
        }
        if (traced)
            trace_slot(simulator, step->slot);
        if (simulator->faulted)
            return;
    }
    if (simulator->run->cycles <= simulator->last_landing)
        land_postponed(simulator);
    land(simulator, simulator->issued, step->next_write);
    simulator->run->cycles++;
}

static void run_to_end(struct vliw_simulator *simulator)
{
    const struct vliw_program *program = simulator->program;
    struct vliw_run *run = simulator->run;
    struct step step = {simulator, simulator->cells.items, (uint32_t)program->machine.scratch_words,
                        .lanes = program->machine.lanes};
    int64_t count = (int64_t)program->bundles.count;
    int64_t limit = run->cycle_limit ? run->cycle_limit : VLIW_DEFAULT_CYCLE_LIMIT;
    while (simulator->next_bundle < count && !simulator->faulted && !simulator->halted) {
        int64_t index = simulator->next_bundle++;
        index += index < 0 ? count : 0;
        const struct vliw_bundle *bundle = &program->bundles.items[index];
        if (bundle->is_free)
            continue;
        if (run->cycles == limit)
            vliw_stop_at_limit(simulator, (uint32_t)index, limit);
        else if (run->cycles % CYCLES_BETWEEN_POLLS == 0 && control_cancelled(run->control))
            vliw_stop_as_cancelled(simulator);
        else
            run_bundle(&step, bundle, run->trace && begin_tracing(simulator, (size_t)index));
    }
    for (; !simulator->faulted && run->cycles <= simulator->last_landing; run->cycles++)
        land_postponed(simulator);
}

static void reset(struct vliw_simulator *simulator, struct vliw_run *run, makespan_error *error)
{
    const struct vliw_program *program = simulator->program;
    size_t cell_count = (size_t)program->machine.scratch_words + run->memory_words;
    array_reserve(simulator->arena, &simulator->cells, cell_count);
    array_reserve(simulator->arena, &simulator->last_writes, cell_count);
    memset(simulator->cells.items, 0, (size_t)program->machine.scratch_words * sizeof(uint32_t));
    memset(simulator->last_writes.items, 0, cell_count * sizeof(struct last_write));
    memset(simulator->warned, 0, program->slots.count);
    for (size_t i = 0; i <= simulator->ring_mask; i++)
        simulator->landings[i].writes.count = 0;
    simulator->run = run;
    simulator->error = error;
    simulator->next_bundle = 0;
    simulator->last_landing = -1;
    simulator->faulted = simulator->halted = false;
    run->cycles = 0;
    run->was_cancelled = false;
    run->warning_count = 0;
    run->warnings = simulator->warnings;
    if (run->trace) {
        *run->trace = (struct vliw_trace){run->trace->arena, run->trace->most_events};
        run->trace->bundle_visits = arena_array(run->trace->arena, int64_t, program->bundles.count);
    }
}

bool vliw_simulate(struct vliw_simulator *simulator, struct vliw_run *run, makespan_error *error)
{
    assert(run->cycle_limit <= MAKESPAN_MOST_CYCLES);
    reset(simulator, run, error);
    uint32_t *memory = simulator->cells.items + simulator->program->machine.scratch_words;
    size_t bytes = run->memory_words * sizeof *memory;
    if (bytes)
        memcpy(memory, run->memory, bytes);
    run_to_end(simulator);
    if (bytes)
        memcpy(run->memory, memory, bytes);
    return !simulator->faulted;
}

static uint16_t *find_delays(struct arena *arena, const struct vliw_program *program)
{
    uint16_t *delays = arena_array(arena, uint16_t, program->slots.count);
    for (size_t i = 0; i < program->slots.count; i++) {
        const struct vliw_slot *slot = &program->slots.items[i];
        bool fits = slot->position < (uint32_t)program->machine.engines[slot->engine].slots;
        delays[i] = fits ? vliw_slot_latency(&program->machine, slot) - 1 : SURPLUS_SLOT;
    }
    return delays;
}

struct vliw_simulator *vliw_simulator_create(const struct vliw_program *program)
{
    const struct vliw_machine *machine = &program->machine;
    size_t ring_size = 1, most_slots = 1; /* a surplus slot is executed before it is noticed */
    while (ring_size < (size_t)vliw_longest_latency(machine))
        ring_size *= 2;
    for (int engine = 0; engine < machine->engine_count; engine++)
        most_slots += (size_t)machine->engines[engine].slots;
    struct arena *arena = arena_create();
    struct vliw_simulator *simulator = arena_new(arena, struct vliw_simulator);
    *simulator = (struct vliw_simulator){
        .arena = arena,
        .program = program,
        .delays = find_delays(arena, program),
        .issued = arena_array(arena, struct write, most_slots * (size_t)machine->lanes),
        .landings = arena_array(arena, struct landing, ring_size),
        .ring_mask = ring_size - 1,
        .warned = arena_array(arena, uint8_t, program->slots.count),
    };
    return simulator;
}

void vliw_simulator_destroy(struct vliw_simulator *simulator)
{
    if (simulator)
        arena_destroy(simulator->arena);
}

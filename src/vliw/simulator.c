/* The simulator. A slot reads at once, and queues each word that it writes for the cycle in which
 * it lands; so every slot of a bundle sees old values, whatever the latencies.
 *
 * Scratch and memory are one array of cells. Each access checks its range inline, and all that is
 * rare (faults, warnings, negative addresses) is in cold functions.
 */
#include "vliw/simulator.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define COLD __attribute__((cold, noinline))
#define INLINE inline __attribute__((always_inline))

struct write {
    uint32_t cell, value, slot;
};

struct landing {
    ARRAY(struct write) writes;
};

struct vliw_simulator {
    struct arena *arena;
    const struct vliw_program *program;
    struct landing *landings; /* a ring, by cycle */
    size_t ring_mask;
    ARRAY(uint32_t) cells;      /* scratch, then memory */
    ARRAY(uint32_t) written_in; /* for each cell, 1 + the cycle of its last write, modulo 2^32 */
    uint8_t *warned;            /* for each slot, a bit for each kind of warning */
    struct vliw_warning warnings[VLIW_MOST_WARNINGS];

    /* The present run. */
    struct vliw_run *run;
    makespan_error *error;
    int64_t next_bundle, last_landing;
    uint32_t slot, address; /* being executed, and its last memory address */
    bool faulted, halted;
};

/* What the slot being executed needs at hand. A local, so that it can stay in registers. */
struct step {
    struct vliw_simulator *simulator;
    const uint32_t *cells;
    uint32_t scratch_words, slot;
    int lanes;
    struct write *next_write;
};

static struct place place_of(const struct vliw_program *program, uint32_t bundle)
{
    const struct vliw_bundle *found = &program->bundles.items[bundle];
    return (struct place){program->file, found->line, found->column};
}

/* "bundle 3, alu slot 0 (+ 4 0 8)" */
static const char *describe(struct arena *arena, const struct vliw_program *program, uint32_t index)
{
    const struct vliw_slot *slot = &program->slots.items[index];
    return arena_format(arena, "bundle %u, %s slot %u (%s)", vliw_bundle_of(program, index),
                        program->machine.engines[slot->engine].name, slot->position,
                        vliw_slot_text(arena, &program->machine, slot));
}

COLD PRINTF_LIKE(2) static void fault(struct vliw_simulator *simulator, const char *format, ...)
{
    if (simulator->faulted)
        return;
    const struct vliw_program *program = simulator->program;
    struct arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    error_set(simulator->error, MAKESPAN_FAULT,
              place_of(program, vliw_bundle_of(program, simulator->slot)), "%s: %s",
              describe(arena, program, simulator->slot), arena_vformat(arena, format, arguments));
    va_end(arguments);
    arena_destroy(arena);
    simulator->faulted = true;
}

/* Counts a warning once for each slot. Returns whether it is to be worded and kept. */
static bool is_new_warning(struct vliw_simulator *simulator, enum vliw_warning_kind kind,
                           uint32_t slot)
{
    if (simulator->warned[slot] >> kind & 1)
        return false;
    simulator->warned[slot] |= 1U << kind;
    return simulator->run->warning_count++ < VLIW_MOST_WARNINGS;
}

PRINTF_LIKE(4)
static void word_warning(struct vliw_simulator *simulator, enum vliw_warning_kind kind,
                         uint32_t slot, const char *format, ...)
{
    const struct vliw_program *program = simulator->program;
    struct vliw_warning *warning = &simulator->warnings[simulator->run->warning_count - 1];
    *warning = (struct vliw_warning){kind, place_of(program, vliw_bundle_of(program, slot))};
    struct arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    snprintf(warning->message, sizeof warning->message, "%s: %s", describe(arena, program, slot),
             arena_vformat(arena, format, arguments));
    va_end(arguments);
    arena_destroy(arena);
}

COLD static void warn_of_double_write(struct vliw_simulator *simulator,
                                      const struct landing *landing, const struct write *later)
{
    const struct write *earlier = later;
    /* None is found where the stamp is from 2^32 cycles ago. */
    while (earlier > landing->writes.items && (earlier == later || earlier->cell != later->cell))
        earlier--;
    if (earlier == later || earlier->cell != later->cell ||
        !is_new_warning(simulator, VLIW_DOUBLE_WRITE, later->slot))
        return;
    uint32_t scratch_words = (uint32_t)simulator->program->machine.scratch_words;
    bool in_memory = later->cell >= scratch_words;
    struct arena *arena = arena_create();
    word_warning(simulator, VLIW_DOUBLE_WRITE, later->slot,
                 "two writes to %s word %u land in one cycle; this one wins over %s",
                 in_memory ? "memory" : "scratch", later->cell - (in_memory ? scratch_words : 0),
                 describe(arena, simulator->program, earlier->slot));
    arena_destroy(arena);
}

/* After a fault it gives cell 0, so that the slot can finish harmlessly. */
COLD static uint32_t stray_scratch_cell(struct vliw_simulator *simulator, int64_t address)
{
    int words = simulator->program->machine.scratch_words;
    if (address >= words || address < -words) {
        fault(simulator, "scratch address %" PRId64 " is outside the %d words of scratch", address,
              words);
        return 0;
    }
    if (is_new_warning(simulator, VLIW_NEGATIVE_ADDRESS, simulator->slot))
        word_warning(simulator, VLIW_NEGATIVE_ADDRESS, simulator->slot,
                     "scratch address %" PRId64 " counts from the end, so it is word %" PRId64,
                     address, address + words);
    return (uint32_t)(address + words);
}

static INLINE uint32_t scratch_cell(const struct step *step, int64_t address)
{
    return (uint64_t)address < step->scratch_words ? (uint32_t)address
                                                   : stray_scratch_cell(step->simulator, address);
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
    fault(simulator, "memory address %" PRIu64 " is outside the %zu words of memory",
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
            fault(step->simulator, count > 1 ? "division by zero in lane %d" : "division by zero",
                  lane);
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

static void jump(struct vliw_simulator *simulator, int64_t target)
{
    int64_t count = (int64_t)simulator->program->bundles.count;
    if (target < -count)
        fault(simulator, "it jumps to bundle %" PRId64 ", before the start of the program", target);
    else if (target < 0 && is_new_warning(simulator, VLIW_NEGATIVE_JUMP, simulator->slot))
        word_warning(simulator, VLIW_NEGATIVE_JUMP, simulator->slot,
                     "the target %" PRId64 " counts from the end, so it is bundle %" PRId64, target,
                     target + count);
    simulator->next_bundle = target;
}

static INLINE void control(struct step *step, const struct vliw_slot *slot, int64_t following)
{
    const int32_t *operands = slot->operands;
    if (slot->opcode == VLIW_JUMP)
        jump(step->simulator, operands[0]);
    else if (slot->opcode == VLIW_JUMP_IF && get(step, operands[0]))
        jump(step->simulator, operands[1]);
    else if (slot->opcode == VLIW_JUMP_IF_BY && get(step, operands[0]))
        jump(step->simulator, following + operands[1]);
    else if (slot->opcode == VLIW_JUMP_INDIRECT)
        jump(step->simulator, get(step, operands[0]));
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

static INLINE void issue(struct vliw_simulator *simulator, struct step *step, int64_t following)
{
    const struct vliw_slot *slot = &simulator->program->slots.items[step->slot];
    const struct vliw_engine *engine = &simulator->program->machine.engines[slot->engine];
    simulator->slot = step->slot;
    if (slot->position >= (uint32_t)engine->slots)
        fault(simulator, "the %s engine has only %d slot%s", engine->name, engine->slots,
              engine->slots == 1 ? "" : "s");
    int64_t cycle = simulator->run->cycles + engine->latency[slot->opcode] - 1;
    simulator->last_landing = cycle > simulator->last_landing ? cycle : simulator->last_landing;
    struct landing *landing = &simulator->landings[(size_t)cycle & simulator->ring_mask];
    array_reserve(simulator->arena, &landing->writes, landing->writes.count + VLIW_MOST_LANES);
    step->next_write = landing->writes.items + landing->writes.count;
    execute(step, slot, following);
    landing->writes.count = (size_t)(step->next_write - landing->writes.items);
}

static INLINE void end_cycle(struct vliw_simulator *simulator)
{
    int64_t cycle = simulator->run->cycles++;
    struct landing *landing = &simulator->landings[(size_t)cycle & simulator->ring_mask];
    uint32_t *cells = simulator->cells.items, *written_in = simulator->written_in.items;
    uint32_t stamp = (uint32_t)cycle + 1;
    for (size_t i = 0, count = landing->writes.count; i < count; i++) {
        struct write write = landing->writes.items[i];
        if (written_in[write.cell] == stamp)
            warn_of_double_write(simulator, landing, &landing->writes.items[i]);
        written_in[write.cell] = stamp;
        cells[write.cell] = write.value;
    }
    landing->writes.count = 0;
}

/* Counts a visit. Returns whether the trace also has room for the bundle's events. */
static bool begin_tracing(struct vliw_simulator *simulator, size_t index)
{
    struct vliw_trace *trace = simulator->run->trace;
    size_t slot_count = simulator->program->bundles.items[index].slot_count;
    trace->bundle_visits[index]++;
    trace->is_cut = trace->is_cut || trace->events.count + slot_count > trace->most_events ||
                    simulator->run->cycles >= INT32_MAX - VLIW_MOST_LATENCY;
    if (!trace->is_cut)
        trace->cycles = simulator->run->cycles + 1;
    return !trace->is_cut;
}

static void trace_slot(const struct vliw_simulator *simulator)
{
    struct vliw_trace *trace = simulator->run->trace;
    array_push(trace->arena, &trace->events,
               (struct vliw_event){simulator->slot, simulator->run->cycles, simulator->address});
}

static void run_bundle(struct vliw_simulator *simulator, size_t index)
{
    const struct vliw_program *program = simulator->program;
    const struct vliw_bundle *bundle = &program->bundles.items[index];
    struct step step = {simulator, simulator->cells.items, (uint32_t)program->machine.scratch_words,
                        bundle->first_slot, program->machine.lanes};
    int64_t following = simulator->next_bundle;
    bool traced = simulator->run->trace && begin_tracing(simulator, index);
    for (uint32_t end = step.slot + bundle->slot_count; step.slot < end; step.slot++) {
        issue(simulator, &step, following);
        if (simulator->faulted)
            return;
        if (traced)
            trace_slot(simulator);
    }
    end_cycle(simulator);
}

static bool stop_at_limit(const struct vliw_simulator *simulator, uint32_t bundle)
{
    struct arena *arena = arena_create();
    error_set(simulator->error, MAKESPAN_UNDECIDED, place_of(simulator->program, bundle),
              "bundle %u: still running at the limit of %s cycles", bundle,
              text_count(arena, simulator->run->cycles));
    error_hint(simulator->error, "if the loop is not endless, raise --max-cycles");
    arena_destroy(arena);
    return false;
}

static bool run_to_end(struct vliw_simulator *simulator)
{
    struct vliw_run *run = simulator->run;
    int64_t count = (int64_t)simulator->program->bundles.count;
    int64_t limit = run->cycle_limit ? run->cycle_limit : VLIW_DEFAULT_CYCLE_LIMIT;
    while (simulator->next_bundle < count && !simulator->halted) {
        int64_t index = simulator->next_bundle++;
        index += index < 0 ? count : 0;
        if (simulator->program->bundles.items[index].is_free)
            continue;
        if (run->cycles >= limit)
            return stop_at_limit(simulator, (uint32_t)index);
        run_bundle(simulator, (size_t)index);
        if (simulator->faulted)
            return false;
    }
    while (run->cycles <= simulator->last_landing)
        end_cycle(simulator);
    return true;
}

static void reset(struct vliw_simulator *simulator, struct vliw_run *run, makespan_error *error)
{
    const struct vliw_program *program = simulator->program;
    size_t cell_count = (size_t)program->machine.scratch_words + run->memory_words;
    array_reserve(simulator->arena, &simulator->cells, cell_count);
    array_reserve(simulator->arena, &simulator->written_in, cell_count);
    memset(simulator->cells.items, 0, (size_t)program->machine.scratch_words * sizeof(uint32_t));
    memset(simulator->written_in.items, 0, cell_count * sizeof(uint32_t));
    memset(simulator->warned, 0, program->slots.count);
    for (size_t i = 0; i <= simulator->ring_mask; i++)
        simulator->landings[i].writes.count = 0;
    simulator->run = run;
    simulator->error = error;
    simulator->next_bundle = 0;
    simulator->last_landing = -1;
    simulator->faulted = simulator->halted = false;
    run->cycles = 0;
    run->warning_count = 0;
    run->warnings = simulator->warnings;
    if (run->trace) {
        *run->trace = (struct vliw_trace){run->trace->arena, run->trace->most_events};
        run->trace->bundle_visits = arena_array(run->trace->arena, int64_t, program->bundles.count);
    }
}

bool vliw_simulate(struct vliw_simulator *simulator, struct vliw_run *run, makespan_error *error)
{
    reset(simulator, run, error);
    uint32_t *memory = simulator->cells.items + simulator->program->machine.scratch_words;
    size_t bytes = run->memory_words * sizeof *memory;
    if (bytes)
        memcpy(memory, run->memory, bytes);
    bool ended = run_to_end(simulator);
    if (bytes)
        memcpy(run->memory, memory, bytes);
    return ended;
}

struct vliw_simulator *vliw_simulator_create(const struct vliw_program *program)
{
    struct arena *arena = arena_create();
    struct vliw_simulator *simulator = arena_new(arena, struct vliw_simulator);
    size_t ring_size = 1;
    while (ring_size < (size_t)vliw_longest_latency(&program->machine))
        ring_size *= 2;
    simulator->arena = arena;
    simulator->program = program;
    simulator->landings = arena_array(arena, struct landing, ring_size);
    simulator->ring_mask = ring_size - 1;
    simulator->warned = arena_array(arena, uint8_t, program->slots.count);
    return simulator;
}

void vliw_simulator_destroy(struct vliw_simulator *simulator)
{
    if (simulator)
        arena_destroy(simulator->arena);
}

/* A slot reads when it issues, and its writes land after its latency, in the order of issue. */
#include "compile/proof/execute.h"

#include <sys/param.h>

enum { WORK_OF_A_SLOT = 40 };

static const enum word_operation OPERATIONS[VLIW_ARITHMETIC_COUNT] = {
    [VLIW_ADD] = WORD_ADD,
    [VLIW_SUBTRACT] = WORD_SUBTRACT,
    [VLIW_MULTIPLY] = WORD_MULTIPLY,
    [VLIW_DIVIDE] = WORD_DIVIDE,
    [VLIW_DIVIDE_UP] = WORD_DIVIDE,
    [VLIW_REMAINDER] = WORD_REMAINDER,
    [VLIW_XOR] = WORD_XOR,
    [VLIW_AND] = WORD_AND,
    [VLIW_OR] = WORD_OR,
    [VLIW_SHIFT_LEFT] = WORD_SHIFT_LEFT,
    [VLIW_SHIFT_RIGHT] = WORD_SHIFT_RIGHT,
    [VLIW_LESS] = WORD_LESS,
    [VLIW_EQUAL] = WORD_EQUAL,
};

struct write {
    wire value;
    wire *word;                 /* of scratch, or else NULL */
    struct wired_access access; /* to memory */
};

struct landing {
    ARRAY(struct write) writes;
};

struct executor {
    struct execution *execution;
    struct circuit *circuit;
    struct arena *arena;
    wire *scratch;
    struct landing *landings, *landing; /* a ring by cycle; that of the present slot */
    int64_t bundle, next_bundle;
    bool is_halted;
};

static void stop(struct executor *executor, enum answer answer, const char *obstacle)
{
    struct execution *execution = executor->execution;
    if (execution->answer != ANSWER_EQUAL)
        return;
    execution->answer = answer;
    if (obstacle)
        execution->obstacle =
            arena_format(executor->arena, "bundle %lld %s", (long long)executor->bundle, obstacle);
}

static wire *scratch_word(struct executor *executor, int64_t address)
{
    int words = executor->execution->program->machine.scratch_words;
    if (address >= -words && address < words)
        return &executor->scratch[address < 0 ? address + words : address];
    stop(executor, ANSWER_UNKNOWN, "names a word outside scratch");
    return executor->scratch;
}

static wire get(struct executor *executor, int64_t address)
{
    return *scratch_word(executor, address);
}

static void put(struct executor *executor, int64_t address, wire value)
{
    array_push(executor->arena, &executor->landing->writes,
               (struct write){value, scratch_word(executor, address)});
}

static enum answer decide_within(struct executor *executor, wire word, uint32_t low, uint32_t high)
{
    struct prover *prover = executor->circuit->prover;
    struct terms *terms = &prover->terms;
    term value = circuit_term(executor->circuit, word);
    if (value == NO_TERM)
        return ANSWER_UNKNOWN;
    term distance = term_affine(terms, value, 1, -low);
    term is_beyond = term_apply(terms, WORD_LESS, term_constant(terms, high - low), distance);
    return goal_decide(prover, executor->execution->replay, is_beyond, term_constant(terms, 0));
}

/* Shows that a wire lies from `low` to `high`, or assumes it of a reference. Gives what it can
 * reach. */
static struct wired_access require(struct executor *executor, wire word, uint32_t low,
                                   uint32_t high, const char *obstacle)
{
    struct circuit *circuit = executor->circuit;
    struct wired_access access = {word, low, high};
    struct range range;
    if (!executor->execution->replay) {
        if (!wired_assume(circuit, &access))
            stop(executor, ANSWER_UNKNOWN, NULL);
    } else if (!circuit_range(circuit, word, &range)) {
        stop(executor, ANSWER_UNKNOWN, NULL);
    } else {
        if (range.low < low || range.high > high) {
            enum answer answer = decide_within(executor, word, low, high);
            if (answer != ANSWER_EQUAL)
                stop(executor, answer, obstacle);
        }
        access.low = MIN(MAX(low, range.low), high);
        access.high = MAX(MIN(high, range.high), access.low);
    }
    return access;
}

static void access_memory(struct executor *executor, const struct vliw_slot *slot, uint32_t width)
{
    struct execution *execution = executor->execution;
    bool loads = vliw_operations[slot->opcode].effect == VLIW_READS_MEMORY;
    int64_t offset = slot->opcode == VLIW_LOAD_OFFSET ? slot->operands[2] : 0;
    int64_t holder = slot->operands[loads] + offset, words = slot->operands[!loads] + offset;
    if (width > execution->memory->count) {
        stop(executor, ANSWER_UNKNOWN, "is wider than memory");
        return;
    }
    struct wired_access found = {get(executor, holder), 0, execution->memory->count - width};
    if (loads)
        wired_find_values(execution->memory, &found, width > 1);
    struct wired_access access =
        found.values ? found
                     : require(executor, found.address, found.low, found.high,
                               "has an address that was not shown to lie in memory");
    if (execution->needs_bounds && access.low == 0 &&
        access.high == execution->memory->count - width)
        stop(executor, ANSWER_UNKNOWN, "has an address with no bound");
    array_push(executor->arena, &execution->accesses,
               (struct address_range){access.low, access.high});
    for (; access.offset < width && execution->answer == ANSWER_EQUAL; access.offset++) {
        if (loads)
            put(executor, words + access.offset, wired_load(execution->memory, access));
        else
            array_push(executor->arena, &executor->landing->writes,
                       (struct write){get(executor, words + access.offset), NULL, access});
    }
}

static wire arithmetic(struct executor *executor, enum vliw_opcode scalar, wire left, wire right)
{
    struct circuit *circuit = executor->circuit;
    if (vliw_divides(scalar))
        require(executor, right, 1, UINT32_MAX,
                "has a divisor that was not shown to be other than zero");
    wire result = circuit_apply(circuit, OPERATIONS[scalar], left, right);
    if (scalar != VLIW_DIVIDE_UP)
        return result;
    wire remainder = circuit_apply(circuit, WORD_REMAINDER, left, right);
    return circuit_apply(
        circuit, WORD_ADD, result,
        circuit_apply(circuit, WORD_LESS, circuit_constant(circuit, 0), remainder));
}

static wire compute_lane(struct executor *executor, const struct vliw_slot *slot, int64_t lane)
{
    struct circuit *circuit = executor->circuit;
    const struct vliw_operation *operation = &vliw_operations[slot->opcode];
    wire in[VLIW_MOST_OPERANDS] = {0};
    for (int i = 1; i < operation->operand_count; i++)
        in[i] = operation->operands[i] == VLIW_CONSTANT
                    ? circuit_constant(circuit, (uint32_t)slot->operands[i])
                    : get(executor, slot->operands[i] +
                                        (operation->operands[i] == VLIW_READS_VECTOR ? lane : 0));
    switch (slot->opcode) {
    case VLIW_BROADCAST:
    case VLIW_CONST:
        return in[1];
    case VLIW_MULTIPLY_ADD:
        return circuit_apply(circuit, WORD_ADD, circuit_apply(circuit, WORD_MULTIPLY, in[1], in[2]),
                             in[3]);
    case VLIW_SELECT:
    case VLIW_VECTOR_SELECT:
        return circuit_select(circuit, in[1], in[2], in[3]);
    case VLIW_ADD_IMMEDIATE:
        return circuit_apply(circuit, WORD_ADD, in[1], in[2]);
    case VLIW_CORE_ID:
        return circuit_constant(circuit, 0);
    default:
        return arithmetic(executor,
                          operation->is_vector ? vliw_scalar_form(slot->opcode) : slot->opcode,
                          in[1], in[2]);
    }
}

static void control(struct executor *executor, const struct vliw_slot *slot, int64_t following)
{
    bool is_conditional = slot->opcode == VLIW_JUMP_IF || slot->opcode == VLIW_JUMP_IF_BY;
    struct range range = {0};
    if ((is_conditional || slot->opcode == VLIW_JUMP_INDIRECT) &&
        !circuit_range(executor->circuit, get(executor, slot->operands[0]), &range))
        stop(executor, ANSWER_UNKNOWN, NULL);
    else if (range.low != range.high && !(is_conditional && range.low > 0))
        stop(executor, ANSWER_UNKNOWN, "has a jump that depends on data");
    else if (slot->opcode == VLIW_JUMP)
        executor->next_bundle = slot->operands[0];
    else if (is_conditional && range.low > 0)
        executor->next_bundle =
            slot->operands[1] + (slot->opcode == VLIW_JUMP_IF_BY ? following : 0);
    else if (slot->opcode == VLIW_JUMP_INDIRECT)
        executor->next_bundle = range.low;
    else if (slot->opcode == VLIW_TRACE_WRITE)
        get(executor, slot->operands[0]);
    if (executor->next_bundle < -(int64_t)executor->execution->program->bundles.count)
        stop(executor, ANSWER_UNKNOWN, "jumps to before the start");
    executor->is_halted |= slot->opcode == VLIW_HALT;
}

static void issue(struct executor *executor, const struct vliw_slot *slot, int64_t following)
{
    const struct vliw_machine *machine = &executor->execution->program->machine;
    const struct vliw_operation *operation = &vliw_operations[slot->opcode];
    int width = operation->is_vector ? machine->lanes : 1;
    executor->circuit->prover->terms.work += WORK_OF_A_SLOT;
    if (slot->position >= (uint32_t)machine->engines[slot->engine].slots)
        stop(executor, ANSWER_UNKNOWN, "has too many slots");
    else if (operation->effect == VLIW_CONTROLS)
        control(executor, slot, following);
    else if (operation->effect != VLIW_PURE)
        access_memory(executor, slot, (uint32_t)width);
    else
        for (int64_t lane = 0; lane < width; lane++)
            put(executor, slot->operands[0] + lane, compute_lane(executor, slot, lane));
}

static void land(struct executor *executor, struct landing *landing)
{
    array_each(write, &landing->writes) {
        if (write->word)
            *write->word = write->value;
        else if (!prover_is_spent(executor->circuit->prover))
            wired_store(executor->execution->memory, write->access, write->value);
    }
    landing->writes.count = 0;
    if (prover_is_spent(executor->circuit->prover))
        stop(executor, ANSWER_UNKNOWN, NULL);
}

void execute_program_on_wires(struct execution *execution)
{
    const struct vliw_program *program = execution->program;
    struct circuit *circuit = execution->memory->circuit;
    struct arena *arena = circuit->prover->terms.arena;
    int64_t count = (int64_t)program->bundles.count, cycle = 0;
    int ring_size = vliw_longest_latency(&program->machine);
    struct executor executor = {execution, circuit, arena,
                                arena_array(arena, wire, program->machine.scratch_words),
                                arena_array(arena, struct landing, ring_size)};
    for (int word = 0; word < program->machine.scratch_words; word++)
        executor.scratch[word] = circuit_constant(circuit, 0);
    execution->answer = ANSWER_EQUAL;
    while (executor.next_bundle < count && !executor.is_halted &&
           execution->answer == ANSWER_EQUAL) {
        executor.bundle = executor.next_bundle + (executor.next_bundle < 0 ? count : 0);
        int64_t following = ++executor.next_bundle;
        const struct vliw_bundle *bundle = &program->bundles.items[executor.bundle];
        if (bundle->is_free)
            continue;
        if (cycle == execution->cycle_limit)
            stop(&executor, ANSWER_UNKNOWN, "is still running at the limit on cycles");
        for (uint32_t i = 0; i < bundle->slot_count && execution->answer == ANSWER_EQUAL; i++) {
            const struct vliw_slot *slot = &program->slots.items[bundle->first_slot + i];
            executor.landing =
                &executor.landings[(cycle + vliw_slot_latency(&program->machine, slot) - 1) %
                                   ring_size];
            issue(&executor, slot, following);
        }
        land(&executor, &executor.landings[cycle++ % ring_size]);
    }
    for (int i = 0; i < ring_size && execution->answer == ANSWER_EQUAL; i++)
        land(&executor, &executor.landings[(cycle + i) % ring_size]);
}

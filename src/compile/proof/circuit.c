/* Gates are hash-consed, and put into normal form on demand.
 *
 * A linear gate with one user gets no term of its own, only a range. Else a sum of n addends would
 * store each of its n partial sums.
 */
#include "compile/proof/circuit.h"

enum gate_kind {
    GATE_NONE = WORD_OPERATION_COUNT,
    GATE_CONSTANT,
    GATE_INPUT,
    GATE_SELECT,
    GATE_ARRAY,
    GATE_LOOKUP
};

enum { GATE_WORDS = 4, WORK_OF_A_GATE = 120, WORK_OF_AN_ENTRY = 8, WORK_OF_AN_ADDEND = 4 };

struct gate {
    uint32_t kind;                 /* or a word's operation */
    wire operands[GATE_WORDS - 1]; /* a constant, an input and an array have a number instead */
};

struct wire_state {
    term value;         /* NO_TERM until it has one */
    struct range range; /* of a visited wire that has no term */
    bool is_visited, has_user;
};

struct scaled_wire {
    wire addend;
    uint32_t coefficient;
};

static const struct gate *gate_of(const struct circuit *circuit, wire number)
{
    return (const struct gate *)circuit->gates.sequences.items[number];
}

static wire add_gate(struct circuit *circuit, struct gate gate)
{
    wire number = interner_add(
        &circuit->gates,
        (const uint32_t[]){gate.kind, gate.operands[0], gate.operands[1], gate.operands[2]},
        GATE_WORDS);
    circuit->prover->terms.work += GATE_WORDS;
    if (number == circuit->states.count) {
        array_push(circuit->gates.arena, &circuit->states, (struct wire_state){NO_TERM});
        circuit->prover->terms.work += WORK_OF_A_GATE;
    }
    return number;
}

void circuit_start(struct circuit *circuit, struct prover *prover)
{
    *circuit = (struct circuit){prover, {prover}, {prover->terms.arena}, {prover->terms.arena}};
    add_gate(circuit, (struct gate){GATE_NONE});
}

bool circuit_affords(const struct circuit *circuit, int64_t gates)
{
    return gates <= (circuit->prover->most_work - circuit->prover->terms.work) / WORK_OF_A_GATE;
}

wire circuit_constant(struct circuit *circuit, uint32_t value)
{
    return add_gate(circuit, (struct gate){GATE_CONSTANT, {value}});
}

wire circuit_input(struct circuit *circuit, uint32_t address)
{
    return add_gate(circuit, (struct gate){GATE_INPUT, {address}});
}

static bool is_constant(const struct circuit *circuit, wire number)
{
    return gate_of(circuit, number)->kind == GATE_CONSTANT;
}

static uint32_t value_of(const struct circuit *circuit, wire constant)
{
    return gate_of(circuit, constant)->operands[0];
}

wire circuit_apply(struct circuit *circuit, enum word_operation operation, wire left, wire right)
{
    if (is_constant(circuit, left) && is_constant(circuit, right))
        return circuit_constant(
            circuit, word_apply(operation, value_of(circuit, left), value_of(circuit, right)));
    if ((operation == WORD_MULTIPLY || operation == WORD_ADD) && is_constant(circuit, left))
        return circuit_apply(circuit, operation, right, left);
    if (operation == WORD_SHIFT_LEFT && is_constant(circuit, right))
        return circuit_apply(
            circuit, WORD_MULTIPLY, left,
            circuit_constant(circuit, word_apply(operation, 1, value_of(circuit, right))));
    if ((operation == WORD_OR && left == right) ||
        (operation == WORD_ADD && is_constant(circuit, right) && value_of(circuit, right) == 0))
        return left;
    return add_gate(circuit, (struct gate){operation, {left, right}});
}

wire circuit_select(struct circuit *circuit, wire condition, wire if_set, wire if_clear)
{
    if (is_constant(circuit, condition))
        return value_of(circuit, condition) ? if_set : if_clear;
    return if_set == if_clear
               ? if_set
               : add_gate(circuit, (struct gate){GATE_SELECT, {condition, if_set, if_clear}});
}

wire circuit_array(struct circuit *circuit, const wire *entries, size_t count)
{
    circuit->prover->terms.work += WORK_OF_AN_ENTRY * (int64_t)count;
    return add_gate(circuit,
                    (struct gate){GATE_ARRAY, {interner_add(&circuit->arrays, entries, count)}});
}

wire circuit_lookup(struct circuit *circuit, wire array, wire index)
{
    return add_gate(circuit, (struct gate){GATE_LOOKUP, {array, index}});
}

/* ---- Terms */

static const wire *operands_of(const struct circuit *circuit, const struct gate *gate,
                               uint32_t *count)
{
    if (gate->kind == GATE_ARRAY) {
        *count = interner_length(&circuit->arrays, gate->operands[0]);
        return circuit->arrays.sequences.items[gate->operands[0]];
    }
    *count = gate->kind == GATE_SELECT                                        ? 3
             : gate->kind < WORD_OPERATION_COUNT || gate->kind == GATE_LOOKUP ? 2
                                                                              : 0;
    return gate->operands;
}

static struct range range_of(const struct circuit *circuit, wire visited)
{
    const struct wire_state *state = &circuit->states.items[visited];
    return state->value == NO_TERM ? state->range
                                   : term_range(&circuit->prover->terms, state->value);
}

/* Of a visited wire. */
static term force(struct circuit *circuit, wire wanted)
{
    struct terms *terms = &circuit->prover->terms;
    struct wire_state *states = circuit->states.items;
    if (states[wanted].value != NO_TERM)
        return states[wanted].value;
    struct term_sum sum = sum_start(terms);
    array_push(terms->arena, &circuit->addends, (struct scaled_wire){wanted, 1});
    while (circuit->addends.count) {
        struct scaled_wire next = array_pop(&circuit->addends);
        const struct gate *gate = gate_of(circuit, next.addend);
        terms->work += WORK_OF_AN_ADDEND;
        if (states[next.addend].value != NO_TERM) {
            sum_add(terms, &sum, states[next.addend].value, next.coefficient);
        } else if (gate->kind == WORD_MULTIPLY) {
            array_push(
                terms->arena, &circuit->addends,
                (struct scaled_wire){gate->operands[0],
                                     next.coefficient * value_of(circuit, gate->operands[1])});
        } else {
            array_push(terms->arena, &circuit->addends,
                       (struct scaled_wire){gate->operands[1], gate->kind == WORD_ADD
                                                                   ? next.coefficient
                                                                   : -next.coefficient});
            array_push(terms->arena, &circuit->addends,
                       (struct scaled_wire){gate->operands[0], next.coefficient});
        }
    }
    term made = term_narrow(terms, sum_finish(terms, sum), states[wanted].range);
    return states[wanted].value = sweep_settle(&circuit->sweep, made);
}

/* bit * x + y  =>  bit ? x + y : y,  which undoes a select that was done as arithmetic. Else
 * NO_TERM. */
static term as_select(struct circuit *circuit, const struct gate *gate)
{
    struct terms *terms = &circuit->prover->terms;
    for (int side = 0; gate->kind == WORD_ADD && side < 2; side++) {
        const struct gate *product = gate_of(circuit, gate->operands[side]);
        for (int factor = 0; product->kind == WORD_MULTIPLY && factor < 2; factor++) {
            if (is_constant(circuit, product->operands[1]) ||
                range_of(circuit, product->operands[factor]).high > 1)
                continue;
            term bit = force(circuit, product->operands[factor]),
                 step = force(circuit, product->operands[!factor]);
            term if_clear = force(circuit, gate->operands[!side]);
            return term_select(terms, bit, term_add(terms, if_clear, step, 1), if_clear);
        }
    }
    return NO_TERM;
}

static term normal_form(struct circuit *circuit, const struct gate *gate)
{
    struct terms *terms = &circuit->prover->terms;
    if (gate->kind == GATE_CONSTANT || gate->kind == GATE_INPUT)
        return (gate->kind == GATE_INPUT ? term_input : term_constant)(terms, gate->operands[0]);
    uint32_t count;
    const wire *wires = operands_of(circuit, gate, &count);
    term few[GATE_WORDS] = {0},
         *operands = count > GATE_WORDS ? arena_array(terms->arena, term, count) : few;
    for (uint32_t i = 0; i < count; i++)
        operands[i] = force(circuit, wires[i]);
    if (gate->kind < WORD_OPERATION_COUNT)
        return term_apply(terms, gate->kind, operands[0], operands[1]);
    enum term_kind kind = gate->kind == GATE_SELECT  ? TERM_SELECT
                          : gate->kind == GATE_ARRAY ? TERM_ARRAY
                                                     : TERM_LOOKUP;
    return term_rebuild(terms, &(struct term_node){kind, 0, count}, operands);
}

/* Its operands have been visited. */
static void visit(struct circuit *circuit, wire number)
{
    const struct gate *gate = gate_of(circuit, number);
    struct wire_state *states = circuit->states.items;
    bool is_linear = gate->kind == WORD_ADD || gate->kind == WORD_SUBTRACT ||
                     (gate->kind == WORD_MULTIPLY && is_constant(circuit, gate->operands[1]));
    term made = is_linear ? as_select(circuit, gate) : normal_form(circuit, gate);
    states[number].is_visited = true;
    if (is_linear)
        states[number].range = range_apply(gate->kind, range_of(circuit, gate->operands[0]),
                                           range_of(circuit, gate->operands[1]));
    if (made != NO_TERM) {
        made = is_linear ? term_narrow(&circuit->prover->terms, made, states[number].range) : made;
        /* A comparison often vanishes into its user, such as an extreme; else that settles it. */
        states[number].value = gate->kind == WORD_LESS ? made : sweep_settle(&circuit->sweep, made);
        return;
    }
    for (int i = 0; i < 2; i++) {
        if (states[gate->operands[i]].has_user)
            force(circuit, gate->operands[i]);
        states[gate->operands[i]].has_user = true;
    }
}

term circuit_term(struct circuit *circuit, wire wanted)
{
    const struct wire_state *states = circuit->states.items;
    circuit->waiting.count = 0;
    array_push(circuit->gates.arena, &circuit->waiting, wanted);
    while (circuit->waiting.count && !prover_is_spent(circuit->prover)) {
        wire number = array_last(&circuit->waiting);
        size_t depth = circuit->waiting.count;
        uint32_t count;
        const wire *operands = operands_of(circuit, gate_of(circuit, number), &count);
        while (!states[number].is_visited && count-- > 0)
            if (!states[operands[count]].is_visited)
                array_push(circuit->gates.arena, &circuit->waiting, operands[count]);
        if (circuit->waiting.count > depth)
            continue;
        if (!states[number].is_visited)
            visit(circuit, number);
        circuit->waiting.count--;
    }
    return circuit->waiting.count ? NO_TERM : sweep_settle(&circuit->sweep, force(circuit, wanted));
}

void circuit_replace(struct circuit *circuit, wire proved, term equal)
{
    circuit->states.items[proved].value = equal;
}

bool circuit_range(struct circuit *circuit, wire wanted, struct range *range)
{
    if (is_constant(circuit, wanted)) {
        *range = range_of_constant(value_of(circuit, wanted));
        return !prover_is_spent(circuit->prover);
    }
    term value = circuit_term(circuit, wanted);
    *range = value == NO_TERM ? ANY_WORD : term_range(&circuit->prover->terms, value);
    return value != NO_TERM;
}

bool circuit_assume(struct circuit *circuit, wire known, uint32_t low, uint32_t high)
{
    term value = circuit_term(circuit, known);
    if (value != NO_TERM)
        term_assume(&circuit->prover->terms, value, low, high);
    return value != NO_TERM;
}

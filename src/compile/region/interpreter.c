/* Arithmetic is modulo 2^128, which is exact for every value that has a range. A vector statement
 * does its lanes in order. */
#include "compile/region/interpreter.h"

#include "compile/region/order.h"

#include <string.h>

/* An expression, with all that a scalar operation needs at hand. */
struct step {
    const struct expr *expr;
    enum expr_kind kind;
    bool is_scalar_operation;
    exact *value;
    const exact *operands[3];
    struct range range;
};

struct steps {
    struct step *items;
    size_t count;
    uint64_t lanes; /* of them all, and one for the trip */
};

struct machine {
    const struct routine_call *call;
    struct routine_outcome outcome;
    struct steps *regions;
    exact **values; /* for each expression, its lanes; a variable has as many again for its next */
};

static exact narrowed(exact value, unsigned bits, bool is_signed)
{
    unsigned spare = (64 - bits) % 64;
    uint64_t top = (uint64_t)value << spare;
    return is_signed ? (exact)((int64_t)top >> spare) : (exact)(top >> spare);
}

static exact lane_of(const struct machine *machine, const struct expr *expr, uint32_t lane)
{
    return expr ? machine->values[expr->id][expr->lanes == 1 ? 0 : lane] : 0;
}

static bool stop(struct machine *machine, int end, const struct expr *where, exact value)
{
    machine->outcome = (struct routine_outcome){end, value, where, machine->outcome.steps};
    return false;
}

/* Where any value will do, one that a careless pass is unlikely to have assumed. */
static exact arbitrary(const struct expr *expr)
{
    return expr->range.high - ((expr->range.high - expr->range.low) >> 2);
}

static exact bit_length(exact value)
{
    return (uint64_t)value ? 64 - __builtin_clzll((uint64_t)value) : 0;
}

__attribute__((always_inline)) static inline exact operate(const struct expr *expr,
                                                           enum expr_kind kind, exact a, exact b)
{
    switch (kind) {
    case EXPR_ADD:
        return (exact)((exact_bits)a + (exact_bits)b);
    case EXPR_SUBTRACT:
        return (exact)((exact_bits)a - (exact_bits)b);
    case EXPR_MULTIPLY:
        return (exact)((exact_bits)a * (exact_bits)b);
    case EXPR_AND:
        return a & b;
    case EXPR_OR:
        return a | b;
    case EXPR_XOR:
        return a ^ b;
    case EXPR_SHIFT_LEFT:
        return (exact)((exact_bits)a << (b & 127));
    case EXPR_WRAP:
        return narrowed(a, expr->bits, expr->is_signed);
    case EXPR_SHIFT_RIGHT:
        return a >> (b & 127);
    case EXPR_DIVIDE:
        return b ? a / b : arbitrary(expr);
    case EXPR_REMAINDER:
        return b ? a % b : arbitrary(expr);
    case EXPR_MIN:
        return a < b ? a : b;
    case EXPR_MAX:
        return a < b ? b : a;
    case EXPR_ABS:
        return a < 0 ? -a : a;
    case EXPR_LESS:
        return a < b;
    case EXPR_EQUAL:
        return a == b;
    case EXPR_COUNT_ONES:
        return __builtin_popcountll((uint64_t)a);
    default:
        return bit_length(a);
    }
}

static exact join_lanes(const struct machine *machine, enum expr_kind kind,
                        const struct expr *vector, uint32_t first, uint32_t count)
{
    exact joined = lane_of(machine, vector, first);
    for (uint32_t lane = first + 1; lane < first + count; lane++)
        joined = operate(vector, kind, joined, lane_of(machine, vector, lane));
    return kind == EXPR_ADD ? narrowed(joined, WORD, true) : joined;
}

static exact compute(const struct machine *machine, const struct expr *expr, uint32_t lane)
{
    const struct expr *a = expr->operands[0], *b = expr->operands[1];
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return expr->number;
    case EXPR_PARAMETER: {
        const struct parameter *parameter = &expr->region->routine->parameters.items[expr->number];
        return narrowed(machine->call->arguments[expr->number], parameter->bits,
                        parameter->is_signed);
    }
    case EXPR_OBJECT:
        return machine->call->object_addresses[expr->number];
    case EXPR_LANE:
        return lane;
    case EXPR_INDEX:
        return lane_of(machine, expr, lane);
    case EXPR_RESULT:
        return lane_of(machine, expr->loop->carried.items[expr->number].start, lane);
    case EXPR_SELECT:
        return lane_of(machine, expr->operands[lane_of(machine, a, lane) ? 1 : 2], lane);
    case EXPR_GROUP_SUM:
        return join_lanes(machine, EXPR_ADD, a, lane * (a->lanes / expr->lanes),
                          a->lanes / expr->lanes);
    case EXPR_PAIR_SUMS:
        return 2 * lane < expr->lanes ? join_lanes(machine, EXPR_ADD, a, 2 * lane, 2)
                                      : join_lanes(machine, EXPR_ADD, b, 2 * lane - expr->lanes, 2);
    case EXPR_SLIDE:
        return lane ? lane_of(machine, b, lane - 1) : lane_of(machine, a, expr->lanes - 1);
    case EXPR_REDUCE:
        return join_lanes(machine, (enum expr_kind)expr->number, a, 0, a->lanes);
    default:
        return operate(expr, expr->kind, lane_of(machine, a, lane), lane_of(machine, b, lane));
    }
}

static bool set_lane(struct machine *machine, const struct step *step, uint32_t lane, exact value)
{
    step->value[lane] = value;
    return (value >= step->range.low && value <= step->range.high) ||
           stop(machine, ROUTINE_UNSOUND, step->expr, value);
}

static bool access_lane(struct machine *machine, const struct step *step, uint32_t lane)
{
    const struct expr *expr = step->expr;
    if (!lane_of(machine, expr->operands[GUARD_OF], lane))
        return expr->kind == EXPR_STORE || set_lane(machine, step, lane, arbitrary(expr));
    uint32_t address = (uint32_t)lane_of(machine, expr->operands[ADDRESS], lane);
    uint8_t *bytes = machine->call->locate(machine->call->context, expr, address);
    if (!bytes)
        return stop(machine, ROUTINE_FAULTED, expr, address);
    if (address & (expr->bits / 8 - 1))
        return stop(machine, ROUTINE_UNSOUND, expr, address);
    uint64_t value = (uint64_t)lane_of(machine, expr->operands[STORED], lane);
    for (unsigned bit = 0; bit < expr->bits; bit += 8) {
        if (expr->kind == EXPR_STORE)
            bytes[bit / 8] = (uint8_t)(value >> bit);
        else
            value |= (uint64_t)bytes[bit / 8] << bit;
    }
    return expr->kind == EXPR_STORE ||
           set_lane(machine, step, lane, narrowed(value, expr->bits, expr->is_signed));
}

/* All at once, as one variable's next value may be another's present one. */
static void set_variables(struct machine *machine, const struct region *loop, bool is_first)
{
    array_each(variable, &loop->carried) {
        const struct expr *start = variable->start;
        for (uint32_t lane = 0; lane < start->lanes; lane++)
            machine->values[start->id][start->lanes + lane] =
                narrowed(lane_of(machine, is_first ? variable->initial : variable->next, lane),
                         start->bits, start->is_signed);
    }
    array_each(variable, &loop->carried) {
        exact *lanes = machine->values[variable->start->id];
        for (uint32_t lane = 0; lane < variable->start->lanes; lane++)
            lanes[lane] = lanes[variable->start->lanes + lane];
    }
}

static bool run_loop(struct machine *machine, const struct expr *statement);

static bool run_step(struct machine *machine, const struct step *step)
{
    if (step->kind == EXPR_LOOP)
        return run_loop(machine, step->expr);
    for (uint32_t lane = 0; lane < step->expr->lanes; lane++)
        if (step->kind >= EXPR_LOAD
                ? !access_lane(machine, step, lane)
                : !set_lane(machine, step, lane, compute(machine, step->expr, lane)))
            return false;
    return true;
}

static bool run_region(struct machine *machine, const struct region *region)
{
    const struct steps *steps = &machine->regions[region->id];
    machine->outcome.steps += steps->lanes;
    for (const struct step *step = steps->items; step < steps->items + steps->count; step++) {
        const exact *const *in = step->operands;
        if (step->is_scalar_operation
                ? !set_lane(machine, step, 0,
                            step->kind == EXPR_SELECT
                                ? *in[*in[0] ? 1 : 2]
                                : operate(step->expr, step->kind, *in[0], *in[1]))
                : !run_step(machine, step))
            return false;
    }
    return true;
}

static bool run_loop(struct machine *machine, const struct expr *statement)
{
    const struct region *loop = statement->loop;
    exact trips = lane_of(machine, loop->trips, 0);
    if (trips < 0 || trips > UINT32_MAX)
        return stop(machine, ROUTINE_UNSOUND, loop->trips, trips);
    set_variables(machine, loop, true);
    bool goes_on = !loop->trips || trips;
    for (exact trip = 0; goes_on; trip++) {
        if (machine->outcome.steps > machine->call->most_steps && machine->call->most_steps)
            return stop(machine, ROUTINE_OUT_OF_STEPS, statement, 0);
        if (loop->index && machine->values[loop->index->id])
            machine->values[loop->index->id][0] = trip;
        if (!run_region(machine, loop))
            return false;
        goes_on = loop->trips ? trip + 1 < trips : lane_of(machine, loop->repeats, 0) != 0;
        set_variables(machine, loop, false);
    }
    return true;
}

void object_initialise(const struct object *object, const uint32_t *addresses, uint8_t *bytes)
{
    if (object->contents)
        memcpy(bytes, object->contents, object->bytes);
    array_each(relocation, &object->relocations) {
        uint32_t word;
        memcpy(&word, bytes + relocation->at_byte, sizeof word);
        word += addresses[relocation->object];
        memcpy(bytes + relocation->at_byte, &word, sizeof word);
    }
}

static struct step step_of(const struct machine *machine, const struct expr *expr)
{
    const exact endless = (exact)(~(exact_bits)0 >> 1);
    struct step step = {expr, expr->kind,
                        expr->lanes == 1 && expr->kind >= EXPR_ADD && expr->kind <= EXPR_BIT_LENGTH,
                        machine->values[expr->id],
                        .range = {expr->range.low > -RANGE_LIMIT ? expr->range.low : -endless - 1,
                                  expr->range.high < RANGE_LIMIT ? expr->range.high : endless}};
    for (size_t i = 0; i < COUNT_OF(step.operands); i++)
        step.operands[i] = expr->operands[i] ? machine->values[expr->operands[i]->id] : step.value;
    return step;
}

struct routine_outcome routine_run(const struct routine *routine, const struct routine_call *call)
{
    struct arena *arena = arena_create();
    size_t count = routine->regions.count;
    const expr_order *orders = routine_order(arena, routine);
    struct machine machine = {call, .regions = arena_array(arena, struct steps, count),
                              .values = arena_array(arena, exact *, routine->exprs.count + 1)};
    for (size_t id = 0; id < count; id++)
        array_each(item, &orders[id])
            machine.values[(*item)->id] =
                arena_array(arena, exact, (*item)->lanes << ((*item)->kind == EXPR_CARRIED));
    for (size_t id = 0; id < count; id++) {
        struct steps *steps = &machine.regions[id];
        *steps = (struct steps){arena_array(arena, struct step, orders[id].count), .lanes = 1};
        array_each(item, &orders[id]) {
            steps->lanes += (*item)->lanes;
            if ((*item)->kind != EXPR_CARRIED)
                steps->items[steps->count++] = step_of(&machine, *item);
        }
    }
    if (run_region(&machine, routine->body))
        machine.outcome.value = lane_of(&machine, routine->returned, 0);
    arena_destroy(arena);
    return machine.outcome;
}

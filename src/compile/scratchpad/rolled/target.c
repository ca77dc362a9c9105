/* The machine's description for the back end, and the hooks of its target. Loops count down in a
 * register, and end with a conditional jump. */
#include "compile/scratchpad/rolled/target.h"

#include <sys/param.h>

/* More would only slow the allocator. */
enum { MOST_REGISTERS = 8192 };

const enum vliw_opcode SCRATCHPAD_ESSENTIALS[] = {
    VLIW_CONST, VLIW_ADD,   VLIW_MULTIPLY, VLIW_AND,      VLIW_OR,          VLIW_SHIFT_RIGHT,
    VLIW_LESS,  VLIW_EQUAL, VLIW_JUMP_IF,  VLIW_SUBTRACT, VLIW_OPCODE_COUNT};

int engine_for(const struct vliw_machine *machine, enum vliw_opcode opcode)
{
    return __builtin_ffs((int)vliw_engines_with(machine, opcode)) - 1;
}

static struct opcode describe_opcode(const struct vliw_machine *machine, enum vliw_opcode number)
{
    const struct vliw_operation *operation = &vliw_operations[number];
    struct opcode opcode = {operation->name, .is_load = operation->effect == VLIW_READS_MEMORY,
                            .is_store = operation->effect == VLIW_WRITES_MEMORY};
    int engine = MAX(engine_for(machine, number), 0);
    uint8_t latency = machine->engines[engine].latency[number];
    opcode.usage.counts[1 + engine] = 1;
    opcode.store_delay = opcode.is_store ? latency : 0;
    for (int i = 0; i < operation->operand_count; i++) {
        enum vliw_operand kind = operation->operands[i];
        struct field field = {.width = vliw_is_vector_operand(kind) ? machine->lanes : 1,
                              .tied = NOT_TIED};
        if (kind >= VLIW_CONSTANT)
            field = (struct field){true, .tied = NOT_TIED, .least = INT32_MIN, .most = INT32_MAX,
                                   .scale = 1};
        if (kind <= VLIW_WRITES_VECTOR) {
            field.delay = latency;
            opcode.results[opcode.result_count++] = field;
        } else {
            opcode.inputs[opcode.input_count++] = field;
        }
    }
    return opcode;
}

struct machine describe_scratchpad(struct arena *arena, const struct vliw_machine *machine)
{
    uint16_t words = MIN(machine->scratch_words, MOST_REGISTERS);
    struct machine described = {
        .by_syntax = {arena}, .file_count = 1, .files = {{words, words, .bytes = 1}}};
    /* A bundle has no limit on its words. */
    array_push(arena, &described.resources, "words");
    described.capacity.counts[0] = 1;
    for (int engine = 0; engine < machine->engine_count; engine++) {
        array_push(arena, &described.resources, machine->engines[engine].name);
        described.capacity.counts[1 + engine] = MIN(machine->engines[engine].slots, INT8_MAX);
    }
    for (int number = 0; number < VLIW_OPCODE_COUNT; number++)
        machine_add_opcode(&described, vliw_operations[number].name,
                           describe_opcode(machine, number));
    return described;
}

static struct operation *operation_of(struct function *function, enum vliw_opcode opcode,
                                      const uint32_t *values)
{
    return new_operation(function, &function->machine->opcodes.items[opcode], values);
}

static uint32_t compute(struct function *function, struct operations *out, enum vliw_opcode opcode,
                        uint32_t a, uint32_t b)
{
    uint32_t result = new_values(function, 0, 1);
    array_push(function->arena, out, operation_of(function, opcode, (uint32_t[]){result, a, b}));
    return result;
}

static uint32_t constant(struct function *function, struct operations *out, uint32_t number)
{
    uint32_t result = compute(function, out, VLIW_CONST, NO_VALUE, NO_VALUE);
    array_last(out)->numbers[0] = (int32_t)number;
    return result;
}

static uint32_t compute_with(struct function *function, struct operations *out,
                             enum vliw_opcode opcode, uint32_t a, uint32_t number)
{
    return compute(function, out, opcode, a, constant(function, out, number));
}

static void move(struct function *function, struct operations *out, uint32_t to, uint32_t from)
{
    array_push(function->arena, out, operation_of(function, VLIW_OR, (uint32_t[]){to, from, from}));
}

static uint32_t add(struct function *function, struct operations *out, uint32_t base, int64_t bytes)
{
    return compute_with(function, out, VLIW_ADD, base, (uint32_t)bytes);
}

static struct operation *access_frame(struct function *function, uint32_t value, uint32_t offset,
                                      bool is_store)
{
    (void)offset;
    return operation_of(function, is_store ? VLIW_STORE : VLIW_CONST, (uint32_t[]){value, value});
}

static struct trip_split split_trips(struct function *function, struct operations *out,
                                     uint32_t count, uint32_t first, uint32_t unroll)
{
    uint32_t enough =
        compute(function, out, VLIW_LESS, constant(function, out, first + unroll - 1), count);
    uint32_t left = compute_with(function, out, VLIW_SUBTRACT, count, first);
    uint32_t passes = compute_with(function, out, VLIW_SHIFT_RIGHT, left, __builtin_ctz(unroll));
    uint32_t done = add(function, out, compute_with(function, out, VLIW_AND, left, -unroll), first);
    return (struct trip_split){enough, passes,
                               compute(function, out, VLIW_SUBTRACT, count,
                                       compute(function, out, VLIW_MULTIPLY, done, enough))};
}

static void bind(struct function *function, const uint32_t *parameters, const uint32_t *returned)
{
    (void)function, (void)parameters, (void)returned;
}

static struct operation *jump_if(struct function *function, uint32_t condition)
{
    return operation_of(function, VLIW_JUMP_IF, &condition);
}

/* The count is taken down first in each trip, where the jump need not wait for it. */
static void count_down(struct function *function, struct loop *loop, uint32_t count, uint32_t one)
{
    struct operations body = {0};
    uint32_t left = new_values(function, 0, 1);
    uint32_t next = compute(function, &body, VLIW_SUBTRACT, left, one);
    array_each(operation, &loop->body)
        array_push(function->arena, &body, *operation);
    loop->body = body;
    array_push(function->arena, &loop->variables,
               (struct loop_variable){left, count, next, new_values(function, 0, 1)});
    loop->repeat = jump_if(function, next);
}

static void control_within(struct function *function, struct loop *outer, uint32_t one,
                           struct operations out)
{
    array_each(step, &outer->body) {
        struct loop *loop = (*step)->loop;
        if (loop) {
            control_within(function, loop, one, (struct operations){0});
            uint32_t control =
                loop->control ? loop->control : constant(function, &out, loop->least_trips);
            if (loop->kind == LOOP_IF || (loop->kind == LOOP_COUNTED && !loop->least_trips))
                loop->skip = jump_if(function, compute(function, &out, VLIW_LESS, control, one));
            if (loop->kind == LOOP_COUNTED)
                count_down(function, loop, control, one);
            if (loop->kind == LOOP_WHILE)
                loop->repeat = jump_if(function, control);
            loop->control = NO_VALUE;
        }
        array_push(function->arena, &out, *step);
    }
    outer->body = out;
}

static void control_loops(struct function *function)
{
    struct operations first = {0};
    uint32_t one = constant(function, &first, 1);
    control_within(function, &function->body, one, first);
}

static void complete_packets(struct function *function)
{
    (void)function;
}

const struct target scratchpad_target = {
    move, add, access_frame, split_trips, bind, control_loops, complete_packets,
};

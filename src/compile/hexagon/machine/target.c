/* The instructions for moves, spills and loops. */
#include "compile/hexagon/machine/target.h"

#include "compile/code/packets.h"

#include <sys/param.h>

/* A conditional branch reaches 64 KiB, which is at least this many operations. */
enum { NEAR_OPERATIONS = 2000, MOST_IMMEDIATE_TRIPS = 1023, HARDWARE_LOOPS = 2 };

struct operation *hexagon_operation(struct function *function, const char *syntax, int64_t number,
                                    const uint32_t *values)
{
    struct operation *operation =
        new_operation(function, machine_opcode(function->machine, syntax), values);
    operation->numbers[0] = number;
    return operation;
}

/* Appends an operation whose one result is new, and returns that. */
#define COMPUTE(function, out, syntax, number, ...) \
    compute(function, out, OPERATION(function, syntax, number, NO_VALUE, __VA_ARGS__))

static uint32_t compute(struct function *function, struct operations *out,
                        struct operation *operation)
{
    array_push(function->arena, out, operation);
    return operation->results[0] = new_values(function, operation->opcode->results[0].file, 1);
}

static uint32_t constant(struct function *function, struct operations *out, uint32_t number)
{
    return COMPUTE(function, out, "Rd = #s16", (int32_t)number, NO_VALUE);
}

static void move(struct function *function, struct operations *out, uint32_t to, uint32_t from)
{
    static const char *const moves[MOST_FILES][MOST_FILES] = {
        [FILE_R] = {[FILE_R] = "Rd = Rs", [FILE_P] = "Rd = Ps"},
        [FILE_P] = {[FILE_R] = "Pd = Rs", [FILE_P] = "Pd = or(Pt,Ps)"},
        [FILE_V] = {[FILE_V] = "Vd = Vu", [FILE_Q] = "Vd = vand(Qu,Rt)"},
        [FILE_Q] = {[FILE_V] = "Qd = vand(Vu,Rt)", [FILE_Q] = "Qd = or(Qs,Qt)"},
    };
    unsigned to_file = value_info(function, to)->file, from_file = value_info(function, from)->file;
    uint32_t second = from;
    if (to_file != from_file && to_file >= FILE_V)
        second = constant(function, out, UINT32_MAX);
    array_push(function->arena, out,
               OPERATION(function, moves[to_file][from_file], 0, to, from, second));
}

static uint32_t add(struct function *function, struct operations *out, uint32_t base, int64_t bytes)
{
    return COMPUTE(function, out, "Rd = add(Rs,#s16)", (int32_t)bytes, base);
}

static struct operation *access_frame(struct function *function, uint32_t value, uint32_t offset,
                                      bool is_store)
{
    uint32_t stack = function->physical[FILE_R] + STACK_POINTER;
    bool is_vector = value_info(function, value)->file == FILE_V;
    if (is_store)
        return OPERATION(function, is_vector ? "vmem(Rt+#s4) = Vs" : "memw(Rs+#s11:2) = Rt", offset,
                         stack, value);
    return OPERATION(function, is_vector ? "Vd = vmem(Rt+#s4)" : "Rd = memw(Rs+#s11:2)", offset,
                     value, stack);
}

static struct trip_split split_trips(struct function *function, struct operations *out,
                                     uint32_t count, uint32_t first, uint32_t unroll)
{
    uint32_t enough = COMPUTE(function, out, "Pd = cmp.gtu(Rs,#u9)", first + unroll - 1, count);
    uint32_t left = first ? add(function, out, count, -(int64_t)first) : count;
    if (unroll == 1)
        return (struct trip_split){enough, left,
                                   COMPUTE(function, out, "Rd = mux(Pu,#s8,Rs)", 0, enough, count)};
    uint32_t passes = COMPUTE(function, out, "Rd = lsr(Rs,#u5)", __builtin_ctz(unroll), left);
    uint32_t odd = COMPUTE(function, out, "Rd = and(Rs,#s10)", unroll - 1, left);
    return (struct trip_split){enough, passes,
                               COMPUTE(function, out, "Rd = mux(Pu,Rs,Rt)", 0, enough, odd, count)};
}

/* For a loop round two levels of hardware loops. Returns whether to go round again. */
static uint32_t count_down(struct function *function, struct loop *loop, uint32_t count)
{
    uint32_t left = new_values(function, FILE_R, 1);
    uint32_t repeats = COMPUTE(function, &loop->body, "Pd = cmp.gtu(Rs,#u9)", 1, left);
    array_push(function->arena, &loop->variables,
               (struct loop_variable){left, count, add(function, &loop->body, left, -1),
                                      new_values(function, FILE_R, 1)});
    return repeats;
}

/* `levels` is how many of the hardware's loops its inner loops use. */
static void control_counted(struct function *function, struct loop *loop, int levels,
                            struct operations *before)
{
    uint32_t count = loop->control;
    if (!loop->least_trips) {
        uint32_t is_zero = COMPUTE(function, before, "Pd = cmp.eq(Rs,#s10)", 0, count);
        loop->skip = OPERATION(function, "if (Pu) jump:nt label", 0, is_zero);
    }
    if (!count && (loop->least_trips > MOST_IMMEDIATE_TRIPS || levels >= HARDWARE_LOOPS))
        count = constant(function, before, loop->least_trips);
    if (levels >= HARDWARE_LOOPS)
        loop->repeat =
            OPERATION(function, "if (Pu) jump:t label", 0, count_down(function, loop, count));
    else if (count)
        loop->enter = OPERATION(function, levels ? "loop1(label,Rs)" : "loop0(label,Rs)", 0, count);
    else
        loop->enter = OPERATION(function, levels ? "loop1(label,#U10)" : "loop0(label,#U10)",
                                loop->least_trips, NO_VALUE);
}

/* Returns how many levels of counted loops it holds, and adds its operations to `*size`. */
static int control_within(struct function *function, struct loop *outer, size_t *size)
{
    struct operations out = {0};
    int most_levels = 0;
    array_each(step, &outer->body) {
        struct loop *loop = (*step)->loop;
        size_t size_before = (*size)++;
        if (loop) {
            int levels = control_within(function, loop, size);
            if (loop->kind == LOOP_COUNTED)
                control_counted(function, loop, levels++, &out);
            else if (loop->kind == LOOP_IF)
                loop->skip = OPERATION(function, "if (!Pu) jump:nt label", 0, loop->control);
            else
                loop->repeat = OPERATION(function, "if (Pu) jump:t label", 0, loop->control);
            loop->control = NO_VALUE;
            if (loop->skip)
                loop->skip->is_far = *size - size_before > NEAR_OPERATIONS;
            if (loop->repeat)
                loop->repeat->is_far = *size - size_before > NEAR_OPERATIONS;
            most_levels = MAX(levels, most_levels);
        }
        array_push(function->arena, &out, *step);
    }
    outer->body = out;
    return most_levels;
}

static void control_loops(struct function *function)
{
    size_t size = 0;
    control_within(function, &function->body, &size);
}

static void complete_packets(struct function *function)
{
    /* A hardware loop ends in a packet. */
    array_each(block, &function->blocks)
        if (block->closes && block->closes->enter && !block->packets.count)
            insert_operation(function, block, OPERATION(function, "nop", 0, NO_VALUE), 0, 0, 0);
    hexagon_add_frame(function);
}

const struct target hexagon_target = {
    move, add, access_frame, split_trips, hexagon_bind, control_loops, complete_packets,
};

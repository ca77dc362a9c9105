/* Loops and blocks whose best schedules are known from the packet rules. */
#include "code/building.h"
#include "code/tools.h"
#include "testing.h"

#include <string.h>

static struct arena *arena;
static const struct machine *machine;

static int set_up(__attribute__((unused)) void **state)
{
    arena = arena_create();
    machine = hexagon_machine(arena);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    arena_destroy(arena);
    return 0;
}

static struct operand start(struct builder *builder)
{
    start_code(builder, arena, machine);
    return add_parameter(builder, 1);
}

static struct assembly finish(const struct builder *builder)
{
    struct assembly assembly;
    makespan_error error;
    if (!hexagon_assemble(arena, machine, &builder->code, "kernel", false, &assembly, &error))
        fail_msg("%s", error.message);
    return assembly;
}

static struct code_loop *open_counted(struct builder *builder, uint32_t trips)
{
    return open_loop(builder,
                     (struct code_loop){LOOP_COUNTED, number_operand(trips), trips, trips, trips});
}

static struct operand constant(struct builder *builder, int64_t number)
{
    return RESULT(builder, "Rd = #s16", number_operand(number));
}

static struct operand plus(struct builder *builder, struct operand base, int bytes)
{
    return RESULT(builder, "Rd = add(Rs,#s16)", base, number_operand(bytes));
}

/* Of the array of that number. */
static struct instruction *in_array(struct builder *builder, struct instruction *access,
                                    unsigned array, int stride, int offset)
{
    static struct stream streams[4];
    streams[array] = (struct stream){array, stride};
    return reaching(builder, access, (struct reach){&streams[array], offset, VECTOR_BYTES});
}

static struct operand load_next(struct builder *builder, struct variable *pointer, unsigned array)
{
    struct instruction *load =
        INSTRUCTION(builder, "Vd = vmem(Rx++#s3)", pointer->start, number_operand(VECTOR_BYTES));
    pointer->next = load->results[1];
    return in_array(builder, load, array, VECTOR_BYTES, 0)->results[0];
}

static void store_next(struct builder *builder, struct variable *pointer, unsigned array,
                       struct operand vector)
{
    struct instruction *store = INSTRUCTION(builder, "vmem(Rx++#s3) = Vs", pointer->start,
                                            number_operand(VECTOR_BYTES), vector);
    pointer->next = in_array(builder, store, array, VECTOR_BYTES, 0)->results[0];
}

static struct operand load_at(struct builder *builder, struct operand base, int vector)
{
    int offset = vector * VECTOR_BYTES;
    struct instruction *load =
        INSTRUCTION(builder, "Vd = vmem(Rt+#s4)", base, number_operand(offset));
    return in_array(builder, load, 0, 0, offset)->results[0];
}

static void store_at(struct builder *builder, struct operand base, int vector, struct operand data)
{
    int offset = vector * VECTOR_BYTES;
    in_array(builder, INSTRUCTION(builder, "vmem(Rt+#s4) = Vs", base, number_operand(offset), data),
             0, 0, offset);
}

static struct assembly add_arrays(bool is_count_known)
{
    struct builder builder, *b = &builder;
    struct operand left = start(b), right = plus(b, left, 8192), sums = plus(b, left, 16384);
    if (is_count_known)
        open_counted(b, 64);
    else
        open_loop(b, (struct code_loop){LOOP_COUNTED, add_parameter(b, 1), 0, UINT32_MAX, 64});
    struct operand first = load_next(b, add_variable(b, left), 0);
    struct operand second = load_next(b, add_variable(b, right), 1);
    store_next(b, add_variable(b, sums), 2, RESULT(b, "Vd.h = vadd(Vu.h,Vv.h):sat", first, second));
    return finish(b);
}

TEST(two_loads_take_two_cycles)
{
    for (int is_count_known = 0; is_count_known < 2; is_count_known++) {
        struct assembly assembly = add_arrays(is_count_known);
        assert_int_equal(assembly.loops.items[0].interval, 2);
        assert_int_equal(assembly.loops.items[0].resource_bound, 2);
        assert_string_equal(assembly.loops.items[0].busiest_resource, "vector-loads");
        assert_true(assembly.expected_cycles <= 2 * 64 + 4);
        assert_int_equal(assembly.frame_bytes, 0);
    }
}

TEST(a_filter_keeps_its_taps_in_registers)
{
    enum { TAPS = 16 };
    struct builder builder, *b = &builder;
    struct operand memory = start(b), taps[TAPS], shift = constant(b, 15), sums = {0};
    for (int tap = 0; tap < TAPS; tap++) {
        taps[tap] = RESULT(b, "Rd = memh(Rs+#s11:1)", memory, number_operand(8320 + 2 * tap));
        taps[tap] = RESULT(b, "Rd = combine(Rt.l,Rs.l)", taps[tap], taps[tap]);
    }
    struct operand results = plus(b, memory, 4224);
    open_counted(b, 32);
    struct variable *in = add_variable(b, memory);
    for (int tap = 0; tap < TAPS; tap++) {
        struct instruction *load =
            INSTRUCTION(b, "Vd = vmemu(Rt+#s4)", in->start, number_operand(2 * tap));
        struct operand samples = in_array(b, load, 0, VECTOR_BYTES, 2 * tap)->results[0];
        sums = tap ? RESULT(b, "Vxx.w += vmpy(Vu.h,Rt.h)", sums, samples, taps[tap])
                   : RESULT(b, "Vdd.w = vmpy(Vu.h,Rt.h)", samples, taps[tap]);
    }
    in->next = plus(b, in->start, VECTOR_BYTES);
    store_next(b, add_variable(b, results), 1,
               RESULT(b, "Vd.h = vasr(Vu.w,Vv.w,Rt):sat", part_of(sums, 1, 1), part_of(sums, 0, 1),
                      shift));
    struct loop_summary loop = finish(b).loops.items[0];
    assert_int_equal(loop.interval, TAPS + 1);
    assert_true(loop.is_pipelined && !loop.spills);
}

TEST(chained_lookups_fill_the_permuter)
{
    struct builder builder, *b = &builder;
    struct operand memory = start(b), halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = RESULT(b, "Vd.b = vshuff(Vu.b)", load_at(b, memory, i));
    struct operand in = plus(b, memory, 256), out = plus(b, memory, 4352);
    open_counted(b, 32);
    struct operand bytes = load_next(b, add_variable(b, in), 1);
    struct operand found =
        RESULT(b, "Vd.b = vlut32(Vu.b,Vv.b,#u3)", bytes, halves[0], number_operand(0));
    for (int i = 1; i < 8; i++)
        found = RESULT(b, "Vx.b |= vlut32(Vu.b,Vv.b,#u3)", found, bytes, halves[i / 4],
                       number_operand(i));
    store_next(b, add_variable(b, out), 2, found);
    struct assembly assembly = finish(b);
    assert_int_equal(assembly.loops.items[0].interval, 8);
    assert_true(assembly.expected_cycles <= 8 * 32 + 8);
}

TEST(a_histogram_takes_one_cycle_an_element)
{
    struct builder builder, *b = &builder;
    struct operand memory = start(b), bins = plus(b, memory, 1024);
    open_counted(b, 256);
    struct variable *in = add_variable(b, memory);
    struct instruction *load = INSTRUCTION(b, "Rd = memw(Rx++#s4:2)", in->start, number_operand(4));
    in->next = in_array(b, load, 0, 4, 0)->results[1];
    struct operand bin = RESULT(b, "Rd = and(Rs,#s10)", load->results[0], number_operand(15));
    bin = RESULT(b, "Rd = addasl(Rt,Rs,#u3)", bins, bin, number_operand(2));
    in_array(b, INSTRUCTION(b, "memw(Rs+#u6:2) += #U5", bin, number_operand(0), number_operand(1)),
             1, 0, 0);
    struct loop_summary loop = finish(b).loops.items[0];
    assert_int_equal(loop.interval, 1);
    assert_int_equal(loop.recurrence_bound, 1);
}

TEST(a_recurrence_sets_the_interval)
{
    struct builder builder, *b = &builder;
    struct operand memory = start(b), factor = constant(b, 3), first = load_at(b, memory, 0);
    struct code_loop *outer = open_counted(b, 100);
    struct variable *state = add_variable(b, first);
    struct operand product = RESULT(b, "Vd.w = vmpyi(Vu.w,Rt.b)", state->start, factor);
    state->next = RESULT(b, "Vd.w = vasr(Vu.w,Rt)", product, factor);
    b->open = outer;
    store_at(b, memory, 0, state->result);
    struct loop_summary loop = finish(b).loops.items[0];
    assert_int_equal(loop.recurrence_bound, 4);
    assert_int_equal(loop.resource_bound, 1);
    assert_int_equal(loop.interval, 4);
}

/* The sums of rows `first` to `first + count - 1`, depth first. */
static struct operand row_sums(struct builder *b, struct operand memory,
                               const struct operand *vector, struct operand control, int first,
                               int count)
{
    if (count == 1) {
        struct operand sum =
            RESULT(b, "Vd.w = vrmpy(Vu.b,Vv.b)", load_at(b, memory, 2 * first), vector[0]);
        return RESULT(b, "Vx.w += vrmpy(Vu.b,Vv.b)", sum, load_at(b, memory, 2 * first + 1),
                      vector[1]);
    }
    struct operand low = row_sums(b, memory, vector, control, first, count / 2);
    struct operand high = row_sums(b, memory, vector, control, first + count / 2, count / 2);
    struct operand pair = RESULT(b, "Vdd = vdeal(Vu,Vv,Rt)", high, low, control);
    return RESULT(b, "Vd.w = vadd(Vu.w,Vv.w)", part_of(pair, 0, 1), part_of(pair, 1, 1));
}

TEST(a_tree_of_sums_keeps_the_loads_going)
{
    struct builder builder, *b = &builder;
    struct operand memory = start(b), control = constant(b, -4);
    struct operand vector[] = {load_at(b, memory, 128), load_at(b, memory, 129)};
    for (int half = 0; half < 2; half++)
        store_at(b, memory, 130 + half, row_sums(b, memory, vector, control, 32 * half, 32));
    struct assembly assembly = finish(b);
    assert_int_equal(assembly.frame_bytes, 0);
    assert_true(assembly.expected_cycles <= 130 + 30);
}

static void quarter_round(struct builder *b, struct operand *state, const int *at,
                          const struct operand *counts)
{
    for (int step = 0; step < 4; step++) {
        struct operand *sum = &state[at[step % 2 * 2]], *mixed = &state[at[3 - step % 2 * 2]];
        *sum = RESULT(b, "Vd.w = vadd(Vu.w,Vv.w)", *sum, state[at[step % 2 * 2 + 1]]);
        *mixed = RESULT(b, step % 2 ? "Vd.uw = vrotr(Vu.uw,Vv.uw)" : "Vd = vdelta(Vu,Vv)",
                        RESULT(b, "Vd = vxor(Vu,Vv)", *mixed, *sum), counts[step]);
    }
}

TEST(a_long_block_does_not_spill)
{
    enum { STATES = 2, ROUNDS = 20, OPERATIONS = STATES * (ROUNDS * 48 + 64) };
    struct builder builder, *b = &builder;
    struct operand memory = start(b), counts[4], state[16];
    for (int i = 0; i < 4; i++)
        counts[i] = RESULT(b, "Vd = vsplat(Rt)", constant(b, i));
    for (int block = 0; block < STATES; block++) {
        for (int i = 0; i < 16; i++)
            state[i] = load_at(b, memory, 2 * i + block);
        for (int round = 0; round < ROUNDS; round++)
            for (int i = 0, turn = round % 2; i < 4; i++)
                quarter_round(
                    b, state,
                    (int[]){i, 4 + (i + turn) % 4, 8 + (i + 2 * turn) % 4, 12 + (i + 3 * turn) % 4},
                    counts);
        for (int i = 0; i < 16; i++)
            store_at(
                b, memory, 2 * i + block,
                RESULT(b, "Vd.w = vadd(Vu.w,Vv.w)", load_at(b, memory, 2 * i + block), state[i]));
    }
    struct assembly assembly = finish(b);
    assert_int_equal(assembly.frame_bytes, 0);
    assert_true(assembly.expected_cycles <= OPERATIONS / 3.0);
}

TEST(branches_reach_across_64_kib)
{
    struct builder builder, *b = &builder;
    struct operand word = start(b);
    struct operand is_odd = RESULT(b, "Pd = tstbit(Rs,#u5)", word, number_operand(0));
    open_loop(b, (struct code_loop){LOOP_IF, is_odd, 0, 1, 0.5});
    struct variable *outer = add_variable(b, word);
    open_loop(b, (struct code_loop){LOOP_WHILE, .least_trips = 1, .most_trips = UINT32_MAX});
    struct variable *inner = add_variable(b, word);
    for (inner->next = inner->start; b->open->steps.count < 9000;)
        inner->next = plus(b, inner->next, 1 << 20);
    b->open->control = RESULT(b, "Pd = cmp.eq(Rs,Rt)", inner->next, word);
    outer->next = inner->result;
    b->code.returned = outer->result;
    struct assembly assembly = finish(b);
    assert_true(assembly.code_bytes > 1 << 16);
    assemble(arena, assembly.text, "/dev/null");
}

TEST(an_operand_of_the_wrong_file_is_refused)
{
    struct builder builder, *b = &builder;
    struct operand scalar = start(b);
    INSTRUCTION(b, "Vd = Vu", scalar);
    struct assembly assembly;
    makespan_error error;
    assert_false(hexagon_assemble(arena, machine, &b->code, "kernel", true, &assembly, &error));
    assert_non_null(strstr(error.message, "Vd = Vu"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_loads_take_two_cycles),
        cmocka_unit_test(a_filter_keeps_its_taps_in_registers),
        cmocka_unit_test(chained_lookups_fill_the_permuter),
        cmocka_unit_test(a_histogram_takes_one_cycle_an_element),
        cmocka_unit_test(a_recurrence_sets_the_interval),
        cmocka_unit_test(a_tree_of_sums_keeps_the_loads_going),
        cmocka_unit_test(a_long_block_does_not_spill),
        cmocka_unit_test(branches_reach_across_64_kib),
        cmocka_unit_test(an_operand_of_the_wrong_file_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

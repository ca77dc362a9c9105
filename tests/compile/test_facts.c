/* Ranges and known bits never rule out a value that can occur, and the verifier sees bad graphs. */
#include "base/random.h"
#include "compile/ir/facts.h"
#include "compile/ir/verify.h"
#include "testing.h"

#include <string.h>

enum { TRIALS = 40000, SAMPLES = 4 };

static uint32_t draw_near(struct random *random, uint32_t centre, uint32_t spread)
{
    uint32_t noise = (uint32_t)random_next(random) & spread;
    return random_below(random, 2) ? centre ^ noise : centre + noise;
}

/* A few values with something in common, and the facts that they share. */
static struct ir_facts draw_values(struct random *random, uint32_t *values)
{
    static const uint32_t centres[] = {0, 1, 31, 32, 0x7FFFFFFF, 0x80000000, 0xFFFFFFF0};
    uint32_t centre = random_below(random, 2)
                          ? centres[random_below(random, COUNT_OF(centres))]
                          : (uint32_t)random_next(random) >> random_below(random, 32);
    uint32_t spread = (uint32_t)((1ULL << random_below(random, 33)) - 1);
    spread <<= random_below(random, 2) ? 0 : random_below(random, 32);
    struct ir_facts facts = ir_facts_exactly(values[0] = centre);
    for (size_t i = 1; i < SAMPLES; i++)
        facts =
            ir_facts_either(facts, ir_facts_exactly(values[i] = draw_near(random, centre, spread)));
    return facts;
}

static bool allows(struct ir_facts facts, uint32_t value)
{
    return facts.low <= value && value <= facts.high && !(value & facts.zeros) &&
           !(~value & facts.ones);
}

TEST(facts_allow_every_result)
{
    struct random random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        uint32_t left[SAMPLES], right[SAMPLES];
        struct ir_facts left_facts = draw_values(&random, left),
                        right_facts = draw_values(&random, right);
        for (enum ir_opcode opcode = IR_ADD; opcode <= IR_EQUAL; opcode++) {
            struct ir_facts facts = ir_facts_binary(opcode, left_facts, right_facts);
            for (size_t pair = 0; pair < (size_t)SAMPLES * SAMPLES; pair++) {
                uint32_t first = left[pair / SAMPLES], second = right[pair % SAMPLES];
                bool faults = second == 0 && (opcode == IR_DIVIDE || opcode == IR_REMAINDER);
                if (!faults && !allows(facts, ir_evaluate(opcode, first, second)))
                    fail_msg("%s %#x %#x, in trial %d", ir_opcodes[opcode].name, first, second,
                             trial);
            }
        }
    }
}

TEST(an_index_at_a_depth_lies_in_its_level)
{
    struct ir_facts node = ir_facts_exactly(0);
    for (int depth = 1; depth <= 10; depth++) {
        node = ir_facts_binary(IR_ADD, ir_facts_binary(IR_MULTIPLY, node, ir_facts_exactly(2)),
                               ir_facts_between(1, 2));
        assert_int_equal(node.low, (1 << depth) - 1);
        assert_int_equal(node.high, (2 << depth) - 2);
    }
}

TEST(the_verifier_names_the_pass_and_the_fault)
{
    makespan_error error;
    struct ir *ir = ir_create(8);
    ir_store_word(ir, IR_MEMORY, 1,
                  ir_with_constant(ir, IR_ADD, ir_load_word(ir, IR_MEMORY, 0), 1));
    ir_flush(ir);
    assert_true(ir_verify(ir, "sound", &error));
    array_last(&ir->nodes).region.first = 8;
    assert_false(ir_verify(ir, "careless", &error));
    assert_int_equal(error.status, MAKESPAN_INTERNAL);
    assert_non_null(strstr(error.message, "'careless'"));
    assert_non_null(strstr(error.message, "not inside its space"));
    ir_destroy(ir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(facts_allow_every_result),
        cmocka_unit_test(an_index_at_a_depth_lies_in_its_level),
        cmocka_unit_test(the_verifier_names_the_pass_and_the_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

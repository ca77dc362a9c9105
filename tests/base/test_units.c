/* Quantities are read as people type them, and what is written can be read back. */
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "testing.h"

#include <math.h>

struct example {
    const char *text;
    enum dimension dimension;
    double value;
};

TEST(reads_what_people_type)
{
    static const struct example examples[] = {
        {"10 MFLOP", UNITS_FLOPS, 1e7},
        {"10 mflops", UNITS_FLOPS, 1e7},
        {"3.35 TB/s", UNITS_BANDWIDTH, 3.35e12},
        {"400 Gbps", UNITS_BANDWIDTH, 5e10},
        {"400Gb/s", UNITS_BANDWIDTH, 5e10},
        {"400 gbit / s", UNITS_BANDWIDTH, 5e10},
        {"80GiB", UNITS_BYTES, 0x1p30 * 80},
        {"80gb", UNITS_BYTES, 8e10},
        {"32K", UNITS_BYTES, 32768},
        {"512 bytes", UNITS_BYTES, 512},
        {"1e6", UNITS_COUNT, 1e6},
        {"8_192", UNITS_COUNT, 8192},
        {"1,048,576", UNITS_COUNT, 1048576},
        {"7B", UNITS_COUNT, 7e9},
        {"8Ki", UNITS_COUNT, 8192},
        {" 5 % ", UNITS_FRACTION, 0.05},
        {"989 TFLOPS", UNITS_FLOP_RATE, 989e12},
        {"2 EFLOP/s", UNITS_FLOP_RATE, 2e18},
        {"1.5ms", UNITS_SECONDS, 1.5e-3},
        {"3 \u00b5s", UNITS_SECONDS, 3e-6},
        {"2 days", UNITS_SECONDS, 172800},
        {"3/day", UNITS_RATE, 3.0 / 86400},
        {"5k QPS", UNITS_RATE, 5000},
        {"3 GHz", UNITS_RATE, 3e9},
        {"9 tokens/s", UNITS_RATE, 9},
        {"13.5M samples/s", UNITS_RATE, 13.5e6},
    };
    for (const struct example *e = examples; e < examples + COUNT_OF(examples); e++) {
        makespan_error error = {0};
        double value = 0;
        if (!units_parse(e->text, e->dimension, "it", NOWHERE, &value, &error) ||
            fabs(value / e->value - 1) > 1e-12)
            fail_msg("%s gave %g %s", e->text, value, error.message);
    }
}

TEST(refuses_what_it_would_have_to_guess)
{
    static const struct example examples[] = {
        {"", UNITS_COUNT},           {"-1", UNITS_COUNT},           {"nan", UNITS_COUNT},
        {"1e999", UNITS_COUNT},      {"0x10", UNITS_COUNT},         {"1,5", UNITS_COUNT},
        {"0,125", UNITS_COUNT},      {"1 2", UNITS_COUNT},          {"10 GB", UNITS_FLOPS},
        {"3 TB", UNITS_BANDWIDTH},   {"400 gbps", UNITS_BANDWIDTH}, {"1 GB/s", UNITS_BYTES},
        {"1 TFLOP/s", UNITS_FLOPS},  {"5 m", UNITS_SECONDS},        {"40", UNITS_FRACTION},
        {"3/fortnight", UNITS_RATE},
    };
    for (const struct example *e = examples; e < examples + COUNT_OF(examples); e++) {
        makespan_error error = {0};
        double value = 0;
        if (units_parse(e->text, e->dimension, "it", NOWHERE, &value, &error))
            fail_msg("%s gave %g", e->text, value);
    }
}

TEST(writes_three_digits)
{
    struct arena *arena = arena_create();
    assert_string_equal(units_format(arena, 838860800, UNITS_BYTES), "839 MB");
    assert_string_equal(units_format(arena, 999.9e3, UNITS_BYTES), "1 MB");
    assert_string_equal(units_format(arena, 0.0095329, UNITS_SECONDS), "9.53 ms");
    assert_string_equal(units_format(arena, 8030261248, UNITS_COUNT), "8.03B");
    assert_string_equal(units_format(arena, 8192, UNITS_COUNT), "8,192");
    assert_string_equal(units_format_binary(arena, 139 * 0x1p20), "139 MiB");
    arena_destroy(arena);
}

TEST(reads_back_what_it_writes)
{
    struct arena *arena = arena_create();
    struct random random = {1};
    for (int i = 0; i < 4000; i++) {
        enum dimension dimension = random_below(&random, UNITS_RATE + 1);
        double value =
            pow(10, (dimension == UNITS_FRACTION ? 9 : 30) * random_fraction(&random) - 9);
        const char *text = units_format(arena, value, dimension);
        makespan_error error = {0};
        double back = 0;
        if (!units_parse(text, dimension, "it", NOWHERE, &back, &error) ||
            fabs(back / value - 1) > 0.006)
            fail_msg("%g became %s, and then %g %s", value, text, back, error.message);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_what_people_type),
        cmocka_unit_test(refuses_what_it_would_have_to_guess),
        cmocka_unit_test(writes_three_digits),
        cmocka_unit_test(reads_back_what_it_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

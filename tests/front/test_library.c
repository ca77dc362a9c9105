/* What makespan/kernel.h tells of a kernel, and its comparison with a program. */
#include "base/text.h"
#include "testing.h"

#include <makespan/compile.h>

static makespan_kernel *load(const char *gain)
{
    makespan_kernel_options options = {.defines = (const char *[]){gain, NULL},
                                       .outputs = (const char *[]){"out", NULL}};
    makespan_error error;
    makespan_kernel *kernel = makespan_kernel_load("tests/front/kernels/gain.c", &options, &error);
    if (!kernel)
        fail_msg("%s", error.message);
    return kernel;
}

TEST(lists_the_fields_and_the_headers)
{
    makespan_kernel *kernel = load("GAIN=3");
    const makespan_field *in = makespan_kernel_field(kernel, 0);
    const makespan_field *out = makespan_kernel_field(kernel, 1);
    assert_string_equal(in->type, "uint16_t[3]");
    assert_string_equal(out->name, "out");
    assert_true(!in->is_output && out->is_output && out->first_byte == 8 && out->bytes == 12);
    assert_null(makespan_kernel_field(kernel, 2));
    assert_true(text_ends_with(makespan_kernel_header(kernel, 0), "/stdint.h"));
    assert_null(makespan_kernel_header(kernel, SIZE_MAX));
    makespan_kernel_free(kernel);
}

TEST(compares_a_program_with_its_own_kernel_and_another)
{
    makespan_error error;
    makespan_kernel *kernels[] = {load("GAIN=3"), load("GAIN=5")};
    makespan_machine *machine = makespan_machine_load("challenge", &error);
    makespan_program *program = NULL;
    makespan_compile_options options = {.first_only = true};
    makespan_verdict_free(makespan_compile(kernels[0], machine, &options, &program, &error));
    assert_non_null(program);
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        makespan_comparison comparison;
        assert_true(makespan_kernel_compare(kernels[i], program, NULL, &comparison, &error));
        assert_int_equal(comparison.proof, i ? MAKESPAN_DIFFERS : MAKESPAN_PROVED);
        assert_int_equal(comparison.status, i ? MAKESPAN_FAULT : MAKESPAN_OK);
        makespan_memory_free(&comparison.input);
        makespan_kernel_free(kernels[i]);
    }
    makespan_program_free(program);
    makespan_machine_free(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_the_fields_and_the_headers),
        cmocka_unit_test(compares_a_program_with_its_own_kernel_and_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

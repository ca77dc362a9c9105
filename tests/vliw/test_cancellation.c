/* A run, a comparison and a proof each stop soon after they are cancelled. */
#include "testing.h"
#include "vliw/program.h"

#include <makespan/compile.h>
#include <makespan/run.h>
#include <string.h>

static const char ENDLESS[] = "[{\"flow\": [[\"jump\", 0]]}]";

static makespan_error error;
static makespan_machine *machine;
static makespan_kernel *kernel;
static int polls, patience;

static bool has_lost_patience(void *user)
{
    (void)user;
    return ++polls > patience;
}

static const makespan_control control = {NULL, has_lost_patience};

static void cancel_after(int count)
{
    polls = 0;
    patience = count;
    error = (makespan_error){0};
}

static void assert_interrupted(void)
{
    enum { MOST_LATE_POLLS = 1000 };
    assert_int_equal(error.status, MAKESPAN_UNDECIDED);
    assert_non_null(strstr(error.message, "interrupted"));
    assert_in_range(polls, patience + 1, patience + MOST_LATE_POLLS);
}

TEST(an_endless_program_stops_with_or_without_a_kernel)
{
    struct vliw_program *program = vliw_program_parse("p.json", ENDLESS, &machine->machine, &error);
    for (int compares = 0; compares <= 1; compares++) {
        makespan_memory memory = {0};
        makespan_run_options options = {MAKESPAN_MOST_CYCLES, .control = &control,
                                        .against.kernel = compares ? kernel : NULL};
        cancel_after(1000);
        assert_null(makespan_run(vliw_program_handle(program), &memory, &options, &error));
        assert_interrupted();
        makespan_memory_free(&memory);
    }
    vliw_program_destroy(program);
}

TEST(a_proof_that_is_cancelled_gives_no_answer)
{
    makespan_program *program;
    makespan_verdict_free(makespan_compile(
        kernel, machine, &(makespan_compile_options){.first_only = true, .proof_effort = -1},
        &program, &error));
    makespan_comparison_options options = {.control = &control};
    makespan_comparison comparison;
    cancel_after(INT32_MAX);
    assert_true(makespan_kernel_compare(kernel, program, &options, &comparison, &error));
    assert_int_equal(comparison.proof, MAKESPAN_PROVED);
    makespan_memory_free(&comparison.input);

    cancel_after(polls / 2); /* nearly all are the proof's */
    assert_false(makespan_kernel_compare(kernel, program, &options, &comparison, &error));
    assert_interrupted();
    assert_int_equal(comparison.proof, MAKESPAN_TESTED);
    makespan_program_free(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endless_program_stops_with_or_without_a_kernel),
        cmocka_unit_test(a_proof_that_is_cancelled_gives_no_answer),
    };
    machine = makespan_machine_load(NULL, &error);
    kernel = makespan_kernel_load("examples/fir.c", NULL, &error);
    int failures = machine && kernel ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    makespan_kernel_free(kernel);
    makespan_machine_free(machine);
    return failures;
}

/* Threads that share const handles get what one thread alone does. */
#include "testing.h"

#include <makespan/makespan.h>

#include <pthread.h>

enum { THREADS = 4 };

static makespan_tasks *tasks;
static makespan_machine *machine;
static makespan_kernel *kernel;
static makespan_program *program;
static makespan_verdict *stored;

struct answers {
    double makespan, compiled_cycles, run_cycles, stored_makespan;
};

static double take(makespan_verdict *verdict, const char *key)
{
    double number = verdict ? makespan_verdict_number(verdict, key) : 0;
    makespan_verdict_free(verdict);
    return number;
}

static void *answer(void *into)
{
    struct answers *answers = into;
    makespan_error error;
    makespan_program *compiled = NULL;
    makespan_compile_options options = {.first_only = true};
    makespan_memory memory = {0};
    answers->makespan = take(makespan_schedule(tasks, NULL, &error), "makespan");
    answers->compiled_cycles =
        take(makespan_compile(kernel, machine, &options, &compiled, &error), "cycles");
    if (makespan_memory_load(&memory, "tests/stored/memory.json", &error))
        answers->run_cycles = take(makespan_run(program, &memory, NULL, &error), "cycles");
    answers->stored_makespan = makespan_verdict_number(stored, "makespan");
    makespan_memory_free(&memory);
    makespan_program_free(compiled);
    return NULL;
}

TEST(threads_may_share_const_handles)
{
    makespan_error error;
    tasks = makespan_tasks_read("tests/stored/tasks.yaml", &error);
    machine = makespan_machine_load("challenge", &error);
    kernel = makespan_kernel_load("examples/fir.c", NULL, &error);
    program = makespan_program_load("tests/stored/program.json", machine, &error);
    stored = makespan_verdict_load("tests/stored/reports/schedule.json", &error);
    assert_true(tasks && kernel && program && stored);

    /* The threads come first, so that they meet whatever a handle builds when first used. */
    pthread_t threads[THREADS];
    struct answers together[THREADS] = {0}, alone = {0};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, answer, &together[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    answer(&alone);
    assert_true(alone.makespan > 0 && alone.compiled_cycles > 0 && alone.run_cycles > 0);
    for (int i = 0; i < THREADS; i++)
        assert_memory_equal(&together[i], &alone, sizeof alone);

    makespan_verdict_free(stored);
    makespan_program_free(program);
    makespan_kernel_free(kernel);
    makespan_machine_free(machine);
    makespan_tasks_free(tasks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_may_share_const_handles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Prints the cycles of a loaded program, and the CPU seconds that one run of it takes.
 * bench/simulator.py calls it. */
#include "vliw/simulator.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define MEASURED_SECONDS 0.5

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool measure(const struct vliw_program *program, const makespan_memory *memory,
                    makespan_error *error)
{
    enum { RUNS_BETWEEN_READINGS = 20 };
    struct vliw_simulator *simulator = vliw_simulator_create(program);
    struct vliw_run run = {arena_array(program->arena, uint32_t, memory->count), memory->count};
    double started = cpu_seconds();
    bool finished = true;
    int runs = 0;
    while (finished &&
           (runs % RUNS_BETWEEN_READINGS || cpu_seconds() < started + MEASURED_SECONDS)) {
        memcpy(run.memory, memory->words, memory->count * sizeof *run.memory);
        finished = vliw_simulate(simulator, &run, error);
        runs++;
    }
    if (finished)
        printf("%" PRId64 " %g\n", run.cycles, (cpu_seconds() - started) / runs);
    vliw_simulator_destroy(simulator);
    return finished;
}

int main(int argument_count, char **arguments)
{
    if (argument_count != 3) {
        fputs("usage: bench-simulator PROGRAM.json MEMORY.json\n", stderr);
        return MAKESPAN_BAD_INPUT;
    }
    makespan_error error = {0};
    makespan_memory memory = {0};
    makespan_machine *machine = makespan_machine_load(NULL, &error);
    makespan_program *program =
        machine ? makespan_program_load(arguments[1], machine, &error) : NULL;
    if (!program || !makespan_memory_load(&memory, arguments[2], &error) ||
        !measure(&program->program, &memory, &error))
        fprintf(stderr, "%s: %s\n", error.file, error.message);
    makespan_memory_free(&memory);
    makespan_program_free(program);
    makespan_machine_free(machine);
    return (int)error.status;
}

/* Hexagon as a target of the loop passes: plan, select, assemble. */
#include "compile/hexagon/generate.h"

#include "compile/hexagon/select/data.h"
#include "compile/hexagon/select/select.h"
#include "compile/region/verify.h"

#include <math.h>
#include <sys/param.h>

enum { PACKET_WORDS = 4, PAGE_BYTES = 4096, MOST_TABLE_BYTES = 1024 };

/* Code has to be fetched: this many bytes of it are taken to cost a cycle, and beyond half of the
 * smallest instruction cache, the time is taken to grow steeply. */
enum { BYTES_FOR_A_CYCLE = 128, CACHED_BYTES = 8192 };

/* A candidate of more is not looked at: it is about as much as that cache holds. */
enum { MOST_INSTRUCTIONS = 5000 };

static double charged(double cycles, double bytes)
{
    return (cycles + bytes / BYTES_FOR_A_CYCLE) * pow(MAX(1, bytes / CACHED_BYTES), 3);
}

/* If every packet were full, and as many as half of the instructions were to vanish. */
static double least_cycles(const struct code_loop *loop, double *bytes)
{
    double cycles = 0;
    array_each(step, &loop->steps) {
        bool is_real = !step->loop && step->instruction->opcode;
        cycles += step->loop ? least_cycles(step->loop, bytes) : is_real * 0.5 / PACKET_WORDS;
        *bytes += is_real * 0.5 * WORD_BYTES;
    }
    return cycles * loop->expected_trips;
}

static double cost(void *machine, struct arena *arena, struct routine *routine, double to_beat,
                   struct obstacle *obstacle)
{
    struct selection selection =
        hexagon_select(arena, machine, routine, isinf(to_beat) ? SIZE_MAX : MOST_INSTRUCTIONS);
    *obstacle = selection.obstacle;
    if (obstacle->text)
        return -1;
    double bytes = 0, cycles = least_cycles(&selection.code->body, &bytes);
    if (charged(cycles, bytes) > to_beat)
        return charged(cycles, bytes);
    struct assembly assembly;
    makespan_error error = {0};
    if (hexagon_assemble(arena, machine, selection.code, routine->name, true, &assembly, &error))
        return charged(assembly.expected_cycles, assembly.code_bytes);
    *obstacle = (struct obstacle){"its registers could not be allocated", routine->body->place};
    return -1;
}

bool hexagon_generate(struct arena *arena, struct routine *routine,
                      const struct plan_options *options, struct generated *generated,
                      makespan_error *error)
{
    if (options->dump_after && text_choice(options->dump_after, loop_stages) < 0) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "there is no stage '%s'",
                  options->dump_after);
        error_suggest(error, options->dump_after, loop_stages);
        return false;
    }
    const struct machine *machine = hexagon_machine(arena);
    struct loop_target target = {{VECTOR_BYTES / WORD_BYTES, VECTOR_BYTES, MOST_TABLE_BYTES,
                                  PAGE_BYTES, .can_slide = true, is_idiom_of_words},
                                 .least_split_lanes = 2,
                                 .cost = cost,
                                 .context = (void *)machine};
    generated->planned = plan_loops(arena, routine, &target, options);
    routine = generated->planned.routine;
    if (!routine_verify(routine, "the loop passes", error))
        return false;
    struct selection selection = hexagon_select(arena, machine, routine, SIZE_MAX);
    if (selection.obstacle.text)
        return fail_with(error, MAKESPAN_INTERNAL, selection.obstacle.place,
                         "no instructions were found: %s", selection.obstacle.text);
    if (!hexagon_assemble(arena, machine, selection.code, routine->name, false,
                          &generated->assembly, error))
        return false;
    struct text text = {arena};
    text_add(&text, generated->assembly.text);
    write_data(&text, routine, selection.objects, selection.code->symbols.count);
    generated->assembly.text = text_string(&text);
    return true;
}

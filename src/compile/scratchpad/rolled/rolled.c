/* Plan the loops, select, schedule and allocate, write the bundles, test them, and report. */
#include "compile/scratchpad/rolled/rolled.h"

#include "compile/check/check.h"
#include "compile/code/backend.h"
#include "compile/code/report.h"
#include "compile/front/routine.h"
#include "compile/loop/bound.h"
#include "compile/loop/plan.h"
#include "compile/scratchpad/rolled/lower.h"
#include "compile/scratchpad/rolled/select.h"
#include "compile/scratchpad/rolled/target.h"
#include "vliw/usage.h"

#include <inttypes.h>
#include <sys/param.h>

/* What one more operation in the program is worth. */
static const double CYCLES_FOR_AN_OPERATION = 0.005;

/* The back end knows its machine by the first member. */
struct scratchpad {
    struct machine described;
    const struct vliw_machine *machine;
    const makespan_kernel *kernel;
};

static struct loop_code *select_routine(const struct scratchpad *scratchpad, struct arena *arena,
                                        struct routine *routine, struct obstacle *obstacle)
{
    struct words *words =
        lower_routine(arena, routine, scratchpad->kernel, scratchpad->machine, obstacle);
    struct loop_code *code = arena_new(arena, struct loop_code);
    if (!obstacle->text)
        *code = select_instructions(words, &scratchpad->described, obstacle);
    return obstacle->text ? NULL : code;
}

/* Where it succeeds, the caller destroys the function's arena. */
static bool schedule(const struct scratchpad *scratchpad, const struct loop_code *code,
                     struct function *function, struct obstacle *obstacle)
{
    function->machine = &scratchpad->described;
    function->target = &scratchpad_target;
    function->code = code;
    bool is_finished = finish_function(function, &(makespan_error){0});
    if (is_finished && !function->frame_bytes)
        return true;
    if (is_finished)
        arena_destroy(function->arena);
    *obstacle = (struct obstacle){"its live values do not fit in scratch", code->body.place};
    return false;
}

/* Adds the slots that a loop is expected to take of each resource. Returns its instructions. */
static size_t add_slots(const struct code_loop *loop, double runs, double *slots)
{
    size_t count = 0;
    runs *= loop->expected_trips;
    array_each(step, &loop->steps) {
        const struct opcode *opcode = step->loop ? NULL : step->instruction->opcode;
        count += step->loop ? add_slots(step->loop, runs, slots) : opcode != NULL;
        for (int resource = 0; opcode && resource < MOST_RESOURCES; resource++)
            slots[resource] += runs * opcode->usage.counts[resource];
    }
    return count;
}

static double least_cost(const struct machine *machine, const struct loop_code *code)
{
    double slots[MOST_RESOURCES] = {0}, cycles = 0;
    size_t count = add_slots(&code->body, 1, slots);
    for (size_t resource = 0; resource < machine->resources.count; resource++)
        cycles = MAX(cycles, slots[resource] / machine->capacity.counts[resource]);
    return cycles + count * CYCLES_FOR_AN_OPERATION;
}

static double cost(void *context, struct arena *arena, struct routine *routine, double to_beat,
                   struct obstacle *obstacle)
{
    const struct scratchpad *scratchpad = context;
    const struct loop_code *code = select_routine(scratchpad, arena, routine, obstacle);
    double cycles = code ? least_cost(&scratchpad->described, code) : -1;
    if (!code || cycles > to_beat)
        return cycles;
    struct function function = {.is_estimate = true};
    if (!schedule(scratchpad, code, &function, obstacle))
        return -1;
    cycles = function.expected_cycles;
    array_each(block, &function.blocks)
        cycles += block->operations.count * CYCLES_FOR_AN_OPERATION;
    arena_destroy(function.arena);
    return cycles;
}

static struct issue describe(struct arena *arena, const struct function *function,
                             const struct packet *packet, size_t index)
{
    const struct vliw_machine *machine = ((const struct scratchpad *)function->machine)->machine;
    struct vliw_slot slot = slot_of(function, machine, packet->operations.items[index]);
    return (struct issue){arena_format(arena, "%s %s", machine->engines[slot.engine].name,
                                       vliw_slot_text(arena, machine, &slot)),
                          .slot = index};
}

static bool check_request(const struct vliw_machine *machine,
                          const makespan_compile_options *options, makespan_error *error)
{
    for (const enum vliw_opcode *opcode = SCRATCHPAD_ESSENTIALS; *opcode != VLIW_OPCODE_COUNT;
         opcode++)
        if (!machine_has(machine, *opcode))
            return fail(error, "a kernel that keeps its loops needs '%s', which the machine lacks",
                        vliw_operations[*opcode].name);
    if (vliw_longest_latency(machine) > MOST_LATENCY)
        return fail(error, "a kernel that keeps its loops needs latencies of at most %d cycles",
                    MOST_LATENCY);
    if (!options->dump_after || text_choice(options->dump_after, loop_stages) >= 0)
        return true;
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "a kernel that keeps its loops has no stage '%s'",
              options->dump_after);
    error_suggest(error, options->dump_after, loop_stages);
    return false;
}

static bool refuse(const makespan_kernel *kernel, struct obstacle obstacle, makespan_error *error)
{
    error_set(error, MAKESPAN_BAD_INPUT, obstacle.place, "this kernel cannot keep its loops: %s",
              obstacle.text);
    error_excerpt(error, kernel_source_at(kernel, obstacle.place));
    error_hint(error, "or bound its loops more tightly, so that they can be unrolled");
    return false;
}

/* ---- The verdict */

struct outcome {
    const makespan_kernel *kernel;
    const makespan_compile_options *options;
    struct planned planned;
    struct assembly assembly;
    struct vliw_program *program;
    struct program_check check;
};

/* Times the slowest input that was tested. Returns the headline's sentence. */
static const char *report_time(makespan_verdict *verdict, const struct outcome *outcome)
{
    struct arena *arena = verdict_arena(verdict);
    const struct vliw_program *program = outcome->program;
    const char *size = text_count(arena, program->bundles.count);
    verdict_set_integer(verdict, "bundles", program->bundles.count);
    if (!outcome->check.slowest.words)
        return arena_format(arena, "%s bundles, with loops.", size);
    struct vliw_trace trace = {outcome->check.arena, 1};
    struct vliw_run run = {outcome->check.slowest.words, outcome->check.slowest.count,
                           MAKESPAN_MOST_CYCLES, &trace};
    struct vliw_simulator *simulator = vliw_simulator_create(program);
    vliw_simulate(simulator, &run, &(makespan_error){0});
    vliw_simulator_destroy(simulator);
    struct vliw_usage usage = vliw_count_usage(program, trace.bundle_visits, run.cycles);
    int busiest = vliw_busiest_engine(&program->machine, &usage);
    int64_t bound = vliw_engine_cycles(&program->machine, &usage, busiest);
    verdict_figure(verdict, (struct figure){"cycles", "time of the slowest input tested",
                                            run.cycles, "cycles", FIGURE_RESULT});
    verdict_figure(verdict, (struct figure){"lower_bound", "bound", bound, "cycles", FIGURE_BOUND});
    vliw_report_usage(verdict, &program->machine, &usage, 1U << busiest);
    return arena_format(arena, "%s bundles, with loops. The slowest input tested takes %s", size,
                        vliw_against_bound(arena, run.cycles, bound));
}

static makespan_verdict *report(const struct outcome *outcome)
{
    const makespan_kernel *kernel = outcome->kernel;
    makespan_verdict *verdict = verdict_create("compile", kernel->path);
    const char *speed = report_time(verdict, outcome);
    verdict_headline(verdict, "%s %s", speed,
                     check_report(verdict, kernel, NULL, &outcome->check.comparison));
    if (!outcome->check.comparison.inputs &&
        outcome->check.comparison.assumption.status != MAKESPAN_FAULT)
        verdict_set_status(verdict, MAKESPAN_UNDECIDED);
    verdict_set_boolean(verdict, "spills", false);
    array_each(remark, &outcome->planned.remarks)
        verdict_finding(verdict, SEVERITY_ADVICE, "remark", remark->place,
                        kernel_source_at(kernel, remark->place), "%s", remark->text);
    report_loops(verdict, &outcome->assembly, kernel->path);
    draw_steady_states(verdict, &outcome->assembly, kernel->path);
    verdict_option(verdict, "loops", "keep");
    verdict_option(verdict, "seed", "%" PRIu64, outcome->options->effort.seed);
    if (outcome->options->naive)
        verdict_option(verdict, "naive", "yes");
    if (outcome->planned.dump)
        verdict_set_text(verdict, "dump", outcome->planned.dump);
    kernel_report(verdict, kernel);
    return verdict;
}

/* ---- The pipeline */

static bool run_pipeline(struct outcome *outcome, const struct vliw_machine *machine,
                         makespan_error *error)
{
    const makespan_kernel *kernel = outcome->kernel;
    const makespan_compile_options *options = outcome->options;
    struct arena *arena = kernel->arena;
    makespan_comparison_options inputs = {options->memory, MAKESPAN_DEFAULT_DRAWN_INPUTS,
                                          options->effort.seed, MAKESPAN_MOST_CYCLES};
    if (!check_reader(kernel, &inputs, &outcome->check.comparison.host_inputs, error))
        return false;

    struct scratchpad scratchpad = {describe_scratchpad(arena, machine), machine, kernel};
    uint32_t lanes = powerof2(machine->lanes) ? machine->lanes : 1;
    struct loop_target target = {{lanes, lanes},
                                 .has_divider = machine_has(machine, VLIW_DIVIDE),
                                 .least_split_lanes = 1,
                                 .cost = cost,
                                 .context = &scratchpad};
    struct routine *routine = bound_trips(simplify_loops(kernel->loops->routine, arena), arena);
    outcome->planned =
        plan_loops(arena, routine, &target,
                   &(struct plan_options){options->naive, options->dump_after, options->control});

    if (lanes == 1) /* and so no loop is to blame for being scalar */
        outcome->planned.remarks.count = 0;

    struct function function = {0};
    struct obstacle obstacle = {0};
    const struct loop_code *code =
        select_routine(&scratchpad, arena, outcome->planned.routine, &obstacle);
    if (!code || !schedule(&scratchpad, code, &function, &obstacle))
        return refuse(kernel, obstacle, error);
    summarise_function(arena, &function, &outcome->assembly, describe);
    outcome->program = emit_function(&function, machine);
    arena_destroy(function.arena);

    return check_program(kernel, vliw_program_handle(outcome->program), &inputs, &outcome->check,
                         error) &&
           check_compiled(kernel, &outcome->check, error);
}

makespan_verdict *rolled_compile(const makespan_kernel *kernel, const makespan_machine *machine,
                                 const makespan_compile_options *options,
                                 makespan_program **program, makespan_error *error)
{
    if (!check_request(&machine->machine, options, error))
        return NULL;
    /* The passes add to the routine that they read, and a kernel may be shared by threads. */
    makespan_kernel own = *kernel;
    struct c_routine loops;
    own.arena = arena_create();
    own.ir = NULL;
    own.loops = &loops;
    struct outcome outcome = {&own, options, .check = {own.arena}};
    bool is_compiled = routine_of_kernel(&own, process_run, options->control, &loops, error) &&
                       run_pipeline(&outcome, &machine->machine, error);
    makespan_verdict *verdict = is_compiled ? report(&outcome) : NULL;
    if (verdict)
        *program = vliw_program_handle(outcome.program);
    else
        vliw_program_destroy(outcome.program);
    arena_destroy(own.arena);
    return verdict;
}

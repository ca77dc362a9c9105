/* The pipeline of the back end.
 *
 * Spilling and scheduling keep to a limit on each set of registers, which starts as all of them.
 * Pairs and loops may leave the allocator short all the same, and then it all starts again with a
 * lower limit. At 0, a value is in a register only beside the operation that makes or reads it.
 */
#include "compile/code/backend.h"

#include "compile/code/passes.h"

#include <sys/param.h>

/* The share of its time that a function must lose to its blocks' order before another is tried. */
static const double LOSS_WORTH_ANOTHER_ORDER = 0.08;

enum attempt { FINISHED, SHORT_OF_REGISTERS, FAILED };

static enum attempt run_passes(struct function *function, unsigned *short_set,
                               makespan_error *error)
{
    if (!import_code(function, error))
        return FAILED;
    prune_function(function);
    fit_offsets(function);
    pipeline_loops(function);
    prune_function(function);
    function->target->control_loops(function);
    if (function->interleaves)
        interleave_chains(function);
    for (unsigned file = function->machine->file_count; file-- > 0;) {
        if (!spill_file(function, file))
            continue;
        if (file) /* nothing may add to file 0 once that is spilled */
            fit_offsets(function);
        prune_function(function);
    }
    flatten_function(function);
    coalesce_copies(function);
    schedule_blocks(function);
    if (!allocate_registers(function, short_set))
        return SHORT_OF_REGISTERS;
    drop_idle_copies(function);
    function->target->complete_packets(function);
    function->expected_cycles = time_packets(function);
    return FINISHED;
}

static bool run_until_allocated(struct function *function, makespan_error *error)
{
    const struct machine *machine = function->machine;
    struct function start = *function;
    for (unsigned file = 0; file < machine->file_count; file++)
        start.limits[file] = machine->files[file].allocatable;
    start.limits[LOW_REGISTERS] = machine->low_count;
    unsigned failures[PRESSURE_SETS] = {0};
    for (;;) {
        *function = start;
        function->arena = arena_create();
        unsigned set = 0;
        enum attempt attempt = run_passes(function, &set, error);
        if (attempt == FINISHED)
            return true;
        arena_destroy(function->arena);
        if (attempt == FAILED)
            return false;
        if (set == LOW_REGISTERS && !start.limits[set])
            set = 0;
        if (!start.limits[set])
            return fail_internal(error, "the registers do not suffice for one instruction");
        /* The steps grow, so that a file is brought to 0 in a few attempts. */
        unsigned step = 1 + failures[set]++ * (start.limits[set] / 16 + 1) / 2;
        start.limits[set] -= MIN(step, start.limits[set]);
    }
}

static bool run_in_best_order(struct function *function, makespan_error *error)
{
    struct function other = *function;
    if (!run_until_allocated(function, error))
        return false;
    if (function->lost_cycles < function->expected_cycles * LOSS_WORTH_ANOTHER_ORDER)
        return true;
    other.interleaves = true;
    if (!run_until_allocated(&other, error)) {
        arena_destroy(function->arena);
        return false;
    }
    bool is_better = other.expected_cycles < function->expected_cycles;
    arena_destroy(is_better ? function->arena : other.arena);
    if (is_better)
        *function = other;
    return true;
}

bool finish_function(struct function *function, makespan_error *error)
{
    struct arena *arena = arena_create();
    function->pipelines = new_pipelines(arena);
    bool is_finished = run_in_best_order(function, error);
    arena_destroy(arena);
    return is_finished;
}

void summarise_function(struct arena *arena, struct function *function, struct assembly *assembly,
                        struct issue (*describe)(struct arena *arena,
                                                 const struct function *function,
                                                 const struct packet *packet, size_t index))
{
    assembly->expected_cycles = function->expected_cycles;
    array_each(block, &function->blocks) {
        if (!block->closes || !block->closes->summary)
            continue;
        struct loop_summary summary = *block->closes->summary;
        uint32_t cycles = 0, unroll = block->closes->unroll;
        array_each(packet, &block->packets)
            cycles += 1 + packet->wait;
        summary.interval = (cycles + unroll - 1) / unroll;
        uint32_t cycle = 0;
        array_each(packet, &block->packets) {
            cycle += packet->wait;
            for (size_t i = 0;
                 !function->is_estimate && cycle < summary.interval && i < packet->operations.count;
                 i++) {
                struct issue issue = describe(arena, function, packet, i);
                issue.cycle = cycle;
                issue.stage = packet->operations.items[i]->stage;
                issue.place = packet->operations.items[i]->place;
                array_push(arena, &summary.steady_state, issue);
            }
            cycle++;
        }
        array_push(arena, &assembly->loops, summary);
    }
}

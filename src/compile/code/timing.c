/* Finds how long each packet waits for results, on whichever path it is reached. A machine with an
 * interlock stalls for that long, and any other needs so many empty packets.
 *
 * A loop is entered with nothing in flight, so that its steady state waits only for itself.
 */
#include "compile/code/passes.h"

#include <string.h>
#include <sys/param.h>

/* `ready` gives for each physical value the cycle in which it is written, from the block's start.
 * The place of NO_VALUE stands for the stores of earlier blocks. */
enum { MEMORY = NO_VALUE };

/* The first cycle from `issue` on in which it need not wait. */
static int32_t earliest_issue(const struct operation *operation, const int32_t *ready,
                              int32_t issue)
{
    const struct opcode *opcode = operation->opcode;
    if (opcode->is_load || opcode->is_store)
        issue = MAX(issue, ready[MEMORY]);
    for (unsigned i = 0; i < operation->input_count; i++) {
        unsigned field = field_at(opcode->inputs, i);
        if (!(operation->bypassed_inputs >> field & 1))
            issue = MAX(issue, ready[operation->inputs[i]] - opcode->inputs[field].delay);
    }
    for (unsigned i = 0; i < operation->result_count; i++)
        issue = MAX(issue, ready[operation->results[i]] + 1 -
                               opcode->results[field_at(opcode->results, i)].delay);
    return issue;
}

/* Takes `ready` on to the end of the block, and returns the block's cycles. */
static int32_t time_block(const struct machine *machine, struct block *block, int32_t *ready,
                          size_t count)
{
    int32_t now = 0, stored = ready[MEMORY];
    array_each(packet, &block->packets) {
        int32_t issue = now + (machine->is_interlocked ? 0 : packet->wait);
        array_each(operation, &packet->operations)
            issue = earliest_issue(*operation, ready, issue);
        array_each(step, &packet->operations) {
            const struct opcode *opcode = (*step)->opcode;
            stored = MAX(stored, issue + opcode->store_delay);
            for (unsigned i = 0; i < (*step)->result_count; i++)
                ready[(*step)->results[i]] =
                    issue + ((*step)->is_read_at_once
                                 ? 1
                                 : opcode->results[field_at(opcode->results, i)].delay);
        }
        packet->wait = issue - now;
        now = issue + 1;
    }
    ready[MEMORY] = stored;
    for (size_t i = 0; i < count; i++)
        ready[i] -= now;
    return now;
}

/* Returns whether `entry` has changed. */
static bool merge_into(int32_t *entry, const int32_t *ready, size_t count)
{
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        has_changed |= ready[i] > entry[i];
        entry[i] = MAX(entry[i], ready[i]);
    }
    return has_changed;
}

double time_packets(struct function *function)
{
    const struct machine *machine = function->machine;
    unsigned last_file = machine->file_count - 1;
    size_t count = function->physical[last_file] + machine->files[last_file].count;
    size_t blocks = function->blocks.count;
    int32_t *entries = arena_array(function->arena, int32_t, (blocks + 2) * count);
    int32_t *ready = entries + (blocks + 1) * count;
    bool *is_head = arena_array(function->arena, bool, blocks + 1);
    for (size_t index = 0; index < blocks; index++)
        is_head[function->blocks.items[index].target] |=
            function->blocks.items[index].target <= index;

    double cycles = 0;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        cycles = 0;
        for (size_t index = 0; index < blocks; index++) {
            struct block *block = &function->blocks.items[index];
            memcpy(ready, entries + index * count, count * sizeof *ready);
            cycles += time_block(machine, block, ready, count) * block->frequency;
            if (block->target)
                has_changed |= merge_into(entries + block->target * count, ready, count);
            block->drain = 0;
            if (!is_head[index + 1])
                merge_into(entries + (index + 1) * count, ready, count);
            else if (!machine->is_interlocked)
                for (size_t i = 0; i < count; i++)
                    block->drain = MAX((int32_t)block->drain, ready[i]);
            cycles += block->drain * block->frequency;
        }
    }
    return cycles;
}

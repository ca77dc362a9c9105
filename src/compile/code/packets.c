/* Schedules each block into packets, and adds operations to those or drops them afterwards. */
#include "compile/code/packets.h"

#include "compile/code/passes.h"
#include "compile/code/schedule.h"

#include <string.h>
#include <sys/param.h>

/* A block has more trials the smaller it is. */
enum { NODES_TO_PLACE = 40000, FEWEST_TRIALS = 4, MOST_TRIALS = 40, TRIALS_OF_ESTIMATE = 4 };

static void schedule_block(struct function *function, struct block *block)
{
    struct arena *arena = function->arena;
    struct dependences graph = block_dependences(function, block);
    unsigned trials = FEWEST_TRIALS + NODES_TO_PLACE / (graph.count + NODES_TO_PLACE / MOST_TRIALS);
    struct schedule schedule = schedule_straight(
        arena, &graph, function->limits, function->is_estimate ? TRIALS_OF_ESTIMATE : trials);
    apply_schedule(&graph, schedule);
    function->lost_cycles += (schedule.length - schedule.bound) * block->frequency;
    struct packet *packets = arena_array(arena, struct packet, schedule.length);
    array_each(operation, &block->operations)
        array_push(arena, &packets[(*operation)->cycle].operations, *operation);
    for (uint32_t cycle = 0, idle = 0; cycle < schedule.length; cycle++) {
        packets[cycle].wait = function->machine->is_interlocked ? 0 : idle;
        idle = packets[cycle].operations.count ? 0 : idle + 1;
        if (!idle)
            array_push(arena, &block->packets, packets[cycle]);
    }
}

void schedule_blocks(struct function *function)
{
    array_each(block, &function->blocks)
        if (block->operations.count)
            schedule_block(function, block);
}

static bool is_idle(const struct packet *packet, const struct operation *operation)
{
    if (!operation->is_copy || operation->results[0] != operation->inputs[0])
        return false;
    array_each(other, &packet->operations)
        for (unsigned i = 0; (*other)->bypassed_inputs && i < (*other)->input_count; i++)
            if ((*other)->inputs[i] == operation->results[0])
                return false;
    return true;
}

void drop_idle_copies(struct function *function)
{
    array_each(block, &function->blocks) {
        size_t kept = 0;
        array_each(packet, &block->packets) {
            struct packet rest = {.wait = packet->wait};
            array_each(operation, &packet->operations)
                if (!is_idle(packet, *operation))
                    array_push(function->arena, &rest.operations, *operation);
            /* With no interlock, its cycle may be needed for a store to land. */
            if (rest.operations.count || !function->machine->is_interlocked)
                block->packets.items[kept++] = rest.operations.count ? rest : *packet;
        }
        block->packets.count = kept;
    }
}

bool packet_has_room(const struct function *function, const struct packet *packet,
                     const struct operation *operation)
{
    struct usage total = operation_usage(operation, false);
    array_each(other, &packet->operations) {
        struct usage usage = operation_usage(*other, (*other)->has_bypass_usage);
        usage_add(&total, &usage);
    }
    return usage_fits(&total, function->machine);
}

size_t insert_operation(struct function *function, struct block *block, struct operation *operation,
                        size_t first, size_t end, size_t otherwise)
{
    size_t index = first;
    end = MIN(end, block->packets.count);
    while (index < end && !packet_has_room(function, &block->packets.items[index], operation))
        index++;
    if (index >= end) {
        index = otherwise;
        array_push(function->arena, &block->packets, (struct packet){0});
        struct packet *packet = &block->packets.items[index];
        memmove(packet + 1, packet, (block->packets.count - 1 - index) * sizeof *packet);
        *packet = (struct packet){0};
    }
    array_push(function->arena, &block->packets.items[index].operations, operation);
    return index;
}

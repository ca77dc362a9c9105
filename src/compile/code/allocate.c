/* Gives each group of values its registers, once the packets are formed. It neither spills nor
 * copies: if it fails, the caller starts again with less room for the earlier passes.
 *
 * The most constrained groups go first and the others in the order of time, which is optimal for
 * plain intervals. A group that finds no free registers evicts the lightest groups that it can, and
 * grows heavier, so that the same ones do not evict each other for ever.
 */
#include "compile/code/liveness.h"
#include "compile/code/passes.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { EVICTIONS = 20000, EVICTIONS_OF_ESTIMATE = 3000, MOST_EVICTIONS_OF_A_GROUP = 60 };

/* The origin of a segment that the ABI or the coalescer has put in its register. */
#define FIXED UINT32_MAX

struct group {
    uint32_t first, start;
    uint16_t width;
    uint16_t number; /* of its first register */
    bool is_low;
    uint32_t failures;
    double weight;
};

struct allocator {
    struct function *function;
    const struct register_file *file;
    struct live_range *ranges; /* of each value; a segment's origin is its group's index */
    struct live_range *taken;  /* of each register */
    ARRAY(struct group) groups;
    ARRAY(uint32_t) unplaced;
};

static int compare_groups(const void *left_item, const void *right_item)
{
    const struct group *left = left_item, *right = right_item;
    int order =
        COMPARE(2 * right->is_low + (right->width > 1), 2 * left->is_low + (left->width > 1));
    if (!order)
        order = COMPARE(left->start, right->start);
    return order ? order : COMPARE(left->first, right->first);
}

static void find_groups(struct allocator *allocator, unsigned file)
{
    struct function *function = allocator->function;
    for (uint32_t first = 1; first < function->values.count; first++) {
        const struct value_info *info = value_info(function, first);
        if (info->file != file || info->is_physical || info->offset)
            continue;
        struct group group = {first, UINT32_MAX, info->width};
        for (unsigned lane = 0; lane < info->width; lane++) {
            group.is_low |= info[lane].is_low;
            array_each(segment, &allocator->ranges[first + lane]) {
                group.start = MIN(segment->start, group.start);
                group.weight += segment->end - segment->start;
            }
        }
        if (group.start != UINT32_MAX)
            array_push(function->arena, &allocator->groups, group);
    }
    array_sort(&allocator->groups, compare_groups);
    for (size_t index = allocator->groups.count; index-- > 0;) {
        struct group *group = &allocator->groups.items[index];
        for (unsigned lane = 0; lane < group->width; lane++)
            array_each(segment, &allocator->ranges[group->first + lane])
                segment->origin = index;
        array_push(function->arena, &allocator->unplaced, index);
    }
}

static void evict(struct allocator *allocator, uint32_t index)
{
    const struct group *group = &allocator->groups.items[index];
    for (unsigned lane = 0; lane < group->width; lane++) {
        struct live_range *taken = &allocator->taken[group->number + lane];
        array_each(segment, &allocator->ranges[group->first + lane]) {
            size_t at = first_ending_after(taken, segment->start);
            memmove(taken->items + at, taken->items + at + 1,
                    (--taken->count - at) * sizeof *segment);
        }
    }
    array_push(allocator->function->arena, &allocator->unplaced, index);
}

/* The weight of the groups that are in the way at that number, or at least `enough`. */
static double weight_in_the_way(const struct allocator *allocator, const struct group *group,
                                unsigned number, double enough)
{
    double weight = 0;
    for (unsigned lane = 0; lane < group->width; lane++) {
        const struct live_range *taken = &allocator->taken[number + lane];
        array_each(segment, &allocator->ranges[group->first + lane]) {
            for (size_t at = first_ending_after(taken, segment->start);
                 at < taken->count && taken->items[at].start < segment->end; at++) {
                uint32_t other = taken->items[at].origin;
                weight += other == FIXED ? INFINITY : allocator->groups.items[other].weight;
                if (weight >= enough)
                    return weight;
            }
        }
    }
    return weight;
}

static void take_registers(struct allocator *allocator, struct group *group, unsigned number)
{
    group->number = number;
    for (unsigned lane = 0; lane < group->width; lane++) {
        struct live_range *taken = &allocator->taken[number + lane];
        const struct live_range *range = &allocator->ranges[group->first + lane];
        array_each(segment, range)
            for (size_t at; (at = first_ending_after(taken, segment->start)) < taken->count &&
                            taken->items[at].start < segment->end;)
                evict(allocator, taken->items[at].origin);
        add_range(allocator->function->arena, taken, range);
    }
}

/* The registers with the least weight in the way, if that is below `*weight`; or -1. Those that
 * need no saving go first. */
static int lightest_registers(const struct allocator *allocator, const struct group *group,
                              double *weight)
{
    const struct register_file *file = allocator->file;
    unsigned end = group->is_low ? allocator->function->machine->low_count : file->allocatable;
    int lightest = -1;
    for (int wants_saved = 0; wants_saved < 2; wants_saved++) {
        for (unsigned number = 0; number + group->width <= end && *weight > 0;
             number += file->aligns_groups ? group->width : 1) {
            bool is_saved = number + group->width > file->first_saved && number < file->end_saved;
            double in_the_way = is_saved == wants_saved
                                    ? weight_in_the_way(allocator, group, number, *weight)
                                    : *weight;
            lightest = in_the_way < *weight ? (int)number : lightest;
            *weight = fmin(*weight, in_the_way);
        }
    }
    return lightest;
}

/* Returns a group that found no room, or NULL. */
static const struct group *place_groups(struct allocator *allocator)
{
    unsigned evictions_left = allocator->function->is_estimate ? EVICTIONS_OF_ESTIMATE : EVICTIONS;
    while (allocator->unplaced.count) {
        struct group *group = &allocator->groups.items[array_pop(&allocator->unplaced)];
        double weight = 1;
        int number = lightest_registers(allocator, group, &weight);
        if (number < 0) {
            weight = INFINITY;
            number = lightest_registers(allocator, group, &weight);
            if (number < 0 || !evictions_left-- || ++group->failures > MOST_EVICTIONS_OF_A_GROUP)
                return group;
            group->weight += weight;
        }
        take_registers(allocator, group, number);
    }
    return NULL;
}

bool allocate_registers(struct function *function, unsigned *short_set)
{
    uint32_t end;
    struct live_range *ranges = find_live_ranges(function, &end);
    uint32_t *physical = arena_array(function->arena, uint32_t, function->values.count);
    for (unsigned file = 0; file < function->machine->file_count; file++) {
        struct allocator allocator = {function, &function->machine->files[file], ranges,
                                      ranges + function->physical[file]};
        for (unsigned number = 0; number < allocator.file->count; number++)
            array_each(segment, &allocator.taken[number])
                segment->origin = FIXED;
        find_groups(&allocator, file);
        const struct group *unplaced = place_groups(&allocator);
        if (unplaced) {
            *short_set = unplaced->is_low ? LOW_REGISTERS : file;
            return false;
        }
        array_each(group, &allocator.groups)
            for (unsigned lane = 0; lane < group->width; lane++)
                physical[group->first + lane] = function->physical[file] + group->number + lane;
    }
    array_each(block, &function->blocks)
        array_each(step, &block->operations)
            for (uint32_t *value = (*step)->results; value < (*step)->inputs + (*step)->input_count;
                 value++)
                *value = physical[*value] ? physical[*value] : *value;
    return true;
}

/* Liveness by iterating backwards over the blocks, and live ranges as lists of segments. */
#include "compile/code/liveness.h"

#include <string.h>
#include <sys/param.h>

static size_t set_words(const struct function *function)
{
    return function->values.count / 64 + 1;
}

uint64_t *new_value_set(const struct function *function)
{
    return arena_array(function->arena, uint64_t, set_words(function));
}

uint32_t next_live(const struct function *function, const uint64_t *set, uint32_t value)
{
    for (value++; value < function->values.count; value = (value | 63) + 1)
        if (set[value / 64] >> value % 64)
            return value + __builtin_ctzll(set[value / 64] >> value % 64);
    return NO_VALUE;
}

/* Takes the set back to before the operation, and returns false if that is a dead copy. */
static bool step_back(uint64_t *live, const struct operation *operation)
{
    if (!operation->opcode && !is_live(live, operation->results[0]))
        return false;
    for (unsigned i = 0; i < operation->result_count; i++)
        set_live(live, operation->results[i], false);
    for (unsigned i = 0; i < operation->input_count; i++)
        set_live(live, operation->inputs[i], true);
    return true;
}

static void remove_dead_copies(struct block *block, uint64_t *live)
{
    struct operations *operations = &block->operations;
    size_t first = operations->count;
    for (size_t i = operations->count; i-- > 0;)
        if (step_back(live, operations->items[i]))
            operations->items[--first] = operations->items[i];
    if (first)
        *operations = (struct operations){operations->items + first, operations->count - first,
                                          operations->count - first};
}

void find_liveness(struct function *function)
{
    size_t words = set_words(function), bytes = words * sizeof(uint64_t);
    struct block *blocks = function->blocks.items, *last = &array_last(&function->blocks);
    array_each(block, &function->blocks) {
        block->live_in = new_value_set(function);
        block->live_out = new_value_set(function);
    }
    array_each(binding, &function->returned)
        set_live(last->live_out, binding->physical, true);

    uint64_t *live = new_value_set(function);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t index = function->blocks.count; index-- > 0;) {
            struct block *block = &blocks[index];
            for (size_t i = 0; block < last && i < words; i++)
                block->live_out[i] =
                    block[1].live_in[i] | (block->target ? blocks[block->target].live_in[i] : 0);
            memcpy(live, block->live_out, bytes);
            for (size_t i = block->operations.count; i-- > 0;)
                step_back(live, block->operations.items[i]);
            has_grown |= memcmp(live, block->live_in, bytes) != 0;
            memcpy(block->live_in, live, bytes);
        }
    }
    array_each(block, &function->blocks)
        remove_dead_copies(block, memcpy(live, block->live_out, bytes));
}

struct range_finder {
    struct arena *arena;
    struct live_range *ranges;
    uint32_t *origins, origin_count;
};

static void extend(struct live_range *range, uint32_t end)
{
    if (array_last(range).end < end)
        array_last(range).end = end;
}

static void add_operation(struct range_finder *finder, const struct operation *operation,
                          uint32_t time)
{
    for (unsigned i = 0; i < operation->input_count; i++)
        extend(&finder->ranges[operation->inputs[i]], time + 1);
    for (unsigned i = 0; i < operation->result_count; i++) {
        uint32_t value = operation->results[i];
        finder->origins[value] = operation->opcode
                                     ? finder->origin_count++
                                     : array_last(&finder->ranges[operation->inputs[0]]).origin;
        bool hides_old_value = i == 0 && operation->is_read_at_once;
        array_push(finder->arena, &finder->ranges[value],
                   (struct segment){time + !hides_old_value, time + 2, finder->origins[value]});
    }
}

static uint32_t *count_definitions(const struct function *function)
{
    uint32_t *counts = arena_array(function->arena, uint32_t, function->values.count);
    array_each(block, &function->blocks)
        array_each(operation, &block->operations)
            for (unsigned i = 0; i < (*operation)->result_count; i++)
                counts[(*operation)->results[i]]++;
    return counts;
}

struct live_range *find_live_ranges(const struct function *function, uint32_t *end)
{
    struct arena *arena = function->arena;
    size_t count = function->values.count;
    struct range_finder finder = {arena, arena_array(arena, struct live_range, count),
                                  arena_array(arena, uint32_t, count), count};
    const uint32_t *definitions = count_definitions(function);
    uint32_t time = 0;
    array_each(block, &function->blocks) {
        for (uint32_t value = 0; (value = next_live(function, block->live_in, value));) {
            bool is_known = definitions[value] == 1 && finder.origins[value];
            array_push(arena, &finder.ranges[value],
                       (struct segment){time, time + 1, is_known ? finder.origins[value] : value});
        }
        array_each(packet, &block->packets) {
            array_each(operation, &packet->operations)
                add_operation(&finder, *operation, time);
            time += 2;
        }
        for (size_t i = 0; !block->packets.count && i < block->operations.count; i++, time += 2)
            add_operation(&finder, block->operations.items[i], time);
        time += 2; /* so that no block is without time */
        for (uint32_t value = 0; (value = next_live(function, block->live_out, value));)
            extend(&finder.ranges[value], time);
    }
    *end = time;
    return finder.ranges;
}

size_t first_ending_after(const struct live_range *range, uint32_t time)
{
    size_t low = 0, high = range->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (range->items[middle].end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool ranges_agree(const struct live_range *left, const struct live_range *right)
{
    if (left->count < right->count)
        return ranges_agree(right, left);
    array_each(segment, right)
        for (size_t i = first_ending_after(left, segment->start);
             i < left->count && left->items[i].start < segment->end; i++)
            if (left->items[i].origin != segment->origin)
                return false;
    return true;
}

void add_range(struct arena *arena, struct live_range *range, const struct live_range *more)
{
    array_each(segment, more) {
        array_reserve(arena, range, range->count + 1);
        struct segment *items = range->items, joined = *segment;
        size_t first = first_ending_after(range, segment->start), end = first;
        for (; end < range->count && items[end].start < segment->end; end++) {
            joined.start = MIN(items[end].start, joined.start);
            joined.end = MAX(items[end].end, joined.end);
        }
        memmove(items + first + 1, items + end, (range->count - end) * sizeof *items);
        items[first] = joined;
        range->count += first + 1 - end;
    }
}

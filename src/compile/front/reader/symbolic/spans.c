/* Which bytes of its object a pointer may reach. The narrower that is, the more accesses are known
 * not to overlap; but an input that goes beyond it is taken as not valid. So a pointer is confined
 * only where compilers agree with C:
 *
 *     m->table[i]                      within table
 *     p = m->table; p[i]               within table, and wherever the range of i shows it to go
 *     m->grid[2][i]                    the same, within the row
 *     m->grid[0][i]                    within grid, as that is how people go through all of it
 *     ((struct outer *)p)->member      anywhere in the object again, as after container_of
 */
#include "compile/front/reader/symbolic/memory.h"

#include <sys/param.h>

uint32_t target_for(struct memory *memory, uint32_t number, struct span span)
{
    struct object *object = &memory->objects.items[number];
    uint64_t key = (uint64_t)span.first << 32 | span.count << 1 | span.is_subscripted;
    uint32_t index = map_get(&object->span_numbers, key);
    if (index == MAP_ABSENT) {
        bool is_whole = span.count == object->spans.items[0].count;
        index = is_whole || object->spans.count >> SPAN_BITS ? 0 : object->spans.count;
        map_put(&object->span_numbers, key, index);
        if (index)
            array_push(memory->builder->arena, &object->spans, span);
    }
    return number << SPAN_BITS | index;
}

static bool find_place(const struct builder *builder, struct value pointer, int64_t *byte)
{
    *byte = (int64_t)(int32_t)constant_value(builder, pointer.low) * WORD_BYTES +
            (int32_t)constant_value(builder, pointer.high);
    return is_constant(builder, pointer.low) && is_constant(builder, pointer.high);
}

struct value pointer_within(struct memory *memory, const struct instruction *instruction,
                            struct value pointer, ir_ref index)
{
    struct builder *builder = memory->builder;
    if (!is_constant(builder, pointer.target))
        return pointer;
    uint32_t target = constant_value(builder, pointer.target);
    struct span outer = span_of(memory, target);
    int64_t first, bytes = (int64_t)instruction->number;
    bool is_known = find_place(builder, pointer, &first);
    bool fits = is_known
                    ? first >= outer.first && first + bytes <= (int64_t)outer.first + outer.count
                    : bytes <= outer.count;
    if (instruction->operation == OP_STRUCT) {
        if (!fits && (!is_known || first <= outer.first))
            pointer.target = constant(builder, target & ~low_mask(SPAN_BITS));
        return pointer;
    }
    bool is_member = instruction->operation == OP_MEMBER, is_data = !is_constant(builder, index);
    if (is_known && fits && (is_member || (is_data && first > outer.first)))
        pointer.target =
            constant(builder, target_for(memory, target >> SPAN_BITS,
                                         (struct span){first, bytes, is_member && is_data}));
    return pointer;
}

struct span span_to_access(const struct memory *memory, struct value pointer, uint32_t size)
{
    const struct builder *builder = memory->builder;
    uint32_t target = constant_value(builder, pointer.target);
    struct span span = span_of(memory, target), whole = object_of(memory, target)->spans.items[0];
    struct ir_facts words = facts_here(builder, pointer.low),
                    bytes = facts_here(builder, pointer.high);
    uint64_t first = (uint64_t)words.low * WORD_BYTES + bytes.low,
             end = (uint64_t)words.high * WORD_BYTES + bytes.high + size;
    if (span.is_subscripted || end - first == size || end > whole.count)
        return span;
    first = MIN(first, span.first);
    return (struct span){first, MAX(end, (uint64_t)span.first + span.count) - first};
}

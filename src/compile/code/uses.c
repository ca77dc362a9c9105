/* Numbers a tree's operations, and notes where each value of one file is made and read. */
#include "compile/code/uses.h"

struct open_loop {
    uint32_t entry;
    ARRAY(uint32_t) imports; /* the values from outside that it is the outermost to read */
};

struct use_finder {
    struct file_uses uses;
    uint32_t position;
    ARRAY(struct open_loop) open;
};

static void note_made(struct use_finder *finder, uint32_t value, const struct operation *definer)
{
    if (!is_member(&finder->uses, value))
        return;
    finder->uses.values[value] =
        (struct value_uses){definer, finder->position, finder->position + 1};
    array_push(finder->uses.function->arena, &finder->uses.members, value);
}

static void note_read(struct use_finder *finder, uint32_t value, double frequency)
{
    if (!is_member(&finder->uses, value))
        return;
    struct arena *arena = finder->uses.function->arena;
    struct value_uses *uses = &finder->uses.values[value];
    array_push(arena, &uses->uses, (struct use){finder->position, frequency});
    uses->needed_until = finder->position;
    array_each(loop, &finder->open) {
        if (loop->entry > uses->made_at) {
            array_push(arena, &loop->imports, value);
            break;
        }
    }
}

static void note_inputs(struct use_finder *finder, const struct operation *operation,
                        double frequency)
{
    for (unsigned i = 0; operation && i < operation->input_count; i++)
        note_read(finder, operation->inputs[i], frequency);
}

static void walk_loop(struct use_finder *finder, const struct loop *loop, double frequency);

static void walk_body(struct use_finder *finder, const struct loop *loop, double frequency)
{
    array_each(step, &loop->body) {
        finder->position++;
        if ((*step)->loop)
            walk_loop(finder, (*step)->loop, frequency);
        else if ((*step)->opcode->is_store && (*step)->access.key)
            array_push(finder->uses.function->arena, &finder->uses.stores, *step);
        note_inputs(finder, *step, frequency);
        for (unsigned i = 0; i < (*step)->result_count; i++)
            note_made(finder, (*step)->results[i], *step);
    }
    finder->position++;
}

static void walk_loop(struct use_finder *finder, const struct loop *loop, double frequency)
{
    struct arena *arena = finder->uses.function->arena;
    size_t index = finder->uses.extents.count;
    array_push(arena, &finder->uses.extents, (struct extent){finder->position});
    array_each(variable, &loop->variables)
        note_read(finder, variable->initial, frequency);
    note_inputs(finder, loop->skip, frequency);
    note_inputs(finder, loop->enter, frequency);

    array_push(arena, &finder->open, (struct open_loop){finder->position++});
    array_each(variable, &loop->variables)
        note_made(finder, variable->start, NULL);
    frequency *= loop->expected_trips;
    walk_body(finder, loop, frequency);
    array_each(variable, &loop->variables)
        note_read(finder, variable->next, frequency);
    note_inputs(finder, loop->repeat, frequency);
    finder->uses.extents.items[index].tail = finder->position++;

    struct open_loop closed = array_pop(&finder->open);
    array_each(value, &closed.imports)
        finder->uses.values[*value].needed_until = finder->position;
    array_each(variable, &loop->variables)
        note_made(finder, variable->result, NULL);
}

struct file_uses find_uses(struct function *function, unsigned file)
{
    struct arena *arena = function->arena;
    struct use_finder finder = {
        {function, file, arena_array(arena, struct value_uses, function->values.count)}, 1};
    array_push(arena, &finder.uses.extents, (struct extent){0});
    array_each(binding, &function->arguments)
        note_made(&finder, binding->value, NULL);
    walk_body(&finder, &function->body, 1);
    array_each(binding, &function->returned)
        note_read(&finder, binding->value, 1);
    finder.uses.extents.items[0].tail = finder.position;
    return finder.uses;
}

uint32_t pressure_within(const struct file_uses *uses, struct extent extent)
{
    uint32_t length = extent.tail - extent.entry + 2;
    int32_t *changes = arena_array(uses->function->arena, int32_t, length);
    array_each(member, &uses->members) {
        const struct value_uses *value = &uses->values[*member];
        if (value->made_at > extent.entry && value->made_at < extent.tail) {
            changes[value->made_at - extent.entry]++;
            changes[value->needed_until - extent.entry]--;
        }
    }
    int32_t pressure = 0, peak = 0;
    for (uint32_t i = 0; i < length; i++)
        if ((pressure += changes[i]) > peak)
            peak = pressure;
    return peak;
}

size_t first_use_from(const struct value_uses *value, uint32_t position)
{
    size_t low = 0, high = value->uses.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (value->uses.items[middle].position >= position)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

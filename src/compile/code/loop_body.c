/* Prepares one trip for the modulo scheduler: the moves that its operands need, its dependences
 * on other trips, and whether a schedule of it fits the registers. */
#include "compile/code/loop_body.h"

/* A value that a trip reads was made as `value`, so many trips before. */
struct source {
    uint32_t value, distance;
};

/* A read of a value that the loop makes. */
struct read {
    uint32_t node, input;
    struct source source;
};

typedef ARRAY(struct read) read_list;

static struct loop_body body_of(struct function *function, const struct loop *loop,
                                struct operations operations)
{
    struct loop_value *values =
        arena_array(function->arena, struct loop_value, function->values.count);
    array_each(variable, &loop->variables)
        values[variable->start].variable = variable;
    for (uint32_t node = 0; node < operations.count; node++)
        for (unsigned i = 0; i < operations.items[node]->result_count; i++)
            values[operations.items[node]->results[i]] = (struct loop_value){NULL, true, node, i};
    return (struct loop_body){function, loop, operations, values};
}

struct loop_body read_loop_body(struct function *function, const struct loop *loop)
{
    return body_of(function, loop, loop->body);
}

/* Variables may only pass their values round, and then nothing makes them. */
static struct source source_of(const struct loop_body *body, uint32_t value)
{
    uint32_t distance = 0;
    for (; body->values[value].variable && distance < body->loop->variables.count; distance++)
        value = body->values[value].variable->next;
    return (struct source){value, distance};
}

static read_list find_reads(const struct loop_body *body)
{
    read_list reads = {0};
    for (uint32_t node = 0; node < body->operations.count; node++) {
        const struct operation *operation = body->operations.items[node];
        for (unsigned input = 0; input < operation->input_count; input++) {
            struct source source = source_of(body, operation->inputs[input]);
            if (body->values[source.value].is_made)
                array_push(body->function->arena, &reads, (struct read){node, input, source});
        }
    }
    return reads;
}

/* Where a value lies in a group: it is `lane` of the one that starts with `first`, as that was made
 * `lag` trips after it. */
struct group_place {
    uint32_t first, lane;
    int32_t lag;
};

struct isolator {
    struct loop_body body;
    uint64_t *last_reads; /* the greatest `read_time` of each value */
    struct group_place *places;
    struct operations out;
};

static uint64_t read_time(uint32_t node, struct source source)
{
    return (uint64_t)source.distance << 32 | node;
}

static struct group_place place_in(const struct loop_body *body, const uint32_t *group,
                                   unsigned lane)
{
    struct source first = source_of(body, group[0]);
    return (struct group_place){first.value, lane,
                                source_of(body, group[lane]).distance - first.distance};
}

static void isolate_input(struct isolator *isolator, uint32_t node, const struct field *field,
                          struct operation *operation)
{
    const struct loop_body *body = &isolator->body;
    const uint32_t *group = body->operations.items[node]->inputs + field->at;
    bool varies = field->tied != NOT_TIED, is_in_place = true;
    for (unsigned lane = 0; lane < field->width; lane++) {
        struct source source = source_of(body, group[lane]);
        struct group_place has = isolator->places[source.value],
                           wants = place_in(body, group, lane);
        varies |= body->values[source.value].is_made;
        is_in_place &= has.first == wants.first && has.lane == lane && has.lag == wants.lag;
    }
    for (unsigned lane = 0; lane < field->width; lane++) {
        struct source source = source_of(body, group[lane]);
        bool is_read_later = isolator->last_reads[source.value] != read_time(node, source);
        bool must_move = (varies && !body->values[source.value].is_made) ||
                         (field->tied != NOT_TIED && is_read_later) ||
                         (field->width > 1 && !is_in_place && isolator->places[source.value].first);
        if (must_move) {
            uint32_t moved = operation->inputs[field->at + lane] =
                new_value_like(body->function, group[lane]);
            body->function->target->move(body->function, &isolator->out, moved, group[lane]);
            array_last(&isolator->out)->place = operation->place;
        } else if (field->width > 1) {
            isolator->places[source.value] = place_in(body, group, lane);
        }
    }
}

struct loop_body isolated_loop_body(struct function *function, const struct loop *loop)
{
    size_t count = function->values.count;
    struct isolator isolator = {read_loop_body(function, loop),
                                arena_array(function->arena, uint64_t, count),
                                arena_array(function->arena, struct group_place, count)};
    read_list reads = find_reads(&isolator.body);
    array_each(read, &reads)
        if (read_time(read->node, read->source) > isolator.last_reads[read->source.value])
            isolator.last_reads[read->source.value] = read_time(read->node, read->source);
    array_each(step, &loop->body) {
        for (unsigned i = 0; i < (*step)->result_count; i++) {
            const struct field *fields = (*step)->opcode->results;
            const struct field *field = &fields[field_at(fields, i)];
            if (field->width > 1)
                isolator.places[(*step)->results[i]] =
                    (struct group_place){(*step)->results[field->at], i - field->at};
        }
    }
    for (uint32_t node = 0; node < loop->body.count; node++) {
        struct operation *operation = copy_operation(function, loop->body.items[node]);
        const struct opcode *opcode = operation->opcode;
        for (const struct field *field = opcode->inputs;
             field < opcode->inputs + opcode->input_count; field++)
            if (field->width > 1 || field->tied != NOT_TIED)
                isolate_input(&isolator, node, field, operation);
        array_push(function->arena, &isolator.out, operation);
    }
    return body_of(function, loop, isolator.out);
}

/* The result that takes over the register of what is read, or NO_VALUE. */
static uint32_t successor_of(const struct loop_body *body, const struct read *read)
{
    const struct operation *operation = body->operations.items[read->node];
    const struct opcode *opcode = operation->opcode;
    const struct field *field = &opcode->inputs[field_at(opcode->inputs, read->input)];
    if (field->tied == NOT_TIED)
        return NO_VALUE;
    return operation->results[opcode->results[field->tied].at + read->input - field->at];
}

static const struct field *field_of(const struct loop_body *body, uint32_t value, uint8_t *index)
{
    struct loop_value made = body->values[value];
    const struct field *fields = body->operations.items[made.node]->opcode->results;
    *index = field_at(fields, made.result);
    return &fields[*index];
}

/* Tied operands make a chain of values in one register, each overwritten by its successor. After
 * the last, the register is free for the chain's head in a later trip; unless the chain is a cycle,
 * as an accumulator's is. */
static void add_overwrites(const struct loop_body *body, struct dependences *graph, read_list reads)
{
    struct function *function = body->function;
    struct source *successors = arena_array(function->arena, struct source, function->values.count);
    struct source *heads = arena_array(function->arena, struct source, function->values.count);
    array_each(read, &reads)
        if (successor_of(body, read))
            successors[read->source.value] =
                (struct source){successor_of(body, read), read->source.distance};
    uint8_t result;
    array_each(step, &body->operations) {
        for (const uint32_t *head = (*step)->results; head < (*step)->inputs; head++) {
            if (field_of(body, *head, &result)->tied != NOT_TIED)
                continue;
            uint32_t last = *head, distance = 0;
            for (; successors[last].value; last = successors[last].value)
                distance += successors[last].distance;
            heads[last] = (struct source){*head, distance};
        }
    }
    array_each(read, &reads) {
        struct source successor = successors[read->source.value], head = heads[read->source.value];
        if (!successor.value && !head.value)
            continue;
        uint32_t value = successor.value ? successor.value : head.value,
                 to = body->values[value].node;
        field_of(body, value, &result);
        struct dependence edge = {0, successor.distance - read->source.distance, 0,
                                  DEPENDENCE_OVERWRITE, .result = result};
        if (!successor.value)
            edge = (struct dependence){0, -(head.distance + read->source.distance), read->node > to,
                                       DEPENDENCE_REUSE, .result = result};
        if (to != read->node || !successor.value)
            add_dependence(function, graph, read->node, to, edge);
    }
}

struct dependences loop_dependences(const struct loop_body *body)
{
    struct function *function = body->function;
    struct dependences graph = unconnected_nodes(function, &body->operations);
    read_list reads = find_reads(body);
    array_each(read, &reads) {
        struct loop_value made = body->values[read->source.value];
        add_data_dependence(function, &graph, made.node, made.result, read->node, read->input,
                            read->source.distance);
    }
    array_each(variable, &body->loop->variables)
        if (body->values[variable->next].is_made && !body->values[variable->next].result)
            graph.nodes[body->values[variable->next].node].outlives_block = true;
    add_overwrites(body, &graph, reads);
    add_memory_dependences(function, &graph);
    add_carried_memory_dependences(function, &graph, body->loop->source);
    return graph;
}

void find_room(const struct loop_body *body, int room[MOST_FILES])
{
    struct function *function = body->function;
    /* One of so many is left for what a packet makes before its inputs are free, and for the gaps
     * between pairs. */
    enum { REGISTERS_FOR_A_SPARE = 12 };
    for (unsigned file = 0; file < MOST_FILES; file++)
        room[file] = function->limits[file] - function->limits[file] / REGISTERS_FOR_A_SPARE;
    bool *is_counted = arena_array(function->arena, bool, function->values.count);
    array_each(step, &body->operations) {
        for (unsigned input = 0; input < (*step)->input_count; input++) {
            uint32_t value = source_of(body, (*step)->inputs[input]).value;
            room[value_info(function, value)->file] -=
                !body->values[value].is_made && !is_counted[value] && !is_reserved(function, value);
            is_counted[value] = true;
        }
    }
}

bool kernel_fits(const struct loop_body *body, const uint32_t *positions)
{
    struct function *function = body->function;
    uint32_t count = body->operations.count;
    /* The position of the last read of each value. */
    struct map ends = {function->arena};
    ARRAY(uint32_t) values = {0};
    for (uint32_t node = 0; node < count; node++) {
        const struct operation *operation = body->operations.items[node];
        for (unsigned input = 0; input < operation->input_count; input++) {
            struct source source = source_of(body, operation->inputs[input]);
            uint32_t end = positions[node] + source.distance * count;
            uint32_t known = map_get(&ends, source.value);
            if (known == MAP_ABSENT && !is_reserved(function, source.value))
                array_push(function->arena, &values, source.value);
            if (known == MAP_ABSENT || end > known)
                map_put(&ends, source.value, end);
        }
    }
    size_t cells = (size_t)count * MOST_FILES;
    int32_t *changes = arena_array(function->arena, int32_t, cells);
    array_each(value, &values) {
        int32_t *change = changes + value_info(function, *value)->file * count;
        if (!body->values[*value].is_made) {
            change[0]++;
            continue;
        }
        uint32_t start = positions[body->values[*value].node], end = map_get(&ends, *value);
        change[0] += (int32_t)(end / count - start / count);
        change[start % count]++;
        change[end % count]--;
    }
    for (unsigned file = 0; file < MOST_FILES; file++)
        for (int32_t position = 0, pressure = 0; position < (int32_t)count; position++)
            if ((pressure += changes[file * count + position]) > function->limits[file])
                return false;
    return true;
}

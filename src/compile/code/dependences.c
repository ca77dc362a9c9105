/* Builds the edges of a graph: for data, for the reuse of a register, and for memory. */
#include "compile/code/dependences.h"

#include "compile/code/liveness.h"

#include <sys/param.h>

enum { ACCESSES_BETWEEN_FENCES = 2048 };

struct dependences unconnected_nodes(struct function *function, const struct operations *list)
{
    struct dependences graph = {function->machine,
                                arena_array(function->arena, struct dependence_node, list->count),
                                list->count};
    for (size_t i = 0; i < list->count; i++) {
        struct operation *operation = list->items[i];
        graph.nodes[i] = (struct dependence_node){operation, operation_usage(operation, false),
                                                  operation_usage(operation, true)};
        struct dependence_node *node = &graph.nodes[i];
        node->least_usage = node->usage;
        for (int resource = 0; operation->opcode->bypass && resource < MOST_RESOURCES; resource++)
            if (node->bypass_usage.counts[resource] < node->usage.counts[resource])
                node->least_usage.counts[resource] = node->bypass_usage.counts[resource];
    }
    return graph;
}

void add_dependence(struct function *function, struct dependences *graph, uint32_t from,
                    uint32_t to, struct dependence dependence)
{
    dependence.other = to;
    array_push(function->arena, &graph->nodes[from].edges[LATER], dependence);
    dependence.other = from;
    array_push(function->arena, &graph->nodes[to].edges[EARLIER], dependence);
}

void add_data_dependence(struct function *function, struct dependences *graph, uint32_t from,
                         unsigned result, uint32_t to, unsigned input, uint32_t distance)
{
    const struct field *results = graph->nodes[from].operation->opcode->results;
    const struct field *inputs = graph->nodes[to].operation->opcode->inputs;
    uint8_t lane = result;
    result = field_at(results, result);
    input = field_at(inputs, input);
    int latency = results[result].delay - inputs[input].delay;
    uint8_t bypass = results[result].bypass == inputs[input].bypass ? inputs[input].bypass : 0;
    add_dependence(function, graph, from, to,
                   (struct dependence){0, distance, latency > 1 ? latency : 1, DEPENDENCE_DATA,
                                       bypass, result, input, lane});
}

static bool may_conflict(const struct operation *earlier, const struct operation *later)
{
    if (earlier->is_volatile && later->is_volatile)
        return true;
    if (!earlier->opcode->is_store && !later->opcode->is_store)
        return false;
    return earlier->access.spill == later->access.spill &&
           (earlier->access.spill || (earlier->access.key && later->access.key));
}

/* Within one run of their block or body. */
static bool conflicts(const struct function *function, const struct operation *earlier,
                      const struct operation *later)
{
    const struct memory_access *first = &earlier->access, *second = &later->access;
    if (first->spill || (earlier->is_volatile && later->is_volatile))
        return true;
    if (first->loop != second->loop || first->expansion != second->expansion)
        return function->code->distance(NULL, first->key, second->key, 0) != NO_CONFLICT;
    /* Only the pipeliner puts a later trip's access first, and only where that is harmless. */
    if (second->trip < first->trip)
        return false;
    uint32_t trips = second->trip - first->trip;
    return function->code->distance(first->loop, first->key, second->key, trips) == trips;
}

static uint32_t carried_distance(const struct function *function, const struct code_loop *loop,
                                 const struct operation *earlier, const struct operation *later)
{
    const struct memory_access *first = &earlier->access, *second = &later->access;
    if (earlier->is_volatile && later->is_volatile)
        return 1;
    if (first->loop == loop && second->loop == loop)
        return function->code->distance(loop, first->key, second->key, 1);
    return function->code->distance(NULL, first->key, second->key, 0) ? NO_CONFLICT : 1;
}

static void add_order(struct function *function, struct dependences *graph, uint32_t from,
                      uint32_t to, uint32_t distance)
{
    /* A packet's loads see memory as it was before its stores. */
    const struct operation *earlier = graph->nodes[from].operation;
    uint8_t latency = earlier->opcode->is_store || earlier->is_volatile;
    latency = earlier->opcode->store_delay ? earlier->opcode->store_delay : latency;
    if (distance != NO_CONFLICT)
        add_dependence(function, graph, from, to,
                       (struct dependence){0, MIN(distance, INT16_MAX), latency, DEPENDENCE_ORDER});
}

static bool is_access(const struct operation *operation)
{
    return operation->opcode->is_load || operation->opcode->is_store || operation->is_volatile;
}

void add_memory_dependences(struct function *function, struct dependences *graph)
{
    /* A barrier comes after all accesses before it, so one that comes after it need look no further
     * back. Every so often one is made a barrier, to keep the time linear. */
    ARRAY(uint32_t) accesses = {0};
    bool *is_barrier = arena_array(function->arena, bool, graph->count);
    uint32_t fence = NO_NODE;
    for (uint32_t to = 0; to < graph->count; to++) {
        const struct operation *later = graph->nodes[to].operation;
        if (!is_access(later))
            continue;
        bool is_fence = accesses.count == ACCESSES_BETWEEN_FENCES;
        if (fence != NO_NODE)
            add_order(function, graph, fence, to, 0);
        is_barrier[to] = true;
        for (size_t i = accesses.count; i-- > 0;) {
            uint32_t from = accesses.items[i];
            const struct operation *earlier = graph->nodes[from].operation;
            bool follows =
                is_fence || (may_conflict(earlier, later) && conflicts(function, earlier, later));
            is_barrier[to] &= follows;
            if (follows)
                add_order(function, graph, from, to, 0);
            if (follows && is_barrier[from] && earlier->opcode->is_store)
                break;
        }
        array_push(function->arena, &accesses, to);
        if (is_fence) {
            accesses.count = 0;
            fence = to;
        }
    }
}

void add_carried_memory_dependences(struct function *function, struct dependences *graph,
                                    const struct code_loop *loop)
{
    ARRAY(uint32_t) accesses = {0};
    for (uint32_t node = 0; node < graph->count; node++)
        if (is_access(graph->nodes[node].operation))
            array_push(function->arena, &accesses, node);
    array_each(from, &accesses) {
        const struct operation *earlier = graph->nodes[*from].operation;
        array_each(to, &accesses) {
            const struct operation *later = graph->nodes[*to].operation;
            if (to != from && may_conflict(earlier, later) &&
                (to < from || !conflicts(function, earlier, later)))
                add_order(function, graph, *from, *to,
                          carried_distance(function, loop, earlier, later));
        }
    }
}

/* What the block has done so far to one value. */
struct history {
    uint32_t lifetime, writer;
    uint8_t result; /* its place among the writer's */
    ARRAY(uint32_t) readers;
};

struct block_reader {
    struct function *function;
    struct dependences graph;
    struct map indices;
    ARRAY(struct history) histories;
};

static uint32_t start_lifetime(struct block_reader *reader, uint32_t value)
{
    struct function *function = reader->function;
    const struct value_info *info = value_info(function, value);
    uint8_t sets = 1 << info->file | info->is_low << LOW_REGISTERS;
    array_push(function->arena, &reader->graph.lifetimes,
               (struct lifetime){value, is_reserved(function, value) ? 0 : sets});
    return reader->graph.lifetimes.count - 1;
}

static struct history *history_of(struct block_reader *reader, uint32_t value)
{
    uint32_t index = map_get(&reader->indices, value);
    if (index != MAP_ABSENT)
        return &reader->histories.items[index];
    map_put(&reader->indices, value, reader->histories.count);
    array_push(reader->function->arena, &reader->histories, (struct history){.writer = NO_NODE});
    return &array_last(&reader->histories);
}

static void touch(struct block_reader *reader, uint32_t node, uint32_t lifetime)
{
    array_push(reader->function->arena, &reader->graph.nodes[node].lifetimes, lifetime);
    reader->graph.lifetimes.items[lifetime].touches++;
}

static void read_input(struct block_reader *reader, uint32_t node, unsigned input)
{
    struct history *history =
        history_of(reader, reader->graph.nodes[node].operation->inputs[input]);
    if (history->writer != NO_NODE)
        add_data_dependence(reader->function, &reader->graph, history->writer, history->result,
                            node, input, 0);
    if (history->readers.count && array_last(&history->readers) == node)
        return;
    array_push(reader->function->arena, &history->readers, node);
    touch(reader, node, history->lifetime);
}

static void write_result(struct block_reader *reader, uint32_t node, unsigned result)
{
    const struct operation *operation = reader->graph.nodes[node].operation;
    struct history *history = history_of(reader, operation->results[result]);
    struct dependence overwrite = {.kind = DEPENDENCE_OVERWRITE,
                                   .result = field_at(operation->opcode->results, result)};
    array_each(from, &history->readers)
        if (*from != node)
            add_dependence(reader->function, &reader->graph, *from, node, overwrite);
    if (history->writer != NO_NODE) {
        const struct field *earlier =
            reader->graph.nodes[history->writer].operation->opcode->results;
        int lead = earlier[field_at(earlier, history->result)].delay -
                   operation->opcode->results[overwrite.result].delay;
        overwrite.latency = lead > 0 ? lead + 1 : 1;
        add_dependence(reader->function, &reader->graph, history->writer, node, overwrite);
    }
    *history = (struct history){start_lifetime(reader, operation->results[result]), node, result};
    touch(reader, node, history->lifetime);
}

struct dependences block_dependences(struct function *function, const struct block *block)
{
    struct block_reader reader = {
        function, unconnected_nodes(function, &block->operations), {function->arena}};
    struct dependences *graph = &reader.graph;
    for (uint32_t value = 0; (value = next_live(function, block->live_in, value));) {
        history_of(&reader, value)->lifetime = start_lifetime(&reader, value);
        array_last(&graph->lifetimes).crosses[EARLIER] = true;
    }
    for (uint32_t node = 0; node < graph->count; node++) {
        for (unsigned i = 0; i < graph->nodes[node].operation->input_count; i++)
            read_input(&reader, node, i);
        for (unsigned i = 0; i < graph->nodes[node].operation->result_count; i++)
            write_result(&reader, node, i);
    }
    for (uint32_t value = 0; (value = next_live(function, block->live_out, value));) {
        const struct history *history = history_of(&reader, value);
        graph->lifetimes.items[history->lifetime].crosses[LATER] = true;
        if (history->writer != NO_NODE && history->result == 0)
            graph->nodes[history->writer].outlives_block = true;
    }
    add_memory_dependences(function, graph);

    uint32_t first_control = graph->count - block->control_count;
    for (uint32_t to = first_control; to < graph->count; to++)
        for (uint32_t from = to == first_control ? 0 : to - 1; from < to; from++)
            add_dependence(function, graph, from, to,
                           (struct dependence){.kind = DEPENDENCE_ORDER});
    return reader.graph;
}

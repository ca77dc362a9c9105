/* Storing a small graph, byte by byte and with no thought for speed. */
#include "profile/model/sketch.h"

#include "base/map.h"

#include <string.h>

enum { SET_WORDS = (MOST_DRAWN_VERTICES + 63) / 64 };

struct vertex_set {
    uint64_t words[SET_WORDS];
};

struct sketch {
    struct record *record;
    struct vertex_set register_writers[REGISTER_COUNT][REGISTER_BYTES];
    struct map memory_writers;
};

struct sketch *profile_sketch_create(struct arena *arena, struct record *record)
{
    struct sketch *sketch = arena_new(arena, struct sketch);
    sketch->record = record;
    sketch->memory_writers.arena = arena;
    return sketch;
}

static void set_add(struct vertex_set *set, uint32_t vertex)
{
    set->words[vertex / 64] |= (uint64_t)1 << vertex % 64;
}

static struct vertex_set writers_of(const struct sketch *sketch, const struct operands *operands)
{
    struct vertex_set writers = {0};
    for (const struct operand *operand = operands->items;
         operand < operands->items + operands->count; operand++)
        for (unsigned byte = 0; byte < REGISTER_BYTES; byte++)
            for (unsigned i = 0; operand->bytes >> byte & 1 && i < SET_WORDS; i++)
                writers.words[i] |= sketch->register_writers[operand->number][byte].words[i];
    return writers;
}

static void set_writers(struct sketch *sketch, const struct operands *operands,
                        const struct vertex_set *writers)
{
    for (unsigned i = 0; i < operands->count; i++)
        for (unsigned byte = 0; byte < REGISTER_BYTES; byte++)
            if (operands->items[i].bytes >> byte & 1)
                sketch->register_writers[operands->items[i].number][byte] = *writers;
}

/* `access` is NULL for a vertex that makes none. */
static void add_vertex(struct sketch *sketch, struct drawn_vertex vertex, struct vertex_set sources,
                       const struct access *access, struct vertex_set *added)
{
    struct drawing *drawing = &sketch->record->drawing;
    uint32_t number = drawing->vertex_count;
    drawing->is_cut_short |=
        number == MOST_DRAWN_VERTICES || drawing->edge_count + number > MOST_DRAWN_EDGES;
    if (drawing->is_cut_short)
        return;
    for (unsigned byte = 0; access && byte < access->size; byte++) {
        uint32_t writer = map_get(&sketch->memory_writers, access->address + byte);
        if (access->is_store)
            map_put(&sketch->memory_writers, access->address + byte, number);
        else if (writer != MAP_ABSENT)
            set_add(&sources, writer);
    }
    for (uint32_t from = 0; from < number; from++)
        if (sources.words[from / 64] >> from % 64 & 1)
            drawing->edges[drawing->edge_count++] = (struct drawn_edge){from, number};
    drawing->vertices[drawing->vertex_count++] = vertex;
    set_add(added, number);
}

static void add_operation(struct sketch *sketch, const struct operation *operation, uint32_t site,
                          unsigned instruction, struct access **cursor)
{
    struct vertex_set sources = writers_of(sketch, &operation->sources), added = {0}, none = {0};
    const struct access *access;
    if (operation->kind == OPERATION_LOAD) {
        while ((access = next_load(cursor, instruction)))
            add_vertex(sketch,
                       (struct drawn_vertex){site, access->missed ? VERTEX_LOAD : VERTEX_HIT},
                       sources, access, &added);
    } else if (operation->kind == OPERATION_STORE) {
        while ((access = next_store(cursor, instruction)))
            add_vertex(sketch, (struct drawn_vertex){site, VERTEX_STORE}, sources, access, &added);
    } else if (operation->kind != OPERATION_COPY) {
        bool is_control = operation->kind == OPERATION_CONTROL;
        add_vertex(sketch,
                   (struct drawn_vertex){site, is_control ? VERTEX_CONTROL : VERTEX_COMPUTE},
                   sources, NULL, &added);
    }
    bool has_vertex = memcmp(&added, &none, sizeof none) != 0;
    set_writers(sketch, &operation->targets, has_vertex ? &added : &sources);
}

bool profile_sketch_add(struct sketch *sketch, struct block_reader reader, struct access *accesses)
{
    struct instruction instruction;
    while (block_read(&reader, &instruction)) {
        uint32_t site = (uint32_t)(reader.block->sites[reader.next - 1] - sketch->record->sites);
        for (unsigned i = 0; i < instruction.operation_count; i++)
            add_operation(sketch, &instruction.operations[i], site, reader.next - 1, &accesses);
    }
    return !sketch->record->drawing.is_cut_short;
}

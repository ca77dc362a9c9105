/* Laying out the tracer's memory in a process, and filling it with copies. */
#include "profile/tracer/space.h"

#include "profile/tracer/callers.h"

#include <fcntl.h>

enum { TABLE_BYTES = TABLE_ENTRIES * sizeof(uint64_t), SALT_SHIFT = 40, SALTS = 256 };

/* That of the counting copies follows the other. */
enum { TABLES = 2 };

/* Only what is used takes memory, but addresses may be limited too. */
static const struct size {
    uint64_t code_bytes, log_end;
    unsigned areas;
} ample = {192 << 20, LARGEST_LOG_END, 512}, modest = {32 << 20, LOG_UNIT, 128};

struct space *space_create(struct origins *origins, struct engine *engine, pid_t process,
                           const struct space *parent)
{
    struct arena *arena = arena_create();
    struct space *space = arena_new(arena, struct space);
    *space = (struct space){
        arena,
        origins,
        engine,
        .users = 1,
        .memory = open(arena_format(arena, "/proc/%d/mem", process), O_RDWR | O_CLOEXEC),
        .salt = (uint64_t)process % SALTS << SALT_SHIFT,
        .map = {process},
        .pages = {process, .has_page_sizes = true},
        .obstacle = OBSTACLE_NO_ACCESS,
        .links = {{arena}, {arena}},
        .block_numbers = {arena},
        .breakpoints.numbers = {arena},
        .has_stale_breakpoints = true,
        .heap.small = {arena},
    };
    if (!parent)
        return space;
    space->obstacle = space->memory < 0 ? OBSTACLE_NO_ACCESS : parent->obstacle;
    space->layout = parent->layout;
    space->most_code_bytes = parent->most_code_bytes;
    space->first_area = parent->first_area;
    space->area_count = parent->area_count;
    space->landmark = parent->landmark;
    space->landmark.is_set = space->landmark.address; /* it may have been, at the fork */
    landmark_lift(space);
    array_each(breakpoint, &parent->breakpoints.all) {
        map_put(&space->breakpoints.numbers, breakpoint->address,
                (uint32_t)space->breakpoints.all.count);
        array_push(arena, &space->breakpoints.all, *breakpoint);
    }
    array_each(block, &parent->heap.large)
        array_push(arena, &space->heap.large, *block);
    return space;
}

void space_release(struct space *space)
{
    if (!space || --space->users)
        return;
    close(space->memory);
    unwinder_destroy(space->unwinder);
    profile_address_map_forget(&space->map);
    profile_address_map_forget(&space->pages);
    arena_destroy(space->arena);
}

static bool furnish(struct space *space, pid_t thread, struct size size)
{
    uint64_t area_bytes = size.areas * (size.log_end + LOG_OVERRUN);
    uint64_t start = tracee_map(thread, space->memory, 0,
                                area_bytes + TABLES * TABLE_BYTES + size.code_bytes + PAD_BYTES);
    space->first_area = start;
    space->area_count = size.areas;
    space->layout = (struct copy_layout){start + area_bytes,
                                         start + area_bytes + TABLES * TABLE_BYTES, size.log_end};
    space->most_code_bytes = size.code_bytes;
    space->landmark.pads[0] = space->layout.code + size.code_bytes;
    return start;
}

void space_furnish(struct space *space, pid_t thread, bool has_few_addresses)
{
    profile_address_map_read(&space->map);
    if (!space->map.mappings.count ||
        ((has_few_addresses || !furnish(space, thread, ample)) && !furnish(space, thread, modest)))
        return;
    space->obstacle = OBSTACLE_NONE;
    uint64_t below_program = space->map.mappings.items->start - 2 * PAD_BYTES;
    space->landmark.pads[1] = tracee_map(thread, space->memory, below_program, PAD_BYTES);
}

static bool add_code(struct space *space, const struct copy *copy)
{
    uint64_t address = space->layout.code + space->code_bytes;
    space->code_bytes += copy->code_bytes;
    return !copy->code_bytes || tracee_write(space->memory, address, copy->code, copy->code_bytes);
}

/* Leads each entry of a table to the trap. Returns our own record of it, or NULL. */
static uint32_t *start_table(struct space *space, uint64_t address)
{
    struct arena *scratch = arena_create();
    uint64_t *table = arena_array(scratch, uint64_t, TABLE_ENTRIES);
    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        table[i] = space->layout.code;
    bool is_written = tracee_write(space->memory, address, table, TABLE_BYTES);
    arena_destroy(scratch);
    return is_written ? arena_array(space->arena, uint32_t, TABLE_ENTRIES) : NULL;
}

/* Many processes end before they are traced, so this waits for the first block. */
static bool start_copies(struct space *space, struct copy *copy)
{
    space->chains = start_table(space, space->layout.table);
    copier_write_trap(space->arena, &space->waypoints, copy);
    return space->chains && add_code(space, copy);
}

/* Makes a new copy the first of its chain. */
static void start_chain(const struct space *space, uint64_t table, uint32_t *chains,
                        const struct copy_order *order)
{
    size_t index = order->address % TABLE_ENTRIES;
    uint64_t copy = space->layout.code + order->offset;
    chains[index] = (uint32_t)order->offset;
    tracee_write(space->memory, table + index * sizeof copy, &copy, sizeof copy);
}

static struct traced_block *describe(struct space *space, const struct copy_order *order,
                                     const struct copy *copy, struct origin origin)
{
    struct block_source source = {order->address,         origin.module, origin.file_offset,
                                  .bytes = order->bytes,  copy->lengths, copy->byte_count,
                                  copy->instruction_count};
    struct traced_block *traced = arena_new(space->arena, struct traced_block);
    *traced = (struct traced_block){
        profile_engine_block(space->engine, &source),
        .address = order->address,
        arena_copy(space->arena, copy->operands, copy->operand_count, sizeof *copy->operands),
        copy->operand_count,
        copy->entry_words,
        copy->handling,
        .is_repeated = copy->operand_count && copy->operands->shape == SHAPE_REPEATED,
        copy->ends_early,
        .origin = origin,
        order->number,
        space->layout.code + order->offset,
        .present = arena_copy(space->arena, order->present, copy->byte_count, 1),
    };
    return traced;
}

static struct traced_block *add_block(struct space *space, uint64_t address, const uint8_t *present,
                                      size_t length)
{
    struct copy copy;
    uint8_t bytes[MOST_COPIED_BYTES] = {0};
    const struct mapping *mapping = profile_address_map_find(&space->map, address);
    if (mapping && !mapping->is_executable) { /* it may have become so */
        profile_address_map_read(&space->map);
        mapping = profile_mapping_at(&space->map.mappings, address);
    }
    struct origin origin = profile_origin_of(space->origins, mapping, address);
    if (origin.restarts_sequences)
        space->obstacle = OBSTACLE_RSEQ;
    else if (!space->map.mappings.count || (!space->chains && !start_copies(space, &copy)))
        space->obstacle = OBSTACLE_NO_ACCESS;
    else if (space->code_bytes + MOST_COPY_BYTES > space->most_code_bytes)
        space->obstacle = OBSTACLE_FULL;
    if (space->obstacle)
        return NULL;
    /* With no bytes it is stepped over, and so gets its own fault. */
    length = mapping && mapping->is_executable ? length : 0;
    memcpy(bytes, present, length);
    breakpoints_hide(&space->breakpoints, address, bytes, length);
    uint64_t in_mapping = length ? mapping->end - address : 0;
    struct copy_order order = {address,
                               bytes,
                               length ? present : bytes,
                               length,
                               origin.unmarked_bytes < in_mapping ? origin.unmarked_bytes
                                                                  : in_mapping,
                               (uint32_t)space->blocks.count,
                               origin.marks & MARK_ALLOCATOR,
                               space->code_bytes,
                               space->chains[address % TABLE_ENTRIES]};
    copier_copy(space->arena, &space->waypoints, &space->layout, &order, &copy);
    struct traced_block *traced = describe(space, &order, &copy, origin);
    if (!traced->block || !add_code(space, &copy)) {
        space->obstacle = traced->block ? OBSTACLE_NO_ACCESS : OBSTACLE_FULL;
        return NULL;
    }
    map_put(&space->block_numbers, address, order.number);
    array_push(space->arena, &space->blocks, traced);
    /* The tracer must see a team start before any of its threads does. */
    if (copy.handling == HANDLING_COPY && !origin.starts_team)
        start_chain(space, space->layout.table, space->chains, &order);
    return traced;
}

struct traced_block *space_block_at(struct space *space, uint64_t address)
{
    uint8_t present[MOST_COPIED_BYTES] = {0};
    if (space->obstacle)
        return NULL;
    size_t length = tracee_read(space->memory, address, present, sizeof present);
    uint32_t number = map_get(&space->block_numbers, address);
    struct traced_block *known = number == MAP_ABSENT ? NULL : space->blocks.items[number];
    if (known && memcmp(known->present, present, known->block->source.byte_count) == 0)
        return known;
    return add_block(space, address, present, length);
}

static struct copy_layout counting_layout(const struct space *space)
{
    struct copy_layout layout = space->layout;
    layout.table += TABLE_BYTES;
    return layout;
}

/* Half of the room is kept for the copies that will be measured. */
static bool can_count(struct space *space)
{
    return space->code_bytes <= space->most_code_bytes / 2 &&
           (space->counting_chains ||
            (space->counting_chains = start_table(space, counting_layout(space).table)));
}

static struct copy_order counting_order(const struct space *space,
                                        const struct traced_block *traced)
{
    const struct block_source *source = &traced->block->source;
    return (struct copy_order){traced->address,
                               source->bytes,
                               traced->present,
                               source->byte_count,
                               source->byte_count,
                               traced->number,
                               traced->origin.marks & MARK_ALLOCATOR,
                               space->code_bytes,
                               space->counting_chains[traced->address % TABLE_ENTRIES],
                               .only_counts = true};
}

static bool add_counting_code(struct space *space, struct traced_block *traced,
                              const struct copy_order *order, const struct copy *copy)
{
    if (!add_code(space, copy))
        return false;
    start_chain(space, counting_layout(space).table, space->counting_chains, order);
    traced->counting_copy = space->layout.code + order->offset;
    return true;
}

uint64_t space_counting_copy(struct space *space, struct traced_block *traced, bool may_fix)
{
    if (traced->counting_copy || !can_count(space))
        return traced->counting_copy;
    struct copy copy;
    struct copy_layout layout = counting_layout(space);
    struct copy_order order = counting_order(space, traced);
    const struct mapping *mapping = profile_address_map_find(&space->map, traced->address);
    order.is_fixed =
        may_fix && mapping && *mapping->path && mapping->is_private && !mapping->is_writable;
    copier_copy(space->arena, &space->waypoints, &layout, &order, &copy);
    if (add_counting_code(space, traced, &order, &copy))
        links_add(space, &order, &copy, mapping);
    return traced->counting_copy;
}

bool space_add_loop(struct space *space, struct traced_block *const *blocks, unsigned count)
{
    if (!count || !can_count(space))
        return false;
    struct copy copy;
    struct copy_layout layout = counting_layout(space);
    struct copy_order orders[MOST_LOOP_BLOCKS];
    for (unsigned i = 0; i < count; i++)
        orders[i] = counting_order(space, blocks[i]);
    return copier_copy_loop(space->arena, &space->waypoints, &layout, orders, count, &copy) &&
           add_counting_code(space, *blocks, orders, &copy);
}

void space_drop_counting_copies(struct space *space)
{
    space->counting_chains = NULL;
    space->links = (struct links){{space->arena}, {space->arena}};
    array_each(traced, &space->blocks)
        (*traced)->counting_copy = 0;
}

uint64_t space_take_area(struct space *space)
{
    if (space->free_areas.count)
        return array_pop(&space->free_areas);
    if (space->used_areas == space->area_count)
        return 0;
    return space->first_area + space->used_areas++ * (space->layout.log_end + LOG_OVERRUN);
}

void space_return_area(struct space *space, uint64_t area)
{
    array_push(space->arena, &space->free_areas, area);
}

const struct waypoint *space_waypoint_at(const struct space *space, uint64_t address)
{
    uint64_t offset = address - space->layout.code;
    return offset < space->code_bytes ? last_up_to(&space->waypoints, offset) : NULL;
}

/* Replays a trace backwards. A write takes effect when it lands, not when it issues. */
#include "vliw/lanes.h"

#include "base/integers.h"
#include "graph/heap.h"

static int width_of(const struct vliw_lanes *lanes, size_t event)
{
    return vliw_operations[vliw_slot_at(lanes, event)->opcode].is_vector
               ? lanes->program->machine.lanes
               : 1;
}

/* VLIW_NO_CELL for an address out of range, which a slot that faults may have, and so may the arm
 * that a select passes over. */
static uint32_t scratch_cell(const struct vliw_machine *machine, int64_t address)
{
    address += address < 0 ? machine->scratch_words : 0;
    return address >= 0 && address < machine->scratch_words ? (uint32_t)address : VLIW_NO_CELL;
}

static uint32_t memory_cell(const struct vliw_lanes *lanes, size_t event, int lane)
{
    uint64_t address = (uint64_t)vliw_event_at(lanes, event)->address + lane;
    return address < lanes->run->memory_words
               ? lanes->program->machine.scratch_words + (uint32_t)address
               : VLIW_NO_CELL;
}

uint32_t vliw_live_lanes(const struct vliw_lanes *lanes, size_t event)
{
    enum vliw_opcode opcode = vliw_slot_at(lanes, event)->opcode;
    bool divides = vliw_is_vector_arithmetic(opcode) && vliw_divides(vliw_scalar_form(opcode));
    return lanes->used[event] && !divides ? lanes->used[event] : low_mask(width_of(lanes, event));
}

int vliw_cells_read(const struct vliw_lanes *lanes, size_t event, uint32_t *cells)
{
    const struct vliw_machine *machine = &lanes->program->machine;
    struct vliw_access access = vliw_slot_access(machine, vliw_slot_at(lanes, event));
    uint32_t live = vliw_live_lanes(lanes, event);
    int count = 0;
    for (const struct vliw_words *read = access.read; read < access.read + access.read_count;
         read++) {
        for (int lane = 0; lane < read->count; lane++) {
            cells[count] = scratch_cell(machine, read->first + lane);
            count += cells[count] != VLIW_NO_CELL && (read->count == 1 || live >> lane & 1);
        }
    }
    if (vliw_operations[vliw_slot_at(lanes, event)->opcode].effect != VLIW_READS_MEMORY)
        return count;
    for (int lane = 0; lane < width_of(lanes, event); lane++) {
        cells[count] = memory_cell(lanes, event, lane);
        count += cells[count] != VLIW_NO_CELL && live >> lane & 1;
    }
    return count;
}

int vliw_cells_written(const struct vliw_lanes *lanes, size_t event, uint32_t *cells)
{
    const struct vliw_machine *machine = &lanes->program->machine;
    struct vliw_words written = vliw_slot_access(machine, vliw_slot_at(lanes, event)).written;
    bool stores = vliw_operations[vliw_slot_at(lanes, event)->opcode].effect == VLIW_WRITES_MEMORY;
    int count = stores ? width_of(lanes, event) : written.count;
    for (int lane = 0; lane < count; lane++)
        cells[lane] =
            stores ? memory_cell(lanes, event, lane) : scratch_cell(machine, written.first + lane);
    return count;
}

static void order_moments(struct arena *arena, struct vliw_lanes *lanes)
{
    const struct vliw_trace *trace = lanes->run->trace;
    struct heap in_flight = {arena}; /* by the first cycle that sees the write */
    for (uint32_t event = 0; event < trace->events.count; event++) {
        int64_t cycle = trace->events.items[event].cycle;
        while (in_flight.count > 0 && in_flight.items[0].key <= cycle)
            array_push(arena, &lanes->moments,
                       (struct vliw_moment){heap_pop(&in_flight).item, true});
        array_push(arena, &lanes->moments, (struct vliw_moment){event, false});
        heap_push(&in_flight, vliw_seen_from(lanes, event), event);
    }
    while (in_flight.count > 0)
        array_push(arena, &lanes->moments, (struct vliw_moment){heap_pop(&in_flight).item, true});
}

struct vliw_lanes vliw_find_used_lanes(struct arena *arena, const struct vliw_program *program,
                                       const struct vliw_run *run)
{
    struct vliw_lanes lanes = {program, run,
                               .used = arena_array(arena, uint32_t, run->trace->events.count)};
    uint32_t scratch_words = program->machine.scratch_words, cells[VLIW_MOST_CELLS];
    bool *is_wanted = arena_array(arena, bool, scratch_words);
    order_moments(arena, &lanes);
    for (size_t at = lanes.moments.count; at-- > 0;) {
        struct vliw_moment moment = lanes.moments.items[at];
        int count =
            (moment.lands ? vliw_cells_written : vliw_cells_read)(&lanes, moment.event, cells);
        for (int i = 0; i < count; i++) {
            if (cells[i] >= scratch_words)
                continue;
            if (moment.lands)
                lanes.used[moment.event] |= (uint32_t)is_wanted[cells[i]] << i;
            is_wanted[cells[i]] = !moment.lands;
        }
    }
    return lanes;
}

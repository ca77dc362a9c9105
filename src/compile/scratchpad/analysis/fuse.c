/* Finds vector operations that were done lane by lane, so that a scheduler may move them back.
 *
 * Scalar operations on adjacent words are one where they ran as one would have: every operand was
 * ready before the first, and no result was read before the last.
 */
#include "compile/scratchpad/analysis/lift.h"

#include <sys/param.h>

/* Events are numbered from 1 in `below`, so that 0 is none. */
struct event_times {
    uint32_t ready, first_read; /* cycles */
    uint32_t below;             /* a like operation on the words just below */
    bool is_fused;
};

static void find_times(struct arena *arena, const struct vliw_lanes *lanes,
                       struct event_times *times)
{
    uint32_t scratch_words = lanes->program->machine.scratch_words, cells[VLIW_MOST_CELLS];
    uint32_t *writers = arena_array(arena, uint32_t, scratch_words);
    array_each(moment, &lanes->moments) {
        uint32_t event = moment->event;
        for (int i = (moment->lands ? vliw_cells_written : vliw_cells_read)(lanes, event, cells);
             i-- > 0;) {
            if (cells[i] >= scratch_words)
                continue;
            uint32_t writer = writers[cells[i]];
            if (moment->lands) {
                writers[cells[i]] = event + 1;
            } else if (writer) {
                times[event].ready = MAX(times[event].ready, vliw_seen_from(lanes, writer - 1));
                if (!times[writer - 1].first_read)
                    times[writer - 1].first_read = vliw_event_at(lanes, event)->cycle;
            }
        }
    }
}

enum vliw_opcode lift_vector_opcode(const struct vliw_slot *first, const struct vliw_slot *second)
{
    if (first->opcode == VLIW_OR && first->operands[1] == first->operands[2] &&
        first->operands[1] == second->operands[1])
        return VLIW_BROADCAST;
    if (first->opcode == VLIW_SELECT)
        return VLIW_VECTOR_SELECT;
    return first->opcode < VLIW_ARITHMETIC_COUNT ? vliw_vector_form(first->opcode)
                                                 : VLIW_OPCODE_COUNT;
}

static bool is_lane_of(const struct vliw_slot *slot, const struct vliw_slot *first,
                       enum vliw_opcode vector, int lane)
{
    bool fits = slot->opcode == first->opcode && slot->engine == first->engine;
    for (int i = 0; fits && i < vliw_operations[first->opcode].operand_count; i++)
        fits = first->operands[i] >= 0 && slot->operands[i] - (int64_t)first->operands[i] ==
                                              (i && vector == VLIW_BROADCAST ? 0 : lane);
    return fits;
}

/* Tries the events that end with `last` as the lanes of one operation. */
static void fuse(const struct vliw_lanes *lanes, const struct engines *engines,
                 struct event_times *times, uint32_t last, uint32_t *leaders)
{
    int count = lanes->program->machine.lanes;
    uint32_t members[VLIW_MOST_LANES] = {0};
    for (uint32_t next = last + 1, lane = count; lane-- > 0; next = times[next - 1].below) {
        if (!next || times[next - 1].is_fused)
            return;
        members[lane] = next - 1;
    }
    const struct vliw_slot *first = vliw_slot_at(lanes, members[0]);
    enum vliw_opcode vector = lift_vector_opcode(first, vliw_slot_at(lanes, members[1]));
    if (vector == VLIW_OPCODE_COUNT || !engines->ways[vector].whole ||
        engines->ways[vector].other_engine != first->engine)
        return;
    for (int lane = 0; lane < count; lane++) {
        struct event_times own = times[members[lane]];
        if (!is_lane_of(vliw_slot_at(lanes, members[lane]), first, vector, lane) ||
            own.ready > vliw_event_at(lanes, members[0])->cycle ||
            own.first_read < vliw_seen_from(lanes, last))
            return;
    }
    for (int lane = 0; lane < count; lane++) {
        times[members[lane]].is_fused = true;
        leaders[members[lane]] = members[0];
    }
}

const uint32_t *lift_find_vectors(struct arena *arena, const struct vliw_lanes *lanes,
                                  const struct engines *engines)
{
    const struct vliw_machine *machine = &lanes->program->machine;
    uint32_t count = (uint32_t)lanes->run->trace->events.count,
             *leaders = arena_array(arena, uint32_t, count);
    struct event_times *times = arena_array(arena, struct event_times, count);
    uint32_t *newest = arena_array(arena, uint32_t, machine->scratch_words); /* by destination */
    find_times(arena, lanes, times);
    for (uint32_t event = 0; event < count; event++) {
        const struct vliw_slot *slot = vliw_slot_at(lanes, event);
        leaders[event] = event;
        if (machine->lanes == 1 || slot->operands[0] < 0 ||
            (slot->opcode >= VLIW_ARITHMETIC_COUNT && slot->opcode != VLIW_SELECT))
            continue;
        times[event].below = slot->operands[0] ? newest[slot->operands[0] - 1] : 0;
        newest[slot->operands[0]] = event + 1;
        fuse(lanes, engines, times, event, leaders);
    }
    return leaders;
}

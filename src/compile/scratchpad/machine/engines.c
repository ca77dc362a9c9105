/* Reads from a machine's description which engines can stand in for which.
 *
 * A two-input vector operation or a broadcast is also a scalar operation for each lane, and a
 * constant is also an immediate added to a word of zero.
 */
#include "compile/scratchpad/machine/engines.h"

#include "base/text.h"

#include <sys/param.h>

int engines_latency(const struct vliw_machine *machine, enum vliw_opcode opcode)
{
    int latency = 0;
    for (int engine = 0; engine < machine->engine_count; engine++)
        latency = MAX(latency, machine->engines[engine].latency[opcode]);
    return latency;
}

static enum vliw_opcode stand_in(const struct pass_context *context, enum vliw_opcode opcode)
{
    if (opcode == VLIW_CONST)
        return pass_enabled(context, PASS_CONSTANTS) ? VLIW_ADD_IMMEDIATE : opcode;
    if (!pass_enabled(context, PASS_ENGINE_CHOICE))
        return opcode;
    if (vliw_is_vector_arithmetic(opcode))
        return vliw_scalar_form(opcode);
    if (opcode == VLIW_BROADCAST)
        return VLIW_OR;
    return opcode == VLIW_VECTOR_SELECT ? VLIW_SELECT : opcode;
}

static struct ways ways_of(const struct pass_context *context, enum vliw_opcode opcode)
{
    const struct vliw_machine *machine = context->machine;
    struct ways ways = {vliw_engines_with(machine, opcode), NO_ENGINE, stand_in(context, opcode),
                        opcode != VLIW_CONST, engines_latency(machine, opcode)};
    for (int engine = 0; engine < machine->engine_count; engine++) {
        int latency = machine->engines[engine].latency[ways.other_opcode];
        if (!(ways.whole >> engine & 1) && latency > 0 && latency <= ways.latency)
            ways.other_engine = engine;
    }
    return ways;
}

static void add_set(struct engines *engines, uint8_t members)
{
    for (size_t i = 0; i < engines->set_count; i++)
        if (engines->sets[i].engines == members)
            return;
    if (!members || engines->set_count == MOST_ENGINE_SETS)
        return;
    struct engine_set *set = &engines->sets[engines->set_count++];
    set->engines = members;
    for (int engine = 0; engine < engines->machine->engine_count; engine++) {
        const struct vliw_engine *own = &engines->machine->engines[engine];
        set->worth[engine] = own->latency[VLIW_VECTOR_ADD] ? engines->machine->lanes : 1;
        set->capacity += members >> engine & 1 ? set->worth[engine] * own->slots : 0;
    }
}

struct engines engines_describe(const struct pass_context *context)
{
    struct engines engines = {context->machine};
    for (int engine = 0; engine < context->machine->engine_count; engine++)
        add_set(&engines, 1 << engine);
    for (int opcode = 0; opcode < VLIW_OPCODE_COUNT; opcode++) {
        engines.ways[opcode] = ways_of(context, opcode);
        add_set(&engines, ways_engines(engines.ways[opcode]));
    }
    return engines;
}

uint32_t engines_work(const struct engine_set *set, struct ways ways, uint32_t live_lanes)
{
    if (!ways.whole || ways_engines(ways) & ~set->engines)
        return 0;
    uint32_t work = UINT32_MAX;
    if (ways.other_engine != NO_ENGINE)
        work = set->worth[ways.other_engine] * (ways.other_is_by_lane ? live_lanes : 1);
    for (int engine = 0; engine < VLIW_MOST_ENGINES; engine++)
        if (ways.whole >> engine & 1)
            work = MIN(work, set->worth[engine]);
    return work;
}

const char *engines_set_name(struct arena *arena, const struct vliw_machine *machine,
                             const struct engine_set *set)
{
    struct text name = {arena};
    for (int engine = 0; engine < machine->engine_count; engine++)
        if (set->engines >> engine & 1)
            text_format(&name, "%s%s", name.length ? " + " : "", machine->engines[engine].name);
    return text_string(&name);
}

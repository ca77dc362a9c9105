/* The ways in which a machine can do an operation, and the sets of engines that share work. */
#ifndef COMPILE_SCRATCHPAD_MACHINE_ENGINES_H
#define COMPILE_SCRATCHPAD_MACHINE_ENGINES_H

#include "compile/scratchpad/pass/passes.h"

enum { NO_ENGINE = 0xFF, MOST_ENGINE_SETS = 16 };

struct ways {
    uint8_t whole;        /* bit e: engine e does it in one slot */
    uint8_t other_engine; /* one that does it as `other_opcode`, or NO_ENGINE */
    uint8_t other_opcode;
    bool other_is_by_lane; /* a slot for each live lane, in any cycles */
    uint16_t latency;      /* the longest of them all */
};

/* A bit for each engine that can do it in either way. */
static inline uint8_t ways_engines(struct ways ways)
{
    return ways.whole | (ways.other_engine == NO_ENGINE ? 0 : 1 << ways.other_engine);
}

/* Work is counted in lanes, so a slot of a vector engine is worth as many as it has. */
struct engine_set {
    uint8_t engines;
    uint8_t worth[VLIW_MOST_ENGINES];
    int64_t capacity; /* for each cycle */
};

struct engines {
    const struct vliw_machine *machine;
    struct ways ways[VLIW_OPCODE_COUNT];
    struct engine_set sets[MOST_ENGINE_SETS];
    size_t set_count;
};

struct engines engines_describe(const struct pass_context *context);

/* The least work that an operation gives a set: 0 where it can go elsewhere. */
uint32_t engines_work(const struct engine_set *set, struct ways ways, uint32_t live_lanes);

/* The longest on any engine; 0 where none has the operation. */
int engines_latency(const struct vliw_machine *machine, enum vliw_opcode opcode);

/* Such as "alu + valu". */
const char *engines_set_name(struct arena *arena, const struct vliw_machine *machine,
                             const struct engine_set *set);

#endif

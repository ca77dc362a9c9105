/* What the files of the engine share. */
#ifndef PROFILE_MODEL_ENGINE_STATE_H
#define PROFILE_MODEL_ENGINE_STATE_H

#include "base/array.h"
#include "base/map.h"
#include "profile/model/engine.h"
#include "profile/model/graph.h"
#include "profile/model/memory.h"
#include "profile/model/sketch.h"
#include "profile/model/sweep.h"

struct engine {
    struct arena *arena;
    struct record *record;
    decoder *decode;
    struct map site_numbers, block_numbers; /* by a hash of where and what they are */

    uint32_t sites_for_callers;
    ARRAY(struct block *) blocks;
    ARRAY(struct core *) cores;
    struct sweep sweep;
    struct sweep_counts uncounted;
    struct memory memory;
    uint64_t replays, phase_instructions, next_checkpoint;
    struct sketch *sketch; /* NULL once the drawing is done */
    struct core *sketched_core;
    unsigned graph_count;
    struct execution_graph graphs[MOST_GRAPHS];
};

#endif

/* What the files of the engine share. */
#ifndef PROFILE_MODEL_ENGINE_STATE_H
#define PROFILE_MODEL_ENGINE_STATE_H

#include "base/array.h"
#include "base/map.h"
#include "profile/model/engine.h"
#include "profile/model/native.h"
#include "profile/model/sketch.h"

struct engine {
    struct arena *arena;
    struct record *record;
    decoder *decode;
    struct map site_numbers, block_numbers; /* by a hash of where and what they are */
    ARRAY(struct block *) blocks;
    struct core *first_core;
    struct sweep sweep;
    struct native native;
    struct sketch *sketch; /* NULL once the drawing is done */
    struct core *sketched_core;
    unsigned graph_count;
    struct execution_graph graphs[MOST_GRAPHS];
};

/* What measures a block until it has native code. */
block_measurer profile_engine_interpret;

#endif

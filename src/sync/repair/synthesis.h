/* From a program without synchronisation to one that has been tested with it. */
#ifndef SYNC_REPAIR_SYNTHESIS_H
#define SYNC_REPAIR_SYNTHESIS_H

#include "sync/language/program.h"

struct request {
    enum object_kind primitive;
    int most_ids;   /* 0 for no limit */
    bool adds_only; /* the program has synchronisation of its own, which stays */
    int64_t budget;
    const makespan_control *control;
};

struct synthesis {
    const char *text;
    bool is_tested;          /* it passed in every setting that was tried */
    int64_t most_ids;        /* MOST_OBJECTS or more where they grow with a trip count */
    size_t further_settings; /* beyond those declared, in which it was found safe */
    int64_t most_trips;      /* the largest trip count among them */
    index_list coarse;       /* the commands, by number, that wait for more than they need */
};

/* A text that is not tested is the last resort for a program that is itself at fault. */
bool sync_synthesise(struct arena *arena, const struct program *program,
                     const struct request *request, struct synthesis *synthesis,
                     makespan_error *error);

#endif

/* From a program without synchronisation to one that has been proved, or tested, with it. */
#ifndef SYNC_REPAIR_SYNTHESIS_H
#define SYNC_REPAIR_SYNTHESIS_H

#include "sync/proof/proof.h"
#include "sync/repair/meaning.h"

struct request {
    enum object_kind primitive;
    int most_ids;   /* 0 for no limit */
    int wanted_ids; /* with no limit: a number that the result should be shown to need more than */
    bool prefers_meeting; /* for few ids: a rendezvous, rather than engines that take turns */
    struct meaning meaning;
    int64_t budget;
    const makespan_control *control;
};

struct synthesis {
    const char *text;  /* NULL where no plan was found */
    bool is_tested;    /* it passed in every setting that was tried */
    const bool *grows; /* for each parameter */
    struct proof proof;
    setting_list further; /* without a proof: those beyond the declared where it is safe */
    index_list unreached; /* the commands that ran in none of those */
    setting_list learned;
    int64_t most_ids;   /* MOST_OBJECTS or more where they grow with a trip count */
    const char *crowd;  /* evidence that `wanted_ids` are too few, or NULL */
    index_list coarse;  /* the commands, by number, that wait for more than they need */
    index_list seekers; /* those that look their partners up */
    bool lacks_formula; /* that is not just for the limit on ids */
    bool holds_back;    /* an engine waits so that a flag can be used again */
    bool has_lockstep;  /* it waits for the very last use */
    bool has_other_primitive;
};

/* Whether one is sound, and keeps more overlap than the other does soundly. */
bool sync_keeps_more(const struct synthesis *one, const struct synthesis *other);

/* A text that is not tested is the last resort for a program that is itself at fault. */
bool sync_synthesise(struct arena *arena, const struct program *program,
                     const struct request *request, struct synthesis *synthesis,
                     makespan_error *error);

#endif

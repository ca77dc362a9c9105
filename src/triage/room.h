/* The memory that this process may still take, which limits an input whose size says little of
 * what it needs. A reader compares that need with the room before it allocates, since running out
 * would abort the process or have it killed. */
#ifndef TRIAGE_ROOM_H
#define TRIAGE_ROOM_H

#include "base/error.h"

struct room {
    double bytes;
    const char *limit; /* that leaves the least, as "'ulimit -v'" */
};

struct room triage_room(void);
/* The least limit of this process's control groups, or infinity. `root` is "" but in a test. */
double triage_control_group_limit(const char *root);

/* `what` takes the memory, as "its 9,000,000 kernels". Yields false. */
bool triage_refuse_for_room(struct room room, struct place place, const char *what,
                            makespan_error *error);

#endif

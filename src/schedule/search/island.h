/* A population of schedules that one thread breeds. */
#ifndef SCHEDULE_SEARCH_ISLAND_H
#define SCHEDULE_SEARCH_ISLAND_H

#include "schedule/search/lister.h"

struct member {
    struct schedule schedule;
    uint32_t *lists[2]; /* in order of start, then from the last end back: indexed by `backward` */
};

struct island {
    struct arena *arena;
    struct lister lister;
    struct member *members;
    size_t count, capacity;
    struct schedule best;
    int64_t worst_length;
    int64_t least_distance; /* between members, summed over the starts of all tasks */
    bool *marks;            /* by task; all false between uses */
};

/* Its first member is `seed`, justified. */
NEVER_NULL struct island *island_create(const struct problem *problem, size_t capacity,
                                        const struct schedule *seed, struct random *random);
void island_destroy(struct island *island);

/* Makes one more schedule: at random until the island is full, and then from two members. */
void island_breed(struct island *island, struct random *random);

void island_receive(struct island *island, const struct member *migrant, struct random *random);

#endif

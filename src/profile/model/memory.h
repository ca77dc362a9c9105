/* What all cores of the default model share beside their last cache: what is known of each address,
 * and which lines are passing between them. */
#ifndef PROFILE_MODEL_MEMORY_H
#define PROFILE_MODEL_MEMORY_H

#include "profile/model/block.h"
#include "profile/model/guide.h"

enum { KNOWN_EXTENTS = 256, KNOWN_PAGES = 1 << 12, SHARED_LINE_BITS = 16 };

/* What one core did to a line while it had it. The masks have a bit for each of 64 bytes. */
struct tenure {
    uint64_t used, written;
    uint32_t core, accesses, stores;
};

struct shared_line {
    uint64_t number;
    struct tenure present, last;
    uint32_t handovers;
};

struct memory {
    struct record *record;
    struct guide guide;
    uint32_t objects_version, pages_version; /* the guide's older answers are stale */
    struct known_extent {
        struct extent extent;
        uint32_t version;
    } extents[KNOWN_EXTENTS]; /* by site */
    struct known_page {
        uint64_t number;
        uint32_t version;
        bool is_huge;
    } pages[KNOWN_PAGES];
    struct shared_line *lines; /* NULL while there is one core */
    uint64_t warming_fills;
    struct recapture *recapture; /* NULL until a stretch between windows has gone unseen */
};

/* The counts of the object that a site has just accessed. */
struct object_counts *profile_memory_object(struct memory *memory, struct site *site,
                                            uint64_t address);
bool profile_memory_has_huge_page(struct memory *memory, uint64_t address);

/* Whether an access would have to take its line from another core: see coherence.c. */
enum { NOT_SHARED = SHARING_KINDS };
unsigned profile_coherence_access(struct memory *memory, uint32_t core,
                                  const struct access *access);

#endif

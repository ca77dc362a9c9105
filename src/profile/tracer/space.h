/* An address space of the program, with the tracer's own memory in it: the copies of its blocks,
 * their table, and an area for each thread that is running them. */
#ifndef PROFILE_TRACER_SPACE_H
#define PROFILE_TRACER_SPACE_H

#include "base/text.h"
#include "profile/model/engine.h"
#include "profile/tracer/breakpoints.h"
#include "profile/tracer/copier.h"
#include "profile/tracer/landmark.h"
#include "profile/tracer/links.h"
#include "profile/tracer/objects.h"
#include "profile/tracer/tracee.h"

enum { LARGEST_LOG_END = 8 * LOG_UNIT };

struct traced_block {
    struct block *block;
    struct block *for_caller; /* the same, as it last worked for a line of the user's */
    uint64_t address;
    const struct memory_operand *operands;
    unsigned operand_count, entry_words;
    enum handling handling;
    bool is_repeated, ends_early;
    /* When it ran in the open window, by its space's `measured`. */
    struct block_runs {
        uint64_t count, first, last, longest_wait;
        const struct thread *thread; /* of the last */
    } runs;
    uint64_t loop_key; /* of the blocks of the loop copy that it last led into */
    struct origin origin;
    uint32_t number;
    uint64_t copy, counting_copy; /* their addresses; the second is 0 until it is needed */
    const uint8_t *present;       /* what that checks the program's bytes against */
};

/* For sorting pointers to them. */
static inline int compare_block_addresses(const void *left, const void *right)
{
    return COMPARE((*(const struct traced_block *const *)left)->address,
                   (*(const struct traced_block *const *)right)->address);
}

struct space {
    struct arena *arena;
    struct origins *origins;
    struct engine *engine;
    unsigned users;
    int memory;
    uint64_t salt; /* see struct addressing */
    struct address_map map, pages;
    enum obstacle obstacle; /* why it is not traced, where it is not */

    struct copy_layout layout;
    uint64_t code_bytes, most_code_bytes;
    uint32_t *chains, *counting_chains; /* the tables, as offsets */
    struct links links;
    waypoint_list waypoints;
    ARRAY(struct traced_block *) blocks;
    struct map block_numbers; /* of the latest at each address */
    uint64_t first_area;
    unsigned area_count, used_areas;
    ARRAY(uint64_t) free_areas;

    struct breakpoints breakpoints;
    unsigned set_kinds;
    bool has_stale_breakpoints;
    struct landmark landmark;
    uint64_t measured; /* instructions, in the open window */
    struct heap heap;
    struct unwinder *unwinder; /* NULL until it is needed: see callers.h */
};

/* For a process that has just called exec, or for a child that has a copy of `parent`. */
struct space *space_create(struct origins *origins, struct engine *engine, pid_t process,
                           const struct space *parent);
/* Frees it when its last user has gone. */
void space_release(struct space *space);

/* Maps the tracer's memory: see tracee_map. */
void space_furnish(struct space *space, pid_t thread, bool has_few_addresses);

/* The block that starts at an address, as the program's bytes are now; it is copied if it is new.
 * NULL where the space or the record is full. */
struct traced_block *space_block_at(struct space *space, uint64_t address);

/* The address of the counting copy of a block that has a copy; 0 where there is no room for one.
 * Code can be taken for fixed only while the tracer sees every system call. */
uint64_t space_counting_copy(struct space *space, struct traced_block *traced, bool may_fix);

/* Makes a loop copy the counting copy of the first of its blocks. False where it cannot. */
bool space_add_loop(struct space *space, struct traced_block *const *blocks, unsigned count);

/* For when fixed code may have changed. No thread may be running them. */
void space_drop_counting_copies(struct space *space);

/* 0 where there is none left. */
uint64_t space_take_area(struct space *space);
void space_return_area(struct space *space, uint64_t area);

/* NULL for an address that is not in a copy. */
const struct waypoint *space_waypoint_at(const struct space *space, uint64_t address);

#endif

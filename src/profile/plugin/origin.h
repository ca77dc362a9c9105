/* Where a block of code comes from: its file, its function, and whose it is. */
#ifndef PROFILE_PLUGIN_ORIGIN_H
#define PROFILE_PLUGIN_ORIGIN_H

#include "profile/record.h"
#include "profile/symbols.h"

struct origin {
    uint16_t module;
    uint64_t file_offset;
    enum runtime runtime;
    bool serves_caller; /* a system library, whose work is its caller's */

    /* In a library, these are found only where a function is being measured. */
    const struct symbol *function;
    bool starts_function, is_cold;
    bool is_entry;          /* of the measured function */
    bool starts_team;       /* of OpenMP threads */
    bool ends_library_load; /* the program starts here, and cannot load more libraries later */
};

struct origins;

struct origins *profile_origins_create(struct arena *arena, struct record *record);

/* After the program has mapped or unmapped something. */
void profile_origins_remap(struct origins *origins);

/* `address` is the emulator's own for the code. */
struct origin profile_origin_of(struct origins *origins, uint64_t address);

#endif

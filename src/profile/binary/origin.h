/* Where code and data come from: the file, the function or variable, and whose it is. One set of
 * origins serves every process, and gives files and objects their places in the record. */
#ifndef PROFILE_BINARY_ORIGIN_H
#define PROFILE_BINARY_ORIGIN_H

#include "base/map.h"
#include "profile/binary/proc.h"
#include "profile/binary/runtimes.h"
#include "profile/binary/symbols.h"

/* Places in the code where something may change, so that a block must start there. */
enum mark_kind {
    MARK_ENTRY = 1 << 0,         /* of the measured function */
    MARK_INLINED_ENTRY = 1 << 1, /* where it has been inlined */
    MARK_INLINED_PIECE = 1 << 2,
    MARK_INLINED_END = 1 << 3,
    MARK_REGION_BEGIN = 1 << 4, /* see makespan/region.h */
    MARK_REGION_END = 1 << 5,
    MARK_LOADER = 1 << 6, /* which it calls for debuggers when libraries come or go */
    MARK_ALLOCATOR = 1 << 7,
    MARK_RETURN = 1 << 8, /* from a call that is skipped; only the tracer knows these */
    MARKS_OF_SCOPE = MARK_ENTRY | MARK_INLINED_ENTRY | MARK_INLINED_PIECE | MARK_REGION_BEGIN
};

struct mark {
    uint64_t offset;
    unsigned kinds;
    enum allocator allocator;
    bool is_inlined; /* from here to the next */
};

typedef ARRAY(struct mark) mark_list;

struct origin {
    unsigned marks;
    enum runtime runtime;
    bool serves_caller; /* a system library, whose work is its caller's */
    bool is_users; /* it has line tables, and is no part of a language's or the system's library */
    bool is_inlined; /* it is the measured function's, within another */
    uint16_t module;
    uint64_t file_offset;
    uint64_t unmarked_bytes; /* up to the next mark */
    enum allocator allocator;

    const struct symbol *function;
    bool starts_function, is_cold;
    bool starts_team;       /* of OpenMP threads, where a function is being measured */
    bool ends_library_load; /* the program starts here, and can bring in no more code later */
    bool restarts_sequences;
};

struct origins;

/* Inlined calls and regions are found only for a tracer that `splits_blocks` at marks. */
struct origins *profile_origins_create(struct arena *arena, struct record *record,
                                       bool splits_blocks);

/* `mapping` is the one that has the address, or NULL. */
struct origin profile_origin_of(struct origins *origins, const struct mapping *mapping,
                                uint64_t address);
uint16_t profile_module_of(struct origins *origins, const struct mapping *mapping);

/* Among the files whose symbols have been needed so far. */
bool profile_origins_have_users_code(const struct origins *origins);

/* By offset. A file whose symbols have not been needed yet has none, unless it `must_read`. */
const mark_list *profile_marks_of(struct origins *origins, const struct mapping *mapping,
                                  bool must_read);

/* An object's number in the record, where it is added if it is new and there is room. */
uint32_t profile_object_of(struct origins *origins, enum object_kind kind, uint16_t module,
                           uint64_t file_offset, const char *symbol);
void profile_object_grow(struct origins *origins, uint32_t object, uint64_t bytes);

struct variable {
    uint64_t start, end; /* 0 where there is none */
    uint32_t object;
};

/* `file` is the first mapping of a file. */
struct variable profile_variable_at(struct origins *origins, const struct mapping *file,
                                    uint64_t address);

#endif

/* The functions of an ELF file, by their offsets in it. The launcher and the plugin both use it. */
#ifndef PROFILE_SYMBOLS_H
#define PROFILE_SYMBOLS_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct symbol {
    uint64_t offset, size;
    const char *name;
};

struct segment {
    uint64_t offset, size, address;
};

struct symbols {
    ARRAY(struct symbol) functions; /* by offset; of those at one offset, the best name is last */
    ARRAY(struct segment) segments;
    const char *debug_path; /* where its debug information is: a separate file, or itself */
    uint64_t entry_offset;
    bool loads_libraries; /* it can call dlopen */
};

/* A file that cannot be read has no symbols. */
struct symbols profile_symbols_read(struct arena *arena, const char *path);

/* In an array that is sorted by its items' first member, a uint64_t: the last item in which that is
 * at most `key`, or NULL. */
#define last_up_to(array, key) \
    profile_last_up_to((array)->items, (array)->count, sizeof *(array)->items, key)
void *profile_last_up_to(void *items, size_t count, size_t size, uint64_t key);

/* NULL where no function covers the offset. */
const struct symbol *profile_symbol_at(const struct symbols *symbols, uint64_t offset);

/* The address that the file's own tables give to an offset. */
uint64_t profile_symbols_address(const struct symbols *symbols, uint64_t offset);

#endif

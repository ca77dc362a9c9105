/* Where the values of one file are made and read, in a function that is still a tree.
 *
 * Operations are numbered in order. A loop takes four positions besides those of its body: its
 * entry reads the initial values, its head makes the starts, its tail reads the next values, and
 * its exit makes the results.
 */
#ifndef COMPILE_CODE_USES_H
#define COMPILE_CODE_USES_H

#include "compile/code/function.h"

struct use {
    uint32_t position;
    double frequency;
};

struct value_uses {
    const struct operation *definer; /* unless it is an argument or a variable */
    uint32_t made_at;
    uint32_t needed_until; /* its last use, or the tail of a loop that it must outlast */
    ARRAY(struct use) uses;
};

/* Of the loop's entry, and of its tail. */
struct extent {
    uint32_t entry, tail;
};

struct file_uses {
    struct function *function;
    unsigned file;
    struct value_uses *values;
    struct operations stores; /* to any file */
    ARRAY(uint32_t) members;  /* the file's values, in the order in which they are made */
    /* Of each loop in the order of entry, after that of the function's body: */
    ARRAY(struct extent) extents;
};

struct file_uses find_uses(struct function *function, unsigned file);

static inline bool is_member(const struct file_uses *uses, uint32_t value)
{
    const struct value_info *info = value_info(uses->function, value);
    return info->file == uses->file && !info->is_physical;
}

/* The most values that are made within the extent and live at once. */
uint32_t pressure_within(const struct file_uses *uses, struct extent extent);

/* The index of the value's first use from that position on, or the count of its uses. */
size_t first_use_from(const struct value_uses *value, uint32_t position);

#endif

/* A kernel as the front end hands it over: its unoptimised graph and the layout of its memory. */
#ifndef COMPILE_FRONT_KERNEL_H
#define COMPILE_FRONT_KERNEL_H

#include "compile/ir/ir.h"

/* A member of `struct memory`, or a parameter of an ordinary function. */
struct kernel_field {
    const char *name;
    uint32_t first_byte, bytes;
    bool is_output;
};

struct makespan_kernel {
    struct arena *arena;
    const char *path;
    const char *source; /* the text of the file at `path` */
    struct ir *ir;      /* scalar, and flushed; its origins name that file as `path` does */
    ARRAY(struct kernel_field) fields;
    const bool *is_output; /* for each word of memory: whether it must end as the C leaves it */
};

#endif

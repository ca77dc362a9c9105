/* Reading C as a routine, whose loops stay loops. None of them is counted yet. */
#ifndef COMPILE_FRONT_ROUTINE_H
#define COMPILE_FRONT_ROUTINE_H

#include "compile/region/region.h"

#include <makespan/kernel.h>

struct c_routine {
    struct routine *routine;
    /* The same, but that it stores to address 0 where an assertion fails, a divisor is zero, or a
     * subscript leaves its member array. */
    struct routine *checked;

    /* C, after the declarations of its structs. It needs stdint.h and stddef.h. */
    const char *prototype;
    /* For each parameter: */
    uint32_t *element_bytes; /* of what it points to, or of the elements of that; or 0 */
    struct expr **arguments; /* the constant that --arg makes of it, or NULL */
    bool returns_signed;
    const char *source; /* the text of the first file */
};

/* Reads the entry as a function of Hexagon's ABI, where `long` and pointers have 32 bits, `char` is
 * unsigned and an enum is as short as it can be. `outputs` are only checked, and `arrays` is
 * not looked at. */
bool routine_load(struct arena *arena, const char *path, const makespan_kernel_options *options,
                  struct c_routine *loaded, makespan_error *error);

#endif

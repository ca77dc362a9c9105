/* The two checks behind "matches the C": the reader's graph against the host's build of the C, and
 * the program against that graph. makespan_kernel_compare makes both. */
#ifndef COMPILE_CHECK_CHECK_H
#define COMPILE_CHECK_CHECK_H

#include "compile/front/kernel.h"

/* ---- host.c */

/* Fails where the two disagree, or a result depends on what was never initialised. Else `inputs` is
 * the number that they agree on. */
bool check_reader(const makespan_kernel *kernel, const makespan_comparison_options *options,
                  int *inputs, makespan_error *error);

/* ---- compare.c */

/* Set the arena. */
struct program_check {
    struct arena *arena;
    makespan_comparison comparison;       /* but for its input */
    makespan_memory input;                /* in the arena */
    makespan_memory slowest;              /* likewise: the input that took the most cycles */
    const struct address_range *accesses; /* what the proof found that they reach, or NULL */
};

/* Leaves `host_inputs` as it is. */
bool check_program(const makespan_kernel *kernel, const makespan_program *program,
                   const makespan_comparison_options *options, struct program_check *check,
                   makespan_error *error);
/* Fails as an internal error where that found the compiler's own program wrong, or endless. */
bool check_compiled(const makespan_kernel *kernel, const struct program_check *check,
                    makespan_error *error);
/* Gives `copy` the input of the check, and allocates it where it is empty. */
bool check_copy_input(const struct program_check *check, makespan_memory *copy,
                      makespan_error *error);

/* ---- difference.c */

/* The first output word in which two memories differ, or -1. `known_bits` may be NULL for all. */
int64_t check_first_difference(const makespan_kernel *kernel, const uint32_t *got,
                               const uint32_t *wanted, const uint32_t *known_bits);
/* "image[3].a (word 3) is 7, but the C gives 9", where `other` is "the C". */
const char *check_describe_difference(struct arena *arena, const makespan_kernel *kernel,
                                      uint32_t word, const uint32_t *got, const uint32_t *wanted,
                                      const char *other);
/* "image[3].r (word 3)" */
const char *check_describe_word(struct arena *arena, const makespan_kernel *kernel, uint32_t word);

/* ---- report.c */

/* Adds the keys, the notes, and the finding on what the kernel assumes. Returns the headline's
 * sentence. A difference is left to the caller. */
const char *check_report(makespan_verdict *verdict, const makespan_kernel *kernel,
                         const char *const *fixed, const makespan_comparison *comparison);

#endif

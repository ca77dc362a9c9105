/* Holding assembly for Hexagon to its C, and counting its packets beside clang's. */
#ifndef COMPILE_HEXAGON_CHECK_CHECK_H
#define COMPILE_HEXAGON_CHECK_CHECK_H

#include "compile/hexagon/check/count.h"
#include "compile/hexagon/check/draw.h"

/* The C, as clang builds it with one set of flags. */
struct baseline {
    const char *flags;
    struct packet_count count;
    const char *failure; /* or NULL */
};

struct assembly_check {
    struct c_routine source; /* of its routine only the interface holds: passes change the rest */
    struct drawn_calls drawn;

    size_t calls, overlapping_calls; /* on which the assembly agrees with the C */
    size_t host_calls;           /* of those; for the rest the C was built for Hexagon, by clang */
    const char *host_difference; /* on the first of the rest */
    struct packet_count count;
    makespan_error obstacle; /* to the test, or else to the count; its status is OK for none */

    const char *clang_version;
    ARRAY(struct baseline) baselines; /* the best first */
    const char *folder;               /* where it was kept */
};

/* Before any pass changes the routine. */
bool check_prepare(struct arena *arena, const struct c_routine *source,
                   const makespan_hexagon_options *options, struct assembly_check *check,
                   makespan_error *error);

/* Fails as an internal error where the assembly is refused or wrong. */
bool check_assembly(struct arena *arena, const char *path, const char *assembly,
                    const makespan_hexagon_options *options, struct assembly_check *check,
                    makespan_error *error);

#endif

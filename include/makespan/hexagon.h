/* Compiling a function in plain C to assembly for Hexagon v66, with HVX vectors of 128 bytes. */
#ifndef MAKESPAN_HEXAGON_H
#define MAKESPAN_HEXAGON_H

#include <makespan/kernel.h>
#include <makespan/verdict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeroed, these are the defaults. */
typedef struct makespan_hexagon_options {
    makespan_kernel_options kernel; /* its `arrays` is not needed, and not looked at */
    bool naive;                     /* no loop is vectorised or unrolled */
    const char *dump_after;         /* a stage: its routine is the verdict's key "dump" */

    /* The call whose packets are counted. What is not stated is chosen. */
    const char *const *call;       /* "NAME=VALUE" for integer parameters, then NULL */
    const makespan_memory *memory; /* the contents of the kernel's struct */
    const char *compare;           /* a clang to count that call for too; "" for Makespan's own */

    uint64_t seed;   /* of the calls that test the assembly */
    bool save_temps; /* keep the test's folder, which the verdict or the error's hint names */
} makespan_hexagon_options;

typedef struct makespan_assembly makespan_assembly;

/* The assembly has been run against the C under qemu-hexagon, unless the verdict's status is
 * MAKESPAN_UNDECIDED. The caller frees it and the verdict. `options` may be NULL. */
MAKESPAN_API makespan_verdict *makespan_compile_hexagon(const char *path,
                                                        const makespan_hexagon_options *options,
                                                        makespan_assembly **assembly,
                                                        makespan_error *error);

/* The whole of a .s file, and of a C header that declares its function. */
MAKESPAN_API const char *makespan_assembly_text(const makespan_assembly *assembly);
MAKESPAN_API const char *makespan_assembly_header(const makespan_assembly *assembly);
MAKESPAN_API void makespan_assembly_free(makespan_assembly *assembly);

#ifdef __cplusplus
}
#endif

#endif

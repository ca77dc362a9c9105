/* Compiling a kernel in plain C to a VLIW program. */
#ifndef MAKESPAN_COMPILE_H
#define MAKESPAN_COMPILE_H

#include <makespan/effort.h>
#include <makespan/kernel.h>
#include <makespan/verdict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* By default, a kernel keeps its loops only where it is large, or does not fit unrolled. */
typedef enum makespan_loops {
    MAKESPAN_LOOPS_AUTO,
    MAKESPAN_LOOPS_KEEP,
    MAKESPAN_LOOPS_UNROLL
} makespan_loops;

/* Zeroed, these are the defaults. */
typedef struct makespan_compile_options {
    makespan_effort effort;
    double work_factor; /* times the default work of the search; 0 for 1 */
    bool first_only;    /* take the first program that fits, with no search and no what-if */
    bool naive;         /* the baseline: no passes, no vectors, one operation a cycle */
    const char *const *disabled_passes; /* ends with NULL */
    const char *dump_after;             /* a stage: its graph is the verdict's key "dump" */
    double proof_effort; /* times the proof's default budget; 0 for 1, and less for no proof */
    const makespan_memory *memory; /* a valid input to check on, besides the drawn ones */
    const makespan_control *control;
    makespan_loops loops;
} makespan_compile_options;

/* The program has been checked against its dependencies, and against the C as the verdict's key
 * "proof" says. The caller frees it and the verdict. `options` may be NULL. */
MAKESPAN_API makespan_verdict *makespan_compile(const makespan_kernel *kernel,
                                                const makespan_machine *machine,
                                                const makespan_compile_options *options,
                                                makespan_program **program, makespan_error *error);

#ifdef __cplusplus
}
#endif

#endif

/* Running a VLIW program, with a verdict on where its cycles go. See docs/run.md. */
#ifndef MAKESPAN_RUN_H
#define MAKESPAN_RUN_H

#include <makespan/verdict.h>
#include <makespan/vliw.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How the program compared with a reference, for the verdict: see makespan_kernel_compare. */
typedef struct makespan_run_comparison {
    const char *reference; /* its path */
    makespan_status status;
    int inputs;
    const char *tried, *difference;
    const char *hint; /* for where they differ; may be NULL */
} makespan_run_comparison;

typedef struct makespan_run_options {
    int64_t cycle_limit;       /* 0 for 10,000,000 */
    const char *memory_source; /* where the image came from, for the report; may be NULL */
    bool memory_is_assumed;    /* the user chose none, so the verdict names the source */
    const makespan_run_comparison *comparison; /* may be NULL */
    /* Further options for the report to record: a name, its value, and so on, then NULL. */
    const char *const *recorded;
} makespan_run_options;

/* Leaves `memory` as the program left it. `options` may be NULL. A fault, or the cycle limit, is a
 * finding in the verdict, whose key "finished" is then false. */
MAKESPAN_API makespan_verdict *makespan_run(const makespan_program *program,
                                            makespan_memory *memory,
                                            const makespan_run_options *options,
                                            makespan_error *error);

#ifdef __cplusplus
}
#endif

#endif

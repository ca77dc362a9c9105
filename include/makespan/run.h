/* Running a VLIW program, with a verdict on where its cycles go. See docs/run.md. */
#ifndef MAKESPAN_RUN_H
#define MAKESPAN_RUN_H

#include <makespan/effort.h>
#include <makespan/kernel.h>
#include <makespan/verdict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zeroed, these are the defaults. */
typedef struct makespan_run_options {
    int64_t cycle_limit;       /* 0 for 10,000,000 */
    const char *memory_source; /* where the image came from, for the report; may be NULL */
    bool memory_is_assumed;    /* the user chose none, so the verdict names the source */
    /* Further options for the report to record: a name, its value, and so on, then NULL. */
    const char *const *recorded;

    /* With a kernel, the program is also compared with it, as by makespan_kernel_compare. */
    struct {
        const makespan_kernel *kernel;
        int drawn_inputs; /* 0 for the default, which is none where a memory is given */
        uint64_t seed;
        /* NULL fixes nothing, but for the header and the indices of the challenge's problem where
         * the program needs that. */
        const char *const *fixed;
        double proof_effort;
        makespan_memory *counterexample; /* may be NULL; else it is given the input that failed */
    } against;

    /* Where `program` is not NULL, the operations are scheduled and allocated again. It is set to a
     * program that is proved equal, which the caller frees; or to NULL, and a finding says why. */
    struct {
        makespan_program **program;
        makespan_effort effort;
    } reschedule;

    const makespan_control *control;
} makespan_run_options;

/* Leaves `memory` as the program left it. `options` may be NULL. A fault, or the cycle limit, is a
 * finding in the verdict, whose key "finished" is then false. Cancellation is an error, but
 * once the program has ended it only cuts the what-if and the rescheduling short.
 *
 * Against a kernel, `memory` is an input to try first, or zeroed for none. The run that is timed is
 * then the one that failed, or else the first, and the caller frees the image that it leaves and
 * the counterexample, even after an error. */
MAKESPAN_API makespan_verdict *makespan_run(const makespan_program *program,
                                            makespan_memory *memory,
                                            const makespan_run_options *options,
                                            makespan_error *error);

#ifdef __cplusplus
}
#endif

#endif

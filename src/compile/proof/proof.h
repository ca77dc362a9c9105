/* Proves that a program cannot fault, and leaves memory as a reference does, on every valid input.
 * See docs/proof.md. Nothing in this folder includes the compiler's graph or its passes.
 *
 *     circuit.h, memory.h   both sides are executed on wires
 *     terms.h               wires are put into normal forms, which prove most programs alone
 *     sweep.h               a term that only the program has is matched with the reference's
 *     prover.h              by a cone of a few operations, case by case or with Z3
 *     goals.h               an output or an address that is left is proved or refuted
 */
#ifndef COMPILE_PROOF_PROOF_H
#define COMPILE_PROOF_PROOF_H

#include "compile/proof/execute.h"

struct proof_request {
    const struct vliw_program *program;
    int64_t cycle_limit;

    /* Leaves the memory as the reference does. Returns false where it cannot: then it may set
     * `obstacle`, unless the budget ran out. */
    bool (*run_reference)(const void *reference, struct wired_memory *memory,
                          const char **obstacle);
    const void *reference;

    const uint32_t *output_bits; /* that are compared, for each word; NULL for all */
    const bool *is_fixed;        /* for each word: it has its value in the samples. May be NULL */
    const uint32_t *const *samples; /* from 2 to MOST_SAMPLES inputs; valid ones serve best */
    uint32_t sample_count;
    struct replay replay;
    double effort;                   /* times the default budget */
    const makespan_control *control; /* may be NULL */
};

struct proof {
    enum answer answer;
    bool has_assumptions; /* some inputs are not valid */
    int64_t solver_calls;
    const struct address_range *accesses; /* as proof_find_accesses gives them; or NULL */
    /* Where the answer is not known, either what stopped it or else a word that was not decided: */
    const char *obstacle;
    uint32_t open_word;
    bool lacks_solver;
};

/* What it points to belongs to `arena`. */
struct proof proof_run(struct arena *arena, const struct proof_request *request);

/* A `run_reference` for a struct vliw_program. */
bool proof_run_program(const void *program, struct wired_memory *memory, const char **obstacle);

/* What each load and store that a program executes may reach, in their order, where it does not
 * fault. `is_fixed` may be NULL. Returns NULL, and sets `obstacle`, where that cannot be found. */
const struct address_range *proof_find_accesses(struct arena *arena,
                                                const struct vliw_program *program,
                                                const makespan_memory *memory, const bool *is_fixed,
                                                bool needs_bounds, const char **obstacle);

#endif

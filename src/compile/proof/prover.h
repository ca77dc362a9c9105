/* Deciding whether two terms are equal, by the cheapest means that will do: their samples, their
 * operands pair by pair, the cases of a cone, and last the solver. */
#ifndef COMPILE_PROOF_PROVER_H
#define COMPILE_PROOF_PROVER_H

#include "compile/proof/samples.h"
#include "compile/proof/solver.h"

#include <makespan/base.h>

/* A guess is a pair that agrees on the samples, and gets little work. A goal has to be decided.
 * Cases alone need no solver. */
enum effort { EFFORT_CASES = 1, EFFORT_GUESS, EFFORT_GOAL };

struct prover {
    struct terms terms;
    struct samples samples;
    struct cone cone;
    struct solver solver;
    struct interner shapes;
    ARRAY(struct shape_answer) answers;
    struct map tried;       /* by pair: the effort that failed, or that it was proved */
    uint32_t nesting;       /* of proofs by operands */
    int64_t wasted_guesses; /* that the solver could not decide */
    int64_t most_work, most_solver_work;
    const makespan_control *control; /* may be NULL */
};

/* `effort` multiplies the budget. */
void prover_start(struct prover *prover, struct arena *arena, double effort);
/* Cancellation ends the budget too. */
bool prover_is_spent(struct prover *prover);

bool prover_shows_equal(struct prover *prover, term left, term right, enum effort effort);

/* By the cases of a deep cone alone, as for the result of a loop whose count is data. */
bool prover_shows_by_cases(struct prover *prover, term left, term right);

/* Gives the solver a problem, within the budget. See solver_decide. */
enum answer prover_solve(struct prover *prover, const struct problem *problem, enum effort effort,
                         uint32_t *input);

#endif

/* The IR's operations in Z3's own terms, written apart from ir_evaluate. */
#ifndef TESTS_COMPILE_PROVER_H
#define TESTS_COMPILE_PROVER_H

#include "compile/ir/ir.h"

#include <z3.h>

struct prover {
    Z3_context z3;
    Z3_solver solver;
    Z3_sort word;
};

struct prover prover_create(void);
void prover_destroy(struct prover *prover);

Z3_ast prover_number(const struct prover *prover, uint32_t value);
Z3_ast prover_unknown(const struct prover *prover);
Z3_ast prover_operation(const struct prover *prover, enum ir_opcode opcode, const Z3_ast *operands);
Z3_ast prover_is_set(const struct prover *prover, Z3_ast word);

void prover_assume(const struct prover *prover, Z3_ast truth);
/* Whether the assumptions can all hold, and whether they leave no way for `truth` to fail. */
bool prover_is_consistent(const struct prover *prover);
bool prover_proves(const struct prover *prover, Z3_ast truth);

#endif

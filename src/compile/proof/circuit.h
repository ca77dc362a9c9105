/* A circuit: what the reference and the program compute, operation by operation, as each is
 * executed. This and memory.h are all that a source of operations needs to know of the proof.
 *
 * A wire gets its term only when an output or an address needs it, so junk lanes cost nothing.
 */
#ifndef COMPILE_PROOF_CIRCUIT_H
#define COMPILE_PROOF_CIRCUIT_H

#include "compile/proof/sweep.h"

typedef uint32_t wire;
#define NO_WIRE ((wire)0)

struct circuit {
    struct prover *prover;
    struct sweep sweep;
    struct interner gates, arrays;
    ARRAY(struct wire_state) states;
    ARRAY(wire) waiting;
    ARRAY(struct scaled_wire) addends;
};

void circuit_start(struct circuit *circuit, struct prover *prover);

/* Whether the budget has room for so many more gates. */
bool circuit_affords(const struct circuit *circuit, int64_t gates);

wire circuit_constant(struct circuit *circuit, uint32_t value);
wire circuit_input(struct circuit *circuit, uint32_t address);
wire circuit_apply(struct circuit *circuit, enum word_operation operation, wire left, wire right);
wire circuit_select(struct circuit *circuit, wire condition, wire if_set, wire if_clear);
wire circuit_array(struct circuit *circuit, const wire *entries, size_t count);
wire circuit_lookup(struct circuit *circuit, wire array, wire index);

/* NO_TERM where the budget ran out. */
term circuit_term(struct circuit *circuit, wire wanted);
/* For a wire that has been proved equal to a term. */
void circuit_replace(struct circuit *circuit, wire proved, term equal);

/* Each is false where the budget ran out. */
bool circuit_range(struct circuit *circuit, wire wanted, struct range *range);
/* Inputs that take the wire outside the interval are not valid. Only the reference may say so. */
bool circuit_assume(struct circuit *circuit, wire known, uint32_t low, uint32_t high);

#endif

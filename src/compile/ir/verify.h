/* The invariants of a graph, checked between passes. */
#ifndef COMPILE_IR_VERIFY_H
#define COMPILE_IR_VERIFY_H

#include "compile/ir/ir.h"

/* A failure is an internal error that names the pass and the node. */
bool ir_verify(const struct ir *ir, const char *pass, makespan_error *error);

#endif

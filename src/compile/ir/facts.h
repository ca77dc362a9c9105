/* Ranges and known bits. Every node gets them as it is built, from those of its operands. */
#ifndef COMPILE_IR_FACTS_H
#define COMPILE_IR_FACTS_H

#include "compile/ir/ir.h"

#define IR_NO_FACTS ((struct ir_facts){.high = UINT32_MAX})

struct ir_facts ir_facts_exactly(uint32_t value);
struct ir_facts ir_facts_between(uint32_t low, uint32_t high);
/* Of a value that has one set of facts or the other. */
struct ir_facts ir_facts_either(struct ir_facts left, struct ir_facts right);
struct ir_facts ir_facts_binary(enum ir_opcode opcode, struct ir_facts left, struct ir_facts right);
struct ir_facts ir_derive_facts(const struct ir *ir, const struct ir_node *node);

#endif

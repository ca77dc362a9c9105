/* A scratchpad machine as the back end in compile/code sees it: scratch is one file of registers,
 * and a vector is a group of them. */
#ifndef COMPILE_SCRATCHPAD_ROLLED_TARGET_H
#define COMPILE_SCRATCHPAD_ROLLED_TARGET_H

#include "compile/code/function.h"
#include "vliw/program.h"

/* Its opcodes are in the order of enum vliw_opcode. Each runs on the first engine that has it. */
struct machine describe_scratchpad(struct arena *arena, const struct vliw_machine *machine);

enum { MOST_LATENCY = INT8_MAX }; /* in cycles, that the back end can hold */

/* -1 where there is none. */
int engine_for(const struct vliw_machine *machine, enum vliw_opcode opcode);

/* The operations that loops and moves need. Ends with VLIW_OPCODE_COUNT. */
extern const enum vliw_opcode SCRATCHPAD_ESSENTIALS[];

/* There is no frame, so a function that has one cannot be written. */
extern const struct target scratchpad_target;

/* ---- emit.c */

struct vliw_slot slot_of(const struct function *function, const struct vliw_machine *machine,
                         const struct operation *operation);
struct vliw_program *emit_function(const struct function *function,
                                   const struct vliw_machine *machine);

#endif

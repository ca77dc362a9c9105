/* Hexagon v66 with HVX vectors of 128 bytes: its instructions, and the back end that writes them.
 *
 * Opcodes are named as in instructions.txt, less the marks that it adds to the manuals' syntax. An
 * `x` operand is a result and an input, each at its place in the syntax:
 *
 *     Vx.w += vrmpy(Vu.ub,Rt.b)      results Vx        inputs Vx, Vu, Rt
 *     Vd = vmem(Rx++#s3)             results Vd, Rx    inputs Rx, #s3
 *     if (Qv) vmem(Rt+#s4) = Vs                        inputs Qv, Rt, #s4, Vs
 *
 * A load or a store takes any offset, in bytes: the back end adds what the field cannot hold. Its
 * base may be a slot of the frame, and so may the register in `Rd = add(Rs,#s16)`. A result is any
 * value where a predicate stops its instruction, unless it is an `x` operand.
 */
#ifndef COMPILE_HEXAGON_MACHINE_H
#define COMPILE_HEXAGON_MACHINE_H

#include "compile/code/assembly.h"
#include "compile/code/machine.h"
#include "compile/ir/bits.h"

enum { FILE_R, FILE_P, FILE_V, FILE_Q };
enum { VECTOR_BYTES = 128 };
enum { FIRST_SAVED = 16, END_SAVED = 28, STACK_POINTER = 29, FRAME_POINTER = 30 }; /* of FILE_R */

const struct machine *hexagon_machine(struct arena *arena);

/* A name from C, as the assembler takes it: in quotes, unless it is an ASCII word. */
const char *hexagon_symbol(struct arena *arena, const char *name);

/* Schedules the code, allocates its registers and writes it as the function `name`. An estimate
 * searches less, and has no text. The code is left as it is. */
bool hexagon_assemble(struct arena *arena, const struct machine *machine,
                      const struct loop_code *code, const char *name, bool is_estimate,
                      struct assembly *assembly, makespan_error *error);

#endif

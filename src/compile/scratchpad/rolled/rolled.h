/* Compiling a kernel for a scratchpad machine with its loops kept. */
#ifndef COMPILE_SCRATCHPAD_ROLLED_ROLLED_H
#define COMPILE_SCRATCHPAD_ROLLED_ROLLED_H

#include <makespan/compile.h>

/* As makespan_compile, but `options` is not NULL. */
makespan_verdict *rolled_compile(const makespan_kernel *kernel, const makespan_machine *machine,
                                 const makespan_compile_options *options,
                                 makespan_program **program, makespan_error *error);

#endif

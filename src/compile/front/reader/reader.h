/* The C reader as a function, which main.c and the fuzz target call. */
#ifndef COMPILE_FRONT_READER_READER_H
#define COMPILE_FRONT_READER_READER_H

#include "base/process.h"
#include "compile/front/reader/symbolic/execute.h"

/* `request` has the bitcode of each file as its input. Its arguments are the entry, and settings:
 *
 *     bitcode FILE BYTES         the length of one file's
 *     arg|array NAME VALUE       as the options of those names
 *     graph within OPERATIONS    a lower limit for unrolling
 *     routine as FORM            the output is that of regions/entry.h
 *
 * Otherwise the output is the layout of memory and then the graph. Where images follow the bitcode,
 * the kernel is run instead: see llvm/native.h. A refusal is written as clang writes an error. */
struct process_result run_reader(struct arena *arena, const struct process_request *request,
                                 struct work_limits limits);

#endif

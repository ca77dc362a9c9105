/* LLVM as plumbing: the entry becomes one function in SSA form, whose loops are natural, have one
 * latch each, and hand values on only through phis. Nothing else is optimised. */
#ifndef COMPILE_FRONT_READER_REGIONS_FLATTEN_H
#define COMPILE_FRONT_READER_REGIONS_FLATTEN_H

#include "base/text.h"
#include "compile/front/reader/llvm/decoder.h"

/* `is_linked` says that it is to become part of a program, with the rest of its source. */
bool flatten_entry(struct module_decoder *module, LLVMValueRef entry, bool is_linked,
                   makespan_error *error);

/* Whether a value is the first subscript of a member array, which is then its source type. */
bool is_member_subscript(LLVMValueRef address);

#endif

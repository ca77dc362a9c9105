/* From a flattened function to a routine.
 *
 * An LLVM integer of N bits is the signed value of those bits, but that one bit is a truth. A
 * pointer is any value that equals its address modulo 2^32. A struct is a run of such values.
 */
#ifndef COMPILE_FRONT_READER_REGIONS_LOWERING_H
#define COMPILE_FRONT_READER_REGIONS_LOWERING_H

#include "compile/front/reader/regions/flatten.h"
#include "compile/region/build.h"

struct lowering {
    struct module_decoder *module;
    struct routine *routine;
    bool checks;        /* whether an invalid input stores to address 0 */
    struct expr *guard; /* of the block that is being lowered */
    struct map numbers; /* from an LLVM value to its place in `values` */
    ARRAY(struct expr **) values;
    struct map objects;
    /* For each of LLVM's parameters, where they share one of ours. NULL for a function that is to
     * be linked into a program. */
    struct access *extents;
    bool is_refused;
    makespan_error *error;
};

/* ---- control.c */

/* The parameters must have their values. Returns that of the result, or NULL. */
struct expr *lower_body(struct lowering *lowering, LLVMValueRef function);

/* ---- operations.c */

void lower_instruction(struct lowering *lowering, LLVMValueRef source);

struct expr **values_of(struct lowering *lowering, LLVMValueRef value);
struct expr *operand_value(struct lowering *lowering, LLVMValueRef user, unsigned which);
void define_values(struct lowering *lowering, LLVMValueRef value, struct expr **values);
void define_value(struct lowering *lowering, LLVMValueRef value, struct expr *expr);
/* The scalars of a value's type, which is refused unless the IR has them. */
struct scalars scalars_within(struct lowering *lowering, LLVMValueRef value);

/* By the first use that tells. */
bool is_used_as_signed(LLVMValueRef value);

/* Keeps the first refusal, and returns a value to go on with. */
struct expr *refuse_here(struct lowering *lowering, const char *message, const char *hint);
/* Says that no valid input comes here with that truth 0. */
void assume(struct lowering *lowering, struct expr *truth);

static inline struct expr *as_llvm_holds(struct expr *value, unsigned bits)
{
    return build_wrap(value, bits, bits > 1);
}

static inline struct expr *as_address(struct expr *value)
{
    return build_wrap(value, ADDRESS_BITS, false);
}

/* ---- calls.c */

void lower_call(struct lowering *lowering, LLVMValueRef call);

/* ---- memory.c */

struct expr *lower_address(struct lowering *lowering, LLVMValueRef source);
struct expr *lower_object(struct lowering *lowering, LLVMValueRef local_or_global);
void lower_load(struct lowering *lowering, LLVMValueRef source);
void lower_store(struct lowering *lowering, LLVMValueRef source);

/* ---- copies.c */

void lower_copy(struct lowering *lowering, LLVMValueRef call, bool may_overlap);
void lower_fill(struct lowering *lowering, LLVMValueRef call);
struct expr *lower_comparison_of_bytes(struct lowering *lowering, LLVMValueRef call);

#endif

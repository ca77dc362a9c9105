/* What the files that read LLVM's module share. Pointers are taken as opaque throughout, so that
 * LLVM 14, where they have types, and later versions read alike. */
#ifndef COMPILE_FRONT_READER_LLVM_DECODER_H
#define COMPILE_FRONT_READER_LLVM_DECODER_H

#include "base/map.h"
#include "compile/front/reader/code/code.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <string.h>

enum { LIMB_BITS = 64, MOST_SCALARS_IN_A_VALUE = 64 };

struct module_decoder {
    struct arena *arena;
    struct program *program;
    LLVMTargetDataRef target;
    struct map global_numbers;
    ARRAY(LLVMValueRef) globals; /* as in the program */
    struct map files;
    ARRAY(const char *) file_names;
};

struct function_decoder {
    struct module_decoder *module;
    struct function *function;
    struct map slots, blocks;
    struct map variables; /* the slots of plain locals, and of the values that phis will take */
    struct block *block;  /* that is being filled */
    uint32_t site;        /* of the instruction that is being decoded */
    uint32_t first_result;
    const struct refusal *refusal; /* of that instruction */
};

/* An integer or a pointer within a value of some type. */
struct scalar {
    uint32_t at_byte;
    uint8_t bits;
    bool is_pointer;
};

struct scalars {
    ARRAY(struct scalar) list;
    const struct refusal *refusal;
};

#define each_block(block, function)                                         \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; \
         (block) = LLVMGetNextBasicBlock(block))
#define each_instruction(instruction, block)                                     \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction; \
         (instruction) = LLVMGetNextInstruction(instruction))

struct comparison {
    LLVMIntPredicate predicate;
    enum operation operation;
    bool is_signed, is_swapped, is_negated;
};

/* A name that ends with a dot stands for all that start so. */
struct builtin {
    const char *name;
    enum operation operation;
    uint8_t argument_count; /* that matter */
    bool is_signed;
    uint8_t number;
};

enum assembly { ASSEMBLY_NONE, ASSEMBLY_EMPTY, ASSEMBLY_PASSES_ON, ASSEMBLY_OTHER };

/* ---- values.c */

struct scalars scalars_of(struct module_decoder *module, LLVMTypeRef type);
/* How many come before the part that an extractvalue or an insertvalue names. */
uint32_t scalars_before(struct module_decoder *module, LLVMValueRef instruction);
uint64_t bytes_of(const struct module_decoder *module, LLVMTypeRef type);
/* An aggregate is a struct or an array. */
bool is_aggregate(LLVMTypeRef type);
uint32_t element_count(LLVMTypeRef aggregate);
LLVMTypeRef element_type(LLVMTypeRef aggregate, uint32_t index);
LLVMValueRef constant_element(LLVMValueRef aggregate, uint32_t index);
const char *name_of(struct arena *arena, LLVMValueRef value);
/* As the source spells it. */
const char *variable_name(struct arena *arena, LLVMValueRef variable);
const struct refusal *new_refusal(struct arena *arena, const char *message, const char *hint);

/* The number of a function or a global variable, which is queued for decoding if it is new. */
uint32_t global_number(struct module_decoder *module, LLVMValueRef global);
void decode_variable(struct module_decoder *module, LLVMValueRef variable, struct global *global);

operand number_operand(struct function_decoder *decoder, uint64_t number);
/* The first of the value's scalars; the others follow it. */
operand operand_of(struct function_decoder *decoder, LLVMValueRef value);
operand nth_operand(struct function_decoder *decoder, LLVMValueRef user, unsigned which);

/* ---- functions.c */

/* Decodes the entry and all that it can reach. */
void decode_program(struct module_decoder *module, LLVMValueRef entry);
/* Of an instruction or a function. Its line is 0 where it has none. */
struct place place_of(struct module_decoder *module, LLVMValueRef value);
/* A place with no line takes that of the site before it. */
uint32_t add_site(struct module_decoder *module, struct place place);
/* Whether a phi, or an instruction of another block, uses it. */
bool crosses_blocks(LLVMValueRef value);

void emit(struct function_decoder *decoder, struct instruction instruction);
void emit_copy(struct function_decoder *decoder, uint32_t to, operand from);
/* One for each scalar in a value of the type of `model`. */
void emit_copies(struct function_decoder *decoder, uint32_t to, operand from, LLVMValueRef model);
/* Gives the instruction a new slot for its result, and returns that. */
operand emit_temporary(struct function_decoder *decoder, struct instruction instruction);

/* ---- branches.c */

void decode_terminator(struct function_decoder *decoder, LLVMValueRef source);
LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef from);

/* ---- instructions.c and calls.c: any instruction but a terminator */

void decode_instruction(struct function_decoder *decoder, LLVMValueRef source);
struct comparison comparison_of(LLVMIntPredicate predicate);
/* The struct whose member an address is, or NULL. */
LLVMTypeRef struct_around(LLVMValueRef address);
/* A last member of no elements or of one reaches as far as its struct has room. */
bool is_flexible(LLVMValueRef member, LLVMTypeRef array);

void decode_call(struct function_decoder *decoder, LLVMValueRef call);
/* Whether it calls a function that the kernel does not define, named as in a struct builtin. */
bool calls_library(LLVMValueRef call, const char *pattern);
const struct builtin *builtin_of(LLVMValueRef call);
enum assembly assembly_of(LLVMValueRef call);
bool is_without_effect(LLVMValueRef call);
/* Whether it calls what a failed assertion calls, or the like. */
bool is_failure_call(LLVMValueRef instruction);

bool is_library_function(LLVMValueRef function);
/* Where a call counts the zeros of 0, or takes the magnitude of the least integer, makes it give
 * the width or wrap, as the reader does. LLVM would take the result as poison. */
void define_at_limit(LLVMValueRef instruction);
/* Gives the module a function of its own for each library function whose address is taken. */
void wrap_library_functions(LLVMModuleRef module);

/* ---- wide.c */

/* Returns false where the instruction computes on no integer of over 64 bits. */
bool decode_wide(struct function_decoder *decoder, LLVMValueRef source);
void refuse_if_wide(struct function_decoder *decoder, LLVMValueRef value);
uint64_t constant_limb(LLVMValueRef constant, uint32_t limb);

static inline unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static inline uint64_t key_of(const void *handle)
{
    return (uintptr_t)handle;
}

#endif

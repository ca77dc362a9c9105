/* Gives the entry's parameters their values, as its form says, and has its body lowered twice. */
#include "compile/front/reader/regions/entry.h"

#include "compile/front/reader/llvm/types.h"
#include "compile/front/reader/regions/lowering.h"
#include "compile/ir/tokens.h"
#include "compile/region/text.h"

#include <inttypes.h>
#include <sys/param.h>

static LLVMAttributeRef attribute_of(LLVMValueRef function, unsigned index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

/* A pointer's type may say less than its elements' size, as through a typedef with `aligned`. */
static bool has_unaligned_access(const struct module_decoder *module, LLVMValueRef function)
{
    each_block(block, function) {
        each_instruction(source, block) {
            LLVMValueRef moved =
                LLVMIsAStoreInst(source) ? LLVMGetOperand(source, 0) : LLVMIsALoadInst(source);
            if (moved && LLVMGetAlignment(source) <
                             LLVMABIAlignmentOfType(module->target, LLVMTypeOf(moved)))
                return true;
        }
    }
    return false;
}

static struct type pointee_of(struct arena *arena, struct type pointer)
{
    struct type type = read_type(arena, pointer.element);
    while (type.kind == TYPE_ARRAY)
        type = read_type(arena, type.element);
    return type;
}

static struct parameter pointer_parameter(struct module_decoder *module, LLVMValueRef entry,
                                          unsigned number, struct type type, enum entry_form form)
{
    struct type whole = read_type(module->arena, type.element);
    struct type element = pointee_of(module->arena, type);
    struct parameter parameter = {.bits = ADDRESS_BITS, .is_pointer = true, .alignment = 1};
    if (element.kind == TYPE_INTEGER && powerof2(element.bytes) &&
        !has_unaligned_access(module, entry))
        parameter.alignment = element.bytes;
    parameter.is_restrict = attribute_of(entry, number + 1, "noalias") != NULL;
    LLVMAttributeRef readable = attribute_of(entry, number + 1, "dereferenceable");
    parameter.readable_bytes = readable ? LLVMGetEnumAttributeValue(readable) : 0;
    if (form == ENTRY_KERNEL && LLVMCountParams(entry) == 1 && whole.kind == TYPE_STRUCT) {
        parameter.is_restrict = true;
        parameter.alignment = MEMORY_ALIGNMENT;
        parameter.readable_bytes = whole.bytes;
    }
    return parameter;
}

static void lower_function(struct lowering *lowering, LLVMValueRef entry, enum entry_form form)
{
    struct module_decoder *module = lowering->module;
    struct routine *routine = lowering->routine;
    LLVMValueRef *types;
    read_signature(module->arena, entry, &types);
    for (unsigned i = 0; i < LLVMCountParams(entry); i++) {
        const struct binding *binding = &module->program->parameters.items[i];
        struct parameter parameter = {.bits = binding->bits, .is_signed = binding->is_signed};
        if (binding->kind == BOUND_ARRAY)
            parameter =
                pointer_parameter(module, entry, i, read_type(module->arena, types[i + 1]), form);
        parameter.name = name_of(module->arena, LLVMGetParam(entry, i));
        array_push(routine->arena, &routine->parameters, parameter);
        struct expr *value = binding->kind == BOUND_CONSTANT
                                 ? build_constant(routine, binding->constant)
                                 : build_parameter(routine, i);
        define_value(lowering, LLVMGetParam(entry, i),
                     parameter.is_pointer ? value : as_llvm_holds(value, parameter.bits));
    }
    struct expr *returned = lower_body(lowering, entry);
    const struct binding *result = &module->program->result;
    routine->returned_bits = result->bits;
    if (returned && result->bits)
        routine->returned = build_wrap(returned, result->bits, result->is_signed);
}

static struct access extent_of(const struct binding *binding)
{
    return (struct access){binding->first_byte, binding->first_byte + binding->bytes};
}

static struct expr *load_scalar(struct expr *address, const struct binding *binding)
{
    struct routine *routine = address->region->routine;
    struct expr *value = build_constant(routine, 0);
    for (uint32_t byte = 0; byte < binding->bytes; byte += WORD_BYTES) {
        struct expr *word = build_load(
            build_with(EXPR_ADD, address, byte), build_constant(routine, 1), WORD_BITS,
            binding->is_signed && byte + WORD_BYTES == binding->bytes, extent_of(binding));
        value = build(EXPR_OR, value, build_with(EXPR_SHIFT_LEFT, word, 8 * byte));
    }
    return value;
}

static void lower_laid_out(struct lowering *lowering, LLVMValueRef entry)
{
    const struct program *program = lowering->module->program;
    struct routine *routine = lowering->routine;
    array_push(routine->arena, &routine->parameters,
               (struct parameter){"memory", ADDRESS_BITS, .is_pointer = true, .is_restrict = true,
                                  .alignment = MEMORY_ALIGNMENT,
                                  .readable_bytes = roundup(program->memory_bytes, WORD_BYTES)});
    struct expr *memory = build_parameter(routine, 0);
    lowering->extents = arena_array(routine->arena, struct access, program->parameters.count + 1);
    for (unsigned i = 0; i < program->parameters.count; i++) {
        const struct binding *binding = &program->parameters.items[i];
        struct expr *value = build_with(EXPR_ADD, memory, binding->first_byte);
        lowering->extents[i] = extent_of(binding);
        if (binding->kind != BOUND_ARRAY)
            value = as_llvm_holds(binding->kind == BOUND_SCALAR
                                      ? load_scalar(value, binding)
                                      : build_constant(routine, binding->constant),
                                  binding->bits);
        define_value(lowering, LLVMGetParam(entry, i), value);
    }
    struct expr *returned = lower_body(lowering, entry);
    const struct binding *result = &program->result;
    for (uint32_t byte = 0; returned && byte < result->bytes; byte += WORD_BYTES) {
        struct expr *value = build_wrap(returned, result->bits, result->is_signed);
        build_store(build_with(EXPR_ADD, memory, result->first_byte + byte),
                    build_constant(routine, 1), build_with(EXPR_SHIFT_RIGHT, value, 8 * byte),
                    WORD_BITS, extent_of(result));
    }
}

static void print_signature(struct module_decoder *module, LLVMValueRef entry, struct text *text)
{
    struct arena *arena = module->arena;
    LLVMValueRef *types;
    read_signature(arena, entry, &types);
    print_quoted(text, "prototype ", spell_prototype(arena, entry));
    text_format(text, " %d\n", module->program->result.is_signed);
    for (unsigned i = 0; i < LLVMCountParams(entry); i++) {
        const struct binding *binding = &module->program->parameters.items[i];
        struct type element = read_type(arena, NULL);
        if (binding->kind == BOUND_ARRAY)
            element = pointee_of(arena, read_type(arena, types[i + 1]));
        text_format(text, "takes %" PRIu64, element.kind == TYPE_VOID ? 0 : element.bytes);
        if (binding->kind == BOUND_CONSTANT)
            text_format(text, " %u %u", (uint32_t)(binding->constant >> WORD_BITS),
                        (uint32_t)binding->constant);
        text_add(text, "\n");
    }
}

bool print_routines(struct module_decoder *module, LLVMValueRef entry, struct settings settings,
                    enum entry_form form, struct text *text, makespan_error *error)
{
    struct arena *arena = module->arena;
    if (form == ENTRY_LAID_OUT ? !lay_out_memory(module, entry, settings, text, error)
                               : !bind_arguments(module, entry, settings, error))
        return false;
    if (form != ENTRY_LAID_OUT)
        print_signature(module, entry, text);
    if (!flatten_entry(module, entry, form != ENTRY_LAID_OUT, error))
        return false;
    if (LLVMCountBasicBlocks(entry) > MOST_BLOCKS)
        return fail_at(error, place_of(module, entry), "this is over the limit of %s basic blocks",
                       text_count(arena, MOST_BLOCKS));
    for (int checks = 0; checks <= 1; checks++) {
        struct lowering lowering = {module,
                                    routine_create(arena, name_of(arena, entry)),
                                    checks,
                                    .numbers = {arena},
                                    .objects = {arena},
                                    .error = error};
        lowering.routine->place = lowering.routine->body->place = place_of(module, entry);
        if (form == ENTRY_LAID_OUT)
            lower_laid_out(&lowering, entry);
        else
            lower_function(&lowering, entry, form);
        if (lowering.is_refused)
            return false;
        routine_print(text, lowering.routine, false);
    }
    return true;
}

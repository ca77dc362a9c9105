/* An entry whose one parameter points to a struct has that struct as its memory. Any other has its
 * parameters in order, each from the start of a word, and then its result. */
#include "compile/front/reader/llvm/layout.h"

#include "base/text.h"
#include "base/units.h"

#include "compile/front/reader/llvm/types.h"
#include "compile/ir/ir.h"
#include "compile/ir/tokens.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define MOST_MEMORY_BYTES ((uint64_t)IR_MOST_MEMORY_WORDS * WORD_BYTES)
#define WHAT_AN_ENTRY_TAKES "an entry takes integers and pointers, and may return an integer"

enum { COUNT_BITS = 31 }; /* of an array's elements */

struct layout {
    struct arena *arena;
    struct program *program;
    struct settings settings;
    struct place place; /* of the entry */
    const char *entry;
    struct text *text; /* NULL where nothing is laid out */
    makespan_error *error;
    LLVMValueRef *types; /* of the result, and then of each parameter */
    size_t type_count;
};

/* A part of a field: its name with `[]` for each index, and each index's count and stride. */
struct path {
    const char *pattern, *dimensions;
    uint64_t first_byte;
};

static struct path into_array(struct arena *arena, struct path path, uint64_t count,
                              uint64_t stride)
{
    return (struct path){
        arena_format(arena, "%s[]", path.pattern),
        arena_format(arena, "%s %" PRIu64 " %" PRIu64, path.dimensions, count, stride),
        path.first_byte};
}

static uint64_t bytes_of_member(const struct member *member)
{
    return (member->first_bit % 8 + member->bits + 7) / 8;
}

static struct type type_of_member(struct arena *arena, const struct member *member)
{
    struct type type = read_type(arena, member->type);
    type.is_bit_field = type.kind == TYPE_INTEGER && member->bits != 8 * type.bytes;
    return type;
}

static void print_elements(struct layout *layout, struct path path, struct type type,
                           uint64_t bytes)
{
    struct arena *arena = layout->arena;
    if (bytes == 0)
        return;
    if (type.kind == TYPE_ARRAY) {
        array_each(count, &type.dimensions) {
            bytes /= *count ? *count : 1;
            path = into_array(arena, path, *count, bytes);
        }
        print_elements(layout, path, read_type(arena, type.element), bytes);
    } else if (type.kind == TYPE_STRUCT) {
        array_each(member, &type.members) {
            struct path inner = {
                arena_format(arena, "%s%s%s", path.pattern, *member->name ? "." : "", member->name),
                path.dimensions, path.first_byte + member->first_bit / 8};
            print_elements(layout, inner, type_of_member(arena, member), bytes_of_member(member));
        }
    } else {
        print_quoted(layout->text, "element ", path.pattern);
        text_format(layout->text, " %" PRIu64 " %" PRIu64 " %d%s\n", path.first_byte, bytes,
                    type.is_bit_field ? 2 : type.is_signed, path.dimensions);
    }
}

/* `count` is the number of elements that a parameter points to, or 0. */
static void print_field(struct layout *layout, const char *name, uint64_t first_byte,
                        uint64_t bytes, struct type type, uint64_t count)
{
    struct text spelling = {layout->arena};
    struct path path = {name, "", first_byte};
    text_add(&spelling, type.name);
    if (count) {
        text_format(&spelling, "[%" PRIu64 "]", count);
        path = into_array(layout->arena, path, count, bytes / count);
    }
    array_each(dimension, &type.dimensions)
        text_format(&spelling, "[%" PRIu64 "]", *dimension);
    print_quoted(layout->text, "field ", name);
    print_quoted(layout->text, " ", text_string(&spelling));
    text_format(layout->text, " %" PRIu64 " %" PRIu64 "\n", first_byte, bytes);
    print_elements(layout, path, type, count ? bytes / count : bytes);
}

static void print_members(struct layout *layout, struct type type, uint64_t first_byte)
{
    array_each(member, &type.members) {
        struct type inner = type_of_member(layout->arena, member);
        uint64_t at = first_byte + member->first_bit / 8;
        if (*member->name)
            print_field(layout, member->name, at, bytes_of_member(member), inner, 0);
        else
            print_members(layout, inner, at);
    }
}

static bool reserve(struct layout *layout, uint64_t bytes, struct binding *binding)
{
    uint64_t first = (layout->program->memory_bytes + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
    if (bytes > MOST_MEMORY_BYTES - first)
        return fail_at(layout->error, layout->place, "the memory is over the limit of %s words",
                       text_count(layout->arena, IR_MOST_MEMORY_WORDS));
    binding->first_byte = first;
    binding->bytes = bytes;
    layout->program->memory_bytes = first + bytes;
    return true;
}

static const struct setting *setting_for(struct layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->settings.count; i++)
        if (text_equal(layout->settings.items[i].name, name))
            return &layout->settings.items[i];
    return NULL;
}

/* A number as any option takes it, or hexadecimal after 0x. It must fit `bits` bits. */
static bool read_setting(struct layout *layout, const struct setting *setting, uint32_t bits,
                         bool is_signed, uint64_t *value)
{
    bool is_negative = setting->value[0] == '-';
    const char *digits = setting->value + is_negative;
    uint64_t mask = UINT64_MAX >> (64 - bits);
    uint64_t most = is_signed ? mask / 2 + is_negative : is_negative ? 0 : mask;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, text_starts_with_any_case(digits, "0x") ? 16 : 10);
    int64_t count = 0;
    bool is_read = !errno && (!*end || units_parse_integer(digits, "", 0, INT64_MAX, &count,
                                                           &(makespan_error){0}));
    magnitude = *end ? (uint64_t)count : magnitude;
    *value = (is_negative ? -magnitude : magnitude) & mask;
    if (*digits >= '0' && *digits <= '9' && is_read && magnitude <= most)
        return true;
    return fail(layout->error,
                "--%s %s must be a whole number from %" PRId64 " to %" PRIu64 ", but it is '%s'",
                setting->is_array ? "array" : "arg", setting->name,
                is_signed ? -(int64_t)(mask / 2) - 1 : 0, is_signed ? mask / 2 : mask,
                setting->value);
}

static bool bind_array(struct layout *layout, const char *name, struct type element,
                       struct binding *binding)
{
    const struct setting *setting = setting_for(layout, name);
    uint64_t count = 0;
    binding->kind = BOUND_ARRAY;
    if (!layout->text)
        return !setting || setting->is_array ||
               fail_at(layout->error, layout->place, "'%s' is a pointer, which --arg cannot give",
                       name);
    if (element.kind == TYPE_ARRAY && element.bytes == 0) /* its rows have a variable length */
        element = read_type(layout->arena, element.element);
    if (setting ? !setting->is_array : element.kind != TYPE_STRUCT) {
        error_set(layout->error, MAKESPAN_BAD_INPUT, layout->place,
                  "the length of the array '%s' is not known", name);
        error_hint(layout->error, "give its number of elements with --array %s=N", name);
        return false;
    }
    if (setting && !read_setting(layout, setting, COUNT_BITS, false, &count))
        return false;
    if (setting && count == 0)
        return fail(layout->error, "--array %s must be at least 1", name);
    if (!reserve(layout, MAX(count, 1) * MIN(element.bytes, MOST_MEMORY_BYTES + 1), binding))
        return false;
    print_field(layout, name, binding->first_byte, binding->bytes, element, count);
    return true;
}

/* A scalar in memory has whole words. A narrow parameter is the low bits of its word, and a narrow
 * result is extended to fill its own. */
static bool bind_scalar(struct layout *layout, const char *name, struct type type,
                        LLVMTypeRef passed_as, struct binding *binding)
{
    if (type.kind != TYPE_INTEGER || LLVMGetTypeKind(passed_as) != LLVMIntegerTypeKind ||
        type.bytes > sizeof(uint64_t)) {
        error_set(layout->error, MAKESPAN_BAD_INPUT, layout->place,
                  "'%s' of %s is a %s, which cannot be %s", name, layout->entry, type.name,
                  layout->text ? "laid out in memory" : "compiled");
        error_hint(layout->error, WHAT_AN_ENTRY_TAKES);
        return false;
    }
    *binding = (struct binding){BOUND_SCALAR, name, .bits = LLVMGetIntTypeWidth(passed_as),
                                .is_signed = type.is_signed};
    const struct setting *setting = setting_for(layout, name);
    if (setting && setting->is_array) {
        error_set(layout->error, MAKESPAN_BAD_INPUT, layout->place, "'%s' is not a pointer", name);
        error_hint(layout->error, "give its value with --arg %s=N", name);
        return false;
    }
    if (setting) {
        binding->kind = BOUND_CONSTANT;
        return read_setting(layout, setting, binding->bits, type.is_signed, &binding->constant);
    }
    if (!layout->text)
        return true;
    type.bytes = MAX(type.bytes, WORD_BYTES);
    if (!reserve(layout, type.bytes, binding))
        return false;
    print_field(layout, name, binding->first_byte, binding->bytes, type, 0);
    return true;
}

static bool check_names(struct layout *layout, LLVMValueRef entry)
{
    ARRAY(const char *) names = {0};
    for (LLVMValueRef value = LLVMGetFirstParam(entry); value; value = LLVMGetNextParam(value))
        array_push(layout->arena, &names, name_of(layout->arena, value));
    array_push(layout->arena, &names, NULL);
    for (size_t i = 0; i < layout->settings.count; i++) {
        const struct setting *setting = &layout->settings.items[i];
        const char **name = names.items;
        while (*name && !text_equal(*name, setting->name))
            name++;
        if (setting_for(layout, setting->name) != setting)
            return fail(layout->error, "the parameter '%s' is given twice", setting->name);
        if (!*name) {
            error_set(layout->error, MAKESPAN_BAD_INPUT, layout->place, "%s has no parameter '%s'",
                      layout->entry, setting->name);
            error_suggest(layout->error, setting->name, names.items);
            return false;
        }
    }
    return true;
}

static bool bind_parameters(struct layout *layout, LLVMValueRef entry)
{
    for (size_t i = 1; i < layout->type_count; i++) {
        struct type type = read_type(layout->arena, layout->types[i]);
        if (type.kind == TYPE_STRUCT || layout->type_count != LLVMCountParams(entry) + 1) {
            error_set(layout->error, MAKESPAN_BAD_INPUT, layout->place,
                      "%s takes or returns a struct by value, or has variable arguments",
                      layout->entry);
            error_hint(layout->error, WHAT_AN_ENTRY_TAKES);
            return false;
        }
        LLVMValueRef parameter = LLVMGetParam(entry, i - 1);
        const char *name = name_of(layout->arena, parameter);
        struct binding binding = {0};
        if (type.kind == TYPE_POINTER
                ? !bind_array(layout, name, read_type(layout->arena, type.element), &binding)
                : !bind_scalar(layout, name, type, LLVMTypeOf(parameter), &binding))
            return false;
        array_push(layout->arena, &layout->program->parameters, binding);
    }
    return true;
}

static bool bind_struct(struct layout *layout, struct type memory)
{
    struct binding binding = {BOUND_ARRAY};
    if (!reserve(layout, memory.bytes, &binding))
        return false;
    array_push(layout->arena, &layout->program->parameters, binding);
    print_members(layout, memory, 0);
    return true;
}

static struct layout layout_of(struct module_decoder *module, LLVMValueRef entry,
                               struct settings settings, struct text *text, makespan_error *error)
{
    struct layout layout = {module->arena,
                            module->program,
                            settings,
                            place_of(module, entry),
                            name_of(module->arena, entry),
                            text,
                            error};
    layout.type_count = read_signature(module->arena, entry, &layout.types);
    return layout;
}

bool lay_out_memory(struct module_decoder *module, LLVMValueRef entry, struct settings settings,
                    struct text *text, makespan_error *error)
{
    struct arena *arena = module->arena;
    struct layout layout = layout_of(module, entry, settings, text, error);

    if (!check_names(&layout, entry))
        return false;
    struct type first = read_type(arena, layout.type_count == 2 ? layout.types[1] : NULL);
    struct type memory = read_type(arena, first.kind == TYPE_POINTER ? first.element : NULL);
    bool is_struct =
        memory.kind == TYPE_STRUCT && settings.count == 0 && LLVMCountParams(entry) == 1;
    text_format(text, "parameters %d\n", !is_struct);
    if (is_struct ? !bind_struct(&layout, memory) : !bind_parameters(&layout, entry))
        return false;
    LLVMTypeRef returned = LLVMGetReturnType(LLVMGlobalGetValueType(entry));
    if (layout.types[0] && !bind_scalar(&layout, "return", read_type(arena, layout.types[0]),
                                        returned, &module->program->result))
        return false;
    if (module->program->memory_bytes)
        return true;
    error_set(error, MAKESPAN_BAD_INPUT, layout.place, "%s has no memory to work on", layout.entry);
    error_hint(error, "give it a pointer to a struct or an array, or have it return an integer");
    return false;
}

bool bind_arguments(struct module_decoder *module, LLVMValueRef entry, struct settings settings,
                    makespan_error *error)
{
    struct arena *arena = module->arena;
    struct layout layout = layout_of(module, entry, settings, NULL, error);
    if (!check_names(&layout, entry) || !bind_parameters(&layout, entry))
        return false;
    struct type result = read_type(arena, layout.types[0]);
    if (result.kind == TYPE_POINTER)
        module->program->result = (struct binding){BOUND_ARRAY, .bits = WORD_BITS};
    return result.kind == TYPE_VOID || result.kind == TYPE_POINTER ||
           bind_scalar(&layout, "return", result, LLVMGetReturnType(LLVMGlobalGetValueType(entry)),
                       &module->program->result);
}

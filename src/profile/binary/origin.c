/* Reading each file once, when its code or data is first asked about. */
#include "profile/binary/origin.h"

#include "base/random.h"
#include "base/text.h"
#include "profile/binary/inlined.h"
#include "profile/binary/names.h"

#include <stdio.h>

/* As makespan/region.h writes them. A name and a number follow. */
#define BEGIN_LABEL "makespan.begin."
#define END_LABEL "makespan.end."

struct module {
    bool is_read, is_system, is_library;
    enum owner {
        OWNER_UNKNOWN,
        OWNER_USER,
        OWNER_LIBRARY
    } *
        owners; /* of each function; NULL unless some may be the user's */
    enum runtime runtime;
    struct symbols symbols;
    mark_list marks;
};

struct origins {
    struct arena *arena;
    struct record *record;
    bool splits_blocks, has_users_code;
    struct map module_numbers, object_numbers;
    struct module modules[MOST_MODULES];
};

struct origins *profile_origins_create(struct arena *arena, struct record *record,
                                       bool splits_blocks)
{
    struct origins *origins = arena_new(arena, struct origins);
    origins->arena = origins->module_numbers.arena = origins->object_numbers.arena = arena;
    origins->record = record;
    origins->splits_blocks = splits_blocks;
    origins->modules->is_read = true;
    record->module_count = record->object_count = 1;
    return origins;
}

uint16_t profile_module_of(struct origins *origins, const struct mapping *mapping)
{
    struct record *record = origins->record;
    uint32_t number = map_get_name(&origins->module_numbers, mapping->path);
    if (number != MAP_ABSENT)
        return (uint16_t)number;
    if (!*mapping->path || record->module_count == MOST_MODULES)
        return 0;
    number = record->module_count;
    snprintf(record->modules[number], MOST_NAME_BYTES, "%s", mapping->path);
    map_put_name(&origins->module_numbers, record->modules[number], number);
    return (uint16_t)record->module_count++;
}

/* ---- Marks */

static void add_mark(struct origins *origins, struct module *module, uint64_t offset,
                     unsigned kinds)
{
    array_push(origins->arena, &module->marks, (struct mark){offset, kinds});
}

static void mark_entries(struct origins *origins, struct module *module, struct arena *scratch,
                         bool of_regions)
{
    array_each(symbol, &module->symbols.functions)
        if (profile_symbol_is_outlined(symbol->name) == of_regions &&
            profile_symbol_is(scratch, symbol->name, origins->record->settings.function))
            add_mark(origins, module, symbol->offset, MARK_ENTRY);
}

static void mark_regions(struct origins *origins, struct module *module, struct arena *scratch)
{
    const char *name = origins->record->settings.function;
    const char *begin = arena_format(scratch, BEGIN_LABEL "%s.", name);
    const char *end = arena_format(scratch, END_LABEL "%s.", name);
    array_each(label, &module->symbols.labels)
        if (text_starts_with(label->name, begin) || text_starts_with(label->name, end))
            add_mark(origins, module, label->offset,
                     text_starts_with(label->name, end) ? MARK_REGION_END : MARK_REGION_BEGIN);
}

static void mark_inlined_calls(struct origins *origins, struct module *module)
{
    Dwarf *dwarf = profile_symbols_dwarf(&module->symbols);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        struct arena *scratch = arena_create();
        inlined_list calls = profile_inlined_calls(scratch, &unit);
        array_each(call, &calls) {
            uint64_t offset = profile_symbols_offset(&module->symbols, call->start);
            if (offset == UINT64_MAX ||
                !profile_symbol_is(scratch, call->symbol, origins->record->settings.function))
                continue;
            add_mark(origins, module, offset,
                     call->is_first ? MARK_INLINED_ENTRY : MARK_INLINED_PIECE);
            add_mark(origins, module, offset + call->end - call->start, MARK_INLINED_END);
        }
        arena_destroy(scratch);
    }
}

/* A function includes its parallel regions, which may be all that is left of it. */
static void mark_function(struct origins *origins, struct module *module)
{
    struct arena *scratch = arena_create();
    mark_entries(origins, module, scratch, false);
    if (origins->splits_blocks)
        mark_regions(origins, module, scratch);
    if (origins->splits_blocks && !module->is_system && !module->runtime)
        mark_inlined_calls(origins, module);
    if (!module->marks.count)
        mark_entries(origins, module, scratch, true);
    origins->record->progress.has_function |= module->marks.count > 0;
    arena_destroy(scratch);
}

static int compare_marks(const void *left, const void *right)
{
    return COMPARE(((const struct mark *)left)->offset, ((const struct mark *)right)->offset);
}

/* Leaves one mark for each offset. */
static void merge_marks(mark_list *marks)
{
    array_sort(marks, compare_marks);
    size_t kept = 0;
    int open_ranges = 0;
    array_each(mark, marks) {
        struct mark next = *mark;
        open_ranges += next.kinds & (MARK_INLINED_ENTRY | MARK_INLINED_PIECE) ? 1
                       : next.kinds & MARK_INLINED_END                        ? -1
                                                                              : 0;
        if (!kept || marks->items[kept - 1].offset != next.offset)
            marks->items[kept++] = next;
        struct mark *merged = &marks->items[kept - 1];
        merged->kinds |= next.kinds;
        merged->allocator = next.allocator ? next.allocator : merged->allocator;
        merged->is_inlined = open_ranges > 0;
    }
    marks->count = kept;
}

static struct module *read_module(struct origins *origins, uint16_t number)
{
    struct module *module = &origins->modules[number];
    const struct settings *settings = &origins->record->settings;
    const char *path = origins->record->modules[number];
    if (module->is_read)
        return module;
    module->is_read = true;
    module->is_library = module_is_library(path) && !text_equal(path, settings->program);
    module->runtime = module->is_library ? profile_runtime_of_library(path) : RUNTIME_NONE;
    module->is_system = module->is_library && profile_library_serves_caller(path);
    module->symbols = profile_symbols_read(origins->arena, path);
    if (module->symbols.has_lines && !module->is_system && !module->runtime &&
        !profile_library_is_of_language(path)) {
        module->owners = arena_array(origins->arena, enum owner, module->symbols.functions.count);
        origins->has_users_code = true;
    }
    if (*settings->function)
        mark_function(origins, module);
    array_each(symbol, &module->symbols.functions) {
        enum allocator allocator = profile_allocator_of(symbol->name);
        if (allocator && settings->timing.ticks_per_cycle)
            array_push(origins->arena, &module->marks,
                       (struct mark){symbol->offset, MARK_ALLOCATOR, allocator});
        if (text_equal(symbol->name, "_dl_debug_state"))
            add_mark(origins, module, symbol->offset, MARK_LOADER);
    }
    merge_marks(&module->marks);
    profile_symbols_close(&module->symbols);
    return module;
}

const mark_list *profile_marks_of(struct origins *origins, const struct mapping *mapping,
                                  bool must_read)
{
    uint16_t number = profile_module_of(origins, mapping);
    return must_read ? &read_module(origins, number)->marks : &origins->modules[number].marks;
}

/* ---- Code */

bool profile_origins_have_users_code(const struct origins *origins)
{
    return origins->has_users_code;
}

static bool is_users(const struct module *module, const struct symbol *function)
{
    if (!module->owners)
        return false;
    enum owner *owner = &module->owners[function - module->symbols.functions.items];
    if (!*owner)
        *owner = profile_symbol_is_standard(function->name) ? OWNER_LIBRARY : OWNER_USER;
    return *owner == OWNER_USER;
}

static void describe_marks(const mark_list *marks, struct origin *origin)
{
    const struct mark *mark = last_up_to(marks, origin->file_offset);
    size_t next = mark ? (size_t)(mark - marks->items) + 1 : 0;
    if (next < marks->count)
        origin->unmarked_bytes = marks->items[next].offset - origin->file_offset;
    origin->is_inlined = mark && mark->is_inlined;
    if (mark && mark->offset == origin->file_offset) {
        origin->marks = mark->kinds;
        origin->allocator = mark->allocator;
    }
}

struct origin profile_origin_of(struct origins *origins, const struct mapping *mapping,
                                uint64_t address)
{
    const struct settings *settings = &origins->record->settings;
    uint16_t number = mapping ? profile_module_of(origins, mapping) : 0;
    if (!number)
        return (struct origin){.serves_caller = mapping && mapping->is_vdso,
                               .file_offset = address,
                               .unmarked_bytes = UINT64_MAX};
    const struct module *module = read_module(origins, number);
    uint64_t offset = mapping_offset(mapping, address);
    struct origin origin = {
        .runtime = module->runtime,
        .serves_caller = module->is_system,
        .module = number,
        .file_offset = offset,
        .unmarked_bytes = UINT64_MAX,
        .function = profile_symbol_at(&module->symbols.functions, offset),
        .ends_library_load = offset == module->symbols.entry_offset &&
                             !module->symbols.brings_in_code &&
                             text_equal(mapping->path, settings->program),
        .restarts_sequences = module->symbols.restarts_sequences,
    };
    describe_marks(&module->marks, &origin);
    if (!origin.function)
        return origin;
    const char *name = origin.function->name;
    origin.starts_function = origin.function->offset == offset;
    origin.is_users = is_users(module, origin.function);
    origin.is_cold = profile_symbol_is_cold(name);
    origin.starts_team =
        *settings->function && origin.starts_function && profile_function_starts_team(name);
    if (!module->is_library)
        origin.runtime = profile_runtime_of_function(name);
    return origin;
}

/* ---- Data */

uint32_t profile_object_of(struct origins *origins, enum object_kind kind, uint16_t module,
                           uint64_t file_offset, const char *symbol)
{
    struct record *record = origins->record;
    uint64_t key = hash_combine(hash_combine(kind, module), file_offset);
    uint32_t number = map_get(&origins->object_numbers, key);
    if (number != MAP_ABSENT)
        return number;
    if (record->object_count == MOST_OBJECTS)
        return OBJECT_UNKNOWN;
    struct object *object = &record->objects[record->object_count];
    *object = (struct object){.file_offset = file_offset, .module = module, .kind = kind};
    snprintf(object->symbol, sizeof object->symbol, "%s", symbol);
    map_put(&origins->object_numbers, key, record->object_count);
    return record->object_count++;
}

void profile_object_grow(struct origins *origins, uint32_t object, uint64_t bytes)
{
    origins->record->objects[object].bytes += object ? bytes : 0;
}

struct variable profile_variable_at(struct origins *origins, const struct mapping *file,
                                    uint64_t address)
{
    uint16_t number = profile_module_of(origins, file);
    const struct symbol *symbol =
        profile_symbol_at(&read_module(origins, number)->symbols.variables, address - file->start);
    if (!symbol || file->file_offset)
        return (struct variable){0};
    uint32_t object =
        profile_object_of(origins, OBJECT_VARIABLE, number, symbol->offset, symbol->name);
    origins->record->objects[object].bytes = object ? symbol->size : 0;
    return (struct variable){file->start + symbol->offset,
                             file->start + symbol->offset + symbol->size, object};
}

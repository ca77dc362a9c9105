/* Telling a block's origin from the emulator's own mappings, which include the program's. */
#include "profile/plugin/origin.h"

#include "base/map.h"
#include "base/text.h"
#include "profile/names.h"
#include "profile/proc.h"
#include "profile/runtimes.h"

struct module {
    enum runtime runtime;
    bool is_system, is_program;
    struct symbols symbols;
    struct map entries; /* the offsets where the measured function starts */
};

struct origins {
    struct arena *arena, *mappings_arena;
    struct record *record;
    mapping_list mappings;
    struct map numbers; /* of modules, by path */
    struct module modules[MOST_MODULES];
};

struct origins *profile_origins_create(struct arena *arena, struct record *record)
{
    struct origins *origins = arena_new(arena, struct origins);
    origins->arena = origins->numbers.arena = arena;
    origins->record = record;
    record->module_count = 1;
    return origins;
}

void profile_origins_remap(struct origins *origins)
{
    origins->mappings.count = 0;
}

static void add_entries(struct module *module, const char *function, bool of_regions)
{
    struct arena *scratch = arena_create();
    array_each(symbol, &module->symbols.functions)
        if (profile_symbol_is_outlined(symbol->name) == of_regions &&
            profile_symbol_is(scratch, symbol->name, function))
            map_put(&module->entries, symbol->offset, 1);
    arena_destroy(scratch);
}

/* A function includes its parallel regions. Where it was inlined, they are all that is left. */
static void find_entries(struct origins *origins, struct module *module)
{
    module->entries.arena = origins->arena;
    add_entries(module, origins->record->settings.function, false);
    if (!module->entries.count)
        add_entries(module, origins->record->settings.function, true);
    origins->record->progress.has_function |= module->entries.count > 0;
}

static void describe_module(struct origins *origins, struct module *module, const char *path)
{
    const struct settings *settings = &origins->record->settings;
    module->is_program = text_equal(path, settings->program);
    module->runtime = module->is_program ? RUNTIME_NONE : profile_runtime_of_library(path);
    module->is_system = !module->is_program && profile_library_serves_caller(path);
    if (module->is_program || *settings->function)
        module->symbols = profile_symbols_read(origins->arena, path);
    if (*settings->function)
        find_entries(origins, module);
}

static uint16_t module_number(struct origins *origins, const char *path)
{
    struct record *record = origins->record;
    uint32_t known = record->module_count;
    uint16_t number = profile_record_module(record, &origins->numbers, path);
    if (number == known)
        describe_module(origins, &origins->modules[number], record->modules[number]);
    return number;
}

static const struct mapping *find_mapping(struct origins *origins, uint64_t address)
{
    const struct mapping *mapping = profile_mapping_at(&origins->mappings, address);
    if (mapping)
        return mapping;
    arena_destroy(origins->mappings_arena);
    struct arena *arena = origins->mappings_arena = arena_create();
    origins->mappings = profile_proc_mappings(arena, profile_proc_text(arena, "self", "maps"));
    return profile_mapping_at(&origins->mappings, address);
}

static void describe_function(const struct module *module, struct origin *origin)
{
    const char *name = origin->function->name;
    origin->starts_function = origin->function->offset == origin->file_offset;
    origin->is_cold = profile_symbol_is_cold(name);
    origin->starts_team = origin->starts_function && profile_function_starts_team(name);
    if (module->is_program)
        origin->runtime = profile_runtime_of_function(name);
}

struct origin profile_origin_of(struct origins *origins, uint64_t address)
{
    const struct mapping *mapping = find_mapping(origins, address);
    uint16_t number = mapping ? module_number(origins, mapping->path) : 0;
    if (!number)
        return (struct origin){.file_offset = address};
    const struct module *module = &origins->modules[number];
    uint64_t offset = mapping_offset(mapping, address);
    struct origin origin = {
        .module = number,
        .file_offset = offset,
        .runtime = module->runtime,
        .serves_caller = module->is_system,
        .function = profile_symbol_at(&module->symbols, offset),
        .is_entry = map_get(&module->entries, offset) != MAP_ABSENT,
        .ends_library_load = module->is_program && offset == module->symbols.entry_offset &&
                             !module->symbols.loads_libraries,
    };
    if (origin.function)
        describe_function(module, &origin);
    return origin;
}

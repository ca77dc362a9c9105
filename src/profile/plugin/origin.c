/* Telling a block's origin from the emulator's own mappings, which include the program's. */
#include "profile/plugin/origin.h"

#include "base/map.h"
#include "base/text.h"
#include "profile/mappings.h"

#include <stdio.h>
#include <string.h>

/* By the start of a library's name; for a runtime that is linked in, of a function's. */
static const char *const libraries[RUNTIME_KINDS][16] = {
    [RUNTIME_OPENMP] = {"libgomp", "libomp", "libiomp"},
    [RUNTIME_MPI] = {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal", "libopen-rte",
                     "mca_", "libmca_", "libpmi", "libucp.", "libucs.", "libuct", "libfabric",
                     "libpsm"},
};
static const char *const functions[RUNTIME_KINDS][8] = {
    [RUNTIME_OPENMP] = {"GOMP_", "gomp_", "__kmp"},
    [RUNTIME_MPI] = {"MPI_", "PMPI_", "MPID", "MPIR_", "ompi_", "opal_"},
};
static const char *const system_libraries[] = {
    "libc.",   "libc-",    "ld-",      "libm.",   "libpthread", "libdl.", "librt.",     "libgcc_s",
    "libnuma", "libevent", "libhwloc", "libudev", "libxml2",    "libnl-", "libibverbs", NULL};
static const char *const team_starters[] = {"GOMP_parallel", "__kmpc_fork_call", NULL};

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

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts_with(name, *prefixes))
            return true;
    return false;
}

static void find_entries(struct origins *origins, struct module *module)
{
    struct arena *scratch = arena_create();
    module->entries.arena = origins->arena;
    array_each(symbol, &module->symbols.functions)
        if (profile_symbol_is(scratch, symbol->name, origins->record->settings.function))
            map_put(&module->entries, symbol->offset, 1);
    origins->record->progress.has_function |= module->entries.count > 0;
    arena_destroy(scratch);
}

static void describe_module(struct origins *origins, struct module *module, const char *path)
{
    const struct settings *settings = &origins->record->settings;
    const char *name = strrchr(path, '/') + 1;
    module->is_program = text_equal(path, settings->program);
    for (int kind = RUNTIME_OPENMP; !module->is_program && kind < RUNTIME_KINDS; kind++)
        if (starts_with_any(name, libraries[kind]))
            module->runtime = kind;
    module->is_system = !module->is_program && starts_with_any(name, system_libraries);
    if (module->is_program || *settings->function)
        module->symbols = profile_symbols_read(origins->arena, path);
    if (*settings->function)
        find_entries(origins, module);
}

static uint16_t module_number(struct origins *origins, const char *path)
{
    struct record *record = origins->record;
    uint32_t number = map_get_name(&origins->numbers, path);
    if (number != MAP_ABSENT)
        return (uint16_t)number;
    if (!*path || record->module_count == MOST_MODULES)
        return 0;
    number = record->module_count++;
    snprintf(record->modules[number], MOST_NAME_BYTES, "%s", path);
    map_put_name(&origins->numbers, record->modules[number], number);
    describe_module(origins, &origins->modules[number], record->modules[number]);
    return (uint16_t)number;
}

static const struct mapping *find_mapping(struct origins *origins, uint64_t address)
{
    const struct mapping *mapping = profile_mapping_at(&origins->mappings, address);
    if (mapping)
        return mapping;
    arena_destroy(origins->mappings_arena);
    origins->mappings_arena = arena_create();
    origins->mappings = profile_mappings_read(origins->mappings_arena, "self");
    return profile_mapping_at(&origins->mappings, address);
}

static void describe_function(const struct module *module, struct origin *origin)
{
    const char *name = origin->function->name;
    origin->starts_function = origin->function->offset == origin->file_offset;
    origin->is_cold = profile_symbol_is_cold(name);
    origin->starts_team = origin->starts_function && starts_with_any(name, team_starters);
    for (int kind = RUNTIME_OPENMP; module->is_program && kind < RUNTIME_KINDS; kind++)
        if (starts_with_any(name, functions[kind]))
            origin->runtime = kind;
}

struct origin profile_origin_of(struct origins *origins, uint64_t address)
{
    const struct mapping *mapping = find_mapping(origins, address);
    uint16_t number = mapping ? module_number(origins, mapping->path) : 0;
    if (!number)
        return (struct origin){.file_offset = address};
    const struct module *module = &origins->modules[number];
    uint64_t offset = address - mapping->start + mapping->file_offset;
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

/* Symbols and DWARF line tables, read for each module when it is first asked about. */
#include "profile/binary/locate.h"

#include "base/map.h"
#include "base/text.h"
#include "profile/binary/inlined.h"
#include "profile/binary/names.h"
#include "profile/binary/runtimes.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct module {
    const char *unnamed; /* NULL until the symbols are read */
    struct symbols symbols;
    const char **names; /* of the symbols, once demangled */
    bool has_tried_lines;
    ARRAY(struct unit_range) ranges;
    ARRAY(inlined_list) inlined; /* for each unit that has been asked about */
    struct map inlined_numbers;
};

struct locator {
    struct arena *arena;
    const struct record *record;
    struct module modules[MOST_MODULES];
};

struct locator *profile_locator_create(struct arena *arena, const struct record *record)
{
    struct locator *locator = arena_new(arena, struct locator);
    locator->arena = arena;
    locator->record = record;
    return locator;
}

void profile_locator_destroy(struct locator *locator)
{
    for (size_t i = 0; i < MOST_MODULES; i++)
        profile_symbols_close(&locator->modules[i].symbols);
}

static struct module *module_of(struct locator *locator, const struct site *site)
{
    struct module *module = &locator->modules[site->module];
    const char *path = locator->record->modules[site->module];
    if (!module->unnamed) {
        module->unnamed = arena_format(locator->arena, "[%s]", *path ? basename(path) : "no file");
        module->symbols = profile_symbols_read(locator->arena, path);
        module->names = arena_array(locator->arena, const char *, module->symbols.functions.count);
    }
    return module;
}

const char *profile_function_of(struct locator *locator, const struct site *site)
{
    struct module *module = module_of(locator, site);
    const struct symbol *symbol = profile_symbol_at(&module->symbols.functions, site->file_offset);
    if (!symbol)
        return module->unnamed;
    const char **name = &module->names[symbol - module->symbols.functions.items];
    if (!*name)
        *name = profile_source_name(locator->arena, symbol->name);
    return *name;
}

static int compare_ranges(const void *left, const void *right)
{
    return COMPARE(((const struct unit_range *)left)->start,
                   ((const struct unit_range *)right)->start);
}

/* libdw's own lookup needs .debug_aranges, which clang does not write. */
static void read_ranges(struct arena *arena, struct module *module)
{
    Dwarf *dwarf = profile_symbols_dwarf(&module->symbols);
    module->has_tried_lines = true;
    module->inlined_numbers.arena = arena;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            if (start && start < end) /* the linker moves what it has discarded to 0 */
                array_push(arena, &module->ranges, (struct unit_range){start, end, unit});
    }
    array_sort(&module->ranges, compare_ranges);
}

static Dwarf_Die *unit_at(const struct module *module, uint64_t address)
{
    struct unit_range *range = last_up_to(&module->ranges, address);
    return range && address < range->end ? &range->unit : NULL;
}

bool profile_is_system_source(const char *path)
{
    return text_starts_with(path, "/usr/include/") || text_starts_with(path, "/usr/lib/") ||
           text_starts_with(path, "/rustc/") || text_starts_with(path, "/rust/deps/") ||
           strstr(path, "/include/c++/") || strstr(path, "/lib/gcc/") ||
           strstr(path, "/lib/clang/") || strstr(path, "/lib/rustlib/");
}

/* A call comes before those within it, so the last that fits is the innermost. */
static struct place users_place(struct arena *arena, struct module *module, Dwarf_Die *unit,
                                uint64_t address, struct place place)
{
    uint32_t number = map_get(&module->inlined_numbers, dwarf_dieoffset(unit));
    if (number == MAP_ABSENT) {
        number = (uint32_t)module->inlined.count;
        map_put(&module->inlined_numbers, dwarf_dieoffset(unit), number);
        array_push(arena, &module->inlined, profile_inlined_calls(arena, unit));
    }
    array_each(call, &module->inlined.items[number])
        if (address >= call->start && address < call->end && call->place.file &&
            call->place.line > 0 && !profile_is_system_source(call->place.file))
            place = call->place;
    return place;
}

bool profile_has_unreadable_lines(struct locator *locator, uint16_t number)
{
    const struct symbols *symbols = &module_of(locator, &(struct site){.module = number})->symbols;
    return symbols->has_lines && !profile_symbols_dwarf(symbols);
}

struct place profile_line_of(struct locator *locator, const struct site *site)
{
    struct module *module = module_of(locator, site);
    if (!module->has_tried_lines)
        read_ranges(locator->arena, module);
    uint64_t address = profile_symbols_address(&module->symbols, site->file_offset);
    Dwarf_Die *unit = unit_at(module, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    struct place place = {line ? dwarf_linesrc(line, NULL, NULL) : NULL};
    if (!place.file || dwarf_lineno(line, &place.line) != 0 || place.line < 1)
        return NOWHERE;
    if (profile_is_system_source(place.file))
        place = users_place(locator->arena, module, unit, address, place);
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (*place.file != '/' && folder && *folder == '/')
        place.file = arena_format(locator->arena, "%s/%s", folder, place.file);
    return place;
}

struct place profile_callers_line_of(struct locator *locator, const struct site *site)
{
    const struct site call = {.module = site->caller.module,
                              .file_offset = site->caller.file_offset};
    if (!call.module)
        return NOWHERE;
    /* A standard template may have the user's own lines inlined into it. */
    struct place own =
        module_is_library(locator->record->modules[site->module]) && site->module != call.module
            ? NOWHERE
            : profile_line_of(locator, site);
    return own.file && !profile_is_system_source(own.file) ? NOWHERE
                                                           : profile_line_of(locator, &call);
}

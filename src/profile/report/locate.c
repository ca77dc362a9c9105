/* Symbols and DWARF line tables, read for each module when it is first asked about. */
#include "profile/report/locate.h"

#include "profile/names.h"
#include "profile/symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct module {
    const char *unnamed; /* NULL until the symbols are read */
    struct symbols symbols;
    const char **names; /* of the symbols, once demangled */
    bool has_tried_lines;
    int descriptor;
    Dwarf *dwarf;
    ARRAY(struct unit_range) ranges;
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
    for (size_t i = 0; i < MOST_MODULES; i++) {
        struct module *module = &locator->modules[i];
        dwarf_end(module->dwarf);
        if (module->has_tried_lines && module->descriptor >= 0)
            close(module->descriptor);
    }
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
    const struct symbol *symbol = profile_symbol_at(&module->symbols, site->file_offset);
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
    const char *path = module->symbols.debug_path;
    module->has_tried_lines = true;
    module->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    module->dwarf = module->descriptor < 0 ? NULL : dwarf_begin(module->descriptor, DWARF_C_READ);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         module->dwarf && dwarf_get_units(module->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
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
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (*place.file != '/' && folder && *folder == '/')
        place.file = arena_format(locator->arena, "%s/%s", folder, place.file);
    return place;
}

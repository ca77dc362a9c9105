/* Reading symbol tables with libelf, and finding the file that has the debug information. */
#include "profile/symbols.h"

#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static uint64_t offset_of(const struct symbols *symbols, uint64_t address)
{
    array_each(segment, &symbols->segments)
        if (address - segment->address < segment->size)
            return address - segment->address + segment->offset;
    return UINT64_MAX;
}

uint64_t profile_symbols_address(const struct symbols *symbols, uint64_t offset)
{
    array_each(segment, &symbols->segments)
        if (offset - segment->offset < segment->size)
            return offset - segment->offset + segment->address;
    return offset;
}

static void read_segments(struct arena *arena, Elf *elf, struct symbols *symbols)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_LOAD)
            array_push(arena, &symbols->segments,
                       (struct segment){header.p_offset, header.p_filesz, header.p_vaddr});
    GElf_Ehdr file;
    if (gelf_getehdr(elf, &file))
        symbols->entry_offset = offset_of(symbols, file.e_entry);
}

static void read_table(struct arena *arena, Elf *elf, Elf_Scn *section, size_t names,
                       struct symbols *symbols)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, names, entry.st_name);
        if (!name)
            continue;
        symbols->loads_libraries |= text_equal(name, "dlopen");
        uint64_t offset = offset_of(symbols, entry.st_value);
        if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF &&
            offset != UINT64_MAX)
            array_push(arena, &symbols->functions,
                       (struct symbol){offset, entry.st_size,
                                       arena_substring(arena, name, strcspn(name, "@"))});
    }
}

static void read_functions(struct arena *arena, Elf *elf, struct symbols *symbols)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_table(arena, elf, section, header.sh_link, symbols);
}

/* In hexadecimal; "" where the file has none. */
static const char *build_id_of(struct arena *arena, Elf *elf)
{
    const void *id;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    struct text digits = {arena};
    for (ssize_t i = 0; i < length; i++)
        text_format(&digits, "%02x", ((const uint8_t *)id)[i]);
    return text_string(&digits);
}

/* Where gdb looks. Ends with NULL. */
static const char **debug_paths(struct arena *arena, Elf *elf, const char *path, const char *id)
{
    static const char *const layouts[] = {"%.*s%s", "%.*s.debug/%s", DEBUG_FOLDER "%.*s%s"};
    const char **paths = arena_array(arena, const char *, 1 + COUNT_OF(layouts) + 1);
    size_t count = 0;
    if (*id)
        paths[count++] = arena_format(arena, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum), *slash = strrchr(path, '/');
    for (size_t i = 0; link && slash && i < COUNT_OF(layouts); i++)
        paths[count++] = arena_format(arena, layouts[i], (int)(slash + 1 - path), path, link);
    return paths;
}

/* NULL where it cannot be read. */
static Elf *map_file(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0) { /* after this it needs no descriptor */
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

/* One that is left from another build would give wrong names, so its id must be the same. */
static void read_debug_file(struct arena *arena, Elf *elf, const char *path,
                            struct symbols *symbols)
{
    const char *id = build_id_of(arena, elf);
    for (const char **tried = debug_paths(arena, elf, path, id); *tried && !symbols->debug_path;
         tried++) {
        Elf *debug = text_equal(*tried, path) ? NULL : map_file(*tried);
        if (debug && text_equal(build_id_of(arena, debug), id)) {
            read_functions(arena, debug, symbols);
            symbols->debug_path = *tried;
        }
        elf_end(debug);
    }
}

/* Of several names for one function, the one that people write has the fewest underscores. */
static int compare_symbols(const void *left_item, const void *right_item)
{
    const struct symbol *left = left_item, *right = right_item;
    if (left->offset != right->offset)
        return COMPARE(left->offset, right->offset);
    if (left->size != right->size)
        return COMPARE(left->size, right->size);
    int order = COMPARE(strspn(right->name, "_"), strspn(left->name, "_"));
    return order ? order : strcmp(right->name, left->name);
}

struct symbols profile_symbols_read(struct arena *arena, const char *path)
{
    struct symbols symbols = {0};
    elf_version(EV_CURRENT);
    Elf *elf = map_file(path);
    if (!elf)
        return symbols;
    read_segments(arena, elf, &symbols);
    read_functions(arena, elf, &symbols);
    read_debug_file(arena, elf, path, &symbols);
    elf_end(elf);
    if (!symbols.debug_path)
        symbols.debug_path = path;
    array_sort(&symbols.functions, compare_symbols);
    return symbols;
}

void *profile_last_up_to(void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(void *)((char *)items + middle * size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (char *)items + (low - 1) * size : NULL;
}

const struct symbol *profile_symbol_at(const struct symbols *symbols, uint64_t offset)
{
    const struct symbol *symbol = last_up_to(&symbols->functions, offset);
    if (!symbol)
        return NULL;
    return offset == symbol->offset || offset - symbol->offset < symbol->size ? symbol : NULL;
}

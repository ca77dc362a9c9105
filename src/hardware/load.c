/* Finding a hardware file by name or path, with the files that it builds on. */
#include "base/embedded.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/text.h"
#include "hardware/read.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_BASES = 8 };

extern const struct embedded_file hardware_files[];

const char *hardware_this_computer_path(struct arena *arena)
{
    const char *settings = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (settings && *settings == '/')
        return arena_format(arena, "%s/makespan/" HARDWARE_THIS_COMPUTER ".yaml", settings);
    if (home && *home)
        return arena_format(arena, "%s/.config/makespan/" HARDWARE_THIS_COMPUTER ".yaml", home);
    return NULL;
}

static const char *without_extension(struct arena *arena, const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    return arena_substring(arena, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

/* The built-in names that start with `prefix`, in any case; "" where there are none. */
static const char *names_from(struct arena *arena, const char *prefix)
{
    struct text names = {arena};
    for (const struct embedded_file *file = hardware_files; file->name; file++)
        if (text_starts_with_any_case(file->name, prefix))
            text_format(&names, "%s%s", names.length ? ", " : "",
                        without_extension(arena, file->name));
    return text_string(&names);
}

static bool refuse_name(struct arena *arena, const char *name, makespan_error *error)
{
    const char *kinds = names_from(arena, name);
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "there is no hardware, and no file, named '%s'",
              name);
    if (*kinds)
        error_hint(error, "say which: %s", kinds);
    else
        error_hint(error, "built in are %s, " HARDWARE_THIS_COMPUTER, names_from(arena, ""));
    return false;
}

/* A path is taken from the folder of `referrer`, where there is one. */
static bool open_document(struct document *document, const char *name, const char *referrer)
{
    struct arena *arena = document->arena;
    for (const struct embedded_file *file = hardware_files; file->name; file++)
        if (text_equal_any_case(name, without_extension(arena, file->name)))
            return document_parse(document, file->name, file->text);
    if (text_equal(name, HARDWARE_THIS_COMPUTER)) {
        const char *path = hardware_this_computer_path(arena);
        if (path && access(path, F_OK) == 0)
            return document_read(document, path, MEBIBYTE);
        error_set(document->error, MAKESPAN_BAD_INPUT, NOWHERE,
                  "this computer is not measured yet");
        error_hint(document->error, "run `makespan calibrate`");
        return false;
    }
    const char *path = file_beside(arena, referrer ? referrer : "", name);
    if (!strchr(name, '/') && access(path, F_OK) != 0)
        return refuse_name(arena, name, document->error);
    return document_read(document, path, MEBIBYTE);
}

static bool load(makespan_hardware *hardware, const char *name, makespan_error *error)
{
    struct document chain[MOST_BASES + 1];
    size_t first = COUNT_OF(chain);
    for (const char *referrer = NULL; name; referrer = chain[first].file) {
        if (first == 0)
            return document_fail(&chain[0], value_get(chain[0].root, "base"),
                                 "'base' leads in a circle, or through more than %d files",
                                 MOST_BASES);
        struct document *document = &chain[--first];
        *document = (struct document){hardware->arena, error};
        if (!open_document(document, name, referrer))
            return false;
        name = NULL;
        if (!document_text(document, value_get(document->root, "base"), &name))
            return false;
    }
    return hardware_read(hardware, chain + first, COUNT_OF(chain) - first);
}

static makespan_hardware *create(const char *name_or_path, makespan_error *error)
{
    struct arena *arena = arena_create();
    makespan_hardware *hardware = arena_new(arena, makespan_hardware);
    *hardware = (makespan_hardware){arena, without_extension(arena, name_or_path), ""};
    if (load(hardware, name_or_path, error))
        return hardware;
    arena_destroy(arena);
    return NULL;
}

makespan_hardware *makespan_hardware_load(const char *name_or_path, makespan_error *error)
{
    GUARD(error, NULL);
    return create(name_or_path, error);
}

makespan_hardware *hardware_load_cpu(const char *name_or_path, makespan_error *error)
{
    makespan_hardware *hardware =
        makespan_hardware_load(name_or_path ? name_or_path : HARDWARE_GENERIC_CPU, error);
    if (!hardware || hardware_is_cpu(hardware))
        return hardware;
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "'%s' is not a processor: it has no 'caches'",
              hardware->name);
    error_hint(error, "use " HARDWARE_GENERIC_CPU ", or the file that `makespan calibrate` writes");
    makespan_hardware_free(hardware);
    return NULL;
}

/* Drivers, and ECC being on or off, change the memory that one product reports by this much. */
#define MEMORY_TOLERANCE 0.08

/* 2 for a name of its own that the properties do not contradict; 1 for the properties alone. */
static int likeness(const makespan_hardware *hardware, struct device_properties properties)
{
    double memory = properties.memory_bytes / hardware->tiers[TIER_MEMORY].capacity;
    bool same_memory = fabs(memory - 1) < MEMORY_TOLERANCE;
    bool same_count = properties.multiprocessors == (double)hardware->multiprocessors;
    if ((memory > 0 && !same_memory) ||
        (properties.multiprocessors > 0 && hardware->multiprocessors && !same_count))
        return 0;
    array_each(name, &hardware->reported_names)
        if (text_equal_any_case(*name, properties.name))
            return 2;
    return same_memory && same_count && hardware->multiprocessors;
}

const char *hardware_identify(struct arena *arena, struct device_properties properties)
{
    const char *best = NULL;
    int most = 0;
    for (const struct embedded_file *file = hardware_files; file->name; file++) {
        makespan_error ignored;
        const char *name = without_extension(arena, file->name);
        makespan_hardware *hardware = create(name, &ignored);
        int own = hardware ? likeness(hardware, properties) : 0;
        best = own > most ? name : best;
        most = own > most ? own : most;
        makespan_hardware_free(hardware);
    }
    return best;
}

void makespan_hardware_free(makespan_hardware *hardware)
{
    if (hardware)
        arena_destroy(hardware->arena);
}

const char *makespan_hardware_name(const makespan_hardware *hardware)
{
    return hardware->name;
}

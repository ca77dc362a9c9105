/* The readers of `triage` and `calibrate`. */
#include "base/document.h"
#include "fuzz/promises.h"
#include "triage/calibrate/describe.h"
#include "triage/room.h"

#include <makespan/triage.h>

static void triage_on(const char *hardware_name, const char *path, makespan_phase phase)
{
    makespan_error error = {0};
    makespan_hardware *hardware = makespan_hardware_load(hardware_name, &error);
    makespan_triage_options options = {hardware, .phase = phase};
    finish(hardware ? makespan_triage(path, &options, &error) : NULL, &error);
    makespan_hardware_free(hardware);
}

void fuzz_hardware(struct input input)
{
    if (!may_leave_folder(input))
        triage_on(input.path, "tests/stored/sheet.yaml", MAKESPAN_PHASE_DEFAULT);
}

/* triage tells a file's kind by its content, so each of these targets is set by its seeds. */
void fuzz_described(struct input input)
{
    makespan_error error = {0};
    if (!may_leave_folder(input))
        finish(makespan_triage(input.path, NULL, &error), &error);
}

void fuzz_config(struct input input)
{
    if (!may_leave_folder(input))
        triage_on("h100-sxm", input.path, (makespan_phase)(input.length % (MAKESPAN_SERVE + 1)));
}

void fuzz_onnx(struct input input)
{
    if (input.length > 1 && input.bytes[0] == '\x08')
        triage_on("h100-sxm", input.path, MAKESPAN_PHASE_DEFAULT);
}

void fuzz_trace(struct input input)
{
    makespan_error error = {0};
    bool is_gzip = input.length > 1 && input.bytes[0] == 0x1F && input.bytes[1] == 0x8B;
    if (is_gzip || memmem(input.bytes, input.length, "\"traceEvents\"", strlen("\"traceEvents\"")))
        finish(makespan_triage(input.path, NULL, &error), &error);
}

static bool fits_hardware_file(const struct hardware_cache *cache, size_t processors)
{
    return cache->ways >= 1 && cache->ways <= HARDWARE_MOST_WAYS &&
           cache->line >= HARDWARE_SHORTEST_LINE && cache->line <= HARDWARE_LONGEST_LINE &&
           !(cache->line & (cache->line - 1)) && cache->size > 0 &&
           (double)cache->size <= HARDWARE_LARGEST_CACHE &&
           cache->size % (cache->ways * cache->line) == 0 && cache->shared_by >= 1 &&
           cache->shared_by <= (int64_t)processors;
}

/* As a cache's files under /sys, a line for each; and as /proc/cpuinfo. */
void fuzz_system(struct input input)
{
    makespan_error error = {0};
    struct arena *arena = arena_create();
    const char *text = as_text(arena, input);
    const char **lines = text_split(arena, arena_format(arena, "%s\n\n\n\n", text), '\n');
    struct cache_properties properties = {lines[0], lines[1], lines[2], lines[3], lines[4]};
    int processors[] = {0, 1, 8, 1023};
    struct machine machine = {.processors = {processors, COUNT_OF(processors)}};
    struct hardware_cache cache;
    if (triage_cache_parse(arena, &machine, properties, &cache) &&
        !fits_hardware_file(&cache, COUNT_OF(processors)))
        broken("a hardware file must be able to hold the cache", &error);

    struct document file = {arena, &error, SYNTAX_YAML};
    const char *name = triage_processor_name(arena, text);
    if (!document_parse(&file, "", arena_format(arena, "description: \"%s\"\n", name)))
        broken("a hardware file must be able to hold the name", &error);
    arena_destroy(arena);
}

/* As this process's control groups, and as the memory limit of the one that is named "job". */
void fuzz_groups(struct input input)
{
    if (!memmem(input.bytes, input.length, "..", 2) &&
        !(triage_control_group_limit(input.folder) >= 0))
        broken("a limit is a number, and is not negative", &(makespan_error){0});
}

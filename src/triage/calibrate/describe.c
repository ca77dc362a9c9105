/* What Linux says of the processor and its caches. */
#include "triage/calibrate/describe.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CACHE_ENTRIES = 16, USUAL_WAYS = 16, USUAL_LINE = 64 };

/* "" where the file cannot be read. */
static const char *cache_property(struct arena *arena, int processor, int index, const char *name)
{
    makespan_error ignored;
    const char *path = arena_format(arena, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s",
                                    processor, index, name);
    const char *text = file_read_text(arena, path, MEBIBYTE, NULL, &ignored);
    return text ? arena_substring(arena, text, strcspn(text, "\n")) : "";
}

/* Of the processors in use, those in a list such as "0-3,8". */
static int64_t count_listed(struct arena *arena, const struct machine *machine, const char *list)
{
    bool is_listed[CPU_SETSIZE] = {false};
    for (const char **range = text_split(arena, list, ','); *range; range++) {
        char *end;
        long first = strtol(*range, &end, 10);
        long last = *end == '-' ? strtol(end + 1, NULL, 10) : first;
        array_each(processor, &machine->processors)
            is_listed[*processor] |= *processor >= first && *processor <= last;
    }
    int64_t count = 0;
    array_each(processor, &machine->processors)
        count += is_listed[*processor];
    return count > 0 ? count : 1;
}

static int64_t number_within(const char *text, int64_t least, int64_t most, int64_t otherwise)
{
    int64_t number;
    return text_to_integer(text, &number) && number >= least && number <= most ? number : otherwise;
}

bool triage_cache_parse(struct arena *arena, const struct machine *machine,
                        struct cache_properties properties, struct hardware_cache *cache)
{
    makespan_error ignored;
    double size;
    if (text_equal(properties.type, "Instruction") ||
        !units_parse(properties.size, UNITS_BYTES, "", NOWHERE, &size, &ignored) ||
        size > HARDWARE_LARGEST_CACHE)
        return false;
    int64_t line =
        number_within(properties.line, HARDWARE_SHORTEST_LINE, HARDWARE_LONGEST_LINE, USUAL_LINE);
    *cache = (struct hardware_cache){
        .ways = number_within(properties.ways, 1, HARDWARE_MOST_WAYS, USUAL_WAYS),
        .line = line & (line - 1) ? USUAL_LINE : line,
        .shared_by = count_listed(arena, machine, properties.sharers),
    };
    cache->size = (int64_t)size - (int64_t)size % (cache->ways * cache->line);
    return cache->size > 0;
}

static void read_caches(struct arena *arena, struct machine *machine)
{
    struct hardware_cpu *cpu = &machine->cpu;
    int processor = machine->processors.items[0];
    for (int index = 0; index < MOST_CACHE_ENTRIES && cpu->cache_count < HARDWARE_MOST_CACHES;
         index++) {
        struct cache_properties properties = {
            cache_property(arena, processor, index, "type"),
            cache_property(arena, processor, index, "size"),
            cache_property(arena, processor, index, "ways_of_associativity"),
            cache_property(arena, processor, index, "coherency_line_size"),
            cache_property(arena, processor, index, "shared_cpu_list"),
        };
        struct hardware_cache cache;
        if (triage_cache_parse(arena, machine, properties, &cache))
            cpu->caches[cpu->cache_count++] = cache;
    }
}

static void guess_caches(struct machine *machine)
{
    makespan_error ignored;
    makespan_hardware *generic = hardware_load_cpu(NULL, &ignored);
    machine->caches_are_guessed = true;
    machine->cpu.cache_count = generic->cpu.cache_count;
    memcpy(machine->cpu.caches, generic->cpu.caches, sizeof machine->cpu.caches);
    machine->cpu.caches[machine->cpu.cache_count - 1].shared_by = machine->cpu.cores;
    makespan_hardware_free(generic);
}

const char *triage_processor_name(struct arena *arena, const char *cpuinfo)
{
    const char *at = strstr(cpuinfo, "model name");
    at = at ? at + strcspn(at, ":\n") : "";
    at += strspn(at, ": ");
    size_t length = 0;
    while (at[length] >= ' ' && at[length] <= '~' && !strchr("\"\\", at[length]))
        length++;
    return length ? arena_substring(arena, at, length) : "An unnamed processor";
}

void triage_machine_describe(struct arena *arena, int threads, struct machine *machine)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
        if (CPU_ISSET(processor, &allowed) &&
            (threads <= 0 || machine->processors.count < (size_t)threads))
            array_push(arena, &machine->processors, processor);
    if (machine->processors.count == 0)
        array_push(arena, &machine->processors, 0);
    machine->cpu.cores = (int64_t)machine->processors.count;
    makespan_error ignored;
    const char *cpuinfo = file_read_text(arena, "/proc/cpuinfo", 16 * MEBIBYTE, NULL, &ignored);
    machine->description = triage_processor_name(arena, cpuinfo ? cpuinfo : "");
    machine->capacity = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    read_caches(arena, machine);
    if (machine->cpu.cache_count == 0)
        guess_caches(machine);
}

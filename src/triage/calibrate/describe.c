/* What Linux says of the processor and its caches. */
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "triage/calibrate/machine.h"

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
    int64_t count = 0;
    for (const char **range = text_split(arena, list, ','); *range; range++) {
        char *end;
        long first = strtol(*range, &end, 10),
             last = *end == '-' ? strtol(end + 1, NULL, 10) : first;
        array_each(processor, &machine->processors)
            count += *processor >= first && *processor <= last;
    }
    return count > 0 ? count : 1;
}

static void read_caches(struct arena *arena, struct machine *machine)
{
    struct hardware_cpu *cpu = &machine->cpu;
    int processor = machine->processors.items[0];
    for (int index = 0; index < MOST_CACHE_ENTRIES && cpu->cache_count < HARDWARE_MOST_CACHES;
         index++) {
        struct hardware_cache cache = {0};
        makespan_error ignored;
        double size = 0;
        if (text_equal(cache_property(arena, processor, index, "type"), "Instruction") ||
            !units_parse(cache_property(arena, processor, index, "size"), UNITS_BYTES, "", NOWHERE,
                         &size, &ignored))
            continue;
        text_to_integer(cache_property(arena, processor, index, "ways_of_associativity"),
                        &cache.ways);
        text_to_integer(cache_property(arena, processor, index, "coherency_line_size"),
                        &cache.line);
        cache.ways = cache.ways > 0 ? cache.ways : USUAL_WAYS;
        cache.line = cache.line > 0 ? cache.line : USUAL_LINE;
        cache.size = (int64_t)size / (cache.ways * cache.line) * (cache.ways * cache.line);
        cache.shared_by = count_listed(arena, machine,
                                       cache_property(arena, processor, index, "shared_cpu_list"));
        if (cache.size > 0)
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

static const char *model_name(struct arena *arena)
{
    makespan_error ignored;
    const char *text = file_read_text(arena, "/proc/cpuinfo", 16 * MEBIBYTE, NULL, &ignored);
    const char *line = text ? strstr(text, "model name") : NULL,
               *name = line ? strstr(line, ": ") : NULL;
    return name ? arena_substring(arena, name + 2, strcspn(name + 2, "\n\"\\"))
                : "An unnamed processor";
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
    machine->description = text_printable(arena, model_name(arena));
    machine->capacity = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    read_caches(arena, machine);
    if (machine->cpu.cache_count == 0)
        guess_caches(machine);
}

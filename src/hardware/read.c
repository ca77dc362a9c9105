/* The keys of a hardware file, their defaults, and what makes a file whole. */
#include "hardware/read.h"

#include "base/c_locale.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CYCLES = 1000000, MOST_UNITS = 1 << 20 };

/* A bare number below the first, or as a time above the second, has surely lost its unit. */
#define LEAST_BARE_AMOUNT 1e5
#define MOST_BARE_SECONDS 0.1
/* For the runtime's context, its libraries' work space and the buffers of its collectives. */
#define USUAL_RESERVE (1.5 * 0x1p30)
#define MOST_RESERVED_SHARE 0.1
#define REQUIRED "required"

struct field {
    const char *section, *key;
    enum dimension dimension;
    unsigned offset;
    const char *accelerator_default, *cpu_default; /* NULL leaves it zero */
    int64_t most;                                  /* where this is set, the member is an integer */
    bool may_be_zero;
};

#define AT(member) offsetof(makespan_hardware, member)
#define MEMORY(member) AT(tiers[TIER_MEMORY].member)
#define HOST(member) AT(tiers[TIER_HOST].member)
#define STORAGE(member) AT(tiers[TIER_STORAGE].member)

static const struct field fields[] = {
    {"compute", "fp64", UNITS_FLOP_RATE, AT(peak[RATE_FP64])},
    {"compute", "fp64_matrix", UNITS_FLOP_RATE, AT(peak[RATE_FP64_MATRIX])},
    {"compute", "fp32", UNITS_FLOP_RATE, AT(peak[RATE_FP32])},
    {"compute", "tf32", UNITS_FLOP_RATE, AT(peak[RATE_TF32])},
    {"compute", "bf16", UNITS_FLOP_RATE, AT(peak[RATE_BF16])},
    {"compute", "fp8", UNITS_FLOP_RATE, AT(peak[RATE_FP8])},
    {"compute", "int8", UNITS_FLOP_RATE, AT(peak[RATE_INT8])},
    {"compute", "fp4", UNITS_FLOP_RATE, AT(peak[RATE_FP4])},
    {"compute", "matrix_efficiency", UNITS_FRACTION, AT(matrix_efficiency), "80%", "85%"},
    {"compute", "attention_efficiency", UNITS_FRACTION, AT(attention_efficiency), "50%", "35%"},
    {"compute", "fp16_accumulation", UNITS_COUNT, AT(fp16_accumulation)},
    {"compute", "launch", UNITS_SECONDS, AT(launch), "4 us", "1 us", .may_be_zero = true},
    {"compute", "dispatch", UNITS_SECONDS, AT(dispatch), "22 us", NULL, .may_be_zero = true},
    {"memory", "capacity", UNITS_BYTES, MEMORY(capacity), REQUIRED, "64 GiB"},
    {"memory", "reserved", UNITS_BYTES, AT(reserved), .may_be_zero = true},
    {"memory", "bandwidth", UNITS_BANDWIDTH, MEMORY(bandwidth), REQUIRED, "80 GB/s"},
    {"memory", "efficiency", UNITS_FRACTION, MEMORY(efficiency), "85%", "85%"},
    {"memory", "latency", UNITS_SECONDS, MEMORY(latency), "500 ns", "90 ns"},
    {"memory", "line", UNITS_BYTES, MEMORY(line), "32 B", "64 B"},
    {"memory", "gathers", UNITS_RATE, MEMORY(gathers)},
    {"memory", "cache_bandwidth", UNITS_BANDWIDTH, AT(cache_bandwidth), "3.7 TB/s"},
    {"host", "cores", UNITS_COUNT, AT(host_cores), "12", NULL, MOST_UNITS},
    {"host", "capacity", UNITS_BYTES, HOST(capacity), "128 GiB"},
    {"host", "bandwidth", UNITS_BANDWIDTH, HOST(bandwidth), "32 GB/s"},
    {"host", "efficiency", UNITS_FRACTION, HOST(efficiency), "80%", "80%"},
    {"host", "latency", UNITS_SECONDS, HOST(latency), "2 us", "2 us"},
    {"host", "line", UNITS_BYTES, HOST(line), "128 B", "128 B"},
    {"host", "gathers", UNITS_RATE, HOST(gathers)},
    {"storage", "capacity", UNITS_BYTES, STORAGE(capacity), "2 TB", "2 TB"},
    {"storage", "bandwidth", UNITS_BANDWIDTH, STORAGE(bandwidth), "3 GB/s", "3 GB/s"},
    {"storage", "efficiency", UNITS_FRACTION, STORAGE(efficiency), "90%", "90%"},
    {"storage", "latency", UNITS_SECONDS, STORAGE(latency), "100 us", "100 us"},
    {"storage", "line", UNITS_BYTES, STORAGE(line), "4 KiB", "4 KiB"},
    {"storage", "gathers", UNITS_RATE, STORAGE(gathers)},
    {"node", "devices", UNITS_COUNT, AT(node_devices), "8", "1", MOST_UNITS},
    {"node", "bandwidth", UNITS_BANDWIDTH, AT(link.bandwidth), "32 GB/s", "32 GB/s"},
    {"node", "peer_bandwidth", UNITS_BANDWIDTH, AT(link.peer_bandwidth)},
    {"node", "total_bandwidth", UNITS_BANDWIDTH, AT(link.total_bandwidth)},
    {"node", "efficiency", UNITS_FRACTION, AT(link.efficiency), "80%", "80%"},
    {"node", "latency", UNITS_SECONDS, AT(link.latency), "2 us", "0.5 us", .may_be_zero = true},
    {"network", "bandwidth", UNITS_BANDWIDTH, AT(network.bandwidth), "25 GB/s", "12.5 GB/s"},
    {"network", "efficiency", UNITS_FRACTION, AT(network.efficiency), "90%", "90%"},
    {"network", "latency", UNITS_SECONDS, AT(network.latency), "5 us", "2 us", .may_be_zero = true},
    {"cpu", "cores", UNITS_COUNT, AT(cpu.cores), NULL, "1", MOST_UNITS},
    {"cpu", "clock", UNITS_RATE, AT(cpu.clock), NULL, REQUIRED},
    {"cpu", "issue_width", UNITS_COUNT, AT(cpu.issue_width), NULL, "4", 64},
    {"cpu", "window", UNITS_COUNT, AT(cpu.window), NULL, "256", 1 << 16},
    {"cpu", "misses_in_flight", UNITS_COUNT, AT(cpu.misses_in_flight), NULL, "16", 1024},
    {"cpu", "core_bandwidth", UNITS_BANDWIDTH, AT(cpu.core_bandwidth)},
    {"cpu", "tlb_entries", UNITS_COUNT, AT(cpu.tlb_entries), NULL, "2048", 1 << 16, true},
    {"cpu", "page_walk", UNITS_SECONDS, AT(cpu.page_walk), NULL, "15 ns"},
    {"cpu", "far_page_walk", UNITS_SECONDS, AT(cpu.far_page_walk)},
    {"cpu", "huge_page_walk", UNITS_SECONDS, AT(cpu.huge_page_walk)},
    {"cpu", "issue_queue", UNITS_COUNT, AT(cpu.issue_queue), NULL, NULL, 1 << 16},
    {"cpu", "conflicts_in_flight", UNITS_COUNT, AT(cpu.conflicts_in_flight), NULL, "8", 64},
    {"cpu", "walks_in_flight", UNITS_COUNT, AT(cpu.walks_in_flight), NULL, "4", 64},
    {"cpu", "atomic", UNITS_SECONDS, AT(cpu.atomic), NULL, "6 ns"},
    {"cpu", "line_transfer", UNITS_SECONDS, AT(cpu.line_transfer), NULL, "50 ns"},
    {"prefetcher", "streams", UNITS_COUNT, AT(cpu.prefetcher.streams), NULL, "32", 1024, true},
    {"prefetcher", "distance", UNITS_COUNT, AT(cpu.prefetcher.distance), NULL, "16", 1024, true},
};

static const char *const top_keys[] = {
    "name",   "description", "sources", "base",        "compute",
    "memory", "host",        "storage", "node",        "network",
    "cpu",    "prefetcher",  "caches",  "reported_as", "multiprocessors",
    NULL};

const char *const hardware_rate_names[RATE_COUNT + 1] = {"fp64", "fp64_matrix", "fp32", "tf32",
                                                         "bf16", "fp8",         "int8", "fp4"};

struct reader {
    makespan_hardware *hardware;
    const struct document *documents;
    size_t count;
    const struct document *document; /* the one in which `find` last found something */
};

/* The last word on a key, or on a whole section where `key` is NULL. */
static const struct value *find(struct reader *reader, const char *section, const char *key)
{
    for (size_t i = reader->count; i--;) {
        reader->document = &reader->documents[i];
        const struct value *node = value_get(reader->document->root, section);
        node = key ? value_get(node, key) : node;
        if (node && node->kind != VALUE_NULL)
            return node;
    }
    reader->document = &reader->documents[reader->count - 1];
    return NULL;
}

static bool check_keys(const struct document *document)
{
    if (!document_keys(document, document->root, top_keys) ||
        !document_list(document, value_get(document->root, "sources")))
        return false;
    value_each(section, document->root) {
        const char *known[COUNT_OF(fields) + 1] = {0};
        size_t count = 0;
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            if (text_equal(fields[i].section, section->key))
                known[count++] = fields[i].key;
        if (count && !document_keys(document, section, known))
            return false;
    }
    return true;
}

static bool read_amount(const struct document *document, const struct value *node,
                        const struct field *field, double *value)
{
    if (!units_read(document, node, field->dimension, value))
        return false;
    if (*value == 0 && !field->may_be_zero)
        return document_expected(document, node, "more than zero");
    if (field->most && (*value != floor(*value) || *value > field->most))
        return document_expected(document, node,
                                 arena_format(document->arena, "a whole number up to %s",
                                              text_count(document->arena, field->most)));
    /* "bandwidth: 3350" surely means gigabytes, but which unit is not ours to guess. */
    bool is_large = field->dimension == UNITS_FLOP_RATE || field->dimension == UNITS_BANDWIDTH ||
                    field->dimension == UNITS_RATE || text_equal(field->key, "capacity");
    if (node->kind == VALUE_NUMBER && *value > 0 &&
        (is_large ? *value < LEAST_BARE_AMOUNT
                  : field->dimension == UNITS_SECONDS && *value >= MOST_BARE_SECONDS))
        return document_expected(document, node, "given with its unit");
    return true;
}

static bool read_field(struct reader *reader, const struct field *field, bool is_cpu)
{
    makespan_hardware *hardware = reader->hardware;
    const struct value *node = find(reader, field->section, field->key);
    const char *fallback = is_cpu ? field->cpu_default : field->accelerator_default;
    const char *name = arena_format(hardware->arena, "%s.%s", field->section, field->key);
    double value = 0;
    if (node) {
        if (!read_amount(reader->document, node, field, &value))
            return false;
    } else if (fallback && text_equal(fallback, REQUIRED)) {
        return document_fail(reader->document, reader->document->root,
                             "a hardware file needs '%s' under '%s'", field->key, field->section);
    } else if (fallback) {
        units_parse(fallback, field->dimension, name, NOWHERE, &value, reader->document->error);
        array_push(hardware->arena, &hardware->defaults, (struct hardware_default){name, fallback});
    }
    void *member = (char *)hardware + field->offset;
    if (field->most)
        *(int64_t *)member = (int64_t)value;
    else
        *(double *)member = value;
    return true;
}

/* "4 cycles", or a time. */
static bool read_cache_latency(const struct document *document, const struct value *node,
                               double clock, double *cycles)
{
    const char *text = "";
    if (!document_text(document, node, &text))
        return false;
    char *unit;
    *cycles = c_strtod(text, &unit);
    unit += strspn(unit, " ");
    if (*unit && !text_equal_any_case(unit, "cycles") && !text_equal_any_case(unit, "cycle")) {
        if (!units_read(document, node, UNITS_SECONDS, cycles))
            return false;
        *cycles *= clock;
    }
    return (*cycles >= 1 && *cycles <= MOST_CYCLES) ||
           document_expected(document, node, "from 1 to 1,000,000 cycles");
}

static bool read_cache(const struct document *document, const struct value *node,
                       const struct hardware_cpu *cpu, struct hardware_cache *cache)
{
    static const char *const keys[] = {"size",      "ways",      "line", "latency",
                                       "bandwidth", "shared_by", NULL};
    double size = 0, line = 0;
    cache->shared_by = 1;
    if (!document_keys(document, node, keys) || !document_require(document, node, "size") ||
        !document_require(document, node, "ways") || !document_require(document, node, "line") ||
        !document_require(document, node, "latency") ||
        !units_read(document, value_get(node, "size"), UNITS_BYTES, &size) ||
        !units_read(document, value_get(node, "line"), UNITS_BYTES, &line) ||
        !units_read(document, value_get(node, "bandwidth"), UNITS_BANDWIDTH, &cache->bandwidth) ||
        !document_integer(document, value_get(node, "ways"), 1, HARDWARE_MOST_WAYS, &cache->ways) ||
        !document_integer(document, value_get(node, "shared_by"), 1, MOST_UNITS,
                          &cache->shared_by) ||
        !read_cache_latency(document, value_get(node, "latency"), cpu->clock,
                            &cache->latency_cycles))
        return false;
    if (line < HARDWARE_SHORTEST_LINE || line > HARDWARE_LONGEST_LINE ||
        line != exp2(round(log2(line))))
        return document_expected(document, value_get(node, "line"), "a power of two, 8 B to 4 KiB");
    if (size == 0 || size > HARDWARE_LARGEST_CACHE || fmod(size, line * cache->ways) != 0)
        return document_expected(document, value_get(node, "size"),
                                 "a multiple of ways times line, up to 64 GiB (KiB, not kB)");
    cache->size = (int64_t)size;
    cache->line = (int64_t)line;
    return true;
}

static bool read_caches(struct reader *reader)
{
    struct hardware_cpu *cpu = &reader->hardware->cpu;
    const struct value *list = find(reader, "caches", NULL);
    if (!document_list(reader->document, list))
        return false;
    if (!list || value_count(list) < 1 || value_count(list) > HARDWARE_MOST_CACHES)
        return document_fail(reader->document, list ? list : reader->document->root,
                             "a processor needs from 1 to %d 'caches'", HARDWARE_MOST_CACHES);
    value_each(node, list)
        if (!read_cache(reader->document, node, cpu, &cpu->caches[cpu->cache_count++]))
            return false;
    return true;
}

/* Where no one measured it, a random access is taken to cost as much as streaming a few lines. */
static void assume_gathers(makespan_hardware *hardware)
{
    static const double lines_for_each_access[TIER_COUNT] = {4, 3, 1.5};
    static const char *const names[TIER_COUNT] = {"memory.gathers", "host.gathers",
                                                  "storage.gathers"};
    for (int i = 0; i < TIER_COUNT; i++) {
        struct hardware_tier *tier = &hardware->tiers[i];
        if (tier->gathers > 0 || tier->bandwidth == 0)
            continue;
        tier->gathers = tier->bandwidth * tier->efficiency / tier->line / lines_for_each_access[i];
        const char *value = units_format(hardware->arena, tier->gathers, UNITS_RATE);
        array_push(hardware->arena, &hardware->defaults,
                   (struct hardware_default){names[i], value});
    }
}

/* These name one product, so a file does not take them from its base. */
static bool read_identity(makespan_hardware *hardware, const struct document *own)
{
    const struct value *names = value_get(own->root, "reported_as");
    if (!document_list(own, names))
        return false;
    value_each(item, names) {
        const char *name = "";
        if (!document_text(own, item, &name))
            return false;
        array_push(hardware->arena, &hardware->reported_names, name);
    }
    return document_integer(own, value_get(own->root, "multiprocessors"), 1, MOST_UNITS,
                            &hardware->multiprocessors) &&
           document_text(own, value_get(own->root, "name"), &hardware->name) &&
           document_text(own, value_get(own->root, "description"), &hardware->description);
}

bool hardware_read(makespan_hardware *hardware, const struct document *documents, size_t count)
{
    struct reader reader = {hardware, documents, count};
    for (size_t i = 0; i < count; i++)
        if (!check_keys(&documents[i]))
            return false;
    bool is_cpu = find(&reader, "cpu", NULL) || find(&reader, "caches", NULL);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!read_field(&reader, &fields[i], is_cpu))
            return false;
    assume_gathers(hardware);
    if (!is_cpu && !find(&reader, "memory", "reserved"))
        hardware->reserved =
            fmin(USUAL_RESERVE, MOST_RESERVED_SHARE * hardware->tiers[TIER_MEMORY].capacity);
    return (!is_cpu || read_caches(&reader)) && read_identity(hardware, &documents[count - 1]);
}

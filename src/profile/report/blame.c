/* Summing the sites. */
#include "profile/report/blame.h"

#include "base/map.h"
#include "profile/binary/runtimes.h"
#include "profile/decode/instruction.h"

#include <math.h>
#include <string.h>

/* A library with less of the weight than this is not worth the time that its lines take to read. */
#define LEAST_SHARE_FOR_LINES 0.05
/* In telling a pattern, a miss counts for this many accesses for each cycle that it takes. */
#define MISS_WEIGHT 5.0

struct site_totals {
    uint64_t executions, path;
    enum pattern pattern;
};

static struct site_totals *total_sites(const struct run *run)
{
    const struct record *record = run->record;
    struct site_totals *totals = arena_array(run->arena, struct site_totals, record->site_count);
    for (const struct block_record *block = record->blocks;
         block < record->blocks + record->block_count; block++)
        for (uint32_t i = 0; i < block->site_count; i++)
            totals[record->block_sites[block->first_site + i]].executions += block->executions;
    for (uint32_t at = path_last_sample(record->graphs[0].longest_path); at;) {
        const struct path_sample *sample = &record->samples[at];
        at = sample->previous;
        if (sample->instant > record->samples[at].instant)
            totals[sample->site].path += sample->instant - record->samples[at].instant;
    }
    const enum pattern *patterns = profile_site_patterns(run->arena, record);
    for (uint32_t i = 0; i < record->site_count; i++)
        totals[i].pattern = patterns[i];
    return totals;
}

/* A miss at one level costs what the next takes more. Returns the cycles of them all. */
static double count_levels(const struct timing_settings *timing, const struct site *site,
                           enum pattern pattern, double *counts)
{
    double ticks = 0, conflicts = 0;
    for (unsigned level = 0; level < timing->level_count; level++) {
        double step = (level + 1 < timing->level_count ? timing->levels[level + 1].ticks
                                                       : timing->memory_ticks[LANE_BASE]) -
                      timing->levels[level].ticks;
        double misses = (double)site->counts.misses[level];
        counts[COUNT_LEVEL_MISSES + level] =
            counts[COUNT_LEVEL_PATTERNS + level * PATTERNS + pattern] = misses;
        counts[COUNT_LEVEL_CONFLICTS + level] = (double)site->counts.conflicts[level];
        ticks += step * misses;
        conflicts += step * counts[COUNT_LEVEL_CONFLICTS + level];
    }
    counts[COUNT_CONFLICT_COST] = conflicts;
    counts[COUNT_IRREGULAR_COST] = pattern == PATTERN_IRREGULAR ? ticks - conflicts : 0;
    counts[COUNT_PAGE_WALKS] = (double)site->counts.page_walks;
    for (enum sharing kind = SHARING_TRUE; kind < SHARING_KINDS; kind++)
        counts[COUNT_HANDOVERS + kind] = (double)site->counts.handovers[kind];
    counts[COUNT_FALSE_SHARING_COST] =
        counts[COUNT_HANDOVERS + SHARING_FALSE] * timing->handover_ticks;
    for (unsigned lane = 0; lane < BLAMED_LANES; lane++)
        counts[COUNT_SAVED + lane] =
            (double)site_ticks(site, LANE_BASE) - (double)site_ticks(site, lane);
    return timing->level_count ? ticks / timing->ticks_per_cycle
                               : MEMORY_CYCLES * counts[COUNT_MISSES];
}

static void count_accesses(const struct run *run, const struct site *site, enum pattern pattern,
                           double *counts)
{
    double loads = (double)site_accesses(site, false), stores = (double)site_accesses(site, true);
    counts[COUNT_LOADS] = loads;
    counts[COUNT_STORES] = stores;
    counts[COUNT_BYTES] = (double)site->counts.bytes;
    counts[COUNT_MEMORY_WORK] = (double)site->counts.graph_misses + stores;
    counts[COUNT_COMPUTE_VERTICES] += loads - (double)site->counts.graph_misses;
    counts[COUNT_MISSES] =
        (double)(run_is_timed(run) ? site->counts.memory_misses : site->counts.graph_misses);
    if (site->is_in_frame && site->traits & TRAIT_MOVES_DATA) {
        counts[COUNT_SPILLS] = stores;
        counts[COUNT_RELOADS] = loads;
    }
    counts[COUNT_PATTERNS + pattern] =
        MISS_WEIGHT * count_levels(&run->settings.timing, site, pattern, counts) + loads + stores;
    /* With --cache, the graph's is the last level, so there is no smaller one to go by. */
    counts[COUNT_SPARED + pattern] = fmax(0, (double)site->counts.graph_misses -
                                                 (run->options.cache ? 0 : counts[COUNT_MISSES]));
    for (unsigned i = 0; i < PREFETCHERS; i++) {
        counts[COUNT_PREFETCHES + i] = (double)site->counts.prefetches[i];
        counts[COUNT_USEFUL_PREFETCHES + i] = (double)site->counts.useful_prefetches[i];
    }
}

static struct culprit count_site(const struct run *run, const struct site *site,
                                 struct site_totals totals)
{
    struct culprit culprit = {.object = site->object};
    double *counts = culprit.counts, executions = (double)totals.executions;
    counts[COUNT_INSTRUCTIONS] = executions;
    counts[COUNT_UNKNOWN] = site->traits & TRAIT_UNKNOWN ? executions : 0;
    counts[COUNT_SOFTWARE_PREFETCHES] = site->traits & TRAIT_PREFETCH ? executions : 0;
    counts[COUNT_COMPUTE_VERTICES] = executions * site->compute_vertices;
    counts[COUNT_CONTROL_VERTICES] = executions * site->control_vertices;
    counts[COUNT_SINGLE_FLOPS] = executions * site->single_flops;
    counts[COUNT_DOUBLE_FLOPS] = executions * site->double_flops;
    counts[COUNT_VECTOR_FLOPS] = site->traits & TRAIT_VECTOR_FLOAT ? flops_of(&culprit) : 0;
    counts[COUNT_PATH] = (double)(run_is_timed(run) ? site_ticks(site, LANE_BASE) : totals.path);
    counts[COUNT_DELAY] =
        (double)site_ticks(site, LANE_REFERENCE) - (double)site_ticks(site, LANE_BASE);
    count_accesses(run, site, totals.pattern, counts);
    return culprit;
}

/* What decides the order of the tables. */
static double weigh(const struct run *run, const struct blame *blame, const struct culprit *culprit)
{
    if (run->options.model == MAKESPAN_PROFILE_HOT)
        return share_of(blame, culprit, COUNT_INSTRUCTIONS);
    if (run->options.model == MAKESPAN_PROFILE_EDAN)
        return (share_of(blame, culprit, COUNT_PATH) +
                share_of(blame, culprit, COUNT_MEMORY_WORK)) /
               2;
    const double *all = blame->total.counts;
    return ratio(culprit->counts[COUNT_PATH] + culprit->counts[COUNT_DELAY],
                 all[COUNT_PATH] + all[COUNT_DELAY]);
}

static void add_counts(struct culprit *sum, const struct culprit *part)
{
    for (size_t i = 0; i < COUNT_KINDS; i++)
        sum->counts[i] += part->counts[i];
    sum->weight += part->weight;
    if (part->weight > sum->heaviest_part || !sum->function) {
        sum->heaviest_part = part->weight;
        sum->function = part->function;
        sum->place = part->place;
        sum->is_system = part->is_system;
        sum->is_in_library = part->is_in_library;
        sum->object = part->object ? part->object : sum->object;
    }
}

static void add_to(struct map *numbers, culprit_list *culprits, const char *name,
                   const struct culprit *part)
{
    uint32_t number = map_get_name(numbers, name);
    if (number == MAP_ABSENT) {
        number = (uint32_t)culprits->count;
        map_put_name(numbers, name, number);
        array_push(numbers->arena, culprits, (struct culprit){name});
    }
    add_counts(&culprits->items[number], part);
}

static int compare_culprits(const void *left_item, const void *right_item)
{
    const struct culprit *left = left_item, *right = right_item;
    int order = COMPARE(right->weight, left->weight);
    return order ? order : strcmp(left->name, right->name);
}

/* Sums everything, and returns for each module whether its lines are wanted. */
static bool *choose_modules(const struct run *run, const struct site_totals *totals,
                            struct blame *blame)
{
    const struct record *record = run->record;
    struct culprit *modules = arena_array(run->arena, struct culprit, record->module_count);
    for (uint32_t i = 0; i < record->site_count; i++) {
        if (!totals[i].executions)
            continue;
        struct culprit site = count_site(run, &record->sites[i], totals[i]);
        add_counts(&blame->total, &site);
        add_counts(&modules[record->sites[i].module], &site);
    }
    bool *chosen = arena_array(run->arena, bool, record->module_count);
    for (uint32_t i = 0; i < record->module_count; i++)
        chosen[i] = !module_is_library(record->modules[i]) ||
                    weigh(run, blame, &modules[i]) >= LEAST_SHARE_FOR_LINES;
    return chosen;
}

struct blame profile_blame(const struct run *run, struct locator *locator)
{
    const struct record *record = run->record;
    struct blame blame = {0};
    struct site_totals *totals = total_sites(run);
    bool *wants_lines = choose_modules(run, totals, &blame);
    struct map function_numbers = {run->arena}, line_numbers = {run->arena};
    for (uint32_t i = 0; i < record->site_count; i++) {
        const struct site *site = &record->sites[i];
        if (!totals[i].executions)
            continue;
        struct culprit part = count_site(run, site, totals[i]);
        part.weight = weigh(run, &blame, &part);
        part.is_system = profile_library_serves_caller(record->modules[site->module]);
        part.function = profile_function_of(locator, site);
        part.place = profile_callers_line_of(locator, site);
        part.is_in_library = part.place.file;
        if (!part.is_in_library && wants_lines[site->module])
            part.place = profile_line_of(locator, site);
        part.is_in_library |= part.place.file && profile_is_system_source(part.place.file);
        add_to(&function_numbers, &blame.functions, part.function, &part);
        if (!part.place.file)
            continue;
        blame.program_has_lines |= !module_is_library(record->modules[site->module]);
        add_to(&line_numbers, &blame.lines,
               arena_format(run->arena, "%s:%d", part.place.file, part.place.line), &part);
    }
    array_sort(&blame.functions, compare_culprits);
    array_sort(&blame.lines, compare_culprits);
    return blame;
}

enum pattern profile_pattern_of(const struct culprit *culprit)
{
    return profile_heaviest_pattern(&culprit->counts[COUNT_PATTERNS]);
}

/* Blame by data: which variables and blocks miss, at which level, and which are shared falsely. */
#include "base/map.h"
#include "base/text.h"
#include "profile/report/report.h"

/* Data is on the first screen where waiting for it takes this share of the time. */
#define NOTABLE_WAIT 0.1
#define LEAST_DATA_SHARE 0.02
#define LEAST_FALSE_SHARING_COST 0.01 /* of the time */
enum { MOST_DATA_ROWS = 100, LEAST_FALSE_HANDOVERS = 1000 };

/* Objects that have one name, such as the blocks of one line, are one of these. */
struct datum {
    const char *name;
    double bytes, ticks;
    double outer_hits, memory_misses, handovers[SHARING_KINDS];
};

typedef ARRAY(struct datum) datum_list;

static double ticks_of(const struct timing_settings *timing, const struct object_counts *counts)
{
    return (double)counts->ticks +
           ((double)counts->handovers[SHARING_TRUE] + (double)counts->handovers[SHARING_FALSE]) *
               timing->handover_ticks;
}

static int compare_data(const void *left_item, const void *right_item)
{
    const struct datum *left = left_item, *right = right_item;
    int order = COMPARE(right->ticks, left->ticks);
    return order ? order : strcmp(left->name, right->name);
}

static datum_list sum_objects(struct report *report, double *all_ticks)
{
    const struct record *record = report->record;
    datum_list data = {0};
    array_reserve(report->arena, &data, record->object_count);
    struct map numbers = {report->arena};
    for (uint32_t i = 0; i < record->object_count; i++)
        *all_ticks += ticks_of(&record->settings.timing, &record->objects[i].counts);
    for (uint32_t i = 0; i < record->object_count; i++) {
        const struct object *object = &record->objects[i];
        double ticks = ticks_of(&record->settings.timing, &object->counts);
        /* Naming a block reads its library's debug information. */
        if (!ticks || ticks < *all_ticks / MOST_DATA_ROWS / MOST_DATA_ROWS)
            continue;
        const char *name = profile_object_name(report, i);
        if (map_get_name(&numbers, name) == MAP_ABSENT) {
            map_put_name(&numbers, name, (uint32_t)data.count);
            array_push(report->arena, &data, (struct datum){name});
        }
        struct datum *datum = &data.items[map_get_name(&numbers, name)];
        datum->bytes += object->counts.presumed ? NAN : (double)object->bytes;
        datum->ticks += ticks;
        datum->outer_hits += (double)object->counts.outer_hits;
        datum->memory_misses += (double)object->counts.memory_misses;
        for (enum sharing kind = SHARING_TRUE; kind < SHARING_KINDS; kind++)
            datum->handovers[kind] += (double)object->counts.handovers[kind];
    }
    array_sort(&data, compare_data);
    return data;
}

static void add_data(struct report *report)
{
    bool is_shared =
        total(report, COUNT_HANDOVERS) + total(report, COUNT_HANDOVERS + SHARING_FALSE) > 0;
    const struct column columns[] = {
        {"data", "data"},
        {"bytes", "size", "iB"},
        {"share", "of miss time", "%"},
        {"misses", "misses", .adds_up = true},
        {"outer_hits", "outer cache hits", .adds_up = true},
        {is_shared ? "true_sharing" : NULL, "true sharing", .adds_up = true},
        {"false_sharing", "false sharing", .adds_up = true},
        {0},
    };
    double all_ticks = 0;
    datum_list data = sum_objects(report, &all_ticks);
    bool is_notable = 1 - profile_slowdown(report, LANE_IDEAL) >= NOTABLE_WAIT;
    struct verdict_table *table = verdict_table(report->verdict, "data", "Data to blame",
                                                is_notable ? FIRST_SCREEN : DETAIL, columns);
    array_each(datum, &data) {
        if (datum > data.items && datum->ticks < LEAST_DATA_SHARE * all_ticks)
            break;
        verdict_cell_text(table, "%s", datum->name);
        const double cells[] = {datum->bytes ? datum->bytes : NAN,
                                datum->ticks / all_ticks,
                                datum->memory_misses,
                                datum->outer_hits,
                                datum->handovers[SHARING_TRUE],
                                datum->handovers[SHARING_FALSE]};
        for (size_t i = 0; i < COUNT_OF(cells) - (is_shared ? 0 : SHARING_KINDS); i++)
            verdict_cell_number(table, cells[i]);
    }
}

static void add_levels(struct report *report)
{
    static const struct column columns[] = {{"level", "level", "#"},
                                            {"size", "size", "iB"},
                                            {"misses", "misses", .adds_up = true},
                                            {"conflicts", "of them conflicts", .adds_up = true},
                                            {"pattern", "pattern"},
                                            {0}};
    const struct timing_settings *timing = &report->record->settings.timing;
    struct verdict_table *table =
        verdict_table(report->verdict, "levels", "Misses at each level", DETAIL, columns);
    struct value *misses = verdict_set_list(report->verdict, "cache_misses");
    for (unsigned level = 0; level < timing->level_count; level++) {
        const double *patterns =
            &report->blame.total.counts[COUNT_LEVEL_PATTERNS + level * PATTERNS];
        value_add_number(misses, NULL, total(report, COUNT_LEVEL_MISSES + level));
        verdict_cell_number(table, level + 1);
        verdict_cell_number(table, (double)timing->levels[level].shape.size);
        verdict_cell_number(table, total(report, COUNT_LEVEL_MISSES + level));
        verdict_cell_number(table, total(report, COUNT_LEVEL_CONFLICTS + level));
        verdict_cell_text(table, "%s", profile_pattern_names[profile_heaviest_pattern(patterns)]);
    }
    verdict_set_number(report->verdict, "page_walks", total(report, COUNT_PAGE_WALKS));
}

/* The lines of code that pass lines of the cache between them; functions, where there are none. */
static void add_sharing(struct report *report)
{
    static const struct column columns[] = {{"line", "line"},
                                            {"data", "data"},
                                            {"true_sharing", "true sharing", .adds_up = true},
                                            {"false_sharing", "false sharing", .adds_up = true},
                                            {0}};
    struct verdict_table *table = verdict_table(report->verdict, "sharing",
                                                "Lines that pass between threads", DETAIL, columns);
    const culprit_list *culprits =
        report->blame.lines.count ? &report->blame.lines : &report->blame.functions;
    array_each(culprit, culprits) {
        const double *handovers = &culprit->counts[COUNT_HANDOVERS];
        if (!handovers[SHARING_TRUE] && !handovers[SHARING_FALSE])
            continue;
        verdict_cell_text(table, "%s", culprit->name);
        verdict_cell_text(table, "%s", profile_object_name(report, culprit->object));
        verdict_cell_number(table, handovers[SHARING_TRUE]);
        verdict_cell_number(table, handovers[SHARING_FALSE]);
    }
}

static void advise_on_false_sharing(struct report *report, uint32_t number, double handovers)
{
    const struct record *record = report->record;
    const struct site *worst = NULL;
    for (const struct site *site = record->sites; site < record->sites + record->site_count; site++)
        if (site->object == number && (!worst || site->counts.handovers[SHARING_FALSE] >
                                                     worst->counts.handovers[SHARING_FALSE]))
            worst = site;
    struct place place = worst ? profile_callers_line_of(report->locator, worst) : NOWHERE;
    if (worst && !place.file)
        place = profile_line_of(report->locator, worst);
    const char *name = profile_object_name(report, number);
    const double *all = report->blame.total.counts;
    double saved =
        ratio(all[COUNT_SAVED + LANE_MENDED], all[COUNT_PATH]) *
        ratio(handovers * record->settings.timing.handover_ticks,
              all[COUNT_CONFLICT_COST] + all[COUNT_IRREGULAR_COST] + all[COUNT_FALSE_SHARING_COST]);
    if (saved < LEAST_FALSE_SHARING_COST)
        return;
    struct value *finding = verdict_finding(
        report->verdict, SEVERITY_ADVICE, "false-sharing", place,
        profile_source_text(report->arena, place.file),
        "threads use different bytes of one line of %s, so it passes between them %s: give each "
        "thread's part a line of its own, as with alignas(64) (predicted: %.2f times as fast)",
        name, shown(report, handovers, "times"), speedup_of(saved));
    profile_add_gain(report, finding,
                     arena_format(report->arena, "keep the threads of %s apart", name), saved);
}

void profile_report_false_sharing(struct report *report)
{
    const struct record *record = report->record;
    for (uint32_t i = 0; i < record->object_count; i++) {
        double handovers = (double)record->objects[i].counts.handovers[SHARING_FALSE];
        if (handovers >= LEAST_FALSE_HANDOVERS)
            advise_on_false_sharing(report, i, handovers);
    }
}

void profile_report_data(struct report *report)
{
    if (report->run->is_native) /* QEMU's plugin does not tell what is where */
        add_data(report);
    add_levels(report);
    add_sharing(report);
}

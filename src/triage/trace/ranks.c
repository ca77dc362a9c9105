/* From a path to the one trace to judge: that of the rank which the others wait for. */
#include "base/text.h"
#include "triage/trace/nsight.h"
#include "triage/trace/trace.h"

#include <math.h>

enum { MOST_RANKS = 100000 };

struct rank {
    const char *path, *label;
    int device; /* of an export of Nsight Systems; else -1 */
};

typedef ARRAY(struct rank) rank_list;

/* Nothing else may be gzipped, or too large for a document. */
bool triage_is_trace(const struct file_head *head)
{
    return triage_head_starts_with(head, "\x1f\x8b") ||
           triage_head_contains(head, "\"traceEvents\"") ||
           (triage_head_contains(head, "\"ph\"") && triage_head_contains(head, "\"ts\"")) ||
           (triage_head_starts_with(head, "{") && head->file_size > LARGEST_DOCUMENT);
}

bool triage_is_nsight(const struct file_head *head)
{
    return triage_head_starts_with(head, "SQLite format 3");
}

static int by_label(const void *left, const void *right)
{
    return strverscmp(((const struct rank *)left)->label, ((const struct rank *)right)->label);
}

static bool add_file(struct analysis *analysis, const char *path, const struct file_head *head,
                     bool is_in_folder, rank_list *ranks)
{
    int devices[NSIGHT_MOST_DEVICES] = {-1};
    size_t count = 1;
    if (triage_is_nsight(head) && !triage_nsight_devices(path, devices, &count, analysis->error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *label = count == 1 ? basename(path)
                                       : arena_format(analysis->arena, "%s%sdevice %d",
                                                      is_in_folder ? basename(path) : "",
                                                      is_in_folder ? ", " : "", devices[i]);
        array_push(analysis->arena, ranks, (struct rank){path, label, devices[i]});
    }
    return ranks->count <= MOST_RANKS || fail_at(analysis->error, (struct place){path},
                                                 "a folder may have at most %d traces", MOST_RANKS);
}

static bool list_ranks(struct analysis *analysis, const char *path, rank_list *ranks)
{
    struct file_head *head = arena_new(analysis->arena, struct file_head);
    if (!triage_is_folder(path))
        return triage_head_read(path, head, analysis->error) &&
               add_file(analysis, path, head, false, ranks);
    bool is_listed = true;
    folder_names names = triage_folder_names(analysis->arena, path);
    for (size_t i = 0; is_listed && i < names.count; i++) {
        const char *name = names.items[i];
        if (!text_ends_with(name, ".json") && !text_ends_with(name, ".json.gz") &&
            !text_ends_with(name, ".sqlite"))
            continue;
        const char *file = triage_path_within(analysis->arena, path, name);
        is_listed = triage_head_read(file, head, analysis->error) &&
                    (!(triage_is_trace(head) || triage_is_nsight(head)) ||
                     add_file(analysis, file, head, true, ranks));
    }
    array_sort(ranks, by_label);
    return is_listed && (ranks->count > 0 || fail_at(analysis->error, (struct place){path},
                                                     "this folder has no config.json, and no trace "
                                                     "named *.json, *.json.gz or *.sqlite"));
}

static bool choose_hardware(struct analysis *analysis, const struct device_properties *device)
{
    if (analysis->hardware)
        return triage_choose_hardware(analysis, NULL, NULL);
    const char *known = hardware_identify(analysis->arena, *device);
    analysis->is_hardware_a_guess = !known;
    if (!known)
        return triage_choose_hardware(analysis, DEFAULT_HARDWARE,
                                      "the trace shows no device that is known");
    return triage_choose_hardware(
        analysis, known,
        *device->name ? arena_format(analysis->arena, "it matches the trace's '%s'", device->name)
                      : "it has the multiprocessors and the memory that the trace reports");
}

static bool load_rank(struct analysis *analysis, const struct rank *rank, struct trace *trace)
{
    *trace = (struct trace){arena_create(), rank->path, rank->label, rank->device};
    if (!triage_trace_read(trace, analysis->options->control, analysis->error) ||
        !choose_hardware(analysis, &trace->properties))
        return false;
    if (trace->activities.count)
        triage_trace_measure(trace, analysis->hardware);
    return true;
}

static void add_row(const struct analysis *analysis, struct verdict_table *table,
                    const struct trace *trace)
{
    struct estimate estimate = triage_trace_estimate(analysis, trace);
    verdict_cell_text(table, "%s", trace->label);
    verdict_cell_number(table, trace->rank < 0 ? NAN : (double)trace->rank);
    verdict_cell_number(table, trace->whole.span / NANOSECONDS_IN_MICROSECOND);
    verdict_cell_number(table, trace->whole.busy / NANOSECONDS_IN_MICROSECOND);
    verdict_cell_number(table, trace->whole.exposed / NANOSECONDS_IN_MICROSECOND);
    verdict_cell_text(table, "%s", triage_limit_names[triage_limit(&estimate, LIMIT_COUNT)]);
}

/* The others wait in their collectives for the rank that spends longest outside them. That one is
 * read a second time, so that only one trace is ever in memory. */
bool triage_trace_load(struct analysis *analysis, const char *path, bool lists_ranks,
                       struct trace *trace)
{
    static const struct column columns[] = {
        {"file"},
        {"rank", "rank", "#"},
        {"span_us", "span", "us"},
        {"busy_us", "busy", "us"},
        {"exposed_communication_us", "exposed communication", "us"},
        {"limit"},
        {0}};
    rank_list ranks = {0};
    *trace = (struct trace){0};
    if (!list_ranks(analysis, path, &ranks) || !ranks.items)
        return false;
    const struct rank *straggler = ranks.items;
    struct verdict_table *table =
        lists_ranks && ranks.count > 1
            ? verdict_table(analysis->verdict, "ranks", "Ranks", FIRST_SCREEN, columns)
            : NULL;
    double longest = -1;
    for (size_t i = 0; ranks.count > 1 && i < ranks.count; i++) {
        if (!load_rank(analysis, &ranks.items[i], trace))
            return false;
        if (table)
            add_row(analysis, table, trace);
        if (trace->whole.span - trace->whole.exposed > longest) {
            longest = trace->whole.span - trace->whole.exposed;
            straggler = &ranks.items[i];
        }
        triage_trace_free(trace);
    }
    bool is_read = load_rank(analysis, straggler, trace);
    trace->is_straggler = ranks.count > 1;
    return is_read;
}

void triage_trace_free(struct trace *trace)
{
    if (trace->arena)
        arena_destroy(trace->arena);
    trace->arena = NULL;
}

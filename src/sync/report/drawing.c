/* Puts the entries of a run on the timeline, and draws the central ones as bars of text. */
#include "sync/report/drawing.h"

#include <inttypes.h>

enum { COUNTEREXAMPLES_SHOWN = 3, BAR_COLUMNS = 24 };

static const char *label_of(struct arena *arena, const struct timeline_entry *entry)
{
    return arena_format(arena, "%s%s%s", entry->action, *entry->trip ? " " : "", entry->trip);
}

void sync_draw_entries(struct report *report, struct timeline *timeline, const entry_list *entries,
                       const char *group)
{
    struct arena *arena = report->arena;
    struct map tracks = {arena};
    array_each(entry, entries) {
        if (map_get_name(&tracks, entry->engine) == MAP_ABSENT)
            map_put_name(
                &tracks, entry->engine,
                timeline_track(timeline, group ? arena_format(arena, "%s: %s", group, entry->engine)
                                               : entry->engine));
        const char *detail = arena_format(arena, "line %d%s%s", entry->line,
                                          *entry->detail ? ": " : "", entry->detail);
        timeline_span(timeline, map_get_name(&tracks, entry->engine), entry->start,
                      entry->end - entry->start,
                      timeline_label(timeline, label_of(arena, entry), detail), entry->mark);
    }
}

static const char *bar_of(struct arena *arena, const struct timeline_entry *entry, int64_t from,
                          int64_t to)
{
    double scale = (double)BAR_COLUMNS / (double)(to > from ? to - from : 1);
    int first = (int)((double)(entry->start - from) * scale);
    int end = (int)((double)(entry->end - from) * scale);
    const char *ink = !entry->is_command ? "|" : entry->mark == SPAN_FAULT ? "█" : "░";
    struct text text = {arena};
    for (int column = 0; column <= BAR_COLUMNS; column++)
        text_add(&text, column == first || (column > first && column < end) ? ink : " ");
    return text_string(&text);
}

void sync_draw_counterexample(struct report *report, const struct finding *finding, size_t number)
{
    static const char *const nouns[FAULT_KIND_COUNT] = {
        "race", "stale read", "deadlock", "double signal", "leftover", "overflow", "missing fence"};
    struct arena *arena = report->arena;
    const char *setting = report->outcomes.items[finding->settings.items[0]].name;
    struct value *prose = verdict_prose(
        report->verdict, arena_format(arena, "counterexample_%zu", number),
        arena_format(arena, "Counterexample %zu: the %s on line %d%s%s", number,
                     nouns[finding->kind], finding->place.line, *setting ? ", with " : "", setting),
        number <= COUNTEREXAMPLES_SHOWN ? FIRST_SCREEN : DETAIL);
    int64_t from = INT64_MAX, to = 0;
    int name_width = 0;
    array_each(entry, &finding->counterexample) {
        if (!entry->is_central)
            continue;
        from = entry->start < from ? entry->start : from;
        to = entry->end > to ? entry->end : to;
        name_width =
            (int)strlen(entry->engine) > name_width ? (int)strlen(entry->engine) : name_width;
    }
    int time_width = (int)strlen(arena_format(arena, "%" PRId64 "..%" PRId64, to, to));
    array_each(entry, &finding->counterexample) {
        if (!entry->is_central)
            continue;
        const char *when =
            arena_format(arena, entry->is_command ? "%" PRId64 "..%" PRId64 : "%" PRId64,
                         entry->start, entry->end);
        verdict_prose_line(prose, "%-*s  %-*s  %s %s%s%s", name_width, entry->engine, time_width,
                           when, bar_of(arena, entry, from, to), label_of(arena, entry),
                           *entry->detail ? ": " : "", entry->detail);
    }
}

/* The table of loops, and their steady states as a listing and as a timeline. */
#include "compile/code/report.h"

#include "compile/region/region.h"
#include "verdict/verdict.h"

#include <math.h>
#include <sys/param.h>

static const struct column LOOP_COLUMNS[] = {
    {"loop", "loop"},
    {"lanes", "lanes"},
    {"copies", "copies"},
    {"interval", "interval"},
    {"resource_bound", "resource bound"},
    {"recurrence_bound", "recurrence bound"},
    {"stages", "stages"},
    {"limited_by", "limited by"},
    {NULL},
};

struct named_loop {
    const struct loop_summary *summary;
    const char *name;
    uint32_t lanes, copies; /* with those of the loops round it */
    bool is_fallback;
};

typedef ARRAY(struct named_loop) loop_list;

static const char *place_name(struct arena *arena, struct place place, const char *path)
{
    if (!place.file || text_equal(place.file, path))
        return arena_format(arena, "line %d", place.line);
    return arena_format(arena, "%s:%d", basename(place.file), place.line);
}

static struct named_loop name_loop(struct arena *arena, const struct loop_summary *summary,
                                   const char *path, struct map *uses)
{
    struct named_loop loop = {summary, place_name(arena, summary->place, path), 1, 1};
    for (const struct region *region = summary->source; region; region = region->parent) {
        loop.lanes = MAX(loop.lanes, region->lanes);
        loop.copies *= MAX(region->copies, 1);
        loop.is_fallback |= region->is_fallback;
    }
    if (loop.is_fallback)
        loop.name = arena_format(arena, "%s, fallback", loop.name);
    uint32_t earlier = map_get_name(uses, loop.name);
    uint32_t number = earlier == MAP_ABSENT ? 1 : earlier + 1;
    map_put_name(uses, loop.name, number);
    if (number > 1)
        loop.name = arena_format(arena, "%s (%u)", loop.name, number);
    return loop;
}

/* Fallbacks come last. */
static loop_list name_loops(struct arena *arena, const struct assembly *assembly, const char *path)
{
    loop_list loops = {0}, fallbacks = {0};
    struct map uses = {arena};
    array_each(summary, &assembly->loops) {
        struct named_loop loop = name_loop(arena, summary, path, &uses);
        array_push(arena, loop.is_fallback ? &fallbacks : &loops, loop);
    }
    array_each(loop, &fallbacks)
        array_push(arena, &loops, *loop);
    return loops;
}

static const char *limit_of(struct arena *arena, const struct loop_summary *loop)
{
    if (loop->interval > MAX(loop->resource_bound, loop->recurrence_bound))
        return loop->spills || loop->is_short_of_registers ? "registers"
               : loop->is_pipelined                        ? "scheduling"
                                                           : "latency";
    if (loop->recurrence_bound > loop->resource_bound || !loop->busiest_resource)
        return "recurrence";
    return text_join(arena, text_split(arena, loop->busiest_resource, '-'), " ");
}

static void list_steady_state(makespan_verdict *verdict, const struct named_loop *loop,
                              size_t number)
{
    struct arena *arena = verdict_arena(verdict);
    struct value *prose =
        verdict_prose(verdict, arena_format(arena, "steady_state_%zu", number),
                      arena_format(arena, "Steady state of the loop at %s", loop->name), DETAIL);
    for (uint32_t cycle = 0; cycle < loop->summary->interval; cycle++) {
        struct text packet = {arena};
        array_each(issue, &loop->summary->steady_state)
            if (issue->cycle == cycle)
                text_format(&packet, "%s%s", packet.length ? "; " : "", issue->text);
        verdict_prose_line(prose, "%3u  %s", cycle,
                           packet.length ? text_string(&packet) : "(stall)");
    }
}

void report_loops(makespan_verdict *verdict, const struct assembly *assembly, const char *path)
{
    loop_list loops = name_loops(verdict_arena(verdict), assembly, path);
    struct verdict_table *table = verdict_table(
        verdict, "loops", "Innermost loops, in cycles for each trip", FIRST_SCREEN, LOOP_COLUMNS);
    array_each(loop, &loops) {
        const struct loop_summary *summary = loop->summary;
        verdict_cell_text(table, "%s", loop->name);
        const double cells[] = {loop->lanes,
                                loop->copies,
                                summary->interval,
                                summary->resource_bound,
                                summary->recurrence_bound,
                                summary->is_pipelined ? summary->stages : NAN};
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            verdict_cell_number(table, cells[i]);
        verdict_cell_text(table, "%s", limit_of(verdict_arena(verdict), summary));
        list_steady_state(verdict, loop, loop - loops.items);
    }
    if (loops.count && !loops.items->is_fallback)
        verdict_limited_by(verdict, limit_of(verdict_arena(verdict), loops.items->summary));
}

void draw_steady_states(makespan_verdict *verdict, const struct assembly *assembly,
                        const char *path)
{
    struct arena *arena = verdict_arena(verdict);
    loop_list loops = name_loops(arena, assembly, path);
    struct timeline *timeline = verdict_timeline(verdict, "Steady state of each loop", "cycles");
    array_each(loop, &loops) {
        uint32_t track = timeline_track(timeline, loop->name);
        array_each(issue, &loop->summary->steady_state) {
            const char *detail = arena_format(arena, "stage %u, slot %u, from %s", issue->stage,
                                              issue->slot, place_name(arena, issue->place, path));
            timeline_span(timeline, track, issue->cycle, 1,
                          timeline_label(timeline, issue->text, detail), SPAN_PLAIN);
        }
    }
}

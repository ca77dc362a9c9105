/* Says what `sync` wrote: how far it is proved, what overlap it gave up, and why. */
#include "base/units.h"
#include "sync/language/phrases.h"
#include "sync/repair/repair.h"

#include <inttypes.h>

static const char *summed(const struct repair *repair)
{
    return repair->settings.count == 1
               ? "nominal time"
               : arena_format(repair->arena, "nominal time over the %zu settings",
                              repair->settings.count);
}

static const char *change_in_time(const struct repair *repair, double before, double after)
{
    return arena_format(repair->arena, "the %s from %s to %s, by %.1f%%", summed(repair),
                        units_format_in(repair->arena, before, NULL),
                        units_format_in(repair->arena, after, NULL),
                        100 * (after > before ? after - before : before - after) / before);
}

void sync_tell_reordering(struct repair *repair, double time_before)
{
    verdict_set_number(repair->verdict, "total_time_in_issue_order", time_before);
    if (repair->best.time < time_before)
        verdict_note(repair->verdict, "reordering cuts %s",
                     change_in_time(repair, time_before, repair->best.time));
    else
        verdict_note(repair->verdict, "no other order of the statements was found to be faster");
}

void sync_tell_cost_of_ids(struct repair *repair, const struct result *unlimited)
{
    makespan_verdict *verdict = repair->verdict;
    const char *excess = repair->best.excess;
    const char *limit = arena_format(repair->arena, "keeping within %d id%s", repair->options.ids,
                                     text_plural(repair->options.ids));
    bool loses = loses_overlap(&repair->best);
    verdict_set_number(verdict, "total_time_without_limit", unlimited->time);
    if (repair->best.time > unlimited->time)
        verdict_note(verdict, "%s raises %s", limit,
                     change_in_time(repair, unlimited->time, repair->best.time));
    else
        verdict_note(verdict, "%s costs no %s%s", limit, summed(repair),
                     loses ? ", though engines may run less far ahead" : "");
    if (!loses)
        return;
    verdict_set_boolean(verdict, "loss_is_forced", excess != NULL);
    if (excess)
        verdict_note(verdict, "some overlap must go: %s", excess);
    else
        verdict_note(verdict, "that loss is not shown to be forced: the ids might keep all overlap "
                              "if flags were shared in a way that was not found");
}

static void tell_ids(struct repair *repair)
{
    const struct result *result = &repair->best;
    const char *word = sync_object_kinds[repair->primitive];
    if (result->most_ids >= MOST_OBJECTS) {
        verdict_note(
            repair->verdict,
            "an engine can run any way ahead, so it has one %s for each trip; --ids N bounds them",
            word);
    } else {
        verdict_set_integer(repair->verdict, "ids", result->most_ids);
        if (result->most_ids)
            verdict_note(repair->verdict, "at most %" PRId64 " %s%s from one engine to another",
                         result->most_ids, word, text_plural(result->most_ids));
    }
    if (result->has_other_primitive)
        verdict_note(
            repair->verdict,
            "an event cannot join two threads, or wait for what is issued later, so flags do that");
}

static const char *names_of(const struct repair *repair, const index_list *commands)
{
    struct text names = {repair->arena};
    array_each(number, commands) {
        const struct statement *command = repair->best.bare->statements.items[*number];
        text_format(&names, "%s'%s' on %s", names.length ? ", " : "", command->name,
                    sync_label(repair->arena, repair->best.bare, command));
    }
    return text_string(&names);
}

static bool has_new_name(const struct repair *repair)
{
    struct map names = {repair->arena};
    array_each(statement, &repair->intent.input->statements)
        if ((*statement)->variable)
            map_put_name(&names, (*statement)->variable->name, 0);
    array_each(statement, &repair->best.bare->statements)
        if ((*statement)->variable &&
            map_get_name(&names, (*statement)->variable->name) == MAP_ABSENT)
            return true;
    return false;
}

static void tell_overlap(struct repair *repair)
{
    const struct result *result = &repair->best;
    bool is_exact = !loses_overlap(result) && !repair->keeps_own;
    if (result->coarse.count)
        verdict_note(repair->verdict, "%s, so %s may wait for more than conflicts need",
                     result->is_coarsest   ? "exact waits could not be derived within the budget"
                     : result->is_inexact  ? "a subscript, a bound or a condition is not affine"
                     : repair->options.ids ? "exact waits do not fit the ids"
                                           : "a proxy fence drains its engine",
                     names_of(repair, &result->coarse));
    if (has_new_name(repair))
        verdict_note(repair->verdict, "each variable that hid another got a number after its name, "
                                      "so that conditions can use both");
    if (is_exact)
        verdict_note(repair->verdict,
                     "all legal overlap is kept: a command waits only for its conflicts");
    verdict_set_integer(repair->verdict, "coarse_waits", (int64_t)result->coarse.count);
    verdict_set_boolean(repair->verdict, "keeps_all_overlap", is_exact);
}

/* Of a result that was not derived for all counts, the check has said what it could. */
static void tell_trip_counts(struct repair *repair)
{
    const struct result *result = &repair->best;
    struct text counts = {repair->arena};
    for (size_t i = 0; result->is_derived && i < result->bare->parameters.count; i++) {
        const char *name = result->bare->parameters.items[i].variable->name;
        if (result->is_depth[i])
            verdict_assume(repair->verdict,
                           "Only the declared values of %s are covered: it bounds a loop, but is "
                           "also a divisor or a number of engines.",
                           name);
        if (result->grows[i])
            text_format(&counts, "%s%s >= %" PRId64, counts.length ? " and " : "", name,
                        repair->least[i]);
    }
    if (counts.length)
        verdict_assume(repair->verdict,
                       "Its waits were derived for every %s: at any such count that its buffers "
                       "allow, conflicts keep their order and nothing hangs.",
                       text_string(&counts));
}

static void tell_threads(struct repair *repair)
{
    if (repair->keeps_own)
        verdict_assume(repair->verdict, "The program's own synchronisation was kept, since %s.",
                       repair->intent.threads_compete
                           ? "its threads compete, and fixed turns would lose that freedom"
                           : "no other was found that keeps its order");
    else if (repair->intent.departs_from_issue_order)
        verdict_assume(repair->verdict, "The input's own waits put some conflicts out of issue "
                                        "order, and that order was kept.");
    else if (repair->intent.threads_conflict)
        verdict_assume(repair->verdict,
                       "Threads share no issue order. Their conflicts were put in the order of %s; "
                       "where neither decides, trip by trip, and then as in the file.",
                       repair->intent.is_safe ? "the program's own waits, then of its versions"
                                              : "the program's versions, then of its own waits");
}

static void show_program(struct repair *repair)
{
    struct value *prose = verdict_prose(repair->verdict, "result", "The result", DETAIL);
    const char **lines = text_split(repair->arena, repair->best.program->text, '\n');
    for (int number = 0; lines[number] && lines[number + 1]; number++)
        verdict_prose_line(prose, "%4d  %s", number + 1, lines[number]);
}

void sync_tell_result(struct repair *repair)
{
    makespan_verdict *verdict = repair->verdict;
    size_t before = sync_count_synchronisation(repair->intent.input);
    size_t count = sync_count_synchronisation(repair->best.program);
    verdict_headline(verdict, "Synchronised with %zu statement%s, where there %s %zu. %s", count,
                     text_plural(count), before == 1 ? "was" : "were", before,
                     arena_string(repair->arena, makespan_verdict_text(verdict, "headline")));
    verdict_set_text(verdict, "program", repair->best.program->text);
    verdict_set_number(verdict, "total_time", repair->best.time);
    if (!repair->keeps_own)
        tell_ids(repair);
    tell_overlap(repair);
    tell_trip_counts(repair);
    tell_threads(repair);
    show_program(repair);
}

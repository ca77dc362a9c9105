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

static bool loses_overlap(const struct synthesis *synthesis)
{
    return synthesis->coarse.count || synthesis->holds_back;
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

void sync_tell_cost_of_ids(struct repair *repair, const struct version *unlimited)
{
    makespan_verdict *verdict = repair->verdict;
    const char *crowd = unlimited->synthesis.crowd;
    const char *limit = arena_format(repair->arena, "keeping within %d id%s", repair->options.ids,
                                     text_plural(repair->options.ids));
    bool loses = loses_overlap(&repair->best.synthesis);
    verdict_set_number(verdict, "total_time_without_limit", unlimited->time);
    if (repair->best.time > unlimited->time)
        verdict_note(verdict, "%s raises %s", limit,
                     change_in_time(repair, unlimited->time, repair->best.time));
    else
        verdict_note(verdict, "%s costs no %s%s", limit, summed(repair),
                     loses ? ", though engines may run less far ahead" : "");
    if (!loses)
        return;
    verdict_set_boolean(verdict, "loss_is_forced", crowd != NULL);
    if (crowd)
        verdict_note(verdict, "some overlap must go: %s", crowd);
    else
        verdict_note(verdict, "that loss is not shown to be forced: the ids might keep all overlap "
                              "if flags were shared in a way that was not found");
}

static void tell_ids(struct repair *repair)
{
    const struct synthesis *synthesis = &repair->best.synthesis;
    const char *word = sync_object_kinds[repair->request.primitive];
    if (synthesis->most_ids >= MOST_OBJECTS) {
        verdict_note(
            repair->verdict,
            "an engine can run any way ahead, so it has one %s for each trip; --ids N bounds them",
            word);
    } else {
        verdict_set_integer(repair->verdict, "ids", synthesis->most_ids);
        if (synthesis->most_ids)
            verdict_note(repair->verdict, "at most %" PRId64 " %s%s from one engine to another",
                         synthesis->most_ids, word, text_plural(synthesis->most_ids));
    }
    if (synthesis->has_other_primitive)
        verdict_note(repair->verdict, "an event cannot join two threads, so flags do that");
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
    array_each(statement, &repair->input->statements)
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
    const struct synthesis *synthesis = &repair->best.synthesis;
    bool is_exact = !loses_overlap(synthesis) && !repair->request.meaning.keeps_own;
    if (synthesis->coarse.count)
        verdict_note(repair->verdict, "%s, so %s may wait for more than conflicts need",
                     synthesis->lacks_formula ? "no exact condition or index was found"
                                              : "exact waits do not fit the ids",
                     names_of(repair, &synthesis->coarse));
    if (synthesis->seekers.count)
        verdict_note(repair->verdict,
                     "no plain condition was found for %s, so conflicts are looked up by subscript",
                     names_of(repair, &synthesis->seekers));
    if (has_new_name(repair))
        verdict_note(repair->verdict, "each variable that hid another got a number after its name, "
                                      "so that conditions can use both");
    verdict_set_integer(repair->verdict, "lookups", (int64_t)synthesis->seekers.count);
    if (is_exact)
        verdict_note(repair->verdict,
                     "all legal overlap is kept: a command waits only for its conflicts");
    verdict_set_integer(repair->verdict, "coarse_waits", (int64_t)synthesis->coarse.count);
    verdict_set_boolean(repair->verdict, "keeps_all_overlap", is_exact);
}

static void tell_trip_counts(struct repair *repair)
{
    const struct synthesis *synthesis = &repair->best.synthesis;
    const struct proof *proof = &synthesis->proof;
    struct text claimed = {repair->arena}, checked = {repair->arena};
    int64_t most_tested = 0;
    for (size_t i = 0; i < repair->input->parameters.count; i++) {
        const char *name = repair->input->parameters.items[i].variable->name;
        const char *joint = claimed.length ? " and " : "";
        if (!synthesis->grows[i] && repair->input->parameters.items[i].is_trip_count)
            verdict_assume(repair->verdict,
                           "Only the declared values of %s are covered: it bounds a loop, but was "
                           "taken for the depth of a ring or a number of engines.",
                           name);
        if (!synthesis->grows[i])
            continue;
        text_format(&claimed, "%s%s >= %" PRId64, joint, name, proof->holds ? proof->least[i] : 0);
        text_format(&checked, "%s%s = %" PRId64, joint, name, proof->holds ? proof->most[i] : 0);
        array_each(setting, &synthesis->further)
            most_tested = (*setting)[i] > most_tested ? (*setting)[i] : most_tested;
    }
    verdict_set_boolean(repair->verdict, "holds_for_all_trip_counts",
                        proof->holds || !claimed.length);
    if (claimed.length && proof->holds)
        verdict_assume(repair->verdict,
                       "Beyond those, it is proved to keep issue order and never to hang for every "
                       "%s: all counts up to %s were checked, and a longer loop only repeats them.",
                       text_string(&claimed), text_string(&checked));
    else if (synthesis->further.count)
        verdict_assume(repair->verdict,
                       "Beyond those, it is free of races and hangs in %zu settings, with counts "
                       "up to %" PRId64 ". Other counts are not proved, since %s.",
                       synthesis->further.count, most_tested, proof->obstacle);
    if (claimed.length && synthesis->unreached.count)
        verdict_note(repair->verdict,
                     "%s ran at no count that was tried, and got no waits; if a larger count "
                     "reaches that, declare it",
                     names_of(repair, &synthesis->unreached));
}

static void tell_threads(struct repair *repair)
{
    if (repair->request.meaning.keeps_own)
        verdict_assume(repair->verdict, "The program's own synchronisation was kept, since %s.",
                       repair->threads_compete
                           ? "its threads compete, and fixed turns would lose that freedom"
                           : "no other was found for what passes between its threads");
    else if (repair->threads_conflict)
        verdict_assume(repair->verdict,
                       "Threads share no issue order. Their conflicts were put in the order of %s; "
                       "where neither decides, trip by trip, and then as in the file.",
                       repair->request.meaning.trusts_waits
                           ? "the program's own waits, then of its versions"
                           : "the program's versions, then of its own waits");
}

static void show_program(struct repair *repair)
{
    struct value *prose = verdict_prose(repair->verdict, "result", "The result", DETAIL);
    const char **lines = text_split(repair->arena, repair->best.synthesis.text, '\n');
    for (int number = 0; lines[number] && lines[number + 1]; number++)
        verdict_prose_line(prose, "%4d  %s", number + 1, lines[number]);
}

void sync_tell_result(struct repair *repair)
{
    makespan_verdict *verdict = repair->verdict;
    size_t before = 0, count = (size_t)makespan_verdict_number(verdict, "sync_statements");
    array_each(statement, &repair->input->statements)
        before += is_synchronisation(*statement);
    verdict_headline(
        verdict, "Synchronised with %zu statement%s, where there %s %zu. Safe for all timings%s.",
        count, text_plural(count), before == 1 ? "was" : "were", before,
        repair->settings.count == 1
            ? ""
            : arena_format(repair->arena, " in all %zu settings", repair->settings.count));
    verdict_set_text(verdict, "program", repair->best.synthesis.text);
    verdict_set_number(verdict, "total_time", repair->best.time);
    tell_ids(repair);
    tell_overlap(repair);
    tell_trip_counts(repair);
    tell_threads(repair);
    show_program(repair);
}

/* Which trip counts a verdict covers: the open ranges, and what lies past the closed ones. */
#include "sync/report/coverage.h"

#include <inttypes.h>

/* A proved range is also listed this far on, so that the warnings see a ring go round. */
enum { FAR_LISTED_COUNT = 64 };

static const struct counts *decide_counts(struct report *report, const setting_list *safe)
{
    struct counts counts =
        sync_decide_counts(report->arena, report->program,
                           (struct counts_request){safe != NULL, safe, report->options.budget,
                                                   report->options.control});
    return arena_copy(report->arena, &counts, 1, sizeof counts);
}

void sync_decide_open_ranges(struct report *report, struct program *program)
{
    size_t open = 0, settings = 1;
    array_each(parameter, &program->parameters) {
        open += parameter->is_open;
        settings = settings > MOST_SETTINGS
                       ? settings
                       : settings * (parameter->values.count + parameter->is_open);
    }
    if (!open)
        return;
    const struct counts *counts = report->open = decide_counts(report, NULL);
    const int64_t *shown = counts->failing ? counts->failing : counts->ill_formed;
    /* Derived waits need no proof. Only its versions and sizes were in question. */
    if (!shown && counts->undecided && report->origin == ORIGIN_DERIVED)
        report->open = NULL;
    bool lists_far = holds_at_all_counts(counts) && open == 1 && settings <= MOST_SETTINGS;
    for (size_t i = 0; i < program->parameters.count; i++) {
        struct parameter *parameter = &program->parameters.items[i];
        if (parameter->is_open && (shown || lists_far))
            sync_add_value(report->arena, parameter,
                           shown ? shown[i] : parameter->open_from + FAR_LISTED_COUNT);
    }
}

void sync_look_past_ranges(struct report *report)
{
    bool has_closed = false, *is_unproved = arena_array(report->arena, bool, report->modes.count);
    setting_list safe = {0};
    array_each(parameter, &report->program->parameters)
        has_closed |= parameter->is_trip_count && !parameter->is_open;
    array_each(outcome, &report->outcomes)
        is_unproved[outcome->mode] |= !is_proved(outcome);
    array_each(outcome, &report->outcomes)
        if (!is_unproved[outcome->mode])
            array_push(report->arena, &safe, outcome->values);
    if (has_closed && safe.count && (!report->open || holds_at_all_counts(report->open)))
        report->beyond = decide_counts(report, &safe);
}

/* ---- Words */

static void add_values(struct text *text, const struct parameter *parameter)
{
    const int64_t *values = parameter->values.items;
    for (size_t first = 0, last; first < parameter->values.count; first = last + 1) {
        for (last = first; last + 1 < parameter->values.count && values[last] < INT64_MAX &&
                           values[last + 1] == values[last] + 1;)
            last++;
        last = last - first < 2 ? first : last;
        text_format(text, "%s%" PRId64, first ? ", " : "", values[first]);
        if (last > first)
            text_format(text, " to %" PRId64, values[last]);
    }
}

const char *sync_ranges_text(const struct report *report, bool only_trip_counts)
{
    struct text text = {report->arena};
    array_each(parameter, &report->program->parameters) {
        if (only_trip_counts && !parameter->is_trip_count)
            continue;
        text_add(&text, !text.length ? "" : only_trip_counts ? " and " : "; ");
        if (parameter->is_open && report->open && holds_at_all_counts(report->open)) {
            text_format(&text, "every %s >= %" PRId64, parameter->variable->name,
                        parameter->open_from);
            continue;
        }
        text_format(&text, "%s = ", parameter->variable->name);
        add_values(&text, parameter);
    }
    return text_string(&text);
}

/* "n = 9", and its mode where there are several. */
static const char *setting_text(const struct report *report, const int64_t *setting)
{
    struct text text = {report->arena};
    for (size_t i = 0; i < report->program->parameters.count; i++)
        if (report->program->parameters.items[i].is_trip_count)
            text_format(&text, "%s%s = %" PRId64, text.length ? ", " : "",
                        report->program->parameters.items[i].variable->name, setting[i]);
    if (report->modes.count > 1)
        text_format(&text, " with %s",
                    sync_setting_text(report->arena, report->program, setting, ONLY_MODES));
    return text_string(&text);
}

static const char *verb_of(unsigned faults)
{
    static const char *const verbs[FAULT_KIND_COUNT] = {"races",
                                                        "reads a stale version",
                                                        "hangs",
                                                        "signals a raised flag",
                                                        "leaves a flag raised",
                                                        "overflows a barrier",
                                                        "lacks a proxy fence"};
    return verbs[__builtin_ctz(faults)];
}

/* NULL where none that is closed was taken further. */
static const char *grown_text(const struct report *report, const struct counts *counts)
{
    struct text text = {report->arena};
    for (size_t i = 0; i < report->program->parameters.count; i++)
        if (counts->grows[i] && !report->program->parameters.items[i].is_open)
            text_format(&text, "%s%s >= %" PRId64, text.length ? " and " : "",
                        report->program->parameters.items[i].variable->name, counts->least[i]);
    return text.length ? text_string(&text) : NULL;
}

const char *sync_other_counts_text(const struct report *report)
{
    struct arena *arena = report->arena;
    const struct counts *counts = report->beyond ? report->beyond : report->open;
    if (!counts)
        return "";
    if (counts->failing)
        return arena_format(arena, "; it %s %s %s", verb_of(counts->faults),
                            counts->undecided ? "at" : "from",
                            setting_text(report, counts->failing));
    if (counts->ill_formed)
        return arena_format(arena, "; it cannot run with %s",
                            setting_text(report, counts->ill_formed));
    if (counts->undecided)
        return arena_format(arena, "; it is undecided from %s",
                            setting_text(report, counts->undecided));
    const char *grown = grown_text(report, counts);
    return grown ? arena_format(arena, ", and proved for every %s", grown) : "";
}

/* False where a trip count was left at its declared values, and is more than a depth. */
static bool state_limits(struct report *report, const struct counts *counts)
{
    bool covers_all = true;
    for (size_t i = 0; counts == report->beyond && i < report->program->parameters.count; i++) {
        const struct parameter *parameter = &report->program->parameters.items[i];
        if (!parameter->is_trip_count || counts->grows[i])
            continue;
        covers_all &= counts->is_depth[i];
        verdict_assume(report->verdict,
                       "Only the declared values of %s are covered: it bounds a loop, but %s.",
                       parameter->variable->name,
                       counts->is_depth[i] ? "is also a divisor or a number of engines"
                                           : "also multiplies another loop's variable");
    }
    if (counts->ill_formed)
        verdict_assume(report->verdict, "Past the declared counts it is bad input, on %s.",
                       counts->error);
    if (counts->undecided)
        verdict_assume(report->verdict,
                       "There is no proof from %s on, since %s. No smaller count fails.",
                       setting_text(report, counts->undecided), counts->cause);
    return covers_all;
}

void sync_write_coverage(struct report *report)
{
    const struct program *program = report->program;
    const struct counts *counts = report->beyond ? report->beyond : report->open;
    bool holds = makespan_verdict_status(report->verdict) == MAKESPAN_OK;
    if (program->parameters.count)
        verdict_assume(report->verdict, "The check covers all timings for %s.",
                       sync_ranges_text(report, false));
    if (counts)
        holds &= state_limits(report, counts) && holds_at_all_counts(counts);
    verdict_set_boolean(report->verdict, "holds_for_all_trip_counts", holds);
    if (!report->beyond || !report->beyond->failing) {
        verdict_set_text(report->verdict, "fails_beyond", NULL);
        return;
    }
    struct value *setting = verdict_set_object(report->verdict, "fails_beyond");
    struct text options = {report->arena};
    for (size_t i = 0; i < program->parameters.count; i++) {
        const char *name = program->parameters.items[i].variable->name;
        value_add_integer(setting, name, counts->failing[i]);
        text_format(&options, " --set %s=%" PRId64, name, counts->failing[i]);
    }
    verdict_note(report->verdict, "to see the fault past the declared counts, add%s",
                 text_string(&options));
}

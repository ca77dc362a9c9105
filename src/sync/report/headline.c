/* The answer in a sentence: whether it is safe, in which settings, and what was never tried. */
#include "sync/report/coverage.h"
#include "sync/report/facts.h"

enum { COMMANDS_NAMED = 3 };

struct totals {
    size_t failing, undecided, faults;
    size_t commands, idle; /* statements, and those of them that never ran */
    bool has_unknown_fence, issues_anything;
    const char *idle_names;
};

static struct totals count_outcomes(const struct report *report)
{
    struct totals totals = {0};
    struct text names = {report->arena};
    array_each(outcome, &report->outcomes) {
        totals.failing += outcome->faults != 0;
        totals.undecided += !outcome->faults && !outcome->is_complete;
        totals.has_unknown_fence |= outcome->has_unknown_fence;
        totals.issues_anything |= outcome->timing.commands || outcome->timing.sync_operations;
    }
    array_each(finding, &report->findings)
        totals.faults += !(*finding)->cause;
    for (size_t site = 0; report->program && site < report->site_count; site++) {
        const struct statement *statement = report->program->statements.items[site];
        if (statement->kind != STATEMENT_COMMAND)
            continue;
        totals.commands++;
        bool runs = report->site_facts[site].overall & FACT_ISSUED ||
                    (report->open && report->open->runs[site]);
        if (!runs && totals.idle++ < COMMANDS_NAMED)
            text_format(&names, "%s'%s' (line %d)", names.length ? ", " : "", statement->name,
                        statement->line);
    }
    if (totals.idle > COMMANDS_NAMED)
        text_format(&names, " and %zu more", totals.idle - COMMANDS_NAMED);
    totals.idle_names = text_string(&names);
    return totals;
}

static const char *share_of(const struct report *report, size_t count)
{
    size_t total = report->outcomes.count;
    return total == 1 ? "" : arena_format(report->arena, " in %zu of %zu settings", count, total);
}

static makespan_status tell_result(const struct report *report, const struct totals *totals,
                                   struct text *text)
{
    if (totals->failing && report->open && report->open->failing) {
        text_format(text, "Unsafe: %zu fault%s%s", totals->faults, text_plural(totals->faults),
                    sync_other_counts_text(report));
        return MAKESPAN_FAULT;
    }
    if (totals->failing) {
        text_format(text, "Unsafe%s: %zu fault%s", share_of(report, totals->failing),
                    totals->faults, text_plural(totals->faults));
        if (totals->undecided)
            text_format(text, "; %zu more undecided", totals->undecided);
        return MAKESPAN_FAULT;
    }
    bool is_idle = totals->commands ? totals->idle == totals->commands : !totals->issues_anything;
    if (is_idle && report->origin != ORIGIN_DERIVED) {
        text_add(text, "Nothing was checked: no command runs in any setting");
        if (report->beyond && report->beyond->failing)
            text_add(text, sync_other_counts_text(report));
        return MAKESPAN_UNDECIDED;
    }
    if (totals->undecided) {
        text_format(text, "Undecided%s: ", share_of(report, totals->undecided));
        if (totals->has_unknown_fence)
            text_add(text, "timing decides which signal a wait takes, so it is not known whether "
                           "each chain to the async proxy has a fence");
        else
            text_format(text,
                        "the budget of %s steps ran out before a fault or a proof was found. Raise "
                        "--budget, or lower the trip counts with --set",
                        text_count(report->arena, report->options.budget));
        return MAKESPAN_UNDECIDED;
    }
    const char *ranges = report->program ? sync_ranges_text(report, true) : "";
    bool is_whole = !report->open || holds_at_all_counts(report->open);
    text_format(text, "%s for %s", is_whole ? "Safe" : "Undecided: safe",
                *ranges ? ranges : "all timings");
    if (report->modes.count > 1)
        text_format(text, " in all %zu %s", report->modes.count, *ranges ? "modes" : "settings");
    text_add(text, sync_other_counts_text(report));
    return is_whole ? MAKESPAN_OK : MAKESPAN_UNDECIDED;
}

void sync_write_headline(struct report *report)
{
    struct totals totals = count_outcomes(report);
    struct text text = {report->arena};
    verdict_set_status(report->verdict, tell_result(report, &totals, &text));
    if (totals.idle)
        text_format(&text, ". %s never ran", totals.idle_names);
    verdict_headline(report->verdict, "%s.", text_string(&text));
}

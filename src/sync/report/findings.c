/* Reports each fault once, however many trips and settings show it. */
#include "base/random.h"
#include "sync/report/diagnosis.h"

enum { MOST_FINDINGS = 100, SETTINGS_NAMED = 3 };

static bool races_at(const struct decision *decision, uint32_t site)
{
    array_each(witness, &decision->witnesses)
        if (witness->fault.kind == FAULT_RACE &&
            (operation_at(decision->trace, witness->fault.op)->site == site ||
             operation_at(decision->trace, witness->fault.other)->site == site))
            return true;
    return false;
}

/* A race makes reads stale, and a lost signal upsets the count of its flag. */
static bool is_consequence(const struct decision *decision, const struct witness *witness)
{
    const struct operation *op = operation_at(decision->trace, witness->fault.op);
    if (witness->fault.kind == FAULT_STALE) {
        bool in_issue_order = !witness->steps.items && witness->plan.pace == PACE_INSTANT;
        return in_issue_order ? races_at(decision, op->site)
                              : decision->faults & fault_bit(FAULT_RACE);
    }
    return (witness->fault.kind == FAULT_DEADLOCK || witness->fault.kind == FAULT_LEFTOVER) &&
           decision->faults & fault_bit(FAULT_DOUBLE_SIGNAL);
}

/* One missing wait exposes a command to all that another engine was doing. */
static uint64_t identity_of(const struct decision *decision, struct fault fault)
{
    if (fault.kind != FAULT_RACE)
        return hash_combine(fault.kind, operation_at(decision->trace, fault.op)->site);
    struct suspect pair = sync_orient_race(decision, fault);
    uint64_t hash = hash_combine(fault.kind, operation_at(decision->trace, pair.later)->site);
    const char *name =
        engine_of(decision->trace, operation_at(decision->trace, pair.earlier))->name;
    for (; *name && *name != '['; name++)
        hash = hash_combine(hash, (unsigned char)*name);
    return hash;
}

void sync_gather_findings(struct report *report, const struct decision *decision)
{
    uint32_t setting = report->outcomes.count - 1;
    array_each(witness, &decision->witnesses) {
        if (is_consequence(decision, witness))
            continue;
        uint64_t identity = identity_of(decision, witness->fault);
        if (map_get(&report->finding_numbers, identity) == MAP_ABSENT) {
            if (report->findings.count == MOST_FINDINGS)
                continue;
            map_put(&report->finding_numbers, identity, report->findings.count);
            array_push(report->arena, &report->findings, arena_new(report->arena, struct finding));
            sync_diagnose(report->arena, decision, witness, array_last(&report->findings));
        }
        index_list *settings =
            &report->findings.items[map_get(&report->finding_numbers, identity)]->settings;
        if (!settings->count || array_last(settings) != setting)
            array_push(report->arena, settings, setting);
    }
}

void sync_relate_findings(struct report *report)
{
    array_each(item, &report->findings) {
        struct finding *twice = *item;
        if (twice->kind != FAULT_DOUBLE_SIGNAL || twice->help_is_checked)
            continue;
        array_each(race, &report->findings)
            if (!twice->cause && (*race)->kind == FAULT_RACE && !(*race)->cause &&
                !(*race)->help_is_checked && (*race)->object &&
                text_equal((*race)->object, twice->object))
                twice->cause = *race;
    }
}

const char *sync_settings_phrase(const struct report *report, const index_list *settings)
{
    if (report->outcomes.count == 1)
        return "";
    if (settings->count == report->outcomes.count)
        return settings->count == 2
                   ? " in both settings"
                   : arena_format(report->arena, " in all %zu settings", settings->count);
    struct text text = {report->arena};
    for (size_t i = 0; i < settings->count && i < SETTINGS_NAMED; i++)
        text_format(&text, "%s%s", i ? "; " : " with ",
                    report->outcomes.items[settings->items[i]].name);
    if (settings->count > SETTINGS_NAMED)
        text_format(&text, "; and %zu more", settings->count - SETTINGS_NAMED);
    return text_string(&text);
}

/* ---- Writing them */

static void add_party(struct value *entry, const char *key, const struct party *party)
{
    if (!party->name)
        return;
    struct value *object = value_add_object(entry, key);
    value_add_text(object, "command", party->name);
    value_add_text(object, "engine", party->engine);
    value_add_text(object, "file", party->place.file);
    value_add_integer(object, "line", party->place.line);
    value_add_text(object, "trip", party->trip);
}

static void add_keys(struct value *entry, const struct finding *finding)
{
    if (finding->hazard)
        value_add_text(entry, "hazard", finding->hazard);
    if (finding->region)
        value_add_text(entry, "region", finding->region);
    add_party(entry, "earlier", &finding->earlier);
    add_party(entry, "later", &finding->later);
    value_add_text(entry, "help", finding->help);
    value_add_boolean(entry, "help_is_checked", finding->help_is_checked);
    struct value *settings = value_add_list(entry, "settings");
    array_each(setting, &finding->settings)
        value_add_integer(settings, NULL, *setting);
    struct value *steps = value_add_list(entry, "counterexample");
    array_each(moment, &finding->counterexample) {
        struct value *step = value_add_object(steps, NULL);
        value_add_text(step, "engine", moment->engine);
        value_add_text(step, "action", moment->action);
        value_add_integer(step, "line", moment->line);
        value_add_text(step, "trip", moment->trip);
        value_add_integer(step, "start", moment->start);
        value_add_integer(step, "end", moment->end);
        value_add_integer(step, "nominal", moment->nominal);
        value_add_text(step, "versions", moment->detail);
    }
}

static void write_finding(struct report *report, const struct finding *finding, size_t number)
{
    struct value *entry =
        verdict_finding(report->verdict, SEVERITY_ERROR, sync_fault_names[finding->kind],
                        finding->place, report->source, "%s", finding->message);
    array_each(note, &finding->notes)
        verdict_finding_note(entry, note->place, report->source, "%s", note->text);
    array_each(other, &report->findings)
        if ((*other)->cause == finding)
            verdict_finding_note(entry, NOWHERE, NULL, "the same fault leads to a %s",
                                 (*other)->message);
    if (report->outcomes.count > 1)
        verdict_finding_note(entry, NOWHERE, NULL, "it is there%s",
                             sync_settings_phrase(report, &finding->settings));
    verdict_finding_note(entry, NOWHERE, NULL, "it happens %s: see counterexample %zu",
                         finding->condition, number);
    verdict_finding_note(entry, NOWHERE, NULL, "to fix it, %s%s", finding->help,
                         report->program && !finding->help_is_checked ? " (not checked)" : "");
    add_keys(entry, finding);
}

void sync_write_findings(struct report *report)
{
    if (!report->findings.count)
        return;
    struct timeline *timeline = verdict_timeline(report->verdict, "Counterexamples", NULL);
    size_t number = 0;
    array_each(finding, &report->findings) {
        if ((*finding)->cause)
            continue;
        write_finding(report, *finding, ++number);
        sync_draw_counterexample(report, *finding, number);
        sync_draw_moments(report, timeline, &(*finding)->counterexample,
                          arena_format(report->arena, "%zu", number));
    }
    if (report->findings.count == MOST_FINDINGS)
        verdict_note(report->verdict, "Only the first %d findings were kept.", MOST_FINDINGS);
}

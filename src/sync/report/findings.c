/* Reports each fault once, however many trips and settings show it. */
#include "sync/report/findings.h"
#include "base/random.h"
#include "sync/report/diagnosis.h"
#include "sync/report/drawing.h"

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

static uint64_t identity_of(const struct decision *decision, struct fault fault)
{
    struct command_pair pair = {fault.op, fault.op};
    if (fault.kind == FAULT_RACE)
        pair = sync_orient_race(decision, fault);
    else if (fault.kind == FAULT_MISSING_FENCE)
        pair.earlier = fault.other;
    return hash_combine(hash_mix(fault.kind),
                        key_of_pair(operation_at(decision->trace, pair.earlier)->site,
                                    operation_at(decision->trace, pair.later)->site));
}

void sync_gather_findings(struct report *report, const struct decision *decision)
{
    uint32_t setting = report->outcomes.count - 1;
    array_each(witness, &decision->witnesses) {
        if (is_consequence(decision, witness))
            continue;
        uint64_t identity = identity_of(decision, witness->fault);
        if (map_get(&report->finding_numbers, identity) == MAP_ABSENT) {
            if (report->findings.count == MOST_FINDINGS || control_cancelled(decision->control))
                continue;
            map_put(&report->finding_numbers, identity, report->findings.count);
            array_push(report->arena, &report->findings, arena_new(report->arena, struct finding));
            array_last(&report->findings)->number = report->findings.count;
            sync_diagnose(report->arena, decision, witness, array_last(&report->findings));
        }
        index_list *settings =
            &report->findings.items[map_get(&report->finding_numbers, identity)]->settings;
        if (!settings->count || array_last(settings) != setting)
            array_push(report->arena, settings, setting);
    }
}

static bool is_same_array(const char *engine, const char *other)
{
    size_t length = strcspn(engine, "[");
    return length == strcspn(other, "[") && strncmp(engine, other, length) == 0;
}

/* One missing wait exposes a command to all that another engine was doing. And a flag that lets a
 * race through is taken to be signalled twice for the same reason. */
static bool seems_to_follow(const struct finding *finding, const struct finding *race)
{
    if (finding->kind == FAULT_DOUBLE_SIGNAL)
        return race->object && text_equal(race->object, finding->object);
    return finding->kind == FAULT_RACE && race->number < finding->number &&
           finding->place.line == race->place.line &&
           text_equal(finding->place.file, race->place.file) &&
           is_same_array(finding->earlier.engine, race->earlier.engine);
}

void sync_relate_findings(struct report *report)
{
    array_each(item, &report->findings)
        array_each(race, &report->findings)
            if (!(*item)->cause && !(*item)->help_is_checked && (*race)->kind == FAULT_RACE &&
                !(*race)->cause && !(*race)->help_is_checked && seems_to_follow(*item, *race))
                (*item)->cause = *race;
}

/* Whether it is told in a note of its cause. A pair of commands that also meets in other settings
 * is told by itself, so that each setting is blamed on commands that run in it. */
static bool is_folded(const struct finding *finding)
{
    if (!finding->cause || !finding->earlier.name)
        return finding->cause != NULL;
    array_each(setting, &finding->settings)
        if (!list_holds(&finding->cause->settings, *setting))
            return false;
    return true;
}

/* " in all 6 settings", " with n=1; n=2 and 4 more", or "" where there is just one in all. */
static const char *settings_phrase(const struct report *report, const index_list *settings)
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

static void add_side(struct value *entry, const char *key, const struct race_side *side)
{
    if (!side->name)
        return;
    struct value *object = value_add_object(entry, key);
    value_add_text(object, "command", side->name);
    value_add_text(object, "engine", side->engine);
    value_add_text(object, "file", side->place.file);
    value_add_integer(object, "line", side->place.line);
    value_add_text(object, "trip", side->trip);
}

static const struct finding *root_of(const struct finding *finding)
{
    return finding->cause ? root_of(finding->cause) : finding;
}

static void add_keys(struct value *entry, const struct finding *finding)
{
    if (finding->hazard)
        value_add_text(entry, "hazard", finding->hazard);
    if (finding->region)
        value_add_text(entry, "region", finding->region);
    add_side(entry, "earlier", &finding->earlier);
    add_side(entry, "later", &finding->later);
    const struct finding *root = root_of(finding);
    value_add_text(entry, "help", root->help);
    value_add_boolean(entry, "help_is_checked", root->help_is_checked);
    if (root->diff)
        value_add_text(entry, "diff", root->diff);
    struct value *settings = value_add_list(entry, "settings");
    array_each(setting, &finding->settings)
        value_add_integer(settings, NULL, *setting);
    struct value *steps = value_add_list(entry, "counterexample");
    array_each(shown, &finding->counterexample) {
        struct value *step = value_add_object(steps, NULL);
        value_add_text(step, "engine", shown->engine);
        value_add_text(step, "action", shown->action);
        value_add_integer(step, "line", shown->line);
        value_add_text(step, "trip", shown->trip);
        value_add_integer(step, "start", shown->start);
        value_add_integer(step, "end", shown->end);
        value_add_integer(step, "nominal", shown->nominal);
        value_add_text(step, "versions", shown->detail);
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
        if ((*other)->cause == finding && is_folded(*other))
            verdict_finding_note(entry, NOWHERE, NULL, "the same fault leads to a %s%s",
                                 (*other)->message,
                                 (*other)->settings.count == finding->settings.count
                                     ? ""
                                     : settings_phrase(report, &(*other)->settings));
    if (report->outcomes.count > 1)
        verdict_finding_note(entry, NOWHERE, NULL, "it is there%s",
                             settings_phrase(report, &finding->settings));
    verdict_finding_note(entry, NOWHERE, NULL, "it happens %s: see counterexample %zu",
                         finding->condition, number);
    if (finding->cause)
        verdict_finding_note(entry, NOWHERE, NULL, "it has the same cause as an error above%s",
                             root_of(finding)->help_is_checked ? ", and the same fix" : "");
    else
        verdict_finding_note(entry, NOWHERE, NULL, "to fix it, %s%s", finding->help,
                             report->program && !finding->help_is_checked ? " (not checked)" : "");
    add_keys(entry, finding);
}

static void write_diff(struct report *report, const struct finding *finding, size_t number)
{
    struct arena *arena = report->arena;
    struct value *prose =
        verdict_prose(report->verdict, arena_format(arena, "fix_%zu", number),
                      arena_format(arena, "Fix for counterexample %zu", number), FIRST_SCREEN);
    const char **lines = text_split(arena, finding->diff, '\n');
    for (; lines[0] && lines[1]; lines++)
        verdict_prose_line(prose, "%s", *lines);
}

void sync_write_findings(struct report *report)
{
    if (!report->findings.count)
        return;
    struct timeline *timeline = verdict_timeline(report->verdict, "Counterexamples", NULL);
    size_t number = 0;
    array_each(finding, &report->findings) {
        if (is_folded(*finding))
            continue;
        write_finding(report, *finding, ++number);
        sync_draw_counterexample(report, *finding, number);
        if ((*finding)->diff)
            write_diff(report, *finding, number);
        sync_draw_entries(report, timeline, &(*finding)->counterexample,
                          arena_format(report->arena, "%zu", number));
    }
    if (report->findings.count == MOST_FINDINGS)
        verdict_note(report->verdict, "Only the first %d findings were kept.", MOST_FINDINGS);
}

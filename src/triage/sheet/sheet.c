/* Reading a workload sheet: the class of each workload, and the keys that all classes share. */
#include "triage/sheet/sheet.h"
#include "triage/sheet/workload.h"

#include <string.h>

enum { MOST_WORKLOADS = 64 };

static const struct workload_kind *const kinds[] = {&triage_operators,  &triage_recommender,
                                                    &triage_vision,     &triage_graph_network,
                                                    &triage_simulation, &triage_transformer};

static const char *const telling_keys[] = {"class", "operators", "workloads", NULL};

bool triage_is_sheet(const struct value *root)
{
    value_each(member, root)
        if (member->key && text_nearest(member->key, telling_keys))
            return true;
    return false;
}

static bool find_kind(struct sheet_reader *reader, const struct value *node,
                      struct workload *workload)
{
    const char *names[COUNT_OF(kinds) + 1] = {0};
    int index = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        names[i] = kinds[i]->name;
    if (!value_get(node, "operators") && !value_get(node, "class"))
        value_each(member, node)
            if (text_nearest(member->key, telling_keys) &&
                !text_equal(member->key, "workloads")) /* so it is misspelt */
                return document_unknown_key(reader->document, member, telling_keys);
    if ((!value_get(node, "operators") && !document_require(reader->document, node, "class")) ||
        !document_choice(reader->document, value_get(node, "class"), names, &index))
        return false;
    workload->kind = kinds[index];
    return true;
}

static bool takes(const struct workload_kind *kind, const char *key)
{
    return text_is_among(key, kind->common_keys);
}

/* The common keys that this class takes. What an option overrides has no default to list, and a
 * transformer's devices follow from its layout. */
static const struct sheet_field *common_fields(const struct analysis *analysis,
                                               const struct workload_kind *kind)
{
    static const char *const phases[] = {"train", "serve", NULL};
    const struct sheet_field all[] = {
        {FIELD(workload, devices), UNITS_COUNT,
         analysis->options->devices || kind == &triage_transformer ? NULL : "1", .is_whole = true},
        {FIELD(workload, busy), UNITS_FRACTION},
        {FIELD(workload, batch), UNITS_COUNT, analysis->options->batch ? NULL : "1",
         .is_whole = true},
        {FIELD(workload, phase), .fallback = "train", .choices = phases},
        {FIELD(workload, rate), UNITS_RATE}};
    enum { ALWAYS_TAKEN = 2 };
    struct sheet_field *taken = arena_array(analysis->arena, struct sheet_field, COUNT_OF(all) + 1);
    for (size_t i = 0, count = 0; i < COUNT_OF(all); i++)
        if (i < ALWAYS_TAKEN || takes(kind, all[i].key))
            taken[count++] = all[i];
    return taken;
}

static bool read_keys(struct sheet_reader *reader, const struct value *node,
                      struct workload *workload, void *details)
{
    static const char *const shared_keys[] = {"class", "name", "dtype", NULL};
    struct arena *arena = reader->analysis->arena;
    const struct sheet_field *tables[] = {common_fields(reader->analysis, workload->kind),
                                          workload->kind->fields};
    const char *const *lists[] = {shared_keys, workload->kind->other_keys};
    ARRAY(const char *) known = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const char *const *key = lists[i]; *key; key++)
            array_push(arena, &known, *key);
        for (const struct sheet_field *field = tables[i]; field->key; field++)
            array_push(arena, &known, field->key);
    }
    if (workload->kind == &triage_transformer)
        for (const char **key = triage_options_keys(arena); *key; key++)
            array_push(arena, &known, *key);
    if (node == reader->document->root)
        array_push(arena, &known, "hardware");
    array_push(arena, &known, NULL);
    return document_keys(reader->document, node, known.items) &&
           triage_sheet_fields(reader, node, tables[0], known.items, workload) &&
           triage_sheet_fields(reader, node, tables[1], known.items, details);
}

static bool read_type(struct sheet_reader *reader, const struct value *node,
                      struct workload *workload)
{
    struct analysis *analysis = reader->analysis;
    const char *name =
        analysis->options->dtype ? analysis->options->dtype : workload->kind->default_type;
    if (!analysis->options->dtype && !triage_sheet_type(reader, node, &workload->type))
        return false;
    if (workload->type)
        return true;
    workload->type = triage_type_default(analysis->hardware);
    if (!triage_type_parse(name, NOWHERE, &workload->type, analysis->error))
        return false;
    /* A transformer lists its own. */
    if (!analysis->options->dtype && workload->kind != &triage_transformer)
        triage_sheet_assume(reader, "dtype", workload->type->name);
    return triage_type_check(workload->type, analysis->hardware, NOWHERE, analysis->error);
}

static bool read_workload(struct sheet_reader *reader, const struct value *node,
                          struct workload *workload)
{
    struct analysis *analysis = reader->analysis;
    const makespan_triage_options *options = analysis->options;
    reader->assumed.count = 0;
    if (!document_mapping(reader->document, node) || !find_kind(reader, node, workload))
        return false;
    void *details = arena_allocate(analysis->arena, 1, workload->kind->details_size);
    *workload = (struct workload){workload->kind, workload->kind->name, .batch = 1, .busy = 1,
                                  .details = details};
    if (!read_keys(reader, node, workload, details) || !read_type(reader, node, workload) ||
        !triage_sheet_name(reader, node, &workload->name))
        return false;
    if (workload->devices > MOST_DEVICES)
        return document_fail(reader->document, value_get(node, "devices"),
                             "there may be at most %d devices", MOST_DEVICES);
    if (workload->rate > 0 && takes(workload->kind, "phase") && workload->phase != PHASE_SERVE)
        return document_fail(reader->document, value_get(node, "rate"),
                             "'rate' needs 'phase: serve'");
    if ((options->batch || options->sweep == MAKESPAN_SWEEP_BATCH) &&
        !takes(workload->kind, "batch"))
        return document_fail(reader->document, node, "a %s has no batch", workload->kind->name);
    workload->devices = options->devices ? options->devices : workload->devices;
    workload->batch = options->batch ? options->batch : workload->batch;
    if (!workload->kind->read(reader, node, workload, details))
        return false;
    if (!(triage_workload_price(workload, analysis->hardware).seconds > 0))
        return document_fail(reader->document, node, "this workload does no work");
    array_push(analysis->arena, &reader->assumed, NULL);
    if (reader->assumed.items[0])
        verdict_assume(analysis->verdict, "%s: %s", workload->name,
                       text_join(analysis->arena, reader->assumed.items, ", "));
    return true;
}

static bool report_chosen(struct sheet_reader *reader, const struct value *list)
{
    struct analysis *analysis = reader->analysis;
    const char **names = arena_array(analysis->arena, const char *, value_count(list) + 1),
               **next = names;
    value_each(node, list) {
        struct workload workload;
        if (!document_mapping(reader->document, node) || !find_kind(reader, node, &workload))
            return false;
        *next = workload.kind->name;
        if (!document_text(reader->document, value_get(node, "name"), next))
            return false;
        if (!text_equal(*next++, analysis->options->workload))
            continue;
        if (!read_workload(reader, node, &workload))
            return false;
        triage_workload_report(analysis, &workload);
        return true;
    }
    document_error(reader->document, list, "no workload is named '%s'",
                   analysis->options->workload);
    error_suggest(analysis->error, analysis->options->workload, names);
    return false;
}

static bool report_several(struct sheet_reader *reader, const struct value *list)
{
    static const char *const keys[] = {"name", "hardware", "cluster", "workloads", NULL};
    struct analysis *analysis = reader->analysis;
    const makespan_triage_options *options = analysis->options;
    const struct value *root = reader->document->root;
    if (!document_keys(reader->document, root, keys) || !document_list(reader->document, list))
        return false;
    if (value_count(list) < 1 || value_count(list) > MOST_WORKLOADS)
        return document_fail(reader->document, list, "a sheet has from 1 to %d workloads",
                             MOST_WORKLOADS);
    if (options->workload)
        return report_chosen(reader, list);
    if (options->devices || options->batch || options->sweep || options->measured_mfu ||
        options->measured_seconds)
        return fail(
            analysis->error,
            "with several workloads, --devices, --batch, --sweep and --measured need --workload");
    struct workload *workloads = arena_array(analysis->arena, struct workload, value_count(list));
    struct diagnosis *diagnoses = arena_array(analysis->arena, struct diagnosis, value_count(list));
    for (size_t i = 0; i < value_count(list); i++) {
        if (!read_workload(reader, value_at(list, i), &workloads[i]))
            return false;
        diagnoses[i] = triage_workload_diagnose(analysis, &workloads[i]);
    }
    return triage_report_sharing(reader, value_get(root, "cluster"), workloads, diagnoses,
                                 value_count(list));
}

bool triage_sheet(struct analysis *analysis, const struct document *document)
{
    struct sheet_reader reader = {analysis, document};
    const struct value *list = value_get(document->root, "workloads");
    const char *hardware = NULL;
    struct workload workload;
    if (!document_text(document, value_get(document->root, "hardware"), &hardware))
        return false;
    if (hardware && strpbrk(hardware, "./"))
        hardware = file_beside(analysis->arena, analysis->path, hardware);
    if (!triage_choose_hardware(analysis, hardware ? hardware : DEFAULT_HARDWARE,
                                hardware ? NULL : "none was given"))
        return triage_sheet_blame(&reader, value_get(document->root, "hardware"));
    if (list)
        return report_several(&reader, list);
    if (analysis->options->workload)
        return fail(analysis->error, "--workload is for a sheet with a list of 'workloads'");
    if (!read_workload(&reader, document->root, &workload))
        return false;
    triage_workload_report(analysis, &workload);
    return true;
}

/* The entry to triage: the table of readers, and finding the one for a file or a folder. */
#include "base/file.h"
#include "base/guard.h"
#include "base/text.h"
#include "triage/native.h"
#include "triage/onnx/onnx.h"
#include "triage/sheet/sheet.h"
#include "triage/trace/report.h"
#include "triage/transformer/report.h"

#include <unistd.h>

#define LARGEST_FLOW_SHEET MEBIBYTE

/* It opens with its IR version, which is field 1 of a protocol buffer. */
static bool is_onnx(const struct file_head *head)
{
    return triage_head_starts_with(head, "\x08");
}

static bool is_gguf(const struct file_head *head)
{
    return triage_head_starts_with(head, "GGUF");
}

static bool has_events(const struct value *root)
{
    return value_get(root, "traceEvents");
}

static bool is_report(const struct value *root)
{
    return value_get(root, "format_version") && value_get(root, "command");
}

static bool is_config(const struct value *root)
{
    return value_get(root, "model_type") || value_get(root, "architectures");
}

#ifndef MAKESPAN_WITH_ONNX
bool triage_onnx(struct analysis *analysis)
{
    error_set(analysis->error, MAKESPAN_BAD_INPUT, (struct place){analysis->path},
              "this build cannot read ONNX models");
    error_hint(analysis->error, "install libprotobuf-c-dev, protobuf-c-compiler and libonnx-dev, "
                                "and build with -DMAKESPAN_WITH_ONNX=ON");
    return false;
}
#endif

/* A format is told by the start of its file or, for JSON and YAML, by the keys at its root. It is
 * read either from the file or from that document. */
static const struct reader {
    const char *format, *description, *mark;
    unsigned input;
    bool (*has_signature)(const struct file_head *head);
    bool (*has_keys)(const struct value *root);
    bool (*read_file)(struct analysis *analysis);
    bool (*read_document)(struct analysis *analysis, const struct document *document);
} readers[] = {
    {"onnx", "an ONNX model", NULL, FOR_ONNX, is_onnx, NULL, triage_onnx},
    {"gguf", "a GGUF model", NULL, FOR_CONFIG, is_gguf, NULL, triage_gguf},
    {"nsight", "an export of Nsight Systems", NULL, FOR_TRACE, triage_is_nsight, NULL,
     triage_trace},
    {"trace", "a profiler trace", "'traceEvents'", FOR_TRACE, triage_is_trace, has_events,
     triage_trace},
    {"profile", "a profile report", "'format_version'", FOR_PROFILE, NULL, is_report, NULL,
     triage_native},
    {"config", "a model config", "'model_type'", FOR_CONFIG, NULL, is_config, NULL, triage_config},
    {"sheet", "a workload sheet", "'class', 'operators' or 'workloads'", FOR_SHEET, NULL,
     triage_is_sheet, NULL, triage_sheet},
};

static const char *list_readers(struct arena *arena)
{
    struct text list = {arena};
    table_each(reader, readers) {
        text_format(&list, "%s%s", list.length ? "; " : "--format takes ", reader->format);
        if (reader->mark)
            text_format(&list, ", which has %s", reader->mark);
    }
    return text_string(&list);
}

static const struct reader *reader_named(const char *format)
{
    table_each(reader, readers)
        if (text_equal_any_case(format, reader->format))
            return reader;
    return NULL;
}

/* A sheet in YAML's flow style opens with a bracket, as JSON does. */
static bool read_document(struct document *document, const char *path)
{
    if (document_read(document, path, LARGEST_DOCUMENT))
        return true;
    makespan_error ignored;
    struct document yaml = {document->arena, &ignored, SYNTAX_YAML};
    if (document->syntax != SYNTAX_JSON || strlen(document->text) > LARGEST_FLOW_SHEET ||
        !document_parse(&yaml, path, document->text) || !triage_is_sheet(yaml.root))
        return false;
    document->root = yaml.root;
    *document->error = (makespan_error){0};
    return true;
}

static bool begin(struct analysis *analysis, const struct reader *reader)
{
    verdict_set_text(analysis->verdict, "kind", reader->format);
    return triage_options_suit_input(analysis->options, reader->input, reader->description,
                                     (struct place){analysis->path}, analysis->error);
}

/* `reader` is NULL unless the user chose one. */
static bool triage_file(struct analysis *analysis, const struct reader *reader)
{
    struct file_head *head = arena_new(analysis->arena, struct file_head);
    struct document document = {analysis->arena, analysis->error};
    if (!triage_head_read(analysis->path, head, analysis->error))
        return false;
    bool is_piped = file_is_standard_input(analysis->path);
    if (reader && !reader->has_keys && is_piped)
        return fail(analysis->error, "%s must be a file, not standard input", reader->description);
    if (!reader && text_ends_with(analysis->path, ".nsys-rep"))
        return fail_at(analysis->error, (struct place){analysis->path},
                       "export it first: nsys export --type sqlite");
    table_each(each, readers)
        if (!reader && each->has_signature && each->has_signature(head))
            reader = each;
    if ((!reader || reader->read_document) && !read_document(&document, analysis->path)) {
        if (!reader && memchr(head->bytes, '\0', head->length))
            error_hint(analysis->error, "%s", list_readers(analysis->arena));
        else if (!reader && is_piped && !analysis->error->line)
            error_hint(analysis->error, "for a gzipped trace, give --format trace");
        return false;
    }
    table_each(each, readers)
        if (!reader && each->has_keys && each->has_keys(document.root))
            reader = each;
    if (!reader) {
        document_error(&document, document.root, "this is in no format that triage reads");
        error_hint(analysis->error, "%s", list_readers(analysis->arena));
        return false;
    }
    if (reader->read_file && document.root && head->length == 0)
        return fail(analysis->error, "to read %s from a pipe, give --format %s",
                    reader->description, reader->format);
    return begin(analysis, reader) &&
           (reader->read_file ? reader->read_file(analysis)
                              : reader->read_document(analysis, &document));
}

/* A folder holds a model, or a trace for each rank. */
static bool triage_folder(struct analysis *analysis, const struct reader *reader)
{
    const char *config = triage_path_within(analysis->arena, analysis->path, "config.json");
    if ((reader && reader->input != FOR_CONFIG) || access(config, F_OK) != 0)
        return begin(analysis, reader_named("trace")) && triage_trace(analysis);
    analysis->path = config;
    return triage_file(analysis, reader);
}

static bool triage_path(struct analysis *analysis)
{
    const char *format = analysis->options->format;
    const struct reader *reader = format ? reader_named(format) : NULL;
    if (format && !reader) {
        error_set(analysis->error, MAKESPAN_BAD_INPUT, NOWHERE, "there is no format '%s'", format);
        error_hint(analysis->error, "%s", list_readers(analysis->arena));
        return false;
    }
    return (triage_is_folder(analysis->path) ? triage_folder : triage_file)(analysis, reader);
}

makespan_verdict *makespan_triage(const char *path, const makespan_triage_options *options,
                                  makespan_error *error)
{
    GUARD(error, NULL);
    static const makespan_triage_options defaults;
    options = options ? options : &defaults;
    if (!triage_options_check(options, error))
        return NULL;
    struct analysis analysis = {
        arena_create(), verdict_create("triage", path), error, path, options, options->hardware};
    bool is_done = triage_path(&analysis);
    makespan_hardware_free(analysis.own_hardware);
    arena_destroy(analysis.arena);
    if (is_done)
        return analysis.verdict;
    makespan_verdict_free(analysis.verdict);
    return NULL;
}

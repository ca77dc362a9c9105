/* From a config to a model: finding its family and its class, and the parts of a nested one. */
#include "base/embedded.h"
#include "triage/model/body.h"

#include <unistd.h>

extern const struct embedded_file triage_model_files[];

struct reader {
    struct analysis *analysis;
    const struct document *document;
    const struct value *families;
    const struct value *class; /* the first of `architectures`, or NULL */
    bool is_estimate;          /* a name in it is not known */
};

/* What follows the family in a class name, as "ForCausalLM" does in "LlamaForCausalLM". */
static const char *head_of(const struct value *family, const char *class)
{
    static const char *const starts[] = {"For", "Model", "LMHead", "WithLMHead", "Encoder"};
    value_each(prefix, value_get(family, "classes"))
        table_each(start, starts)
            if (text_starts_with_any_case(class, prefix->text) &&
                text_starts_with(class + strlen(prefix->text), *start))
                return class + strlen(prefix->text);
    return NULL;
}

static const char *name_of(const struct reader *reader, const struct value *config)
{
    return arena_format(reader->analysis->arena, "%.100s%s(model_type '%.100s')",
                        reader->class ? reader->class->text : "", reader->class ? " " : "",
                        value_text(config, "model_type"));
}

static bool refuse_architecture(const struct reader *reader, const struct value *config,
                                const char *reason)
{
    const struct value *type = value_get(config, "model_type");
    document_error(reader->document,
                   reader->class ? reader->class
                   : type        ? type
                                 : config,
                   "the architecture %s is not known%s", name_of(reader, config), reason);
    error_hint(reader->document->error, "describe it in a workload sheet, as a list of operators");
    return false;
}

/* NULL unless it is of this kind. */
static const struct value *family_named(const struct reader *reader, const char *name,
                                        const char *kind)
{
    const struct value *family = value_get(reader->families, name);
    return text_equal(value_text(family, "kind"), kind) ? family : NULL;
}

static const struct value *family_of_class(const struct reader *reader)
{
    value_each(family, reader->families)
        if (reader->class && head_of(family, reader->class->text))
            return family;
    return NULL;
}

static struct config open_config(const struct reader *reader, const struct value *node,
                                 const struct value *family, struct config *outer)
{
    return (struct config){reader->analysis,
                           reader->document,
                           node,
                           family,
                           value_get(reader->families, "common"),
                           outer,
                           {reader->analysis->arena}};
}

/* Under a name that is not known, a key that is not understood may change anything. */
static bool read_body(struct reader *reader, struct config *config, const char *head,
                      struct model *model)
{
    const struct value *top = config->outer ? config->outer->node : config->node;
    bool has_head = triage_body_read(config, head, model);
    makespan_error *error = reader->document->error;
    if (config->failed && reader->is_estimate)
        return refuse_architecture(reader, top,
                                   arena_format(reader->analysis->arena, ": %s", error->message));
    if (config->failed)
        return false;
    if (!has_head)
        return refuse_architecture(reader, top, "");
    const char *unread = reader->is_estimate || triage_config_trait(config, "checks_keys")
                             ? triage_config_unread_keys(config)
                             : "";
    if (*unread)
        return refuse_architecture(
            reader, top, arena_format(reader->analysis->arena, ", nor are its keys %s", unread));
    return triage_config_finish(config);
}

/* The family of a wrapper's "text" or "vision" part. */
static const struct value *part_family(const struct reader *reader, const struct config *outer,
                                       const struct value *part, const char *role)
{
    const char *type = value_text(part, "model_type");
    if (!*type || part == outer->node || value_get(outer->family, "fixed_parts"))
        type = triage_config_trait_text(outer, role);
    return family_named(reader, type, text_equal(role, "vision") ? "tower" : "");
}

static void warn_of_tower(const struct reader *reader, const char *what)
{
    verdict_finding(reader->analysis->verdict, SEVERITY_WARNING, "uncounted-tower", NOWHERE, NULL,
                    "the %s tower of this model is not counted, so it needs somewhat more memory",
                    what);
}

static bool read_wrapper(struct reader *reader, struct config *outer, const char *head,
                         struct model *model)
{
    const struct value *text = triage_config_find(outer, "text_config");
    const struct value *vision = triage_config_find(outer, "vision_config");
    if (!text && triage_config_find(outer, "hidden_size"))
        text = outer->node;
    if (!text)
        return document_fail(reader->document, outer->node,
                             "a %s model cannot be counted without its 'text_config'",
                             model->family);
    if (!document_mapping(reader->document, text) || !document_mapping(reader->document, vision))
        return false;
    struct config body = open_config(reader, text, part_family(reader, outer, text, "text"), outer);
    struct config tower =
        open_config(reader, vision, part_family(reader, outer, vision, "vision"), outer);
    if (!body.family) {
        body.family = value_get(reader->families, "unknown");
        reader->is_estimate = true;
    }
    if (!read_body(reader, &body, head, model))
        return false;
    if (value_count(value_get(outer->node, "audio_config")))
        warn_of_tower(reader, "audio");
    if (!tower.family || !value_get(outer->family, "vision") || (!vision && text == outer->node)) {
        warn_of_tower(reader, "vision");
        return true;
    }
    model->parameters += triage_tower_parameters(&tower, model->stack.hidden);
    verdict_assume(reader->analysis->verdict, "the vision tower takes memory, but no image is run");
    return triage_config_finish(&tower);
}

/* Sizes that sit one level down would otherwise all be replaced by defaults. */
static const struct value *nested_sizes(struct config *config)
{
    if (value_count(value_get(config->node, "vision_config")))
        return value_get(config->node, "vision_config");
    if (!triage_config_find(config, "hidden_size"))
        value_each(member, config->node)
            if (value_get(member, "hidden_size") || value_get(member, "num_hidden_layers"))
                return member;
    return NULL;
}

static bool read_plain(struct reader *reader, struct config *config, const char *head,
                       struct model *model)
{
    const struct value *nested = nested_sizes(config);
    if (nested)
        return document_fail(reader->document, nested,
                             "a %s model has no nested '%s', so this architecture is not known",
                             model->family, nested->key);
    if (triage_config_trait(config, "uncounted_tower"))
        warn_of_tower(reader, "vision");
    return read_body(reader, config, head, model);
}

static bool read_family(struct reader *reader, const struct value *node, struct model *model)
{
    const struct value *classes = value_get(node, "architectures");
    const char *class = NULL, *type = value_text(node, "model_type");
    if (!document_mapping(reader->document, node) || !document_list(reader->document, classes) ||
        !document_text(reader->document, value_first(classes), &class))
        return false;
    reader->class = class ? value_first(classes) : NULL;
    const struct value *named = value_get(reader->families, type);
    const struct value *family = named ? named : family_of_class(reader);
    const char *head = class ? head_of(family, class) : NULL;
    struct config config = open_config(reader, node, family, NULL);
    model->family =
        family ? family->key : triage_shown_name(reader->analysis, *type || !class ? type : class);
    bool is_unknown = !value_get(family, "classes") || (class && !head);
    reader->is_estimate = is_unknown || (*type && !named);
    if (is_unknown) {
        bool wraps = triage_config_find(&config, "text_config");
        config.family = value_get(reader->families, wraps ? "unknown_wrapper" : "unknown");
        head = class ? strstr(class, "For") : NULL;
        if (class && !head && !wraps)
            head = text_ends_with(class, "LMHeadModel") ? "LMHeadModel" : "Model";
    }
    bool is_wrapper = triage_config_trait_is(&config, "kind", "wrapper");
    if (!(is_wrapper ? read_wrapper : read_plain)(reader, &config, head, model))
        return false;
    if (reader->is_estimate)
        verdict_finding(reader->analysis->verdict, SEVERITY_WARNING, "unknown-family", NOWHERE,
                        NULL,
                        "the architecture %s is not known, so it is estimated from its keys; check "
                        "the count of parameters",
                        name_of(reader, node));
    return !is_wrapper || triage_config_finish(&config);
}

/* That of the most weights, among those that are quantised. */
static struct storage main_storage(const struct stack *stack)
{
    struct storage storage = {0};
    double most = 0;
    array_each(block, &stack->blocks) {
        matrix_each(matrix, block) {
            double weights = block->count * triage_matrix_weights(block, matrix);
            if (matrix->storage.type && weights > most) {
                most = weights;
                storage = matrix->storage;
            }
        }
    }
    return storage;
}

bool triage_model_read(struct analysis *analysis, const struct document *document,
                       const struct value *config, struct model *model)
{
    struct document families = {analysis->arena, analysis->error};
    if (!document_parse(&families, triage_model_files[0].name, triage_model_files[0].text))
        return false;
    struct reader reader = {analysis, document, families.root};
    *model =
        (struct model){.prefers_fp16 = text_equal(value_text(config, "torch_dtype"), "float16") ||
                                       text_equal(value_text(config, "dtype"), "float16")};
    if (!read_family(&reader, config, model))
        return false;
    if (model->parameters > LARGEST_EXACT_INTEGER)
        return document_fail(document, config, "this model has too many parameters to count");
    model->main_storage = main_storage(&model->stack);
    if (text_equal(basename(document->file), "config.json"))
        triage_safetensors_read(analysis, document->file, model);
    return true;
}

bool triage_model_load(struct analysis *analysis, const char *path, struct model *model)
{
    struct document config = {analysis->arena, analysis->error};
    const char *within = arena_format(analysis->arena, "%s/config.json", path);
    return document_read(&config, access(within, F_OK) == 0 ? within : path, LARGEST_DOCUMENT) &&
           triage_model_read(analysis, &config, config.root, model);
}

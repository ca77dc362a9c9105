/* How a checkpoint is quantised. Its `torch_dtype` does not say: an FP8 one still has "bfloat16".
 */
#include "triage/model/config.h"

#include "base/c_locale.h"

#include <stdlib.h>
#include <string.h>

enum { SCALE_BITS = 16, USUAL_GROUP = 128 };

static const char *scalar_at(const struct node *mapping, const char *key)
{
    const struct node *node = node_get(mapping, key);
    bool is_scalar = node && node->kind != NODE_NULL && node->kind < NODE_LIST;
    return is_scalar ? node->text : "";
}

/* Integers with a scale, and an offset of their own width, for each group. */
static const struct number_type *integers(struct arena *arena, double bits, const char *group_text)
{
    double group = *group_text ? c_strtod(group_text, NULL) : USUAL_GROUP;
    if (!(bits >= 1 && bits <= 8))
        return NULL;
    if (bits == 8 && !(group >= 1))
        return triage_type("int8");
    struct number_type *type = arena_new(arena, struct number_type);
    *type = (struct number_type){arena_format(arena, "int%g", bits),
                                 bits + (group >= 1 ? (SCALE_BITS + bits) / group : 0), RATE_INT8,
                                 true};
    return type;
}

static void read_groups(struct arena *arena, const struct node *settings,
                        struct quantisation *result)
{
    const struct node *group = node_next(node_get(settings, "config_groups"), NULL);
    const struct node *weights = node_get(group, "weights");
    double bits = c_strtod(scalar_at(weights, "num_bits"), NULL);
    const char *size = scalar_at(weights, "group_size");
    if (text_equal(scalar_at(weights, "type"), "float"))
        result->type = bits == 8 ? triage_type("fp8") : bits == 4 ? triage_type("fp4") : NULL;
    else
        result->type = integers(arena, bits, *size ? size : "0");
    result->narrow_arithmetic = *scalar_at(node_get(group, "input_activations"), "num_bits");
}

static bool spares_attention(const struct node *settings)
{
    static const char *const lists[] = {"modules_to_not_convert", "ignore", "exclude_modules"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        node_each(module, node_get(settings, lists[i]))
            if (module->kind == NODE_TEXT && strstr(module->text, "self_attn") &&
                strchr(module->text, '*') && !strpbrk(module->text, "0123456789"))
                return true;
    return false;
}

bool triage_config_read_quantisation(const struct document *document, const struct node *config,
                                     struct quantisation *quantisation)
{
    const struct node *settings = node_get(config, "quantization_config");
    if (!settings || settings->kind == NODE_NULL)
        return true;
    if (!document_mapping(document, settings))
        return false;
    const char *method = scalar_at(settings, "quant_method");
    const char *algorithm = scalar_at(settings, "quant_algo");
    const char *bits = scalar_at(settings, node_get(settings, "w_bit") ? "w_bit" : "bits");
    struct quantisation result = {.experts_only = spares_attention(settings)};
    if (node_get(settings, "config_groups")) {
        read_groups(document->arena, settings, &result);
    } else if (strstr(method, "fp8") || triage_type_find(algorithm)) {
        result.type = triage_type(strstr(method, "fp8") ? "fp8" : algorithm);
        result.narrow_arithmetic = true;
    } else if (text_equal(method, "mxfp4")) {
        result.type = triage_type("mxfp4");
        result.experts_only = true;
    } else if (text_equal(scalar_at(settings, "load_in_4bit"), "true")) {
        result.type = triage_type("int4");
    } else if (text_equal(scalar_at(settings, "load_in_8bit"), "true")) {
        result.type = triage_type("int8");
    } else {
        result.type =
            integers(document->arena, c_strtod(bits, NULL), scalar_at(settings, "group_size"));
    }
    result.unknown_method = result.type ? NULL : method;
    *quantisation = result;
    return true;
}

/* What each layer of a model is. Configs say that in many ways: by a list, a pattern of letters, a
 * period, or the numbers of the layers. Each way here starts from the one before and overrides it.
 */
#include "triage/model/layers.h"

#include <math.h>

enum { MOST_LAYERS = 10000, MOST_MLP_RATIO = 10000, LONGEST_TYPE_SHOWN = 100 };
/* DeepSeek-V4's two rates of compression. The lighter one also chooses its keys. */
enum { LIGHT_COMPRESSION = 4, HEAVY_COMPRESSION = 128 };
/* Nemotron-NAS rounds the width of an MLP up to a multiple of this. */
enum { WIDTH_STEP = 256 };

/* The words of `layer_types`, and the letters of `hybrid_override_pattern`. */
static const struct layer_type {
    const char *name;
    char letter;
    enum mixer mixer;
    enum feed feed;
    double compression;
} layer_types[] = {
    {"full_attention", '*', MIXER_FULL},
    {"attention", 0, MIXER_FULL},
    {"deepseek_sparse_attention", 0, MIXER_FULL},
    {"sliding_attention", 0, MIXER_SLIDING},
    {"chunked_attention", 0, MIXER_CHUNKED},
    {"compressed_sparse_attention", 0, MIXER_SLIDING, .compression = LIGHT_COMPRESSION},
    {"heavily_compressed_attention", 0, MIXER_SLIDING, .compression = HEAVY_COMPRESSION},
    {"linear_attention", 0, MIXER_RECURRENT},
    {"mamba", 'M', MIXER_RECURRENT},
    {"mlp", '-', MIXER_NONE, FEED_DENSE},
    {"moe", 'E', MIXER_NONE, FEED_EXPERTS},
};

/* The first item of a list with one for each layer, or NULL where the config has no such list. */
static const struct value *first_of_all(struct config *config, const char *key, size_t count)
{
    const struct value *list = triage_config_find(config, key);
    if (list && (list->kind != VALUE_LIST || value_count(list) < count))
        triage_config_refuse(config, list, "'%s' must list all %zu layers", list->key, count);
    return config->failed ? NULL : value_first(list);
}

static const char *word_of(const struct value *item)
{
    return item->kind == VALUE_TEXT ? item->text : "?";
}

/* Whether each layer's number is in a list, or NULL where the config has no such list. */
static const bool *numbered(struct config *config, const char *key, size_t count, int first)
{
    const struct value *list = triage_config_find(config, key);
    bool *is_listed = list ? arena_array(config->analysis->arena, bool, count) : NULL;
    if (list && list->kind != VALUE_LIST)
        triage_config_refuse(config, list, "'%s' must be a list of layers' numbers", list->key);
    value_each(item, list) {
        double layer = value_as_number(item) - first;
        if (is_listed && layer >= 0 && layer < count)
            is_listed[(size_t)layer] = true;
    }
    return is_listed;
}

static void place_windows(struct config *config, struct layers layers)
{
    const char *rule = triage_config_trait_text(config, "windows");
    enum mixer windowed = triage_config_trait(config, "chunked") ? MIXER_CHUNKED : MIXER_SLIDING;
    bool is_off = triage_config_find(config, "use_sliding_window") || text_equal(rule, "upper") ||
                          text_equal(rule, "lower")
                      ? !triage_config_flag(config, "use_sliding_window")
                      : !*rule;
    if (is_off || triage_config_find(config, "layer_types"))
        return;
    double period = triage_config_count(config, "sliding_window_pattern", 0);
    double edge = triage_config_count(config, "max_window_layers", 0);
    for (size_t i = 0; i < layers.count; i++) {
        bool slides = text_equal(rule, "lower") ? i < edge && i % 2 == 0
                      : period                  ? fmod(i + 1, period) != 0
                                                : i >= edge;
        layers.items[i].mixer = slides ? windowed : MIXER_FULL;
    }
    if (triage_config_trait(config, "first_layer_is_full"))
        layers.items[0].mixer = MIXER_FULL;
    const struct value *item = first_of_all(config, "hybrid_layer_pattern", layers.count);
    for (size_t i = 0; item && i < layers.count; i++, item = item->next)
        layers.items[i].mixer = value_as_number(item) == 1 ? MIXER_SLIDING : MIXER_FULL;
}

static void place_recurrences(struct config *config, struct layers layers)
{
    if (!*triage_config_trait_text(config, "recurrence") ||
        (triage_config_trait(config, "checks_keys") &&
         !triage_config_find(config, "linear_num_value_heads")))
        return;
    double period = triage_config_count(config, "full_attention_interval", 0);
    double offset = triage_config_count(config, "attn_layer_offset", period - 1);
    const bool *attends = numbered(config, "attn_layer_indices", layers.count, 0);
    if (!attends)
        attends = numbered(config, "linear_attn_config.full_attn_layers", layers.count, 1);
    for (size_t i = 0; i < layers.count; i++)
        if (attends ? !attends[i] : !period || fmod(i, period) != offset)
            layers.items[i].mixer = MIXER_RECURRENT;
}

static void place_experts(struct config *config, struct layers layers)
{
    if (triage_config_count(config, "num_experts", 0) == 0 ||
        (triage_config_trait(config, "experts_beside_mlp") &&
         !triage_config_flag(config, "enable_moe_block")))
        return;
    const struct value *frequency = triage_config_find(config, "moe_layer_freq");
    const struct value *flag =
        value_count(frequency) ? first_of_all(config, "moe_layer_freq", layers.count) : NULL;
    const struct value *type = first_of_all(config, "mlp_layer_types", layers.count);
    double first = triage_config_count(config, "first_k_dense_replace", 0);
    double period = flag ? 1 : triage_config_count(config, "moe_layer_freq", 1);
    double offset = triage_config_count(config, "expert_layer_offset", 0);
    double step = triage_config_count(config, "decoder_sparse_step", 1);
    double hashed = triage_config_count(config, "num_hash_layers", 0);
    const bool *is_sparse = numbered(config, "moe_layers", layers.count, 0);
    const bool *is_dense = numbered(config, "mlp_only_layers", layers.count, 0);
    for (size_t i = 0; i < layers.count; i++) {
        bool has_experts = type        ? !text_equal(word_of(type), "dense")
                           : flag      ? value_as_number(flag) == 1
                           : is_sparse ? is_sparse[i]
                                       : i >= first && fmod(i, period) == offset &&
                                             fmod(i + 1, step) == 0 && !(is_dense && is_dense[i]);
        layers.items[i].feed = has_experts ? FEED_EXPERTS : FEED_DENSE;
        layers.items[i].routes_by_hash = type ? text_equal(word_of(type), "hash_moe") : i < hashed;
        type = type ? type->next : NULL;
        flag = flag ? flag->next : NULL;
    }
}

static void set_type(struct config *config, struct layer *layer, const struct value *node,
                     const char *name, char letter)
{
    table_each(type, layer_types) {
        if (letter ? letter != type->letter : !text_equal(name, type->name))
            continue;
        if (type->mixer == MIXER_RECURRENT && !*triage_config_trait_text(config, "recurrence"))
            break;
        layer->mixer = type->mixer;
        layer->compression = type->compression;
        if (type->feed || triage_config_trait(config, "one_block_a_layer"))
            layer->feed = type->feed;
        return;
    }
    triage_config_refuse(config, node, "layers of type '%.*s' are not known",
                         letter ? 1 : LONGEST_TYPE_SHOWN, name);
}

static void read_types(struct config *config, struct layers layers)
{
    const struct value *item = first_of_all(config, "layer_types", layers.count);
    const char *pattern = triage_config_text(config, "hybrid_override_pattern");
    const struct value *place = triage_config_find(config, "hybrid_override_pattern");
    for (size_t i = 0; !item && *pattern && i < layers.count; i++, pattern++)
        set_type(config, &layers.items[i], place, pattern, *pattern);
    for (size_t i = 0; item && i < layers.count; i++, item = item->next)
        set_type(config, &layers.items[i], item, word_of(item), 0);
    const bool *reads_image = numbered(config, "cross_attention_layers", layers.count, 0);
    for (size_t i = 0; reads_image && i < layers.count; i++)
        layers.items[i].mixer = reads_image[i] ? MIXER_IMAGE : layers.items[i].mixer;
    size_t borrowers = (size_t)triage_config_count(config, "num_kv_shared_layers", 0);
    for (size_t i = 0; i < layers.count; i++)
        layers.items[i].borrows_cache = i + borrowers >= layers.count;
}

static void place_compression(struct config *config, struct layers layers)
{
    const struct value *ratio = first_of_all(config, "compress_ratios", layers.count);
    bool is_listed = triage_config_find(config, "layer_types");
    for (size_t i = 0; i < layers.count; i++, ratio = ratio ? ratio->next : NULL) {
        struct layer *layer = &layers.items[i];
        if (!is_listed)
            layer->compression = ratio             ? fmax(0, value_as_number(ratio))
                                 : i >= 2 && i % 2 ? LIGHT_COMPRESSION
                                                   : HEAVY_COMPRESSION;
        layer->is_sparse = layer->has_indexer = layer->compression == LIGHT_COMPRESSION;
    }
}

/* A layer with no indexer of its own uses the keys that an earlier one chose. */
static void place_indexers(struct config *config, struct layers layers)
{
    const struct value *flag =
        first_of_all(config, "sparse_attention_config.sparse_attention_freq", layers.count);
    if (!flag && triage_config_count(config, "index_topk", 0) == 0)
        return;
    const struct value *type = first_of_all(config, "indexer_types", layers.count);
    double period = fmax(1, triage_config_count(config, "index_topk_freq", 1));
    double offset = triage_config_count(config, "index_skip_topk_offset", 2);
    for (size_t i = 0; i < layers.count; i++) {
        struct layer *layer = &layers.items[i];
        layer->is_sparse = !flag || value_as_number(flag) == 1;
        layer->has_indexer =
            layer->is_sparse &&
            (type ? text_equal(word_of(type), "full") : fmod(fmax(i - offset + 1, 0), period) == 0);
        type = type ? type->next : NULL;
        flag = flag ? flag->next : NULL;
    }
}

/* Nemotron-NAS gives each layer its own sizes, or leaves a half of it out. */
static void read_block_configs(struct config *config, struct layers layers)
{
    const struct value *item = first_of_all(config, "block_configs", layers.count);
    double hidden = triage_config_size(config, "hidden_size");
    for (size_t i = 0; item && i < layers.count; i++, item = item->next) {
        const struct value *attention = value_get(item, "attention"), *mlp = value_get(item, "ffn");
        struct layer *layer = &layers.items[i];
        double group = value_number(attention, "n_heads_in_group"),
               ratio = value_number(mlp, "ffn_mult");
        if (value_is_true(attention, "no_op"))
            layer->mixer = MIXER_NONE;
        else if (group >= 1)
            layer->kv_heads = ceil(triage_config_size(config, "num_attention_heads") / group);
        if (value_is_true(mlp, "no_op"))
            layer->feed = FEED_NONE;
        else if (ratio > 0 && ratio < MOST_MLP_RATIO)
            layer->mlp_width = ceil(floor(2 * ratio * hidden / 3) / WIDTH_STEP) * WIDTH_STEP;
        if ((layer->mixer && !layer->kv_heads) || (layer->feed && !layer->mlp_width) ||
            value_is_true(attention, "replace_with_linear") ||
            value_is_true(mlp, "replace_with_linear"))
            triage_config_refuse(config, item, "this kind of layer is not known");
    }
}

static double count_layers(struct config *config)
{
    double listed = (double)value_count(triage_config_find(config, "layer_types"));
    if (listed == 0)
        listed = (double)strlen(triage_config_text(config, "hybrid_override_pattern"));
    if (triage_config_trait(config, "one_block_a_layer") && listed) {
        triage_config_find(config, "num_hidden_layers"); /* so that it counts as read */
        return listed;
    }
    return triage_config_size(config, "num_hidden_layers");
}

struct layers triage_layers_read(struct config *config, double count)
{
    count = count ? count : count_layers(config);
    if (count > MOST_LAYERS)
        triage_config_refuse(config, triage_config_find(config, "num_hidden_layers"),
                             "a model may have at most %d layers", MOST_LAYERS);
    struct layers layers = {.count = config->failed ? 1 : (size_t)count};
    layers.items = arena_array(config->analysis->arena, struct layer, layers.count);
    for (size_t i = 0; i < layers.count; i++) {
        layers.items[i].mixer = MIXER_FULL;
        layers.items[i].feed =
            triage_config_trait(config, "one_block_a_layer") ? FEED_NONE : FEED_DENSE;
    }
    place_windows(config, layers);
    place_recurrences(config, layers);
    place_experts(config, layers);
    read_types(config, layers);
    if (triage_config_trait_is(config, "attention", "compressed"))
        place_compression(config, layers);
    else
        place_indexers(config, layers);
    read_block_configs(config, layers);
    return layers;
}

/* From layers to the blocks of a stack: MLPs and experts, and the norms around each part. Layers
 * that are alike are built once. */
#include "triage/model/layers.h"

#include <assert.h>
#include <math.h>

enum { USUAL_MLP_RATIO = 4, MOST_KINDS_OF_LAYER = 256 };

double triage_block_add(struct block *block, enum role role, enum split split, double inputs,
                        double outputs)
{
    assert(block->matrix_count < MOST_MATRICES);
    block->matrices[block->matrix_count++] = (struct matrix){role, split, inputs, outputs};
    return outputs;
}

double triage_block_join(struct block *block, enum role role, enum split split, double outputs)
{
    triage_block_add(block, role, split, block->matrices[block->matrix_count - 1].inputs, outputs);
    block->matrices[block->matrix_count - 1].joins_previous = true;
    return outputs;
}

static bool is_gated(struct config *config)
{
    if (!triage_config_trait_is(config, "gated", "by_activation"))
        return triage_config_trait(config, "gated");
    const char *activation = triage_config_text(config, "hidden_act");
    return strstr(activation, "silu") || strstr(activation, "glu") || strstr(activation, "swish") ||
           text_starts_with(activation, "gated");
}

/* Gives its biases. `up` is followed by its role for the way down. */
static double add_mlp(struct config *config, struct block *block, enum role up, double inputs,
                      double width)
{
    double biases = triage_block_add(block, up, SPLIT_OUTPUTS, inputs, width);
    if (is_gated(config))
        biases += triage_block_join(block, up, SPLIT_OUTPUTS, width);
    biases += triage_block_add(block, up + 1, SPLIT_INPUTS, width, inputs);
    return triage_config_trait(config, "mlp_bias") * biases;
}

static struct block dense_block(struct config *config, const struct layer *layer, double hidden)
{
    struct block block = {BLOCK_MLP};
    double width = layer->mlp_width;
    if (width == 0 && triage_config_trait(config, "checks_keys"))
        width = triage_config_size(config, "intermediate_size");
    if (width == 0)
        width = triage_config_count(config, "intermediate_size", 0);
    if (width == 0)
        width = triage_config_count(config, "mlp_ratio", USUAL_MLP_RATIO) * hidden;
    if (triage_config_trait(config, "mlp_width_counts_gate"))
        width = floor(width / 2);
    if (layer->borrows_cache && triage_config_flag(config, "use_double_wide_mlp"))
        width *= 2;
    block.vectors = add_mlp(config, &block, ROLE_UP, hidden, width);
    return block;
}

static double expert_width(struct config *config)
{
    double width = triage_config_count(config, "moe_intermediate_size", 0);
    return width ? width : triage_config_size(config, "intermediate_size");
}

/* Experts may work on a narrower copy of the hidden state. */
static struct block expert_block(struct config *config, const struct layer *layer, double hidden)
{
    struct block block = {BLOCK_EXPERTS, .experts = triage_config_size(config, "num_experts"),
                          .chosen_experts = triage_config_size(config, "num_experts_per_tok")};
    double latent = triage_config_count(config, "moe_latent_size", 0);
    if (block.chosen_experts > block.experts)
        triage_config_refuse(config, triage_config_find(config, "num_experts_per_tok"),
                             "a token cannot choose %.0f of %.0f experts", block.chosen_experts,
                             block.experts);
    triage_block_add(&block, ROLE_SMALL, SPLIT_NONE, hidden, block.experts);
    if (latent)
        triage_block_add(&block, ROLE_SMALL, SPLIT_NONE, hidden, latent);
    block.expert_vectors =
        add_mlp(config, &block, ROLE_EXPERT_UP, latent ? latent : hidden, expert_width(config));
    if (latent)
        triage_block_add(&block, ROLE_SMALL, SPLIT_NONE, latent, hidden);
    block.vectors =
        (triage_config_trait(config, "router_bias") && !layer->routes_by_hash) * block.experts;
    if (triage_config_trait(config, "experts_beside_mlp"))
        block.vectors += 4 * hidden + block.experts; /* three norms, and the router's scales */
    return block;
}

static struct block shared_block(struct config *config, double hidden)
{
    struct block block = {BLOCK_MLP};
    double count = triage_config_count(config, "n_shared_experts", 0);
    double width = triage_config_count(config, "shared_expert_intermediate_size",
                                       count ? count * expert_width(config) : 0);
    if (width)
        block.vectors = add_mlp(config, &block, ROLE_SHARED_UP, hidden, width) +
                        triage_config_trait(config, "shared_expert_gate") * hidden;
    return block;
}

/* Gemma 4's small models add an embedding of each layer's own. */
static struct block embedding_block(struct config *config, double hidden)
{
    struct block block = {BLOCK_MLP, .vectors = hidden};
    double width = triage_config_count(config, "hidden_size_per_layer_input", 0);
    if (width) {
        triage_block_add(&block, ROLE_SMALL, SPLIT_NONE, hidden, width);
        triage_block_add(&block, ROLE_SMALL, SPLIT_NONE, width, hidden);
    }
    return block;
}

/* With hyper-connections the residual has several streams, and each sublayer mixes them. */
static void make_sublayer(struct config *config, struct block *block, double hidden)
{
    enum { MIXING_SCALES = 3 };
    double streams = triage_config_count(config, "hc_mult", 0);
    block->is_sublayer = true;
    if (streams)
        block->vectors +=
            MIXING_SCALES + triage_block_add(block, ROLE_SMALL, SPLIT_NONE, streams * hidden,
                                             (2 + streams) * streams);
}

static double count_norms(struct config *config, const struct layer *layer)
{
    if (triage_config_trait(config, "falcon_block") &&
        triage_config_trait(config, "parallel_block"))
        return triage_config_count(config, "num_ln_in_parallel_attn",
                                   1 + triage_config_flag(config, "new_decoder_architecture"));
    double stated = value_number(config->family, "norms");
    return stated > 0 ? stated : !!layer->mixer + !!layer->feed + layer->reads_encoder;
}

static bool same_storage(struct storage left, struct storage right)
{
    return left.type == right.type && left.narrows_inputs == right.narrows_inputs;
}

static bool same_layer(const struct layer *left, const struct layer *right)
{
    for (int role = 0; role < ROLE_COUNT; role++)
        if (!same_storage(left->storage[role], right->storage[role]))
            return false;
    return left->mixer == right->mixer && left->feed == right->feed &&
           left->kv_heads == right->kv_heads && left->mlp_width == right->mlp_width &&
           left->compression == right->compression && left->is_sparse == right->is_sparse &&
           left->has_indexer == right->has_indexer && left->borrows_cache == right->borrows_cache &&
           left->routes_by_hash == right->routes_by_hash;
}

static void add_blocks(struct config *config, const struct layer *layer, double count,
                       struct stack *stack)
{
    enum { MIXER, CROSS, FEED, BESIDE, EMBEDDING, PLACES };
    struct block blocks[PLACES] = {0};
    double hidden = stack->hidden;
    struct layer own = *layer;
    own.reads_encoder = false;
    if (layer->mixer == MIXER_RECURRENT)
        triage_block_recurrence(config, &blocks[MIXER]);
    else if (layer->mixer)
        triage_block_attention(config, &own, &blocks[MIXER]);
    if (layer->reads_encoder)
        triage_block_attention(config, layer, &blocks[CROSS]);
    if (layer->feed == FEED_DENSE)
        blocks[FEED] = dense_block(config, layer, hidden);
    if (layer->feed == FEED_EXPERTS) {
        blocks[FEED] = expert_block(config, layer, hidden);
        blocks[BESIDE] = triage_config_trait(config, "experts_beside_mlp")
                             ? dense_block(config, layer, hidden)
                             : shared_block(config, hidden);
        stack->experts = blocks[FEED].experts;
    }
    blocks[EMBEDDING] = embedding_block(config, hidden);
    blocks[layer->mixer ? MIXER : FEED].vectors +=
        count_norms(config, layer) * triage_config_norm(config, hidden);
    table_each(block, blocks) {
        if (block->matrix_count == 0)
            continue;
        if (block < &blocks[FEED] ||
            (block == &blocks[FEED] && !triage_config_trait(config, "parallel_block")))
            make_sublayer(config, block, hidden);
        block->count = count;
        block->is_idle = layer->mixer == MIXER_IMAGE;
        for (size_t i = 0; i < block->matrix_count; i++)
            block->matrices[i].storage = layer->storage[block->matrices[i].role];
        array_push(config->analysis->arena, &stack->blocks, *block);
    }
}

void triage_layers_build(struct config *config, struct layers layers, struct stack *stack)
{
    const struct layer *kinds[MOST_KINDS_OF_LAYER];
    double counts[MOST_KINDS_OF_LAYER] = {0};
    size_t kind_count = 0;
    *stack = (struct stack){(double)layers.count, triage_config_size(config, "hidden_size")};
    for (const struct layer *layer = layers.items; layer < layers.items + layers.count; layer++) {
        size_t kind = 0;
        while (kind < kind_count && !same_layer(kinds[kind], layer))
            kind++;
        if (kind == MOST_KINDS_OF_LAYER) {
            triage_config_refuse(config, NULL, "a model may have at most %d kinds of layer",
                                 MOST_KINDS_OF_LAYER);
            return;
        }
        kind_count += kind == kind_count;
        kinds[kind] = layer;
        counts[kind]++;
    }
    for (size_t kind = 0; kind < kind_count; kind++)
        add_blocks(config, kinds[kind], counts[kind], stack);
    if (stack->blocks.count == 0)
        triage_config_refuse(config, NULL, "the layers of this model do nothing");
}

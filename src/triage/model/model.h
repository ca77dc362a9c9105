/* A transformer's shape, as its Hugging Face config describes it. Sizes are whole numbers, kept as
 * doubles because nearly every use is arithmetic; counts stay exact up to 2^53. */
#ifndef TRIAGE_MODEL_MODEL_H
#define TRIAGE_MODEL_MODEL_H

#include "triage/inquiry.h"
#include "triage/number_type.h"

/* A run of layers, each with attention and then a dense MLP or experts. */
struct stack {
    double layers, hidden;
    double heads, kv_heads, key_size, value_size; /* the sizes are of one head */
    double window, window_layers;
    /* Latent attention keeps `latent + rotary` numbers a token, for all heads. */
    double latent, query_latent, rotary;
    double mlp_width;
    double expert_layers, experts, chosen_experts, expert_width, shared_width;
    bool chunked;        /* a window starts afresh every `window` tokens, and does not slide */
    bool gated;          /* three matrices in an MLP, not two */
    bool causal;         /* and so it keeps a KV cache */
    bool reads_encoder;  /* through a second attention in each layer */
    bool parallel_block; /* attention and MLP side by side, which halves the collectives */
};

/* How the checkpoint stores its matrices. `type` is NULL where it is not quantised. */
struct quantisation {
    const char *unknown_method;
    const struct number_type *type;
    bool narrow_arithmetic; /* activations too, so products run in `type` */
    bool experts_only;
};

struct model {
    const char *family;
    struct stack stack;
    struct stack encoder; /* in front of `stack`; most have no layers here */
    double vocabulary;
    double outputs;                      /* the width of the head; 0 for none */
    bool pools;                          /* the head sees one token of each sequence */
    bool tied;                           /* the head is the token table */
    double longest;                      /* sequence that it was made for; 0 where not known */
    double image_tokens, patch_size;     /* of a vision model; the patch is in numbers */
    double parameters, tower_parameters; /* the first includes the second */
    double expert_parameters;            /* of one expert */
    bool prefers_fp16;
    struct quantisation quantisation;
};

/* Reads the mapping `config`, and lists each default that it took as an assumption. */
bool triage_model_read(struct inquiry *inquiry, const struct document *document,
                       const struct node *config, struct model *model);

/* Matrix elements in one layer's attention, and in one MLP or expert of some width. */
double triage_attention_weights(const struct stack *stack);
double triage_mlp_weights(const struct stack *stack, double width);
/* Those of all routed experts, and all those in layers that a token is multiplied by. */
double triage_expert_weights(const struct stack *stack);
double triage_active_weights(const struct stack *stack);

/* The total, less the experts that a token does not choose. */
double triage_active_parameters(const struct model *model);

/* Numbers that one layer caches for one token, on each of `devices` that split its heads. */
double triage_kv_width(const struct stack *stack, double devices);

#endif

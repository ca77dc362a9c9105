/* The weights and the caches of a stack of layers, from its shape alone. */
#include "triage/model/model.h"

#include <math.h>

double triage_attention_weights(const struct stack *stack)
{
    double hidden = stack->hidden, queries = stack->heads * stack->key_size;
    double output = (1 + stack->gates_output) * stack->heads * stack->value_size * hidden;
    if (stack->latent == 0)
        return hidden * (queries + triage_kv_width(stack, 1)) + output;
    double query =
        stack->query_latent ? stack->query_latent * (hidden + queries) : hidden * queries;
    double expanded = stack->heads * (stack->key_size - stack->rotary + stack->value_size);
    double indexer =
        stack->indexer.heads * (stack->query_latent * stack->indexer.key_size + hidden);
    return query + hidden * triage_kv_width(stack, 1) + stack->latent * expanded + indexer + output;
}

/* Queries, keys, values and the output's gate; and for each head a rate and a decay. */
double triage_recurrence_width(const struct recurrence *recurrence)
{
    return 2 * (recurrence->key_heads * recurrence->key_size +
                recurrence->value_heads * (recurrence->value_size + 1));
}

double triage_recurrence_state(const struct recurrence *recurrence)
{
    return recurrence->value_heads * recurrence->key_size * recurrence->value_size;
}

double triage_recurrence_weights(const struct stack *stack)
{
    const struct recurrence *own = &stack->recurrence;
    return stack->hidden * (triage_recurrence_width(own) + own->value_heads * own->value_size);
}

double triage_mlp_weights(const struct stack *stack, double width)
{
    return (stack->gated ? 3 : 2) * stack->hidden * width;
}

double triage_expert_weights(const struct stack *stack)
{
    return stack->expert_layers * stack->experts * triage_mlp_weights(stack, stack->expert_width);
}

double triage_active_weights(const struct stack *stack)
{
    double chosen_width = stack->chosen_experts * stack->expert_width + stack->shared_width;
    return triage_attention_layers(stack) * (1 + stack->reads_encoder) *
               triage_attention_weights(stack) +
           stack->recurrence.layers * triage_recurrence_weights(stack) +
           (stack->layers - stack->expert_layers) * triage_mlp_weights(stack, stack->mlp_width) +
           stack->expert_layers *
               (triage_mlp_weights(stack, chosen_width) + stack->hidden * stack->experts);
}

double triage_active_parameters(const struct model *model)
{
    return model->parameters - model->stack.expert_layers * model->expert_parameters *
                                   (model->stack.experts - model->stack.chosen_experts);
}

/* A KV head is not split: devices beyond their number hold copies. */
double triage_kv_width(const struct stack *stack, double devices)
{
    if (stack->latent)
        return stack->latent + stack->rotary + stack->indexer.key_size;
    return ceil(stack->kv_heads / devices) * (stack->key_size + stack->value_size);
}

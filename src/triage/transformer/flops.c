/* The tokens, scores and FLOPs that a pass needs, however it is laid out and run. */
#include "triage/transformer/job.h"

#include <math.h>

/* The keys that the first `tokens` queries of a sequence see, in all. A window of 0 is none. */
static double pairs_up_to(const struct stack *stack, double tokens, double window)
{
    if (window == 0 || tokens <= window)
        return tokens * (tokens + 1) / 2;
    double first = window * (window + 1) / 2, rest = fmod(tokens, window);
    return stack->chunked ? floor(tokens / window) * first + rest * (rest + 1) / 2
                          : first + (tokens - window) * window;
}

double triage_attention_pairs(const struct stack *stack, struct span span, double window)
{
    if (!stack->causal)
        return span.sequences * span.tokens * span.tokens;
    return span.sequences * (pairs_up_to(stack, span.past + span.tokens, window) -
                             pairs_up_to(stack, span.past, window));
}

static double pass_pairs(const struct stack *stack, struct pass pass, double window)
{
    return triage_attention_pairs(stack, pass.prompts, window) +
           triage_attention_pairs(stack, pass.steps, window);
}

double triage_pass_tokens(struct pass pass)
{
    return pass.prompts.sequences * pass.prompts.tokens + pass.steps.sequences;
}

double triage_device_tokens(const struct job *job, struct pass pass)
{
    return pass.prompts.sequences * pass.prompts.tokens / job->layout.context +
           pass.steps.sequences;
}

struct pass triage_main_pass(const struct job *job, struct pass pass)
{
    if (job->model->encoder.layers)
        pass.prompts.tokens = job->phase == MAKESPAN_TRAIN ? job->generate : 1;
    return pass;
}

/* To generate, only the last token of a prompt needs its logits. */
double triage_head_rows(const struct job *job, struct pass pass)
{
    bool last_only =
        job->model->pools || (job->model->stack.causal && job->phase != MAKESPAN_TRAIN);
    return last_only ? pass.prompts.sequences + pass.steps.sequences : triage_pass_tokens(pass);
}

static void add_stack_flops(const struct stack *stack, struct pass pass, struct pass_flops *flops)
{
    const struct indexer *indexer = &stack->indexer;
    double full = pass_pairs(stack, pass, indexer->chosen_keys),
           windowed = pass_pairs(stack, pass, stack->window);
    flops->products += 2 * triage_active_weights(stack) * triage_pass_tokens(pass);
    flops->attention += 2 * stack->heads * (stack->key_size + stack->value_size) *
                        (full * (triage_attention_layers(stack) - stack->window_layers) +
                         windowed * stack->window_layers);
    flops->attention +=
        2 * indexer->heads * indexer->key_size * pass_pairs(stack, pass, 0) * stack->layers;
    flops->attention += RECURRENCE_FLOPS * triage_recurrence_state(&stack->recurrence) *
                        triage_pass_tokens(pass) * stack->recurrence.layers;
}

struct pass_flops triage_pass_flops(const struct job *job, struct pass pass)
{
    const struct model *model = job->model;
    const struct stack *stack = &model->stack;
    struct pass_flops flops = {0};
    add_stack_flops(&model->encoder, (struct pass){pass.prompts}, &flops);
    pass = triage_main_pass(job, pass);
    add_stack_flops(stack, pass, &flops);
    if (stack->reads_encoder) {
        /* Its keys and values come from the source, and not from each token as counted above. */
        double width = 2 * stack->layers * triage_kv_width(stack, 1);
        flops.products += width * stack->hidden *
                          (pass.prompts.sequences * job->sequence - triage_pass_tokens(pass));
        flops.attention += width * triage_pass_tokens(pass) * job->sequence;
    }
    flops.head = 2 * stack->hidden *
                 (triage_head_rows(job, pass) * model->outputs +
                  triage_pass_tokens(pass) * model->patch_size);
    flops.products += flops.head;
    return flops;
}

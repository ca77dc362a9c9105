/* What the fullest device holds: weights, gradients, optimiser state, activations and KV cache. */
#include "triage/transformer/memory.h"

#include <math.h>

/* Of a logit in training: its own, and its gradient in FP32. */
#define LOGIT_BYTES (FP16_BYTES + FP32_BYTES)

static void add_weights(struct weights *sum, double parameters, const struct number_type *type)
{
    sum->parameters += parameters;
    sum->bytes += parameters * triage_type_bytes(type);
}

static void add_stack(const struct job *job, const struct stack *stack, bool experts,
                      struct weights *sum)
{
    array_each(block, &stack->blocks) {
        double layers = block->count * triage_stage_share(job, stack);
        double own_experts = ceil(block->experts / job->layout.expert);
        add_weights(sum,
                    layers * (experts
                                  ? own_experts * block->expert_vectors / triage_expert_split(job)
                                  : block->vectors),
                    job->wide_type);
        matrix_each(matrix, block) {
            if (triage_is_routed(matrix) != experts)
                continue;
            struct shard shard = triage_shard(job, block, matrix);
            double copies = layers * (experts ? own_experts : 1),
                   elements = shard.inputs * shard.outputs;
            add_weights(sum, copies * elements, shard.stored);
            sum->trained += copies * triage_adapter_parameters(job, matrix) * elements /
                            (matrix->inputs * matrix->outputs);
        }
    }
}

static struct weights weights_by_config(const struct job *job, bool experts)
{
    const struct model *model = job->model;
    struct weights sum = {0};
    add_stack(job, &model->stack, experts, &sum);
    add_stack(job, &model->encoder, experts, &sum);
    if (!experts) {
        /* The rest is tables and towers. In a pipeline, they and the head are at opposite ends. */
        double head = model->tied ? 0 : model->outputs * model->stack.hidden;
        double rest = model->parameters - triage_stack_parameters(&model->stack) -
                      triage_stack_parameters(&model->encoder) - head;
        add_weights(&sum, rest / job->layout.tensor, job->wide_type);
        if (job->layout.pipeline == 1)
            add_weights(&sum, head / job->layout.tensor, triage_head_shard(job).stored);
    }
    sum.trained = job->lora_rank > 0 ? sum.trained : sum.parameters;
    return sum;
}

static struct job on_one_device(const struct job *job)
{
    struct job whole = *job;
    whole.layout = (struct layout){1, 1, 1, 1, 1, 1, 1};
    return whole;
}

struct weights triage_device_weights(const struct job *job, bool experts)
{
    struct weights weights = weights_by_config(job, experts);
    if (job->model->stored_bytes > 0 && !job->weights) {
        struct job whole = on_one_device(job);
        weights.bytes *= job->model->stored_bytes / (weights_by_config(&whole, false).bytes +
                                                     weights_by_config(&whole, true).bytes);
    }
    return weights;
}

double triage_trainable_parameters(const struct job *job)
{
    struct job whole = on_one_device(job);
    return weights_by_config(&whole, false).trained + weights_by_config(&whole, true).trained;
}

double triage_sharded_parameters(const struct job *job)
{
    double parameters = 0;
    for (int experts = 0; experts < 2; experts++)
        parameters += weights_by_config(job, experts).trained /
                      (job->layout.sharding == SHARD_NOTHING ? 1 : triage_copies(job, experts));
    return parameters;
}

/* It is summed over the whole sequence, so it is kept in FP32. */
double triage_state_bytes(const struct job *job, const struct block *block)
{
    return block->recurrence.state * FP32_BYTES / job->layout.tensor;
}

double triage_sequence_kv_bytes(const struct job *job, double context)
{
    const struct stack *stack = &job->model->stack;
    double bytes = 0;
    /* Behind an encoder the same tokens are cached, some for each of the two attentions. */
    array_each(block, &stack->blocks)
        if (!block->is_idle && !block->attention.reads_encoder)
            bytes += block->count *
                     (triage_cached_numbers(&block->attention, context, job->layout.tensor) *
                          triage_type_bytes(job->kv_type) / job->layout.context +
                      triage_state_bytes(job, block));
    if (job->draft) {
        struct job draft = triage_draft_job(job);
        bytes += triage_sequence_kv_bytes(&draft, context) / triage_stage_share(job, stack);
    }
    return stack->causal * triage_stage_share(job, stack) * bytes;
}

/* What a mean layer keeps of one token for its backward pass, after Korthikanti and others. */
static double layer_bytes(const struct job *job, const struct stack *stack, double keys)
{
    const struct layout *layout = &job->layout;
    double whole = 0, split = 0, scores = 0;
    array_each(block, &stack->blocks) {
        double share = !block->is_idle * block->count / stack->layers;
        whole += share * 2 * stack->hidden * block->is_sublayer;
        scores += share * block->attention.heads * keys;
        matrix_each(matrix, block)
            if (matrix->split != SPLIT_NONE)
                split += share *
                         (matrix->split == SPLIT_INPUTS ? matrix->inputs : matrix->outputs) *
                         (triage_is_routed(matrix) ? block->chosen_experts : 1);
    }
    double bytes =
        triage_activation_bytes(job) *
        (whole / (layout->sequence_parallel ? layout->tensor : 1) + split / layout->tensor);
    if (job->unfused_attention) /* scores, probabilities and a mask */
        bytes += (2 * triage_activation_bytes(job) + 1) * scores / layout->tensor;
    return bytes;
}

static double saved_bytes(const struct job *job, const struct stack *stack, double length)
{
    const struct layout *layout = &job->layout;
    double working = layer_bytes(job, stack, length), saved = working;
    if (layout->recompute == MAKESPAN_RECOMPUTE_SELECTIVE)
        saved = layer_bytes(job, stack, 0);
    if (layout->recompute == MAKESPAN_RECOMPUTE_FULL)
        saved = stack->hidden * triage_activation_bytes(job) /
                (layout->sequence_parallel ? layout->tensor : 1);
    double in_flight = layout->pipeline;
    if (layout->interleave > 1)
        in_flight += (layout->pipeline - 1) / layout->interleave;
    in_flight = fmin(in_flight, ceil(triage_replica_batch(job) / layout->micro_batch));
    double layers = stack->layers * triage_stage_share(job, stack) * in_flight;
    return layout->micro_batch * length / layout->context * (layers * saved + working - saved);
}

static double training_activations(const struct job *job)
{
    const struct model *model = job->model;
    const struct layout *layout = &job->layout;
    double length = model->encoder.layers ? job->generate : job->sequence;
    double bytes = saved_bytes(job, &model->stack, length);
    if (model->encoder.layers)
        bytes += saved_bytes(job, &model->encoder, job->sequence);
    /* The last stage of a pipeline has room to spare for the logits. */
    double rows = layout->micro_batch * (model->pools ? 1 : length) / layout->context;
    if (layout->pipeline == 1)
        bytes += rows * model->outputs * LOGIT_BYTES / layout->tensor;
    return bytes;
}

static void hold_training(const struct job *job, struct estimate *estimate)
{
    bool shards_all = job->layout.sharding == SHARD_EVERYTHING;
    double layers = job->model->stack.layers * triage_stage_share(job, &job->model->stack);
    double bytes = triage_activation_bytes(job), weights = 0, gradients = 0, own_weights = 0;
    for (int experts = 0; experts < 2; experts++) {
        struct weights each = triage_device_weights(job, experts);
        double stored =
            job->lora_rank > 0 ? each.bytes + each.trained * bytes : each.parameters * bytes;
        double share = shards_all ? 1 / triage_copies(job, experts) : 1;
        double kept = job->offload == MAKESPAN_OFFLOAD_WEIGHTS ? 0 : share;
        /* One layer is in use, and the next is on its way. */
        own_weights += stored * share;
        weights += stored * fmin(1, kept + 2 / layers);
        gradients += each.trained * bytes * fmin(1, (job->offload ? 0 : share) + 1 / layers);
    }
    double shard = triage_sharded_parameters(job);
    double state = shard * ((bytes < FP32_BYTES ? FP32_BYTES : 0) + job->moment_bytes);
    triage_hold(estimate, "weights", CONTENT_WEIGHTS, weights);
    triage_hold(estimate, "gradients", CONTENT_WEIGHTS, gradients);
    if (job->offload)
        triage_hold_in(estimate, TIER_HOST, "offloaded", CONTENT_WEIGHTS,
                       state + shard * bytes +
                           (job->offload == MAKESPAN_OFFLOAD_WEIGHTS) * own_weights);
    else
        triage_hold(estimate, "optimiser", CONTENT_WEIGHTS, state);
    triage_hold(estimate, "activations", CONTENT_ACTIVATIONS, training_activations(job));
}

double triage_weight_bytes(const struct job *job)
{
    return triage_device_weights(job, false).bytes + triage_device_weights(job, true).bytes;
}

static double inference_weights(const struct job *job)
{
    struct job draft = triage_draft_job(job);
    return triage_weight_bytes(job) + (job->draft ? triage_weight_bytes(&draft) : 0);
}

/* Half of what a layer would save is alive at once. */
static double inference_activations(const struct job *job)
{
    double sequences = triage_replica_batch(job), tokens = sequences * (1 + job->drafted);
    if (job->phase != MAKESPAN_DECODE)
        tokens = sequences * job->sequence / job->layout.context;
    if (job->model->stack.causal)
        tokens = fmin(tokens, fmax(PREFILL_CHUNK, sequences));
    return tokens * layer_bytes(job, &job->model->stack, job->sequence) / 2;
}

static double batch_kv_bytes(const struct job *job)
{
    return triage_replica_batch(job) * triage_sequence_kv_bytes(job, job->sequence + job->generate);
}

/* Inference leaves on the host only as much as it must. */
double triage_offloaded_bytes(const struct job *job)
{
    if (job->offload != MAKESPAN_OFFLOAD_WEIGHTS)
        return 0;
    double weights = inference_weights(job);
    if (job->phase == MAKESPAN_TRAIN)
        return weights / (job->layout.sharding == SHARD_EVERYTHING ? triage_copies(job, false) : 1);
    double excess = weights + inference_activations(job) + batch_kv_bytes(job) -
                    triage_roomy_bytes(job->hardware);
    return fmin(weights, fmax(0, ceil(excess + 1)));
}

double triage_kv_room(const struct job *job)
{
    return triage_roomy_bytes(job->hardware) - inference_weights(job) +
           triage_offloaded_bytes(job) - inference_activations(job);
}

void triage_job_hold(const struct job *job, struct estimate *estimate)
{
    if (job->phase == MAKESPAN_TRAIN) {
        hold_training(job, estimate);
        return;
    }
    double offloaded = triage_offloaded_bytes(job);
    triage_hold(estimate, "weights", CONTENT_WEIGHTS, inference_weights(job) - offloaded);
    triage_hold_in(estimate, TIER_HOST, "offloaded", CONTENT_WEIGHTS, offloaded);
    triage_hold(estimate, "KV cache", CONTENT_KV_CACHE, batch_kv_bytes(job));
    triage_hold(estimate, "activations", CONTENT_ACTIVATIONS, inference_activations(job));
}

enum fit triage_job_fit(const struct job *job)
{
    struct estimate estimate = {job->hardware};
    triage_job_hold(job, &estimate);
    return triage_fit(&estimate);
}

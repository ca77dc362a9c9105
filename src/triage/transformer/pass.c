/* One pass through one pipeline stage, as the operators and collectives that a device runs. */
#include "triage/transformer/pass.h"

#include "triage/transformer/memory.h"

#include <math.h>

/* Fused attention rebuilds its scores on the way back, which is half a forward pass more. */
#define FUSED_ATTENTION_BACKWARD 2.5
/* Of elementwise traffic. It covers what only training does too: casts, dropout, bias gradients. */
#define ELEMENTWISE_BACKWARD 4.5
/* Scores are written, read and written by softmax and by dropout (with a mask), and read. */
#define UNFUSED_SCORE_PASSES 6.5
/* Of the hidden state in one sublayer: a norm reads and writes it, a residual sum moves three. */
#define HIDDEN_PASSES 5.0
/* Of the logits in training, forward and back, in FP32. */
#define LOSS_BYTES 36.0
/* What is left of elementwise traffic once neighbours are fused. */
#define FUSED_SHARE 0.5

/* Elementwise kernels of one layer, before fusion. Latent attention has two norms, positions for
 * its queries and keys, two copies and the write to the cache. A recurrence has its filter, the
 * split of its channels, two gates, and norms before and after. */
enum { LATENT_KERNELS = 7, RECURRENCE_KERNELS = 6 };

struct runner {
    const struct job *job;
    struct estimate *estimate;
    const struct stack *stack;
    const struct block *block;
    struct pass pass;
    double tokens;        /* on this device */
    double element_bytes; /* of an activation */
    double layers;        /* of this stage that have the block */
    /* How often each kind of work is done: forward, any recomputation, and backward. */
    double products, attentions, elementwises, collectives;
};

static struct operation product(const struct runner *runner, const char *name, double rows,
                                struct shard shard)
{
    double weights = shard.inputs * shard.outputs;
    bool is_widened =
        shard.stored->bits < shard.arithmetic->bits &&
        (shard.stored->storage_only || runner->job->hardware->peak[shard.stored->rate] == 0 ||
         shard.arithmetic->bits >= 16);
    return (struct operation){
        .name = name,
        .type = shard.arithmetic,
        .flops = 2 * rows * weights,
        .bytes = {[CONTENT_WEIGHTS] = weights * triage_type_bytes(shard.stored),
                  [CONTENT_ACTIVATIONS] =
                      rows * (shard.inputs + shard.outputs) * runner->element_bytes},
        .widened_weights = is_widened ? weights : 0,
        .weight_bits = shard.stored->bits,
        .kernels = 1,
    };
}

static void run_elementwise(const struct runner *runner, double elements, double kernels)
{
    double share =
        runner->job->software.elementwise * (runner->job->fused_elementwise ? FUSED_SHARE : 1);
    struct operation operation = {
        .name = "norms and elementwise",
        .bytes = {[CONTENT_ACTIVATIONS] = share * elements * runner->element_bytes},
        .kernels = share * kernels};
    triage_run(runner->estimate, &operation, runner->layers * runner->elementwises);
}

static void run_collective(const struct runner *runner, struct collective collective, double times,
                           double cover)
{
    triage_communicate(runner->estimate, &collective, times * runner->collectives, cover);
}

/* The rows that one device's experts take, of its own tokens and of those that are sent to it. */
static double expert_rows(const struct runner *runner)
{
    const struct job *job = runner->job;
    return runner->tokens * triage_expert_split(job) / job->layout.tensor *
           runner->block->chosen_experts;
}

/* Only the experts that some token chose are read, and each is a small product of its own. What it
 * loses to partial tiles and waves does not grow for ever: with enough rows it is a plain product.
 */
static void group_by_expert(const struct runner *runner, struct operation *operation)
{
    const struct job *job = runner->job;
    const struct block *block = runner->block;
    double rows = expert_rows(runner), spread = job->layout.expert;
    double tokens = fmax(1, rows / block->chosen_experts * spread);
    double unchosen = pow(1 - block->chosen_experts / block->experts,
                          1 + (tokens - 1) * job->software.routing_spread);
    double read = block->experts / spread * (1 - unchosen), fewest = block->chosen_experts / spread;
    operation->avoidable_bytes = operation->bytes[CONTENT_WEIGHTS] * fmax(0, read - fewest);
    operation->bytes[CONTENT_WEIGHTS] *= read;
    operation->widened_weights *= read;
    operation->wasted_flops = operation->flops * fmin(1 / job->software.expert_efficiency - 1,
                                                      read * job->software.expert_rows / rows);
    operation->bandwidth_share =
        1 / (1 + read * job->software.expert_bytes / operation->bytes[CONTENT_WEIGHTS]);
}

/* Two thin products, each run once forward and twice back, and a sum. */
static void run_adapter(const struct runner *runner, const struct matrix *matrix, double rows)
{
    const struct job *job = runner->job;
    struct shard shard = triage_shard(job, runner->block, matrix);
    struct operation operation = {
        .name = "adapters",
        .type = job->wide_type,
        .flops = 2 * rows * job->lora_rank * (shard.inputs + shard.outputs),
        .bytes = {[CONTENT_ACTIVATIONS] =
                      rows * (shard.inputs + 2 * shard.outputs) * runner->element_bytes},
        .kernels = 2};
    if (triage_adapter_parameters(job, matrix) > 0)
        triage_run(runner->estimate, &operation, runner->layers * (runner->products + 1));
}

static void run_matrices(const struct runner *runner)
{
    static const char *const names[] = {[BLOCK_ATTENTION] = "attention projections",
                                        [BLOCK_RECURRENCE] = "attention projections",
                                        [BLOCK_MLP] = "MLP",
                                        [BLOCK_EXPERTS] = "experts"};
    const struct job *job = runner->job;
    const struct block *block = runner->block;
    const struct matrix *end = block->matrices + block->matrix_count;
    for (const struct matrix *matrix = block->matrices, *next; matrix < end; matrix = next) {
        struct shard shard = triage_shard(job, block, matrix);
        double rows = triage_is_routed(matrix) ? expert_rows(runner) : runner->tokens;
        if (block->attention.reads_encoder && matrix->role == ROLE_KEY_VALUE)
            rows = runner->pass.prompts.sequences * job->sequence / job->layout.context;
        for (next = matrix + 1;
             next < end && next->joins_previous && next->storage.type == matrix->storage.type;
             next++)
            shard.outputs += triage_shard(job, block, next).outputs;
        if (rows == 0)
            continue;
        struct operation operation = product(runner, names[block->kind], rows, shard);
        if (triage_is_routed(matrix))
            group_by_expert(runner, &operation);
        triage_run(runner->estimate, &operation, runner->layers * runner->products);
        if (shard.arithmetic->bits < 16 && job->software.casts > 0)
            run_elementwise(runner, job->software.casts * rows * shard.inputs, 1);
        if (matrix->role == ROLE_UP || matrix->role == ROLE_SHARED_UP ||
            matrix->role == ROLE_EXPERT_UP)
            run_elementwise(runner,
                            rows * (shard.outputs + triage_shard(job, block, matrix).outputs), 1);
        for (const struct matrix *each = matrix; job->lora_rank > 0 && each < next; each++)
            run_adapter(runner, each, rows);
    }
}

static double local_heads(const struct runner *runner)
{
    return ceil(runner->block->attention.heads / runner->job->layout.tensor);
}

/* Older kernels were written for the devices of their day, and keep pace with memory. */
static double attention_share(const struct job *job, const makespan_hardware *hardware)
{
    double most = job->software.attention_intensity * hardware->tiers[TIER_MEMORY].bandwidth;
    double best = triage_peak_for(hardware, triage_type("bf16"), ENGINE_ATTENTION) *
                  hardware->attention_efficiency;
    return most == 0 || job->tuned_attention || job->unfused_attention ? 1 : fmin(1, most / best);
}

/* `cached` keys are read from the KV cache, and `fresh` ones were just computed. */
static void run_scores(const struct runner *runner, double queries, double scores, double cached,
                       double fresh)
{
    const struct job *job = runner->job;
    const struct attention *own = &runner->block->attention;
    if (queries == 0)
        return;
    double heads = local_heads(runner), split = job->layout.context;
    double width = triage_kv_width(own, job->layout.tensor);
    double head_width = fresh > 0 ? own->prompt_width : own->step_width;
    double kv_bytes = triage_type_bytes(job->kv_type) / split;
    struct operation operation = {
        .name = "attention",
        .type = job->type,
        .engine = job->unfused_attention ? ENGINE_MATRIX : ENGINE_ATTENTION,
        .flops = 2 * scores * heads * head_width / split,
        .bytes = {[CONTENT_KV_CACHE] = cached * width * kv_bytes,
                  [CONTENT_ACTIVATIONS] = (queries * heads * head_width + fresh * width) *
                                          runner->element_bytes / split},
        .kernels = job->unfused_attention ? 4 : 1,
    };
    operation.wasted_flops =
        operation.flops * (1 / attention_share(job, runner->estimate->hardware) - 1);
    if (job->unfused_attention)
        operation.bytes[CONTENT_ACTIVATIONS] +=
            UNFUSED_SCORE_PASSES * scores * heads * runner->element_bytes / split;
    if (!job->grouped_decode && own->step_width == own->cache_width)
        operation.cached_bytes = cached * heads * head_width * kv_bytes;
    if (fresh > 0) /* requests may share the prefix that is cached */
        operation.avoidable_bytes = operation.bytes[CONTENT_KV_CACHE];
    else
        operation.bandwidth_share = job->software.cache_efficiency;
    triage_run(runner->estimate, &operation, runner->layers * runner->attentions);
}

static void run_indexer(const struct runner *runner)
{
    const struct job *job = runner->job;
    const struct attention *own = &runner->block->attention;
    struct pass pass = runner->pass;
    double stepped = triage_index_pairs(runner->stack, own, pass.steps) / job->layout.context;
    double scores =
        stepped + triage_index_pairs(runner->stack, own, pass.prompts) / job->layout.context;
    struct operation operation = {
        .name = "choosing keys",
        .type = job->type,
        .flops = 2 * scores * own->index_heads * own->index_size,
        .bytes = {[CONTENT_KV_CACHE] = stepped / fmax(1, pass.steps.tokens) * own->index_size *
                                       triage_type_bytes(job->kv_type),
                  [CONTENT_ACTIVATIONS] = 2 * scores * runner->element_bytes},
        .kernels = 2};
    triage_run(runner->estimate, &operation, runner->layers * runner->products);
}

/* Prompts pass their keys round a ring, behind the scores. Steps merge their partial results. */
static void run_context_ring(const struct runner *runner, double cover)
{
    const struct layout *layout = &runner->job->layout;
    const struct attention *own = &runner->block->attention;
    struct pass pass = runner->pass;
    double keys =
        pass.prompts.sequences * pass.prompts.tokens * triage_kv_width(own, layout->tensor);
    double partials = pass.steps.sequences * local_heads(runner) * own->step_width / 2;
    run_collective(runner,
                   (struct collective){"context-parallel exchange", keys ? ALL_GATHER : ALL_REDUCE,
                                       (keys + partials) * runner->element_bytes, layout->context,
                                       layout->tensor},
                   runner->layers, keys ? cover : 0);
}

static void run_attention(const struct runner *runner)
{
    const struct job *job = runner->job;
    const struct attention *own = &runner->block->attention;
    struct span prompts = runner->pass.prompts, steps = runner->pass.steps;
    double tokens = prompts.sequences * prompts.tokens, stepped = steps.sequences * steps.tokens;
    if (own->reads_encoder) {
        run_scores(runner, tokens, tokens * job->sequence, 0, prompts.sequences * job->sequence);
        run_scores(runner, stepped, stepped * job->sequence, steps.sequences * job->sequence, 0);
        return;
    }
    /* Positions, and the write to the cache. Latent attention has norms and copies of its own. */
    run_elementwise(runner,
                    runner->tokens * (local_heads(runner) * own->prompt_width +
                                      triage_kv_width(own, job->layout.tensor)),
                    own->step_width == own->cache_width ? 1 : LATENT_KERNELS);
    double before = runner->estimate->seconds;
    /* Separate kernels compute the masked scores too. */
    double scores = job->unfused_attention ? tokens * (prompts.past + prompts.tokens)
                                           : triage_attention_pairs(runner->stack, own, prompts);
    double context = triage_attention_pairs(runner->stack, own, steps);
    run_scores(runner, tokens, scores, fmin(scores, prompts.sequences * prompts.past), tokens);
    run_scores(runner, stepped, context, context / fmax(1, steps.tokens), 0);
    run_context_ring(runner, runner->estimate->seconds - before);
    if (own->index_heads)
        run_indexer(runner);
}

/* A step reads and writes its sequence's state, and a prompt only writes it. */
static void run_recurrence(const struct runner *runner)
{
    const struct job *job = runner->job;
    const struct recurrence *own = &runner->block->recurrence;
    double width = own->channels / job->layout.tensor,
           state = triage_state_bytes(job, runner->block);
    double states = 2 * runner->pass.steps.sequences + runner->pass.prompts.sequences;
    struct operation operation = {
        .name = "linear attention",
        .type = job->type,
        .engine = ENGINE_ATTENTION,
        .flops = RECURRENCE_FLOPS * runner->tokens * own->state / job->layout.tensor,
        .bytes = {[CONTENT_KV_CACHE] = states * state,
                  [CONTENT_ACTIVATIONS] = runner->tokens * width * runner->element_bytes},
        /* An engine may keep the state in 16 bits, and write it back only now and then. */
        .avoidable_bytes = (states - runner->pass.steps.sequences / 2) * state,
        .kernels = 1};
    run_elementwise(runner, 4 * runner->tokens * width, RECURRENCE_KERNELS);
    triage_run(runner->estimate, &operation, runner->layers * runner->attentions);
}

/* Choosing experts, scattering the tokens to them, and gathering the tokens again. In training the
 * host then learns each expert's rows, and casts and multiplies them one expert at a time. */
static void run_routing(const struct runner *runner)
{
    const struct job *job = runner->job;
    double bytes = expert_rows(runner) * runner->stack->hidden * runner->element_bytes;
    struct operation routing = {.name = "routing",
                                .bytes = {[CONTENT_ACTIVATIONS] = 2 * bytes},
                                .kernels = job->software.routing_kernels};
    triage_run(runner->estimate, &routing, runner->layers * runner->elementwises);
    if (job->phase == MAKESPAN_TRAIN && !job->replayed_launches)
        triage_wait(runner->estimate, "routing", LIMIT_HOST,
                    runner->layers * runner->block->experts / job->layout.expert *
                        job->software.expert_stall);
    /* Within one tensor-parallel group every device has every token, so none is sent. */
    if (job->phase != MAKESPAN_TRAIN &&
        job->layout.expert * triage_expert_split(job) <= job->layout.tensor)
        return;
    run_collective(runner,
                   (struct collective){"expert all-to-all", ALL_TO_ALL, bytes, job->layout.expert,
                                       triage_expert_split(job)},
                   2 * runner->layers, 0);
}

static void run_stack(struct runner runner, const struct stack *stack, struct pass pass)
{
    static void (*const run_rest[])(const struct runner *) = {[BLOCK_ATTENTION] = run_attention,
                                                              [BLOCK_RECURRENCE] = run_recurrence,
                                                              [BLOCK_EXPERTS] = run_routing};
    const struct job *job = runner.job;
    const struct layout *layout = &job->layout;
    runner.stack = stack;
    runner.pass = pass;
    runner.tokens = triage_device_tokens(job, pass);
    if (runner.tokens == 0 || stack->layers == 0)
        return;
    double before = runner.estimate->seconds, state = runner.tokens * stack->hidden, sublayers = 0;
    array_each(block, &stack->blocks) {
        if (block->is_idle)
            continue;
        runner.block = block;
        runner.layers = block->count * triage_stage_share(job, stack);
        sublayers += block->is_sublayer * runner.layers;
        run_matrices(&runner);
        if (run_rest[block->kind])
            run_rest[block->kind](&runner);
    }
    runner.layers = sublayers;
    run_elementwise(&runner,
                    HIDDEN_PASSES * state / (layout->sequence_parallel ? layout->tensor : 1), 2);
    bool overlaps =
        job->tensor_overlap || (job->phase == MAKESPAN_TRAIN && layout->sequence_parallel &&
                                job->software.overlaps_training);
    run_collective(&runner,
                   (struct collective){"tensor-parallel all-reduce", ALL_REDUCE,
                                       state * runner.element_bytes, layout->tensor},
                   sublayers, overlaps ? runner.estimate->seconds - before : 0);
}

/* Looking tokens up takes no FLOPs. Embedding the patches of an image is a product. */
static void run_ends(const struct runner *runner, struct pass pass)
{
    const struct job *job = runner->job;
    const struct model *model = job->model;
    bool trains = job->phase == MAKESPAN_TRAIN;
    double tokens = triage_pass_tokens(pass) / job->layout.context, hidden = model->stack.hidden;
    struct operation embedding = {
        .name = "embedding",
        .bytes = {[CONTENT_ACTIVATIONS] = 2 * tokens * hidden * runner->element_bytes},
        .kernels = 1};
    if (model->patch_size)
        embedding = product(runner, "embedding", tokens,
                            (struct shard){model->patch_size, hidden / job->layout.tensor,
                                           job->wide_type, job->wide_type});
    triage_run(runner->estimate, &embedding, triage_product_passes(job));
    if (model->outputs == 0)
        return;
    double rows = ceil(triage_head_rows(job, pass) / job->layout.context);
    struct shard shard = triage_head_shard(job);
    struct operation head = product(runner, "head", rows, shard);
    struct operation loss = {
        .name = "head",
        .bytes = {[CONTENT_ACTIVATIONS] =
                      rows * shard.outputs * (trains ? LOSS_BYTES : runner->element_bytes)},
        .kernels = 2};
    /* Training waits for the last stage each time. A request meets it once in the pipeline. */
    double times = trains ? 1 : 1 / job->layout.pipeline;
    triage_run(runner->estimate, &head, times * triage_product_passes(job));
    triage_run(runner->estimate, &loss, times);
}

void triage_run_pass(const struct job *job, struct pass pass, struct estimate *estimate)
{
    struct runner runner = {job,
                            estimate,
                            .element_bytes = triage_activation_bytes(job),
                            .products = 1,
                            .attentions = 1,
                            .elementwises = 1,
                            .collectives = 1};
    if (job->phase == MAKESPAN_TRAIN) {
        bool redoes_all = job->layout.recompute == MAKESPAN_RECOMPUTE_FULL;
        bool redoes_scores =
            job->unfused_attention && job->layout.recompute == MAKESPAN_RECOMPUTE_SELECTIVE;
        runner.products = triage_product_passes(job) + redoes_all;
        runner.attentions = 1 + (redoes_all || redoes_scores) +
                            (job->unfused_attention ? 2 : FUSED_ATTENTION_BACKWARD);
        runner.elementwises = 1 + redoes_all + ELEMENTWISE_BACKWARD;
        runner.collectives = 2 + redoes_all;
    }
    run_stack(runner, &job->model->encoder, (struct pass){pass.prompts});
    run_stack(runner, &job->model->stack, triage_main_pass(job, pass));
    run_ends(&runner, triage_main_pass(job, pass));
}

/* One pass through one pipeline stage, as the operators and collectives that a device runs. */
#include "triage/transformer/job.h"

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

struct runner {
    const struct job *job;
    struct estimate *estimate;
    const struct stack *stack;
    struct pass pass;
    double tokens;        /* on this device */
    double element_bytes; /* of an activation */
    double share;         /* of the stack's layers */
    /* How often each kind of work is done: forward, any recomputation, and backward. */
    double products, attentions, elementwises, collectives;
};

static struct operation product(const struct runner *runner, const char *name, double rows,
                                double inputs, double outputs, const struct number_type *stored)
{
    const struct number_type *type = runner->job->type;
    if (stored->bits > type->bits && type->bits < 16)
        type = triage_type("bf16");
    bool is_widened = stored->rate != type->rate && stored->bits < type->bits;
    return (struct operation){
        .name = name,
        .type = type,
        .flops = 2 * rows * inputs * outputs,
        .bytes = {[CONTENT_WEIGHTS] = inputs * outputs * triage_type_bytes(stored),
                  [CONTENT_ACTIVATIONS] = rows * (inputs + outputs) * runner->element_bytes},
        .widened_weights = is_widened ? inputs * outputs : 0,
        .weight_bits = stored->bits,
        .kernels = 1,
    };
}

static void run_product(const struct runner *runner, const char *name, double inputs,
                        double outputs, double layers)
{
    struct operation operation =
        product(runner, name, runner->tokens, inputs, outputs, runner->job->dense_type);
    triage_run(runner->estimate, &operation, layers * runner->products);
}

static void run_elementwise(const struct runner *runner, double elements, double kernels,
                            double layers)
{
    double share = runner->job->fused_elementwise ? FUSED_SHARE : 1;
    struct operation operation = {
        .name = "norms and elementwise",
        .bytes = {[CONTENT_ACTIVATIONS] = share * elements * runner->element_bytes},
        .kernels = share * kernels};
    triage_run(runner->estimate, &operation, layers * runner->elementwises);
}

static void run_collective(const struct runner *runner, struct collective collective, double layers,
                           double cover)
{
    triage_communicate(runner->estimate, &collective, layers * runner->collectives, cover);
}

static double local_heads(const struct runner *runner)
{
    return ceil(runner->stack->heads / runner->job->layout.tensor);
}

/* `cached` keys are read from the KV cache, and `fresh` ones were just computed. */
static void run_scores(const struct runner *runner, double queries, double scores, double cached,
                       double fresh, double layers)
{
    const struct job *job = runner->job;
    const struct stack *stack = runner->stack;
    if (queries == 0)
        return;
    double heads = local_heads(runner), split = job->layout.context;
    double width = triage_kv_width(stack, job->layout.tensor) - stack->indexer.key_size;
    double head_width = stack->key_size + stack->value_size;
    if (stack->latent && cached > 0)
        head_width = 2 * stack->latent + stack->rotary; /* it works on the latent itself */
    double kv_bytes = triage_type_bytes(job->kv_type) / split;
    struct operation operation = {
        .name = "attention",
        .type = job->type,
        .engine = job->unfused_attention ? ENGINE_MATRIX
                  : job->tuned_attention ? ENGINE_TUNED_ATTENTION
                                         : ENGINE_ATTENTION,
        .flops = 2 * scores * heads * head_width / split,
        .bytes = {[CONTENT_KV_CACHE] = cached * width * kv_bytes,
                  [CONTENT_ACTIVATIONS] = (queries * heads * head_width + fresh * width) *
                                          runner->element_bytes / split},
        .kernels = job->unfused_attention ? 4 : 1,
    };
    if (job->unfused_attention)
        operation.bytes[CONTENT_ACTIVATIONS] +=
            UNFUSED_SCORE_PASSES * scores * heads * runner->element_bytes / split;
    if (!job->grouped_decode && !stack->latent)
        operation.cached_bytes = cached * heads * head_width * kv_bytes;
    triage_run(runner->estimate, &operation, layers * runner->attentions);
}

static void run_self_attention(const struct runner *runner, double window, double layers)
{
    struct span prompts = runner->pass.prompts, steps = runner->pass.steps;
    double tokens = prompts.sequences * prompts.tokens;
    /* Separate kernels compute the masked scores too. */
    double scores = runner->job->unfused_attention
                        ? tokens * prompts.tokens
                        : triage_attention_pairs(runner->stack, prompts, window);
    double context = triage_attention_pairs(runner->stack, steps, window);
    run_scores(runner, tokens, scores, 0, tokens, layers);
    run_scores(runner, steps.sequences, context, context, 0, layers);
}

/* Every device scores all the keys, since each must choose the same ones. */
static void run_indexer(const struct runner *runner, double layers)
{
    const struct job *job = runner->job;
    const struct stack *stack = runner->stack;
    double width = stack->indexer.heads * stack->indexer.key_size;
    double cached = triage_attention_pairs(stack, runner->pass.steps, 0) / job->layout.context;
    double scores =
        cached + triage_attention_pairs(stack, runner->pass.prompts, 0) / job->layout.context;
    struct operation operation = {
        .name = "choosing keys",
        .type = job->type,
        .flops = 2 * scores * width,
        .bytes = {[CONTENT_KV_CACHE] =
                      cached * stack->indexer.key_size * triage_type_bytes(job->kv_type),
                  [CONTENT_ACTIVATIONS] = 2 * scores * runner->element_bytes},
        .kernels = 2};
    run_product(runner, "choosing keys", stack->query_latent, width, layers);
    run_product(runner, "choosing keys", stack->hidden, stack->indexer.heads, layers);
    triage_run(runner->estimate, &operation, layers * runner->products);
}

/* A step reads and writes its sequence's state, and a prompt only writes it. */
static void run_recurrence(const struct runner *runner, double layers)
{
    const struct job *job = runner->job;
    const struct recurrence *own = &runner->stack->recurrence;
    double width = triage_recurrence_width(own) / job->layout.tensor;
    double values = own->value_heads * own->value_size / job->layout.tensor;
    double states = 2 * runner->pass.steps.sequences + runner->pass.prompts.sequences;
    struct operation operation = {
        .name = "linear attention",
        .type = job->type,
        .engine = ENGINE_ATTENTION,
        .flops = RECURRENCE_FLOPS * runner->tokens * values * own->key_size,
        .bytes = {[CONTENT_KV_CACHE] = states * triage_state_bytes(job),
                  [CONTENT_ACTIVATIONS] = runner->tokens * width * runner->element_bytes},
        /* An engine may keep the state in 16 bits, and write it back only now and then. */
        .avoidable_bytes = (states - runner->pass.steps.sequences / 2) * triage_state_bytes(job),
        .kernels = 1};
    run_product(runner, "attention projections", runner->stack->hidden, width, layers);
    run_elementwise(runner, 2 * runner->tokens * width, 2, layers); /* the filter, and the gate */
    triage_run(runner->estimate, &operation, layers * runner->attentions);
    run_product(runner, "attention projections", values, runner->stack->hidden, layers);
}

static void run_cross_attention(const struct runner *runner, double layers)
{
    const struct job *job = runner->job;
    struct span prompts = runner->pass.prompts, steps = runner->pass.steps;
    double tokens = prompts.sequences * prompts.tokens, source = prompts.sequences * job->sequence;
    double width = local_heads(runner) * runner->stack->key_size;
    struct operation keys = product(runner, "attention projections", source / job->layout.context,
                                    runner->stack->hidden, 2 * width, job->dense_type);
    triage_run(runner->estimate, &keys, source ? layers * runner->products : 0);
    run_product(runner, "attention projections", runner->stack->hidden, width, 2 * layers);
    run_scores(runner, tokens, tokens * job->sequence, 0, source, layers);
    run_scores(runner, steps.sequences, steps.sequences * job->sequence,
               steps.sequences * job->sequence, 0, layers);
}

static void run_projections(const struct runner *runner, double layers)
{
    const struct stack *stack = runner->stack;
    const char *name = "attention projections";
    double heads = local_heads(runner),
           queries = (1 + stack->gates_output) * heads * stack->key_size;
    double width = triage_kv_width(stack, runner->job->layout.tensor);
    run_product(runner, name, stack->hidden,
                (stack->query_latent ? stack->query_latent : queries) + width, layers);
    if (stack->query_latent)
        run_product(runner, name, stack->query_latent, queries, layers);
    if (stack->latent)
        run_product(runner, name, stack->latent,
                    heads * (stack->key_size - stack->rotary + stack->value_size), layers);
    run_product(runner, name, heads * stack->value_size, stack->hidden, layers);
    run_elementwise(runner, 2 * runner->tokens * (queries + width / 2), 1, layers); /* positions */
}

/* Prompts pass their keys round a ring, behind the scores. Steps merge their partial results. */
static void run_context_ring(const struct runner *runner, double layers, double cover)
{
    const struct layout *layout = &runner->job->layout;
    struct pass pass = runner->pass;
    double keys = pass.prompts.sequences * pass.prompts.tokens *
                  triage_kv_width(runner->stack, layout->tensor);
    double partials = pass.steps.sequences * local_heads(runner) * runner->stack->value_size;
    run_collective(runner,
                   (struct collective){"context-parallel exchange", keys ? ALL_GATHER : ALL_REDUCE,
                                       (keys + partials) * runner->element_bytes, layout->context,
                                       layout->tensor},
                   layers, keys ? cover : 0);
}

static void run_attention(const struct runner *runner)
{
    const struct stack *stack = runner->stack;
    double layers = runner->share * triage_attention_layers(stack),
           windowed = runner->share * stack->window_layers;
    run_projections(runner, layers);
    double before = runner->estimate->seconds;
    run_self_attention(runner, stack->window, windowed);
    run_self_attention(runner, stack->indexer.chosen_keys, layers - windowed);
    run_context_ring(runner, layers, runner->estimate->seconds - before);
    if (stack->reads_encoder)
        run_cross_attention(runner, layers);
    if (stack->indexer.heads)
        run_indexer(runner, layers);
    if (stack->recurrence.layers)
        run_recurrence(runner, runner->share * stack->recurrence.layers);
}

static void run_mlp(const struct runner *runner, double width, double layers)
{
    double local = width / runner->job->layout.tensor, inputs = 1 + runner->stack->gated;
    if (width == 0)
        return;
    run_product(runner, "MLP", runner->stack->hidden, inputs * local, layers);
    run_product(runner, "MLP", local, runner->stack->hidden, layers);
    run_elementwise(runner, runner->tokens * (inputs + 1) * local, 1, layers);
}

/* Only the experts that some token chose are read. Routing is taken to be even. */
static void run_experts(const struct runner *runner, double layers)
{
    const struct job *job = runner->job;
    const struct stack *stack = runner->stack;
    double split = triage_expert_split(job), spread = job->layout.expert;
    double tokens = runner->tokens * split / job->layout.tensor,
           width = stack->expert_width / split;
    double rows = tokens * stack->chosen_experts, inputs = 1 + stack->gated;
    double unchosen = pow(1 - stack->chosen_experts / stack->experts, fmax(1, tokens * spread));
    double read = stack->experts / spread * (1 - unchosen), fewest = stack->chosen_experts / spread;
    struct operation products[] = {
        product(runner, "experts", rows, stack->hidden, inputs * width, job->expert_type),
        product(runner, "experts", rows, width, stack->hidden, job->expert_type)};
    for (struct operation *each = products; each < products + COUNT_OF(products); each++) {
        each->avoidable_bytes = each->bytes[CONTENT_WEIGHTS] * fmax(0, read - fewest);
        each->bytes[CONTENT_WEIGHTS] *= read;
        each->widened_weights *= read;
        triage_run(runner->estimate, each, layers * runner->products);
    }
    run_product(runner, "experts", stack->hidden, stack->experts, layers);
    /* Choosing, scattering the tokens, the activation, and gathering them again. */
    run_elementwise(runner, rows * (2 * stack->hidden + (inputs + 1) * width), 4, layers);
    run_collective(runner,
                   (struct collective){"expert all-to-all", ALL_TO_ALL,
                                       rows * stack->hidden * runner->element_bytes, spread, split},
                   2 * layers, 0);
    run_mlp(runner, stack->shared_width, layers);
}

static void run_stack(struct runner runner, const struct stack *stack, struct pass pass)
{
    const struct layout *layout = &runner.job->layout;
    runner.stack = stack;
    runner.pass = pass;
    runner.share = triage_stage_share(runner.job, stack);
    runner.tokens = triage_device_tokens(runner.job, pass);
    if (runner.tokens == 0 || stack->layers == 0)
        return;
    double before = runner.estimate->seconds, state = runner.tokens * stack->hidden;
    double sublayers =
        runner.share * stack->layers * (2 + stack->reads_encoder - stack->parallel_block);
    run_attention(&runner);
    run_mlp(&runner, stack->mlp_width, runner.share * (stack->layers - stack->expert_layers));
    if (stack->expert_layers)
        run_experts(&runner, runner.share * stack->expert_layers);
    run_elementwise(&runner,
                    HIDDEN_PASSES * state / (layout->sequence_parallel ? layout->tensor : 1), 2,
                    sublayers);
    run_collective(&runner,
                   (struct collective){"tensor-parallel all-reduce", ALL_REDUCE,
                                       state * runner.element_bytes, layout->tensor},
                   sublayers, runner.job->tensor_overlap ? runner.estimate->seconds - before : 0);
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
        embedding = product(runner, "embedding", tokens, model->patch_size,
                            hidden / job->layout.tensor, job->table_type);
    triage_run(runner->estimate, &embedding, trains ? TRAINING_PASSES : 1);
    if (model->outputs == 0)
        return;
    double rows = ceil(triage_head_rows(job, pass) / job->layout.context);
    double outputs = model->outputs / job->layout.tensor;
    struct operation head = product(runner, "head", rows, hidden, outputs, job->head_type);
    struct operation loss = {
        .name = "head",
        .bytes = {[CONTENT_ACTIVATIONS] =
                      rows * outputs * (trains ? LOSS_BYTES : runner->element_bytes)},
        .kernels = 2};
    /* Training waits for the last stage each time. A request meets it once in the pipeline. */
    double times = trains ? 1 : 1 / job->layout.pipeline;
    triage_run(runner->estimate, &head, trains ? TRAINING_PASSES : times);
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
        runner.products = TRAINING_PASSES + redoes_all;
        runner.attentions = 1 + (redoes_all || redoes_scores) +
                            (job->unfused_attention ? 2 : FUSED_ATTENTION_BACKWARD);
        runner.elementwises = 1 + redoes_all + ELEMENTWISE_BACKWARD;
        runner.collectives = 2 + redoes_all;
    }
    run_stack(runner, &job->model->encoder, (struct pass){pass.prompts});
    run_stack(runner, &job->model->stack, triage_main_pass(job, pass));
    run_ends(&runner, triage_main_pass(job, pass));
}

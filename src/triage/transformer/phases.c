/* The four phases, built from passes: pipelines, gradient exchange, the optimiser, generation. */
#include "triage/transformer/phases.h"

#include "base/text.h"
#include "triage/transformer/memory.h"

#include <math.h>

/* Generation is priced at this many context lengths. */
enum { GENERATION_SAMPLES = 8 };
/* Of a layer, for each micro-batch; and those that would do for a step, with memory to spare. */
enum { FSDP_EXCHANGES = 3, LEAST_FSDP_EXCHANGES = 2 };

/* For each parameter, besides its moments: a gradient is read, and an FP32 weight and its narrow
 * copy are read and written. */
#define UPDATE_BYTES 14.0
/* The parameters that one core of the host updates in a second. It moves 30 bytes for each, at an
 * assumed 6 GB/s. */
#define HOST_UPDATE_RATE 2e8

/* Runs `count` micro-batches. The pipeline fills and drains once, unless `is_steady`. */
static void run_pipeline(const struct job *job, const struct estimate *stage, double tokens,
                         double count, bool is_steady, struct estimate *estimate)
{
    const struct layout *layout = &job->layout;
    triage_add(estimate, stage, count);
    if (layout->pipeline == 1)
        return;
    double idle =
        is_steady ? layout->pipeline - count : (layout->pipeline - 1) / layout->interleave;
    triage_wait(estimate, "pipeline bubble", LIMIT_LATENCY, idle * stage->seconds);
    double bytes =
        tokens * job->model->stack.hidden * triage_activation_bytes(job) / layout->tensor;
    struct collective handover = {"pipeline transfers", POINT_TO_POINT, bytes, layout->pipeline,
                                  triage_job_devices(job) / layout->pipeline};
    double directions = job->phase == MAKESPAN_TRAIN ? 2 : 1;
    triage_communicate(estimate, &handover, directions * layout->interleave * (count + idle), 0);
}

/* FSDP gathers each layer twice and scatters its gradient, for every micro-batch and behind all of
 * its work. Otherwise gradients are summed once, behind the last backward pass. */
static void exchange_gradients(const struct job *job, const struct estimate *stage, double count,
                               struct estimate *estimate)
{
    const struct stack *stack = &job->model->stack;
    double layers = stack->layers * triage_stage_share(job, stack);
    double all =
        triage_device_weights(job, false).parameters + triage_device_weights(job, true).parameters;
    bool is_sharded = job->layout.sharding == SHARD_EVERYTHING;
    for (int experts = 0; experts < 2; experts++) {
        struct weights weights = triage_device_weights(job, experts);
        double parameters = weights.parameters, copies = triage_copies(job, experts);
        double bytes = weights.trained * triage_activation_bytes(job);
        if (is_sharded && job->lora_rank > 0) /* frozen weights are gathered, and not scattered */
            bytes += weights.bytes * (FSDP_EXCHANGES - 1) / FSDP_EXCHANGES;
        struct collective exchange = {is_sharded ? "FSDP gathers and scatters"
                                                 : "gradient all-reduce",
                                      is_sharded ? ALL_GATHER : ALL_REDUCE, bytes / layers, copies,
                                      triage_job_devices(job) / job->layout.pipeline / copies};
        double cover = stage->seconds * parameters / all * (is_sharded ? count : BACKWARD_SHARE);
        double link = estimate->bounds[BOUND_LINK], network = estimate->bounds[BOUND_NETWORK];
        if (parameters > 0)
            triage_communicate(estimate, &exchange,
                               layers * (is_sharded ? FSDP_EXCHANGES * count : 1), cover);
        if (is_sharded) {
            double needed = LEAST_FSDP_EXCHANGES / (FSDP_EXCHANGES * count);
            estimate->bounds[BOUND_LINK] = link + needed * (estimate->bounds[BOUND_LINK] - link);
            estimate->bounds[BOUND_NETWORK] =
                network + needed * (estimate->bounds[BOUND_NETWORK] - network);
        }
    }
}

/* Offloaded weights cross the host's link for each pass. An engine reads only the experts that it
 * needs, so just that share of them crosses. */
static void stream_weights(const struct job *job, double passes, struct estimate *stage)
{
    double offloaded = triage_offloaded_bytes(job);
    if (offloaded == 0)
        return;
    double all = triage_weight_bytes(job);
    double share = job->phase == MAKESPAN_TRAIN ? 1 : fmin(1, stage->bytes[CONTENT_WEIGHTS] / all);
    struct operation copy = {.name = "weights from the host",
                             .tier = TIER_HOST,
                             .bytes = {[CONTENT_WEIGHTS] = share * offloaded}};
    /* A better choice of what to leave there could spare all of it. */
    copy.avoidable_bytes = copy.bytes[CONTENT_WEIGHTS];
    triage_run(stage, &copy, passes);
}

static void update_weights(const struct job *job, struct estimate *estimate)
{
    double parameters = triage_sharded_parameters(job);
    struct operation update = {
        .name = "optimiser",
        .bytes = {[CONTENT_WEIGHTS] = parameters * (UPDATE_BYTES + 2 * job->moment_bytes)},
        .kernels = 1};
    /* Gradients go to the host and weights come back. The link could carry both at once. */
    if (job->offload) {
        update.tier = TIER_HOST;
        update.avoidable_bytes = parameters * triage_activation_bytes(job);
        update.bytes[CONTENT_WEIGHTS] = 2 * update.avoidable_bytes;
        triage_wait(estimate, "optimiser", LIMIT_HOST,
                    parameters / HOST_UPDATE_RATE /
                        fmax(1, (double)estimate->hardware->host_cores));
    }
    triage_run(estimate, &update, 1);
}

static void train(const struct job *job, struct estimate *estimate)
{
    double batch = triage_replica_batch(job), count = ceil(batch / job->layout.micro_batch);
    struct pass pass = {.prompts = {batch / count, job->sequence}};
    struct estimate stage = {estimate->hardware};
    triage_run_pass(job, pass, &stage);
    stream_weights(job, 2, &stage);
    if (!job->replayed_launches)
        triage_dispatch(&stage);
    run_pipeline(job, &stage, triage_device_tokens(job, pass), count, false, estimate);
    exchange_gradients(job, &stage, count, estimate);
    update_weights(job, estimate);
}

struct span triage_prompt_span(const struct job *job, double sequences, double tokens)
{
    double cached = fmin(tokens - 1, floor(job->cached_share * tokens));
    return (struct span){sequences, tokens - cached, cached};
}

/* A drafted token counts if it and all before it are accepted. */
double triage_step_tokens(const struct job *job)
{
    return job->acceptance == 1
               ? 1 + job->drafted
               : (1 - pow(job->acceptance, 1 + job->drafted)) / (1 - job->acceptance);
}

/* With no model of its own, the drafter is one more layer and the head, as in EAGLE and MTP. */
static void run_drafter(const struct job *job, struct pass pass, struct estimate *stage)
{
    struct job draft = job->draft ? triage_draft_job(job) : *job;
    struct estimate step = {stage->hardware};
    pass.steps.tokens = 1;
    triage_run_pass(&draft, (struct pass){.steps = pass.steps}, &step);
    double seconds = step.seconds;
    for (size_t i = 0; !job->draft && i < step.part_count; i++)
        if (!text_equal(step.parts[i].name, "head"))
            seconds -= triage_part_seconds(&step.parts[i]) * (1 - 1 / job->model->stack.layers);
    step = (struct estimate){stage->hardware};
    if (job->draft)
        triage_run_pass(&draft, (struct pass){pass.prompts}, &step);
    triage_wait(stage, "drafting", LIMIT_BANDWIDTH,
                (pass.steps.sequences > 0) * job->drafted * seconds +
                    (pass.prompts.sequences > 0) * step.seconds);
}

/* Engines replay a recorded graph for steps without prompts, so the host keeps up with those. */
void triage_run_step(const struct job *job, struct pass pass, struct estimate *estimate)
{
    bool has_prompts = pass.prompts.sequences > 0;
    double count = fmin(job->layout.pipeline, ceil(pass.prompts.sequences + pass.steps.sequences));
    pass.prompts.sequences /= count;
    pass.steps.sequences /= count;
    struct estimate stage = {estimate->hardware};
    triage_run_pass(job, pass, &stage);
    stream_weights(job, 1, &stage);
    if (job->drafted > 0)
        run_drafter(job, pass, &stage);
    if (has_prompts && !job->replayed_launches)
        triage_dispatch(&stage);
    run_pipeline(job, &stage, triage_device_tokens(job, pass), count,
                 job->phase == MAKESPAN_SERVE || !has_prompts, estimate);
    if (job->model->stack.causal)
        triage_wait(estimate, "the engine", LIMIT_HOST, job->software.step_seconds);
}

struct weighted_pass {
    struct pass pass;
    double times;
};

/* The passes that `sequences` go through in the job's phase. Returns how many there are. */
static size_t list_passes(const struct job *job, double sequences,
                          struct weighted_pass passes[GENERATION_SAMPLES + 1])
{
    double prompt = job->model->encoder.layers ? 1 : job->sequence;
    if (job->phase == MAKESPAN_DECODE) {
        double context = job->model->encoder.layers ? job->generate : job->sequence;
        passes[0] = (struct weighted_pass){{.steps = {sequences, 1 + job->drafted, context - 1}},
                                           1 / triage_step_tokens(job)};
        return 1;
    }
    passes[0] =
        (struct weighted_pass){{.prompts = triage_prompt_span(job, sequences, job->sequence)}, 1};
    if (job->phase != MAKESPAN_SERVE || job->generate <= 1)
        return 1;
    double steps = (job->generate - 1) / GENERATION_SAMPLES;
    for (int i = 0; i < GENERATION_SAMPLES; i++)
        passes[i + 1] = (struct weighted_pass){
            {.steps = {sequences, 1 + job->drafted, prompt + (i + 0.5) * steps - 0.5}},
            steps / triage_step_tokens(job)};
    return GENERATION_SAMPLES + 1;
}

struct pass_flops triage_job_flops(const struct job *job)
{
    struct weighted_pass passes[GENERATION_SAMPLES + 1];
    struct pass_flops total = {0};
    size_t count = list_passes(job, job->batch, passes);
    for (size_t i = 0; i < count; i++) {
        if (passes[i].pass.steps.sequences > 0) { /* a token that is not accepted is of no use */
            passes[i].pass.steps.tokens = 1;
            passes[i].times *= triage_step_tokens(job);
        }
        struct pass_flops flops = triage_pass_flops(job, passes[i].pass);
        total.products += passes[i].times * flops.products;
        total.head += passes[i].times * flops.head;
        total.attention += passes[i].times * flops.attention;
    }
    return total;
}

static void infer(const struct job *job, struct estimate *estimate)
{
    struct weighted_pass passes[GENERATION_SAMPLES + 1];
    size_t count = list_passes(job, triage_replica_batch(job), passes);
    for (size_t i = 0; i < count; i++) {
        struct estimate step = {estimate->hardware};
        struct span *prompts = &passes[i].pass.prompts;
        double pieces = 1;
        if (job->phase == MAKESPAN_SERVE && prompts->sequences > 0)
            pieces = fmax(1, prompts->sequences / fmax(1, floor(PREFILL_CHUNK / prompts->tokens)));
        prompts->sequences /= pieces;
        triage_run_step(job, passes[i].pass, &step);
        step.bounds[BOUND_MEMORY] /= pieces; /* all prompts at once would read the weights once */
        triage_add(estimate, &step, passes[i].times * pieces);
    }
}

void triage_job_price(const void *subject, struct estimate *estimate)
{
    const struct job *job = subject;
    bool trains = job->phase == MAKESPAN_TRAIN;
    double tokens = job->phase == MAKESPAN_SERVE                                ? job->generate
                    : job->phase == MAKESPAN_DECODE || job->model->image_tokens ? 1
                                                                                : job->sequence;
    estimate->devices = triage_job_devices(job);
    estimate->samples = job->batch * tokens;
    if (trains)
        train(job, estimate);
    else
        infer(job, estimate);
    triage_job_hold(job, estimate);
    struct pass_flops flops = triage_job_flops(job);
    estimate->useful_flops = (triage_product_passes(job) * flops.products +
                              (trains ? TRAINING_PASSES : 1) * flops.attention) /
                             estimate->devices;
    /* Masked and rebuilt scores are a kernel's own choice, so they are in no bound. */
    double needed = estimate->useful_flops;
    if (trains && job->layout.recompute == MAKESPAN_RECOMPUTE_FULL)
        needed += (flops.products - flops.head + flops.attention) / estimate->devices;
    /* A kernel might multiply narrow weights as they are. */
    const struct number_type *stored = triage_stored_type(job);
    double peak = triage_highest_peak(estimate->hardware, job->type);
    if (stored && !stored->storage_only)
        peak = fmax(peak, estimate->hardware->peak[stored->rate]);
    estimate->bounds[BOUND_COMPUTE] = needed / peak;
}

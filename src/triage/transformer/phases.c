/* The four phases, built from passes: pipelines, gradient exchange, the optimiser, generation. */
#include "triage/transformer/job.h"

#include <math.h>

/* Generation is priced at this many context lengths. */
enum { GENERATION_SAMPLES = 8 };
/* Of a layer, for each micro-batch; and those that would do for a step, with memory to spare. */
enum { FSDP_EXCHANGES = 3, LEAST_FSDP_EXCHANGES = 2 };

/* For each parameter, besides its moments: a gradient is read, and an FP32 weight and its narrow
 * copy are read and written. */
#define UPDATE_BYTES 14.0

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
    double all = triage_device_parameters(job, false) + triage_device_parameters(job, true);
    bool is_sharded = job->layout.sharding == SHARD_EVERYTHING;
    for (int experts = 0; experts < 2; experts++) {
        double parameters = triage_device_parameters(job, experts),
               copies = triage_copies(job, experts);
        struct collective exchange = {is_sharded ? "FSDP gathers and scatters"
                                                 : "gradient all-reduce",
                                      is_sharded ? ALL_GATHER : ALL_REDUCE,
                                      parameters / layers * triage_activation_bytes(job), copies,
                                      triage_job_devices(job) / job->layout.pipeline / copies};
        double cover = stage->seconds * parameters / all * (is_sharded ? count : BACKWARD_SHARE);
        double link = estimate->floors[FLOOR_LINK], network = estimate->floors[FLOOR_NETWORK];
        if (parameters > 0)
            triage_communicate(estimate, &exchange,
                               layers * (is_sharded ? FSDP_EXCHANGES * count : 1), cover);
        if (is_sharded) {
            double needed = LEAST_FSDP_EXCHANGES / (FSDP_EXCHANGES * count);
            estimate->floors[FLOOR_LINK] = link + needed * (estimate->floors[FLOOR_LINK] - link);
            estimate->floors[FLOOR_NETWORK] =
                network + needed * (estimate->floors[FLOOR_NETWORK] - network);
        }
    }
}

static void train(const struct job *job, struct estimate *estimate)
{
    double batch = triage_replica_batch(job), count = ceil(batch / job->layout.micro_batch);
    struct pass pass = {.prompts = {batch / count, job->sequence}};
    struct estimate stage = {estimate->hardware};
    triage_run_pass(job, pass, &stage);
    if (!job->replayed_launches)
        triage_dispatch(&stage);
    run_pipeline(job, &stage, triage_device_tokens(job, pass), count, false, estimate);
    exchange_gradients(job, &stage, count, estimate);
    struct operation update = {
        .name = "optimiser",
        .bytes = {[CONTENT_WEIGHTS] =
                      triage_sharded_parameters(job) * (UPDATE_BYTES + 2 * job->moment_bytes)},
        .kernels = 1};
    triage_run(estimate, &update, 1);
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
    if (has_prompts && !job->replayed_launches)
        triage_dispatch(&stage);
    run_pipeline(job, &stage, triage_device_tokens(job, pass), count,
                 job->phase == MAKESPAN_SERVE || !has_prompts, estimate);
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
        passes[0] = (struct weighted_pass){{.steps = {sequences, 1, context - 1}}, 1};
        return 1;
    }
    passes[0] = (struct weighted_pass){{.prompts = {sequences, job->sequence}}, 1};
    if (job->phase != MAKESPAN_SERVE || job->generate <= 1)
        return 1;
    double steps = (job->generate - 1) / GENERATION_SAMPLES;
    for (int i = 0; i < GENERATION_SAMPLES; i++)
        passes[i + 1] = (struct weighted_pass){
            {.steps = {sequences, 1, prompt + (i + 0.5) * steps - 0.5}}, steps};
    return GENERATION_SAMPLES + 1;
}

struct pass_flops triage_job_flops(const struct job *job)
{
    struct weighted_pass passes[GENERATION_SAMPLES + 1];
    struct pass_flops total = {0};
    size_t count = list_passes(job, job->batch, passes);
    for (size_t i = 0; i < count; i++) {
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
        triage_run_step(job, passes[i].pass, &step);
        triage_add(estimate, &step, passes[i].times);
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
    estimate->useful_flops =
        (trains ? TRAINING_PASSES : 1) * (flops.products + flops.attention) / estimate->devices;
    /* Masked and rebuilt scores are a kernel's own choice, so they are in no floor. */
    double needed = estimate->useful_flops;
    if (trains && job->layout.recompute == MAKESPAN_RECOMPUTE_FULL)
        needed += (flops.products - flops.head + flops.attention) / estimate->devices;
    estimate->floors[FLOOR_COMPUTE] =
        needed / triage_peak_for(estimate->hardware, job->type, ENGINE_MATRIX);
}

/* What follows from a layout: each device's share of a job, and the rules that it must keep. */
#include "triage/transformer/job.h"

#include "base/text.h"

#include <math.h>

double triage_job_devices(const struct job *job)
{
    const struct layout *layout = &job->layout;
    return layout->tensor * layout->context * layout->data * layout->pipeline;
}

double triage_replica_batch(const struct job *job)
{
    return ceil(job->batch / job->layout.data);
}

double triage_expert_split(const struct job *job)
{
    const struct layout *layout = &job->layout;
    return fmin(layout->tensor, triage_job_devices(job) / layout->pipeline / layout->expert);
}

double triage_stage_share(const struct job *job, const struct stack *stack)
{
    return stack->layers ? ceil(stack->layers / job->layout.pipeline) / stack->layers : 0;
}

/* Narrower types are for the inputs of products only. */
double triage_activation_bytes(const struct job *job)
{
    return fmax(FP16_BYTES, triage_type_bytes(job->type));
}

void triage_job_store_weights(struct job *job, const struct number_type *type)
{
    job->dense_type = job->expert_type = type;
    job->head_type = job->model->tied ? job->table_type : type;
}

const char *triage_layout_fault(const struct job *job)
{
    const struct layout *layout = &job->layout;
    const struct stack *stack = &job->model->stack;
    if (layout->tensor > stack->heads)
        return "--tp is more than the attention heads";
    if (layout->pipeline * layout->interleave > stack->layers)
        return "--pp, times any --interleave, is more than the layers";
    if (layout->context > job->sequence)
        return "--cp is more than the tokens of a sequence";
    if (layout->expert > fmax(stack->experts, 1))
        return "--ep is more than the experts that this model has";
    if (fmod(triage_job_devices(job) / layout->pipeline, layout->expert) != 0)
        return "--ep must divide the devices of a pipeline stage";
    if (layout->interleave > 1 && layout->pipeline == 1)
        return "--interleave needs --pp";
    if (job->phase == MAKESPAN_TRAIN && layout->micro_batch > triage_replica_batch(job))
        return "--micro-batch is more than each replica's share of --batch";
    return NULL;
}

const char *triage_layout_text(struct arena *arena, const struct job *job)
{
    const struct layout *layout = &job->layout;
    const struct {
        const char *name;
        double value;
    } degrees[] = {{"tp", layout->tensor},
                   {"pp", layout->pipeline},
                   {"cp", layout->context},
                   {"ep", layout->expert},
                   {"interleave", layout->interleave}};
    struct text text = {arena};
    text_format(&text, "--devices %.0f", triage_job_devices(job));
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        if (degrees[i].value > 1)
            text_format(&text, " --%s %.0f", degrees[i].name, degrees[i].value);
    if (job->phase == MAKESPAN_TRAIN)
        text_format(&text, " --micro-batch %.0f", layout->micro_batch);
    if (layout->recompute > MAKESPAN_RECOMPUTE_NONE)
        text_format(&text, " --recompute %s", triage_recompute_names[layout->recompute]);
    if (layout->sharding != SHARD_NOTHING)
        text_add(&text, layout->sharding == SHARD_OPTIMIZER ? " --shard-optimizer" : " --fsdp");
    if (layout->sequence_parallel)
        text_add(&text, " --sequence-parallel");
    return text_string(&text);
}

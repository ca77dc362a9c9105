/* What would make a job fit, with room to spare. */
#include "triage/transformer/memory.h"
#include "triage/transformer/search.h"

#include <math.h>

enum { MOST_DEVICES_TRIED = 1 << 14 };

static bool has_room(const struct job *job)
{
    return triage_job_fit(job) == FIT_ROOMY;
}

/* Lowers `*size`, a member of `job`, to the most that fits, in multiples of `step`. */
static void offer_largest(struct remedies *remedies, struct job *job, double *size, double step,
                          const char *option)
{
    double original = *size, fits = 0, too_many = ceil(original / step);
    while (too_many - fits > 1) {
        double middle = floor((fits + too_many) / 2);
        *size = middle * step;
        *(has_room(job) ? &fits : &too_many) = middle;
    }
    *size = original;
    if (fits > 0)
        triage_remedy(remedies,
                      arena_format(remedies->analysis->arena, "%s %.0f", option, fits * step));
}

static void offer_narrower(struct remedies *remedies, const struct job *job)
{
    static const char *const names[] = {"fp8", "int4"};
    struct job changed = *job;
    changed.kv_type = triage_type("fp8");
    if (has_room(&changed))
        triage_remedy(remedies, "--kv-dtype fp8");
    changed = *job;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        changed.weights = triage_type(names[i]);
        if (has_room(&changed)) {
            triage_remedy(remedies,
                          arena_format(remedies->analysis->arena, "--weights %s", names[i]));
            return;
        }
    }
}

static void offer_layout(struct remedies *remedies, const struct job *job)
{
    const struct analysis *analysis = remedies->analysis;
    for (int64_t devices = (int64_t)triage_job_devices(job); devices <= MOST_DEVICES_TRIED;
         devices *= 2) {
        struct job changed = *job;
        if (job->phase == MAKESPAN_TRAIN && !job->given->batch)
            changed.batch = devices;
        if (triage_job_plan(&changed, devices, false)) {
            /* With traffic, --batch would cap the requests that run at once. */
            const char *batch = job->given->batch || triage_has_traffic(job->given)
                                    ? ""
                                    : arena_format(analysis->arena, " --batch %.0f", changed.batch);
            triage_remedy(remedies,
                          arena_format(analysis->arena, "%s%s",
                                       triage_layout_text(analysis->arena, &changed), batch));
            return;
        }
    }
}

/* Training less of the model, or keeping its state on the host. */
static void offer_less_state(struct remedies *remedies, const struct job *job)
{
    enum { USUAL_RANK = 16 };
    struct job adapted = *job, offloaded = *job;
    bool trains = job->phase == MAKESPAN_TRAIN;
    adapted.lora_rank = USUAL_RANK;
    if (trains && job->lora_rank == 0 && has_room(&adapted))
        triage_remedy(remedies, "--lora-rank 16");
    offloaded.offload = MAKESPAN_OFFLOAD_OPTIMIZER;
    if (trains && has_room(&offloaded)) {
        triage_remedy(remedies, "--offload optimizer");
        return;
    }
    offloaded.offload = MAKESPAN_OFFLOAD_WEIGHTS;
    if (has_room(&offloaded))
        triage_remedy(remedies, "--offload weights");
}

void triage_job_remedies(struct analysis *analysis, const struct job *job)
{
    struct remedies remedies = triage_remedies_start(analysis);
    struct job changed = *job;
    offer_layout(&remedies, job);
    if (job->phase == MAKESPAN_TRAIN) {
        if (job->lora_rank > 0)
            offer_narrower(&remedies, job);
        offer_largest(&remedies, &changed, &changed.layout.micro_batch, 1, "--micro-batch");
    } else {
        offer_narrower(&remedies, job);
        offer_largest(&remedies, &changed, &changed.batch, job->layout.data, "--batch");
    }
    if (!job->model->image_tokens)
        offer_largest(&remedies, &changed, &changed.sequence, 1, "--seq");
    offer_less_state(&remedies, job);
}

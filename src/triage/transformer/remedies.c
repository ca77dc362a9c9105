/* What would make a job fit. */
#include "triage/transformer/job.h"

#include <math.h>

enum { MOST_DEVICES_TRIED = 1 << 14 };

/* Lowers `*size`, a member of `job`, to the most that fits, in multiples of `step`. */
static void offer_largest(struct remedies *remedies, struct job *job, double *size, double step,
                          const char *option)
{
    double original = *size, fits = 0, too_many = ceil(original / step);
    while (too_many - fits > 1) {
        double middle = floor((fits + too_many) / 2);
        *size = middle * step;
        *(triage_job_fits(job, remedies->inquiry->hardware) ? &fits : &too_many) = middle;
    }
    *size = original;
    if (fits > 0)
        triage_remedy(remedies,
                      arena_format(remedies->inquiry->arena, "%s %.0f", option, fits * step));
}

static void offer_narrower(struct remedies *remedies, const struct job *job)
{
    static const char *const names[] = {"fp8", "int4"};
    struct job changed = *job;
    changed.kv_type = triage_type("fp8");
    if (triage_job_fits(&changed, remedies->inquiry->hardware))
        triage_remedy(remedies, "--kv-dtype fp8");
    changed = *job;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        triage_job_store_weights(&changed, triage_type(names[i]));
        if (triage_job_fits(&changed, remedies->inquiry->hardware)) {
            triage_remedy(remedies,
                          arena_format(remedies->inquiry->arena, "--weights %s", names[i]));
            return;
        }
    }
}

static void offer_layout(struct remedies *remedies, const struct job *job)
{
    const struct inquiry *inquiry = remedies->inquiry;
    for (int64_t devices = (int64_t)triage_job_devices(job); devices <= MOST_DEVICES_TRIED;
         devices *= 2) {
        struct job changed = *job;
        if (job->phase == MAKESPAN_TRAIN && !job->given->batch)
            changed.batch = devices;
        if (triage_job_plan(&changed, inquiry->hardware, devices, false)) {
            const char *batch = job->given->batch
                                    ? ""
                                    : arena_format(inquiry->arena, " --batch %.0f", changed.batch);
            triage_remedy(remedies,
                          arena_format(inquiry->arena, "%s%s",
                                       triage_layout_text(inquiry->arena, &changed), batch));
            return;
        }
    }
}

void triage_job_remedies(struct inquiry *inquiry, const struct job *job)
{
    struct remedies remedies = triage_remedies_start(inquiry);
    struct job changed = *job;
    offer_layout(&remedies, job);
    if (job->phase == MAKESPAN_TRAIN) {
        offer_largest(&remedies, &changed, &changed.layout.micro_batch, 1, "--micro-batch");
    } else {
        offer_narrower(&remedies, job);
        offer_largest(&remedies, &changed, &changed.batch, job->layout.data, "--batch");
    }
    if (!job->model->image_tokens)
        offer_largest(&remedies, &changed, &changed.sequence, 1, "--seq");
}

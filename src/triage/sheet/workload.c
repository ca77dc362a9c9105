/* What the classes of workload share in working out their price. */
#include "triage/sheet/workload.h"

struct estimate triage_workload_price(const struct workload *workload,
                                      const makespan_hardware *hardware)
{
    struct estimate estimate = {hardware};
    workload->kind->price(workload, &estimate);
    return estimate;
}

void triage_workload_try(const struct workload *workload, const void *details,
                         struct diagnosis *diagnosis, const char *change, const char *note)
{
    struct workload changed = *workload;
    changed.details = details;
    struct estimate after = triage_workload_price(&changed, diagnosis->estimate.hardware);
    triage_lever(diagnosis, change, note, &after);
}

void triage_run_dense(const struct workload *workload, const struct dense_part *dense,
                      struct estimate *estimate)
{
    bool trains = workload->phase == PHASE_TRAIN;
    double samples = workload->batch / workload->devices, passes = trains ? TRAINING_PASSES : 1;
    double weights = dense->parameters * triage_type_bytes(workload->type);
    struct operation layers = {
        .name = "dense layers",
        .type = workload->type,
        .flops = samples * dense->flops,
        .bytes = {[CONTENT_WEIGHTS] = passes * weights,
                  [CONTENT_ACTIVATIONS] = samples * dense->activation_bytes},
        .kernels = passes * dense->layers * 2, /* a product, and what follows it */
    };
    double before = estimate->seconds;
    triage_run(estimate, &layers, 1);
    estimate->useful_flops += layers.flops;
    /* Training also keeps gradients, an FP32 copy and two moments. */
    triage_hold(estimate, "dense state", CONTENT_WEIGHTS,
                trains ? 2 * weights + 3 * FP32_BYTES * dense->parameters : weights);
    struct collective gradients = {"gradient all-reduce", ALL_REDUCE, weights, workload->devices};
    if (trains && weights > 0)
        triage_communicate(estimate, &gradients, 1, (estimate->seconds - before) * BACKWARD_SHARE);
}

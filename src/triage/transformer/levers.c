/* The changes worth trying on a transformer job, each priced by running the whole model again. */
#include "triage/transformer/phases.h"
#include "triage/transformer/search.h"

static void try_job(struct diagnosis *diagnosis, const struct job *changed, const char *change,
                    const char *note)
{
    const struct estimate *before = &diagnosis->estimate;
    struct estimate after = {before->hardware};
    if (triage_layout_fault(changed))
        return;
    triage_job_price(changed, &after);
    if (triage_fit(&after) >= triage_fit(before) &&
        after.samples / after.seconds > WORTHWHILE_SPEEDUP * before->samples / before->seconds)
        triage_lever(diagnosis, change, note, &after);
}

static void try_batch(const struct job *job, struct diagnosis *diagnosis)
{
    struct analysis *analysis = diagnosis->analysis;
    struct job changed = *job;
    struct estimate after = {analysis->hardware};
    changed.batch *= 2;
    triage_job_price(&changed, &after);
    try_job(diagnosis, &changed,
            arena_format(analysis->arena, "batching: --batch %.0f", changed.batch),
            arena_format(analysis->arena, "for the same tokens; the whole batch takes %s",
                         SHOW(analysis, after.seconds, SECONDS)));
}

static void try_quantisation(const struct job *job, struct diagnosis *diagnosis)
{
    const struct number_type *fp8 = triage_type("fp8"), *int4 = triage_type("int4");
    bool has_fp8 = diagnosis->estimate.hardware->peak[RATE_FP8] > 0;
    struct job changed = *job;
    const struct number_type *stored = triage_stored_type(job);
    if (has_fp8 && job->type->bits > fp8->bits && (!stored || stored->bits >= fp8->bits)) {
        changed.type = changed.kv_type = changed.wide_type = changed.weights = fp8;
        try_job(diagnosis, &changed, "quantisation: --dtype fp8", CHECK_ACCURACY);
    }
    if (job->phase == MAKESPAN_TRAIN)
        return;
    changed = *job;
    changed.type = job->wide_type;
    changed.weights = int4;
    if (!stored || stored->bits >= fp8->bits)
        try_job(diagnosis, &changed, "quantisation: --weights int4", CHECK_ACCURACY);
    changed = *job;
    changed.kv_type = fp8;
    try_job(diagnosis, &changed, "quantisation: --kv-dtype fp8", CHECK_ACCURACY);
}

static void try_kernels(const struct job *job, struct diagnosis *diagnosis)
{
    struct job fused = *job, merged = *job, grouped = *job, replayed = *job, overlapped = *job,
               tuned = *job;
    fused.unfused_attention = false;
    try_job(diagnosis, &fused, "fusion: fused attention", NULL);
    merged.fused_elementwise = true;
    try_job(diagnosis, &merged, "fusion: norms and elementwise operators",
            "halves their traffic and launches");
    grouped.grouped_decode = true;
    try_job(diagnosis, &grouped, "attention that reads a KV head once: --grouped-decode", NULL);
    replayed.replayed_launches = true;
    try_job(diagnosis, &replayed, "replay launches from a recorded graph", NULL);
    overlapped.tensor_overlap = true;
    try_job(diagnosis, &overlapped, "overlap: collectives behind compute, --tp-overlap", NULL);
    tuned.tuned_attention = true;
    try_job(diagnosis, &tuned, "the best attention kernels: --tuned-attention", NULL);
}

void triage_job_levers(const struct job *job, struct diagnosis *diagnosis)
{
    /* Under continuous batching the load sets the batch, and --batch is only its ceiling. */
    if (!triage_has_traffic(job->given))
        try_batch(job, diagnosis);
    try_quantisation(job, diagnosis);
    try_kernels(job, diagnosis);
    struct arena *arena = diagnosis->analysis->arena;
    struct job drafting = *job, planned = *job;
    drafting.drafted = 3;
    if (job->drafted == 0 && (job->phase == MAKESPAN_DECODE || job->phase == MAKESPAN_SERVE) &&
        !job->model->encoder.layers)
        try_job(diagnosis, &drafting, "speculative decoding: --speculate 3",
                "needs a drafter, 70% of whose tokens are accepted");
    if (triage_job_plan(&planned, triage_job_devices(job), false))
        try_job(diagnosis, &planned,
                arena_format(arena, "parallelism: %s", triage_layout_text(arena, &planned)), NULL);
    triage_hardware_levers(diagnosis, triage_job_price, job);
}

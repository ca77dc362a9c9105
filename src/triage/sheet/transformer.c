/* A model config as a workload in a sheet, so that it can share a cluster with others. */
#include "triage/sheet/workload.h"
#include "triage/transformer/phases.h"
#include "triage/transformer/report.h"

#include <math.h>

struct transformer {
    struct model model;
    makespan_triage_options options;
    struct job job;
};

static bool read_transformer(struct sheet_reader *reader, const struct value *node,
                             struct workload *workload, void *details)
{
    struct transformer *own = details;
    struct analysis *analysis = reader->analysis;
    const makespan_triage_options *given = analysis->options;
    own->options = (makespan_triage_options){
        .devices = (int64_t)workload->devices,
        .batch = (int64_t)workload->batch,
        .dtype = value_get(node, "dtype") || given->dtype ? workload->type->name : NULL,
    };
    /* The path of a config or of its folder, or the config itself. */
    const struct value *model = value_get(node, "model");
    if (!document_require(reader->document, node, "model") ||
        !document_require(reader->document, node, "phase") ||
        !triage_options_read_keys(&own->options, reader->document, node))
        return false;
    if (!triage_options_check(&own->options, analysis->error))
        return triage_sheet_blame(reader, node);
    if (model->kind == VALUE_TEXT
            ? !triage_model_load(
                  analysis, file_beside(analysis->arena, analysis->path, model->text), &own->model)
            : !triage_model_read(analysis, reader->document, model, &own->model))
        return false;
    if (given->software)
        own->options.software = given->software;
    if (!triage_job_create(analysis, &own->model, &own->options, &own->job))
        return triage_sheet_blame(reader, node);
    workload->devices = triage_job_devices(&own->job);
    return true;
}

/* Where the layout cannot take the devices, the estimate stays empty. */
static void price(const void *subject, struct estimate *estimate)
{
    const struct workload *workload = subject;
    struct job job = ((const struct transformer *)workload->details)->job;
    job.batch = workload->batch;
    job.layout.data *= workload->devices / triage_job_devices(&job);
    job.layout.micro_batch = fmin(job.layout.micro_batch, triage_replica_batch(&job));
    if (job.layout.data == floor(job.layout.data) && !triage_layout_fault(&job))
        triage_job_price(&job, estimate);
}

static void diagnose(const struct workload *workload, struct diagnosis *diagnosis)
{
    triage_job_diagnose(&((const struct transformer *)workload->details)->job, diagnosis);
}

static void report(const struct workload *workload, const struct diagnosis *diagnosis)
{
    triage_job_report_model(diagnosis->analysis,
                            &((const struct transformer *)workload->details)->job);
}

const struct workload_kind triage_transformer = {
    .name = "transformer",
    .common_keys = (const char *const[]){"batch", NULL},
    .fields = (const struct sheet_field[]){{0}},
    .other_keys = (const char *const[]){"model", NULL},
    .details_size = sizeof(struct transformer),
    .read = read_transformer,
    .price = price,
    .diagnose = diagnose,
    .report = report,
};

/* A job at other batches, numbers of devices, or numbers of clients. */
#include "triage/transformer/memory.h"
#include "triage/transformer/phases.h"
#include "triage/transformer/search.h"
#include "triage/transformer/serve.h"

#include <math.h>

/* Training could take any batch by accumulating gradients, so here it takes each at once. */
static void price_batch(const void *subject, double batch, struct estimate *estimate)
{
    struct job job = *(const struct job *)subject;
    job.batch = batch;
    job.layout.micro_batch = job.given->micro_batch || job.layout.pipeline > 1
                                 ? fmin(job.layout.micro_batch, triage_replica_batch(&job))
                                 : triage_replica_batch(&job);
    triage_job_price(&job, estimate);
}

static void sweep_batch(const struct job *job, const struct diagnosis *diagnosis)
{
    struct sweep sweep = triage_sweep_start(diagnosis, "sweep", "Sweep", "batch");
    sweep.price = price_batch;
    sweep.subject = job;
    sweep.step = job->layout.data;
    for (int step = 0; step < SWEEP_STEPS && sweep.last_limit != LIMIT_CAPACITY; step++) {
        struct estimate estimate = {job->hardware};
        price_batch(job, ldexp(job->layout.data, step), &estimate);
        triage_sweep_add(&sweep, ldexp(job->layout.data, step), &estimate);
    }
    triage_sweep_largest_batch(&sweep);
}

/* Leaves the estimate empty where no layout has room. */
static void price_devices(const void *subject, double devices, struct estimate *estimate)
{
    struct job job = *(const struct job *)subject;
    if (triage_job_plan(&job, devices, true))
        triage_job_price(&job, estimate);
}

/* The batch stays as it is, and each number of devices gets its fastest layout. */
static void sweep_devices(const struct job *job, const struct diagnosis *diagnosis)
{
    static const struct column columns[] = {{"devices"}, {"layout", "the fastest that fits"}, {0}};
    struct analysis *analysis = diagnosis->analysis;
    struct sweep sweep = triage_sweep_start(diagnosis, "sweep", "Sweep", "devices");
    struct verdict_table *layouts = verdict_table(analysis->verdict, "sweep_layouts",
                                                  "Layouts of the sweep", FIRST_SCREEN, columns);
    sweep.price = price_devices;
    sweep.subject = job;
    sweep.step = fmax(1, job->given->tensor_parallel) * fmax(1, job->given->pipeline_parallel) *
                 fmax(1, job->given->context_parallel);
    for (int step = 0; step < SWEEP_STEPS; step++) {
        struct job changed = *job;
        struct estimate estimate = {job->hardware};
        double devices = ldexp(sweep.step, step);
        if (triage_job_plan(&changed, devices, true)) {
            verdict_cell_number(layouts, devices);
            verdict_cell_text(layouts, "%s", triage_layout_text(analysis->arena, &changed));
        } else if (sweep.first_rate > 0) {
            break;
        } else {
            changed.layout.data = devices / sweep.step;
        }
        triage_job_price(&changed, &estimate);
        triage_sweep_add(&sweep, devices, &estimate);
    }
    verdict_assume(analysis->verdict, "the sweep keeps the batch, and plans each size anew");
}

/* Throughput against latency, up to the point where more clients only wait. */
static void sweep_concurrency(const struct job *job, const struct diagnosis *diagnosis)
{
    static const struct column columns[] = {
        {"concurrency", "clients"},          {"throughput", "tokens/s a device"},
        {"first_token", "first token", "s"}, {"per_token", "each token", "s"},
        {"request", "a request", "s"},       {0}};
    makespan_verdict *verdict = diagnosis->analysis->verdict;
    struct job open = *job, one = triage_job_longest_request(job);
    if (triage_job_fit(&one) == FIT_NONE)
        return;
    struct verdict_table *table = verdict_table(
        verdict, "sweep", "Throughput against latency, as means", FIRST_SCREEN, columns);
    struct value *series = verdict_series(
        verdict_plot(verdict, "sweep_plot", "Throughput against latency",
                     (struct axis){"each token", "s"}, (struct axis){"tokens/s a device"}),
        "predicted", SERIES_LINE);
    double devices = triage_job_devices(job) + (double)job->given->prefill_devices;
    for (int step = 0; step < SWEEP_STEPS; step++) {
        double clients = ldexp(1, step);
        open.batch = job->given->batch ? (double)job->given->batch : clients * job->layout.data;
        struct service service = triage_job_simulate(&open, (struct traffic){.clients = clients});
        double throughput = service.rate * job->generate / devices;
        verdict_cell_number(table, clients * job->layout.data);
        verdict_cell_number(table, throughput);
        verdict_cell_number(table, service.first_token.mean);
        verdict_cell_number(table, service.per_token.mean);
        verdict_cell_number(table, service.request.mean);
        verdict_point(
            series, service.per_token.mean, throughput,
            arena_format(verdict_arena(verdict), "%.0f clients", clients * job->layout.data));
        if (service.mean_batch < clients / 2 && clients > 2)
            break;
    }
}

void triage_job_sweep(const struct job *job, const struct diagnosis *diagnosis)
{
    if (job->given->sweep == MAKESPAN_SWEEP_BATCH)
        sweep_batch(job, diagnosis);
    else if (job->given->sweep == MAKESPAN_SWEEP_DEVICES)
        sweep_devices(job, diagnosis);
    else if (job->given->sweep == MAKESPAN_SWEEP_CONCURRENCY)
        sweep_concurrency(job, diagnosis);
}

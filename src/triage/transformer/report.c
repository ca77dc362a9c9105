/* Triage of a model config, from the file to the verdict. */
#include "triage/transformer/report.h"
#include "base/text.h"
#include "triage/transformer/against.h"
#include "triage/transformer/memory.h"
#include "triage/transformer/phases.h"
#include "triage/transformer/search.h"
#include "triage/transformer/serve.h"

#include <math.h>

/* A run may differ from its prediction by these factors, either way. docs/benchmarks.md has the
 * share of published runs that they hold. */
#define DENSE_SPREAD 1.2
#define EXPERT_SPREAD 1.35

static const char *flops_arithmetic(const struct job *job, const struct analysis *analysis)
{
    struct pass_flops flops = triage_job_flops(job);
    double passes = job->phase == MAKESPAN_TRAIN ? TRAINING_PASSES : 1;
    double length = job->phase == MAKESPAN_DECODE  ? 1
                    : job->phase == MAKESPAN_SERVE ? job->sequence + job->generate - 1
                                                   : job->sequence;
    double tokens = job->batch * length;
    return arena_format(
        analysis->arena, "%.0f x %s weights multiplied x %s tokens + attention %s",
        2 * triage_product_passes(job), SHOW(analysis, flops.products / 2 / tokens, COUNT),
        SHOW(analysis, tokens, COUNT), SHOW(analysis, passes * flops.attention, FLOPS));
}

static void classify(const struct job *job, struct diagnosis *diagnosis)
{
    static const struct {
        const char *title;
        enum workload_class class;
    } phases[] = {[MAKESPAN_TRAIN] = {"A training step", CLASS_LLM_TRAINING},
                  [MAKESPAN_PREFILL] = {"Prefill", CLASS_LLM_PREFILL},
                  [MAKESPAN_DECODE] = {"A decode step", CLASS_LLM_DECODE},
                  [MAKESPAN_SERVE] = {"Serving a batch", CLASS_LLM_SERVING}};
    const struct analysis *analysis = diagnosis->analysis;
    const struct model *model = job->model;
    bool only_encodes = !model->stack.causal && job->phase != MAKESPAN_TRAIN;
    bool is_offline = job->phase == MAKESPAN_TRAIN || only_encodes ||
                      (job->phase == MAKESPAN_SERVE && !triage_has_traffic(job->given));
    diagnosis->title = arena_format(analysis->arena, "%s of %s (%s)",
                                    only_encodes ? "A forward pass" : phases[job->phase].title,
                                    model->family, SHOW(analysis, model->parameters, COUNT));
    diagnosis->class = only_encodes ? CLASS_OTHER : phases[job->phase].class;
    diagnosis->aim = is_offline ? AIM_THROUGHPUT : AIM_LATENCY;
    diagnosis->samples = model->image_tokens ? "images" : "tokens";
}

/* A hardware file states its attention's efficiency where published runs have shown it. */
static double spread_of(const struct job *job)
{
    bool has_experts = job->model->stack.experts > 0;
    bool is_unchecked = job->offload || job->lora_rank > 0 || job->drafted > 0 ||
                        !job->model->stack.causal || job->layout.expert > 1 ||
                        (has_experts && job->phase == MAKESPAN_TRAIN);
    array_each(entry, &job->hardware->defaults)
        is_unchecked |= text_equal(entry->key, "compute.attention_efficiency");
    return is_unchecked ? UNCHECKED_SPREAD : has_experts ? EXPERT_SPREAD : DENSE_SPREAD;
}

void triage_job_diagnose(const struct job *job, struct diagnosis *diagnosis)
{
    classify(job, diagnosis);
    diagnosis->type = job->type;
    diagnosis->is_sparse = job->model->stack.experts > 0;
    diagnosis->spread = spread_of(job);
    diagnosis->flops_arithmetic = flops_arithmetic(job, diagnosis->analysis);
    diagnosis->estimate = (struct estimate){diagnosis->analysis->hardware};
    triage_job_price(job, &diagnosis->estimate);
    if (triage_fits(&diagnosis->estimate))
        triage_job_levers(job, diagnosis);
}

void triage_job_report_model(struct analysis *analysis, const struct job *job)
{
    makespan_verdict *verdict = analysis->verdict;
    const struct model *model = job->model;
    const struct stack *stack = &model->stack;
    double kv_bytes = triage_kv_numbers_per_token(stack) * FP16_BYTES;
    verdict_set_text(verdict, "family", model->family);
    verdict_set_integer(verdict, "parameters", (int64_t)model->parameters);
    verdict_set_integer(verdict, "active_parameters", (int64_t)triage_active_parameters(model));
    verdict_set_integer(verdict, "kv_bytes_per_token", (int64_t)kv_bytes);
    struct text line = {analysis->arena};
    text_format(&line, "%s parameters", text_count(analysis->arena, (int64_t)model->parameters));
    if (stack->experts)
        text_format(&line, ", %s of them active",
                    SHOW(analysis, triage_active_parameters(model), COUNT));
    if (job->phase == MAKESPAN_TRAIN)
        verdict_set_integer(
            verdict, "trainable_parameters",
            llround(job->lora_rank > 0 ? triage_trainable_parameters(job) : model->parameters));
    if (job->lora_rank > 0)
        text_format(&line, "; %s more in adapters, which alone are trained",
                    text_count(analysis->arena, llround(triage_trainable_parameters(job))));
    if (kv_bytes > 0)
        text_format(&line, "; %s bytes of KV cache a token at 16 bits",
                    text_count(analysis->arena, (int64_t)kv_bytes));
    verdict_note(verdict, "%s.", text_string(&line));
    verdict_assume(verdict, "FLOPs and MFU count products of active weights and unmasked attention "
                            "scores, and no table lookup or recomputation");
    if (stack->experts)
        verdict_assume(verdict,
                       "tokens choose experts much as at random; the bound allows for any routing");
    if (job->batch < job->layout.data)
        verdict_finding(verdict, SEVERITY_WARNING, "idle-replicas", NOWHERE, NULL,
                        "a batch of %.0f leaves some of the %.0f replicas idle", job->batch,
                        job->layout.data);
}

/* As a serving engine says at its start. */
static void report_room(struct analysis *analysis, const struct job *job)
{
    struct job one = triage_job_longest_request(job);
    double length = one.sequence + one.generate, bytes = triage_sequence_kv_bytes(job, length);
    if (job->phase == MAKESPAN_TRAIN || bytes == 0)
        return;
    double requests = fmax(0, triage_kv_room(job)) / bytes;
    verdict_set_number(analysis->verdict, "room.kv_tokens",
                       job->layout.data * floor(requests * length));
    verdict_set_number(analysis->verdict, "room.requests", job->layout.data * floor(requests));
    if (triage_job_fit(&one) != FIT_NONE)
        verdict_note(analysis->verdict,
                     "Room for %s tokens of KV cache: %s requests of %s tokens at once.",
                     SHOW(analysis, job->layout.data * floor(requests * length), COUNT),
                     SHOW(analysis, job->layout.data * floor(requests), COUNT),
                     SHOW(analysis, length, COUNT));
}

static void report_options(struct analysis *analysis, const struct job *job)
{
    makespan_verdict *verdict = analysis->verdict;
    triage_options_report(job->given, verdict);
    verdict_option(verdict, "software", "%s", job->software.name);
    verdict_option(verdict, "phase", "%s", triage_phase_names[job->phase]);
    verdict_option(verdict, "batch", "%.0f", job->batch);
    if (!job->given->sequence.most)
        verdict_option(verdict, "seq", "%.0f", job->sequence);
    if (job->generate && !job->given->generate.most)
        verdict_option(verdict, "generate", "%.0f", job->generate);
    verdict_option(verdict, "dtype", "%s", job->type->name);
    const struct number_type *stored = triage_stored_type(job);
    verdict_option(verdict, "weights", "%s", stored ? stored->name : job->type->name);
    if (job->phase != MAKESPAN_TRAIN && job->model->stack.causal)
        verdict_option(verdict, "kv-dtype", "%s", job->kv_type->name);
    verdict_option(verdict, "layout", "%s", triage_layout_text(analysis->arena, job));
    verdict_set_text(verdict, "layout", triage_layout_text(analysis->arena, job));
}

/* With failures at random, Daly's expected time for an interval of work and its checkpoint. */
static void report_goodput(struct analysis *analysis, const struct estimate *estimate)
{
    const makespan_triage_options *options = analysis->options;
    double between = 1 / (options->failure_rate * estimate->devices),
           save = options->checkpoint_seconds;
    double restart = options->restart_seconds > 0 ? options->restart_seconds : save;
    double interval = fmax(estimate->seconds, fmin(between, sqrt(2 * save * between)));
    double goodput =
        interval / (between * exp(restart / between) * expm1((interval + save) / between));
    verdict_figure(analysis->verdict, (struct figure){"goodput", "goodput", goodput, "%",
                                                      FIGURE_PREDICTION, .higher_is_better = true});
    verdict_set_number(analysis->verdict, "checkpoint_interval_seconds", interval);
    verdict_note(analysis->verdict,
                 "Goodput: %s, with a failure every %s and a checkpoint every %s.",
                 SHOW(analysis, goodput, FRACTION), SHOW(analysis, between, SECONDS),
                 SHOW(analysis, interval, SECONDS));
    if (options->restart_seconds == 0)
        verdict_assume(analysis->verdict, "a restart takes as long as a checkpoint");
}

/* Gives what to say of a search, or NULL where none was asked for. */
static const char *choose_layout(struct analysis *analysis, struct job *job)
{
    const makespan_triage_options *options = analysis->options;
    if (triage_has_objective(options)) {
        bool is_met = triage_job_size_for_slo(job);
        verdict_set_number(analysis->verdict, "fewest_devices",
                           is_met ? triage_job_devices(job) : NAN);
        if (is_met)
            return arena_format(analysis->arena,
                                "These are the fewest devices that meet the objective: %s.",
                                triage_layout_text(analysis->arena, job));
        verdict_set_status(analysis->verdict, MAKESPAN_FAULT);
        return "No number of devices meets the objective.";
    }
    if (!options->plan)
        return NULL;
    if (!triage_job_plan(job, triage_job_devices(job), true))
        return "No layout on these devices both fits, with room to spare, and gives each of them "
               "work.";
    return arena_format(analysis->arena, "This is the fastest layout that fits: %s.",
                        triage_layout_text(analysis->arena, job));
}

static bool triage_model(struct analysis *analysis, const struct model *model)
{
    makespan_triage_options options = *analysis->options;
    struct benchmark benchmark = {0};
    struct service service;
    struct job job;
    double traced[OPERATOR_KIND_COUNT];
    if ((options.against && !triage_trace_step(analysis, options.against, traced)) ||
        !triage_choose_hardware(analysis, DEFAULT_HARDWARE, "none was given") ||
        (options.measured_file && !triage_benchmark_read(analysis, &options, &benchmark)) ||
        !triage_job_create(analysis, model, &options, &job))
        return false;
    const char *choice = choose_layout(analysis, &job);
    const char *fault = triage_layout_fault(&job);
    if (fault)
        return fail(analysis->error, "%s", fault);
    const char *served = triage_has_traffic(&options)
                             ? triage_job_serve(analysis, &job, benchmark.requests, &service)
                             : NULL;
    struct diagnosis diagnosis = {analysis};
    triage_job_diagnose(&job, &diagnosis);
    triage_job_sweep(&job, &diagnosis);
    triage_present_answer(&diagnosis);
    if (options.against)
        triage_job_against(&diagnosis, traced);
    if (served)
        triage_extend_headline(analysis, served);
    if (served && options.measured_file)
        triage_benchmark_report(&benchmark, &service, &job, &diagnosis);
    triage_present_working(&diagnosis);
    if (choice)
        triage_extend_headline(analysis, choice);
    if (!triage_fits(&diagnosis.estimate))
        triage_job_remedies(analysis, &job);
    if (options.failure_rate > 0)
        report_goodput(analysis, &diagnosis.estimate);
    report_room(analysis, &job);
    triage_job_report_model(analysis, &job);
    report_options(analysis, &job);
    return true;
}

bool triage_config(struct analysis *analysis, const struct document *document)
{
    struct model model;
    return triage_model_read(analysis, document, document->root, &model) &&
           triage_model(analysis, &model);
}

bool triage_gguf(struct analysis *analysis)
{
    struct model model;
    return triage_model_read_gguf(analysis, &model) && triage_model(analysis, &model);
}

/* From options to a job: its phase, number types, layout and sizes, with their defaults. */
#include "triage/transformer/job.h"

#include "base/text.h"
#include "triage/transformer/memory.h"

#include <math.h>

enum { DEFAULT_SEQUENCE = 2048, DEFAULT_GENERATE = 128, DEFAULT_SERVING_BATCH = 256 };
enum { EARLIEST_YEAR = 2000 };
/* Of a drafted token. */
#define DEFAULT_ACCEPTANCE 0.7

struct resolver {
    struct analysis *analysis;
    const makespan_triage_options *options;
    struct job *job;
    struct text assumed;
};

static double given_or(struct resolver *resolver, const char *name, double given, double otherwise)
{
    if (given == 0)
        text_format(&resolver->assumed, " --%s %.0f", name, otherwise);
    return given ? given : otherwise;
}

static const char *text_or(struct resolver *resolver, const char *name, const char *given,
                           const char *otherwise)
{
    if (!given)
        text_format(&resolver->assumed, " --%s %s", name, otherwise);
    return given ? given : otherwise;
}

static bool check_phase(const struct resolver *resolver)
{
    const makespan_triage_options *options = resolver->options;
    const struct job *job = resolver->job;
    bool serves = job->phase == MAKESPAN_SERVE;
    bool trains = job->phase == MAKESPAN_TRAIN, has_rate = options->request_rate > 0;
    bool has_traffic = triage_has_traffic(options) || options->sweep == MAKESPAN_SWEEP_CONCURRENCY;
    const struct {
        bool broken;
        const char *message;
    } rules[] = {
        {!job->model->stack.causal && (serves || job->phase == MAKESPAN_DECODE),
         "this model generates no tokens, so its phases are train and prefill"},
        {(options->failure_rate > 0) != (options->checkpoint_seconds > 0) ||
             (options->restart_seconds > 0 && options->failure_rate == 0),
         "goodput needs both --failure-rate and --checkpoint"},
        {!has_rate && triage_has_objective(options), "--slo needs --rate"},
        {!has_traffic &&
             (options->sequence.most || options->generate.most || options->prefill_devices),
         "ranges of lengths, and --prefill-devices, need --rate or --concurrency"},
        {has_rate && options->concurrency,
         "requests come either at a --rate or from --concurrency clients"},
        {has_traffic && !serves, "--sweep concurrency needs --phase serve"},
        {triage_has_objective(options) && options->prefill_devices,
         "--slo does not size --prefill-devices"},
        {trains && options->weights_dtype && !options->lora_rank,
         "training can store --weights narrow only where they are frozen, with --lora-rank"},
        {options->against && serves,
         "a trace is judged by its steps, so --against needs --phase train, prefill or decode"},
        {options->against && (options->measured_seconds > 0 || options->measured_mfu > 0),
         "with --against, the trace is what was --measured"},
        {options->lora_targets && !options->lora_rank, "--lora-targets needs --lora-rank"},
        {!options->speculate && (options->acceptance > 0 || options->draft),
         "--acceptance and --draft need --speculate"},
        {(options->speculate || options->prefix_cache > 0) &&
             (!job->model->stack.causal || job->model->encoder.layers),
         "--speculate and --prefix-cache are for models that only decode"},
        {options->offload == MAKESPAN_OFFLOAD_OPTIMIZER && !trains,
         "--offload optimizer needs --phase train"},
        {options->offload && job->hardware->tiers[TIER_HOST].bandwidth == 0,
         "this hardware has no host to --offload to"},
        {triage_has_objective(options) &&
             (options->devices || options->data_parallel || options->plan),
         "--slo chooses the devices and their layout, so leave out --devices, --dp and --plan"},
        {options->generate.least && !serves && !job->model->encoder.layers,
         "--generate needs --phase serve"},
        {options->unfused_attention && options->tuned_attention,
         "attention cannot be both --unfused-attention and --tuned-attention"},
        {job->model->image_tokens && options->sequence.least,
         "this model's image size fixes its tokens, so --seq does not apply"},
    };
    table_each(rule, rules)
        if (rule->broken)
            return fail(resolver->analysis->error, "%s", rule->message);
    return true;
}

static bool resolve_phase(struct resolver *resolver)
{
    const makespan_triage_options *options = resolver->options;
    struct job *job = resolver->job;
    job->phase = options->phase;
    if (job->phase == MAKESPAN_PHASE_DEFAULT) {
        bool serves = triage_has_traffic(options) || options->generate.least ||
                      options->sweep == MAKESPAN_SWEEP_CONCURRENCY;
        job->phase = options->lora_rank          ? MAKESPAN_TRAIN
                     : !job->model->stack.causal ? MAKESPAN_PREFILL
                     : serves                    ? MAKESPAN_SERVE
                                                 : MAKESPAN_DECODE;
        text_or(resolver, "phase", NULL, triage_phase_names[job->phase]);
    }
    return triage_options_suit_phase(options, job->phase, resolver->analysis->error) &&
           check_phase(resolver);
}

static bool resolve_optimizer(struct resolver *resolver)
{
    static const char *const names[] = {"adam", "adam8bit", "sgd", "adafactor", NULL};
    static const double moment_bytes[] = {8, 2, 4, 0};
    const char *name = text_or(resolver, "optimizer", resolver->options->optimizer, names[0]);
    int choice = text_choice(name, names);
    if (choice >= 0) {
        resolver->job->moment_bytes = moment_bytes[choice];
        return true;
    }
    error_set(resolver->analysis->error, MAKESPAN_BAD_INPUT, NOWHERE, "'%s' is not an optimiser",
              name);
    error_suggest(resolver->analysis->error, name, names);
    return false;
}

static bool use_checkpoint(struct resolver *resolver)
{
    struct job *job = resolver->job;
    struct analysis *analysis = resolver->analysis;
    const struct model *model = job->model;
    if (model->unknown_method) {
        error_set(analysis->error, MAKESPAN_BAD_INPUT, (struct place){analysis->path},
                  "the quantisation '%s' is not known", model->unknown_method);
        error_hint(analysis->error, "say how the weights are stored, as in --weights int4");
        return false;
    }
    job->weights = NULL;
    if (model->kv_type && !resolver->options->kv_dtype)
        job->kv_type = model->kv_type;
    job->type =
        triage_shard(job, &(struct block){0}, &(struct matrix){.storage = model->main_storage})
            .arithmetic;
    if (model->main_storage.type)
        verdict_assume(
            analysis->verdict,
            "each matrix is stored as the checkpoint says, most in %s; those products run in %s, "
            "and any KV cache is %s",
            model->main_storage.type->name, job->type->name, job->kv_type->name);
    return true;
}

static bool resolve_types(struct resolver *resolver)
{
    const makespan_triage_options *options = resolver->options;
    struct job *job = resolver->job;
    makespan_error *error = resolver->analysis->error;
    const struct number_type *usual = triage_type_default(resolver->analysis->hardware);
    const char *usual_name = job->model->prefers_fp16 && usual->bits == 16 ? "fp16" : usual->name;
    const struct number_type *stored = job->model->main_storage.type;
    bool trains = job->phase == MAKESPAN_TRAIN, is_frozen = !trains || options->lora_rank;
    bool is_as_stored = is_frozen && !options->weights_dtype && !options->dtype;
    /* The default --dtype is not listed for a quantised checkpoint: giving it would undo that. */
    const char *name = is_as_stored && stored
                           ? usual_name
                           : text_or(resolver, "dtype", options->dtype, usual_name);
    if (!triage_type_parse(name, NOWHERE, &job->type, error) ||
        !triage_type_check(job->type, job->hardware, NOWHERE, error))
        return false;
    job->kv_type = job->wide_type = job->weights = job->type;
    if (!triage_type_parse(options->kv_dtype, NOWHERE, &job->kv_type, error) ||
        !triage_type_parse(options->weights_dtype, NOWHERE, &job->weights, error))
        return false;
    if (stored && !is_frozen)
        verdict_assume(resolver->analysis->verdict,
                       "training keeps its weights unquantised, not in the checkpoint's %s",
                       stored->name);
    else if (stored && options->dtype && !options->weights_dtype)
        verdict_assume(resolver->analysis->verdict, "--dtype overrides the checkpoint's %s weights",
                       stored->name);
    return (!trains || resolve_optimizer(resolver)) && (!is_as_stored || use_checkpoint(resolver));
}

static bool resolve_layout(struct resolver *resolver)
{
    const makespan_triage_options *options = resolver->options;
    struct layout *layout = &resolver->job->layout;
    *layout = (struct layout){
        .tensor = fmax(1, options->tensor_parallel),
        .context = fmax(1, options->context_parallel),
        .pipeline = fmax(1, options->pipeline_parallel),
        .expert = fmax(1, options->expert_parallel),
        .interleave = fmax(1, options->interleave),
        .micro_batch = fmax(1, options->micro_batch),
        .sharding = options->fsdp              ? SHARD_EVERYTHING
                    : options->shard_optimizer ? SHARD_OPTIMIZER
                                               : SHARD_NOTHING,
        .recompute = options->recompute ? options->recompute : MAKESPAN_RECOMPUTE_NONE,
        .sequence_parallel = options->sequence_parallel,
    };
    double replica = layout->tensor * layout->context * layout->pipeline;
    double least_data = options->data_parallel
                            ? options->data_parallel
                            : ceil(layout->expert / layout->tensor / layout->context);
    double apart = (double)options->prefill_devices;
    double devices =
        triage_has_objective(options)
            ? replica * least_data
            : given_or(resolver, "devices", options->devices, replica * least_data + apart) - apart;
    if (devices < 1 || fmod(apart, replica) != 0)
        return fail(resolver->analysis->error,
                    "--prefill-devices must be a multiple of --tp x --pp x --cp (%.0f), and leave "
                    "some of --devices to decode",
                    replica);
    layout->data = devices / replica;
    if (layout->data != floor(layout->data) || devices > MOST_DEVICES ||
        (options->data_parallel && layout->data != options->data_parallel))
        return fail(resolver->analysis->error,
                    "--devices %.0f is not --tp x --pp x --cp (%.0f) times a whole --dp, up to %d",
                    devices, replica, MOST_DEVICES);
    if (!options->plan && layout->data > 1)
        given_or(resolver, "dp", options->data_parallel, layout->data);
    return true;
}

static double mean_length(makespan_lengths lengths)
{
    return lengths.most ? round((lengths.least + lengths.most) / 2.0) : lengths.least;
}

static void resolve_sizes(struct resolver *resolver)
{
    const makespan_triage_options *options = resolver->options;
    struct job *job = resolver->job;
    const struct model *model = job->model;
    double usual = model->longest ? fmin(model->longest, DEFAULT_SEQUENCE) : DEFAULT_SEQUENCE;
    job->sequence = model->image_tokens
                        ? model->image_tokens
                        : given_or(resolver, "seq", mean_length(options->sequence), usual);
    if (job->phase == MAKESPAN_SERVE || model->encoder.layers)
        job->generate =
            given_or(resolver, "generate", mean_length(options->generate), DEFAULT_GENERATE);
    double each = options->concurrency ? ceil((double)options->concurrency / job->layout.data)
                  : options->request_rate > 0 ? DEFAULT_SERVING_BATCH
                                              : job->layout.micro_batch;
    job->batch = given_or(resolver, "batch", options->batch, each * job->layout.data);
    double tokens = fmax(job->sequence, options->sequence.most);
    if (!model->encoder.layers)
        tokens += fmax(job->generate, options->generate.most);
    if (model->longest && tokens > model->longest)
        verdict_finding(resolver->analysis->verdict, SEVERITY_WARNING, "long-sequence", NOWHERE,
                        NULL,
                        "a sequence of %.0f tokens is beyond the %.0f positions in the config",
                        tokens, model->longest);
}

/* A pipeline wants many small micro-batches. Without one, the largest that fits is the fastest. */
static void resolve_micro_batch(struct resolver *resolver)
{
    struct job *job = resolver->job, larger = *job;
    larger.layout.micro_batch = job->layout.pipeline > 1 ? 1 : triage_replica_batch(job);
    while (larger.layout.micro_batch > 1 && triage_job_fit(&larger) != FIT_ROOMY)
        larger.layout.micro_batch = ceil(larger.layout.micro_batch / 2);
    job->layout.micro_batch = given_or(resolver, "micro-batch", resolver->options->micro_batch,
                                       larger.layout.micro_batch);
    if (!resolver->options->recompute)
        text_or(resolver, "recompute", NULL, "none");
}

static bool resolve_software(struct resolver *resolver)
{
    const makespan_triage_options *options = resolver->options;
    struct analysis *analysis = resolver->analysis;
    struct job *job = resolver->job;
    if (options->software && options->software < EARLIEST_YEAR)
        return fail(analysis->error, "--software takes a year, such as 2023");
    if (!triage_software_load(analysis, options->software, &job->software))
        return false;
    if (!options->software)
        text_or(resolver, "software", NULL, job->software.name);
    job->grouped_decode = options->grouped_decode || job->software.grouped_decode;
    if (options->speculate && options->acceptance == 0)
        text_format(&resolver->assumed, " --acceptance %g%%", 100 * DEFAULT_ACCEPTANCE);
    if (!options->draft)
        return true;
    struct model *draft = arena_new(analysis->arena, struct model);
    job->draft = draft;
    return triage_model_load(analysis, options->draft, draft);
}

bool triage_job_create(struct analysis *analysis, const struct model *model,
                       const makespan_triage_options *options, struct job *job)
{
    *job = (struct job){.model = model,
                        .given = options,
                        .hardware = analysis->hardware,
                        .lora_rank = (double)options->lora_rank,
                        .offload = options->offload,
                        .cached_share = options->prefix_cache,
                        .drafted = (double)options->speculate,
                        .acceptance =
                            options->acceptance > 0 ? options->acceptance : DEFAULT_ACCEPTANCE,
                        .unfused_attention = options->unfused_attention,
                        .tuned_attention = options->tuned_attention,
                        .tensor_overlap = options->tensor_overlap};
    struct resolver resolver = {analysis, options, job, {analysis->arena}};
    if (!resolve_phase(&resolver) || !resolve_software(&resolver) || !resolve_types(&resolver) ||
        !resolve_layout(&resolver))
        return false;
    resolve_sizes(&resolver);
    if (job->phase == MAKESPAN_TRAIN && !options->plan)
        resolve_micro_batch(&resolver);
    const char *fault = options->plan ? NULL : triage_layout_fault(job);
    if (fault)
        return fail(analysis->error, "%s", fault);
    if (resolver.assumed.length)
        verdict_assume(analysis->verdict, "options not given:%s", text_string(&resolver.assumed));
    return true;
}

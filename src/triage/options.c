/* Which options make sense: at all, and for each kind of file. */
#include "triage/inquiry.h"

#include <math.h>

static const struct {
    const char *key, *description;
} kinds[] = {{"config", "a model config"},
             {"sheet", "a workload sheet"},
             {"onnx", "an ONNX model"},
             {"trace", "a profiler trace"},
             {"profile", "a profile report"}};

bool triage_check_options(const makespan_triage_options *options, makespan_error *error)
{
    const int64_t counts[] = {
        options->batch,           options->sequence.least,    options->sequence.most,
        options->generate.least,  options->generate.most,     options->micro_batch,
        options->tensor_parallel, options->pipeline_parallel, options->context_parallel,
        options->expert_parallel, options->data_parallel,     options->interleave};
    const double amounts[] = {options->measured_seconds,   options->measured_mfu,
                              options->request_rate,       options->slo_first_token,
                              options->slo_per_token,      options->failure_rate,
                              options->checkpoint_seconds, options->restart_seconds};
    bool is_sound = (unsigned)options->phase <= MAKESPAN_SERVE &&
                    (unsigned)options->sweep <= MAKESPAN_SWEEP_DEVICES &&
                    (unsigned)options->recompute <= MAKESPAN_RECOMPUTE_FULL;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        is_sound &= counts[i] >= 0 && counts[i] <= LARGEST_COUNT;
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        is_sound &= amounts[i] >= 0 && isfinite(amounts[i]);
    if (options->devices < 0 || options->devices > MOST_DEVICES)
        return fail(error, "there may be at most %d devices", MOST_DEVICES);
    const makespan_lengths lengths[] = {options->sequence, options->generate};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        if (lengths[i].most && (lengths[i].least < 1 || lengths[i].least > lengths[i].most))
            return fail(error, "a range of lengths must run upward from 1 or more");
    return is_sound || fail(error, "an option is negative or too large");
}

static bool has_model_options(const makespan_triage_options *options)
{
    return options->phase || options->sequence.least || options->generate.least ||
           options->weights_dtype || options->kv_dtype || options->optimizer ||
           options->tensor_parallel || options->pipeline_parallel || options->context_parallel ||
           options->expert_parallel || options->data_parallel || options->interleave ||
           options->micro_batch || options->recompute || options->fsdp ||
           options->shard_optimizer || options->sequence_parallel || options->unfused_attention ||
           options->tuned_attention || options->tensor_overlap || options->grouped_decode ||
           options->plan || options->request_rate || options->slo_first_token ||
           options->slo_per_token || options->failure_rate || options->checkpoint_seconds ||
           options->restart_seconds;
}

bool triage_begin(struct inquiry *inquiry, enum input_kind kind)
{
    const makespan_triage_options *options = inquiry->options;
    bool is_described = kind == KIND_CONFIG || kind == KIND_SHEET;
    const struct {
        bool misplaced;
        const char *names;
    } rules[] = {
        {kind != KIND_CONFIG && has_model_options(options),
         "the options for a model config, such as --phase and --tp"},
        {!is_described && (options->devices || options->sweep), "--devices or --sweep"},
        {!is_described && kind != KIND_ONNX && (options->batch || options->dtype),
         "--batch or --dtype"},
        {kind != KIND_SHEET && options->workload, "--workload"},
        {kind != KIND_ONNX && options->dimensions && *options->dimensions, "--dim"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].misplaced)
            return fail_at(inquiry->error, (struct place){inquiry->path},
                           "this is %s, which does not take %s", kinds[kind].description,
                           rules[i].names);
    verdict_set_text(inquiry->verdict, "kind", kinds[kind].key);
    return true;
}

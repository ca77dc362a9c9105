/* makespan triage: what limits a workload, and which metric to watch. */
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"

#include <makespan/triage.h>

#include <float.h>
#include <math.h>
#include <string.h>

#define LARGEST_COUNT ((int64_t)1 << 40)

static const struct option common_options[] = {
    {"hardware", "NAME", "a built-in device such as h100-sxm, this-computer, or a hardware file",
     .is_input = true},
    {"measured", "VALUE", "your own step time or MFU, such as 120ms or 4%"},
    {"devices", "N", "devices in all"},
    {"batch", "N", "the batch of all devices together"},
    {"dtype", "TYPE", "the number type of weights, arithmetic and KV cache, such as bf16 or fp8"},
    {"sweep", "WHAT", "vary 'batch' or 'devices', and show where the limit changes"},
    {"workload", "NAME", "sheet: look at this one of its workloads alone"},
    {"dim", "NAME=N", "ONNX: the size of a symbolic dimension", .repeats = true},
    {0}};

static const struct option model_options[] = {
    {"phase", "PHASE", "config: train, prefill, decode or serve"},
    {"seq", "N", "tokens of the sequence, prompt or context; with --rate, also N-M"},
    {"generate", "N", "tokens to generate; with --rate, also N-M"},
    {"weights", "TYPE", "store the weights alone so, such as int8 or int4"},
    {"kv-dtype", "TYPE", "store the KV cache alone so"},
    {"tp", "N", "tensor parallelism"},
    {"pp", "N", "pipeline parallelism"},
    {"cp", "N", "context parallelism"},
    {"ep", "N", "expert parallelism"},
    {"dp", "N", "data parallelism (default: the devices that are left)"},
    {"plan", NULL, "find the fastest layout that fits, keeping what is given"},
    {"sequence-parallel", NULL, "split norms and residuals over the tensor-parallel devices"},
    {"tp-overlap", NULL, "tensor-parallel collectives run behind compute"},
    {"unfused-attention", NULL, "attention writes its scores to memory"},
    {"tuned-attention", NULL, "attention runs as fast as the best kernels for the device"},
    {"grouped-decode", NULL, "decode attention reads each KV head once for its query heads"},
    {"micro-batch", "N", "train: sequences in one forward and backward pass"},
    {"interleave", "N", "train: pipeline chunks on each device"},
    {"recompute", "WHAT", "train: none, selective or full"},
    {"fsdp", NULL, "train: shard weights, gradients and optimiser state"},
    {"shard-optimizer", NULL, "train: shard the optimiser state alone"},
    {"optimizer", "NAME", "train: adam, adam8bit, sgd or adafactor"},
    {"failure-rate", "RATE", "train: failures of each device, such as 0.2/year"},
    {"checkpoint", "TIME", "train: the pause for one checkpoint"},
    {"restart", "TIME", "train: the time lost to a restart"},
    {"rate", "RATE", "serve: simulate continuous batching at this many requests, such as 20/s"},
    {"slo", "FIRST[,EACH]",
     "serve: find the fewest devices for these P99 token times, such as 500ms,40ms"},
    {"seed", "N", "serve: for the simulated requests (default 0)"},
    {0}};

static bool parse_amount(const struct invocation *call, const char *name, const char *text,
                         enum dimension dimension, double *value, makespan_error *error)
{
    const char *option = arena_format(call->arena, "--%s", name);
    return !text || (units_parse(text, dimension, option, NOWHERE, value, error) &&
                     (*value > 0 || fail(error, "%s must be more than zero", option)));
}

static bool parse_length(const struct invocation *call, const char *name, const char *text,
                         int64_t *length, makespan_error *error)
{
    double value = 0;
    if (!parse_amount(call, name, text, UNITS_COUNT, &value, error))
        return false;
    if (value > LARGEST_COUNT || fabs(value - round(value)) > value * DBL_EPSILON)
        return fail(error, "--%s takes a whole number from 1 to %s, not '%s'", name,
                    text_count(call->arena, LARGEST_COUNT), text);
    *length = llround(value);
    return true;
}

/* A range is N-M, or N..M as `check` has it. */
static bool read_lengths(const struct invocation *call, const char *name, makespan_lengths *lengths,
                         makespan_error *error)
{
    const char *text = option_text(call, name);
    const char *mark = text && strstr(text, "..") ? ".." : "-";
    const char *end = text && *text ? strstr(text + 1, mark) : NULL;
    if (!end)
        return parse_length(call, name, text, &lengths->least, error);
    return parse_length(call, name, arena_substring(call->arena, text, (size_t)(end - text)),
                        &lengths->least, error) &&
           parse_length(call, name, end + strlen(mark), &lengths->most, error);
}

/* A bare number could be seconds or an MFU, so it is refused. */
static bool read_measured(const struct invocation *call, makespan_triage_options *options,
                          makespan_error *error)
{
    const char *text = option_text(call, "measured");
    if (text && strchr(text, '%'))
        return parse_amount(call, "measured", text, UNITS_FRACTION, &options->measured_mfu, error);
    if (text && !text[strspn(text, "0123456789._e+- ")])
        return fail(error,
                    "--measured needs its unit: a time such as 120ms, or an MFU such as 4%%");
    return parse_amount(call, "measured", text, UNITS_SECONDS, &options->measured_seconds, error);
}

static bool read_objective(const struct invocation *call, makespan_triage_options *options,
                           makespan_error *error)
{
    const char *text = option_text(call, "slo");
    if (!text)
        return true;
    const char **times = text_split(call->arena, text, ',');
    if (times[1] && times[2])
        return fail(error,
                    "--slo takes two times at most: of the first token, and of each later one");
    return parse_amount(call, "slo", *times[0] || !times[1] ? times[0] : NULL, UNITS_SECONDS,
                        &options->slo_first_token, error) &&
           parse_amount(call, "slo", times[1], UNITS_SECONDS, &options->slo_per_token, error);
}

static bool read_numbers(const struct invocation *call, makespan_triage_options *options,
                         makespan_error *error)
{
    const struct {
        const char *name;
        int64_t *value;
    } counts[] = {{"devices", &options->devices},        {"batch", &options->batch},
                  {"tp", &options->tensor_parallel},     {"pp", &options->pipeline_parallel},
                  {"cp", &options->context_parallel},    {"ep", &options->expert_parallel},
                  {"dp", &options->data_parallel},       {"interleave", &options->interleave},
                  {"micro-batch", &options->micro_batch}};
    const struct {
        const char *name;
        enum dimension dimension;
        double *value;
    } amounts[] = {{"rate", UNITS_RATE, &options->request_rate},
                   {"failure-rate", UNITS_RATE, &options->failure_rate},
                   {"checkpoint", UNITS_SECONDS, &options->checkpoint_seconds},
                   {"restart", UNITS_SECONDS, &options->restart_seconds}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (!option_integer(call, counts[i].name, 1, LARGEST_COUNT, counts[i].value, error))
            return false;
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (!parse_amount(call, amounts[i].name, option_text(call, amounts[i].name),
                          amounts[i].dimension, amounts[i].value, error))
            return false;
    return read_lengths(call, "seq", &options->sequence, error) &&
           read_lengths(call, "generate", &options->generate, error) &&
           read_measured(call, options, error) && read_objective(call, options, error);
}

/* In each of these enumerations zero is the default, and the named choices follow it. */
static bool read_choices(const struct invocation *call, makespan_triage_options *options,
                         makespan_error *error)
{
    int phase = -1, recompute = -1, sweep = -1;
    int64_t seed = 0;
    if (!option_choice(call, "phase", (const char *[]){"train", "prefill", "decode", "serve", NULL},
                       &phase, error) ||
        !option_choice(call, "recompute", (const char *[]){"none", "selective", "full", NULL},
                       &recompute, error) ||
        !option_choice(call, "sweep", (const char *[]){"batch", "devices", NULL}, &sweep, error) ||
        !option_integer(call, "seed", 0, INT64_MAX, &seed, error))
        return false;
    options->phase = phase + 1;
    options->recompute = recompute + 1;
    options->sweep = sweep + 1;
    options->seed = (uint64_t)seed;
    return true;
}

static makespan_status run(struct invocation *call, makespan_error *error)
{
    makespan_triage_options options = {
        .control = call->control,
        .dtype = option_text(call, "dtype"),
        .weights_dtype = option_text(call, "weights"),
        .kv_dtype = option_text(call, "kv-dtype"),
        .optimizer = option_text(call, "optimizer"),
        .fsdp = option_given(call, "fsdp"),
        .shard_optimizer = option_given(call, "shard-optimizer"),
        .sequence_parallel = option_given(call, "sequence-parallel"),
        .unfused_attention = option_given(call, "unfused-attention"),
        .grouped_decode = option_given(call, "grouped-decode"),
        .tuned_attention = option_given(call, "tuned-attention"),
        .tensor_overlap = option_given(call, "tp-overlap"),
        .plan = option_given(call, "plan"),
        .workload = option_text(call, "workload"),
        .dimensions = option_list(call, "dim"),
    };
    if (!read_numbers(call, &options, error) || !read_choices(call, &options, error))
        return error->status;
    const char *name = option_text(call, "hardware");
    makespan_hardware *hardware = name ? makespan_hardware_load(name, error) : NULL;
    if (name && !hardware)
        return error->status;
    options.hardware = hardware;
    makespan_verdict *verdict = makespan_triage(call->operands[0], &options, error);
    makespan_hardware_free(hardware);
    return emit_verdict(call, verdict, error);
}

const struct command command_triage = {
    .name = "triage",
    .summary = "Say what limits a model, sheet, ONNX file, trace or profile, and what to watch",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .options = {common_options, model_options, output_options},
    .examples = "makespan triage config.json --hardware h100-sxm --phase decode --batch 8\n"
                "makespan triage config.json --phase train --devices 64 --batch 512 --plan\n"
                "makespan triage examples/triage/recommender-training.yaml --measured 1.5%\n"
                "makespan triage model.onnx --hardware l4 --dim batch=8\n"
                "makespan triage traces/ --html report.html\n",
    .run = run,
};

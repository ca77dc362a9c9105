/* Triage of an ONNX model: a roofline for each operator, and what fusion would gain. */
#include "triage/onnx/network.h"
#include "triage/onnx/onnx.h"
#include "triage/report/diagnosis.h"

#include <math.h>

enum { MOST_OPERATORS_SHOWN = 2000 };

enum fusion { FUSE_NOTHING, FUSE_CHAINS, FUSE_INTO_PRODUCTS };

struct variant {
    const struct network *network;
    enum fusion fusion;
    const struct number_type *narrower; /* for floating-point steps, or NULL */
};

static const struct number_type *step_type(const struct network *network, const struct step *step)
{
    double bytes = triage_onnx_element_bytes(network, step->type);
    if (triage_onnx_is_float(step->type) && network->forced_type)
        return network->forced_type;
    if (step->kind != STEP_PRODUCT)
        return triage_type(!triage_onnx_is_float(step->type) || bytes == 4 ? "fp32"
                           : bytes == 2                                    ? "fp16"
                                                                           : "fp64");
    const char *name = step->type >= ONNX_FIRST_FLOAT8 && step->type <= ONNX_LAST_FLOAT8 ? "fp8"
                       : step->type == ONNX_FLOAT4                                       ? "fp4"
                       : bytes <= 1                                                      ? "int8"
                       : !triage_onnx_is_float(step->type)                               ? "fp32"
                       : bytes == 2                                                      ? "fp16"
                       : bytes == 4 ? "tf32" /* as runtimes do by default */
                                    : "fp64";
    /* Else in the nearest type that the device has. */
    const double *peak = network->analysis->hardware->peak;
    const struct number_type *type = triage_type(name);
    if (peak[type->rate] > 0 || type->rate == RATE_FP64)
        return type;
    bool is_narrow = type->bits <= 16 || peak[RATE_FP32] == 0;
    return triage_type(is_narrow && peak[RATE_BF16] > 0 ? "fp16" : "fp32");
}

/* A result need not reach memory where only elementwise steps read it. */
static bool is_fused(const struct variant *variant, const struct buffer *buffer)
{
    if (buffer->content != CONTENT_ACTIVATIONS || buffer->readers == 0 ||
        buffer->elementwise_readers < buffer->readers)
        return false;
    enum step_kind writer = variant->network->steps.items[buffer->writer].kind;
    return writer == STEP_ELEMENTWISE
               ? variant->fusion >= FUSE_CHAINS
               : writer == STEP_PRODUCT && variant->fusion == FUSE_INTO_PRODUCTS;
}

static struct operation describe(const struct variant *variant, const struct step *step)
{
    struct operation operation = {step->operator_name, step_type(variant->network, step),
                                  step->kind == STEP_PRODUCT ? ENGINE_MATRIX : ENGINE_VECTOR,
                                  .flops = step->flops, .kernels = step->kernels};
    double scale = 1, written = 0;
    if (variant->narrower && triage_onnx_is_float(step->type)) {
        scale = variant->narrower->bits / operation.type->bits;
        operation.type = variant->narrower;
    }
    array_each(buffer, &step->writes) {
        written += (*buffer)->bytes;
        double bytes = is_fused(variant, *buffer) ? 0 : scale * (*buffer)->bytes;
        double least =
            step->cache.added_bytes ? fmin(bytes, scale * step->cache.added_bytes) : bytes;
        operation.bytes[(*buffer)->content] += step->cache.is_in_place ? least : bytes;
        if ((*buffer)->content != CONTENT_ACTIVATIONS && !step->cache.is_in_place)
            operation.avoidable_bytes += bytes - least;
    }
    array_each(each, &step->reads) {
        const struct buffer *buffer = *each;
        bool picks = step->kind == STEP_COPY || step->kind == STEP_GATHER;
        /* A second reader could share the first one's pass, so its bytes are in no bound. */
        bool is_last = step == &variant->network->steps.items[buffer->last_reader];
        double bytes = scale * (picks ? fmin(buffer->bytes, written) : buffer->bytes);
        if (is_fused(variant, buffer)) {
            operation.kernels = 0;
            continue;
        }
        bool is_cache = step->cache.added_bytes && !step->cache.reads_it &&
                        buffer->bytes > step->cache.added_bytes;
        if (is_cache && step->cache.is_in_place)
            continue;
        operation.bytes[buffer->content] += bytes;
        if (buffer->content != CONTENT_ACTIVATIONS &&
            (is_cache || !is_last || buffer->writer != MAP_ABSENT))
            operation.avoidable_bytes += bytes;
    }
    if (step->kind == STEP_GATHER) {
        operation.access = ACCESS_RANDOM;
        operation.row_bytes = scale * step->row_bytes;
    }
    return operation;
}

/* The most that is alive at once, with the steps in the file's order. */
static double peak_activations(const struct network *network)
{
    double alive = 0, peak = 0;
    array_each(buffer, &network->buffers)
        alive += (*buffer)->content == CONTENT_DATA ? (*buffer)->bytes : 0;
    array_each(step, &network->steps) {
        array_each(buffer, &step->writes)
            alive += (*buffer)->content == CONTENT_ACTIVATIONS ? (*buffer)->bytes : 0;
        peak = fmax(peak, alive);
        array_each(buffer, &step->reads)
            if ((*buffer)->content == CONTENT_ACTIVATIONS &&
                step == &network->steps.items[(*buffer)->last_reader])
                alive -= (*buffer)->bytes;
    }
    return peak;
}

static void price(const void *subject, struct estimate *estimate)
{
    const struct variant *variant = subject;
    const struct network *network = variant->network;
    double weights = 0;
    estimate->devices = 1;
    estimate->samples = network->batch;
    array_each(step, &network->steps) {
        struct operation operation = describe(variant, step);
        triage_run(estimate, &operation, 1);
        estimate->useful_flops += 2 * step->multiply_adds;
    }
    array_each(buffer, &network->buffers)
        weights +=
            (*buffer)->content == CONTENT_WEIGHTS && (*buffer)->readers ? (*buffer)->bytes : 0;
    triage_hold(estimate, "weights", CONTENT_WEIGHTS, weights);
    triage_hold(estimate, "activations", CONTENT_ACTIVATIONS, peak_activations(network));
}

static struct estimate try_variant(struct diagnosis *diagnosis, struct variant variant,
                                   const char *change, const char *note)
{
    struct estimate after = {diagnosis->estimate.hardware};
    price(&variant, &after);
    triage_lever(diagnosis, change, note, &after);
    return after;
}

static void add_levers(const struct network *network, struct diagnosis *diagnosis)
{
    struct analysis *analysis = network->analysis;
    struct estimate fused = try_variant(diagnosis, (struct variant){network, FUSE_CHAINS},
                                        "fusion: chains of elementwise operators", NULL);
    verdict_set_number(analysis->verdict, "fusion.speedup",
                       diagnosis->estimate.seconds / fused.seconds);
    verdict_set_number(analysis->verdict, "fusion.bytes", triage_moved_bytes(&fused));
    verdict_set_number(analysis->verdict, "fusion.launches_saved",
                       diagnosis->estimate.kernels - fused.kernels);
    try_variant(diagnosis, (struct variant){network, FUSE_INTO_PRODUCTS},
                "fusion: elementwise chains into the products before them", NULL);
    if (diagnosis->type->bits > 16 && analysis->hardware->peak[RATE_BF16] > 0)
        try_variant(diagnosis, (struct variant){network, .narrower = triage_type("fp16")},
                    "--dtype fp16", CHECK_ACCURACY);
    triage_hardware_levers(diagnosis, price, &(struct variant){network});
}

struct priced_step {
    const struct step *step;
    struct cost cost;
    double bytes;
};

static int by_time(const void *left, const void *right)
{
    const struct priced_step *first = left, *second = right;
    int order = COMPARE(second->cost.seconds, first->cost.seconds);
    return order ? order : COMPARE(first->step, second->step);
}

static const struct priced_step *price_steps(const struct network *network,
                                             struct diagnosis *diagnosis)
{
    struct arena *arena = network->analysis->arena;
    struct priced_step *steps = arena_array(arena, struct priced_step, network->steps.count);
    for (size_t i = 0; i < network->steps.count; i++) {
        struct operation operation = describe(&(struct variant){network}, &network->steps.items[i]);
        steps[i] =
            (struct priced_step){&network->steps.items[i],
                                 triage_operation_cost(network->analysis->hardware, &operation),
                                 triage_operation_bytes(&operation)};
    }
    sort_items(steps, network->steps.count, sizeof *steps, by_time);
    for (size_t i = 0; i < network->steps.count && i < MOST_OPERATORS_SHOWN; i++)
        array_push(arena, &diagnosis->points,
                   (struct roofline_point){steps[i].step->name, steps[i].step->flops,
                                           steps[i].bytes, steps[i].cost.seconds});
    return steps;
}

static void tabulate_steps(const struct diagnosis *diagnosis, const struct priced_step *steps)
{
    static const struct column columns[] = {{"node"},
                                            {"operator"},
                                            {"seconds", "time", "s"},
                                            {"flops", "FLOPs", "FLOP"},
                                            {"bytes", "bytes", "B"},
                                            {"intensity", "FLOPs a byte"},
                                            {"roof", "roof", "FLOP/s"},
                                            {"limit"},
                                            {0}};
    double bandwidth = diagnosis->estimate.hardware->tiers[TIER_MEMORY].bandwidth;
    struct verdict_table *table = verdict_table(diagnosis->analysis->verdict, "operators",
                                                "Operators", FIRST_SCREEN, columns);
    for (const struct priced_step *each = steps; each < steps + diagnosis->points.count; each++) {
        double intensity = each->step->flops / each->bytes;
        verdict_cell_text(table, "%s", each->step->name);
        verdict_cell_text(table, "%s", each->step->operator_name);
        verdict_cell_number(table, each->cost.seconds);
        verdict_cell_number(table, each->step->flops);
        verdict_cell_number(table, each->bytes);
        verdict_cell_number(table, intensity);
        verdict_cell_number(table, fmin(each->cost.peak, intensity * bandwidth));
        verdict_cell_text(
            table, "%s",
            triage_limit_names[2 * each->cost.launch > each->cost.seconds ? LIMIT_LATENCY
                                                                          : each->cost.limit]);
    }
}

/* MFU is a share of the peak for the type of the largest product. */
static bool find_main_type(const struct network *network, struct diagnosis *diagnosis,
                           double *multiply_adds)
{
    const struct analysis *analysis = network->analysis;
    const struct step *largest = NULL;
    array_each(step, &network->steps) {
        *multiply_adds += step->multiply_adds;
        if (!largest || step->multiply_adds > largest->multiply_adds)
            largest = step;
    }
    if (!largest)
        return fail_at(analysis->error, (struct place){analysis->path},
                       "this model computes nothing from its inputs");
    diagnosis->type = step_type(network, largest);
    if (triage_peak_for(analysis->hardware, diagnosis->type, ENGINE_MATRIX) == 0)
        return triage_type_check(diagnosis->type, analysis->hardware, NOWHERE, analysis->error);
    if (analysis->hardware->peak[diagnosis->type->rate] == 0)
        verdict_assume(analysis->verdict,
                       "%s has no peak for %s, so it runs on the vector units; see --dtype",
                       analysis->hardware->name, diagnosis->type->name);
    return true;
}

bool triage_onnx(struct analysis *analysis)
{
    struct network network = {analysis, .tensor_names = {analysis->arena},
                              .declared_names = {analysis->arena}, .batch = 1,
                              .unknown_operators = {analysis->arena}};
    struct diagnosis diagnosis = {analysis, "A forward pass", "samples"};
    double multiply_adds = 0;
    if (!triage_choose_hardware(analysis, DEFAULT_HARDWARE, "none was given") ||
        !triage_type_parse(analysis->options->dtype, NOWHERE, &network.forced_type,
                           analysis->error) ||
        (network.forced_type &&
         !triage_type_check(network.forced_type, analysis->hardware, NOWHERE, analysis->error)) ||
        !triage_onnx_read(&network) || !find_main_type(&network, &diagnosis, &multiply_adds))
        return false;
    diagnosis.aim = network.batch > 1 ? AIM_THROUGHPUT : AIM_LATENCY;
    diagnosis.flops_arithmetic =
        arena_format(analysis->arena, "2 x %s multiply-adds", SHOW(analysis, multiply_adds, COUNT));
    diagnosis.estimate.hardware = analysis->hardware;
    price(&(struct variant){&network}, &diagnosis.estimate);
    add_levers(&network, &diagnosis);
    const struct priced_step *steps = price_steps(&network, &diagnosis);
    triage_present(&diagnosis);
    tabulate_steps(&diagnosis, steps);
    verdict_set_number(analysis->verdict, "multiply_adds", multiply_adds);
    verdict_option(analysis->verdict, "dtype", "%s", diagnosis.type->name);
    verdict_assume(analysis->verdict,
                   "each operator is one kernel, in %s, whose inputs start in memory; "
                   "a batch of one aims at latency",
                   diagnosis.type->name);
    if (diagnosis.type->rate == RATE_TF32 && !network.forced_type)
        verdict_assume(analysis->verdict,
                       "FP32 products run in TF32, as ONNX Runtime and TensorRT "
                       "have them by default; --dtype fp32 is for a run without");
    if (network.unknown_operators.length)
        verdict_finding(analysis->verdict, SEVERITY_WARNING, "unknown-operators", NOWHERE, NULL,
                        "for%s only the bytes are counted, since they are not known",
                        text_string(&network.unknown_operators));
    if (!triage_fits(&diagnosis.estimate))
        verdict_finding(analysis->verdict, SEVERITY_ERROR, "capacity", NOWHERE, NULL,
                        "it needs a narrower --dtype, a smaller batch, or %.0f such devices",
                        ceil(triage_held_bytes(&diagnosis.estimate) /
                             triage_usable_bytes(analysis->hardware, TIER_MEMORY)));
    return true;
}

/* What one operator or one collective costs. The constants here belong to kinds of operation; those
 * that belong to a device are in its hardware file. docs/triage-method.md says how they were set.
 */
#include "triage/cost/cost.h"

#include "base/text.h"

#include <math.h>

/* Arithmetic and memory traffic overlap in part: together they take the p-norm of their times. */
#define OVERLAP_SHARPNESS 1.25
/* What a product of an everyday shape reaches, as a share of the best that any shape does. */
#define EVERYDAY_SHAPE 0.92
/* Each doubling of the peak beyond that of 16 bits leaves products this much of their share. */
#define NARROW_SHARE 0.9
/* Vector operations that widen one weight of 8 bits. One of 4 bits takes twice as many. */
#define WIDENING_FLOPS 2.0
/* Vector code seldom keeps both halves of a multiply-add busy. */
#define VECTOR_EFFICIENCY 0.5
/* Where hardware states no vector peak for a type, another peak over this stands in for it. */
#define MATRIX_TO_VECTOR_PEAK 16.0

static double overlapped(double left, double right)
{
    if (left <= 0 || right <= 0)
        return left + right;
    double longer = fmax(left, right), ratio = fmin(left, right) / longer;
    return longer * pow(1 + pow(ratio, OVERLAP_SHARPNESS), 1 / OVERLAP_SHARPNESS);
}

static double vector_peak(const makespan_hardware *hardware, enum hardware_rate rate)
{
    double peak = hardware->peak[rate == RATE_FP64 ? RATE_FP64 : RATE_FP32];
    double stand_in = hardware->peak[RATE_BF16];
    for (int other = 0; other < RATE_COUNT && stand_in == 0; other++)
        stand_in = hardware->peak[other];
    return peak > 0 ? peak : stand_in / MATRIX_TO_VECTOR_PEAK;
}

double triage_peak_for(const makespan_hardware *hardware, const struct number_type *type,
                       enum engine engine)
{
    enum hardware_rate rate = type->rate;
    double peak = hardware->peak[rate];
    if (rate == RATE_FP64 && engine != ENGINE_VECTOR)
        peak = fmax(peak, hardware->peak[RATE_FP64_MATRIX]);
    return peak > 0 ? peak : vector_peak(hardware, rate);
}

double triage_highest_peak(const makespan_hardware *hardware, const struct number_type *type)
{
    bool may_accumulate_narrow = type->rate == RATE_FP8 || text_equal(type->name, "fp16");
    return triage_peak_for(hardware, type, ENGINE_MATRIX) *
           (may_accumulate_narrow ? fmax(1, hardware->fp16_accumulation) : 1);
}

static double sustained_flops(const makespan_hardware *hardware, const struct operation *operation)
{
    double peak = triage_peak_for(hardware, operation->type, operation->engine),
           half = hardware->peak[RATE_BF16];
    double wide_peak = operation->type->bits < 16 && half > 0 ? half : peak;
    switch (operation->engine) {
    case ENGINE_VECTOR:
        return fmin(peak, vector_peak(hardware, operation->type->rate)) * VECTOR_EFFICIENCY;
    case ENGINE_ATTENTION: /* its softmax keeps it at 16 bits */
        return wide_peak * hardware->attention_efficiency;
    default:
        return peak * hardware->matrix_efficiency * EVERYDAY_SHAPE *
               pow(NARROW_SHARE, log2(fmax(1, peak / wide_peak)));
    }
}

double triage_operation_bytes(const struct operation *operation)
{
    double bytes = 0;
    for (int content = 0; content < CONTENT_COUNT; content++)
        bytes += operation->bytes[content];
    return bytes;
}

/* A row moves whole lines. A random one pays for finding its first line, and streams the rest. */
static double memory_seconds(const makespan_hardware *hardware, const struct operation *operation)
{
    const struct hardware_tier *tier = &hardware->tiers[operation->tier];
    double bytes = triage_operation_bytes(operation), stream = tier->bandwidth * tier->efficiency;
    if (bytes == 0)
        return 0;
    if (operation->efficiency > 0)
        return bytes / (tier->bandwidth * operation->efficiency);
    if (operation->access == ACCESS_SEQUENTIAL)
        return fmax(bytes / stream,
                    operation->cached_bytes / fmax(hardware->cache_bandwidth, stream));
    double rows = bytes / operation->row_bytes, lines = ceil(operation->row_bytes / tier->line);
    double first_line = operation->access == ACCESS_DEPENDENT
                            ? tier->latency / fmax(1, operation->chains)
                        : operation->access == ACCESS_RANDOM ? 1 / tier->gathers
                                                             : 0;
    return rows * (fmax(first_line, tier->line / stream) + (lines - 1) * tier->line / stream);
}

struct cost triage_operation_cost(const makespan_hardware *hardware,
                                  const struct operation *operation)
{
    double share = operation->bandwidth_share > 0 ? operation->bandwidth_share : 1;
    struct cost cost = {.memory = memory_seconds(hardware, operation) / share,
                        .launch = operation->kernels * hardware->launch};
    if (operation->flops > 0) {
        cost.peak = operation->engine == ENGINE_VECTOR
                        ? triage_peak_for(hardware, operation->type, ENGINE_VECTOR)
                        : triage_highest_peak(hardware, operation->type);
        cost.compute =
            (operation->flops + operation->wasted_flops) / sustained_flops(hardware, operation);
    }
    if (operation->widened_weights > 0)
        cost.widening = operation->widened_weights * WIDENING_FLOPS *
                        round(8 / operation->weight_bits) / vector_peak(hardware, RATE_FP32);
    cost.seconds = cost.launch + cost.widening + overlapped(cost.compute, cost.memory);
    cost.limit = cost.compute > cost.memory              ? LIMIT_COMPUTE
                 : operation->access == ACCESS_DEPENDENT ? LIMIT_LATENCY
                                                         : LIMIT_BANDWIDTH;
    return cost;
}

/* Latency grows with the depth of a tree over the members, and a ring carries the bytes. The bounds
 * allow for the best that a hierarchy, or a switch that reduces, could do. */
struct message_cost triage_collective_cost(const makespan_hardware *hardware,
                                           const struct collective *collective)
{
    const struct hardware_link *link = &hardware->link, *network = &hardware->network;
    double members = collective->members, bytes = collective->bytes;
    if (members <= 1)
        return (struct message_cost){0};
    double local =
        fmin(members, fmax(1, floor(hardware->node_devices / fmax(collective->stride, 1))));
    double nodes = ceil(members / local), passes = collective->kind == ALL_REDUCE ? 2 : 1;
    double inside = 0, outside = 0, least_outside = 0;
    struct message_cost cost = {.sent_bytes = passes * bytes * (members - 1) / members};
    cost.latency = passes * (log2(local) * link->latency + log2(nodes) * network->latency);
    if (collective->kind == POINT_TO_POINT) {
        *(nodes > 1 ? &outside : &inside) = cost.sent_bytes = bytes;
        cost.latency = nodes > 1 ? network->latency : link->latency;
    } else if (collective->kind == ALL_TO_ALL) {
        inside = bytes * (local - 1) / members;
        least_outside = outside = bytes * (members - local) / members;
    } else {
        inside = local > 1 ? cost.sent_bytes : 0;
        outside = nodes > 1 ? cost.sent_bytes / local : 0; /* each device has a port of its own */
        least_outside = bytes * (nodes - 1) / nodes / local;
    }
    cost.latency += hardware->launch;
    /* In a mesh, only the links to the other members carry anything. */
    double peers = collective->kind == POINT_TO_POINT ? 1 : fmax(1, local - 1);
    double bandwidth = link->peer_bandwidth > 0
                           ? fmin(link->bandwidth, peers * link->peer_bandwidth)
                           : link->bandwidth;
    cost.network_bytes = outside;
    cost.transfer = fmax(inside / (bandwidth * link->efficiency),
                         outside / (network->bandwidth * network->efficiency));
    /* Large chunks fill a ring slowly, and small ones each pay a latency. At the best size, the
     * loss grows as the geometric mean of the two times. */
    if (collective->kind != POINT_TO_POINT)
        cost.transfer += sqrt(cost.latency * cost.transfer);
    cost.link_bound =
        cost.sent_bytes / passes /
        (fmax(link->bandwidth, link->total_bandwidth) + (nodes > 1) * network->bandwidth);
    cost.network_bound = least_outside / network->bandwidth;
    return cost;
}

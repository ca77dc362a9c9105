/* Adding costs up into an estimate, and reading its bound and its limits. */
#include "triage/cost/cost.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* A limit that accounts for less of the time than this is not worth naming. */
#define NEGLIGIBLE_SHARE 0.005
/* A collective that is hidden still takes cores and memory bandwidth: this share of its time. */
#define INTERFERENCE 0.75
/* Engines take this share of a card by default. Beyond it, fragmentation may end a run. */
#define ROOMY_SHARE 0.9

const char *const triage_limit_names[LIMIT_COUNT + 1] = {
    "compute", "bandwidth", "latency", "capacity", "communication", "input", "host", "none"};

const char *const triage_content_names[CONTENT_COUNT] = {"weights", "activations", "KV cache",
                                                         "tables", "data"};

const char *const triage_tier_names[TIER_COUNT + 1] = {"memory", "host", "storage"};

static struct part *part_named(struct estimate *estimate, const char *name)
{
    for (size_t i = 0; i < estimate->part_count; i++)
        if (estimate->parts[i].name == name || strcmp(estimate->parts[i].name, name) == 0)
            return &estimate->parts[i];
    if (estimate->part_count == MOST_PARTS)
        name = "the rest";
    else
        estimate->part_count++;
    struct part *part = &estimate->parts[estimate->part_count - 1];
    part->name = name;
    return part;
}

static void charge(struct estimate *estimate, struct part *part, enum limit limit, double seconds)
{
    part->seconds[limit] += seconds;
    estimate->load[limit] += seconds;
    estimate->seconds += seconds;
}

static void raise_bounds(struct estimate *estimate, const struct operation *operation,
                         const struct cost *cost, double times)
{
    const struct hardware_tier *tier = &estimate->hardware->tiers[operation->tier];
    double needed = triage_operation_bytes(operation) - operation->bytes[CONTENT_ACTIVATIONS] -
                    operation->avoidable_bytes;
    if (operation->flops > 0)
        estimate->bounds[BOUND_COMPUTE] += times * operation->flops / cost->peak;
    if (needed <= 0)
        return;
    estimate->bounds[BOUND_MEMORY + operation->tier] += times * needed / tier->bandwidth;
    if (operation->efficiency > 0)
        estimate->bounds[BOUND_STATED] +=
            times * needed / (tier->bandwidth * operation->efficiency);
    /* Separate chains could run at once, so only the longest is a bound. */
    if (operation->access == ACCESS_DEPENDENT)
        estimate->bounds[BOUND_DEPENDENCE] =
            fmax(estimate->bounds[BOUND_DEPENDENCE],
                 needed / operation->row_bytes * tier->latency / fmax(1, operation->chains));
}

void triage_run(struct estimate *estimate, const struct operation *operation, double times)
{
    if (times <= 0)
        return;
    struct cost cost = triage_operation_cost(estimate->hardware, operation);
    struct part *part = part_named(estimate, operation->name);
    part->flops += times * operation->flops;
    part->bytes += times * triage_operation_bytes(operation);
    charge(estimate, part, LIMIT_LATENCY, times * cost.launch);
    charge(estimate, part, LIMIT_COMPUTE, times * cost.widening);
    charge(estimate, part, cost.limit, times * (cost.seconds - cost.launch - cost.widening));
    raise_bounds(estimate, operation, &cost, times);
    estimate->flops += times * operation->flops;
    for (int content = 0; content < CONTENT_COUNT; content++)
        estimate->bytes[content] += times * operation->bytes[content];
    if (operation->tier != TIER_MEMORY)
        estimate->remote_bytes += times * triage_operation_bytes(operation);
    estimate->memory_seconds += times * cost.memory;
    if (operation->access >= ACCESS_RANDOM)
        estimate->irregular_seconds += times * cost.memory;
    estimate->kernels += times * operation->kernels;
}

void triage_communicate(struct estimate *estimate, const struct collective *collective,
                        double times, double cover)
{
    struct message_cost cost = triage_collective_cost(estimate->hardware, collective);
    double whole = times * (cost.latency + cost.transfer);
    if (whole <= 0)
        return;
    double exposed = 1 - (1 - INTERFERENCE) * fmin(whole, cover) / whole;
    struct part *part = part_named(estimate, collective->name);
    charge(estimate, part, LIMIT_LATENCY, exposed * times * cost.latency);
    charge(estimate, part, LIMIT_COMMUNICATION, exposed * times * cost.transfer);
    estimate->bounds[BOUND_LINK] += times * cost.link_bound;
    estimate->bounds[BOUND_NETWORK] += times * cost.network_bound;
    estimate->messages += times;
    estimate->kernels += times;
    estimate->sent_bytes += times * cost.sent_bytes;
    estimate->network_bytes += times * cost.network_bytes;
    estimate->message_latency += times * cost.latency;
    estimate->message_transfer += times * cost.transfer;
}

void triage_wait(struct estimate *estimate, const char *name, enum limit limit, double seconds)
{
    if (seconds > 0)
        charge(estimate, part_named(estimate, name), limit, seconds);
}

void triage_run_beside(struct estimate *estimate, const char *name, enum limit limit,
                       double seconds)
{
    double load = estimate->load[limit];
    if (seconds <= estimate->seconds)
        return;
    triage_wait(estimate, name, limit, seconds - estimate->seconds);
    estimate->load[limit] = fmax(load, seconds);
}

void triage_dispatch(struct estimate *estimate)
{
    triage_run_beside(estimate, "waiting for launches", LIMIT_HOST,
                      estimate->kernels * estimate->hardware->dispatch);
}

static void add_scaled(double *sums, const double *more, size_t count, double times)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += times * more[i];
}

void triage_add(struct estimate *estimate, const struct estimate *more, double times)
{
    if (times <= 0)
        return;
    add_scaled(estimate->load, more->load, LIMIT_COUNT, times);
    add_scaled(estimate->bounds, more->bounds, BOUND_COUNT, times);
    add_scaled(estimate->bytes, more->bytes, CONTENT_COUNT, times);
    estimate->seconds += times * more->seconds;
    estimate->flops += times * more->flops;
    estimate->useful_flops += times * more->useful_flops;
    estimate->remote_bytes += times * more->remote_bytes;
    estimate->memory_seconds += times * more->memory_seconds;
    estimate->irregular_seconds += times * more->irregular_seconds;
    estimate->kernels += times * more->kernels;
    estimate->messages += times * more->messages;
    estimate->sent_bytes += times * more->sent_bytes;
    estimate->network_bytes += times * more->network_bytes;
    estimate->message_latency += times * more->message_latency;
    estimate->message_transfer += times * more->message_transfer;
    estimate->host_core_seconds += times * more->host_core_seconds;
    estimate->storage_bytes += times * more->storage_bytes;
    for (size_t i = 0; i < more->part_count; i++) {
        struct part *part = part_named(estimate, more->parts[i].name);
        part->flops += times * more->parts[i].flops;
        part->bytes += times * more->parts[i].bytes;
        add_scaled(part->seconds, more->parts[i].seconds, LIMIT_COUNT, times);
    }
}

void triage_hold_in(struct estimate *estimate, enum hardware_tier_name tier, const char *name,
                    enum content content, double bytes)
{
    assert(estimate->allocation_count < MOST_ALLOCATIONS);
    if (bytes > 0)
        estimate->allocations[estimate->allocation_count++] =
            (struct allocation){name, content, tier, bytes};
}

double triage_held_in(const struct estimate *estimate, enum hardware_tier_name tier)
{
    double bytes = 0;
    for (size_t i = 0; i < estimate->allocation_count; i++)
        if (estimate->allocations[i].tier == tier)
            bytes += estimate->allocations[i].bytes;
    return bytes;
}

double triage_usable_bytes(const makespan_hardware *hardware, enum hardware_tier_name tier)
{
    return hardware->tiers[tier].capacity - (tier == TIER_MEMORY ? hardware->reserved : 0);
}

double triage_roomy_bytes(const makespan_hardware *hardware)
{
    return ROOMY_SHARE * hardware->tiers[TIER_MEMORY].capacity - hardware->reserved;
}

enum fit triage_fit(const struct estimate *estimate)
{
    if (!triage_fits(estimate))
        return FIT_NONE;
    return triage_held_bytes(estimate) > fmax(0, triage_roomy_bytes(estimate->hardware))
               ? FIT_TIGHT
               : FIT_ROOMY;
}

enum hardware_tier_name triage_overfull_tier(const struct estimate *estimate)
{
    enum hardware_tier_name tier = 0;
    while (tier < TIER_COUNT &&
           triage_held_in(estimate, tier) <= triage_usable_bytes(estimate->hardware, tier))
        tier++;
    return tier;
}

static double sum(const double *values, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

double triage_moved_bytes(const struct estimate *estimate)
{
    return sum(estimate->bytes, CONTENT_COUNT);
}

double triage_effective_bandwidth(const struct estimate *estimate)
{
    return triage_moved_bytes(estimate) / estimate->memory_seconds;
}

double triage_part_seconds(const struct part *part)
{
    return sum(part->seconds, LIMIT_COUNT);
}

enum bound triage_highest_bound(const struct estimate *estimate)
{
    enum bound highest = BOUND_COMPUTE;
    for (enum bound bound = 0; bound < BOUND_STATED; bound++)
        if (estimate->bounds[bound] > estimate->bounds[highest])
            highest = bound;
    return highest;
}

double triage_bound(const struct estimate *estimate)
{
    return estimate->bounds[triage_highest_bound(estimate)];
}

double triage_ceiling_seconds(const struct estimate *estimate)
{
    return fmax(triage_bound(estimate), estimate->bounds[BOUND_STATED]);
}

enum limit triage_limit(const struct estimate *estimate, enum limit except)
{
    if (except != LIMIT_CAPACITY && !triage_fits(estimate))
        return LIMIT_CAPACITY;
    enum limit heaviest = LIMIT_COUNT;
    double most = NEGLIGIBLE_SHARE * estimate->seconds;
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (limit != except && estimate->load[limit] > most) {
            most = estimate->load[limit];
            heaviest = limit;
        }
    }
    return heaviest;
}

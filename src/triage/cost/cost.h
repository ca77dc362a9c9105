/* The cost model: what an operator or a collective takes on some hardware, and the sum of them.
 *
 * An estimate keeps two accounts, both for one device. Its bounds use only peak rates and work that
 * no implementation could avoid, and the highest of them is the hard bound. Its seconds use
 * efficiencies and overheads, and are the prediction. Nothing here allocates, so a search may make
 * many estimates.
 */
#ifndef TRIAGE_COST_COST_H
#define TRIAGE_COST_COST_H

#include "triage/cost/number_type.h"

enum limit {
    LIMIT_COMPUTE,
    LIMIT_BANDWIDTH,
    LIMIT_LATENCY, /* launches, small messages, dependent accesses, pipeline bubbles */
    LIMIT_CAPACITY,
    LIMIT_COMMUNICATION,
    LIMIT_INPUT,
    LIMIT_HOST,
    LIMIT_COUNT /* also stands for no limit */
};

extern const char *const triage_limit_names[LIMIT_COUNT + 1];

/* What bytes are for. Fusion could avoid moving activations, so they are in no bound. */
enum content {
    CONTENT_WEIGHTS,
    CONTENT_ACTIVATIONS,
    CONTENT_KV_CACHE,
    CONTENT_TABLES,
    CONTENT_DATA,
    CONTENT_COUNT
};

extern const char *const triage_content_names[CONTENT_COUNT];
extern const char *const triage_tier_names[TIER_COUNT + 1];

/* A backward pass takes twice the products of a forward one. */
#define TRAINING_PASSES 3.0
#define BACKWARD_SHARE (2 / TRAINING_PASSES)

enum access { ACCESS_SEQUENTIAL, ACCESS_STRIDED, ACCESS_RANDOM, ACCESS_DEPENDENT };
enum engine { ENGINE_MATRIX, ENGINE_ATTENTION, ENGINE_VECTOR };

struct operation {
    const char *name;               /* operations of one name are added up in the report */
    const struct number_type *type; /* may be NULL where there are no FLOPs */
    enum engine engine;
    enum access access;
    enum hardware_tier_name tier;
    double flops, bytes[CONTENT_COUNT];
    double row_bytes;       /* contiguous, in any access but a sequential one */
    double chains;          /* of dependent accesses that run at once; 0 is as 1 */
    double efficiency;      /* the user's own share of the tier's peak bandwidth, or 0 */
    double avoidable_bytes; /* of `bytes`, more that are in no bound */
    double cached_bytes;    /* read through the on-chip cache, where that is more than `bytes` */
    double widened_weights, weight_bits; /* of weights stored narrower than they are multiplied */
    double wasted_flops;                 /* that take time and are in no count, as padding does */
    double bandwidth_share;              /* of what the access would usually reach; 0 is as 1 */
    double kernels;                      /* launched */
};

struct cost {
    double seconds; /* predicted */
    double compute, memory, launch, widening;
    double peak;      /* FLOPs a second */
    enum limit limit; /* of all but the launch */
};

struct cost triage_operation_cost(const makespan_hardware *hardware,
                                  const struct operation *operation);
/* FLOPs a second. */
double triage_peak_for(const makespan_hardware *hardware, const struct number_type *type,
                       enum engine engine);
/* The same with every shortcut that the device has, for a bound. */
double triage_highest_peak(const makespan_hardware *hardware, const struct number_type *type);
double triage_operation_bytes(const struct operation *operation);

/* A gather also stands for a reduce-scatter, which moves as much. */
enum collective_kind { ALL_REDUCE, ALL_GATHER, ALL_TO_ALL, POINT_TO_POINT };

struct collective {
    const char *name;
    enum collective_kind kind;
    double bytes;   /* the whole buffer, on one device */
    double members; /* devices that take part */
    double stride;  /* between the numbers of neighbouring members; 0 is as 1 */
};

struct message_cost {
    double latency, transfer;         /* predicted seconds */
    double sent_bytes, network_bytes; /* by one device; the second leave its node */
    double link_bound, network_bound;
};

struct message_cost triage_collective_cost(const makespan_hardware *hardware,
                                           const struct collective *collective);

enum bound {
    BOUND_COMPUTE,
    BOUND_MEMORY, /* the three tiers, in their own order */
    BOUND_HOST_MEMORY,
    BOUND_STORAGE,
    BOUND_LINK,
    BOUND_NETWORK,
    BOUND_DEPENDENCE,
    BOUND_ISSUE,
    BOUND_STATED, /* at rates that a sheet states, which a run may beat: it is in no hard bound */
    BOUND_COUNT
};

enum { MOST_PARTS = 24, MOST_ALLOCATIONS = 8 };

/* A line of the time breakdown. */
struct part {
    const char *name;
    double flops, bytes, seconds[LIMIT_COUNT];
};

/* Something that one device keeps. */
struct allocation {
    const char *name;
    enum content content;
    enum hardware_tier_name tier;
    double bytes;
};

/* Start one as `struct estimate estimate = {hardware, devices};`. */
struct estimate {
    const makespan_hardware *hardware;
    double devices;
    double samples; /* that all devices together finish in `seconds` */
    double seconds;
    /* The time that each limit accounts for. A stage that runs beside the device counts whole, so
     * these may add up to more than `seconds`. */
    double load[LIMIT_COUNT];
    double bounds[BOUND_COUNT];
    double flops, useful_flops; /* the useful ones leave out recomputation and masked scores */
    double bytes[CONTENT_COUNT];
    double remote_bytes; /* those of `bytes` that come from the host or from storage */
    double memory_seconds, irregular_seconds, kernels;
    double messages, sent_bytes, network_bytes, message_latency, message_transfer;
    double host_core_seconds, storage_bytes; /* that feeding the device takes */
    struct part parts[MOST_PARTS];
    struct allocation allocations[MOST_ALLOCATIONS];
    size_t part_count, allocation_count;
};

/* Each of these adds to the prediction, and the first two to the bounds. */
void triage_run(struct estimate *estimate, const struct operation *operation, double times);
/* `cover` is the time of other work that the collective may hide behind. */
void triage_communicate(struct estimate *estimate, const struct collective *collective,
                        double times, double cover);
void triage_wait(struct estimate *estimate, const char *name, enum limit limit, double seconds);
/* A stage that runs beside everything added so far, so that the slower of the two sets the pace. */
void triage_run_beside(struct estimate *estimate, const char *name, enum limit limit,
                       double seconds);
/* The host as such a stage: it launches each kernel so far, one by one. */
void triage_dispatch(struct estimate *estimate);
/* Everything but the allocations and the samples. */
void triage_add(struct estimate *estimate, const struct estimate *more, double times);

void triage_hold_in(struct estimate *estimate, enum hardware_tier_name tier, const char *name,
                    enum content content, double bytes);
double triage_held_in(const struct estimate *estimate, enum hardware_tier_name tier);
/* Of a tier, what is left once the runtime has its share; and of the device's memory, what a job
 * may take before its fit is tight. */
double triage_usable_bytes(const makespan_hardware *hardware, enum hardware_tier_name tier);
double triage_roomy_bytes(const makespan_hardware *hardware);

enum fit { FIT_NONE, FIT_TIGHT, FIT_ROOMY };

enum fit triage_fit(const struct estimate *estimate);
/* TIER_COUNT where there is none. */
enum hardware_tier_name triage_overfull_tier(const struct estimate *estimate);

static inline void triage_hold(struct estimate *estimate, const char *name, enum content content,
                               double bytes)
{
    triage_hold_in(estimate, TIER_MEMORY, name, content, bytes);
}

static inline double triage_held_bytes(const struct estimate *estimate)
{
    return triage_held_in(estimate, TIER_MEMORY);
}

static inline bool triage_fits(const struct estimate *estimate)
{
    return triage_overfull_tier(estimate) == TIER_COUNT;
}

double triage_moved_bytes(const struct estimate *estimate);
/* What its pattern of accesses reaches. NaN where no bytes move. */
double triage_effective_bandwidth(const struct estimate *estimate);
double triage_part_seconds(const struct part *part);
enum bound triage_highest_bound(const struct estimate *estimate);
double triage_bound(const struct estimate *estimate);
/* The same, or the time at the stated rates where that is more. */
double triage_ceiling_seconds(const struct estimate *estimate);

/* The heaviest limit other than `except`. Capacity comes first where the state does not fit. */
enum limit triage_limit(const struct estimate *estimate, enum limit except);

#endif

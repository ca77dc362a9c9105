/* Several workloads on one cluster: the load on each shared resource, and their conflicts. */
#include "triage/sheet/workload.h"

#include <math.h>

/* A workload that uses less than this of something that it holds is wasting it. */
#define LOW_USE 0.5
/* A burst matters to a latency from this share of it. */
#define FELT_DELAY 0.1
/* Ratios of compute to memory that differ by this factor call for different machines. */
#define DIFFERENT_SHAPE 4.0
/* Shares that add up to all of a resource may come to this by rounding. */
#define FULL_LOAD (1 + 1e-9)

enum resource {
    DEVICES,
    COMPUTE,
    MEMORY,
    MEMORY_BANDWIDTH,
    NETWORK,
    HOST_CORES,
    STORAGE,
    RESOURCE_COUNT
};

static const struct {
    const char *key, *label;
    enum limit limit;
} resources[RESOURCE_COUNT] = {{"devices", "devices", LIMIT_CAPACITY},
                               {"compute", "compute", LIMIT_COMPUTE},
                               {"memory", "memory", LIMIT_CAPACITY},
                               {"memory_bandwidth", "memory bandwidth", LIMIT_BANDWIDTH},
                               {"network", "network", LIMIT_COMMUNICATION},
                               {"host_cores", "host cores", LIMIT_INPUT},
                               {"storage", "storage", LIMIT_INPUT}};

struct cluster {
    double devices, network, storage, host_cores;
};

struct tenant {
    const struct workload *workload;
    struct diagnosis *diagnosis;
    double busy;
    double load[RESOURCE_COUNT]; /* shares of the cluster, on average */
};

struct sharing {
    struct analysis *analysis;
    struct cluster cluster;
    struct tenant *tenants, *end;
    double load[RESOURCE_COUNT];
    struct value *conflicts;
};

static bool read_cluster(struct sheet_reader *reader, const struct value *node,
                         struct sharing *sharing)
{
    static const struct sheet_field fields[] = {
        {FIELD(cluster, devices), UNITS_COUNT, .is_whole = true},
        {FIELD(cluster, network), UNITS_BANDWIDTH},
        {FIELD(cluster, storage), UNITS_BANDWIDTH},
        {FIELD(cluster, host_cores), UNITS_COUNT},
        {0}};
    const struct analysis *analysis = reader->analysis;
    const makespan_hardware *hardware = analysis->hardware;
    struct cluster *cluster = &sharing->cluster;
    double devices = 0;
    if (!triage_sheet_fields(reader, node, fields, NULL, cluster))
        return false;
    for (const struct tenant *tenant = sharing->tenants; tenant < sharing->end; tenant++)
        devices += tenant->workload->devices;
    devices = cluster->devices ? cluster->devices : devices;
    const double defaults[] = {devices, devices * hardware->network.bandwidth,
                               devices * hardware->tiers[TIER_STORAGE].bandwidth,
                               devices * fmax(hardware->host_cores, hardware->cpu.cores)};
    double *values[] = {&cluster->devices, &cluster->network, &cluster->storage,
                        &cluster->host_cores};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (*values[i] == 0)
            verdict_assume(analysis->verdict, "cluster.%s %s", fields[i].key,
                           units_format(analysis->arena, defaults[i], fields[i].dimension));
        *values[i] = *values[i] ? *values[i] : defaults[i];
    }
    return true;
}

static void measure(struct sharing *sharing, struct tenant *tenant)
{
    const struct estimate *estimate = &tenant->diagnosis->estimate;
    const struct cluster *cluster = &sharing->cluster;
    const struct hardware_tier *memory = &estimate->hardware->tiers[TIER_MEMORY];
    const struct workload *workload = tenant->workload;
    tenant->busy = workload->busy *
                   (workload->rate ? workload->rate * estimate->seconds / estimate->samples : 1);
    /* Steps a second, over all its devices. */
    double steps = tenant->busy * workload->devices / estimate->seconds;
    double storage =
        estimate->storage_bytes +
        estimate->bounds[BOUND_STORAGE] * estimate->hardware->tiers[TIER_STORAGE].bandwidth;
    tenant->load[DEVICES] = workload->devices / cluster->devices;
    tenant->load[COMPUTE] = steps * estimate->bounds[BOUND_COMPUTE] / cluster->devices;
    tenant->load[MEMORY] = tenant->load[DEVICES] * triage_held_bytes(estimate) / memory->capacity;
    tenant->load[MEMORY_BANDWIDTH] = steps *
                                     (triage_moved_bytes(estimate) - estimate->remote_bytes) /
                                     memory->bandwidth / cluster->devices;
    tenant->load[NETWORK] = steps * estimate->network_bytes / cluster->network;
    tenant->load[HOST_CORES] = steps * estimate->host_core_seconds / cluster->host_cores;
    tenant->load[STORAGE] = steps * storage / cluster->storage;
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        sharing->load[resource] += tenant->load[resource];
}

static void conflict(struct sharing *sharing, enum severity severity, const char *kind,
                     const char *message)
{
    value_add_text(sharing->conflicts, NULL, kind);
    verdict_finding(sharing->analysis->verdict, severity, kind, NOWHERE, NULL, "%s", message);
    if (severity == SEVERITY_ERROR)
        verdict_set_status(sharing->analysis->verdict, MAKESPAN_FAULT);
}

static void find_overloads(struct sharing *sharing)
{
    const struct analysis *analysis = sharing->analysis;
    for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (sharing->load[resource] <= FULL_LOAD)
            continue;
        struct text text = {analysis->arena};
        text_format(&text, "they need %s of the cluster's %s",
                    SHOW(analysis, sharing->load[resource], FRACTION), resources[resource].label);
        for (const struct tenant *tenant = sharing->tenants; tenant < sharing->end; tenant++)
            if (tenant->load[resource] > 0)
                text_format(&text, "; '%s' %s", tenant->workload->name,
                            SHOW(analysis, tenant->load[resource], FRACTION));
        conflict(sharing, SEVERITY_ERROR, "oversubscribed", text_string(&text));
    }
}

static void find_burst(struct sharing *sharing, const struct tenant *source,
                       const struct tenant *victim)
{
    const struct analysis *analysis = sharing->analysis;
    const struct estimate *estimate = &source->diagnosis->estimate;
    double demand = source->workload->devices * estimate->hardware->network.bandwidth;
    double burst = estimate->network_bytes * source->workload->devices /
                   fmin(demand, sharing->cluster.network);
    double latency = victim->diagnosis->estimate.seconds;
    if (source->diagnosis->aim != AIM_THROUGHPUT || victim->diagnosis->aim != AIM_LATENCY ||
        burst < FELT_DELAY * latency)
        return;
    conflict(
        sharing, SEVERITY_WARNING, "bursts",
        arena_format(analysis->arena,
                     "'%s' bursts at %s of the network for %s of each step, and a step of '%s' "
                     "takes %s, so its tail latency will suffer: isolate them",
                     source->workload->name,
                     SHOW(analysis, fmin(1, demand / sharing->cluster.network), FRACTION),
                     SHOW(analysis, burst, SECONDS), victim->workload->name,
                     SHOW(analysis, latency, SECONDS)));
}

static double own_share(const struct tenant *tenant, enum resource resource)
{
    return tenant->load[resource] / tenant->load[DEVICES];
}

static void find_mismatch(struct sharing *sharing, const struct tenant *dense,
                          const struct tenant *sparse)
{
    const struct analysis *analysis = sharing->analysis;
    if (triage_limit(&dense->diagnosis->estimate, LIMIT_CAPACITY) != LIMIT_COMPUTE ||
        sparse->diagnosis->estimate.bytes[CONTENT_TABLES] == 0 ||
        dense->load[COMPUTE] * sparse->load[MEMORY] <
            DIFFERENT_SHAPE * sparse->load[COMPUTE] * dense->load[MEMORY])
        return;
    conflict(sharing, SEVERITY_WARNING, "different-machines",
             arena_format(
                 analysis->arena,
                 "'%s' wants compute and uses %s of its devices'; '%s' wants capacity, fills %s "
                 "of its memory and uses %s of its compute: give them separate pools",
                 dense->workload->name, SHOW(analysis, own_share(dense, COMPUTE), FRACTION),
                 sparse->workload->name, SHOW(analysis, own_share(sparse, MEMORY), FRACTION),
                 SHOW(analysis, own_share(sparse, COMPUTE), FRACTION)));
}

static void find_own_faults(struct sharing *sharing, const struct tenant *tenant)
{
    const struct analysis *analysis = sharing->analysis;
    const struct workload *workload = tenant->workload;
    if (!triage_fits(&tenant->diagnosis->estimate))
        conflict(sharing, SEVERITY_ERROR, "capacity",
                 arena_format(analysis->arena, "'%s' does not fit its devices", workload->name));
    if (tenant->busy > 1)
        conflict(
            sharing, SEVERITY_ERROR, "overload",
            arena_format(analysis->arena, "'%s' cannot keep up with its rate", workload->name));
    if (workload->busy < LOW_USE)
        conflict(sharing, SEVERITY_WARNING, "idle-devices",
                 arena_format(analysis->arena,
                              "'%s' holds %s devices and leaves them idle %s of the time: reclaim "
                              "or pre-empt them",
                              workload->name, SHOW(analysis, workload->devices, COUNT),
                              SHOW(analysis, 1 - workload->busy, FRACTION)));
}

static void tabulate_workloads(const struct sharing *sharing)
{
    static const struct column columns[] = {{"workload"},
                                            {"seconds", "predicted", "s"},
                                            {"lower_bound_seconds", "hard bound", "s"},
                                            {"limit", "limited by"},
                                            {"watch"},
                                            {"ignore"},
                                            {"lever", "best lever"},
                                            {0}};
    struct verdict_table *table =
        verdict_table(sharing->analysis->verdict, "workloads",
                      "Each alone (--workload NAME shows one in full)", FIRST_SCREEN, columns);
    for (const struct tenant *tenant = sharing->tenants; tenant < sharing->end; tenant++) {
        const struct lever *lever = triage_best_lever(tenant->diagnosis);
        verdict_cell_text(table, "%s", tenant->workload->name);
        verdict_cell_number(table, tenant->diagnosis->estimate.seconds);
        verdict_cell_number(table, triage_bound(&tenant->diagnosis->estimate));
        verdict_cell_text(table, "%s", triage_limits_text(tenant->diagnosis));
        verdict_cell_text(table, "%s", triage_watch(tenant->diagnosis));
        verdict_cell_text(table, "%s", triage_ignore(tenant->diagnosis));
        verdict_cell_text(table, "%s", lever ? lever->change : "");
    }
}

static void tabulate_loads(const struct sharing *sharing)
{
    makespan_verdict *verdict = sharing->analysis->verdict;
    struct column columns[RESOURCE_COUNT + 2] = {{"workload"}};
    for (int resource = 0; resource < RESOURCE_COUNT; resource++)
        columns[resource + 1] =
            (struct column){resources[resource].key, resources[resource].label, "%"};
    struct verdict_table *table =
        verdict_table(verdict, "loads", "Shares of the cluster", FIRST_SCREEN, columns);
    struct value *plot = verdict_plot(verdict, "loads_plot", "Load on each shared resource",
                                      (struct axis){"load", "%"}, (struct axis){"resource"});
    verdict_plot_mark(plot, 1, "all of it");
    for (const struct tenant *tenant = sharing->tenants; tenant < sharing->end; tenant++) {
        struct value *series = verdict_series(plot, tenant->workload->name, SERIES_BARS);
        verdict_cell_text(table, "%s", tenant->workload->name);
        for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
            verdict_cell_number(table, tenant->load[resource]);
            verdict_point(series, tenant->load[resource], 0, resources[resource].label);
        }
        const char *key =
            arena_format(sharing->analysis->arena, "questions_%td", tenant - sharing->tenants + 1);
        triage_present_questions(tenant->diagnosis, key, tenant->workload->name, DETAIL);
    }
}

/* Devices that are all handed out are what a cluster is for, so they limit it only beyond that. */
static void summarise(const struct sharing *sharing)
{
    struct analysis *analysis = sharing->analysis;
    enum resource busiest = sharing->load[DEVICES] > FULL_LOAD ? DEVICES : COMPUTE;
    for (enum resource resource = COMPUTE; resource < RESOURCE_COUNT; resource++)
        if (sharing->load[resource] > sharing->load[busiest])
            busiest = resource;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        verdict_resource(analysis->verdict, resources[resource].label, sharing->load[resource],
                         resource == busiest, NULL);
        verdict_set_number(analysis->verdict,
                           arena_format(analysis->arena, "load.%s", resources[resource].key),
                           sharing->load[resource]);
    }
    size_t conflicts = value_count(sharing->conflicts);
    verdict_limited_by(analysis->verdict, triage_limit_names[resources[busiest].limit]);
    verdict_headline(
        analysis->verdict,
        "%td workloads on %s x %s have %zu conflict%s. The fullest shared resource is %s, at %s.",
        sharing->end - sharing->tenants, SHOW(analysis, sharing->cluster.devices, COUNT),
        analysis->hardware->name, conflicts, text_plural((int64_t)conflicts),
        resources[busiest].label, SHOW(analysis, sharing->load[busiest], FRACTION));
}

bool triage_report_sharing(struct sheet_reader *reader, const struct value *node,
                           const struct workload *workloads, struct diagnosis *diagnoses,
                           size_t count)
{
    struct analysis *analysis = reader->analysis;
    struct tenant *tenants = arena_array(analysis->arena, struct tenant, count);
    struct sharing sharing = {analysis, .tenants = tenants, .end = tenants + count,
                              .conflicts = verdict_set_list(analysis->verdict, "conflicts")};
    struct estimate all = {analysis->hardware};
    for (size_t i = 0; i < count; i++)
        tenants[i] = (struct tenant){&workloads[i], &diagnoses[i]};
    if (!read_cluster(reader, node, &sharing))
        return false;
    for (size_t i = 0; i < count; i++) {
        measure(&sharing, &tenants[i]);
        triage_add(&all, &diagnoses[i].estimate, 1);
    }
    find_overloads(&sharing);
    for (size_t i = 0; i < count; i++) {
        find_own_faults(&sharing, &tenants[i]);
        for (size_t j = 0; j < count; j++) {
            find_burst(&sharing, &tenants[i], &tenants[j]);
            if (i != j)
                find_mismatch(&sharing, &tenants[i], &tenants[j]);
        }
    }
    summarise(&sharing);
    tabulate_workloads(&sharing);
    tabulate_loads(&sharing);
    all.devices = sharing.cluster.devices;
    triage_present_hardware(analysis, &all);
    return true;
}

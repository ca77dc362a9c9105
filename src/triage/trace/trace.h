/* What is kept of a trace, and what is worked out from it. Times are nanoseconds. */
#ifndef TRIAGE_TRACE_TRACE_H
#define TRIAGE_TRACE_TRACE_H

#include "base/map.h"
#include "triage/report/diagnosis.h"
#include "triage/trace/report.h"

#define NO_INDEX MAP_ABSENT
#define NANOSECOND 1e-9
#define NANOSECONDS_IN_MICROSECOND 1e3

enum activity_kind {
    ACTIVITY_COMPUTE,   /* a kernel that arithmetic limits */
    ACTIVITY_BANDWIDTH, /* any other kernel but a collective */
    ACTIVITY_COLLECTIVE,
    ACTIVITY_COPY, /* a copy or a memset within the device */
    ACTIVITY_HOST_COPY,
    ACTIVITY_KIND_COUNT
};

/* Something that the device did. */
struct activity {
    int64_t start, end;
    int64_t correlation, external_id; /* -1 where there is none */
    uint32_t name, stream;
    uint32_t call;     /* that launched it, or NO_INDEX */
    uint8_t kind;      /* an enum activity_kind */
    uint8_t gap_cause; /* an enum idle_cause: of most of the idle time before it, if there is any */
    bool is_critical;
};

/* Most calls are queries, which could not have launched anything, and are not kept. */
enum call_kind { CALL_OTHER, CALL_BLOCKING, CALL_ALLOCATION, CALL_QUERY };

/* A call of the CUDA or HIP runtime. */
struct runtime_call {
    int64_t start, end, correlation;
    uint32_t thread;
    uint8_t kind; /* an enum call_kind */
    bool launches;
};

/* An operator on the host. `label` is a name, or for a product the index of its group. */
struct host_span {
    int64_t start, end;
    uint32_t thread, label;
};

/* What `stream` is given after the wait follows what `source` was given before the record. */
struct stream_wait {
    uint32_t stream, source;
    int64_t correlation, record_correlation;
};

/* Products of one operator and one shape. */
struct product_group {
    const char *name, *shape;
    const struct number_type *type;
    double flops, bytes; /* of each */
    double count, nanoseconds;
};

enum idle_cause {
    IDLE_HOST_WORK,
    IDLE_SYNCHRONISATION,
    IDLE_ALLOCATION,
    IDLE_DATA_LOADER,
    IDLE_LAUNCH,
    IDLE_QUEUED,
    IDLE_UNRECORDED,
    IDLE_CAUSE_COUNT
};

/* What the critical path passes through: the kinds of activity, and then these. */
enum { PATH_HOST = ACTIVITY_KIND_COUNT, PATH_LAUNCH, PATH_WAIT, PATH_KIND_COUNT };

/* What a kernel's name says of the workload. */
enum {
    TRAIT_IRREGULAR = 1,
    TRAIT_TABLES = 2,
    TRAIT_EXPERTS = 4,
    TRAIT_TRAINING = 8,
    TRAIT_DECODE = 16
};

struct name_totals {
    const char *name;
    double count, busy, critical; /* as a kernel */
    double waited_for;            /* as a host operator: idle time before its launches */
    double arithmetic;            /* of `busy`, the time that arithmetic limits */
    enum activity_kind kind;
    enum operator_kind operator_kind;
    unsigned traits;
};

/* Texts, numbered in the order in which they were first seen. */
struct numbering {
    struct map map;
    size_t text_bytes;
};

typedef ARRAY(struct host_span) host_spans;

struct trace_step {
    size_t first, count; /* of the activities */
    double start, span;
    bool is_slow, is_steady;
};

/* The activities that are judged, and how many steps they are. */
struct window {
    size_t first, count, steps;
};

enum { LONGEST_GAPS = 5 };

struct gap {
    double start, length;
    size_t next;                    /* the activity that ends it */
    uint32_t kernel, host_operator; /* the names of that, and of what launched it or NO_INDEX */
    enum idle_cause cause;          /* of most of it */
};

struct trace {
    struct arena *arena;
    const char *path, *label;
    int device; /* to read, of an export of Nsight Systems; else -1 */
    struct device_properties properties;
    int64_t rank; /* -1 where the file does not say */
    int64_t host_start, host_end;
    struct numbering name_numbers, stream_numbers, device_numbers, thread_numbers, group_numbers;
    ARRAY(struct name_totals) names;
    ARRAY(const char *) streams;
    ARRAY(struct activity) activities; /* in order of start, once linked */
    ARRAY(struct runtime_call) calls;  /* likewise */
    host_spans operators, products, data_loading, profiler_steps, named_steps;
    ARRAY(struct stream_wait) waits;
    ARRAY(struct product_group) groups;
    struct map products_by_external_id; /* holds until the products are sorted */
    double message_bytes, sized_messages;
    bool has_backward, is_straggler;

    /* Of the whole trace. */
    struct {
        int64_t start;
        double span, busy, communication, exposed;
    } whole;
    struct gap gaps[LONGEST_GAPS]; /* the longest first */
    ARRAY(struct trace_step) steps;
    double cut_count;  /* of the activities whose end cannot be right */
    uint32_t cut_name; /* of the first of them */
    struct window window;

    /* Of the window, to which the activities are then narrowed. */
    double span, busy, communication, busiest_stream;
    double busy_by_kind[ACTIVITY_KIND_COUNT]; /* these add up to `busy` */
    double idle[IDLE_CAUSE_COUNT];
    double path_length, on_path[PATH_KIND_COUNT];
    ARRAY(struct path_node) nodes; /* in order of time */
};

/* Reads and measures the trace at `path`, or that of the rank which the others wait for. Whether
 * or not that succeeds, the caller frees it. */
bool triage_trace_load(struct analysis *analysis, const char *path, bool lists_ranks,
                       struct trace *trace);
void triage_trace_free(struct trace *trace);

/* `trace` has its arena, its path and its device. */
bool triage_trace_read(struct trace *trace, const makespan_control *control, makespan_error *error);

/* Guesses from a name. Where the shapes of a product were recorded, they decide later. */
void triage_trace_classify_kernel(struct name_totals *kernel);
bool triage_trace_is_step(const char *annotation);
const char *triage_trace_short_name(struct arena *arena, const char *name);
enum activity_kind triage_trace_copy_kind(const char *name);
enum call_kind triage_trace_call_kind(const char *name);
bool triage_trace_runs_in_tf32(const char *kernel);

/* The arguments of a host operator, as JSON. */
struct operator_inputs {
    const char *sizes, *types, *values;
};

bool triage_trace_is_product(const char *name);
/* It has no FLOPs where the shapes were not recorded. */
struct product_group triage_trace_product(struct arena *arena, const char *name,
                                          struct operator_inputs inputs);
/* The bytes of the first input, or 0. */
double triage_trace_first_bytes(struct operator_inputs inputs);
double triage_trace_type_bytes(const char *name);

/* Ties activities to their launches and products, finds the steady steps, and accounts for the
 * device's time. */
void triage_trace_measure(struct trace *trace, const makespan_hardware *hardware);

struct window triage_trace_find_steps(struct trace *trace);
void triage_trace_find_path(struct trace *trace);
/* The span, if the time of each kind on a path were scaled so. */
double triage_trace_replay(const struct trace *trace, const double scales[PATH_KIND_COUNT]);

struct time_account {
    const char *key, *bar, *label; /* in the JSON, in the plot, and in a table */
    enum limit limit;
};

extern const struct time_account triage_trace_idle_causes[IDLE_CAUSE_COUNT],
    triage_trace_kinds[PATH_KIND_COUNT];

/* Its time, by what limits it. */
struct estimate triage_trace_estimate(const struct analysis *analysis, const struct trace *trace);
void triage_trace_characterise(const struct trace *trace, struct diagnosis *diagnosis);
void triage_trace_compare(struct analysis *analysis, const struct trace *trace,
                          const struct trace *other);
void triage_trace_tabulate(const struct analysis *analysis, const struct trace *trace);

#endif

/* What every kind of input boils down to, and how that becomes a verdict. */
#ifndef TRIAGE_REPORT_DIAGNOSIS_H
#define TRIAGE_REPORT_DIAGNOSIS_H

#include "triage/cost/cost.h"
#include "triage/report/analysis.h"

/* It decides only which metrics are usual. The limit always comes from the numbers. */
enum workload_class {
    CLASS_OTHER,
    CLASS_LLM_TRAINING,
    CLASS_LLM_PREFILL,
    CLASS_LLM_DECODE,
    CLASS_LLM_SERVING,
    CLASS_RECOMMENDER_TRAINING,
    CLASS_RECOMMENDER_SERVING,
    CLASS_VISION_TRAINING,
    CLASS_VISION_SERVING,
    CLASS_GRAPH_NETWORK,
    CLASS_SIMULATION,
};

enum aim { AIM_THROUGHPUT, AIM_LATENCY };

enum question {
    QUESTION_FLOPS,
    QUESTION_BYTES,
    QUESTION_INTENSITY,
    QUESTION_FIT,
    QUESTION_COMMUNICATION,
    QUESTION_AIM,
    QUESTION_COUNT
};

/* A change that gains less than this buys nothing. */
#define WORTHWHILE_SPEEDUP 1.01

/* The factor by which a run may differ from its prediction where no published run checks that. */
#define UNCHECKED_SPREAD 1.5

/* The note of a lever that changes the result too. */
#define CHECK_ACCURACY "check the accuracy"

struct lever {
    const char *change, *note;
    double seconds; /* for the same work, after the change */
};

/* An operator on the roofline. */
struct roofline_point {
    const char *name;
    double flops, bytes, seconds;
};

struct diagnosis {
    struct analysis *analysis;
    const char *title;   /* of what `estimate.seconds` is the time, as "A training step" */
    const char *samples; /* what `estimate.samples` counts, as "tokens" */
    enum workload_class class;
    enum aim aim;
    const struct number_type *type; /* whose peak MFU is a share of */
    bool is_sparse;                 /* uses only a part of its weights each time */
    bool is_irregular;              /* where the estimate cannot show that */
    bool hides_peaks;               /* it was measured on a device that is not known */
    const char *state;              /* its place on that axis; NULL leaves it to the estimate */
    struct estimate estimate;
    double spread;             /* of its range; 0 for UNCHECKED_SPREAD */
    double overlapped_seconds; /* that a sample spends in stages which run beside the slowest */
    const char *flops_arithmetic;
    const char *answers[QUESTION_COUNT]; /* NULL leaves one to be worked out from the estimate */
    ARRAY(struct lever) levers;
    ARRAY(struct roofline_point) points; /* where there are none, the parts are drawn */
};

/* Prices `subject` into an estimate that has its hardware and nothing else. */
typedef void triage_pricer(const void *subject, struct estimate *estimate);

/* Compares throughput, so the change may alter the batch. One that does not fit is dropped. */
void triage_lever(struct diagnosis *diagnosis, const char *change, const char *note,
                  const struct estimate *after);
/* Twice the compute, the memory bandwidth and the links, and half the latencies. */
void triage_hardware_levers(struct diagnosis *diagnosis, triage_pricer *price, const void *subject);

/* Writes a predicted diagnosis into the verdict, whole. */
void triage_present(struct diagnosis *diagnosis);
/* Its two halves, for a caller whose own tables go before the arithmetic. */
void triage_present_answer(struct diagnosis *diagnosis);
void triage_present_working(const struct diagnosis *diagnosis);

/* Its pieces, for a trace, which is measured, and for a workload that is one of several. */
void triage_present_limits(const struct diagnosis *diagnosis);
void triage_present_advice(const struct diagnosis *diagnosis);
void triage_present_questions(const struct diagnosis *diagnosis, const char *key, const char *title,
                              enum prominence prominence);
void triage_present_levers(struct diagnosis *diagnosis);
void triage_present_breakdown(const struct diagnosis *diagnosis);
/* Sets a measured time against the bound and the range. `cause` is said of one that is past the
 * range, and may be NULL. */
void triage_judge(const struct diagnosis *diagnosis, double seconds, double bound, double expected,
                  const char *cause);
/* The same for --measured, if it was given. */
void triage_present_measured(const struct diagnosis *diagnosis, double bound, double expected,
                             const char *cause);
void triage_present_hardware(struct analysis *analysis, const struct estimate *estimate);

/* "bandwidth, then latency" */
const char *triage_limits_text(const struct diagnosis *diagnosis);
/* Metrics, joined with commas; the second may be empty. */
const char *triage_watch(const struct diagnosis *diagnosis);
const char *triage_ignore(const struct diagnosis *diagnosis);
bool triage_mfu_misleads(const struct diagnosis *diagnosis);
/* NULL where there is none. */
const struct lever *triage_best_lever(struct diagnosis *diagnosis);

double triage_peak(const struct diagnosis *diagnosis);
double triage_mfu(const struct diagnosis *diagnosis, double seconds);

/* The finding that the state does not fit, and the list of what would. */
struct remedies {
    struct analysis *analysis;
    struct value *list, *finding;
};

struct remedies triage_remedies_start(struct analysis *analysis);
void triage_remedy(struct remedies *remedies, const char *change);
/* The finding that more requests arrive than `most` a second. */
void triage_overloaded(const struct analysis *analysis, double rate, double most,
                       const char *advice);

enum { SWEEP_STEPS = 13 }; /* each doubles the one before */

/* A table and a plot of estimates against batch or devices, which notes where the limit changes. */
struct sweep {
    const struct diagnosis *diagnosis;
    const char *title, *variable;
    struct verdict_table *table;
    struct value *series, *changes;
    enum limit last_limit;
    double last_value, first_rate; /* the second is for each device */
    /* Where `price` is set, each edge between two rows is found, to a multiple of `step`. It may
     * leave the estimate empty. */
    void (*price)(const void *subject, double value, struct estimate *estimate);
    const void *subject;
    double step;
};

struct sweep triage_sweep_start(const struct diagnosis *diagnosis, const char *key,
                                const char *title, const char *variable);
void triage_sweep_add(struct sweep *sweep, double value, const struct estimate *estimate);
void triage_sweep_largest_batch(const struct sweep *sweep);

#endif

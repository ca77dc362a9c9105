/* A workload from a sheet: docs/formats/workload.md. Each class is one file, with its keys, its
 * price and its levers. A workload is plain data, so a lever is a changed copy of one. */
#ifndef TRIAGE_SHEET_WORKLOAD_H
#define TRIAGE_SHEET_WORKLOAD_H

#include "base/text.h"
#include "triage/report/diagnosis.h"

#define REQUIRED "required"

/* A key and its member: a double, or with `choices` an int. A table ends with a NULL key. */
struct sheet_field {
    const char *key;
    unsigned offset;
    enum dimension dimension;
    const char *fallback; /* REQUIRED, a default to list as an assumption, or NULL for none */
    const char *const *choices;
    bool may_be_zero, is_whole;
};

#define FIELD(type, member) #member, offsetof(struct type, member)

extern const char *const triage_truth_names[];

struct sheet_reader {
    struct analysis *analysis;
    const struct document *document;
    ARRAY(const char *) assumed; /* for the workload that is being read */
};

/* Notes a default that was taken, once however many operators or tables take it. */
void triage_sheet_assume(struct sheet_reader *reader, const char *key, const char *value);

/* Refuses a key that is in neither `fields` nor `other_keys`. A NULL `node` takes every default. */
bool triage_sheet_fields(struct sheet_reader *reader, const struct value *node,
                         const struct sheet_field *fields, const char *const *other_keys,
                         void *target);
/* Leaves `type` alone where the mapping has no "dtype". */
bool triage_sheet_type(struct sheet_reader *reader, const struct value *mapping,
                       const struct number_type **type);
/* The same for its "name". */
bool triage_sheet_name(struct sheet_reader *reader, const struct value *mapping, const char **name);
/* A list of from 1 to `most` whole numbers. */
bool triage_sheet_sizes(struct sheet_reader *reader, const struct value *mapping, const char *key,
                        size_t most, double *sizes, size_t *count);
/* Gives an error that has no line that of `node`. Yields false. */
bool triage_sheet_blame(struct sheet_reader *reader, const struct value *node);
/* Refuses a tier that the hardware lacks. */
bool triage_sheet_tier(struct sheet_reader *reader, const struct value *node, int tier);

enum { PHASE_TRAIN, PHASE_SERVE };
enum { ID_BYTES = 8 }; /* of a row or a node */

struct workload {
    const struct workload_kind *kind;
    const char *name;
    double devices, batch;
    int phase;
    const struct number_type *type;
    double rate;         /* samples that arrive each second; 0 where there is always work */
    double busy;         /* the share of the time that it runs at all */
    const void *details; /* its class's own struct */
};

struct workload_kind {
    const char *name;
    const char *const *common_keys; /* which of batch, phase and rate it takes */
    const char *default_type;       /* NULL for the hardware's usual one */
    const struct sheet_field *fields;
    const char *const *other_keys;
    size_t details_size;
    /* Reads what `fields` could not. */
    bool (*read)(struct sheet_reader *reader, const struct value *node, struct workload *workload,
                 void *details);
    triage_pricer *price; /* of a workload */
    /* Says what the priced workload is, and adds its levers. */
    void (*diagnose)(const struct workload *workload, struct diagnosis *diagnosis);
    /* Adds its own figures to the verdict. May be NULL. */
    void (*report)(const struct workload *workload, const struct diagnosis *diagnosis);
};

extern const struct workload_kind triage_operators, triage_recommender, triage_vision,
    triage_graph_network, triage_simulation, triage_transformer;

struct estimate triage_workload_price(const struct workload *workload,
                                      const makespan_hardware *hardware);
/* Prices the workload with other details, as a lever. */
void triage_workload_try(const struct workload *workload, const void *details,
                         struct diagnosis *diagnosis, const char *change, const char *note);

struct diagnosis triage_workload_diagnose(struct analysis *analysis,
                                          const struct workload *workload);
void triage_workload_report(struct analysis *analysis, const struct workload *workload);

/* The dense part of a step: layers of products, and in training their gradients' all-reduce. */
struct dense_part {
    double flops, activation_bytes; /* of one sample */
    double parameters, layers;
};

void triage_run_dense(const struct workload *workload, const struct dense_part *dense,
                      struct estimate *estimate);

/* `node` is the sheet's "cluster", or NULL. */
bool triage_report_sharing(struct sheet_reader *reader, const struct value *node,
                           const struct workload *workloads, struct diagnosis *diagnoses,
                           size_t count);

#endif

/* A model at work: a phase, a batch, number types, and a layout over devices. */
#ifndef TRIAGE_TRANSFORMER_JOB_H
#define TRIAGE_TRANSFORMER_JOB_H

#include "triage/model/model.h"
#include "triage/report/diagnosis.h"
#include "triage/transformer/software.h"

/* A serving engine cuts longer prefills into pieces of this many tokens. */
#define PREFILL_CHUNK 8192.0

enum sharding { SHARD_NOTHING, SHARD_OPTIMIZER, SHARD_EVERYTHING };

/* The devices are tensor x context x data x pipeline, numbered in that order. Experts are spread
 * over `expert` of the devices of one pipeline stage. */
struct layout {
    double tensor, context, data, pipeline, expert;
    double interleave, micro_batch;
    enum sharding sharding;
    makespan_recompute recompute;
    bool sequence_parallel;
};

struct job {
    const struct model *model, *draft;    /* the second may be NULL */
    const makespan_triage_options *given; /* a search changes only what these leave open */
    const makespan_hardware *hardware;
    struct software software;
    makespan_phase phase;
    struct layout layout;
    double batch, sequence, generate;
    const struct number_type *type;      /* of the products that have most of the weights */
    const struct number_type *wide_type; /* of tables, and of whatever a checkpoint leaves wide */
    const struct number_type *weights;   /* of all matrices; NULL to follow the checkpoint */
    const struct number_type *kv_type;
    double moment_bytes; /* the optimiser's, for each parameter */
    double lora_rank;
    makespan_offload offload;
    double cached_share;        /* of each prompt */
    double drafted, acceptance; /* tokens that a step tries beyond its own; the chance of each */
    bool unfused_attention, tuned_attention, grouped_decode, tensor_overlap;
    /* Only levers set these. */
    bool fused_elementwise, replayed_launches;
};

static inline bool triage_has_objective(const makespan_triage_options *options)
{
    return options->slo_first_token > 0 || options->slo_per_token > 0;
}

/* Whether requests come and go, so that --batch is only the most that may run at once. */
static inline bool triage_has_traffic(const makespan_triage_options *options)
{
    return options->request_rate > 0 || options->concurrency > 0;
}

/* How most of the weights are stored; NULL for a checkpoint that is not quantised. */
static inline const struct number_type *triage_stored_type(const struct job *job)
{
    return job->weights ? job->weights : job->model->main_storage.type;
}

/* Resolves the options, and lists each default that it took as an assumption. */
bool triage_job_create(struct analysis *analysis, const struct model *model,
                       const makespan_triage_options *options, struct job *job);

/* Why the layout cannot run this job, or NULL. */
const char *triage_layout_fault(const struct job *job);
/* The options that give the layout, as "--devices 8 --tp 8". */
const char *triage_layout_text(struct arena *arena, const struct job *job);

double triage_job_devices(const struct job *job);
/* The sequences of one data-parallel replica, and the devices that split each expert. */
double triage_replica_batch(const struct job *job);
double triage_expert_split(const struct job *job);
/* The devices that hold the same experts, or the same of all else. */
double triage_copies(const struct job *job, bool experts);
/* Of a stack's layers, those on the fullest pipeline stage. */
double triage_stage_share(const struct job *job, const struct stack *stack);
double triage_activation_bytes(const struct job *job);

/* A matrix as one device has it. */
struct shard {
    double inputs, outputs;
    const struct number_type *stored, *arithmetic;
};

struct shard triage_shard(const struct job *job, const struct block *block,
                          const struct matrix *matrix);
struct shard triage_head_shard(const struct job *job);
/* The parameters of the LoRA adapter on a matrix of one layer, or of one of its experts. */
double triage_adapter_parameters(const struct job *job, const struct matrix *matrix);
/* The job of the model that drafts tokens. */
struct job triage_draft_job(const struct job *job);

#endif

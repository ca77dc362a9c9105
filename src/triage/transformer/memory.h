/* What the fullest device of a job holds. */
#ifndef TRIAGE_TRANSFORMER_MEMORY_H
#define TRIAGE_TRANSFORMER_MEMORY_H

#include "triage/transformer/job.h"

/* Of the experts, or of all else: what one device uses. */
struct weights {
    double parameters, bytes;
    double trained; /* parameters: all of them, or those of the adapters */
};

struct weights triage_device_weights(const struct job *job, bool experts);
double triage_weight_bytes(const struct job *job); /* of both */
/* The parameters that one device's optimiser updates; and those that all devices do. */
double triage_sharded_parameters(const struct job *job);
double triage_trainable_parameters(const struct job *job);
/* Of one device's weights, the bytes that stay on its host. */
double triage_offloaded_bytes(const struct job *job);

/* What one device keeps of one sequence: in one recurrent layer; and in all, with those states. */
double triage_state_bytes(const struct job *job, const struct block *block);
double triage_sequence_kv_bytes(const struct job *job, double context);
/* What an engine has left for its KV cache on one device, short of a tight fit. */
double triage_kv_room(const struct job *job);

void triage_job_hold(const struct job *job, struct estimate *estimate);
enum fit triage_job_fit(const struct job *job);

#endif

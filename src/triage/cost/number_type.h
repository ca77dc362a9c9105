/* The types that numbers are stored and multiplied in. */
#ifndef TRIAGE_COST_NUMBER_TYPE_H
#define TRIAGE_COST_NUMBER_TYPE_H

#include "hardware/hardware.h"

enum { FP16_BYTES = 2, FP32_BYTES = 4 };

struct number_type {
    const char *name;
    double bits; /* with the scales that a block of them shares */
    enum hardware_rate rate;
    bool storage_only; /* widened before any arithmetic */
};

/* For a name in this library's own source. */
NEVER_NULL const struct number_type *triage_type(const char *name);

/* For a user's: "bf16", "bfloat16", "FP8" and the like. Leaves `type` alone where it is NULL. */
bool triage_type_parse(const char *name, struct place place, const struct number_type **type,
                       makespan_error *error);

/* Refuses a type that the hardware cannot compute in. */
bool triage_type_check(const struct number_type *type, const makespan_hardware *hardware,
                       struct place place, makespan_error *error);

/* BF16 where the hardware has it, and else FP32. */
NEVER_NULL const struct number_type *triage_type_default(const makespan_hardware *hardware);

static inline double triage_type_bytes(const struct number_type *type)
{
    return type->bits / 8;
}

#endif

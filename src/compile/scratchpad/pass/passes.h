/* What every pass is given: the machine, which passes are on, and a log of what they did. */
#ifndef COMPILE_SCRATCHPAD_PASS_PASSES_H
#define COMPILE_SCRATCHPAD_PASS_PASSES_H

#include "base/text.h"
#include "compile/ir/ir.h"
#include "vliw/machine.h"

/* Each can be turned off. They are in the order in which it makes sense to turn them on. */
enum pass {
    PASS_RULES,
    PASS_RANGES,
    PASS_VECTORS,
    PASS_REDUCTIONS,
    PASS_RECURRENCES,
    PASS_MULTIPLY_ADD,
    PASS_AFFINE,
    PASS_BIT_SUMS,
    PASS_SELECT_TREES,
    PASS_ENGINE_CHOICE,
    PASS_DEFER_XOR,
    PASS_TABLES,
    PASS_CONSTANTS,
    PASS_WINDOWS,
    PASS_RECORDS,
    PASS_FREE_ADDITION,
    PASS_STAGING,
    PASS_PRODUCT_ADDRESSES,
    PASS_LINKS,
    PASS_ABSORB,
    PASS_COUNT
};

struct pass_info {
    const char *name;
    const char *unit; /* what it does once, as "N ..." in the log */
};

extern const struct pass_info pass_infos[PASS_COUNT];

struct pass_statistics {
    uint32_t counts[PASS_COUNT];
};

struct pass_context {
    const struct vliw_machine *machine;
    uint32_t disabled;           /* bit p is set where pass p is off */
    const bool *is_output;       /* for each word of memory */
    struct pass_statistics *log; /* by origin; may be NULL */
    struct verifier *verifier;   /* may be NULL */
};

/* Verifies each graph as its stage ends, and keeps the text of the one that was asked for. */
struct verifier {
    const char *dump_after; /* a stage, or NULL */
    struct text dump;
    makespan_error fault; /* the first */
};

/* The stages, in their order; ends with NULL. */
extern const char *const pass_stages[];

void pass_verify(const struct pass_context *context, const char *stage, const struct ir *ir);
/* False, with the first fault, where the verifier has seen one. */
bool pass_check(const struct pass_context *context, makespan_error *error);

/* Ends a stage: verifies `made`, frees `used`, and returns `made`. Either may be NULL. */
struct ir *pass_end(const struct pass_context *context, const char *stage, struct ir *used,
                    struct ir *made);

static inline bool pass_enabled(const struct pass_context *context, enum pass pass)
{
    return !(context->disabled >> pass & 1);
}

static inline void pass_note(const struct pass_context *context, enum pass pass, uint32_t origin)
{
    if (context->log)
        context->log[origin].counts[pass]++;
}

static inline bool pass_machine_has(const struct pass_context *context, enum vliw_opcode opcode)
{
    return vliw_engines_with(context->machine, opcode) != 0;
}

#endif

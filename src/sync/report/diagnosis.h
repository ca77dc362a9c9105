/* What diagnose.c and protection.c share while they put one fault into words. */
#ifndef SYNC_REPORT_DIAGNOSIS_H
#define SYNC_REPORT_DIAGNOSIS_H

#include "sync/report/replay.h"

struct diagnosis {
    struct arena *arena; /* of the finding */
    const struct decision *decision;
    const struct trace *trace;
    const struct replay *replay;
    struct finding *finding;
    index_list central;
};

static inline const char *named(const struct diagnosis *diagnosis, uint32_t op)
{
    return sync_operation_text(diagnosis->arena, diagnosis->trace, op);
}

static inline const char *engine_name(const struct diagnosis *diagnosis, uint32_t op)
{
    return engine_of(diagnosis->trace, operation_at(diagnosis->trace, op))->name;
}

static inline const char *object_name(const struct diagnosis *diagnosis, uint32_t op)
{
    return sync_object_text(diagnosis->arena, diagnosis->trace,
                            operation_at(diagnosis->trace, op)->object);
}

static inline int line_of(const struct diagnosis *diagnosis, uint32_t op)
{
    return place_of(diagnosis->trace, op).line;
}

/* Adds a note at an operation, which the counterexample then shows. */
PRINTF_LIKE(3)
void sync_add_note(struct diagnosis *diagnosis, uint32_t op, const char *format, ...);

/* Follows a note on the earlier command with the wait that should order the pair, what that wait
 * really covers, and advice. */
void sync_explain_protection(struct diagnosis *diagnosis, struct suspect pair);

#endif

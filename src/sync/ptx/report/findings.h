/* Findings in a kernel's source: one for each pair of lines, over all settings. */
#ifndef SYNC_PTX_REPORT_FINDINGS_H
#define SYNC_PTX_REPORT_FINDINGS_H

#include "sync/ptx/run/log.h"
#include "verdict/verdict.h"

struct ptx_report {
    struct arena *arena;
    makespan_verdict *verdict;
    const struct ptx_kernel *kernel;
    ARRAY(const char *) sources;
    struct map source_numbers, reported;
    const char *setting;               /* such as "with --arg 2=8"; NULL for the only one */
    enum ptx_outcome outcome;          /* the worst so far in this setting */
    size_t counts[OUTCOME_UNSAFE + 1]; /* of findings */
    size_t settings[OUTCOME_UNSAFE + 1], setting_count;
    struct value *proofs;
    struct map explained;
    bool has_timeline, uses_wgmma;
};

const char *ptx_outcome_name(enum ptx_outcome outcome);
/* Sets the status, and returns the word for the worst outcome, which that many settings have. */
const char *ptx_conclude(const struct ptx_report *report, size_t *settings);

/* `text` is the PTX. Both may be NULL, where `kernel` is set for each setting instead. */
struct ptx_report ptx_report_start(struct arena *arena, makespan_verdict *verdict,
                                   const struct ptx_kernel *kernel, const char *text);

/* Notes the outcome. True the first time that this `family` of finding is met with those lines. */
bool ptx_is_new_finding(struct ptx_report *report, enum ptx_outcome outcome, const char *family,
                        uint32_t instruction, uint32_t other_instruction);
NEVER_NULL struct value *ptx_add_finding(struct ptx_report *report, enum ptx_outcome outcome,
                                         const char *kind, uint32_t instruction,
                                         const char *message);
/* `instruction` may be NONE. */
PRINTF_LIKE(4)
void ptx_add_note(struct ptx_report *report, struct value *finding, uint32_t instruction,
                  const char *format, ...);

#endif

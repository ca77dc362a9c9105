/* What orders two accesses, or was meant to. */
#ifndef SYNC_PTX_REPORT_PROTECTION_H
#define SYNC_PTX_REPORT_PROTECTION_H

#include "sync/ptx/report/findings.h"

/* "thread 5", or "a cp.async of thread 5". */
const char *ptx_actor_name(struct arena *arena, const struct ptx_log *log,
                           const struct ptx_event *event);
/* "waits for phase 2 of ...", for any event but an access. */
const char *ptx_action_name(struct arena *arena, const struct ptx_log *log,
                            const struct ptx_event *event);

/* For a race: notes the last wait before the later access, and what first covers the earlier. */
void ptx_note_protection(struct ptx_report *report, struct value *finding,
                         const struct ptx_log *log, const struct ptx_event *earlier,
                         const struct ptx_event *later);

/* For --explain: the chain from each write to the reads on that line. */
void ptx_explain_flows(struct ptx_report *report, const struct ptx_log *log);

#endif

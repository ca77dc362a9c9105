/* Decides one setting, and words what was found. */
#ifndef SYNC_PTX_REPORT_FAULTS_H
#define SYNC_PTX_REPORT_FAULTS_H

#include "sync/ptx/report/findings.h"

/* Works in `arena`, which need not outlast the call. A question leaves it undecided. */
enum ptx_outcome ptx_judge(struct ptx_report *report, struct arena *arena,
                           const struct ptx_log *log);

#endif

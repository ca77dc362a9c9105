/* Why a run took as long as it did: bounds, what limits it, and what more slots would buy. */
#ifndef VLIW_ANALYSIS_H
#define VLIW_ANALYSIS_H

#include "verdict/verdict.h"
#include "vliw/simulator.h"

/* Both need a run that kept a trace. The first is for one that finished, and returns the bound. */
int64_t vliw_explain_run(makespan_verdict *verdict, const struct vliw_program *program,
                         const struct vliw_run *run);
void vliw_explain_unfinished_run(makespan_verdict *verdict, const struct vliw_program *program,
                                 const struct vliw_run *run);

#endif

/* Checks each setting in turn, and writes the verdict. */
#ifndef SYNC_REPORT_CHECK_H
#define SYNC_REPORT_CHECK_H

#include "sync/report/report.h"

/* Checks every setting and fills in the verdict; false for bad input, or if cancelled. An open
 * parameter gets the further values that are worth listing. */
bool sync_check_program(struct arena *arena, makespan_verdict *verdict, struct program *program,
                        const makespan_check_options *options, enum origin origin,
                        makespan_error *error);
makespan_verdict *sync_check_recording(const char *name, const struct trace *trace,
                                       size_t site_count, const makespan_check_options *options,
                                       makespan_error *error);

#endif

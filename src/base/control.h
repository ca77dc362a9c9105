/* The library's side of makespan_control, and the clock that `--time` reads. */
#ifndef BASE_CONTROL_H
#define BASE_CONTROL_H

#include "base/arena.h"

#include <makespan/base.h>

bool control_cancelled(const makespan_control *control);
PRINTF_LIKE(2) void control_progress(const makespan_control *control, const char *format, ...);

/* Seconds since an arbitrary moment; never goes back. */
double clock_seconds(void);
/* Seconds for which this thread has had a processor. */
double clock_thread_seconds(void);

#endif

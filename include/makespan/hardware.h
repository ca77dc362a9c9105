/* Hardware descriptions, which `triage` and `profile` both read: docs/formats/hardware.md. */
#ifndef MAKESPAN_HARDWARE_H
#define MAKESPAN_HARDWARE_H

#include <makespan/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct makespan_hardware makespan_hardware;

/* Takes a built-in name such as "h100-sxm" or "generic-cpu", the path of a hardware file, or
 * "this-computer" for the file that calibration keeps. */
MAKESPAN_API makespan_hardware *makespan_hardware_load(const char *name_or_path,
                                                       makespan_error *error);
MAKESPAN_API void makespan_hardware_free(makespan_hardware *hardware);

MAKESPAN_API const char *makespan_hardware_name(const makespan_hardware *hardware);

#ifdef __cplusplus
}
#endif

#endif

/* The options of the commands that read a C kernel. */
#ifndef CLI_KERNEL_OPTIONS_H
#define CLI_KERNEL_OPTIONS_H

#include "cli/command.h"

#include <makespan/kernel.h>

/* -D, -I, --outputs, --entry, --arg and --array. */
extern const struct option kernel_options[];

/* The caller frees it. NULL on an error. */
makespan_kernel *kernel_from_options(const struct invocation *call, const char *path,
                                     makespan_error *error);

/* The name of one of these options that was given, or NULL. */
const char *given_kernel_option(const struct invocation *call);

#endif

/* Reading the text of hardware files into a description. */
#ifndef HARDWARE_READ_H
#define HARDWARE_READ_H

#include "base/document.h"
#include "hardware/hardware.h"

/* `documents` run from the deepest `base` to the file that was asked for; later ones override. */
bool hardware_read(makespan_hardware *hardware, const struct document *documents, size_t count);

#endif

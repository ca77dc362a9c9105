/* Reading what Linux says of the processor. A virtual machine may fill those files with anything.
 */
#ifndef TRIAGE_CALIBRATE_DESCRIBE_H
#define TRIAGE_CALIBRATE_DESCRIBE_H

#include "triage/calibrate/machine.h"

/* The first line of each file in a cache's folder under /sys, or "". */
struct cache_properties {
    const char *type, *size, *ways, *line, *sharers;
};

/* False unless it is a cache of data, whose shape a hardware file can hold. */
bool triage_cache_parse(struct arena *arena, const struct machine *machine,
                        struct cache_properties properties, struct hardware_cache *cache);

/* From the text of /proc/cpuinfo. It is plain ASCII, and may stand between quotes in YAML. */
const char *triage_processor_name(struct arena *arena, const char *cpuinfo);

#endif

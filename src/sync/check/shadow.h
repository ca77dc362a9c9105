/* Shadow memory: for each cell, the latest commands that a new one could conflict with.
 *
 * Only neighbours in the order of recording are kept. If each of those pairs is ordered, all are.
 * A conflict may also be left out where an earlier command of the same queue was given it.
 */
#ifndef SYNC_CHECK_SHADOW_H
#define SYNC_CHECK_SHADOW_H

#include "sync/trace/cells.h"

struct shadow;

NEVER_NULL struct shadow *sync_shadow_create(struct arena *arena, const struct trace *trace);

/* Records a command, and gives the earlier ones that it must follow, each once. The list may be
 * reordered, and lasts until the next call. `work` grows with the cells and commands visited. */
NEVER_NULL index_list *sync_shadow_record(struct shadow *shadow, uint32_t command, int64_t *work);

#endif

/* What the last cache would hold, had the stretch before a window been seen.
 *
 * Warming fills only part of a large cache, so a program that looks things up at random would seem
 * to miss in a table that fits. Ecologists size a population by how many of those that they marked
 * are caught again, and this does so for each instruction. The lines that have been seen since the
 * stretch are marked in order. How often it comes back to the later ones, against the earlier, says
 * how popular further lines would be, up to as many as the cache holds. That share of its first
 * touches then count as hits.
 */
#ifndef PROFILE_MODEL_RECAPTURE_H
#define PROFILE_MODEL_RECAPTURE_H

#include "profile/model/block.h"

struct recapture *profile_recapture_create(struct arena *arena, uint64_t cache_lines);

/* After each stretch. */
void profile_recapture_restart(struct recapture *recapture);

/* Each line that misses the nearest cache goes to one of these. The second is for an irregular
 * access that is measured, and returns whether one that went to memory should count as a hit. */
void profile_recapture_mark(struct recapture *recapture, uint64_t line);
bool profile_recapture_spares(struct recapture *recapture, uint64_t line, uint32_t site,
                              bool is_from_memory);

#endif

/* Where tables go, and where each record lies in one.
 *
 * The compiler lays out its own tables, so an address need only be one-to-one in its bits. Where
 * the newest bit is h & 1, let n be h | ~1. That costs the same, and is -2 or -1. It is never zero,
 * so it can be a factor, and a product needs fewer selects than a sum:
 *
 *     n * (b0 ? u1 : u0) + (b1 ? v1 : v0)       for the first three bits: 2 selects, not 3
 *     n * earlier address + (b ? v1 : v0)       for two more bits: 1 select, not 3
 *
 * The records are then out of order. A link in them leads back to a table that is in order.
 */
#ifndef COMPILE_SCRATCHPAD_PLAN_LAYOUT_H
#define COMPILE_SCRATCHPAD_PLAN_LAYOUT_H

#include "compile/scratchpad/plan/tables.h"

enum { FIRST_PRODUCT_BITS = 3, MOST_PRODUCT_RECORDS = 128 };

/* The bit of its word that n keeps. */
uint32_t layout_newest_mask(const struct lookups *lookups, const struct lookup *lookup);

/* Finds room for the tables of the lookups listed, in a copy of `workspace` that it gives the set.
 */
bool layout_tables(struct arena *arena, const struct lookups *lookups, const struct plan *plan,
                   const uint32_t *numbers, size_t count, const struct workspace *workspace,
                   uint32_t lanes, struct table_set *set);

#endif

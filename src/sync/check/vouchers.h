/* What clocks forget. A clock has room for only so many scopes, but it always knows which waits
 * have passed. So each command that a scope singles out lists the waits that vouch for its finish.
 */
#ifndef SYNC_CHECK_VOUCHERS_H
#define SYNC_CHECK_VOUCHERS_H

#include "sync/check/clock.h"
#include "sync/check/pairing.h"

struct vouchers;

NEVER_NULL struct vouchers *sync_vouchers_create(struct arena *arena, const struct pairing *pairing,
                                                 const struct clocks *clocks);
/* `clock` is what the wait's queue knew before it. Both of these add to `work`. */
void sync_note_vouchers(struct vouchers *vouchers, uint32_t wait, const clock_word *clock,
                        int64_t *work);
bool sync_is_vouched_for(const struct vouchers *vouchers, uint32_t command, const clock_word *clock,
                         int64_t *work);

#endif

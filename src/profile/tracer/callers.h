/* Which line of the user's a library is working for.
 *
 * A library is any code but the user's own with line tables: see `struct origin`. While a thread is
 * traced, its calls into libraries are followed block by block. Where tracing starts afresh, those
 * that are under way are found by unwinding its stack.
 */
#ifndef PROFILE_TRACER_CALLERS_H
#define PROFILE_TRACER_CALLERS_H

#include "profile/tracer/space.h"

enum { MOST_LIBRARY_CALLS = 16 }; /* within each other, through callbacks */

struct callers {
    struct library_call {
        uint64_t frame; /* the stack pointer at its entry */
        struct call_site site;
    } calls[MOST_LIBRARY_CALLS];
    unsigned count;
    const struct traced_block *last_of_user; /* NULL where the last block was a library's */
    bool is_followed;                        /* no block has run unseen since the last unwinding */
};

/* For a thread whose registers are its true ones. Libraries that it has loaded since the files were
 * last read end the unwinding. */
void callers_unwind(struct callers *callers, struct space *space, pid_t thread,
                    const thread_registers *registers, bool rereads_files);
void unwinder_destroy(struct unwinder *unwinder);

/* For each block that a thread runs. */
static inline void callers_follow(struct callers *callers, const struct traced_block *next,
                                  uint64_t stack_pointer)
{
    const struct traced_block *last = callers->last_of_user;
    bool is_library = !next->origin.is_users;
    callers->last_of_user = is_library ? NULL : next;
    if (!is_library)
        return;
    bool is_call = last && last->block->flow != FLOW_RETURN;
    while (callers->count && callers->calls[callers->count - 1].frame < stack_pointer + is_call)
        callers->count--;
    if (is_call && callers->count < MOST_LIBRARY_CALLS)
        callers->calls[callers->count++] = (struct library_call){
            stack_pointer,
            {last->origin.file_offset + last->block->source.byte_count - 1, last->origin.module}};
}

/* The call that the last block worked for; none where it was the user's own. */
static inline struct call_site callers_innermost(const struct callers *callers)
{
    return callers->count && !callers->last_of_user ? callers->calls[callers->count - 1].site
                                                    : (struct call_site){0};
}

#endif

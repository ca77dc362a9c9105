/* Building a trace, one declaration or operation at a time, in issue order. */
#ifndef SYNC_TRACE_BUILDER_H
#define SYNC_TRACE_BUILDER_H

#include "sync/trace/trace.h"

/* Who issues an operation, and to which queue. */
struct issuer {
    uint32_t thread, engine, site, frame;
};

/* The statements of docs/formats/sync.md that synchronise. */
enum verb {
    VERB_SIGNAL,
    VERB_BEGIN,
    VERB_END,
    VERB_WAIT,
    VERB_WAIT_EQUAL,
    VERB_WAIT_GROUP,
    VERB_DRAIN,
    VERB_FENCE,
    VERB_COMMIT
};

/* Thread 0 is there from the start. */
NEVER_NULL struct trace *sync_trace_create(struct arena *arena);

/* An error from these has no place; the caller knows it. Each new item goes last in its array. */
void sync_add_thread(struct trace *trace, const char *name);
void sync_add_buffer(struct trace *trace, struct buffer buffer);
bool sync_add_engine(struct trace *trace, const char *name, enum engine_kind kind,
                     makespan_error *error);
bool sync_add_object(struct trace *trace, struct object object, makespan_error *error);

/* Adds a region to the next command. */
bool sync_add_access(struct trace *trace, struct access access, makespan_error *error);
/* `collective` may be NONE. */
bool sync_issue_command(struct trace *trace, struct issuer by, int64_t takes, uint32_t collective,
                        makespan_error *error);

/* `target` is an object, or for VERB_WAIT_GROUP an engine; the last three verbs have none. `amount`
 * is a count, a value, a parity, or the groups left pending. */
bool sync_issue(struct trace *trace, struct issuer by, enum verb verb, uint32_t target,
                int64_t amount, makespan_error *error);

/* Needs `sites`. Operations may get other numbers, and nothing may be added afterwards. */
bool sync_trace_finish(struct trace *trace, makespan_error *error);

#endif

/* The trace of a program that a test has written. */
#ifndef TESTS_SYNC_EXPAND_H
#define TESTS_SYNC_EXPAND_H

#include "sync/language/program.h"
#include "testing.h"

static inline struct trace *expand_with(struct arena *arena, const char *text,
                                        const int64_t *setting)
{
    makespan_error error = {0};
    const struct program *program = sync_parse(arena, "random", text, &error);
    struct trace *trace =
        program ? sync_expand(arena, program, setting, (struct expansion_options){0}, &error)
                : NULL;
    if (!trace)
        fail_msg("%s\nline %d: %s", text, error.line, error.message);
    return trace;
}

static inline struct trace *expand(struct arena *arena, const char *text)
{
    return expand_with(arena, text, NULL);
}

/* Treats the buffers of a small trace as those of a large one may be. */
static inline const struct trace *widened(struct trace *trace, bool by_column)
{
    array_each(buffer, &trace->buffers) {
        buffer->is_wide = true;
        buffer->is_by_column = by_column;
    }
    return trace;
}

#endif

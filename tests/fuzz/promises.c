/* Refusals have a cause, and reports can be rendered. */
#include "fuzz/promises.h"

#include "base/ascii.h"
#include "base/document.h"

#include <stdlib.h>

void broken(const char *promise, const makespan_error *error)
{
    fprintf(stderr, "%s: status %d, '%s'\n", promise, error->status, error->message);
    abort();
}

bool accepted(bool succeeded, const makespan_error *error)
{
    bool is_refusal = error->status == MAKESPAN_BAD_INPUT || error->status == MAKESPAN_UNDECIDED;
    if (!succeeded && !(is_refusal && *error->message))
        broken("a refusal must blame the input and give a cause", error);
    return succeeded;
}

static void render(const makespan_verdict *verdict, makespan_form form)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    makespan_error error = {0};
    bool written =
        makespan_verdict_write(verdict, &(makespan_rendering){form, true}, stream, &error);
    fclose(stream);
    struct document document = {arena_create(), &error, SYNTAX_JSON};
    if (accepted(written, &error) && form != MAKESPAN_TEXT && !document_parse(&document, "", text))
        broken("what is written as JSON must be JSON", &error);
    arena_destroy(document.arena);
    free(text);
}

void finish(makespan_verdict *verdict, const makespan_error *error)
{
    if (!accepted(verdict, error))
        return;
    render(verdict, MAKESPAN_TEXT);
    render(verdict, MAKESPAN_JSON);
    render(verdict, MAKESPAN_TRACE);
    makespan_verdict_free(verdict);
}

const char *as_text(struct arena *arena, struct input input)
{
    return arena_substring(arena, (const char *)input.bytes, input.length);
}

bool may_leave_folder(struct input input)
{
    for (size_t i = 0; i < input.length; i++)
        if (input.bytes[i] == '\\' ||
            (input.bytes[i] == '/' && !(i && ascii_is_word((char)input.bytes[i - 1]))))
            return true;
    return false;
}

/* Reading what clang, or the C reader, writes to standard error. */
#include "base/text.h"
#include "compile/front/clang.h"

#include <signal.h>
#include <string.h>

/* Takes ":NUMBER" off the end of a text. */
static int take_number(char *text)
{
    char *colon = strrchr(text, ':');
    int64_t number;
    if (!colon || !text_to_integer(colon + 1, &number) || number < 0 || number > INT32_MAX)
        return 0;
    *colon = '\0';
    return (int)number;
}

/* Reads a line "FILE:LINE:COLUMN: error: MESSAGE", whose place may be missing. */
static bool read_diagnostic(struct arena *arena, const char *line, const char *kind,
                            struct place *place, const char **message)
{
    const char *mark = arena_format(arena, ": %s: ", kind);
    const char *found = strstr(line, mark);
    *place = NOWHERE;
    if (text_starts_with(line, mark + 2)) {
        *message = line + strlen(mark + 2);
        return true;
    }
    if (!found)
        return false;
    char *file = arena_substring(arena, line, found - line);
    int column = take_number(file), number = take_number(file);
    if (number && file[0] != '<')
        *place = (struct place){file, number, column};
    *message = found + strlen(mark);
    return true;
}

/* The library aborts without a word where it cannot allocate. */
static bool ran_out_of_memory(const struct process_result *result)
{
    return (result->signal == SIGABRT && !*result->errors) ||
           strstr(result->errors, "LLVM ERROR: out of memory");
}

static const char *source_at(const makespan_kernel *kernel, struct arena *arena, const char *file)
{
    makespan_error ignored;
    return text_equal(file, kernel->path)
               ? kernel->source
               : file_read_text(arena, file, MOST_SOURCE_BYTES, NULL, &ignored);
}

bool clang_pass_error_on(const makespan_kernel *kernel, struct arena *arena, const char *program,
                         const struct process_result *result, makespan_error *error)
{
    if (ran_out_of_memory(result))
        return fail_at(error, (struct place){kernel->path}, "%s ran out of memory", program);
    const char **lines = text_split(arena, result->errors, '\n'), *message = NULL;
    struct place place = NOWHERE;
    while (*lines && !read_diagnostic(arena, *lines, "error", &place, &message) &&
           !read_diagnostic(arena, *lines, "fatal error", &place, &message))
        lines++;
    if (!*lines || result->status > MAKESPAN_BAD_INPUT)
        return fail_internal(error, "%s ended with status %d: %s", program, result->status,
                             result->errors);
    error_set(error, MAKESPAN_BAD_INPUT, place.file ? place : (struct place){kernel->path}, "%s",
              message);
    if (place.file)
        error_excerpt(error, source_at(kernel, arena, place.file));
    if (lines[1] && text_starts_with(lines[1], "hint: "))
        error_hint(error, "%s", lines[1] + strlen("hint: "));
    else if (lines[1] && (strstr(lines[1], ": note: ") || strstr(lines[1], ": error: ")))
        error_hint(error, "clang goes on: %s", lines[1]);
    return false;
}

/* -H writes a dot for each level, a space and the path. */
void clang_take_headers(makespan_kernel *kernel, struct arena *arena, struct process_result *result)
{
    struct text rest = {arena};
    for (const char **line = text_split(arena, result->errors, '\n'); *line; line++) {
        size_t depth = strspn(*line, ".");
        if (depth && (*line)[depth] == ' ')
            array_push(kernel->arena, &kernel->headers,
                       arena_string(kernel->arena, *line + depth + 1));
        else if (**line)
            text_format(&rest, "%s\n", *line);
    }
    result->errors = text_string(&rest);
    result->errors_length = rest.length;
}

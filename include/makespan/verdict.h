/* The verdict: what every analysis ends in. docs/formats/report.md describes its JSON form. */
#ifndef MAKESPAN_VERDICT_H
#define MAKESPAN_VERDICT_H

#include <makespan/base.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct makespan_verdict makespan_verdict;

typedef enum makespan_form {
    MAKESPAN_TEXT,
    MAKESPAN_JSON,
    MAKESPAN_HTML, /* one page that needs no network */
    MAKESPAN_TRACE /* Chrome trace events, which Perfetto opens */
} makespan_form;

/* Zeroed, this is the first screen as plain text. */
typedef struct makespan_rendering {
    makespan_form form;
    bool verbose; /* text only: add the detail */
    bool colour;  /* text only: ANSI colours */
} makespan_rendering;

/* MAKESPAN_OK, MAKESPAN_FAULT or MAKESPAN_UNDECIDED. */
MAKESPAN_API makespan_status makespan_verdict_status(const makespan_verdict *verdict);

/* These read the report by the keys of its JSON form, joined with dots: "headline",
 * "device.span_us", "findings.0.message". Where there is no such value of that type they give
 * NaN, NULL and 0. A truth value reads as the number 0 or 1. A text lasts as long as the verdict.
 */
MAKESPAN_API double makespan_verdict_number(const makespan_verdict *verdict, const char *key);
MAKESPAN_API const char *makespan_verdict_text(const makespan_verdict *verdict, const char *key);
MAKESPAN_API size_t makespan_verdict_count(const makespan_verdict *verdict, const char *key);

/* A trace of a verdict that has no timeline is refused. A failed write shows in ferror(stream). */
MAKESPAN_API bool makespan_verdict_write(const makespan_verdict *verdict,
                                         const makespan_rendering *rendering, FILE *stream,
                                         makespan_error *error);

/* The file is replaced only once the new one is whole. */
MAKESPAN_API bool makespan_verdict_save(const makespan_verdict *verdict,
                                        const makespan_rendering *rendering, const char *path,
                                        makespan_error *error);

/* Reads a report that was saved as JSON. */
MAKESPAN_API makespan_verdict *makespan_verdict_load(const char *path, makespan_error *error);

/* A new verdict on two or more reports of one command, each with a name to show. Parts of one run,
 * such as MPI ranks, are merged. Otherwise two are compared, and more are ranked. */
MAKESPAN_API makespan_verdict *makespan_verdict_compare(const makespan_verdict *const *verdicts,
                                                        const char *const *names, size_t count,
                                                        makespan_error *error);

/* Takes NULL too. */
MAKESPAN_API void makespan_verdict_free(makespan_verdict *verdict);

#ifdef __cplusplus
}
#endif

#endif

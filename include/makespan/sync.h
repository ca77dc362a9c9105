/* Proving and repairing the synchronisation of a .sync program: see docs/check.md, docs/sync.md
 * and docs/formats/sync.md. To check real launch code instead, see <makespan/record.h>. */
#ifndef MAKESPAN_SYNC_H
#define MAKESPAN_SYNC_H

#include <makespan/effort.h>
#include <makespan/verdict.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Options may be zeroed, or NULL. */
typedef struct makespan_check_options {
    const char *const *set; /* such as "n=1000" or "n=0..4", then NULL */
    int explain_line;       /* add the proof for the reads on this line */
    bool events;            /* add a table of what each signal proves */
    bool vary;              /* add a sweep of the engines' speeds */
    int64_t budget;         /* steps for each setting, before it is called undecided */
    const makespan_control *control;
} makespan_check_options;

/* The verdict's status is MAKESPAN_FAULT where any setting can fail, and otherwise
 * MAKESPAN_UNDECIDED unless all are proved. `name` stands for the file in messages. */
MAKESPAN_API makespan_verdict *
makespan_check_file(const char *path, const makespan_check_options *options, makespan_error *error);
MAKESPAN_API makespan_verdict *makespan_check_text(const char *name, const char *text,
                                                   const makespan_check_options *options,
                                                   makespan_error *error);

typedef enum makespan_primitive {
    MAKESPAN_FLAG,
    MAKESPAN_EVENT,
    MAKESPAN_SEMAPHORE,
    MAKESPAN_TIMELINE,
    MAKESPAN_BARRIER,
    MAKESPAN_COLLECTIVE
} makespan_primitive;

typedef struct makespan_sync_options {
    makespan_primitive use; /* a flag, an event or a semaphore */
    int ids;                /* at most this many from one engine to another; 0 for no limit */
    bool reorder;           /* also move independent statements within their blocks */
    makespan_effort effort; /* of the search for an order */
    int64_t budget;         /* for checking the result, as above */
    const makespan_control *control;
} makespan_sync_options;

/* Replaces a program's synchronisation. Where the verdict's status is MAKESPAN_OK, the new program
 * has been checked, and is makespan_verdict_text(verdict, "program"). Otherwise there is none. */
MAKESPAN_API makespan_verdict *
makespan_sync_file(const char *path, const makespan_sync_options *options, makespan_error *error);
MAKESPAN_API makespan_verdict *makespan_sync_text(const char *name, const char *text,
                                                  const makespan_sync_options *options,
                                                  makespan_error *error);

#ifdef __cplusplus
}
#endif

#endif

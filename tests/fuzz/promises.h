/* What the targets share. Each check aborts where a promise is broken. */
#ifndef TESTS_FUZZ_PROMISES_H
#define TESTS_FUZZ_PROMISES_H

#include "base/text.h"
#include "fuzz/targets.h"

#include <makespan/verdict.h>

enum { MEMORY_WORDS = 2048 }; /* of a VLIW machine */

_Noreturn void broken(const char *promise, const makespan_error *error);

/* Hands on whether the call succeeded. */
bool accepted(bool succeeded, const makespan_error *error);

/* Renders a verdict in each form, and frees it. NULL stands for a refusal. */
void finish(makespan_verdict *verdict, const makespan_error *error);

const char *as_text(struct arena *arena, struct input input);

/* Some inputs name other files, which must stay within the scratch folder. */
bool may_leave_folder(struct input input);

#endif

/* Reading, checking and reporting options, by the table in makespan/triage_options.h. */
#ifndef TRIAGE_REPORT_OPTIONS_H
#define TRIAGE_REPORT_OPTIONS_H

#include "base/document.h"
#include "verdict/verdict.h"

#include <makespan/triage.h>

#define MOST_DEVICES (1 << 24)
/* Of a size or a count that the user gives. */
#define LARGEST_COUNT ((int64_t)1 << 40)

/* The inputs that take an option. */
enum {
    FOR_CONFIG = 1,
    FOR_SHEET = 2,
    FOR_ONNX = 4,
    FOR_TRACE = 8,
    FOR_PROFILE = 16,
    FOR_ANY = 31,
    AS_KEY = 32, /* of a sheet's transformer */
    FOR_MODELS = FOR_CONFIG | AS_KEY
};

/* Each is indexed by its enumeration, and ends with NULL. */
extern const char *const triage_phase_names[], *const triage_recompute_names[];

/* Each of these refuses what makes no sense: at all; for an input; in a phase. */
bool triage_options_check(const makespan_triage_options *options, makespan_error *error);
bool triage_options_suit_input(const makespan_triage_options *options, unsigned input,
                               const char *description, struct place place, makespan_error *error);
bool triage_options_suit_phase(const makespan_triage_options *options, makespan_phase phase,
                               makespan_error *error);

/* The keys that stand for options in a sheet, then NULL. */
const char **triage_options_keys(struct arena *arena);
bool triage_options_read_keys(makespan_triage_options *options, const struct document *document,
                              const struct value *mapping);

/* Lists those that were given as the options in force. */
void triage_options_report(const makespan_triage_options *options, makespan_verdict *verdict);

#endif

/* One call of makespan_triage: what every kind of input is analysed with. */
#ifndef TRIAGE_REPORT_ANALYSIS_H
#define TRIAGE_REPORT_ANALYSIS_H

#include "base/document.h"
#include "base/file.h"
#include "base/units.h"
#include "hardware/hardware.h"
#include "triage/report/options.h"

#define DEFAULT_HARDWARE "h100-sxm"
#define LARGEST_DOCUMENT (64 * MEBIBYTE)

struct analysis {
    struct arena *arena; /* lasts for the call */
    makespan_verdict *verdict;
    makespan_error *error;
    const char *path;
    const makespan_triage_options *options;
    const makespan_hardware *hardware;
    makespan_hardware *own_hardware; /* loaded here, and freed with the analysis */
    bool is_hardware_a_guess;        /* a trace showed no device that is known */
};

/* The start of a regular file. A pipe can be read only once, so it shows nothing here. */
struct file_head {
    char bytes[1 << 16];
    size_t length, file_size;
};

bool triage_head_read(const char *path, struct file_head *head, makespan_error *error);
bool triage_head_starts_with(const struct file_head *head, const char *magic);
bool triage_head_contains(const struct file_head *head, const char *text);

typedef ARRAY(const char *) folder_names;

bool triage_is_folder(const char *path);
/* In no order. None where the folder cannot be read. */
folder_names triage_folder_names(struct arena *arena, const char *path);
const char *triage_path_within(struct arena *arena, const char *folder, const char *name);

/* Where the caller gave no hardware, loads `name`. `reason` is NULL where the input itself names
 * it; otherwise the choice is listed as an assumption. The first choice stands. */
bool triage_choose_hardware(struct analysis *analysis, const char *name, const char *reason);

/* A name from the input, cut to a length that a report can afford to repeat. */
const char *triage_shown_name(const struct analysis *analysis, const char *name);

/* Adds a sentence, for an answer that the user asked for by an option. */
void triage_extend_headline(struct analysis *analysis, const char *sentence);
/* The same, in front. */
void triage_lead_headline(struct analysis *analysis, const char *sentence);

/* A list of texts that ends with NULL. */
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Short forms for the many quantities in a report's sentences. */
#define SHOW(analysis, value, dimension) units_format((analysis)->arena, value, UNITS_##dimension)
#define SHOW_SIZE(analysis, bytes) units_format_binary((analysis)->arena, bytes)

#endif

/* One event of a trace, with those of its members and arguments that triage uses. */
#ifndef TRIAGE_TRACE_EVENT_H
#define TRIAGE_TRACE_EVENT_H

#include "triage/trace/scanner.h"

enum text_field {
    PHASE,
    CATEGORY,
    NAME,
    PROCESS,
    THREAD,
    DEVICE,
    STREAM,
    SOURCE_STREAM,
    ELEMENT_TYPE,
    TEXT_FIELDS
};
enum number_field { CORRELATION, EXTERNAL_ID, RECORD_CORRELATION, ELEMENTS, NUMBER_FIELDS };
enum json_field { SIZES, TYPES, VALUES, JSON_FIELDS };

/* What the event leaves out is empty, or -1. */
struct event {
    char texts[TEXT_FIELDS][SCANNER_LONGEST_TEXT];
    int64_t numbers[NUMBER_FIELDS];
    struct text json[JSON_FIELDS];
    int64_t start, duration;
};

/* The texts in `event->json` have their arena. */
void triage_scan_event(struct scanner *scanner, struct event *event);

#endif

/* The events of a trace, one at a time, with those of their members that triage uses. */
#ifndef TRIAGE_TRACE_EVENT_H
#define TRIAGE_TRACE_EVENT_H

#include "base/error.h"
#include "base/text.h"
#include "hardware/hardware.h"

/* A longer text is cut, and a longer shape counts as not recorded. */
enum { EVENT_LONGEST_TEXT = 4095, EVENT_LONGEST_SHAPE = 1 << 16 };

/* Of an event; of its arguments; and, from RANK on, of the trace itself. */
enum field {
    PHASE,
    CATEGORY,
    NAME,
    PROCESS,
    THREAD,
    START,
    DURATION,
    DEVICE,
    STREAM,
    SOURCE_STREAM,
    ELEMENT_TYPE,
    CORRELATION,
    EXTERNAL_ID,
    RECORD_CORRELATION,
    ELEMENTS,
    SIZES,
    TYPES,
    VALUES,
    RANK,
    DEVICE_ID,
    DEVICE_NAME,
    MULTIPROCESSORS,
    MEMORY_BYTES,
    FIELD_COUNT
};

/* A trace lists all the devices of its computer, which need not be alike. */
enum { EVENT_MOST_DEVICES = 1024 };

struct listed_device {
    int64_t id;
    struct device_properties properties;
};

/* What the event leaves out is empty, or -1. */
struct event {
    const char *texts[FIELD_COUNT]; /* a list is as JSON */
    int64_t numbers[FIELD_COUNT];   /* times are in nanoseconds */
    struct place place;
    bool has_events; /* there was a list of them */
    ARRAY(struct listed_device) devices;
};

/* For the readers. The second adds the device whose fields it holds. */
void triage_event_clear(struct event *event, enum field first, enum field end);
void triage_event_list_device(struct arena *arena, struct event *event);

/* Streams a file that may be gzipped, and far larger than memory. `visit` gets each event,
 * and stops the reading by setting the error and returning false. */
bool triage_trace_events(struct arena *arena, const char *path, struct event *event,
                         bool (*visit)(void *user), void *user, makespan_error *error);

#endif

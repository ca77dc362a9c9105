/* What ran when: tracks of spans, and counters. A span takes 24 bytes. */
#ifndef VERDICT_TIMELINE_H
#define VERDICT_TIMELINE_H

#include "base/map.h"
#include "base/text.h"

enum span_mark { SPAN_PLAIN, SPAN_CRITICAL, SPAN_WAITING, SPAN_FAULT, SPAN_MARK_COUNT };

struct timeline_span {
    double start, duration;
    uint32_t label;
    enum span_mark mark;
};

struct timeline_track {
    const char *name;
    ARRAY(struct timeline_span) spans;
};

struct timeline_sample {
    double time, value;
};

struct timeline_counter {
    const char *name, *unit;
    double capacity;
    ARRAY(struct timeline_sample) samples;
};

struct timeline_label {
    const char *name, *detail;
};

struct timeline {
    struct arena *arena;
    const char *title, *unit;
    ARRAY(struct timeline_track) tracks;
    ARRAY(struct timeline_counter) counters;
    ARRAY(struct timeline_label) labels;
    struct map details;
};

/* A track is an engine or a resource. Its spans may come in any order. Where they overlap they are
 * drawn in lanes, so one track serves all the slots of an engine. */
uint32_t timeline_track(struct timeline *timeline, const char *name);

/* What spans are called; any number may use one label. `detail` is for its tip, and may be NULL. */
uint32_t timeline_label(struct timeline *timeline, const char *name, const char *detail);

void timeline_span(struct timeline *timeline, uint32_t track, double start, double duration,
                   uint32_t label, enum span_mark mark);

/* A value over time, such as live scratch. `capacity` is 0 where there is none. */
uint32_t timeline_counter(struct timeline *timeline, const char *name, const char *unit,
                          double capacity);
/* The value from `time` on. Samples come in order of time; one that changes nothing is dropped. */
void timeline_sample(struct timeline *timeline, uint32_t counter, double time, double value);

/* For the renderers: a track's spans in order of start, each in the lowest lane that is free. */
struct timeline_layout {
    const struct timeline_span **spans;
    uint32_t *lanes;
    uint32_t lane_count;
};

struct timeline_layout timeline_lay_out(struct arena *arena, const struct timeline_track *track);

#endif

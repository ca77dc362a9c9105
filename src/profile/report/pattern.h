/* The patterns in which instructions go through memory. */
#ifndef PROFILE_REPORT_PATTERN_H
#define PROFILE_REPORT_PATTERN_H

#include "base/arena.h"
#include "profile/record/record.h"

enum pattern {
    PATTERN_NONE = STRIDE_NONE,
    PATTERN_SEQUENTIAL = STRIDE_SEQUENTIAL,
    PATTERN_STRIDED = STRIDE_CONSTANT,
    PATTERN_IRREGULAR = STRIDE_IRREGULAR,
    PATTERN_CHASE,
    PATTERNS
};

/* One for each site. */
enum pattern *profile_site_patterns(struct arena *arena, const struct record *record);

enum pattern profile_heaviest_pattern(const double *weights);
extern const char *const profile_pattern_names[PATTERNS];

#endif

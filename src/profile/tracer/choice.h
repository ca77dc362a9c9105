/* Choosing a window's landmark: an instruction that ran at a steady pace all through it. */
#ifndef PROFILE_TRACER_CHOICE_H
#define PROFILE_TRACER_CHOICE_H

#include "profile/tracer/tracer.h"

enum { LEAST_LANDMARK_RUNS = 5 };

struct choice {
    const struct thread *thread; /* in whose process it is set; NULL where none could be */
    double instructions_a_run;
};

/* For a window of so many instructions, which has just closed. */
struct choice choose_landmark(const struct tracer *tracer, double instructions);

#endif

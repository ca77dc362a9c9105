/* The top of the verdict: the headline, the bound and the prediction, and a user's own measurement
 * set against them. */
#include "triage/report/diagnosis.h"

#include "base/text.h"

#include <math.h>

/* A run is at fault only this far past the end of the range. Between the two it could be either. */
#define FAULT_MARGIN 1.15

static const char *const bound_names[BOUND_COUNT] = {
    [BOUND_COMPUTE] = "these FLOPs at the peak rate",
    [BOUND_MEMORY] = "the bytes that must cross from memory",
    [BOUND_HOST_MEMORY] = "the bytes that must come from the host",
    [BOUND_STORAGE] = "the bytes that must come from storage",
    [BOUND_LINK] = "the bytes that must cross the links",
    [BOUND_NETWORK] = "the bytes that must cross the network",
    [BOUND_DEPENDENCE] = "the longest chain of dependent accesses",
    [BOUND_ISSUE] = "these instructions at the full issue width",
};

double triage_peak(const struct diagnosis *diagnosis)
{
    return triage_peak_for(diagnosis->estimate.hardware, diagnosis->type,
                           diagnosis->class == CLASS_SIMULATION ? ENGINE_VECTOR : ENGINE_MATRIX);
}

double triage_mfu(const struct diagnosis *diagnosis, double seconds)
{
    return diagnosis->estimate.useful_flops / triage_peak(diagnosis) / seconds;
}

static double bandwidth_use(const struct estimate *estimate, double seconds)
{
    double needed = triage_moved_bytes(estimate) - estimate->bytes[CONTENT_ACTIVATIONS] -
                    estimate->remote_bytes;
    return fmax(needed, 0) / estimate->hardware->tiers[TIER_MEMORY].bandwidth / seconds;
}

const char *triage_limits_text(const struct diagnosis *diagnosis)
{
    enum limit first = triage_limit(&diagnosis->estimate, LIMIT_COUNT);
    enum limit second = triage_limit(&diagnosis->estimate, first);
    if (second == LIMIT_COUNT)
        return triage_limit_names[first];
    return arena_format(diagnosis->analysis->arena, "%s, then %s", triage_limit_names[first],
                        triage_limit_names[second]);
}

void triage_present_limits(const struct diagnosis *diagnosis)
{
    struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    enum limit first = triage_limit(estimate, LIMIT_COUNT), second = triage_limit(estimate, first);
    verdict_limited_by(analysis->verdict, triage_limit_names[first]);
    verdict_set_text(analysis->verdict, "second_limit",
                     second == LIMIT_COUNT ? NULL : triage_limit_names[second]);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (estimate->load[limit] > 0)
            verdict_resource(analysis->verdict, triage_limit_names[limit],
                             estimate->load[limit] / estimate->seconds, limit == first,
                             SHOW(analysis, estimate->load[limit], SECONDS));
    double held = triage_held_bytes(estimate);
    double capacity = triage_usable_bytes(estimate->hardware, TIER_MEMORY);
    if (held > 0)
        verdict_resource(analysis->verdict, "capacity", held / capacity, first == LIMIT_CAPACITY,
                         arena_format(analysis->arena, "%s of %s", SHOW_SIZE(analysis, held),
                                      SHOW_SIZE(analysis, capacity)));
}

struct range {
    double low, high;
};

static struct range range_of(const struct diagnosis *diagnosis, double bound, double expected)
{
    double spread = diagnosis->spread > 0 ? diagnosis->spread : UNCHECKED_SPREAD;
    return (struct range){fmin(expected, fmax(bound, expected / spread)), expected * spread};
}

static void warn_if_tight(const struct diagnosis *diagnosis)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    bool is_tight = triage_fit(estimate) == FIT_TIGHT;
    verdict_set_boolean(analysis->verdict, "tight", is_tight);
    if (is_tight)
        verdict_finding(analysis->verdict, SEVERITY_WARNING, "tight", NOWHERE, NULL,
                        "the fit is tight: it needs %s, and an engine's default share of this "
                        "device leaves %s; a run may queue requests, or run out of memory",
                        SHOW_SIZE(analysis, triage_held_bytes(estimate)),
                        SHOW_SIZE(analysis, fmax(0, triage_roomy_bytes(estimate->hardware))));
}

static void present_headline(const struct diagnosis *diagnosis)
{
    struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    const char *where =
        arena_format(analysis->arena, "%s on %s x %s", diagnosis->title,
                     SHOW(analysis, estimate->devices, COUNT), analysis->hardware->name);
    struct range range = range_of(diagnosis, triage_bound(estimate), estimate->seconds);
    verdict_set_number(analysis->verdict, "seconds_low", range.low);
    verdict_set_number(analysis->verdict, "seconds_high", range.high);
    if (triage_fits(estimate)) {
        verdict_headline(analysis->verdict,
                         "%s is limited by %s. Predicted: %s (%s to %s). Hard bound: %s.", where,
                         triage_limits_text(diagnosis), SHOW(analysis, estimate->seconds, SECONDS),
                         SHOW(analysis, range.low, SECONDS), SHOW(analysis, range.high, SECONDS),
                         SHOW(analysis, triage_bound(estimate), SECONDS));
        return;
    }
    enum hardware_tier_name tier = triage_overfull_tier(estimate);
    verdict_set_status(analysis->verdict, MAKESPAN_FAULT);
    verdict_headline(analysis->verdict,
                     "%s does not fit: each device needs %s of %s%s and has %s. "
                     "The times below are what it would take if it did.",
                     where, SHOW_SIZE(analysis, triage_held_in(estimate, tier)),
                     triage_tier_names[tier], tier == TIER_HOST ? " memory" : "",
                     SHOW_SIZE(analysis, triage_usable_bytes(estimate->hardware, tier)));
}

static void present_figures(const struct diagnosis *diagnosis)
{
    struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    double seconds = estimate->seconds, bound = triage_bound(estimate);
    double ceiling = triage_mfu(diagnosis, triage_ceiling_seconds(estimate));
    const char *cause = bound_names[triage_highest_bound(estimate)];
    const char *rate_unit = arena_format(analysis->arena, "%s/s", diagnosis->samples);
    verdict_figure(analysis->verdict,
                   (struct figure){"seconds", "predicted time", seconds, "s", FIGURE_PREDICTION});
    verdict_figure(analysis->verdict,
                   (struct figure){"lower_bound_seconds", "hard bound", bound, "s", FIGURE_BOUND,
                                   arena_format(analysis->arena, "for %s", cause)});
    verdict_figure(analysis->verdict,
                   (struct figure){"throughput", "throughput", estimate->samples / seconds,
                                   rate_unit, FIGURE_PREDICTION, .higher_is_better = true});
    verdict_figure(analysis->verdict,
                   (struct figure){"mfu", "MFU", triage_mfu(diagnosis, seconds), "%",
                                   FIGURE_PREDICTION, .higher_is_better = true});
    verdict_figure(analysis->verdict, (struct figure){"mfu_ceiling", "MFU ceiling", ceiling, "%",
                                                      .higher_is_better = true});
    verdict_figure(analysis->verdict,
                   (struct figure){"mbu", "MBU", bandwidth_use(estimate, seconds), "%",
                                   FIGURE_PREDICTION, .higher_is_better = true});
    verdict_set_boolean(analysis->verdict, "fits", triage_fits(estimate));
    verdict_set_number(analysis->verdict, "memory_bytes", triage_held_bytes(estimate));
    verdict_set_number(analysis->verdict, "devices", estimate->devices);
    verdict_note(analysis->verdict, "The bound is the time of %s. %s MFU at %s.", cause,
                 estimate->bounds[BOUND_STATED] > bound ? "The sheet's own rates cap" : "It caps",
                 SHOW(analysis, ceiling, FRACTION));
    verdict_note(analysis->verdict, "Predicted: %s %s, MFU %s, MBU %s.",
                 SHOW(analysis, estimate->samples / seconds, COUNT), rate_unit,
                 SHOW(analysis, triage_mfu(diagnosis, seconds), FRACTION),
                 SHOW(analysis, bandwidth_use(estimate, seconds), FRACTION));
}

static const char *judge(double seconds, double bound, struct range range, const char **advice)
{
    if (seconds < bound) {
        *advice = "No run can be that fast, so the description and the run differ: check the "
                  "batch, the devices, the number type and how FLOPs were counted.";
        return "impossible";
    }
    if (seconds <= range.high) {
        *advice =
            seconds < range.low
                ? "That is faster than the predicted range, and no fault."
                : "That is within the predicted range, and no fault. Only a lever will move it.";
        return "at the limit";
    }
    if (seconds <= range.high * FAULT_MARGIN) {
        *advice =
            "That is just past the predicted range, so triage cannot tell a fault from its own "
            "error: give it a profiler trace.";
        return "cannot tell";
    }
    *advice = "Something outside this description takes the rest: give triage a profiler trace.";
    return "fault";
}

void triage_judge(const struct diagnosis *diagnosis, double seconds, double bound, double expected,
                  const char *cause)
{
    struct analysis *analysis = diagnosis->analysis;
    struct range range = range_of(diagnosis, bound, expected);
    const char *advice, *judgement = judge(seconds, bound, range, &advice);
    if (cause && seconds > range.high)
        advice = cause;
    double mfu = triage_mfu(diagnosis, seconds);
    double ceiling = fmax(bound, diagnosis->estimate.bounds[BOUND_STATED]);
    verdict_set_number(analysis->verdict, "measured.seconds", seconds);
    verdict_set_number(analysis->verdict, "measured.mfu", mfu);
    verdict_set_number(analysis->verdict, "measured.share_of_ceiling", ceiling / seconds);
    verdict_set_number(analysis->verdict, "measured.times_predicted", seconds / expected);
    verdict_set_text(analysis->verdict, "measured.judgement", judgement);
    bool misleads = triage_mfu_misleads(diagnosis);
    triage_extend_headline(
        analysis,
        arena_format(
            analysis->arena,
            "Your %s%s reaches %s of the ceiling, and takes %s times the prediction. %s",
            SHOW(analysis, seconds, SECONDS),
            misleads ? ""
                     : arena_format(analysis->arena, " (MFU %s)", SHOW(analysis, mfu, FRACTION)),
            SHOW(analysis, ceiling / seconds, FRACTION), SHOW(analysis, seconds / expected, COUNT),
            advice));
    if (misleads && analysis->options->measured_mfu > 0)
        triage_lead_headline(
            analysis,
            arena_format(analysis->arena,
                         "MFU is the wrong metric for this work, which cannot pass %s: watch %s.",
                         SHOW(analysis, triage_mfu(diagnosis, ceiling), FRACTION),
                         triage_watch(diagnosis)));
}

void triage_present_measured(const struct diagnosis *diagnosis, double bound, double expected,
                             const char *cause)
{
    struct analysis *analysis = diagnosis->analysis;
    double seconds = analysis->options->measured_seconds;
    if (analysis->options->measured_mfu > 0)
        seconds = diagnosis->estimate.useful_flops / triage_peak(diagnosis) /
                  analysis->options->measured_mfu;
    if (analysis->options->measured_mfu > 0 && seconds == 0)
        verdict_finding(analysis->verdict, SEVERITY_WARNING, "measured", NOWHERE, NULL,
                        "no FLOPs are known, so an MFU says nothing; give --measured a time");
    if (seconds > 0)
        triage_judge(diagnosis, seconds, bound, expected, cause);
}

static bool default_matters(const char *key, const struct estimate *estimate)
{
    if (text_starts_with(key, "node."))
        return estimate->devices > 1 || estimate->load[LIMIT_INPUT] > 0;
    if (text_starts_with(key, "network."))
        return estimate->devices > estimate->hardware->node_devices ||
               estimate->bounds[BOUND_NETWORK] > 0;
    if (text_starts_with(key, "host."))
        return estimate->bounds[BOUND_HOST_MEMORY] > 0 || estimate->bounds[BOUND_STATED] > 0;
    if (text_starts_with(key, "storage."))
        return estimate->bounds[BOUND_STORAGE] > 0;
    if (text_starts_with(key, "memory.") && !text_equal(key, "memory.efficiency"))
        return estimate->irregular_seconds > 0 || text_equal(key, "memory.capacity") ||
               text_equal(key, "memory.bandwidth");
    return (text_starts_with(key, "compute.") && estimate->bounds[BOUND_ISSUE] == 0) ||
           text_starts_with(key, "memory.");
}

void triage_present_hardware(struct analysis *analysis, const struct estimate *estimate)
{
    struct text list = {analysis->arena};
    array_each(entry, &analysis->hardware->defaults)
        if (default_matters(entry->key, estimate))
            text_format(&list, "%s%s %s", list.length ? ", " : "", entry->key, entry->value);
    if (list.length)
        verdict_assume(analysis->verdict, "where %s says nothing: %s", analysis->hardware->name,
                       text_string(&list));
}

void triage_present_answer(struct diagnosis *diagnosis)
{
    const struct estimate *estimate = &diagnosis->estimate;
    present_headline(diagnosis);
    warn_if_tight(diagnosis);
    triage_present_limits(diagnosis);
    present_figures(diagnosis);
    triage_present_measured(diagnosis, triage_bound(estimate), estimate->seconds, NULL);
    triage_present_advice(diagnosis);
    triage_present_levers(diagnosis);
}

void triage_present_working(const struct diagnosis *diagnosis)
{
    triage_present_questions(diagnosis, "questions", "Six questions", FIRST_SCREEN);
    triage_present_breakdown(diagnosis);
    triage_present_hardware(diagnosis->analysis, &diagnosis->estimate);
}

void triage_present(struct diagnosis *diagnosis)
{
    triage_present_answer(diagnosis);
    triage_present_working(diagnosis);
}

/* Advice: the change to make, where, and what it is predicted to gain.
 *
 * The default model runs the changed programs too, in lanes of their own. So a change that the
 * program has already made gains nothing there, and is not advised.
 */
#include "base/text.h"
#include "profile/report/report.h"

#include <math.h>

/* Only what has this share of the time, the misses or the instructions gets advice. */
#define LEAST_SHARE 0.1
/* A function spills heavily where this share of its instructions are spills and reloads. */
#define HEAVY_SPILLING 0.15
/* One that has this many prefetch instructions for each miss prefetches already. */
#define PREFETCHES_A_MISS 0.5
#define MOST_GAIN_BY_COST 2.0
enum { MOST_ADVICE = 4, LEAST_INSTRUCTIONS = 10000, LEAST_MISSES = 100 };

/* No lane has these changes, so all that is known is how much there is to gain. */
static const struct {
    const char *kind, *does, *remedy;
} remedies[PATTERNS] = {
    [PATTERN_SEQUENTIAL] = {"stream", "streams through more than the cache holds",
                            "block or fuse its loops, or narrow its data"},
    [PATTERN_STRIDED] = {"stride", "strides over memory and uses little of each line",
                         "tile its loops, or split its records into arrays"},
    [PATTERN_IRREGULAR] = {"gather", "misses at addresses that no prefetcher can guess",
                           "sort or batch its indices"},
    [PATTERN_CHASE] = {"pointer-chase", "chases pointers, so each miss waits for the last",
                       "walk several chains at once, or pack the nodes in the order of the walk"},
};

#define advise(report, kind, culprit, ...)                                      \
    verdict_finding((report)->verdict, SEVERITY_ADVICE, kind, (culprit)->place, \
                    profile_source_text((report)->arena, (culprit)->place.file), __VA_ARGS__)

static const char *name_of(const struct report *report, const struct culprit *culprit)
{
    return profile_short_name(report->arena, culprit->function);
}

/* The function itself, where it has no lines. */
static const struct culprit *line_with_most(const struct report *report,
                                            const struct culprit *function, enum count count)
{
    const struct culprit *most = NULL;
    array_each(line, &report->blame.lines)
        if (text_equal(line->function, function->function) &&
            (!most || line->counts[count] > most->counts[count]))
            most = line;
    return most ? most : function;
}

static const char *data_of(struct report *report, const struct culprit *culprit)
{
    return culprit->object ? profile_object_name(report, culprit->object) : "its data";
}

/* The share of the whole time that a lane saves in one function. */
static double saving(const struct report *report, const struct culprit *function, enum count count)
{
    return ratio(function->counts[count], total(report, COUNT_PATH));
}

static bool is_worth_it(double saved)
{
    return speedup_of(saved) >= TOLERATED_SLOWDOWN;
}

static bool advise_on_loop_order(struct report *report, const struct culprit *function)
{
    double saved = saving(report, function, COUNT_SAVED + LANE_INTERCHANGED);
    const struct culprit *line = line_with_most(report, function, COUNT_SAVED + LANE_INTERCHANGED);
    if (!is_worth_it(saved) || line->is_in_library)
        return false;
    profile_add_gain(report,
                     advise(report, "interchange", line,
                            "%s walks across the rows of %s: swap these loops, so that the inner "
                            "one walks along them (predicted: %.2f times as fast)",
                            name_of(report, function), data_of(report, line), speedup_of(saved)),
                     arena_format(report->arena, "swap the loops of %s", name_of(report, function)),
                     saved);
    return true;
}

/* One lane mends several things. Each has its part of the gain by what its misses cost. That cost
 * leaves out their waits for each other, but no gain is far beyond it. */
static double mended(const struct report *report, const struct culprit *function, enum count cost)
{
    const double *counts = function->counts;
    double part = ratio(counts[cost], counts[COUNT_CONFLICT_COST] + counts[COUNT_IRREGULAR_COST] +
                                          counts[COUNT_FALSE_SHARING_COST]);
    return fmin(part * saving(report, function, COUNT_SAVED + LANE_MENDED),
                MOST_GAIN_BY_COST * saving(report, function, cost));
}

static bool advise_on_conflicts(struct report *report, const struct culprit *function)
{
    double saved = mended(report, function, COUNT_CONFLICT_COST);
    if (!is_worth_it(saved))
        return false;
    const struct culprit *line = line_with_most(report, function, COUNT_CONFLICT_COST);
    profile_add_gain(
        report,
        advise(report, "padding", line,
               "%s misses in %s though it would fit, since its addresses fall into few sets: pad "
               "each row or array by a line of 64 bytes (predicted: %.2f times as fast)",
               name_of(report, function), data_of(report, line), speedup_of(saved)),
        arena_format(report->arena, "pad the data of %s", name_of(report, function)), saved);
    return true;
}

static bool prefetches_already(const struct culprit *function)
{
    return function->counts[COUNT_SOFTWARE_PREFETCHES] >
           PREFETCHES_A_MISS * function->counts[COUNT_MISSES];
}

static bool advise_on_prefetch(struct report *report, const struct culprit *function)
{
    double saved = mended(report, function, COUNT_IRREGULAR_COST);
    const struct culprit *line = line_with_most(report, function, COUNT_IRREGULAR_COST);
    if (!is_worth_it(saved) || prefetches_already(function) || line->is_in_library)
        return false;
    profile_add_gain(
        report,
        advise(report, "prefetch", line,
               "%s misses in %s at addresses that no prefetcher can guess: if they are known some "
               "rounds ahead, prefetch here (predicted: %.2f times as fast)",
               name_of(report, function), data_of(report, line), speedup_of(saved)),
        arena_format(report->arena, "prefetch in %s", name_of(report, function)), saved);
    return true;
}

static bool advise_on_pages(struct report *report)
{
    double saved = saving(report, &report->blame.total, COUNT_SAVED + LANE_HUGE_PAGES);
    const struct culprit *function = report->blame.functions.items;
    /* What only misses the TLB's first level is smaller than a few huge pages. */
    if (!is_worth_it(saved) || total(report, COUNT_PAGE_WALKS) < LEAST_MISSES)
        return false;
    array_each(other, &report->blame.functions)
        function =
            other->counts[COUNT_PAGE_WALKS] > function->counts[COUNT_PAGE_WALKS] ? other : function;
    const struct culprit *line = line_with_most(report, function, COUNT_PAGE_WALKS);
    profile_add_gain(report,
                     advise(report, "huge-pages", line,
                            "%s misses the TLB in %s: put that on huge pages, as with "
                            "madvise(MADV_HUGEPAGE) (predicted: %.2f times as fast)",
                            name_of(report, function), data_of(report, line), speedup_of(saved)),
                     "huge pages", saved);
    return true;
}

static bool advise_on_pattern(struct report *report, const struct culprit *function)
{
    bool is_timed = run_is_timed(report->run);
    double share = is_timed ? saving(report, function, COUNT_SAVED + LANE_IDEAL)
                            : share_of(&report->blame, function, COUNT_MISSES);
    enum pattern pattern = profile_pattern_of(function);
    if (report->grade == GRADE_LOW || share < LEAST_SHARE || pattern == PATTERN_NONE ||
        function->counts[COUNT_MISSES] < LEAST_MISSES)
        return false;
    advise(report, remedies[pattern].kind, function, "%s %s: %s (%s)", name_of(report, function),
           remedies[pattern].does, remedies[pattern].remedy,
           is_timed ? arena_format(report->arena, "predicted: at most %.3g times as fast",
                                   speedup_of(share))
                    : arena_format(report->arena, "it has %.0f%% of the misses", 100 * share));
    return true;
}

static bool advise_on_spills(struct report *report, const struct culprit *function)
{
    const double *counts = function->counts;
    double spilling =
        ratio(counts[COUNT_SPILLS] + counts[COUNT_RELOADS], counts[COUNT_INSTRUCTIONS]);
    if (share_of(&report->blame, function, COUNT_INSTRUCTIONS) < LEAST_SHARE ||
        counts[COUNT_INSTRUCTIONS] < LEAST_INSTRUCTIONS || spilling < HEAVY_SPILLING ||
        !function->place.file || function->is_in_library)
        return false;
    advise(report, "spills", line_with_most(report, function, COUNT_RELOADS),
           "%.0f%% of the instructions of %s spill to the stack or reload from it: if it is "
           "already optimised, split its loop so that fewer values are live",
           100 * spilling, name_of(report, function));
    return true;
}

static bool advise_on_waste(struct report *report, const struct culprit *function)
{
    double useful = function->counts[COUNT_USEFUL_PREFETCHES];
    double wasted = function->counts[COUNT_PREFETCHES] - useful;
    if (report->grade == GRADE_LOW || wasted <= useful || wasted < LEAST_MISSES ||
        wasted < LEAST_SHARE * total(report, COUNT_MISSES) ||
        profile_pattern_of(function) >= PATTERN_IRREGULAR) /* which has no runs to lengthen */
        return false;
    advise(report, "wasted-prefetch", function,
           "%.0f%% of the prefetches of %s are wasted, since its runs end sooner than the "
           "prefetcher looks ahead: make them longer",
           100 * wasted / (useful + wasted), name_of(report, function));
    return true;
}

void profile_report_advice(struct report *report)
{
    unsigned given = 0;
    array_each(function, &report->blame.functions) {
        if (given >= MOST_ADVICE)
            break;
        if (function->is_system)
            continue;
        unsigned changes = advise_on_loop_order(report, function);
        changes += advise_on_conflicts(report, function);
        changes += advise_on_prefetch(report, function);
        given += changes ? changes : advise_on_pattern(report, function);
        given += advise_on_waste(report, function);
        given += advise_on_spills(report, function);
    }
    advise_on_pages(report);
}

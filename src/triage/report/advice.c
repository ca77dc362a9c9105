/* What to say of a diagnosis: its place on the four axes, its metrics, levers and remedies. */
#include "base/text.h"
#include "triage/report/diagnosis.h"

#include <string.h>

/* Below this ceiling, MFU cannot tell a good run from a bad one. */
#define TELLING_MFU 0.25
/* The share of memory time from which irregular accesses set a workload's character. */
#define IRREGULAR_SHARE 0.25

enum { LEVERS_SHOWN = 3 };

static const struct {
    const char *watch, *ignore;
} usual_metrics[] = {
    [CLASS_OTHER] = {"", ""},
    [CLASS_LLM_TRAINING] = {"MFU,communication share,goodput", ""},
    [CLASS_LLM_PREFILL] = {"MFU,time to first token", ""},
    [CLASS_LLM_DECODE] = {"MBU,time per token", "MFU"},
    [CLASS_LLM_SERVING] = {"QPS,P99 time to first token,P99 time per token", ""},
    [CLASS_RECOMMENDER_TRAINING] = {"bandwidth use,samples/s", "MFU"},
    [CLASS_RECOMMENDER_SERVING] = {"QPS,P99,hit rate", "MFU"},
    [CLASS_VISION_TRAINING] = {"idle share,samples/s", ""},
    [CLASS_VISION_SERVING] = {"QPS,P99", ""},
    [CLASS_GRAPH_NETWORK] = {"hit rate,sampling cost", "MFU"},
    [CLASS_SIMULATION] = {"strong-scaling efficiency", "throughput"},
};

static const char *const metric_of_limit[LIMIT_COUNT + 1] = {
    [LIMIT_COMPUTE] = "MFU",
    [LIMIT_BANDWIDTH] = "bandwidth use",
    [LIMIT_LATENCY] = "time for each step",
    [LIMIT_CAPACITY] = "peak memory",
    [LIMIT_COMMUNICATION] = "communication share",
    [LIMIT_INPUT] = "idle share",
    [LIMIT_HOST] = "idle share",
    [LIMIT_COUNT] = "time for each step",
};

/* The numbers overrule the class, either way. */
bool triage_mfu_misleads(const struct diagnosis *diagnosis)
{
    const struct estimate *estimate = &diagnosis->estimate;
    enum limit limit = triage_limit(estimate, LIMIT_CAPACITY);
    if (limit == LIMIT_COMPUTE)
        return false;
    return text_equal(usual_metrics[diagnosis->class].ignore, "MFU") ||
           (triage_ceiling_seconds(estimate) > 0 &&
            triage_mfu(diagnosis, triage_ceiling_seconds(estimate)) < TELLING_MFU);
}

static const char **metrics_to_watch(const struct diagnosis *diagnosis)
{
    struct arena *arena = diagnosis->analysis->arena;
    const char *usual = usual_metrics[diagnosis->class].watch;
    enum limit limit = triage_limit(&diagnosis->estimate, LIMIT_COUNT);
    ARRAY(const char *) metrics = {0};
    for (const char **metric = text_split(arena, usual, ','); *metric; metric++)
        if (**metric && !(text_equal(*metric, "MFU") && triage_mfu_misleads(diagnosis)))
            array_push(arena, &metrics, *metric);
    if (!strstr(usual, metric_of_limit[limit]) &&
        !(limit == LIMIT_BANDWIDTH && strstr(usual, "MBU")))
        array_push(arena, &metrics, metric_of_limit[limit]);
    array_push(arena, &metrics, NULL);
    return metrics.items;
}

static const char **metrics_to_ignore(const struct diagnosis *diagnosis)
{
    const char **metrics = arena_array(diagnosis->analysis->arena, const char *, 3),
               **next = metrics;
    const char *usual = usual_metrics[diagnosis->class].ignore;
    if (*usual && !text_equal(usual, "MFU"))
        *next++ = usual;
    if (triage_mfu_misleads(diagnosis))
        *next = "MFU";
    return metrics;
}

const char *triage_watch(const struct diagnosis *diagnosis)
{
    return text_join(diagnosis->analysis->arena, metrics_to_watch(diagnosis), ", ");
}

const char *triage_ignore(const struct diagnosis *diagnosis)
{
    return text_join(diagnosis->analysis->arena, metrics_to_ignore(diagnosis), ", ");
}

static const char *state_axis(const struct diagnosis *diagnosis)
{
    const struct estimate *estimate = &diagnosis->estimate;
    double held[CONTENT_COUNT] = {0};
    for (size_t i = 0; i < estimate->allocation_count; i++)
        held[estimate->allocations[i].content] += estimate->allocations[i].bytes;
    const double *bytes = held[CONTENT_WEIGHTS] + held[CONTENT_TABLES] > 0 ? held : estimate->bytes;
    if (bytes[CONTENT_TABLES] > bytes[CONTENT_WEIGHTS])
        return "tables";
    return bytes[CONTENT_WEIGHTS] > 0 ? "weights" : "none";
}

static void set_list(makespan_verdict *verdict, const char *key, const char *const *texts)
{
    struct value *list = verdict_set_list(verdict, key);
    for (; *texts; texts++)
        value_add_text(list, NULL, *texts);
}

void triage_present_advice(const struct diagnosis *diagnosis)
{
    makespan_verdict *verdict = diagnosis->analysis->verdict;
    const struct estimate *estimate = &diagnosis->estimate;
    bool irregular = diagnosis->is_irregular ||
                     estimate->irregular_seconds > IRREGULAR_SHARE * estimate->memory_seconds;
    const char *density = diagnosis->is_sparse || irregular ? "sparse" : "dense";
    const char *access = irregular ? "irregular" : "regular";
    const char *state = diagnosis->state ? diagnosis->state : state_axis(diagnosis);
    const char *aim = diagnosis->aim == AIM_LATENCY ? "latency" : "throughput";
    verdict_set_text(verdict, "axes.density", density);
    verdict_set_text(verdict, "axes.access", access);
    verdict_set_text(verdict, "axes.state", state);
    verdict_set_text(verdict, "axes.aim", aim);
    set_list(verdict, "watch", metrics_to_watch(diagnosis));
    set_list(verdict, "ignore", metrics_to_ignore(diagnosis));
    const char *ignore = triage_ignore(diagnosis);
    verdict_note(verdict, "Axes: %s; %s access; state: %s; aim: %s.", density, access, state, aim);
    verdict_note(verdict, "Watch: %s.%s%s%s", triage_watch(diagnosis), *ignore ? " Ignore: " : "",
                 ignore, *ignore ? "." : "");
}

void triage_lever(struct diagnosis *diagnosis, const char *change, const char *note,
                  const struct estimate *after)
{
    double seconds = after->seconds * diagnosis->estimate.samples / after->samples;
    if (triage_fits(after))
        array_push(diagnosis->analysis->arena, &diagnosis->levers,
                   (struct lever){change, note, seconds});
}

void triage_hardware_levers(struct diagnosis *diagnosis, triage_pricer *price, const void *subject)
{
    enum { COMPUTE, MEMORY, LINKS, LATENCY };
    static const char *const changes[] = {[COMPUTE] = "hardware: twice the FLOP/s",
                                          [MEMORY] = "hardware: twice the memory bandwidth",
                                          [LINKS] = "hardware: links twice as fast",
                                          [LATENCY] =
                                              "hardware: half the launch, link and memory latency"};
    makespan_hardware better[COUNT_OF(changes)];
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        better[i] = *diagnosis->estimate.hardware;
    for (int rate = 0; rate < RATE_COUNT; rate++)
        better[COMPUTE].peak[rate] *= 2;
    better[MEMORY].tiers[TIER_MEMORY].bandwidth *= 2;
    better[MEMORY].tiers[TIER_MEMORY].gathers *= 2;
    better[MEMORY].cache_bandwidth *= 2;
    better[LINKS].link.bandwidth *= 2;
    better[LINKS].link.peer_bandwidth *= 2;
    better[LINKS].network.bandwidth *= 2;
    better[LATENCY].launch /= 2;
    better[LATENCY].link.latency /= 2;
    better[LATENCY].network.latency /= 2;
    better[LATENCY].tiers[TIER_MEMORY].latency /= 2;
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        struct estimate after = {&better[i]};
        price(subject, &after);
        /* That more FLOP/s buys nothing is often the news, so that row always stays. */
        if (i == COMPUTE || diagnosis->estimate.seconds > WORTHWHILE_SPEEDUP * after.seconds)
            triage_lever(diagnosis, changes[i], NULL, &after);
    }
}

static int by_gain(const void *left, const void *right)
{
    const struct lever *first = left, *second = right;
    int order = COMPARE(first->seconds, second->seconds);
    return order ? order : strcmp(first->change, second->change);
}

const struct lever *triage_best_lever(struct diagnosis *diagnosis)
{
    array_sort(&diagnosis->levers, by_gain);
    array_each(lever, &diagnosis->levers)
        if (!text_starts_with(lever->change, "hardware:") &&
            diagnosis->estimate.seconds > WORTHWHILE_SPEEDUP * lever->seconds)
            return lever;
    return NULL;
}

/* The first screen has the best few, and other hardware only where nothing else pays. */
void triage_present_levers(struct diagnosis *diagnosis)
{
    static const struct column columns[] = {
        {"change"}, {"seconds", "time", "s"}, {"speedup", "speedup", "x"}, {"note"}, {0}};
    makespan_verdict *verdict = diagnosis->analysis->verdict;
    double before = diagnosis->estimate.seconds;
    struct value *list = verdict_set_list(verdict, "levers");
    struct verdict_table *table = verdict_table(verdict, "levers", "All levers", DETAIL, columns);
    bool has_own = triage_best_lever(diagnosis);
    int shown = 0;
    array_each(lever, &diagnosis->levers) {
        if (lever->seconds > before * WORTHWHILE_SPEEDUP)
            break;
        bool pays = before > WORTHWHILE_SPEEDUP * lever->seconds;
        const char *note = pays ? lever->note : "buys nothing";
        if (pays && has_own != text_starts_with(lever->change, "hardware:") &&
            shown++ < LEVERS_SHOWN)
            verdict_what_if(
                verdict, (struct what_if){lever->change, before, lever->seconds, "s", true, note});
        struct value *row = value_add_object(list, NULL);
        value_add_text(row, "change", lever->change);
        value_add_number(row, "speedup", before / lever->seconds);
        verdict_cell_text(table, "%s", lever->change);
        verdict_cell_number(table, lever->seconds);
        verdict_cell_number(table, before / lever->seconds);
        verdict_cell_text(table, "%s", note ? note : "");
    }
}

struct remedies triage_remedies_start(struct analysis *analysis)
{
    return (struct remedies){analysis, verdict_set_list(analysis->verdict, "would_fit"),
                             verdict_finding(analysis->verdict, SEVERITY_ERROR, "capacity", NOWHERE,
                                             NULL, "the state does not fit in memory")};
}

void triage_remedy(struct remedies *remedies, const char *change)
{
    value_add_text(remedies->list, NULL, change);
    verdict_finding_note(remedies->finding, NOWHERE, NULL, "it fits with %s", change);
}

void triage_overloaded(const struct analysis *analysis, double rate, double most,
                       const char *advice)
{
    verdict_set_status(analysis->verdict, MAKESPAN_FAULT);
    verdict_finding(analysis->verdict, SEVERITY_ERROR, "overload", NOWHERE, NULL,
                    "%s requests a second is more than the %s that these devices can serve, so "
                    "the queue grows without end; %s",
                    SHOW(analysis, rate, COUNT), SHOW(analysis, most, COUNT), advice);
}

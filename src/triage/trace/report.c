/* Triage of a profiler trace: from what was measured to the verdict. */
#include "triage/trace/report.h"
#include "triage/trace/trace.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

/* Collectives that take less than this, in nanoseconds, are mostly latency. */
#define SHORT_COLLECTIVE 50e3
/* A replay keeps the kernels as they were measured, so its range is narrow. */
#define REPLAY_SPREAD 1.2

enum { MOST_PRODUCTS_DRAWN = 2000 };

struct estimate triage_trace_estimate(const struct analysis *analysis, const struct trace *trace)
{
    struct estimate estimate = {analysis->hardware, .devices = 1, .samples = 1};
    if (trace->span == 0)
        triage_wait(&estimate, "work on the host", LIMIT_HOST,
                    fmax(1, (double)(trace->host_end - trace->host_start)) * NANOSECOND);
    for (int kind = 0; kind < ACTIVITY_KIND_COUNT; kind++)
        triage_wait(&estimate, triage_trace_kinds[kind].bar, triage_trace_kinds[kind].limit,
                    trace->busy_by_kind[kind] * NANOSECOND);
    for (int cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        triage_wait(&estimate, triage_trace_idle_causes[cause].bar,
                    triage_trace_idle_causes[cause].limit, trace->idle[cause] * NANOSECOND);
    return estimate;
}

static int by_time(const void *left, const void *right)
{
    const struct roofline_point *first = left, *second = right;
    int order = COMPARE(second->seconds, first->seconds);
    return order ? order : strcmp(first->name, second->name);
}

static void add_products(const struct trace *trace, struct diagnosis *diagnosis)
{
    struct analysis *analysis = diagnosis->analysis;
    struct estimate *estimate = &diagnosis->estimate;
    double most = 0, seconds = 0, products = 0;
    array_each(name, &trace->names)
        products += name->operator_kind <= OPERATOR_ATTENTION ? name->busy * NANOSECOND : 0;
    array_each(group, &trace->groups) {
        if (group->nanoseconds == 0)
            continue;
        double flops = group->count * group->flops, bytes = group->count * group->bytes;
        array_push(
            analysis->arena, &diagnosis->points,
            (struct roofline_point){group->shape, flops, bytes, group->nanoseconds * NANOSECOND});
        estimate->useful_flops = estimate->flops += flops;
        estimate->bytes[CONTENT_DATA] += bytes;
        seconds += group->nanoseconds * NANOSECOND;
        diagnosis->type = flops > most ? group->type : diagnosis->type;
        most = fmax(most, flops);
    }
    if (diagnosis->points.count > MOST_PRODUCTS_DRAWN) {
        array_sort(&diagnosis->points, by_time);
        diagnosis->points.count = MOST_PRODUCTS_DRAWN;
    }
    const struct hardware_tier *memory = &analysis->hardware->tiers[TIER_MEMORY];
    estimate->memory_seconds =
        estimate->bytes[CONTENT_DATA] / (memory->bandwidth * memory->efficiency);
    if (most == 0) {
        diagnosis->answers[QUESTION_FLOPS] =
            "not known: record the trace with record_shapes=True, outside a replayed graph";
        diagnosis->answers[QUESTION_BYTES] = diagnosis->answers[QUESTION_INTENSITY] = "not known";
        return;
    }
    verdict_set_number(analysis->verdict, "achieved_flops_per_second", estimate->flops / seconds);
    diagnosis->answers[QUESTION_FLOPS] = arena_format(
        analysis->arena, "%s in products with recorded shapes / %s in their kernels = %s%s",
        SHOW(analysis, estimate->flops, FLOPS), SHOW(analysis, seconds, SECONDS),
        SHOW(analysis, estimate->flops / seconds, FLOP_RATE),
        2 * seconds < products
            ? arena_format(analysis->arena,
                           "\nthat is only a part: the kernels of all products take %s",
                           SHOW(analysis, products, SECONDS))
            : "");
    if (analysis->is_hardware_a_guess)
        diagnosis->answers[QUESTION_INTENSITY] =
            arena_format(analysis->arena, "%s FLOPs a byte; this device's balance is not known",
                         SHOW(analysis, estimate->flops / estimate->bytes[CONTENT_DATA], COUNT));
    diagnosis->answers[QUESTION_BYTES] =
        arena_format(analysis->arena, "%s in the operands and results of those products",
                     SHOW(analysis, estimate->bytes[CONTENT_DATA], BYTES));
}

static const char *answer_messages(const struct analysis *analysis, const struct trace *trace)
{
    double count = 0;
    array_each(activity, &trace->activities)
        count += activity->kind == ACTIVITY_COLLECTIVE;
    if (count == 0)
        return "none";
    const char *size =
        trace->sized_messages
            ? arena_format(analysis->arena, ", of %s on average,",
                           SHOW(analysis, trace->message_bytes / trace->sized_messages, BYTES))
            : "";
    return arena_format(
        analysis->arena, "%s collectives%s take %s, and %s of that is exposed\n%s",
        SHOW(analysis, count, COUNT), size,
        SHOW(analysis, trace->communication * NANOSECOND, SECONDS),
        SHOW(analysis, trace->busy_by_kind[ACTIVITY_COLLECTIVE] * NANOSECOND, SECONDS),
        trace->communication / count < SHORT_COLLECTIVE
            ? "they are short, so latency counts"
            : "they are long: bandwidth counts, or waiting for a slower rank");
}

/* Gives the span with the host out of the way, which is the prediction. */
static double add_levers(const struct trace *trace, struct diagnosis *diagnosis)
{
    static const struct {
        const char *change;
        int first, last;
        double scale;
    } changes[] = {
        {"take the host out: replay a recorded graph, and prefetch", PATH_HOST, PATH_LAUNCH, 0},
        {"collectives twice as fast, or half of them hidden", ACTIVITY_COLLECTIVE,
         ACTIVITY_COLLECTIVE, 0.5},
        {"fusion or quantisation that halves the memory-limited kernels", ACTIVITY_BANDWIDTH,
         ACTIVITY_BANDWIDTH, 0.5},
        {"products twice as fast, as in a narrower type", ACTIVITY_COMPUTE, ACTIVITY_COMPUTE, 0.5},
        {"copies to and from the host twice as fast", ACTIVITY_HOST_COPY, ACTIVITY_HOST_COPY, 0.5}};
    double prediction = 0;
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        double scales[PATH_KIND_COUNT], least = 0;
        if (changes[i].first < ACTIVITY_KIND_COUNT && trace->busy_by_kind[changes[i].first] == 0)
            continue;
        for (int kind = 0; kind < PATH_KIND_COUNT; kind++)
            scales[kind] =
                kind >= changes[i].first && kind <= changes[i].last ? changes[i].scale : 1;
        /* Waits that the trace did not record would let a replay overlap more than it can. */
        for (int kind = 0; kind < ACTIVITY_KIND_COUNT; kind++)
            least += scales[kind] * trace->busy_by_kind[kind];
        double seconds = fmax(least, triage_trace_replay(trace, scales)) * NANOSECOND;
        array_push(diagnosis->analysis->arena, &diagnosis->levers,
                   (struct lever){changes[i].change, NULL, seconds});
        prediction = i == 0 ? seconds : prediction;
    }
    return prediction;
}

static void present_device(struct analysis *analysis, const struct trace *trace)
{
    const struct {
        const char *key, *label;
        double time;
        enum figure_role role;
    } figures[] = {
        {"device.span_us", "span", trace->whole.span, FIGURE_RESULT},
        {"device.busy_us", "busy", trace->whole.busy},
        {"device.idle_us", "idle", trace->whole.span - trace->whole.busy},
        {"device.exposed_communication_us", "exposed communication", trace->whole.exposed}};
    table_each(row, figures)
        verdict_figure(analysis->verdict,
                       (struct figure){row->key, row->label, row->time / NANOSECONDS_IN_MICROSECOND,
                                       "us", row->role});
    verdict_set_number(analysis->verdict, "device.communication_us",
                       trace->whole.communication / NANOSECONDS_IN_MICROSECOND);
    if (trace->device_numbers.map.count > 1)
        verdict_assume(
            analysis->verdict,
            "the file's %zu devices are taken as one, which is busy while any of them is",
            trace->device_numbers.map.count);
}

static void present_steps(struct analysis *analysis, const struct trace *trace)
{
    double slow = 0, lost = 0, step = trace->span / (double)trace->window.steps;
    verdict_set_number(analysis->verdict, "steps.count", (double)trace->steps.count);
    verdict_set_number(analysis->verdict, "steps.judged", (double)trace->window.steps);
    verdict_set_number(analysis->verdict, "steps.seconds", step * NANOSECOND);
    array_each(each, &trace->steps) {
        slow += each->is_slow;
        lost += each->is_slow ? each->span - step : 0;
    }
    if (trace->steps.count)
        verdict_note(analysis->verdict,
                     "Judged: %zu steady step%s in a row, of the %zu in the trace. Each takes %s.",
                     trace->window.steps, text_plural((int64_t)trace->window.steps),
                     trace->steps.count, SHOW(analysis, step * NANOSECOND, SECONDS));
    else if (trace->span < trace->whole.span)
        verdict_note(analysis->verdict,
                     "Left out: a gap of %s, which has only a few kernels beyond it.",
                     SHOW(analysis, trace->gaps[0].length * NANOSECOND, SECONDS));
    if (lost > 0)
        verdict_finding(analysis->verdict, SEVERITY_WARNING, "slow-steps", NOWHERE, NULL,
                        "%.0f of the %zu steps %s slow and not judged, at a cost of %s of the "
                        "trace; see the longest gaps, and --verbose",
                        slow, trace->steps.count, slow > 1 ? "are" : "is",
                        SHOW(analysis, lost / trace->whole.span, FRACTION));
}

static void present_doubts(struct analysis *analysis, const struct trace *trace)
{
    if (trace->cut_count)
        verdict_finding(
            analysis->verdict, SEVERITY_WARNING, "false-end", NOWHERE, NULL,
            "%.0f kernel%s, such as %s, would run on past later ones on the same stream; each is "
            "cut where the next starts",
            trace->cut_count, text_plural((int64_t)trace->cut_count),
            triage_trace_short_name(analysis->arena, trace->names.items[trace->cut_name].name));
    if (analysis->is_hardware_a_guess && *trace->properties.name)
        verdict_finding(analysis->verdict, SEVERITY_WARNING, "unknown-device", NOWHERE, NULL,
                        "the device '%s' is not built in, so no share of its peak is given; "
                        "describe it with --hardware",
                        trace->properties.name);
}

/* `other` is a trace to compare it with, or NULL. */
static void present(struct analysis *analysis, const struct trace *trace, const struct trace *other,
                    const char *title)
{
    struct diagnosis diagnosis = {analysis,
                                  title,
                                  "traces",
                                  .spread = REPLAY_SPREAD,
                                  .hides_peaks = analysis->is_hardware_a_guess,
                                  .type = triage_type_default(analysis->hardware),
                                  .estimate = triage_trace_estimate(analysis, trace)};
    present_device(analysis, trace);
    triage_present_limits(&diagnosis);
    if (trace->span == 0) {
        verdict_headline(analysis->verdict,
                         "This trace has no device activity: all %s of it is on the host.",
                         SHOW(analysis, diagnosis.estimate.seconds, SECONDS));
        verdict_finding(analysis->verdict, SEVERITY_WARNING, "no-device", NOWHERE, NULL,
                        "if a device was used, record ProfilerActivity.CUDA too; for native code, "
                        "use `makespan profile`");
        return;
    }
    double bound = trace->busiest_stream * NANOSECOND, prediction = add_levers(trace, &diagnosis);
    add_products(trace, &diagnosis);
    diagnosis.answers[QUESTION_FIT] = "it ran, so it fits";
    diagnosis.answers[QUESTION_COMMUNICATION] = answer_messages(analysis, trace);
    triage_trace_characterise(trace, &diagnosis);
    present_steps(analysis, trace);
    present_doubts(analysis, trace);
    verdict_headline(
        analysis->verdict,
        "%s is limited by %s. Over %s the device is busy %s of the time, and %s of the time only "
        "with communication.",
        title, triage_limits_text(&diagnosis), SHOW(analysis, trace->span * NANOSECOND, SECONDS),
        SHOW(analysis, trace->busy / trace->span, FRACTION),
        SHOW(analysis, trace->busy_by_kind[ACTIVITY_COLLECTIVE] / trace->span, FRACTION));
    verdict_figure(analysis->verdict,
                   (struct figure){"lower_bound_seconds", "hard bound", bound, "s", FIGURE_BOUND,
                                   "for the busiest stream's kernels, as measured"});
    verdict_figure(analysis->verdict, (struct figure){"seconds", "with no wait for the host",
                                                      prediction, "s", FIGURE_PREDICTION});
    verdict_note(analysis->verdict,
                 "Hard bound: %s, the busiest stream's kernels as measured. Predicted with no wait "
                 "for the host: %s.",
                 SHOW(analysis, bound, SECONDS), SHOW(analysis, prediction, SECONDS));
    /* What a user measures is one step. */
    struct diagnosis step = diagnosis;
    double steps = (double)trace->window.steps;
    step.estimate.useful_flops /= steps;
    triage_present_measured(&step, bound / steps, prediction / steps,
                            "That is past the predicted range: see why the device idles.");
    triage_present_advice(&diagnosis);
    triage_present_levers(&diagnosis);
    if (other)
        triage_trace_compare(analysis, trace, other);
    triage_trace_tabulate(analysis, trace);
    triage_present_questions(&diagnosis, "questions", "Six questions", FIRST_SCREEN);
    triage_present_breakdown(&diagnosis);
    verdict_assume(analysis->verdict, "where no shapes were recorded, a kernel's name says whether "
                                      "arithmetic or memory limits it");
}

static bool has_kernels(const struct analysis *analysis, const struct trace *trace)
{
    return trace->span > 0 || fail_at(analysis->error, (struct place){trace->path},
                                      "this trace has no kernels to compare");
}

bool triage_trace(struct analysis *analysis)
{
    const char *against = analysis->options->against;
    struct trace trace, other = {0};
    bool is_read = triage_trace_load(analysis, analysis->path, true, &trace) &&
                   (!against || (triage_trace_load(analysis, against, false, &other) &&
                                 has_kernels(analysis, &trace) && has_kernels(analysis, &other)));
    if (is_read && trace.span > 0)
        triage_trace_find_path(&trace);
    if (is_read && trace.is_straggler)
        verdict_set_text(analysis->verdict, "straggler", trace.label);
    other.label = against;
    if (is_read)
        present(analysis, &trace, against ? &other : NULL,
                trace.is_straggler
                    ? arena_format(analysis->arena, "The rank that the others wait for, %s,",
                                   trace.label)
                    : "This trace");
    triage_trace_free(&trace);
    triage_trace_free(&other);
    return is_read;
}

/* Kernels on several streams overlap, so their times are scaled to the time in which any runs. */
bool triage_trace_step(struct analysis *analysis, const char *path,
                       double seconds[OPERATOR_KIND_COUNT])
{
    struct trace trace;
    bool is_read =
        triage_trace_load(analysis, path, false, &trace) && has_kernels(analysis, &trace);
    double exposed = trace.busy_by_kind[ACTIVITY_COLLECTIVE], sum = 0,
           each = NANOSECOND / fmax(1, (double)trace.window.steps);
    memset(seconds, 0, OPERATOR_KIND_COUNT * sizeof *seconds);
    array_each(name, &trace.names)
        sum += name->kind == ACTIVITY_COLLECTIVE ? 0 : name->busy;
    array_each(name, &trace.names)
        if (name->kind != ACTIVITY_COLLECTIVE && name->busy > 0)
            seconds[name->operator_kind] += each * name->busy / sum * (trace.busy - exposed);
    seconds[OPERATOR_COMMUNICATION] = each * exposed;
    seconds[OPERATOR_IDLE] = each * (trace.span - trace.busy);
    if (is_read) {
        present_steps(analysis, &trace);
        present_doubts(analysis, &trace);
    }
    triage_trace_free(&trace);
    return is_read;
}

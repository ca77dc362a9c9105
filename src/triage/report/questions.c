/* The six questions, each answered with its arithmetic. */
#include "base/text.h"
#include "triage/report/diagnosis.h"

#include <math.h>

static const char *answer_flops(const struct diagnosis *diagnosis)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    struct text text = {analysis->arena};
    if (diagnosis->flops_arithmetic)
        text_format(&text, "%s = ", diagnosis->flops_arithmetic);
    text_add(&text, SHOW(analysis, estimate->useful_flops * estimate->devices, FLOPS));
    if (estimate->devices > 1)
        text_format(&text, ", or %s a device", SHOW(analysis, estimate->useful_flops, FLOPS));
    text_format(&text, "; at %s that takes %s", SHOW(analysis, triage_peak(diagnosis), FLOP_RATE),
                SHOW(analysis, estimate->useful_flops / triage_peak(diagnosis), SECONDS));
    return text_string(&text);
}

static const char *answer_bytes(const struct diagnosis *diagnosis)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    struct text text = {analysis->arena};
    for (int content = 0; content < CONTENT_COUNT; content++)
        if (estimate->bytes[content] > 0)
            text_format(&text, "%s%s %s", text.length ? " + " : "", triage_content_names[content],
                        SHOW(analysis, estimate->bytes[content], BYTES));
    if (text.length == 0)
        return "none";
    text_format(&text, " = %s%s", SHOW(analysis, triage_moved_bytes(estimate), BYTES),
                estimate->devices > 1 ? " a device" : "");
    return text_string(&text);
}

static double peak_balance(const struct diagnosis *diagnosis)
{
    return triage_peak(diagnosis) / diagnosis->estimate.hardware->tiers[TIER_MEMORY].bandwidth;
}

static const char *answer_intensity(const struct diagnosis *diagnosis)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    double bytes = triage_moved_bytes(estimate), peak = triage_peak(diagnosis);
    if (bytes == 0)
        return "no bytes move, so it is above any balance";
    double intensity = estimate->flops / bytes, bandwidth = triage_effective_bandwidth(estimate);
    return arena_format(analysis->arena,
                        "%s / %s = %s FLOPs a byte, %s the balance of %s\n"
                        "balance: %s in %s / %s for this access pattern (%s at the peak bandwidth)",
                        SHOW(analysis, estimate->flops, FLOPS), SHOW(analysis, bytes, BYTES),
                        SHOW(analysis, intensity, COUNT),
                        intensity > peak / bandwidth ? "above" : "below",
                        SHOW(analysis, peak / bandwidth, COUNT), SHOW(analysis, peak, FLOP_RATE),
                        diagnosis->type->name, SHOW(analysis, bandwidth, BANDWIDTH),
                        SHOW(analysis, peak_balance(diagnosis), COUNT));
}

static const char *answer_fit(const struct diagnosis *diagnosis)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    double held = triage_held_bytes(estimate), all = held * estimate->devices;
    double capacity = triage_usable_bytes(estimate->hardware, TIER_MEMORY);
    if (estimate->allocation_count == 0)
        return "no state is described";
    struct text text = {analysis->arena};
    for (const struct allocation *each = estimate->allocations;
         each < estimate->allocations + estimate->allocation_count; each++)
        if (each->tier != TIER_MEMORY)
            text_format(&text, "%s %s of %s\n", each->name, SHOW_SIZE(analysis, each->bytes),
                        SHOW_SIZE(analysis, estimate->hardware->tiers[each->tier].capacity));
    size_t start = text.length;
    for (const struct allocation *each = estimate->allocations;
         each < estimate->allocations + estimate->allocation_count; each++)
        if (each->tier == TIER_MEMORY)
            text_format(&text, "%s%s %s", text.length > start ? " + " : "", each->name,
                        SHOW_SIZE(analysis, each->bytes));
    if (held == 0)
        text_add(&text, "on the device, nothing");
    text_format(&text, " = %s of %s usable: %s", SHOW_SIZE(analysis, held),
                SHOW_SIZE(analysis, capacity),
                triage_fits(estimate) ? "it fits" : "it does not fit");
    if (estimate->devices == 1 && triage_fits(estimate))
        return arena_format(analysis->arena, "%s one device", text_string(&text));
    double nodes = ceil(all / capacity / estimate->hardware->node_devices);
    text_format(&text, "\nall devices together hold %s, which would fill ",
                SHOW_SIZE(analysis, all));
    if (all <= capacity)
        text_add(&text, "one device or less");
    else
        text_format(&text, "%s devices, in %s", SHOW(analysis, ceil(all / capacity), COUNT),
                    nodes > 1
                        ? arena_format(analysis->arena, "%s nodes", SHOW(analysis, nodes, COUNT))
                        : "one node");
    return text_string(&text);
}

static const char *answer_communication(const struct diagnosis *diagnosis)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    if (estimate->messages == 0)
        return "none";
    return arena_format(analysis->arena,
                        "%s messages x %s = %s from each device\n%s of latency + %s of transfer, "
                        "before overlap: %s",
                        SHOW(analysis, estimate->messages, COUNT),
                        SHOW(analysis, estimate->sent_bytes / estimate->messages, BYTES),
                        SHOW(analysis, estimate->sent_bytes, BYTES),
                        SHOW(analysis, estimate->message_latency, SECONDS),
                        SHOW(analysis, estimate->message_transfer, SECONDS),
                        estimate->message_latency > estimate->message_transfer
                            ? "small messages, so latency counts"
                            : "large messages, so bandwidth counts");
}

static const char *answer_aim(const struct diagnosis *diagnosis)
{
    const struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    return arena_format(
        analysis->arena, "%s; %s / %s = %s %s/s",
        diagnosis->aim == AIM_LATENCY ? "latency" : "throughput",
        SHOW(analysis, estimate->samples, COUNT), SHOW(analysis, estimate->seconds, SECONDS),
        SHOW(analysis, estimate->samples / estimate->seconds, COUNT), diagnosis->samples);
}

void triage_present_questions(const struct diagnosis *diagnosis, const char *key, const char *title,
                              enum prominence prominence)
{
    static const struct {
        const char *label;
        const char *(*answer)(const struct diagnosis *);
    } questions[QUESTION_COUNT] = {
        {"1 FLOPs", answer_flops},
        {"2 Bytes", answer_bytes},
        {"3 Intensity", answer_intensity},
        {"4 State", answer_fit},
        {"5 Messages", answer_communication},
        {"6 Aim", answer_aim},
    };
    struct analysis *analysis = diagnosis->analysis;
    struct value *prose = verdict_prose(analysis->verdict, key, title, prominence);
    for (int i = 0; i < QUESTION_COUNT; i++) {
        const char *answer =
            diagnosis->answers[i] ? diagnosis->answers[i] : questions[i].answer(diagnosis);
        const char **lines = text_split(analysis->arena, answer, '\n');
        for (size_t j = 0; lines[j]; j++)
            verdict_prose_line(prose, "%-12s %s", j ? "" : questions[i].label, lines[j]);
    }
    if (prominence == DETAIL)
        return;
    const struct estimate *estimate = &diagnosis->estimate;
    double bytes = triage_moved_bytes(estimate);
    verdict_set_number(analysis->verdict, "flops", estimate->useful_flops * estimate->devices);
    verdict_set_number(analysis->verdict, "bytes", bytes * estimate->devices);
    verdict_set_number(analysis->verdict, "intensity", estimate->flops / bytes);
    bool is_known = !diagnosis->hides_peaks;
    verdict_set_number(analysis->verdict, "balance", is_known ? peak_balance(diagnosis) : NAN);
    verdict_set_number(analysis->verdict, "effective_bandwidth",
                       is_known ? triage_effective_bandwidth(estimate) : NAN);
}

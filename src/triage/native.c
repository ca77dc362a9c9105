/* Triage of a report that `profile` saved: a native program on a processor's roofline. */
#include "triage/native.h"
#include "base/text.h"
#include "triage/report/diagnosis.h"

#include <math.h>
#include <unistd.h>

#define LARGEST_TOTAL 1e30
/* Of the issue width, what dependences and branches leave to ordinary code. */
#define USUAL_ISSUE_SHARE 0.5

struct program {
    double instructions, flops_fp32, flops_fp64, accessed_bytes, memory_bytes, threads;
    const char *name, *access_pattern;
    enum access access;
    double vector_share; /* for a lever: what is left of the instructions */
    /* What `profile` predicted by simulating each miss, or 0; and for which hardware. */
    double simulated_seconds, ideal_seconds;
    const char *simulated_hardware, *simulated_limit;
    /* These turn times from the totals into ones that agree with that. */
    double core_factor, memory_factor;
    enum limit memory_limit; /* LIMIT_COUNT where the totals must say */
};

static bool read_program(const struct document *document, struct program *program)
{
    const struct value *root = document->root;
    const char *command = "";
    const struct {
        const char *key;
        double *value;
    } counts[] = {{"instructions", &program->instructions},
                  {"flops_fp32", &program->flops_fp32},
                  {"flops_fp64", &program->flops_fp64},
                  {"accessed_bytes", &program->accessed_bytes},
                  {"memory_bytes", &program->memory_bytes},
                  {"threads", &program->threads},
                  {"predicted_seconds", &program->simulated_seconds},
                  {"lower_bound_seconds", &program->ideal_seconds}};
    if (!document_text(document, value_get(root, "command"), &command))
        return false;
    if (!text_equal(command, "profile"))
        return document_fail(document, value_get(root, "command"),
                             "this is a report of `%s`, and triage reads only those of `profile`",
                             command);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (!document_number(document, value_get(root, counts[i].key), 0, LARGEST_TOTAL,
                             counts[i].value))
            return false;
    if (program->instructions < 1 || !value_get(root, "memory_bytes"))
        return document_fail(document, root,
                             "this report has no counts of instructions and bytes, as with --hot");
    if (!document_text(document, value_get(root, "program"), &program->name) ||
        !document_text(document, value_get(root, "limited_by"), &program->simulated_limit) ||
        !document_text(document, value_get(root, "access_pattern"), &program->access_pattern) ||
        !document_text(document, value_get(value_get(root, "options"), "hardware"),
                       &program->simulated_hardware))
        return false;
    program->access = text_equal(program->access_pattern, "pointer chase") ? ACCESS_DEPENDENT
                      : text_equal(program->access_pattern, "irregular")   ? ACCESS_RANDOM
                                                                           : ACCESS_SEQUENTIAL;
    return true;
}

/* The part of the processor that the program's threads can use. One core fetches no more than its
 * misses in flight allow, unless it streams and its prefetcher helps. */
static makespan_hardware share_of(const makespan_hardware *whole, double threads)
{
    makespan_hardware part = *whole;
    struct hardware_tier *memory = &part.tiers[TIER_MEMORY];
    double cores = fmin(fmax(threads, 1), whole->cpu.cores), share = cores / whole->cpu.cores;
    double in_flight = fmax(whole->cpu.misses_in_flight, whole->cpu.prefetcher.distance);
    double core_bandwidth = whole->cpu.core_bandwidth > 0
                                ? whole->cpu.core_bandwidth
                                : in_flight * memory->line / memory->latency;
    for (int rate = 0; rate < RATE_COUNT; rate++)
        part.peak[rate] *= share;
    for (size_t i = 0; i < part.cpu.cache_count; i++)
        part.cpu.caches[i].bandwidth *= share;
    part.cpu.cores = (int64_t)cores;
    memory->efficiency = fmin(memory->efficiency, cores * core_bandwidth / memory->bandwidth);
    memory->gathers = fmin(memory->gathers, cores * whole->cpu.misses_in_flight / memory->latency);
    return part;
}

/* For an estimate that has only the memory traffic so far. */
static void correct_traffic(struct estimate *estimate, const struct program *program)
{
    if (program->memory_limit == LIMIT_COUNT || !estimate->seconds)
        return;
    estimate->seconds = fmax(estimate->seconds * program->memory_factor, triage_bound(estimate));
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        estimate->load[limit] = estimate->parts->seconds[limit] =
            limit == program->memory_limit ? estimate->seconds : 0;
}

/* The core and the memory work at once, so the slower sets the time. */
static void price(const void *subject, struct estimate *estimate)
{
    const struct program *program = subject;
    const struct hardware_cpu *cpu = &estimate->hardware->cpu;
    const struct hardware_tier *memory = &estimate->hardware->tiers[TIER_MEMORY];
    struct operation traffic = {"memory traffic", .access = program->access,
                                .row_bytes = memory->line, .chains = cpu->cores,
                                .bytes = {[CONTENT_DATA] = program->memory_bytes}};
    struct estimate core = {estimate->hardware};
    estimate->devices = estimate->samples = 1;
    struct operation wide = {"", triage_type("fp64"), ENGINE_VECTOR, .flops = program->flops_fp64};
    struct operation narrow = {"", triage_type("fp32"), ENGINE_VECTOR,
                               .flops = program->flops_fp32};
    triage_run(&core, &wide, 1);
    triage_run(&core, &narrow, 1);
    triage_run(estimate, &traffic, 1);
    /* The report gives only the main pattern, so some of the misses may not be on the chain. */
    estimate->bounds[BOUND_DEPENDENCE] = 0;
    correct_traffic(estimate, program);
    double issue = program->instructions * program->vector_share /
                   (cpu->issue_width * cpu->clock * cpu->cores);
    double first_level =
        cpu->caches[0].bandwidth > 0 ? program->accessed_bytes / cpu->caches[0].bandwidth : 0;
    estimate->flops = estimate->useful_flops = core.flops;
    estimate->bounds[BOUND_COMPUTE] = core.bounds[BOUND_COMPUTE];
    estimate->bounds[BOUND_ISSUE] = issue;
    double busy = fmax(fmax(core.seconds, first_level), issue / USUAL_ISSUE_SHARE);
    busy = fmax(busy * program->core_factor, fmax(issue, core.bounds[BOUND_COMPUTE]));
    triage_run_beside(estimate, "instructions", LIMIT_COMPUTE, busy);
    estimate->load[LIMIT_COMPUTE] = busy;
}

/* The simulation knew which misses overlap, and the totals do not, so it has the last word. */
static void follow_simulation(struct analysis *analysis, const makespan_hardware *used,
                              struct program *program)
{
    struct estimate from_totals = {used};
    if (program->simulated_seconds == 0)
        return;
    if (!text_equal(program->simulated_hardware, analysis->hardware->name)) {
        verdict_assume(analysis->verdict,
                       "`profile` simulated %s on %s; the prediction for %s comes from the "
                       "run's totals, and is rougher",
                       SHOW(analysis, program->simulated_seconds, SECONDS),
                       program->simulated_hardware, analysis->hardware->name);
        return;
    }
    price(program, &from_totals);
    double traffic = fmax(from_totals.load[LIMIT_BANDWIDTH], from_totals.load[LIMIT_LATENCY]);
    bool by_core = text_equal(program->simulated_limit, "compute") || !traffic;
    double waiting = program->simulated_seconds - (by_core ? program->ideal_seconds : 0);
    program->core_factor = (by_core ? program->simulated_seconds : program->ideal_seconds) /
                           from_totals.load[LIMIT_COMPUTE];
    program->memory_factor = traffic ? waiting / traffic : 0;
    program->memory_limit =
        text_equal(program->simulated_limit, "bandwidth") ? LIMIT_BANDWIDTH : LIMIT_LATENCY;
    verdict_assume(
        analysis->verdict,
        "the prediction and its limit are those of `profile`, but no less than the bound; "
        "the levers come from the run's totals");
}

static void try_program(struct diagnosis *diagnosis, const struct program *changed,
                        const char *change)
{
    struct estimate after = {diagnosis->estimate.hardware};
    price(changed, &after);
    triage_lever(diagnosis, change, NULL, &after);
}

static void add_levers(const struct program *program, struct diagnosis *diagnosis)
{
    const makespan_hardware *whole = diagnosis->analysis->hardware;
    struct program blocked = *program, ordered = *program, vectorised = *program;
    blocked.memory_bytes /= 2;
    try_program(diagnosis, &blocked, "blocking or fusion that halves the memory traffic");
    ordered.access = ACCESS_SEQUENTIAL;
    if (program->access != ACCESS_SEQUENTIAL)
        try_program(diagnosis, &ordered, "a layout that makes the misses sequential");
    vectorised.vector_share /= 2;
    try_program(diagnosis, &vectorised, "half the instructions, as by vectors");
    if (program->threads < whole->cpu.cores) {
        makespan_hardware all = share_of(whole, whole->cpu.cores);
        struct estimate after = {&all};
        price(program, &after);
        triage_lever(diagnosis,
                     arena_format(diagnosis->analysis->arena, "threads on all %d cores",
                                  (int)whole->cpu.cores),
                     "if all of it can run in parallel", &after);
    }
}

static bool choose_processor(struct analysis *analysis)
{
    const char *path = hardware_this_computer_path(analysis->arena);
    bool is_measured = path && access(path, F_OK) == 0;
    if (!triage_choose_hardware(
            analysis, is_measured ? HARDWARE_THIS_COMPUTER : HARDWARE_GENERIC_CPU,
            is_measured ? "none was given" : "`makespan calibrate` has not measured this computer"))
        return false;
    const makespan_hardware *hardware = analysis->hardware;
    return (hardware_is_cpu(hardware) && hardware->peak[RATE_FP32] > 0 &&
            hardware->peak[RATE_FP64] > 0) ||
           fail(analysis->error,
                "a native program needs a processor with FP32 and FP64 peaks, and %s is not one",
                hardware->name);
}

bool triage_native(struct analysis *analysis, const struct document *document)
{
    struct program program = {.name = "The program",
                              .access_pattern = "none",
                              .vector_share = 1,
                              .simulated_hardware = "other hardware",
                              .simulated_limit = "",
                              .core_factor = 1,
                              .memory_limit = LIMIT_COUNT};
    if (!read_program(document, &program) || !choose_processor(analysis))
        return false;
    makespan_hardware used = share_of(analysis->hardware, program.threads);
    struct diagnosis diagnosis = {
        analysis,
        triage_shown_name(analysis, program.name),
        "runs",
        .aim = AIM_LATENCY,
        .type = triage_type(program.flops_fp32 > program.flops_fp64 ? "fp32" : "fp64"),
        .estimate = {&used}};
    follow_simulation(analysis, &used, &program);
    price(&program, &diagnosis.estimate);
    diagnosis.answers[QUESTION_BYTES] = arena_format(
        analysis->arena, "%s to and from memory (pattern: %s), of %s loaded and stored",
        SHOW(analysis, program.memory_bytes, BYTES), program.access_pattern,
        SHOW(analysis, program.accessed_bytes, BYTES));
    diagnosis.answers[QUESTION_FIT] = "it ran, so it fits";
    add_levers(&program, &diagnosis);
    triage_present(&diagnosis);
    verdict_assume(analysis->verdict,
                   "it uses %d of the %d cores, and issues at %s of their width; its "
                   "memory traffic is that of the caches it was profiled with",
                   (int)used.cpu.cores, (int)analysis->hardware->cpu.cores,
                   SHOW(analysis, USUAL_ISSUE_SHARE, FRACTION));
    const struct value *complete = value_get(document->root, "complete");
    if (complete && complete->kind == VALUE_BOOLEAN && text_equal(complete->text, "false"))
        verdict_finding(analysis->verdict, SEVERITY_WARNING, "partial", NOWHERE, NULL,
                        "the profile covers only a part of the run");
    return true;
}

/* Continuous batching, simulated on one replica.
 *
 * Requests arrive at random, or as others finish, with lengths drawn evenly from their ranges. Each
 * step admits waiting requests in order while their whole KV cache fits, runs their prompts, and
 * takes every running request one token on. Steps between two events are alike, and are priced
 * together. With prefill apart, a request comes to the replica only once its prompt is done.
 */
#include "triage/transformer/serve.h"

#include "base/random.h"
#include "triage/transformer/memory.h"
#include "triage/transformer/phases.h"

#include <inttypes.h>
#include <math.h>

enum { LEAST_REQUESTS = 2000, MOST_REQUESTS = 20000, REQUESTS_FOR_EACH_SLOT = 8 };

struct request {
    double arrival, prompt, output;
    double ready; /* for this replica */
    double first_token, generated;
};

struct replica {
    const struct job *job;
    struct request *requests;
    size_t count, arrived, admitted, finished;
    ARRAY(struct request *) running;
    double *first_tokens, *per_tokens, *totals;
    double prefillers;      /* its share of the replicas that only prefill */
    double prefillers_free; /* when they can next take a prompt */
    double now, free_bytes, slots;
    double steps, stepped_sequences;
};

static double longest(makespan_lengths lengths, double mean)
{
    return lengths.most ? lengths.most : mean;
}

static double draw(struct random *random, makespan_lengths lengths, double mean)
{
    double fraction = random_fraction(random);
    return lengths.most ? lengths.least + floor(fraction * (lengths.most - lengths.least + 1))
                        : mean;
}

struct job triage_job_longest_request(const struct job *job)
{
    struct job one = *job;
    one.batch = job->layout.data;
    one.sequence = longest(job->given->sequence, job->sequence);
    one.generate = longest(job->given->generate, job->generate);
    return one;
}

static double kv_bytes(const struct replica *replica, const struct request *request)
{
    return triage_sequence_kv_bytes(replica->job, request->prompt + request->output);
}

static double step_seconds(const struct replica *replica, struct pass pass)
{
    struct estimate step = {replica->job->hardware};
    triage_run_step(replica->job, pass, &step);
    return step.seconds;
}

/* The replicas that prefill are taken as one queue. Each sends a prompt's KV cache on, over the
 * network where the devices fill more than a node. */
static void arrive(struct replica *replica, double time)
{
    const struct job *job = replica->job;
    struct request *request = &replica->requests[replica->arrived++];
    request->arrival = request->ready = time;
    if (replica->prefillers == 0)
        return;
    double seconds =
        step_seconds(replica, (struct pass){triage_prompt_span(job, 1, request->prompt)});
    double start = fmax(time, replica->prefillers_free);
    struct collective handover = {NULL, POINT_TO_POINT,
                                  triage_sequence_kv_bytes(job, request->prompt),
                                  triage_job_devices(job) + (double)job->given->prefill_devices};
    struct message_cost cost = triage_collective_cost(job->hardware, &handover);
    replica->prefillers_free = start + seconds / replica->prefillers;
    request->ready = request->first_token = start + seconds + cost.latency + cost.transfer;
    request->generated = 1;
}

static struct span admit(struct replica *replica)
{
    const struct job *job = replica->job;
    double tokens = 0, prompts = 0;
    for (; replica->admitted < replica->arrived; replica->admitted++) {
        struct request *next = &replica->requests[replica->admitted];
        bool is_full =
            replica->running.count >= replica->slots ||
            kv_bytes(replica, next) > replica->free_bytes ||
            (tokens > 0 && (tokens + next->prompt) * (1 - job->cached_share) > PREFILL_CHUNK);
        if (next->ready > replica->now || (is_full && replica->running.count > 0))
            break;
        replica->free_bytes -= kv_bytes(replica, next);
        replica->running.items[replica->running.count++] = next;
        tokens += next->generated ? 0 : next->prompt;
        prompts += next->generated == 0;
    }
    return prompts ? triage_prompt_span(job, prompts, tokens / prompts) : (struct span){0};
}

static void advance(struct replica *replica, double steps, double seconds)
{
    double gained = steps * triage_step_tokens(replica->job);
    replica->now += steps * seconds;
    replica->steps += steps;
    replica->stepped_sequences += steps * replica->running.count;
    for (size_t i = replica->running.count; i--;) {
        struct request *request = replica->running.items[i];
        if (request->generated == 0)
            request->first_token = replica->now;
        request->generated += request->generated ? gained : 1;
        if (request->generated < request->output)
            continue;
        replica->first_tokens[replica->finished] = request->first_token - request->arrival;
        replica->totals[replica->finished] = replica->now - request->arrival;
        replica->per_tokens[replica->finished++] =
            (replica->now - request->first_token) / fmax(1, request->output - 1);
        replica->free_bytes += kv_bytes(replica, request);
        replica->running.items[i] = array_pop(&replica->running);
        if (replica->arrived < replica->count) /* only clients leave some to come */
            arrive(replica, replica->now);
    }
}

static void run_to_next_event(struct replica *replica)
{
    const struct job *job = replica->job;
    if (replica->running.count == 0)
        replica->now = fmax(replica->now, replica->requests[replica->admitted].ready);
    struct pass pass = {admit(replica), {0, 1 + job->drafted}};
    double steps = INFINITY, past = 0, step_tokens = triage_step_tokens(job);
    array_each(each, &replica->running) {
        const struct request *request = *each;
        if (request->generated == 0)
            continue;
        pass.steps.sequences++;
        past += (job->model->encoder.layers ? 1 : request->prompt) + request->generated - 1;
        steps = fmin(steps, fmax(1, ceil((request->output - request->generated) / step_tokens)));
    }
    pass.steps.past = past / fmax(1, pass.steps.sequences);
    if (pass.prompts.sequences > 0) {
        advance(replica, 1, step_seconds(replica, pass));
        return;
    }
    double next =
        replica->admitted < replica->arrived ? replica->requests[replica->admitted].ready : 0;
    if (next > replica->now)
        steps = fmin(steps, ceil((next - replica->now) / step_seconds(replica, pass)));
    pass.steps.past += (steps - 1) * step_tokens / 2;
    advance(replica, steps, step_seconds(replica, pass));
}

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static struct times times_of(double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    sort_items(values, count, sizeof *values, ascending);
    return (struct times){sum / count, values[count / 2], values[count * 99 / 100]};
}

struct service triage_job_simulate(const struct job *job, struct traffic traffic)
{
    struct arena *arena = arena_create();
    struct random random = {(uint64_t)job->given->seed};
    struct job one = triage_job_longest_request(job);
    struct replica replica = {
        job, .slots = triage_replica_batch(job), .free_bytes = triage_kv_room(&one),
        .prefillers = (double)job->given->prefill_devices / triage_job_devices(job)};
    double steady = fmax(LEAST_REQUESTS, REQUESTS_FOR_EACH_SLOT * replica.slots);
    replica.count = (size_t)fmin(MOST_REQUESTS, traffic.requests > 0 ? traffic.requests : steady);
    replica.requests = arena_array(arena, struct request, replica.count);
    replica.first_tokens = arena_array(arena, double, replica.count);
    replica.per_tokens = arena_array(arena, double, replica.count);
    replica.totals = arena_array(arena, double, replica.count);
    array_reserve(arena, &replica.running, replica.count);
    double arrival = 0;
    for (struct request *each = replica.requests; each < replica.requests + replica.count; each++) {
        double gap = -log(1 - random_fraction(&random));
        each->prompt = draw(&random, job->given->sequence, job->sequence);
        each->output = draw(&random, job->given->generate, job->generate);
        if (traffic.clients == 0)
            arrive(&replica, arrival += gap / traffic.rate);
        else if (replica.arrived < traffic.clients)
            arrive(&replica, 0);
    }
    while (replica.finished < replica.count)
        run_to_next_event(&replica);
    struct service service = {
        job->layout.data * replica.count / replica.now,
        times_of(replica.first_tokens, replica.count), times_of(replica.per_tokens, replica.count),
        times_of(replica.totals, replica.count), replica.stepped_sequences / replica.steps};
    arena_destroy(arena);
    return service;
}

static void report_service(struct analysis *analysis, const struct service *service, double rate,
                           double most)
{
    makespan_verdict *verdict = analysis->verdict;
    /* Reports are compared by their first figure, and QPS is often just the rate given. */
    const struct {
        const char *key, *label;
        double value;
        const char *unit;
    } figures[] = {{"serving.request_mean", "mean request time", service->request.mean, "s"},
                   {"serving.qps", "QPS", fmin(rate, most)},
                   {"serving.most_qps", "most QPS", most},
                   {"serving.first_token_p50", "first token, P50", service->first_token.p50, "s"},
                   {"serving.first_token_p99", "first token, P99", service->first_token.p99, "s"},
                   {"serving.per_token_p50", "each token, P50", service->per_token.p50, "s"},
                   {"serving.per_token_p99", "each token, P99", service->per_token.p99, "s"}};
    table_each(row, figures)
        verdict_figure(verdict, (struct figure){row->key, row->label, row->value, row->unit,
                                                FIGURE_PREDICTION, .higher_is_better = !row->unit});
    verdict_set_number(verdict, "serving.mean_batch", service->mean_batch);
    struct value *prose =
        verdict_prose(verdict, "serving", "Continuous batching, simulated", FIRST_SCREEN);
    verdict_prose_line(prose, "QPS          %s, of at most %s",
                       SHOW(analysis, fmin(rate, most), COUNT), SHOW(analysis, most, COUNT));
    verdict_prose_line(prose, "first token  P50 %s, P99 %s",
                       SHOW(analysis, service->first_token.p50, SECONDS),
                       SHOW(analysis, service->first_token.p99, SECONDS));
    verdict_prose_line(prose, "each token   P50 %s, P99 %s",
                       SHOW(analysis, service->per_token.p50, SECONDS),
                       SHOW(analysis, service->per_token.p99, SECONDS));
    verdict_prose_line(prose, "a request    P50 %s, P99 %s",
                       SHOW(analysis, service->request.p50, SECONDS),
                       SHOW(analysis, service->request.p99, SECONDS));
}

const char *triage_job_serve(struct analysis *analysis, struct job *job, double requests,
                             struct service *service)
{
    const makespan_triage_options *given = job->given;
    struct job one = triage_job_longest_request(job);
    if (triage_job_fit(&one) == FIT_NONE) {
        *job = one;
        return NULL;
    }
    double replicas = job->layout.data, clients = ceil((double)given->concurrency / replicas);
    *service = triage_job_simulate(
        job, (struct traffic){given->request_rate / replicas, clients, ceil(requests / replicas)});
    /* That was the fullest replica. Where the clients do not divide evenly, others have fewer. */
    double fullness = clients ? (double)given->concurrency / (clients * replicas) : 1;
    service->rate *= fullness;
    double rate = given->concurrency ? service->rate : given->request_rate;
    double most = fmax(triage_job_simulate(job, (struct traffic){INFINITY}).rate,
                       given->concurrency ? rate : 0);
    report_service(analysis, service, rate, most);
    verdict_assume(analysis->verdict,
                   "%s, with lengths drawn evenly from their ranges, by --seed %" PRId64,
                   given->concurrency ? "each client asks again as soon as it has its answer"
                                      : "requests arrive at random (Poisson)",
                   given->seed);
    if (rate > most)
        triage_overloaded(analysis, rate, most, "--slo finds how many it takes");
    job->batch = fmax(1, round(fullness * replicas * fmax(1, round(service->mean_batch))));
    while (job->batch > replicas && triage_job_fit(job) != FIT_ROOMY)
        job->batch -= replicas;
    verdict_assume(analysis->verdict,
                   "the bound, the limits and the levers are for the simulation's "
                   "mean batch, %.0f, at the mean lengths%s",
                   job->batch,
                   given->prefill_devices ? ", with its prompts on the devices that decode" : "");
    const char *apart =
        given->prefill_devices
            ? arena_format(analysis->arena, "Prefill has %" PRId64 " more device%s. ",
                           given->prefill_devices, text_plural(given->prefill_devices))
            : "";
    if (rate > most)
        return arena_format(analysis->arena, "%sIt cannot keep up with the requests.", apart);
    return arena_format(
        analysis->arena, "%sAt %s QPS, P99 is %s for the first token and %s for each later one.",
        apart, SHOW(analysis, rate, COUNT), SHOW(analysis, service->first_token.p99, SECONDS),
        SHOW(analysis, service->per_token.p99, SECONDS));
}

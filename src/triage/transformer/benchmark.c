/* The JSON that `vllm bench serve --save-result` and SGLang's bench_serving write, set against the
 * simulation of the same traffic. */
#include "base/text.h"
#include "triage/transformer/phases.h"
#include "triage/transformer/serve.h"

#include <math.h>

#define MILLISECOND 1e-3
/* Requests a second. */
#define LEAST_RATE 1e-6

static double number_under(const struct value *root, const char *key, const char *other_key)
{
    return value_number(root, value_get(root, key) ? key : other_key);
}

/* For no limit, vLLM writes "inf", SGLang writes Infinity, and both write null. */
static bool read_limit(const struct document *document, const char *key, double least,
                       double *limit)
{
    const struct value *node = value_get(document->root, key);
    const char *text = "inf";
    *limit = INFINITY;
    return document_text(document, node, &text) &&
           (text_equal_any_case(text, "inf") || text_equal_any_case(text, "infinity") ||
            document_number(document, node, least, LARGEST_COUNT, limit));
}

bool triage_benchmark_read(struct analysis *analysis, makespan_triage_options *options,
                           struct benchmark *benchmark)
{
    struct document document = {analysis->arena, analysis->error, SYNTAX_JSON};
    if (!document_read(&document, options->measured_file, LARGEST_DOCUMENT))
        return false;
    const struct value *root = document.root;
    double requests = 0, inputs = 0, outputs = 0, first = 0, each = 0;
    const struct {
        const char *key;
        double least, *value;
    } needed[] = {{"completed", 1, &requests},
                  {"total_input_tokens", 1, &inputs},
                  {"total_output_tokens", 1, &outputs},
                  {"mean_ttft_ms", MILLISECOND, &first},
                  {"mean_tpot_ms", 0, &each}};
    table_each(row, needed) {
        if (!document_require(&document, root, row->key) ||
            !document_number(&document, value_get(root, row->key), row->least, LARGEST_COUNT,
                             row->value)) {
            error_hint(analysis->error, "--measured takes a time, an MFU, or the file that `vllm "
                                        "bench serve --save-result` writes");
            return false;
        }
    }
    double request = number_under(root, "mean_e2el_ms", "mean_e2e_latency_ms");
    double rate, clients;
    if (!read_limit(&document, "request_rate", LEAST_RATE, &rate) ||
        !read_limit(&document, "max_concurrency", 1, &clients))
        return false;
    *benchmark = (struct benchmark){
        MILLISECOND * first, MILLISECOND * each,
        MILLISECOND * (request > 0 ? request : first + each * (outputs / requests - 1)),
        value_number(root, "output_throughput"), requests};
    if (!options->sequence.least)
        options->sequence.least = llround(fmax(1, inputs / requests));
    if (!options->generate.least)
        options->generate.least = llround(fmax(1, outputs / requests));
    /* With both a rate and a limit on clients, Little's law says which of the two binds. */
    clients = fmin(clients, requests);
    if (!triage_has_traffic(options) && rate * benchmark->request < clients)
        options->request_rate = rate;
    else if (!triage_has_traffic(options))
        options->concurrency = llround(clients);
    verdict_assume(analysis->verdict,
                   "the lengths and the traffic that are not given are those of %s",
                   options->measured_file);
    return true;
}

void triage_benchmark_report(const struct benchmark *benchmark, const struct service *service,
                             const struct job *job, const struct diagnosis *diagnosis)
{
    static const struct column columns[] = {
        {"what", "mean"}, {"measured"}, {"predicted"}, {"ratio", "ratio", "x"}, {0}};
    const struct {
        const char *what, *unit;
        double measured, predicted;
    } rows[] = {
        {"first token", "s", benchmark->first_token, service->first_token.mean},
        {"each later token", "s", benchmark->per_token, service->per_token.mean},
        {"a whole request", "s", benchmark->request, service->request.mean},
        {"throughput", "tokens/s", benchmark->tokens_a_second, service->rate * job->generate}};
    struct verdict_table *table = verdict_table(diagnosis->analysis->verdict, "benchmark",
                                                "The benchmark", FIRST_SCREEN, columns);
    table_each(row, rows) {
        verdict_cell_text(table, "%s", row->what);
        verdict_cell_quantity(table, row->measured, row->unit);
        verdict_cell_quantity(table, row->predicted, row->unit);
        verdict_cell_number(table, row->measured / row->predicted);
    }
    /* Only a request that runs alone is sure to be no slower than the benchmark's. */
    struct job alone = *job;
    struct estimate estimate = {job->hardware};
    alone.batch = job->layout.data;
    triage_job_price(&alone, &estimate);
    double of_batch = triage_bound(&diagnosis->estimate);
    triage_judge(diagnosis, benchmark->request,
                 benchmark->request >= of_batch ? of_batch : triage_bound(&estimate),
                 service->request.mean, NULL);
}

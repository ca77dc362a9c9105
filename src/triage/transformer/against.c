/* A prediction beside a trace of the same job, for each kind of operator. */
#include "triage/transformer/against.h"
#include "base/text.h"

#include <math.h>

static const char *const kind_names[OPERATOR_KIND_COUNT] = {
    [OPERATOR_PRODUCT] = "dense products",
    [OPERATOR_EXPERTS] = "experts and routing",
    [OPERATOR_ATTENTION] = "attention",
    [OPERATOR_OPTIMISER] = "optimiser",
    [OPERATOR_OTHER] = "norms, elementwise, copies",
    [OPERATOR_COMMUNICATION] = "exposed communication",
    [OPERATOR_IDLE] = "idle"};

/* A trace cannot tell one dense product from another. A stage that waits for its neighbour does so
 * inside a collective. */
static enum operator_kind kind_of(const struct part *part)
{
    static const struct {
        const char *name;
        enum operator_kind kind;
    } parts[] = {{"attention projections", OPERATOR_PRODUCT},
                 {"MLP", OPERATOR_PRODUCT},
                 {"head", OPERATOR_PRODUCT},
                 {"adapters", OPERATOR_PRODUCT},
                 {"experts", OPERATOR_EXPERTS},
                 {"routing", OPERATOR_EXPERTS},
                 {"attention", OPERATOR_ATTENTION},
                 {"linear attention", OPERATOR_ATTENTION},
                 {"choosing keys", OPERATOR_ATTENTION},
                 {"optimiser", OPERATOR_OPTIMISER},
                 {"pipeline bubble", OPERATOR_COMMUNICATION}};
    table_each(row, parts)
        if (text_equal(part->name, row->name))
            return row->kind;
    return part->seconds[LIMIT_COMMUNICATION] > 0 ? OPERATOR_COMMUNICATION : OPERATOR_OTHER;
}

void triage_job_against(const struct diagnosis *diagnosis,
                        const double measured[OPERATOR_KIND_COUNT])
{
    static const struct column columns[] = {{"operator"},
                                            {"predicted", "predicted", "s"},
                                            {"measured", "measured", "s"},
                                            {"ratio", "ratio", "x"},
                                            {"excess", "excess", "s"},
                                            {0}};
    struct analysis *analysis = diagnosis->analysis;
    const struct estimate *estimate = &diagnosis->estimate;
    double predicted[OPERATOR_KIND_COUNT] = {0}, step = 0;
    for (const struct part *part = estimate->parts; part < estimate->parts + estimate->part_count;
         part++) {
        predicted[kind_of(part)] += triage_part_seconds(part) - part->seconds[LIMIT_HOST];
        predicted[OPERATOR_IDLE] += part->seconds[LIMIT_HOST];
    }
    struct verdict_table *table = verdict_table(
        analysis->verdict, "against", "A step, predicted and in the trace", FIRST_SCREEN, columns);
    enum operator_kind worst = 0;
    for (enum operator_kind kind = 0; kind < OPERATOR_KIND_COUNT; kind++) {
        step += measured[kind];
        if (measured[kind] - predicted[kind] > measured[worst] - predicted[worst])
            worst = kind;
        if (predicted[kind] == 0 && measured[kind] == 0)
            continue;
        verdict_cell_text(table, "%s", kind_names[kind]);
        verdict_cell_number(table, predicted[kind]);
        verdict_cell_number(table, measured[kind]);
        verdict_cell_number(table, predicted[kind] > 0 ? measured[kind] / predicted[kind] : NAN);
        verdict_cell_number(table, measured[kind] - predicted[kind]);
    }
    verdict_set_number(analysis->verdict, "against.step_seconds", step);
    verdict_set_text(analysis->verdict, "against.largest_excess",
                     measured[worst] > predicted[worst] ? kind_names[worst] : NULL);
    verdict_assume(analysis->verdict,
                   "the trace is of this very job, and its kernels are told apart by their names");
    triage_judge(diagnosis, step, triage_bound(estimate), estimate->seconds,
                 arena_format(analysis->arena,
                              "The largest excess is in %s: %s, against %s predicted.",
                              kind_names[worst], SHOW(analysis, measured[worst], SECONDS),
                              SHOW(analysis, predicted[worst], SECONDS)));
}

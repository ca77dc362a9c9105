/* Orients the conflicts, and then drops those that a longer chain implies. */
#include "sync/repair/dependences.h"

#include "sync/proof/proof.h"

enum { MOST_PLAIN_PIECES = 4 };

/* ---- Which of two comes first */

/* A write comes before the reads of its version, and they come before any later version. */
static struct relation order_of_versions(const struct model *model)
{
    struct relation versions = either(model->stamped, model->demanded);
    struct relation uses = pairs_in(domain_of(versions));
    struct relation rising =
        either(less(versions, model->stamped), either(less(model->stamped, model->demanded),
                                                      matching(model->stamped, model->demanded)));
    struct relation order =
        compose3(inverse(first_of(uses)), both(rising, matching(second_of(uses), second_of(uses))),
                 first_of(uses));
    return without(order, inverse(order));
}

static struct relation order_of_waits(const struct model *model, struct model_request request,
                                      const struct intent *intent)
{
    if (!intent->has_waits)
        return nothing(model->solver);
    request.labels = NULL;
    request.ignores_versions = true;
    return sync_prove(sync_model_create(model->solver, intent->input, request)).ordered;
}

/* A rank must start the uses of a collective in their order, whichever engines they are on. */
static struct relation uses_by_one_rank(const struct model *model)
{
    struct relation joined = from(sync_instances(model, 1U << STATEMENT_COMMAND), model->target);
    struct relation pairs = both(matching(joined, joined), matching(model->thread, model->thread));
    return sync_rising(without(pairs, matching(model->engine, model->engine)), model->issue_order);
}

struct orientation {
    struct relation decided, open; /* each open pair is there both ways */
};

static void decide_by(struct orientation *orientation, struct relation order)
{
    order = both(orientation->open, order);
    orientation->decided = either(orientation->decided, order);
    orientation->open = without(orientation->open, either(order, inverse(order)));
}

struct relation sync_dependences(const struct model *model, struct model_request request,
                                 const struct intent *intent, bool within_threads)
{
    struct relation conflicts = sync_conflicts(model);
    struct relation within = both(conflicts, matching(model->thread, model->thread));
    struct relation between = without(conflicts, within);
    if (intent->has_ranks)
        within = either(within, uses_by_one_rank(model));
    if (within_threads || (is_empty(between) && !intent->departs_from_issue_order))
        return within;
    between = either(between, inverse(between));
    struct orientation orientation = {nothing(model->solver),
                                      either(between, either(within, inverse(within)))};
    struct relation by_versions = both(between, order_of_versions(model));
    struct relation by_waits = order_of_waits(model, request, intent);
    if (!intent->departs_from_issue_order)
        decide_by(&orientation, within);
    decide_by(&orientation, intent->is_safe ? by_waits : by_versions);
    decide_by(&orientation, intent->is_safe ? by_versions : by_waits);
    decide_by(&orientation, within);
    decide_by(&orientation, sync_rising(orientation.open, model->trip_order));
    return orientation.decided;
}

/* ---- The reduction */

/* A wait for an inexact region is coarse anyway, and not worth a scope for each command. */
static struct relation exact_commands(const struct model *model)
{
    struct relation commands = sync_instances(model, 1U << STATEMENT_COMMAND);
    array_each(statement, &model->program->statements)
        if (model->statements[(*statement)->number].has_whole_region)
            commands = without(commands, sync_instances_of(model, *statement));
    return commands;
}

static void choose_drains(const struct model *model, struct waits *waits)
{
    struct relation own = both(waits->edges, waits->queue_order), targets = range_of(own);
    struct relation pairs = into(waits->queue_order, universe_of(targets));
    struct relation busy = range_of(without(pairs, sync_through(pairs, waits->held, waits->begun)));
    waits->drained = without(sync_instances(model, 1U << STATEMENT_COMMAND), busy);
    waits->drains = without(targets, universe_of(both(targets, busy)));
    waits->edges = without(waits->edges, into(own, waits->drains));
}

/* A plain signal covers all its engine's earlier commands, and serves where each is needed anyway.
 * That is dear to show for edges in many pieces, and a scope is always exact. */
static void choose_scopes(const struct model *model, struct waits *waits)
{
    struct relation exact = exact_commands(model),
                    earlier = from(model->on[ENGINE_UNORDERED], waits->queue_order);
    map_list maps =
        sync_maps_of(into(from(both(exact, model->on[ENGINE_UNORDERED]), waits->edges), exact));
    struct relation scoped = nothing(model->solver);
    array_each(map, &maps) {
        struct relation edges = sync_own_map(model->solver, isl_map_copy(*map));
        if (isl_map_n_basic_map(*map) > MOST_PLAIN_PIECES ||
            !are_finished(waits, compose(earlier, edges)))
            scoped = either(scoped, universe_of(edges));
    }
    waits->edges = without(waits->edges, compose(earlier, without(waits->edges, scoped)));
    waits->edges = sync_simplify(model, waits->edges);
    waits->scoped = both(waits->edges, scoped);
}

struct waits sync_reduce(const struct model *model, struct relation dependences)
{
    struct relation commands = sync_instances(model, 1U << STATEMENT_COMMAND);
    struct relation queue_order = sync_queue_order(model, commands),
                    host_order = sync_host_order(model, commands);
    struct relation in_order = without(commands, model->on[ENGINE_UNORDERED]);
    struct relation given = either(from(model->on[ENGINE_SERIAL], queue_order), host_order);
    /* For each source the first target on each engine, and for each of those the last source. */
    struct relation edges =
        sync_extreme(without(dependences, given), model->issue_order, &model->engine, false);
    edges = either(from(model->on[ENGINE_UNORDERED], edges),
                   inverse(sync_extreme(inverse(from(in_order, edges)), model->issue_order,
                                        &model->engine, true)));
    edges = sync_simplify(model, edges);
    struct closure closure = sync_closure_start(model, commands, either(queue_order, host_order),
                                                without(edges, queue_order));
    while (sync_closure_extend(&closure))
        continue;
    struct relation indirect = either(given, compose(from(in_order, queue_order), edges));
    struct relation implied = either(sync_through(edges, indirect, closure.known),
                                     sync_through(edges, edges, without(closure.known, commands)));
    struct waits waits = {without(edges, implied), .queue_order = queue_order,
                          .begun = closure.known, .held = either(edges, indirect),
                          .has_cycle = !is_empty(both(edges, inverse(closure.known)))};
    choose_drains(model, &waits);
    choose_scopes(model, &waits);
    return waits;
}

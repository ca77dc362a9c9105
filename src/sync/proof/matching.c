/* Matches the signals and waits of one array of objects at a time. */
#include "sync/proof/matching.h"

#include "sync/affine/count.h"

#include <inttypes.h>

/* Up to this many steps back are taken one by one, which needs no counting. */
enum { MOST_STEPS_BACK = 16 };

struct matcher {
    const struct model *model;
    struct solver *solver;
    struct matching matching;
    bool is_alternative;
    /* Of the array in hand: */
    const struct symbol *symbol;
    struct relation slot, signals, waits;
};

/* For a semaphore or a flag. */
struct sources {
    struct relation last;  /* wait -> the last signal that it needs */
    struct relation spare; /* the waits for which that brings more than they need */
};

static void note_unmatched(struct matcher *matcher, struct relation unmatched, const char *why)
{
    struct matching *matching = &matcher->matching;
    if (is_empty(unmatched))
        return;
    matching->unmatched =
        sync_either_set(matcher->solver, matching->unmatched, sync_settings_of(unmatched));
    if (!matching->cause)
        matching->cause = arena_format(matcher->solver->arena, why, matcher->symbol->name);
}

static void require_all(struct matcher *matcher, struct relation set, struct relation served)
{
    note_unmatched(matcher, without(set, served),
                   "the signals and waits of '%s' could not be matched");
}

static void oblige(struct matcher *matcher, enum obligation kind, struct relation pairs)
{
    matcher->matching.obligations[kind] =
        either(matcher->matching.obligations[kind], sync_simplify(matcher->model, pairs));
}

static void add_sources(struct matcher *matcher, struct relation sources)
{
    matcher->matching.sources =
        either(matcher->matching.sources, sync_simplify(matcher->model, sources));
}

static struct relation same_slot(const struct matcher *matcher, struct relation some,
                                 struct relation others)
{
    return matching(from(some, matcher->slot), from(others, matcher->slot));
}

/* Each of some -> those of the others that came before it on its slot. */
static struct relation earlier(const struct matcher *matcher, struct relation some,
                               struct relation others)
{
    return inverse(sync_rising(same_slot(matcher, others, some), matcher->model->trip_order));
}

static struct relation latest(const struct matcher *matcher, struct relation relation)
{
    return sync_extreme(relation, matcher->model->trip_order, NULL, true);
}

static struct relation earliest(const struct matcher *matcher, struct relation relation)
{
    return sync_extreme(relation, matcher->model->trip_order, NULL, false);
}

static struct relation amounts_of(const struct matcher *matcher, struct relation set)
{
    return from(set, matcher->model->amount);
}

static struct relation capacities_of(const struct matcher *matcher, struct relation set)
{
    return compose(from(set, matcher->slot), matcher->model->capacity);
}

static bool is_constant(struct relation function, int64_t *value)
{
    int64_t most;
    return sync_bounds(function, value, &most) && *value == most;
}

/* The sum of the amounts on its slot, up to each of a set and with it. */
static struct relation running_totals(struct matcher *matcher, struct relation set,
                                      struct relation amounts)
{
    struct relation totals =
        calculate("a + b", sync_count(set, earlier(matcher, set, set), &amounts), amounts);
    note_unmatched(matcher, without(set, domain_of(totals)),
                   "the uses of '%s' could not be counted");
    return totals;
}

/* ---- Events and timelines */

static void match_event(struct matcher *matcher)
{
    const struct model *model = matcher->model;
    struct relation users = either(matcher->signals, matcher->waits);
    struct relation threads = compose(inverse(from(users, matcher->slot)), model->thread);
    note_unmatched(matcher, both(less(threads, threads), domain_of(threads)),
                   "two threads share the event '%s'");
    struct relation issued =
        sync_rising(same_slot(matcher, matcher->signals, matcher->waits), model->issue_order);
    add_sources(matcher, inverse(sync_extreme(inverse(issued), model->issue_order, NULL, true)));
}

static struct relation exact_waits(const struct matcher *matcher)
{
    struct relation exact = nothing(matcher->solver);
    array_each(statement, &matcher->model->program->statements)
        if ((*statement)->is_exact && (*statement)->target.symbol == matcher->symbol)
            exact = either(exact, sync_instances_of(matcher->model, *statement));
    return exact;
}

static void match_timeline(struct matcher *matcher)
{
    struct relation values = amounts_of(matcher, matcher->signals),
                    wanted = amounts_of(matcher, matcher->waits);
    struct relation blocking = where(wanted, "v > 0"), exact = exact_waits(matcher);
    struct relation pairs = same_slot(matcher, matcher->waits, matcher->signals);
    struct relation enough = without(from(blocking, pairs), inverse(less(values, wanted)));
    struct relation first = earliest(matcher, enough);
    require_all(matcher, blocking, domain_of(first));
    add_sources(matcher, inverse(first));
    oblige(matcher, FIRES_BEFORE_FIRING, compose(inverse(first), without(enough, first)));
    struct relation beyond = both(from(exact, pairs), less(wanted, values));
    oblige(matcher, PASSES_BEFORE_ALL, beyond);
    require_all(matcher, exact, without(where(wanted, "v >= 0"), domain_of(both(first, beyond))));
}

/* ---- Flags and semaphores */

/* Where signals and waits of 1 take turns on each slot, nothing is counted, so loops may nest. */
static bool match_by_turns(struct matcher *matcher, int64_t initial, struct sources *sources)
{
    struct relation signals = matcher->signals, waits = matcher->waits;
    struct relation turn = latest(matcher, earlier(matcher, waits, signals));
    if (!is_within(waits, domain_of(turn)) || !is_within(signals, range_of(turn)))
        turn = earliest(matcher, inverse(earlier(matcher, signals, waits)));
    if (!is_within(waits, domain_of(turn)) || !is_within(signals, range_of(turn)) ||
        !is_function(inverse(turn)))
        return false;
    struct relation previous =
        initial ? latest(matcher, earlier(matcher, signals, signals)) : signals;
    while (initial-- > 0)
        turn = compose(turn, previous);
    *sources = (struct sources){turn, nothing(matcher->solver)};
    return true;
}

static struct sources match_by_counts(struct matcher *matcher, bool is_flag)
{
    struct relation signals = matcher->signals, waits = matcher->waits;
    struct relation brought =
        is_flag ? capacities_of(matcher, signals) : amounts_of(matcher, signals);
    struct relation after = running_totals(matcher, signals, brought);
    struct relation needed = running_totals(matcher, waits, amounts_of(matcher, waits));
    if (!is_flag)
        needed = calculate("a - b", needed, capacities_of(matcher, waits));
    struct relation slots = same_slot(matcher, waits, signals);
    struct relation units =
        compose(paired(after, brought),
                sync_relation(matcher->solver, "{ [[a] -> [b]] -> [v] : a - b < v <= a }"));
    struct relation last = both(slots, matching(needed, units)),
                    exact = both(last, matching(needed, after));
    require_all(matcher, where(needed, "v > 0"), domain_of(last));
    if (is_flag)
        require_all(matcher, signals, range_of(exact));
    return (struct sources){last, without(domain_of(last), domain_of(exact))};
}

/* Waits of 1 that one signal serves may come in any order. No other may take another's turn. */
static void keep_turns(struct matcher *matcher, struct sources sources, bool waits_for_one)
{
    struct relation pairs = inverse(earlier(matcher, matcher->waits, matcher->waits));
    pairs = without(pairs, sync_queue_order(matcher->model, matcher->waits));
    if (waits_for_one)
        pairs = without(into(pairs, domain_of(sources.last)), matching(sources.last, sources.last));
    oblige(matcher, PASSES_BEFORE_ARRIVAL, pairs);
}

static void match_consuming(struct matcher *matcher)
{
    bool is_flag = matcher->symbol->object_kind == OBJECT_FLAG;
    if (!is_flag) {
        matcher->signals = where(amounts_of(matcher, matcher->signals), "v > 0");
        matcher->waits = where(amounts_of(matcher, matcher->waits), "v > 0");
    }
    struct relation signals = matcher->signals, waits = matcher->waits;
    struct sources sources;
    int64_t capacity;
    bool waits_for_one = is_empty(where(amounts_of(matcher, waits), "v > 1"));
    if (!waits_for_one || !is_empty(where(amounts_of(matcher, signals), "v > 1")) ||
        !is_constant(capacities_of(matcher, waits), &capacity) ||
        capacity > (is_flag ? 1 : MOST_STEPS_BACK) ||
        !match_by_turns(matcher, is_flag ? 0 : capacity, &sources))
        sources = match_by_counts(matcher, is_flag);
    keep_turns(matcher, sources, waits_for_one);
    struct relation before = inverse(earlier(matcher, signals, signals)),
                    taken = inverse(sources.last);
    if (is_flag) {
        add_sources(matcher, taken);
        oblige(matcher, PASSES_BEFORE_ALL, compose(sources.last, before));
        return;
    }
    struct relation up_to = either(signals, before);
    add_sources(matcher, compose(up_to, taken));
    oblige(matcher, FIRES_BEFORE_FIRING, compose(into(up_to, domain_of(taken)), before));
    oblige(matcher, FIRES_BEFORE_FIRING, into(before, range_of(from(sources.spare, sources.last))));
}

/* ---- Barriers */

static struct relation divided(struct relation function, int64_t size)
{
    return compose(function,
                   sync_relation(function.solver, "{ [v] -> [floor(v / %" PRId64 ")] }", size));
}

/* How many phases each wait needs to have ended: the next number that has not its parity. */
static struct relation phases_needed(struct matcher *matcher, int64_t size)
{
    const struct model *model = matcher->model;
    struct relation waits = matcher->waits, ended;
    if (matcher->is_alternative)
        ended = divided(
            sync_count(waits, earlier(matcher, waits, matcher->signals), &model->amount), size);
    else
        ended = sync_count(waits,
                           both(earlier(matcher, waits, waits),
                                matching(from(waits, model->engine), from(waits, model->engine))),
                           NULL);
    return calculate("a + ((a + b + 1) mod 2)", ended, amounts_of(matcher, waits));
}

static struct relation in_phase(const struct matcher *matcher, struct relation needed, int back,
                                struct relation phases)
{
    struct relation wanted =
        compose(needed, sync_relation(matcher->solver, "{ [v] -> [v - %d] }", back));
    return both(same_slot(matcher, matcher->waits, matcher->signals), matching(wanted, phases));
}

static void match_barrier(struct matcher *matcher)
{
    struct relation signals = matcher->signals =
        where(amounts_of(matcher, matcher->signals), "v > 0");
    struct relation waits = matcher->waits =
        where(amounts_of(matcher, matcher->waits), "0 <= v <= 1");
    int64_t size;
    if (!is_constant(capacities_of(matcher, either(signals, waits)), &size) || size < 1) {
        note_unmatched(matcher, either(signals, waits),
                       "the size of a phase of '%s' is not constant");
        return;
    }
    matcher->matching.has_alternative = true;
    struct relation after = running_totals(matcher, signals, amounts_of(matcher, signals));
    struct relation phases = divided(calculate("a - b", after, amounts_of(matcher, signals)), size);
    struct relation excess = calculate(
        arena_format(matcher->solver->arena, "a - %" PRId64 " * (b + 1)", size), after, phases);
    struct relation needed = phases_needed(matcher, size),
                    sources = in_phase(matcher, needed, 1, phases);
    require_all(matcher, signals, where(excess, "v <= 0"));
    require_all(matcher, waits,
                either(where(needed, "v = 0"), domain_of(into(sources, where(excess, "v = 0")))));
    add_sources(matcher, inverse(sources));
    struct relation next = compose(phases, sync_relation(matcher->solver, "{ [v] -> [v + 1] }"));
    oblige(matcher, FIRES_BEFORE_FIRING,
           both(same_slot(matcher, signals, signals), matching(next, phases)));
    oblige(matcher, FIRES_BEFORE_ARRIVAL, inverse(in_phase(matcher, needed, 2, phases)));
    oblige(matcher, PASSES_BEFORE_ONE, in_phase(matcher, needed, 0, phases));
}

/* ---- Collectives */

static struct relation lacking_members(struct matcher *matcher, struct relation uses,
                                       struct relation member)
{
    struct relation joined =
        compose3(from(uses, matcher->slot), inverse(from(uses, matcher->slot)), member);
    return without(uses, where(calculate("a - b", sync_count(uses, joined, NULL),
                                         capacities_of(matcher, uses)),
                               "v = 0"));
}

static void match_collective(struct matcher *matcher)
{
    const struct model *model = matcher->model;
    struct relation uses = domain_of(matcher->slot);
    struct relation member = from(uses, matcher->is_alternative ? model->thread : model->engine);
    struct relation before = sync_rising(
        both(same_slot(matcher, uses, uses), matching(member, member)), model->issue_order);
    struct relation number = sync_count(uses, inverse(before), NULL);
    struct relation together = both(same_slot(matcher, uses, uses), matching(number, number));
    struct relation present = sync_count(uses, compose(together, member), NULL);
    matcher->matching.has_alternative = true;
    require_all(matcher, uses,
                without(where(calculate("a - b", present, capacities_of(matcher, uses)), "v = 0"),
                        lacking_members(matcher, uses, member)));
    oblige(matcher, PASSES_BEFORE_ALL, before);
    matcher->matching.partners = either(matcher->matching.partners, without(together, uses));
}

struct matching sync_match(const struct model *model, bool is_alternative)
{
    static void (*const methods[])(struct matcher *) = {
        [OBJECT_EVENT] = match_event,         [OBJECT_FLAG] = match_consuming,
        [OBJECT_SEMAPHORE] = match_consuming, [OBJECT_TIMELINE] = match_timeline,
        [OBJECT_BARRIER] = match_barrier,     [OBJECT_COLLECTIVE] = match_collective};
    struct relation none = nothing(model->solver);
    struct matcher matcher = {
        model, model->solver, {none, none, .unmatched = sync_settings_of(none)}, is_alternative};
    struct relation signals = sync_instances(model, 1U << STATEMENT_SIGNAL | 1U << STATEMENT_END);
    struct relation waits = sync_instances(model, 1U << STATEMENT_WAIT);
    for (int kind = 0; kind < OBLIGATION_KINDS; kind++)
        matcher.matching.obligations[kind] = none;
    array_each(symbol, &model->program->symbols) {
        if ((*symbol)->kind != SYMBOL_OBJECT || sync_solver_failed(model->solver))
            continue;
        matcher.symbol = *symbol;
        matcher.slot = into(model->target, sync_elements_of(model, *symbol));
        matcher.signals = both(signals, domain_of(matcher.slot));
        matcher.waits = both(waits, domain_of(matcher.slot));
        if ((*symbol)->object_kind == OBJECT_COLLECTIVE)
            matcher.slot = from(sync_instances(model, 1U << STATEMENT_COMMAND), matcher.slot);
        methods[(*symbol)->object_kind](&matcher);
    }
    return matcher.matching;
}

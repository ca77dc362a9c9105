/* Finds a match for each pair of regions through which two commands conflict. */
#include "sync/repair/matches.h"

/* The pairs of runs to try in one sample, and to keep before no more samples are searched. */
enum { MOST_TRIED = 2000000, MOST_KEPT = 500000 };

/* A region with one range for each dimension, where it may list several. NULL is the whole. */
struct piece {
    const struct region *region;
    const struct range *ranges[2];
};

typedef ARRAY(struct piece) piece_list;

/* ---- Whether a pair matches */

static bool holds(const struct comparison *comparison, const struct run_pair *pair)
{
    int64_t left = value_of(pair, comparison->left), right = value_of(pair, comparison->right);
    switch (comparison->kind) {
    case EXPRESSION_EQUAL:
        return left == right;
    case EXPRESSION_UNEQUAL:
        return left != right;
    case EXPRESSION_LESS:
        return left < right;
    default:
        return left <= right;
    }
}

static bool all_hold(const comparison_list *comparisons, const struct run_pair *pair)
{
    array_each(comparison, comparisons)
        if (!holds(comparison, pair))
            return false;
    return true;
}

static int64_t distance_in(const struct match *match, size_t depth, const struct run_pair *pair)
{
    uint32_t slot = match->nests[SIDE_SOURCE].loops.items[depth]->variable->slot;
    int64_t distance;
    return __builtin_sub_overflow(pair->values[SIDE_TARGET][slot], pair->values[SIDE_SOURCE][slot],
                                  &distance)
               ? ANY_DISTANCE
               : distance;
}

static bool matches_pair(const struct match *match, const struct run_pair *pair)
{
    if (!match->joins_threads && pair->operations[SIDE_SOURCE] >= pair->operations[SIDE_TARGET])
        return false;
    for (size_t depth = 0; depth < match->common_loops; depth++)
        if (match->distances[depth] != ANY_DISTANCE &&
            match->distances[depth] != distance_in(match, depth, pair))
            return false;
    return all_hold(&match->comparisons, pair);
}

/* Whether the target must wait for the source, if only through others. */
static bool is_legal(const struct planner *planner, const struct run_pair *pair)
{
    const struct sample *sample = &planner->samples.items[pair->sample];
    uint32_t source = pair->operations[SIDE_SOURCE], target = pair->operations[SIDE_TARGET];
    return sample->ranks[source] < sample->ranks[target] &&
           sync_commands_conflict(sample->trace, source, target);
}

/* ---- Regions */

static piece_list list_pieces(struct arena *arena, const struct statement *command)
{
    piece_list pieces = {0};
    array_each(region, &command->regions) {
        const struct range *row = region->where.subscripts[0];
        do {
            const struct range *column = region->where.subscripts[1];
            do
                array_push(arena, &pieces, (struct piece){region, {row, column}});
            while (column && (column = column->next));
        } while (row && (row = row->next));
    }
    return pieces;
}

/* That one range starts before another ends. */
static struct comparison starts_in_time(enum side side, const struct range *range,
                                        enum side other_side, const struct range *other)
{
    return (struct comparison){{side, range->low},
                               other->high ? EXPRESSION_LESS : EXPRESSION_AT_MOST,
                               {other_side, other->high ? other->high : other->low}};
}

/* That two pieces overlap, if neither is empty. */
static comparison_list compare_pieces(struct arena *arena, const struct piece *pieces)
{
    comparison_list comparisons = {0};
    for (int dimension = 0; dimension < 2; dimension++) {
        const struct range *its = pieces[SIDE_SOURCE].ranges[dimension],
                           *theirs = pieces[SIDE_TARGET].ranges[dimension];
        if (!its || !theirs)
            continue;
        if (!its->high && !theirs->high) {
            array_push(arena, &comparisons,
                       (struct comparison){
                           {SIDE_SOURCE, its->low}, EXPRESSION_EQUAL, {SIDE_TARGET, theirs->low}});
            continue;
        }
        /* No subscript is negative. */
        if (!is_zero(its->low) || theirs->high)
            array_push(arena, &comparisons, starts_in_time(SIDE_SOURCE, its, SIDE_TARGET, theirs));
        if (!is_zero(theirs->low) || its->high)
            array_push(arena, &comparisons, starts_in_time(SIDE_TARGET, theirs, SIDE_SOURCE, its));
    }
    return comparisons;
}

/* That neither is empty. */
static comparison_list compare_ends(struct arena *arena, const struct piece *pieces)
{
    comparison_list comparisons = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (int dimension = 0; dimension < 2; dimension++) {
            const struct range *range = pieces[side].ranges[dimension];
            if (range && range->high)
                array_push(arena, &comparisons, starts_in_time(side, range, side, range));
        }
    }
    return comparisons;
}

static bool pieces_conflict(const struct planner *planner, const struct piece *pieces,
                            const struct run_pair *pair)
{
    const struct trace *trace = planner->samples.items[pair->sample].trace;
    uint32_t classes[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        classes[side] = access_class(trace, operation_at(trace, pair->operations[side]),
                                     &(struct access){.mode = pieces[side].region->mode});
    if (pieces[SIDE_SOURCE].region->where.symbol != pieces[SIDE_TARGET].region->where.symbol ||
        commute(classes[SIDE_SOURCE], classes[SIDE_TARGET]))
        return false;
    comparison_list overlap = compare_pieces(planner->passing, pieces),
                    ends = compare_ends(planner->passing, pieces);
    return all_hold(&overlap, pair) && all_hold(&ends, pair);
}

/* Finds the first two through which a pair conflicts. */
static bool find_pieces(const struct planner *planner, const struct match *match,
                        const struct run_pair *pair, struct piece *pieces)
{
    piece_list its = list_pieces(planner->passing, match->nests[SIDE_SOURCE].command),
               theirs = list_pieces(planner->passing, match->nests[SIDE_TARGET].command);
    array_each(source, &its) {
        array_each(target, &theirs) {
            pieces[SIDE_SOURCE] = *source;
            pieces[SIDE_TARGET] = *target;
            if (pieces_conflict(planner, pieces, pair))
                return true;
        }
    }
    return false;
}

/* ---- Loops */

static void add_blocks(struct arena *arena, struct nest *nest, const struct statement *block)
{
    if (!block)
        return;
    add_blocks(arena, nest, block->parent);
    array_push(arena, &nest->blocks, block);
    if (block->kind == STATEMENT_FOR)
        array_push(arena, &nest->loops, block);
}

static struct match start_match(const struct planner *planner, const struct edge *edge)
{
    struct match match = {
        {{statement_of(planner, edge, edge->source)}, {statement_of(planner, edge, edge->target)}}};
    const struct nest *source = &match.nests[SIDE_SOURCE], *target = &match.nests[SIDE_TARGET];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        add_blocks(planner->passing, &match.nests[side], match.nests[side].command->parent);
    while (match.common_loops < source->loops.count && match.common_loops < target->loops.count &&
           source->loops.items[match.common_loops] == target->loops.items[match.common_loops])
        match.common_loops++;
    return match;
}

/* Such a loop's trips are different threads, as ranks are, and not one after another. */
static bool holds_thread(const struct match *match, size_t depth)
{
    const struct nest *nest = &match->nests[SIDE_SOURCE];
    array_each(block, &nest->blocks)
        if ((*block)->kind == STATEMENT_THREAD && (*block)->line > nest->loops.items[depth]->line)
            return true;
    return false;
}

/* A loop over a list has no range to step along, so it serves only where the two share a trip. */
static void measure_distances(const struct planner *planner, struct match *match,
                              const run_pair_list *needed)
{
    bool is_one_trip = true;
    match->distances = arena_array(planner->passing, int64_t, match->common_loops);
    for (size_t depth = 0; depth < match->common_loops; depth++) {
        int64_t distance = planner->lookups == LOOKUPS_EVERYWHERE && !holds_thread(match, depth)
                               ? ANY_DISTANCE
                               : distance_in(match, depth, needed->items);
        array_each(pair, needed)
            distance = distance_in(match, depth, pair) == distance ? distance : ANY_DISTANCE;
        is_one_trip &= distance == 0;
        bool can_step = is_one_range(match->nests[SIDE_SOURCE].loops.items[depth]) &&
                        distance > -MOST_AMOUNT && distance < MOST_AMOUNT;
        match->distances[depth] = is_one_trip || can_step ? distance : ANY_DISTANCE;
    }
}

/* False where the sample is too large to search. */
static bool search_sample(struct planner *planner, struct match *match, uint32_t number)
{
    const struct point *sources = sync_point_at(planner, match->nests[SIDE_SOURCE].command),
                       *targets = sync_point_at(planner, match->nests[SIDE_TARGET].command);
    const visit_list *visits = planner->samples.items[number].visits,
                     *its = &visits[sources->statement->number],
                     *theirs = &visits[targets->statement->number];
    if (its->count * theirs->count > MOST_TRIED || match->pairs.count > MOST_KEPT)
        return false;
    for (uint32_t target = 0; target < theirs->count; target++) {
        for (uint32_t source = 0; source < its->count; source++) {
            struct run_pair pair = {
                number,
                {its->items[source].first, theirs->items[target].first},
                {sync_values_at(planner, sources, sources->first_run[number] + source),
                 sync_values_at(planner, targets, targets->first_run[number] + target)}};
            if (matches_pair(match, &pair))
                array_push(planner->passing, &match->pairs, pair);
        }
    }
    return true;
}

static void list_pairs(struct planner *planner, struct match *match, const run_pair_list *needed)
{
    size_t next = 0;
    for (uint32_t number = 0; number < planner->samples.count; number++) {
        bool is_searched = search_sample(planner, match, number);
        match->is_partial |= !is_searched;
        for (; next < needed->count && needed->items[next].sample == number; next++)
            if (!is_searched)
                array_push(planner->passing, &match->pairs, needed->items[next]);
    }
}

/* ---- Pairs that overlap, and yet need no wait */

static void add_relations(struct arena *arena, comparison_list *comparisons,
                          const struct expression *its, const struct expression *theirs)
{
    static const enum operator_kind kinds[] = {EXPRESSION_EQUAL, EXPRESSION_LESS,
                                               EXPRESSION_AT_MOST, EXPRESSION_UNEQUAL};
    for (size_t i = 0; its && theirs && i < COUNT_OF(kinds); i++)
        array_push(arena, comparisons,
                   (struct comparison){{SIDE_SOURCE, its}, kinds[i], {SIDE_TARGET, theirs}});
}

static const struct expression *trip_of(struct arena *arena, const struct nest *nest, size_t depth)
{
    struct expression *trip = arena_new(arena, struct expression);
    *trip =
        (struct expression){EXPRESSION_VARIABLE, .variable = nest->loops.items[depth]->variable};
    return trip;
}

/* A range may be empty; sums on one engine of an array commute; and threads take turns by version,
 * or else by trip. */
static comparison_list list_refinements(struct arena *arena, const struct match *match,
                                        const struct piece *pieces)
{
    const struct nest *source = &match->nests[SIDE_SOURCE], *target = &match->nests[SIDE_TARGET];
    const struct range *its = source->command->engine.subscripts[0],
                       *theirs = target->command->engine.subscripts[0];
    comparison_list refinements = compare_ends(arena, pieces);
    add_relations(arena, &refinements, its ? its->low : NULL, theirs ? theirs->low : NULL);
    if (!match->joins_threads)
        return refinements;
    add_relations(arena, &refinements, pieces[SIDE_SOURCE].region->version,
                  pieces[SIDE_TARGET].region->version);
    for (size_t one = 0; one < source->loops.count; one++)
        for (size_t other = 0; other < target->loops.count; other++)
            add_relations(arena, &refinements, trip_of(arena, source, one),
                          trip_of(arena, target, other));
    return refinements;
}

/* Adds a comparison if it rules out some pair that is not legal, and none that is needed. */
static void refine(struct planner *planner, struct match *match, const run_pair_list *needed,
                   const struct comparison *comparison)
{
    bool helps = false;
    array_each(pair, needed)
        if (!holds(comparison, pair))
            return;
    array_each(pair, &match->pairs)
        helps = helps || (!holds(comparison, pair) && !is_legal(planner, pair));
    if (!helps)
        return;
    size_t kept = 0;
    array_each(pair, &match->pairs)
        if (holds(comparison, pair))
            match->pairs.items[kept++] = *pair;
    match->pairs.count = kept;
    array_push(planner->passing, &match->comparisons, *comparison);
}

/* ---- The matches */

static bool complete(struct planner *planner, struct match *match, const struct piece *pieces,
                     const run_pair_list *needed)
{
    measure_distances(planner, match, needed);
    list_pairs(planner, match, needed);
    comparison_list refinements = list_refinements(planner->passing, match, pieces);
    array_each(comparison, &refinements)
        refine(planner, match, needed, comparison);
    array_each(pair, &match->pairs)
        if (!is_legal(planner, pair))
            return false;
    return true;
}

static struct run_pair pair_of(const struct planner *planner, const struct edge *edge)
{
    struct run_pair pair = {edge->sample, {edge->source, edge->target}};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        uint32_t op = pair.operations[side];
        int64_t *values = arena_array(planner->passing, int64_t, planner->program->variable_count);
        sync_restore_values(planner->program, &planner->samples.items[edge->sample],
                            statement_of(planner, edge, op)->scope,
                            operation_at(trace_of(planner, edge), op)->frame, values);
        pair.values[side] = values;
    }
    return pair;
}

static bool is_between_threads(const struct planner *planner, const struct run_pair *pair)
{
    const struct trace *trace = planner->samples.items[pair->sample].trace;
    return thread_at(trace, pair->operations[SIDE_SOURCE]) !=
           thread_at(trace, pair->operations[SIDE_TARGET]);
}

bool sync_find_matches(struct planner *planner, const edge_list *edges, match_list *matches)
{
    run_pair_list rest = {0};
    array_each(edge, edges)
        array_push(planner->passing, &rest, pair_of(planner, *edge));
    while (rest.count) {
        struct match match = start_match(planner, edges->items[0]);
        struct piece pieces[SIDE_COUNT];
        run_pair_list needed = {0}, others = {0};
        if (!find_pieces(planner, &match, rest.items, pieces))
            return false;
        match.joins_threads = is_between_threads(planner, rest.items);
        match.comparisons = compare_pieces(planner->passing, pieces);
        array_each(pair, &rest) {
            bool is_alike = is_between_threads(planner, pair) == match.joins_threads &&
                            pieces_conflict(planner, pieces, pair);
            array_push(planner->passing, is_alike ? &needed : &others, *pair);
        }
        if (!complete(planner, &match, pieces, &needed))
            return false;
        array_push(planner->passing, matches, match);
        rest = others;
    }
    return true;
}

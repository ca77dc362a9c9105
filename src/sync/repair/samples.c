/* The settings that a plan is learned from, and the larger ones that it is then tested on. */
#include "base/random.h"
#include "sync/repair/plan.h"

enum {
    LEAST_REACH = 4,
    MOST_REACH = 34,
    LANDMARK_LIMIT = 2048,
    MOST_LANDMARKS = 4,
    USUAL_MODULI = 8
};
enum { LONGEST_PERIOD = 60, LEAST_HORIZON = 16, MOST_NODES = 200 };
/* Guards differ most among the first few values of each count, so all their combinations come
 * first. */
enum { FIRST_VALUES = 16, FIRST_TO_LEARN = 128, FIRST_TO_TEST = 1200 };
enum { MOST_TO_LEARN = 600, MOST_TO_TEST = 200, MOST_EXTRA_OPERATIONS = 30000 };
/* A long guard can fit few samples by chance, so it is learned from this many times more. */
enum { TANGLED_GROWTH = 4 };

struct survey {
    struct arena *arena;
    struct sampling *sampling;
    value_list landmarks; /* constants beyond the reach, which a trip count should still pass */
    value_list factors;   /* of the horizon */
    bool is_thorough, in_condition;
    int64_t remainders, quotients; /* common multiples of their divisors */
};

static int64_t common_multiple(int64_t multiple, int64_t number)
{
    int64_t result = multiple;
    while (number > 0 && result <= LONGEST_PERIOD && result % number)
        result += multiple;
    return result <= LONGEST_PERIOD ? result : multiple;
}

/* The trips after which the program's pattern of accesses should repeat. */
static int64_t period_of(const struct survey *survey)
{
    int64_t period = survey->remainders * survey->quotients;
    return period < LONGEST_PERIOD ? period : LONGEST_PERIOD;
}

static void add_once(struct arena *arena, value_list *list, int64_t value)
{
    array_each(known, list)
        if (*known == value)
            return;
    array_push(arena, list, value);
}

/* Constants can combine, as in `t / 100 >= 50`, so the horizon is their product. */
static void widen_horizon(struct survey *survey, int64_t number)
{
    size_t known = survey->factors.count;
    int64_t *horizon = &survey->sampling->horizon;
    if (number < 2 || *horizon == MOST_AMOUNT)
        return;
    add_once(survey->arena, &survey->factors, number);
    if (survey->factors.count > known)
        *horizon = number > MOST_AMOUNT / *horizon ? MOST_AMOUNT : *horizon * number;
}

static void note_constants(const struct expression *expression, void *context)
{
    struct survey *survey = context;
    int64_t number = expression->number;
    widen_horizon(survey, number);
    if (expression->kind == EXPRESSION_NUMBER && number < MOST_REACH &&
        number + 1 > survey->sampling->reach)
        survey->sampling->reach = number + 1;
    bool divides =
        expression->kind == EXPRESSION_REMAINDER || expression->kind == EXPRESSION_DIVIDE;
    if (divides)
        number = expression->operands[1]->number;
    if (divides) {
        int64_t *multiple =
            expression->kind == EXPRESSION_DIVIDE ? &survey->quotients : &survey->remainders;
        *multiple = common_multiple(*multiple, number);
    }
    if ((divides || survey->in_condition) && number >= MOST_REACH && number < LANDMARK_LIMIT &&
        survey->landmarks.count < MOST_LANDMARKS)
        add_once(survey->arena, &survey->landmarks, number);
    if (divides && number > USUAL_MODULI && number < LANDMARK_LIMIT)
        add_once(survey->arena, &survey->sampling->moduli, number);
    for (size_t i = 0; i < COUNT_OF(expression->operands) && expression->operands[i]; i++)
        note_constants(expression->operands[i], context);
}

struct question {
    const struct variable *variable, *scope;
    bool answer;
};

/* Whether a bound is made of this parameter alone, and of small numbers. */
static bool is_own_bound(const struct expression *bound, const struct variable *parameter,
                         int *nodes)
{
    if (!bound || ++*nodes > MOST_NODES)
        return !bound;
    const struct statement *source = bound->variable ? bound->variable->definition : NULL;
    if (source && source->kind == STATEMENT_PARAM)
        return bound->variable == parameter;
    if (source)
        return is_own_bound(source->range ? source->range->high : source->value, parameter, nodes);
    bool is_own = bound->number <= LEAST_REACH;
    for (size_t i = 0; i < COUNT_OF(bound->operands); i++)
        is_own = is_own && is_own_bound(bound->operands[i], parameter, nodes);
    return is_own;
}

static bool follows_other_loop(const struct question *question, const struct expression *expression)
{
    for (const struct variable *trip = question->scope; trip; trip = trip->outer)
        if (trip->definition->kind == STATEMENT_FOR && sync_depends_on(expression, trip) &&
            !is_own_bound(trip->definition->range->high, question->variable, &(int){0}))
            return true;
    return false;
}

/* In `t % depth` it is a ring's; in `(t + 1) % n` it only wraps its own loop around. */
static void note_ring(const struct expression *expression, void *context)
{
    struct question *question = context;
    if (expression->kind == EXPRESSION_REMAINDER && !question->answer)
        question->answer = sync_depends_on(expression->operands[1], question->variable) &&
                           follows_other_loop(question, expression->operands[0]);
    for (size_t i = 0; i < COUNT_OF(expression->operands) && expression->operands[i]; i++)
        note_ring(expression->operands[i], context);
}

/* A ring's depth, or a number of engines, shapes the program though it may also bound a loop. */
static bool can_grow(const struct program *program, const struct parameter *parameter)
{
    struct question shapes = {parameter->variable};
    array_each(statement, &program->statements) {
        shapes.scope = (*statement)->scope;
        sync_each_expression(*statement, note_ring, &shapes);
        array_each(declarator, &(*statement)->declarators)
            shapes.answer |= declarator->symbol->kind == SYMBOL_ENGINE &&
                             sync_depends_on(declarator->sizes[0], parameter->variable);
    }
    array_each(value, &parameter->values)
        shapes.answer |= *value > MOST_AMOUNT || *value < -MOST_AMOUNT;
    return parameter->is_trip_count && !shapes.answer;
}

static void survey_program(struct survey *survey, const struct program *program,
                           int64_t least_reach)
{
    struct sampling *sampling = survey->sampling;
    sampling->horizon = LEAST_HORIZON;
    sampling->reach = least_reach < LEAST_REACH ? LEAST_REACH : least_reach;
    for (int64_t modulus = 2; modulus <= USUAL_MODULI || modulus <= least_reach; modulus++)
        array_push(survey->arena, &sampling->moduli, modulus);
    array_each(statement, &program->statements) {
        struct statement without_duration = **statement;
        if (without_duration.kind == STATEMENT_COMMAND)
            without_duration.value = NULL;
        survey->in_condition = without_duration.kind == STATEMENT_IF;
        if (without_duration.kind != STATEMENT_DECLARE)
            sync_each_expression(&without_duration, note_constants, survey);
        survey->in_condition = true; /* as a loop's start is, on its count */
        if (without_duration.kind == STATEMENT_FOR && without_duration.range->high)
            note_constants(without_duration.range->low, survey);
    }
    array_each(parameter, &program->parameters) {
        if (can_grow(program, parameter))
            continue;
        array_each(value, &parameter->values) {
            widen_horizon(survey, *value);
            if (*value >= MOST_REACH)
                continue;
            sampling->reach = *value < sampling->reach ? sampling->reach : *value + 1;
            survey->remainders = common_multiple(survey->remainders, *value);
        }
    }
    sampling->period = period_of(survey);
    if (period_of(survey) > sampling->reach && period_of(survey) < MOST_REACH)
        sampling->reach = period_of(survey);
}

/* A value that makes this many more trips than the least does; then one with a ragged last trip. */
static void add_trips(struct survey *survey, value_list *list, int64_t least, int64_t stride,
                      int64_t trips)
{
    array_push(survey->arena, list, least + trips * stride);
    if (stride > 1)
        array_push(survey->arena, list, least + trips * stride + (trips % 2 ? 1 : stride - 1));
}

/* Learning covers two periods beyond all that a guard can single out, and testing one more.
 * Returns the largest value to learn from. */
static int64_t extend(struct survey *survey, const struct parameter *parameter, int64_t stride,
                      value_list *learned, value_list *tested)
{
    int64_t least = sync_least_value(parameter), reach = survey->sampling->reach;
    int64_t top = 2 * reach + 2 * period_of(survey);
    least = least > 0 ? least : 0;
    for (int64_t trips = 0; trips <= top; trips++)
        add_trips(survey, learned, least, stride, trips);
    array_each(landmark, &survey->landmarks) {
        for (int64_t value = *landmark - 1; value <= *landmark + LEAST_REACH; value++)
            if (value > least)
                add_once(survey->arena, learned, value);
        top = 2 * *landmark / stride > top ? 2 * *landmark / stride : top;
    }
    array_each(value, &parameter->values)
        if (survey->is_thorough && (*value - least) / stride > top)
            top = (*value - least) / stride;
    top += reach + 1;
    add_trips(survey, learned, least, stride, top);
    add_trips(survey, tested, least, stride, 1);
    for (int64_t step = 1; step <= period_of(survey); step++)
        add_trips(survey, tested, least, stride, top + step);
    add_trips(survey, tested, least, stride, top + 3 * reach + period_of(survey));
    return array_last(learned);
}

static uint64_t hash_setting(const int64_t *setting, size_t width)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++)
        hash = hash_combine(hash, setting[i]);
    return hash;
}

/* Every combination where there are at most `most`, and otherwise that many at random. They are
 * shuffled, since only the first may be used. */
static void add_combinations(struct arena *arena, const value_list *values, size_t width,
                             size_t most, struct map *known, setting_list *settings)
{
    struct random random = {width};
    size_t total = 1, first = settings->count;
    for (size_t i = 0; i < width && total <= most; i++)
        total *= values[i].count;
    for (size_t number = 0; number < total && number < most; number++) {
        int64_t *setting = arena_array(arena, int64_t, width);
        for (size_t rest = number, i = 0; i < width; rest /= values[i++].count)
            setting[i] = values[i].items[total <= most ? rest % values[i].count
                                                       : random_below(&random, values[i].count)];
        if (map_get(known, hash_setting(setting, width)) == MAP_ABSENT)
            array_push(arena, settings, setting);
        map_put(known, hash_setting(setting, width), 0);
    }
    for (size_t at = first + 1; at < settings->count; at++) {
        size_t other = first + random_below(&random, at + 1 - first);
        const int64_t *moved = settings->items[at];
        settings->items[at] = settings->items[other];
        settings->items[other] = moved;
    }
}

static void require_settings(struct arena *arena, const setting_list *settings, size_t width,
                             struct map *known, struct sampling *sampling)
{
    array_each(setting, settings) {
        bool is_within = true;
        for (size_t i = 0; i < width && settings == &sampling->declared; i++)
            is_within &= !sampling->grows[i] || (*setting)[i] <= sampling->tops[i];
        if (is_within && map_get(known, hash_setting(*setting, width)) == MAP_ABSENT)
            array_push(arena, &sampling->to_learn, *setting);
        map_put(known, hash_setting(*setting, width), 0);
    }
    sampling->required_count = sampling->to_learn.count;
}

/* As many of each count's first values as make at most `most` combinations. */
static void add_first_combinations(struct arena *arena, const value_list *values, size_t width,
                                   const bool *grows, size_t most, struct map *known,
                                   setting_list *settings)
{
    value_list *first = arena_copy(arena, values, width, sizeof *values);
    for (size_t wanted = FIRST_VALUES; wanted > 1; wanted--) {
        size_t total = 1;
        for (size_t i = 0; i < width; i++) {
            first[i].count = grows[i] && first[i].count > wanted ? wanted : first[i].count;
            total *= total <= most ? first[i].count : 1;
        }
        if (total <= most) {
            add_combinations(arena, first, width, most, known, settings);
            return;
        }
    }
}

/* Each count at its largest with the others small, which shows the arrays that must grow with it.
 */
static void add_extremes(struct arena *arena, size_t width, struct map *known,
                         struct sampling *sampling)
{
    for (size_t extreme = 0; extreme < width; extreme++) {
        int64_t *setting =
            arena_copy(arena, array_last(&sampling->declared), width, sizeof *setting);
        for (size_t i = 0; i < width; i++)
            if (sampling->grows[i] && (i == extreme || setting[i] > sampling->tops[i]))
                setting[i] = sampling->tops[i];
        if (sampling->grows[extreme] && map_get(known, hash_setting(setting, width)) == MAP_ABSENT)
            array_push(arena, &sampling->to_learn, setting);
        map_put(known, hash_setting(setting, width), 0);
    }
}

bool sync_choose_samples(struct arena *arena, const struct program *program,
                         const struct curriculum *curriculum, struct sampling *sampling,
                         makespan_error *error)
{
    size_t width = program->parameters.count;
    struct survey survey = {arena, sampling, .is_thorough = curriculum->is_thorough,
                            .remainders = 2, .quotients = 1};
    struct map known = {arena};
    *sampling = (struct sampling){.grows = arena_array(arena, bool, width),
                                  .tops = arena_array(arena, int64_t, width)};
    if (!sync_list_settings(arena, program, &sampling->declared, error))
        return false;
    survey_program(&survey, program, curriculum->least_reach);
    value_list *learned = arena_array(arena, value_list, width),
               *tested = arena_array(arena, value_list, width);
    for (size_t i = 0; i < width; i++) {
        const struct parameter *parameter = &program->parameters.items[i];
        sampling->grows[i] = can_grow(program, parameter);
        if (sampling->grows[i]) {
            sampling->tops[i] =
                extend(&survey, parameter, sync_stride(program, i, array_last(&sampling->declared)),
                       &learned[i], &tested[i]);
            continue;
        }
        array_each(value, &parameter->values) {
            array_push(arena, &learned[i], *value);
            array_push(arena, &tested[i], *value);
        }
    }
    sampling->is_irregular = sync_is_irregular(program, sampling->grows);
    require_settings(arena, &sampling->declared, width, &known, sampling);
    require_settings(arena, &curriculum->failures, width, &known, sampling);
    add_extremes(arena, width, &known, sampling);
    size_t first_count =
        (size_t)FIRST_TO_LEARN * (curriculum->guards == GUARDS_TANGLED ? TANGLED_GROWTH : 1);
    add_first_combinations(arena, learned, width, sampling->grows, first_count, &known,
                           &sampling->to_learn);
    add_combinations(arena, learned, width, MOST_TO_LEARN, &known, &sampling->to_learn);
    known = (struct map){arena};
    array_each(setting, &sampling->declared)
        map_put(&known, hash_setting(*setting, width), 0);
    add_first_combinations(arena, learned, width, sampling->grows, FIRST_TO_TEST, &known,
                           &sampling->to_test);
    add_combinations(arena, tested, width, MOST_TO_TEST, &known, &sampling->to_test);
    add_combinations(arena, learned, width, MOST_TO_LEARN, &known, &sampling->to_test);
    return true;
}

/* ---- Expanding them */

static void name_engines(struct planner *planner, struct map *ids, struct sample *sample)
{
    sample->engine_ids = arena_array(planner->arena, uint32_t, sample->trace->engines.count);
    for (size_t engine = 0; engine < sample->trace->engines.count; engine++) {
        const char *name = sample->trace->engines.items[engine].name;
        if (map_get_name(ids, name) == MAP_ABSENT) {
            map_put_name(ids, name, planner->engine_names.count);
            array_push(planner->arena, &planner->engine_names, name);
        }
        sample->engine_ids[engine] = map_get_name(ids, name);
    }
}

static void order_commands(struct planner *planner, struct sample *sample)
{
    index_list turns = sync_find_turns(planner->arena, planner->meaning, sample->setting);
    sample->order = sync_order_commands(planner->arena, sample->trace, &turns);
    sample->ranks = arena_array(planner->arena, uint32_t, sample->trace->operations.count);
    for (uint32_t rank = 0; rank < sample->order.count; rank++)
        sample->ranks[sample->order.items[rank]] = rank;
}

void sync_expand_samples(struct planner *planner)
{
    const struct program *program = planner->program;
    const struct sampling *sampling = planner->sampling;
    struct map ids = {planner->arena};
    /* Fitting the ids takes many rounds over the samples. */
    size_t allowance = MOST_EXTRA_OPERATIONS / (planner->most_ids ? 3 : 1), spent = 0;
    allowance *= planner->guards == GUARDS_TANGLED ? TANGLED_GROWTH : 1;
    for (size_t number = 0; number < sampling->to_learn.count && spent <= allowance; number++) {
        struct sample sample = {
            sampling->to_learn.items[number],
            .visits = arena_array(planner->arena, visit_list, program->statements.count)};
        makespan_error ignored;
        /* A trip count that the program cannot run, as with a negative index, needs no plan. */
        sample.trace = sync_expand(planner->arena, program, sample.setting,
                                   (struct expansion_options){true, sample.visits}, &ignored);
        if (!sample.trace)
            continue;
        spent += sample.trace->operations.count;
        allowance += number < sampling->required_count ? 2 * sample.trace->operations.count : 0;
        for (size_t i = 0; i < program->parameters.count; i++)
            sample.is_extreme |= sampling->tops[i] && sample.setting[i] > sampling->tops[i] / 3 * 2;
        name_engines(planner, &ids, &sample);
        order_commands(planner, &sample);
        array_push(planner->arena, &planner->samples, sample);
    }
    planner->points = arena_array(planner->arena, struct point *, program->statements.count);
}

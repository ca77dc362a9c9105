/* Runs a program's loops and conditions under one setting, and issues what they reach. */
#include "sync/language/program.h"

#include "sync/trace/builder.h"

#include <inttypes.h>

enum { MOST_TRIPS = 16000000, MOST_STEPS = 100000000, MOST_THREADS = 1024 };
#define MOST_ROWS ((int64_t)INT32_MAX)
#define MOST_COLUMNS (INT64_MAX - 1)

/* What a symbol stands for in this setting. */
struct binding {
    const struct declarator *declarator; /* NULL until it is declared */
    uint32_t first;
    int64_t sizes[2];
};

struct expander {
    const struct program *program;
    struct expansion_options options;
    struct trace *trace;
    makespan_error *error;
    int64_t *values;
    struct binding *bindings;
    struct map threads;
    const struct statement *statement; /* the one being run */
    uint32_t thread, frame;
    int64_t steps;
    bool has_too_many_trips;
};

struct interval {
    int64_t low, high;
};

static bool run_block(struct expander *expander, const struct statement *statement);

static struct place place_at(const struct expander *expander, int column)
{
    return (struct place){expander->program->path, expander->statement->line, column};
}

/* Leaves `value` alone where there is no expression. */
static bool evaluate(struct expander *expander, const struct expression *expression, int64_t *value)
{
    const struct expression *fault = NULL;
    if (expression)
        *value = sync_evaluate(expression, expander->values, &fault);
    if (!fault)
        return true;
    bool divides = fault->kind == EXPRESSION_DIVIDE || fault->kind == EXPRESSION_REMAINDER;
    return fail_at(expander->error, place_at(expander, fault->column),
                   divides ? "division by zero, or overflow" : "the value overflows 64 bits");
}

static bool evaluate_range(struct expander *expander, const struct range *range,
                           struct interval *interval)
{
    if (!evaluate(expander, range->low, &interval->low))
        return false;
    if (range->high)
        return evaluate(expander, range->high, &interval->high);
    return !__builtin_add_overflow(interval->low, 1, &interval->high) ||
           fail_at(expander->error, place_at(expander, range->low->column), "this is too large");
}

/* ---- Declarations */

static bool create_elements(struct expander *expander, const struct symbol *symbol, int64_t size)
{
    struct trace *trace = expander->trace;
    struct object object = {symbol->name, NONE, symbol->object_kind,
                            symbol->object_kind != OBJECT_SEMAPHORE};
    if (!evaluate(expander, expander->statement->value, &object.count))
        return false;
    for (int64_t index = 0; index < size; index++) {
        const char *name = symbol->name;
        if (symbol->dimensions && symbol->kind == SYMBOL_ENGINE)
            name = arena_format(trace->arena, "%s[%" PRId64 "]", name, index);
        object.index = symbol->dimensions ? index : NONE;
        if (!(symbol->kind == SYMBOL_ENGINE
                  ? sync_add_engine(trace, name, expander->statement->engine_kind, expander->error)
                  : sync_add_object(trace, object, expander->error)))
            return false;
        if (symbol->kind == SYMBOL_ENGINE)
            array_last(&trace->engines).is_async = expander->statement->is_async;
    }
    return true;
}

static bool create(struct expander *expander, const struct symbol *symbol, struct binding *binding)
{
    struct trace *trace = expander->trace;
    if (symbol->kind != SYMBOL_BUFFER) {
        binding->first =
            symbol->kind == SYMBOL_ENGINE ? trace->engines.count : trace->objects.count;
        return create_elements(expander, symbol, binding->sizes[0]);
    }
    struct buffer buffer = {symbol->name, symbol->dimensions == 2 ? binding->sizes[0] : 0,
                            symbol->dimensions ? binding->sizes[symbol->dimensions - 1] : 0};
    binding->first = trace->buffers.count;
    sync_add_buffer(trace, buffer);
    return true;
}

static bool declare(struct expander *expander, const struct declarator *declarator)
{
    const struct symbol *symbol = declarator->symbol;
    struct binding wanted = {declarator, 0, {1, 1}}, *binding = &expander->bindings[symbol->number];
    struct place place = place_at(expander, declarator->column);
    for (int dimension = 0; dimension < symbol->dimensions; dimension++) {
        int64_t *size = &wanted.sizes[dimension];
        int64_t most = dimension + 1 < symbol->dimensions ? MOST_ROWS : MOST_COLUMNS;
        if (!evaluate(expander, declarator->sizes[dimension], size))
            return false;
        if (*size < 0 || *size > most)
            return fail_at(expander->error, place,
                           "the size of '%s' is %" PRId64 ", but must be from 0 to %" PRId64,
                           symbol->name, *size, most);
        if (symbol->kind == SYMBOL_BUFFER && expander->options.unbounded_buffers)
            *size = most;
    }
    if (!binding->declarator) {
        *binding = wanted;
        return create(expander, symbol, binding);
    }
    /* A declaration in a loop names the same thing on every trip. */
    return (binding->declarator == declarator && binding->sizes[0] == wanted.sizes[0] &&
            binding->sizes[1] == wanted.sizes[1]) ||
           fail_at(expander->error, place, "'%s' is already declared", symbol->name);
}

/* ---- References */

static const struct binding *binding_of(struct expander *expander, const struct reference *use)
{
    const struct binding *binding = &expander->bindings[use->symbol->number];
    if (binding->declarator)
        return binding;
    error_set(expander->error, MAKESPAN_BAD_INPUT, place_at(expander, use->column),
              "the declaration of '%s' was not reached", use->symbol->name);
    return NULL;
}

/* With no `range`, the whole dimension. */
static bool evaluate_subscript(struct expander *expander, const struct reference *use,
                               const struct range *range, int64_t size, struct interval *interval)
{
    *interval = (struct interval){0, size};
    if (range && !evaluate_range(expander, range, interval))
        return false;
    if (interval->low >= interval->high)
        *interval = (struct interval){0, 0};
    if (interval->low >= 0 && interval->high <= size)
        return true;
    return fail_at(expander->error, place_at(expander, use->column),
                   "index %" PRId64 " is out of range: the size of '%s' is %" PRId64,
                   interval->low < 0 ? interval->low : interval->high - 1, use->symbol->name, size);
}

static bool find_element(struct expander *expander, const struct reference *use, uint32_t *element)
{
    const struct binding *binding = binding_of(expander, use);
    struct interval interval;
    if (!binding ||
        !evaluate_subscript(expander, use, use->subscripts[0], binding->sizes[0], &interval))
        return false;
    *element = binding->first + interval.low;
    return interval.high - interval.low == 1 ||
           fail_at(expander->error, place_at(expander, use->column),
                   "'%s' is an array, so it needs an index", use->symbol->name);
}

static bool add_columns(struct expander *expander, const struct reference *use, int dimension,
                        int64_t size, struct access access)
{
    const struct range *range = use->subscripts[dimension];
    do {
        struct interval columns;
        if (!evaluate_subscript(expander, use, range, size, &columns))
            return false;
        access.low = columns.low;
        access.high = columns.high;
        if (!sync_add_access(expander->trace, access, expander->error))
            return false;
    } while (range && (range = range->next));
    return true;
}

static bool add_region(struct expander *expander, const struct region *region)
{
    const struct reference *use = &region->where;
    const struct binding *binding = binding_of(expander, use);
    struct access access = {.row_high = 1, .mode = region->mode, .has_version = region->version};
    if (!binding || !evaluate(expander, region->version, &access.version))
        return false;
    access.buffer = binding->first;
    if (use->symbol->dimensions < 2)
        return add_columns(expander, use, 0, binding->sizes[0], access);
    const struct range *range = use->subscripts[0];
    do {
        struct interval rows;
        if (!evaluate_subscript(expander, use, range, binding->sizes[0], &rows))
            return false;
        access.row_low = rows.low;
        access.row_high = rows.high;
        if (!add_columns(expander, use, 1, binding->sizes[1], access))
            return false;
    } while (range && (range = range->next));
    return true;
}

/* ---- Statements */

static bool issue(struct expander *expander, const struct statement *statement)
{
    static const enum verb verbs[] = {[STATEMENT_SIGNAL] = VERB_SIGNAL,
                                      [STATEMENT_BEGIN] = VERB_BEGIN,
                                      [STATEMENT_END] = VERB_END,
                                      [STATEMENT_WAIT] = VERB_WAIT,
                                      [STATEMENT_WAIT_GROUP] = VERB_WAIT_GROUP,
                                      [STATEMENT_DRAIN] = VERB_DRAIN,
                                      [STATEMENT_FENCE] = VERB_FENCE,
                                      [STATEMENT_COMMIT] = VERB_COMMIT};
    struct issuer by = {expander->thread, 0, statement->number, expander->frame};
    uint32_t target = NONE;
    int64_t amount = 1;
    if (!find_element(expander, &statement->engine, &by.engine) ||
        (statement->target.symbol && !find_element(expander, &statement->target, &target)) ||
        !evaluate(expander, statement->value, &amount))
        return false;
    if (is_synchronisation(statement))
        return sync_issue(expander->trace, by,
                          statement->is_exact ? VERB_WAIT_EQUAL : verbs[statement->kind], target,
                          amount, expander->error);
    array_each(region, &statement->regions)
        if (!add_region(expander, region))
            return false;
    return sync_issue_command(expander->trace, by, amount, target, expander->error);
}

/* The next trip to run, from `trip` on. */
static int64_t skip_trips(const struct abridgement *abridgement, struct interval trips,
                          int64_t trip)
{
    if (!abridgement || trips.low < -MOST_AMOUNT || trips.high > MOST_AMOUNT)
        return trip;
    int64_t landmark = trips.high;
    for (size_t i = 0; i < abridgement->count; i++)
        if (abridgement->trips[i] + abridgement->margin > trip && abridgement->trips[i] < landmark)
            landmark = abridgement->trips[i];
    int64_t distance = landmark - abridgement->margin - trip;
    if (trip < trips.low + abridgement->margin || distance <= 0)
        return trip;
    return trip + distance / abridgement->period * abridgement->period;
}

static bool run_trips(struct expander *expander, const struct statement *loop,
                      struct interval trips)
{
    struct trace *trace = expander->trace;
    size_t most_trips = expander->options.most_trips ? expander->options.most_trips : MOST_TRIPS;
    struct frame frame = {loop->variable->name, 0, loop->variable->slot, expander->frame};
    for (frame.value = trips.low; frame.value < trips.high; frame.value++) {
        expander->statement = loop;
        frame.value = skip_trips(expander->options.abridgement, trips, frame.value);
        expander->has_too_many_trips =
            (uint64_t)trips.high - (uint64_t)frame.value > most_trips - trace->frames.count;
        if (expander->has_too_many_trips)
            return fail(expander->error, "a setting's loops may make at most %s trips in all",
                        text_count(trace->arena, (int64_t)most_trips));
        expander->values[frame.variable] = frame.value;
        expander->frame = trace->frames.count;
        array_push(trace->arena, &trace->frames, frame);
        if (!run_block(expander, loop->body))
            return false;
        expander->frame = frame.parent;
    }
    return true;
}

static bool run_loop(struct expander *expander, const struct statement *loop)
{
    for (const struct range *range = loop->range; range; range = range->next) {
        struct interval trips;
        expander->statement = loop;
        if (!evaluate_range(expander, range, &trips) || !run_trips(expander, loop, trips))
            return false;
    }
    return true;
}

/* Blocks with one name and index continue one thread. */
static bool run_thread(struct expander *expander, const struct statement *statement)
{
    struct trace *trace = expander->trace;
    const char *name = statement->name;
    int64_t index = 0;
    if (!evaluate(expander, statement->value, &index))
        return false;
    if (statement->value)
        name = arena_format(trace->arena, "%s[%" PRId64 "]", name, index);
    if (map_get_name(&expander->threads, name) == MAP_ABSENT) {
        if (trace->threads.count == MOST_THREADS)
            return fail(expander->error, "a setting may have at most %d threads", MOST_THREADS);
        map_put_name(&expander->threads, name, trace->threads.count);
        sync_add_thread(trace, name);
    }
    expander->thread = map_get_name(&expander->threads, name);
    bool ran = run_block(expander, statement->body);
    expander->thread = 0;
    return ran;
}

static bool run_statement(struct expander *expander, const struct statement *statement)
{
    int64_t condition = 0;
    switch (statement->kind) {
    case STATEMENT_PARAM:
        return true;
    case STATEMENT_LET:
        return evaluate(expander, statement->value, &expander->values[statement->variable->slot]);
    case STATEMENT_DECLARE:
        array_each(declarator, &statement->declarators)
            if (!declare(expander, declarator))
                return false;
        return true;
    case STATEMENT_FOR:
        return run_loop(expander, statement);
    case STATEMENT_IF:
        return evaluate(expander, statement->value, &condition) &&
               run_block(expander, condition ? statement->body : statement->otherwise);
    case STATEMENT_THREAD:
        return run_thread(expander, statement);
    default:
        return issue(expander, statement);
    }
}

static bool run_block(struct expander *expander, const struct statement *statement)
{
    struct trace *trace = expander->trace;
    for (; statement; statement = statement->next) {
        expander->statement = statement;
        if (++expander->steps > MOST_STEPS)
            return fail(expander->error, "a setting may run at most %s statements",
                        text_count(trace->arena, MOST_STEPS));
        if (!run_statement(expander, statement))
            return false;
    }
    return true;
}

/* Adds the statement, the setting and the trip to an error. */
static void locate_error(const struct expander *expander, const int64_t *setting)
{
    makespan_error *error = expander->error, cause = *error;
    const struct trace *trace = expander->trace;
    struct text when = {trace->arena};
    text_add(&when, sync_setting_text(trace->arena, expander->program, setting, WHOLE_SETTING));
    sync_add_trips(&when, trace, expander->frame);
    struct place place = {expander->program->path, cause.line, cause.column};
    if (expander->statement)
        place = place_at(expander, cause.line ? cause.column : expander->statement->column);
    error_set(error, MAKESPAN_BAD_INPUT, place, "%s%s%s", cause.message,
              when.length ? ", with " : "", text_string(&when));
    error_hint(error, "%s", cause.hint);
    error_excerpt(error, expander->program->text);
}

struct trace *sync_expand(struct arena *arena, const struct program *program,
                          const int64_t *setting, struct expansion_options options,
                          makespan_error *error)
{
    struct expander expander = {program,
                                options,
                                sync_trace_create(arena),
                                error,
                                .values = arena_array(arena, int64_t, program->variable_count),
                                .bindings =
                                    arena_array(arena, struct binding, program->symbols.count),
                                .threads = {arena},
                                .frame = NONE};
    expander.trace->sites = program->sites.items;
    for (size_t i = 0; i < program->parameters.count; i++)
        expander.values[program->parameters.items[i].variable->slot] = setting[i];
    if (run_block(&expander, program->body)) {
        expander.statement = NULL;
        if (sync_trace_finish(expander.trace, error))
            return expander.trace;
    }
    if (options.is_too_large)
        *options.is_too_large = expander.has_too_many_trips || expander.steps > MOST_STEPS ||
                                expander.trace->objects.count == MOST_OBJECTS ||
                                expander.trace->operations.count == MOST_OPERATIONS;
    locate_error(&expander, setting);
    return NULL;
}

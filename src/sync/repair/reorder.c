/* Searches for the order of independent statements, within each block, that runs fastest.
 *
 * An order is scored by the sum, over the declared settings, of its time under ideal
 * synchronisation. Among equals the one nearest to the original wins.
 */
#include "sync/repair/reorder.h"

#include "base/control.h"
#include "graph/search.h"
#include "sync/affine/ordering.h"
#include "sync/check/shadow.h"
#include "sync/repair/intent.h"
#include "sync/repair/source.h"

#include <string.h>

enum { STREAMS = 4, WORK_BUDGET = 12000000, ROUND_WORK = 100000, LINE_WORK = 20 };
enum { TIE_RANGE = 1024, PATIENCE_PER_STATEMENT = 60, MOST_MOVES = 3 };

/* An order gives, for each statement, the statement that stands in its place. */
struct stream {
    uint32_t *order;
    int64_t cost, idle_steps;
};

struct reorderer {
    const struct program *program;
    const makespan_control *control;
    setting_list settings;
    index_list *turns;  /* in each of those */
    struct map fixed;   /* pairs of statements that keep their order */
    index_list movable; /* statements that may swap with the next */
    uint32_t *previous; /* in its block, or NONE */
    bool *is_pinned;  /* holds a declaration, or meets another thread; two such keep their order */
    bool *is_barrier; /* holds synchronisation that stays */
    struct stream streams[STREAMS];
};

static uint64_t pair_key(uint32_t one, uint32_t other)
{
    return one < other ? key_of_pair(one, other) : key_of_pair(other, one);
}

/* ---- What must keep its order */

static int depth_of(const struct statement *statement)
{
    return statement->parent ? 1 + depth_of(statement->parent) : 0;
}

/* Two commands constrain the statements around them that share one run of one block. Where that is
 * only on different trips, they do not. */
static void fix_pair(struct reorderer *reorderer, const struct statement *one,
                     const struct statement *other, isl_map *conflicts)
{
    for (int lead = depth_of(one) - depth_of(other); lead; lead += lead > 0 ? -1 : 1) {
        const struct statement **deeper = lead > 0 ? &one : &other;
        *deeper = (*deeper)->parent;
    }
    while (one->parent != other->parent) {
        one = one->parent;
        other = other->parent;
    }
    conflicts = isl_map_copy(conflicts);
    for (int loop = 0; loop < sync_loop_depth(one); loop++)
        conflicts = isl_map_equate(conflicts, isl_dim_in, loop, isl_dim_out, loop);
    if (!conflicts || isl_map_is_empty(conflicts) != isl_bool_true)
        map_put(&reorderer->fixed, pair_key(one->number, other->number), 0);
    isl_map_free(conflicts);
}

static void mark_outward(bool *marks, const struct statement *statement)
{
    for (; statement; statement = statement->parent)
        marks[statement->number] = true;
}

/* Sums conflict too, since their order is what is in question. False where the work ran out. */
static bool fix_conflicts(struct reorderer *reorderer, const struct model *model)
{
    const struct relation *accesses = model->accesses;
    struct relation plain = either(accesses[ACCESS_WRITE], accesses[ACCESS_ADD]);
    struct relation pairs =
        either(matching(plain, either(changes_of(model), accesses[ACCESS_READ])),
               matching(accesses[ACCESS_ATOMIC], accesses[ACCESS_READ]));
    struct relation crossing = without(pairs, matching(model->thread, model->thread));
    map_list all = sync_maps_of(pairs), shared = sync_maps_of(either(crossing, inverse(crossing)));
    array_each(map, &all)
        fix_pair(reorderer, sync_statement_at(model, *map, isl_dim_in),
                 sync_statement_at(model, *map, isl_dim_out), *map);
    array_each(map, &shared)
        mark_outward(reorderer->is_pinned, sync_statement_at(model, *map, isl_dim_in));
    array_each(one, &model->program->statements) {
        if ((*one)->kind != STATEMENT_COMMAND || model->statements[(*one)->number].domain)
            continue;
        array_each(other, &model->program->statements)
            if (sync_may_conflict(*one, *other))
                fix_pair(reorderer, *one, *other, NULL);
    }
    return !sync_solver_failed(model->solver);
}

static bool can_move(const struct reorderer *reorderer, const struct statement *statement)
{
    return !reorderer->is_barrier[statement->number] &&
           (statement->kind == STATEMENT_COMMAND || statement->kind == STATEMENT_FOR ||
            statement->kind == STATEMENT_IF);
}

static bool may_swap(const struct reorderer *reorderer, uint32_t one, uint32_t other)
{
    struct statement *const *statements = reorderer->program->statements.items;
    const struct statement *first = statements[one < other ? one : other];
    const struct statement *second = statements[one < other ? other : one];
    /* A let may rise above what does not use it, unless it would then hide another of its name. */
    if (second->kind == STATEMENT_LET)
        return can_move(reorderer, first) &&
               !sync_find_variable(second->scope, second->variable->name);
    return can_move(reorderer, first) && can_move(reorderer, second) &&
           !(reorderer->is_pinned[one] && reorderer->is_pinned[other]) &&
           map_get(&reorderer->fixed, pair_key(one, other)) == MAP_ABSENT;
}

static void survey(struct arena *arena, struct reorderer *reorderer)
{
    const struct program *program = reorderer->program;
    reorderer->previous = arena_array(arena, uint32_t, program->statements.count);
    memset(reorderer->previous, 0xFF, program->statements.count * sizeof *reorderer->previous);
    array_each(statement, &program->statements) {
        if ((*statement)->next)
            reorderer->previous[(*statement)->next->number] = (*statement)->number;
        if ((*statement)->target.symbol || (*statement)->kind == STATEMENT_DECLARE)
            mark_outward(reorderer->is_pinned, *statement);
        if (is_synchronisation(*statement))
            mark_outward(reorderer->is_barrier, *statement);
    }
    array_each(statement, &program->statements)
        if ((*statement)->next &&
            may_swap(reorderer, (*statement)->number, (*statement)->next->number))
            array_push(arena, &reorderer->movable, (*statement)->number);
}

/* ---- An order as text */

static void add_lines(struct text *text, const struct program *program, int *next, int end)
{
    for (; *next < end; ++*next) {
        text_add(text, program->lines[*next - 1]);
        text_add(text, "\n");
    }
}

static void add_block(struct text *text, const struct program *program, const uint32_t *order,
                      const struct statement *place, int *next)
{
    for (; place; place = place->next) {
        const struct statement *statement = program->statements.items[order[place->number]];
        int line = sync_first_line(program, statement);
        add_lines(text, program, next, sync_first_line(program, place));
        add_block(text, program, order, statement->body, &line);
        add_block(text, program, order, statement->otherwise, &line);
        add_lines(text, program, &line, statement->last_line + 1);
        *next = place->last_line + 1;
    }
}

static const char *text_in_order(struct arena *arena, const struct program *program,
                                 const uint32_t *order)
{
    struct text text = {arena};
    int next = 1;
    add_block(&text, program, order, program->body, &next);
    add_lines(&text, program, &next, program->line_count + 1);
    return text_string(&text);
}

/* ---- Scoring */

static int64_t later_of(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static int64_t ideal_time(struct arena *arena, const struct trace *trace, const index_list *turns,
                          int64_t *work)
{
    struct shadow *shadow = sync_shadow_create(arena, trace);
    int64_t *ends = arena_array(arena, int64_t, trace->operations.count);
    int64_t *free_at = arena_array(arena, int64_t, trace->engines.count), total = 0;
    index_list order = sync_order_commands(arena, trace, turns);
    array_each(command, &order) {
        const struct operation *op = operation_at(trace, *command);
        int64_t start = later_of(free_at[op->engine], op->gate == NONE ? 0 : ends[op->gate]);
        const index_list *conflicts = sync_shadow_record(shadow, *command, work);
        array_each(earlier, conflicts)
            start = later_of(start, ends[*earlier]);
        free_at[op->engine] = ends[*command] = start + op->amount;
        total = later_of(total, ends[*command]);
    }
    *work += trace->operations.count;
    return total;
}

static int64_t cost_of(const struct reorderer *reorderer, const uint32_t *order, int64_t *work)
{
    const int64_t most_time = INT64_MAX / TIE_RANGE / MOST_SETTINGS - 1;
    struct arena *arena = arena_create();
    makespan_error ignored;
    const struct program *program =
        sync_parse(arena, "", text_in_order(arena, reorderer->program, order), &ignored);
    int64_t total = program ? 0 : SEARCH_REJECTED, moved = 0;
    *work += (int64_t)LINE_WORK * reorderer->program->line_count;
    for (size_t i = 0; i < reorderer->settings.count && total != SEARCH_REJECTED; i++) {
        struct arena *passing = arena_create();
        const struct trace *trace = sync_expand(passing, program, reorderer->settings.items[i],
                                                (struct expansion_options){0}, &ignored);
        int64_t time = trace ? ideal_time(passing, trace, &reorderer->turns[i], work) : 0;
        total = trace && !control_cancelled(reorderer->control)
                    ? total + (time < most_time ? time : most_time)
                    : SEARCH_REJECTED;
        arena_destroy(passing);
    }
    for (uint32_t place = 0; place < reorderer->program->statements.count; place++)
        moved += order[place] != place && moved + 1 < TIE_RANGE;
    arena_destroy(arena);
    return total == SEARCH_REJECTED ? total : total * TIE_RANGE + moved;
}

/* ---- The search */

/* Slides one statement up or down its block, for as long as chance and its neighbours allow. */
static void slide(const struct reorderer *reorderer, uint32_t *order, struct random *random)
{
    uint32_t place = random_below(random, 2)
                         ? reorderer->movable.items[random_below(random, reorderer->movable.count)]
                         : random_below(random, reorderer->program->statements.count);
    bool goes_up = random_below(random, 2);
    do {
        const struct statement *next = reorderer->program->statements.items[place]->next;
        uint32_t other = goes_up ? reorderer->previous[place] : next ? next->number : NONE;
        if (other == NONE || !may_swap(reorderer, order[place], order[other]))
            return;
        uint32_t moving = order[place];
        order[place] = order[other];
        order[other] = moving;
        place = other;
    } while (random_below(random, 3));
}

static struct search_step step(void *user, size_t number, struct random *random)
{
    struct reorderer *reorderer = user;
    struct stream *stream = &reorderer->streams[number];
    size_t count = reorderer->program->statements.count;
    struct arena *arena = arena_create();
    uint32_t *order = arena_copy(arena, stream->order, count, sizeof *order);
    int64_t work = 1;
    for (int moves = 1 + (int)random_below(random, MOST_MOVES); moves > 0; moves--)
        slide(reorderer, order, random);
    bool is_new = memcmp(order, stream->order, count * sizeof *order) != 0;
    int64_t cost = is_new ? cost_of(reorderer, order, &work) : SEARCH_REJECTED;
    stream->idle_steps = cost < stream->cost ? 0 : stream->idle_steps + 1;
    if (cost <= stream->cost) {
        memcpy(stream->order, order, count * sizeof *order);
        stream->cost = cost;
    }
    arena_destroy(arena);
    return (struct search_step){stream->cost, work,
                                stream->idle_steps > PATIENCE_PER_STATEMENT * (int64_t)count};
}

static void list_commands(struct arena *arena, const struct program *program, const uint32_t *order,
                          const struct statement *place, index_list *labels)
{
    for (; place; place = place->next) {
        const struct statement *statement = program->statements.items[order[place->number]];
        uint32_t label = 0;
        for (uint32_t number = 0; number < statement->number; number++)
            label += program->statements.items[number]->kind == STATEMENT_COMMAND;
        if (statement->kind == STATEMENT_COMMAND)
            array_push(arena, labels, label);
        list_commands(arena, program, order, statement->body, labels);
        list_commands(arena, program, order, statement->otherwise, labels);
    }
}

const char *sync_reorder(struct arena *arena, const struct model *model,
                         const struct program *synchronised, const makespan_sync_options *options,
                         index_list *labels)
{
    const struct program *program = model->program;
    size_t count = program->statements.count;
    struct reorderer reorderer = {program, options->control, .fixed = {arena},
                                  .is_pinned = arena_array(arena, bool, count),
                                  .is_barrier = arena_array(arena, bool, count)};
    makespan_error ignored;
    if (!fix_conflicts(&reorderer, model))
        return program->text;
    survey(arena, &reorderer);
    if (!reorderer.movable.count ||
        !sync_list_settings(arena, program, &reorderer.settings, &ignored))
        return program->text;
    reorderer.turns = arena_array(arena, index_list, reorderer.settings.count);
    for (size_t i = 0; i < reorderer.settings.count && !control_cancelled(options->control); i++)
        reorderer.turns[i] = sync_find_turns(arena, synchronised, reorderer.settings.items[i]);
    uint32_t *original = arena_array(arena, uint32_t, count);
    for (uint32_t place = 0; place < count; place++)
        original[place] = place;
    int64_t work = 0, cost = cost_of(&reorderer, original, &work);
    for (int i = 0; i < STREAMS; i++)
        reorderer.streams[i] =
            (struct stream){arena_copy(arena, original, count, sizeof *original), cost};
    struct search_result result = search_run(&(struct search_plan){
        STREAMS, &reorderer, step, .work_budget = WORK_BUDGET, .round_work = ROUND_WORK,
        .effort = options->effort, .control = options->control});
    list_commands(arena, program, reorderer.streams[result.stream].order, program->body, labels);
    return text_in_order(arena, program, reorderer.streams[result.stream].order);
}

/* Writes the loops and conditions in which one command of a match finds the other's runs. */
#include "sync/language/phrases.h"
#include "sync/repair/matches.h"

struct seeker {
    struct arena *arena;
    const struct match *match;
    enum side own;
    struct viewpoint views[SIDE_COUNT]; /* of each command's expressions, from the own command */
    const char **names;                 /* for the partner's loop variables */
    struct map taken, known;            /* names of new loops; conditions that hold already */
    struct text blocks;
    bool is_in_condition, is_speechless;
};

static const struct nest *partner_of(const struct seeker *seeker)
{
    return &seeker->match->nests[!seeker->own];
}

static const char *say(struct seeker *seeker, enum side side, const struct expression *expression)
{
    const char *text = sync_phrase(seeker->views[side], expression);
    seeker->is_speechless |= !text;
    return text ? text : "0";
}

static const char *say_trip(struct seeker *seeker, enum side side, const struct statement *loop)
{
    return say(seeker, side, &(struct expression){EXPRESSION_VARIABLE, .variable = loop->variable});
}

/* "t >= 1", and not "t - 1 >= 0". */
static const char *compared(const struct seeker *seeker, const char *left, enum operator_kind kind,
                            const char *right)
{
    struct arena *arena = seeker->arena;
    int64_t its = sync_offset_of(left), theirs = sync_offset_of(right),
            shared = its < theirs ? its : theirs;
    return arena_format(arena, "%s %s %s",
                        sync_operand(arena, sync_plus(arena, left, -shared), EXPRESSION_ADD),
                        sync_operators[kind].text,
                        sync_operand(arena, sync_plus(arena, right, -shared), EXPRESSION_ADD));
}

/* ---- Conditions */

static void require(struct seeker *seeker, const char *condition)
{
    if (map_get_name(&seeker->known, condition) != MAP_ABSENT)
        return;
    map_put_name(&seeker->known, condition, 0);
    text_format(&seeker->blocks, "%s%s", seeker->is_in_condition ? " && " : "\nif ",
                sync_operand(seeker->arena, condition, EXPRESSION_AND));
    seeker->is_in_condition = true;
}

/* What must hold for a command to be reached through an `if`. NULL where it cannot be said. */
static const char *branch_of(const struct seeker *seeker, enum side side,
                             const struct statement *block)
{
    bool is_otherwise =
        block->otherwise && seeker->match->nests[side].command->line > block->else_line;
    return sync_phrase(seeker->views[side],
                       is_otherwise ? sync_deny(seeker->arena, block->value) : block->value);
}

static void require_comparison(struct seeker *seeker, const struct comparison *comparison)
{
    const char *left = say(seeker, comparison->left.side, comparison->left.expression),
               *right = say(seeker, comparison->right.side, comparison->right.expression);
    if (comparison->kind != EXPRESSION_EQUAL || !text_equal(left, right))
        require(seeker, compared(seeker, left, comparison->kind, right));
}

/* The order of two runs where the loops above `depth` are at one trip: "1" if the source comes
 * first, "0" if not, or else a condition. */
static const char *order_from(struct seeker *seeker, size_t depth)
{
    const struct match *match = seeker->match;
    const struct nest *nests = match->nests;
    if (depth == match->common_loops)
        return nests[SIDE_SOURCE].command->number < nests[SIDE_TARGET].command->number ? "1" : "0";
    int64_t distance = match->distances[depth];
    if (distance != ANY_DISTANCE)
        return distance == 0 ? order_from(seeker, depth + 1) : distance > 0 ? "1" : "0";
    const struct statement *loop = nests[SIDE_SOURCE].loops.items[depth];
    const char *rest = order_from(seeker, depth + 1), *trips[SIDE_COUNT];
    int direction = sync_direction_of(loop);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        trips[direction < 0 ? !side : side] =
            direction ? say_trip(seeker, side, loop)
                      : say(seeker, side, sync_position_in(seeker->arena, loop));
    const char *first = compared(
        seeker, trips[0], text_equal(rest, "1") ? EXPRESSION_AT_MOST : EXPRESSION_LESS, trips[1]);
    if (text_equal(rest, "0") || text_equal(rest, "1"))
        return first;
    return arena_format(seeker->arena, "%s || (%s && %s)", first,
                        compared(seeker, trips[0], EXPRESSION_EQUAL, trips[1]),
                        sync_operand(seeker->arena, rest, EXPRESSION_AND));
}

/* ---- The partner's loops */

static void open_loop(struct seeker *seeker, const struct statement *loop)
{
    const char *name = loop->variable->name;
    while (sync_find_variable(seeker->views[seeker->own].scope, name) ||
           map_get_name(&seeker->taken, name) != MAP_ABSENT)
        name = arena_format(seeker->arena, "other_%s", name);
    map_put_name(&seeker->taken, name, 0);
    text_format(&seeker->blocks, "\nfor %s in ", name);
    for (const struct range *range = loop->range; range; range = range->next)
        text_format(&seeker->blocks, "%s%s%s%s", say(seeker, !seeker->own, range->low),
                    range->high ? ".." : "",
                    range->high ? say(seeker, !seeker->own, range->high) : "",
                    range->next ? ", " : "");
    seeker->names[loop->variable->slot] = name;
    seeker->is_in_condition = false;
}

/* Goes straight to one trip of a loop, which is held against the ends that it may be beyond. */
static void enter_trip(struct seeker *seeker, const struct statement *loop, const char *trip,
                       bool may_be_early, bool may_be_late)
{
    const struct range *range = loop->range;
    if (may_be_early)
        require(seeker,
                compared(seeker, trip, EXPRESSION_AT_LEAST, say(seeker, !seeker->own, range->low)));
    if (may_be_late)
        require(seeker,
                compared(seeker, trip, EXPRESSION_LESS, say(seeker, !seeker->own, range->high)));
    seeker->names[loop->variable->slot] = trip;
}

static bool is_same_for_both(struct seeker *seeker, const struct expression *expression)
{
    return text_equal(say(seeker, SIDE_SOURCE, expression), say(seeker, SIDE_TARGET, expression));
}

/* A loop around both commands, where their trips are a fixed distance apart. */
static void step_along(struct seeker *seeker, const struct statement *loop, int64_t distance)
{
    int64_t step = seeker->own == SIDE_SOURCE ? distance : -distance;
    if (!is_one_range(loop))
        return;
    bool may_be_early = step < 0 || !is_same_for_both(seeker, loop->range->low),
         may_be_late = step > 0 || !is_same_for_both(seeker, loop->range->high);
    if (may_be_early || may_be_late)
        enter_trip(seeker, loop,
                   sync_plus(seeker->arena, say_trip(seeker, seeker->own, loop), step),
                   may_be_early, may_be_late);
}

/* Where the partner's subscript is its trip plus a constant, the own subscript tells the trip. */
static bool solve_for(struct seeker *seeker, const struct statement *loop,
                      const struct comparison *comparison)
{
    bool is_left = comparison->left.side == seeker->own;
    const struct expression *own = (is_left ? comparison->left : comparison->right).expression,
                            *other = (is_left ? comparison->right : comparison->left).expression;
    int64_t offset = 0;
    if ((other->kind == EXPRESSION_ADD || other->kind == EXPRESSION_SUBTRACT) &&
        other->operands[1]->kind == EXPRESSION_NUMBER && other->operands[1]->number < MOST_AMOUNT) {
        offset = (other->kind == EXPRESSION_ADD ? -1 : 1) * other->operands[1]->number;
        other = other->operands[0];
    }
    if (comparison->kind != EXPRESSION_EQUAL || other->variable != loop->variable ||
        !is_one_range(loop))
        return false;
    /* No subscript is negative, but what threads compare may be. */
    const struct expression *low = loop->range->low;
    bool may_be_early =
        seeker->match->joins_threads || low->kind != EXPRESSION_NUMBER || low->number > offset;
    enter_trip(seeker, loop, sync_plus(seeker->arena, say(seeker, seeker->own, own), offset),
               may_be_early, true);
    return true;
}

static void enter_loop(struct seeker *seeker, const struct statement *loop, size_t depth)
{
    const struct match *match = seeker->match;
    if (depth < match->common_loops && match->distances[depth] != ANY_DISTANCE) {
        step_along(seeker, loop, match->distances[depth]);
        return;
    }
    array_each(comparison, &match->comparisons)
        if (solve_for(seeker, loop, comparison))
            return;
    open_loop(seeker, loop);
}

static void enter_partner(struct seeker *seeker)
{
    size_t depth = 0;
    array_each(block, &seeker->match->nests[seeker->own].blocks) {
        const char *holds =
            (*block)->kind == STATEMENT_IF ? branch_of(seeker, seeker->own, *block) : NULL;
        if (holds)
            map_put_name(&seeker->known, holds, 0);
    }
    array_each(block, &partner_of(seeker)->blocks) {
        if ((*block)->kind == STATEMENT_FOR)
            enter_loop(seeker, *block, depth++);
        if ((*block)->kind != STATEMENT_IF)
            continue;
        const char *condition = branch_of(seeker, !seeker->own, *block);
        seeker->is_speechless |= !condition;
        require(seeker, condition ? condition : "0");
    }
}

/* ---- The line */

static const char *say_index(struct seeker *seeker, const digit_list *digits)
{
    const char *index = NULL;
    array_each(digit, digits) {
        const char *position = say(seeker, digit->position.side, digit->position.expression);
        index = !index ? position
                       : arena_format(seeker->arena, "%s * %s + %s",
                                      sync_operand(seeker->arena, index, EXPRESSION_MULTIPLY),
                                      sync_operand(seeker->arena, digit->size.text, EXPRESSION_NOT),
                                      sync_operand(seeker->arena, position, EXPRESSION_ADD));
    }
    return index;
}

bool sync_write_lookup(const struct planner *planner, const struct match *match,
                       const digit_list *digits, bool seeks, struct port *port)
{
    struct arena *arena = planner->passing;
    size_t variables = planner->program->variable_count;
    struct seeker seeker = {arena,
                            match,
                            port->role == ROLE_WAIT ? SIDE_TARGET : SIDE_SOURCE,
                            .names = arena_array(arena, const char *, variables),
                            .taken = {arena},
                            .known = {arena},
                            .blocks = {arena}};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        seeker.views[side] = (struct viewpoint){
            arena, port->command->scope,
            .names =
                side == seeker.own ? arena_array(arena, const char *, variables) : seeker.names};
    if (seeks) {
        enter_partner(&seeker);
        const char *order = match->joins_threads ? "1" : order_from(&seeker, 0);
        if (!text_equal(order, "1"))
            require(&seeker, order);
        array_each(comparison, &match->comparisons)
            require_comparison(&seeker, comparison);
    }
    struct term index = {say_index(&seeker, digits)};
    port->index = arena_copy(arena, &index, 1, sizeof index);
    port->lookup = text_string(&seeker.blocks);
    return !seeker.is_speechless;
}

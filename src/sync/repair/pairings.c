/* Makes a channel of a match, with a flag for each pair of runs.
 *
 * A flag's index has a digit for each loop around either command, less those that the rest imply.
 * An event may have many waiters or none, so it has the source's digits and is always signalled.
 */
#include "base/random.h"
#include "sync/language/phrases.h"
#include "sync/repair/matches.h"

/* ---- Digits */

static bool measure_digit(struct planner *planner, const struct match *match, struct digit *digit)
{
    const struct statement *command = match->nests[digit->position.side].command;
    const struct point *point = sync_point_at(planner, command);
    struct term term = {.expression = digit->position.expression};
    int64_t *needed = arena_array(planner->passing, int64_t, planner->samples.count);
    for (size_t sample = 0; sample < planner->samples.count; sample++) {
        for (size_t run = 0; run < planner->samples.items[sample].visits[command->number].count;
             run++) {
            int64_t position;
            if (!sync_term_value(planner, point, &term, point->first_run[sample] + run,
                                 &position) ||
                position >= MOST_OBJECTS)
                return false;
            needed[sample] = position < needed[sample] ? needed[sample] : position + 1;
        }
    }
    return sync_choose_size(planner, needed, sync_can_run_away(planner, term.expression),
                            &digit->size);
}

/* The same for two pairs just where they share a flag. `skipped` is a digit to do without. */
static uint64_t key_of_slot(const digit_list *digits, size_t skipped, const struct run_pair *pair)
{
    uint64_t key = hash_combine(0, pair->sample);
    for (size_t at = 0; at < digits->count; at++)
        key = at == skipped ? key : hash_combine(key, value_of(pair, digits->items[at].position));
    return key;
}

static bool is_implied(const struct match *match, const digit_list *digits, size_t digit)
{
    struct arena *arena = arena_create();
    struct map keys = {arena};
    for (size_t at = 0; at < match->pairs.count && keys.count == at; at++)
        map_put(&keys, key_of_slot(digits, digit, &match->pairs.items[at]), 0);
    bool are_apart = keys.count == match->pairs.count;
    arena_destroy(arena);
    return are_apart;
}

static void drop_implied(const struct match *match, enum side side, digit_list *digits)
{
    for (size_t at = digits->count; at-- > 0;) {
        if (digits->items[at].position.side != side || !is_implied(match, digits, at))
            continue;
        digits->count--;
        memmove(&digits->items[at], &digits->items[at + 1],
                (digits->count - at) * sizeof *digits->items);
    }
}

static bool choose_digits(struct planner *planner, const struct match *match, bool is_event,
                          digit_list *chosen)
{
    digit_list digits = {0};
    for (enum side side = 0; side < (is_event ? SIDE_TARGET : SIDE_COUNT); side++)
        array_each(loop, &match->nests[side].loops)
            array_push(planner->passing, &digits,
                       (struct digit){{side, sync_position_in(planner->passing, *loop)}});
    for (enum side side = 0;
         side < SIDE_COUNT && !is_event && planner->lookups != LOOKUPS_EVERYWHERE; side++)
        drop_implied(match, side, &digits);
    array_each(digit, &digits) {
        if (!measure_digit(planner, match, digit))
            return false;
        if (digit->size.text)
            array_push(planner->passing, chosen, *digit);
    }
    return true;
}

static struct size product_of(struct arena *arena, const digit_list *digits)
{
    struct size size = {0};
    array_each(digit, digits) {
        size.grows |= digit->size.grows;
        size.text = !size.text
                        ? digit->size.text
                        : arena_format(arena, "%s * %s",
                                       sync_operand(arena, size.text, EXPRESSION_MULTIPLY),
                                       sync_operand(arena, digit->size.text, EXPRESSION_NOT));
    }
    return size;
}

/* ---- The channel */

/* Its slots are numbered as they come, which is enough to count them. */
static void add_edges(struct planner *planner, const struct match *match, const digit_list *digits,
                      struct channel *channel)
{
    struct edge *edges = arena_array(planner->passing, struct edge, match->pairs.count);
    struct map slots = {planner->passing};
    channel->slots = arena_array(planner->passing, int64_t, match->pairs.count);
    for (size_t at = 0; at < match->pairs.count; at++) {
        const struct run_pair *pair = &match->pairs.items[at];
        const struct sample *sample = &planner->samples.items[pair->sample];
        uint32_t source = pair->operations[SIDE_SOURCE], target = pair->operations[SIDE_TARGET];
        const struct operation *op = operation_at(sample->trace, source);
        uint64_t key = key_of_slot(digits, SIZE_MAX, pair);
        if (!finishes_in_order(engine_of(sample->trace, op)))
            channel->kind = EDGE_SCOPED;
        edges[at] = (struct edge){channel->kind,
                                  pair->sample,
                                  source,
                                  source,
                                  target,
                                  sample->engine_ids[op->engine],
                                  sample->engine_ids[operation_at(sample->trace, target)->engine]};
        array_push(planner->passing, &channel->edges, &edges[at]);
        channel->slots[at] = map_get_or(&slots, key, slots.count);
        map_put(&slots, key, channel->slots[at]);
    }
}

static struct channel *make_channel(struct planner *planner, const struct match *match)
{
    struct channel *channel = arena_new(planner->passing, struct channel);
    bool is_event = planner->primitive == OBJECT_EVENT && !match->joins_threads;
    digit_list digits = {0};
    if (!choose_digits(planner, match, is_event, &digits))
        return NULL;
    *channel = (struct channel){
        EDGE_PLAIN,
        planner->primitive == OBJECT_EVENT && !is_event ? OBJECT_FLAG : planner->primitive,
        .is_solved = true, .is_lookup = true, .size = product_of(planner->passing, &digits)};
    channel->size.grows |= match->is_partial && digits.count; /* its flags cannot be counted */
    add_edges(planner, match, &digits, channel);
    for (enum role role = channel->kind == EDGE_SCOPED ? ROLE_BEGIN : ROLE_SIGNAL;
         role < ROLE_COUNT; role++) {
        const struct statement *command =
            match->nests[role == ROLE_WAIT ? SIDE_TARGET : SIDE_SOURCE].command;
        struct port port = {role, command, command, channel->kind == EDGE_SCOPED};
        array_push(planner->passing, &port.edges, 0);
        if (!sync_write_lookup(planner, match, &digits, role == ROLE_WAIT || !is_event, &port))
            return NULL;
        array_push(planner->passing, &channel->ports, port);
    }
    return channel;
}

bool sync_look_up(struct planner *planner, const edge_list *edges, channel_list *channels)
{
    match_list matches = {0};
    size_t before = channels->count;
    if (!sync_find_matches(planner, edges, &matches))
        return false;
    array_each(match, &matches) {
        struct channel *channel = make_channel(planner, match);
        if (!channel) {
            channels->count = before;
            return false;
        }
        array_push(planner->passing, channels, channel);
    }
    return true;
}

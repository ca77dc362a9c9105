/* Gives each edge a slot, such that no two that share one can be in flight together.
 *
 * That is array contraction, by Lefebvre and Feautrier's successive moduli. An edge is named by a
 * list of coordinates. Each in turn is taken modulo one more than the greatest distance between two
 * edges that interfere and agree in all before it. Three lists are tried: the element in conflict,
 * the source's loops, and the target's.
 *
 * A set of edges has many pieces, and each product with it multiplies them. So functions of an edge
 * are defined on all pairs of its statements, and cut down to the edges once, at the end.
 */
#include "sync/repair/channels.h"

#include "sync/affine/count.h"
#include "sync/language/phrases.h"

#include <inttypes.h>
#include <string.h>

/* What a line, and priming a ring, cost the reader, in letters of text. */
enum { LINE_COST = 20, PRIMING_COST = 70 };
enum { MOST_UNUSED_SLOTS = 8, MOST_NEIGHBOURS = 3 };

typedef ARRAY(struct relation) key_list;

static struct relation source_of(struct relation edges)
{
    return first_of(universe_of(edges));
}

static struct relation target_of(struct relation edges)
{
    return second_of(universe_of(edges));
}

/* ---- Interference */

/* The edges [a -> b] -> [c -> d] where c may signal before b's wait has passed. */
static struct relation interference(const struct router *router, const struct channel *channel,
                                    struct relation some, struct relation others)
{
    const struct model *model = router->model;
    const struct waits *waits = &router->waits;
    struct relation a = source_of(some), b = target_of(some), c = source_of(others),
                    d = target_of(others);
    struct relation time = model->issue_order, pairs = less(compose(a, time), compose(c, time)),
                    follows;
    if (channel->primitive == OBJECT_EVENT) {
        follows = without(matching(compose(b, model->thread), compose(c, model->thread)),
                          inverse(less(compose(c, time), compose(b, time))));
    } else {
        pairs = either(pairs, both(matching(a, c), less(compose(b, time), compose(d, time))));
        follows = matching(compose(b, into(from(range_of(b), waits->begun), range_of(c))), c);
        if (channel->primitive == OBJECT_SEMAPHORE) {
            struct relation in_turn =
                                matching(compose(b, into(waits->queue_order, range_of(d))), d),
                            scoped = wrapped(waits->scoped);
            follows = either(
                follows, without(without(in_turn, from(scoped, in_turn)), into(in_turn, scoped)));
        }
        if (channel->from->dimensions)
            follows = both(follows, matching(compose(a, model->engine), compose(c, model->engine)));
        if (channel->to->dimensions)
            follows = both(follows, matching(compose(b, model->engine), compose(d, model->engine)));
    }
    return into(without(from(wrapped(some), pairs), follows), wrapped(others));
}

/* ---- Coordinates */

static struct relation coordinate_of(struct relation function, int position)
{
    struct relation result = nothing(function.solver);
    map_list maps = sync_maps_of(function);
    array_each(map, &maps) {
        isl_map *one = isl_map_reset_tuple_id(isl_map_copy(*map), isl_dim_out);
        one = isl_map_project_out(one, isl_dim_out, position + 1,
                                  isl_map_dim(*map, isl_dim_out) - position - 1);
        result = either(result, sync_own_map(function.solver,
                                             isl_map_project_out(one, isl_dim_out, 0, position)));
    }
    return result;
}

static void add_coordinates(key_list *key, struct relation function, int count)
{
    for (int position = 0; position < count; position++)
        array_push(function.solver->arena, key, coordinate_of(function, position));
}

static key_list key_of_engines(const struct router *router, const struct channel *channel)
{
    key_list key = {0};
    add_coordinates(&key, compose(source_of(channel->edges), router->model->engine),
                    channel->from->dimensions);
    add_coordinates(&key, compose(target_of(channel->edges), router->model->engine),
                    channel->primitive == OBJECT_EVENT ? 0 : channel->to->dimensions);
    return key;
}

/* The greatest difference in a value between two that clash; INT64_MAX where there is none. Nothing
 * else is asked of the differences, so they are not worth simplifying. */
static int64_t greatest_distance(struct relation clashes, struct relation value)
{
    isl_union_map *values = isl_union_map_apply_domain(
        isl_union_map_apply_range(isl_union_map_copy(clashes.map), isl_union_map_copy(value.map)),
        isl_union_map_copy(value.map));
    int64_t least, most;
    if (!sync_bounds(sync_own(value.solver, isl_union_map_deltas_map(values)), &least, &most))
        return INT64_MAX;
    return -least > most ? -least : most;
}

/* Small and not negative, and still different for values that are at most `distance` apart. */
static struct relation contracted(struct relation edges, struct relation value, int64_t distance)
{
    struct relation taken = from(wrapped(edges), value);
    int64_t least, most;
    bool is_bounded = sync_bounds(taken, &least, &most);
    if (distance < INT64_MAX && (!is_bounded || most - least > distance))
        return compose(value,
                       sync_relation(value.solver, "{ [v] -> [v mod %" PRId64 "] }", distance + 1));
    if (is_bounded ? least >= 0 && least <= MOST_UNUSED_SLOTS : is_empty(where(taken, "v < 0")))
        return value;
    struct relation zero = sync_constant(value, 0);
    struct relation lowest = sync_optimum(compose(inverse(zero), taken), false);
    return calculate("a - b", value,
                     is_bounded ? sync_constant(value, least) : compose(zero, lowest));
}

/* Sets the slots, their extents and the ids. Returns the pairs that the key does not tell apart. */
static struct relation contract(struct router *router, struct channel *channel, const key_list *key,
                                size_t engines, struct relation clashes)
{
    struct solver *solver = router->model->solver;
    channel->slots = compose(sync_constant(source_of(channel->edges), 0),
                             sync_relation(solver, "{ [0] -> [] }"));
    channel->extents = (extent_list){0};
    channel->engine_coordinates = 0;
    channel->ids = 1;
    for (size_t at = 0; at < key->count && !is_empty(clashes); at++) {
        struct relation value = key->items[at];
        int64_t distance = greatest_distance(clashes, value);
        if (!distance)
            continue;
        struct relation coordinate =
            at < engines ? value : contracted(channel->edges, value, distance);
        int64_t least, most;
        most = sync_bounds(from(wrapped(channel->edges), coordinate), &least, &most) &&
                       most < MOST_OBJECTS
                   ? most + 1
                   : MOST_OBJECTS;
        channel->ids *=
            at < engines || channel->ids > (int64_t)MOST_OBJECTS * MOST_OBJECTS ? 1 : most;
        channel->engine_coordinates += at < engines;
        channel->slots = sync_combine(channel->slots, coordinate, isl_union_map_flat_range_product);
        array_push(solver->arena, &channel->extents, NULL);
        clashes = both(clashes, matching(value, value));
    }
    channel->slots = from(wrapped(channel->edges), channel->slots);
    return clashes;
}

/* ---- Lines */

static void write_ports(struct router *router, struct channel *channel,
                        const struct relation *slots_by_role)
{
    struct arena *arena = router->model->solver->arena;
    channel->extents.items = arena_array(arena, const struct expression *, channel->extents.count);
    for (size_t at = 0; at < channel->extents.count; at++)
        channel->extents.items[at] =
            sync_write_extent(router->writer, coordinate_of(channel->slots, (int)at));
    for (int role = 0; role < ROLE_COUNT; role++) {
        map_list maps = sync_maps_of(slots_by_role[role]);
        channel->ports[role] = (port_list){0};
        array_each(map, &maps)
            array_push(arena, &channel->ports[role],
                       sync_write_port(router->writer, *map, &channel->extents));
    }
}

static void write_channel(struct router *router, struct channel *channel)
{
    struct relation edges = channel->edges, scoped = both(edges, router->waits.scoped);
    struct relation ends[ROLE_COUNT] = {
        is_empty(scoped) ? source_of(edges) : first_of(without(edges, scoped)),
        is_within(edges, scoped) ? source_of(edges) : first_of(scoped), target_of(edges)};
    for (int role = 0; role < ROLE_COUNT; role++)
        ends[role] = compose(inverse(ends[role]), channel->slots);
    write_ports(router, channel, ends);
}

static size_t cost_of(const struct channel *channel)
{
    size_t cost = channel->is_primed ? PRIMING_COST : 0;
    for (int role = 0; role < ROLE_COUNT; role++)
        array_each(port, &channel->ports[role])
            cost += LINE_COST + strlen(port->blocks) + (port->index ? strlen(port->index) : 0);
    return cost;
}

/* ---- One pair of statements */

static struct relation elements_used(const struct model *model, const struct region *region)
{
    return into(model->accesses[region->mode], sync_elements_of(model, region->where.symbol));
}

/* Names the channel after a buffer, and gives each edge's one element of that; or else nothing. */
static struct relation find_element(const struct model *model, struct channel *channel,
                                    const struct statement *source, const struct statement *target)
{
    struct relation edges = channel->edges, best = nothing(model->solver);
    array_each(theirs, &target->regions) {
        array_each(its, &source->regions) {
            if (!regions_may_conflict(its, theirs) || (channel->buffer && !channel->frees_buffer))
                continue;
            struct relation used[] = {compose(source_of(edges), elements_used(model, its)),
                                      compose(target_of(edges), elements_used(model, theirs))};
            struct relation element = both(from(wrapped(edges), used[0]), used[1]);
            if (is_empty(element))
                continue;
            channel->buffer = its->where.symbol;
            channel->frees_buffer = theirs->mode != ACCESS_READ;
            if (!is_function(element) || !is_within(wrapped(edges), domain_of(element)))
                best = nothing(model->solver);
            else
                best = is_function(used[0]) ? used[0] : is_function(used[1]) ? used[1] : element;
        }
    }
    return best;
}

/* An event goes by issue order, so it cannot join threads, or look ahead. */
static enum object_kind primitive_for(const struct router *router, struct relation edges)
{
    const struct model *model = router->model;
    if (router->primitive != OBJECT_EVENT ||
        is_within(edges, both(sync_rising(edges, model->issue_order),
                              matching(model->thread, model->thread))))
        return router->primitive;
    return OBJECT_FLAG;
}

static struct channel *copy_of(const struct router *router, struct channel channel)
{
    return arena_copy(router->model->solver->arena, &channel, 1, sizeof channel);
}

enum key_kind { KEY_ELEMENT, KEY_SOURCE, KEY_TARGET, KEY_KINDS };

static struct channel *channel_for(struct router *router, isl_map *map, struct relation edges)
{
    const struct model *model = router->model;
    const struct statement *ends[] = {sync_statement_at(model, map, isl_dim_in),
                                      sync_statement_at(model, map, isl_dim_out)};
    struct relation instances[] = {source_of(edges), target_of(edges)};
    struct channel plain = {ends[0]->engine.symbol, ends[1]->engine.symbol,
                            primitive_for(router, edges), .edges = edges},
                   *best = NULL;
    struct relation element = find_element(model, &plain, ends[0], ends[1]);
    struct relation clashes = interference(router, &plain, edges, edges);
    for (enum key_kind kind = is_empty(element) ? KEY_SOURCE : KEY_ELEMENT; kind < KEY_KINDS;
         kind++) {
        if ((best && best->ids <= 2) || (kind == KEY_TARGET && plain.primitive == OBJECT_EVENT))
            break;
        struct channel *channel = copy_of(router, plain);
        key_list key = key_of_engines(router, channel);
        size_t engines = key.count;
        add_coordinates(&key, element,
                        kind == KEY_ELEMENT && plain.buffer ? sync_rank_of(model, plain.buffer)
                                                            : 0);
        for (int end = 0; end < 2; end++)
            add_coordinates(&key, instances[end ^ (kind == KEY_TARGET)],
                            sync_loop_depth(ends[end ^ (kind == KEY_TARGET)]));
        contract(router, channel, &key, engines, clashes);
        if (best &&
            (channel->ids > best->ids || (channel->ids == best->ids && best->ids < MOST_OBJECTS)))
            continue;
        write_channel(router, channel);
        best =
            !best || channel->ids < best->ids || cost_of(channel) < cost_of(best) ? channel : best;
    }
    return best;
}

/* Where an array's engines wait for their neighbours round a ring, each way is a channel. */
static void add_channels(struct router *router, isl_map *map)
{
    const struct model *model = router->model;
    struct solver *solver = model->solver;
    const struct symbol *engine = sync_statement_at(model, map, isl_dim_in)->engine.symbol;
    struct relation edges = sync_own_map(solver, isl_map_copy(map)), ways[MOST_NEIGHBOURS + 1];
    int count = 0;
    int64_t least, most, step, farthest;
    if (engine->dimensions && engine == sync_statement_at(model, map, isl_dim_out)->engine.symbol &&
        sync_bounds(into(model->engine, sync_elements_of(model, engine)), &least, &most)) {
        struct relation index = coordinate_of(model->engine, 0), rest = edges;
        const char *formula = arena_format(solver->arena, "(b - a) mod %" PRId64, most + 1);
        while (count <= MOST_NEIGHBOURS && !is_empty(rest)) {
            struct relation steps =
                calculate(formula, compose(first_of(rest), index), compose(second_of(rest), index));
            sync_bounds(steps, &step, &farthest);
            ways[count] = pairs_in(where(steps, arena_format(solver->arena, "v = %" PRId64, step)));
            rest = without(rest, ways[count++]);
        }
    }
    if (!count || count > MOST_NEIGHBOURS)
        array_push(solver->arena, &router->channels, channel_for(router, map, edges));
    for (int way = 0; way < count && count <= MOST_NEIGHBOURS; way++)
        array_push(solver->arena, &router->channels, channel_for(router, map, ways[way]));
}

/* ---- Joining channels */

static bool share_a_statement(const struct channel *one, const struct channel *other)
{
    for (int role = 0; role < ROLE_COUNT; role++)
        array_each(port, &one->ports[role])
            array_each(theirs, &other->ports[role])
                if (port->statement == theirs->statement)
                    return true;
    return false;
}

/* NULL where some of their edges would clash. */
static struct channel *joined(struct router *router, const struct channel *one,
                              const struct channel *other)
{
    if (one->extents.count < other->extents.count)
        return joined(router, other, one);
    if (one->from != other->from || one->to != other->to || one->primitive != other->primitive ||
        one->is_primed || other->is_primed ||
        one->engine_coordinates != other->engine_coordinates ||
        one->extents.count > one->engine_coordinates + 1)
        return NULL;
    struct relation slots = other->slots;
    if (other->extents.count < one->extents.count)
        slots = sync_combine(slots, sync_constant(slots, 0), isl_union_map_flat_range_product);
    if (!is_empty(both(interference(router, one, one->edges, other->edges),
                       matching(one->slots, slots))) ||
        !is_empty(
            both(interference(router, one, other->edges, one->edges), matching(slots, one->slots))))
        return NULL;
    struct channel *channel = copy_of(router, *one);
    channel->edges = either(one->edges, other->edges);
    channel->slots = either(one->slots, slots);
    channel->ids = one->ids > other->ids ? one->ids : other->ids;
    if (one->buffer != other->buffer || one->frees_buffer != other->frees_buffer)
        channel->buffer = NULL;
    write_channel(router, channel);
    return channel;
}

static void drop_empty_places(channel_list *channels)
{
    size_t kept = 0;
    array_each(channel, channels)
        if (*channel)
            channels->items[kept++] = *channel;
    channels->count = kept;
}

void sync_share_slots(struct router *router, const struct symbol *from, const struct symbol *to)
{
    array_each(one, &router->channels) {
        for (struct channel **other = one + 1;
             *one && other < router->channels.items + router->channels.count; other++) {
            if (!*other || (from ? (*one)->from != from || (*one)->to != to
                                 : !share_a_statement(*one, *other)))
                continue;
            struct channel *channel = joined(router, *one, *other);
            if (channel && (from || cost_of(channel) < cost_of(*one) + cost_of(*other))) {
                *one = channel;
                *other = NULL;
            }
        }
    }
    drop_empty_places(&router->channels);
}

/* ---- Priming. Where loops hand a ring on to each other, it is far plainer to start its slots
 * raised than to say which use of a slot is the first or the last. */

static bool is_same_ring(const struct channel *one, const struct channel *other)
{
    return other && other->frees_buffer && one->buffer == other->buffer &&
           one->from == other->from && one->to == other->to;
}

static struct relation next_on_slot(const struct model *model, struct relation some,
                                    struct relation others)
{
    return sync_extreme(sync_rising(matching(some, others), model->issue_order), model->issue_order,
                        NULL, false);
}

static struct relation slots_used(const struct model *model, const struct channel *channel,
                                  struct relation instances)
{
    struct relation used =
        from(universe_of(instances), either(changes_of(model), model->accesses[ACCESS_READ]));
    return coordinate_of(into(used, sync_elements_of(model, channel->buffer)), 0);
}

/* It serves where each slot's waits and signals take turns, and order nothing new. */
static bool prime(struct router *router, struct channel *channel)
{
    const struct model *model = router->model;
    const struct waits *waits = &router->waits;
    struct relation signals = slots_used(model, channel, domain_of(channel->edges)),
                    takes = slots_used(model, channel, range_of(channel->edges));
    struct relation users = domain_of(either(signals, takes));
    int64_t least, most;
    if (!sync_bounds(either(signals, takes), &least, &most) || least < 0 ||
        !is_function(either(signals, takes)) ||
        !is_empty(both(domain_of(signals), domain_of(takes))) ||
        !is_empty(where(coordinate_of(from(users, model->thread), 0), "v > 0")) ||
        !is_within(sync_transform(either(domain_of(channel->edges), range_of(channel->edges)),
                                  isl_union_map_universe),
                   universe_of(users)))
        return false;
    struct relation returned = next_on_slot(model, takes, signals),
                    passed_on = next_on_slot(model, signals, takes);
    if (!is_within(domain_of(takes), domain_of(returned)) ||
        !is_within(domain_of(signals), range_of(returned)) || !is_function(inverse(returned)) ||
        !is_within(returned, waits->begun) || !is_within(channel->edges, passed_on) ||
        !are_finished(waits, either(passed_on, compose(waits->queue_order, passed_on))))
        return false;
    channel->is_primed = true;
    channel->slots = either(signals, takes);
    channel->ids = most + 1;
    channel->extents = (extent_list){.count = most > 0};
    write_ports(router, channel, (struct relation[]){signals, nothing(model->solver), takes});
    return true;
}

/* The first signals and the last waits stand at the top level, and name their engines there. */
static bool is_declared_at_head(const struct program *program, const struct symbol *engine)
{
    for (const struct statement *head = program->body; head && head->kind <= STATEMENT_DECLARE;
         head = head->next)
        array_each(declarator, &head->declarators)
            if (declarator->symbol == engine)
                return !engine->dimensions;
    return false;
}

static void try_priming(struct router *router, struct channel **first)
{
    struct channel ring = **first;
    size_t cost = 0;
    if (!ring.buffer || !ring.frees_buffer || sync_rank_of(router->model, ring.buffer) > 1 ||
        !is_declared_at_head(router->model->program, ring.from) ||
        !is_declared_at_head(router->model->program, ring.to))
        return;
    array_each(other, &router->channels) {
        if (!is_same_ring(&ring, *other))
            continue;
        ring.edges = either(ring.edges, (*other)->edges);
        cost += cost_of(*other);
    }
    if (cost <= PRIMING_COST + 2 * LINE_COST || !prime(router, &ring) || cost_of(&ring) >= cost)
        return;
    array_each(other, &router->channels)
        *other = is_same_ring(&ring, *other) ? NULL : *other;
    *first = copy_of(router, ring);
}

void sync_find_channels(struct router *router)
{
    struct solver *solver = router->model->solver;
    map_list maps = sync_maps_of(router->waits.edges);
    router->channels = (channel_list){0};
    for (size_t at = 0; at < maps.count && !sync_solver_failed(solver); at++)
        add_channels(router, maps.items[at]);
    for (size_t at = 0; at < router->channels.count; at++) {
        struct channel **channel = &router->channels.items[at];
        bool is_first = *channel != NULL;
        for (size_t before = 0; is_first && before < at; before++)
            is_first = !is_same_ring(*channel, router->channels.items[before]);
        if (is_first)
            try_priming(router, channel);
    }
    drop_empty_places(&router->channels);
    sync_share_slots(router, NULL, NULL);
}

/* ---- Pools */

struct pool sync_pool_edges(struct router *router, const struct symbol *from_engine,
                            const struct symbol *to_engine, int64_t size)
{
    const struct model *model = router->model;
    struct relation edges = nothing(model->solver);
    array_each(channel, &router->channels)
        if ((*channel)->from == from_engine && (*channel)->to == to_engine)
            edges = either(edges, (*channel)->edges);
    struct channel *channel =
        copy_of(router, (struct channel){from_engine, to_engine, primitive_for(router, edges),
                                         .edges = edges});
    struct relation clashes = interference(router, channel, edges, edges), all = wrapped(edges);
    key_list key = key_of_engines(router, channel);
    size_t engines = key.count;
    struct pool pool = {channel, .is_full = is_empty(both(edges, router->waits.scoped))};
    if (size > 1) {
        struct relation time = sync_combine(compose(first_of(edges), model->issue_order),
                                            compose(second_of(edges), model->issue_order),
                                            isl_union_map_flat_range_product);
        struct relation earlier = inverse(less(time, time));
        array_each(engine, &key)
            earlier = both(earlier, matching(*engine, *engine));
        struct relation number = sync_count(all, earlier, NULL);
        if (is_within(all, domain_of(number)))
            array_push(model->solver->arena, &key,
                       compose(number, sync_relation(model->solver,
                                                     "{ [v] -> [v mod %" PRId64 "] }", size)));
        pool.is_full &= key.count > engines;
    }
    pool.clashes = contract(router, channel, &key, engines, clashes);
    if (is_empty(pool.clashes))
        write_channel(router, channel);
    return pool;
}

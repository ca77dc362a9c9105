/* Names a plan's flags, and turns it into lines of the program. */
#include "sync/language/phrases.h"
#include "sync/repair/formulas.h"
#include "sync/repair/insert.h"
#include "sync/repair/plan.h"
#include "sync/repair/source.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

struct emitter {
    struct arena *arena;
    struct plan *plan;
    const struct program *program;
    const struct statement *head; /* see sync_last_of_head */
    struct map names, routes;
    ARRAY(const char *) declared[OBJECT_SEMAPHORE + 1], route_flags;
    struct insertions insertions;
};

/* ---- Names */

static const char *at_head(struct emitter *emitter, formula expression)
{
    const struct statement *head = emitter->head;
    return sync_write_at(&emitter->plan->writer,
                         !head            ? NULL
                         : head->variable ? head->variable
                                          : head->scope,
                         expression);
}

/* `size` is NULL for a scalar. */
static const char *declare(struct emitter *emitter, enum object_kind primitive, const char *wish,
                           formula size)
{
    const char *name = sync_fresh_name(&emitter->names, wish);
    map_put_name(&emitter->names, name, 0);
    array_push(emitter->arena, &emitter->declared[primitive],
               size ? arena_format(emitter->arena, "%s[%s]", name, at_head(emitter, size)) : name);
    return name;
}

static const char *route_name(struct arena *arena, const struct symbol *from,
                              const struct symbol *to)
{
    return arena_format(arena, "%s_to_%s", from->name, to->name);
}

/* After the buffer that it guards, and where that would not tell two apart, after an engine too. */
static const char *wished_name(const struct emitter *emitter, const struct channel *channel)
{
    if (!channel->buffer)
        return route_name(emitter->arena, channel->from, channel->to);
    const char *name = arena_format(emitter->arena, "%s_%s", channel->buffer->name,
                                    channel->frees_buffer ? "free" : "ready");
    array_each(item, &emitter->plan->channels) {
        const struct channel *other = *item;
        if (other->buffer == channel->buffer && other->frees_buffer == channel->frees_buffer &&
            (other->from != channel->from || other->to != channel->to))
            return arena_format(emitter->arena, "%s_%s", name,
                                (other->to != channel->to ? channel->to : channel->from)->name);
    }
    return name;
}

/* Either may be NULL, for 1. */
static formula product(struct arena *arena, formula one, formula other)
{
    return one && other ? sync_operation(arena, EXPRESSION_MULTIPLY, one, other)
           : one        ? one
                        : other;
}

static const char *indexed(struct arena *arena, const char *name, const char *index)
{
    return index ? arena_format(arena, "%s[%s]", name, index) : name;
}

/* ---- Lines */

static void add_beside(struct emitter *emitter, const struct port *port, enum rank rank,
                       const char *label, const char *action, const char *operand)
{
    const struct statement *command = port->statement;
    const char *text =
        arena_format(emitter->arena, "%s: %s%s%s",
                     label ? label : sync_label(emitter->arena, emitter->program, command), action,
                     *operand ? " " : "", operand);
    sync_insert(&emitter->insertions, (struct insertion){command->line + (rank <= RANK_SIGNAL),
                                                         rank, command, port->blocks, text});
}

static void add_at_top_level(struct emitter *emitter, int line, enum rank rank, const char *block,
                             const char *text)
{
    sync_insert(&emitter->insertions,
                (struct insertion){line, rank, emitter->program->body, block, text});
}

/* An event that was never signalled lets a wait pass, and may be left signalled. */
static void add_priming(struct emitter *emitter, const struct channel *channel, const char *name,
                        formula size)
{
    struct arena *arena = emitter->arena;
    const char *block =
        size ? arena_format(arena, "for each in 0..%s", at_head(emitter, size)) : "";
    const char *slot = indexed(arena, name, size ? "each" : NULL);
    if (channel->primitive == OBJECT_EVENT)
        return;
    add_at_top_level(emitter, sync_first_line(emitter->program, emitter->head->next), RANK_PRIMING,
                     block, arena_format(arena, "%s: signal %s", channel->from->name, slot));
    add_at_top_level(emitter, emitter->program->line_count + 1, RANK_PRIMING, block,
                     arena_format(arena, "%s: wait %s", channel->to->name, slot));
}

static void add_channel(struct emitter *emitter, const struct channel *channel)
{
    static const char *const actions[] = {
        [ROLE_SIGNAL] = "signal", [ROLE_SCOPE] = "end", [ROLE_WAIT] = "wait"};
    formula size = NULL;
    array_each(extent, &channel->extents)
        size = product(emitter->arena, size, *extent);
    const char *name = declare(emitter, channel->primitive, wished_name(emitter, channel), size);
    if (channel->is_primed)
        add_priming(emitter, channel, name, size);
    for (int role = 0; role < ROLE_COUNT; role++) {
        array_each(port, &channel->ports[role]) {
            const char *slot = indexed(emitter->arena, name, port->index);
            add_beside(emitter, port, role == ROLE_WAIT ? RANK_WAIT : RANK_SIGNAL, NULL,
                       actions[role], slot);
            if (role == ROLE_SCOPE)
                add_beside(emitter, port, RANK_BEGIN, NULL, "begin", slot);
        }
    }
}

/* ---- Rendezvous */

struct member {
    const struct symbol *engine;
    formula index; /* NULL for a scalar */
};

static formula size_of(const struct emitter *emitter, const struct symbol *engine)
{
    formula size = engine->size ? sync_without_lets(emitter->arena, engine->size) : NULL;
    return size ? size : engine->size;
}

static const char *phrase_or_null(struct arena *arena, formula expression)
{
    return expression ? sync_phrase(arena, expression) : NULL;
}

static void add_handover(struct emitter *emitter, const struct port *port, struct member from,
                         struct member to)
{
    struct arena *arena = emitter->arena;
    array_reserve(arena, &emitter->route_flags, emitter->route_flags.count + 1);
    uint64_t route = key_of_pair(from.engine->number, to.engine->number);
    if (map_get(&emitter->routes, route) == MAP_ABSENT) {
        map_put(&emitter->routes, route, emitter->route_flags.count);
        array_push(
            arena, &emitter->route_flags,
            declare(emitter, emitter->plan->primitive, route_name(arena, from.engine, to.engine),
                    product(arena, size_of(emitter, from.engine), size_of(emitter, to.engine))));
    }
    formula index =
        from.index && to.index
            ? sync_operation(arena, EXPRESSION_ADD,
                             product(arena, size_of(emitter, to.engine), from.index), to.index)
            : product(arena, from.index, to.index);
    const char *slot = indexed(arena, emitter->route_flags.items[map_get(&emitter->routes, route)],
                               phrase_or_null(arena, index));
    add_beside(emitter, port, RANK_RENDEZVOUS,
               indexed(arena, from.engine->name, phrase_or_null(arena, from.index)), "signal",
               slot);
    add_beside(emitter, port, RANK_RENDEZVOUS,
               indexed(arena, to.engine->name, phrase_or_null(arena, to.index)), "wait", slot);
}

/* Every rendezvous of two engines goes the same way round, so that they can share two flags. A host
 * need not answer, since the next signal is issued only once its wait has passed. */
static void add_rendezvous(struct emitter *emitter, const struct rendezvous *rendezvous)
{
    struct arena *arena = emitter->arena;
    const struct reference *engine = &rendezvous->command->engine;
    struct port port = {rendezvous->command, rendezvous->guard};
    struct member own = {engine->symbol}, other = {rendezvous->engine};
    if (own.engine == other.engine && own.engine->engine_kinds != 1U << ENGINE_SERIAL)
        add_beside(emitter, &port, RANK_WAIT, NULL, "drain", "");
    if (own.engine == other.engine && !own.engine->dimensions)
        return;
    if (own.engine->dimensions)
        own.index = engine->subscripts[0] ? engine->subscripts[0]->low : sync_number(arena, 0);
    struct variable variable = {sync_fresh_name(&emitter->plan->writer.names, "other")};
    if (other.engine->dimensions) {
        other.index = sync_use_of(arena, &variable);
        port.blocks = arena_format(arena, "%sfor %s in 0..%s\n", port.blocks, variable.name,
                                   sync_write_at(&emitter->plan->writer, port.statement->scope,
                                                 size_of(emitter, other.engine)));
    }
    struct member first = other, second = own;
    if (own.engine == other.engine) {
        port.blocks = arena_format(
            arena, "%sif %s\n", port.blocks,
            sync_phrase(arena, sync_operation(arena, EXPRESSION_UNEQUAL, other.index, own.index)));
        first.index = sync_operation(arena, EXPRESSION_MIN, other.index, own.index);
        second.index = sync_operation(arena, EXPRESSION_MAX, other.index, own.index);
    }
    bool is_host = own.engine->engine_kinds == 1U << ENGINE_HOST;
    bool is_turned = !is_host && own.engine->number < other.engine->number;
    add_handover(emitter, &port, is_turned ? second : first, is_turned ? first : second);
    if (!is_host)
        add_handover(emitter, &port, is_turned ? first : second, is_turned ? second : first);
}

static void add_declarations(struct emitter *emitter, enum object_kind primitive)
{
    for (size_t at = 0; at < emitter->declared[primitive].count;) {
        struct text text = {emitter->arena};
        text_format(&text, "%s %s", sync_object_kinds[primitive],
                    emitter->declared[primitive].items[at++]);
        while (at < emitter->declared[primitive].count &&
               text.length + strlen(emitter->declared[primitive].items[at]) + 2 <= LINE_WIDTH)
            text_format(&text, ", %s", emitter->declared[primitive].items[at++]);
        add_at_top_level(emitter,
                         emitter->head ? emitter->head->line + 1 : emitter->program->body->line,
                         RANK_DECLARATION, "", text_string(&text));
    }
}

const char *sync_emit(struct arena *arena, struct plan *plan)
{
    const struct program *program = plan->writer.model->program;
    struct emitter emitter = {arena,
                              plan,
                              program,
                              sync_last_of_head(program),
                              {arena},
                              {arena},
                              .insertions = {arena, program}};
    array_each(symbol, &program->symbols)
        map_put_name(&emitter.names, (*symbol)->name, 0);
    array_each(channel, &plan->channels)
        add_channel(&emitter, *channel);
    array_each(rendezvous, &plan->rendezvous)
        add_rendezvous(&emitter, rendezvous);
    array_each(port, &plan->drains)
        add_beside(&emitter, port, RANK_WAIT, NULL, "drain", "");
    array_each(port, &plan->fences)
        add_beside(&emitter, port, RANK_FENCE, NULL, "fence proxy", "");
    for (enum object_kind primitive = 0; primitive < COUNT_OF(emitter.declared); primitive++)
        add_declarations(&emitter, primitive);
    return sync_text_with(&emitter.insertions);
}

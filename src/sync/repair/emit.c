/* Writes a plan into the program's text. */
#include "sync/language/phrases.h"
#include "sync/repair/plan.h"
#include "sync/repair/source.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

/* The order of the lines that are added between two statements. */
enum rank { RANK_SIGNAL, RANK_DECLARATION, RANK_PRIMING, RANK_LATE, RANK_WAIT, RANK_BEGIN };

struct addition {
    int line; /* it goes before this one */
    enum rank rank;
    size_t number;
    const struct statement *beside;
    const char *blocks; /* each `if` and `for` around it, on a line that may be empty */
    const char *text;
};

struct emitter {
    struct arena *arena;
    const struct planner *planner;
    const struct program *program;
    struct map names, meetings;
    ARRAY(const char *) declared[OBJECT_SEMAPHORE + 1], meeting_flags;
    ARRAY(struct addition) additions;
};

/* ---- Names */

static const char *declare(struct emitter *emitter, enum object_kind primitive, const char *wish,
                           const char *size)
{
    struct text plain = {emitter->arena};
    for (; *wish; wish++)
        if (*wish != ']')
            text_add_bytes(&plain, strchr("[.-", *wish) ? "_" : wish, 1);
    const char *name = text_string(&plain);
    for (int number = 2; map_get_name(&emitter->names, name) != MAP_ABSENT; number++)
        name = arena_format(emitter->arena, "%s_%d", text_string(&plain), number);
    map_put_name(&emitter->names, name, 0);
    array_push(emitter->arena, &emitter->declared[primitive],
               size ? arena_format(emitter->arena, "%s[%s]", name, size) : name);
    return name;
}

static const char *engine_name(const struct emitter *emitter, uint32_t id)
{
    return emitter->planner->engine_names.items[id];
}

static const char *route_name(const struct emitter *emitter, uint32_t from, uint32_t to)
{
    return arena_format(emitter->arena, "%s_to_%s", engine_name(emitter, from),
                        engine_name(emitter, to));
}

/* After the buffer that it guards: ready to be read, or free to be written. */
static const char *name_for_edge(const struct emitter *emitter, const struct edge *edge)
{
    const struct trace *trace = trace_of(emitter->planner, edge);
    const struct operation *source = operation_at(trace, edge->source);
    const struct operation *target = operation_at(trace, edge->target);
    const char *name = NULL;
    access_each(its, trace, source) {
        access_each(theirs, trace, target) {
            if (!sync_accesses_conflict(trace, source, its, target, theirs))
                continue;
            const char *buffer = trace->buffers.items[its->buffer].name;
            if (theirs->mode == ACCESS_READ)
                return arena_format(emitter->arena, "%s_ready", buffer);
            name = arena_format(emitter->arena, "%s_free", buffer);
        }
    }
    return name ? name : arena_format(emitter->arena, "%s_done", trace->sites[source->site].name);
}

/* A channel that guards several buffers is named after its engines. */
static const char *first_wish(const struct emitter *emitter, const struct channel *channel)
{
    const struct edge *edge = channel->edges.items[0];
    const char *name = is_late(edge->kind) ? NULL : name_for_edge(emitter, edge);
    array_each(port, &channel->ports)
        if (name &&
            !text_equal(name, name_for_edge(emitter, channel->edges.items[port->edges.items[0]])))
            name = NULL;
    if (name || is_late(edge->kind))
        return name ? name : route_name(emitter, edge->from, edge->to);
    return arena_format(emitter->arena, "%s_to_%s",
                        statement_of(emitter->planner, edge, edge->source)->engine.symbol->name,
                        statement_of(emitter->planner, edge, edge->target)->engine.symbol->name);
}

static const char *wished_name(const struct emitter *emitter, const struct channel *channel)
{
    const char *name = first_wish(emitter, channel);
    const struct edge *edge = channel->edges.items[0];
    array_each(item, &emitter->planner->channels) {
        const struct channel *other = *item;
        const struct edge *theirs = other->edges.items[0];
        if (other->is_drain || other->is_dropped || is_late(channel->kind) ||
            (theirs->from == edge->from && theirs->to == edge->to) ||
            !text_equal(name, first_wish(emitter, other)))
            continue;
        uint32_t command = theirs->to != edge->to ? edge->target : edge->source;
        return arena_format(emitter->arena, "%s_%s", name,
                            statement_of(emitter->planner, edge, command)->engine.symbol->name);
    }
    return name;
}

static const char *meeting_flag(struct emitter *emitter, uint32_t from, uint32_t to)
{
    if (map_get(&emitter->meetings, key_of_pair(from, to)) == MAP_ABSENT) {
        map_put(&emitter->meetings, key_of_pair(from, to), emitter->meeting_flags.count);
        array_push(
            emitter->arena, &emitter->meeting_flags,
            declare(emitter, emitter->planner->primitive, route_name(emitter, from, to), NULL));
    }
    return emitter->meeting_flags.items[map_get(&emitter->meetings, key_of_pair(from, to))];
}

/* ---- Lines */

static const char *blocks_around(struct arena *arena, const struct port *port)
{
    if (port->lookup)
        return port->lookup;
    const char *fan = port->point->fan ? port->point->fan : "";
    const char *guard = *port->guard ? arena_format(arena, "if %s", port->guard) : "";
    bool guards_fan =
        sync_read_phrase((struct viewpoint){arena, port->statement->scope}, port->guard);
    return arena_format(arena, "%s\n%s", guards_fan ? guard : fan, guards_fan ? fan : guard);
}

static PRINTF_LIKE(4) void add(struct emitter *emitter, const struct port *port, enum rank rank,
                               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(emitter->arena, format, arguments);
    va_end(arguments);
    int line = rank == RANK_SIGNAL ? port->statement->last_line + 1 : port->statement->line;
    array_push(emitter->arena, &emitter->additions,
               (struct addition){line, rank, emitter->additions.count, port->statement,
                                 blocks_around(emitter->arena, port), text});
}

static void add_handover(struct emitter *emitter, const struct port *port, uint32_t from,
                         uint32_t to, const char *slot)
{
    add(emitter, port, RANK_LATE, "%s: signal %s", engine_name(emitter, from), slot);
    add(emitter, port, RANK_LATE, "%s: wait %s", engine_name(emitter, to), slot);
}

/* Every rendezvous of two engines goes the same way round, so that they can share two flags. */
static void add_rendezvous(struct emitter *emitter, const struct channel *channel,
                           const struct port *port)
{
    const struct edge *edge = channel->edges.items[0];
    uint32_t ends[2] = {edge->from < edge->to ? edge->from : edge->to,
                        edge->from < edge->to ? edge->to : edge->from};
    for (int half = 0; half < 2; half++)
        if (!channel->is_half_dropped[half])
            add_handover(emitter, port, ends[half], ends[!half],
                         meeting_flag(emitter, ends[half], ends[!half]));
}

static void add_at_top_level(struct emitter *emitter, int line, enum rank rank, const char *block,
                             const char *text)
{
    array_push(emitter->arena, &emitter->additions,
               (struct addition){line, rank, emitter->additions.count, emitter->program->body,
                                 block, text});
}

/* An event that was never signalled lets a wait pass, and may be left signalled. */
static void add_priming(struct emitter *emitter, const struct channel *channel, const char *name)
{
    struct arena *arena = emitter->arena;
    const struct edge *edge = channel->edges.items[0];
    const struct statement *first = emitter->planner->declare_after->next;
    const char *block =
        channel->size.text ? arena_format(arena, "for each in 0..%s", channel->size.text) : "";
    const char *slot = channel->size.text ? arena_format(arena, "%s[each]", name) : name;
    if (channel->primitive == OBJECT_EVENT)
        return;
    add_at_top_level(emitter, sync_first_line(emitter->program, first), RANK_PRIMING, block,
                     arena_format(arena, "%s: signal %s", engine_name(emitter, edge->from), slot));
    add_at_top_level(emitter, emitter->program->line_count + 1, RANK_PRIMING, block,
                     arena_format(arena, "%s: wait %s", engine_name(emitter, edge->to), slot));
}

static void add_channel(struct emitter *emitter, const struct channel *channel)
{
    const struct edge *edge = channel->edges.items[0];
    bool has_name = !channel->is_drain && channel->kind != EDGE_RENDEZVOUS;
    const char *name = has_name ? declare(emitter, channel->primitive,
                                          wished_name(emitter, channel), channel->size.text)
                                : "";
    if (channel->is_primed)
        add_priming(emitter, channel, name);
    array_each(port, &channel->ports) {
        const char *label = sync_label(emitter->arena, emitter->program, port->command);
        const char *slot = channel->size.text
                               ? arena_format(emitter->arena, "%s[%s]", name, port->index->text)
                               : name;
        if (channel->is_drain)
            add(emitter, port, RANK_WAIT, "%s: drain", label);
        else if (channel->kind == EDGE_RENDEZVOUS)
            add_rendezvous(emitter, channel, port);
        else if (channel->kind == EDGE_LATE)
            add_handover(emitter, port, edge->from, edge->to, slot);
        else if (port->role == ROLE_SIGNAL)
            add(emitter, port, RANK_SIGNAL, "%s: %s %s", label, port->ends_scope ? "end" : "signal",
                slot);
        else
            add(emitter, port, port->role == ROLE_WAIT ? RANK_WAIT : RANK_BEGIN, "%s: %s %s", label,
                port->role == ROLE_WAIT ? "wait" : "begin", slot);
    }
}

static void add_declarations(struct emitter *emitter, enum object_kind primitive)
{
    const struct statement *last = emitter->planner->declare_after;
    const char *word = sync_object_kinds[primitive];
    for (size_t at = 0; at < emitter->declared[primitive].count;) {
        struct text text = {emitter->arena};
        text_format(&text, "%s %s", word, emitter->declared[primitive].items[at++]);
        while (at < emitter->declared[primitive].count &&
               text.length + strlen(emitter->declared[primitive].items[at]) + 2 <= LINE_WIDTH)
            text_format(&text, ", %s", emitter->declared[primitive].items[at++]);
        add_at_top_level(emitter, last ? last->line + 1 : emitter->program->body->line,
                         RANK_DECLARATION, "", text_string(&text));
    }
}

/* Lines with one guard come together, so that they can share it; late lines stay in their order. */
static int compare_additions(const void *left, const void *right)
{
    const struct addition *one = left, *other = right;
    if (one->line != other->line || one->rank != other->rank)
        return one->line != other->line ? COMPARE(one->line, other->line)
                                        : COMPARE(one->rank, other->rank);
    int guards = one->rank == RANK_LATE ? 0 : strcmp(one->blocks, other->blocks);
    if (guards)
        return one->rank == RANK_SIGNAL ? -guards : guards;
    return COMPARE(one->number, other->number);
}

/* One level of the file's own indentation. */
static const char *indent_unit(const struct emitter *emitter)
{
    array_each(statement, &emitter->program->statements) {
        const struct statement *parent = (*statement)->parent;
        if (parent && !parent->parent && !(*statement)->follows_else &&
            (*statement)->column > parent->column)
            return arena_substring(emitter->arena,
                                   emitter->program->lines[(*statement)->line - 1] +
                                       parent->column - 1,
                                   (*statement)->column - parent->column);
    }
    return "    ";
}

static bool share_block(const struct addition *one, const struct addition *other)
{
    return one->line == other->line && one->beside->scope == other->beside->scope &&
           text_equal(one->blocks, other->blocks);
}

static void write_line(struct text *text, const char *margin, const char *unit, int depth,
                       const char *line)
{
    text_add(text, margin);
    while (depth-- > 0)
        text_add(text, unit);
    text_format(text, "%s\n", line);
}

static void write_addition(const struct emitter *emitter, struct text *text, size_t at,
                           const char *unit)
{
    const struct addition *addition = &emitter->additions.items[at];
    const char *line = emitter->program->lines[addition->beside->line - 1];
    const char *margin = arena_substring(emitter->arena, line, addition->beside->column - 1);
    bool opens = at == 0 || !share_block(addition - 1, addition);
    bool closes = at + 1 == emitter->additions.count || !share_block(addition, addition + 1);
    int depth = 0;
    for (const char **block = text_split(emitter->arena, addition->blocks, '\n'); *block; block++) {
        if (**block && opens)
            write_line(text, margin, unit, depth, arena_format(emitter->arena, "%s {", *block));
        depth += **block != 0;
    }
    write_line(text, margin, unit, depth, addition->text);
    while (closes && depth-- > 0)
        write_line(text, margin, unit, depth, "}");
}

const char *sync_emit(struct arena *arena, const struct planner *planner)
{
    const struct program *program = planner->program;
    struct emitter emitter = {arena, planner, program, {arena}, {arena}};
    array_each(symbol, &program->symbols)
        map_put_name(&emitter.names, (*symbol)->name, 0);
    array_each(channel, &planner->channels)
        if (!(*channel)->is_dropped)
            add_channel(&emitter, *channel);
    for (enum object_kind primitive = 0; primitive < COUNT_OF(emitter.declared); primitive++)
        add_declarations(&emitter, primitive);
    array_sort(&emitter.additions, compare_additions);
    struct text text = {arena};
    const char *unit = indent_unit(&emitter);
    size_t next = 0;
    for (int line = 1; line <= program->line_count + 1; line++) {
        for (; next < emitter.additions.count && emitter.additions.items[next].line == line; next++)
            write_addition(&emitter, &text, next, unit);
        if (line <= program->line_count)
            text_format(&text, "%s\n", program->lines[line - 1]);
    }
    return text_string(&text);
}

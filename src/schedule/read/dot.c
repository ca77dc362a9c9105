/* Tasks in Graphviz DOT, through libcgraph. It keeps no positions, so only a syntax error has a
 * line; other errors name their task.
 *
 *     digraph { resources="cpu=2"; a [duration=3, needs="cpu=1"]; a -> b [lag=2] }
 */
#include "schedule/read/read.h"

#ifndef MAKESPAN_WITH_DOT

bool schedule_read_dot(const struct task_file *file)
{
    error_set(file->error, MAKESPAN_BAD_INPUT, file->tasks->place, "this build cannot read DOT");
    error_hint(file->error, "install libgraphviz-dev and build with -DMAKESPAN_WITH_DOT=ON");
    return false;
}

#else

#include "base/c_locale.h"
#include "base/guard.h"
#include "base/text.h"

#include <cgraph.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n"

enum { SPARE_EDGES = 1000000, MOST_DEPTH = 100, MOST_ATTRIBUTES = 256, CHUNK_BYTES = 1024 };

/* libcgraph's parser keeps its state in globals, and gives its callbacks none of ours. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;
static struct parse {
    const char *unread;
    Agraph_t *graph;
    size_t edges_left;
    const char *excess; /* the limit that was passed */
} parse;

/* Those of Graphviz's own that are common, or that look like a slip for one of ours. */
static const char *const drawing_attributes[] = {
    "arrowhead",  "arrowsize",   "arrowtail",  "bb",      "bgcolor",   "class",     "color",
    "compound",   "concentrate", "constraint", "dir",     "fillcolor", "fixedsize", "fontcolor",
    "fontname",   "fontsize",    "group",      "height",  "id",        "label",     "labelloc",
    "layout",     "len",         "lp",         "margin",  "minlen",    "nodesep",   "overlap",
    "penwidth",   "peripheries", "pos",        "rank",    "rankdir",   "ranksep",   "ratio",
    "resolution", "shape",       "size",       "splines", "style",     "tooltip",   "width",
    "xlabel",     NULL};

static const char *const own_attributes[] = {"unit", "resources", "duration", "needs", "lag", NULL};
static const int own_attribute_kinds[] = {AGRAPH, AGRAPH, AGNODE, AGNODE, AGEDGE};
static const char *const kind_names[] = {
    [AGRAPH] = "the graph", [AGNODE] = "a node", [AGEDGE] = "an edge"};

static Agsym_t *next_named(Agraph_t *graph, int kind, const char *name, Agsym_t *symbol)
{
    while ((symbol = agnxtattr(graph, kind, symbol)) && !text_equal_any_case(symbol->name, name))
        continue;
    return symbol;
}

/* In any letter case. Where two spellings have a value, one that is not the default wins. */
static const char *attribute(void *object, const char *name)
{
    int kind = AGTYPE(object) == AGINEDGE ? AGEDGE : AGTYPE(object);
    const char *found = "";
    for (Agsym_t *symbol = NULL; (symbol = next_named(agroot(object), kind, name, symbol));) {
        const char *value = agxget(object, symbol);
        if (*value && (!*found || !text_equal(value, symbol->defval)))
            found = value;
    }
    return found;
}

/* An attribute that was meant for us must not be dropped in silence. */
static bool check_attributes(const struct task_file *file, Agraph_t *graph)
{
    struct text unread = {file->scratch};
    for (int kind = AGRAPH; kind <= AGEDGE; kind++) {
        for (Agsym_t *symbol = NULL; (symbol = agnxtattr(graph, kind, symbol));) {
            const char *name = symbol->name, *meant = schedule_misspelt(name, own_attributes);
            if (text_choice(name, drawing_attributes) >= 0)
                continue;
            if (!meant) {
                text_format(&unread, "%s'%s'", unread.length ? ", " : "", name);
                continue;
            }
            int own_kind = own_attribute_kinds[text_choice(meant, own_attributes)];
            if (own_kind == kind && text_equal_any_case(name, meant))
                continue;
            error_set(file->error, MAKESPAN_BAD_INPUT, file->tasks->place,
                      "%s has no attribute '%s'", kind_names[kind], name);
            error_hint(file->error, "did you mean '%s', on %s?", meant, kind_names[own_kind]);
            return false;
        }
    }
    if (unread.length)
        schedule_assume(file->tasks, "these attributes were not read: %s", text_string(&unread));
    return true;
}

/* Graphviz reads these in any label, and an HTML label cannot do without them. */
static bool add_entity(struct text *label, const char **at)
{
    static const char *const entities[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&nbsp;", " "}};
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        if (text_starts_with(*at, entities[i][0])) {
            text_add(label, entities[i][1]);
            *at += strlen(entities[i][0]) - 1;
            return true;
        }
    }
    return false;
}

/* On one line, and without the tags of an HTML label. NULL where there is none. */
static const char *label_of(const struct task_file *file, Agnode_t *node)
{
    const char *at = attribute(node, "label");
    bool is_html = *at && aghtmlstr((char *)at);
    struct text label = {file->scratch};
    for (; *at; at++) {
        if (add_entity(&label, &at))
            continue;
        bool is_escape = !is_html && *at == '\\' && at[1], is_tag = is_html && *at == '<';
        at = is_tag && strchr(at, '>') ? strchr(at, '>') : at + is_escape;
        if (is_escape && *at == 'N')
            text_add(&label, agnameof(node));
        else if (!is_tag && !strchr(is_escape ? "nlr" : BLANKS, *at))
            text_add_bytes(&label, at, 1);
        else if (label.length && label.bytes[label.length - 1] != ' ')
            text_add(&label, " ");
    }
    return label.length ? schedule_trimmed(file->tasks->arena, label.bytes, label.length) : NULL;
}

static bool read_time(const struct task_file *file, const char *what, Agnode_t *node,
                      const char *text, double *time)
{
    char *end;
    *time = c_strtod(text, &end);
    return (end != text && !end[strspn(end, BLANKS)]) ||
           refuse(file, "%s '%s' must be a number, not '%s'", what, agnameof(node), text);
}

static bool read_node(const struct task_file *file, Agnode_t *node, bool has_durations)
{
    const char *name = agnameof(node), *text = attribute(node, "duration");
    double duration = 1;
    if (has_durations && !*text) {
        error_set(file->error, MAKESPAN_BAD_INPUT, file->tasks->place, "task '%s' has no duration",
                  name);
        error_hint(file->error, "give it one, or start the graph with: node [duration=1]");
        return false;
    }
    if ((*text && !read_time(file, "the duration of", node, text, &duration)) ||
        !makespan_tasks_add_task(file->tasks, name, duration, file->error))
        return false;
    array_last(&file->tasks->tasks).label = label_of(file, node);
    return schedule_read_needs(file, attribute(node, "needs"),
                               (uint32_t)file->tasks->tasks.count - 1, false);
}

static bool read_edge(const struct task_file *file, Agedge_t *edge)
{
    const char *text = attribute(edge, "lag");
    const char *earlier = arena_string(file->scratch, agnameof(agtail(edge)));
    double lag = 0;
    return (!*text || read_time(file, "the lag before", aghead(edge), text, &lag)) &&
           makespan_tasks_add_order(file->tasks, earlier, agnameof(aghead(edge)), lag, file->error);
}

static bool read_graph(const struct task_file *file, Agraph_t *graph)
{
    makespan_tasks *tasks = file->tasks;
    if (!agisdirected(graph))
        return refuse(file, "tasks need a digraph, whose edges say which comes first");
    if (!check_attributes(file, graph))
        return false;
    bool has_durations = next_named(graph, AGNODE, "duration", NULL);
    if (!has_durations)
        schedule_assume(tasks, "no node has a duration, so each takes 1");
    tasks->unit = arena_string(tasks->arena, attribute(graph, "unit"));
    if (!schedule_read_capacities(file, attribute(graph, "resources")))
        return false;
    for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node))
        if (!read_node(file, node, has_durations))
            return false;
    for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node))
        for (Agedge_t *edge = agfstout(graph, node); edge; edge = agnxtout(graph, edge))
            if (!read_edge(file, edge))
                return false;
    return true;
}

/* A short file can stand for a huge graph, as `{a b} -> {c d}` is an edge for each pair, and
 * libcgraph crashes when memory runs out. Past a limit it gets no more edges and no more text. */
static void note_object(void *state, int kind, void *object)
{
    AgIdDisc.idregister(state, kind, object);
    if (kind == AGEDGE && parse.edges_left-- == 0)
        parse.excess = "its edges pass the limit of 1,000,000 more than it has bytes";
    if (kind != AGRAPH)
        return;
    int depth = 0;
    for (Agraph_t *graph = object; graph; graph = agparent(graph), depth++)
        parse.graph = graph;
    if (depth >= MOST_DEPTH)
        parse.excess = "its subgraphs reach the limit of 100 levels";
}

static long grant_id(void *state, int kind, char *name, IDTYPE *id, int is_new)
{
    return kind == AGEDGE && parse.excess ? 0 : AgIdDisc.map(state, kind, name, id, is_new);
}

/* Every node has room for each attribute that any node has, and so has every edge. */
static int next_chunk(void *channel, char *buffer, int room)
{
    (void)channel;
    for (int kind = AGRAPH; parse.graph && kind <= AGEDGE; kind++)
        for (Agsym_t *name = NULL; (name = agnxtattr(parse.graph, kind, name));)
            if (name->id >= MOST_ATTRIBUTES)
                parse.excess = "it has more than the limit of 256 different attributes";
    size_t length =
        parse.excess ? 0 : strnlen(parse.unread, room < CHUNK_BYTES ? room : CHUNK_BYTES);
    /* A newer Graphviz drops what it has read beyond a graph, which would hide a second one. */
    const char *brace = memchr(parse.unread, '}', length);
    length = brace ? (size_t)(brace + 1 - parse.unread) : length;
    memcpy(buffer, parse.unread, length);
    parse.unread += length;
    return (int)length;
}

/* libcgraph says "syntax error in line 3 near 'x'". It only warns where it splits a name such as
 * 2to3 in two, which would give other tasks than were meant. */
static bool check_syntax(const struct task_file *file)
{
    char *message = aglasterr();
    bool is_split = message && strstr(message, "badly delimited number");
    if (!agerrors() && !is_split) {
        free(message);
        return true;
    }
    const char *text = message ? message : "syntax error", *line = strstr(text, "in line ");
    if (line)
        file->tasks->place.line = (int)strtol(line + strlen("in line "), NULL, 10);
    error_set(file->error, MAKESPAN_BAD_INPUT, file->tasks->place, "%.*s", (int)strcspn(text, "\n"),
              text);
    if (is_split)
        error_hint(file->error, "put a name that starts with a digit in quotes");
    free(message);
    return false;
}

static void close_graph(void *graph)
{
    agclose(graph);
}

/* Reading on to the end also leaves the parser clean for the next file. */
static bool read_text(const struct task_file *file)
{
    Agiddisc_t ids = AgIdDisc;
    Agiodisc_t input = AgIoDisc;
    Agdisc_t discipline = AgDefaultDisc;
    ids.map = grant_id;
    ids.idregister = note_object;
    input.afread = next_chunk;
    discipline.id = &ids;
    discipline.io = &input;
    parse = (struct parse){file->text, .edges_left = SPARE_EDGES + strlen(file->text)};
    agreseterrors();
    agerr(AGWARN, "\n"); /* replaces the last file's last message */
#if HAS_AGREADLINE /* an older Graphviz counts lines on from the last file */
    agreadline(1);
#endif
    Agraph_t *graph = agread(&parse, &discipline);
    bool has_more = false, read;
    for (Agraph_t *other; graph && (other = agread(&parse, &discipline)); has_more = true) {
        parse.graph = NULL;
        agclose(other);
    }
    HOLD(close_graph, graph);
    if (parse.excess)
        read = refuse(file, "%s", parse.excess);
    else if (!check_syntax(file))
        read = false;
    else if (has_more)
        read = refuse(file, "the file holds more than one graph");
    else
        read = !graph || read_graph(file, graph);
    if (graph)
        agclose(graph);
    return read;
}

static void unlock(void *lock)
{
    pthread_mutex_unlock(lock);
}

bool schedule_read_dot(const struct task_file *file)
{
    pthread_mutex_lock(&parser_lock);
    HOLD(unlock, &parser_lock);
    agerrlevel_t level = agseterr(AGMAX); /* keeps its messages off standard error */
    bool read = read_text(file);
    agseterr(level);
    pthread_mutex_unlock(&parser_lock);
    return read;
}

#endif

/* Drawing the window's first vertices as Graphviz DOT, with the critical path among them marked. */
#include "base/file.h"
#include "base/text.h"
#include "profile/report/report.h"

#include <string.h>

enum { NO_VERTEX = MOST_DRAWN_VERTICES };

#define CRITICAL_STYLE "color=\"#c0392b\", penwidth=3"

static const struct {
    const char *name, *class, *colour;
    unsigned cycles;
} kinds[] = {
    [VERTEX_COMPUTE] = {"compute", "compute", "#cfe3f7", OTHER_CYCLES},
    [VERTEX_CONTROL] = {"control", "control", "#d5efcf", OTHER_CYCLES},
    [VERTEX_HIT] = {"load, hit", "compute", "#cfe3f7", HIT_CYCLES},
    [VERTEX_LOAD] = {"load", "memory", "#fbc98a", MEMORY_CYCLES},
    [VERTEX_STORE] = {"store", "memory", "#fbc98a", MEMORY_CYCLES},
};

struct critical_path {
    unsigned before[MOST_DRAWN_VERTICES]; /* on the longest path to each vertex */
    bool holds[MOST_DRAWN_VERTICES];
    unsigned cycles;
};

/* The vertices are in the order of execution, so one pass finds it. */
static struct critical_path find_critical_path(const struct drawing *drawing)
{
    struct critical_path path = {0};
    unsigned ends[MOST_DRAWN_VERTICES + 1] = {0}, last = NO_VERTEX;
    const struct drawn_edge *edge = drawing->edges;
    for (unsigned vertex = 0; vertex < drawing->vertex_count; vertex++) {
        unsigned before = NO_VERTEX;
        for (; edge < drawing->edges + drawing->edge_count && edge->to == vertex; edge++)
            before = ends[edge->from] > ends[before] ? edge->from : before;
        path.before[vertex] = before;
        ends[vertex] = ends[before] + kinds[drawing->vertices[vertex].kind].cycles;
        last = ends[vertex] > ends[last] ? vertex : last;
    }
    path.cycles = ends[last];
    for (; last != NO_VERTEX; last = path.before[last])
        path.holds[last] = true;
    return path;
}

/* Graphviz reads backslashes and HTML entities in a label. */
static void write_label_text(FILE *stream, struct arena *arena, const char *text)
{
    for (const char *at = text_printable(arena, text); *at; at++) {
        if (*at == '"' || *at == '\\')
            fputc('\\', stream);
        if (*at == '&')
            fputs("&amp;", stream);
        else
            fputc(*at, stream);
    }
}

static void write_vertex(FILE *stream, const struct run *run, struct locator *locator,
                         unsigned number, bool is_critical)
{
    struct drawn_vertex vertex = run->record->drawing.vertices[number];
    const struct site *site = &run->record->sites[vertex.site];
    struct place place = profile_line_of(locator, site);
    fprintf(stream, "  v%u [label=\"%s\\n", number, kinds[vertex.kind].name);
    write_label_text(stream, run->arena,
                     place.file
                         ? arena_format(run->arena, "%s:%d", basename(place.file), place.line)
                         : profile_short_name(run->arena, profile_function_of(locator, site)));
    fprintf(stream, "\", tooltip=\"file offset 0x%llx\", class=%s, fillcolor=\"%s\"%s];\n",
            (unsigned long long)site->file_offset, kinds[vertex.kind].class,
            kinds[vertex.kind].colour, is_critical ? ", " CRITICAL_STYLE : "");
}

bool profile_draw(const struct run *run, makespan_error *error)
{
    const struct drawing *drawing = &run->record->drawing;
    struct critical_path path = find_critical_path(drawing);
    struct output output;
    if (!output_open(&output, run->options.graph_path, error))
        return false;
    fprintf(output.stream,
            "digraph execution {\n"
            "  label=\"%s %u vertices. Orange: memory. Blue: compute. Green: control. "
            "Red: their critical path, %u cycles.\";\n"
            "  labelloc=t;\n"
            "  node [shape=box, style=\"filled,rounded\", fontname=sans, fontsize=10];\n",
            drawing->is_cut_short ? "The first" : "A region of", drawing->vertex_count,
            path.cycles);
    struct locator *locator = profile_locator_create(run->arena, run->record);
    for (unsigned i = 0; i < drawing->vertex_count; i++)
        write_vertex(output.stream, run, locator, i, path.holds[i]);
    profile_locator_destroy(locator);
    for (const struct drawn_edge *edge = drawing->edges;
         edge < drawing->edges + drawing->edge_count; edge++)
        fprintf(output.stream, "  v%u -> v%u%s;\n", edge->from, edge->to,
                path.holds[edge->to] && path.before[edge->to] == edge->from ? " [" CRITICAL_STYLE
                                                                              "]"
                                                                            : "");
    fputs("}\n", output.stream);
    return output_commit(&output, error);
}

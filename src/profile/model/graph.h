/* The execution graph, streamed: its work, its depth and its critical path.
 *
 * No vertex is stored. Each slot and each byte of memory keeps only how far the graph had reached
 * at its last writer, which is all that a later reader needs.
 */
#ifndef PROFILE_MODEL_GRAPH_H
#define PROFILE_MODEL_GRAPH_H

#include "profile/model/cache.h"
#include "profile/model/path.h"
#include "profile/model/shadow.h"

struct execution_graph {
    unsigned edges;
    bool follows_chains, blames;
    struct cache cache;
    struct shadow writers, readers; /* readers are kept only under EDGES_WAR */
    struct graph_results *results;
    /* Only the first graph uses these. */
    struct movement *movement;
    struct path_sampler sampler;
    /* Adds the vertices of one block. `slots` are the thread's own. */
    void (*add)(struct execution_graph *graph, graph_reach *slots, struct steps steps,
                struct access *accesses);
};

void profile_graph_start(struct execution_graph *graph, struct arena *arena, struct record *record,
                         unsigned index);

/* Doubles the length of the slices. */
void profile_movement_coarsen(struct movement *movement);

/* For a block that is not measured: it adds no vertex, but dependencies pass through it. */
void profile_graph_pass(struct execution_graph *graph, graph_reach *slots, struct steps steps,
                        struct access *accesses);

/* For memory that the kernel has written. */
void profile_graph_forget(struct execution_graph *graph, uint64_t address, uint64_t size);

/* Whether a path is so long that more vertices might overflow it. */
static inline bool graph_is_full(const struct execution_graph *graph)
{
    return graph->results->longest_path > MOST_REACH;
}

#endif

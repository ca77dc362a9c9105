/* A channel is one flag, or one array of them, with the signals and waits that use it. */
#ifndef SYNC_REPAIR_CHANNELS_H
#define SYNC_REPAIR_CHANNELS_H

#include "sync/repair/dependences.h"
#include "sync/repair/guards.h"

enum role { ROLE_SIGNAL, ROLE_SCOPE, ROLE_WAIT, ROLE_COUNT };

typedef ARRAY(struct port) port_list;

struct channel {
    const struct symbol *from, *to; /* engines */
    enum object_kind primitive;
    const struct symbol *buffer; /* that it guards; NULL for none, or several */
    bool frees_buffer;           /* rather than saying that it is ready */
    bool is_primed;              /* every slot starts raised, and no line has a guard */
    struct relation edges;
    struct relation slots;     /* of each edge [source -> target]: its coordinates */
    size_t engine_coordinates; /* the first of those tell an array's engines apart */
    extent_list extents;
    int64_t ids; /* from one engine to another; MOST_OBJECTS or more where that grows */
    port_list ports[ROLE_COUNT];
};

typedef ARRAY(struct channel *) channel_list;

struct router {
    const struct model *model;
    struct writer *writer;
    struct waits waits;
    enum object_kind primitive;
    channel_list channels;
};

/* One for each pair of statements, joined or primed where that reads better. */
void sync_find_channels(struct router *router);
/* Joins those between two engines wherever they can share their slots; or with no engines, any
 * that make the text shorter so. */
void sync_share_slots(struct router *router, const struct symbol *from, const struct symbol *to);

/* One channel for all the edges between two engines, which takes `size` slots in turn. */
struct pool {
    struct channel *channel;
    struct relation clashes; /* pairs of edges that have one slot, and may be in flight together */
    bool is_full;            /* each of those has all the slots in flight between its two */
};

struct pool sync_pool_edges(struct router *router, const struct symbol *from,
                            const struct symbol *to, int64_t size);

#endif

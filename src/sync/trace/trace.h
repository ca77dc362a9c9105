/* A trace is one setting of a program: what is put on each engine's queue, in issue order.
 *
 * The language and the recording API both build one through builder.h, and everything
 * else reads it. Names, loops and expressions are gone; an operation keeps its statement and its
 * trip only for messages.
 */
#ifndef SYNC_TRACE_TRACE_H
#define SYNC_TRACE_TRACE_H

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "base/text.h"

#define NONE UINT32_MAX

enum {
    MOST_ENGINES = 256,       /* unless a trace's `most_engines` is raised */
    ENGINE_NUMBERS = 1 << 14, /* which it may be up to this */
    MOST_OPERATIONS = 8000000,
    MOST_ACCESSES = 8000000,
    MOST_OBJECTS = 2000000,
    MOST_CELLS = 8000000
};
/* Durations and counts stay small enough that their sums over a trace cannot overflow. */
#define MOST_AMOUNT ((int64_t)1 << 30)

typedef ARRAY(uint32_t) index_list;

static inline bool list_holds(const index_list *list, uint32_t item)
{
    array_each(member, list)
        if (*member == item)
            return true;
    return false;
}

static inline uint64_t key_of_pair(uint32_t one, uint32_t other)
{
    return (uint64_t)one << 32 | other;
}

static inline uint32_t map_get_or(const struct map *map, uint64_t key, uint32_t otherwise)
{
    uint32_t value = map_get(map, key);
    return value == MAP_ABSENT ? otherwise : value;
}

/* For a map that is used as a set. False where it had the key already. */
static inline bool note_if_new(struct map *set, uint64_t key)
{
    if (map_get(set, key) != MAP_ABSENT)
        return false;
    map_put(set, key, 0);
    return true;
}

/* A statement, or a line of the code that was recorded. */
struct site {
    struct place place;
    const char *name; /* of a command */
};

/* One trip of one loop. */
struct frame {
    const char *name;
    int64_t value;
    uint32_t variable, parent;
};

/* This enum and those of objects and accesses have the values of <makespan/record.h>. */
enum engine_kind { ENGINE_SERIAL, ENGINE_PIPELINED, ENGINE_UNORDERED, ENGINE_HOST };

struct engine {
    const char *name;
    enum engine_kind kind;
    uint32_t thread; /* that feeds it, or NONE */
    bool is_async;   /* it reaches memory through the async proxy */
    bool is_issuer;  /* it stands for its thread, and holds only OP_ISSUE */
    index_list queue, commands, signals;
    index_list groups; /* how many commands there were at each commit */
};

enum object_kind {
    OBJECT_FLAG,
    OBJECT_EVENT,
    OBJECT_SEMAPHORE,
    OBJECT_TIMELINE,
    OBJECT_BARRIER,
    OBJECT_COLLECTIVE
};

/* One physical slot: a scalar, or an element of an array. */
struct object {
    const char *name;
    uint32_t index; /* NONE for a scalar */
    enum object_kind kind;
    int64_t count;          /* consumers, the initial count, a phase's size, or members */
    uint32_t latest_signal; /* while the trace is built */
    uint32_t thread;        /* the first that uses an event, or NONE */
    bool is_shared;         /* an event that another thread uses too */
    bool can_overflow;      /* a barrier whose signals are not all one fraction of a phase */
    bool has_exact_wait;    /* a timeline that some wait needs to be at just its value */
};

/* One use of a collective: the commands that finish only once all of them have started. */
struct collective_instance {
    uint32_t object;
    index_list members;
};

/* The places where accesses start or stop along one dimension, in order. */
struct cuts {
    ARRAY(int64_t) places;
    size_t sorted; /* until the trace is finished, the rest are in any order and may repeat */
};

/* A buffer is cut into cells: rectangles that each access covers whole or not at all. */
struct buffer {
    const char *name;
    int64_t rows, columns; /* no rows: one dimension; no columns: a scalar, or an address space */
    bool is_address_space;
    bool is_demanded;  /* some read demands a version of it */
    bool is_wide;      /* its accesses cover too many cells for each to be visited */
    bool is_by_column; /* its cells are numbered down the columns, which makes longer strips */
    struct cuts row_cuts, column_cuts;
    uint32_t first_cell;
};

/* An address space's places are its addresses, shifted so that they sort as signed numbers. */
static inline int64_t place_of_address(uint64_t address)
{
    return (int64_t)(address ^ (uint64_t)INT64_MIN);
}

static inline uint64_t address_of_place(int64_t place)
{
    return (uint64_t)place ^ (uint64_t)INT64_MIN;
}

enum access_mode { ACCESS_READ, ACCESS_WRITE, ACCESS_ADD, ACCESS_ATOMIC, ACCESS_MODE_COUNT };

/* Bounds are half-open. They count elements until sync_trace_finish, and cuts from then on. */
struct access {
    int64_t low, high, version;
    uint32_t row_low, row_high, buffer;
    uint8_t mode;
    bool has_version;
    uint16_t lock; /* from 1, where guards.c has shown that one keeps others away */
};

enum operation_kind {
    OP_COMMAND,
    OP_SIGNAL,
    OP_WAIT,       /* on a flag, semaphore, timeline or barrier */
    OP_WAIT_EVENT, /* unless that is shared, `ordinal` is the signal that it binds to, or NONE */
    OP_WAIT_GROUP, /* for the first `high` commands of the engine `object` */
    OP_DRAIN,      /* the same, for its own engine */
    OP_ISSUE       /* its thread issues the next operation, which is on a shared event */
};

struct operation {
    uint8_t kind;
    bool scoped; /* a signal with a scope, or a command inside one */
    uint16_t engine;
    uint32_t site, frame;
    uint32_t position;  /* in its queue */
    uint32_t ordinal;   /* among its engine's commands, or signals */
    uint32_t gate;      /* the host operation that must be done first, or NONE */
    uint32_t object;    /* for a command, its collective instance or NONE */
    uint32_t low, high; /* a command's accesses; otherwise the ordinals of the commands covered */
    bool is_exact;      /* a wait for just this value of a timeline */
    bool is_fence;      /* a drain that is also a proxy fence */
    int64_t amount;     /* a duration, count, value, parity, or the groups left pending */
};

struct thread {
    const char *name;
    uint32_t gate;
};

struct trace {
    struct arena *arena;
    const struct site *sites;
    ARRAY(struct frame) frames;
    ARRAY(struct thread) threads;
    ARRAY(struct engine) engines;
    ARRAY(struct object) objects;
    ARRAY(struct collective_instance) collective_instances;
    ARRAY(struct buffer) buffers;
    ARRAY(struct access) accesses;
    ARRAY(struct operation) operations;
    uint32_t cell_count;
    bool demands_versions, has_flags, can_overflow;
    bool forgoes_search; /* it has far too many interleavings for one to end */
    /* Timing decides what some operation is bound to: a wait on a shared event, or a use of a
     * collective that its rank may start before the last. */
    bool has_late_bindings;
    /* Of a command that joins a collective: its rank's use before it, and after it, where that is
     * on another engine. */
    struct map previous_uses, next_uses;
    /* While it is built: */
    uint32_t most_engines, next_access;
    struct map open_scopes;
};

/* Adds "t=3 i=0" for a frame, which may be NONE, after a space unless the text is empty. */
void sync_add_trips(struct text *text, const struct trace *trace, uint32_t frame);

static inline bool demands_version(const struct access *access)
{
    return access->mode == ACCESS_READ && access->has_version;
}

static inline const struct operation *operation_at(const struct trace *trace, uint32_t index)
{
    return &trace->operations.items[index];
}

static inline const struct engine *engine_of(const struct trace *trace, const struct operation *op)
{
    return &trace->engines.items[op->engine];
}

static inline const struct object *object_of(const struct trace *trace, const struct operation *op)
{
    return &trace->objects.items[op->object];
}

static inline bool finishes_in_order(const struct engine *engine)
{
    return engine->kind != ENGINE_UNORDERED;
}

static inline bool runs_one_at_a_time(const struct engine *engine)
{
    return engine->kind == ENGINE_SERIAL || engine->kind == ENGINE_HOST;
}

/* Commands and signals end some time after their queue has passed them. */
static inline bool has_end(const struct operation *op)
{
    return op->kind == OP_COMMAND || op->kind == OP_SIGNAL;
}

/* The operation that is an engine's command with this ordinal. */
static inline uint32_t command_at(const struct trace *trace, uint32_t engine, uint32_t ordinal)
{
    return trace->engines.items[engine].commands.items[ordinal];
}

/* Whether a wait lowers the object's level. */
static inline bool consumes(const struct object *object)
{
    return object->kind == OBJECT_FLAG || object->kind == OBJECT_SEMAPHORE;
}

/* A wait for an engine's commands, rather than on an object. */
static inline bool waits_for_commands(const struct operation *op)
{
    return op->kind == OP_WAIT_GROUP || op->kind == OP_DRAIN;
}

/* A signal, or a wait that its object's level decides. */
static inline bool uses_level(const struct operation *op)
{
    return op->kind == OP_SIGNAL || op->kind == OP_WAIT;
}

static inline bool joins_collective(const struct operation *op)
{
    return op->kind == OP_COMMAND && op->object != NONE;
}

/* Whoever learns that a command has finished learns that of its engine's earlier ones too, unless a
 * scope can single it out. */
static inline bool stands_for_earlier(const struct trace *trace, const struct operation *command)
{
    return !command->scoped || finishes_in_order(engine_of(trace, command));
}

/* Where commands finish in order, a scope that holds one proves all those before it too. */
static inline bool covers_all_before(const struct trace *trace, const struct operation *signal)
{
    return !signal->scoped ||
           (signal->low < signal->high && finishes_in_order(engine_of(trace, signal)));
}

/* The engine whose commands a signal, drain or group wait covers. */
static inline uint32_t covered_engine(const struct operation *op)
{
    return op->kind == OP_WAIT_GROUP ? op->object : op->engine;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name */
#define access_each(item, trace, op)                                                              \
    for (const struct access *item = (op)->low < (op)->high ? (trace)->accesses.items + (op)->low \
                                                            : NULL;                               \
         item && item < (trace)->accesses.items + (op)->high; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

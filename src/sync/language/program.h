/* A parsed .sync file (docs/formats/sync.md), its settings, and their expansion into traces. */
#ifndef SYNC_LANGUAGE_PROGRAM_H
#define SYNC_LANGUAGE_PROGRAM_H

#include "sync/language/expression.h"
#include "sync/trace/trace.h"

enum { MOST_SETTINGS = 4096, MOST_LINE_BYTES = 4096, MOST_VARIABLES = 4096 };

/* A list of values and half-open ranges. */
struct range {
    const struct expression *low, *high; /* a single value has no `high` */
    const struct range *next;
};

enum symbol_kind { SYMBOL_ENGINE, SYMBOL_BUFFER, SYMBOL_OBJECT };

/* A name that is declared. Each branch of an `if` may declare it in its own way. */
struct symbol {
    const char *name;
    enum symbol_kind kind;
    enum object_kind object_kind;
    uint32_t number;
    int dimensions;
    /* Of an engine, over all its declarations: */
    unsigned engine_kinds; /* a bit for each */
    bool is_async;
    const struct expression *size; /* of an array: the last that was declared */
};

struct declarator {
    const struct symbol *symbol;
    int column;
    const struct expression *sizes[2];
};

/* A name in use, with a subscript for some of its dimensions. */
struct reference {
    const struct symbol *symbol;
    int column;
    const struct range *subscripts[2];
};

struct region {
    struct reference where;
    enum access_mode mode;
    const struct expression *version;
};

static inline bool regions_may_conflict(const struct region *one, const struct region *other)
{
    return one->where.symbol == other->where.symbol &&
           (one->mode != other->mode || one->mode == ACCESS_WRITE || one->mode == ACCESS_ADD);
}

enum statement_kind {
    STATEMENT_PARAM,
    STATEMENT_LET,
    STATEMENT_DECLARE,
    STATEMENT_FOR,
    STATEMENT_IF,
    STATEMENT_THREAD,
    STATEMENT_COMMAND,
    /* The rest are synchronisation. */
    STATEMENT_SIGNAL,
    STATEMENT_BEGIN,
    STATEMENT_END,
    STATEMENT_WAIT,
    STATEMENT_WAIT_GROUP,
    STATEMENT_DRAIN,
    STATEMENT_FENCE,
    STATEMENT_COMMIT
};

struct statement {
    enum statement_kind kind;
    uint32_t number; /* in the order of the file; also its site */
    int line, column;
    int last_line;                /* the '}' of its last branch, or its own line */
    int else_line;                /* where `otherwise` opens */
    bool follows_else;            /* an `else if`, which is all of its parent's `otherwise` */
    const struct variable *scope; /* the innermost variable before it */
    struct statement *parent, *next, *body, *otherwise;

    const char *name;                /* of a command or a thread */
    const struct variable *variable; /* that it defines */
    const struct range *range;
    /* A let's value, a condition, a thread's index, a duration, or the number in a clause. */
    const struct expression *value;
    struct reference engine, target;
    ARRAY(struct region) regions;
    ARRAY(struct declarator) declarators;
    enum engine_kind engine_kind;
    bool is_async; /* the engines that it declares */
    bool is_exact; /* a wait for equality */
};

struct parameter {
    const struct variable *variable;
    ARRAY(int64_t) values;
    bool is_trip_count; /* it bounds a loop, or is open; otherwise it is a mode */
    bool is_open;       /* it has every value from `open_from` on, of which `values` holds a few */
    int64_t open_from;
};

struct program {
    const char *path, *text;
    const char **lines; /* lines[0] is line 1; ends with NULL */
    int line_count;
    struct statement *body;
    ARRAY(struct statement *) statements;
    ARRAY(struct site) sites;
    ARRAY(struct symbol *) symbols;
    ARRAY(struct parameter) parameters;
    uint32_t variable_count;
};

static inline bool is_synchronisation(const struct statement *statement)
{
    return statement->kind > STATEMENT_COMMAND;
}

extern const char *const sync_engine_kinds[];
extern const char *const sync_object_kinds[];
extern const char *const sync_access_modes[];

/* The text of a .sync file, within the limit on its size. */
const char *sync_read_source(struct arena *arena, const char *path, makespan_error *error);
/* `path` and `text` must last as long as the program. */
struct program *sync_parse(struct arena *arena, const char *path, const char *text,
                           makespan_error *error);

/* Calls `visit` on each expression of the statement's own line, and on all its parts. */
typedef void expression_visitor(const struct expression *expression, void *context);
void sync_each_expression(const struct statement *statement, expression_visitor *visit,
                          void *context);

/* Whether an expression depends on a variable, directly or through lets. */
bool sync_depends_on(const struct expression *expression, const struct variable *variable);

/* Whether two commands use one buffer, and one changes it. */
bool sync_may_conflict(const struct statement *one, const struct statement *other);

size_t sync_count_synchronisation(const struct program *program);
/* How many loops are around a statement. */
int sync_loop_depth(const struct statement *statement);

/* ---- Settings: a value for each parameter, in the order of the parameters. */

typedef ARRAY(const int64_t *) setting_list;

/* Replaces values as "n=1000" or "n=0..4,9" says. `overrides` may be NULL, and ends with NULL. */
bool sync_override(struct arena *arena, struct program *program, const char *const *overrides,
                   makespan_error *error);
int64_t sync_least_value(const struct parameter *parameter);
/* Puts a further value among those of a parameter. */
void sync_add_value(struct arena *arena, struct parameter *parameter, int64_t value);
bool sync_has_value(const struct parameter *parameter, int64_t value);
/* Every combination; the last parameter changes fastest. */
bool sync_list_settings(struct arena *arena, const struct program *program, setting_list *settings,
                        makespan_error *error);
enum setting_part { WHOLE_SETTING, ONLY_TRIP_COUNTS, ONLY_MODES };
/* "n=2 fused=0", or "" with no such parameters. */
const char *sync_setting_text(struct arena *arena, const struct program *program,
                              const int64_t *setting, enum setting_part part);

/* ---- Expansion */

/* Long loops keep only the trips near their ends and near these, and skip whole periods between. */
struct abridgement {
    const int64_t *trips;
    size_t count;
    int64_t margin, period;
};

struct expansion_options {
    bool unbounded_buffers;                /* for trip counts that the buffers were not sized for */
    const struct abridgement *abridgement; /* NULL for every trip */
    size_t most_trips;                     /* 0, or a limit below the usual */
    bool *is_too_large;                    /* NULL, or told whether a failure was for a limit */
};

struct trace *sync_expand(struct arena *arena, const struct program *program,
                          const int64_t *setting, struct expansion_options options,
                          makespan_error *error);

#endif

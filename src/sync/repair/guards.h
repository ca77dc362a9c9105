/* The text around a new line: its guard, its loops and its index. */
#ifndef SYNC_REPAIR_GUARDS_H
#define SYNC_REPAIR_GUARDS_H

#include "sync/affine/model.h"

struct writer {
    const struct model *model;
    struct map names;           /* of all the program's variables */
    bool needs_hidden_variable; /* some text names one that is not visible at its place */
};

/* A line beside a command, which runs once for each slot that an instance has. */
struct port {
    const struct statement *statement;
    const char *blocks; /* the guard and the loops around it, one on each line */
    const char *index;  /* NULL for a scalar */
};

/* The size of each coordinate of a slot. */
typedef ARRAY(const struct expression *) extent_list;

struct writer sync_writer_create(const struct model *model);
/* A new name: `wish`, with a number where that is taken. */
const char *sync_fresh_name(const struct map *taken, const char *wish);
const char *sync_write_at(struct writer *writer, const struct variable *scope,
                          const struct expression *expression);

/* `slots` goes from the instances of one statement to their coordinates. */
struct port sync_write_port(struct writer *writer, isl_map *slots, const extent_list *extents);
/* "if t >= 2", or "" for always. It is exact on the instances in `care`. */
const char *sync_write_guard(struct writer *writer, const struct statement *statement,
                             struct relation instances, struct relation care);
/* Of the parameters: a number above every value of a function, which is never negative. */
const struct expression *sync_write_extent(struct writer *writer, struct relation function);

#endif

/* Rewriting a program line by line, so that its layout and comments stay as they were. */
#ifndef SYNC_REPAIR_SOURCE_H
#define SYNC_REPAIR_SOURCE_H

#include "sync/language/program.h"

/* A statement starts at the comment lines right above it. */
int sync_first_line(const struct program *program, const struct statement *statement);

/* The last of the declarations that a file starts with, or NULL. */
const struct statement *sync_last_of_head(const struct program *program);

/* The program without its synchronisation, or the blocks and lets that served only that. */
const char *sync_strip(struct arena *arena, const struct program *program);

/* The program with all its parameters at its head, where any guard or size can name them. */
const char *sync_raise_parameters(struct arena *arena, const struct program *program);

/* The program with `t_2`, `t_3` and so on for each `t` that hides another. */
const char *sync_separate_names(struct arena *arena, const struct program *program);

#endif

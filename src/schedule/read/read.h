/* A reader for each form of task file. Each adds to `tasks`, whose place names the file, and keeps
 * in `scratch` what only it needs. */
#ifndef SCHEDULE_READ_READ_H
#define SCHEDULE_READ_READ_H

#include "schedule/model/tasks.h"

struct task_file {
    makespan_tasks *tasks;
    const char *text;
    struct arena *scratch;
    makespan_error *error;
};

/* Bad input at the place where the reader is; yields false. */
#define refuse(file, ...) fail_at((file)->error, (file)->tasks->place, __VA_ARGS__)

bool schedule_read_yaml(const struct task_file *file);
bool schedule_read_json(const struct task_file *file);
bool schedule_read_dot(const struct task_file *file);
bool schedule_read_psplib(const struct task_file *file);
bool schedule_read_patterson(const struct task_file *file);
bool schedule_read_csv(const struct task_file *file);
bool schedule_read_ninja(const struct task_file *file);

/* Lists such as "cpu=2, gpu". With `adds_resources`, an unknown one gets a guessed capacity. */
bool schedule_read_capacities(const struct task_file *file, const char *list);
bool schedule_read_needs(const struct task_file *file, const char *list, uint32_t task,
                         bool adds_resources);

const char *schedule_trimmed(struct arena *arena, const char *text, size_t length);
/* The choice, in lower case, that `word` is a slip for; or NULL. */
const char *schedule_misspelt(const char *word, const char *const *choices);

#endif

/* A Ninja build as tasks: the steps of a clean build of the default targets, each taking as long as
 * the log says that it last took. A pool is a resource, and every step needs a worker. */
#include "schedule/read/read.h"

#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "schedule/read/ninja_manifest.h"

#include <unistd.h>

#define MOST_LOG_BYTES (1000 * MEBIBYTE)
#define MILLISECONDS_PER_SECOND 1000.0

enum { START_FIELD, END_FIELD, TIMESTAMP_FIELD, OUTPUT_FIELD, HASH_FIELD, FIELD_COUNT };

struct step_state {
    int64_t milliseconds;
    bool is_logged, is_wanted;
    uint32_t task;      /* or MAP_ABSENT */
    uint32_t last_user; /* 1 + the last task that was put after it */
};

struct build {
    const struct task_file *file;
    struct ninja_manifest manifest;
    struct step_state *states;
    ARRAY(uint32_t) wanted;
};

/* Each run appends to the log, so the last line about an output counts. */
static bool read_log(struct build *build)
{
    const struct task_file *file = build->file;
    const struct ninja_manifest *manifest = &build->manifest;
    struct place place = {manifest->log_path};
    if (access(place.file, F_OK) != 0) {
        error_set(file->error, MAKESPAN_BAD_INPUT, place, "there is no log to take the times from");
        error_hint(file->error, "run the build once");
        return false;
    }
    char *rest = file_read_text(file->scratch, place.file, MOST_LOG_BYTES, NULL, file->error);
    if (!rest)
        return false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *fields[FIELD_COUNT];
        int64_t start, end;
        place.line++;
        if (!line[strspn(line, " \t")] || *line == '#')
            continue;
        for (int i = 0; i < FIELD_COUNT; i++)
            fields[i] = strsep(&line, "\t");
        if (!rest && !fields[HASH_FIELD]) /* Ninja is still writing it */
            break;
        if (!fields[HASH_FIELD] || !text_to_integer(fields[START_FIELD], &start) ||
            !text_to_integer(fields[END_FIELD], &end) || start < 0 || end < start)
            return fail_at(file->error, place,
                           "expected a start, an end, a timestamp, an output and a hash");
        uint32_t path = map_get_name(&manifest->path_numbers, fields[OUTPUT_FIELD]);
        uint32_t step = path == MAP_ABSENT ? path : manifest->paths.items[path].producer;
        if (step != MAP_ABSENT && !manifest->steps.items[step].is_phony)
            build->states[step] = (struct step_state){end - start, .is_logged = true};
    }
    return true;
}

static void want_step(struct build *build, uint32_t step)
{
    if (step == MAP_ABSENT || build->states[step].is_wanted)
        return;
    build->states[step].is_wanted = true;
    array_push(build->file->scratch, &build->wanted, step);
}

/* Adds what the wanted steps need. Returns how many of them all are in the log. */
static size_t want_inputs(struct build *build)
{
    const struct ninja_path *paths = build->manifest.paths.items;
    size_t logged = 0;
    for (size_t i = 0; i < build->wanted.count; i++) {
        const struct ninja_step *step = &build->manifest.steps.items[build->wanted.items[i]];
        logged += build->states[build->wanted.items[i]].is_logged;
        array_each(input, &step->inputs)
            want_step(build, paths[*input].producer);
        array_each(validation, &step->validations)
            want_step(build, paths[*validation].producer);
    }
    return logged;
}

/* The log also has such targets as `clean` and `test`, which are no part of the build. Where the
 * manifest names no default, Ninja builds everything. */
static bool choose_steps(struct build *build)
{
    const struct ninja_manifest *manifest = &build->manifest;
    makespan_tasks *tasks = build->file->tasks;
    array_each(path, &manifest->defaults)
        want_step(build, manifest->paths.items[*path].producer);
    if (!want_inputs(build))
        for (uint32_t step = 0; step < manifest->steps.count; step++)
            if ((build->states[step].is_logged || !manifest->defaults.count) &&
                !manifest->steps.items[step].is_generator)
                want_step(build, step);
    if (!want_inputs(build)) {
        error_set(build->file->error, MAKESPAN_BAD_INPUT, (struct place){manifest->log_path},
                  "no step of this build is in the log");
        error_hint(build->file->error, "run the build once");
        return false;
    }
    int64_t unbuilt = 0, others = 0;
    for (uint32_t step = 0; step < manifest->steps.count; step++) {
        const struct step_state *state = &build->states[step];
        unbuilt += state->is_wanted && !state->is_logged && !manifest->steps.items[step].is_phony;
        others += !state->is_wanted && state->is_logged;
    }
    schedule_assume(tasks, "a clean build, in which each step takes as long as it last did");
    if (unbuilt)
        schedule_assume(tasks, "no time for the %s step%s that never ran; build all to count them",
                        text_count(tasks->arena, unbuilt), text_plural(unbuilt));
    if (others)
        schedule_assume(tasks, "without %s logged step%s that the default targets do not need",
                        text_count(tasks->arena, others), text_plural(others));
    return true;
}

/* A step that takes no time is kept only where it passes an order on. */
static bool add_tasks(struct build *build)
{
    const struct task_file *file = build->file;
    const struct ninja_manifest *manifest = &build->manifest;
    bool *is_used = arena_array(file->scratch, bool, manifest->steps.count);
    bool *has_earlier = arena_array(file->scratch, bool, manifest->steps.count);
    array_each(step, &build->wanted) {
        array_each(input, &manifest->steps.items[*step].inputs) {
            uint32_t earlier = manifest->paths.items[*input].producer;
            if (earlier != MAP_ABSENT)
                is_used[earlier] = has_earlier[*step] = true;
        }
    }
    for (uint32_t step = 0; step < manifest->steps.count; step++) {
        struct step_state *state = &build->states[step];
        bool is_kept =
            state->is_wanted && (state->is_logged || (is_used[step] && has_earlier[step]));
        state->task = is_kept ? (uint32_t)file->tasks->tasks.count : MAP_ABSENT;
        if (is_kept && !makespan_tasks_add_task(
                           file->tasks, manifest->steps.items[step].name,
                           (double)state->milliseconds / MILLISECONDS_PER_SECOND, file->error))
            return false;
    }
    return true;
}

static bool add_orders(const struct build *build, uint32_t step)
{
    const struct ninja_manifest *manifest = &build->manifest;
    uint32_t task = build->states[step].task;
    array_each(input, &manifest->steps.items[step].inputs) {
        uint32_t producer = manifest->paths.items[*input].producer;
        if (producer == MAP_ABSENT || producer == step) /* an old CMake's phony may list itself */
            continue;
        struct step_state *earlier = &build->states[producer];
        if (earlier->task != MAP_ABSENT && earlier->last_user != task + 1 &&
            !schedule_add_order(build->file->tasks, (struct task_order){earlier->task, task},
                                build->file->error))
            return false;
        earlier->last_user = task + 1;
    }
    return true;
}

/* Only a pool that some step is in becomes a resource. */
static bool add_pools(const struct build *build)
{
    const struct task_file *file = build->file;
    const struct ninja_manifest *manifest = &build->manifest;
    struct map numbers = {file->scratch};
    for (uint32_t i = 0; i < manifest->pools.count; i++)
        map_put_name(&numbers, manifest->pools.items[i].name, i);
    array_each(step, &build->wanted) {
        const char *name = manifest->steps.items[*step].pool;
        uint32_t pool = map_get_name(&numbers, name);
        if (*name && pool == MAP_ABSENT)
            return refuse(file, "there is no pool '%s'", name);
        if (!*name || !build->states[*step].is_logged || !manifest->pools.items[pool].depth)
            continue;
        name = text_equal(name, SCHEDULE_WORKER) ? SCHEDULE_WORKER "_pool" : name;
        if ((map_get_name(&file->tasks->resource_numbers, name) == MAP_ABSENT &&
             !makespan_tasks_add_resource(file->tasks, name, manifest->pools.items[pool].depth,
                                          file->error)) ||
            !schedule_add_need(file->tasks, build->states[*step].task, name, 1, file->error))
            return false;
    }
    return true;
}

bool schedule_read_ninja(const struct task_file *file)
{
    makespan_tasks *tasks = file->tasks;
    struct build build = {file};
    if (!ninja_parse(file->scratch, tasks->place.file, file->text, &build.manifest, file->error))
        return false;
    build.states = arena_array(file->scratch, struct step_state, build.manifest.steps.count);
    tasks->unit = "s";
    if (!read_log(&build) || !choose_steps(&build) || !add_tasks(&build))
        return false;
    array_each(step, &build.wanted)
        if (build.states[*step].task != MAP_ABSENT && !add_orders(&build, *step))
            return false;
    if (!makespan_tasks_add_workers(tasks, parallel_core_count(), file->error))
        return false;
    array_last(&tasks->resources).guess = "one for each core of this computer";
    return add_pools(&build);
}

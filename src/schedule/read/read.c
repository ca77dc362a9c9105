/* The table of formats, and choosing the one that a task file is in. */
#include "schedule/read/read.h"

#include "base/file.h"
#include "base/guard.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

#define MOST_FILE_BYTES (2000 * MEBIBYTE)

enum { MOST_EXTENSIONS = 2, MOST_OPENINGS = 7 };

static const struct format {
    const char *name;
    const char *extensions[MOST_EXTENSIONS + 1];
    const char *openings[MOST_OPENINGS + 1]; /* for a file with no such extension, as a pipe is */
    bool (*read)(const struct task_file *file);
} formats[] = {
    {"yaml",
     {".yaml", ".yml"},
     {"tasks", "resources", "unit", "---", "%YAML", "\"", "'"},
     schedule_read_yaml},
    {"json", {".json"}, {"{", "["}, schedule_read_json},
    {"dot", {".dot", ".gv"}, {"digraph", "strict ", "graph ", "//", "/*"}, schedule_read_dot},
    {"psplib", {".sm"}, {"***"}, schedule_read_psplib},
    {"patterson", {".rcp"}, {0}, schedule_read_patterson},
    {"csv", {".csv", ".tsv"}, {"name", "task", "id", "activity", "job", "sep="}, schedule_read_csv},
    {"ninja", {".ninja"}, {0}, schedule_read_ninja},
    {0},
};

/* By its name where one is given, and else by the file's extension. */
static const struct format *find_format(const char *name, const char *path)
{
    const char *extension = strrchr(path, '.');
    for (const struct format *format = formats; format->name; format++)
        if (name ? text_equal_any_case(name, format->name)
                 : extension && text_choice(extension, format->extensions) >= 0)
            return format;
    return NULL;
}

static const struct format *format_by_opening(const char *text)
{
    text += strspn(text, " \t\n");
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, " \t\n");
    }
    for (const struct format *format = formats; format->name; format++)
        for (const char *const *opening = format->openings; *opening; opening++)
            if (text_starts_with_any_case(text, *opening))
                return format;
    return NULL;
}

static bool list_formats(const struct task_file *file)
{
    struct text list = {file->scratch};
    for (const struct format *format = formats; format->name; format++)
        text_format(&list, "%s%s (%s)", list.length ? ", " : "", format->name,
                    text_join(file->scratch, format->extensions, ", "));
    error_hint(file->error, "--format takes %s", text_string(&list));
    return false;
}

/* A build folder stands for its manifest, and so does its log. */
static const char *file_meant(struct arena *arena, const char *path)
{
    struct stat status;
    if (text_equal(basename(path), ".ninja_log"))
        return file_beside(arena, path, "build.ninja");
    if (file_is_standard_input(path) || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return path;
    return arena_format(arena, "%s%sbuild.ninja", path, text_ends_with(path, "/") ? "" : "/");
}

static bool read_tasks(struct task_file *file, const char *format_name)
{
    makespan_tasks *tasks = file->tasks;
    const char *path = tasks->place.file;
    const struct format *format = find_format(format_name, path);
    if (format_name && !format)
        return fail(file->error, "there is no format of tasks named '%s'", format_name) ||
               list_formats(file);
    file->text = file_read_text(file->scratch, path, MOST_FILE_BYTES, NULL, file->error);
    if (!file->text)
        return false;
    if (!format && !(format = format_by_opening(file->text)))
        return refuse(file, "%s",
                      *file->text ? "neither its name nor its start is that of a task file"
                                  : "it is empty") ||
               list_formats(file);
    if (!format->read(file)) {
        if (file->error->line && !*file->error->excerpt && text_equal(file->error->file, path))
            error_excerpt(file->error, file->text);
        return false;
    }
    tasks->place = (struct place){path};
    return tasks->tasks.count || refuse(file, "the file has no tasks");
}

makespan_tasks *makespan_tasks_read_as(const char *path, const char *format, makespan_error *error)
{
    GUARD(error, NULL);
    makespan_tasks *tasks = guard_allocated(makespan_tasks_create(NULL));
    tasks->place.file = file_meant(tasks->arena, arena_string(tasks->arena, path));
    struct task_file file = {.tasks = tasks, .scratch = arena_create(), .error = error};
    bool read = read_tasks(&file, format);
    arena_destroy(file.scratch);
    if (read)
        return tasks;
    makespan_tasks_free(tasks);
    return NULL;
}

makespan_tasks *makespan_tasks_read(const char *path, makespan_error *error)
{
    GUARD(error, NULL);
    return makespan_tasks_read_as(path, NULL, error);
}

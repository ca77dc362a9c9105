/* All-or-nothing output: write a temporary file, and rename it. */
#include "base/output.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as the kernel follows */

static bool fail_to_write(makespan_error *error, const char *name)
{
    if (text_equal(name, "-"))
        return fail(error, "cannot write to standard output: %s", strerror(errno));
    return fail_at(error, (struct place){name}, "cannot write it: %s", strerror(errno));
}

bool file_is_same(const char *left, const char *right)
{
    struct stat first, second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int output_descriptor(const char *path)
{
    if (text_equal(path, "-") || text_equal(path, "/dev/stdout"))
        return STDOUT_FILENO;
    if (text_equal(path, "/dev/stderr"))
        return STDERR_FILENO;
    int64_t number;
    bool is_numbered =
        text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/");
    return is_numbered && text_to_integer(basename(path), &number) && number <= INT_MAX
               ? (int)number
               : -1;
}

/* A symbolic link stays, and the file that it names is written, whether or not that exists. */
static const char *behind_links(struct arena *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(path, target, sizeof target)) > 0; i++)
        path = file_beside(arena, path, arena_substring(arena, target, (size_t)length));
    return path;
}

/* Not mkstemp, whose private mode would outlive the rename. */
static int open_temporary(struct output *output)
{
    sigset_t endings;
    sigemptyset(&endings);
    const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&endings, numbers[i]);
    unsigned long long unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return -1;
    output->path = behind_links(output->arena, output->name);
    output->temporary_path = file_beside(
        output->arena, output->path, arena_format(output->arena, ".makespan-%llx.part", unique));
    pthread_sigmask(SIG_BLOCK, &endings, &output->callers_signals);
    return open(output->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

static int open_descriptor(struct output *output)
{
    /* Opened afresh, it would have an offset of its own, and later output would overwrite it. */
    int shared = output_descriptor(output->name);
    if (shared >= 0)
        return fcntl(shared, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (stat(output->name, &status) != 0)
        return errno == ENOENT && *output->name ? open_temporary(output) : -1;
    if (!S_ISREG(status.st_mode))
        return open(output->name, O_WRONLY | O_CLOEXEC);
    int descriptor = access(output->name, W_OK) == 0 ? open_temporary(output) : -1;
    if (descriptor >= 0)
        fchmod(descriptor, status.st_mode & ACCESSPERMS);
    return descriptor;
}

static void release(void *output)
{
    output_discard(output);
}

bool output_open(struct output *output, const char *path, makespan_error *error)
{
    *output = (struct output){.arena = arena_create(), .name = path};
    guard_hold(&output->link, release, output, false);
    int descriptor = open_descriptor(output);
    output->stream = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (output->stream)
        return true;
    fail_to_write(error, path);
    if (descriptor >= 0)
        close(descriptor);
    output_discard(output);
    return false;
}

static bool may_replace(const struct output *output, unsigned kinds, makespan_error *error)
{
    enum output_kind present = output->path ? output_kind_of_file(output->path) : 0;
    if (!present || present & kinds)
        return true;
    error_set(error, MAKESPAN_BAD_INPUT, (struct place){output->name},
              "it is %s, which an output of another kind never replaces",
              output_kind_name(present));
    error_hint(error, "name another file for the output, or remove this one first");
    return false;
}

static bool take_name(const struct output *output, makespan_error *error)
{
    return may_replace(output, output_kind_of_file(output->temporary_path), error) &&
           (rename(output->temporary_path, output->path) == 0 ||
            fail_to_write(error, output->name));
}

bool output_commit(struct output *output, makespan_error *error)
{
    bool whole = fflush(output->stream) == 0 && !ferror(output->stream);
    whole &= fclose(output->stream) == 0;
    output->stream = NULL;
    bool done =
        whole ? !output->path || take_name(output, error) : fail_to_write(error, output->name);
    output_discard(output);
    return done;
}

void output_discard(struct output *output)
{
    guard_drop(&output->link);
    if (output->stream)
        fclose(output->stream);
    if (output->temporary_path) {
        unlink(output->temporary_path); /* gone already, after a commit */
        pthread_sigmask(SIG_SETMASK, &output->callers_signals, NULL);
    }
    arena_destroy(output->arena);
    *output = (struct output){0};
}

bool file_write(const char *path, const char *bytes, size_t length, makespan_error *error)
{
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    fwrite(bytes, 1, length, output.stream);
    return output_commit(&output, error);
}

bool output_check(const char *path, unsigned kinds, makespan_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true; /* closing it would tell its reader that nothing more is to come */
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    bool is_free = may_replace(&output, kinds, error);
    output_discard(&output);
    return is_free;
}

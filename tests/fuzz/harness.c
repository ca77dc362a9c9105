/* Hands each input to the chosen target, as a file in a scratch folder. */
#include "base/file.h"
#include "base/text.h"
#include "fuzz/targets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The example sheets name this file. */
#define MODEL_NAME "llama-8b.json"

static struct {
    const struct target *target;
    struct arena *arena;
    char *folder, *model, *path;
    int descriptor;
} harness;

static void require(bool done, const char *what)
{
    if (done)
        return;
    perror(what);
    exit(2);
}

static void remove_folder(void)
{
    unlink(harness.path);
    unlink(harness.model);
    rmdir(harness.folder);
    arena_destroy(harness.arena);
}

static void make_folder(const char *file_name)
{
    struct arena *arena = harness.arena = arena_create();
    const char *parent = getenv("TMPDIR");
    harness.folder = arena_format(arena, "%s/makespan-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(harness.folder) != NULL, harness.folder);
    harness.path = arena_format(arena, "%s/%s", harness.folder, file_name);
    harness.model = arena_format(arena, "%s/" MODEL_NAME, harness.folder);
    atexit(remove_folder);
    makespan_error error;
    size_t length;
    const char *model =
        file_read_text(arena, "examples/triage/" MODEL_NAME, MEBIBYTE, &length, &error);
    require(model && file_write(harness.model, model, length, &error), MODEL_NAME);
    harness.descriptor = open(harness.path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    require(harness.descriptor >= 0, harness.path);
}

void fuzz_start(const char *target_name)
{
    harness.target = fuzz_targets;
    while (harness.target->name && !text_equal(harness.target->name, target_name))
        harness.target++;
    if (!harness.target->name) {
        fprintf(stderr, "there is no fuzz target '%s'; see tests/fuzz/seeds.txt\n", target_name);
        exit(2);
    }
    if (harness.target->file_name)
        make_folder(harness.target->file_name);
}

void fuzz_run(const uint8_t *bytes, size_t length)
{
    if (harness.path)
        require(pwrite(harness.descriptor, bytes, length, 0) == (ssize_t)length &&
                    ftruncate(harness.descriptor, (off_t)length) == 0,
                harness.path);
    harness.target->run((struct input){bytes, length, harness.path});
}

/* Whole-file input and all-or-nothing output. */
#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEMPORARY_NAME_TRIES = 100 };

static bool fail_file(makespan_error *error, const char *path, const char *action)
{
    return fail_at(error, (struct place){path}, "cannot %s it: %s", action, strerror(errno));
}

static bool read_stream(FILE *stream, const char *path, size_t most_bytes, struct text *text,
                        makespan_error *error)
{
    struct stat status;
    bool too_large = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) &&
                     (size_t)status.st_size > most_bytes;
    char block[16384];
    for (size_t got; !too_large && (got = fread(block, 1, sizeof block, stream)) > 0;) {
        text_add_bytes(text, block, got);
        too_large = text->length > most_bytes;
    }
    if (too_large)
        return fail_at(error, (struct place){path}, "it is larger than the limit of %s bytes",
                       text_count(text->arena, (int64_t)most_bytes));
    return !ferror(stream) || fail_file(error, path, "read");
}

char *file_read(struct arena *arena, const char *path, size_t most_bytes, size_t *length,
                makespan_error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        fail_file(error, path, "read");
        return NULL;
    }
    struct text text = {arena};
    bool whole = read_stream(stream, path, most_bytes, &text, error);
    fclose(stream);
    if (!whole)
        return NULL;
    if (length)
        *length = text.length;
    return text.bytes ? text.bytes : arena_string(arena, "");
}

static char *from_utf16(struct arena *arena, char *bytes, size_t *length)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;
    size_t room = 2 * *length;
    char *text = arena_array(arena, char, room + 1), *end = text;
    bool converted = iconv(converter, &bytes, length, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *length = (size_t)(end - text);
    return converted ? text : NULL;
}

static size_t unify_line_ends(char *text, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    text[kept] = '\0';
    return kept;
}

char *file_read_text(struct arena *arena, const char *path, size_t most_bytes, size_t *length,
                     makespan_error *error)
{
    size_t size;
    char *text = file_read(arena, path, most_bytes, &size, error);
    if (!text)
        return NULL;
    if (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF")) {
        text = from_utf16(arena, text, &size);
    } else if (text_starts_with(text, "\xEF\xBB\xBF")) {
        text += 3;
        size -= 3;
    }
    if (!text || strlen(text) != size) {
        error_set(error, MAKESPAN_BAD_INPUT, (struct place){path}, "it is not a text file");
        error_hint(error, "save it as UTF-8");
        return NULL;
    }
    size = unify_line_ends(text, size);
    if (length)
        *length = size;
    return text;
}

bool file_is_same(const char *left, const char *right)
{
    struct stat first, second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Not mkstemp, whose private mode would outlive the rename. */
static FILE *open_temporary(struct output *output)
{
    for (int try = 0; try < TEMPORARY_NAME_TRIES; try++) {
        char *name;
        if (asprintf(&name, "%s.%d-%d.part", output->path, getpid(), try) < 0)
            abort();
        FILE *stream = fopen(name, "wxe");
        if (stream) {
            output->temporary_path = name;
            return stream;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return NULL;
}

/* Opening /dev/stdout afresh would give an offset of its own, and later output would overwrite it.
 */
static FILE *open_directly(const char *path)
{
    if (!text_starts_with(path, "/dev/std"))
        return fopen(path, "we");
    int descriptor = text_equal(path, "/dev/stderr") ? STDERR_FILENO : STDOUT_FILENO;
    return fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "w");
}

bool output_open(struct output *output, const char *path, makespan_error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool direct = exists && (!S_ISREG(status.st_mode) || text_starts_with(path, "/dev/std"));
    /* Through a symbolic link, replace the file and keep the link. */
    *output = (struct output){.path = exists && !direct ? realpath(path, NULL) : strdup(path)};
    if (output->path)
        output->stream = direct ? open_directly(path) : open_temporary(output);
    if (!output->stream) {
        fail_file(error, path, "write");
        output_discard(output);
        return false;
    }
    if (exists && !direct)
        fchmod(fileno(output->stream), status.st_mode & ACCESSPERMS);
    return true;
}

bool output_commit(struct output *output, makespan_error *error)
{
    bool whole = !ferror(output->stream);
    whole &= fclose(output->stream) == 0;
    output->stream = NULL;
    if (whole && output->temporary_path)
        whole = rename(output->temporary_path, output->path) == 0;
    if (whole) {
        free(output->temporary_path);
        output->temporary_path = NULL;
    } else {
        fail_file(error, output->path, "write");
    }
    output_discard(output);
    return whole;
}

void output_discard(struct output *output)
{
    if (output->stream)
        fclose(output->stream);
    if (output->temporary_path)
        unlink(output->temporary_path);
    free(output->temporary_path);
    free(output->path);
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

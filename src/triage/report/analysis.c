/* What the analyses of all kinds of file share: the hardware, further files, and the headline. */
#include "triage/report/analysis.h"

#include "base/file.h"
#include "base/guard.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

enum { LONGEST_NAME = 1000 };

bool triage_choose_hardware(struct analysis *analysis, const char *name, const char *reason)
{
    if (!analysis->hardware) {
        analysis->hardware = analysis->own_hardware = makespan_hardware_load(name, analysis->error);
        if (!analysis->hardware)
            return false;
        if (reason)
            verdict_assume(analysis->verdict, "--hardware %s, since %s", name, reason);
    }
    verdict_option(analysis->verdict, "hardware", "%s", analysis->hardware->name);
    return true;
}

bool triage_head_read(const char *path, struct file_head *head, makespan_error *error)
{
    struct stat status = {0};
    head->length = 0;
    if (file_is_standard_input(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return fail_at(error, (struct place){path}, "cannot read it: %s", strerror(errno));
    head->length = fread(head->bytes, 1, sizeof head->bytes, stream);
    head->file_size = (size_t)status.st_size;
    fclose(stream);
    return true;
}

bool triage_is_folder(const char *path)
{
    struct stat status;
    return !file_is_standard_input(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

folder_names triage_folder_names(struct arena *arena, const char *path)
{
    folder_names names = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return names;
    HOLD(close_folder, folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        array_push(arena, &names, arena_string(arena, entry->d_name));
    closedir(folder);
    return names;
}

bool triage_head_starts_with(const struct file_head *head, const char *magic)
{
    return head->length > strlen(magic) && memcmp(head->bytes, magic, strlen(magic)) == 0;
}

bool triage_head_contains(const struct file_head *head, const char *text)
{
    return memmem(head->bytes, head->length, text, strlen(text)) != NULL;
}

const char *triage_path_within(struct arena *arena, const char *folder, const char *name)
{
    return arena_format(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

const char *triage_shown_name(const struct analysis *analysis, const char *name)
{
    if (strnlen(name, LONGEST_NAME + 1) <= LONGEST_NAME)
        return name;
    return arena_format(analysis->arena, "%.*s...", LONGEST_NAME, name);
}

void triage_extend_headline(struct analysis *analysis, const char *sentence)
{
    verdict_headline(analysis->verdict, "%s %s",
                     makespan_verdict_text(analysis->verdict, "headline"), sentence);
}

void triage_lead_headline(struct analysis *analysis, const char *sentence)
{
    verdict_headline(analysis->verdict, "%s %s", sentence,
                     makespan_verdict_text(analysis->verdict, "headline"));
}

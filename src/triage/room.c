/* Each limit on this process's memory, less what the process already has of that kind. */
#include "triage/room.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* For the report, and for what the allocator wastes: this share of the room, up to these bytes. */
#define SPARE_SHARE 0.25
#define MOST_SPARE_BYTES (64.0 * MEBIBYTE)

/* The words of /proc/self/statm, each a number of pages. */
enum { PAGES_MAPPED, PAGES_RESIDENT, PAGES_OF_DATA = 5, PAGE_COUNTS };

/* None where the file cannot be read. */
static const char **read_pieces(struct arena *arena, const char *path, char separator)
{
    makespan_error ignored;
    const char *text = file_read_text(arena, path, MEBIBYTE, NULL, &ignored);
    return text ? text_split(arena, text, separator) : arena_new(arena, const char *);
}

static double number_or(const char *text, double otherwise)
{
    int64_t number;
    return text && text_to_integer(text, &number) && number >= 0 ? (double)number : otherwise;
}

/* A group is also held to the limit of each one above it. */
static double least_up_from(struct arena *arena, const char *mount, const char *group,
                            const char *file)
{
    double least = INFINITY;
    for (const char *end = group + strlen(group); end; end = memrchr(group, '/', end - group)) {
        const char *path = arena_format(arena, "%s%.*s/%s", mount, (int)(end - group), group, file);
        least = fmin(least, number_or(read_pieces(arena, path, '\n')[0], INFINITY));
    }
    return least;
}

/* A line is "0::/GROUP" in version 2 of control groups, and "N:memory:/GROUP" in version 1. */
double triage_control_group_limit(const char *root)
{
    static const struct {
        const char *mark, *mount, *file;
    } versions[] = {{"::", "/sys/fs/cgroup", "memory.max"},
                    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"}};
    struct arena *arena = arena_create();
    double least = INFINITY;
    const char **lines = read_pieces(arena, arena_format(arena, "%s/proc/self/cgroup", root), '\n');
    for (; *lines; lines++) {
        const char *mark = strchrnul(*lines, ':');
        for (size_t i = 0; i < COUNT_OF(versions); i++) {
            if (!text_starts_with(mark, versions[i].mark))
                continue;
            const char *mount = arena_format(arena, "%s%s", root, versions[i].mount);
            const char *group = mark + strlen(versions[i].mark);
            least = fmin(least, least_up_from(arena, mount, group, versions[i].file));
        }
    }
    arena_destroy(arena);
    return least;
}

static double resource_limit(int resource)
{
    struct rlimit limit;
    bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_set ? (double)limit.rlim_cur : INFINITY;
}

static double installed_bytes(void)
{
    struct sysinfo system;
    if (sysinfo(&system) != 0)
        return INFINITY;
    return ((double)system.totalram + (double)system.totalswap) * system.mem_unit;
}

static void measure_use(double bytes[PAGE_COUNTS])
{
    struct arena *arena = arena_create();
    const char **words = read_pieces(arena, "/proc/self/statm", ' ');
    for (int i = 0; i < PAGE_COUNTS && words[i]; i++)
        bytes[i] = number_or(words[i], 0) * (double)sysconf(_SC_PAGESIZE);
    arena_destroy(arena);
}

struct room triage_room(void)
{
    double used[PAGE_COUNTS] = {0};
    measure_use(used);
    const struct room rooms[] = {
        {installed_bytes() - used[PAGES_RESIDENT], "this computer's memory"},
        {triage_control_group_limit("") - used[PAGES_RESIDENT],
         "the memory limit of this container or job"},
        {resource_limit(RLIMIT_AS) - used[PAGES_MAPPED], "'ulimit -v'"},
        {resource_limit(RLIMIT_DATA) - used[PAGES_OF_DATA], "'ulimit -d'"}};
    struct room least = rooms[0];
    for (size_t i = 1; i < COUNT_OF(rooms); i++)
        if (rooms[i].bytes < least.bytes)
            least = rooms[i];
    least.bytes = fmax(0, least.bytes - fmin(SPARE_SHARE * least.bytes, MOST_SPARE_BYTES));
    return least;
}

bool triage_refuse_for_room(struct room room, struct place place, const char *what,
                            makespan_error *error)
{
    struct arena *arena = arena_create();
    error_set(error, MAKESPAN_BAD_INPUT, place, "%s would take it past the limit of %s of memory",
              what, units_format_binary(arena, room.bytes));
    error_hint(error, "the limit comes from %s; with more, a larger input can be read", room.limit);
    arena_destroy(arena);
    return false;
}

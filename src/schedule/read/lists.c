/* What DOT and CSV share: lists such as "cpu=2, gpu", and telling a misspelt word. */
#include "schedule/read/read.h"

#include "base/ascii.h"
#include "base/text.h"

#define BLANKS " \t\n"

const char *schedule_trimmed(struct arena *arena, const char *text, size_t length)
{
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    size_t lead = length ? strspn(text, BLANKS) : 0;
    return arena_substring(arena, text + lead, length - lead);
}

/* Slips seldom touch the first letter, while other words often differ only there: `tag`, `lag`. */
const char *schedule_misspelt(const char *word, const char *const *choices)
{
    const char *nearest = text_nearest(word, choices);
    return nearest && *nearest == ascii_lower(*word) ? nearest : NULL;
}

/* Leaves `name` empty for an empty item. */
static bool read_item(const struct task_file *file, const char *item, const char **name,
                      int64_t *amount)
{
    const char *equals = strrchr(item, '=');
    *name = schedule_trimmed(file->scratch, item, equals ? (size_t)(equals - item) : strlen(item));
    *amount = 1;
    return !equals ||
           (**name &&
            text_to_integer(schedule_trimmed(file->scratch, equals + 1, strlen(equals + 1)),
                            amount)) ||
           refuse(file, "expected a list such as \"cpu=2, gpu=1\", not \"%s\"", item);
}

bool schedule_read_capacities(const struct task_file *file, const char *list)
{
    const char *name;
    int64_t amount;
    for (const char **item = text_split(file->scratch, list, ','); *item; item++)
        if (!read_item(file, *item, &name, &amount) ||
            (*name && !makespan_tasks_add_resource(file->tasks, name, amount, file->error)))
            return false;
    return true;
}

static bool guess_capacity(const struct task_file *file, const char *name, int64_t need)
{
    makespan_tasks *tasks = file->tasks;
    uint32_t number = map_get_name(&tasks->resource_numbers, name);
    if (number == MAP_ABSENT) {
        if (!makespan_tasks_add_resource(tasks, name, need, file->error))
            return false;
        array_last(&tasks->resources).guess = "the most that one task needs";
    } else if (tasks->resources.items[number].guess &&
               tasks->resources.items[number].capacity < need) {
        tasks->resources.items[number].capacity = need;
    }
    return true;
}

bool schedule_read_needs(const struct task_file *file, const char *list, uint32_t task,
                         bool adds_resources)
{
    char separator = adds_resources && strchr(list, ';') ? ';' : ',';
    const char *name;
    int64_t amount;
    for (const char **item = text_split(file->scratch, list, separator); *item; item++) {
        if (!read_item(file, *item, &name, &amount))
            return false;
        if (*name && ((adds_resources && !guess_capacity(file, name, amount)) ||
                      !schedule_add_need(file->tasks, task, name, amount, file->error)))
            return false;
    }
    return true;
}

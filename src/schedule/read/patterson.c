/* Patterson's form, which is only whole numbers. Line ends mean nothing, as RanGen wraps long rows.
 *
 *     JOBS RESOURCES
 *     a capacity for each resource
 *     for each job: its duration, a need for each resource, a count of successors, their numbers
 *
 * Tasks are named by their numbers, from 1, and resources R1, R2 and so on.
 */
#include "schedule/read/read.h"

#include "base/text.h"

#include <inttypes.h>

#define BLANKS " \t\v\f\n\x1a" /* the oldest sets end with MS-DOS's end of file */

struct reader {
    const struct task_file *file;
    const char *at;
    int64_t job_count;
    ARRAY(struct task_order) orders;
};

static bool has_more(struct reader *reader)
{
    int line = reader->file->tasks->place.line;
    for (; *reader->at && strchr(BLANKS, *reader->at); reader->at++)
        line += *reader->at == '\n';
    if (*reader->at)
        reader->file->tasks->place.line = line;
    return *reader->at;
}

static bool read_number(struct reader *reader, const char *what, int64_t least, int64_t most,
                        int64_t *number)
{
    if (!has_more(reader))
        return refuse(reader->file, "the file ends where %s should follow", what);
    size_t length = strcspn(reader->at, BLANKS);
    const char *word = arena_substring(reader->file->scratch, reader->at, length);
    reader->at += length;
    return (text_to_integer(word, number) && *number >= least && *number <= most) ||
           refuse(reader->file, "expected %s, from %" PRId64 " to %" PRId64 ", not '%s'", what,
                  least, most, word);
}

static bool read_job(struct reader *reader, uint32_t job)
{
    const struct task_file *file = reader->file;
    int64_t number, successor_count;
    if (!read_number(reader, "a job's duration", 0, (int64_t)SCHEDULE_MOST_TIME, &number) ||
        !makespan_tasks_add_task(file->tasks, arena_format(file->scratch, "%" PRIu32, job + 1),
                                 (double)number, file->error))
        return false;
    array_each(resource, &file->tasks->resources)
        if (!read_number(reader, "a need", 0, SCHEDULE_MOST_CAPACITY, &number) ||
            !schedule_add_need(file->tasks, job, resource->name, number, file->error))
            return false;
    if (!read_number(reader, "a count of successors", 0, reader->job_count, &successor_count))
        return false;
    while (successor_count--) {
        if (!read_number(reader, "a successor", 1, reader->job_count, &number))
            return false;
        array_push(file->scratch, &reader->orders, (struct task_order){job, (uint32_t)number - 1});
    }
    return true;
}

bool schedule_read_patterson(const struct task_file *file)
{
    struct reader reader = {file, file->text};
    int64_t resource_count, capacity;
    file->tasks->place.line = 1;
    if (!read_number(&reader, "the count of jobs", 1, SCHEDULE_MOST_TASKS, &reader.job_count) ||
        !read_number(&reader, "the count of resources", 0, SCHEDULE_MOST_RESOURCES,
                     &resource_count))
        return false;
    for (int i = 1; i <= resource_count; i++)
        if (!read_number(&reader, "a capacity", 0, SCHEDULE_MOST_CAPACITY, &capacity) ||
            !makespan_tasks_add_resource(file->tasks, arena_format(file->scratch, "R%d", i),
                                         capacity, file->error))
            return false;
    for (uint32_t job = 0; job < reader.job_count; job++)
        if (!read_job(&reader, job))
            return false;
    if (has_more(&reader))
        return refuse(file, "there is more after the last of the %" PRId64 " jobs",
                      reader.job_count);
    array_each(order, &reader.orders)
        if (!schedule_add_order(file->tasks, *order, file->error))
            return false;
    return true;
}

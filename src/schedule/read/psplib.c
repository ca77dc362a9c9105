/* PSPLIB's single-mode form: three tables of whole numbers, each under its title and ended by a
 * line of stars. Tasks are named by their job numbers, and resources R1, R2 and so on. */
#include "schedule/read/read.h"

#include "base/ascii.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define BLANKS " \t\v\f"

enum { LEADING_COLUMNS = 3 }; /* the job, its mode or modes, and its duration or successor count */

struct row {
    int line;
    ARRAY(int64_t) numbers;
};

struct table {
    int line; /* of its title */
    ARRAY(struct row) rows;
};

struct reader {
    const struct task_file *file;
    struct table links, jobs, capacities;
    int64_t stated_jobs; /* in the heading, or 0 */
};

static void move_to(const struct reader *reader, int line)
{
    reader->file->tasks->place.line = line;
}

static bool read_row(struct reader *reader, char *line, struct table *table)
{
    struct row row = {reader->file->tasks->place.line};
    char *rest;
    for (char *word = strtok_r(line, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        int64_t number;
        if (!text_to_integer(word, &number) || number < 0)
            return refuse(reader->file, "expected a whole number from 0 up, not '%s'", word);
        array_push(reader->file->scratch, &row.numbers, number);
    }
    array_push(reader->file->scratch, &table->rows, row);
    return true;
}

/* A line such as "- nonrenewable : 0 N". */
static bool read_heading(struct reader *reader, const char *line)
{
    const char *colon = strchr(line, ':');
    const char *digits = colon ? colon + 1 + strspn(colon + 1, BLANKS) : "";
    int64_t count;
    if (!text_to_integer(arena_substring(reader->file->scratch, digits, strcspn(digits, BLANKS)),
                         &count))
        return true;
    if (text_starts_with_any_case(line, "jobs"))
        reader->stated_jobs = count;
    if (count > 0 && (text_contains_any_case(line, "nonrenewable") ||
                      text_contains_any_case(line, "doubly constrained")))
        return refuse(reader->file, "only renewable resources can be scheduled");
    return true;
}

static struct table *table_with_title(struct reader *reader, const char *line)
{
    if (text_starts_with_any_case(line, "PRECEDENCE"))
        return &reader->links;
    if (text_starts_with_any_case(line, "REQUESTS"))
        return &reader->jobs;
    return text_starts_with_any_case(line, "RESOURCE") && text_contains_any_case(line, "AVAIL")
               ? &reader->capacities
               : NULL;
}

static bool read_tables(struct reader *reader)
{
    struct table *table = NULL;
    int number = 0;
    for (char *rest = arena_string(reader->file->scratch, reader->file->text); rest;) {
        char *line = strsep(&rest, "\n");
        line += strspn(line, BLANKS);
        move_to(reader, ++number);
        struct table *titled = table_with_title(reader, line);
        if (titled && titled->line)
            return refuse(reader->file, "this table was already given on line %d", titled->line);
        if (titled)
            titled->line = number;
        /* What stands between a table's title and its first number is its column headings. */
        bool is_row = table && *line && (table->rows.count || ascii_is_digit(*line));
        if (titled || *line == '*')
            table = titled;
        else if (is_row ? !read_row(reader, line, table) : !table && !read_heading(reader, line))
            return false;
    }
    return true;
}

static bool check_tables(const struct reader *reader)
{
    move_to(reader, 0);
    if (!reader->links.rows.count)
        return refuse(reader->file, "there is no table of PRECEDENCE RELATIONS");
    array_each(row, &reader->links.rows) {
        move_to(reader, row->line);
        const int64_t *numbers = row->numbers.items;
        if (row->numbers.count < LEADING_COLUMNS ||
            numbers[2] != (int64_t)row->numbers.count - LEADING_COLUMNS)
            return refuse(reader->file, "expected a job, its modes, its count of successors, and "
                                        "that many successors");
        if (numbers[1] != 1)
            return refuse(reader->file,
                          "job %" PRId64 " has %" PRId64 " modes, and only one is supported",
                          numbers[0], numbers[1]);
    }
    move_to(reader, reader->capacities.line);
    if (reader->capacities.rows.count != 1)
        return refuse(reader->file, "expected one row of RESOURCEAVAILABILITIES");
    move_to(reader, reader->jobs.line);
    int64_t count = reader->stated_jobs ? reader->stated_jobs : (int64_t)reader->links.rows.count;
    if (count != (int64_t)reader->jobs.rows.count || count != (int64_t)reader->links.rows.count)
        return refuse(reader->file,
                      "expected %" PRId64 " jobs, but PRECEDENCE RELATIONS has %zu and "
                      "REQUESTS/DURATIONS has %zu",
                      count, reader->links.rows.count, reader->jobs.rows.count);
    return true;
}

static const char *job_name(const struct reader *reader, int64_t job)
{
    return arena_format(reader->file->scratch, "%" PRId64, job);
}

static bool add_job(const struct reader *reader, const struct row *row)
{
    makespan_tasks *tasks = reader->file->tasks;
    const int64_t *numbers = row->numbers.items;
    move_to(reader, row->line);
    if (row->numbers.count != LEADING_COLUMNS + tasks->resources.count)
        return refuse(reader->file, "expected a job, its mode, its duration and %zu needs",
                      tasks->resources.count);
    const char *name = job_name(reader, numbers[0]);
    bool added = makespan_tasks_add_task(tasks, name, (double)numbers[2], reader->file->error);
    for (size_t i = 0; added && i < tasks->resources.count; i++)
        added = makespan_tasks_add_need(tasks, name, tasks->resources.items[i].name,
                                        numbers[LEADING_COLUMNS + i], reader->file->error);
    return added;
}

static bool add_links(const struct reader *reader)
{
    const struct task_file *file = reader->file;
    bool *seen = arena_array(file->scratch, bool, file->tasks->tasks.count);
    array_each(row, &reader->links.rows) {
        const char *name = job_name(reader, row->numbers.items[0]);
        uint32_t task;
        move_to(reader, row->line);
        if (!schedule_find_task(file->tasks, name, &task, file->error))
            return false;
        if (seen[task])
            return refuse(reader->file, "job %s has a second row of successors", name);
        seen[task] = true;
        for (size_t i = LEADING_COLUMNS; i < row->numbers.count; i++)
            if (!makespan_tasks_add_order(file->tasks, name,
                                          job_name(reader, row->numbers.items[i]), 0, file->error))
                return false;
    }
    return true;
}

bool schedule_read_psplib(const struct task_file *file)
{
    struct reader reader = {file};
    if (!read_tables(&reader) || !check_tables(&reader))
        return false;
    array_each(row, &reader.capacities.rows) {
        move_to(&reader, row->line);
        for (size_t i = 0; i < row->numbers.count; i++)
            if (!makespan_tasks_add_resource(file->tasks,
                                             arena_format(file->scratch, "R%zu", i + 1),
                                             row->numbers.items[i], file->error))
                return false;
    }
    array_each(row, &reader.jobs.rows)
        if (!add_job(&reader, row))
            return false;
    return add_links(&reader);
}

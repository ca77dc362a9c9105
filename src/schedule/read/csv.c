/* Tasks in a spreadsheet: a row for each, under a row of headings that may follow a title.
 *
 *     name,  duration (min), after,       cpu=8
 *     build, 12,             ,            4
 *     test,  7.5,            build,       1
 */
#include "schedule/read/read.h"

#include "base/ascii.h"
#include "base/text.h"
#include "schedule/read/cells.h"

#include <math.h>

#define SEPARATORS ",;\t|"
#define NO_COLUMN SIZE_MAX
#define TOTAL_TOLERANCE 0.01 /* a total is shown rounded */

enum { MOST_TITLE_ROWS = 100, MOST_COLUMNS = 16384, MOST_HEADINGS = 18 };
enum role { ID, NAME, DURATION, AFTER, BEFORE, NEEDS, ROLE_COUNT };

/* In lower case and with letters alone. Where several fit, the earliest in its list wins. */
static const char *const headings[ROLE_COUNT][MOST_HEADINGS + 1] = {
    [ID] = {"id", "taskid", "activityid", "jobid", "no", "number"},
    [NAME] = {"name", "taskname", "task", "activityname", "activity", "jobname", "job", "step",
              "target", "title"},
    [DURATION] = {"duration", "runtime", "elapsed", "time", "estimate", "seconds", "minutes",
                  "hours", "days", "weeks"},
    [AFTER] = {"after", "predecessors", "predecessor", "immediatepredecessors",
               "immediatepredecessor", "dependson", "depends", "dependencies", "dependency", "deps",
               "requires", "prerequisites", "blockedby", "precededby", "precedingactivity",
               "precedingactivities", "precedingtasks"},
    [BEFORE] = {"before", "successors", "successor"},
    [NEEDS] = {"needs", "resources", "resource", "resourcenames"},
};

struct resource_column {
    size_t column;
    const char *name;
};

struct sheet {
    const struct task_file *file;
    struct csv_cursor cursor;
    struct csv_row header;
    size_t columns[ROLE_COUNT];
    struct time_column times;
    ARRAY(struct resource_column) resource_columns;
    ARRAY(struct csv_row) rows;
    struct map labels; /* a task with an ID may be called by its name too */
};

static const char *cell_in(const struct csv_row *row, size_t column)
{
    return column < row->cells.count ? row->cells.items[column] : "";
}

/* ---- Headings */

/* "Task Name" gives "taskname", and "Duration (min)" gives "duration". */
static const char *letters_of(struct arena *arena, const char *heading)
{
    struct text letters = {arena};
    for (const char *at = heading; *at && *at != '(' && *at != '['; at++)
        if (ascii_is_letter(*at))
            text_add_bytes(&letters, &(char){ascii_lower(*at)}, 1);
    return text_equal(heading, "#") ? "id" : text_string(&letters);
}

static int rank_as(struct arena *arena, const char *heading, enum role role)
{
    const char *letters = letters_of(arena, heading);
    if (strchr(heading, '='))
        return -1;
    if (role == DURATION && strstr(letters, "duration")) /* as in duration_ms */
        return text_equal(letters, "duration") ? 0 : 1;
    return text_choice(letters, headings[role]);
}

static bool match_headings(struct sheet *sheet)
{
    const struct csv_row *header = &sheet->header;
    if (header->cells.count > MOST_COLUMNS)
        return false;
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        int best = MOST_HEADINGS;
        sheet->columns[role] = NO_COLUMN;
        for (size_t i = 0; i < header->cells.count; i++) {
            int rank = rank_as(sheet->file->scratch, header->cells.items[i], role);
            if (rank >= 0 && rank < best) {
                best = rank;
                sheet->columns[role] = i;
            }
        }
    }
    return sheet->columns[DURATION] != NO_COLUMN &&
           (sheet->columns[ID] != NO_COLUMN || sheet->columns[NAME] != NO_COLUMN);
}

/* The separator is the one under which a row has headings for a name and a duration. */
static bool find_header(struct sheet *sheet)
{
    const struct task_file *file = sheet->file;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        sheet->cursor = (struct csv_cursor){file->text, 1, *separator};
        while (*sheet->cursor.at && sheet->cursor.line <= MOST_TITLE_ROWS &&
               csv_next_row(file->scratch, &sheet->cursor, &sheet->header))
            if (match_headings(sheet))
                return true;
    }
    error_set(file->error, MAKESPAN_BAD_INPUT, file->tasks->place,
              "no row has headings for the tasks' names and their durations");
    error_hint(file->error, "start with a row such as: name,duration,after");
    return false;
}

/* That of "Duration (min)", "duration_ms", "Duration in days" or "Hours". "(h:mm:ss)" is none. */
static const char *titled_unit(struct arena *arena, const char *heading)
{
    const char *bracket = strpbrk(heading, "(["), *letters = letters_of(arena, heading);
    const char *word = heading;
    while (*word && !text_starts_with_any_case(word, "duration"))
        word++;
    if (bracket || *word) {
        const char *unit = bracket ? bracket + 1 : word + strlen("duration");
        unit += strspn(unit, " _-,/\n");
        unit += text_starts_with_any_case(unit, "in ") ? strlen("in ") : 0;
        return text_equal_any_case(word, "durations") || strchr(unit, ':')
                   ? ""
                   : arena_substring(arena, unit, strcspn(unit, ")]"));
    }
    return text_ends_with(letters, "s") ? letters : "";
}

/* A column that is not read is named in the report, unless it is surely a slip. */
static bool read_other_headings(struct sheet *sheet)
{
    const struct task_file *file = sheet->file;
    struct text unread = {file->scratch};
    const char *duration = cell_in(&sheet->header, sheet->columns[DURATION]);
    file->tasks->place.line = sheet->header.line;
    for (size_t i = 0; i < sheet->header.cells.count; i++) {
        const char *heading = sheet->header.cells.items[i];
        bool is_read = !*heading;
        for (enum role role = 0; role < ROLE_COUNT; role++)
            is_read |= sheet->columns[role] == i;
        for (enum role role = 0; !is_read && role < ROLE_COUNT; role++) {
            const char *letters = letters_of(file->scratch, heading);
            if (text_equal_any_case(heading, cell_in(&sheet->header, sheet->columns[role])))
                return refuse(file, "there are two columns headed '%s'", heading);
            const char *meant = role >= AFTER && sheet->columns[role] == NO_COLUMN
                                    ? schedule_misspelt(letters, headings[role])
                                    : NULL;
            if (meant && !strchr(heading, '='))
                return refuse(file, "there is no column '%s'; did you mean '%s'?", heading, meant);
        }
        if (!is_read &&
            rank_as(file->scratch, heading, DURATION) == rank_as(file->scratch, duration, DURATION))
            return refuse(file, "'%s' and '%s' could each be the duration: rename or delete one",
                          duration, heading);
        size_t known = file->tasks->resources.count;
        if (!is_read && strchr(heading, '=') && !schedule_read_capacities(file, heading))
            return false;
        if (file->tasks->resources.count > known)
            array_push(file->scratch, &sheet->resource_columns,
                       (struct resource_column){i, array_last(&file->tasks->resources).name});
        else if (!is_read)
            text_format(&unread, "%s'%s'", unread.length ? ", " : "", heading);
    }
    if (unread.length)
        schedule_assume(file->tasks,
                        "these columns were not read: %s; a resource is headed like cpu=8",
                        text_string(&unread));
    return true;
}

/* ---- Rows */

static bool collect_rows(struct sheet *sheet)
{
    const struct task_file *file = sheet->file;
    size_t duration = sheet->columns[DURATION];
    while (*sheet->cursor.at) {
        struct csv_row row = {0};
        file->tasks->place.line = sheet->cursor.line;
        if (!csv_next_row(file->scratch, &sheet->cursor, &row))
            return refuse(file, "a quote in this row is never closed");
        while (row.cells.count && !*array_last(&row.cells))
            row.cells.count--;
        if (!row.cells.count ||
            text_equal(cell_in(&row, duration), cell_in(&sheet->header, duration)))
            continue; /* empty, or the headings again on a new page */
        if (row.cells.count > sheet->header.cells.count)
            return refuse(file,
                          "this row has more cells than there are headings: put quotes "
                          "round a cell that holds a '%c'",
                          sheet->cursor.separator);
        if (sheet->rows.count == SCHEDULE_MOST_TASKS)
            return refuse(file, "there are over %d tasks", SCHEDULE_MOST_TASKS);
        csv_study_time(&sheet->times, cell_in(&row, duration));
        array_push(file->scratch, &sheet->rows, row);
    }
    return true;
}

static bool add_needs(const struct sheet *sheet, const struct csv_row *row, uint32_t task)
{
    const struct task_file *file = sheet->file;
    array_each(resource, &sheet->resource_columns) {
        const char *cell = cell_in(row, resource->column);
        double amount = 0;
        if (*cell && !(text_to_number(cell, &amount) && amount == floor(amount) &&
                       fabs(amount) <= SCHEDULE_MOST_TIME))
            return refuse(file, "a need for '%s' must be a whole number, not '%s'", resource->name,
                          cell);
        if (!schedule_add_need(file->tasks, task, resource->name, (int64_t)amount, file->error))
            return false;
    }
    return schedule_read_needs(file, cell_in(row, sheet->columns[NEEDS]), task, true);
}

static bool is_total(const struct sheet *sheet, const struct csv_row *row, double duration,
                     double sum)
{
    static const char *const words[] = {"total", "totals", "sum", "grandtotal", NULL};
    bool is_named_so = false;
    array_each(cell, &row->cells)
        is_named_so |= text_is_among(letters_of(sheet->file->scratch, *cell), words);
    return is_named_so && !*cell_in(row, sheet->columns[AFTER]) &&
           fabs(duration - sum) <= TOTAL_TOLERANCE * sum;
}

static bool add_tasks(struct sheet *sheet)
{
    const struct task_file *file = sheet->file;
    makespan_tasks *tasks = file->tasks;
    double sum = 0, duration;
    for (uint32_t task = 0; task < sheet->rows.count; task++) {
        const struct csv_row *row = &sheet->rows.items[task];
        const char *id = cell_in(row, sheet->columns[ID]),
                   *name = cell_in(row, sheet->columns[NAME]);
        const char *time = cell_in(row, sheet->columns[DURATION]);
        tasks->place.line = row->line;
        if (!*time)
            return refuse(file, "task '%s' has no duration", *name ? name : id);
        if (!csv_read_time(file->scratch, &sheet->times, time, tasks->place, &duration,
                           file->error))
            return false;
        if (task && task + 1 == sheet->rows.count && is_total(sheet, row, duration, sum)) {
            schedule_assume(tasks, "the last row is a total, and no task");
            sheet->rows.count--;
            break;
        }
        sum += duration;
        if (!makespan_tasks_add_task(tasks, *id ? id : name, duration, file->error) ||
            !add_needs(sheet, row, task))
            return false;
        if (*id && *name) {
            array_last(&tasks->tasks).label = arena_string(tasks->arena, name);
            bool is_repeated = map_get_name(&sheet->labels, name) != MAP_ABSENT;
            map_put_name(&sheet->labels, name, is_repeated ? SCHEDULE_MOST_TASKS : task);
        }
    }
    return true;
}

/* pandas writes the ID 3 as "3.0" in a column that has an empty cell. */
static uint32_t task_called(const struct sheet *sheet, const char *name)
{
    uint32_t task = map_get_name(&sheet->file->tasks->task_numbers, name);
    task = task == MAP_ABSENT ? map_get_name(&sheet->labels, name) : task;
    size_t digits = strspn(name, "0123456789");
    if (task == MAP_ABSENT && digits && text_equal(name + digits, ".0"))
        return task_called(sheet, arena_substring(sheet->file->scratch, name, digits));
    return task < SCHEDULE_MOST_TASKS ? task : MAP_ABSENT;
}

/* A name may hold a separator, so the whole list is tried as one before it is split. */
static bool add_orders(const struct sheet *sheet, uint32_t task, enum role role, const char *list,
                       const char *separators)
{
    static const char *const nothing[] = {"", "-", "--", "\u2013", "\u2014", "none", "n/a", NULL};
    const struct task_file *file = sheet->file;
    uint32_t other = task_called(sheet, list);
    if (other != MAP_ABSENT)
        return schedule_add_order(file->tasks,
                                  role == AFTER ? (struct task_order){other, task}
                                                : (struct task_order){task, other},
                                  file->error);
    if (text_choice(list, nothing) >= 0)
        return true;
    while (*separators && !strchr(list, *separators))
        separators++;
    const char **parts = *separators ? text_split(file->scratch, list, *separators) : NULL;
    if (!parts || (*separators == ' ' && task_called(sheet, *parts) == MAP_ABSENT))
        return schedule_find_task(file->tasks, list, &other, file->error);
    for (; *parts; parts++)
        if (!add_orders(sheet, task, role, schedule_trimmed(file->scratch, *parts, strlen(*parts)),
                        separators + 1))
            return false;
    return true;
}

bool schedule_read_csv(const struct task_file *file)
{
    struct sheet sheet = {file, .labels = {file->scratch}};
    if (!find_header(&sheet) || !read_other_headings(&sheet))
        return false;
    const char *unit = titled_unit(file->scratch, cell_in(&sheet.header, sheet.columns[DURATION]));
    /* Semicolons are written where the comma is the decimal mark. */
    sheet.times = (struct time_column){0, unit, *unit != '\0', sheet.cursor.separator == ';'};
    if (!collect_rows(&sheet) || !add_tasks(&sheet))
        return false;
    file->tasks->unit = arena_string(file->tasks->arena, sheet.times.unit);
    for (uint32_t task = 0; task < sheet.rows.count; task++) {
        const struct csv_row *row = &sheet.rows.items[task];
        file->tasks->place.line = row->line;
        for (enum role role = AFTER; role <= BEFORE; role++)
            if (!add_orders(&sheet, task, role, cell_in(row, sheet.columns[role]), "\n;|, "))
                return false;
    }
    return true;
}

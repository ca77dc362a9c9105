/* Tasks in JSON or YAML. A JSON list of tasks is visited one at a time, and never held whole. */
#include "schedule/read/read.h"

#include "base/document.h"

#include <string.h>

enum { ORDERS_PER_BATCH = 1024 };

/* Its earlier task is known by name alone. */
struct open_order {
    const char *earlier;
    struct task_order order;
    int line, column;
};

struct reader {
    const struct task_file *file;
    makespan_tasks *tasks;
    struct document document;
    bool has_resources, only_counts;
    size_t visited_count;
    /* Names are looked up in batches, which is faster. One that is not found may come later. */
    struct arena *batch_arena;
    ARRAY(struct open_order) batch, forward_orders;
};

static void move_to(struct reader *reader, const struct value *node)
{
    reader->tasks->place.line = node->line;
    reader->tasks->place.column = node->column;
}

static bool read_name(struct reader *reader, const struct value *node, const char **name)
{
    move_to(reader, node);
    *name = "";
    return document_text(&reader->document, node, name);
}

static bool read_amount(struct reader *reader, const struct value *node, int64_t *amount)
{
    *amount = 0;
    if (node->kind == VALUE_NULL)
        return document_expected(&reader->document, node, "a whole number");
    return document_integer(&reader->document, node, 0, SCHEDULE_MOST_CAPACITY, amount);
}

static uint32_t last_task(const struct reader *reader)
{
    return (uint32_t)reader->tasks->tasks.count - 1;
}

static bool read_need(struct reader *reader, const char *resource, const struct value *amount_node)
{
    int64_t amount = 1;
    return (!amount_node || read_amount(reader, amount_node, &amount)) &&
           schedule_add_need(reader->tasks, last_task(reader), resource, amount,
                             reader->file->error);
}

static bool add_order(struct reader *reader, struct open_order *open)
{
    makespan_tasks *tasks = reader->tasks;
    makespan_error *error = reader->file->error;
    tasks->place = (struct place){tasks->place.file, open->line, open->column};
    return (open->order.earlier != MAP_ABSENT ||
            schedule_find_task(tasks, open->earlier, &open->order.earlier, error)) &&
           schedule_add_order(tasks, open->order, error);
}

static bool close_batch(struct reader *reader)
{
    struct arena *scratch = reader->file->scratch;
    const char *names[ORDERS_PER_BATCH];
    uint32_t numbers[ORDERS_PER_BATCH];
    for (size_t i = 0; i < reader->batch.count; i++)
        names[i] = reader->batch.items[i].earlier;
    map_get_names(&reader->tasks->task_numbers, names, reader->batch.count, numbers);
    for (size_t i = 0; i < reader->batch.count; i++) {
        struct open_order *open = &reader->batch.items[i];
        open->order.earlier = numbers[i];
        if (numbers[i] == MAP_ABSENT) {
            open->earlier = arena_string(scratch, open->earlier);
            array_push(scratch, &reader->forward_orders, *open);
        } else if (!add_order(reader, open)) {
            return false;
        }
    }
    reader->batch.count = 0;
    arena_destroy(reader->batch_arena);
    reader->batch_arena = arena_create();
    return true;
}

static bool read_order(struct reader *reader, const char *earlier, const struct value *lag)
{
    struct open_order open = {arena_string(reader->batch_arena, earlier),
                              {.later = last_task(reader)},
                              reader->tasks->place.line,
                              reader->tasks->place.column};
    if (!document_number(&reader->document, lag, 0, SCHEDULE_MOST_TIME, &open.order.lag))
        return false;
    array_push(reader->file->scratch, &reader->batch, open);
    return reader->batch.count < ORDERS_PER_BATCH || close_batch(reader);
}

/* `needs` and `after` each take one name, a list of names, or a mapping from names to numbers. */
static bool read_names(struct reader *reader, const struct value *node,
                       bool (*take)(struct reader *, const char *name, const struct value *number))
{
    const char *name;
    if (!node || node->kind == VALUE_NULL)
        return true;
    if (node->kind != VALUE_LIST && node->kind != VALUE_OBJECT)
        return read_name(reader, node, &name) && take(reader, name, NULL);
    value_each(item, node) {
        move_to(reader, item);
        if (node->kind == VALUE_OBJECT
                ? !take(reader, item->key, item)
                : !read_name(reader, item, &name) || !take(reader, name, NULL))
            return false;
    }
    return true;
}

/* A task in a mapping is named by its key, and one in a list by its `name`. */
static bool read_task(struct reader *reader, const struct value *task)
{
    static const char *const keys[] = {"name", "duration", "needs", "after", NULL};
    const struct document *document = &reader->document;
    const char *name = task->key;
    double duration = 0;
    if (!document_keys(document, task, name ? keys + 1 : keys) ||
        !document_require(document, task, "duration") ||
        !document_number(document, value_get(task, "duration"), 0, SCHEDULE_MOST_TIME, &duration))
        return false;
    move_to(reader, task);
    if (!name && (!document_require(document, task, "name") ||
                  !read_name(reader, value_get(task, "name"), &name)))
        return false;
    return makespan_tasks_add_task(reader->tasks, name, duration, reader->file->error) &&
           read_names(reader, value_get(task, "needs"), read_need) &&
           read_names(reader, value_get(task, "after"), read_order);
}

static bool read_resources(struct reader *reader)
{
    const struct value *resources = value_get(reader->document.root, "resources");
    if (reader->has_resources)
        return true;
    reader->has_resources = true;
    if (!document_mapping(&reader->document, resources))
        return false;
    value_each(resource, resources) {
        int64_t capacity;
        move_to(reader, resource);
        if (!read_amount(reader, resource, &capacity) ||
            !makespan_tasks_add_resource(reader->tasks, resource->key, capacity,
                                         reader->file->error))
            return false;
    }
    return true;
}

/* Where a task needs resources that come later in the file, it and the rest wait for a second
 * reading, which passes over those before it. */
static bool visit_task(void *user, const struct value *task)
{
    struct reader *reader = user;
    const struct value *root = reader->document.root;
    if (reader->visited_count++ == 0 && (!document_mapping(&reader->document, root) ||
                                         (value_get(root, "resources") && !read_resources(reader))))
        return false;
    if (reader->visited_count > SCHEDULE_MOST_TASKS)
        return document_fail(&reader->document, task, "there are over %d tasks",
                             SCHEDULE_MOST_TASKS);
    bool is_next = !reader->only_counts && reader->visited_count == reader->tasks->tasks.count + 1;
    return !is_next || (!reader->has_resources && value_get(task, "needs")) ||
           read_task(reader, task);
}

static bool read_remaining_tasks(struct reader *reader)
{
    struct document *document = &reader->document;
    const struct value *tasks = value_get(document->root, "tasks");
    if (tasks->kind == VALUE_OBJECT) {
        value_each(task, tasks)
            if (!read_task(reader, task))
                return false;
        return true;
    }
    if (reader->visited_count == reader->tasks->tasks.count)
        return document_list(document, tasks);
    reader->visited_count = 0;
    reader->only_counts = false;
    return document_parse(document, document->file, document->text);
}

/* Such a file is first only counted, so that it is refused before it fills the memory. */
static bool may_have_too_many(const char *text)
{
    size_t count = 0;
    for (; count <= SCHEDULE_MOST_TASKS && (text = strchr(text, '{')); text++)
        count++;
    return count > SCHEDULE_MOST_TASKS;
}

static bool read_document(const struct task_file *file, enum document_syntax syntax)
{
    static const char *const keys[] = {"unit", "resources", "tasks", NULL};
    struct reader reader = {
        file, file->tasks, {file->scratch, file->error, syntax, visit_task, &reader, "tasks"}};
    struct document *document = &reader.document;
    const char *unit = "";
    reader.only_counts = may_have_too_many(file->text);
    reader.batch_arena = arena_create();
    bool read = document_parse(document, file->tasks->place.file, file->text) &&
                document_keys(document, document->root, keys) &&
                document_require(document, document->root, "tasks") &&
                document_text(document, value_get(document->root, "unit"), &unit) &&
                read_resources(&reader) && read_remaining_tasks(&reader) && close_batch(&reader);
    array_each(open, &reader.forward_orders)
        read = read && add_order(&reader, open);
    file->tasks->unit = arena_string(file->tasks->arena, unit);
    arena_destroy(reader.batch_arena);
    return read;
}

bool schedule_read_yaml(const struct task_file *file)
{
    return read_document(file, SYNTAX_YAML);
}

bool schedule_read_json(const struct task_file *file)
{
    return read_document(file, SYNTAX_JSON);
}

/* Each table of an export becomes events with the categories of PyTorch's profiler. */
#include "triage/trace/nsight.h"

#include "base/guard.h"

#ifdef MAKESPAN_WITH_NSIGHT
#include <sqlite3.h>
#include <sys/stat.h>

#define KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"
#define STRING(id) "(SELECT value FROM StringIds WHERE id = " id ")"
/* Each process numbers its own correlations. Its number is a thread's, less the low 24 bits. */
#define IN_ITS_PROCESS \
    "globalTid >> 24 IN (SELECT globalPid >> 24 FROM " KERNELS " WHERE deviceId = ?1)"

/* Each gives a start, an end, a name, a stream or thread, and a correlation. An export leaves out
 * the tables that would be empty. */
static const struct query {
    const char *category, *table, *text;
} queries[] = {
    {"kernel", KERNELS,
     "SELECT start, end, " STRING("demangledName") ", streamId, correlationId FROM " KERNELS
                                                   " WHERE deviceId = ?1"},
    {"gpu_memcpy", "CUPTI_ACTIVITY_KIND_MEMCPY",
     "SELECT start, end, CASE copyKind WHEN 1 THEN 'Memcpy HtoD' WHEN 2 THEN 'Memcpy DtoH' "
     "WHEN 10 THEN 'Memcpy PtoP' ELSE 'Memcpy DtoD' END, streamId, correlationId "
     "FROM CUPTI_ACTIVITY_KIND_MEMCPY WHERE deviceId = ?1"},
    {"gpu_memset", "CUPTI_ACTIVITY_KIND_MEMSET",
     "SELECT start, end, 'Memset', streamId, correlationId FROM CUPTI_ACTIVITY_KIND_MEMSET WHERE "
     "deviceId = ?1"},
    {"cuda_runtime", "CUPTI_ACTIVITY_KIND_RUNTIME",
     "SELECT start, end, " STRING("nameId") ", globalTid, correlationId FROM "
                                            "CUPTI_ACTIVITY_KIND_RUNTIME WHERE " IN_ITS_PROCESS},
    {"user_annotation", "NVTX_EVENTS",
     "SELECT start, end, coalesce(text, " STRING(
         "textId") "), globalTid, -1 FROM NVTX_EVENTS WHERE end > start AND " IN_ITS_PROCESS},
};

/* Leaves room to add a time to a duration. */
#define MOST_NANOSECONDS ((int64_t)4e18)
/* Instructions of SQLite's machine that a query may take for each byte of the file. Without the
 * index that an export has on its strings, one would take quadratic time. */
enum { STEPS_FOR_EACH_BYTE = 100, STEPS_BETWEEN_CHECKS = 1000 };

struct database {
    sqlite3 *handle;
    sqlite3_stmt *statement; /* one at a time */
    const char *path;
    double steps_left;
};

static int is_over_budget(void *user)
{
    struct database *database = user;
    return (database->steps_left -= STEPS_BETWEEN_CHECKS) < 0;
}

/* Views and triggers are the file's own programs, so none is run. */
static bool open_database(struct database *database)
{
    struct stat status;
    if (stat(database->path, &status) != 0 ||
        sqlite3_open_v2(database->path, &database->handle, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK)
        return false;
    database->steps_left = STEPS_FOR_EACH_BYTE * (double)status.st_size;
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_progress_handler(database->handle, STEPS_BETWEEN_CHECKS, is_over_budget, database);
    return true;
}

static void close_database(void *user)
{
    struct database *database = user;
    sqlite3_finalize(database->statement);
    sqlite3_close(database->handle);
}

static bool refuse(const struct database *database, makespan_error *error)
{
    error_set(error, MAKESPAN_BAD_INPUT, (struct place){database->path},
              "this is no export of Nsight Systems with CUDA kernels: %s",
              database->handle ? sqlite3_errmsg(database->handle) : "it cannot be opened");
    error_hint(
        error,
        "record with `nsys profile --trace=cuda,nvtx`, and then `nsys export --type sqlite`");
    return false;
}

static sqlite3_stmt *prepare(struct database *database, const char *text, int device)
{
    sqlite3_finalize(database->statement);
    if (sqlite3_prepare_v2(database->handle, text, -1, &database->statement, NULL) == SQLITE_OK &&
        sqlite3_bind_parameter_count(database->statement) > 0)
        sqlite3_bind_int(database->statement, 1, device);
    return database->statement;
}

static const char *text_at(sqlite3_stmt *row, int column, struct text *storage)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    storage->length = 0;
    text_add_bytes(storage, text ? text : "", text ? strnlen(text, EVENT_LONGEST_TEXT) : 0);
    return text_string(storage);
}

bool triage_nsight_devices(const char *path, int devices[NSIGHT_MOST_DEVICES], size_t *count,
                           makespan_error *error)
{
    struct database database = {.path = path};
    sqlite3_stmt *rows =
        open_database(&database)
            ? prepare(&database,
                      "SELECT DISTINCT deviceId FROM " KERNELS " WHERE deviceId >= 0 ORDER BY 1", 0)
            : NULL;
    int status = SQLITE_ERROR;
    for (*count = 0;
         rows && (status = sqlite3_step(rows)) == SQLITE_ROW && *count < NSIGHT_MOST_DEVICES;)
        devices[(*count)++] = sqlite3_column_int(rows, 0);
    bool is_read = status == SQLITE_ROW
                       ? fail_at(error, (struct place){path},
                                 "an export may have at most %d devices", NSIGHT_MOST_DEVICES)
                       : (status == SQLITE_DONE && *count > 0) || refuse(&database, error);
    close_database(&database);
    return is_read;
}

static void read_properties(struct arena *arena, struct database *database, int device,
                            struct event *event)
{
    sqlite3_stmt *row = prepare(
        database, "SELECT name, smCount, totalMemory FROM TARGET_INFO_GPU ORDER BY id = ?1 DESC",
        device);
    if (row && sqlite3_step(row) == SQLITE_ROW) {
        event->texts[DEVICE_NAME] = text_at(row, 0, &(struct text){arena});
        event->numbers[MULTIPROCESSORS] = sqlite3_column_int64(row, 1);
        event->numbers[MEMORY_BYTES] = sqlite3_column_int64(row, 2);
        triage_event_list_device(arena, event);
    }
}

/* A capture may start before the session's zero, so all times are moved up by this. */
#define ORIGIN ((int64_t)1e12)

static void read_row(sqlite3_stmt *row, struct text storage[2], struct event *event)
{
    int64_t start = sqlite3_column_int64(row, 0), end = sqlite3_column_int64(row, 1);
    bool is_sound = start > -ORIGIN && end >= start && end < MOST_NANOSECONDS;
    event->numbers[START] = is_sound ? start + ORIGIN : -1;
    event->numbers[DURATION] = is_sound ? end - start : -1;
    event->texts[NAME] = text_at(row, 2, &storage[0]);
    event->texts[STREAM] = event->texts[THREAD] = text_at(row, 3, &storage[1]);
    event->numbers[CORRELATION] = sqlite3_column_int64(row, 4);
}

bool triage_nsight_events(struct arena *arena, const char *path, int device, struct event *event,
                          bool (*visit)(void *user), void *user, makespan_error *error)
{
    struct database database = {.path = path};
    HOLD(close_database, &database);
    struct text storage[2] = {{arena}, {arena}};
    *event = (struct event){.place = {path}, .has_events = true};
    triage_event_clear(event, 0, FIELD_COUNT);
    event->texts[PHASE] = "X";
    event->texts[DEVICE] = arena_format(arena, "%d", device);
    event->numbers[RANK] = device;
    bool is_read = open_database(&database) || refuse(&database, error);
    table_each(query, queries) {
        if (!is_read || sqlite3_table_column_metadata(database.handle, NULL, query->table, NULL,
                                                      NULL, NULL, NULL, NULL, NULL) != SQLITE_OK)
            continue;
        sqlite3_stmt *rows = prepare(&database, query->text, device);
        int status = SQLITE_ERROR;
        event->texts[CATEGORY] = query->category;
        while (is_read && rows && (status = sqlite3_step(rows)) == SQLITE_ROW) {
            read_row(rows, storage, event);
            is_read = visit(user);
        }
        is_read = is_read && (status == SQLITE_DONE || refuse(&database, error));
    }
    if (is_read)
        read_properties(arena, &database, device, event);
    close_database(&database);
    return is_read;
}

#else

bool triage_nsight_devices(const char *path, int devices[NSIGHT_MOST_DEVICES], size_t *count,
                           makespan_error *error)
{
    (void)devices;
    *count = 0;
    error_set(error, MAKESPAN_BAD_INPUT, (struct place){path},
              "this build cannot read Nsight Systems' exports");
    error_hint(error, "install libsqlite3-dev, and build with -DMAKESPAN_WITH_NSIGHT=ON");
    return false;
}

#endif

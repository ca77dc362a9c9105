/* The recording API: builds a trace call by call. */
#include "base/guard.h"
#include "sync/report/check.h"
#include "sync/trace/builder.h"

#include <makespan/record.h>

enum { MOST_NAME_BYTES = 1024 };

struct makespan_recorder {
    struct arena *arena;
    const char *name;
    struct trace *trace;
    ARRAY(struct site) sites;
    ARRAY(int64_t) calls; /* how often each site has been reached */
    struct map site_numbers, threads;
    struct text site_key;
    uint32_t thread;
    bool is_finished;
    makespan_error error; /* the first */
};

static const char *copy_name(makespan_recorder *recorder, const char *name, const char *otherwise)
{
    return arena_format(recorder->arena, "%.*s", MOST_NAME_BYTES, name && *name ? name : otherwise);
}

makespan_recorder *makespan_recorder_create(const char *name)
{
    GUARD(NULL, NULL);
    struct arena *arena = arena_create();
    makespan_recorder *recorder = arena_new(arena, makespan_recorder);
    *recorder =
        (makespan_recorder){arena, .trace = sync_trace_create(arena), .site_numbers = {arena},
                            .threads = {arena}, .site_key = {arena}};
    recorder->name = copy_name(recorder, name, "recording");
    map_put_name(&recorder->threads, recorder->trace->threads.items[0].name, 0);
    makespan_record_space(recorder, "memory");
    return recorder;
}

void makespan_recorder_free(makespan_recorder *recorder)
{
    if (recorder)
        arena_destroy(recorder->arena);
}

static bool is_open(makespan_recorder *recorder)
{
    return recorder->error.status == MAKESPAN_OK &&
           (!recorder->is_finished ||
            fail(&recorder->error, "a recording cannot be added to once it has been checked"));
}

static bool require(makespan_recorder *recorder, bool holds, const char *mistake)
{
    return holds || fail(&recorder->error, "%s", mistake);
}

makespan_engine makespan_record_engine(makespan_recorder *recorder, const char *name,
                                       makespan_engine_kind kind)
{
    GUARD(&recorder->error, (makespan_engine){0});
    bool added =
        is_open(recorder) &&
        require(recorder, (size_t)kind <= MAKESPAN_HOST, "there is no such kind of engine") &&
        sync_add_engine(recorder->trace, copy_name(recorder, name, "engine"),
                        (enum engine_kind)kind, &recorder->error);
    return (makespan_engine){added ? recorder->trace->engines.count : 0};
}

static bool is_engine(makespan_recorder *recorder, makespan_engine engine)
{
    return require(recorder, engine.id - 1 < recorder->trace->engines.count,
                   "the engine is not one of this recorder's");
}

void makespan_record_async_proxy(makespan_recorder *recorder, makespan_engine engine)
{
    if (is_open(recorder) && is_engine(recorder, engine))
        recorder->trace->engines.items[engine.id - 1].is_async = true;
}

makespan_object makespan_record_object(makespan_recorder *recorder, const char *name,
                                       makespan_primitive kind, int64_t count)
{
    GUARD(&recorder->error, (makespan_object){0});
    if (!is_open(recorder) ||
        !require(recorder, (size_t)kind <= MAKESPAN_COLLECTIVE, "there is no such primitive"))
        return (makespan_object){0};
    struct object object = {copy_name(recorder, name, "object"), NONE, (enum object_kind)kind,
                            count ? count : kind != MAKESPAN_SEMAPHORE};
    bool added = sync_add_object(recorder->trace, object, &recorder->error);
    return (makespan_object){added ? recorder->trace->objects.count : 0};
}

makespan_space makespan_record_space(makespan_recorder *recorder, const char *name)
{
    GUARD(&recorder->error, (makespan_space){0});
    if (!is_open(recorder))
        return (makespan_space){0};
    sync_add_buffer(recorder->trace,
                    (struct buffer){copy_name(recorder, name, "memory"), .is_address_space = true});
    return (makespan_space){recorder->trace->buffers.count - 1};
}

void makespan_record_thread(makespan_recorder *recorder, const char *name)
{
    GUARD(&recorder->error, );
    if (!is_open(recorder))
        return;
    name = name ? name : recorder->trace->threads.items[0].name;
    if (map_get_name(&recorder->threads, name) == MAP_ABSENT) {
        map_put_name(&recorder->threads, arena_string(recorder->arena, name),
                     recorder->trace->threads.count);
        sync_add_thread(recorder->trace, copy_name(recorder, name, "thread"));
    }
    recorder->thread = map_get_name(&recorder->threads, name);
}

/* One line may issue several things, as a macro does, so the name is part of a site. */
static uint32_t find_site(makespan_recorder *recorder, makespan_site site, const char *name)
{
    recorder->site_key.length = 0;
    text_format(&recorder->site_key, "%d\n%s\n%s", site.line, name, site.file ? site.file : "");
    const char *key = text_string(&recorder->site_key);
    if (map_get_name(&recorder->site_numbers, key) == MAP_ABSENT) {
        struct place place = {copy_name(recorder, site.file, recorder->name), site.line, 0};
        map_put_name(&recorder->site_numbers, arena_string(recorder->arena, key),
                     recorder->sites.count);
        array_push(recorder->arena, &recorder->sites,
                   (struct site){place, copy_name(recorder, name, "command")});
        array_push(recorder->arena, &recorder->calls, 0);
    }
    return map_get_name(&recorder->site_numbers, key);
}

/* A call is told from the others at its site by counting them, as a loop counts its trips. */
static bool start_call(makespan_recorder *recorder, makespan_engine engine, makespan_site site,
                       const char *name, struct issuer *by)
{
    struct trace *trace = recorder->trace;
    if (!is_open(recorder) || !is_engine(recorder, engine))
        return false;
    *by = (struct issuer){recorder->thread, engine.id - 1, find_site(recorder, site, name),
                          trace->frames.count};
    array_push(recorder->arena, &trace->frames,
               (struct frame){"call", ++recorder->calls.items[by->site], 0, NONE});
    return true;
}

/* Gives the first mistake the user's place. */
static void end_call(makespan_recorder *recorder, makespan_site site, bool succeeded)
{
    makespan_error *error = &recorder->error;
    if (succeeded || error->line || !site.file)
        return;
    snprintf(error->file, sizeof error->file, "%s", site.file);
    error->line = site.line;
}

static bool is_object(makespan_recorder *recorder, makespan_object object)
{
    return require(recorder, object.id - 1 < recorder->trace->objects.count,
                   "the flag or other object is not one of this recorder's");
}

static bool add_region(makespan_recorder *recorder, const makespan_region *region)
{
    if (!require(recorder, (size_t)region->access <= MAKESPAN_ATOMIC, "there is no such access") ||
        !require(recorder, region->space.id < recorder->trace->buffers.count,
                 "the address space is not one of this recorder's") ||
        !require(recorder, region->bytes <= UINT64_MAX - region->address,
                 "the region runs past the end of the address space") ||
        !require(recorder, region->access != MAKESPAN_ATOMIC || !region->has_version,
                 "atomics finish in any order, so they cannot stamp a version"))
        return false;
    struct access access = {place_of_address(region->address),
                            place_of_address(region->address + region->bytes),
                            region->version,
                            .row_high = 1,
                            .buffer = region->space.id,
                            .mode = region->access,
                            .has_version = region->has_version};
    return sync_add_access(recorder->trace, access, &recorder->error);
}

static bool add_command(makespan_recorder *recorder, struct issuer by,
                        const makespan_command *command)
{
    uint32_t collective = command->joins.id - 1;
    if (!require(recorder, command->regions || !command->region_count, "the regions are NULL"))
        return false;
    for (size_t i = 0; i < command->region_count; i++)
        if (!add_region(recorder, &command->regions[i]))
            return false;
    if (collective != NONE &&
        !(is_object(recorder, command->joins) &&
          require(recorder, recorder->trace->objects.items[collective].kind == OBJECT_COLLECTIVE,
                  "a command can join only a collective")))
        return false;
    return sync_issue_command(recorder->trace, by, command->takes ? command->takes : 1, collective,
                              &recorder->error);
}

void makespan_record_command(makespan_recorder *recorder, makespan_engine engine,
                             const makespan_command *command, makespan_site site)
{
    GUARD(&recorder->error, );
    struct issuer by;
    if (recorder->error.status == MAKESPAN_OK)
        end_call(recorder, site,
                 start_call(recorder, engine, site, command->name ? command->name : "", &by) &&
                     add_command(recorder, by, command));
}

/* `target` is an object's id, or for VERB_WAIT_GROUP an engine's. */
static bool issue(makespan_recorder *recorder, enum verb verb, struct issuer by, uint32_t target,
                  int64_t amount)
{
    if (verb == VERB_WAIT_GROUP && !is_engine(recorder, (makespan_engine){target}))
        return false;
    if (verb < VERB_WAIT_GROUP) {
        if (!is_object(recorder, (makespan_object){target}))
            return false;
        enum object_kind kind = recorder->trace->objects.items[target - 1].kind;
        amount = kind == OBJECT_FLAG || kind == OBJECT_EVENT ? 1 : amount;
    }
    return sync_issue(recorder->trace, by, verb, target - 1, amount, &recorder->error);
}

static void record(makespan_recorder *recorder, enum verb verb, makespan_engine engine,
                   uint32_t target, int64_t amount, makespan_site site)
{
    GUARD(&recorder->error, );
    static const char *const names[] = {"signal",  "begin", "end",   "wait",  "wait",
                                        "pending", "drain", "fence", "commit"};
    struct issuer by;
    if (recorder->error.status == MAKESPAN_OK)
        end_call(recorder, site,
                 start_call(recorder, engine, site, names[verb], &by) &&
                     issue(recorder, verb, by, target, amount));
}

void makespan_record_signal(makespan_recorder *recorder, makespan_engine engine,
                            makespan_object object, int64_t amount, makespan_site site)
{
    record(recorder, VERB_SIGNAL, engine, object.id, amount, site);
}

void makespan_record_wait(makespan_recorder *recorder, makespan_engine engine,
                          makespan_object object, int64_t amount, makespan_site site)
{
    record(recorder, VERB_WAIT, engine, object.id, amount, site);
}

void makespan_record_wait_equal(makespan_recorder *recorder, makespan_engine engine,
                                makespan_object timeline, int64_t value, makespan_site site)
{
    record(recorder, VERB_WAIT_EQUAL, engine, timeline.id, value, site);
}

void makespan_record_proxy_fence(makespan_recorder *recorder, makespan_engine engine,
                                 makespan_site site)
{
    record(recorder, VERB_FENCE, engine, 0, 0, site);
}

void makespan_record_begin(makespan_recorder *recorder, makespan_engine engine,
                           makespan_object object, makespan_site site)
{
    record(recorder, VERB_BEGIN, engine, object.id, 0, site);
}

void makespan_record_end(makespan_recorder *recorder, makespan_engine engine,
                         makespan_object object, int64_t amount, makespan_site site)
{
    record(recorder, VERB_END, engine, object.id, amount, site);
}

void makespan_record_drain(makespan_recorder *recorder, makespan_engine engine, makespan_site site)
{
    record(recorder, VERB_DRAIN, engine, 0, 0, site);
}

void makespan_record_commit(makespan_recorder *recorder, makespan_engine engine, makespan_site site)
{
    record(recorder, VERB_COMMIT, engine, 0, 0, site);
}

void makespan_record_wait_pending(makespan_recorder *recorder, makespan_engine engine,
                                  makespan_engine committer, int64_t pending, makespan_site site)
{
    record(recorder, VERB_WAIT_GROUP, engine, committer.id, pending, site);
}

static void finish(makespan_recorder *recorder)
{
    struct trace *trace = recorder->trace;
    recorder->is_finished = true;
    trace->sites = recorder->sites.items;
    array_each(op, &trace->operations)
        if (recorder->calls.items[op->site] == 1)
            op->frame = NONE;
    sync_trace_finish(trace, &recorder->error);
}

makespan_verdict *makespan_recorder_check(makespan_recorder *recorder,
                                          const makespan_check_options *options,
                                          makespan_error *error)
{
    GUARD(error, NULL);
    if (!recorder->is_finished && recorder->error.status == MAKESPAN_OK)
        finish(recorder);
    if (recorder->error.status != MAKESPAN_OK) {
        *error = recorder->error;
        return NULL;
    }
    return sync_check_recording(recorder->name, recorder->trace, recorder->sites.count, options,
                                error);
}

/* From JSON's tokens to the fields of events. No tree is built, since that would take as long again
 * as the parsing. */
#include "triage/trace/event.h"

#include "base/ascii.h"
#include "base/guard.h"
#include "base/json.h"
#include "triage/trace/source.h"

#include <math.h>

/* Leaves room to add a time to a duration. */
#define MOST_MICROSECONDS 4e15

/* What a value is to us. The first few are lists and objects, and the last are kept in a field. */
enum role {
    IGNORED,
    ROOT,
    EVENTS,
    EVENT,
    ARGUMENTS,
    RANK_INFO,
    DEVICES,
    ONE_DEVICE,
    TEXT,
    COUNT,
    TIME,
    SHAPE
};

enum { DEEPEST_ROLE = 4 };

#define KEY(text) text, sizeof(text) - 1

/* Each list ends with a NULL key, which stands for every other key, and for an item of a list. */
static const struct member {
    const char *key;
    size_t length;
    enum role role;
    enum field field;
} *const members[] = {
    [IGNORED] = (const struct member[]){{0}},
    [ROOT] = (const struct member[]){{KEY("traceEvents"), EVENTS},
                                     {KEY("distributedInfo"), RANK_INFO},
                                     {KEY("deviceProperties"), DEVICES},
                                     {0}},
    [EVENTS] = (const struct member[]){{.role = EVENT}},
    [EVENT] = (const struct member[]){{KEY("ph"), TEXT, PHASE},
                                      {KEY("cat"), TEXT, CATEGORY},
                                      {KEY("name"), TEXT, NAME},
                                      {KEY("pid"), TEXT, PROCESS},
                                      {KEY("tid"), TEXT, THREAD},
                                      {KEY("ts"), TIME, START},
                                      {KEY("dur"), TIME, DURATION},
                                      {KEY("args"), ARGUMENTS},
                                      {0}},
    [ARGUMENTS] = (const struct member[]){{KEY("External id"), COUNT, EXTERNAL_ID},
                                          {KEY("external id"), COUNT, EXTERNAL_ID},
                                          {KEY("correlation"), COUNT, CORRELATION},
                                          {KEY("device"), TEXT, DEVICE},
                                          {KEY("stream"), TEXT, STREAM},
                                          {KEY("Input Dims"), SHAPE, SIZES},
                                          {KEY("Input dims"), SHAPE, SIZES},
                                          {KEY("Input type"), SHAPE, TYPES},
                                          {KEY("Concrete Inputs"), SHAPE, VALUES},
                                          {KEY("In msg nelems"), COUNT, ELEMENTS},
                                          {KEY("dtype"), TEXT, ELEMENT_TYPE},
                                          {KEY("wait_on_stream"), TEXT, SOURCE_STREAM},
                                          {KEY("wait_on_cuda_event_record_corr_id"), COUNT,
                                           RECORD_CORRELATION},
                                          {0}},
    [RANK_INFO] = (const struct member[]){{KEY("rank"), COUNT, RANK}, {0}},
    [DEVICES] = (const struct member[]){{.role = ONE_DEVICE}},
    [ONE_DEVICE] = (const struct member[]){{KEY("id"), COUNT, DEVICE_ID},
                                           {KEY("name"), TEXT, DEVICE_NAME},
                                           {KEY("numSms"), COUNT, MULTIPROCESSORS},
                                           {KEY("totalGlobalMem"), COUNT, MEMORY_BYTES},
                                           {0}},
};

struct scanner {
    gzFile file;
    const char *path;
    makespan_error *error;
    struct event *event;
    bool (*visit)(void *user);
    void *user;
    enum role open[DEEPEST_ROLE + 1]; /* by depth */
    const struct member *member;      /* whose key came last */
    struct text *shape;               /* that is being copied, or NULL */
    size_t shape_depth;
    struct text storage[FIELD_COUNT];
};

static bool fill(void *user, char *bytes, size_t *count)
{
    struct scanner *scanner = user;
    return triage_trace_fill(scanner->file, scanner->path, bytes, count, scanner->error);
}

static const char *keep_text(struct scanner *scanner, enum field field,
                             const struct json_token *token)
{
    struct text *text = &scanner->storage[field];
    text->length = 0;
    text_add_bytes(text, token->text,
                   token->length < EVENT_LONGEST_TEXT ? token->length : EVENT_LONGEST_TEXT);
    return scanner->event->texts[field] = text_string(text);
}

/* Takes up to `most` digits from `*at`. */
static int64_t take_digits(const char **at, const char *end, int most)
{
    int64_t number = 0;
    for (; most > 0 && *at < end && ascii_is_digit(**at); most--)
        number = 10 * number + *(*at)++ - '0';
    return number;
}

static int64_t count_of(const struct json_token *token)
{
    enum { SAFE_DIGITS = 18 };
    const char *at = token->text;
    int64_t count = take_digits(&at, at + token->length, SAFE_DIGITS);
    return at > token->text ? count : -1;
}

/* A double cannot hold the nanoseconds since 1970, so the two sides of the point are read apart.
 * Only a sign or an exponent is left to the C library. */
static bool read_time(struct scanner *scanner, enum field field, const struct json_token *token)
{
    enum { WHOLE_DIGITS = 16, FRACTION_DIGITS = 15 };
    const char *at = token->text, *end = at + token->length;
    int64_t whole = take_digits(&at, end, WHOLE_DIGITS);
    double fraction = 0;
    if (at < end && *at == '.') {
        double scale = 1;
        const char *start = ++at;
        fraction = (double)take_digits(&at, end, FRACTION_DIGITS);
        for (; start < at; start++)
            scale *= 10;
        fraction /= scale;
    }
    if (at < end || token->length == 0) {
        whole = 0;
        if (!text_to_number(keep_text(scanner, field, token), &fraction))
            fraction = NAN;
    }
    if (!((double)whole + fabs(fraction) < MOST_MICROSECONDS))
        return fail_at(scanner->error, token->place,
                       "a time must be a number of microseconds, below 4e15");
    scanner->event->numbers[field] = 1000 * whole + llround(1000 * fraction);
    return true;
}

/* Back to JSON, which is parsed again only for a shape that is new. */
static void copy_shape(struct scanner *scanner, const struct json_token *token)
{
    struct text *shape = scanner->shape;
    bool opens = token->type == JSON_LIST || token->type == JSON_OBJECT;
    if (shape->length + token->length < EVENT_LONGEST_SHAPE) {
        if (token->type != JSON_END && shape->length && shape->bytes[shape->length - 1] != '[')
            text_add_bytes(shape, ",", 1);
        if (opens || token->type == JSON_END) {
            text_add_bytes(shape, opens ? "[" : "]", 1);
        } else if (token->type == JSON_TEXT) {
            text_add_bytes(shape, "\"", 1);
            text_add_bytes(shape, token->text, token->length);
            text_add_bytes(shape, "\"", 1);
        } else {
            text_add_bytes(shape, token->text, token->length);
        }
    }
    if (token->depth == scanner->shape_depth && !opens) {
        scanner->event->texts[shape - scanner->storage] = text_string(shape);
        scanner->shape = NULL;
    }
}

void triage_event_clear(struct event *event, enum field first, enum field end)
{
    for (enum field field = first; field < end; field++) {
        event->texts[field] = "";
        event->numbers[field] = -1;
    }
}

void triage_event_list_device(struct arena *arena, struct event *event)
{
    struct device_properties properties = {arena_string(arena, event->texts[DEVICE_NAME]),
                                           fmax(0, (double)event->numbers[MULTIPROCESSORS]),
                                           fmax(0, (double)event->numbers[MEMORY_BYTES])};
    array_push(arena, &event->devices,
               (struct listed_device){event->numbers[DEVICE_ID], properties});
    triage_event_clear(event, DEVICE_ID, FIELD_COUNT);
}

static bool take_value(struct scanner *scanner, const struct member *member,
                       const struct json_token *token)
{
    struct event *event = scanner->event;
    bool opens = token->type == JSON_LIST || token->type == JSON_OBJECT;
    if (opens) {
        bool is_list = member->role == EVENTS || member->role == DEVICES;
        bool suits = member->role < TEXT && is_list == (token->type == JSON_LIST);
        scanner->open[token->depth] = suits ? member->role : IGNORED;
        event->has_events |= suits && member->role == EVENTS;
    }
    switch (member->role) {
    case EVENT:
        event->place = token->place;
        triage_event_clear(event, 0, RANK);
        return true;
    case TEXT:
        keep_text(scanner, member->field, token);
        return true;
    case COUNT:
        event->numbers[member->field] = count_of(token);
        return true;
    case TIME:
        return (*event->texts[PHASE] && *event->texts[PHASE] != 'X') ||
               read_time(scanner, member->field, token);
    case SHAPE:
        scanner->shape = &scanner->storage[member->field];
        scanner->shape->length = 0;
        scanner->shape_depth = token->depth;
        copy_shape(scanner, token);
        return true;
    default:
        return true;
    }
}

static bool take(void *user, const struct json_token *token)
{
    struct scanner *scanner = user;
    size_t depth = token->depth;
    if (scanner->shape) {
        copy_shape(scanner, token);
        return true;
    }
    if (depth > DEEPEST_ROLE)
        return true;
    if (token->type == JSON_END && scanner->open[depth] == ONE_DEVICE &&
        scanner->event->devices.count < EVENT_MOST_DEVICES)
        triage_event_list_device(scanner->storage->arena, scanner->event);
    if (token->type == JSON_END)
        return scanner->open[depth] != EVENT || scanner->visit(scanner->user);
    if (depth == 0)
        return take_value(
            scanner, &(struct member){.role = token->type == JSON_LIST ? EVENTS : ROOT}, token);
    const struct member *member = members[scanner->open[depth - 1]];
    if (token->type != JSON_KEY)
        return take_value(scanner, member->key ? scanner->member : member, token);
    while (member->key && (member->length != token->length || *member->key != *token->text ||
                           memcmp(member->key, token->text, token->length) != 0))
        member++;
    scanner->member = member;
    return true;
}

static void close_source(void *file)
{
    gzclose(file);
}

bool triage_trace_events(struct arena *arena, const char *path, struct event *event,
                         bool (*visit)(void *user), void *user, makespan_error *error)
{
    struct scanner scanner = {triage_trace_open(path, error), path, error, event, visit, user};
    if (!scanner.file)
        return false;
    HOLD(close_source, scanner.file);
    for (int field = 0; field < FIELD_COUNT; field++)
        scanner.storage[field].arena = arena;
    triage_event_clear(event, 0, FIELD_COUNT);
    bool valid = json_read(&(struct json_reader){path, error, &scanner, fill, take, true});
    gzclose(scanner.file);
    return valid;
}

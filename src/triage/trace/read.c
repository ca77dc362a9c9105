/* Streaming a trace's events, and keeping a few words of each one that matters. Python frames, flow
 * arrows and memory events, which are most of a file, are dropped. */
#include "base/control.h"
#include "base/text.h"
#include "triage/trace/event.h"
#include "triage/trace/nsight.h"
#include "triage/trace/trace.h"

#include <string.h>

enum { EVENTS_BETWEEN_REPORTS = 1 << 18 };
/* The texts are the different names, streams, threads and shapes. */
enum { MOST_EVENTS_KEPT = 1 << 26, MOST_TEXTS = 1000000, MOST_TEXT_BYTES = 128 << 20 };

struct reader {
    struct trace *trace;
    const makespan_control *control;
    makespan_error *error;
    struct event event;
    struct text key;
    double annotated_bytes, annotated_messages; /* from the host, for want of the kernels' own */
    size_t event_count;
    int64_t first_device; /* the number of the one that the first stream is on */
};

static int64_t end_of(const struct event *event)
{
    return event->numbers[START] + event->numbers[DURATION];
}

static const char *joined(struct reader *reader, const char *const *pieces)
{
    reader->key.length = 0;
    for (; *pieces; pieces++) {
        text_add(&reader->key, *pieces);
        text_add(&reader->key, " ");
    }
    return text_string(&reader->key);
}

static uint32_t number_of(struct trace *trace, struct numbering *numbering, const char *key)
{
    uint32_t number = map_get_name(&numbering->map, key);
    if (number == MAP_ABSENT) {
        number = (uint32_t)numbering->map.count;
        numbering->map.arena = trace->arena;
        numbering->text_bytes += strlen(key);
        map_put_name(&numbering->map, arena_string(trace->arena, key), number);
    }
    return number;
}

static uint32_t name_number(struct reader *reader)
{
    struct trace *trace = reader->trace;
    uint32_t number = number_of(trace, &trace->name_numbers, reader->event.texts[NAME]);
    if (number == trace->names.count)
        array_push(trace->arena, &trace->names,
                   (struct name_totals){arena_string(trace->arena, reader->event.texts[NAME])});
    return number;
}

static uint32_t stream_number(struct reader *reader, enum field field)
{
    const struct event *event = &reader->event;
    struct trace *trace = reader->trace;
    const char *device = event->texts[*event->texts[DEVICE] ? DEVICE : PROCESS];
    const char *stream = event->texts[*event->texts[field] ? field : THREAD];
    uint32_t number =
        number_of(trace, &trace->stream_numbers, joined(reader, TEXTS(device, stream)));
    if (number == trace->streams.count) {
        array_push(trace->arena, &trace->streams,
                   arena_format(trace->arena, "device %s, stream %s", device, stream));
        if (number == 0)
            text_to_integer(device, &reader->first_device);
        number_of(trace, &trace->device_numbers, device);
    }
    return number;
}

static uint32_t thread_number(struct reader *reader)
{
    return number_of(
        reader->trace, &reader->trace->thread_numbers,
        joined(reader, TEXTS(reader->event.texts[PROCESS], reader->event.texts[THREAD])));
}

static void add_activity(struct reader *reader, bool is_kernel)
{
    const struct event *event = &reader->event;
    struct trace *trace = reader->trace;
    uint32_t name = name_number(reader);
    struct name_totals *totals = &trace->names.items[name];
    if (totals->count++ == 0) {
        totals->kind = triage_trace_copy_kind(totals->name);
        totals->operator_kind = OPERATOR_OTHER;
        if (is_kernel)
            triage_trace_classify_kernel(totals);
    }
    array_push(trace->arena, &trace->activities,
               (struct activity){event->numbers[START], end_of(event), event->numbers[CORRELATION],
                                 event->numbers[EXTERNAL_ID], name, stream_number(reader, STREAM),
                                 NO_INDEX, totals->kind});
    if (totals->kind == ACTIVITY_COLLECTIVE && event->numbers[ELEMENTS] > 0) {
        trace->message_bytes +=
            event->numbers[ELEMENTS] * triage_trace_type_bytes(event->texts[ELEMENT_TYPE]);
        trace->sized_messages++;
    }
}

static void add_call(struct reader *reader)
{
    const struct event *event = &reader->event;
    enum call_kind kind = triage_trace_call_kind(event->texts[NAME]);
    if (kind == CALL_QUERY)
        return;
    array_push(reader->trace->arena, &reader->trace->calls,
               (struct runtime_call){event->numbers[START], end_of(event),
                                     event->numbers[CORRELATION], thread_number(reader), kind});
}

static struct operator_inputs inputs_of(const struct event *event)
{
    return (struct operator_inputs){event->texts[SIZES], event->texts[TYPES], event->texts[VALUES]};
}

static void add_product(struct reader *reader, struct host_span span)
{
    const struct event *event = &reader->event;
    struct trace *trace = reader->trace;
    struct operator_inputs inputs = inputs_of(event);
    span.label = number_of(
        trace, &trace->group_numbers,
        joined(reader, TEXTS(event->texts[NAME], inputs.sizes, inputs.types, inputs.values)));
    if (span.label == trace->groups.count) {
        struct product_group group = triage_trace_product(trace->arena, event->texts[NAME], inputs);
        trace->group_numbers.text_bytes += group.shape ? strlen(group.shape) : 0;
        array_push(trace->arena, &trace->groups, group);
    }
    if (trace->groups.items[span.label].flops == 0)
        return;
    array_push(trace->arena, &trace->products, span);
    if (event->numbers[EXTERNAL_ID] >= 0)
        map_put(&trace->products_by_external_id, (uint64_t)event->numbers[EXTERNAL_ID],
                (uint32_t)trace->products.count - 1);
}

static void add_operator(struct reader *reader, bool is_annotation)
{
    const struct event *event = &reader->event;
    struct trace *trace = reader->trace;
    const char *name = event->texts[NAME];
    struct host_span span = {event->numbers[START], end_of(event), thread_number(reader)};
    trace->host_start = span.start < trace->host_start ? span.start : trace->host_start;
    trace->host_end = span.end > trace->host_end ? span.end : trace->host_end;
    trace->has_backward |= text_starts_with(name, "autograd::engine");
    if (text_starts_with(name, "ProfilerStep")) {
        array_push(trace->arena, &trace->profiler_steps, span);
    } else if (is_annotation && triage_trace_is_step(name)) {
        array_push(trace->arena, &trace->named_steps, span);
    } else if (strstr(name, "DataLoader") || strstr(name, "DataPipe")) {
        array_push(trace->arena, &trace->data_loading, span);
    } else if (text_starts_with(name, "nccl:")) {
        double bytes = triage_trace_first_bytes(inputs_of(event));
        reader->annotated_bytes += bytes;
        reader->annotated_messages += bytes > 0;
    } else if (!is_annotation) {
        span.label = name_number(reader);
        array_push(trace->arena, &trace->operators, span);
        if (triage_trace_is_product(name))
            add_product(reader, span);
    }
}

static void add_wait(struct reader *reader)
{
    const struct event *event = &reader->event;
    if (text_equal(event->texts[NAME], "Stream Wait Event") &&
        event->numbers[RECORD_CORRELATION] >= 0)
        array_push(reader->trace->arena, &reader->trace->waits,
                   (struct stream_wait){
                       stream_number(reader, STREAM), stream_number(reader, SOURCE_STREAM),
                       event->numbers[CORRELATION], event->numbers[RECORD_CORRELATION]});
}

/* The categories have had other names in older versions of PyTorch. Gives whether it is of one. */
static bool keep_event(struct reader *reader)
{
    const struct event *event = &reader->event;
    const char *category = event->texts[CATEGORY];
    if (!text_equal(event->texts[PHASE], "X") || event->numbers[START] < 0 ||
        event->numbers[DURATION] < 0)
        return false;
    if (text_choice(category, TEXTS("cpu_op", "operator", "user_annotation")) >= 0)
        add_operator(reader, text_equal_any_case(category, "user_annotation"));
    else if (text_choice(category, TEXTS("cuda_runtime", "cuda_driver", "runtime", "xpu_runtime",
                                         "mtia_runtime")) >= 0)
        add_call(reader);
    else if (text_choice(category, TEXTS("kernel", "mtia_ccp_events")) >= 0)
        add_activity(reader, true);
    else if (text_choice(category, TEXTS("gpu_memcpy", "gpu_memset", "memcpy", "memset")) >= 0)
        add_activity(reader, false);
    else if (text_equal(category, "cuda_sync"))
        add_wait(reader);
    else
        return false;
    return true;
}

static bool check_limits(const struct reader *reader)
{
    const struct trace *trace = reader->trace;
    const struct numbering *texts[] = {&trace->name_numbers, &trace->stream_numbers,
                                       &trace->thread_numbers, &trace->group_numbers};
    size_t count = 0, bytes = 0;
    table_each(each, texts) {
        count += (*each)->map.count;
        bytes += (*each)->text_bytes;
    }
    if (trace->activities.count + trace->calls.count + trace->operators.count +
            trace->data_loading.count + trace->profiler_steps.count + trace->named_steps.count +
            trace->waits.count >
        MOST_EVENTS_KEPT)
        return fail_at(reader->error, reader->event.place,
                       "a trace may have at most 2^26 kernels, calls and operators");
    if (count > MOST_TEXTS || bytes > MOST_TEXT_BYTES)
        return fail_at(reader->error, reader->event.place,
                       "a trace may have at most 1,000,000 different names, "
                       "streams, threads and shapes, of 128 MiB in all");
    return true;
}

static bool read_event(void *user)
{
    struct reader *reader = user;
    const char *path = reader->trace->path;
    if (keep_event(reader) && !check_limits(reader))
        return false;
    if (++reader->event_count % EVENTS_BETWEEN_REPORTS != 0)
        return true;
    control_progress(reader->control, "%s: %zu events", path, reader->event_count);
    return !control_cancelled(reader->control) ||
           fail_with(reader->error, MAKESPAN_UNDECIDED, (struct place){path},
                     "reading was cancelled");
}

static bool check_content(const struct reader *reader, makespan_error *error)
{
    const struct trace *trace = reader->trace;
    struct place place = {trace->path};
    if (trace->activities.count > 0 || trace->host_end > trace->host_start)
        return true;
    if (reader->event.has_events)
        return fail_at(error, place,
                       "this trace has no kernel and no operator of PyTorch's profiler");
    error_set(error, MAKESPAN_BAD_INPUT, place,
              "this is not a profiler trace: it has no 'traceEvents'");
    error_hint(error, "only a trace may be gzipped, or be JSON of over %zu MiB",
               LARGEST_DOCUMENT / MEBIBYTE);
    return false;
}

bool triage_trace_read(struct trace *trace, const makespan_control *control, makespan_error *error)
{
    struct arena *arena = trace->arena;
    struct reader *reader = arena_new(arena, struct reader);
    reader->trace = trace;
    reader->control = control;
    reader->key.arena = trace->products_by_external_id.arena = arena;
    reader->error = error;
    trace->host_start = INT64_MAX;
#ifdef MAKESPAN_WITH_NSIGHT
    if (trace->device >= 0 && !triage_nsight_events(arena, trace->path, trace->device,
                                                    &reader->event, read_event, reader, error))
        return false;
#endif
    if (trace->device < 0 &&
        !triage_trace_events(arena, trace->path, &reader->event, read_event, reader, error))
        return false;
    trace->rank = reader->event.numbers[RANK];
    trace->properties.name = "";
    array_each(device, &reader->event.devices)
        if (device == reader->event.devices.items || device->id == reader->first_device)
            trace->properties = device->properties;
    if (trace->sized_messages == 0) {
        trace->message_bytes = reader->annotated_bytes;
        trace->sized_messages = reader->annotated_messages;
    }
    return check_content(reader, error);
}

/* From the JSON of one event to its fields. */
#include "triage/trace/event.h"

#include <stdlib.h>

static int64_t read_number(struct scanner *scanner)
{
    char text[SCANNER_LONGEST_TEXT], *end;
    triage_scan_text(scanner, text);
    int64_t number = strtoll(text, &end, 10);
    return end == text ? -1 : number;
}

static void read_argument(struct scanner *scanner, struct event *event)
{
    static const struct {
        const char *key;
        enum { AS_TEXT, AS_NUMBER, AS_JSON } form;
        int field;
    } arguments[] = {{"External id", AS_NUMBER, EXTERNAL_ID},
                     {"external id", AS_NUMBER, EXTERNAL_ID},
                     {"correlation", AS_NUMBER, CORRELATION},
                     {"device", AS_TEXT, DEVICE},
                     {"stream", AS_TEXT, STREAM},
                     {"Input Dims", AS_JSON, SIZES},
                     {"Input dims", AS_JSON, SIZES},
                     {"Input type", AS_JSON, TYPES},
                     {"Concrete Inputs", AS_JSON, VALUES},
                     {"In msg nelems", AS_NUMBER, ELEMENTS},
                     {"dtype", AS_TEXT, ELEMENT_TYPE},
                     {"wait_on_stream", AS_TEXT, SOURCE_STREAM},
                     {"wait_on_cuda_event_record_corr_id", AS_NUMBER, RECORD_CORRELATION}};
    const char *key = triage_scan_key(scanner);
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        if (!text_equal(key, arguments[i].key))
            continue;
        if (arguments[i].form == AS_TEXT)
            triage_scan_text(scanner, event->texts[arguments[i].field]);
        else if (arguments[i].form == AS_NUMBER)
            event->numbers[arguments[i].field] = read_number(scanner);
        else
            triage_scan_copy(scanner, &event->json[arguments[i].field]);
        return;
    }
    triage_scan_skip(scanner);
}

static void read_member(struct scanner *scanner, struct event *event)
{
    static const char *const text_keys[] = {
        [PHASE] = "ph", [CATEGORY] = "cat", [NAME] = "name", [PROCESS] = "pid", [THREAD] = "tid"};
    const char *key = triage_scan_key(scanner);
    for (size_t i = 0; i < COUNT_OF(text_keys); i++) {
        if (text_equal(key, text_keys[i])) {
            triage_scan_text(scanner, event->texts[i]);
            return;
        }
    }
    bool is_timed = !*event->texts[PHASE] || *event->texts[PHASE] == 'X';
    if (is_timed && text_equal(key, "ts"))
        event->start = triage_scan_thousandths(scanner);
    else if (is_timed && text_equal(key, "dur"))
        event->duration = triage_scan_thousandths(scanner);
    else if (is_timed && text_equal(key, "args"))
        for (bool more = triage_scan_open(scanner, '{'); more;
             more = triage_scan_next(scanner, '}'))
            read_argument(scanner, event);
    else
        triage_scan_skip(scanner);
}

void triage_scan_event(struct scanner *scanner, struct event *event)
{
    event->start = event->duration = -1;
    for (int i = 0; i < TEXT_FIELDS; i++)
        event->texts[i][0] = '\0';
    for (int i = 0; i < NUMBER_FIELDS; i++)
        event->numbers[i] = -1;
    for (int i = 0; i < JSON_FIELDS; i++)
        event->json[i].length = 0;
    for (bool more = triage_scan_open(scanner, '{'); more; more = triage_scan_next(scanner, '}'))
        read_member(scanner, event);
}

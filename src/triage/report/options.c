/* What is done with the table of options: reading each from text, checking it, and reporting it. */
#include "triage/report/options.h"

#include "base/guard.h"
#include "base/text.h"

#include <float.h>
#include <math.h>

enum {
    IN_TRAINING = 1 << MAKESPAN_TRAIN,
    IN_SERVING = 1 << MAKESPAN_SERVE,
    IN_INFERENCE = IN_SERVING | 1 << MAKESPAN_PREFILL | 1 << MAKESPAN_DECODE
};

const char *const triage_phase_names[] = {"default", "train", "prefill", "decode", "serve", NULL};
const char *const triage_recompute_names[] = {"default", "none", "selective", "full", NULL};
static const char *const triage_sweep_names[] = {"none", "batch", "devices", "concurrency", NULL};
static const char *const triage_offload_names[] = {"none", "optimizer", "weights", NULL};
static const char *const triage_lora_names[] = {"default", "all", "attention", "mlp", NULL};

static const struct option {
    const char *name;
    makespan_option_form form;
    unsigned offset, inputs;
    unsigned phases;            /* 0 for all */
    const char *const *choices; /* the first stands for none */
} table[] = {
#define ROW(name, value, help, form, member, ...) \
    {name, MAKESPAN_FORM_##form, offsetof(makespan_triage_options, member), __VA_ARGS__},
    MAKESPAN_TRIAGE_OPTIONS(ROW)
#undef ROW
};

#define MEMBER(type, options, option) (*(type *)((char *)(options) + (option)->offset))

/* One option's text on its way to a value. */
struct setting {
    struct arena *arena;
    const char *what; /* "--tp", or "'tp'" in a sheet */
    struct place place;
    makespan_error *error;
};

static bool read_amount(const struct setting *setting, const char *text, enum dimension dimension,
                        double *value)
{
    if (!units_parse(text, dimension, setting->what, setting->place, value, setting->error))
        return false;
    bool is_bare = !text[strspn(text, "0123456789.,_eE+- kKMG")];
    if (is_bare && (dimension == UNITS_SECONDS || dimension == UNITS_RATE))
        return fail_at(setting->error, setting->place, "%s needs a unit, as in %s%s", setting->what,
                       text, dimension == UNITS_RATE ? "/s" : "ms");
    return *value > 0 ||
           fail_at(setting->error, setting->place, "%s must be more than zero", setting->what);
}

static bool read_count(const struct setting *setting, const char *text, int64_t least,
                       int64_t *count)
{
    makespan_error cause = {0};
    return units_parse_integer(text, setting->what, least, least ? LARGEST_COUNT : INT64_MAX, count,
                               &cause) ||
           fail_at(setting->error, setting->place, "%s", cause.message);
}

/* A range is N-M, or N..M as `check` has it. */
static bool read_lengths(const struct setting *setting, const char *text, makespan_lengths *lengths)
{
    const char *mark = strstr(text, "..") ? ".." : "-";
    const char *end = *text ? strstr(text + 1, mark) : NULL;
    if (!end)
        return read_count(setting, text, 1, &lengths->least);
    return read_count(setting, arena_substring(setting->arena, text, (size_t)(end - text)), 1,
                      &lengths->least) &&
           read_count(setting, end + strlen(mark), 1, &lengths->most);
}

static bool read_measured(const struct setting *setting, const char *text,
                          makespan_triage_options *options)
{
    if (text_ends_with(text, ".json") || text_ends_with(text, ".jsonl") || *text == '/') {
        options->measured_file = text;
        return true;
    }
    if (strchr(text, '%'))
        return read_amount(setting, text, UNITS_FRACTION, &options->measured_mfu);
    if (!text[strspn(text, "0123456789._e+- ")])
        return fail(setting->error,
                    "--measured needs its unit: a time such as 120ms, or an MFU such as 4%%");
    return read_amount(setting, text, UNITS_SECONDS, &options->measured_seconds);
}

static bool read_objective(const struct setting *setting, const char *text,
                           makespan_triage_options *options)
{
    const char **times = units_split_list(setting->arena, text, "--slo", setting->error);
    if (!times)
        return false;
    if (times[1] && times[2])
        return fail(setting->error,
                    "--slo takes two times at most: of the first token, and of each later one");
    return ((!*times[0] && times[1]) ||
            read_amount(setting, times[0], UNITS_SECONDS, &options->slo_first_token)) &&
           (!times[1] || read_amount(setting, times[1], UNITS_SECONDS, &options->slo_per_token));
}

static bool read_choice(const struct setting *setting, const char *text, const char *const *choices,
                        int *choice)
{
    *choice = text_choice(text, choices);
    if (*choice >= 0)
        return true;
    error_set(setting->error, MAKESPAN_BAD_INPUT, setting->place, "%s cannot be '%s'",
              setting->what, text);
    error_suggest(setting->error, text, choices + 1);
    return false;
}

static bool read_flag(const struct setting *setting, const char *text, bool *flag)
{
    *flag = text_choice(text, (const char *[]){"", "true", "yes", NULL}) >= 0;
    return *flag || text_choice(text, (const char *[]){"false", "no", NULL}) >= 0 ||
           fail_at(setting->error, setting->place, "%s must be true or false", setting->what);
}

static bool read_option(const struct setting *setting, const struct option *option,
                        const char *text, makespan_triage_options *options)
{
    switch (option->form) {
    case MAKESPAN_FORM_FLAG:
        return read_flag(setting, text, &MEMBER(bool, options, option));
    case MAKESPAN_FORM_COUNT:
    case MAKESPAN_FORM_INTEGER:
        return read_count(setting, text, option->form == MAKESPAN_FORM_COUNT,
                          &MEMBER(int64_t, options, option));
    case MAKESPAN_FORM_LENGTHS:
        return read_lengths(setting, text, &MEMBER(makespan_lengths, options, option));
    case MAKESPAN_FORM_SHARE:
        return read_amount(setting, text, UNITS_FRACTION, &MEMBER(double, options, option));
    case MAKESPAN_FORM_SECONDS:
        return read_amount(setting, text, UNITS_SECONDS, &MEMBER(double, options, option));
    case MAKESPAN_FORM_RATE:
        return read_amount(setting, text, UNITS_RATE, &MEMBER(double, options, option));
    case MAKESPAN_FORM_CHOICE:
        return read_choice(setting, text, option->choices, &MEMBER(int, options, option));
    case MAKESPAN_FORM_TEXT:
    case MAKESPAN_FORM_FILE:
        MEMBER(const char *, options, option) = text;
        return true;
    case MAKESPAN_FORM_MEASURED:
        return read_measured(setting, text, options);
    case MAKESPAN_FORM_OBJECTIVE:
        return read_objective(setting, text, options);
    default:
        return fail(setting->error, "%s is not set from a text: set its member", setting->what);
    }
}

bool makespan_triage_set(makespan_triage_options *options, const char *name, const char *text,
                         makespan_error *error)
{
    GUARD(error, false);
    const char *names[COUNT_OF(table) + 1] = {0};
    table_each(option, table) {
        names[option - table] = option->name;
        if (!text_equal(name, option->name))
            continue;
        struct arena *arena = arena_create();
        struct setting setting = {arena, arena_format(arena, "--%s", name), NOWHERE, error};
        bool is_read = read_option(&setting, option, text, options);
        arena_destroy(arena);
        return is_read;
    }
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "triage has no option '%s'", name);
    error_suggest(error, name, names);
    return false;
}

static const char *key_of(struct arena *arena, const struct option *option)
{
    return text_join(arena, text_split(arena, option->name, '-'), "_");
}

const char **triage_options_keys(struct arena *arena)
{
    const char **keys = arena_array(arena, const char *, COUNT_OF(table) + 1), **next = keys;
    table_each(option, table)
        if (option->inputs & AS_KEY)
            *next++ = key_of(arena, option);
    return keys;
}

bool triage_options_read_keys(makespan_triage_options *options, const struct document *document,
                              const struct value *mapping)
{
    table_each(option, table) {
        const char *key = key_of(document->arena, option), *text = NULL;
        const struct value *node = option->inputs & AS_KEY ? value_get(mapping, key) : NULL;
        if (!document_text(document, node, &text))
            return false;
        if (!node || !text)
            continue;
        struct setting setting = {document->arena,
                                  arena_format(document->arena, "'%s'", key),
                                  {document->file, node->line, node->column},
                                  document->error};
        if (!read_option(&setting, option, text, options))
            return false;
    }
    return true;
}

/* The least and the greatest of an option's numbers. Both are 0 where it was not given. */
struct extent {
    double least, most;
};

static struct extent extent_of(const makespan_triage_options *options, const struct option *option)
{
    double first, second = 0;
    switch (option->form) {
    case MAKESPAN_FORM_FLAG:
        first = MEMBER(bool, options, option);
        break;
    case MAKESPAN_FORM_COUNT:
    case MAKESPAN_FORM_INTEGER:
        first = (double)MEMBER(int64_t, options, option);
        break;
    case MAKESPAN_FORM_LENGTHS:
        first = (double)MEMBER(makespan_lengths, options, option).least;
        second = (double)MEMBER(makespan_lengths, options, option).most;
        break;
    case MAKESPAN_FORM_CHOICE:
        first = MEMBER(int, options, option);
        break;
    case MAKESPAN_FORM_TEXT:
    case MAKESPAN_FORM_FILE:
        first = MEMBER(const char *, options, option) != NULL;
        break;
    case MAKESPAN_FORM_HARDWARE:
        first = options->hardware != NULL;
        break;
    case MAKESPAN_FORM_LIST:
        first = options->dimensions && *options->dimensions;
        break;
    default:
        first = MEMBER(double, options, option);
        second = option->form == MAKESPAN_FORM_MEASURED    ? options->measured_mfu
                 : option->form == MAKESPAN_FORM_OBJECTIVE ? options->slo_per_token
                                                           : 0;
    }
    return isnan(first + second) ? (struct extent){-1, 0}
                                 : (struct extent){fmin(first, second), fmax(first, second)};
}

static double greatest_allowed(const struct option *option)
{
    int count = 0;
    while (option->choices && option->choices[count + 1])
        count++;
    bool is_count = option->form == MAKESPAN_FORM_COUNT || option->form == MAKESPAN_FORM_LENGTHS;
    return option->choices                       ? count
           : option->form == MAKESPAN_FORM_SHARE ? 1
           : is_count                            ? LARGEST_COUNT
                                                 : DBL_MAX;
}

bool triage_options_check(const makespan_triage_options *options, makespan_error *error)
{
    if (options->devices > MOST_DEVICES)
        return fail(error, "there may be at most %d devices", MOST_DEVICES);
    table_each(option, table) {
        struct extent extent = extent_of(options, option);
        if (extent.least < 0 || extent.most > greatest_allowed(option))
            return fail(error, "--%s is negative or too large", option->name);
        if (option->form != MAKESPAN_FORM_LENGTHS)
            continue;
        makespan_lengths lengths = MEMBER(makespan_lengths, options, option);
        if (lengths.most && (lengths.least < 1 || lengths.least > lengths.most))
            return fail(error, "a range of lengths must run upward from 1 or more");
    }
    return true;
}

bool triage_options_suit_input(const makespan_triage_options *options, unsigned input,
                               const char *description, struct place place, makespan_error *error)
{
    if (input != FOR_CONFIG &&
        (options->measured_file || options->sweep == MAKESPAN_SWEEP_CONCURRENCY))
        return fail_at(error, place, "this is %s, which does not take %s", description,
                       options->measured_file ? "a benchmark as --measured"
                                              : "--sweep concurrency");
    table_each(option, table)
        if (extent_of(options, option).most > 0 && !(option->inputs & input))
            return fail_at(error, place, "this is %s, which does not take --%s", description,
                           option->name);
    return true;
}

bool triage_options_suit_phase(const makespan_triage_options *options, makespan_phase phase,
                               makespan_error *error)
{
    table_each(option, table) {
        if (extent_of(options, option).most == 0 || !option->phases || option->phases & 1 << phase)
            continue;
        if (option->phases == IN_INFERENCE)
            return fail(error, "--%s is not for training", option->name);
        return fail(error, "--%s needs --phase %s", option->name,
                    triage_phase_names[__builtin_ctz(option->phases)]);
    }
    return true;
}

static const char *shown(struct arena *arena, const makespan_triage_options *options,
                         const struct option *option)
{
    struct extent extent = extent_of(options, option);
    switch (option->form) {
    case MAKESPAN_FORM_FLAG:
        return "yes";
    case MAKESPAN_FORM_CHOICE:
        return option->choices[(int)extent.most];
    case MAKESPAN_FORM_TEXT:
    case MAKESPAN_FORM_FILE:
        return MEMBER(const char *, options, option);
    case MAKESPAN_FORM_SECONDS:
    case MAKESPAN_FORM_RATE:
        return arena_format(arena, "%.9g%ss", extent.most,
                            option->form == MAKESPAN_FORM_RATE ? "/" : "");
    case MAKESPAN_FORM_OBJECTIVE:
        return arena_format(arena, "%.9gs,%.9gs", options->slo_first_token, options->slo_per_token);
    default:
        return extent.least > 0 ? arena_format(arena, "%.0f-%.0f", extent.least, extent.most)
                                : arena_format(arena, "%.15g", extent.most);
    }
}

void triage_options_report(const makespan_triage_options *options, makespan_verdict *verdict)
{
    table_each(option, table)
        if (extent_of(options, option).most > 0 && option->form < MAKESPAN_FORM_HARDWARE &&
            option->form != MAKESPAN_FORM_MEASURED)
            verdict_option(verdict, option->name, "%s",
                           shown(verdict_arena(verdict), options, option));
}

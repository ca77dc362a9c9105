/* What the command line gives comes first, then the PTX, then the metadata. */
#include "sync/ptx/settings.h"

#include "base/ascii.h"
#include "base/document.h"
#include "base/file.h"
#include "base/units.h"
#include "sync/decide/decide.h"
#include "sync/ptx/run/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_SETTINGS = 1024 };

struct parser {
    struct arena *arena;
    const struct ptx_kernel *kernel;
    const char *option;
    makespan_error *error;
};

/* ---- Arguments */

static bool read_number(const struct parser *parser, const char *text, int64_t *value)
{
    if (text_starts_with_any_case(text, "0x") && ascii_is_hex_digit(text[2])) {
        char *end;
        errno = 0;
        *value = (int64_t)strtoull(text, &end, 16);
        if (!errno && !*end)
            return true;
    }
    return units_parse_integer(text, parser->option, INT64_MIN, INT64_MAX, value, parser->error);
}

/* "3", or "0+16" for a field of a struct. */
static const struct ptx_parameter *read_key(const struct parser *parser, const char *key,
                                            uint32_t *offset)
{
    const char **parts = text_split(parser->arena, key, '+');
    size_t count = parser->kernel->parameters.count;
    int64_t index, within = 0;
    if (!parts[0] || !text_to_integer(parts[0], &index) || index < 0 || (size_t)index >= count) {
        error_set(parser->error, MAKESPAN_BAD_INPUT, NOWHERE,
                  "%s: there is no argument '%s'; the kernel has %zu, counted from 0",
                  parser->option, key, count);
        return NULL;
    }
    const struct ptx_parameter *parameter = &parser->kernel->parameters.items[index];
    if (parts[1] && (parts[2] || !text_to_integer(parts[1], &within) || within < 0 ||
                     within >= (parameter->is_aggregate ? parameter->bytes : 1))) {
        error_set(parser->error, MAKESPAN_BAD_INPUT, NOWHERE,
                  "%s: argument %" PRId64 " has no field at '%s'", parser->option, index, key);
        return NULL;
    }
    *offset = parameter->offset + within;
    return parameter;
}

static bool read_values(const struct parser *parser, const char *text, uint32_t bytes,
                        struct ptx_choice *choice)
{
    const char *dots = strstr(text, "..");
    int64_t first, last;
    if (!read_number(parser, dots ? arena_substring(parser->arena, text, dots - text) : text,
                     &first) ||
        !read_number(parser, dots ? dots + 2 : text, &last))
        return false;
    if (last < first || (uint64_t)last - first >= MOST_SETTINGS - choice->values.count)
        return fail(parser->error, "%s: '%s' must rise, and give at most %d values", parser->option,
                    text, MOST_SETTINGS);
    if (bytes < 8 && (first < -((int64_t)1 << (8 * bytes - 1)) || last >= (int64_t)1 << 8 * bytes))
        return fail(parser->error, "%s: '%s' does not fit an argument of %u bytes", parser->option,
                    text, bytes);
    for (int64_t i = 0; i <= last - first; i++)
        array_push(parser->arena, &choice->values, first + i);
    return true;
}

static const char *without_spaces(struct arena *arena, const char *text)
{
    return text_join(arena, text_split(arena, text, ' '), "");
}

static bool read_choice(const struct parser *parser, const char *item, ptx_choices *choices)
{
    const char *equals = strchr(item, '=');
    if (!equals)
        return fail(parser->error, "%s: expected INDEX=VALUE, as in 2=8 or 2=0..8, but found '%s'",
                    parser->option, item);
    uint32_t offset;
    const struct ptx_parameter *parameter =
        read_key(parser, arena_substring(parser->arena, item, equals - item), &offset);
    if (!parameter || parameter->is_float) /* floating point is always data */
        return parameter;
    size_t at = 0;
    while (at < choices->count && choices->items[at].offset != offset)
        at++;
    if (at == choices->count)
        array_push(parser->arena, choices, (struct ptx_choice){offset});
    return read_values(parser, equals + 1, parameter->is_aggregate ? 8 : parameter->bytes,
                       &choices->items[at]);
}

static bool read_choices(struct parser parser, const char *option, const char *const *texts,
                         ptx_choices *choices)
{
    parser.option = option;
    for (; texts && *texts; texts++)
        for (const char **item =
                 text_split(parser.arena, without_spaces(parser.arena, *texts), ',');
             *item; item++)
            if (!read_choice(&parser, *item, choices))
                return false;
    return true;
}

static bool read_boxes(struct parser parser, const char *const *texts, struct ptx_launch *launch)
{
    ptx_choices boxes = {0};
    if (!read_choices(parser, "--box", texts, &boxes))
        return false;
    array_each(box, &boxes) {
        if (box->values.count > 1 || box->values.items[0] < 1 ||
            box->values.items[0] > PTX_MOST_SHARED_BYTES)
            return fail(parser.error, "--box: a tensor map has one size, from 1 to %d bytes",
                        PTX_MOST_SHARED_BYTES);
        array_push(parser.arena, &launch->boxes,
                   (struct ptx_field){box->offset, box->values.items[0]});
    }
    return true;
}

/* ---- Sizes */

/* "16,16" or "16x16". The axes that are left out become `least`. */
static bool read_axes(struct parser parser, const char *option, const char *text, int64_t least,
                      int64_t most, uint32_t axes[3])
{
    if (!text)
        return true;
    const char **parts =
        text_split(parser.arena, without_spaces(parser.arena, text), strchr(text, 'x') ? 'x' : ',');
    axes[0] = axes[1] = axes[2] = least;
    for (int axis = 0; parts[axis]; axis++) {
        int64_t size;
        if (axis == 3 || (parts[axis][0] == '0' && parts[axis][1]))
            return fail(parser.error, "%s: expected X[,Y[,Z]], but found '%s'", option, text);
        if (!units_parse_integer(parts[axis], option, least, most, &size, parser.error))
            return false;
        axes[axis] = size;
    }
    return true;
}

/* Triton leaves NAME.json beside NAME.ptx. */
static bool read_metadata(struct arena *arena, const char *path, struct ptx_launch *launch,
                          makespan_error *error)
{
    const char *dot = strrchr(path, '.');
    const char *beside = dot ? arena_format(arena, "%.*s.json", (int)(dot - path), path) : NULL;
    struct document document = {arena, error};
    int64_t warps = 0;
    if (!beside || access(beside, R_OK))
        return true;
    if (!document_read(&document, beside, MEBIBYTE))
        return false;
    if (!value_get(document.root, "num_warps"))
        return true;
    if (!document_integer(&document, value_get(document.root, "num_warps"), 1, WARP_LANES,
                          &warps) ||
        !document_integer(&document, value_get(document.root, "shared"), 0, PTX_MOST_SHARED_BYTES,
                          &launch->dynamic_bytes))
        return false;
    if (!launch->block[0])
        memcpy(launch->block, (uint32_t[]){warps * WARP_LANES, 1, 1}, sizeof launch->block);
    return true;
}

static bool uses_second_axis(const struct ptx_kernel *kernel)
{
    array_each(operand, &kernel->operands)
        if (operand->kind == OPERAND_SPECIAL && operand->number < SPECIAL_BLOCK &&
            operand->number % 3)
            return true;
    return false;
}

static double product(const uint32_t sizes[3])
{
    return (double)sizes[0] * sizes[1] * sizes[2];
}

static bool check_sizes(const struct ptx_kernel *kernel, struct ptx_settings *settings,
                        makespan_error *error)
{
    struct ptx_launch *launch = &settings->launch;
    if (!launch->block[0] && kernel->greatest_block[0] && !uses_second_axis(kernel)) {
        memcpy(launch->block, kernel->greatest_block, sizeof launch->block);
        settings->is_block_assumed = !kernel->is_from_triton;
    }
    if (!product(launch->block))
        return fail(error,
                    "the PTX does not say how many threads a block has: add --block X[,Y[,Z]]");
    if (kernel->required_block[0] &&
        memcmp(launch->block, kernel->required_block, sizeof launch->block) != 0)
        return fail(error, "this kernel can only be launched with --block %u,%u,%u",
                    kernel->required_block[0], kernel->required_block[1],
                    kernel->required_block[2]);
    if (!product(launch->cluster) && kernel->needs_cluster)
        return fail(error, "this kernel is launched in clusters: add --cluster X[,Y[,Z]]");
    if (!product(launch->cluster))
        launch->cluster[0] = launch->cluster[1] = launch->cluster[2] = 1;
    if (product(launch->block) > PTX_MOST_BLOCK_THREADS ||
        product(launch->cluster) > PTX_MOST_CLUSTER_BLOCKS ||
        product(launch->block) * product(launch->cluster) > PTX_MOST_CLUSTER_THREADS)
        return fail(error,
                    "a block may have at most %d threads, and a cluster %d blocks and %d threads",
                    PTX_MOST_BLOCK_THREADS, PTX_MOST_CLUSTER_BLOCKS, PTX_MOST_CLUSTER_THREADS);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t cluster = launch->cluster[axis];
        if (!launch->grid[axis])
            launch->grid[axis] = (launch->chosen[axis] / cluster + 1) * cluster;
        if (launch->chosen[axis] >= launch->grid[axis] || launch->grid[axis] % cluster)
            return fail(
                error,
                "--grid must hold --cta, which counts from 0, and be made of whole clusters");
    }
    return true;
}

bool ptx_read_settings(struct arena *arena, const char *path, const struct ptx_kernel *kernel,
                       const makespan_ptx_options *options, struct ptx_settings *settings,
                       makespan_error *error)
{
    *settings = (struct ptx_settings){
        {.dynamic_bytes = -1,
         .explain_line = options->explain_line,
         .budget = options->budget > 0 ? options->budget : SYNC_DEFAULT_BUDGET,
         .control = options->control},
        .count = 1};
    struct ptx_launch *launch = &settings->launch;
    struct parser parser = {arena, kernel, .error = error};
    double shared = 0;
    memcpy(launch->block, kernel->required_block, sizeof launch->block);
    memcpy(launch->cluster, kernel->cluster, sizeof launch->cluster);
    if ((kernel->is_from_triton && !read_metadata(arena, path, launch, error)) ||
        !read_axes(parser, "--block", options->block, 1, PTX_MOST_BLOCK_THREADS, launch->block) ||
        !read_axes(parser, "--cluster", options->cluster, 1, PTX_MOST_CLUSTER_BLOCKS,
                   launch->cluster) ||
        !read_axes(parser, "--grid", options->grid, 1, INT32_MAX, launch->grid) ||
        !read_axes(parser, "--cta", options->cta, 0, INT32_MAX, launch->chosen) ||
        !read_choices(parser, "--arg", options->arguments, &settings->arguments) ||
        !read_boxes(parser, options->boxes, launch) ||
        (options->shared &&
         !units_parse(options->shared, UNITS_BYTES, "--shared", NOWHERE, &shared, error)))
        return false;
    if (shared > PTX_MOST_SHARED_BYTES)
        return fail(error, "--shared may be at most %d KiB", PTX_MOST_SHARED_BYTES >> 10);
    if (options->shared)
        launch->dynamic_bytes = (int64_t)shared;
    array_each(choice, &settings->arguments)
        if ((settings->count *= choice->values.count) > MOST_SETTINGS)
            return fail(error, "--arg may make at most %d settings", MOST_SETTINGS);
    return check_sizes(kernel, settings, error);
}

struct ptx_launch ptx_launch_of(struct arena *arena, const struct ptx_kernel *kernel,
                                const struct ptx_settings *settings, size_t index,
                                const char **name)
{
    struct ptx_launch launch = settings->launch;
    struct text text = {arena};
    size_t span = settings->count;
    array_each(choice, &settings->arguments) {
        span /= choice->values.count;
        int64_t value = choice->values.items[index / span % choice->values.count];
        array_push(arena, &launch.arguments, (struct ptx_field){choice->offset, value});
        if (choice->values.count > 1)
            text_format(&text, "%s%s=%" PRId64, text.length ? "," : "",
                        ptx_field_name(arena, kernel, choice->offset), value);
    }
    *name = text.length ? text_string(&text) : NULL;
    return launch;
}

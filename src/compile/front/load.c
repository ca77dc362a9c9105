/* Loading a kernel: clang makes bitcode, and the program in reader/ turns that into a graph. */
#include "compile/front/clang.h"

#include "base/guard.h"
#include "base/text.h"

#include <string.h>

enum { MOST_GRAPH_MEBIBYTES = 512, MOST_HOST_SECONDS = 120 };

static const char *const *copy_list(struct arena *arena, const char *const *list)
{
    argument_list copy = {0};
    for (; list && *list; list++)
        array_push(arena, &copy, arena_string(arena, *list));
    array_push(arena, &copy, NULL);
    return copy.items;
}

static makespan_kernel_options copy_options(struct arena *arena,
                                            const makespan_kernel_options *options)
{
    return (makespan_kernel_options){
        copy_list(arena, options->defines),
        copy_list(arena, options->include_folders),
        copy_list(arena, options->more_sources),
        options->standard ? arena_string(arena, options->standard) : NULL,
        copy_list(arena, options->outputs),
        arena_string(arena, options->entry ? options->entry : DEFAULT_ENTRY),
        copy_list(arena, options->arguments),
        copy_list(arena, options->arrays),
    };
}

static bool add_settings(struct arena *arena, argument_list *arguments, const char *kind,
                         const char *const *settings, makespan_error *error)
{
    for (; *settings; settings++) {
        const char *equals = strchr(*settings, '=');
        if (!equals || equals == *settings)
            return fail(error, "--%s takes NAME=NUMBER, but it is given '%s'", kind, *settings);
        array_push(arena, arguments, kind);
        array_push(arena, arguments, arena_substring(arena, *settings, equals - *settings));
        array_push(arena, arguments, equals + 1);
    }
    return true;
}

/* To clang, these would start an option and a file of options. */
static const char *path_for_clang(struct arena *arena, const char *path)
{
    return arena_format(arena, "%s%s", *path == '-' || *path == '@' ? "./" : "", path);
}

static bool add_source(makespan_kernel *kernel, struct arena *arena, struct clang_source source,
                       argument_list *arguments, const makespan_control *control,
                       makespan_error *error)
{
    struct process_result bitcode;
    if (!source.text || !clang_run(kernel, arena, source, control, &bitcode, error))
        return false;
    text_add_bytes(&kernel->bitcode, bitcode.output, bitcode.output_length);
    array_push(kernel->arena, arguments, "bitcode");
    array_push(kernel->arena, arguments, source.path);
    array_push(kernel->arena, arguments, arena_format(kernel->arena, "%zu", bitcode.output_length));
    return true;
}

static bool make_bitcode(makespan_kernel *kernel, struct arena *arena,
                         const makespan_control *control, makespan_error *error)
{
    argument_list arguments = {0};
    array_push(kernel->arena, &arguments,
               clang_check(arena, error)
                   ? process_find_helper(kernel->arena, "makespan-c-reader", error)
                   : NULL);
    array_push(kernel->arena, &arguments, kernel->options.entry);
    bool is_made =
        arguments.items[0] &&
        add_settings(kernel->arena, &arguments, "arg", kernel->options.arguments, error) &&
        add_settings(kernel->arena, &arguments, "array", kernel->options.arrays, error) &&
        add_source(kernel, arena, (struct clang_source){kernel->path, kernel->source}, &arguments,
                   control, error);
    for (const char *const *path = kernel->options.more_sources; is_made && *path; path++) {
        struct clang_source source = {path_for_clang(kernel->arena, *path),
                                      file_read_text(arena, *path, MOST_SOURCE_BYTES, NULL, error)};
        is_made = add_source(kernel, arena, source, &arguments, control, error);
    }
    array_push(kernel->arena, &arguments, NULL);
    kernel->reader_arguments = arguments.items;
    return is_made;
}

makespan_kernel *kernel_open(struct arena *arena, const char *path,
                             const makespan_kernel_options *options, bool is_for_hexagon,
                             makespan_error *error)
{
    struct arena *scratch = arena_create();
    makespan_kernel *kernel = arena_new(arena, makespan_kernel);
    kernel->arena = arena;
    kernel->path = path_for_clang(arena, path);
    kernel->bitcode.arena = arena;
    kernel->options = copy_options(arena, options);
    kernel->is_for_hexagon = is_for_hexagon;
    kernel->source = file_read_text(arena, path, MOST_SOURCE_BYTES, NULL, error);
    bool is_open = kernel->source && make_bitcode(kernel, scratch, options->control, error);
    arena_destroy(scratch);
    return is_open ? kernel : NULL;
}

const char *kernel_read(const makespan_kernel *kernel, struct arena *arena, struct reading *reading,
                        makespan_error *error)
{
    argument_list arguments = {0};
    for (const char *const *argument = kernel->reader_arguments; *argument; argument++)
        array_push(arena, &arguments, *argument);
    const char *const routine[] = {"routine", "as", reading->form, NULL};
    const char *const graph[] = {"graph", "within",
                                 arena_format(arena, "%u", reading->most_operations), NULL};
    for (size_t i = 0; i < COUNT_OF(graph); i++)
        array_push(arena, &arguments, (reading->form ? routine : graph)[i]);
    struct process_result result;
    struct process_request request = {arguments.items, .input = text_string(&kernel->bitcode),
                                      .input_length = kernel->bitcode.length,
                                      .most_output_bytes = MOST_GRAPH_MEBIBYTES * MEBIBYTE,
                                      .control = reading->control};
    reading->is_too_large = false;
    if (!reading->reader(arena, &request, &result, error))
        return NULL;
    reading->is_too_large = result.status == MAKESPAN_UNDECIDED;
    result.status = reading->is_too_large ? MAKESPAN_BAD_INPUT : result.status;
    if (result.status)
        clang_pass_error_on(kernel, arena, "the C reader", &result, error);
    return result.status ? NULL : result.output;
}

makespan_kernel *kernel_load(const char *path, const makespan_kernel_options *options,
                             kernel_reader *reader, makespan_error *error)
{
    const makespan_kernel_options defaults = {0};
    options = options ? options : &defaults;
    struct arena *arena = arena_create();
    makespan_kernel *kernel = kernel_open(arena, path, options, false, error);
    if (!kernel) {
        arena_destroy(arena);
        return NULL;
    }
    bool is_loaded = kernel_unroll_or_roll(kernel, reader, options->control, error) &&
                     kernel_mark_outputs(kernel, error);
    if (reader != process_run)
        kernel->bitcode.length = 0;
    if (is_loaded)
        return kernel;
    makespan_kernel_free(kernel);
    return NULL;
}

makespan_kernel *makespan_kernel_load(const char *path, const makespan_kernel_options *options,
                                      makespan_error *error)
{
    GUARD(error, NULL);
    return kernel_load(path, options, process_run, error);
}

bool kernel_run_on_host(const makespan_kernel *kernel, struct arena *arena,
                        const struct text *images, const makespan_control *control,
                        struct process_result *result, makespan_error *error)
{
    struct text input = {arena};
    text_add_bytes(&input, kernel->bitcode.bytes, kernel->bitcode.length);
    text_add_bytes(&input, images->bytes, images->length);
    struct process_request request = {
        kernel->reader_arguments,          .input = input.bytes,
        .input_length = input.length,      .most_output_bytes = 2 * images->length + MEBIBYTE,
        .most_seconds = MOST_HOST_SECONDS, .control = control};
    if (!process_run(arena, &request, result, error))
        return false;
    if (result->status == MAKESPAN_BAD_INPUT)
        return clang_pass_error_on(kernel, arena, "the C reader", result, error);
    result->output_length = result->status ? 0 : result->output_length;
    return true;
}

const char *makespan_kernel_header(const makespan_kernel *kernel, size_t index)
{
    return index < kernel->headers.count ? kernel->headers.items[index] : NULL;
}

void makespan_kernel_free(makespan_kernel *kernel)
{
    if (!kernel)
        return;
    ir_destroy(kernel->ir);
    arena_destroy(kernel->arena);
}

/* Runs the user's compiler, and c++filt. */
#include "sync/ptx/source.h"

#include "base/file.h"
#include "base/guard.h"
#include "base/process.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_KERNELS_LISTED = 12, MOST_NAME_SHOWN = 100 };

typedef ARRAY(const char *) word_list;

static const char *const nvcc_flags[] = {"-ptx", "-lineinfo", NULL};
/* clang is for machines with no CUDA, so the few words that a kernel needs are defined here. It
 * passes later instructions through in inline assembly. */
static const char *const clang_flags[] = {"-xcuda",
                                          "--cuda-device-only",
                                          "--cuda-gpu-arch=sm_80",
                                          "-nocudainc",
                                          "-nocudalib",
                                          "-Xclang",
                                          "-target-feature",
                                          "-Xclang",
                                          "+ptx70",
                                          "-D__global__=__attribute__((global))",
                                          "-D__device__=__attribute__((device))",
                                          "-D__shared__=__attribute__((shared))",
                                          "-include__clang_cuda_builtin_vars.h",
                                          "-O2",
                                          "-gline-tables-only",
                                          "-S",
                                          NULL};

bool ptx_is_cuda_source(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && text_equal_any_case(dot, ".cu");
}

static void add_words(struct arena *arena, word_list *words, const char *const *more)
{
    for (; more && *more; more++)
        array_push(arena, words, *more);
}

static bool names_architecture(const char *const *flags)
{
    for (; flags && *flags; flags++)
        if (strstr(*flags, "-arch") || strstr(*flags, "-gencode") ||
            strstr(*flags, "-generate-code"))
            return true;
    return false;
}

/* Its first error, which names its own place. */
static const char *complaint(struct arena *arena, const char *errors)
{
    const char **lines = text_split(arena, errors, '\n');
    for (const char **line = lines; *line; line++)
        if (strstr(*line, "error") || strstr(*line, "fatal"))
            return *line;
    return errors;
}

static const char *compile(struct arena *arena, const char *path, const char *output,
                           const makespan_ptx_options *options, makespan_error *error)
{
    const char *compiler = options->compiler                     ? options->compiler
                           : process_find_program(arena, "nvcc") ? "nvcc"
                                                                 : "clang";
    if (!process_find_program(arena, compiler)) {
        error_set(error, MAKESPAN_BAD_INPUT, (struct place){path},
                  "CUDA source needs nvcc or clang, and '%s' was not found", compiler);
        return NULL;
    }
    const char *slash = strrchr(compiler, '/');
    bool is_clang = strstr(slash ? slash : compiler, "clang");
    word_list words = {0};
    array_push(arena, &words, compiler);
    add_words(arena, &words, is_clang ? clang_flags : nvcc_flags);
    if (!is_clang && !names_architecture(options->compiler_flags))
        array_push(arena, &words, "-gencode=arch=compute_90a,code=compute_90a");
    add_words(arena, &words, options->compiler_flags);
    add_words(arena, &words, (const char *[]){"-o", is_clang ? "-" : output, NULL});
    array_push(arena, &words, *path == '-' ? arena_format(arena, "./%s", path) : path);
    array_push(arena, &words, NULL);
    struct process_request request = {words.items,
                                      .most_output_bytes = PTX_MOST_MEBIBYTES * MEBIBYTE,
                                      .control = options->control};
    struct process_result result;
    if (!process_run(arena, &request, &result, error))
        return NULL;
    if (!result.status)
        return is_clang ? result.output
                        : file_read_text(arena, output, PTX_MOST_MEBIBYTES * MEBIBYTE, NULL, error);
    error_set(error, MAKESPAN_BAD_INPUT, (struct place){path}, "%s failed: %s", compiler,
              complaint(arena, result.errors));
    error_hint(error, "give it options with --flag, as in --flag=-Iinclude, or check the PTX that "
                      "your own build makes");
    return NULL;
}

const char *ptx_load_text(struct arena *arena, const char *path,
                          const makespan_ptx_options *options, makespan_error *error)
{
    const char *text = file_read_text(arena, path, PTX_MOST_MEBIBYTES * MEBIBYTE, NULL, error);
    if (!text || !ptx_is_cuda_source(path))
        return text;
    /* nvcc reads its own output back, so that cannot be a pipe. */
    FILE *output = tmpfile();
    if (!output) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "cannot make a temporary file: %s",
                  strerror(errno));
        return NULL;
    }
    HOLD(guard_close_file, output);
    text = compile(arena, path, arena_format(arena, "/proc/%d/fd/%d", getpid(), fileno(output)),
                   options, error);
    fclose(output);
    return text;
}

/* ---- Kernels */

/* Without their parameters. They stay mangled where there is no c++filt. */
static const char **demangle(struct arena *arena, const char **names, size_t count)
{
    const char *input = text_join(arena, names, "\n");
    struct process_request request = {
        (const char *[]){"c++filt", "--no-params", "--no-recurse-limit", NULL}, .input = input,
        .input_length = strlen(input)};
    struct process_result result;
    makespan_error ignored = {0};
    if (!strstr(input, "_Z") || !process_run(arena, &request, &result, &ignored) || result.status)
        return names;
    const char **shown = text_split(arena, result.output, '\n');
    for (size_t i = 0; i < count; i++)
        if (!shown[i])
            return names;
    return shown;
}

/* 3 for the whole name, 2 for all but its namespaces and template arguments, 1 for any part. */
static int closeness(const char *wanted, const char *mangled, const char *shown)
{
    if (!wanted || text_equal(wanted, mangled) || text_equal(wanted, shown))
        return 3;
    for (const char *at = shown; *wanted && (at = strstr(at, wanted)); at++)
        if ((at == shown || at[-1] == ':') && strchr("<", at[strlen(wanted)]))
            return 2;
    return strstr(shown, wanted) || strstr(mangled, wanted);
}

const struct ptx_function *ptx_choose_kernel(struct ptx_module *module, const char *wanted,
                                             const char **shown, makespan_error *error)
{
    struct arena *arena = module->arena;
    struct place file = {module->scanner.path};
    word_list names = {0};
    array_each(function, &module->functions)
        if (function->is_kernel && function->body.at)
            array_push(arena, &names, function->name);
    size_t count = names.count, matches = 0, chosen = 0;
    array_push(arena, &names, NULL);
    const char **demangled = demangle(arena, names.items, count);
    struct text list = {arena};
    int best = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_numbered = wanted && text_equal(wanted, arena_format(arena, "%zu", i + 1));
        int its = is_numbered ? 4 : closeness(wanted, names.items[i], demangled[i]);
        if (its > best)
            matches = list.length = 0;
        best = its > best ? its : best;
        if (its == best && ++matches <= MOST_KERNELS_LISTED)
            text_format(&list, "%s(%zu) %.*s", matches > 1 ? "; " : "", i + 1, MOST_NAME_SHOWN,
                        demangled[i]);
        chosen = its == best ? i : chosen;
    }
    if (best && matches == 1) {
        *shown = demangled[chosen];
        return &module->functions.items[map_get_name(&module->function_names, names.items[chosen])];
    }
    if (!count)
        error_set(error, MAKESPAN_BAD_INPUT, file, "there is no kernel in this file");
    else if (!best)
        error_set(error, MAKESPAN_BAD_INPUT, file, "no kernel's name has '%s': there are %s",
                  wanted, text_string(&list));
    else
        error_set(error, MAKESPAN_BAD_INPUT, file,
                  "choose one of %zu kernels with --kernel, by name or number: %s", matches,
                  text_string(&list));
    return NULL;
}

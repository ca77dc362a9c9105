/* makespan compile --machine hexagon: the options that differ, and the files that it writes. */
#include "cli/compile_hexagon.h"

#include "base/text.h"
#include "cli/kernel_options.h"
#include "cli/output.h"

#include <makespan/hexagon.h>
#include <sys/stat.h>

static const struct {
    const char *option, *harmless_value, *reason;
} NOT_FOR_HEXAGON[] = {
    {"emit", NULL, "the output is assembly"},
    {"set", NULL, "its units and registers are the processor's own"},
    {"effort", "0", "there is no search"},
    {"time", NULL, "there is no search"},
    {"disable", NULL, "it has other passes, which --naive turns off"},
    {"proof-effort", "0", "its code is tested, and not proved"},
    {"loops", "keep", "its loops are always kept"},
    {"array", NULL, "the function takes arrays of any length"},
};

static bool check_options(const struct invocation *call, makespan_error *error)
{
    for (size_t i = 0; i < COUNT_OF(NOT_FOR_HEXAGON); i++) {
        const char *value = option_text(call, NOT_FOR_HEXAGON[i].option);
        const char *harmless = NOT_FOR_HEXAGON[i].harmless_value;
        if (value && !(harmless && text_equal(value, harmless)))
            return fail(error, "--%s does not apply to Hexagon: %s", NOT_FOR_HEXAGON[i].option,
                        NOT_FOR_HEXAGON[i].reason);
    }
    const char *output = option_text(call, "output");
    if (output && text_ends_with(output, ".o"))
        return fail(error, "the output is assembly, and not an object: name a .s file");
    return !output || output_check(output, OUTPUT_ASSEMBLY, error);
}

/* KERNEL.h beside KERNEL.s, unless that name is taken: a C file often has a header of its own. */
static const char *header_path(const struct invocation *call, const char **taken)
{
    const char *output = option_text(call, "output");
    if (option_given(call, "header") || !output)
        return option_text(call, "header");
    if (!text_ends_with(output, ".s") && !text_ends_with(output, ".S"))
        return NULL;
    const char *path = arena_format(call->arena, "%.*sh", (int)strlen(output) - 1, output);
    struct stat status;
    if (lstat(path, &status) != 0 || output_kind_of_file(path) == OUTPUT_HEADER)
        return path;
    *taken = path;
    return NULL;
}

static bool save(const char *path, const char *text, makespan_error *error)
{
    return !path || file_write(path, text, strlen(text), error);
}

static bool save_files(const struct invocation *call, const makespan_assembly *assembly,
                       makespan_error *error)
{
    const char *taken = NULL, *header = header_path(call, &taken);
    if (taken)
        fprintf(stderr, "note: %s is not Makespan's, so it is left alone; --header names another\n",
                text_printable(call->arena, taken));
    return save(option_text(call, "output"), makespan_assembly_text(assembly), error) &&
           save(header, makespan_assembly_header(assembly), error);
}

makespan_verdict *compile_for_hexagon(const struct invocation *call, makespan_error *error)
{
    const char *memory_path = option_text(call, "memory");
    makespan_memory memory = {0};
    makespan_effort effort = {0};
    if (!check_options(call, error) || !read_effort(call, &effort, error) ||
        (memory_path && !makespan_memory_load(&memory, memory_path, error)))
        return NULL;
    makespan_hexagon_options options = {
        .kernel = read_kernel_options(call, call->operands),
        .naive = option_given(call, "naive"),
        .dump_after = option_text(call, "dump-after"),
        .call = option_fields(call, "call"),
        .memory = memory_path ? &memory : NULL,
        .compare = option_text(call, "compare"),
        .seed = effort.seed,
        .save_temps = option_given(call, "save-temps"),
    };
    makespan_assembly *assembly;
    makespan_verdict *verdict =
        makespan_compile_hexagon(*call->operands, &options, &assembly, error);
    if (verdict && !save_files(call, assembly, error)) {
        makespan_verdict_free(verdict);
        verdict = NULL;
    }
    makespan_assembly_free(assembly);
    makespan_memory_free(&memory);
    return verdict;
}

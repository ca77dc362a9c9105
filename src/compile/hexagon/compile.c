/* makespan_compile_hexagon: read the C, generate assembly, test it, and report. */
#include "base/guard.h"
#include "base/text.h"
#include "compile/hexagon/report.h"

struct makespan_assembly {
    struct arena *arena;
    const char *text, *header;
};

/* What the prototype does not say, but the code relies on. */
static void add_conditions(struct text *text, const struct c_routine *source)
{
    const struct routine *routine = source->routine;
    for (size_t i = 0; i < routine->parameters.count; i++) {
        const struct parameter *parameter = &routine->parameters.items[i];
        if (is_whole_memory(parameter))
            text_format(text, "// `%s` must be aligned to %u bytes.\n", parameter->name,
                        parameter->alignment);
        if (source->arguments[i])
            text_format(text, "// `%s` must be %lld.\n", parameter->name,
                        (long long)source->arguments[i]->number);
    }
}

/* The first line of each tells it from a user's own file: see base/output_kinds.c. */
static makespan_assembly *make_files(const struct c_routine *source, const char *assembly)
{
    struct arena *arena = arena_create();
    const char *name = source->routine->name;
    struct text text = {arena}, header = {arena};
    text_format(&text,
                "// %s, from `makespan compile`. Assemble it with\n"
                "//     clang --target=hexagon -mv66 -mhvx -mhvx-length=128b -c\n",
                name);
    add_conditions(&text, source);
    text_add(&text, assembly);
    text_format(
        &header,
        "/* Declares %s, from `makespan compile`. The calling thread needs the HVX unit. */\n"
        "#pragma once\n\n#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
        name);
    add_conditions(&header, source);
    text_format(&header, "%s%s\n\n#ifdef __cplusplus\n}\n#endif\n", source->prototype,
                text_ends_with(source->prototype, ";") ? "" : ";");
    makespan_assembly *files = arena_new(arena, makespan_assembly);
    *files = (makespan_assembly){arena, text_string(&text), text_string(&header)};
    return files;
}

static makespan_verdict *compile(struct arena *arena, const char *path,
                                 const makespan_hexagon_options *options,
                                 makespan_assembly **assembly, makespan_error *error)
{
    struct c_routine source;
    struct assembly_check check;
    struct generated generated = {0};
    struct plan_options settings = {options->naive, options->dump_after, options->kernel.control};
    if (!routine_load(arena, path, &options->kernel, &source, error) ||
        !check_prepare(arena, &source, options, &check, error) ||
        !hexagon_generate(arena, source.routine, &settings, &generated, error))
        return NULL;
    makespan_assembly *files = make_files(&check.source, generated.assembly.text);
    if (!check_assembly(arena, path, files->text, options, &check, error)) {
        makespan_assembly_free(files);
        return NULL;
    }
    makespan_verdict *verdict = hexagon_report(path, options, &generated, &check);
    *assembly = files;
    return verdict;
}

makespan_verdict *makespan_compile_hexagon(const char *path,
                                           const makespan_hexagon_options *options,
                                           makespan_assembly **assembly, makespan_error *error)
{
    GUARD(error, NULL);
    static const makespan_hexagon_options defaults;
    *assembly = NULL;
    struct arena *arena = arena_create();
    makespan_verdict *verdict =
        compile(arena, path, options ? options : &defaults, assembly, error);
    arena_destroy(arena);
    return verdict;
}

const char *makespan_assembly_text(const makespan_assembly *assembly)
{
    return assembly->text;
}

const char *makespan_assembly_header(const makespan_assembly *assembly)
{
    return assembly->header;
}

void makespan_assembly_free(makespan_assembly *assembly)
{
    if (assembly)
        arena_destroy(assembly->arena);
}

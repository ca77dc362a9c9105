/* Runs clang and lld on the assembly, and on the C with a wrapper that calls its entry. */
#include "compile/hexagon/check/programs.h"

#include "base/embedded.h"
#include "base/output.h"
#include "compile/front/clang.h"
#include "compile/hexagon/check/script.h"
#include "compile/ir/tokens.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_TOOL_SECONDS = 120 };

#define HEXAGON_FLAGS "--target=hexagon -mv66 -mhvx -mhvx-length=128b -G0 -fno-pic"
/* Plain char and enums are as on Hexagon. `long` and pointers cannot be. */
#define HOST_FLAGS "-O0 -fPIC -fwrapv -funsigned-char -fshort-enums"
#define C_FLAGS "-w -fgnu89-inline -ffunction-sections -fdata-sections -fno-stack-protector"

#define MOST_BITCODE_BYTES (256 * MEBIBYTE)

extern const struct embedded_file hexagon_test_files[];
enum { CALLER_FILE, RUNTIME_FILE };

/* ---- Files and tools */

const char *find_llvm_tool(struct arena *arena, const char *name, makespan_error *error)
{
    const char *path = file_beside(arena, clang_program(), name);
    if (process_find_program(arena, path))
        return path;
    error_set(error, MAKESPAN_UNDECIDED, NOWHERE, "there is no %s", path);
    error_hint(error, "install the %s of the LLVM that Makespan was built with",
               text_equal(name, "ld.lld") ? "lld" : "tools");
    return NULL;
}

bool make_folder(struct build *build, makespan_error *error)
{
    const char *parent = getenv("TMPDIR");
    char *name =
        arena_format(build->arena, "%s/makespan-XXXXXX", parent && *parent ? parent : P_tmpdir);
    build->folder = mkdtemp(name);
    return build->folder || fail(error, "cannot make the folder %s: %s", name, strerror(errno));
}

void remove_folder(void *build)
{
    const char *path = ((const struct build *)build)->folder;
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

static const char *path_of(const struct build *build, const char *name)
{
    return arena_format(build->arena, "%s/%s", build->folder, name);
}

static const char *write_file(const struct build *build, const char *name, const char *text,
                              makespan_error *error)
{
    const char *path = path_of(build, name);
    unlink(path);
    return file_write(path, text, strlen(text), error) ? path : NULL;
}

/* The first error, with the line that it quotes. */
static const char *first_complaint(const struct build *build, const char *errors)
{
    const char **lines = text_split(build->arena, errors, '\n'), **line = lines;
    while (*line && !strstr(*line, "error"))
        line++;
    if (!*line)
        return *lines;
    const char *start =
        text_starts_with(*line, build->folder) ? *line + strlen(build->folder) + 1 : *line;
    return line[1] && *line[1]
               ? arena_format(build->arena, "%s: %s", start, line[1] + strspn(line[1], " \t"))
               : start;
}

bool run_tool(const struct build *build, const char *const *arguments,
              struct process_result *result, makespan_error *error)
{
    struct process_request request = {arguments, .most_seconds = MOST_TOOL_SECONDS,
                                      .control = build->options->control};
    if (!process_run(build->arena, &request, result, error))
        return false;
    return !result->status || fail_internal(error, "%s failed: %.600s", *arguments,
                                            first_complaint(build, result->errors));
}

static void add_words(struct arena *arena, argument_list *arguments, const char *words)
{
    for (const char **word = text_split(arena, words, ' '); *word; word++)
        array_push(arena, arguments, *word);
}

/* Runs the tool that `arguments` start with, unless that is NULL, to make a file of that name. */
static const char *make(const struct build *build, argument_list arguments, const char *name,
                        makespan_error *error)
{
    const char *path = path_of(build, name);
    array_push(build->arena, &arguments, "-o");
    array_push(build->arena, &arguments, path);
    array_push(build->arena, &arguments, NULL);
    struct process_result result;
    return arguments.items[0] && run_tool(build, arguments.items, &result, error) ? path : NULL;
}

static argument_list command(const struct build *build, const char *program, const char *words)
{
    argument_list arguments = {0};
    array_push(build->arena, &arguments, program);
    add_words(build->arena, &arguments, words);
    return arguments;
}

static const char *compile_text(const struct build *build, argument_list arguments,
                                const char *name, const char *text, makespan_error *error)
{
    const char *path = write_file(build, name, text, error);
    array_push(build->arena, &arguments, "-c");
    array_push(build->arena, &arguments, path);
    return path ? make(build, arguments, arena_format(build->arena, "%s.o", name), error) : NULL;
}

/* ---- Assembly */

/* No file defines what the C declares as extern, so the test does. */
static void define_externals(struct text *text, const struct routine *routine, const char *format)
{
    array_each(object, &routine->objects)
        if (object->linkage == OBJECT_EXTERNAL)
            text_format(text, format, object->name, object_bytes(object), MEMORY_ALIGNMENT);
}

static const char *caller_text(const struct build *build, const char *entry)
{
    const struct routine *routine = build->source->routine;
    struct text text = {build->arena};
    text_format(&text, ".set SCRIPT_FAILED, %d\n.set MOST_SCRIPT_CPU_SECONDS, %d\n%s",
                SCRIPT_FAILED, MOST_SCRIPT_CPU_SECONDS, hexagon_test_files[CALLER_FILE].text);
    text_format(&text, "makespan_targets: .word \"%s\", 0\n", entry);
    array_each(object, &routine->objects)
        text_format(&text, is_global(object) ? ".word \"%s\"\n" : ".word 0\n", object->name);
    define_externals(&text, routine, ".comm \"%s\", %u, %d\n");
    return text_string(&text);
}

const char *assemble_with_caller(const struct build *build, const char *assembly,
                                 makespan_error *error)
{
    if (!write_file(build, "kernel.s", assembly, error))
        return NULL;
    argument_list arguments = command(build, clang_program(), HEXAGON_FLAGS " -I");
    array_push(build->arena, &arguments, build->folder);
    const char *text = arena_format(build->arena, "%s.text\n.include \"kernel.s\"\n",
                                    caller_text(build, build->source->routine->name));
    return compile_text(build, arguments, "test.s", text, error);
}

static argument_list linker(const struct build *build, const char *words, makespan_error *error)
{
    argument_list arguments = command(build, find_llvm_tool(build->arena, "ld.lld", error),
                                      "--threads=1 --gc-sections --allow-multiple-definition");
    add_words(build->arena, &arguments, words);
    return arguments;
}

const char *link_for_hexagon(const struct build *build, const char *object, makespan_error *error)
{
    argument_list arguments = linker(build, "-static", error);
    array_push(build->arena, &arguments, object);
    return make(build, arguments, "test", error);
}

/* ---- The C */

static const char *integer_type(struct arena *arena, unsigned bits, bool is_signed)
{
    const char *name = bits <= 8 ? "char" : bits <= 16 ? "short" : bits <= 32 ? "int" : "long long";
    return arena_format(arena, "%s %s", is_signed ? "signed" : "unsigned", name);
}

/* The entry may be static. clang is told all that Makespan knows: alignments, and --arg. */
static void add_wrapper(struct text *text, const struct c_routine *source, bool is_for_host)
{
    struct arena *arena = text->arena;
    const struct routine *routine = source->routine;
    struct text parameters = {arena}, arguments = {arena};
    for (size_t i = 0; i < routine->parameters.count; i++) {
        const struct parameter *parameter = &routine->parameters.items[i];

        const char *type = !parameter->is_pointer
                               ? integer_type(arena, parameter->bits, parameter->is_signed)
                           : parameter->is_restrict && !is_for_host ? "void *__restrict"
                                                                    : "void *";
        text_format(&parameters, "%s%s makespan_%zu", i ? ", " : "", type, i);
        text_add(&arguments, i ? ", " : "");
        if (source->arguments[i])
            text_format(&arguments, "(%s)%" PRIu64 "ull", type,
                        (uint64_t)source->arguments[i]->number);
        else if (is_for_host)
            text_format(&arguments, "(%s)makespan_arguments[%zu]", type, i);
        else
            text_format(&arguments,
                        is_whole_memory(parameter) ? "__builtin_assume_aligned(makespan_%zu, %d)"
                                                   : "makespan_%zu",
                        i, MEMORY_ALIGNMENT);
    }
    const char *result = integer_type(arena, routine->returned_bits, source->returns_signed);
    text_format(text, "\n__attribute__((flatten, weak)) %s %s(%s)\n",
                !routine->returned ? "void"
                : is_for_host      ? "long long"
                                   : result,
                WRAPPER_NAME,
                is_for_host ? "unsigned long long *makespan_arguments" : text_string(&parameters));
    text_format(text, "{ %s (%s)(%s)(%s); }\n", routine->returned ? "return" : "",
                routine->returned ? result : "void", routine->name, text_string(&arguments));
    if (is_for_host)
        define_externals(text, routine, "__asm__(\".comm %s, %u, %d\");\n");
}

/* A library's file may have hundreds of functions, which clang would take minutes to optimise. So
 * in its bitcode all become static but the wrapper, which is weak. */
static const char *compile_entry_alone(const struct build *build, argument_list arguments,
                                       const char *flags, const char *source, makespan_error *error)
{
    static const char external[] = "\ndefine dso_local ";
    const char *clang = *arguments.items;
    add_words(build->arena, &arguments, "-S -emit-llvm -Xclang -disable-llvm-passes");
    const char *path = compile_text(build, arguments, "source.c", source, error);
    const char *rest =
        path ? file_read_text(build->arena, path, MOST_BITCODE_BYTES, NULL, error) : NULL;
    if (!rest)
        return NULL;
    struct text text = {build->arena};
    for (const char *found; (found = strstr(rest, external)); rest = found + strlen(external))
        text_format(&text, "%.*s\ndefine internal ", (int)(found - rest), rest);
    text_add(&text, rest);
    arguments = command(build, clang, flags);
    add_words(build->arena, &arguments, C_FLAGS);
    return compile_text(build, arguments, "source.ll", text_string(&text), error);
}

/* Compiles each source, and adds its object to the linker's arguments. */
static bool compile_sources(const struct build *build, const char *clang, const char *flags,
                            bool is_for_host, argument_list *link, makespan_error *error)
{
    struct arena *arena = build->arena;
    const makespan_kernel_options *options = build->options;
    const char *entry_file = build->source->routine->body->place.file;
    argument_list paths = {0};
    array_push(arena, &paths, build->path);
    size_t with_entry = 0;
    for (const char *const *path = options->more_sources; path && *path; path++) {
        with_entry = entry_file && file_is_same(*path, entry_file) ? paths.count : with_entry;
        array_push(arena, &paths, *path);
    }
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const char *source =
            i ? file_read_text(arena, path, MOST_SOURCE_BYTES, NULL, error) : build->source->source;
        if (!source)
            return false;
        struct text text = {arena};
        print_quoted(&text, "#line 1 ", path);
        text_format(&text, "\n%s\n", source);
        if (i == with_entry)
            add_wrapper(&text, build->source, is_for_host);
        argument_list arguments = command(build, clang, flags);
        add_words(arena, &arguments, C_FLAGS);
        if (!clang_user_options(arena, options, &arguments, error) ||
            (!is_for_host && !clang_hexagon_headers(arena, &arguments, error)))
            return false;
        array_push(arena, &arguments,
                   arena_format(arena, "-iquote%s", dirname(arena_string(arena, path))));
        const char *object =
            !is_for_host && paths.count == 1
                ? compile_entry_alone(build, arguments, flags, text_string(&text), error)
                : compile_text(build, arguments, arena_format(arena, "source%zu.c", i),
                               text_string(&text), error);
        if (!object)
            return false;
        array_push(arena, link, object);
    }
    return true;
}

const char *build_for_host(const struct build *build, makespan_error *error)
{
    struct text exports = {build->arena};
    text_add(&exports, "{ global: " WRAPPER_NAME ";");
    array_each(object, &build->source->routine->objects)
        if (is_global(object))
            text_format(&exports, " \"%s\";", object->name);
    text_add(&exports, " local: *; };\n");
    const char *map = write_file(build, "exports.map", text_string(&exports), error);
    argument_list arguments = linker(build, "-shared -Bsymbolic --version-script", error);
    array_push(build->arena, &arguments, map);
    return map && compile_sources(build, clang_program(), HOST_FLAGS, true, &arguments, error)
               ? make(build, arguments, "host.so", error)
               : NULL;
}

/* The same for any flags, so it is made once. */
static const char *support_object(const struct build *build, const char *name, const char *flags,
                                  const char *text, makespan_error *error)
{
    const char *path = path_of(build, arena_format(build->arena, "%s.o", name));
    if (access(path, F_OK) == 0)
        return path;
    return compile_text(build, command(build, clang_program(), flags), name, text, error);
}

const char *build_for_hexagon(const struct build *build, const char *clang, const char *flags,
                              makespan_error *error)
{
    const char *caller =
        support_object(build, "caller.s", HEXAGON_FLAGS, caller_text(build, WRAPPER_NAME), error);
    const char *runtime = support_object(
        build, "runtime.c", HEXAGON_FLAGS " " C_FLAGS " -O2 -ffreestanding -fno-strict-aliasing",
        hexagon_test_files[RUNTIME_FILE].text, error);
    argument_list arguments = linker(build, "-static", error);
    flags = arena_format(build->arena, HEXAGON_FLAGS " %s", flags);
    if (!caller || !runtime || !compile_sources(build, clang, flags, false, &arguments, error))
        return NULL;
    array_push(build->arena, &arguments, caller);
    array_push(build->arena, &arguments, runtime);
    return make(build, arguments, "clang-test", error);
}

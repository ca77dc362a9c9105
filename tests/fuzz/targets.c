/* One target for each reader and decoder. What a reader accepts goes on to its analysis and to the
 * renderers, on a small budget, since that is where an odd value does its harm. */
#include "fuzz/targets.h"

#include "base/document.h"
#include "base/file.h"
#include "base/units.h"
#include "cli/command.h"
#include "compile/front/kernel.h"
#include "compile/ir/text.h"
#include "verdict/verdict.h"

#include <makespan/compile.h>
#include <makespan/run.h>
#include <makespan/schedule.h>
#include <makespan/sync.h>
#include <makespan/triage.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#ifdef MAKESPAN_WITH_LLVM
#include "compile/front/reader/reader.h"
#endif
#ifdef MAKESPAN_WITH_PROFILE
#include "profile/decode/instruction.h"
#include "profile/names.h"
#include "profile/proc.h"
#include "profile/run.h"
#include "profile/symbols.h"
#endif

enum { MEMORY_WORDS = 2048, CYCLE_LIMIT = 1000, SYNC_BUDGET = 20000 };

static void broken(const char *promise, const makespan_error *error)
{
    fprintf(stderr, "%s: status %d, '%s'\n", promise, error->status, error->message);
    abort();
}

/* Hands on whether the call succeeded. */
static bool accepted(bool succeeded, const makespan_error *error)
{
    bool is_refusal = error->status == MAKESPAN_BAD_INPUT || error->status == MAKESPAN_UNDECIDED;
    if (!succeeded && !(is_refusal && *error->message))
        broken("a refusal must blame the input and give a cause", error);
    return succeeded;
}

static void render(const makespan_verdict *verdict, makespan_form form)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    makespan_error error = {0};
    bool written =
        makespan_verdict_write(verdict, &(makespan_rendering){form, true}, stream, &error);
    fclose(stream);
    struct document document = {arena_create(), &error, SYNTAX_JSON};
    if (accepted(written, &error) && form != MAKESPAN_TEXT && !document_parse(&document, "", text))
        broken("what is written as JSON must be JSON", &error);
    arena_destroy(document.arena);
    free(text);
}

static void finish(makespan_verdict *verdict, const makespan_error *error)
{
    if (!accepted(verdict, error))
        return;
    render(verdict, MAKESPAN_TEXT);
    render(verdict, MAKESPAN_JSON);
    render(verdict, MAKESPAN_TRACE);
    makespan_verdict_free(verdict);
}

static const char *as_text(struct arena *arena, struct input input)
{
    return arena_substring(arena, (const char *)input.bytes, input.length);
}

/* Sheets and hardware files name other files, which must stay within the scratch folder. */
static bool may_leave_folder(struct input input)
{
    for (size_t i = 0; i < input.length; i++)
        if (input.bytes[i] == '\\' ||
            (input.bytes[i] == '/' && !(i && isalnum(input.bytes[i - 1]))))
            return true;
    return false;
}

static bool visit_node(void *document, const struct node *node)
{
    int64_t integer;
    if (node->kind == NODE_NUMBER)
        document_integer(document, node, INT64_MIN, INT64_MAX, &integer);
    return node->kind != NODE_LIST || document_visit(document, node, visit_node, document);
}

static void fuzz_document(struct input input)
{
    makespan_error error = {0};
    struct document document = {arena_create(), &error, .deferred_key = ""};
    if (accepted(document_read(&document, input.path, MEBIBYTE), &error))
        accepted(visit_node(&document, document.root), &error);
    arena_destroy(document.arena);
}

static void fuzz_units(struct input input)
{
    struct arena *arena = arena_create();
    const char *text = as_text(arena, input);
    for (enum dimension dimension = UNITS_COUNT; dimension <= UNITS_RATE; dimension++) {
        makespan_error error = {0};
        double value;
        if (accepted(units_parse(text, dimension, "it", NOWHERE, &value, &error), &error))
            units_format(arena, value, dimension);
    }
    arena_destroy(arena);
}

static void run_program(const char *machine_name, const char *path)
{
    makespan_error error = {0};
    makespan_memory memory = {0};
    makespan_machine *machine = makespan_machine_load(machine_name, &error);
    makespan_program *program = machine ? makespan_program_load(path, machine, &error) : NULL;
    if (accepted(program && makespan_memory_random(&memory, MEMORY_WORDS, 1, &error), &error))
        finish(makespan_run(program, &memory, &(makespan_run_options){CYCLE_LIMIT}, &error),
               &error);
    makespan_memory_free(&memory);
    makespan_program_free(program);
    makespan_machine_free(machine);
}

static void fuzz_program(struct input input)
{
    run_program(NULL, input.path);
}

static void fuzz_machine(struct input input)
{
    run_program(input.path, "tests/stored/program.json");
}

static void fuzz_memory(struct input input)
{
    makespan_error error = {0};
    makespan_memory memory = {0};
    accepted(makespan_memory_load(&memory, input.path, &error), &error);
    makespan_memory_free(&memory);
}

/* What the C reader hands to the library: a layout, then a graph. */
static void fuzz_ir(struct input input)
{
    makespan_error error = {0};
    makespan_kernel kernel = {arena_create()};
    const char *text = as_text(kernel.arena, input);
    struct ir *ir = kernel_parse_layout(&kernel, &text) ? ir_parse("input", text, &error) : NULL;
    if (ir)
        ir_print_live(&(struct text){kernel.arena}, ir);
    ir_destroy(ir);
    arena_destroy(kernel.arena);
}

#ifdef MAKESPAN_WITH_LLVM
enum { MOST_COMPILED_NODES = 1000, MOST_SETTINGS = 8 };

/* In this process, where libFuzzer sees its coverage, and with limits that end a loop soon. */
static bool read_bitcode(struct arena *arena, const struct process_request *request,
                         struct process_result *result, makespan_error *error)
{
    (void)error;
    *result = run_reader(arena, request, (struct work_limits){20000, 100000});
    return true;
}

/* What follows `option` in the words of the first line, as in "// --arg=n=4 --array=a=8". */
static const char **option_values(struct arena *arena, const char *source, const char *option)
{
    const char **values = arena_array(arena, const char *, MOST_SETTINGS + 1);
    const char **word = text_split(arena, *text_split(arena, source, '\n'), ' ');
    for (size_t count = 0; *word && count < MOST_SETTINGS; word++)
        if (text_starts_with(*word, option))
            values[count++] = *word + strlen(option);
    return values;
}

/* The compiler checks its program against the graph, and fails as an internal error. */
static void compile_briefly(const makespan_kernel *kernel)
{
    makespan_error error = {0};
    makespan_compile_options options = {.effort.threads = 1, .first_only = true};
    makespan_machine *machine = makespan_machine_load(NULL, &error);
    makespan_program *program = NULL;
    finish(makespan_compile(kernel, machine, &options, &program, &error), &error);
    makespan_program_free(program);
    makespan_machine_free(machine);
}

static void fuzz_kernel(struct input input)
{
    struct arena *arena = arena_create();
    const char *source = as_text(arena, input);
    makespan_kernel_options options = {.outputs = option_values(arena, source, "--outputs="),
                                       .arguments = option_values(arena, source, "--arg="),
                                       .arrays = option_values(arena, source, "--array=")};
    /* The preprocessor is clang's, and would read other files. */
    if (!memchr(input.bytes, '#', input.length) && !memmem(input.bytes, input.length, "%:", 2)) {
        makespan_error error = {0};
        makespan_kernel *kernel = kernel_load(input.path, &options, read_bitcode, &error);
        if (accepted(kernel, &error) && kernel->ir->nodes.count <= MOST_COMPILED_NODES &&
            makespan_kernel_memory_words(kernel) <= MEMORY_WORDS)
            compile_briefly(kernel);
        makespan_kernel_free(kernel);
    }
    arena_destroy(arena);
}
#endif

static void fuzz_tasks(struct input input)
{
    makespan_error error = {0};
    makespan_schedule_options options = {.effort.threads = 1, .first_only = true};
    makespan_tasks *tasks = makespan_tasks_read(input.path, &error);
    finish(tasks ? makespan_schedule(tasks, &options, &error) : NULL, &error);
    makespan_tasks_free(tasks);
}

static void fuzz_check(struct input input)
{
    makespan_error error = {0};
    makespan_check_options options = {.events = true, .budget = SYNC_BUDGET};
    finish(makespan_check_file(input.path, &options, &error), &error);
}

static void fuzz_sync(struct input input)
{
    makespan_error error = {0};
    makespan_sync_options options = {.effort.threads = 1, .budget = SYNC_BUDGET};
    finish(makespan_sync_file(input.path, &options, &error), &error);
}

/* As a change, in a ranking, and as the parts of one run. */
static void compare_in_every_way(makespan_verdict *verdict, makespan_verdict *twin)
{
    makespan_error error = {0};
    const char *command = makespan_verdict_text(verdict, "command");
    makespan_verdict *empty = verdict_create(command ? command : "", NULL);
    const makespan_verdict *verdicts[] = {twin, verdict, empty};
    const char *names[] = {"first", "second", "third"};
    finish(makespan_verdict_compare(verdicts + 1, names, 2, &error), &error);
    finish(makespan_verdict_compare(verdicts, names, 3, &error), &error);
    verdict_part(twin, "rank", 0, 2);
    verdict_part(verdict, "rank", 1, 2);
    finish(makespan_verdict_compare(verdicts, names, 2, &error), &error);
    makespan_verdict_free(empty);
    makespan_verdict_free(twin);
}

static void fuzz_report(struct input input)
{
    makespan_error error = {0};
    makespan_verdict *verdict = makespan_verdict_load(input.path, &error);
    if (verdict)
        compare_in_every_way(verdict, makespan_verdict_load(input.path, &error));
    finish(verdict, &error);
}

static void triage_on(const char *hardware_name, const char *path, makespan_phase phase)
{
    makespan_error error = {0};
    makespan_hardware *hardware = makespan_hardware_load(hardware_name, &error);
    makespan_triage_options options = {hardware, .phase = phase};
    finish(hardware ? makespan_triage(path, &options, &error) : NULL, &error);
    makespan_hardware_free(hardware);
}

static void fuzz_hardware(struct input input)
{
    if (!may_leave_folder(input))
        triage_on(input.path, "tests/stored/sheet.yaml", MAKESPAN_PHASE_DEFAULT);
}

/* triage tells a file's kind by its content, so each of these targets is set by its seeds. */
static void fuzz_described(struct input input)
{
    makespan_error error = {0};
    if (!may_leave_folder(input))
        finish(makespan_triage(input.path, NULL, &error), &error);
}

static void fuzz_config(struct input input)
{
    if (!may_leave_folder(input))
        triage_on("h100-sxm", input.path, (makespan_phase)(input.length % (MAKESPAN_SERVE + 1)));
}

static void fuzz_onnx(struct input input)
{
    if (input.length > 1 && input.bytes[0] == '\x08')
        triage_on("h100-sxm", input.path, MAKESPAN_PHASE_DEFAULT);
}

static void fuzz_trace(struct input input)
{
    makespan_error error = {0};
    bool is_gzip = input.length > 1 && input.bytes[0] == 0x1F && input.bytes[1] == 0x8B;
    if (is_gzip || memmem(input.bytes, input.length, "\"traceEvents\"", strlen("\"traceEvents\"")))
        finish(makespan_triage(input.path, NULL, &error), &error);
}

/* A line for each word. The command is not run. */
static void fuzz_arguments(struct input input)
{
    struct arena *arena = arena_create();
    const char **words = text_split(arena, as_text(arena, input), '\n');
    for (const struct command *const *command = commands; *command; command++) {
        makespan_error error = {0};
        struct invocation call = {*command, arena};
        if (!may_leave_folder(input))
            accepted(parse_arguments(&call, (char **)words, &error), &error);
    }
    arena_destroy(arena);
}

/* The values of options that have a syntax of their own, such as "load=3" and "n=0..4". */
static void fuzz_settings(struct input input)
{
    struct arena *arena = arena_create();
    const char **settings = text_split(arena, as_text(arena, input), '\n');
    makespan_error error = {0};
    makespan_machine *machine = makespan_machine_load(NULL, &error);
    for (const char **setting = settings; *setting; setting++)
        accepted(makespan_machine_set(machine, *setting, &error), &error);
    makespan_machine_free(machine);

    makespan_check_options check = {settings, .budget = SYNC_BUDGET};
    finish(makespan_check_file("examples/sync/zero-trips.sync", &check, &error), &error);

    makespan_hardware *hardware = makespan_hardware_load("h100-sxm", &error);
    makespan_triage_options model = {hardware, .weights_dtype = *settings};
    finish(makespan_triage("examples/triage/llama-8b.json", &model, &error), &error);
    makespan_triage_options graph = {hardware, .dimensions = settings};
    finish(makespan_triage("tests/fuzz/corpus/onnx/shapes", &graph, &error), &error);
    makespan_hardware_free(hardware);
    arena_destroy(arena);
}

#ifdef MAKESPAN_WITH_PROFILE
static void fuzz_elf(struct input input)
{
    struct arena *arena = arena_create();
    struct symbols symbols = profile_symbols_read(arena, input.path);
    array_each(function, &symbols.functions) {
        profile_symbol_at(&symbols, function->offset + function->size / 2);
        profile_symbols_address(&symbols, function->offset);
        profile_short_name(arena, function->name);
        profile_symbol_is(arena, function->name, "solver::step");
    }
    arena_destroy(arena);
}

static void fuzz_header(struct input input)
{
    struct arena *arena = arena_create();
    for (int native = 0; native <= 1; native++) {
        makespan_error error = {0};
        char *bytes = arena_copy(arena, input.bytes, input.length, 1);
        accepted(profile_program_parse(arena, "input", bytes, input.length, native,
                                       &(struct program){0}, &error),
                 &error);
    }
    arena_destroy(arena);
}

static void fuzz_proc(struct input input)
{
    struct arena *arena = arena_create();
    const char *text = as_text(arena, input);
    mapping_list mappings = profile_proc_mappings(arena, text);
    array_each(mapping, &mappings)
        profile_mapping_at(&mappings, mapping->start);
    profile_proc_state(text);
    profile_proc_children(arena, text, &(process_list){0});
    arena_destroy(arena);
}

/* A line each for --cache, --cache-sizes and --edges. */
static void fuzz_cache(struct input input)
{
    struct run run = {arena_create(), .program = {"", &(struct isa){0}}};
    const char **lines = text_split(run.arena, as_text(run.arena, input), '\n');
    makespan_error error = {0};
    run.options = (makespan_profile_options){MAKESPAN_PROFILE_EDAN, .cache = lines[0]};
    run.options.cache_sizes = run.options.cache ? lines[1] : NULL;
    run.options.edges = run.options.cache_sizes ? lines[2] : NULL;
    accepted(profile_options_check(&run.options, &error) && profile_settings_make(&run, &error),
             &error);
    arena_destroy(run.arena);
}

/* An instruction is tried at every offset, with the mode that those before it left. */
static void decode_all(decoder *decode, struct input input)
{
    uint32_t mode = 0;
    struct instruction instruction;
    for (size_t at = 0; at < input.length; at++)
        decode((struct code){input.bytes + at, input.length - at}, &mode, &instruction);
}

static void fuzz_x86(struct input input)
{
    decode_all(profile_decode_x86, input);
}

static void fuzz_riscv(struct input input)
{
    decode_all(profile_decode_riscv, input);
}
#endif

const struct target fuzz_targets[] = {
    {"json", "input.json", fuzz_document},
    {"yaml", "input.yaml", fuzz_document},
    {"units", NULL, fuzz_units},
    {"program", "input.json", fuzz_program},
    {"machine", "input.yaml", fuzz_machine},
    {"memory", "input.json", fuzz_memory},
    {"ir", NULL, fuzz_ir},
    {"tasks", "input", fuzz_tasks},
    {"dot", "input.dot", fuzz_tasks},
    {"psplib", "input.sm", fuzz_tasks},
    {"check", "input.sync", fuzz_check},
    {"sync", "input.sync", fuzz_sync},
    {"report", "input.json", fuzz_report},
    {"hardware", "input.yaml", fuzz_hardware},
    {"config", "input.json", fuzz_config},
    {"sheet", "input.yaml", fuzz_described},
    {"native", "input.json", fuzz_described},
    {"onnx", "input.onnx", fuzz_onnx},
    {"trace", "input.json", fuzz_trace},
    {"arguments", NULL, fuzz_arguments},
    {"settings", NULL, fuzz_settings},
#ifdef MAKESPAN_WITH_LLVM
    {"kernel", "input.c", fuzz_kernel},
#endif
#ifdef MAKESPAN_WITH_PROFILE
    {"elf", "input", fuzz_elf},
    {"header", NULL, fuzz_header},
    {"proc", NULL, fuzz_proc},
    {"cache", NULL, fuzz_cache},
    {"x86", NULL, fuzz_x86},
    {"riscv", NULL, fuzz_riscv},
#endif
    {NULL},
};

/* Reading a solution to the challenge, which is Python that builds its bundles: see
 * read_builder.py. */
#include "base/embedded.h"
#include "base/guard.h"
#include "base/process.h"
#include "base/text.h"
#include "vliw/challenge.h"
#include "vliw/program.h"

#include <stdlib.h>

enum { MOST_PYTHON_SECONDS = 600 };

extern const struct embedded_file vliw_scripts[];

static bool pass_failure_on(struct arena *arena, const char *path,
                            const struct process_result *result, makespan_error *error)
{
    const char *last = "";
    for (const char **line = text_split(arena, result->errors, '\n'); *line; line++)
        last = **line ? *line : last;
    char *cause;
    long line = strtol(last, &cause, 10);
    if (*cause != ':' || line < 0 || line > INT32_MAX)
        return fail_at(error, (struct place){path}, "Python ended with status %d: %s",
                       result->status, last);
    error_set(error, MAKESPAN_BAD_INPUT, (struct place){path, (int)line},
              "Python could not build the kernel: %s", cause + 1);
    if (strstr(cause, "No module named 'problem'"))
        error_hint(error, "put the challenge's problem.py in the same folder");
    return false;
}

static struct vliw_program *build(struct arena *arena, const char *path,
                                  const struct vliw_machine *machine, makespan_tree_walk shape,
                                  const makespan_control *control, makespan_error *error)
{
    uint32_t sizes[] = {shape.height, (2U << shape.height) - 1, shape.walkers, shape.rounds};
    const char *arguments[] = {"python3",
                               "-B",
                               "-c",
                               vliw_scripts->text,
                               path,
                               arena_format(arena, "%u", sizes[0]),
                               arena_format(arena, "%u", sizes[1]),
                               arena_format(arena, "%u", sizes[2]),
                               arena_format(arena, "%u", sizes[3]),
                               NULL};
    struct process_request request = {arguments, .most_output_bytes = VLIW_MOST_PROGRAM_BYTES,
                                      .most_seconds = MOST_PYTHON_SECONDS, .control = control};
    struct process_result result;
    if (!process_run(arena, &request, &result, error) ||
        (result.status && !pass_failure_on(arena, path, &result, error)))
        return NULL;
    struct vliw_program *program = vliw_program_parse(path, result.output, machine, error);
    /* The lines of that JSON are not those of the file. */
    if (!program) {
        error->line = error->column = 0;
        *error->excerpt = '\0';
        return NULL;
    }
    array_each(bundle, &program->bundles)
        bundle->line = bundle->column = 0;
    program->python_call =
        arena_format(program->arena, "KernelBuilder().build_kernel(%u, %u, %u, %u)", sizes[0],
                     sizes[1], sizes[2], sizes[3]);
    return program;
}

makespan_program *makespan_program_load_python(const char *path, const makespan_machine *machine,
                                               const makespan_memory *memory,
                                               const makespan_control *control,
                                               makespan_error *error)
{
    GUARD(error, NULL);
    makespan_tree_walk shape = MAKESPAN_SCORED_TREE_WALK;
    if (memory && challenge_read_header(memory, &(struct challenge_layout){0}))
        shape = (makespan_tree_walk){memory->words[HEADER_HEIGHT], memory->words[HEADER_WALKERS],
                                     memory->words[HEADER_ROUNDS]};
    struct arena *arena = arena_create();
    struct vliw_program *program = build(arena, path, &machine->machine, shape, control, error);
    arena_destroy(arena);
    return vliw_program_handle(program);
}

/* Reading the C reader's routines. For a function, it prints the signature before them:
 *
 *     prototype "int f(const short *a, int n);" 1     whether the result is signed
 *     takes 2                                         the bytes of each element that it points to
 *     takes 0 0 64                                    and the high and low words of an --arg
 */
#include "compile/front/routine.h"

#include "base/text.h"
#include "compile/front/kernel.h"
#include "compile/ir/tokens.h"
#include "compile/region/build.h"
#include "compile/region/text.h"
#include "compile/region/uses.h"

static bool parse_routines(struct arena *arena, const char *text, struct c_routine *loaded,
                           makespan_error *error)
{
    loaded->routine = routine_parse(arena, &text, error);
    loaded->checked = loaded->routine ? routine_parse(arena, &text, error) : NULL;
    if (!loaded->checked)
        return fail_internal(error, "the C reader's routine is not sound at its line %d: %s",
                             error->line, arena_string(arena, error->message));
    const struct expr *end = end_of_long_chain(arena, loaded->routine);
    if (!end)
        return true;
    error_set(error, MAKESPAN_BAD_INPUT, end->place,
              "this is over the limit of %s operations in a chain, where each needs the last",
              text_count(arena, MOST_CHAINED_OPERATIONS));
    error_hint(error, "write it as a loop");
    return false;
}

static bool parse_function(struct arena *arena, const char *text, struct c_routine *loaded,
                           makespan_error *error)
{
    struct taken {
        uint32_t element_bytes, high, low;
        bool is_given;
    };
    ARRAY(struct taken) all = {0};
    uint32_t is_signed = 0;
    bool is_sound = scan_word(&text, "prototype") &&
                    scan_quoted(&text, arena, &loaded->prototype) &&
                    scan_number(&text, &is_signed) && scan_line_end(&text);
    while (is_sound && scan_word(&text, "takes")) {
        struct taken taken = {0};
        is_sound = scan_number(&text, &taken.element_bytes);
        taken.is_given = scan_number(&text, &taken.high) && scan_number(&text, &taken.low);
        is_sound = is_sound && scan_line_end(&text);
        array_push(arena, &all, taken);
    }
    if (is_sound && !parse_routines(arena, text, loaded, error))
        return false;
    if (!is_sound || loaded->routine->parameters.count != all.count)
        return fail_internal(error, "the C reader is from another version of Makespan");

    loaded->returns_signed = is_signed;
    loaded->element_bytes = arena_array(arena, uint32_t, all.count);
    loaded->arguments = arena_array(arena, struct expr *, all.count);
    for (size_t i = 0; i < all.count; i++) {
        const struct parameter *parameter = &loaded->routine->parameters.items[i];
        exact bits = (exact)all.items[i].high << WORD | all.items[i].low;
        loaded->element_bytes[i] = all.items[i].element_bytes;
        if (all.items[i].is_given)
            loaded->arguments[i] = build_constant(
                loaded->routine, exact_wrap(bits, parameter->bits, parameter->is_signed));
    }
    return true;
}

/* All memory ends as the C leaves it, and so the outputs do; but a name may be wrong. */
static bool check_outputs(makespan_kernel *kernel, const struct routine *routine,
                          const makespan_control *control, makespan_error *error)
{
    if (!*kernel->options.outputs)
        return true;
    if (!routine->parameters.count || !is_whole_memory(routine->parameters.items))
        return fail(error, "on Hexagon, --outputs needs a kernel whose one parameter is its "
                           "`struct memory`: any other function writes all that the C does");
    struct c_routine *laid_out = arena_new(kernel->arena, struct c_routine);
    kernel->loops = laid_out;
    return routine_of_kernel(kernel, process_run, control, laid_out, error) &&
           kernel_mark_outputs(kernel, error);
}

bool routine_load(struct arena *arena, const char *path, const makespan_kernel_options *options,
                  struct c_routine *loaded, makespan_error *error)
{
    makespan_kernel_options own = options ? *options : (makespan_kernel_options){0};
    own.arrays = NULL;
    makespan_kernel *kernel = kernel_open(arena, path, &own, true, error);
    struct reading reading = {process_run, own.control, own.entry ? "function" : "kernel"};
    const char *text = kernel ? kernel_read(kernel, arena, &reading, error) : NULL;
    if (!text)
        return false;
    *loaded = (struct c_routine){.source = kernel->source};
    return parse_function(arena, text, loaded, error) &&
           check_outputs(kernel, loaded->routine, own.control, error);
}

bool routine_of_kernel(makespan_kernel *kernel, kernel_reader *reader,
                       const makespan_control *control, struct c_routine *loaded,
                       makespan_error *error)
{
    const char *text =
        kernel_read(kernel, kernel->arena, &(struct reading){reader, control, "memory"}, error);
    *loaded = (struct c_routine){0};
    if (text && !kernel_parse_layout(kernel, &text))
        return fail_internal(error, "the C reader is from another version of Makespan");
    return text && parse_routines(kernel->arena, text, loaded, error);
}

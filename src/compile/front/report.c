/* What a verdict says about its kernel. */
#include "compile/front/kernel.h"

#include "base/text.h"
#include "verdict/verdict.h"

static const struct column LAYOUT_COLUMNS[] = {
    {"field", "field"},
    {"type", "type"},
    {"first_word", "first word", "#"},
    {"words", "words"},
    {"output", "output"},
    {"first_byte", "first byte", "#"},
    {NULL},
};

static void report_list(makespan_verdict *verdict, const char *name, const char *const *list,
                        const char *separator)
{
    if (list && *list)
        verdict_option(verdict, name, "%s", text_join(verdict_arena(verdict), list, separator));
}

static void report_layout(makespan_verdict *verdict, const makespan_kernel *kernel)
{
    const char *title =
        arena_format(verdict_arena(verdict), "Memory, %s words",
                     text_count(verdict_arena(verdict), makespan_kernel_memory_words(kernel)));
    /* The user wrote a struct's layout, but has to be told the one that was chosen for them. */
    struct verdict_table *table =
        verdict_table(verdict, "layout", title,
                      kernel->is_laid_out_from_parameters ? FIRST_SCREEN : DETAIL, LAYOUT_COLUMNS);
    array_each(field, &kernel->fields) {
        uint32_t first = field->first_byte / WORD_BYTES;
        uint32_t end = (field->first_byte + field->bytes + WORD_BYTES - 1) / WORD_BYTES;
        verdict_cell_text(table, "%s", field->name);
        verdict_cell_text(table, "%s", field->type);
        verdict_cell_number(table, first);
        verdict_cell_number(table, end - first);
        verdict_cell_text(table, "%s", field->is_output ? "yes" : "no");
        verdict_cell_number(table, field->first_byte);
    }
}

void kernel_report_options(makespan_verdict *verdict, const makespan_kernel_options *options)
{
    verdict_option(verdict, "entry", "%s", options->entry ? options->entry : DEFAULT_ENTRY);
    report_list(verdict, "define", options->defines, " ");
    report_list(verdict, "include", options->include_folders, " ");
    report_list(verdict, "sources", options->more_sources, " ");
    if (options->standard)
        verdict_option(verdict, "std", "%s", options->standard);
    report_list(verdict, "outputs", options->outputs, ",");
    report_list(verdict, "arg", options->arguments, " ");
    report_list(verdict, "array", options->arrays, " ");
}

void kernel_report(makespan_verdict *verdict, const makespan_kernel *kernel)
{
    kernel_report_options(verdict, &kernel->options);
    verdict_set_integer(verdict, "memory_words", makespan_kernel_memory_words(kernel));
    report_layout(verdict, kernel);
}

/* The manual page, in roff. */
#include "cli/generate/generate.h"

#include <string.h>

static const char introduction[] =
    ".SH NAME\n"
    "makespan \\- how fast work can run, what stops it, and how to get there safely\n"
    ".SH SYNOPSIS\n"
    ".B makespan\n"
    ".I COMMAND\n"
    ".RI [ OPTIONS \"] ...\"\n"
    ".SH DESCRIPTION\n"
    "Work is a dependency graph, and a machine is a set of limited resources.\n"
    "Each analysis gives the time taken, a lower bound, what limits it, and what relaxing each\n"
    "limit would buy. Options may come before or after files.\n"
    ".SH COMMANDS\n";

static const char ending[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\nFine.\n"
    ".TP\n1\nThe analysis found a fault. The report is still written.\n"
    ".TP\n2\nBad input or usage.\n"
    ".TP\n3\nAn internal error.\n"
    ".TP\n4\nUndecided: the budget ran out.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\nTurns colour off.\n"
    ".TP\n.B MAKESPAN_HELPERS\nThe folder of the C reader, the tracer and other helpers.\n"
    ".SH FILES\n"
    "These are under the prefix of the installation, such as /usr.\n"
    ".TP\n.I share/makespan\nThe examples, and the built-in machine and hardware files.\n"
    ".TP\n.I share/doc/makespan\nA page for each command and each format.\n";

/* One line of plain text. The zero-width \& keeps a leading dot from being a request. */
static void add_line(struct text *page, const char *line)
{
    text_add(page, "\\&");
    for (; *line; line++) {
        const char *special = *line == '\\'   ? "\\e"
                              : *line == '-'  ? "\\-"
                              : *line == '\'' ? "\\(aq"
                                              : NULL;
        text_add_bytes(page, special ? special : line, special ? strlen(special) : 1);
    }
    text_add(page, "\n");
}

static void add_command(struct text *page, const struct command *command)
{
    struct arena *arena = page->arena;
    text_add(page, ".SS\n");
    add_line(page, arena_format(arena, "makespan %s %s", command->name, command->operands));
    add_line(page, arena_format(arena, "%s.", command->summary));
    for (const struct option **option = options_of(arena, command); *option; option++) {
        text_add(page, ".TP\n.B\n");
        add_line(page, option_usage(arena, *option));
        add_line(page, (*option)->help);
    }
    text_add(page, ".PP\nExamples:\n.PP\n.EX\n");
    for (const char **line = text_split(arena, command->examples, '\n'); *line && **line; line++)
        add_line(page, *line);
    text_add(page, ".EE\n");
}

void generate_manual(struct text *text)
{
    text_format(text, ".TH MAKESPAN 1 \"\" \"Makespan %s\"\n.nh\n.ad l\n", makespan_version());
    text_add(text, introduction);
    for (const struct command *const *command = commands; *command; command++)
        add_command(text, *command);
    text_add(text, ending);
}

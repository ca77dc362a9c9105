/* Renames the variables that hide others, so that a guard can name all that are around it. */
#include "sync/repair/source.h"

#include <string.h>

struct mention {
    int line, column;
    const struct variable *variable;
};

struct renamer {
    struct arena *arena;
    const char **names; /* for each variable; NULL where it keeps its own */
    ARRAY(struct mention) mentions;
    int line;
};

static bool hides_another(const struct variable *variable)
{
    return variable && sync_find_variable(variable->outer, variable->name);
}

static const char **choose_names(struct arena *arena, const struct program *program)
{
    const char **names = arena_array(arena, const char *, program->variable_count);
    struct map last_numbers = {arena}; /* of every name in use */
    array_each(statement, &program->statements)
        if ((*statement)->variable)
            map_put_name(&last_numbers, (*statement)->variable->name, 1);
    array_each(statement, &program->statements) {
        const struct variable *variable = (*statement)->variable;
        if (!hides_another(variable))
            continue;
        int number = (int)map_get_name(&last_numbers, variable->name);
        do
            names[variable->slot] = arena_format(arena, "%s_%d", variable->name, ++number);
        while (map_get_name(&last_numbers, names[variable->slot]) != MAP_ABSENT);
        map_put_name(&last_numbers, variable->name, number);
    }
    return names;
}

static void add_mention(struct renamer *renamer, int column, const struct variable *variable)
{
    if (variable && renamer->names[variable->slot])
        array_push(renamer->arena, &renamer->mentions,
                   (struct mention){renamer->line, column, variable});
}

static void add_use(const struct expression *expression, void *renamer)
{
    add_mention(renamer, expression->column, expression->variable);
}

/* Of the name after `for` or `let`. */
static int column_of_name(const struct program *program, const struct statement *statement)
{
    struct scanner scanner = {0};
    const char *line = program->lines[statement->line - 1];
    sync_scan_line(&scanner, line + statement->column - 1, statement->line);
    sync_scan_next(&scanner);
    return (int)(scanner.start - line) + 1;
}

static int compare_mentions(const void *left, const void *right)
{
    const struct mention *one = left, *other = right;
    return one->line != other->line ? COMPARE(one->line, other->line)
                                    : COMPARE(one->column, other->column);
}

static const char *write_renamed(const struct renamer *renamer, const struct program *program)
{
    struct text text = {renamer->arena};
    size_t next = 0;
    for (int number = 1; number <= program->line_count; number++) {
        const char *line = program->lines[number - 1], *rest = line;
        while (next < renamer->mentions.count && renamer->mentions.items[next].line == number) {
            const struct mention *mention = &renamer->mentions.items[next++];
            const char *name = line + mention->column - 1;
            text_add_bytes(&text, rest, name - rest);
            text_add(&text, renamer->names[mention->variable->slot]);
            rest = name + strlen(mention->variable->name);
        }
        text_format(&text, "%s\n", rest);
    }
    return text_string(&text);
}

const char *sync_separate_names(struct arena *arena, const struct program *program)
{
    struct renamer renamer = {arena, choose_names(arena, program)};
    array_each(statement, &program->statements) {
        renamer.line = (*statement)->line;
        if ((*statement)->variable)
            add_mention(&renamer, column_of_name(program, *statement), (*statement)->variable);
        sync_each_expression(*statement, add_use, &renamer);
    }
    array_sort(&renamer.mentions, compare_mentions);
    return write_renamed(&renamer, program);
}

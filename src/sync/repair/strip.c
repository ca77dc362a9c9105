/* Makes a program's text ready for new synchronisation, chiefly by taking out the old. */
#include "sync/repair/source.h"

#include <string.h>

struct stripper {
    const struct program *program;
    bool *goes;               /* for each line, from 1 */
    bool *was_used, *is_used; /* for each variable */
};

static void mark_use(const struct expression *expression, void *context)
{
    bool *used = context;
    if (expression->variable)
        used[expression->variable->slot] = true;
}

static bool declares_synchronisation(const struct statement *statement)
{
    if (statement->kind != STATEMENT_DECLARE)
        return false;
    const struct symbol *symbol = statement->declarators.items[0].symbol;
    return symbol->kind == SYMBOL_OBJECT && symbol->object_kind != OBJECT_COLLECTIVE;
}

static void remove_lines(struct stripper *stripper, int first, int last)
{
    for (int line = first; line <= last; line++)
        stripper->goes[line] = true;
}

/* Keeps exactly one '}' for the branch before. */
static void remove_else(struct stripper *stripper, const struct statement *branch)
{
    const char *line = stripper->program->lines[branch->else_line - 1];
    bool shares_line = line[strspn(line, " \t")] == '}';
    remove_lines(stripper, branch->else_line, branch->last_line);
    stripper->goes[branch->last_line] = !shares_line;
}

static bool strip_block(struct stripper *stripper, const struct statement *first);

/* Whether anything of the statement stays. */
static bool strip_statement(struct stripper *stripper, const struct statement *statement)
{
    bool stays = !is_synchronisation(statement) && !declares_synchronisation(statement);
    if (statement->kind == STATEMENT_LET) {
        uint32_t slot = statement->variable->slot;
        stays = stripper->is_used[slot] || !stripper->was_used[slot];
    } else if (statement->body || statement->otherwise) {
        bool else_stays = strip_block(stripper, statement->otherwise);
        stays = strip_block(stripper, statement->body) || else_stays;
        if (stays && statement->otherwise && !else_stays)
            remove_else(stripper, statement);
    }
    if (stays)
        sync_each_expression(statement, mark_use, stripper->is_used);
    else
        remove_lines(stripper, statement->line, statement->last_line);
    return stays;
}

/* From the last statement to the first, so that a let's users are known when it is reached. */
static bool strip_block(struct stripper *stripper, const struct statement *first)
{
    struct arena *arena = arena_create();
    ARRAY(const struct statement *) block = {0};
    bool stays = false;
    for (; first; first = first->next)
        array_push(arena, &block, first);
    while (block.count)
        stays |= strip_statement(stripper, array_pop(&block));
    arena_destroy(arena);
    return stays;
}

const char *sync_strip(struct arena *arena, const struct program *program)
{
    struct stripper stripper = {program, arena_array(arena, bool, program->line_count + 1),
                                arena_array(arena, bool, program->variable_count),
                                arena_array(arena, bool, program->variable_count)};
    array_each(statement, &program->statements)
        sync_each_expression(*statement, mark_use, stripper.was_used);
    strip_block(&stripper, program->body);
    struct text text = {arena};
    bool after_blank = false, after_removal = false;
    for (int number = 1; number <= program->line_count; number++) {
        const char *line = program->lines[number - 1], *comment = strchr(line, '#');
        int indent = (int)strspn(line, " \t");
        bool is_blank = !line[indent], goes = stripper.goes[number];
        if ((goes && !comment) || (is_blank && after_blank && after_removal)) {
            after_removal = true;
            continue;
        }
        text_format(&text, "%.*s%s\n", indent, line, goes ? comment : line + indent);
        after_blank = is_blank;
        after_removal = false;
    }
    return text_string(&text);
}

int sync_first_line(const struct program *program, const struct statement *statement)
{
    int line = statement->line;
    while (line > 1 && !statement->follows_else &&
           program->lines[line - 2][strspn(program->lines[line - 2], " \t")] == '#')
        line--;
    return line;
}

const struct statement *sync_last_of_head(const struct program *program)
{
    const struct statement *last = NULL;
    for (const struct statement *next = program->body; next && next->kind <= STATEMENT_DECLARE;
         next = next->next)
        last = next;
    return last;
}

/* Their values are constants, and any earlier variable of the same name merely hides them. */
const char *sync_raise_parameters(struct arena *arena, const struct program *program)
{
    const struct statement *last = sync_last_of_head(program),
                           *first = last ? last->next : program->body;
    bool *rises = arena_array(arena, bool, program->line_count + 1);
    for (int line = 1; first && line < sync_first_line(program, first); line++)
        rises[line] = true;
    for (const struct statement *late = first; late; late = late->next)
        for (int line = sync_first_line(program, late);
             late->kind == STATEMENT_PARAM && line <= late->line; line++)
            rises[line] = true;
    struct text head = {arena}, rest = {arena};
    for (int line = 1; line <= program->line_count; line++)
        text_format(rises[line] ? &head : &rest, "%s\n", program->lines[line - 1]);
    text_add(&head, text_string(&rest));
    return text_string(&head);
}

/* Proposes edits near a finding. Commands are never touched, so an edit keeps the work. */
#include "sync/report/edits.h"

#include "sync/language/phrases.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NEARBY_LINES = 40, FARTHEST_MOVE = 12, LONGEST_VARIED_BYTES = 120 };

struct proposer {
    struct arena *arena;
    const struct program *program;
    const struct finding *finding;
    edit_list edits;
    ARRAY(const struct statement *) empty_branches;
};

/* A statement's own text, without its indent or comment. */
static const char *text_of(const struct proposer *proposer, const struct statement *statement)
{
    const char *start = proposer->program->lines[statement->line - 1] + statement->column - 1;
    size_t length = strcspn(start, "#");
    while (length && strchr(" \t\r", start[length - 1]))
        length--;
    return arena_substring(proposer->arena, start, length);
}

static const char *label_of(const struct proposer *proposer, const struct statement *statement)
{
    return sync_label(proposer->arena, proposer->program, statement);
}

static struct change removal(int line)
{
    return (struct change){line, .removed = 1};
}

static void propose(struct proposer *proposer, struct edit edit)
{
    array_push(proposer->arena, &proposer->edits, edit);
}

static void propose_rewrite(struct proposer *proposer, const struct statement *statement,
                            const char *text)
{
    propose(proposer, (struct edit){arena_format(proposer->arena, "change line %d to '%s'",
                                                 statement->line, text),
                                    {{statement->line, text, statement->line, 1}}});
}

static void propose_plain_signal(struct proposer *proposer, const struct statement *end)
{
    const struct statement *begin = NULL;
    array_each(other, &proposer->program->statements)
        if ((*other)->kind == STATEMENT_BEGIN && (*other)->line < end->line &&
            (*other)->target.symbol == end->target.symbol)
            begin = *other;
    if (end->kind != STATEMENT_END || !begin)
        return;
    const char *text = text_of(proposer, end), *rest = text + (end->target.column - end->column);
    const char *label_end = memrchr(text, ':', rest - text);
    const char *plain =
        arena_format(proposer->arena, "%.*s: signal %s", (int)(label_end - text), text, rest);
    propose(proposer, (struct edit){arena_format(proposer->arena,
                                                 "delete line %d, and change line %d to '%s'",
                                                 begin->line, end->line, plain),
                                    {removal(begin->line), {end->line, plain, end->line, 1}}});
}

/* Where the number of a clause starts in the statement's text, or NULL where there is no clause. */
static const char *amount_in(const char *text, const struct statement *statement)
{
    struct scanner scanner = {0};
    sync_scan_line(&scanner, text + (statement->target.column - statement->column), 0);
    sync_skip_reference(&scanner);
    sync_scan_next(&scanner);
    return statement->value ? scanner.start : NULL;
}

static void propose_amounts(struct proposer *proposer, const struct statement *statement)
{
    struct arena *arena = proposer->arena;
    if (!statement->target.symbol)
        return;
    const char *text = text_of(proposer, statement), *amount = amount_in(text, statement);
    enum object_kind kind = statement->target.symbol->object_kind;
    if (!amount) {
        if (kind == OBJECT_SEMAPHORE && statement->kind != STATEMENT_BEGIN)
            propose_rewrite(proposer, statement, arena_format(arena, "%s count 2", text));
        return;
    }
    const char *head = arena_substring(arena, text, amount - text);
    if (statement->is_exact) {
        propose_rewrite(proposer, statement,
                        arena_format(arena, "%s%s", head, amount + strspn(amount, "= ")));
        return;
    }
    bool is_parity = kind == OBJECT_BARRIER && statement->kind == STATEMENT_WAIT;
    bool is_number =
        statement->value->kind == EXPRESSION_NUMBER && statement->value->number < MOST_AMOUNT;
    bool needs_brackets = strpbrk(amount, "<>=&|?") != NULL;
    if (is_parity) {
        propose_rewrite(proposer, statement,
                        is_number ? arena_format(arena, "%s%d", head, !statement->value->number)
                                  : arena_format(arena, "%s1 - (%s)", head, amount));
        return;
    }
    for (int step = 1; step >= -1; step -= 2)
        propose_rewrite(
            proposer, statement,
            is_number ? arena_format(arena, "%s%" PRId64, head, statement->value->number + step)
                      : arena_format(arena, needs_brackets ? "%s(%s) %c 1" : "%s%s %c 1", head,
                                     amount, step > 0 ? '+' : '-'));
}

static bool holds_only_synchronisation(const struct statement *block)
{
    for (; block; block = block->next)
        if (!is_synchronisation(block))
            return false;
    return true;
}

static bool is_guard(const struct statement *branch)
{
    return branch->kind == STATEMENT_IF && !branch->follows_else &&
           holds_only_synchronisation(branch->body) &&
           holds_only_synchronisation(branch->otherwise);
}

static void propose_condition(struct proposer *proposer, const struct statement *branch,
                              const struct expression *condition)
{
    propose_rewrite(
        proposer, branch,
        arena_format(proposer->arena, "if %s {", sync_phrase(proposer->arena, condition)));
}

/* `whole` is a copy of the condition, and `part` a place in it: leaves out one side of an `&&` or
 * `||` there, or moves a number by one. */
static void vary_condition(struct proposer *proposer, const struct statement *branch,
                           const struct expression *const *whole, const struct expression **part)
{
    const struct expression *original = *part;
    struct expression copy = *original;
    bool joins = copy.kind == EXPRESSION_AND || copy.kind == EXPRESSION_OR;
    for (int side = 0; side < 2 && joins; side++) {
        *part = original->operands[side];
        propose_condition(proposer, branch, *whole);
    }
    *part = &copy;
    for (int step = 1; step >= -1 && copy.kind == EXPRESSION_NUMBER; step -= 2) {
        copy.number = original->number % MOST_AMOUNT + step;
        propose_condition(proposer, branch, *whole);
    }
    for (size_t i = 0; i < COUNT_OF(copy.operands) && copy.operands[i]; i++)
        vary_condition(proposer, branch, whole, &copy.operands[i]);
    *part = original;
}

static void propose_conditions(struct proposer *proposer, const struct statement *branch)
{
    propose(proposer, (struct edit){arena_format(proposer->arena,
                                                 "always take the branch on line %d", branch->line),
                                    {{branch->line, "if 1 {", branch->line, 1}}});
    propose(proposer, (struct edit){arena_format(proposer->arena,
                                                 "never take the branch on line %d", branch->line),
                                    {{branch->line, "if 0 {", branch->line, 1}}});
    if (!branch->body)
        array_push(proposer->arena, &proposer->empty_branches, branch);
    const struct expression *condition = branch->value;
    if (strlen(text_of(proposer, branch)) <= LONGEST_VARIED_BYTES)
        vary_condition(proposer, branch, &condition, &condition);
}

static void propose_removal(struct proposer *proposer, const struct statement *statement)
{
    propose(proposer, (struct edit){arena_format(proposer->arena, "delete '%s' on line %d",
                                                 text_of(proposer, statement), statement->line),
                                    {removal(statement->line)}});
}

static bool is_blank(const char *line)
{
    line += strspn(line, " \t");
    return !*line || *line == '#';
}

static const char *lines_of(const struct proposer *proposer, const struct statement *statement)
{
    struct text text = {proposer->arena};
    for (int line = statement->line; line <= statement->last_line; line++)
        text_format(&text, "%s%s", text.length ? "\n" : "", proposer->program->lines[line - 1]);
    return text_string(&text);
}

/* Moves a statement, or a whole branch, down past some lines or with a negative `distance` up. */
static void propose_move(struct proposer *proposer, const struct statement *statement, int distance)
{
    struct arena *arena = proposer->arena;
    bool goes_down = distance > 0;
    int first = statement->line, last = statement->last_line;
    int past = (goes_down ? last : first) + distance;
    if (past < 1 || past > proposer->program->line_count ||
        is_blank(proposer->program->lines[past - 1]))
        return;
    const char *what = first == last ? arena_format(arena, "'%s' from line %d",
                                                    text_of(proposer, statement), first)
                                     : arena_format(arena, "lines %d to %d", first, last);
    propose(proposer, (struct edit){arena_format(arena, "move %s to %s line %d", what,
                                                 goes_down ? "after" : "before", past),
                                    {{first, .removed = last - first + 1},
                                     {past + goes_down, lines_of(proposer, statement), first}}});
}

static const struct statement *command_on(const struct program *program, int line)
{
    array_each(statement, &program->statements)
        if ((*statement)->line == line && (*statement)->kind == STATEMENT_COMMAND)
            return *statement;
    return NULL;
}

/* "full[t % 2] value t + 1" */
static const char *operand_of(const struct proposer *proposer, const struct statement *statement)
{
    return text_of(proposer, statement) + (statement->target.column - statement->column);
}

static void propose_insertion(struct proposer *proposer, const char *text, int line, bool after)
{
    propose(proposer, (struct edit){arena_format(proposer->arena, "add '%s' %s line %d", text,
                                                 after ? "after" : "before", line),
                                    {{line + after, text}}});
}

static void propose_beside(struct proposer *proposer, const struct statement *command,
                           const char *action, bool after)
{
    const char *text = arena_format(proposer->arena, "%s: %s", label_of(proposer, command), action);
    propose_insertion(proposer, text, command->line, after);
}

/* The signal that a wait lacks, or the wait that a signal does, at a command of another engine. */
static void propose_partner(struct proposer *proposer, const struct statement *statement,
                            const struct statement *command)
{
    bool signals = statement->kind == STATEMENT_WAIT;
    if (!signals && statement->kind != STATEMENT_SIGNAL && statement->kind != STATEMENT_END)
        return;
    const char *text = arena_format(proposer->arena, "%s: %s %s", label_of(proposer, command),
                                    signals ? "signal" : "wait", operand_of(proposer, statement));
    propose_insertion(proposer, text, command->line, signals);
    array_each(branch, &proposer->empty_branches)
        if (abs((*branch)->line - command->line) <= FARTHEST_MOVE)
            propose_insertion(proposer, text, (*branch)->line, true);
}

static void propose_lock(struct proposer *proposer, const struct statement *wait,
                         const struct statement *command)
{
    struct arena *arena = proposer->arena;
    if (wait->kind != STATEMENT_WAIT || wait->target.symbol->object_kind != OBJECT_SEMAPHORE ||
        proposer->finding->kind != FAULT_RACE)
        return;
    const char *label = label_of(proposer, command), *lock = operand_of(proposer, wait);
    const char *take = arena_format(arena, "%s: wait %s", label, lock),
               *give = arena_format(arena, "%s: signal %s", label, lock);
    propose(proposer, (struct edit){arena_format(arena, "put line %d between '%s' and '%s'",
                                                 command->line, take, give),
                                    {{command->line, take}, {command->line + 1, give}}});
}

static void propose_additions(struct proposer *proposer)
{
    struct arena *arena = proposer->arena;
    const struct statement *earlier =
        command_on(proposer->program, proposer->finding->earlier.place.line);
    const struct statement *later =
        command_on(proposer->program, proposer->finding->later.place.line);
    if (!earlier || !later)
        return;
    if (proposer->finding->kind == FAULT_MISSING_FENCE) {
        propose_beside(proposer, earlier, "fence proxy", true);
        return;
    }
    propose_beside(proposer, later, "drain", false);
    const char *name = arena_format(arena, "after_line_%d", earlier->line);
    const char *signal = arena_format(arena, "%s: signal %s", label_of(proposer, earlier), name);
    const char *wait = arena_format(arena, "%s: wait %s", label_of(proposer, later), name);
    propose(proposer,
            (struct edit){
                arena_format(arena, "add an event, with '%s' after line %d and '%s' before line %d",
                             signal, earlier->line, wait, later->line),
                {{1, arena_format(arena, "event %s", name)},
                 {earlier->line + 1, signal},
                 {later->line, wait}}});
}

static bool is_nearby(const struct finding *finding, const struct statement *statement)
{
    array_each(note, &finding->notes)
        if (abs(note->place.line - statement->line) <= NEARBY_LINES)
            return true;
    return abs(finding->place.line - statement->line) <= NEARBY_LINES;
}

edit_list sync_propose_edits(struct arena *arena, const struct program *program,
                             const struct finding *finding)
{
    struct proposer proposer = {arena, program, finding};
    ARRAY(const struct statement *) nearby = {0}, movable = {0}, commands = {0};
    array_each(statement, &program->statements) {
        if (!is_nearby(finding, *statement))
            continue;
        if (is_guard(*statement))
            propose_conditions(&proposer, *statement);
        if (is_guard(*statement) || is_synchronisation(*statement))
            array_push(arena, &movable, *statement);
        if (is_synchronisation(*statement))
            array_push(arena, &nearby, *statement);
        if ((*statement)->kind == STATEMENT_COMMAND)
            array_push(arena, &commands, *statement);
    }
    array_each(statement, &nearby) {
        propose_plain_signal(&proposer, *statement);
        propose_amounts(&proposer, *statement);
        propose_removal(&proposer, *statement);
    }
    array_each(statement, &nearby)
        array_each(command, &commands)
            propose_partner(&proposer, *statement, *command);
    for (int distance = 1; distance <= FARTHEST_MOVE; distance++) {
        array_each(statement, &movable) {
            propose_move(&proposer, *statement, distance);
            propose_move(&proposer, *statement, -distance);
        }
    }
    array_each(statement, &nearby)
        array_each(command, &commands)
            propose_lock(&proposer, *statement, *command);
    array_each(command, &commands)
        if ((*command)->target.symbol && finding->kind == FAULT_DEADLOCK)
            propose_beside(&proposer, *command, "drain", true);
    propose_additions(&proposer);
    return proposer.edits;
}

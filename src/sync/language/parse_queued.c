/* Parses declarations, and the statements that use what they declare. */
#include "sync/language/parser.h"

#include <string.h>

const char *const sync_engine_kinds[] = {"serial", "pipelined", "unordered", "host", NULL};
const char *const sync_object_kinds[] = {"event",   "flag",       "semaphore", "timeline",
                                         "barrier", "collective", NULL};
const char *const sync_access_modes[] = {"reads", "writes", "adds", "atomic", NULL};

static const char *kind_word(const struct symbol *symbol)
{
    if (symbol->kind == SYMBOL_OBJECT)
        return sync_object_kinds[symbol->object_kind];
    return symbol->kind == SYMBOL_ENGINE ? "engine" : "buffer";
}

static struct map *names_of(struct parser *parser, enum symbol_kind kind)
{
    return kind == SYMBOL_ENGINE ? &parser->engines : &parser->objects;
}

static const struct symbol *find_symbol(struct parser *parser, enum symbol_kind kind,
                                        const char *name)
{
    uint32_t number = map_get_name(names_of(parser, kind), name);
    return number == MAP_ABSENT ? NULL : parser->program->symbols.items[number];
}

/* ---- Declarations */

bool sync_starts_declaration(const struct scanner *scanner)
{
    return sync_token_is(scanner, "engine") || sync_token_is(scanner, "buffer") ||
           sync_word_index(scanner, sync_object_kinds) >= 0;
}

static const struct symbol *declare(struct parser *parser, struct symbol wanted, struct place place)
{
    const struct symbol *earlier = find_symbol(parser, wanted.kind, wanted.name);
    if (!earlier) {
        wanted.number = parser->program->symbols.count;
        struct symbol *symbol = arena_copy(parser->scanner.arena, &wanted, 1, sizeof wanted);
        array_push(parser->scanner.arena, &parser->program->symbols, symbol);
        map_put_name(names_of(parser, wanted.kind), wanted.name, wanted.number);
        return symbol;
    }
    if (text_equal(kind_word(earlier), kind_word(&wanted)) &&
        earlier->dimensions == wanted.dimensions)
        return earlier;
    error_set(parser->scanner.error, MAKESPAN_BAD_INPUT, place,
              "'%s' is already declared as another %s", wanted.name, kind_word(earlier));
    return NULL;
}

static bool parse_declarator(struct parser *parser, struct statement *statement,
                             struct symbol symbol)
{
    struct scanner *scanner = &parser->scanner;
    struct place place = sync_token_place(scanner);
    struct declarator declarator = {.column = place.column};
    symbol.name = sync_expect_name(scanner, "a name");
    if (!symbol.name)
        return false;
    while (sync_token_is(scanner, "[")) {
        if (symbol.dimensions == (symbol.kind == SYMBOL_BUFFER ? 2 : 1))
            return fail_at(scanner->error, sync_token_place(scanner),
                           "a buffer has at most two dimensions, and anything else one");
        sync_scan_next(scanner);
        if (!sync_parse_value(parser, &declarator.sizes[symbol.dimensions++]) ||
            !sync_expect(scanner, "]"))
            return false;
    }
    declarator.symbol = declare(parser, symbol, place);
    array_push(scanner->arena, &statement->declarators, declarator);
    return declarator.symbol != NULL;
}

static bool parse_engine_kind(struct parser *parser, struct statement *statement)
{
    struct scanner *scanner = &parser->scanner;
    int kind = sync_word_index(scanner, sync_engine_kinds);
    if (kind < 0) {
        sync_report_unexpected(scanner, "the kind of engine");
        error_suggest(scanner->error, sync_token_text(scanner), sync_engine_kinds);
        return false;
    }
    statement->engine_kind = kind;
    sync_scan_next(scanner);
    return true;
}

static bool parse_object_count(struct parser *parser, struct statement *statement,
                               enum object_kind kind)
{
    static const char *const clauses[][3] = {[OBJECT_FLAG] = {"consumers"},
                                             [OBJECT_SEMAPHORE] = {"initial"},
                                             [OBJECT_BARRIER] = {"arrivals", "bytes"},
                                             [OBJECT_COLLECTIVE] = {"members"}};
    struct scanner *scanner = &parser->scanner;
    if (sync_word_index(scanner, clauses[kind]) >= 0) {
        sync_scan_next(scanner);
        return sync_parse_value(parser, &statement->value);
    }
    if (clauses[kind][0] && (scanner->kind != TOKEN_END || kind == OBJECT_COLLECTIVE))
        return sync_unexpected(scanner,
                               arena_format(scanner->arena, "',' or '%s'", clauses[kind][0]));
    return true;
}

bool sync_parse_declaration(struct parser *parser, struct statement *statement)
{
    struct scanner *scanner = &parser->scanner;
    int object_kind = sync_word_index(scanner, sync_object_kinds);
    struct symbol symbol = {.kind =
                                sync_token_is(scanner, "engine") ? SYMBOL_ENGINE : SYMBOL_BUFFER};
    if (object_kind >= 0)
        symbol = (struct symbol){.kind = SYMBOL_OBJECT, .object_kind = object_kind};
    statement->kind = STATEMENT_DECLARE;
    sync_scan_next(scanner);
    do {
        if (!parse_declarator(parser, statement, symbol))
            return false;
    } while (sync_accept(scanner, ","));
    if (symbol.kind == SYMBOL_ENGINE)
        return parse_engine_kind(parser, statement);
    return symbol.kind == SYMBOL_BUFFER || parse_object_count(parser, statement, object_kind);
}

/* ---- References */

static const char *const symbol_phrases[] = {
    [SYMBOL_ENGINE] = "an engine",
    [SYMBOL_BUFFER] = "a buffer",
    [SYMBOL_OBJECT] = "an event, flag, semaphore, timeline, barrier or collective"};

static bool refuse_name(struct parser *parser, enum symbol_kind kind, const char *name,
                        struct place place)
{
    ARRAY(const char *) names = {0};
    array_each(symbol, &parser->program->symbols)
        if ((*symbol)->kind == kind)
            array_push(parser->scanner.arena, &names, (*symbol)->name);
    array_push(parser->scanner.arena, &names, NULL);
    error_set(parser->scanner.error, MAKESPAN_BAD_INPUT, place, "'%s' has not been declared as %s",
              name, symbol_phrases[kind]);
    if (kind == SYMBOL_OBJECT && find_symbol(parser, SYMBOL_ENGINE, name))
        error_hint(parser->scanner.error, "to wait for an engine's groups: wait %s pending 0",
                   name);
    else
        error_suggest(parser->scanner.error, name, names.items);
    return false;
}

static bool parse_reference(struct parser *parser, enum symbol_kind kind,
                            struct reference *reference)
{
    struct scanner *scanner = &parser->scanner;
    struct place place = sync_token_place(scanner);
    const char *name = sync_expect_name(scanner, symbol_phrases[kind]);
    if (!name)
        return false;
    *reference = (struct reference){find_symbol(parser, kind, name), place.column};
    if (!reference->symbol || reference->symbol->kind != kind)
        return refuse_name(parser, kind, name, place);
    int dimensions = reference->symbol->dimensions;
    for (int given = 0; sync_accept(scanner, "["); given++) {
        if (given == (dimensions ? dimensions : 1))
            return fail_at(scanner->error, place, "'%s' has too many subscripts", name);
        reference->subscripts[given] = sync_parse_range(scanner, parser->scope);
        if (!reference->subscripts[given] || !sync_expect(scanner, "]"))
            return false;
    }
    const struct range *index = reference->subscripts[0];
    if (kind != SYMBOL_BUFFER && index && (index->high || index->next))
        return fail_at(scanner->error, place, "one element of '%s' is needed, not a range", name);
    return true;
}

/* ---- Statements on a queue */

static bool parse_regions(struct parser *parser, struct statement *statement, enum access_mode mode)
{
    struct scanner *scanner = &parser->scanner;
    do {
        struct region region = {.mode = mode};
        if (!parse_reference(parser, SYMBOL_BUFFER, &region.where))
            return false;
        if (mode == ACCESS_ATOMIC && sync_token_is(scanner, "@"))
            return fail_at(scanner->error, sync_token_place(scanner),
                           "atomics finish in any order, so they cannot stamp a version");
        if (sync_accept(scanner, "@") && !sync_parse_value(parser, &region.version))
            return false;
        array_push(scanner->arena, &statement->regions, region);
    } while (sync_accept(scanner, ","));
    return true;
}

static bool parse_collective(struct parser *parser, struct statement *statement)
{
    struct place place = sync_token_place(&parser->scanner);
    return parse_reference(parser, SYMBOL_OBJECT, &statement->target) &&
           (statement->target.symbol->object_kind == OBJECT_COLLECTIVE ||
            fail_at(parser->scanner.error, place, "'%s' is not a collective",
                    statement->target.symbol->name));
}

enum { CLAUSE_TAKES = ACCESS_MODE_COUNT, CLAUSE_JOINS };
static const char *const command_clauses[] = {"reads", "writes", "adds", "atomic",
                                              "takes", "joins",  NULL};
/* In the order of the kinds of statement, from STATEMENT_SIGNAL. */
static const char *const verbs[] = {"signal", "begin", "end", "wait", NULL};

static bool refuse_clause(struct parser *parser, const struct statement *statement, unsigned seen)
{
    struct scanner *scanner = &parser->scanner;
    const char *word = sync_token_text(scanner), *verb = text_nearest(statement->name, verbs);
    sync_report_unexpected(scanner, "a clause of the command, such as 'reads'");
    if (verb && !seen)
        error_hint(scanner->error, "did you mean '%s' for '%s'?", verb, statement->name);
    else if (seen && find_symbol(parser, SYMBOL_BUFFER, word))
        error_hint(scanner->error, "put a comma between regions");
    else
        error_suggest(scanner->error, word, command_clauses);
    return false;
}

static bool parse_clauses(struct parser *parser, struct statement *statement)
{
    struct scanner *scanner = &parser->scanner;
    for (unsigned seen = 0; scanner->kind != TOKEN_END;) {
        int clause = sync_word_index(scanner, command_clauses);
        if (clause < 0)
            return refuse_clause(parser, statement, seen);
        if (seen & 1U << clause)
            return fail_at(scanner->error, sync_token_place(scanner),
                           "this command already has a '%s' clause", command_clauses[clause]);
        seen |= 1U << clause;
        sync_scan_next(scanner);
        if (!(clause == CLAUSE_TAKES   ? sync_parse_value(parser, &statement->value)
              : clause == CLAUSE_JOINS ? parse_collective(parser, statement)
                                       : parse_regions(parser, statement, clause)))
            return false;
    }
    return true;
}

/* A command's name may be an instruction's, such as cp.async. */
static bool parse_command(struct parser *parser, struct statement *statement)
{
    struct scanner *scanner = &parser->scanner;
    const char *start = scanner->start;
    int clause = sync_word_index(scanner, command_clauses);
    if (scanner->kind != TOKEN_NAME || clause == ACCESS_READ || clause == ACCESS_WRITE ||
        clause == CLAUSE_TAKES)
        return sync_unexpected(scanner, "a command's name, or a word such as 'signal' or 'wait'");
    do
        sync_scan_next(scanner);
    while (scanner->start == scanner->previous_end && scanner->kind != TOKEN_END &&
           (scanner->kind != TOKEN_SYMBOL || strchr(".-", *scanner->start)));
    statement->kind = STATEMENT_COMMAND;
    statement->name = arena_substring(scanner->arena, start, scanner->previous_end - start);
    parser->program->sites.items[statement->number].name = statement->name;
    return parse_clauses(parser, statement);
}

static bool parse_amount(struct parser *parser, struct statement *statement)
{
    static const char *const on_signal[][3] = {[OBJECT_SEMAPHORE] = {"count"},
                                               [OBJECT_TIMELINE] = {"value"},
                                               [OBJECT_BARRIER] = {"count", "bytes"},
                                               [OBJECT_COLLECTIVE] = {NULL}};
    static const char *const on_wait[][3] = {[OBJECT_SEMAPHORE] = {"count"},
                                             [OBJECT_TIMELINE] = {"value"},
                                             [OBJECT_BARRIER] = {"parity"},
                                             [OBJECT_COLLECTIVE] = {NULL}};
    struct scanner *scanner = &parser->scanner;
    enum object_kind kind = statement->target.symbol->object_kind;
    const char *const *words = (statement->kind == STATEMENT_WAIT ? on_wait : on_signal)[kind];
    if (sync_word_index(scanner, words) >= 0) {
        sync_scan_next(scanner);
        return sync_parse_value(parser, &statement->value);
    }
    if (scanner->kind == TOKEN_END && (!words[0] || text_equal(words[0], "count")))
        return true;
    const char *wanted = words[0] ? arena_format(scanner->arena, "'%s'", words[0]) : "nothing more";
    return sync_unexpected(
        scanner, arena_format(scanner->arena, "%s after this %s", wanted, sync_object_kinds[kind]));
}

/* Whether the line goes on with a name, perhaps a subscript, and then `pending`. */
static bool waits_for_groups(struct scanner ahead)
{
    sync_scan_next(&ahead);
    if (sync_accept(&ahead, "["))
        while (ahead.kind != TOKEN_END && !sync_accept(&ahead, "]"))
            sync_scan_next(&ahead);
    return sync_token_is(&ahead, "pending");
}

bool sync_parse_queued(struct parser *parser, struct statement *statement)
{
    struct scanner *scanner = &parser->scanner;
    if (!parse_reference(parser, SYMBOL_ENGINE, &statement->engine) || !sync_expect(scanner, ":"))
        return false;
    if (sync_token_is(scanner, "drain") || sync_token_is(scanner, "commit")) {
        statement->kind = sync_token_is(scanner, "drain") ? STATEMENT_DRAIN : STATEMENT_COMMIT;
        sync_scan_next(scanner);
        return true;
    }
    int verb = sync_word_index(scanner, verbs);
    if (verb < 0)
        return parse_command(parser, statement);
    statement->kind = STATEMENT_SIGNAL + verb;
    sync_scan_next(scanner);
    if (statement->kind == STATEMENT_WAIT && waits_for_groups(*scanner)) {
        statement->kind = STATEMENT_WAIT_GROUP;
        return parse_reference(parser, SYMBOL_ENGINE, &statement->target) &&
               sync_expect(scanner, "pending") && sync_parse_value(parser, &statement->value);
    }
    return parse_reference(parser, SYMBOL_OBJECT, &statement->target) &&
           (statement->kind == STATEMENT_BEGIN || parse_amount(parser, statement));
}

/* Parses the declarations of engines, buffers and objects, and the references to them. */
#include "sync/language/parser.h"

const char *const sync_engine_kinds[] = {"serial", "pipelined", "unordered", "host", NULL};
const char *const sync_object_kinds[] = {"flag",    "event",      "semaphore", "timeline",
                                         "barrier", "collective", NULL};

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

const struct symbol *sync_find_symbol(struct parser *parser, enum symbol_kind kind,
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
    const struct symbol *earlier = sync_find_symbol(parser, wanted.kind, wanted.name);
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
    statement->is_async = sync_accept(scanner, "async");
    array_each(declarator, &statement->declarators) {
        struct symbol *engine = parser->program->symbols.items[declarator->symbol->number];
        engine->engine_kinds |= 1U << kind;
        engine->is_async |= statement->is_async;
        engine->size = declarator->sizes[0];
    }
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
    if (kind == SYMBOL_OBJECT && sync_find_symbol(parser, SYMBOL_ENGINE, name))
        error_hint(parser->scanner.error, "to wait for an engine's groups: wait %s pending 0",
                   name);
    else
        error_suggest(parser->scanner.error, name, names.items);
    return false;
}

bool sync_parse_reference(struct parser *parser, enum symbol_kind kind, struct reference *reference)
{
    struct scanner *scanner = &parser->scanner;
    struct place place = sync_token_place(scanner);
    const char *name = sync_expect_name(scanner, symbol_phrases[kind]);
    if (!name)
        return false;
    *reference = (struct reference){sync_find_symbol(parser, kind, name), place.column};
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

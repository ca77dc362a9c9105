/* Reading a document, and getting typed values out of its tree. */
#include "base/c_locale.h"

#include "base/ascii.h"
#include "base/document_parser.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_KEYS = 16, LONGEST_NUMBER = 400 };
#define LARGEST_EXACT_DOUBLE 0x1p53

void document_error(const struct document *document, const struct node *node, const char *format,
                    ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(document->arena, format, arguments);
    va_end(arguments);
    struct place place = {document->file, node ? node->line : 0, node ? node->column : 0};
    error_set(document->error, MAKESPAN_BAD_INPUT, place, "%s", message);
    error_excerpt(document->error, document->text);
}

static const struct node *find_repeat_among_many(const struct node *mapping)
{
    struct map seen = {arena_create()};
    map_reserve(&seen, mapping->count);
    const struct node *member = mapping->items;
    for (; member && map_get_name(&seen, member->key) == MAP_ABSENT;
         member = node_next(mapping, member))
        map_put_name(&seen, member->key, 0);
    arena_destroy(seen.arena);
    return member;
}

static const struct node *find_repeat(const struct node *mapping)
{
    if (mapping->count > FEW_KEYS)
        return find_repeat_among_many(mapping);
    node_each(member, mapping)
        if (node_get(mapping, member->key) != member)
            return member;
    return NULL;
}

bool document_adopt(struct tree_builder *builder, struct node *parent, size_t first)
{
    parent->count = (uint32_t)(builder->stack.count - first);
    if (parent->count == 0)
        return true;
    parent->items =
        arena_copy(builder->tree, builder->stack.items + first, parent->count, sizeof *parent);
    builder->stack.count = first;
    const struct node *repeat = parent->kind == NODE_MAPPING ? find_repeat(parent) : NULL;
    return !repeat ||
           document_fail(builder->document, repeat, "the key '%s' is given twice, first on line %d",
                         repeat->key, node_get(parent, repeat->key)->line);
}

static enum document_syntax guess_syntax(const char *file, const char *text)
{
    const char *extension = strrchr(file, '.');
    if (extension && text_equal_any_case(extension, ".json"))
        return SYNTAX_JSON;
    if (extension &&
        (text_equal_any_case(extension, ".yaml") || text_equal_any_case(extension, ".yml")))
        return SYNTAX_YAML;
    return *text == '{' || *text == '[' ? SYNTAX_JSON : SYNTAX_YAML;
}

bool document_parse(struct document *document, const char *file, const char *text)
{
    document->file = file;
    document->text = text;
    const char *start = text + strspn(text, " \t\r\n");
    if (document->syntax == SYNTAX_BY_NAME)
        document->syntax = guess_syntax(file, start);
    struct node *root = arena_new(document->arena, struct node);
    document->root = root;
    bool (*parse)(const struct document *, struct node *) =
        document->syntax == SYNTAX_JSON ? document_parse_json : document_parse_yaml;
    if (*start && !parse(document, root))
        return false;
    return root->kind != NODE_NULL || document_fail(document, NULL, "it is empty");
}

bool document_read(struct document *document, const char *path, size_t most_bytes)
{
    const char *text = file_read_text(document->arena, path, most_bytes, NULL, document->error);
    return text && document_parse(document, arena_string(document->arena, path), text);
}

const struct node *node_get(const struct node *mapping, const char *key)
{
    if (mapping && mapping->kind == NODE_MAPPING)
        node_each(member, mapping)
            if (text_equal(member->key, key))
                return member;
    return NULL;
}

bool document_visit(const struct document *document, const struct node *list,
                    document_visitor *visit, void *user)
{
    if (!document_list(document, list))
        return false;
    if (list && list->deferred)
        return document_visit_deferred(document, list, visit, user);
    node_each(item, list)
        if (!visit(user, item))
            return false;
    return true;
}

static bool is_absent(const struct node *node)
{
    return !node || node->kind == NODE_NULL;
}

bool document_expected(const struct document *document, const struct node *node, const char *wanted)
{
    struct arena *arena = document->arena;
    const char *found = node->kind == NODE_LIST      ? "a list"
                        : node->kind == NODE_MAPPING ? "a mapping"
                        : node->kind == NODE_NULL    ? "null"
                        : node->kind == NODE_TEXT
                            ? arena_format(arena, "the text '%.80s'", node->text)
                            : arena_format(arena, "%.80s", node->text);
    const char *subject = node->key                ? arena_format(arena, "'%s'", node->key)
                          : node == document->root ? "the file"
                                                   : "this value";
    return document_fail(document, node, "%s must be %s, but it is %s", subject, wanted, found);
}

bool document_scan_number(const char *text, double *value)
{
    int64_t integer;
    if (text_to_integer(text, &integer)) { /* the usual case, at a fraction of strtod's cost */
        *value = (double)integer;
        return true;
    }
    char digits[LONGEST_NUMBER + 1], *end;
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        if (length == LONGEST_NUMBER)
            return false;
        bool separator =
            *at == '_' && at > text && ascii_is_hex_digit(at[-1]) && ascii_is_hex_digit(at[1]);
        if (!separator)
            digits[length++] = *at;
    }
    digits[length] = '\0';
    *value = c_strtod(digits, &end);
    return length > 0 && !*end;
}

/* 1e6, 4096.0 and 0xFF are whole numbers too. */
static bool scan_integer(const char *text, int64_t *value)
{
    double number;
    if (text_to_integer(text, value))
        return true;
    if (!document_scan_number(text, &number) || !(fabs(number) < LARGEST_EXACT_DOUBLE))
        return false;
    *value = (int64_t)number;
    return (double)*value == number;
}

bool document_integer(const struct document *document, const struct node *node, int64_t least,
                      int64_t most, int64_t *value)
{
    int64_t found;
    if (is_absent(node))
        return true;
    if (node->kind == NODE_NUMBER && scan_integer(node->text, &found) && found >= least &&
        found <= most) {
        *value = found;
        return true;
    }
    struct text wanted = {document->arena};
    text_add(&wanted, "a whole number");
    if (least != INT64_MIN)
        text_format(&wanted, " from %s", text_count(document->arena, least));
    if (most != INT64_MAX)
        text_format(&wanted, " up to %s", text_count(document->arena, most));
    return document_expected(document, node, text_string(&wanted));
}

bool document_number(const struct document *document, const struct node *node, double least,
                     double most, double *value)
{
    double found;
    if (is_absent(node))
        return true;
    if (node->kind == NODE_NUMBER && document_scan_number(node->text, &found) && isfinite(found) &&
        found >= least && found <= most) {
        *value = found;
        return true;
    }
    struct text wanted = {document->arena};
    text_add(&wanted, "a number");
    if (isfinite(least))
        text_format(&wanted, " from %g", least);
    if (isfinite(most))
        text_format(&wanted, " up to %g", most);
    return document_expected(document, node, text_string(&wanted));
}

bool document_text(const struct document *document, const struct node *node, const char **value)
{
    if (is_absent(node))
        return true;
    if (node->kind == NODE_LIST || node->kind == NODE_MAPPING)
        return document_expected(document, node, "text");
    *value = node->text;
    return true;
}

bool document_boolean(const struct document *document, const struct node *node, bool *value)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", NULL};
    if (is_absent(node))
        return true;
    bool is_word = node->kind == NODE_BOOLEAN || node->kind == NODE_TEXT;
    int index = is_word ? text_choice(node->text, spellings) : -1;
    if (index < 0)
        return document_expected(document, node, "true or false");
    *value = index % 2;
    return true;
}

bool document_choice(const struct document *document, const struct node *node,
                     const char *const *choices, int *value)
{
    const char *text = NULL;
    if (!document_text(document, node, &text))
        return false;
    int index = text ? text_choice(text, choices) : *value;
    if (text && index < 0) {
        document_error(document, node, "'%s' is not a known %s", text,
                       node->key ? node->key : "value");
        error_suggest(document->error, text, choices);
        return false;
    }
    *value = index;
    return true;
}

bool document_list(const struct document *document, const struct node *node)
{
    return is_absent(node) || node->kind == NODE_LIST ||
           document_expected(document, node, "a list");
}

bool document_mapping(const struct document *document, const struct node *node)
{
    return is_absent(node) || node->kind == NODE_MAPPING ||
           document_expected(document, node, "a mapping of keys to values");
}

bool document_keys(const struct document *document, const struct node *mapping,
                   const char *const *known)
{
    if (!document_mapping(document, mapping))
        return false;
    node_each(member, mapping) {
        if (!text_is_among(member->key, known)) {
            document_error(document, member, "unknown key '%s'", member->key);
            error_suggest(document->error, member->key, known);
            return false;
        }
    }
    return true;
}

bool document_require(const struct document *document, const struct node *mapping, const char *key)
{
    if (!document_mapping(document, mapping))
        return false;
    const struct node *member = node_get(mapping, key);
    if (!member)
        return document_fail(document, mapping, "the key '%s' is missing", key);
    return !is_absent(member) || document_fail(document, member, "'%s' has no value", key);
}

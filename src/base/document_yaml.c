/* YAML text to a tree, from libyaml's events. Scalars are typed as in YAML 1.2's core schema.
 * An alias shares its anchor's items, but is charged for them, since a reader will walk them. */
#include "base/ascii.h"
#include "base/document_parser.h"
#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* A merge is known by this address, since a quoted "<<" is an ordinary key. */
static const char merge_key[] = "<<";

/* A reader may copy a text for each alias of it, so a long one is charged as several values. */
enum { TEXT_BYTES_PER_VALUE = 16 };

struct anchor {
    struct node node;
    size_t node_count;
    int height;
};

struct parser {
    struct tree_builder builder;
    yaml_parser_t yaml;
    yaml_event_t event;
    struct map anchor_names;
    ARRAY(struct anchor) anchors;
    size_t node_count, aliased_count;
    int deepest; /* within the value being read */
};

static struct node node_at(yaml_mark_t mark)
{
    return (struct node){.line = (int)mark.line + 1, .column = (int)mark.column + 1};
}

/* Errors in the encoding come with an offset alone. */
static yaml_mark_t mark_at_offset(const char *text, size_t offset)
{
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < offset && text[i]; i++) {
        mark.line += text[i] == '\n';
        mark.column = text[i] == '\n' ? 0 : mark.column + 1;
    }
    return mark;
}

static bool advance(struct parser *parser)
{
    const struct document *document = parser->builder.document;
    const yaml_parser_t *yaml = &parser->yaml;
    yaml_event_delete(&parser->event);
    if (yaml_parser_parse(&parser->yaml, &parser->event))
        return true;
    struct node place = node_at(yaml->error == YAML_READER_ERROR
                                    ? mark_at_offset(document->text, yaml->problem_offset)
                                    : yaml->problem_mark);
    document_error(document, &place, "bad YAML: %s%s%s", yaml->problem ? yaml->problem : "",
                   yaml->context ? " " : "", yaml->context ? yaml->context : "");
    if (strchr(document->error->excerpt, '\t'))
        error_hint(document->error, "YAML is indented with spaces, not tabs");
    return false;
}

static enum node_kind plain_kind(const char *text)
{
    if (!*text || text_equal(text, "~") || text_equal_any_case(text, "null"))
        return NODE_NULL;
    if (text_equal_any_case(text, "true") || text_equal_any_case(text, "false"))
        return NODE_BOOLEAN;
    const char *digits = text + (*text == '-' || *text == '+');
    bool numeric = ascii_is_digit(*digits) || *digits == '.';
    double number;
    return numeric && document_scan_number(text, &number) ? NODE_NUMBER : NODE_TEXT;
}

static bool read_scalar(struct parser *parser, struct node *node)
{
    const yaml_event_t *event = &parser->event;
    const char *tag = (const char *)event->data.scalar.tag;
    node->text = arena_string(parser->builder.tree, (const char *)event->data.scalar.value);
    bool is_text = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                   (tag && text_equal(tag, YAML_STR_TAG));
    parser->node_count += event->data.scalar.length / TEXT_BYTES_PER_VALUE;
    node->kind = is_text ? NODE_TEXT : plain_kind(node->text);
    return strlen(node->text) == event->data.scalar.length ||
           document_fail(parser->builder.document, node, "text may not hold a NUL character");
}

static bool reach_depth(struct parser *parser, const struct node *node, int depth)
{
    parser->deepest = depth > parser->deepest ? depth : parser->deepest;
    return depth <= DOCUMENT_MOST_DEPTH ||
           document_fail(parser->builder.document, node,
                         "it nests deeper than the limit of %d levels", DOCUMENT_MOST_DEPTH);
}

static bool read_alias(struct parser *parser, struct node *node, int depth)
{
    const struct document *document = parser->builder.document;
    const char *name = (const char *)parser->event.data.alias.anchor;
    uint32_t index = map_get_name(&parser->anchor_names, name);
    if (index >= parser->anchors.count)
        return document_fail(document, node, "no anchor &%s ends before this alias", name);
    const struct anchor *anchor = &parser->anchors.items[index];
    node->kind = anchor->node.kind;
    node->items = anchor->node.items;
    node->count = anchor->node.count;
    parser->node_count += anchor->node_count;
    parser->aliased_count += anchor->node_count;
    if (parser->aliased_count > DOCUMENT_MOST_ALIASED_NODES)
        return document_fail(document, node, "its aliases expand beyond the limit of %s values",
                             text_count(document->arena, DOCUMENT_MOST_ALIASED_NODES));
    return reach_depth(parser, node, depth + anchor->height);
}

static bool merge_from(struct parser *parser, struct map *present, const struct node *source)
{
    if (!document_mapping(parser->builder.document, source))
        return false;
    node_each(member, source) {
        if (map_get_name(present, member->key) == MAP_ABSENT) {
            map_put_name(present, member->key, 0);
            array_push(parser->builder.scratch, &parser->builder.stack, *member);
        }
    }
    return true;
}

/* Replaces a `<<` member with those members of its mappings that are not there already. */
static bool apply_merge(struct parser *parser, struct node *mapping)
{
    const struct node *merge = node_get(mapping, merge_key);
    if (!merge || merge->key != merge_key)
        return true;
    size_t first = parser->builder.stack.count;
    struct map present = {arena_create()};
    map_put_name(&present, merge_key, 0);
    bool valid = merge_from(parser, &present, mapping);
    if (merge->kind == NODE_LIST) {
        node_each(source, merge)
            valid = valid && merge_from(parser, &present, source);
    } else {
        valid = valid && merge_from(parser, &present, merge);
    }
    arena_destroy(present.arena);
    return valid && document_adopt(&parser->builder, mapping, first);
}

static bool read_value(struct parser *parser, struct node *node, int depth);

static bool read_key(struct parser *parser, struct node *member, int depth)
{
    struct node key = *member;
    if (!read_value(parser, &key, depth))
        return false;
    if (key.kind == NODE_LIST || key.kind == NODE_MAPPING)
        return document_expected(parser->builder.document, &key, "a plain key");
    bool is_plain = parser->event.type == YAML_SCALAR_EVENT &&
                    parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    member->key = is_plain && text_equal(key.text, merge_key) ? merge_key : key.text;
    return advance(parser);
}

static bool read_items(struct parser *parser, struct node *node, int depth)
{
    bool is_mapping = parser->event.type == YAML_MAPPING_START_EVENT;
    yaml_event_type_t closer = is_mapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    node->kind = is_mapping ? NODE_MAPPING : NODE_LIST;
    size_t first = parser->builder.stack.count;
    if (!reach_depth(parser, node, depth + 1) || !advance(parser))
        return false;
    while (parser->event.type != closer) {
        struct node item = node_at(parser->event.start_mark);
        if ((is_mapping && !read_key(parser, &item, depth + 1)) ||
            !read_value(parser, &item, depth + 1) || !advance(parser))
            return false;
        array_push(parser->builder.scratch, &parser->builder.stack, item);
    }
    return document_adopt(&parser->builder, node, first) && apply_merge(parser, node);
}

static const char *anchor_name(struct parser *parser)
{
    const yaml_event_t *event = &parser->event;
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT
                                  ? event->data.mapping_start.anchor
                                  : event->data.sequence_start.anchor;
    return name ? arena_string(parser->builder.scratch, (const char *)name) : NULL;
}

/* From the value's first event to its last. */
static bool read_value(struct parser *parser, struct node *node, int depth)
{
    if (parser->event.type == YAML_ALIAS_EVENT)
        return read_alias(parser, node, depth);
    const char *name = anchor_name(parser);
    size_t nodes_before = parser->node_count++;
    int deepest_before = parser->deepest;
    parser->deepest = depth;
    if (!(parser->event.type == YAML_SCALAR_EVENT ? read_scalar(parser, node)
                                                  : read_items(parser, node, depth)))
        return false;
    if (name) {
        struct anchor anchor = {*node, parser->node_count - nodes_before, parser->deepest - depth};
        map_put_name(&parser->anchor_names, name, (uint32_t)parser->anchors.count);
        array_push(parser->builder.scratch, &parser->anchors, anchor);
    }
    return reach_depth(parser, node, deepest_before);
}

static bool read_stream(struct parser *parser, struct node *root)
{
    for (;;) {
        if (!advance(parser))
            return false;
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(parser))
            return false;
        struct node value = node_at(parser->event.start_mark);
        if (!read_value(parser, &value, 0))
            return false;
        if (value.kind == NODE_NULL)
            continue;
        if (root->kind != NODE_NULL)
            return document_fail(parser->builder.document, &value,
                                 "a second YAML document starts here; a file may hold only one");
        *root = value;
    }
}

bool document_parse_yaml(const struct document *document, struct node *root)
{
    struct arena *scratch = arena_create();
    struct parser parser = {{document, document->arena, scratch}, .anchor_names = {scratch}};
    if (!yaml_parser_initialize(&parser.yaml))
        abort();
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)document->text,
                                 strlen(document->text));
    bool valid = read_stream(&parser, root);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    arena_destroy(scratch);
    return valid;
}

/* What the JSON and YAML parsers share. Readers use base/document.h. */
#ifndef BASE_DOCUMENT_PARSER_H
#define BASE_DOCUMENT_PARSER_H

#include "base/array.h"
#include "base/document.h"

/* The items of every open list and mapping wait on one stack, so that each is then allocated
 * once, at its final size. */
struct tree_builder {
    const struct document *document;
    struct arena *tree, *scratch;
    ARRAY(struct node) stack;
};

/* Moves the stack's items from `first` on into `parent`. Fails on a repeated key. */
bool document_adopt(struct tree_builder *builder, struct node *parent, size_t first);

bool document_parse_json(const struct document *document, struct node *root);
bool document_parse_yaml(const struct document *document, struct node *root);
bool document_visit_deferred(const struct document *document, const struct node *list,
                             document_visitor *visit, void *user);

/* A number as JSON or YAML spells it, in any locale. */
bool document_scan_number(const char *text, double *value);

#endif

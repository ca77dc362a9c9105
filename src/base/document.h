/* JSON and YAML, read into one kind of tree whose nodes know their line.
 *
 *     struct document document = {arena, error};
 *     int64_t lanes = 8;
 *     return document_read(&document, path, MEBIBYTE) &&
 *            document_keys(&document, document.root, (const char *[]){"name", "lanes", NULL}) &&
 *            document_integer(&document, node_get(document.root, "lanes"), 1, 32, &lanes);
 *
 * Keys keep their order, and a repeated key is refused. JSON may hold Python's NaN and Infinity.
 * YAML may use anchors, aliases and `<<`, and holds one document.
 */
#ifndef BASE_DOCUMENT_H
#define BASE_DOCUMENT_H

#include "base/error.h"

#include <assert.h>

enum {
    DOCUMENT_MOST_DEPTH = 100,
    DOCUMENT_MOST_ALIASED_NODES = 10000000, /* that all aliases together stand for */
};

enum node_kind { NODE_NULL, NODE_BOOLEAN, NODE_NUMBER, NODE_TEXT, NODE_LIST, NODE_MAPPING };

struct node {
    const char *key; /* NULL unless it is a member of a mapping */
    union {
        const char *text;         /* of any scalar; a number is as it was written */
        const struct node *items; /* of a list or a mapping */
    };
    uint32_t count;   /* of items */
    int line, column; /* of its key, where it has one */
    uint8_t kind;     /* an enum node_kind */
    bool deferred;    /* a list whose items only document_visit can reach */
};

enum document_syntax {
    SYNTAX_BY_NAME, /* .json, .yaml or .yml; else JSON where it starts with a bracket */
    SYNTAX_JSON,
    SYNTAX_YAML
};

struct document {
    struct arena *arena;   /* owns the tree and its texts */
    makespan_error *error; /* every call here that returns false fills it in */
    enum document_syntax syntax;
    /* In JSON, the list under this key of the root ("" for the root itself) is deferred: it is
     * counted but not kept, so that a huge one takes no memory. May be NULL. */
    const char *deferred_key;

    /* Set by reading. */
    const char *file, *text;
    const struct node *root;
};

bool document_read(struct document *document, const char *path, size_t most_bytes);
/* `file` is the name for errors. It and `text` must last as long as the document. */
bool document_parse(struct document *document, const char *file, const char *text);

/* NULL where the key is absent, or `mapping` is NULL or no mapping. Takes linear time. */
const struct node *node_get(const struct node *mapping, const char *key);

/* Over a list or a mapping that is not deferred. A scalar, or NULL, has no items. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name */
#define node_each(item, parent) \
    for (const struct node *item = node_next(parent, NULL); item; item = node_next(parent, item))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct node *node_next(const struct node *node, const struct node *item)
{
    if (!node || node->count == 0)
        return NULL;
    assert(!node->deferred);
    item = item ? item + 1 : node->items;
    return item < node->items + node->count ? item : NULL;
}

/* Calls `visit` on each item of any list until it returns false. An item of a deferred list, with
 * its texts, lasts only for that call. */
typedef bool document_visitor(void *user, const struct node *item);
bool document_visit(const struct document *document, const struct node *list,
                    document_visitor *visit, void *user);

/* The getters succeed, and leave `value` alone, where `node` is NULL or null: a key is optional
 * unless document_require says otherwise. Any other scalar can be had as text. */
bool document_integer(const struct document *document, const struct node *node, int64_t least,
                      int64_t most, int64_t *value);
bool document_number(const struct document *document, const struct node *node, double least,
                     double most, double *value);
bool document_text(const struct document *document, const struct node *node, const char **value);
bool document_boolean(const struct document *document, const struct node *node, bool *value);
/* The index of the text in `choices`, which ends with NULL. Blind to letter case. */
bool document_choice(const struct document *document, const struct node *node,
                     const char *const *choices, int *value);
bool document_list(const struct document *document, const struct node *node);
bool document_mapping(const struct document *document, const struct node *node);

/* A mapping with no key outside `known`, which ends with NULL. */
bool document_keys(const struct document *document, const struct node *mapping,
                   const char *const *known);
/* A mapping that has `key`, and not as null. */
bool document_require(const struct document *document, const struct node *mapping, const char *key);

/* Bad input at a node; yields false. error_hint may follow. */
#define document_fail(...) (document_error(__VA_ARGS__), failed())
PRINTF_LIKE(3)
void document_error(const struct document *document, const struct node *node, const char *format,
                    ...);
/* "'KEY' must be WANTED, but it is ..."; returns false. */
bool document_expected(const struct document *document, const struct node *node,
                       const char *wanted);

#endif

/* A report's data: a tree of JSON values in an arena. A member takes 32 bytes and no hashing, so an
 * object with a million of them is cheap to build and to write, and slow to search. */
#ifndef VERDICT_VALUE_H
#define VERDICT_VALUE_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum value_kind {
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_NUMBER,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_OBJECT
};

struct value {
    enum value_kind kind;
    const char *key; /* NULL in a list */
    struct value *next;
    union {
        int64_t integer; /* a truth value too */
        double number;
        const char *text;
        struct members *members;
    };
};

NEVER_NULL struct value *value_create_object(struct arena *arena);

/* Each of these appends to a list, where `key` is NULL, or to an object, where it must be new.
 * Keys and texts are copied. A NULL text, an infinity and NaN all become null. */
void value_add_boolean(struct value *parent, const char *key, bool truth);
void value_add_integer(struct value *parent, const char *key, int64_t integer);
void value_add_number(struct value *parent, const char *key, double number);
void value_add_text(struct value *parent, const char *key, const char *text);
NEVER_NULL struct value *value_add_list(struct value *parent, const char *key);
NEVER_NULL struct value *value_add_object(struct value *parent, const char *key);
void value_add_copy(struct value *parent, const char *key, const struct value *original);

/* Takes the member out, if it is there. */
void value_remove(struct value *object, const char *key);

/* Reading never fails. Each of these takes NULL or a value of the wrong kind, and then gives NULL,
 * 0, NaN or false, so that a report from a file cannot upset a renderer. */
struct value *value_first(const struct value *parent);
size_t value_count(const struct value *parent);
struct value *value_get(const struct value *object, const char *key);
/* Follows keys and list positions that are joined with dots. */
struct value *value_find(const struct value *root, const char *path);
double value_as_number(const struct value *value);
const char *value_as_text(const struct value *value);

double value_number(const struct value *object, const char *key);
bool value_is_true(const struct value *object, const char *key);
/* "" where there is none. */
NEVER_NULL const char *value_text(const struct value *object, const char *key);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name */
#define value_each(member, parent) \
    for (const struct value *member = value_first(parent); member; member = member->next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

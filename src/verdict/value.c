/* Building and reading the tree of a report. */
#include "verdict/value.h"

#include "base/text.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct members {
    struct arena *arena;
    struct value *first, *last;
    size_t count;
};

static bool has_members(const struct value *value)
{
    return value && (value->kind == VALUE_LIST || value->kind == VALUE_OBJECT);
}

static struct value *create(struct arena *arena, enum value_kind kind)
{
    struct value *value = arena_new(arena, struct value);
    value->kind = kind;
    if (has_members(value)) {
        value->members = arena_new(arena, struct members);
        value->members->arena = arena;
    }
    return value;
}

static struct value *append(struct value *parent, const char *key, enum value_kind kind)
{
    assert(parent->kind == (key ? VALUE_OBJECT : VALUE_LIST));
    struct members *members = parent->members;
    struct value *value = create(members->arena, kind);
    value->key = key ? arena_string(members->arena, key) : NULL;
    *(members->last ? &members->last->next : &members->first) = value;
    members->last = value;
    members->count++;
    return value;
}

struct value *value_create_object(struct arena *arena)
{
    return create(arena, VALUE_OBJECT);
}

void value_add_boolean(struct value *parent, const char *key, bool truth)
{
    append(parent, key, VALUE_BOOLEAN)->integer = truth;
}

void value_add_integer(struct value *parent, const char *key, int64_t integer)
{
    append(parent, key, VALUE_INTEGER)->integer = integer;
}

void value_add_number(struct value *parent, const char *key, double number)
{
    append(parent, key, isfinite(number) ? VALUE_NUMBER : VALUE_NULL)->number = number;
}

void value_add_text(struct value *parent, const char *key, const char *text)
{
    struct value *value = append(parent, key, text ? VALUE_TEXT : VALUE_NULL);
    value->text = text ? arena_string(parent->members->arena, text) : NULL;
}

struct value *value_add_list(struct value *parent, const char *key)
{
    return append(parent, key, VALUE_LIST);
}

struct value *value_add_object(struct value *parent, const char *key)
{
    return append(parent, key, VALUE_OBJECT);
}

void value_add_copy(struct value *parent, const char *key, const struct value *original)
{
    struct value *copy = append(parent, key, original ? original->kind : VALUE_NULL);
    if (copy->kind == VALUE_TEXT)
        copy->text = arena_string(parent->members->arena, original->text);
    else if (copy->kind == VALUE_NUMBER)
        copy->number = original->number;
    else if (copy->kind == VALUE_INTEGER || copy->kind == VALUE_BOOLEAN)
        copy->integer = original->integer;
    value_each(member, original)
        value_add_copy(copy, member->key, member);
}

void value_remove(struct value *object, const char *key)
{
    assert(object->kind == VALUE_OBJECT);
    struct members *members = object->members;
    members->last = NULL;
    for (struct value **link = &members->first; *link;) {
        if (text_equal((*link)->key, key)) {
            *link = (*link)->next;
            members->count--;
        } else {
            members->last = *link;
            link = &(*link)->next;
        }
    }
}

struct value *value_first(const struct value *parent)
{
    return has_members(parent) ? parent->members->first : NULL;
}

size_t value_count(const struct value *parent)
{
    return has_members(parent) ? parent->members->count : 0;
}

struct value *value_get(const struct value *object, const char *key)
{
    struct value *member = object && object->kind == VALUE_OBJECT ? value_first(object) : NULL;
    while (member && !text_equal(member->key, key))
        member = member->next;
    return member;
}

/* The member that the first `length` bytes of `name` stand for. */
static struct value *follow(const struct value *parent, const char *name, size_t length)
{
    struct value *member = value_first(parent);
    if (member && member->key) {
        while (member && (strncmp(member->key, name, length) != 0 || member->key[length]))
            member = member->next;
        return member;
    }
    if (length == 0 || strspn(name, "0123456789") != length)
        return NULL;
    for (unsigned long position = strtoul(name, NULL, 10); member && position; position--)
        member = member->next;
    return member;
}

struct value *value_find(const struct value *root, const char *path)
{
    /* A key may itself hold dots, as a task's name does. */
    struct value *whole = follow(root, path, strlen(path));
    const char *dot = strchr(path, '.');
    if (whole || !dot || !root)
        return whole;
    return value_find(follow(root, path, (size_t)(dot - path)), dot + 1);
}

double value_as_number(const struct value *value)
{
    if (value && (value->kind == VALUE_INTEGER || value->kind == VALUE_BOOLEAN))
        return (double)value->integer;
    return value && value->kind == VALUE_NUMBER ? value->number : NAN;
}

const char *value_as_text(const struct value *value)
{
    return value && value->kind == VALUE_TEXT ? value->text : NULL;
}

double value_number(const struct value *object, const char *key)
{
    return value_as_number(value_get(object, key));
}

bool value_is_true(const struct value *object, const char *key)
{
    return value_number(object, key) > 0;
}

const char *value_text(const struct value *object, const char *key)
{
    const char *text = value_as_text(value_get(object, key));
    return text ? text : "";
}

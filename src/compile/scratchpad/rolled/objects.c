/* Tables, statics and local arrays. Scratch has no computed addresses, so each borrows words of
 * memory that the kernel never touches. If those are outputs they wait in scratch meanwhile. One
 * that finds no room is left to rows.c. */
#include "compile/scratchpad/rolled/lower.h"

#include "compile/region/interpreter.h"

#include <sys/param.h>

static const struct word_access ANYWHERE = {.writes = true};

struct word *no_room_for(struct lowerer *lowerer, uint32_t number, struct place place)
{
    const struct object *object = &lowerer->routine->objects.items[number];
    struct arena *arena = lowerer->kernel->arena; /* an obstacle outlasts its candidate */
    const char *dot = strrchr(object->name, '.'), *name = object->name;
    if (object->linkage == OBJECT_LOCAL)
        name = arena_substring(arena, name, strcspn(name, "."));
    else if (dot && dot[1] > '9')
        name = dot + 1;
    return lowering_fails(
        lowerer, place,
        arena_format(arena,
                     "'%s' needs %s words of memory that the kernel does not otherwise "
                     "touch; make it a member of the kernel's struct",
                     name, text_count(arena, words_of(object))));
}

/* Returns, for each word, whether the kernel may touch it. */
static bool *find_taken(const struct lowerer *lowerer, const expr_list *accesses)
{
    exact count = makespan_kernel_memory_words(lowerer->kernel);
    bool *is_taken = arena_array(lowerer->words->arena, bool, count);
    array_each(access, accesses) {
        const struct location *location = (*access)->location;
        if (!uses_of(&lowerer->uses, *access) ||
            (location->root && location->root->kind == EXPR_OBJECT))
            continue;
        struct range span = location->span;
        exact first = MAX(span.low, 0) / WORD_BYTES, last = MIN(span.high / WORD_BYTES, count - 1);
        if (first <= last)
            memset(is_taken + first, true, last - first + 1);
    }
    return is_taken;
}

static uint32_t find_room(const makespan_kernel *kernel, bool *is_taken, uint32_t count,
                          bool takes_outputs)
{
    size_t end = makespan_kernel_memory_words(kernel);
    for (uint32_t word = 0, free = 0; word < end; word++) {
        free = is_taken[word] || (kernel->is_output[word] && !takes_outputs) ? 0 : free + 1;
        if (free >= count) {
            memset(is_taken + word + 1 - count, true, count);
            return word + 1 - count;
        }
    }
    return NOT_IN_MEMORY;
}

/* A constant that no other use keeps in scratch. */
static struct word *own_constant(struct words *words, uint32_t number)
{
    return word_add(words, (struct word){VLIW_CONST, 1, number});
}

static void store_at(struct words *words, uint32_t at, struct word *value)
{
    word_add(words, (struct word){VLIW_STORE, 1, .operands = {own_constant(words, at), value},
                                  .access = &ANYWHERE});
}

static void move_in(struct lowerer *lowerer, uint32_t number, const uint32_t *addresses)
{
    struct words *words = lowerer->words;
    const struct object *object = &lowerer->routine->objects.items[number];
    uint32_t *contents = arena_array(words->arena, uint32_t, words_of(object) + 1);
    object_initialise(object, addresses, (uint8_t *)contents);
    for (uint32_t i = 0, at = lowerer->object_words[number]; i < words_of(object); i++, at++) {
        struct word old = {VLIW_LOAD, 1, .operands = {own_constant(words, at)},
                           .access = &ANYWHERE};
        if (lowerer->kernel->is_output[at])
            array_push(words->arena, &lowerer->borrowed,
                       (struct borrowed){at, word_add(words, old)});
        if (object->contents)
            store_at(words, at, own_constant(words, contents[i]));
    }
}

static void mark_needed(const struct routine *routine, uint32_t number, bool *is_needed)
{
    if (is_needed[number])
        return;
    is_needed[number] = true;
    array_each(relocation, &routine->objects.items[number].relocations)
        mark_needed(routine, relocation->object, is_needed);
}

void borrow_memory(struct lowerer *lowerer)
{
    struct arena *arena = lowerer->words->arena;
    const struct routine *routine = lowerer->routine;
    size_t count = routine->objects.count;
    bool *is_needed = arena_array(arena, bool, count + 1), *is_taken = NULL;
    array_each(expr, &routine->exprs)
        if ((*expr)->kind == EXPR_OBJECT && uses_of(&lowerer->uses, *expr))
            mark_needed(routine, (*expr)->number, is_needed);
    expr_list accesses = accesses_of(routine->body);
    uint32_t *firsts = lowerer->object_words = arena_array(arena, uint32_t, count + 1);
    lowerer->rows = arena_array(arena, struct rows, count + 1);
    uint32_t *addresses = arena_array(arena, uint32_t, count + 1);
    uint32_t may_wait = lowerer->words->machine->scratch_words / 2;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = MAX(words_of(&routine->objects.items[i]), 1);
        is_taken = is_taken || !is_needed[i] ? is_taken : find_taken(lowerer, &accesses);
        firsts[i] =
            is_needed[i] ? find_room(lowerer->kernel, is_taken, size, false) : NOT_IN_MEMORY;
        if (is_needed[i] && firsts[i] == NOT_IN_MEMORY && size <= may_wait) {
            firsts[i] = find_room(lowerer->kernel, is_taken, size, true);
            may_wait -= firsts[i] == NOT_IN_MEMORY ? 0 : size;
        }
        addresses[i] = MEMORY_ADDRESS + firsts[i] * WORD_BYTES;
    }
    for (uint32_t i = 0; i < count; i++) {
        array_each(relocation, &routine->objects.items[i].relocations)
            if (is_needed[i] &&
                (firsts[i] == NOT_IN_MEMORY || firsts[relocation->object] == NOT_IN_MEMORY))
                no_room_for(lowerer, firsts[i] == NOT_IN_MEMORY ? i : relocation->object,
                            routine->body->place);
        if (firsts[i] != NOT_IN_MEMORY)
            move_in(lowerer, i, addresses);
        else if (is_needed[i])
            keep_in_rows(lowerer, i);
    }
}

void restore_memory(struct lowerer *lowerer)
{
    array_each(borrowed, &lowerer->borrowed)
        store_at(lowerer->words, borrowed->at, borrowed->saved);
}

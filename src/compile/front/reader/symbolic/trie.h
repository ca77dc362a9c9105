/* Persistent maps from 24-bit keys to numbers other than 0. A copy is free, and two maps with a
 * common ancestor are compared in time that follows their differences. */
#ifndef COMPILE_FRONT_READER_SYMBOLIC_TRIE_H
#define COMPILE_FRONT_READER_SYMBOLIC_TRIE_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

enum { TRIE_DIGIT_BITS = 3, TRIE_KEY_BITS = 24 };

/* 0 is the empty map. Whoever holds another must release it. */
typedef uint32_t trie;

struct trie_node {
    uint32_t holders;
    uint32_t children[1 << TRIE_DIGIT_BITS];
};

struct trie_pool {
    struct arena *arena;
    ARRAY(struct trie_node) nodes;
    trie first_free;
};

trie trie_share(struct trie_pool *pool, trie map);
void trie_release(struct trie_pool *pool, trie map);

/* 0 stands for no value, in both. */
uint32_t trie_get(const struct trie_pool *pool, trie map, uint32_t key);
void trie_put(struct trie_pool *pool, trie *map, uint32_t key, uint32_t value);

/* Moves `key` up to the first that has a value, if there is one. */
bool trie_next(const struct trie_pool *pool, trie map, uint32_t *key);

typedef void trie_visitor(void *user, uint32_t key, uint32_t left, uint32_t right);
void trie_visit_differences(struct trie_pool *pool, trie left, trie right, trie_visitor *visit,
                            void *user);

#endif

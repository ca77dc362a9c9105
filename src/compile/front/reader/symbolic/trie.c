/* A radix tree of counted nodes, each copied when a holder of a shared one writes to it. */
#include "compile/front/reader/symbolic/trie.h"

#include <string.h>

enum { FAN_OUT = 1 << TRIE_DIGIT_BITS, TOP_SHIFT = TRIE_KEY_BITS - TRIE_DIGIT_BITS };

static uint32_t child_of(const struct trie_pool *pool, trie node, uint32_t digit)
{
    return node ? pool->nodes.items[node].children[digit] : 0;
}

trie trie_share(struct trie_pool *pool, trie map)
{
    if (map)
        pool->nodes.items[map].holders++;
    return map;
}

static void release(struct trie_pool *pool, trie node, int shift)
{
    if (!node || --pool->nodes.items[node].holders)
        return;
    for (uint32_t digit = 0; shift && digit < FAN_OUT; digit++)
        release(pool, child_of(pool, node, digit), shift - TRIE_DIGIT_BITS);
    pool->nodes.items[node].children[0] = pool->first_free;
    pool->first_free = node;
}

void trie_release(struct trie_pool *pool, trie map)
{
    release(pool, map, TOP_SHIFT);
}

uint32_t trie_get(const struct trie_pool *pool, trie map, uint32_t key)
{
    for (int shift = TOP_SHIFT; map && shift >= 0; shift -= TRIE_DIGIT_BITS)
        map = child_of(pool, map, (key >> shift) % FAN_OUT);
    return map;
}

static trie allocate(struct trie_pool *pool)
{
    trie node = pool->first_free;
    if (node) {
        pool->first_free = child_of(pool, node, 0);
        return node;
    }
    do
        array_push(pool->arena, &pool->nodes, (struct trie_node){0});
    while (pool->nodes.count == 1);
    return pool->nodes.count - 1;
}

static trie make_private(struct trie_pool *pool, trie node, int shift)
{
    if (node && pool->nodes.items[node].holders == 1)
        return node;
    trie copy = allocate(pool);
    pool->nodes.items[copy] = pool->nodes.items[node];
    pool->nodes.items[copy].holders = 1;
    for (uint32_t digit = 0; shift && digit < FAN_OUT; digit++)
        trie_share(pool, child_of(pool, copy, digit));
    release(pool, node, shift);
    return copy;
}

static trie put(struct trie_pool *pool, trie node, int shift, uint32_t key, uint32_t value)
{
    node = make_private(pool, node, shift);
    uint32_t digit = (key >> shift) % FAN_OUT;
    if (shift)
        value = put(pool, child_of(pool, node, digit), shift - TRIE_DIGIT_BITS, key, value);
    uint32_t *children = pool->nodes.items[node].children;
    children[digit] = value;
    if (value || memcmp(children, pool->nodes.items[0].children, FAN_OUT * sizeof *children) != 0)
        return node;
    release(pool, node, shift);
    return 0;
}

void trie_put(struct trie_pool *pool, trie *map, uint32_t key, uint32_t value)
{
    if (trie_get(pool, *map, key) != value)
        *map = put(pool, *map, TOP_SHIFT, key, value);
}

static bool find_next(const struct trie_pool *pool, trie node, int shift, uint32_t *key)
{
    uint32_t prefix = *key >> shift >> TRIE_DIGIT_BITS << TRIE_DIGIT_BITS, found = *key;
    for (uint32_t digit = (*key >> shift) % FAN_OUT; digit < FAN_OUT; digit++) {
        trie child = child_of(pool, node, digit);
        if (child && (!shift || find_next(pool, child, shift - TRIE_DIGIT_BITS, &found))) {
            *key = found;
            return true;
        }
        found = (prefix + digit + 1) << shift;
    }
    return false;
}

bool trie_next(const struct trie_pool *pool, trie map, uint32_t *key)
{
    return map && *key >> TRIE_KEY_BITS == 0 && find_next(pool, map, TOP_SHIFT, key);
}

struct comparison {
    struct trie_pool *pool;
    trie_visitor *visit;
    void *user;
};

static void compare(const struct comparison *comparison, trie left, trie right, int shift,
                    uint32_t prefix)
{
    for (uint32_t digit = 0; digit < FAN_OUT; digit++) {
        uint32_t key = prefix | digit << shift;
        uint32_t left_child = child_of(comparison->pool, left, digit);
        uint32_t right_child = child_of(comparison->pool, right, digit);
        if (left_child != right_child && shift)
            compare(comparison, left_child, right_child, shift - TRIE_DIGIT_BITS, key);
        else if (left_child != right_child)
            comparison->visit(comparison->user, key, left_child, right_child);
    }
}

void trie_visit_differences(struct trie_pool *pool, trie left, trie right, trie_visitor *visit,
                            void *user)
{
    if (left != right)
        compare(&(struct comparison){pool, visit, user}, left, right, TOP_SHIFT, 0);
}

/* Open addressing with linear probing, at most three quarters full. */
#include "base/map.h"

#include "base/random.h"
#include "base/text.h"

enum { FIRST_CAPACITY = 16 };

union map_key {
    uint64_t number;
    const char *name;
};

struct map_entry {
    union map_key key;
    uint32_t value;
    uint32_t hash; /* 0 in an empty entry */
};

static uint32_t hash_key(union map_key key, bool named)
{
    uint64_t hash = named ? 0 : key.number;
    for (const char *at = named ? key.name : ""; *at; at++)
        hash = hash * 0x100000001B3U + (unsigned char)*at;
    return (uint32_t)hash_mix(hash) | 0x80000000U;
}

/* The key's entry, or the empty one where it belongs. */
static struct map_entry *probe(const struct map *map, union map_key key, uint32_t hash, bool named)
{
    for (size_t at = hash;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->hash)
            return entry;
        if (entry->hash == hash &&
            (named ? text_equal(entry->key.name, key.name) : entry->key.number == key.number))
            return entry;
    }
}

static void grow(struct map *map, bool named)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->entries = arena_array(map->arena, struct map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].hash)
            *probe(map, old.entries[i].key, old.entries[i].hash, named) = old.entries[i];
}

static uint32_t get(const struct map *map, union map_key key, bool named)
{
    const struct map_entry *entry =
        map->count ? probe(map, key, hash_key(key, named), named) : NULL;
    return entry && entry->hash ? entry->value : MAP_ABSENT;
}

static void put(struct map *map, union map_key key, uint32_t value, bool named)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(map, named);
    uint32_t hash = hash_key(key, named);
    struct map_entry *entry = probe(map, key, hash, named);
    map->count += !entry->hash;
    *entry = (struct map_entry){key, value, hash};
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    return get(map, (union map_key){.number = key}, false);
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
    put(map, (union map_key){.number = key}, value, false);
}

uint32_t map_get_name(const struct map *map, const char *name)
{
    return get(map, (union map_key){.name = name}, true);
}

void map_put_name(struct map *map, const char *name, uint32_t value)
{
    put(map, (union map_key){.name = name}, value, true);
}

/* Another layout, a struct for the walker, and indices of `size_t`. */
#include "walk.h"

#include <stddef.h>

struct memory {
    uint32_t value[WALKERS];
    uint32_t index[WALKERS];
    uint32_t tree[NODES];
};

struct walker {
    size_t node;
    uint32_t value;
};

static struct walker step(const uint32_t *tree, struct walker walker)
{
    walker.value = hash(walker.value ^ *(tree + walker.node));
    walker.node += walker.node + 1 + (walker.value & 1);
    if (walker.node >= NODES)
        walker.node = 0;
    return walker;
}

void kernel(struct memory *m)
{
    uint32_t *index = m->index;
    for (uint32_t *value = m->value; value < m->value + WALKERS; value++) {
        struct walker walker = {0, *value};
        for (int left = ROUNDS; left--;)
            walker = step(m->tree, walker);
        *index++ = walker.node;
        *value = walker.value;
    }
}

/* The root is node 1. */
#include "walk.h"

struct memory {
    uint32_t header[7];
    uint32_t tree[NODES];
    uint32_t index[WALKERS];
    uint32_t value[WALKERS];
};

void kernel(struct memory *m)
{
    for (int w = 0; w < WALKERS; w++) {
        uint32_t node = 1, value = m->value[w];
        for (int round = 0; round < ROUNDS; round++) {
            value = hash(value ^ m->tree[node - 1]);
            node = node << 1 | (value & 1);
            if (node > NODES)
                node = 1;
        }
        m->index[w] = node - 1;
        m->value[w] = value;
    }
}

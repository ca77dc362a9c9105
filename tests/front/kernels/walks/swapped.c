/* The loops swapped, with all state in memory. */
#include "walk.h"

struct memory {
    uint32_t header[7];
    uint32_t tree[NODES];
    uint32_t index[WALKERS];
    uint32_t value[WALKERS];
};

void kernel(struct memory *m)
{
    for (int w = 0; w < WALKERS; w++)
        m->index[w] = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int w = 0; w < WALKERS; w++) {
            m->value[w] = hash(m->value[w] ^ m->tree[m->index[w]]);
            m->index[w] = 2 * m->index[w] + (m->value[w] % 2 == 0 ? 1 : 2);
            m->index[w] = m->index[w] >= NODES ? 0 : m->index[w];
        }
    }
}

/* `if` and `else` choose the child, in memory. */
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
        m->index[w] = 0;
        for (int round = 0; round < ROUNDS; round++) {
            m->value[w] = hash(m->value[w] ^ m->tree[m->index[w]]);
            bool is_odd = m->value[w] & 1;
            if (is_odd)
                m->index[w] = 2 * m->index[w] + 2;
            else
                m->index[w] = 2 * m->index[w] + 1;
            if (m->index[w] < NODES)
                continue;
            m->index[w] = 0;
        }
    }
}

/* Signed indices, and a signed test of the low bit. */
#include "walk.h"

struct memory {
    uint32_t header[7];
    uint32_t tree[NODES];
    uint32_t index[WALKERS];
    uint32_t value[WALKERS];
};

void kernel(struct memory *m)
{
    for (long w = 0; w < WALKERS; w++) {
        int node = 0, value = (int)m->value[w];
        for (int round = 0; round < ROUNDS; round++) {
            value = (int)hash(value ^ m->tree[node]);
            node = 2 * node + (value % 2 == 0 ? 1 : 2);
            node = node < NODES ? node : 0;
        }
        m->index[w] = node;
        m->value[w] = value;
    }
}

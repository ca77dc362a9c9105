/* Longest-prefix match in a binary trie, stored level by level. A route of 0 stands for none. */
#include <stdint.h>

#ifndef DEPTH
#define DEPTH 8
#endif
#ifndef PACKETS
#define PACKETS 256
#endif

struct memory {
    uint32_t route[(2u << DEPTH) - 1];
    uint32_t address[PACKETS];
    uint32_t next_hop[PACKETS];
};

void kernel(struct memory *m)
{
    for (int packet = 0; packet < PACKETS; packet++) {
        uint32_t node = 0;
        uint32_t best = m->route[0];
        for (int level = 0; level < DEPTH; level++) {
            node = 2 * node + 1 + (m->address[packet] >> (31 - level) & 1);
            if (m->route[node] != 0)
                best = m->route[node];
        }
        m->next_hop[packet] = best;
    }
}

/* Walks along links that the input gives, and a gather with two indices. */
#include <stdint.h>

struct memory {
    struct {
        uint32_t weight;
        int32_t child[2];
    } node[50];
    uint32_t grid[5][7];
    int16_t row[32], column[32];
    uint32_t key[32];
};

void kernel(struct memory *m)
{
    for (int i = 0; i < 32; i++) {
        int32_t at = 0;
        for (int step = 0; step < 12; step++)
            at = m->node[at].child[m->key[i] >> step & 1];
        m->key[i] = m->node[at].weight + m->grid[m->row[i]][m->column[i]];
    }
}

/* Samples are classified by a complete decision tree, each level of which tests one feature. */
#include <stdint.h>

#ifndef DEPTH
#define DEPTH 8
#endif
#ifndef SAMPLES
#define SAMPLES 256
#endif
#define FEATURES 4
#define LEAVES (1u << DEPTH)

struct memory {
    uint32_t threshold[LEAVES - 1];
    uint32_t leaf[LEAVES];
    uint32_t feature[FEATURES][SAMPLES];
    uint32_t label[SAMPLES];
};

void kernel(struct memory *m)
{
    for (int sample = 0; sample < SAMPLES; sample++) {
        uint32_t node = 0;
        for (int level = 0; level < DEPTH; level++) {
            if (m->feature[level % FEATURES][sample] < m->threshold[node])
                node = 2 * node + 1;
            else
                node = 2 * node + 2;
        }
        m->label[sample] = m->leaf[node - (LEAVES - 1)];
    }
}

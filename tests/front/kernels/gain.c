/* For test_library.c, which defines GAIN. */
#include <stdint.h>

#ifndef GAIN
#define GAIN 1
#endif

struct memory {
    uint16_t in[3];
    uint32_t out[3];
};

void kernel(struct memory *m)
{
    for (int i = 0; i < 3; i++)
        m->out[i] = m->in[i] * GAIN;
}

/* Euclid's algorithm, which takes at most 46 steps on 32 bits. */
#include <assert.h>
#include <stdint.h>

struct memory {
    uint32_t a[16], b[16];
};

void kernel(struct memory *m)
{
    for (int i = 0; i < 16; i++) {
        uint32_t a = m->a[i], b = m->b[i];
        for (int step = 0; b != 0; step++) {
            assert(step < 47);
            uint32_t rest = a % b;
            a = b;
            b = rest;
        }
        m->a[i] = a;
    }
}

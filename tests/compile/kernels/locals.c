/* A large local array and a constant table that data indexes, and a small one in every trip. */
#include <stdint.h>

enum { ITEMS = 40, BINS = 32 };

struct memory {
    uint32_t item[ITEMS], picked[ITEMS];
    uint32_t count[BINS];
};

static const uint32_t primes[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};

void kernel(struct memory *m)
{
    uint32_t count[BINS] = {0};
    for (int i = 0; i < ITEMS; i++) {
        uint32_t item = m->item[i];
        uint32_t choices[4] = {item, item * 3, ~item, 9};
        choices[item >> 8 & 3] += primes[item >> 4 & 15];
        m->picked[i] = choices[item >> 12 & 3];
        count[item % BINS]++;
    }
    for (int bin = 0; bin < BINS; bin++)
        m->count[bin] = count[BINS - 1 - bin];
}

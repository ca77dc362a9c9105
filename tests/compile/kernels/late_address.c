/* The store's index proves constant only after vectorisation, and the table borrows words of the
 * array that it might have reached. */
#include <stdint.h>

struct memory {
    uint32_t x, in[64], kept[300];
};

static const uint32_t DIGITS[40] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4,
                                    6, 2, 6, 4, 3, 3, 8, 3, 2, 7, 9, 5, 0, 2, 8, 8, 4, 1, 9, 7};

void kernel(struct memory *m)
{
    uint32_t sum = 0;
    for (int i = 0; i < 64; i++)
        sum += DIGITS[m->in[i] % 40];
    m->kept[m->x * 3 + 5 - m->x * 2 - m->x] = sum;
}

/* Batcher's network over many rows, and an insertion sort of bytes. */
#include <stdint.h>

enum { WIDTH = 8, ROWS = 32 };

struct memory {
    int32_t key[WIDTH][ROWS];
    uint8_t small[7];
};

static void order(int32_t *low, int32_t *high)
{
    if (*low > *high) {
        int32_t kept = *low;
        *low = *high;
        *high = kept;
    }
}

void kernel(struct memory *m)
{
    for (int row = 0; row < ROWS; row++)
        for (int run = 1; run < WIDTH; run *= 2)
            for (int gap = run; gap > 0; gap /= 2)
                for (int i = gap % run; i + gap < WIDTH; i++)
                    if ((i - gap % run) % (2 * gap) < gap && i / (2 * run) == (i + gap) / (2 * run))
                        order(&m->key[i][row], &m->key[i + gap][row]);

    for (int i = 1; i < 7; i++) {
        uint8_t moved = m->small[i];
        int at = i;
        for (; at > 0 && m->small[at - 1] > moved; at--)
            m->small[at] = m->small[at - 1];
        m->small[at] = moved;
    }
}

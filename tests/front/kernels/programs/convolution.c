/* A 3 x 3 convolution of bytes with clamped edges, and a histogram of its result. */
#include <stdint.h>

enum { SIDE = 16 };

struct memory {
    uint8_t in[SIDE][SIDE], out[SIDE][SIDE];
    int8_t weight[3][3];
    uint16_t count[16];
};

static int clamp(int x, int most)
{
    return x < 0 ? 0 : x > most ? most : x;
}

void kernel(struct memory *m)
{
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            int sum = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    sum += m->weight[dy + 1][dx + 1] *
                           m->in[clamp(y + dy, SIDE - 1)][clamp(x + dx, SIDE - 1)];
            m->out[y][x] = clamp(sum >> 4, 255);
        }
        m->count[m->out[y][y] / 16]++;
    }
}

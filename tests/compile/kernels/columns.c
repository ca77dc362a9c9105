/* Rows become columns, so nearly all the work is moving words into their lanes. */
#include <stdint.h>

enum { SIDE = 24 };

struct memory {
    uint32_t in[SIDE][SIDE], out[SIDE][SIDE];
    uint32_t spare[16];
};

void kernel(struct memory *m)
{
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            m->out[row][column] = m->in[column][row];
}

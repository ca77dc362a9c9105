/* Dot products along rows, whose terms are adjacent where their results' inputs are not. */
#include <stdint.h>

enum { ROWS = 8, COLUMNS = 67 };

struct memory {
    uint32_t weight[ROWS][COLUMNS], in[COLUMNS], out[ROWS];
};

void kernel(struct memory *m)
{
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            m->out[row] += m->weight[row][column] * m->in[column];
}

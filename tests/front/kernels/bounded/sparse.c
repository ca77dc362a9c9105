/* A sparse matrix in compressed rows: every index and bound comes from the input. */
#include <assert.h>
#include <stdint.h>

enum { ROWS = 8, COLUMNS = 24, ENTRIES = 32, MOST_IN_A_ROW = 4 };

struct memory {
    uint32_t start[ROWS + 1];
    uint8_t column[ENTRIES];
    int32_t entry[ENTRIES], x[COLUMNS], y[ROWS];
    uint32_t divisor;
};

void kernel(struct memory *m)
{
    for (int row = 0; row < ROWS; row++) {
        uint32_t count = m->start[row + 1] - m->start[row];
        assert(count <= MOST_IN_A_ROW);
        int32_t sum = 0;
        for (uint32_t k = 0; k < count; k++)
            sum += m->entry[m->start[row] + k] * m->x[m->column[m->start[row] + k]];
        m->y[row] = sum / m->divisor;
    }
}

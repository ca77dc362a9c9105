/* A matrix times a vector, as an ordinary function. Memory is laid out from its parameters:
 *
 *     makespan compile examples/gemv.c --entry gemv --arg rows=64 --arg columns=64 \
 *         --array w=4096 --array x=64 --array y=64
 */
#include <stdint.h>

void gemv(int rows, int columns, const int32_t *w, const int32_t *x, int32_t *y)
{
    for (int row = 0; row < rows; row++) {
        int32_t sum = 0;
        for (int column = 0; column < columns; column++)
            sum += w[row * columns + column] * x[column];
        y[row] = sum;
    }
}

/* The product of two square matrices. -DN=64 makes them larger. */
#include <stdint.h>

#ifndef N
#define N 16
#endif

struct memory {
    uint32_t a[N][N];
    uint32_t b[N][N];
    uint32_t product[N][N];
};

void kernel(struct memory *m)
{
    for (int row = 0; row < N; row++) {
        for (int column = 0; column < N; column++) {
            uint32_t sum = 0;
            for (int k = 0; k < N; k++)
                sum += m->a[row][k] * m->b[k][column];
            m->product[row][column] = sum;
        }
    }
}

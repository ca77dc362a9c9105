/* A plain matrix product, repeated: the same footprint at any instruction count.
 * Usage: matmul REPEATS */
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 200
#endif

static double a[N][N], b[N][N], c[N][N];

__attribute__((noinline)) static void multiply(void)
{
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                c[i][j] += a[i][k] * b[k][j];
}

int main(int count, char **arguments)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = b[j][i] = (i + 2.0 * j) / N;
    for (long repeat = count > 1 ? strtol(arguments[1], NULL, 10) : 1; repeat > 0; repeat--)
        multiply();
    printf("%g\n", c[N / 2][N / 2]);
    return 0;
}

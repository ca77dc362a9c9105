/* Long jobs of the shapes that are hard to estimate from windows: `loops NAME`.
 *
 * The first three are too tight for a landmark. In the last, phases take turns every millisecond.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1 << 23, STEP_COUNT = 1 << 20, ROW = 256 };

static double left[COUNT], right[COUNT], result[COUNT];

static double triad(void)
{
    for (long i = 0; i < COUNT; i++)
        result[i] = left[i] + 3 * right[i];
    return result[1];
}

static double dot(void)
{
    double sum = 0;
    for (long i = 0; i < COUNT; i++)
        sum += left[i] * right[i];
    return sum;
}

static double filter(void)
{
    long kept = 0;
    for (long i = 0; i < COUNT; i++)
        if (left[i] > 500)
            result[kept++] = left[i];
    return result[kept / 2];
}

static double steps(void)
{
    double sum = 0;
    for (long row = 0; row < STEP_COUNT; row += ROW) {
        double square = 0;
        for (long i = row; i < row + ROW; i++)
            square += left[i] * left[i];
        sum += sqrt(square);
    }
    for (long i = 0; i < STEP_COUNT / 16; i++)
        result[i] = sin(left[i]);
    for (long i = 0; i < STEP_COUNT; i++)
        right[i] += result[i];
    return sum;
}

int main(int argument_count, char **arguments)
{
    static const struct {
        const char *name;
        double (*run)(void);
        int rounds;
    } jobs[] = {
        {"triad", triad, 200}, {"dot", dot, 250}, {"filter", filter, 250}, {"steps", steps, 800}};
    for (long i = 0; i < COUNT; i++)
        left[i] = right[i] = result[i] = (double)(i % 1000);
    double sum = 0;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs && argument_count > 1; i++)
        for (int round = 0; round < jobs[i].rounds && strcmp(arguments[1], jobs[i].name) == 0;
             round++)
            sum += jobs[i].run();
    printf("%g\n", sum);
    return 0;
}

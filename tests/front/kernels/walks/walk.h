/* What the other ways to write examples/treewalk.c share. */
#include <stdbool.h>
#include <stdint.h>

#ifndef WALKERS
#define WALKERS 256
#endif
enum { HEIGHT = 10, ROUNDS = 16, NODES = (2 << HEIGHT) - 1 };

static inline uint32_t hash(uint32_t a)
{
    a = (a + 0x7ED55D16) + (a << 12);
    a = (a ^ 0xC761C23C) ^ (a >> 19);
    a = (a + 0x165667B1) + (a << 5);
    a = (a + 0xD3A2646C) ^ (a << 9);
    a = (a + 0xFD7046C5) + (a << 3);
    return (a ^ 0xB55A4F09) ^ (a >> 16);
}

/* Loops whose bounds are data, limited by each kind of assumption. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef __clang__
#define __builtin_assume(condition) assert(condition)
#endif

struct memory {
    uint32_t count;
    int32_t signed_count, first, end;
    uint8_t byte_count;
    int16_t half_count;
    uint32_t values[20];
    uint32_t sums[8];
};

static void require(int holds)
{
    if (!holds)
        abort();
}

void kernel(struct memory *m)
{
    assert(m->count <= 20);
    for (uint32_t i = 0; i < m->count; i++)
        m->values[i] += i;
    for (uint32_t left = m->count; left--;)
        m->sums[0] = m->sums[0] * 3 + m->values[left];
    for (const uint32_t *value = m->values; value != m->values + m->count; value++)
        m->sums[1] ^= *value;

    __builtin_assume(m->signed_count < 12);
    for (long i = 0; i < m->signed_count; i++)
        m->sums[2] += m->values[i];
    for (int i = m->signed_count; i > 0; i -= 2)
        m->sums[3] += m->values[i];

    __builtin_assume(m->first >= 0 && m->end <= 20);
    for (int i = m->first; i < m->end; i++)
        m->sums[4] += m->values[i];

    if (m->byte_count > 9)
        __builtin_unreachable();
    for (int i = 0; i <= m->byte_count; i++)
        m->sums[5] += m->values[2 * i];

    require(m->half_count <= 5);
    for (int i = 0; i < m->half_count; i++)
        m->sums[6] += m->values[i + 3];
}

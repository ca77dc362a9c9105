/* Interval arithmetic. A result that passes RANGE_LIMIT is ANY_VALUE, and stays so. */
#include "compile/region/range.h"

#include <sys/param.h>

enum { LIMIT_BITS = 100 };

static unsigned bit_length(exact value)
{
    uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    if (high)
        return 128 - __builtin_clzll(high);
    return low ? 64 - __builtin_clzll(low) : 0;
}

int exact_log2(exact value)
{
    return value > 0 && !(value & (value - 1)) ? (int)bit_length(value) - 1 : -1;
}

unsigned range_bits(struct range range)
{
    if (range.low >= 0)
        return bit_length(range.high);
    return 1 + bit_length(MAX(~range.low, range.high));
}

unsigned type_bits(struct range range)
{
    unsigned bits = BYTE;
    while (bits < range_bits(range) && bits < DOUBLE)
        bits *= 2;
    return bits;
}

static bool is_unbounded(struct range range)
{
    return range.low <= -RANGE_LIMIT || range.high >= RANGE_LIMIT;
}

struct range range_hull(struct range a, struct range b)
{
    return (struct range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

struct range range_add(struct range a, struct range b)
{
    struct range sum = {a.low + b.low, a.high + b.high};
    return is_unbounded(a) || is_unbounded(b) || is_unbounded(sum) ? ANY_VALUE : sum;
}

struct range range_multiply(struct range a, struct range b)
{
    if (range_bits(a) + range_bits(b) >= LIMIT_BITS)
        return ANY_VALUE;
    exact corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    struct range product = {corners[0], corners[0]};
    for (int i = 1; i < 4; i++)
        product = range_hull(product, exactly(corners[i]));
    return product;
}

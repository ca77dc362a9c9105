/* Exact integers, and the intervals that bound them. */
#ifndef COMPILE_REGION_RANGE_H
#define COMPILE_REGION_RANGE_H

#include <stdbool.h>
#include <stdint.h>

__extension__ typedef __int128 exact;
__extension__ typedef unsigned __int128 exact_bits;

enum { BYTE = 8, HALF = 16, WORD = 32, DOUBLE = 64 }; /* widths of integers, in bits */

/* Both ends are included. */
struct range {
    exact low, high;
};

/* A value that may be beyond this, either way, has the range ANY_VALUE. */
#define RANGE_LIMIT ((exact)1 << 100)
#define ANY_VALUE ((struct range){-RANGE_LIMIT, RANGE_LIMIT})

static inline exact power_of_two(unsigned exponent)
{
    return (exact)1 << exponent;
}

static inline struct range exactly(exact value)
{
    return (struct range){value, value};
}

static inline struct range range_of_type(unsigned bits, bool is_signed)
{
    exact low = is_signed ? -power_of_two(bits - 1) : 0;
    return (struct range){low, low + power_of_two(bits) - 1};
}

static inline bool range_within(struct range inner, struct range outer)
{
    return inner.low >= outer.low && inner.high <= outer.high;
}

static inline bool range_fits(struct range range, unsigned bits, bool is_signed)
{
    return range_within(range, range_of_type(bits, is_signed));
}

static inline bool fits_word(struct range range)
{
    return range_fits(range, WORD, true) || range_fits(range, WORD, false);
}

/* The value of that type which equals `value` modulo 2^bits. */
static inline exact exact_wrap(exact value, unsigned bits, bool is_signed)
{
    exact low = (exact)((exact_bits)value & (exact_bits)(power_of_two(bits) - 1));
    return is_signed && low >= power_of_two(bits - 1) ? low - power_of_two(bits) : low;
}

/* The n of 2^n, or -1 for any other value. */
int exact_log2(exact value);

/* The bits of the narrowest type that holds the range: an unsigned one unless it has negatives. */
unsigned range_bits(struct range range);

/* The least of 8, 16, 32 and 64 that is as many; 64 for any wider range. */
unsigned type_bits(struct range range);

struct range range_hull(struct range a, struct range b);
struct range range_add(struct range a, struct range b);
struct range range_multiply(struct range a, struct range b);

#endif

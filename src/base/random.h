/* Seeded random numbers and integer hashing, the same on every machine. The generator is
 * SplitMix64. Start one as `struct random random = {seed};`. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t hash_mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return value ^ value >> 31;
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
    return hash_mix(hash * 0x9E3779B97F4A7C15U + value + 1);
}

static inline uint64_t random_next(struct random *random)
{
    return hash_mix(random->state += 0x9E3779B97F4A7C15U);
}

/* From 0 to `bound` - 1. */
static inline uint32_t random_below(struct random *random, uint32_t bound)
{
    return (uint32_t)((random_next(random) >> 32) * bound >> 32);
}

/* From 0 up to, but not including, 1. */
static inline double random_fraction(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

#endif

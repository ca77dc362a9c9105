/* Every operation on 64 bits, and the divisions whose quotient digits need correcting. */
#include <stdint.h>

#define COUNT 6

struct memory {
    uint64_t a[COUNT], b[COUNT];
    uint64_t results[COUNT][14];
};

void kernel(struct memory *m)
{
    for (int i = 0; i < COUNT; i++) {
        uint64_t a = m->a[i], b = m->b[i] >> i * 11, *result = m->results[i];
        int64_t signed_a = (int64_t)a, signed_b = (int64_t)m->b[i] >> i * 11;
        *result++ = a + b * a - (a ^ b);
        *result++ = a << b % 64 ^ a >> (b >> 6) % 64;
        *result++ = signed_a >> b % 64;
        *result++ = (a < b) + 2 * (signed_a <= signed_b) + 4 * (a == b);
        *result++ = (uint64_t)(uint32_t)a * (uint32_t)b;
        *result++ = (int64_t)(int32_t)a * (int32_t)b >> 15;
        *result++ = b ? a / b : 0;
        *result++ = b ? (a - a % b - (a & 1)) % b : 0;
        *result++ = signed_b < -1 || signed_b > 0 ? signed_a / signed_b : 0;
        *result++ = signed_b < -1 || signed_b > 0 ? signed_a % signed_b : 0;
        *result++ = a / ((uint32_t)b | 1) + a % ((uint16_t)b + 1);
        *result++ = a % 1000000007 + a / 10;
        *result++ = signed_a / 4096 + signed_a % (INT64_C(1) << 35);
        *result = (uint64_t)(uint32_t)a * (uint32_t)b % 4294967291U;
    }
}

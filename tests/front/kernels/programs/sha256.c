/* The compression function of SHA-256 over independent blocks. Its round constants are data. */
#include <stdint.h>
#include <string.h>

enum { BLOCKS = 8, ROUNDS = 64 };

struct memory {
    uint32_t constant[ROUNDS];
    uint32_t message[16][BLOCKS];
    uint32_t digest[8][BLOCKS];
};

static uint32_t rotate(uint32_t x, int by)
{
    return x >> by | x << (32 - by);
}

void kernel(struct memory *m)
{
    for (int block = 0; block < BLOCKS; block++) {
        uint32_t w[ROUNDS], s[8];
        for (int i = 0; i < 16; i++)
            w[i] = m->message[i][block];
        for (int i = 16; i < ROUNDS; i++)
            w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
                   w[i - 7] + (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
        for (int i = 0; i < 8; i++)
            s[i] = m->digest[i][block];
        for (int i = 0; i < ROUNDS; i++) {
            uint32_t first = s[7] + (rotate(s[4], 6) ^ rotate(s[4], 11) ^ rotate(s[4], 25)) +
                             ((s[4] & s[5]) ^ (~s[4] & s[6])) + m->constant[i] + w[i];
            uint32_t second = (rotate(s[0], 2) ^ rotate(s[0], 13) ^ rotate(s[0], 22)) +
                              ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
            memmove(s + 1, s, 7 * sizeof *s);
            s[4] += first;
            s[0] = first + second;
        }
        for (int i = 0; i < 8; i++)
            m->digest[i][block] += s[i];
    }
}

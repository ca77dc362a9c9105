/* Two rounds of AES on bytes, with an S-box that the kernel derives from constants. */
#include <stdint.h>
#include <string.h>

enum { BLOCKS = 8, ROUNDS = 2 };

struct memory {
    uint8_t block[BLOCKS][16];
    uint8_t key[ROUNDS][16];
};

static uint8_t doubled(uint8_t x)
{
    return x << 1 ^ (x >> 7) * 0x1B;
}

static void make_box(uint8_t *box)
{
    uint8_t power[255] = {1};
    for (int i = 1; i < 255; i++)
        power[i] = power[i - 1] ^ doubled(power[i - 1]);
    box[0] = 0x63;
    for (int i = 0; i < 255; i++) {
        uint32_t inverse = power[(255 - i) % 255];
        uint32_t mixed = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        box[power[i]] = mixed ^ mixed >> 8 ^ 0x63;
    }
}

void kernel(struct memory *m)
{
    uint8_t box[256];
    make_box(box);
    for (int block = 0; block < BLOCKS; block++) {
        uint8_t state[16], next[16];
        memcpy(state, m->block[block], sizeof state);
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < 16; i++)
                next[i] = box[state[(i + 4 * (i % 4)) % 16]];
            for (int i = 0; i < 16; i++) {
                const uint8_t *column = &next[i / 4 * 4];
                uint8_t all = column[0] ^ column[1] ^ column[2] ^ column[3];
                state[i] =
                    next[i] ^ all ^ doubled(next[i] ^ column[(i + 1) % 4]) ^ m->key[round][i];
            }
        }
        memcpy(m->block[block], state, sizeof state);
    }
}

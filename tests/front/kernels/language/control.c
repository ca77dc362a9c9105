/* Every way to branch on data, and recursion of a constant depth. */
#include <stdint.h>

struct memory {
    uint32_t in[12];
    uint32_t out[12];
};

static uint32_t sum_of(const uint32_t *words, int count)
{
    return count == 1 ? *words
                      : sum_of(words, count / 2) * 3 + sum_of(words + count / 2, count - count / 2);
}

static uint32_t bit_length(uint8_t byte)
{
    return byte ? 1 + bit_length(byte >> 1) : 0;
}

static int classify(uint32_t x)
{
    switch (x % 11) {
    case 0:
    case 1:
    case 7:
        return 10;
    case 2 ... 4:
        if (x & 64)
            break;
        x += 3;
        /* fall through */
    default:
        return x >> 3;
    case 9:
        return -1;
    }
    return 0;
}

inline uint32_t halved(uint32_t x)
{
    return x / 2;
}
extern uint32_t halved(uint32_t x);

static void copy_by_fours(uint32_t *to, const uint32_t *from, uint32_t count)
{
    uint32_t rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0:
        do {
            *to++ = *from++; /* fall through */
        case 3:
            *to++ = *from++; /* fall through */
        case 2:
            *to++ = *from++; /* fall through */
        case 1:
            *to++ = *from++;
        } while (--rounds > 0);
    }
}

void kernel(struct memory *m)
{
    copy_by_fours(m->out + 4, m->in, 1 + m->in[11] % 8);
    m->out[0] = sum_of(m->in, 12) + bit_length(m->in[0]) + halved(m->in[1]);
    for (int i = 0; i < 12; i++)
        m->out[1] += classify(m->in[i]);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            uint32_t cell = m->in[4 * row + column];
            if (cell % 7 == 0)
                goto found;
            if (cell & 2)
                continue;
            if ((cell & 12) == 12)
                break;
            m->out[2] ^= cell + row;
        }
    }
    m->out[3] = 99;
    if (m->in[0] > m->in[1])
        return;
found:
    m->out[3] += ({
        uint32_t steps = 0;
        for (uint32_t rest = m->in[2]; rest; rest /= 10)
            steps++;
        steps;
    });
}

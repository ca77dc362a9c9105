/* Other constants, in a table of stages that a `switch` interprets. */
#include "walk.h"

struct memory {
    uint32_t header[7];
    uint32_t tree[NODES];
    uint32_t index[WALKERS];
    uint32_t value[WALKERS];
};

static const struct stage {
    char first, joint;
    uint32_t constant;
    int shift;
} STAGES[] = {
    {'+', '+', 0x3C6EF372, 11}, {'^', '^', 0xA54FF53A, -17}, {'+', '+', 0x510E527F, 4},
    {'+', '^', 0x9B05688C, 10}, {'+', '+', 0x1F83D9AB, 2},   {'^', '^', 0x5BE0CD18, -15},
};

static uint32_t apply(char operation, uint32_t left, uint32_t right)
{
    switch (operation) {
    case '+':
        return left + right;
    default:
        return left ^ right;
    }
}

void kernel(struct memory *m)
{
    for (int w = 0; w < WALKERS; w++) {
        uint16_t node = 0;
        uint32_t a = m->value[w];
        for (int round = 0; round < ROUNDS; round++) {
            a ^= m->tree[node];
            for (const struct stage *stage = STAGES; stage < STAGES + 6; stage++)
                a = apply(stage->joint, apply(stage->first, a, stage->constant),
                          stage->shift > 0 ? a << stage->shift : a >> -stage->shift);
            node = (2 * node + 1 + a % 2) * (node < NODES / 2);
        }
        m->index[w] = node;
        m->value[w] = a;
    }
}

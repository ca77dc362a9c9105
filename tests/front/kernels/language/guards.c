/* Loads, stores and divisions that would fault if their conditions were ignored. */
#include <stdint.h>

struct memory {
    uint32_t table[10];
    int32_t index[8];
    uint32_t count[4];
    uint32_t out[8];
};

void kernel(struct memory *m)
{
    for (int i = 0; i < 8; i++) {
        int32_t at = m->index[i];
        m->out[i] = at >= 0 && at < 10 ? m->table[at] : 5;
        if (m->table[i])
            m->out[i] += m->out[i] / m->table[i];
        if (at > 0 && m->out[i] % at < 4)
            m->count[m->out[i] % at]++;
    }
    if (m->table[0] & 1) {
        m->count[0] = m->count[1] = 0;
        for (int i = 0; i < 4; i++) {
            if (m->table[i] & 2) {
                m->count[1] = i;
                m->count[m->table[i] >> 30] += 2;
            } else if (m->table[i] & 4) {
                m->out[i] = m->count[m->table[i] >> 30];
            }
        }
    }
}

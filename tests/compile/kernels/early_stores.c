/* More words than scratch holds must be stored before a scatter can touch any of them. */
#include <stdint.h>

enum { COUNT = 4000 };

struct memory {
    uint32_t factor, in[COUNT], out[COUNT];
};

void kernel(struct memory *m)
{
    for (int i = 0; i < COUNT; i++)
        m->out[i] = m->in[i] * m->factor;
    m->out[m->factor % COUNT]++;
    m->in[m->factor / 7 % COUNT]++;
}

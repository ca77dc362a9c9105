/* More words than scratch holds must be stored before a lookup can read any of them. */
#include <stdint.h>

enum { COUNT = 4000 };

struct memory {
    uint32_t at, word[COUNT];
};

void kernel(struct memory *m)
{
    for (int i = 0; i < COUNT / 2; i++) {
        uint32_t kept = m->word[i];
        m->word[i] = m->word[COUNT - 1 - i] + 1;
        m->word[COUNT - 1 - i] = kept * 3;
    }
    m->at = m->word[m->at % COUNT];
}

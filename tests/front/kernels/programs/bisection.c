/* Loops that end as ranges narrow: binary search between two bounds, and counting bits. */
#include <stdint.h>

enum { ENTRIES = 100, KEYS = 16 };

struct memory {
    uint32_t table[ENTRIES];
    uint32_t key[KEYS];
    int32_t rank[KEYS], place[KEYS], ones[KEYS];
};

static int lower_bound(const uint32_t *table, int count, uint32_t key)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int find(const uint32_t *table, int count, uint32_t key)
{
    for (int low = 0, high = count - 1; low <= high;) {
        int middle = (low + high) / 2;
        if (table[middle] == key)
            return middle;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle - 1;
    }
    return -1;
}

void kernel(struct memory *m)
{
    for (int i = 0; i < KEYS; i++) {
        m->rank[i] = lower_bound(m->table, ENTRIES, m->key[i]);
        m->place[i] = find(m->table, ENTRIES, m->key[i]);
        m->ones[i] = 0;
        for (uint32_t rest = m->key[i]; rest; rest &= rest - 1)
            m->ones[i]++;
    }
}

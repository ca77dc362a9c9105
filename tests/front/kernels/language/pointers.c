/* Pointers that walk, are compared, are kept in structs and tables, and are chosen by data. */
#include <stddef.h>
#include <stdint.h>

struct memory {
    uint32_t a[8], b[8];
    int16_t halves[6];
    char text[13];
    uint32_t results[12];
};

struct cursor {
    const uint32_t *at, *end;
};

struct link {
    uint32_t value;
    struct link *next;
};

static const uint32_t PRIMES[] = {2, 3, 5, 7, 11};
static const char *const NAMES[] = {"zero", "one", "two", "three"};

static void swap(uint32_t *left, uint32_t *right)
{
    uint32_t kept = *left;
    *left = *right;
    *right = kept;
}

static uint32_t take(struct cursor *cursor)
{
    return cursor->at < cursor->end ? *cursor->at++ : 0;
}

static struct cursor over(const uint32_t *words, size_t count)
{
    return (struct cursor){words, words + count};
}

static uint32_t *find(uint32_t *words, int count, uint32_t bit)
{
    for (uint32_t *word = words; word != words + count; word++)
        if (*word & bit)
            return word;
    return NULL;
}

static uint32_t twice(uint32_t x)
{
    return 2 * x;
}

static uint32_t square(uint32_t x)
{
    return x * x;
}

static uint32_t (*const STEPS[])(uint32_t) = {twice, square};

void kernel(struct memory *m)
{
    uint32_t x = m->a[0], y = m->b[0];
    swap(x & 1 ? &x : &m->a[3], y & 1 ? &y : &m->b[x % 8]);
    m->results[0] = x - y;

    struct cursor cursor = over(x & 2 ? m->a : PRIMES, 5);
    for (int i = 0; i < 7; i++)
        if (m->b[i] & 4)
            m->results[1] += take(&cursor);

    uint32_t *found = find(m->a, 8, 0x10);
    m->results[2] = found ? found - m->a : -1;
    if (found != NULL)
        *found += 1;

    for (int16_t *half = m->halves + 5; half > m->halves; half--)
        *half -= half[-1];
    const char *last = m->text;
    for (const char *at = m->text; at < m->text + sizeof m->text && *at; at++)
        last = *at & 8 ? at : last;
    m->results[3] = (last - m->text) + *last;
    m->results[4] = NAMES[x % 4][y % 4] + NAMES[2][1];

    struct link third = {m->a[5], NULL}, second = {m->a[6], &third}, first = {7, &second};
    first.next = y & 8 ? &third : first.next;
    for (struct link *link = &first; link; link = link->next)
        m->results[5] = m->results[5] * 3 + link->value;

    for (int i = 0; i < 2; i++)
        m->results[6] = STEPS[i](m->results[6]);
    m->results[7] = STEPS[x >> 4 & 1](m->results[7]);
    m->results[8] = (uintptr_t)&m->b[x % 8] - (uintptr_t)m->a + ((uintptr_t)(m->text + 3) & 3);
    m->results[10] = *(const uint32_t *)((uintptr_t)PRIMES + x % 5 * sizeof *PRIMES);
    m->results[11] = m->text[(x % 3 + 0x40000000) * 4];
    m->results[9] = (found == &m->a[2]) + 2 * (&x == (y & 1 ? &x : &y));

    uint32_t *from = m->a, *to = m->b;
    for (int i = 0; i < 4; i++) {
        to[i] += from[i + 1];
        uint32_t *other = from;
        from = to[i] & 1 ? to : from;
        to = to[i] & 1 ? other : to;
    }
}

/* Structs by value in registers and in memory, unions, bit-fields, packing and _Bool. */
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint8_t r, g, b;
} colour;

typedef struct {
    int32_t x, y, z;
} point;

typedef struct {
    uint32_t cells[9];
} board;

struct __attribute__((packed)) header {
    uint8_t kind;
    uint32_t length;
    uint16_t port;
    uint64_t stamp;
};

enum mode { OFF, SLOW = 5, FAST = -2 };

struct memory {
    colour colours[5];
    point points[3];
    board board;
    struct header headers[3];
    struct {
        unsigned low : 5;
        int middle : 12;
        unsigned high : 15;
        unsigned more : 8;
    } bits[2];
    struct {
        unsigned version : 4, length : 4, service : 8, total : 16;
        int name : 16, flags : 3, offset : 13;
        unsigned life : 8, protocol : 8;
        int check : 16;
        int64_t stamp : 32;
        unsigned last : 7;
    } packets[2];
    struct __attribute__((packed)) {
        int first : 30, second : 30, third : 30;
    } tight;
    union {
        uint32_t word;
        int16_t halves[2];
        uint8_t bytes[4];
    };
    enum mode mode;
    bool is_odd;
    uint32_t sum;
};

static colour invert(colour in)
{
    return (colour){.r = ~in.b, .g = in.g + 1, .b = in.r};
}

static point add(point left, point right)
{
    left.x += right.x;
    left.y -= right.y;
    left.z ^= right.z;
    return left;
}

static board rotated(board in, uint32_t by)
{
    board out;
    in.cells[0]++;
    for (int i = 0; i < 9; i++)
        out.cells[i] = in.cells[(i + by % 9) % 9];
    return out;
}

void kernel(struct memory *m)
{
    for (int i = 0; i < 4; i++)
        m->colours[i] = invert(m->colours[i + 1]);
    m->colours[m->sum % 5] = invert(m->colours[m->word % 5]);
    m->points[0] = add(m->points[1], m->word & 1 ? m->points[2] : m->points[0]);
    m->sum += rotated(m->board, m->word).cells[2] + m->board.cells[0];
    m->board = rotated(m->board, 4);
    m->headers[m->word % 3].length += m->headers[m->sum % 3].port;
    m->headers[1].stamp = m->headers[m->sum % 3].stamp * 3;
    m->bits[0].middle = m->bits[1].middle / 3 + m->bits[1].more;
    m->bits[m->word & 1].high += m->bits[0].low;
    m->packets[m->word & 1].check += m->packets[0].offset * m->packets[1].life;
    m->packets[0].last = m->packets[1].check >> m->packets[1].version;
    m->tight.third = m->tight.third / 5 + m->packets[1].stamp;
    m->bytes[1] = m->halves[1] >> 3;
    m->sum += m->word + m->halves[0];
    m->mode = m->mode == FAST ? OFF : m->mode > OFF ? FAST : SLOW;
    m->is_odd = m->sum & 0x100;
}

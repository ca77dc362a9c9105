/* CRC-32 of many short messages: by a table that the kernel builds, and bit by bit. */
#include <stdint.h>

enum { MESSAGES = 32, BYTES = 8 };

struct memory {
    uint8_t message[MESSAGES][BYTES];
    uint32_t by_table[MESSAGES], by_bits[MESSAGES];
};

static uint32_t shift_byte(uint32_t crc)
{
    for (int bit = 0; bit < 8; bit++)
        crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
    return crc;
}

void kernel(struct memory *m)
{
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++)
        table[byte] = shift_byte(byte);
    for (int i = 0; i < MESSAGES; i++) {
        uint32_t crc = ~0U;
        for (int at = 0; at < BYTES; at++)
            crc = table[(crc ^ m->message[i][at]) & 0xFF] ^ crc >> 8;
        m->by_table[i] = ~crc;
        m->by_bits[i] = shift_byte(m->by_bits[i]);
    }
}

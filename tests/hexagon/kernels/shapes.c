/* One function for each thing that the loop passes or the selector must do to vectorise it. */
#include <stdint.h>
#include <stdlib.h>

static int clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

int16_t delay(int16_t *samples, int count, int16_t last)
{
    int16_t before_last = 0;
    for (int i = 0; i < count; i++) {
        int16_t now = samples[i];
        samples[i] = (int16_t)(now - last + before_last);
        before_last = last;
        last = now;
    }
    return last;
}

int first_greatest(const int8_t *scores, int count)
{
    int best = -100, at = -1;
    for (int i = 0; i < count; i++) {
        if (scores[i] > best) {
            best = scores[i];
            at = i;
        }
    }
    return at;
}

int last_least(const uint16_t *costs, int count)
{
    uint16_t best = UINT16_MAX;
    int at = 0;
    for (int i = 0; i < count; i++) {
        if (costs[i] <= best) {
            best = costs[i];
            at = 2 * i + 1;
        }
    }
    return at + best;
}

int flag(const int16_t *samples, int count, int limit)
{
    int status = 3;
    for (int i = 0; i < count; i++)
        if (samples[i] == limit)
            status = -1;
    return status;
}

void borders(uint8_t *out, const uint8_t *in, int count)
{
    for (int i = 0; i < count; i++) {
        int sum = in[i > 0 ? i - 1 : 0] + in[clamp(i + 2, 0, count - 1)];
        if (i + 1 < count)
            sum += in[i + 1];
        out[i] = (uint8_t)(sum / 3);
    }
}

void period(uint8_t *out, const uint8_t *luma, const uint8_t *chroma, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)clamp(luma[i] + chroma[i & ~1] - chroma[i / 2], 0, 255);
}

uint32_t collapse(const uint8_t (*rows)[24], int count)
{
    uint32_t sum = 0;
    for (int y = 0; y < count; y++)
        for (int x = 0; x < 24; x++)
            sum += rows[y][x];
    return sum;
}

struct buffer {
    uint8_t *bytes;
    int count;
};

void fields(struct buffer *buffer)
{
    for (int i = 0; i < buffer->count; i++)
        buffer->bytes[i] ^= 0x55;
}

void jam(uint8_t *out, int out_stride, const uint8_t *in, int stride, int width, int height)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            out[y * out_stride + x] = in[y * stride + x] ^ in[(y + 1) * stride + x + 1];
}

void reverse(uint8_t (*restrict out)[3], const int16_t *restrict in, int count)
{
    for (int i = 0; i < count; i++) {
        out[i][0] = (uint8_t)abs(in[count - 1 - i]);
        out[i][2] = (uint8_t)(in[count - 1 - i] >> 8);
    }
}

void table(int16_t *out, const uint8_t *in, const int16_t entries[static 64], int count)
{
    for (int i = 0; i < count; i++)
        out[i] = entries[in[i] >> 2];
}

int64_t wide_sum(const int32_t *a, const int16_t *b, int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += (int64_t)a[i] * b[i];
    return sum;
}

/* The last lane's second byte may be on a page that the C never reads or writes. */
void guarded_member(uint8_t *restrict out, const uint8_t *restrict in, int count)
{
    for (int i = 0; i < count; i++) {
        out[2 * i] = in[2 * i];
        if (in[2 * i] > 200)
            out[2 * i + 1] = in[2 * i + 1];
    }
}

/* A part of the loop's condition guards its store, which the last test must not make. */
void early_return(uint8_t *bytes, int count, int mode)
{
    for (int i = 0; i < count; i++) {
        bytes[i]++;
        if (!(mode & 1))
            return;
    }
    bytes[-1] = 5;
}

void high_product(uint32_t *out, const uint32_t *in, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = (uint32_t)(6 * (uint64_t)in[i] >> 16) + in[i] / 9;
}

/* An odd `stop` is stepped over. */
void step_over_a_stop(int16_t *out, int count, int stop)
{
    for (int i = 0; i != stop && i < count; i += 2)
        out[i] = (int16_t)i;
}

_Bool differs_in_any_row(const uint8_t *first, const uint8_t *second, int width)
{
    _Bool differs = 0;
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < width; x++) {
            _Bool here = first[512 * y + x] != second[512 * y + x];
            differs = differs || here;
        }
    }
    return differs;
}

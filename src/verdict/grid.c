/* Aligning columns. Widths are worked out here because wcwidth needs the caller's locale. */
#include "verdict/grid.h"

#include "base/text.h"

#include <string.h>

enum { GUTTER = 2 };

static size_t character_width(uint32_t code)
{
    static const struct {
        uint32_t first, last;
        size_t width;
    } ranges[] = {
        {0x0300, 0x036F, 0},   /* combining accents */
        {0x1100, 0x115F, 2},   /* Hangul letters */
        {0x200B, 0x200F, 0},   /* joiners */
        {0x2E80, 0xA4CF, 2},   /* Chinese, Japanese and Yi */
        {0xAC00, 0xD7A3, 2},   /* Hangul syllables */
        {0xF900, 0xFAFF, 2},   /* compatibility ideographs */
        {0xFE00, 0xFE0F, 0},   /* variation selectors */
        {0xFF01, 0xFF60, 2},   /* full-width forms */
        {0x1F300, 0x1FAFF, 2}, /* emoji */
        {0x20000, 0x3FFFD, 2}, /* rarer ideographs */
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return ranges[i].width;
    return 1;
}

size_t grid_text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        size_t length = text_character_length(text);
        uint32_t code = (unsigned char)*text++ & (length > 1 ? 0x7FU >> length : 0x7FU);
        for (size_t i = 1; i < length; i++)
            code = code << 6 | ((unsigned char)*text++ & 0x3FU);
        width += character_width(code);
    }
    return width;
}

void grid_left(struct grid *grid, const char *text, const char *style)
{
    array_push(grid->arena, &grid->cells,
               (struct grid_cell){text_printable(grid->arena, text), style});
}

void grid_right(struct grid *grid, const char *text, const char *style)
{
    grid_left(grid, text, style);
    array_last(&grid->cells).to_right = true;
}

/* Padding is put off until there is more to print, so that no line ends in spaces. */
static void print_row(const struct grid_cell *cells, const size_t *widths, size_t count,
                      FILE *stream)
{
    size_t owed = 0;
    for (size_t i = 0; i < count; i++) {
        size_t padding = widths[i] - grid_text_width(cells[i].text);
        owed += (widths[i] ? GUTTER : 0) + (cells[i].to_right ? padding : 0);
        if (*cells[i].text) {
            fprintf(stream, "%*s%s%s%s", (int)owed, "", cells[i].style, cells[i].text,
                    *cells[i].style ? "\033[0m" : "");
            owed = 0;
        }
        owed += cells[i].to_right ? 0 : padding;
    }
    fputc('\n', stream);
}

void grid_print(const struct grid *grid, FILE *stream)
{
    size_t columns = grid->column_count, *widths = arena_array(grid->arena, size_t, columns);
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t width = grid_text_width(grid->cells.items[i].text);
        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    for (size_t i = 0; i < grid->cells.count; i += columns)
        print_row(grid->cells.items + i, widths, columns, stream);
}

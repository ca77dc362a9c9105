/* Numbers with their units, as people read them. page/quantity.js does the same for the page. */
#include "verdict/internal.h"

#include <math.h>
#include <string.h>

struct scale {
    const char *unit;
    double factor, step; /* `factor` turns a number into the first of `names` */
    const char *names[8];
};

static const struct scale scales[] = {
    {"s", 1e9, 1000, {"ns", "us", "ms", "s"}},
    {"ms", 1e6, 1000, {"ns", "us", "ms", "s"}},
    {"us", 1e3, 1000, {"ns", "us", "ms", "s"}},
    {"ns", 1, 1000, {"ns", "us", "ms", "s"}},
    {"B", 1, 1000, {"B", "kB", "MB", "GB", "TB", "PB"}},
    {"iB", 1, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"}},
    {"B/s", 1, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s"}},
    {"FLOP", 1, 1000, {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP", "EFLOP"}},
    {"FLOP/s", 1, 1000, {"FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"}},
    {"Hz", 1, 1000, {"Hz", "kHz", "MHz", "GHz"}},
};

static const struct scale *find_scale(const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        if (text_equal(unit, scales[i].unit))
            return &scales[i];
    return NULL;
}

bool verdict_unit_is_word(const char *unit)
{
    return *unit && !find_scale(unit) && !(strchr("%x#", *unit) && !unit[1]);
}

/* Every digit before the point, and at least three in all. */
static const char *plain(struct arena *arena, double number)
{
    if (fabs(number) >= 100 && fabs(number) < 1e15)
        return text_count(arena, llround(number));
    return arena_format(arena, "%.3g", number == 0 ? 0 : number);
}

/* A number that has only a few decimals was most likely typed, and keeps them all. */
static const char *unscaled(struct arena *arena, double number)
{
    double size = fabs(number), whole = floor(size);
    if (size < 1 || size > 1e12 || size == whole || round(size * 1000) / 1000 != size)
        return plain(arena, number);
    return arena_format(arena, "%s%s%s", number < 0 ? "-" : "", text_count(arena, (int64_t)whole),
                        arena_format(arena, "%g", round((size - whole) * 1000) / 1000) + 1);
}

static const char *scaled(struct arena *arena, double number, const struct scale *scale)
{
    if (number == 0)
        return arena_format(arena, "0 %s", text_equal(scale->unit, "iB") ? "B" : scale->unit);
    const char *const *name = scale->names;
    for (number *= scale->factor; name[1] && round(fabs(number)) >= scale->step; name++)
        number /= scale->step;
    return arena_format(arena, "%s %s", plain(arena, number), *name);
}

static const char *percentage(struct arena *arena, double fraction)
{
    double tenths = round(fraction * 1000);
    if (tenths == 0 && fraction != 0)
        return fraction > 0 ? "<0.1%" : ">-0.1%";
    if (fabs(tenths) >= 1000 || tenths == 0)
        return arena_format(arena, "%s%%", plain(arena, tenths / 10));
    return arena_format(arena, "%.1f%%", tenths / 10);
}

const char *verdict_quantity(struct arena *arena, double number, const char *unit)
{
    if (!isfinite(number))
        return "-";
    if (!unit || !*unit)
        return unscaled(arena, number);
    if (text_equal(unit, "%"))
        return percentage(arena, number);
    if (text_equal(unit, "#"))
        return arena_format(arena, "%.15g", number);
    if (text_equal(unit, "x"))
        return arena_format(arena, fabs(number) < 10 ? "%.2fx" : "%.1fx", number);
    const struct scale *scale = find_scale(unit);
    return scale ? scaled(arena, number, scale)
                 : arena_format(arena, "%s %s", unscaled(arena, number), unit);
}

/* Telling each site's pattern from its strides, and from those of the sites beside it. */
#include "profile/report/pattern.h"

#include "base/array.h"
#include "profile/decode/instruction.h"

/* A site has a pattern if one access in this many moves, and chases if one in that many does. */
enum { MOVING_ONE_IN = 8, CHASING_ONE_IN = 4, LEAST_CHASED = 3 };

const char *const profile_pattern_names[] = {"none", "sequential", "strided", "irregular",
                                             "pointer chase"};

static uint64_t strides_of(const struct site *site, enum stride_kind kind)
{
    return site->counts.accesses[kind][0] + site->counts.accesses[kind][1];
}

static enum pattern site_pattern(const struct site *site)
{
    uint64_t loads = site_accesses(site, false), accesses = loads + site_accesses(site, true);
    if (site->traits & TRAIT_PREFETCH) /* whose strides are not counted */
        return site->last.run_length > 1 ? (enum pattern)site->last.repeated_stride
                                         : PATTERN_IRREGULAR;
    if ((accesses - strides_of(site, STRIDE_NONE)) * MOVING_ONE_IN <= accesses)
        return PATTERN_NONE;
    if (site->counts.chased >= LEAST_CHASED && site->counts.chased * CHASING_ONE_IN >= loads)
        return PATTERN_CHASE;
    enum stride_kind commonest = STRIDE_SEQUENTIAL;
    for (enum stride_kind kind = STRIDE_CONSTANT; kind < STRIDE_KINDS; kind++)
        commonest = strides_of(site, kind) > strides_of(site, commonest) ? kind : commonest;
    return (enum pattern)commonest;
}

static int compare_strided(const void *left_item, const void *right_item)
{
    const struct site_history *left = &(*(const struct site *const *)left_item)->last;
    const struct site_history *right = &(*(const struct site *const *)right_item)->last;
    int order = COMPARE(left->stride, right->stride);
    return order ? order : COMPARE(left->address, right->address);
}

static bool is_beside(const struct site_history *last, const struct site_history *next)
{
    return next->stride == last->stride &&
           next->address - last->address <= LONGEST_SEQUENTIAL_STRIDE;
}

/* Each instruction of an unrolled loop takes long strides. It is sequential all the same, where
 * those with its stride last stood side by side, and so fill that stride between them. */
enum pattern *profile_site_patterns(struct arena *arena, const struct record *record)
{
    enum pattern *patterns = arena_array(arena, enum pattern, record->site_count);
    ARRAY(const struct site *) strided = {0};
    for (uint32_t i = 0; i < record->site_count; i++)
        if ((patterns[i] = site_pattern(&record->sites[i])) == PATTERN_STRIDED)
            array_push(arena, &strided, &record->sites[i]);
    array_sort(&strided, compare_strided);
    for (size_t first = 0, end = 1; first < strided.count; first = end++) {
        while (end < strided.count &&
               is_beside(&strided.items[end - 1]->last, &strided.items[end]->last))
            end++;
        const struct site_history *lowest = &strided.items[first]->last;
        uint64_t span = strided.items[end - 1]->last.address - lowest->address;
        uint64_t stride = lowest->stride < 0 ? -(uint64_t)lowest->stride : (uint64_t)lowest->stride;
        for (size_t i = first; span && span + LONGEST_SEQUENTIAL_STRIDE >= stride && i < end; i++)
            patterns[strided.items[i] - record->sites] = PATTERN_SEQUENTIAL;
    }
    return patterns;
}

enum pattern profile_heaviest_pattern(const double *weights)
{
    enum pattern heaviest = PATTERN_SEQUENTIAL;
    for (enum pattern pattern = PATTERN_STRIDED; pattern < PATTERNS; pattern++)
        heaviest = weights[pattern] > weights[heaviest] ? pattern : heaviest;
    return weights[heaviest] ? heaviest : PATTERN_NONE;
}

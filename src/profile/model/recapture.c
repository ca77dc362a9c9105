/* Only a sample of the lines is marked. */
#include "profile/model/recapture.h"

#include "base/random.h"

#include <math.h>

enum { SAMPLED_ONE_IN = 4, MARK_BITS = 17, TALLIES = 1 << 12 };
/* Of the sample. With fewer seen, the latest are still in the nearest cache. */
enum { LEAST_MARKED = 512 };
/* What an instruction showed in one window counts this much in the next. */
#define KEPT_SHARE 0.5
/* Once this many cachefuls have been marked since it first ran, the cache needs no correction. */
#define FILLS_TO_SETTLE 2.0

/* Of one instruction's accesses to sampled lines. */
struct tally {
    double first_touches, stale_hits; /* the second among the first, on lines of earlier windows */
    double late, earlier; /* catches in the last half of the marked lines, and the quarter before */
    double credit;        /* towards the next miss that is spared */
    uint32_t since;       /* how many had been marked at its first */
};

struct recapture {
    double capacity;        /* of the cache, in sampled lines */
    uint32_t marked, start; /* lines so far, and when the last stretch ended */
    struct mark {
        uint32_t line, number;
    } marks[1 << MARK_BITS];
    struct tally tallies[TALLIES]; /* by site */
};

struct recapture *profile_recapture_create(struct arena *arena, uint64_t cache_lines)
{
    struct recapture *recapture = arena_new(arena, struct recapture);
    recapture->capacity = (double)cache_lines / SAMPLED_ONE_IN;
    return recapture;
}

void profile_recapture_restart(struct recapture *recapture)
{
    recapture->start = recapture->marked;
    for (struct tally *tally = recapture->tallies; tally < recapture->tallies + TALLIES; tally++) {
        tally->first_touches *= KEPT_SHARE;
        tally->late *= KEPT_SHARE;
        tally->earlier *= KEPT_SHARE;
        tally->stale_hits *= KEPT_SHARE;
    }
}

enum { UNSAMPLED = -1, FIRST_TOUCH = 0 };

/* Else how many had been marked since the stretch, once this line was. */
static int64_t catch_line(struct recapture *recapture, uint64_t line)
{
    uint64_t hash = hash_mix(line);
    if (hash % SAMPLED_ONE_IN)
        return UNSAMPLED;
    struct mark *mark = &recapture->marks[hash >> (64 - MARK_BITS)];
    if (mark->line == (uint32_t)line && mark->number > recapture->start)
        return mark->number - recapture->start;
    *mark = (struct mark){(uint32_t)line, ++recapture->marked};
    return FIRST_TOUCH;
}

void profile_recapture_mark(struct recapture *recapture, uint64_t line)
{
    catch_line(recapture, line);
}

/* Each doubling of the lines would bring `growth` times the catches of the last: twice where all
 * lines are alike, and as many again in a tree or under Zipf's law. */
static double due_hits(const struct tally *tally, double doublings)
{
    double growth = fmin(2, (tally->late + 1) / (tally->earlier + 1));
    double sum = growth == 1 ? doublings : growth * (pow(growth, doublings) - 1) / (growth - 1);
    return fmin(tally->late * sum, tally->first_touches);
}

bool profile_recapture_spares(struct recapture *recapture, uint64_t line, uint32_t site,
                              bool is_from_memory)
{
    struct tally *tally = &recapture->tallies[site % TALLIES];
    double place = (double)catch_line(recapture, line), seen = recapture->marked - recapture->start;
    if (seen < LEAST_MARKED || seen >= recapture->capacity)
        return false;
    tally->since = tally->first_touches > 1 ? tally->since : recapture->marked;
    tally->first_touches += place == FIRST_TOUCH;
    tally->stale_hits += place == FIRST_TOUCH && !is_from_memory;
    tally->late += place > seen / 2;
    tally->earlier += place > seen / 4 && place <= seen / 2;
    if (!is_from_memory || recapture->marked - tally->since > FILLS_TO_SETTLE * recapture->capacity)
        return false;
    double owed = due_hits(tally, log2(recapture->capacity / seen)) - tally->stale_hits;
    if (owed > 0)
        tally->credit += owed / (tally->first_touches - tally->stale_hits);
    bool spares = tally->credit >= 1;
    tally->credit -= spares;
    return spares;
}

/* Gives each access the lock that guards it. Accesses with one lock then commute, as atomics do.
 *
 * Any choice among a command's sections is sound. The useful one is the lock that others hold there
 * too, so each lock is scored by the changes that are made under it.
 */
#include "sync/locks/analysis.h"

struct scores {
    struct lock_analysis *analysis;
    struct map by_cell, by_buffer; /* with the lock */
    uint32_t *best;                /* for each access: the score of its lock so far */
};

/* Sections that do not exclude each other can guard only reads. */
static bool can_guard(const struct section *section, const struct access *access)
{
    return section->is_exclusive || access->mode == ACCESS_READ;
}

static uint64_t cell_key(const struct scores *scores, const struct access *access, uint32_t lock)
{
    return key_of_pair(lock, strips_of(&scores->analysis->relaxed, access).first);
}

static void add_scores(struct scores *scores, struct membership member)
{
    const struct trace *trace = &scores->analysis->relaxed;
    const struct section *section = &scores->analysis->sections.items[member.section];
    access_each(access, trace, operation_at(trace, member.command)) {
        if (access->mode == ACCESS_READ || !section->is_exclusive)
            continue;
        uint64_t key = cell_key(scores, access, section->lock);
        map_put(&scores->by_cell, key, map_get_or(&scores->by_cell, key, 0) + 1);
        map_put(&scores->by_buffer, key_of_pair(section->lock, access->buffer), 1);
    }
}

/* A buffer that is only read under a lock stays unguarded, so that it may be read outside too. */
static void choose_lock(struct scores *scores, struct membership member)
{
    struct lock_analysis *analysis = scores->analysis;
    const struct operation *op = operation_at(&analysis->relaxed, member.command);
    const struct section *section = &analysis->sections.items[member.section];
    for (uint32_t at = op->low; at < op->high; at++) {
        struct access *access = &analysis->relaxed.accesses.items[at];
        uint32_t score =
            map_get_or(&scores->by_buffer, key_of_pair(section->lock, access->buffer), 0) +
            map_get_or(&scores->by_cell, cell_key(scores, access, section->lock), 0);
        bool wins =
            score == scores->best[at] ? section->lock + 1 < access->lock : score > scores->best[at];
        if (wins && can_guard(section, access)) {
            scores->best[at] = score;
            access->lock = section->lock + 1;
            analysis->guards[at] = member.section;
        }
    }
}

void sync_choose_guards(struct lock_analysis *analysis)
{
    struct scores scores = {
        analysis,
        {analysis->arena},
        {analysis->arena},
        arena_array(analysis->arena, uint32_t, analysis->relaxed.accesses.count)};
    array_each(access, &analysis->relaxed.accesses)
        access->lock = 0;
    array_each(member, &analysis->members)
        add_scores(&scores, *member);
    array_each(member, &analysis->members)
        if (analysis->locks[analysis->sections.items[member->section].lock].holds)
            choose_lock(&scores, *member);
}

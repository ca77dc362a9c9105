/* The indices that a careful person might write at a statement.
 * An index of plain cost may set a channel's pattern; the others only follow one. */
#include "sync/repair/terms.h"

#include <inttypes.h>

static void offer_rings(struct lister *lister, const text_list *moduli, const char *text, int cost)
{
    array_each(modulus, moduli)
        for (int64_t offset = 0; offset < sync_offsets_under(lister, *modulus); offset++)
            sync_offer(lister, offset ? COST_ODD : cost, "%s",
                       remainder_of(lister, text, offset, *modulus));
    for (int64_t offset = 0; offset <= lister->planner->sampling->reach; offset++) {
        sync_offer(lister, offset ? COST_ODD : cost, "%s", plus(lister, text, offset));
        sync_offer(lister, COST_ODD, "%s", plus(lister, text, -offset));
    }
}

/* The block of an array that a subscript lies in, or an element near it. */
static void offer_blocks(struct lister *lister, const char *subscript)
{
    for (int64_t offset = -NEAR; offset <= NEAR; offset++) {
        const char *element = plus(lister, subscript, offset);
        sync_offer(lister, COST_ODD, "%s", element);
        array_each(pace, &lister->paces)
            sync_offer(lister, COST_ODD, "%s / %s", factor(lister, element), *pace);
    }
}

/* A ring, or a whole row, for each value of another loop's variable. */
static void offer_ring_sets(struct lister *lister, const text_list *moduli, const char *set,
                            const struct count *ring, int cost)
{
    set = factor(lister, set);
    array_each(modulus, &lister->moduli)
        array_each(let, &lister->lets)
            sync_offer(lister, cost, "%s * %s + %s", set, tight(lister, *modulus), *let);
    array_each(modulus, moduli)
        for (int64_t offset = 0; offset < sync_offsets_under(lister, *modulus); offset++)
            sync_offer(lister, offset ? COST_ODD : cost, "%s * %s + %s", set,
                       tight(lister, *modulus), remainder_of(lister, ring->text, offset, *modulus));
    for (int64_t offset = -NEAR; ring->high && offset <= NEAR; offset++)
        sync_offer(lister, offset ? COST_ODD : cost, "%s * %s + %s", set, tight(lister, ring->high),
                   plus(lister, ring->text, offset));
}

/* The same for that variable's neighbours, which wrap around where the program's do. */
static void offer_neighbours(struct lister *lister, const text_list *moduli,
                             const struct count *set, const struct count *ring)
{
    for (int64_t offset = -NEAR; offset <= NEAR; offset++)
        offer_ring_sets(lister, &lister->moduli, plus(lister, set->text, offset), ring, COST_ODD);
    array_each(modulus, &lister->moduli) {
        if (!set->high || !text_equal(*modulus, set->high))
            continue;
        offer_ring_sets(lister, moduli, remainder_of(lister, set->text, 1, *modulus), ring,
                        COST_ODD);
        offer_ring_sets(lister, moduli,
                        remainder_of(lister, sum_of(lister, set->text, *modulus), -1, *modulus),
                        ring, COST_ODD);
    }
}

term_list sync_list_indices(const struct planner *planner, const struct statement *statement)
{
    struct lister lister = sync_start_listing(planner, statement->scope, statement);
    text_list moduli = {0};
    array_each(modulus, &lister.moduli)
        array_push(lister.arena, &moduli, *modulus);
    array_each(modulus, &planner->sampling->moduli)
        array_push(lister.arena, &moduli, plus(&lister, "0", *modulus));
    for (int64_t constant = 0; constant <= planner->sampling->reach; constant++)
        sync_offer(&lister, constant ? COST_ODD : COST_PLAIN, "%" PRId64, constant);
    array_each(subscript, &lister.subscripts)
        sync_offer(&lister, COST_PLAIN, "%s", *subscript);
    array_each(let, &lister.lets)
        sync_offer(&lister, COST_PLAIN, "%s", *let);
    for (size_t i = 0; i < lister.loop_count; i++)
        sync_offer(&lister, COST_PLAIN, "%s", lister.counts.items[i].text);
    array_each(count, &lister.counts)
        offer_rings(&lister, &moduli, count->text, COST_PLAIN);
    array_each(counter, &lister.counters)
        offer_rings(&lister, &moduli, *counter, COST_PLAIN);
    for (size_t set = 0; set < lister.loop_count; set++)
        for (size_t ring = 0; ring < lister.loop_count; ring++)
            if (set != ring)
                offer_ring_sets(&lister, &moduli, lister.counts.items[set].text,
                                &lister.counts.items[ring], COST_PLAIN);
    array_each(subscript, &lister.subscripts)
        offer_blocks(&lister, *subscript);
    array_each(parameter, &lister.parameters) {
        offer_rings(&lister, &moduli, *parameter, COST_ODD);
        if (lister.loop_count)
            offer_rings(
                &lister, &moduli,
                arena_format(lister.arena, "%s + %s", *parameter, lister.counts.items[0].text),
                COST_ODD);
    }
    for (size_t set = 0; set < lister.loop_count; set++)
        for (size_t ring = 0; ring < lister.loop_count; ring++)
            if (set != ring)
                offer_neighbours(&lister, &moduli, &lister.counts.items[set],
                                 &lister.counts.items[ring]);
    return lister.terms;
}

bool sync_may_lead(const struct term *index)
{
    return index->cost == COST_PLAIN;
}

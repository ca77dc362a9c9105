/* A product's arms are enumerated. The best take the fewest stores and words, and are constants
 * that the kernel holds anyway. A table whose address is multiplied goes first, and as low as it
 * can, since the next one spans about twice its highest address less its lowest. */
#include "compile/scratchpad/plan/layout.h"

#include "compile/scratchpad/group/bits.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    MOST_NEW_FACTOR = 12,
    MOST_HELD_FACTOR = 64,
    MOST_PARENT_BASE = 1024,
    MOST_SHAPES_TRIED = 8
};
/* Costs are in words of workspace. A store costs the one operation that makes its address, and a
 * new constant costs one more for each lane of its broadcast. */
enum { WORDS_WORTH_A_STORE = 16 };

struct layouter {
    struct arena *arena;
    const struct lookups *lookups;
    struct table_set *set;
    uint32_t lanes;
};

/* The records' places, from 0, by their numbers. */
struct shape {
    int32_t places[MOST_PRODUCT_RECORDS];
    uint32_t count, words, cost;
    int32_t factors[2], addends[2];
};

uint32_t layout_newest_mask(const struct lookups *lookups, const struct lookup *lookup)
{
    return MAX(bit_mask(lookups->ir, lookup_newest_digit(lookup)), 1);
}

/* n, for the newest bit's value. */
static int64_t newest_factor(const struct layouter *layouter, const struct table *table, bool bit)
{
    return bit ? -1 : -1 - (int64_t)layout_newest_mask(layouter->lookups, table->first);
}

/* Of sorted places and a copy of them `distance` on. UINT32_MAX where two come too near. */
static uint32_t cost_with_copy(const struct layouter *layouter, const struct table *table,
                               const int32_t *sorted, uint32_t count, int32_t distance,
                               uint32_t *words)
{
    int32_t stored = sorted[0], last = sorted[0] - (int32_t)table->pitch;
    uint32_t stores = 0;
    for (uint32_t own = 0, copied = 0; copied < count;) {
        bool takes_own = own < count && sorted[own] <= sorted[copied] + distance;
        int32_t place = takes_own ? sorted[own++] : sorted[copied++] + distance;
        if (place - last < (int32_t)table->pitch)
            return UINT32_MAX;
        for (last = place; stored < place + (int32_t)table_record_words(table); stores++)
            stored = MAX(stored, place) + (int32_t)layouter->lanes;
    }
    *words = stored - sorted[0];
    return stores * WORDS_WORTH_A_STORE + *words;
}

/* The shape of  n * multiplicand + (b ? v1 : v0).  Its cost is UINT32_MAX where there is none. */
static void shape_product(const struct layouter *layouter, const struct table *table,
                          const int32_t *multiplicands, uint32_t count, struct shape *shape)
{
    int32_t sorted[MOST_PRODUCT_RECORDS / 2] = {0}, distance = 0;
    shape->cost = UINT32_MAX;
    for (uint32_t i = 0; i < 2 * count; i++) {
        int64_t product = multiplicands[i % count] * newest_factor(layouter, table, i / count);
        if (llabs(product) > 4 * MOST_PARENT_BASE)
            return;
        uint32_t at = i;
        for (; at > 0 && sorted[at - 1] > product; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = (int32_t)product;
    }
    for (uint32_t i = 1; i < 2 * count; i++)
        if (sorted[i] - sorted[i - 1] < (int32_t)table->pitch)
            return;
    int32_t furthest = sorted[2 * count - 1] - sorted[0] + (int32_t)table->pitch;
    for (int32_t tried = (int32_t)table->pitch; tried <= furthest; tried++) {
        uint32_t words = 0,
                 cost = cost_with_copy(layouter, table, sorted, 2 * count, tried, &words);
        if (cost < shape->cost) {
            shape->cost = cost;
            shape->words = words;
            distance = tried;
        }
    }
    shape->count = 4 * count;
    shape->addends[0] = -sorted[0];
    shape->addends[1] = distance - sorted[0];
    for (uint32_t record = 0; record < shape->count; record++)
        shape->places[record] = multiplicands[record % count] *
                                    (int32_t)newest_factor(layouter, table, record / count / 2) +
                                shape->addends[record / count % 2];
}

static int by_cost(const void *left, const void *right)
{
    const struct shape *first = left, *second = right;
    if (first->cost != second->cost)
        return COMPARE(first->cost, second->cost);
    int order = COMPARE(first->factors[0], second->factors[0]);
    return order ? order : COMPARE(first->factors[1], second->factors[1]);
}

static bool is_held(const struct layouter *layouter, const struct table *table, int32_t factor)
{
    return (uint32_t)factor == ~layout_newest_mask(layouter->lookups, table->first) ||
           (factor >= 0 && layouter->lookups->held_constants >> factor & 1);
}

/* The cheapest first. */
static size_t shape_first_products(const struct layouter *layouter, const struct table *table,
                                   struct shape best[MOST_SHAPES_TRIED + 1])
{
    size_t count = 0;
    for (int32_t low = -MOST_NEW_FACTOR; low < MOST_HELD_FACTOR; low++) {
        for (int32_t high = low + 1; high < MOST_HELD_FACTOR; high++) {
            bool holds_low = is_held(layouter, table, low),
                 holds_high = is_held(layouter, table, high);
            if ((!holds_low && low > MOST_NEW_FACTOR) || (!holds_high && high > MOST_NEW_FACTOR))
                continue;
            struct shape *shape = &best[count];
            shape->factors[0] = low;
            shape->factors[1] = high;
            shape_product(layouter, table, shape->factors, 2, shape);
            if (shape->cost == UINT32_MAX)
                continue;
            shape->cost += (!holds_low + !holds_high) * (layouter->lanes + 1) * WORDS_WORTH_A_STORE;
            for (; shape > best && by_cost(shape, shape - 1) < 0; shape--) {
                struct shape worse = shape[-1];
                shape[-1] = *shape;
                *shape = worse;
            }
            count = MIN(count + 1, MOST_SHAPES_TRIED);
        }
    }
    return count;
}

static size_t find_shapes(const struct layouter *layouter, struct table *table,
                          struct shape shapes[MOST_SHAPES_TRIED + 1])
{
    if (table->parent) {
        shape_product(layouter, table, (const int32_t *)table->parent->addresses,
                      table->parent->first->entries, shapes);
        return shapes->cost != UINT32_MAX;
    }
    if (table->is_product)
        return shape_first_products(layouter, table, shapes);
    struct sum_term terms[SUM_MOST_TERMS];
    struct sum address = table_address(layouter->lookups, table, &table->first->address, terms);
    *shapes = (struct shape){.count = table->first->entries, .words = table->words};
    for (uint32_t record = 0; record < shapes->count; record++)
        shapes->places[record] = (int32_t)table_evaluate(layouter->lookups, &address, record);
    return 1;
}

/* The load of the last record brings a whole vector. */
static uint32_t margin_of(const struct layouter *layouter, const struct table *table)
{
    return table->second ? layouter->lanes - table_record_words(table) : 0;
}

/* Of the tables that multiply this one's addresses; UINT32_MAX where one has no shape. */
static uint32_t cost_of_children(const struct layouter *layouter, const struct table *table,
                                 const struct shape *shape, uint32_t base)
{
    int32_t addresses[MOST_PRODUCT_RECORDS] = {0};
    for (uint32_t record = 0; record < shape->count; record++)
        addresses[record] = (int32_t)base + shape->places[record];
    uint64_t total = 0;
    array_each(child, &layouter->set->tables) {
        struct shape own = {0};
        if ((*child)->parent == table)
            shape_product(layouter, *child, addresses, shape->count, &own);
        total += own.cost;
    }
    return MIN(total, UINT32_MAX);
}

static const struct shape *place_low(const struct layouter *layouter, struct table *table,
                                     const struct shape *shapes, size_t count)
{
    struct workspace *workspace = &layouter->set->workspace;
    const struct shape *best = NULL;
    uint64_t least = UINT32_MAX;
    for (const struct shape *shape = shapes; shape < shapes + count; shape++) {
        uint64_t cost = UINT32_MAX;
        uint32_t base = 0;
        for (; base < MOST_PARENT_BASE && cost == UINT32_MAX; base++)
            if (workspace_is_free(workspace, base, shape->words, margin_of(layouter, table)))
                cost = cost_of_children(layouter, table, shape, base);
        if (cost + shape->cost < least) {
            least = cost + shape->cost;
            best = shape;
            table->base = base - 1;
        }
    }
    if (best)
        workspace_mark(workspace, (struct ir_region){IR_MEMORY, table->base, best->words},
                       WORD_CLAIMED);
    return best;
}

static bool has_child(const struct table_set *set, const struct table *table)
{
    array_each(other, &set->tables)
        if ((*other)->parent == table)
            return true;
    return false;
}

/* Gives a product, or the parent of one, its shape. A parent gets its place too. */
static bool shape_table(const struct layouter *layouter, struct table *table)
{
    struct shape shapes[MOST_SHAPES_TRIED + 1] = {0};
    size_t count = find_shapes(layouter, table, shapes);
    table->is_placed = has_child(layouter->set, table);
    const struct shape *shape =
        table->is_placed ? place_low(layouter, table, shapes, count) : shapes;
    if (!count || !shape)
        return false;
    table->words = shape->words;
    table->addresses = arena_array(layouter->arena, uint32_t, shape->count);
    for (uint32_t record = 0; record < shape->count; record++)
        table->addresses[record] = table->base + shape->places[record];
    for (int arm = 0; arm < 2; arm++) {
        table->factors[arm] = shape->factors[arm];
        table->addends[arm] = shape->addends[arm];
    }
    return true;
}

/* NULL once all have a place. */
static struct table *largest_unplaced(const struct table_set *set)
{
    struct table *largest = NULL;
    array_each(table, &set->tables)
        if (!(*table)->is_placed && (!largest || (*table)->words > largest->words))
            largest = *table;
    return largest;
}

/* Once the largest table has its place, the others leave `spare` words together. */
static bool place_largest_first(const struct layouter *layouter, uint32_t spare)
{
    struct workspace *workspace = &layouter->set->workspace;
    uint32_t reserved = 0, base = 0;
    for (struct table *table = largest_unplaced(layouter->set); table;
         table = largest_unplaced(layouter->set)) {
        if (!workspace_claim(workspace, table->words, margin_of(layouter, table), layouter->lanes,
                             &table->base))
            return false;
        table->is_placed = true;
        if (spare && workspace_claim(workspace, spare, 0, 1, &base))
            reserved = spare;
        spare = 0;
    }
    workspace_release(workspace, base, reserved);
    return true;
}

/* Links are staged in words that no table has, so some are left for that if they can be. */
static bool place_the_rest(const struct layouter *layouter)
{
    struct table_set *set = layouter->set;
    ARRAY(struct table *) rest = {0};
    uint32_t spare = 0;
    array_each(table, &set->tables) {
        spare = (*table)->link ? BUFFERS_FOR_LINKS * layouter->lanes : spare;
        if (!(*table)->is_placed)
            array_push(layouter->arena, &rest, *table);
    }
    uint8_t *before =
        spare ? arena_copy(layouter->arena, set->workspace.uses, set->workspace.words, 1) : NULL;
    bool fits = place_largest_first(layouter, spare);
    if (!fits && spare) {
        set->workspace.uses = before;
        array_each(table, &rest)
            (*table)->is_placed = false;
        fits = place_largest_first(layouter, 0);
    }
    array_each(table, &rest)
        for (uint32_t record = 0; (*table)->addresses && record < (*table)->first->entries;
             record++)
            (*table)->addresses[record] += (*table)->base;
    return fits;
}

static void mark_sources(struct layouter *layouter, const struct plan *plan,
                         const uint32_t *numbers, size_t count)
{
    uint8_t *marked =
        arena_array(layouter->arena, uint8_t, layouter->lookups->count); /* by shape */
    for (size_t i = 0; i < count; i++) {
        const struct lookup *lookup = &layouter->lookups->items[numbers[i]];
        enum workspace_use use =
            plan->choices[numbers[i]].method == LOOKUP_GATHER || lookup->node->version ? WORD_PINNED
                                                                                       : WORD_READ;
        if (!(marked[lookup->shape] & use))
            workspace_mark(&layouter->set->workspace, lookup->node->region, use);
        marked[lookup->shape] |= use;
    }
}

bool layout_tables(struct arena *arena, const struct lookups *lookups, const struct plan *plan,
                   const uint32_t *numbers, size_t count, const struct workspace *workspace,
                   uint32_t lanes, struct table_set *set)
{
    struct layouter layouter = {arena, lookups, set, lanes};
    set->workspace = *workspace;
    set->workspace.uses = arena_copy(arena, workspace->uses, workspace->words, 1);
    mark_sources(&layouter, plan, numbers, count);
    /* A product keeps its parent's distances. A parent comes before its children in the set. */
    for (size_t i = set->tables.count; i-- > 0;) {
        struct table *table = set->tables.items[i], *parent = table->parent;
        if (parent && parent->pitch < table->pitch) {
            parent->pitch = table->pitch;
            parent->words = parent->pitch * parent->first->entries;
        }
    }
    array_each(table, &set->tables)
        if (((*table)->is_product || has_child(set, *table)) && !shape_table(&layouter, *table))
            return false;
    return place_the_rest(&layouter);
}

/* The cost model: the slots that each lowering takes, and the trades that balance the engines.
 *
 * It only proposes. A plan is judged by scheduling it.
 */
#ifndef COMPILE_SCRATCHPAD_MODEL_MODEL_H
#define COMPILE_SCRATCHPAD_MODEL_MODEL_H

#include "compile/scratchpad/group/group.h"
#include "compile/scratchpad/machine/engines.h"
#include "compile/scratchpad/plan/layout.h"

/* A chain is lookups that each add a digit to the address of the last. A tiling covers it with
 * select trees, gathers, copied tables, and records, which take two lookups each. */
struct tiling {
    struct lookup_choice *choices; /* for each lookup of the chain */
    uint32_t plain;                /* the tiling with these methods, and no product or link */
};

/* Chains that are alike in all that the model sees. */
struct chain_class {
    uint32_t first, count; /* in model.heads */
    uint32_t length;
    ARRAY(struct tiling) tilings; /* the plainest first */
};

enum trade { DERIVE_CONSTANT, UNFUSE_PRODUCT, CONVERT_SELECT, STAGE_LINK, TRADE_COUNT };

/* While a class has this, the model takes it to be like the others that have a tiling. */
#define NO_TILING UINT32_MAX

/* The part of a plan that is searched for. The model works out the rest. */
struct strategy {
    uint32_t *tilings; /* for each chain, among its class's; or NO_TILING */
    bool free_addition;
    /* Engines idle at the start and the end to different degrees. A first program shows how long at
     * least. A bias then counts the work of the engines that select, or load, so many percent more.
     */
    uint32_t idle_cycles[MOST_ENGINE_SETS];
    int select_bias, load_bias;
    int corrections[TRADE_COUNT]; /* added to the number of times that the model makes each trade */
    uint32_t unstaged_moves, staged_moves, most_lane_uses; /* as in a plan */
    uint32_t overwritten_percent; /* of scratch: the most inputs that tables replace */
    uint32_t shuffle;             /* which addresses get spare selects */
};

enum slot_kind {
    SLOT_SCALAR,
    SLOT_VECTOR,
    SLOT_MULTIPLY_ADD,
    SLOT_SELECT,
    SLOT_VECTOR_SELECT,
    SLOT_LOAD,
    SLOT_STORE,
    SLOT_KIND_COUNT
};

enum { MOST_SELECTED_BITS = 3 };

/* A sum of digits, with one selected bit. */
struct address_cost {
    uint32_t products, selects;
    uint32_t bits;   /* that selects could take */
    bool is_shifted; /* each that they do not take has to be shifted down first */
};

struct demand {
    double work[MOST_ENGINE_SETS];
    int64_t selects[SELECT_PRICE_COUNT];          /* that could be arithmetic */
    int64_t addresses[2][MOST_SELECTED_BITS + 1]; /* by is_shifted: with at least this many bits */
    int64_t constants, products;
    int64_t links;       /* that could be staged */
    int64_t entry_loads; /* for tables and select trees, if none shared a load */
    int64_t scratch;     /* words held for most of the run */
    int64_t overwritten; /* inputs that tables replace, which may all have to wait in scratch */
};

/* What becomes of a lookup's entry, once all that can be has been moved onto it. */
struct entry_use {
    uint8_t operations; /* on the entry alone */
    bool goes_by_lane;  /* its user can take scattered lanes */
};

struct model {
    const struct pass_context *context;
    const struct engines *engines;
    struct lookups lookups;
    struct entry_use *entry_uses; /* by lookup number */
    ARRAY(struct chain_class) classes;
    ARRAY(uint32_t) heads; /* the first lookup of each chain, class by class */
    bool has_choices;      /* some class has more than one tiling */
    const struct workspace *workspace;
    uint32_t source_words, free_words; /* that lookups reach; that a table could ever borrow */
    double work_of[SLOT_KIND_COUNT][MOST_ENGINE_SETS];
    struct demand rest; /* of all that is not a lookup */
    struct strategy plainest;
};

/* Fails where even the plainest plan cannot be lowered for this machine. */
bool model_create(struct model *model, struct arena *arena, const struct pass_context *context,
                  const struct engines *engines, const struct ir *ir, makespan_error *error);

/* ---- costs.c */

void model_add(const struct model *model, struct demand *demand, enum slot_kind kind, double count);

/* Gives one chain's lookups their choices. */
void model_tile(const struct model *model, const struct chain_class *chains, uint32_t chain,
                uint32_t tiling, struct plan *plan);

/* Of a lookup's address, or of the index that follows it. */
struct address_cost model_address_cost(const struct model *model, const struct plan *plan,
                                       uint32_t number, bool of_index);

/* What the strategy's lookups need. Only with `places` does it lay their tables out, which takes
 * far longer. False where they do not fit. */
bool model_lookup_demand(const struct model *model, struct arena *arena,
                         const struct strategy *strategy, bool places, struct demand *demand);

/* ---- balance.c */

/* The cycles that the engines need once they are balanced, or INFINITY for a strategy that cannot
 * work. At `limit` or above, the figure may be too low. */
double model_estimate(const struct model *model, const struct strategy *strategy, double limit);

/* The strategy's choices, with the trades that balance the engines. False where it cannot work. */
bool model_plan(const struct model *model, struct arena *arena, const struct strategy *strategy,
                struct plan *plan);

/* ---- tilings.c */

/* Groups the lookups in chains and classes, with room for each class's plainest tiling. */
void model_find_chains(struct model *model, struct arena *arena);
/* Adds every other tiling that is worth costing. */
void model_list_tilings(struct model *model, struct arena *arena);

#endif

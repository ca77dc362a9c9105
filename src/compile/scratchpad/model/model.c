/* Sets the model up for one graph. What the kernel needs apart from its lookups is not modelled: it
 * is measured, by lowering the plainest plan and taking away what the model says of its lookups. */
#include "compile/scratchpad/model/model.h"

#include "compile/scratchpad/machine/code.h"

/* A constant table this small is never worth workspace. */
enum { MOST_ENTRIES_ALWAYS_SELECTED = 4 };

static void weigh_slots(struct model *model)
{
    static const uint8_t opcodes[SLOT_KIND_COUNT] = {
        VLIW_ADD,           VLIW_VECTOR_ADD, VLIW_MULTIPLY_ADD, VLIW_SELECT,
        VLIW_VECTOR_SELECT, VLIW_LOAD,       VLIW_STORE};
    const struct engines *engines = model->engines;
    uint32_t lanes = engines->machine->lanes;
    for (size_t set = 0; set < engines->set_count; set++) {
        for (int kind = 0; kind < SLOT_KIND_COUNT; kind++)
            model->work_of[kind][set] =
                engines_work(&engines->sets[set], engines->ways[opcodes[kind]], lanes);
        if (!engines->ways[VLIW_VECTOR_ADD].whole)
            model->work_of[SLOT_VECTOR][set] = lanes * model->work_of[SLOT_SCALAR][set];
        if (!engines->ways[VLIW_VECTOR_SELECT].whole)
            model->work_of[SLOT_VECTOR_SELECT][set] = lanes * model->work_of[SLOT_SELECT][set];
        if (!engines->ways[VLIW_MULTIPLY_ADD].whole ||
            !pass_enabled(model->context, PASS_MULTIPLY_ADD))
            model->work_of[SLOT_MULTIPLY_ADD][set] = 2 * model->work_of[SLOT_VECTOR][set];
    }
}

static bool is_product(const struct ir *ir, ir_ref ref)
{
    return ir_at(ir, ref)->opcode == IR_MULTIPLY;
}

static void find_entry_uses(struct model *model, struct arena *arena)
{
    model->entry_uses = arena_array(arena, struct entry_use, model->lookups.count);
    if (model->lookups.count == 1)
        return;
    struct ir *absorbed = plan_absorb(model->context, model->lookups.ir, NULL);
    const struct ir *ir = absorbed ? absorbed : model->lookups.ir;
    struct arena *scratch = arena_create();
    struct lookups lookups = lookups_analyse(scratch, model->context, ir, model->lookups.count);
    for (ir_ref ref = 1; ref < ir->nodes.count; ref++) {
        const struct ir_node *node = ir_at(ir, ref);
        if (!lookups.uses[ref] || !ir_is_binary(node->opcode))
            continue;
        bool is_fused = node->opcode == IR_ADD &&
                        (is_product(ir, node->operands[0]) || is_product(ir, node->operands[1]));
        uint32_t own = ir_at(ir, lookups.loads[ref])->tag;
        model->entry_uses[own].operations += ref <= lookups.items[own].result && !is_fused;
        for (int side = 0; side < 2; side++) {
            ir_ref operand = node->operands[side];
            uint32_t number = ir_at(ir, lookups.loads[operand])->tag;
            if (number && operand == lookups.items[number].result)
                model->entry_uses[number].goes_by_lane = lookups.uses[operand] == 1 && !is_fused;
        }
    }
    arena_destroy(scratch);
    ir_destroy(absorbed);
}

static void measure_workspace(struct model *model, struct arena *arena)
{
    const struct lookups *lookups = &model->lookups;
    const bool *is_output = model->context->is_output;
    model->workspace = workspace_analyse(arena, lookups->ir, lookups->uses, is_output);
    struct workspace sources = {model->workspace->words,
                                arena_array(arena, uint8_t, model->workspace->words)};
    for (uint32_t number = 1; number < lookups->count; number++)
        if (lookups->items[number].shape == number)
            workspace_mark(&sources, lookups->items[number].node->region, WORD_READ);
    for (uint32_t word = 0; word < sources.words; word++) {
        model->source_words += sources.uses[word] != 0;
        model->free_words += !(model->workspace->uses[word] & WORD_PINNED);
    }
}

/* A constant table is not in memory, so it has to be copied there or else selected from. */
static void tile_plainly(struct model *model, bool copies_constants)
{
    array_each(chains, &model->classes) {
        const struct lookup *lookup = &model->lookups.items[model->heads.items[chains->first]];
        for (uint32_t at = 0; at < chains->length;
             at++, lookup = &model->lookups.items[lookup->next])
            if (lookup->node->region.space != IR_MEMORY)
                chains->tilings.items[0].choices[at].method =
                    copies_constants && lookup->entries > MOST_ENTRIES_ALWAYS_SELECTED
                        ? LOOKUP_TABLE
                        : LOOKUP_SELECTS;
    }
}

static bool measure_code(struct model *model, const struct ir *ir, makespan_error *error)
{
    const struct engines *engines = model->engines;
    struct code *code = code_select(model->context, ir, &(struct plan){0});
    bool possible = true;
    array_each(operation, &code->operations) {
        if (possible && !engines->ways[operation->opcode].whole) {
            possible = fail_at(error, ir->origins.items[operation->origin],
                               "the machine '%s' has no operation '%s'", engines->machine->name,
                               vliw_operations[operation->opcode].name);
            error_hint(error, "add it to one of the machine's engines");
        }
        struct ways ways =
            engines->ways[operation->opcode == VLIW_CONST ? VLIW_LOAD : operation->opcode];
        for (size_t set = 0; set < engines->set_count; set++)
            model->rest.work[set] +=
                engines_work(&engines->sets[set], ways, __builtin_popcount(operation->live_lanes));
        model->rest.constants += operation->opcode == VLIW_CONST;
        model->rest.products += operation->opcode == VLIW_MULTIPLY_ADD;
    }
    code_destroy(code);
    group_count_selects(ir, model->rest.selects);
    return possible;
}

static void take_away(struct demand *whole, const struct demand *part)
{
    for (size_t set = 0; set < MOST_ENGINE_SETS; set++)
        whole->work[set] -= part->work[set];
    for (size_t price = 0; price < SELECT_PRICE_COUNT; price++)
        whole->selects[price] -= part->selects[price];
    whole->constants -= part->constants;
    whole->products -= part->products;
}

/* NULL where there is no room for the tables, or they would make too many selects. */
static struct ir *lower_plainly(struct model *model, struct arena *arena, struct demand *lookups)
{
    struct plan plan = {arena_array(arena, struct lookup_choice, model->lookups.count),
                        model->lookups.count};
    if (!model_lookup_demand(model, arena, &model->plainest, true, lookups))
        return NULL;
    int64_t selects = 0;
    for (size_t price = 0; price < SELECT_PRICE_COUNT; price++)
        selects += lookups->selects[price];
    array_each(chains, &model->classes)
        for (uint32_t chain = chains->first; chain < chains->first + chains->count; chain++)
            model_tile(model, chains, chain, 0, &plan);
    return selects > IR_MOST_NODES ? NULL : plan_lower(model->context, model->lookups.ir, &plan);
}

static bool measure_rest(struct model *model, struct arena *arena, makespan_error *error)
{
    struct demand lookups;
    tile_plainly(model, true);
    struct ir *lowered = lower_plainly(model, arena, &lookups);
    if (!lowered) {
        tile_plainly(model, false);
        lowered = lower_plainly(model, arena, &lookups);
    }
    if (!lowered) {
        error_set(error, MAKESPAN_BAD_INPUT, NOWHERE,
                  "the kernel's constant tables do not fit in its memory");
        error_hint(error,
                   "add an array that is not an output, as workspace, or make the tables inputs");
        return false;
    }
    bool possible = measure_code(model, lowered, error);
    take_away(&model->rest, &lookups);
    ir_destroy(lowered);
    return possible;
}

bool model_create(struct model *model, struct arena *arena, const struct pass_context *context,
                  const struct engines *engines, const struct ir *ir, makespan_error *error)
{
    *model = (struct model){context, engines, lookups_analyse(arena, context, ir, 0)};
    weigh_slots(model);
    measure_workspace(model, arena);
    find_entry_uses(model, arena);
    model_find_chains(model, arena);
    model->plainest = (struct strategy){arena_array(arena, uint32_t, model->heads.count),
                                        .overwritten_percent = UINT32_MAX};
    if (!measure_rest(model, arena, error))
        return false;
    model_list_tilings(model, arena);
    return true;
}

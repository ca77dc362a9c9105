/* Finds a place for each local array that is indexed by data.
 *
 * Scratch has no computed addresses. So a small array becomes selects over its elements, which
 * also vectorise. A large one borrows words of memory: their values wait in scratch and are put
 * back after its last access, unless nothing needs them. With no such words it too becomes selects.
 */
#include "compile/ir/rebuild.h"
#include "compile/scratchpad/pass/workspace.h"
#include "compile/scratchpad/scalar/scalar.h"

enum { MOST_WORDS_AS_SELECTS = 16 };

struct local {
    ir_ref last_access;
    int64_t selects; /* that all its accesses would take */
    bool opened, in_memory;
    uint32_t base;
    ir_ref *words; /* in memory: what the borrowed words held; else: the elements */
};

struct placer {
    struct rebuild rebuild;
    struct workspace *workspace;
    struct local *locals; /* by space */
    int64_t selects;      /* for all the arrays that have no place in memory */
};

static bool is_local_access(const struct ir *ir, const struct ir_node *node)
{
    return ir_is_access(node) && node->region.space != IR_MEMORY &&
           !ir->spaces.items[node->region.space].constants;
}

bool scalar_has_locals(const struct ir *ir)
{
    array_each(node, &ir->nodes)
        if (is_local_access(ir, node))
            return true;
    return false;
}

int64_t scalar_selects_for_locals(const struct ir *ir)
{
    const struct ir_space *spaces = ir->spaces.items;
    int64_t selects = 0;
    array_each(node, &ir->nodes)
        if (is_local_access(ir, node) && spaces[node->region.space].words > spaces[IR_MEMORY].words)
            selects += node->region.count - 1;
    return selects;
}

static void open_local(struct placer *placer, struct local *local, uint32_t words)
{
    struct ir *to = placer->rebuild.to;
    local->opened = true;
    local->words = arena_array(placer->rebuild.arena, ir_ref, words);
    local->in_memory = words > MOST_WORDS_AS_SELECTS &&
                       workspace_claim(placer->workspace, words, 0, 1, &local->base);
    placer->selects += local->in_memory ? 0 : local->selects;
    for (uint32_t i = 0; i < words; i++) {
        local->words[i] = ir_constant(to, 0);
        if (local->in_memory) {
            local->words[i] = ir_load_word(to, IR_MEMORY, local->base + i);
            ir_store_word(to, IR_MEMORY, local->base + i, ir_constant(to, 0));
        }
    }
}

static void close_local(struct placer *placer, const struct local *local, uint32_t words)
{
    if (!local->in_memory)
        return;
    for (uint32_t i = 0; i < words; i++)
        ir_store_word(placer->rebuild.to, IR_MEMORY, local->base + i, local->words[i]);
    workspace_release(placer->workspace, local->base, words);
}

static ir_ref access_memory(struct ir *to, const struct local *local, const struct ir_node *node)
{
    struct ir_region region = {IR_MEMORY, local->base + node->region.first, node->region.count};
    ir_ref address = ir_with_constant(to, IR_ADD, node->operands[0], local->base);
    if (node->opcode == IR_LOAD)
        return ir_load(to, region, address, IR_NONE);
    ir_store(to, region, address, node->operands[1], IR_NONE);
    return IR_NONE;
}

/* The one of `count` elements that the low bits of `index` name. */
static ir_ref choose(struct ir *to, const ir_ref *elements, uint32_t count, ir_ref index)
{
    if (count == 1)
        return elements[0];
    uint32_t half = power_of_two_below(count);
    ir_ref lower = choose(to, elements, half, index);
    ir_ref upper = choose(to, elements + half, count - half, index);
    return ir_select(to, ir_with_constant(to, IR_AND, index, half), upper, lower);
}

static ir_ref access_elements(struct ir *to, const struct local *local, const struct ir_node *node)
{
    ir_ref *elements = local->words + node->region.first;
    ir_ref index = ir_with_constant(to, IR_SUBTRACT, node->operands[0], node->region.first);
    if (node->opcode == IR_LOAD)
        return choose(to, elements, node->region.count, index);
    for (uint32_t i = 0; i < node->region.count; i++)
        elements[i] =
            ir_select(to, ir_with_constant(to, IR_EQUAL, index, i), node->operands[1], elements[i]);
    return IR_NONE;
}

static ir_ref access_local(struct placer *placer, ir_ref ref)
{
    struct ir_node node = rebuild_mapped(&placer->rebuild, ref);
    struct ir *to = placer->rebuild.to;
    struct local *local = &placer->locals[node.region.space];
    uint32_t words = to->spaces.items[node.region.space].words;
    if (!local->opened)
        open_local(placer, local, words);
    ir_ref value =
        local->in_memory ? access_memory(to, local, &node) : access_elements(to, local, &node);
    if (ref == local->last_access)
        close_local(placer, local, words);
    return value;
}

/* Initial values are read first, so that none is read from a word that is on loan. */
static void read_inputs(struct rebuild *rebuild)
{
    rebuild_each(ref, rebuild) {
        const struct ir_node *node = ir_at(rebuild->from, ref);
        if (node->opcode == IR_LOAD && node->region.space == IR_MEMORY && node->version == 0 &&
            !ir_is_lookup(rebuild->from, node))
            rebuild->images[ref] = ir_load_word(rebuild->to, IR_MEMORY, node->region.first);
    }
}

static struct ir *refuse(struct rebuild *rebuild, const struct ir_node *access,
                         makespan_error *error)
{
    const struct ir *ir = rebuild->from;
    const char *words = text_count(rebuild->arena, ir->spaces.items[access->region.space].words);
    error_set(error, MAKESPAN_BAD_INPUT, ir->origins.items[access->origin],
              "an array that data indexes has no room in memory for its %s words, and would take "
              "more than %s selects",
              words, text_count(rebuild->arena, IR_MOST_NODES));
    error_hint(error, "make it a member of the kernel's struct, and name the others in --outputs");
    ir_destroy(rebuild_finish(rebuild));
    return NULL;
}

struct ir *scalar_place_locals(const struct pass_context *context, const struct ir *ir,
                               makespan_error *error)
{
    struct placer placer = {rebuild_start(ir)};
    struct rebuild *rebuild = &placer.rebuild;
    placer.locals = arena_array(rebuild->arena, struct local, ir->spaces.count);
    rebuild_each(ref, rebuild) {
        const struct ir_node *node = ir_at(ir, ref);
        if (is_local_access(ir, node)) {
            placer.locals[node->region.space].last_access = ref;
            placer.locals[node->region.space].selects += node->region.count - 1;
        }
    }
    placer.workspace = workspace_analyse(rebuild->arena, ir, rebuild->uses, context->is_output);
    workspace_pin_lookups(placer.workspace, ir, rebuild->uses);
    read_inputs(rebuild);
    rebuild_each(ref, rebuild) {
        const struct ir_node *node = ir_at(ir, ref);
        if (rebuild->images[ref])
            continue;
        if (is_local_access(ir, node))
            rebuild->images[ref] = access_local(&placer, ref);
        else if (ir_is_access(node))
            rebuild->images[ref] = rebuild_access(rebuild, ref);
        else
            rebuild->images[ref] = rebuild_copy(rebuild, ref);
        if (placer.selects > IR_MOST_NODES)
            return refuse(rebuild, node, error);
    }
    ir_flush(rebuild->to);
    return rebuild_finish(rebuild);
}

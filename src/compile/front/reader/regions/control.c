/* If-conversion. With its inner loops taken as single nodes, a loop's body has no cycle, and each
 * node is lowered in turn under a guard.
 *
 * A guard and a phi are both decision diagrams over the branches since the node's immediate
 * dominator. So a node that follows an `if` has the very guard of the one before it, and nested
 * branches become selects that nest in the same way.
 */
#include "compile/front/reader/regions/flow.h"
#include "compile/front/reader/regions/lowering.h"

/* A node leaves by the first of its edges whose condition is 1, or else by the last. */
struct edge {
    const struct flow_block *target;
    struct expr *condition;
    struct expr **values; /* that the target's phis take */
};

typedef ARRAY(struct edge) edge_list;

struct node {
    bool is_reached;
    uint32_t dominator;
    struct expr *guard, *decided;
    edge_list edges;
};

/* The last node stands for the header's next trip, or for the function's return. */
struct level {
    struct lowering *lowering;
    const struct flow *flow;
    const struct flow_block *header;
    struct node *nodes;
    uint32_t last;
};

struct phi_type {
    uint8_t bits;
    bool is_signed, is_pointer;
};

typedef ARRAY(struct phi_type) phi_types;

enum { OUTSIDE = INT32_MAX };
/* What `decide` is asked, if not for a phi's value. The second takes it that the loop is left. */
enum { IS_TAKEN = -1, IS_THE_EXIT = -2 };

#define each_phi(phi, block)                                                               \
    for (LLVMValueRef phi = LLVMGetFirstInstruction((block)->source); LLVMIsAPHINode(phi); \
         (phi) = LLVMGetNextInstruction(phi))

static uint32_t position_of(const struct level *level, const struct flow_block *block)
{
    return block == level->header         ? level->last
           : block->loop == level->header ? block->position
                                          : OUTSIDE;
}

/* NULL is a value that does not matter. */
static struct expr *choose(struct expr *condition, struct expr *yes, struct expr *no)
{
    return yes && no ? build_select(condition, yes, no) : yes ? yes : no;
}

/* What arrives at `target`, given that the node `from` runs. */
static struct expr *decide(struct level *level, uint32_t from, const struct flow_block *target,
                           int question)
{
    struct routine *routine = level->lowering->routine;
    uint32_t end = position_of(level, target) == OUTSIDE ? level->last : position_of(level, target);
    struct expr *missed = question < 0 ? build_constant(routine, 0) : NULL;
    for (struct node *node = level->nodes + end; node-- > level->nodes + from;) {
        node->decided = node->edges.count ? NULL : missed;
        for (size_t i = node->edges.count; i-- > 0;) {
            const struct edge *edge = &node->edges.items[i];
            uint32_t next = position_of(level, edge->target);
            struct expr *value = next < end ? level->nodes[next].decided : missed;
            if (edge->target == target)
                value = question < 0 ? build_constant(routine, 1) : edge->values[question];
            else if (next == level->last && question == IS_THE_EXIT)
                value = NULL;
            node->decided = choose(edge->condition, value, node->decided);
        }
    }
    return level->nodes[from].decided ? level->nodes[from].decided : build_constant(routine, 0);
}

static void add_edge(struct level *level, uint32_t from, struct edge edge)
{
    edge_list *edges = &level->nodes[from].edges;
    if (is_number(edge.condition, 0) || (edges->count && is_number(array_last(edges).condition, 1)))
        return;
    array_push(level->lowering->routine->arena, edges, edge);
    if (position_of(level, edge.target) == OUTSIDE)
        return;
    struct node *target = &level->nodes[position_of(level, edge.target)];
    for (uint32_t other = target->dominator; target->is_reached && other != from;) {
        if (other > from)
            other = level->nodes[other].dominator;
        else
            from = level->nodes[from].dominator;
    }
    target->dominator = from;
    target->is_reached = true;
}

/* ---- Phis */

/* Whether a value is only ever 0 or 1. Those in `seen` are taken to be. */
static bool is_zero_or_one(struct map *seen, LLVMValueRef value)
{
    if (map_get(seen, key_of(value)) != MAP_ABSENT || LLVMIsUndef(value))
        return true;
    if (LLVMIsAConstantInt(value))
        return LLVMConstIntGetZExtValue(value) <= 1;
    if (LLVMIsAZExtInst(value))
        return LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetOperand(value, 0))) == 1;
    map_put(seen, key_of(value), 0);
    bool holds = LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
    for (int i = LLVMIsASelectInst(value) != NULL; holds && i < LLVMGetNumOperands(value); i++)
        holds = is_zero_or_one(seen, LLVMGetOperand(value, i));
    return holds;
}

/* clang keeps a `bool` in a byte. As one bit it needs no casts, which would hide a reduction. */
static struct phi_type type_of_phi(struct arena *arena, LLVMValueRef phi,
                                   const struct scalar *scalar)
{
    if (scalar->is_pointer)
        return (struct phi_type){ADDRESS_BITS, .is_pointer = true};
    if (scalar->bits == 1 || (scalar->bits == BYTE && is_zero_or_one(&(struct map){arena}, phi)))
        return (struct phi_type){1};
    return (struct phi_type){scalar->bits, is_used_as_signed(phi)};
}

static phi_types types_of_phis(struct lowering *lowering, const struct flow_block *block)
{
    struct arena *arena = lowering->routine->arena;
    phi_types types = {0};
    each_phi(phi, block)
    {
        struct scalars scalars = scalars_within(lowering, phi);
        array_each(scalar, &scalars.list)
            array_push(arena, &types, type_of_phi(arena, phi, scalar));
    }
    return types;
}

static void define_phis(struct lowering *lowering, const struct flow_block *block,
                        struct expr **values)
{
    each_phi(phi, block)
    {
        define_values(lowering, phi, values);
        values += scalars_within(lowering, phi).list.count;
    }
}

static struct expr **values_for_phis(struct lowering *lowering, const struct flow_block *from,
                                     const struct flow_block *target)
{
    ARRAY(struct expr *) values = {0};
    each_phi(phi, target)
    {
        LLVMValueRef incoming = incoming_value(phi, from->source);
        struct expr **parts = values_of(lowering, incoming);
        for (size_t i = 0, count = scalars_within(lowering, phi).list.count; i < count; i++)
            array_push(lowering->routine->arena, &values, LLVMIsUndef(incoming) ? NULL : parts[i]);
    }
    return values.items;
}

static struct expr **decide_phis(struct level *level, uint32_t from,
                                 const struct flow_block *target)
{
    size_t count = 0;
    each_phi(phi, target) count += scalars_within(level->lowering, phi).list.count;
    struct expr **values = arena_array(level->lowering->routine->arena, struct expr *, count + 1);
    for (size_t i = 0; i < count; i++)
        values[i] = decide(level, from, target, (int)i);
    return values;
}

/* ---- Blocks */

static void move_to(struct lowering *lowering, LLVMValueRef source)
{
    struct place place = place_of(lowering->module, source);
    if (place.line)
        lowering->routine->place = place;
}

static void lower_terminator(struct level *level, uint32_t position, LLVMValueRef last)
{
    struct lowering *lowering = level->lowering;
    const struct flow_block *block = level->header->members.items[position];
    struct expr *always = build_constant(lowering->routine, 1);
    if (LLVMIsAReturnInst(last)) {
        struct expr **values =
            LLVMGetNumOperands(last) ? values_of(lowering, LLVMGetOperand(last, 0)) : NULL;
        add_edge(level, position, (struct edge){level->header, always, values});
        return;
    }
    if (!LLVMIsABranchInst(last) && !LLVMIsAUnreachableInst(last)) {
        refuse_here(lowering, "a computed goto cannot be compiled", "use a switch");
        return;
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
        const struct flow_block *target = flow_block_of(level->flow, LLVMGetSuccessor(last, i));
        struct expr *truth =
            LLVMIsConditional(last) ? *values_of(lowering, LLVMGetCondition(last)) : always;
        if (target->is_dead)
            assume(lowering, i ? truth : build_not(truth));
        else
            add_edge(level, position,
                     (struct edge){target, i ? always : truth,
                                   values_for_phis(lowering, block, target)});
    }
}

static void lower_block(struct level *level, uint32_t position)
{
    struct lowering *lowering = level->lowering;
    lowering->guard = level->nodes[position].guard;
    each_instruction(source, level->header->members.items[position]->source) {
        if (LLVMIsAPHINode(source) || LLVMIsADbgInfoIntrinsic(source))
            continue;
        move_to(lowering, source);
        if (!LLVMGetNextInstruction(source))
            lower_terminator(level, position, source);
        else
            lower_instruction(lowering, source);
        if (lowering->is_refused)
            return;
    }
}

/* ---- Loops */

/* A value that is to outlast a loop, in a variable of that type. */
struct output {
    struct expr **value;
    struct phi_type type;
};

typedef ARRAY(struct output) output_list;

static struct expr *held(struct expr *value, struct phi_type type)
{
    return type.is_pointer ? value : as_llvm_holds(value, type.bits);
}

static void close_with_outputs(struct region *loop, struct expr *repeats, output_list outputs)
{
    struct routine *routine = loop->routine;
    size_t first = loop->carried.count;
    array_each(output, &outputs) {
        struct expr *value = *output->value;
        struct expr *inner = value->kind == EXPR_WRAP ? value->operands[0] : value;
        struct phi_type *type = &output->type;
        if (!varies_in(value, loop))
            continue;
        if (inner->kind == EXPR_CARRIED && inner->bits == type->bits)
            type->is_signed = inner->is_signed;
        add_carried(loop, build_constant(routine, 0), type->bits, type->is_signed, 1);
        array_last(&loop->carried).next = build_wrap(value, type->bits, type->is_signed);
    }
    close_loop(loop, repeats);
    array_each(output, &outputs)
        if (varies_in(*output->value, loop))
            *output->value = held(loop->carried.items[first++].result, output->type);
}

static edge_list find_exits(struct level *level, output_list *outputs)
{
    struct routine *routine = level->lowering->routine;
    struct map seen = {routine->arena};
    edge_list exits = {0};
    for (struct node *node = level->nodes; node < level->nodes + level->last; node++) {
        array_each(edge, &node->edges) {
            if (position_of(level, edge->target) != OUTSIDE ||
                map_get(&seen, key_of(edge->target)) != MAP_ABSENT)
                continue;
            map_put(&seen, key_of(edge->target), 0);
            array_push(routine->arena, &exits, (struct edge){edge->target});
        }
    }
    array_each(exit, &exits) {
        exit->condition = exit == &array_last(&exits) ? build_constant(routine, 1)
                                                      : decide(level, 0, exit->target, IS_THE_EXIT);
        array_push(routine->arena, outputs, (struct output){&exit->condition, {1}});
        exit->values = decide_phis(level, 0, exit->target);
        phi_types types = types_of_phis(level->lowering, exit->target);
        for (size_t i = 0; i < types.count; i++)
            array_push(routine->arena, outputs, (struct output){&exit->values[i], types.items[i]});
    }
    return exits;
}

static struct level lower_level(struct lowering *lowering, const struct flow *flow,
                                const struct flow_block *header);

static void lower_loop(struct level *outer, uint32_t position, struct expr **initials)
{
    struct lowering *lowering = outer->lowering;
    struct routine *routine = lowering->routine;
    const struct flow_block *header = outer->header->members.items[position];
    struct expr *guard = outer->nodes[position].guard;
    move_to(lowering, LLVMGetBasicBlockTerminator(header->source));
    move_to(lowering, LLVMGetBasicBlockTerminator(header->latch));
    struct region *around = is_number(guard, 1) ? NULL : open_loop(routine, guard);
    struct region *loop = open_loop(routine, NULL);

    phi_types types = types_of_phis(lowering, header);
    struct expr **starts = arena_array(routine->arena, struct expr *, types.count + 1);
    for (size_t i = 0; i < types.count; i++) {
        struct phi_type type = types.items[i];
        struct expr *initial = build_wrap(initials[i], type.bits, type.is_signed);
        starts[i] = held(add_carried(loop, initial, type.bits, type.is_signed, 1), type);
    }
    define_phis(lowering, header, starts);

    struct level level = lower_level(lowering, outer->flow, header);
    const struct node *again = &level.nodes[level.last];
    struct expr **nexts = decide_phis(&level, again->dominator, header);
    for (size_t i = 0; i < types.count; i++)
        loop->carried.items[i].next =
            build_wrap(nexts[i], types.items[i].bits, types.items[i].is_signed);

    output_list outputs = {0};
    edge_list exits = find_exits(&level, &outputs);
    close_with_outputs(loop, again->guard, outputs);
    if (around)
        close_with_outputs(around, NULL, outputs);
    array_each(exit, &exits)
        add_edge(outer, position, *exit);
}

static struct level lower_level(struct lowering *lowering, const struct flow *flow,
                                const struct flow_block *header)
{
    struct routine *routine = lowering->routine;
    uint32_t last = header->members.count;
    struct level level = {lowering, flow, header,
                          arena_array(routine->arena, struct node, last + 1), last};
    level.nodes[0].guard = build_constant(routine, 1);
    lower_block(&level, 0);
    for (uint32_t position = 1; position <= last; position++) {
        struct node *node = &level.nodes[position];
        const struct flow_block *block = header->members.items[position % last];
        node->guard = node->is_reached && !lowering->is_refused
                          ? build(EXPR_AND, level.nodes[node->dominator].guard,
                                  decide(&level, node->dominator, block, IS_TAKEN))
                          : build_constant(routine, 0);
        if (position == last || is_number(node->guard, 0))
            continue;
        struct expr **values = decide_phis(&level, node->dominator, block);
        if (block->latch) {
            lower_loop(&level, position, values);
        } else {
            define_phis(lowering, block, values);
            lower_block(&level, position);
        }
    }
    return level;
}

struct expr *lower_body(struct lowering *lowering, LLVMValueRef function)
{
    struct flow flow = find_flow(lowering->routine->arena, function);
    if (flow.blocks->is_dead)
        return refuse_here(lowering, "no input is valid: an assertion fails on every one",
                           "check the assertions, and the values given with --arg");
    struct level level = lower_level(lowering, &flow, flow.blocks);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    return LLVMGetTypeKind(result) == LLVMVoidTypeKind
               ? NULL
               : decide(&level, level.nodes[level.last].dominator, flow.blocks, 0);
}

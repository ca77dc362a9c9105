/* Planning a block's native code, and writing what surrounds each model's part of it. */
#include "profile/model/native.h"

#include "profile/model/vertex.h"

/* More than is written for a step, and for all that surrounds the steps. */
enum { MOST_INSTRUCTIONS_FOR_STEP = 150, MOST_OTHER_INSTRUCTIONS = 500 };

void profile_native_start(struct native *native, struct execution_graph *graph, struct sweep *sweep,
                          struct record *record)
{
    *native = (struct native){
        .other_vertex = lengthened(NO_REACH, OTHER_CYCLES),
        .hit_vertex = lengthened(NO_REACH, HIT_CYCLES),
        .memory_vertex = lengthened(ONE_DEEPER, MEMORY_CYCLES),
        .one_load = {0, 1},
        .chain_mask = {0, CHAIN_MASK},
    };
    profile_recent_start(&native->recent, graph, sweep, record);
    if (!record->settings.interprets)
        profile_assembler_start(&native->assembler);
}

/* ---- The plan */

static bool pair_accesses(step_plan *plan, const struct core *core)
{
    const struct access *access = core->accesses;
    array_each(planned, plan) {
        const struct step *step = planned->step;
        if (step->kind != OPERATION_LOAD && step->kind != OPERATION_STORE)
            continue;
        if (access->instruction != step->instruction ||
            access->is_store != (step->kind == OPERATION_STORE))
            return false;
        planned->access_offset = (size_t)((const char *)access - (const char *)core);
        planned->access = access++;
    }
    return access->instruction == NO_INSTRUCTION;
}

static void find_uses(step_plan *plan)
{
    enum { UNSEEN, READ, OVERWRITTEN };
    uint8_t next_uses[SLOT_COUNT] = {UNSEEN};
    bool is_followed = false;
    for (size_t i = plan->count; i-- > 0;) {
        struct planned_step *planned = &plan->items[i];
        planned->has_successor = is_followed;
        for (unsigned k = 0; k < STEP_TARGETS; k++) {
            uint16_t slot = planned->step->targets[k] / SLOT_SCALE;
            planned->has_successor |= next_uses[slot] == READ;
            planned->keeps[k] =
                next_uses[slot] == UNSEEN ? slot_is_lasting(slot) : next_uses[slot] == READ;
            next_uses[slot] = OVERWRITTEN;
        }
        for (unsigned k = 0; k < STEP_SOURCES; k++)
            next_uses[planned->step->sources[k] / SLOT_SCALE] = READ;
        is_followed = planned->step->follows_last;
    }
}

/* ---- The code. It is a block_measurer, whose arguments stay in place until the tests are over. */

#define IN_LAYOUT(base, member)                                                                   \
    in_memory(base, offsetof(struct core, registers[0].layout) + offsetof(struct layout, member), \
              sizeof((struct layout *)0)->member)

static argument cuts_place(argument core, unsigned number)
{
    argument place = IN_LAYOUT(core, cuts[0]);
    place.mem.displacement += (int64_t)(number * sizeof(uint32_t));
    return place;
}

/* As version_fits. */
static void write_layout_test(struct assembler *code, const struct partial_layout *needs)
{
    if (!needs->registers)
        return;
    EMIT(code, MOV, REGISTER(RAX), constant((int64_t)needs->registers));
    EMIT(code, AND, REGISTER(RAX), IN_LAYOUT(REGISTER(RDI), divided));
    if (needs->divided) {
        EMIT(code, MOV, REGISTER(RCX), constant((int64_t)needs->divided));
        EMIT(code, CMP, REGISTER(RAX), REGISTER(RCX));
    }
    EMIT(code, JNZ, other_stream(code));
    for (const struct division *need = needs->first; need < needs->end; need++) {
        EMIT(code, CMP, cuts_place(REGISTER(RDI), need->number), constant((int32_t)need->cuts));
        EMIT(code, JNZ, other_stream(code));
    }
}

static void write_layout_change(struct assembler *code, const struct partial_layout *leaves)
{
    if (leaves->registers & ~leaves->divided) {
        EMIT(code, MOV, REGISTER(RAX), constant((int64_t)~leaves->registers));
        EMIT(code, AND, IN_LAYOUT(CORE, divided), REGISTER(RAX));
    }
    if (leaves->divided) {
        EMIT(code, MOV, REGISTER(RAX), constant((int64_t)leaves->divided));
        EMIT(code, OR, IN_LAYOUT(CORE, divided), REGISTER(RAX));
    }
    for (const struct division *left = leaves->first; left < leaves->end; left++)
        EMIT(code, MOV, cuts_place(CORE, left->number), constant((int32_t)left->cuts));
}

static void write_access_tests(struct assembler *code, const step_plan *plan)
{
    size_t last_offset = offsetof(struct core, noted);
    bool can_vary = false; /* sole accesses can only be missing, which their number shows */
    array_each(planned, plan) {
        last_offset = planned->access ? planned->access_offset : last_offset;
        can_vary |= planned->access && !planned->step->site->sole_access_bytes;
    }
    EMIT(code, LEA, REGISTER(RAX), address_of(in_memory(REGISTER(RDI), last_offset, 0)));
    EMIT(code, CMP, REGISTER(RAX),
         in_memory(REGISTER(RDI), offsetof(struct core, last_access), sizeof(void *)));
    EMIT(code, JNZ, other_stream(code));
    array_each(planned, plan) {
        const struct access *access = planned->access;
        if (!access || !can_vary)
            continue;
        size_t offset = planned->access_offset + offsetof(struct access, description);
        EMIT(code, CMP, in_memory(REGISTER(RDI), offset, sizeof access->description),
             constant(
                 (int64_t)access_description(access->instruction, access->size, access->is_store)));
        EMIT(code, JNZ, other_stream(code));
    }
}

/* As the engine does after it has interpreted a block. */
static void write_sampler_test(struct native *native)
{
    struct assembler *code = &native->assembler;
    struct execution_graph *graph = native->recent.graph;
    EMIT(code, MOV, REGISTER(RAX), IN_RECORD(native, graph->results->longest_path));
    EMIT(code, SHR, REGISTER(RAX), constant(SAMPLE_BITS));
    EMIT(code, CMP, REGISTER(RAX), NEAR_NATIVE(native, graph->sampler.outgrown_by));
    EMIT(code, JNB, other_stream(code));
    profile_assembler_switch(code);
    EMIT(code, MOV, REGISTER(RDI), pointer_to(&graph->sampler));
    profile_assembler_call(code, (any_function *)profile_sampler_follow);
    profile_assembler_rejoin(code);
}

static void write_models(struct native *native, struct block *block, const step_plan *plan,
                         argument next_address)
{
    struct assembler *code = &native->assembler;
    EMIT(code, INC, IN_RECORD(native, block->record->executions));
    EMIT(code, MOV, REGISTER(RAX), IN_CORE(results));
    EMIT(code, ADD,
         in_memory(REGISTER(RAX), offsetof(struct core_results, instructions), sizeof(uint64_t)),
         constant(block->instruction_count));
    profile_native_write_graph(native, plan);
    if (native->recent.graph->blames)
        write_sampler_test(native);
    else
        profile_native_write_timing(native, block, plan, next_address);
    if (native->add_to_other_graphs) {
        EMIT(code, MOV, REGISTER(RDI), CORE);
        EMIT(code, MOV, REGISTER(RSI), pointer_to(block));
        profile_assembler_call(code, (any_function *)native->add_to_other_graphs);
    }
    EMIT(code, LEA, REGISTER(RAX), address_of(IN_CORE(noted[0])));
    EMIT(code, MOV, IN_CORE(last_access), REGISTER(RAX));
}

static void write_function(struct native *native, struct block *block,
                           const struct version *version, const step_plan *plan)
{
    struct assembler *code = &native->assembler;
    any_function *function = profile_assembler_function(code);
    write_layout_test(code, &version->needs);
    write_access_tests(code, plan);
    profile_assembler_switch(code);
    EMIT(code, MOV, REGISTER(RAX), constant((intptr_t)block->measure));
    EMIT(code, JMP, REGISTER(RAX));
    profile_assembler_switch(code);
    block->measure = (block_measurer *)function;

    /* The last two are the default model's. With or without them, the stack stays aligned. */
    const argument saved[] = {CORE, NATIVE, RECORD, TIMING, RETIREMENT};
    size_t saved_count = COUNT_OF(saved) - (native->recent.graph->blames ? 2 : 0), frame_bytes = 0;
    array_each(planned, plan)
        frame_bytes += planned->has_successor ? 0 : sizeof(graph_reach);
    /* The last step has no successor, but leaves its place unused. */
    argument next_address =
        in_memory(REGISTER(RSP), frame_bytes - sizeof(graph_reach), sizeof(uint64_t));
    for (size_t i = 0; i < saved_count; i++)
        EMIT(code, PUSH, saved[i]);
    EMIT(code, SUB, REGISTER(RSP), constant((int64_t)frame_bytes));
    EMIT(code, MOV, CORE, REGISTER(RDI));
    EMIT(code, MOV, next_address, REGISTER(RDX));
    EMIT(code, MOV, NATIVE, pointer_to(native));
    EMIT(code, MOV, RECORD, pointer_to(native->recent.record));
    write_layout_change(code, &version->leaves);
    write_models(native, block, plan, next_address);
    EMIT(code, ADD, REGISTER(RSP), constant((int64_t)frame_bytes));
    while (saved_count--)
        EMIT(code, POP, saved[saved_count]);
    EMIT_BARE(code, RET);
}

bool profile_native_compile(struct native *native, struct block *block,
                            const struct version *version, const struct core *core)
{
    size_t count = (size_t)(version->steps.end - version->steps.first);
    if (!count ||
        !profile_assembler_has_room(&native->assembler,
                                    count * MOST_INSTRUCTIONS_FOR_STEP + MOST_OTHER_INSTRUCTIONS))
        return false;
    struct arena *scratch = arena_create();
    step_plan plan = {arena_array(scratch, struct planned_step, count), count};
    for (size_t i = 0; i < count; i++)
        plan.items[i].step = &version->steps.first[i];
    bool is_paired = pair_accesses(&plan, core);
    if (is_paired) {
        find_uses(&plan);
        write_function(native, block, version, &plan);
    }
    arena_destroy(scratch);
    return is_paired;
}

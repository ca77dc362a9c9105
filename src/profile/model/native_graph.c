/* A block's part in the first graph as native code. Compare vertex.h and recent.c.
 *
 * The results that nothing in the block reads are kept on the stack, since only they can be the
 * farthest. An access calls its adder; but one that has been regular first tries a short cut, for
 * the same stride again within a recent line of the same grain.
 */
#include "profile/model/native.h"
#include "profile/model/stride.h"

#include <stdlib.h>

#define REACH REGISTER(XMM0) /* of the last step */
#define ADDRESS REGISTER(RDX)
#define LINE REGISTER(RCX) /* the offset of the address's entry among the recent lines */

enum {
    REGULAR_ONE_IN = 4, /* a site is regular if no more than this share of its strides differ */
    MOST_GRAINS = 8     /* in an access that takes the short cut */
};

static argument slot_place(uint16_t scaled)
{
    size_t offset = scaled * (sizeof(graph_reach) / SLOT_SCALE);
    return in_memory(CORE, offsetof(struct core, first_graph_slots) + offset, sizeof(graph_reach));
}

static argument end_place(size_t index)
{
    return in_memory(REGISTER(RSP), index * sizeof(graph_reach), sizeof(graph_reach));
}

static void write_sources(struct assembler *code, const struct step *step)
{
    bool has_reach = step->follows_last;
    for (unsigned i = 0; i < STEP_SOURCES && step->sources[i] != SLOT_SCALE * SLOT_ZERO; i++) {
        if (has_reach)
            EMIT(code, VMAXPD, REACH, REACH, slot_place(step->sources[i]));
        else
            EMIT(code, VMOVAPD, REACH, slot_place(step->sources[i]));
        has_reach = true;
    }
    if (!has_reach)
        EMIT(code, VXORPD, REACH, REACH, REACH);
}

/* Jumps to the detour if a vertex that ends at the cycle in RAX has passed an instant. */
static void write_instant_test(struct native *native, unsigned cycles)
{
    struct assembler *code = &native->assembler;
    EMIT(code, IMUL, REGISTER(RAX), REGISTER(RAX), constant(PARTS_OF_CYCLE));
    EMIT(code, AND, REGISTER(RAX),
         NEAR_NATIVE(native, native->recent.graph->sampler.between_instants));
    EMIT(code, CMP, REGISTER(RAX), constant((int64_t)cycles * PARTS_OF_CYCLE));
    EMIT(code, JB, other_stream(code));
}

static void write_vertex(struct native *native, const struct site *site, unsigned cycles)
{
    struct assembler *code = &native->assembler;
    const graph_reach *length = cycles == HIT_CYCLES ? &native->hit_vertex : &native->other_vertex;
    EMIT(code, VPADDQ, REACH, REACH, NEAR_NATIVE(native, *length));
    if (!native->recent.graph->blames)
        return;
    EMIT(code, VMOVQ, REGISTER(RAX), REACH);
    EMIT(code, SHR, REGISTER(RAX), constant(SAMPLE_BITS));
    write_instant_test(native, cycles);
    profile_assembler_switch(code);
    EMIT(code, MOV, REGISTER(RDI), pointer_to(&native->recent.graph->sampler));
    EMIT(code, MOV, REGISTER(RSI), pointer_to(site));
    profile_assembler_call(code, (any_function *)profile_sampler_take);
    profile_assembler_rejoin(code);
}

static void write_adder_call(struct native *native, const struct planned_step *planned)
{
    struct assembler *code = &native->assembler;
    EMIT(code, LEA, REGISTER(RDI), address_of(NEAR_NATIVE(native, native->recent)));
    EMIT(code, LEA, REGISTER(RSI), address_of(IN_RECORD(native, *planned->step->site)));
    EMIT(code, LEA, REGISTER(RDX), address_of(in_memory(CORE, planned->access_offset, 0)));
    profile_assembler_call(
        code, (any_function *)profile_recent_adder(&native->recent, planned->access->is_store));
}

/* ---- The short cut. It changes nothing until all of its tests have passed. */

struct short_cut {
    struct native *native;
    struct site *site;
    const struct access *access;
    size_t access_offset;
    unsigned grain, grain_count;
    bool follows_load;
    enum stride_kind stride;
};

#define IN_ACCESS(cut, member)                                              \
    in_memory(CORE, (cut)->access_offset + offsetof(struct access, member), \
              sizeof(cut)->access->member)

static argument in_line(const struct native *native, size_t offset)
{
    return indexed(NEAR_NATIVE(native, native->recent.lines->grain), LINE, 1,
                   offset - offsetof(struct recent_line, grain));
}

static bool is_regular(const struct site *site, bool is_store)
{
    return site->is_in_frame ||
           (llabs(site->last_stride) < RECENT_LINE_BYTES &&
            site->stride_changes * REGULAR_ONE_IN <= site_accesses(site, is_store));
}

static bool plan_short_cut(struct native *native, const struct planned_step *planned,
                           struct short_cut *cut)
{
    const struct execution_graph *graph = native->recent.graph;
    const struct access *access = planned->access;
    chunk shadow = shadow_chunk(&graph->writers, access->address);
    unsigned grain = shadow ? chunk_grain(shadow) : COARSEST_GRAIN, size = access->size;
    *cut = (struct short_cut){native,
                              planned->step->site,
                              access,
                              planned->access_offset,
                              grain,
                              size >> grain ? size >> grain : 1,
                              follows_own_load(planned->step->site, access),
                              planned->step->site->repeated_stride};
    return is_regular(cut->site, access->is_store) && !(size & (size - 1)) &&
           cut->grain_count <= MOST_GRAINS && native->recent.line_mask && !graph->edges &&
           (access->is_store ? size >> grain : graph->cache.line_shift == SWEEP_LINE_SHIFT);
}

static void write_stride_test(const struct short_cut *cut)
{
    struct assembler *code = &cut->native->assembler;
    if (cut->follows_load) {
        argument before = IN_ACCESS(cut, stride);
        before.mem.displacement -= (int64_t)sizeof(struct access);
        EMIT(code, CMP, before, constant(cut->stride));
        EMIT(code, JNZ, other_stream(code));
    } else if (!cut->site->is_in_frame) {
        EMIT(code, LEA, REGISTER(RAX),
             address_of(in_memory(ADDRESS, (size_t)-cut->site->last_stride, 0)));
        EMIT(code, CMP, REGISTER(RAX), IN_RECORD(cut->native, cut->site->last_address));
        EMIT(code, JNZ, other_stream(code));
        EMIT(code, CMP, IN_RECORD(cut->native, cut->site->last_stride),
             constant(cut->site->last_stride));
        EMIT(code, JNZ, other_stream(code));
    }
}

/* One comparison shows that the line is recent, and that the access is aligned and ends in it. */
static void write_line_test(const struct short_cut *cut)
{
    struct assembler *code = &cut->native->assembler;
    size_t unit = cut->access->size / cut->grain_count;
    size_t tag = cut->access->is_store ? offsetof(struct recent_line, for_stores)
                                       : offsetof(struct recent_line, for_loads);
    EMIT(code, RORX, LINE, ADDRESS,
         constant(__builtin_ctz(RECENT_LINE_BYTES / sizeof(struct recent_line))));
    EMIT(code, AND, LINE,
         constant((int64_t)(cut->native->recent.line_mask * sizeof(struct recent_line))));
    EMIT(code, LEA, REGISTER(RAX), address_of(in_memory(ADDRESS, cut->access->size - unit, 0)));
    EMIT(code, AND, REGISTER(RAX), constant((int64_t)unit - 1 - RECENT_LINE_BYTES));
    EMIT(code, CMP, REGISTER(RAX), in_line(cut->native, tag));
    EMIT(code, JNZ, other_stream(code));
    EMIT(code, CMP, in_line(cut->native, offsetof(struct recent_line, grain)),
         constant(cut->grain));
    EMIT(code, JNZ, other_stream(code));
}

/* Counts the access, and leaves the address of its first value in ADDRESS. */
static void write_counts(const struct short_cut *cut)
{
    struct native *native = cut->native;
    struct assembler *code = &native->assembler;
    const struct access *access = cut->access;
    if (!cut->site->is_in_frame && !cut->follows_load)
        EMIT(code, MOV, IN_RECORD(native, cut->site->last_address), ADDRESS);
    EMIT(code, INC, IN_RECORD(native, cut->site->accesses[cut->stride][access->is_store]));
    EMIT(code, ADD, IN_RECORD(native, cut->site->bytes), constant(access->size));
    if (cut->stride != STRIDE_NONE)
        EMIT(code, MOV, IN_ACCESS(cut, stride), constant(cut->stride));
    int shift = __builtin_ctz(sizeof(graph_reach)) - (int)cut->grain;
    EMIT(code, AND, ADDRESS, constant(RECENT_LINE_BYTES - (1 << cut->grain)));
    EMIT(code, RORX, ADDRESS, ADDRESS, constant(-shift & 63)); /* a shift either way */
    EMIT(code, ADD, ADDRESS, in_line(native, offsetof(struct recent_line, values)));
}

static argument value_place(unsigned index)
{
    return in_memory(ADDRESS, index * sizeof(graph_reach), sizeof(graph_reach));
}

static void write_load(const struct short_cut *cut)
{
    struct native *native = cut->native;
    struct assembler *code = &native->assembler;
    bool follows_chain = cut->stride != STRIDE_NONE;
    write_counts(cut);
    if (follows_chain) {
        EMIT(code, VPEXTRD, REGISTER(EAX), REACH, constant(2 * REACH_DEPTH));
        EMIT(code, AND, REGISTER(EAX), constant((1 << CHAIN_BITS) - 1));
        EMIT(code, CMP, IN_RECORD(native, cut->site->last_chain), REGISTER(EAX));
        EMIT(code, ADC, IN_RECORD(native, cut->site->chased), constant(0));
        EMIT(code, MOV, IN_RECORD(native, cut->site->last_chain), REGISTER(EAX));
        EMIT(code, VPADDQ, REGISTER(XMM1), REACH, NEAR_NATIVE(native, native->one_load));
    }
    for (unsigned i = 0; i < cut->grain_count; i++)
        EMIT(code, VMAXPD, REACH, REACH, value_place(i));
    if (follows_chain) {
        EMIT(code, VPXOR, REGISTER(XMM1), REGISTER(XMM1), REACH);
        EMIT(code, VPAND, REGISTER(XMM1), REGISTER(XMM1), NEAR_NATIVE(native, native->chain_mask));
        EMIT(code, VPXOR, REACH, REACH, REGISTER(XMM1));
    }
}

static void write_store(const struct short_cut *cut)
{
    struct native *native = cut->native;
    struct assembler *code = &native->assembler;
    const struct execution_graph *graph = native->recent.graph;
    argument first = REGISTER(RSI), last = REGISTER(RDI), size = constant(cut->access->size);
    EMIT(code, VMOVQ, first, REACH);
    EMIT(code, SHR, first, constant(SAMPLE_BITS));
    if (graph->blames) {
        EMIT(code, LEA, REGISTER(RAX), address_of(in_memory(first, MEMORY_CYCLES, 0)));
        write_instant_test(native, MEMORY_CYCLES);
    }
    EMIT(code, MOV, REGISTER(EAX), IN_RECORD(native, graph->movement->slice_shift));
    EMIT(code, LEA, last, address_of(in_memory(first, MEMORY_CYCLES - 1, 0)));
    EMIT(code, SHRX, last, last, REGISTER(RAX));
    EMIT(code, CMP, last, constant(SLICES));
    EMIT(code, JNB, other_stream(code));
    EMIT(code, SHRX, first, first, REGISTER(RAX));
    const unsigned scale = sizeof *graph->movement->started;
    EMIT(code, ADD, indexed(IN_RECORD(native, *graph->movement->started), first, scale, 0), size);
    EMIT(code, ADD, indexed(IN_RECORD(native, *graph->movement->ended), last, scale, 0), size);
    EMIT(code, INC, IN_RECORD(native, graph->results->memory_work));
    EMIT(code, ADD, IN_RECORD(native, graph->results->memory_bytes), size);
    write_counts(cut);
    EMIT(code, VPADDQ, REACH, REACH, NEAR_NATIVE(native, native->memory_vertex));
    for (unsigned i = 0; i < cut->grain_count; i++)
        EMIT(code, VMOVAPD, value_place(i), REACH);
}

static void write_access(struct native *native, const struct planned_step *planned)
{
    struct assembler *code = &native->assembler;
    struct short_cut cut;
    if (!plan_short_cut(native, planned, &cut)) {
        write_adder_call(native, planned);
        return;
    }
    EMIT(code, MOV, ADDRESS, IN_ACCESS(&cut, address));
    write_stride_test(&cut);
    write_line_test(&cut);
    (cut.access->is_store ? write_store : write_load)(&cut);
    profile_assembler_switch(code);
    write_adder_call(native, planned);
    if (cut.access->is_store) {
        profile_assembler_rejoin(code);
        return;
    }
    /* The adder has added the vertex, so it rejoins beyond the short cut's. */
    struct assembler detour = profile_assembler_leave_gap(code);
    write_vertex(native, cut.site, HIT_CYCLES);
    EMIT(&detour, JMP, pointer_to(code->next));
}

void profile_native_write_graph(struct native *native, const step_plan *plan)
{
    struct assembler *code = &native->assembler;
    size_t end_count = 0;
    array_each(planned, plan) {
        const struct step *step = planned->step;
        write_sources(code, step);
        if (planned->access)
            write_access(native, planned);
        else if (step->kind != OPERATION_COPY)
            write_vertex(native, step->site, OTHER_CYCLES);
        for (unsigned i = 0; i < STEP_TARGETS; i++)
            if (planned->keeps[i])
                EMIT(code, VMOVAPD, slot_place(step->targets[i]), REACH);
        if (!planned->has_successor && planned != &array_last(plan))
            EMIT(code, VMOVAPD, end_place(end_count++), REACH);
    }
    argument farthest = IN_RECORD(native, native->recent.graph->results->longest_path);
    farthest.mem.size = sizeof(graph_reach); /* with the greatest depth, which follows it */
    for (size_t i = 0; i < end_count; i++)
        EMIT(code, VMAXPD, REACH, REACH, end_place(i));
    EMIT(code, VMAXPD, REACH, REACH, farthest);
    EMIT(code, VMOVUPD, farthest, REACH);
}

/* A wgmma owns its accumulators and its registers of A until a wait covers it, and needs a
 * wgmma.fence after any other instruction has used them. Compilers wrap each wgmma in moves that
 * cost nothing on the device, so a move is not a use: it only passes on what is known of a value.
 */
#include "sync/ptx/run/wgmma.h"

#include "sync/ptx/run/memory.h"

enum { CHUNK_BYTES = 16, CORE_ROWS = 8, ROWS_PER_WARP = 16, DENSE_DEPTH_CHUNKS = 2 };
/* The fields of a matrix descriptor. Its start is in the lowest bits. */
enum { LEADING_SHIFT = 16, STRIDE_SHIFT = 32, BASE_OFFSET_SHIFT = 49, SWIZZLE_SHIFT = 62 };
enum { OFFSET_MASK = 0x3fff, BASE_OFFSET_MASK = 7 };

/* A thread's wgmma are numbered from 1. */
struct contents {
    uint32_t identity; /* equal where a value has only been moved */
    uint32_t producer; /* the wgmma whose result this is, or 0 */
    uint32_t fences;   /* how many its thread must have run before a wgmma takes it */
    uint32_t origin;   /* the instruction that made or last used it */
};

struct ptx_fragment {
    struct contents contents;
    uint32_t user, user_instruction; /* the last wgmma that named this very register */
};

/* ---- Registers */

/* NULL for any other operand. */
static struct ptx_fragment *fragment_of(struct ptx_run *run, struct ptx_thread *thread,
                                        const struct ptx_operand *operand)
{
    uint32_t index =
        operand->kind == OPERAND_REGISTER ? run->kernel->fragments[operand->number] : NONE;
    if (!thread->fragments)
        thread->fragments =
            arena_array(run->arena, struct ptx_fragment, run->kernel->fragment_count);
    return index == NONE ? NULL : &thread->fragments[index];
}

static void require_done(struct ptx_run *run, const struct ptx_thread *thread, const char *action,
                         uint32_t wgmma, uint32_t instruction)
{
    if (wgmma > thread->wgmma_done)
        ptx_remark(run, thread->at, OUTCOME_UNSAFE, "busy-accumulator",
                   "%s %s of its wgmma number %u, on line %d, but has waited only for the first %u",
                   ptx_name_of(run, thread), action, wgmma, ptx_line_of(run->kernel, instruction),
                   thread->wgmma_done);
}

static void read_fragment(struct ptx_run *run, struct ptx_thread *thread,
                          const struct ptx_fragment *fragment)
{
    require_done(run, thread, "reads an accumulator", fragment->contents.producer,
                 fragment->contents.origin);
}

/* What a move passes on. Of several parts, the most demanding stands for all. */
static struct contents moved_contents(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *move = ptx_current(run, thread);
    struct contents whole = {0};
    uint32_t identity = 0;
    for (uint32_t i = 0; i < move->input_count; i++) {
        const struct ptx_operand *input = ptx_inputs(run->kernel, move) + i;
        const struct ptx_fragment *part = fragment_of(run, thread, input);
        identity =
            31 * identity + (part ? part->contents.identity : (uint32_t)hash_mix(input->bits));
        if (part && key_of_pair(part->contents.producer, part->contents.fences) >=
                        key_of_pair(whole.producer, whole.fences))
            whole = part->contents;
    }
    whole.identity = identity;
    return whole;
}

void ptx_touch_fragments(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    bool moves = instruction->opcode <= PTX_UNPACK;
    struct contents written =
        moves ? moved_contents(run, thread)
              : (struct contents){++run->fresh_values, 0, thread->register_fences + 1, thread->at};
    for (uint32_t i = 0; !moves && i < instruction->input_count; i++) {
        struct ptx_fragment *read =
            fragment_of(run, thread, ptx_inputs(run->kernel, instruction) + i);
        if (!read || !read->contents.producer)
            continue;
        read_fragment(run, thread, read);
        if (read->contents.producer <= thread->wgmma_done)
            read->contents = (struct contents){read->contents.identity, read->contents.producer,
                                               written.fences, thread->at};
    }
    for (uint32_t i = 0; i < instruction->output_count; i++) {
        struct ptx_fragment *old =
            fragment_of(run, thread, ptx_outputs(run->kernel, instruction) + i);
        if (!old)
            continue;
        if (written.producer <= thread->wgmma_done && written.identity != old->contents.identity)
            require_done(run, thread, "overwrites a register", old->user, old->user_instruction);
        /* Where both arms of a branch are run, the result may be that of either. */
        if (!thread->guard.taint || old->contents.producer <= thread->wgmma_done)
            old->contents = written;
    }
}

static void require_fence(struct ptx_run *run, const struct ptx_thread *thread,
                          const struct contents *taken)
{
    enum ptx_outcome outcome = thread->register_fences ? OUTCOME_WARNING : OUTCOME_UNSAFE;
    if (thread->register_fences && taken->fences <= thread->register_fences)
        return;
    ptx_remark(run, thread->at, outcome, "missing-fence",
               "%s starts this wgmma with no wgmma.fence %s", ptx_name_of(run, thread),
               thread->register_fences
                   ? arena_format(run->arena, "since line %d used one of its registers",
                                  ptx_line_of(run->kernel, taken->origin))
                   : "before it");
}

static void take_registers(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    const struct ptx_operand *operands = ptx_outputs(run->kernel, instruction);
    uint32_t number = ++thread->wgmma_issued;
    run->budget -= instruction->output_count / 4;
    for (uint32_t i = instruction->output_count + instruction->input_count; i-- > 0;) {
        bool is_result = i < instruction->output_count,
             is_descriptor = i - instruction->output_count < 2;
        struct ptx_fragment *fragment =
            is_descriptor ? NULL : fragment_of(run, thread, operands + i);
        if (!fragment)
            continue;
        require_fence(run, thread, &fragment->contents);
        if (is_result)
            fragment->contents = (struct contents){++run->fresh_values, number, 0, thread->at};
        else
            read_fragment(run, thread, fragment);
        fragment->user = number;
        fragment->user_instruction = thread->at;
    }
}

/* ---- Matrices in shared memory */

static uint32_t chunks_per_row(uint64_t descriptor)
{
    static const uint32_t by_swizzling[] = {1, 8, 4, 2};
    return by_swizzling[descriptor >> SWIZZLE_SHIFT];
}

/* Where a matrix descriptor puts a chunk: the ISA's canonical layouts. `line` counts along M or N,
 * and `depth` along K. In a transposed matrix a chunk holds eight lines, and otherwise one. */
static uint32_t chunk_address(uint64_t descriptor, bool is_transposed, uint32_t line,
                              uint32_t depth)
{
    uint32_t chunks = chunks_per_row(descriptor), start = descriptor & OFFSET_MASK;
    uint32_t leading = descriptor >> LEADING_SHIFT & OFFSET_MASK,
             stride = descriptor >> STRIDE_SHIFT & OFFSET_MASK;
    uint32_t core = line / CORE_ROWS, chunk;
    if (!is_transposed)
        chunk = line % CORE_ROWS * chunks + core * stride + depth * (chunks == 1 ? leading : 1);
    else if (chunks == 1)
        chunk = core * stride + depth % CORE_ROWS + depth / CORE_ROWS * leading;
    else
        chunk = core % chunks + core / chunks * leading + depth % CORE_ROWS * chunks +
                depth / CORE_ROWS * stride;
    chunk += start;
    return (chunk ^ chunk / CORE_ROWS % chunks) * CHUNK_BYTES;
}

/* A sparse A is stored packed, so that only B is twice as deep. */
static bool read_matrix(struct ptx_run *run, struct ptx_thread *thread, uint32_t input,
                        uint32_t first_line, uint32_t lines)
{
    struct ptx_value descriptor = ptx_input(run, thread, input);
    bool is_transposed = ptx_current(run, thread)->is_transposed[input];
    uint32_t chunks = DENSE_DEPTH_CHUNKS << (input && ptx_current(run, thread)->is_sparse);
    if (!ptx_require(run, thread, descriptor, "this matrix descriptor"))
        return false;
    if (descriptor.bits >> BASE_OFFSET_SHIFT & BASE_OFFSET_MASK)
        return ptx_give_up(run, thread, "a matrix descriptor with a base offset is not modelled");
    if (!is_transposed && descriptor.bits >> SWIZZLE_SHIFT &&
        chunks > chunks_per_row(descriptor.bits))
        return ptx_give_up(run, thread,
                           "a matrix that is deeper than its swizzled rows is not modelled");
    uint32_t step = is_transposed ? CORE_ROWS : 1, address;
    for (uint32_t line = first_line; line < first_line + lines; line += step) {
        for (uint32_t depth = 0; depth < chunks * step; depth++) {
            if (!ptx_locate(run, thread,
                            ptx_known(chunk_address(descriptor.bits, is_transposed, line, depth)),
                            CHUNK_BYTES, CHUNK_BYTES, &address))
                return false;
            ptx_read_shared(run, thread, UNIT_WGMMA, address, CHUNK_BYTES);
        }
    }
    return true;
}

/* Each warp reads its own rows of A, and all of B. Its first lane stands for it. */
static bool multiply(struct ptx_run *run, struct ptx_thread *thread)
{
    uint32_t warp = thread->number % run->log->block_threads % WARPGROUP_THREADS / WARP_LANES;
    if (!thread->lane && ((ptx_has_input(run, thread, 0) &&
                           !read_matrix(run, thread, 0, warp * ROWS_PER_WARP, ROWS_PER_WARP)) ||
                          !read_matrix(run, thread, 1, 0, ptx_current(run, thread)->columns)))
        return false;
    take_registers(run, thread);
    ptx_write_all(run, thread, ptx_fresh(run, FROM_DATA, thread->at));
    return true;
}

/* ---- Groups */

/* A wgmma completes for its whole warpgroup, so its threads share an object for each group. */
static uint32_t group_object(struct ptx_run *run, const struct ptx_thread *thread, uint32_t issued)
{
    uint32_t first = thread->number - thread->number % run->log->block_threads % WARPGROUP_THREADS;
    uint64_t key = key_of_pair(first, issued);
    if (map_get(&run->wgmma_groups, key) == MAP_ABSENT)
        map_put(&run->wgmma_groups, key,
                ptx_add_object(run, (struct ptx_object){PTX_WGMMA_GROUP, issued}));
    return map_get(&run->wgmma_groups, key);
}

static void commit(struct ptx_run *run, struct ptx_thread *thread)
{
    if (thread->wgmma_issued > (thread->wgmma_groups.count ? array_last(&thread->wgmma_groups) : 0))
        ptx_add_event(run, thread,
                      (struct ptx_event){EVENT_SIGNAL, thread->lane ? UNIT_THREAD : UNIT_WGMMA,
                                         .object = group_object(run, thread, thread->wgmma_issued),
                                         .amount = 1});
    array_push(run->arena, &thread->wgmma_groups, thread->wgmma_issued);
}

static bool wait_for_groups(struct ptx_run *run, struct ptx_thread *thread)
{
    const index_list *groups = &thread->wgmma_groups;
    uint32_t pending;
    if (!ptx_require_input(run, thread, 0, "this count", &pending))
        return false;
    if (pending >= groups->count ||
        groups->items[groups->count - pending - 1] <= thread->wgmma_done)
        return true;
    thread->wgmma_done = groups->items[groups->count - pending - 1];
    ptx_add_event(
        run, thread,
        (struct ptx_event){EVENT_WAIT, .object = group_object(run, thread, thread->wgmma_done)});
    return true;
}

bool ptx_run_wgmma(struct ptx_run *run, struct ptx_thread *thread)
{
    enum ptx_opcode opcode = ptx_current(run, thread)->opcode;
    if (opcode != PTX_COMMIT)
        return opcode == PTX_GROUP_WAIT ? wait_for_groups(run, thread) : multiply(run, thread);
    commit(run, thread);
    return true;
}

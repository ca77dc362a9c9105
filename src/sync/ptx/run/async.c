/* In the run all such work is done at once. The engine tries the other timings. */
#include "sync/ptx/run/async.h"

#include "sync/ptx/run/mbarriers.h"
#include "sync/ptx/run/memory.h"

enum { BULK_ALIGNMENT = 16, TENSOR_ALIGNMENT = 128 };

static bool copy(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t bytes, address;
    if (!ptx_require_input(run, thread, 1, "this size", &bytes) ||
        !ptx_locate(run, thread, ptx_input(run, thread, 0), bytes, bytes, &address))
        return false;
    struct ptx_value data = ptx_fresh(run, FROM_DATA, thread->at);
    for (uint32_t i = 2; instruction->needs_value && i < instruction->input_count; i++)
        data.bits = hash_combine(i == 2 ? 0 : data.bits, ptx_input(run, thread, i).bits);
    ptx_write_shared(run, thread, UNIT_COPY, address, bytes, data);
    return true;
}

static bool store(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t bytes = instruction->width / 8 * instruction->columns, address, barrier, mbarrier;
    if (!ptx_locate(run, thread, ptx_input(run, thread, 0), bytes, bytes, &address) ||
        !ptx_locate_mbarrier(run, thread, ptx_input(run, thread, 1), &barrier) ||
        !ptx_use_mbarrier(run, thread, barrier, &mbarrier))
        return false;
    ptx_write_shared(run, thread, UNIT_ASYNC_STORE, address, bytes,
                     ptx_fresh(run, FROM_DATA, thread->at));
    return ptx_complete_bytes(run, thread, mbarrier, address, bytes);
}

/* ---- Bulk copies */

static bool locate_bulk(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value pointer,
                        uint32_t bytes, uint32_t *address)
{
    bool is_tensor = ptx_current(run, thread)->mode == MODE_TENSOR;
    if (!is_tensor && bytes % BULK_ALIGNMENT)
        return ptx_fault(run, thread, "misaligned",
                         "%s copies %u bytes, which is not a multiple of %d",
                         ptx_name_of(run, thread), bytes, BULK_ALIGNMENT);
    return ptx_locate(run, thread, pointer, bytes, is_tensor ? TENSOR_ALIGNMENT : BULK_ALIGNMENT,
                      address);
}

static bool find_box(struct ptx_run *run, struct ptx_thread *thread, uint32_t *bytes)
{
    struct ptx_value map = ptx_input(run, thread, 2);
    uint32_t offset = map.taint ? NONE : ptx_parameter_behind(map.bits);
    if (offset == NONE || !run->kernel->parameters.count)
        return ptx_give_up(run, thread,
                           "this tensor map is not an argument, so its box is not known");
    array_each(box, &run->launch->boxes) {
        if (box->offset == offset) {
            *bytes = box->value;
            return true;
        }
    }
    ptx_ask(
        run, thread,
        arena_format(run->arena,
                     "PTX does not say how many bytes this tensor map moves: add --box %s=BYTES",
                     ptx_field_name(run->arena, run->kernel, offset)));
    return false;
}

/* A multicast goes to the same offsets in each block of its mask. */
static struct ptx_value in_block(struct ptx_value pointer, uint32_t rank)
{
    if (rank != NONE)
        pointer.bits = (rank + 1) << RANK_SHIFT | ptx_offset_in_block(pointer.bits);
    return pointer;
}

static bool load_in_bulk(struct ptx_run *run, struct ptx_thread *thread, uint32_t bytes)
{
    uint32_t mask = 0, source = NONE, count = 0;
    uint32_t destinations[PTX_MOST_CLUSTER_BLOCKS], mbarriers[PTX_MOST_CLUSTER_BLOCKS], address;
    bool is_multicast = ptx_has_input(run, thread, 4);
    if ((is_multicast && !ptx_require_input(run, thread, 4, "this mask", &mask)) ||
        (ptx_has_input(run, thread, 1) &&
         !locate_bulk(run, thread, ptx_input(run, thread, 1), bytes, &source)))
        return false;
    for (uint32_t i = 0; i < PTX_MOST_CLUSTER_BLOCKS; i++) {
        uint32_t rank = is_multicast ? i : NONE;
        if (is_multicast ? !(mask >> i & 1) : i > 0)
            continue;
        if (!locate_bulk(run, thread, in_block(ptx_input(run, thread, 0), rank), bytes,
                         &destinations[count]) ||
            !ptx_locate_mbarrier(run, thread, in_block(ptx_input(run, thread, 3), rank),
                                 &address) ||
            !ptx_use_mbarrier(run, thread, address, &mbarriers[count++]))
            return false;
    }
    for (uint32_t i = 0; i < count && bytes; i++) {
        if (source != NONE)
            ptx_read_shared(run, thread, UNIT_BULK_LOAD, source, bytes);
        ptx_write_shared(run, thread, UNIT_BULK_LOAD, destinations[i], bytes,
                         ptx_fresh(run, FROM_DATA, thread->at));
        if (!ptx_complete_bytes(run, thread, mbarriers[i], destinations[i], bytes))
            return false;
    }
    return true;
}

static bool copy_in_bulk(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t bytes, source;
    if (instruction->mode == MODE_TENSOR ? !find_box(run, thread, &bytes)
                                         : !ptx_require_input(run, thread, 2, "this size", &bytes))
        return false;
    if (instruction->unit == UNIT_BULK_LOAD)
        return load_in_bulk(run, thread, bytes);
    if (!locate_bulk(run, thread, ptx_input(run, thread, 1), bytes, &source))
        return false;
    ptx_read_shared(run, thread, UNIT_BULK_STORE, source, bytes);
    thread->last_bulk_store = thread->at;
    thread->bulk_groups_used = thread->commits[UNIT_BULK_STORE] + 1;
    return true;
}

void ptx_check_exit(struct ptx_run *run, const struct ptx_thread *thread)
{
    if (thread->bulk_groups_used > thread->bulk_groups_done)
        ptx_remark(run, thread->last_bulk_store, OUTCOME_WARNING, "unfinished-store",
                   "%s exits without waiting for this store, which may then read memory that its "
                   "block has given up",
                   ptx_name_of(run, thread));
}

/* ---- Groups */

static void commit(struct ptx_run *run, struct ptx_thread *thread, enum ptx_unit unit)
{
    ptx_add_event(run, thread, (struct ptx_event){EVENT_COMMIT, unit});
    thread->commits[unit]++;
}

static bool wait_for_groups(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    enum ptx_unit unit = instruction->unit;
    uint32_t pending;
    if (!ptx_require_input(run, thread, 0, "this count", &pending))
        return false;
    if (instruction->mode == MODE_COMMIT_FIRST)
        commit(run, thread, unit);
    pending = pending < thread->commits[unit] ? pending : thread->commits[unit];
    uint32_t done = thread->commits[unit] - pending;
    if (unit == UNIT_BULK_STORE && done > thread->bulk_groups_done)
        thread->bulk_groups_done = done;
    ptx_add_event(run, thread,
                  (struct ptx_event){EVENT_GROUP_WAIT, unit, .phase = done, .amount = pending});
    return true;
}

bool ptx_run_async(struct ptx_run *run, struct ptx_thread *thread)
{
    switch (ptx_current(run, thread)->opcode) {
    case PTX_COPY:
        return copy(run, thread);
    case PTX_STORE_ASYNC:
        return store(run, thread);
    case PTX_BULK_COPY:
        return copy_in_bulk(run, thread);
    case PTX_COMMIT:
        commit(run, thread, ptx_current(run, thread)->unit);
        return true;
    default:
        return wait_for_groups(run, thread);
    }
}

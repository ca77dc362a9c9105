/* An mbarrier is one counter that only rises. An arrival brings ARRIVAL less the bytes that it
 * expects, and a copy brings its bytes, so a phase ends just when both counts are used up. Bytes
 * that are expected with no arrival are taken from the same thread's next.
 */
#include "sync/ptx/run/mbarriers.h"

#include "sync/ptx/run/memory.h"

enum { ARRIVAL = 1 << 20, MOST_ARRIVALS = MOST_AMOUNT / ARRIVAL };

struct mbarrier {
    uint32_t object;
    int64_t size, level;
    int64_t arrivals, expected, delivered; /* in this phase, for messages */
    int64_t last_phase;                    /* after a thread has dropped out */
};

struct expectation {
    uint32_t instruction;
    int64_t bytes, phase;
};

/* Of one try_wait instruction: see is_made_to_fail. */
struct poll {
    int failures;
    struct ptx_value *registers; /* at the first */
};

struct ptx_mbarriers {
    ARRAY(struct mbarrier) all;
    ARRAY(struct expectation) expectations;
    struct map by_address, expectation_numbers;
    struct poll *polls; /* for each instruction */
};

struct ptx_mbarriers *ptx_mbarriers_create(struct ptx_run *run)
{
    struct ptx_mbarriers *mbarriers = arena_new(run->arena, struct ptx_mbarriers);
    mbarriers->by_address.arena = mbarriers->expectation_numbers.arena = run->arena;
    mbarriers->polls = arena_array(run->arena, struct poll, run->kernel->code.count);
    return mbarriers;
}

static int64_t phase_of(const struct mbarrier *mbarrier)
{
    return mbarrier->level / mbarrier->size;
}

static bool initialise(struct ptx_run *run, struct ptx_thread *thread, uint32_t address)
{
    struct ptx_mbarriers *mbarriers = run->mbarriers;
    bool invalidates = ptx_current(run, thread)->opcode == PTX_MBARRIER_INVALIDATE;
    uint32_t count = 1;
    if (!invalidates && !ptx_require_input(run, thread, 1, "this count", &count))
        return false;
    if (!count || count > MOST_ARRIVALS)
        return ptx_give_up(run, thread, "an mbarrier of %u arrivals is not modelled", count);
    ptx_write_shared(run, thread, UNIT_THREAD, address, MBARRIER_BYTES,
                     (struct ptx_value){count, thread->at, FROM_OPAQUE});
    thread->has_unfenced_mbarrier = true;
    map_put(&mbarriers->by_address, address, invalidates ? MAP_ABSENT : mbarriers->all.count);
    if (invalidates)
        return true;
    struct ptx_object object = {PTX_MBARRIER, address, (int64_t)count * ARRIVAL};
    array_push(
        run->arena, &mbarriers->all,
        (struct mbarrier){ptx_add_object(run, object), object.size, .last_phase = INT64_MAX});
    return true;
}

bool ptx_locate_mbarrier(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value pointer,
                         uint32_t *address)
{
    return ptx_locate(run, thread, pointer, MBARRIER_BYTES, MBARRIER_BYTES, address);
}

bool ptx_use_mbarrier(struct ptx_run *run, struct ptx_thread *thread, uint32_t address,
                      uint32_t *mbarrier)
{
    *mbarrier = map_get(&run->mbarriers->by_address, address);
    if (*mbarrier == MAP_ABSENT) {
        thread->state = STATE_UNINITIALISED;
        thread->awaited = address;
        return false;
    }
    uint32_t overwriter = ptx_other_writer(run, address, MBARRIER_BYTES, PTX_MBARRIER_INIT);
    if (overwriter != NONE)
        return ptx_fault(run, thread, "barrier-misuse",
                         "%s uses an mbarrier at %s, which line %d has overwritten",
                         ptx_name_of(run, thread), ptx_name_bytes(run, address, MBARRIER_BYTES),
                         ptx_line_of(run->kernel, overwriter));
    const struct mbarrier *found = &run->mbarriers->all.items[*mbarrier];
    if (phase_of(found) > found->last_phase &&
        ptx_current(run, thread)->opcode != PTX_MBARRIER_WAIT)
        return ptx_give_up(run, thread, "the phases after an arrive_drop are not modelled");
    ptx_add_access(run, thread, UNIT_THREAD, ACCESS_READ, address, address + MBARRIER_BYTES);
    return true;
}

static bool raise_level(struct ptx_run *run, struct ptx_thread *thread, struct mbarrier *mbarrier,
                        enum ptx_unit unit, int64_t amount)
{
    int64_t phase = phase_of(mbarrier);
    if (mbarrier->level % mbarrier->size + amount > mbarrier->size)
        return ptx_fault(
            run, thread, "overflow",
            "%s brings more to phase %ld of %s than it waits for: with this it has %ld "
            "of %ld arrivals, and %ld of %ld bytes",
            ptx_name_of(run, thread), phase,
            ptx_object_name(run->arena, run->log, mbarrier->object), mbarrier->arrivals,
            mbarrier->size / ARRIVAL, mbarrier->delivered, mbarrier->expected);
    ptx_add_event(run, thread,
                  (struct ptx_event){EVENT_SIGNAL, unit, .object = mbarrier->object, .phase = phase,
                                     .amount = amount});
    run->log->arrives[thread->number] = true;
    mbarrier->level += amount;
    if (phase_of(mbarrier) > phase)
        mbarrier->arrivals = mbarrier->expected = mbarrier->delivered = 0;
    return true;
}

bool ptx_complete_bytes(struct ptx_run *run, struct ptx_thread *thread, uint32_t mbarrier,
                        uint32_t destination, uint32_t bytes)
{
    struct mbarrier *found = &run->mbarriers->all.items[mbarrier];
    if (run->log->objects.items[found->object].address >> RANK_SHIFT != destination >> RANK_SHIFT)
        return ptx_fault(run, thread, "barrier-misuse",
                         "%s writes to one block, and reports that to an mbarrier in another",
                         ptx_name_of(run, thread));
    found->delivered += bytes;
    return raise_level(run, thread, found, ptx_current(run, thread)->unit, bytes);
}

static struct expectation *expectation_of(struct ptx_run *run, const struct ptx_thread *thread,
                                          const struct mbarrier *mbarrier)
{
    struct ptx_mbarriers *mbarriers = run->mbarriers;
    uint64_t key = key_of_pair(thread->number, mbarrier->object);
    if (map_get(&mbarriers->expectation_numbers, key) == MAP_ABSENT) {
        map_put(&mbarriers->expectation_numbers, key, mbarriers->expectations.count);
        array_push(run->arena, &mbarriers->expectations, (struct expectation){0});
    }
    return &mbarriers->expectations.items[map_get(&mbarriers->expectation_numbers, key)];
}

static void expect(struct ptx_run *run, struct ptx_thread *thread, struct mbarrier *mbarrier,
                   uint32_t bytes)
{
    struct expectation *expectation = expectation_of(run, thread, mbarrier);
    if (!expectation->bytes)
        *expectation = (struct expectation){thread->at, .phase = phase_of(mbarrier)};
    expectation->bytes += bytes;
    mbarrier->expected += bytes;
}

static bool arrive(struct ptx_run *run, struct ptx_thread *thread, struct mbarrier *mbarrier,
                   enum ptx_unit unit, uint32_t count)
{
    struct expectation *expectation = expectation_of(run, thread, mbarrier);
    int64_t phase = phase_of(mbarrier), amount = (int64_t)count * ARRIVAL - expectation->bytes;
    if (amount <= 0 || (expectation->bytes && expectation->phase != phase))
        return ptx_give_up(run, thread,
                           "this arrival cannot be matched with the bytes that it expects");
    expectation->bytes = 0;
    mbarrier->arrivals += count;
    if (ptx_current(run, thread)->mode == MODE_DROP)
        mbarrier->last_phase = phase;
    ptx_write(run, thread, 0, ptx_known(phase)); /* so a token's lowest bit is its parity */
    return raise_level(run, thread, mbarrier, unit, amount);
}

/* A wait may fail at any time, and the run takes it as blocking only where the thread then does
 * nothing but try again. So the first thread to reach each one sees it fail, twice. Before the
 * second time it forgets the registers that have changed, so that a loop which counts its tries
 * is seen to give up. */
static bool is_made_to_fail(struct ptx_run *run, struct ptx_thread *thread, uint32_t address,
                            uint32_t parity)
{
    struct poll *poll = &run->mbarriers->polls[thread->at];
    uint32_t slots = run->kernel->slot_count;
    bool is_retry = thread->failed_poll != NONE;
    if (is_retry && thread->polled_address != address + parity)
        return false;
    if (poll->failures > is_retry) {
        thread->failed_poll = NONE;
        return false;
    }
    if (!poll->failures++)
        poll->registers = arena_copy(run->arena, thread->registers, slots, sizeof *poll->registers);
    for (uint32_t slot = 0; slot < slots; slot++)
        if (!ptx_are_same(poll->registers[slot], thread->registers[slot]))
            thread->registers[slot] = ptx_fresh(run, FROM_OPAQUE, thread->at);
    run->budget -= slots * sizeof *poll->registers;
    thread->failed_poll = thread->at;
    thread->polled_address = address + parity;
    ptx_write(run, thread, 0, ptx_known(false));
    return true;
}

bool ptx_run_mbarrier(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    enum ptx_opcode opcode = instruction->opcode;
    uint32_t address, number, operand, bytes = 0;
    if (!ptx_locate_mbarrier(run, thread, ptx_input(run, thread, 0), &address))
        return false;
    if (address >> RANK_SHIFT != thread->rank && opcode != PTX_MBARRIER_ARRIVE &&
        opcode != PTX_MBARRIER_EXPECT)
        return ptx_fault(run, thread, "barrier-misuse",
                         "%s may only arrive at, or expect bytes on, another block's mbarrier",
                         ptx_name_of(run, thread));
    if (opcode <= PTX_MBARRIER_INVALIDATE)
        return initialise(run, thread, address);
    if (!ptx_require_input(run, thread, 1,
                           opcode == PTX_MBARRIER_WAIT ? "this phase" : "this count", &operand) ||
        (opcode == PTX_MBARRIER_ARRIVE &&
         !ptx_require_input(run, thread, 2, "this count of bytes", &bytes)))
        return false;
    if (opcode == PTX_MBARRIER_WAIT && is_made_to_fail(run, thread, address, operand % 2))
        return true;
    if (!ptx_check_poll(run, thread) || !ptx_use_mbarrier(run, thread, address, &number))
        return false;
    struct mbarrier *mbarrier = &run->mbarriers->all.items[number];
    switch (opcode) {
    case PTX_MBARRIER_EXPECT:
        expect(run, thread, mbarrier, operand);
        return true;
    case PTX_MBARRIER_ARRIVE:
        expect(run, thread, mbarrier, bytes);
        return arrive(run, thread, mbarrier, UNIT_THREAD, operand);
    case PTX_COPY_ARRIVE:
        if (instruction->mode == MODE_NO_INCREMENT)
            return arrive(run, thread, mbarrier, UNIT_COPY, 1);
        /* It holds the phase open until the copies are done, just as one expected byte would. */
        expect(run, thread, mbarrier, 1);
        mbarrier->delivered++;
        return raise_level(run, thread, mbarrier, UNIT_COPY, 1);
    default:
        thread->state = STATE_WAITING;
        thread->awaited = number;
        thread->phase = operand % 2;
        return false;
    }
}

bool ptx_settle_mbarriers(struct ptx_run *run)
{
    bool has_changed = false;
    for (struct ptx_thread *thread = run->threads; thread < run->threads + run->log->thread_count;
         thread++) {
        if (thread->state == STATE_UNINITIALISED &&
            map_get(&run->mbarriers->by_address, thread->awaited) != MAP_ABSENT) {
            thread->state = STATE_READY;
            has_changed = true;
        }
        if (thread->state != STATE_WAITING || ptx_current(run, thread)->opcode != PTX_MBARRIER_WAIT)
            continue;
        const struct mbarrier *mbarrier = &run->mbarriers->all.items[thread->awaited];
        if (phase_of(mbarrier) % 2 == thread->phase)
            continue;
        ptx_add_event(run, thread,
                      (struct ptx_event){EVENT_WAIT, .object = mbarrier->object,
                                         .phase = phase_of(mbarrier) - 1});
        thread->waits_passed++;
        ptx_write(run, thread, 0, ptx_known(true));
        ptx_advance(run, thread);
        has_changed = true;
    }
    return has_changed;
}

void ptx_finish_mbarriers(struct ptx_run *run)
{
    array_each(expectation, &run->mbarriers->expectations) {
        if (!expectation->bytes)
            continue;
        run->log->hidden_order = expectation->instruction;
        ptx_remark(
            run, expectation->instruction, OUTCOME_UNDECIDED, "undecided",
            "this adds to a phase in which its own thread does not arrive, which is not modelled");
    }
}

const char *ptx_mbarrier_obstacle(const struct ptx_run *run, const struct ptx_thread *thread)
{
    if (thread->state == STATE_UNINITIALISED)
        return arena_format(run->arena, "no mbarrier is initialised at %s",
                            ptx_name_bytes(run, thread->awaited, MBARRIER_BYTES));
    const struct mbarrier *mbarrier = &run->mbarriers->all.items[thread->awaited];
    return arena_format(run->arena, "phase %ld of %s has %ld of %ld arrivals, and %ld of %ld bytes",
                        phase_of(mbarrier), ptx_object_name(run->arena, run->log, mbarrier->object),
                        mbarrier->arrivals, mbarrier->size / ARRIVAL, mbarrier->delivered,
                        mbarrier->expected);
}

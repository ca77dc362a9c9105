/* A warp arrives at a barrier once all its lanes have, but for those that have exited.
 *
 * Where it is certain who meets, each meeting is an object of its own. A barrier with a count of
 * threads is one object with phases, so that the engine decides whether timing can change who
 * meets.
 */
#include "sync/ptx/run/barriers.h"

#include "sync/ptx/run/lanes.h"

enum { BARRIERS_PER_BLOCK = 16 };
/* A phase of a counted barrier: a multiple of each count up to 18 warps, and of most beyond. */
enum { COUNTED_PHASE = 32 * 1441440 * 17 };

struct barrier {
    uint32_t expected; /* warps; 0 for all that have not exited */
    uint32_t arrived;
    uint32_t object, counted_object; /* the second from 1 */
    int32_t phases;
    uint32_t voters, votes; /* of bar.red */
    struct ptx_value taint;
};

struct cluster_phase {
    uint32_t object;
    bool is_over;
};

struct ptx_barriers {
    struct barrier *of_blocks;
    ARRAY(struct cluster_phase) of_cluster;
};

struct ptx_barriers *ptx_barriers_create(struct ptx_run *run)
{
    struct ptx_barriers *barriers = arena_new(run->arena, struct ptx_barriers);
    barriers->of_blocks = arena_array(run->arena, struct barrier,
                                      BARRIERS_PER_BLOCK * ptx_volume(run->launch->cluster));
    return barriers;
}

static void signal_object(struct ptx_run *run, struct ptx_thread *thread, uint32_t object,
                          int32_t phase, uint32_t amount)
{
    ptx_add_event(
        run, thread,
        (struct ptx_event){EVENT_SIGNAL, .object = object, .phase = phase, .amount = amount});
}

static void pass(struct ptx_run *run, struct ptx_thread *thread, uint32_t object, int32_t phase)
{
    ptx_add_event(run, thread, (struct ptx_event){EVENT_WAIT, .object = object, .phase = phase});
    thread->waits_passed++;
    ptx_advance(run, thread);
}

/* What a thread did before it exited comes before the barriers that no longer wait for it. */
static bool takes_part(const struct ptx_thread *thread)
{
    return thread->state != STATE_EXITED || thread->has_unreleased;
}

/* ---- Warps */

static void meet_in_warp(struct ptx_run *run, struct ptx_warp warp, uint32_t mask)
{
    uint32_t number = warp.lanes->number % run->log->block_threads / WARP_LANES;
    uint32_t object = ptx_add_object(run, (struct ptx_object){PTX_LANE_BARRIER, number});
    ptx_lane_each(lane, warp, mask)
        if (takes_part(lane))
            signal_object(run, lane, object, 0, 1);
    ptx_lane_each(lane, warp, mask & warp.alive)
        pass(run, lane, object, 0);
}

/* Lanes meet at the same kind of instruction, which need not be the same one. */
static bool have_converged(const struct ptx_run *run, struct ptx_warp warp,
                           const struct ptx_thread *first)
{
    const struct ptx_instruction *its = ptx_current(run, first);
    ptx_lane_each(lane, warp, first->mask & warp.alive) {
        const struct ptx_instruction *theirs = ptx_current(run, lane);
        if (lane->state != STATE_CONVERGING || lane->mask != first->mask ||
            lane->awaited != first->awaited || lane->phase != first->phase ||
            theirs->opcode != its->opcode || theirs->mode != its->mode)
            return false;
    }
    return true;
}

/* ---- Blocks */

static struct barrier *barrier_of(const struct ptx_run *run, const struct ptx_thread *thread)
{
    return &run->barriers->of_blocks[thread->rank * BARRIERS_PER_BLOCK + thread->awaited];
}

static bool is_at_block_barrier(const struct ptx_run *run, const struct ptx_thread *thread)
{
    return thread->state == STATE_WAITING && ptx_current(run, thread)->opcode == PTX_BARRIER;
}

static void release(struct ptx_run *run, uint32_t rank, uint32_t number)
{
    struct barrier *barrier = &run->barriers->of_blocks[rank * BARRIERS_PER_BLOCK + number];
    struct ptx_thread *first = run->threads + rank * run->log->block_threads;
    struct ptx_thread *end = first + run->log->block_threads;
    for (struct ptx_thread *thread = first; !barrier->expected && thread < end; thread++) {
        if (thread->state == STATE_EXITED && thread->has_unreleased)
            signal_object(run, thread, barrier->object, 0, 1);
        thread->has_unreleased = false;
    }
    for (struct ptx_thread *thread = first; thread < end; thread++) {
        if (!is_at_block_barrier(run, thread) || thread->awaited != number)
            continue;
        enum ptx_mode mode = ptx_current(run, thread)->mode;
        uint32_t result = mode == MODE_ALL   ? barrier->votes == barrier->voters
                          : mode == MODE_ANY ? barrier->votes > 0
                                             : barrier->votes;
        ptx_write(run, thread, 0, barrier->taint.taint ? barrier->taint : ptx_known(result));
        pass(run, thread, barrier->object, barrier->expected ? barrier->phases : 0);
        thread->has_unreleased = barrier->expected;
    }
    *barrier = (struct barrier){.counted_object = barrier->counted_object,
                                .phases = barrier->phases + (barrier->expected > 0)};
}

static void start_phase(struct ptx_run *run, struct barrier *barrier,
                        const struct ptx_thread *first)
{
    barrier->expected = first->phase;
    if (barrier->expected && !barrier->counted_object)
        barrier->counted_object =
            1 + ptx_add_object(
                    run, (struct ptx_object){PTX_COUNTED_BARRIER, first->awaited, COUNTED_PHASE});
    barrier->object =
        barrier->expected
            ? barrier->counted_object - 1
            : ptx_add_object(run, (struct ptx_object){PTX_BLOCK_BARRIER, first->awaited});
}

static void arrive_as_warp(struct ptx_run *run, struct ptx_warp warp, struct ptx_thread *first)
{
    struct barrier *barrier = barrier_of(run, first);
    uint32_t number = first->awaited, signallers = 0;
    if (!barrier->arrived)
        start_phase(run, barrier, first);
    if (barrier->expected != (uint32_t)first->phase) {
        ptx_stop(run, first, "barrier-misuse", "warps meet at barrier %u with different counts",
                 number);
        return;
    }
    ptx_lane_each(lane, warp, warp.alive) {
        if (lane->at != first->at && ptx_current(run, lane)->is_aligned) {
            ptx_stop(run, lane, "barrier-misuse",
                     "lanes of one warp diverge: %s is at this barrier, and %s at that on line %d",
                     ptx_name_of(run, lane), ptx_name_of(run, first),
                     ptx_line_of(run->kernel, first->at));
            return;
        }
    }
    ptx_lane_each(lane, warp, UINT32_MAX)
        signallers |= (uint32_t)(barrier->expected ? takes_part(lane) : lane->state != STATE_EXITED)
                      << lane->lane;
    uint32_t count = __builtin_popcount(signallers);
    uint32_t share = barrier->expected ? COUNTED_PHASE / barrier->expected : count;
    ptx_lane_each(lane, warp, signallers)
        signal_object(run, lane, barrier->object, barrier->expected ? barrier->phases : 0,
                      share / count + (lane == first ? share % count : 0));
    ptx_lane_each(lane, warp, warp.alive) {
        struct ptx_value vote = ptx_input(run, lane, 2);
        barrier->voters++;
        barrier->votes += vote.bits & 1;
        barrier->taint = ptx_mix(barrier->taint, vote);
        lane->state = STATE_WAITING;
        if (ptx_current(run, lane)->opcode == PTX_BARRIER_ARRIVE)
            ptx_advance(run, lane);
    }
    if (++barrier->arrived == barrier->expected)
        release(run, first->rank, number);
}

static bool settle_warp(struct ptx_run *run, struct ptx_warp warp)
{
    bool has_changed = false;
    ptx_lane_each(lane, warp, warp.alive) {
        if (lane->state != STATE_CONVERGING || !have_converged(run, warp, lane))
            continue;
        enum ptx_opcode opcode = ptx_current(run, lane)->opcode;
        has_changed = true;
        if (opcode == PTX_WARP_BARRIER)
            meet_in_warp(run, warp, lane->mask);
        else if (opcode < PTX_NOTHING)
            ptx_exchange(run, warp, lane->mask & warp.alive);
        else
            arrive_as_warp(run, warp, lane);
    }
    return has_changed;
}

static bool settle_block(struct ptx_run *run, uint32_t rank)
{
    bool has_changed = false;
    uint32_t warps_alive = 0;
    for (uint32_t first = 0; first < run->log->block_threads; first += WARP_LANES) {
        struct ptx_warp warp = ptx_warp_at(run, rank * run->log->block_threads + first);
        warps_alive += warp.alive != 0;
        has_changed |= settle_warp(run, warp);
    }
    for (uint32_t number = 0; number < BARRIERS_PER_BLOCK; number++) {
        const struct barrier *barrier =
            &run->barriers->of_blocks[rank * BARRIERS_PER_BLOCK + number];
        if (barrier->arrived && !barrier->expected && barrier->arrived == warps_alive) {
            release(run, rank, number);
            has_changed = true;
        }
    }
    return has_changed;
}

static void reach_block_barrier(struct ptx_run *run, struct ptx_thread *thread)
{
    uint32_t number, count = 0;
    if (!ptx_require_input(run, thread, 0, "this barrier's number", &number) ||
        (ptx_has_input(run, thread, 1) &&
         !ptx_require_input(run, thread, 1, "this barrier's count", &count)))
        return;
    if (number >= BARRIERS_PER_BLOCK || count % WARP_LANES ||
        (!count && ptx_has_input(run, thread, 1))) {
        ptx_stop(run, thread, "barrier-misuse", "there is no barrier %u of %u threads", number,
                 count);
    } else if (count && COUNTED_PHASE % count && count <= PTX_MOST_BLOCK_THREADS) {
        ptx_stop(run, thread, NULL, "a barrier with a count of %u threads is not modelled", count);
    } else {
        thread->state = STATE_CONVERGING;
        thread->mask = UINT32_MAX;
        thread->awaited = number;
        thread->phase = count / WARP_LANES;
    }
}

/* ---- Clusters */

static void arrive_in_cluster(struct ptx_run *run, struct ptx_thread *thread)
{
    struct ptx_barriers *barriers = run->barriers;
    if (thread->cluster_arrivals > thread->cluster_waits) {
        ptx_stop(run, thread, "barrier-misuse",
                 "%s arrives at the cluster's barrier twice with no wait",
                 ptx_name_of(run, thread));
        return;
    }
    if (thread->cluster_arrivals == barriers->of_cluster.count)
        array_push(
            run->arena, &barriers->of_cluster,
            (struct cluster_phase){ptx_add_object(run, (struct ptx_object){PTX_CLUSTER_BARRIER})});
    signal_object(run, thread, barriers->of_cluster.items[thread->cluster_arrivals++].object, 0, 1);
    ptx_advance(run, thread);
}

static bool settle_cluster(struct ptx_run *run)
{
    struct ptx_thread *end = run->threads + run->log->thread_count;
    size_t count = run->barriers->of_cluster.count;
    if (!count)
        return false;
    struct cluster_phase *phases = run->barriers->of_cluster.items;
    bool is_over = !phases[count - 1].is_over, has_changed = false;
    for (struct ptx_thread *thread = run->threads; is_over && thread < end; thread++)
        is_over = thread->cluster_arrivals == count || thread->state == STATE_EXITED;
    phases[count - 1].is_over |= is_over;
    for (struct ptx_thread *thread = run->threads; is_over && thread < end; thread++)
        if (thread->cluster_arrivals < count)
            signal_object(run, thread, phases[count - 1].object, 0, 1);
    for (struct ptx_thread *thread = run->threads; thread < end; thread++) {
        if (thread->state == STATE_WAITING &&
            ptx_current(run, thread)->opcode == PTX_CLUSTER_WAIT && thread->cluster_waits < count &&
            phases[thread->cluster_waits].is_over) {
            pass(run, thread, phases[thread->cluster_waits++].object, 0);
            has_changed = true;
        }
    }
    return has_changed;
}

void ptx_reach_barrier(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    if (instruction->opcode == PTX_BARRIER || instruction->opcode == PTX_BARRIER_ARRIVE) {
        reach_block_barrier(run, thread);
    } else if (instruction->opcode == PTX_CLUSTER_ARRIVE) {
        arrive_in_cluster(run, thread);
    } else if (instruction->opcode == PTX_CLUSTER_WAIT) {
        thread->state = STATE_WAITING;
    } else if (ptx_require_input(run, thread, instruction->input_count - 1, "this mask",
                                 &thread->mask)) {
        thread->state = STATE_CONVERGING;
        thread->awaited = thread->phase = 0;
        if (!(thread->mask >> thread->lane & 1))
            ptx_stop(run, thread, instruction->opcode == PTX_WARP_BARRIER ? "barrier-misuse" : NULL,
                     "lane %u is not in its own mask, 0x%08x", thread->lane, thread->mask);
    }
}

bool ptx_settle_barriers(struct ptx_run *run)
{
    bool has_changed = settle_cluster(run);
    for (uint32_t rank = 0; rank < ptx_volume(run->launch->cluster); rank++)
        has_changed |= settle_block(run, rank);
    return has_changed;
}

const char *ptx_barrier_obstacle(const struct ptx_run *run, const struct ptx_thread *thread)
{
    if (thread->state == STATE_CONVERGING)
        return "other lanes of its warp never come";
    if (!is_at_block_barrier(run, thread))
        return "other threads of the cluster never arrive";
    const struct barrier *barrier = barrier_of(run, thread);
    if (!barrier->expected)
        return arena_format(run->arena, "only %u threads reach barrier %u", barrier->voters,
                            thread->awaited);
    return arena_format(run->arena, "barrier %u needs %u threads, and gets %u", thread->awaited,
                        barrier->expected * WARP_LANES, barrier->arrived * WARP_LANES);
}

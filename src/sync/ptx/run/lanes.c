/* All inputs are read before any lane is written, since a result may replace its own input. */
#include "sync/ptx/run/lanes.h"

#include "sync/ptx/run/arithmetic.h"

struct exchange {
    struct ptx_run *run;
    uint32_t mask;
    struct ptx_value values[WARP_LANES];
    struct ptx_value all; /* unknown where any is */
};

struct ptx_warp ptx_warp_at(const struct ptx_run *run, uint32_t first_thread)
{
    uint32_t left = run->log->block_threads - first_thread % run->log->block_threads;
    struct ptx_warp warp = {run->threads + first_thread, left < WARP_LANES ? left : WARP_LANES};
    for (uint32_t i = 0; i < warp.count; i++)
        warp.alive |= (uint32_t)(warp.lanes[i].state != STATE_EXITED) << i;
    return warp;
}

static void shuffle(const struct exchange *exchange, struct ptx_thread *thread)
{
    struct ptx_run *run = exchange->run;
    struct ptx_value selector = ptx_input(run, thread, 1), limits = ptx_input(run, thread, 2);
    if (selector.taint || limits.taint) {
        ptx_write_all(run, thread,
                      ptx_mix(ptx_mix(selector, limits), ptx_fresh(run, FROM_DATA, thread->at)));
        return;
    }
    enum ptx_mode mode = ptx_current(run, thread)->mode;
    int lane = thread->lane, step = selector.bits % WARP_LANES, segment = limits.bits >> 8 & 31;
    int bound = (lane & segment) | (int)(limits.bits & 31 & ~segment);
    int source = mode == MODE_UP          ? lane - step
                 : mode == MODE_DOWN      ? lane + step
                 : mode == MODE_BUTTERFLY ? lane ^ step
                                          : (lane & segment) | (step & ~segment);
    bool is_in_range = mode == MODE_UP ? source >= bound : source <= bound;
    source = is_in_range ? source : lane;
    ptx_write(run, thread, 0,
              exchange->mask >> source & 1 ? exchange->values[source]
                                           : ptx_fresh(run, FROM_OPAQUE, thread->at));
    ptx_write(run, thread, 1, ptx_known(is_in_range));
}

static uint32_t lanes_holding(const struct exchange *exchange, uint64_t bits, uint32_t width)
{
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < WARP_LANES; i++)
        lanes |= (uint32_t)!ptx_truncate(exchange->values[i].bits ^ bits, width) << i;
    return lanes & exchange->mask;
}

static uint64_t summarise(const struct exchange *exchange, const struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(exchange->run, thread);
    uint64_t own = exchange->values[thread->lane].bits;
    if (instruction->opcode == PTX_REDUCE) {
        for (uint32_t i = 0; i < WARP_LANES; i++)
            if (exchange->mask >> i & 1 && i != thread->lane)
                ptx_compute(instruction, instruction->combine,
                            (uint64_t[4]){own, exchange->values[i].bits}, &own);
        return own;
    }
    bool matches = instruction->opcode == PTX_MATCH;
    uint32_t lanes = lanes_holding(exchange, matches ? own : 1, matches ? instruction->width : 1);
    if (instruction->mode == MODE_ALL)
        return lanes != exchange->mask ? 0 : matches ? lanes : 1;
    if (matches || instruction->mode == MODE_BALLOT)
        return lanes;
    return instruction->mode == MODE_ANY ? lanes != 0 : !lanes || lanes == exchange->mask;
}

void ptx_exchange(struct ptx_run *run, struct ptx_warp warp, uint32_t mask)
{
    struct exchange exchange = {run, mask};
    ptx_lane_each(lane, warp, mask) {
        exchange.values[lane->lane] = ptx_input(run, lane, 0);
        exchange.all = ptx_mix(exchange.all, exchange.values[lane->lane]);
    }
    uint32_t first = __builtin_ctz(mask);
    ptx_lane_each(lane, warp, mask) {
        enum ptx_opcode opcode = ptx_current(run, lane)->opcode;
        if (opcode == PTX_SHUFFLE) {
            shuffle(&exchange, lane);
        } else if (opcode == PTX_ELECT) {
            ptx_write(run, lane, 0, ptx_known(first));
            ptx_write(run, lane, 1, ptx_known(lane->lane == first));
        } else if (exchange.all.taint) {
            ptx_write_all(run, lane,
                          ptx_mix(exchange.all, ptx_known(opcode == PTX_MATCH ? lane->lane : 0)));
        } else {
            uint64_t result = summarise(&exchange, lane);
            ptx_write(run, lane, 0, ptx_known(result));
            ptx_write(run, lane, 1, ptx_known(result != 0));
        }
        ptx_advance(run, lane);
    }
}

/* Counting a site's accesses by how each one moves on from the last. */
#ifndef PROFILE_MODEL_STRIDE_H
#define PROFILE_MODEL_STRIDE_H

#include "profile/model/block.h"

enum { LEAST_RUN = 3 };

ALWAYS_INLINE bool is_within(int64_t distance, int64_t most)
{
    return (uint64_t)distance + (uint64_t)most <= 2 * (uint64_t)most;
}

ALWAYS_INLINE enum stride_kind change_stride(struct site_history *last, int64_t stride)
{
    if (last->run_length >= LEAST_RUN) {
        uint64_t start = last->address + (uint64_t)stride;
        int64_t shift = (int64_t)(start - last->run_start);
        bool crosses_rows = last->repeated_stride == STRIDE_CONSTANT &&
                            is_within(shift, LONGEST_SEQUENTIAL_STRIDE - 1);
        last->row_step = (int8_t)(crosses_rows ? shift : 0);
        last->run_start = start;
    }
    enum stride_kind kind = !stride                                        ? STRIDE_NONE
                            : is_within(stride, LONGEST_SEQUENTIAL_STRIDE) ? STRIDE_SEQUENTIAL
                                                                           : STRIDE_CONSTANT;
    last->stride = stride;
    last->run_length = 0;
    last->repeated_stride = (uint8_t)kind;
    return kind == STRIDE_CONSTANT ? STRIDE_IRREGULAR : kind;
}

/* The store of an instruction that also loads takes the stride of its load. */
ALWAYS_INLINE bool follows_own_load(const struct site *site, const struct access *access)
{
    return access->is_store && site->loads && !site->is_in_frame &&
           access[-1].instruction == access->instruction;
}

ALWAYS_INLINE void observe_stride(struct site *site, struct access *access, bool is_store)
{
    size_t kind = STRIDE_NONE;
    if (is_store && follows_own_load(site, access)) {
        kind = access[-1].stride;
    } else if (!site->is_in_frame) {
        int64_t stride = (int64_t)(access->address - site->last.address);
        kind = RARELY(stride != site->last.stride) ? change_stride(&site->last, stride)
                                                   : site->last.repeated_stride;
        site->last.address = access->address;
        site->last.run_length++;
    }
    if (!RARELY(site->traits & TRAIT_PREFETCH)) {
        site->counts.accesses[kind][is_store]++;
        site->counts.bytes += access->size;
    }
    access->stride = (uint8_t)kind;
}

#endif

/* The names that messages give to what is in a log. */
#include "sync/ptx/run/log.h"

#include "base/ascii.h"

#include <stdlib.h>

const char *ptx_thread_name(struct arena *arena, const struct ptx_log *log, uint32_t thread)
{
    if (log->thread_count == log->block_threads)
        return arena_format(arena, "thread %u", thread);
    return arena_format(arena, "thread %u of block %u", thread % log->block_threads,
                        thread / log->block_threads);
}

const struct ptx_variable *ptx_variable_at(const struct ptx_kernel *kernel, uint32_t address)
{
    size_t low = 0, high = kernel->shared.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (kernel->shared.items[middle].address <= ptx_offset_in_block(address))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &kernel->shared.items[low - 1] : NULL;
}

/* A function's variable is mangled as _ZZ, the function, E, and its own name after its length. */
static const char *source_name(struct arena *arena, const char *name)
{
    if (!text_starts_with(name, "_Z"))
        return name;
    for (const char *at = name + strlen(name) - 1; at > name; at--) {
        if (at[-1] != 'E' || !ascii_is_digit(*at))
            continue;
        char *start;
        size_t length = strtoul(at, &start, 10);
        if (length <= strlen(start) && strchr("_", start[length]))
            return arena_substring(arena, start, length);
    }
    return name;
}

const char *ptx_bytes_name(struct arena *arena, const struct ptx_log *log, uint32_t low,
                           uint32_t high)
{
    const struct ptx_variable *variable = ptx_variable_at(log->kernel, low);
    uint32_t first = ptx_offset_in_block(low) - variable->address;
    const char *block = log->thread_count == log->block_threads
                            ? ""
                            : arena_format(arena, " in block %u", low >> RANK_SHIFT);
    return arena_format(arena, "bytes %u..%u of %s%s", first, first + high - low - 1,
                        source_name(arena, variable->name), block);
}

const char *ptx_object_name(struct arena *arena, const struct ptx_log *log, uint32_t object)
{
    const struct ptx_object *named = &log->objects.items[object];
    switch (named->kind) {
    case PTX_LANE_BARRIER:
        return arena_format(arena, "the barrier of warp %u", named->address);
    case PTX_CLUSTER_BARRIER:
        return "the cluster's barrier";
    case PTX_WGMMA_GROUP:
        return arena_format(arena, "the warpgroup's wgmma up to number %u", named->address);
    case PTX_MBARRIER:
        return arena_format(
            arena, "the mbarrier at %s",
            ptx_bytes_name(arena, log, named->address, named->address + MBARRIER_BYTES));
    default:
        return arena_format(arena, "barrier %u", named->address);
    }
}

const char *ptx_field_name(struct arena *arena, const struct ptx_kernel *kernel, uint32_t offset)
{
    size_t index = 0;
    while (index + 1 < kernel->parameters.count &&
           kernel->parameters.items[index + 1].offset <= offset)
        index++;
    offset -= kernel->parameters.items[index].offset;
    return offset ? arena_format(arena, "%zu+%u", index, offset)
                  : arena_format(arena, "%zu", index);
}

const char *ptx_taint_name(struct arena *arena, const struct ptx_kernel *kernel,
                           enum ptx_taint taint, uint32_t origin)
{
    if (taint == FROM_ARGUMENT)
        return arena_format(arena, "argument %s, which is not given",
                            ptx_field_name(arena, kernel, origin));
    if (origin == NONE)
        return "a register or memory that was never set";
    return arena_format(arena, "%s '%s' on line %d",
                        taint == FROM_DATA ? "data from" : "the result of",
                        kernel->code.items[origin].mnemonic, ptx_line_of(kernel, origin));
}

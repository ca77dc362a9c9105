/* A run's stamp is kept at its last cell. That cell is also a *seam* where the next run has another
 * version, so a read is fresh if it starts on its version and crosses no seam. One cell past the
 * end of memory ends the last run.
 */
#include "sync/check/stamps.h"

#include "base/random.h"
#include "graph/bitset.h"

enum edge { EDGE_NONE, EDGE_RUN, EDGE_SEAM };

struct mark {
    enum edge edge;
    struct stamp stamp;
};

/* What a cell's mark was; or with NONE, the start of one command's changes. */
struct former_mark {
    uint32_t cell;
    struct mark mark;
};

struct stamps {
    struct arena *arena;
    const struct trace *trace;
    struct mark *marks;
    struct bitset run_ends, seams;
    bool can_undo;
    ARRAY(struct former_mark) history;
    uint64_t hash;
};

static bool version_of(const struct stamps *stamps, struct stamp stamp, int64_t *version)
{
    const struct access *write =
        stamp.access == NONE ? NULL : &stamps->trace->accesses.items[stamp.access];
    *version = write && write->has_version ? write->version : 0;
    return !write || write->has_version;
}

static uint64_t hash_mark(const struct stamps *stamps, uint32_t cell, struct mark mark)
{
    int64_t version;
    if (mark.edge != EDGE_SEAM)
        return 0;
    return version_of(stamps, mark.stamp, &version) ? hash_combine(hash_mix(cell + 1), version)
                                                    : hash_mix(~(uint64_t)cell);
}

static void set_mark(struct stamps *stamps, uint32_t cell, struct mark mark)
{
    struct mark former = stamps->marks[cell];
    if (stamps->can_undo)
        stamps->hash ^= hash_mark(stamps, cell, former) ^ hash_mark(stamps, cell, mark);
    stamps->marks[cell] = mark;
    if (mark.edge == former.edge)
        return;
    (mark.edge == EDGE_NONE ? bitset_remove : bitset_add)(&stamps->run_ends, cell);
    (mark.edge == EDGE_SEAM ? bitset_add : bitset_remove)(&stamps->seams, cell);
}

struct stamps *sync_stamps_create(struct arena *arena, const struct trace *trace, bool can_undo)
{
    uint32_t limit = trace->cell_count + 1;
    struct stamps *stamps = arena_new(arena, struct stamps);
    *stamps = (struct stamps){arena,
                              trace,
                              arena_array(arena, struct mark, limit),
                              bitset_create(arena, limit),
                              bitset_create(arena, limit),
                              can_undo};
    set_mark(stamps, trace->cell_count, (struct mark){EDGE_SEAM, {NONE, NONE}});
    return stamps;
}

struct stamp sync_stamp_at(const struct stamps *stamps, uint32_t cell)
{
    return stamps->marks[bitset_next(&stamps->run_ends, cell)].stamp;
}

uint32_t sync_next_run(const struct stamps *stamps, uint32_t cell)
{
    return bitset_next(&stamps->run_ends, cell) + 1;
}

bool sync_stamped_version(const struct stamps *stamps, uint32_t cell, int64_t *version)
{
    return version_of(stamps, sync_stamp_at(stamps, cell), version);
}

uint64_t sync_hash_versions(const struct stamps *stamps)
{
    return stamps->hash;
}

/* ---- Writes */

static void change_mark(struct stamps *stamps, uint32_t cell, struct mark mark)
{
    if (stamps->can_undo)
        array_push(stamps->arena, &stamps->history,
                   (struct former_mark){cell, stamps->marks[cell]});
    set_mark(stamps, cell, mark);
}

static void end_run(struct stamps *stamps, uint32_t cell, struct stamp stamp, struct stamp next)
{
    int64_t version, next_version;
    bool agree = version_of(stamps, stamp, &version) == version_of(stamps, next, &next_version) &&
                 version == next_version;
    change_mark(stamps, cell, (struct mark){agree ? EDGE_RUN : EDGE_SEAM, stamp});
}

static int64_t stamp_strip(struct stamps *stamps, uint32_t first, uint32_t last, struct stamp stamp)
{
    int64_t work = 1;
    if (first > 0)
        end_run(stamps, first - 1, sync_stamp_at(stamps, first - 1), stamp);
    for (uint32_t cell; (cell = bitset_next(&stamps->run_ends, first)) < last; work++)
        change_mark(stamps, cell, (struct mark){EDGE_NONE});
    end_run(stamps, last, stamp, sync_stamp_at(stamps, last + 1));
    return work;
}

int64_t sync_stamp_writes(struct stamps *stamps, uint32_t command, bool everywhere)
{
    const struct trace *trace = stamps->trace;
    int64_t work = 0;
    if (stamps->can_undo)
        array_push(stamps->arena, &stamps->history, (struct former_mark){NONE});
    access_each(write, trace, operation_at(trace, command)) {
        struct stamp stamp = {command, write - trace->accesses.items};
        if (write->mode != ACCESS_READ &&
            (everywhere || trace->buffers.items[write->buffer].is_demanded))
            strip_each(strip, trace, write)
                work += stamp_strip(stamps, strip.first, strip.first + strip.length - 1, stamp);
    }
    return work;
}

void sync_unstamp_writes(struct stamps *stamps)
{
    for (struct former_mark former; (former = array_pop(&stamps->history)).cell != NONE;)
        set_mark(stamps, former.cell, former.mark);
}

/* ---- Reads */

/* Where two regions of one clause overlap, the later one says which version is meant. */
static uint32_t overruled_cells(const struct trace *trace, const struct operation *op,
                                const struct access *read, uint32_t cell)
{
    access_each(later, trace, op)
        if (later > read && later->mode == ACCESS_READ && sync_access_covers(trace, later, cell))
            return sync_access_reach(trace, later, cell);
    return 0;
}

uint32_t sync_find_stale_cell(const struct stamps *stamps, const struct operation *op,
                              const struct access *read, int64_t *work)
{
    strip_each(strip, stamps->trace, read) {
        for (uint32_t cell = strip.first; cell < strip.first + strip.length; ++*work) {
            int64_t version;
            uint32_t fine = sync_stamped_version(stamps, cell, &version) && version == read->version
                                ? bitset_next(&stamps->seams, cell) + 1 - cell
                                : overruled_cells(stamps->trace, op, read, cell);
            if (!fine)
                return cell;
            cell += fine;
        }
    }
    return NONE;
}

/* Checks a kernel written with Ascend-style set_flag and wait_flag, without the hardware.
 *
 *     example-ascend          a double-buffered vector addition, which is safe
 *     example-ascend faulty   the same, freeing an input buffer before the addition that reads it
 */
#include <makespan/record.h>

#include <stdio.h>
#include <string.h>

/* ---- A stand-in for the device's intrinsics */

enum pipe { PIPE_MTE2, PIPE_V, PIPE_MTE3, PIPE_COUNT };
enum { EVENT_IDS = 8, NAME_BYTES = 32 };

static const char *const pipe_names[PIPE_COUNT] = {"MTE2", "V", "MTE3"};

struct core {
    makespan_recorder *recorder;
    makespan_space unified_buffer;
    makespan_engine pipes[PIPE_COUNT];
    makespan_object flags[PIPE_COUNT][PIPE_COUNT][EVENT_IDS];
};

static void start_core(struct core *core)
{
    *core = (struct core){makespan_recorder_create("vector_add")};
    core->unified_buffer = makespan_record_space(core->recorder, "UB");
    for (enum pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        core->pipes[pipe] = makespan_record_engine(core->recorder, pipe_names[pipe], MAKESPAN_UNORDERED);
}

/* The hardware has one flag for each pair of pipes and id. */
static makespan_object flag_of(struct core *core, enum pipe from, enum pipe to, int id)
{
    makespan_object *flag = &core->flags[from][to][id];
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s_%s_%d", pipe_names[from], pipe_names[to], id);
    if (!flag->id)
        *flag = makespan_record_object(core->recorder, name, MAKESPAN_FLAG, 0);
    return *flag;
}

static makespan_region global(makespan_access access, uint64_t address, uint64_t bytes)
{
    return (makespan_region){access, address, bytes};
}

static makespan_region local(const struct core *core, makespan_access access, uint64_t offset, uint64_t bytes)
{
    return (makespan_region){access, offset, bytes, core->unified_buffer};
}

static void issue(struct core *core, enum pipe pipe, const char *name, makespan_region from, makespan_region to,
                  makespan_site site)
{
    makespan_region regions[] = {from, to};
    makespan_record_command(core->recorder, core->pipes[pipe], &(makespan_command){name, regions, 2}, site);
}

/* Macros, so that findings name the kernel's own lines. */
#define set_flag(from, to, id) \
    makespan_record_signal(core->recorder, core->pipes[from], flag_of(core, from, to, id), 0, MAKESPAN_HERE)
#define wait_flag(from, to, id) \
    makespan_record_wait(core->recorder, core->pipes[to], flag_of(core, from, to, id), 0, MAKESPAN_HERE)
#define copy_gm_to_ubuf(to, from, bytes) \
    issue(core, PIPE_MTE2, "copy_gm_to_ubuf", global(MAKESPAN_READS, from, bytes), local(core, MAKESPAN_WRITES, to, bytes), MAKESPAN_HERE)
#define copy_ubuf_to_gm(to, from, bytes) \
    issue(core, PIPE_MTE3, "copy_ubuf_to_gm", local(core, MAKESPAN_READS, from, bytes), global(MAKESPAN_WRITES, to, bytes), MAKESPAN_HERE)
#define vadds(to, from, bytes) \
    issue(core, PIPE_V, "vadds", local(core, MAKESPAN_READS, from, bytes), local(core, MAKESPAN_WRITES, to, bytes), MAKESPAN_HERE)

/* ---- The kernel */

enum { TILES = 6, TILE_BYTES = 4096, INPUT = 0x100000, OUTPUT = 0x200000 };

static void vector_add(struct core *core, bool frees_early)
{
    for (int slot = 0; slot < 2; slot++) {
        set_flag(PIPE_V, PIPE_MTE2, slot);
        set_flag(PIPE_MTE3, PIPE_V, slot);
    }
    for (int tile = 0; tile < TILES; tile++) {
        int slot = tile % 2, in = slot * TILE_BYTES, out = (2 + slot) * TILE_BYTES;
        wait_flag(PIPE_V, PIPE_MTE2, slot);
        copy_gm_to_ubuf(in, INPUT + tile * TILE_BYTES, TILE_BYTES);
        set_flag(PIPE_MTE2, PIPE_V, slot);

        wait_flag(PIPE_MTE2, PIPE_V, slot);
        wait_flag(PIPE_MTE3, PIPE_V, slot);
        if (frees_early)
            set_flag(PIPE_V, PIPE_MTE2, slot);
        vadds(out, in, TILE_BYTES);
        if (!frees_early)
            set_flag(PIPE_V, PIPE_MTE2, slot);
        set_flag(PIPE_V, PIPE_MTE3, slot);

        wait_flag(PIPE_V, PIPE_MTE3, slot);
        copy_ubuf_to_gm(OUTPUT + tile * TILE_BYTES, out, TILE_BYTES);
        set_flag(PIPE_MTE3, PIPE_V, slot);
    }
    for (int slot = 0; slot < 2; slot++) {
        wait_flag(PIPE_V, PIPE_MTE2, slot);
        wait_flag(PIPE_MTE3, PIPE_V, slot);
    }
}

int main(int count, char **arguments)
{
    struct core core;
    makespan_error error;
    start_core(&core);
    vector_add(&core, count > 1 && strcmp(arguments[1], "faulty") == 0);
    makespan_verdict *verdict = makespan_recorder_check(core.recorder, NULL, &error);
    bool written = verdict && makespan_verdict_write(verdict, &(makespan_rendering){0}, stdout, &error);
    makespan_status status = written ? makespan_verdict_status(verdict) : error.status;
    if (!written)
        fprintf(stderr, "%s:%d: %s\n", error.file, error.line, error.message);
    makespan_verdict_free(verdict);
    makespan_recorder_free(core.recorder);
    return status;
}

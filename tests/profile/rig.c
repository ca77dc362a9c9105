/* The rig's decoder and record. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct instruction rig_instructions[RIG_INSTRUCTIONS];

static bool decode(struct code code, uint32_t *mode, struct instruction *out)
{
    (void)mode;
    *out = rig_instructions[code.bytes[0]];
    return true;
}

struct rig rig_create(void)
{
    void *record = mmap(NULL, sizeof(struct record), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (record == MAP_FAILED)
        abort();
    struct rig rig = {record};
    rig.record->settings.graph_count = 1;
    return rig;
}

struct core *rig_start(struct rig *rig)
{
    rig->engine = profile_engine_create(rig->record, decode);
    return profile_engine_add_core(rig->engine);
}

void rig_destroy(struct rig *rig)
{
    profile_engine_destroy(rig->engine);
    munmap(rig->record, sizeof *rig->record);
}

struct block *rig_block(struct rig *rig, unsigned first, unsigned count)
{
    uint8_t bytes[RIG_INSTRUCTIONS], lengths[RIG_INSTRUCTIONS];
    for (unsigned i = 0; i < count; i++)
        bytes[i] = (uint8_t)(first + i);
    memset(lengths, 1, sizeof lengths);
    struct block_source source = {.address = first,
                                  .file_offset = first,
                                  .bytes = bytes,
                                  .lengths = lengths,
                                  .byte_count = count,
                                  .instruction_count = count};
    return profile_engine_block(rig->engine, &source);
}

void rig_define(unsigned index, enum operation_kind kind, int target, int source)
{
    profile_instruction_clear(&rig_instructions[index]);
    struct operation *operation = profile_operation_add(&rig_instructions[index], kind);
    if (target != NO_REGISTER)
        profile_operands_add(&operation->targets, (unsigned)target, ALL_BYTES);
    if (source != NO_REGISTER)
        profile_operands_add(&operation->sources, (unsigned)source, ALL_BYTES);
}

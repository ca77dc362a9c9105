/* A block of instructions as the models replay it: steps, and the accesses that it made. */
#ifndef PROFILE_MODEL_BLOCK_H
#define PROFILE_MODEL_BLOCK_H

#include "base/arena.h"
#include "profile/decode/instruction.h"
#include "profile/record/record.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE static __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* Compiles a hot function twice, and picks one by the processor when it is loaded. */
#if defined(__x86_64__) && __GNUC__ >= 12
#define FOR_THIS_PROCESSOR __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define FOR_THIS_PROCESSOR __attribute__((noinline))
#endif

/* Scatters keys over a table whose size is a power of two, more cheaply than a full hash. */
ALWAYS_INLINE size_t table_index(uint64_t key, unsigned bits)
{
    return key * 0x9E3779B97F4A7C15U >> (64 - bits);
}

/* A slot holds what a model knows of a run of bytes in a register that have one last writer. */
enum {
    SLOT_ZERO = REGISTER_COUNT, /* never written */
    SLOT_SINK,                  /* never read */
    SLOT_JOINED,
    SLOT_RESULT,
    SLOT_CONTROL,
    SLOT_STRIDE = 112, /* from a register's byte to its next */
    VALUE_SLOTS = SLOT_STRIDE * REGISTER_BYTES,
    SLOT_COUNT = 2 * VALUE_SLOTS /* the rest are for the readers of each, under EDGES_WAR */
};

/* Whether what a slot holds can outlive its instruction. */
static inline bool slot_is_lasting(uint16_t slot)
{
    return slot % SLOT_STRIDE < FIRST_TEMPORARY || slot == SLOT_CONTROL;
}

enum { STEP_SOURCES = 3, STEP_TARGETS = 2 };

/* What a step needs in the default model, beside its sources. */
enum unit { UNIT_ANY, UNIT_MEMORY, UNIT_ATOMIC, UNIT_PREFETCH, UNIT_DIVIDER, UNIT_VECTOR };

/* An operation with a fixed number of slots, so that replaying it needs no loop. The unused ones
 * come last. */
struct step {
    uint8_t kind; /* enum operation_kind */
    uint8_t latency;
    uint8_t issue_slots;  /* 0 or 1 */
    bool follows_last;    /* the last step's result is a source too, and is still at hand */
    uint16_t instruction; /* its index in the block */
    uint16_t sources[STEP_SOURCES], targets[STEP_TARGETS]; /* slots, times SLOT_SCALE */
    uint16_t vector_bytes;
    uint8_t unit;
    struct site *site;
};

/* With this, a processor can index the graph's 16-byte slots without a shift. */
enum { SLOT_SCALE = 2 };
#define SLOT(slots, scaled) \
    (*(__typeof__(slots))(void *)((char *)(slots) + (scaled) * (sizeof *(slots) / SLOT_SCALE)))

struct steps {
    const struct step *first, *end; /* the one at `end` may be read too */
};

/* Neighbouring accesses of one instruction are joined, up to this size. */
enum { MOST_ACCESS_BYTES = 64, NO_INSTRUCTION = UINT16_MAX };

struct access {
    uint64_t address;
    union {
        struct {
            uint16_t instruction;
            uint8_t size;
            bool is_store;
            uint8_t stride; /* enum stride_kind */
            bool missed;    /* in the first graph's cache */
        };
        uint64_t description; /* all of those, since they are written and compared at once */
    };
};

ALWAYS_INLINE uint64_t access_description(unsigned instruction, unsigned size, bool is_store)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the fields' order in a word");
    return instruction | size << 16 | (is_store ? 1U << 24 : 0);
}

enum { MOST_INSTRUCTION_BYTES = 15 };

struct block_source {
    uint64_t address;
    uint16_t module;
    uint64_t file_offset;
    uint32_t mode;
    /* After the last instruction, `bytes` has up to MOST_INSTRUCTION_BYTES more that may follow. */
    const uint8_t *bytes, *lengths;
    size_t byte_count, instruction_count;
    struct call_site caller;
};

struct block {
    uint64_t address, end_address;
    uint32_t instruction_count,
        vertex_count; /* the second with one access for each load or store */
    enum flow flow;
    bool has_computed_target; /* it ends in an indirect jump or call */
    struct block_source source;
    uint32_t mode_after;
    struct mode_input mode_inputs[MOST_MODE_INPUTS]; /* of its last instruction */
    bool is_modal, ends_unemulated;
    struct block *in_other_mode; /* the same code */
    struct site **sites;
    struct block_record *record;
    struct version *versions[EDGE_SETS];
};

/* Decodes the instructions of a block in turn. */
struct block_reader {
    const struct block *block;
    decoder *decode;
    uint32_t next, offset, mode;
};

static inline struct block_reader block_reader(const struct block *block, decoder *decode)
{
    return (struct block_reader){block, decode, .mode = block->source.mode};
}

static inline bool block_read(struct block_reader *reader, struct instruction *out)
{
    const struct block *block = reader->block;
    if (reader->next == block->instruction_count)
        return false;
    struct code code = {block->source.bytes + reader->offset,
                        block->source.lengths[reader->next++]};
    reader->offset += code.length;
    if (!reader->decode(code, &reader->mode, out))
        profile_instruction_unknown(out);
    return true;
}

/* A block's accesses end with one of NO_INSTRUCTION. These move a cursor through them, and yield
 * those of one load or store in turn, then NULL. */
ALWAYS_INLINE struct access *next_load(struct access **cursor, unsigned instruction)
{
    while (RARELY((*cursor)->instruction < instruction))
        ++*cursor;
    return (*cursor)->instruction == instruction && !(*cursor)->is_store ? (*cursor)++ : NULL;
}

ALWAYS_INLINE struct access *next_store(struct access **cursor, unsigned instruction)
{
    while (RARELY((*cursor)->instruction < instruction ||
                  ((*cursor)->instruction == instruction && !(*cursor)->is_store)))
        ++*cursor;
    return (*cursor)->instruction == instruction ? (*cursor)++ : NULL;
}

/* The usual case: the access at the cursor is the step's, and the last of its instruction. */
ALWAYS_INLINE bool is_only_access(const struct access *cursor, const struct step *step,
                                  bool is_store)
{
    return cursor->instruction == step->instruction && cursor->is_store == is_store &&
           cursor[1].instruction != step->instruction;
}

#endif

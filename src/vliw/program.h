/* A program: bundles of slots, for one machine.
 *
 *     struct vliw_program *program = vliw_program_create(machine);
 *     vliw_add_bundle(program);
 *     vliw_add_slot(program, (struct vliw_slot){VLIW_CONST, engine, {destination, 7}});
 *
 * A bundle that gets no slot is an idle cycle.
 */
#ifndef VLIW_PROGRAM_H
#define VLIW_PROGRAM_H

#include "base/array.h"
#include "vliw/machine.h"

#define VLIW_MOST_PROGRAM_BYTES ((size_t)256 << 20)

struct vliw_slot {
    uint8_t opcode;                       /* an enum vliw_opcode, which the engine must have */
    uint8_t engine;                       /* an index into the machine's engines */
    int32_t operands[VLIW_MOST_OPERANDS]; /* a constant is its 32 bits */
    uint32_t position; /* among the bundle's slots on that engine; vliw_add_slot sets it */
};

struct vliw_bundle {
    uint32_t first_slot, slot_count;
    int line, column; /* in the program's file, or 0 */
    bool is_free;     /* it names no engine, so it takes no cycle */
};

struct vliw_program {
    struct arena *arena;
    struct vliw_machine machine;
    const char *file;        /* NULL unless it was read from one */
    const char *python_call; /* that built it, where that file is Python */
    ARRAY(struct vliw_bundle) bundles;
    ARRAY(struct vliw_slot) slots; /* where two write one word in a cycle, the later wins */
};

struct makespan_program {
    struct vliw_program program;
};

NEVER_NULL struct vliw_program *vliw_program_create(const struct vliw_machine *machine);
void vliw_program_destroy(struct vliw_program *program);

/* From JSON. `file` is the name for errors, and is read where `text` is NULL. */
struct vliw_program *vliw_program_parse(const char *file, const char *text,
                                        const struct vliw_machine *machine, makespan_error *error);

/* Every program is inside a handle, and to free either is to free both. */
static inline makespan_program *vliw_program_handle(struct vliw_program *program)
{
    return (makespan_program *)program;
}

void vliw_add_bundle(struct vliw_program *program);
/* Adds to the last bundle, in any order of engines. Returns the slot's index. */
uint32_t vliw_add_slot(struct vliw_program *program, struct vliw_slot slot);

/* The bundle that holds a slot. */
uint32_t vliw_bundle_of(const struct vliw_program *program, uint32_t slot);

static inline int vliw_slot_latency(const struct vliw_machine *machine,
                                    const struct vliw_slot *slot)
{
    return machine->engines[slot->engine].latency[slot->opcode];
}

struct vliw_words {
    int64_t first; /* as the program gave it: it may be negative, or beyond scratch */
    int count;
};

/* The scratch that a slot touches. `written.count` is 0 where it writes none. */
struct vliw_access {
    struct vliw_words written, read[VLIW_MOST_OPERANDS - 1];
    int read_count;
};

struct vliw_access vliw_slot_access(const struct vliw_machine *machine,
                                    const struct vliw_slot *slot);

/* As in the program's file, without the punctuation: "+ 4 0 8". */
const char *vliw_slot_text(struct arena *arena, const struct vliw_machine *machine,
                           const struct vliw_slot *slot);

#endif

/* Writing a copy's code together with its waypoints, for the copiers of blocks and of loops. */
#ifndef PROFILE_TRACER_WRITER_H
#define PROFILE_TRACER_WRITER_H

#include "profile/tracer/copier.h"
#include "profile/tracer/emitter.h"

#define IN_AREA(member) offsetof(struct area, member)

enum { WORD = sizeof(uint64_t) };

struct writer {
    struct arena *arena;
    waypoint_list *waypoints;
    const struct copy_layout *layout;
    struct copy *copy;
    struct emitter code;
    struct waypoint state; /* at the end of the code so far */
    unsigned counted;      /* the block's instructions, in a counting copy; else 0 */
};

/* A copy is entered with rax and rcx, the pair, saved in the area. */
struct writer writer_start(struct arena *arena, waypoint_list *waypoints,
                           const struct copy_layout *layout, uint64_t offset, struct copy *copy);

/* Says that `state` holds from here on. */
void writer_mark(struct writer *writer);
/* And that the program is at `address`, with `done` of the block's instructions behind it. */
void writer_arrive(struct writer *writer, uint64_t address, unsigned done);

void writer_borrow(struct writer *writer, unsigned number);
void writer_give_back(struct writer *writer);
void writer_save_pair(struct writer *writer);
void writer_restore_pair(struct writer *writer, uint64_t address);

/* Goes on down the chain, unless the target is the block and its first `length` bytes are as they
 * were. The second checks only the bytes, and goes to `other`. Both use the pair. */
void writer_check(struct writer *writer, const struct copy_order *order, size_t length);
void writer_check_bytes(struct emitter *code, const struct copy_order *order, size_t length,
                        uint64_t other);

void writer_set_target(struct writer *writer, uint64_t target);
void writer_exit_by_table(struct writer *writer, uint64_t target);

/* ---- The program's instructions */

/* NULL where none is relative to rip. */
const ZydisDecodedOperand *relative_operand(const struct x86_instruction *x86);

/* A bit for each general register, by its number. */
unsigned used_registers(const struct x86_instruction *x86);

/* Gives the operand that is relative to rip a base register, which must hold what rip would have.
 * Returns its number, or NOT_BORROWED where all that the instruction could name are `taken`. */
int rebase(const struct x86_instruction *x86, const uint8_t *bytes, unsigned taken,
           uint8_t changed[MOST_INSTRUCTION_BYTES]);

/* A direct jump, or a branch that has a long form, as `loop` and `jrcxz` have not. */
bool is_plain_jump(const struct x86_instruction *x86);

#endif

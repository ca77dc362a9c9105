/* The copier: x86-64 code that does what a block of the program does, and logs it.
 *
 * A copy has the block's own instructions, each after a few moves that log its probes. It changes
 * neither the flags nor the stack, and calls push their true return address. What a thread must
 * put aside goes into its area, which it reaches through gs: Linux programs leave that unused.
 *
 * Every exit puts the program's next address into the area, and jumps through a table to a chain
 * of copies. Each of those checks that it is for that address, and that the program's bytes are
 * still those that it was made from; so code that is rewritten or unmapped needs no other care.
 * A chain ends in the trap, a system call that only the tracer sees. A full log leads there too.
 *
 * A counting copy logs nothing, and only takes its instructions from the thread's allowance. Those
 * have a table of their own, and jump straight to each other where they can (links.h). A spent
 * allowance leads to the trap.
 *
 * A loop copy has all the blocks of a tight loop, which jump straight to each other and count their
 * instructions in a register that the loop does not use. So it keeps the program's own speed.
 *
 * For any point in a copy, a waypoint says what the program's true state is. So a thread can be
 * taken out wherever it stops: at the trap, at a fault, or for a signal.
 */
#ifndef PROFILE_TRACER_COPIER_H
#define PROFILE_TRACER_COPIER_H

#include "base/array.h"
#include "profile/tracer/probes.h"

enum {
    MOST_COPIED_INSTRUCTIONS = 64,
    MOST_COPIED_BYTES = MOST_COPIED_INSTRUCTIONS * MOST_INSTRUCTION_BYTES,
    MOST_COPY_BYTES = 1 << 14,
    MOST_DIRECT_EXITS = 2,
    MOST_LOOP_BLOCKS = 32,
    MOST_LOOP_BYTES = 1 << 10,
    TABLE_ENTRIES = 1 << 16, /* by the low bits of an address */
    LOG_UNIT = 1 << 16,      /* a log ends at a multiple of this, and its last entry runs over */
    LOG_OVERRUN = 1 << 14,
};

/* The start of a thread's area. Its log follows. */
struct area {
    uint64_t rax, rcx, borrowed;
    uint64_t target;   /* the program's next address */
    uint64_t cursor;   /* the end of the log's last entry, from the start of the area */
    int64_t allowance; /* of instructions, in counting copies */
    uint64_t looped;   /* instructions, in loop copies */
    uint64_t counter;  /* the own value of the register that counts those */
};

/* An entry of the log starts with these words, as they are at the block's start. */
enum { ENTRY_BLOCK, ENTRY_RSP, ENTRY_RAX, ENTRY_WORDS };
/* These follow in a block that logs its arguments. */
enum { ENTRY_RDI = ENTRY_WORDS, ENTRY_RSI, ENTRY_RDX, ENTRY_WORDS_WITH_ARGUMENTS };

enum { NOT_BORROWED = -1, ALL_DONE = UINT8_MAX };

/* It holds from its offset in the copies up to the next one's. */
struct waypoint {
    uint64_t offset;
    uint64_t address; /* of the program's next instruction; 0 where that is the area's `target` */
    int8_t borrowed;  /* the register whose value is in the area's `borrowed` */
    int8_t counter;   /* the one that holds the area's `looped`, or NOT_BORROWED */
    bool has_saved_pair; /* rax and rcx are in the area */
    uint8_t done;        /* how many instructions of the log's last entry have run */
    uint8_t prepaid;     /* instructions that were taken from the allowance, and have yet to run */
};

typedef ARRAY(struct waypoint) waypoint_list;

/* Where things are in the traced process. */
struct copy_layout {
    uint64_t table, code;
    uint64_t log_end; /* from the start of an area */
};

enum handling {
    HANDLING_COPY,
    HANDLING_SYSTEM_CALL, /* the thread makes it from its own code */
    HANDLING_STEP         /* and so for an instruction that is unknown, or that cannot be moved */
};

struct copy_order {
    uint64_t address;
    const uint8_t *bytes;   /* the program's own */
    const uint8_t *present; /* the same as they are in memory, with the tracer's breakpoints */
    size_t length;
    size_t wanted_end; /* no instruction but the first starts at or beyond this */
    uint32_t number;
    bool logs_arguments;
    uint64_t offset, next_in_chain; /* in the copies */
    bool only_counts;
    bool is_fixed; /* its bytes need no check: see links.h */
};

/* A jump of a counting copy that goes through the table, until its distance is patched. */
struct direct_exit {
    uint64_t target;
    uint32_t offset; /* of that distance, in the copies */
};

struct copy {
    enum handling handling; /* unless that is HANDLING_COPY, it is one instruction, and no code */
    unsigned instruction_count, byte_count, entry_words, operand_count;
    uint8_t lengths[MOST_COPIED_INSTRUCTIONS];
    struct memory_operand operands[MOST_COPIED_INSTRUCTIONS * MOST_MEMORY_OPERANDS];
    bool ends_early;
    uint32_t direct_entry; /* the offset after the checks, in a counting copy of fixed code; or 0 */
    unsigned exit_count;
    struct direct_exit exits[MOST_DIRECT_EXITS];
    size_t code_bytes;
    uint8_t code[MOST_COPY_BYTES];
};

/* The trap must be at offset 0. Both add their waypoints. */
void copier_write_trap(struct arena *arena, waypoint_list *waypoints, struct copy *copy);
void copier_copy(struct arena *arena, waypoint_list *waypoints, const struct copy_layout *layout,
                 const struct copy_order *order, struct copy *copy);

/* It is entered at the first block, whose order also gives its place. Each must end in a direct
 * jump, a branch or neither. False where the loop leaves too few registers. */
bool copier_copy_loop(struct arena *arena, waypoint_list *waypoints,
                      const struct copy_layout *layout, const struct copy_order *blocks,
                      unsigned count, struct copy *copy);

/* False where the bytes are no whole instruction. */
static inline bool copier_decode(const uint8_t *bytes, size_t length, struct x86_instruction *x86)
{
    return ZYAN_SUCCESS(profile_x86_decode((struct code){bytes, length}, x86));
}

#endif

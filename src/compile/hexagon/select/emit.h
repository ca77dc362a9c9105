/* Emitting instructions. One that touches no memory is emitted once, and outside every loop that
 * its inputs do not vary in. */
#ifndef COMPILE_HEXAGON_SELECT_EMIT_H
#define COMPILE_HEXAGON_SELECT_EMIT_H

#include "compile/hexagon/machine/machine.h"
#include "compile/loop/passes.h"
#include "compile/region/build.h"
#include "compile/region/overlap.h"
#include "compile/region/uses.h"

enum { VECTOR_BITS = BYTE * VECTOR_BYTES, MOST_PARTS = 4 };
enum { MOST_SYNTAX_BYTES = 96, MOST_INDEX_SHIFT = 3 };
enum { MOST_IN_A_ROW = 16 }; /* registers that one load or store of the IR may span */

/* A register that steps on in each trip of its loop: see address.c. */
struct induction {
    struct linear base; /* with the constant that the register starts at */
    struct expr *step;
    struct operand start;
    uint32_t variable, users;
    struct instruction *access;    /* its last user */
    const struct opcode *stepping; /* the form of that which steps the register itself, if any */
};

/* A vector that has been loaded, and how many stores had come before. */
struct loaded {
    const struct location *location;
    struct operand vector;
    size_t stores;
};

/* A region whose code is being selected. */
struct scope {
    const struct region *region;
    struct code_loop *loop;
    struct scope *parent;
    bool is_open;
    ARRAY(struct induction) inductions;
    ARRAY(struct loaded) loaded;
    ARRAY(const struct location *) stores; /* NULL for an inner loop */
};

/* The registers that hold a value. In lanes of `width` bits there may be several, and then part p
 * holds the lanes p, p + count, p + 2 * count and so on, as the widening instructions leave them.
 */
struct value {
    struct operand parts[MOST_PARTS];
    uint8_t count;
    bool is_negated; /* of a predicate */
};

struct selector {
    struct arena *arena;
    const struct machine *machine;
    struct routine *routine;
    struct loop_code *code;
    struct uses uses;
    struct obstacle obstacle;
    size_t most_registers;

    struct scope *scope;
    ARRAY(struct scope *) homes; /* where each register is made */
    struct place place;
    struct map instructions_by_hash, values_by_key, places_by_object;
    ARRAY(struct instruction *) instructions;
    ARRAY(struct value) values;
    ARRAY(uint8_t) pool; /* constant vectors */
    struct expr *dummy;
    uint32_t pool_object;           /* plus one */
    ARRAY(uint32_t) symbol_objects; /* the object of each of the code's symbols */
};

#define NONE ((struct operand){0})
#define INPUTS(...) ((const struct operand[MOST_INPUTS]){__VA_ARGS__})

/* Each `$` in the syntax stands for `type`, such as "uh". */
struct operand emit_typed(struct selector *s, const char *syntax, const char *type,
                          const struct operand *inputs);
#define EMIT(s, syntax, ...) emit_typed(s, syntax, NULL, INPUTS(__VA_ARGS__))
#define EMIT_AS(s, type, syntax, ...) emit_typed(s, syntax, type, INPUTS(__VA_ARGS__))

/* An instruction at the end of the current scope, such as a load or a store. */
struct instruction *emit_here(struct selector *s, const char *syntax, const struct operand *inputs,
                              const struct location *location);

struct operand emit_number(struct selector *s, int64_t number);
struct operand emit_pair(struct selector *s, struct operand low, struct operand high);

/* A register that the current scope makes, by other means than an instruction. */
struct operand scope_register(struct selector *s, unsigned file, unsigned width);

/* The base of an object's loads and stores: a slot of the frame, or a register. */
struct operand object_base(struct selector *s, uint32_t object);

/* The address of that many new bytes of the frame. */
struct expr *new_temporary(struct selector *s, uint32_t bytes);

/* An address at which any window may be loaded and stored, for accesses whose guards are 0. */
struct expr *dummy_address(struct selector *s);

struct operand constant_vector(struct selector *s, const uint8_t bytes[VECTOR_BYTES]);

/* Values are remembered by their expression and a `form`. NULL if none is at hand. */
const struct value *recall(const struct selector *s, const struct expr *expr, unsigned form);
struct value remember(struct selector *s, const struct expr *expr, unsigned form,
                      struct value value);

/* The forms: */
enum { AS_WORD, AS_DOUBLE, AS_PREDICATE, AS_WHOLE_WORD, AS_SCALAR_FORMS };

static inline bool is_single_use(const struct selector *s, const struct expr *expr)
{
    return uses_of(&s->uses, expr) <= 1;
}

/* Gives up on this routine. The selection goes on, but its code is of no use. */
void give_up(struct selector *s, const struct expr *expr, const char *why);

#endif

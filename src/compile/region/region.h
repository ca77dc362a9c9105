/* The typed IR in regions: a routine is a tree of loops, in predicated SSA form.
 *
 * There are no blocks. A region lists its loads, stores and inner loops in order, and a load or a
 * store has a guard. All else is a pure expression, which is hash-consed, belongs to the innermost
 * loop that it varies in, and is computed where it is first needed. A loop of at most one trip is
 * an `if`.
 *
 * Every value is an exact integer with a known range. Nothing overflows: C's types appear as WRAP,
 * which vanishes where the range fits. So one formula matches a saturating sum whatever casts the C
 * has, and a target may compute a value in any lanes that hold its range, or the bits that its
 * users read. A truth value is 0 or 1. An address counts modulo 2^32.
 */
#ifndef COMPILE_REGION_REGION_H
#define COMPILE_REGION_REGION_H

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "compile/region/range.h"

enum { ADDRESS_BITS = WORD, MOST_VALUE_BITS = DOUBLE, MOST_SHIFT = MOST_VALUE_BITS - 1 };
enum { MEMORY_ALIGNMENT = 128 }; /* of a kernel's `struct memory`, in bytes */

enum expr_kind {
    EXPR_CONSTANT,  /* `number` */
    EXPR_PARAMETER, /* the one of that `number` */
    EXPR_OBJECT,    /* the address of the object of that `number` */
    EXPR_LANE,      /* 0 to `lanes` - 1 */
    EXPR_INDEX,     /* how many trips `region` has finished */
    EXPR_CARRIED,   /* the variable of that `number` of `region`, as a trip starts */
    EXPR_RESULT,    /* the variable of that `number` of `loop`, after it */

    /* The low bits of these follow from the low bits of their operands: */
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_AND,
    EXPR_OR,
    EXPR_XOR,
    EXPR_SHIFT_LEFT, /* by an exact count of 0 to 63 */
    EXPR_SELECT,     /* (truth, if 1, if 0) */
    EXPR_WRAP,       /* the value of the type `bits`, `is_signed` with the operand's low bits */

    /* The operands of each of these must all fit one type of 64 bits: */
    EXPR_SHIFT_RIGHT, /* by 0 to 63, rounding down */
    EXPR_DIVIDE,      /* rounding towards zero; any value in range where the divisor is zero */
    EXPR_REMAINDER,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_ABS,
    EXPR_LESS,
    EXPR_EQUAL,
    EXPR_COUNT_ONES, /* of a value that is not negative */
    EXPR_BIT_LENGTH, /* likewise: 0 for 0, and otherwise one more than the highest bit's place */

    /* Across lanes. The sums are modulo 2^32, and signed. */
    EXPR_GROUP_SUM, /* each of `lanes` lanes is the sum of as many adjacent ones of the operand */
    EXPR_PAIR_SUMS, /* the sums of adjacent pairs of the first operand, and then of the second */
    EXPR_SLIDE,     /* the first operand's last lane, and then the second's but for its last */
    EXPR_REDUCE,    /* all lanes, joined by the kind in `number` */

    /* Statements: */
    EXPR_LOAD,  /* (address, guard), of the type `bits`, `is_signed`; any value if the guard is 0 */
    EXPR_STORE, /* (address, guard, value): its low `bits`, which are 8, 16, 32 or 64 */
    EXPR_LOOP,  /* runs `loop` */

    EXPR_KINDS
};

enum { ADDRESS, GUARD_OF, STORED }; /* the operands of a load or a store */

/* What is known of an access besides its address. Zeroed, that is nothing. A scalar's address is a
 * multiple of its size. */
struct access {
    /* It stays within these bytes of the parameter or object that its address starts from, as the
     * subscript of a member array does. Unknown where `end_byte` is 0. */
    uint32_t first_byte, end_byte;
    bool is_volatile;
    /* A test at run time has told the groups of this version of a loop apart: see overlap.h. */
    const struct version *version;
    uint8_t group;
};

struct expr {
    enum expr_kind kind;
    uint8_t bits;
    bool is_signed;
    uint16_t lanes; /* 1 for a scalar, which stands for each lane beside a vector */
    uint32_t id;    /* counts from 0 in a routine, and is above those of its operands */
    struct expr *operands[3];
    exact number;
    struct range range;
    struct region *region, *loop;
    bool is_data; /* it is no sum or product of an index, a variable, a parameter or an object */
    struct access access;
    const struct location *location; /* of a load or a store: see overlap.h */
    struct place place;
};

/* A variable that one trip hands to the next. It holds `initial` and then each `next`, wrapped to
 * the type of `start`. Its result is the last of those. */
struct carried {
    struct expr *start, *initial, *next, *result;
};

struct region {
    struct routine *routine;
    struct region *parent; /* NULL for the routine's body */
    uint32_t id, depth;
    uint32_t number; /* the same in each copy of a loop */
    struct place place;

    /* A counted loop runs `trips` times, from 0 to 2^32 - 1. Any other runs once, and again while
     * `repeats` ends a trip as 1. */
    struct expr *trips, *repeats, *index;
    ARRAY(struct carried) carried;
    ARRAY(struct expr *) body;

    /* What the loop passes have made of it: */
    uint32_t lanes, copies; /* the trips of the source that one of its own does side by side */
    double likely_trips;    /* for estimates, where its count is not known */
    bool is_fallback;       /* for the calls that fail a version's test */
    bool is_remainder;      /* for the trips that do not fill a vector, or a round of copies */
    bool must_branch;       /* an `if` that must not become guards */
};

struct parameter {
    const char *name;
    uint8_t bits;
    bool is_signed, is_pointer, is_restrict;
    uint32_t alignment, readable_bytes; /* of what a pointer points to, where that is known */
};

struct relocation {
    uint32_t at_byte, object; /* the object's address is added to the word there */
};

/* A local array, a table or a static. Code may give it any alignment unless it is external. */
struct object {
    enum { OBJECT_LOCAL, OBJECT_STATIC, OBJECT_EXPORTED, OBJECT_EXTERNAL } linkage;
    const char *name;
    uint32_t bytes, alignment;
    bool is_constant;
    const uint8_t *contents; /* of a static or an exported one */
    ARRAY(struct relocation) relocations;
};

struct routine {
    struct arena *arena;
    const char *name;
    ARRAY(struct parameter) parameters;
    ARRAY(struct object) objects;
    struct region *body;
    struct expr *returned; /* NULL for void; its range fits the result's type */
    uint8_t returned_bits;

    /* For build.h: */
    struct region *open;
    struct place place; /* given to each new expression and loop */
    ARRAY(struct expr *) exprs;
    ARRAY(struct region *) regions;
    struct map shared;
};

static inline bool is_constant(const struct expr *expr)
{
    return expr->kind == EXPR_CONSTANT;
}

static inline bool is_number(const struct expr *expr, exact number)
{
    return is_constant(expr) && expr->number == number;
}

static inline bool is_truth(const struct expr *expr)
{
    return range_fits(expr->range, 1, false);
}

/* An AND, an OR or an XOR of truth values. */
static inline bool is_connective(const struct expr *expr)
{
    return expr->kind >= EXPR_AND && expr->kind <= EXPR_XOR && is_truth(expr->operands[0]) &&
           is_truth(expr->operands[1]);
}

static inline bool is_variable(const struct expr *expr)
{
    return expr->kind == EXPR_CARRIED || expr->kind == EXPR_RESULT;
}

/* Whether it points to all of a kernel's `struct memory`: no other is known to be so aligned. */
static inline bool is_whole_memory(const struct parameter *parameter)
{
    return parameter->alignment >= MEMORY_ALIGNMENT;
}

/* What decides how often a loop runs. */
static inline struct expr *control_of(const struct region *loop)
{
    return loop->trips ? loop->trips : loop->repeats;
}

static inline bool is_if(const struct region *region)
{
    return region->trips && is_truth(region->trips);
}

static inline bool region_holds(const struct region *outer, const struct region *inner)
{
    while (inner->parent && inner->depth > outer->depth)
        inner = inner->parent;
    return inner == outer;
}

static inline bool varies_in(const struct expr *expr, const struct region *loop)
{
    return region_holds(loop, expr->region);
}

#endif

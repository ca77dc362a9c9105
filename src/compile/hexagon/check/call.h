/* One call of the function under test: its arguments, the memory it touches, and its results. */
#ifndef COMPILE_HEXAGON_CHECK_CALL_H
#define COMPILE_HEXAGON_CHECK_CALL_H

#include "compile/front/routine.h"
#include "compile/hexagon/check/script.h"
#include "compile/ir/bits.h"

/* What the C touches of one array, with some bytes on each side. Only its own pages are mapped. */
struct span {
    const char *name;
    uint32_t global;  /* one more than the number of the object that it is; or else 0 */
    uint32_t pointer; /* where `name` points */
    uint32_t address, bytes;
    const uint8_t *before;
    const uint8_t *after; /* NULL where the pages are only read */
};

struct call {
    exact *arguments;
    ARRAY(struct span) spans;
    uint64_t returned;
    bool overlaps;
};

typedef ARRAY(struct call) call_list;

/* Whether other files see an object, so that the test must set it and read it back. */
static inline bool is_global(const struct object *object)
{
    return object->linkage == OBJECT_EXTERNAL ||
           (object->linkage == OBJECT_EXPORTED && !object->is_constant &&
            !object->relocations.count);
}

static inline uint32_t object_bytes(const struct object *object)
{
    enum { GUESSED_BYTES = 4096 }; /* of `extern int table[];` */
    return object->bytes ? object->bytes : GUESSED_BYTES;
}

static inline bool keeps_state(const struct object *object)
{
    return object->linkage != OBJECT_LOCAL && !object->is_constant && !is_global(object);
}

#endif

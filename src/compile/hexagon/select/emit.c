/* Emitting instructions, with value numbering and loop-invariant code motion. */
#include "compile/hexagon/select/emit.h"

#include "base/random.h"
#include "compile/hexagon/select/data.h"

#include <string.h>
#include <sys/param.h>

enum { FORMS = 256 };

void give_up(struct selector *s, const struct expr *expr, const char *why)
{
    if (!s->obstacle.text)
        s->obstacle = (struct obstacle){why, expr->place};
}

struct operand scope_register(struct selector *s, unsigned file, unsigned width)
{
    array_push(s->arena, &s->homes, s->scope);
    return new_register(s->code, file, width);
}

static bool is_at_hand(const struct selector *s, struct operand operand)
{
    const struct scope *home = s->homes.items[operand.id];
    return home->is_open && home->region->depth <= s->scope->region->depth;
}

static const struct opcode *opcode_of(struct selector *s, const char *syntax, const char *type)
{
    char spelt[MOST_SYNTAX_BYTES], *end = spelt;
    for (; *syntax; syntax++)
        end = *syntax == '$' && type ? stpcpy(end, type) : mempcpy(end, syntax, 1);
    *end = '\0';
    const struct opcode *opcode = machine_opcode(s->machine, spelt);
    if (!opcode && !s->obstacle.text)
        s->obstacle =
            (struct obstacle){arena_format(s->routine->arena, "there is no `%s`", spelt), s->place};
    return opcode ? opcode : machine_opcode(s->machine, "Vd = #0");
}

static struct instruction *append(struct selector *s, const struct opcode *opcode,
                                  const struct operand *inputs)
{
    struct instruction *instruction = arena_new(s->arena, struct instruction);
    *instruction = (struct instruction){opcode, .place = s->place};
    memcpy(instruction->inputs, inputs, sizeof instruction->inputs);
    for (unsigned i = 0; opcode && i < opcode->result_count; i++)
        instruction->results[i] =
            scope_register(s, opcode->results[i].file, opcode->results[i].width);
    if (!opcode)
        instruction->results[0] = scope_register(s, s->code->registers.items[inputs->id].file, 2);
    array_push(s->arena, &s->scope->loop->steps, (struct step){instruction});
    return instruction;
}

struct instruction *emit_here(struct selector *s, const char *syntax, const struct operand *inputs,
                              const struct location *location)
{
    struct instruction *instruction = append(s, opcode_of(s, syntax, NULL), inputs);
    instruction->access = location;
    instruction->is_volatile = location && location->access.is_volatile;
    return instruction;
}

/* Out of an `if` only to leave a loop, and never out of a fallback. */
static struct scope *outermost_scope(const struct selector *s, const struct operand *inputs)
{
    uint32_t depth = 0;
    for (int i = 0; i < MOST_INPUTS; i++)
        if (inputs[i].kind == OPERAND_REGISTER &&
            s->homes.items[inputs[i].id]->region->depth > depth)
            depth = s->homes.items[inputs[i].id]->region->depth;
    struct scope *target = s->scope;
    for (const struct scope *left = target; left->region->depth > depth; left = left->parent) {
        if (!is_if(left->region))
            target = left->parent;
        else if (left->region->is_fallback && !left->parent->region->is_fallback)
            break;
    }
    return target;
}

static bool is_same_operand(struct operand a, struct operand b)
{
    return a.kind == b.kind && a.id == b.id && a.first == b.first && a.width == b.width &&
           a.number == b.number;
}

static struct operand emit_pure(struct selector *s, const struct opcode *opcode,
                                const struct operand *inputs)
{
    uint64_t hash = opcode ? opcode - s->machine->opcodes.items + 1 : 0;
    for (int i = 0; i < MOST_INPUTS && inputs[i].kind; i++)
        hash = hash_combine(hash_combine(hash, (uint64_t)inputs[i].id << BYTE | inputs[i].first),
                            inputs[i].number);
    uint32_t known = map_get(&s->instructions_by_hash, hash);
    if (known != MAP_ABSENT) {
        const struct instruction *twin = s->instructions.items[known];
        bool is_same = twin->opcode == opcode && is_at_hand(s, twin->results[0]);
        for (int i = 0; i < MOST_INPUTS; i++)
            is_same &= is_same_operand(twin->inputs[i], inputs[i]);
        if (is_same)
            return twin->results[0];
    }
    struct scope *current = s->scope;
    s->scope = outermost_scope(s, inputs);
    map_put(&s->instructions_by_hash, hash, s->instructions.count);
    array_push(s->arena, &s->instructions, append(s, opcode, inputs));
    s->scope = current;
    return array_last(&s->instructions)->results[0];
}

struct operand emit_typed(struct selector *s, const char *syntax, const char *type,
                          const struct operand *inputs)
{
    return emit_pure(s, opcode_of(s, syntax, type), inputs);
}

struct operand emit_number(struct selector *s, int64_t number)
{
    return EMIT(s, "Rd = #s16", number_operand((int64_t)exact_wrap(number, WORD, true)));
}

struct operand emit_pair(struct selector *s, struct operand low, struct operand high)
{
    if (low.id == high.id && low.first == 0 && high.first == 1)
        return part_of(low, 0, 2);
    return emit_pure(s, NULL, INPUTS(low, high));
}

/* Where the object is among the frame's slots, or the symbols. */
static uint32_t place_of(struct selector *s, uint32_t number)
{
    const struct object *object = &s->routine->objects.items[number];
    uint32_t place = map_get(&s->places_by_object, number);
    if (place != MAP_ABSENT)
        return place;
    if (object->linkage == OBJECT_LOCAL) {
        /* Any address may have been taken as aligned, and a vector may be loaded from its end. */
        place = s->code->slots.count;
        uint32_t bytes = roundup(object->bytes, VECTOR_BYTES);
        array_push(s->arena, &s->code->slots, (struct frame_slot){bytes, VECTOR_BYTES});
    } else {
        place = s->code->symbols.count;
        array_push(s->arena, &s->code->symbols, symbol_of(s->arena, s->routine, number));
        array_push(s->arena, &s->symbol_objects, number);
    }
    map_put(&s->places_by_object, number, place);
    return place;
}

struct operand object_base(struct selector *s, uint32_t object)
{
    if (s->routine->objects.items[object].linkage == OBJECT_LOCAL)
        return (struct operand){OPERAND_FRAME, place_of(s, object)};
    return EMIT(s, "Rd = add(pc,#u6)", (struct operand){OPERAND_SYMBOL, place_of(s, object)});
}

struct expr *new_temporary(struct selector *s, uint32_t bytes)
{
    struct routine *routine = s->routine;
    array_push(routine->arena, &routine->objects,
               (struct object){OBJECT_LOCAL, "temporary", bytes, VECTOR_BYTES});
    return build_object(routine, routine->objects.count - 1);
}

struct expr *dummy_address(struct selector *s)
{
    return s->dummy = s->dummy ? s->dummy : new_temporary(s, MOST_IN_A_ROW * VECTOR_BYTES);
}

struct operand constant_vector(struct selector *s, const uint8_t bytes[VECTOR_BYTES])
{
    if (!memcmp(bytes, bytes + WORD_BYTES, VECTOR_BYTES - WORD_BYTES)) {
        uint32_t word = bytes[0] | bytes[1] << BYTE | bytes[2] << HALF | (uint32_t)bytes[3] << 24;
        return word ? EMIT(s, "Vd = vsplat(Rt)", emit_number(s, word)) : EMIT(s, "Vd = #0", NONE);
    }
    struct routine *routine = s->routine;
    if (!s->pool_object) {
        array_push(routine->arena, &routine->objects,
                   (struct object){OBJECT_STATIC, "constants", .is_constant = true});
        s->pool_object = routine->objects.count;
    }
    size_t at = 0;
    while (at < s->pool.count && memcmp(s->pool.items + at, bytes, VECTOR_BYTES) != 0)
        at += VECTOR_BYTES;
    for (size_t i = s->pool.count - at; i < VECTOR_BYTES; i++)
        array_push(s->arena, &s->pool, bytes[i]);
    routine->objects.items[s->pool_object - 1].contents = s->pool.items;
    routine->objects.items[s->pool_object - 1].bytes = s->pool.count;
    return EMIT(s, "Vd = vmem(Rt+#s4)", object_base(s, s->pool_object - 1), number_operand(at));
}

const struct value *recall(const struct selector *s, const struct expr *expr, unsigned form)
{
    uint32_t known = map_get(&s->values_by_key, (uint64_t)expr->id * FORMS + form);
    if (known == MAP_ABSENT)
        return NULL;
    const struct value *value = &s->values.items[known];
    for (unsigned part = 0; part < value->count; part++)
        if (!is_at_hand(s, value->parts[part]))
            return NULL;
    return value;
}

struct value remember(struct selector *s, const struct expr *expr, unsigned form,
                      struct value value)
{
    map_put(&s->values_by_key, (uint64_t)expr->id * FORMS + form, s->values.count);
    array_push(s->arena, &s->values, value);
    return value;
}

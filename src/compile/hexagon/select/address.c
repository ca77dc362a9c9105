/* Addressing modes, and strength reduction: an address that is linear in a loop's index is a
 * register that steps on, which a lone user does by itself. */
#include "compile/hexagon/select/scalar.h"

#include <string.h>

enum { MOST_OWN_POINTERS = 8 };
enum { VECTOR_REACH = 8, SCALAR_REACH = 1024 }; /* of an offset, either way, in accesses */

static struct scope *scope_of(const struct selector *s, const struct region *region)
{
    struct scope *scope = s->scope;
    while (scope->region != region)
        scope = scope->parent;
    return scope;
}

static uint32_t add_induction(struct selector *s, struct scope *scope, struct linear base,
                              struct expr *step)
{
    struct scope *current = s->scope;
    s->scope = scope->parent;
    struct variable variable = {.initial = word_of(s, linear_build(&base)),
                                .result = scope_register(s, FILE_R, 1)};
    s->scope = scope;
    variable.start = scope_register(s, FILE_R, 1);
    s->scope = current;
    array_push(s->arena, &scope->inductions,
               (struct induction){base, step, variable.start, scope->loop->variables.count});
    array_push(s->arena, &scope->loop->variables, variable);
    return scope->inductions.count;
}

struct operand index_of(struct selector *s, const struct region *loop)
{
    if (is_if(loop))
        return emit_number(s, 0);
    struct scope *scope = scope_of(s, loop);
    add_induction(s, scope, (struct linear){s->routine, ADDRESS_BITS},
                  build_constant(s->routine, 1));
    return array_last(&scope->inductions).start;
}

static int64_t reach_of(uint32_t bytes)
{
    return (int64_t)bytes * (bytes == VECTOR_BYTES ? VECTOR_REACH : SCALAR_REACH);
}

static bool reaches(int64_t offset, uint32_t bytes)
{
    return offset % bytes == 0 && offset >= -reach_of(bytes) && offset < reach_of(bytes);
}

/* Adds to the base what an offset cannot hold, so that neighbours share the sum. */
static struct address within_reach(struct selector *s, struct address address, uint32_t bytes)
{
    if (reaches(address.offset, bytes))
        return address;
    int64_t span = 2 * reach_of(bytes);
    int64_t anchor = ((address.offset + span / 2) & -span) + (address.offset & (bytes - 1));
    return (struct address){
        EMIT(s, "Rd = add(Rs,#s16)", address.base, number_operand((int32_t)anchor)),
        .offset = address.offset - anchor};
}

static struct address stepping_address(struct selector *s, struct linear base, struct expr *step,
                                       uint32_t bytes)
{
    struct scope *scope = s->scope;
    uint32_t found = 0, related = 0;
    for (uint32_t i = 0; i < scope->inductions.count && !found; i++) {
        const struct induction *induction = &scope->inductions.items[i];
        if (induction->step != step || !linear_same_terms(&induction->base, &base) || !base.count)
            continue;
        related = related ? related : i + 1;
        found = reaches(base.constant - induction->base.constant, bytes) ? i + 1 : 0;
    }
    if (!found)
        found = related && scope->inductions.count >= MOST_OWN_POINTERS
                    ? related
                    : add_induction(s, scope, base, step);
    struct induction *induction = &scope->inductions.items[found - 1];
    induction->users++;
    return within_reach(s,
                        (struct address){induction->start,
                                         .offset = base.constant - induction->base.constant,
                                         .induction = found},
                        bytes);
}

/* Takes out the one term that varies most, if an index register could stand for it. */
static struct term take_index(struct linear *form)
{
    const struct term *deepest = NULL;
    for (const struct term *term = form->terms; term < form->terms + form->count; term++)
        if (!deepest || term->factor->region->depth >= deepest->factor->region->depth)
            deepest = term;
    int shift = deepest ? exact_log2(deepest->coefficient) : -1;
    if (form->count < 2 || shift < 0 || shift > MOST_INDEX_SHIFT || !deepest->factor->is_data)
        return (struct term){0};
    struct term index = *deepest;
    linear_add_term(form, index.factor, -index.coefficient);
    return index;
}

struct address address_of(struct selector *s, struct linear form, uint32_t bytes, bool may_index)
{
    const struct region *region = s->scope->region;
    struct linear base = form;
    struct expr *step = is_if(region) ? NULL : linear_take_step(&base, region);
    bool is_stepping = step && !is_number(step, 0);
    for (unsigned i = 0; i < base.count; i++)
        is_stepping &= !varies_in(base.terms[i].factor, region);
    if (is_stepping)
        return stepping_address(s, base, step, bytes);
    base = form;
    struct term index = take_index(&base);
    if (index.factor && may_index)
        return (struct address){word_of(s, linear_build(&base)), word_of(s, index.factor),
                                exact_log2(index.coefficient)};
    if (index.factor && bytes < VECTOR_BYTES)
        return (struct address){EMIT(s, "Rd = addasl(Rt,Rs,#u3)", word_of(s, linear_build(&base)),
                                     word_of(s, index.factor),
                                     number_operand(exact_log2(index.coefficient)))};
    struct address address = {.offset = form.constant};
    form.constant = 0;
    struct expr *sum = linear_build(&form);
    address.base = sum->kind == EXPR_OBJECT ? object_base(s, sum->number) : word_of(s, sum);
    return within_reach(s, address, bytes);
}

static const char *const OFFSET_MODES[] = {"Rt+#s4",    "Rs+#s11:0", "Rs+#s11:1", "Rs+#s11:2",
                                           "Rs+#s11:3", "Rs+#u6:0",  "Rs+#u6:1",  "Rs+#u6:2",
                                           "Rs+#u6:3",  NULL};
static const char *const INDEX_MODES[] = {"Rs+Rt<<#u2", "Rs+Ru<<#u2", NULL};
static const char *const STEP_MODES[] = {"Rx++#s3",   "Rx++#s4:0", "Rx++#s4:1",
                                         "Rx++#s4:2", "Rx++#s4:3", NULL};

/* Spells the address in the first of the modes that has a row. */
static const struct opcode *in_any_mode(const struct selector *s, const char *syntax,
                                        const char *const *modes, char spelt[MOST_SYNTAX_BYTES])
{
    const struct opcode *opcode = NULL;
    size_t before = strcspn(syntax, "@");
    for (; *modes && !opcode; modes++) {
        stpcpy(stpcpy(mempcpy(spelt, syntax, before), *modes), syntax + before + 1);
        opcode = machine_opcode(s->machine, spelt);
    }
    return opcode;
}

struct instruction *emit_access(struct selector *s, const char *syntax, struct address address,
                                struct operand before, struct operand after,
                                const struct location *location)
{
    char spelt[MOST_SYNTAX_BYTES];
    struct operand inputs[MOST_INPUTS] = {before}, *input = inputs + (before.kind != OPERAND_NONE);
    *input++ = address.base;
    if (address.index.kind)
        *input++ = address.index;
    *input++ = number_operand(address.offset);
    *input = after;
    in_any_mode(s, syntax, address.index.kind ? INDEX_MODES : OFFSET_MODES, spelt);
    struct instruction *instruction = emit_here(s, spelt, inputs, location);
    if (address.induction && address.offset == 0 && !before.kind) {
        struct induction *induction = &s->scope->inductions.items[address.induction - 1];
        induction->access = instruction;
        induction->stepping = in_any_mode(s, syntax, STEP_MODES, spelt);
    }
    return instruction;
}

static bool step_in_access(struct selector *s, const struct induction *induction,
                           struct operand *next)
{
    const struct opcode *opcode = induction->stepping;
    if (induction->users != 1 || !opcode || !is_constant(induction->step) ||
        !field_holds(&opcode->inputs[1], (int64_t)induction->step->number))
        return false;
    induction->access->opcode = opcode;
    induction->access->inputs[1] = number_operand((int64_t)induction->step->number);
    *next = induction->access->results[opcode->result_count - 1] = scope_register(s, FILE_R, 1);
    return true;
}

void step_inductions(struct selector *s)
{
    struct scope *scope = s->scope;
    for (size_t i = 0; i < scope->inductions.count; i++) {
        struct induction induction = scope->inductions.items[i];
        struct operand next;
        if (!step_in_access(s, &induction, &next))
            next = is_constant(induction.step)
                       ? EMIT(s, "Rd = add(Rs,#s16)", induction.start,
                              number_operand((int64_t)induction.step->number))
                       : EMIT(s, "Rd = add(Rs,Rt)", induction.start, word_of(s, induction.step));
        scope->loop->variables.items[induction.variable].next = next;
    }
}

/* Instruction selection. A word is one instruction unless balance.c has chosen another way for it;
 * lanes and joins are parts of registers, which the back end coalesces. */
#include "compile/scratchpad/rolled/select.h"

#include "compile/loop/plan.h"
#include "compile/scratchpad/rolled/lower.h"

#include <sys/param.h>

struct selector {
    struct words *words;
    const struct machine *machine;
    struct loop_code code;
    struct code_loop *open;
    const struct word *word; /* that is being selected */
    struct obstacle *obstacle;
};

static struct instruction *append(struct selector *selector, struct instruction instruction)
{
    struct arena *arena = selector->words->arena;
    instruction.place = selector->word->place;
    struct instruction *kept = arena_copy(arena, &instruction, 1, sizeof instruction);
    array_push(arena, &selector->open->steps, (struct step){kept});
    return kept;
}

static struct operand emit(struct selector *selector, enum vliw_opcode number,
                           const struct operand inputs[3])
{
    const struct opcode *opcode = &selector->machine->opcodes.items[number];
    if (!machine_has(selector->words->machine, number) && !selector->obstacle->text)
        *selector->obstacle =
            (struct obstacle){arena_format(selector->machine->by_syntax.arena,
                                           "the machine has no '%s'", opcode->syntax),
                              selector->word->place};
    struct instruction instruction = {opcode, .inputs = {inputs[0], inputs[1], inputs[2]},
                                      .access = selector->word->access};
    if (opcode->result_count)
        instruction.results[0] = new_register(&selector->code, 0, opcode->results[0].width);
    return append(selector, instruction)->results[0];
}

static struct operand emit_constant(struct selector *selector, uint32_t number)
{
    return emit(selector, VLIW_CONST, (struct operand[3]){number_operand(number)});
}

static struct operand join(struct selector *selector, const struct operand *parts, uint32_t count)
{
    struct instruction instruction = {.results = {new_register(&selector->code, 0, count)}};
    for (uint32_t i = 0, done = 0; done < count; i++) {
        uint32_t each = count <= MOST_INPUTS ? 1 : MIN(count - done, MOST_INPUTS);
        instruction.inputs[i] = each == 1 ? parts[done] : join(selector, parts + done, each);
        done += each;
    }
    return append(selector, instruction)->results[0];
}

static struct operand lane_of(const struct word *word, uint32_t lane)
{
    if (!word)
        return (struct operand){0};
    return word->kind == VLIW_BROADCAST ? word->operands[0]->held
                                        : part_of(word->held, word->lanes > 1 ? lane : 0, 1);
}

static struct operand by_lane(struct selector *selector, const struct word *word)
{
    struct operand parts[VLIW_MOST_LANES];
    for (uint32_t lane = 0; lane < word->lanes; lane++) {
        struct operand inputs[3];
        for (int i = 0; i < 3; i++)
            inputs[i] =
                lane_of(word->operands[i == 1 && word->kind == VLIW_BROADCAST ? 0 : i], lane);
        parts[lane] = emit(selector, word->kind == VLIW_BROADCAST ? VLIW_OR : word->kind, inputs);
    }
    return join(selector, parts, word->lanes);
}

/* no + truth * (yes - no) */
static struct operand by_arithmetic(struct selector *selector, const struct operand *inputs,
                                    bool is_vector)
{
    struct operand gap = emit(selector, is_vector ? VLIW_VECTOR_SUBTRACT : VLIW_SUBTRACT,
                              (struct operand[3]){inputs[1], inputs[2]});
    if (is_vector)
        return emit(selector, VLIW_MULTIPLY_ADD, (struct operand[3]){inputs[0], gap, inputs[2]});
    struct operand step = emit(selector, VLIW_MULTIPLY, (struct operand[3]){inputs[0], gap});
    return emit(selector, VLIW_ADD, (struct operand[3]){step, inputs[2]});
}

/* A word of scratch can be in only one vector, so a constant is made again for each. */
static struct operand gather_parts(struct selector *selector, const struct word *word)
{
    struct operand parts[VLIW_MOST_LANES];
    for (uint32_t lane = 0; lane < word->lanes; lane++)
        parts[lane] = word->parts[lane]->kind == VLIW_CONST
                          ? emit_constant(selector, word->parts[lane]->number)
                          : word->parts[lane]->held;
    return join(selector, parts, word->lanes);
}

static struct operand select_word(struct selector *selector, const struct word *word)
{
    struct operand inputs[3] = {0};
    for (int i = 0; i < 3 && word->operands[i]; i++)
        inputs[i] = word->operands[i]->held;
    switch (word->kind) {
    case VLIW_CONST:
        return emit_constant(selector, word->number);
    case WORD_LANE:
        return part_of(inputs[0], word->number, 1);
    case WORD_JOIN:
        return gather_parts(selector, word);
    case WORD_VARIABLE:
        return new_register(&selector->code, 0, word->lanes);
    case WORD_RESULT:
        return word->held;
    default:
        return word->is_by_lane         ? by_lane(selector, word)
               : word->is_by_arithmetic ? by_arithmetic(selector, inputs, word->lanes > 1)
                                        : emit(selector, opcode_of_word(word), inputs);
    }
}

static void select_body(struct selector *selector, const struct word_loop *source);

static void select_loop(struct selector *selector, const struct word_loop *source)
{
    struct arena *arena = selector->words->arena;
    const struct region *region = source->region;
    struct code_loop *outer = selector->open, *loop = arena_new(arena, struct code_loop);
    struct range trips = region->trips ? region->trips->range : (struct range){1, UINT32_MAX};
    *loop = (struct code_loop){!region->trips  ? LOOP_WHILE
                               : is_if(region) ? LOOP_IF
                                               : LOOP_COUNTED,
                               .least_trips = MAX(trips.low, 0),
                               .most_trips = MIN(trips.high, UINT32_MAX),
                               .expected_trips = expected_trips(region),
                               .source = region,
                               .place = region->place};
    selector->open = loop;
    select_body(selector, source);
    selector->open = outer;
    loop->control = region->trips && source->control->kind == VLIW_CONST
                        ? number_operand(source->control->number)
                        : source->control->held;
    array_each(variable, &source->variables) {
        if (!variable->start->uses)
            continue;
        variable->result->held = new_register(&selector->code, 0, variable->start->lanes);
        array_push(arena, &loop->variables,
                   (struct variable){variable->start->held, variable->initial->held,
                                     variable->next->held, variable->result->held});
    }
    array_push(arena, &outer->steps, (struct step){.loop = loop});
}

static void select_body(struct selector *selector, const struct word_loop *source)
{
    array_each(item, &source->words) {
        struct word *word = *item;
        selector->word = word;
        if (word->kind == WORD_LOOP)
            select_loop(selector, word->inner);
        else if (word->uses)
            word->held = select_word(selector, word);
    }
}

struct loop_code select_instructions(struct words *words, const struct machine *machine,
                                     struct obstacle *obstacle)
{
    struct selector selector = {
        words, machine, {words->arena, .distance = access_distance}, .obstacle = obstacle};
    selector.open = &selector.code.body;
    selector.code.body =
        (struct code_loop){LOOP_ONCE, .expected_trips = 1, .source = words->body->region,
                           .place = words->body->region->place};
    balance_engines(words);
    select_body(&selector, words->body);
    return selector.code;
}

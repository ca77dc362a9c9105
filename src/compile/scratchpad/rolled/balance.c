/* A vector operation can instead be done lane by lane on the scalar engine, and a select by
 * arithmetic. Operations are moved from a loop's busiest engine for as long as that shortens it. */
#include "compile/scratchpad/rolled/select.h"
#include "compile/scratchpad/rolled/target.h"

#include <math.h>

/* Loads are sums of fractions. */
#define ROUNDING 1e-6

static void use(struct word *word)
{
    if (!word || word->uses++)
        return;
    for (size_t i = 0; i < COUNT_OF(word->operands); i++)
        use(word->operands[i]);
    for (uint32_t lane = 0; word->parts && lane < word->lanes; lane++)
        use(word->parts[lane]);
    if (word->kind == WORD_LOOP)
        use(word->inner->control);
    if (word->kind == WORD_RESULT)
        use(word->inner->variables.items[word->number].start);
    if (word->kind == WORD_VARIABLE) {
        use(word->loop->variables.items[word->number].initial);
        use(word->loop->variables.items[word->number].next);
    }
}

/* a * b + c, where nothing else needs the product */
static void fuse(struct word *sum)
{
    for (int side = 0; side < 2 && sum->kind == VLIW_ADD; side++) {
        struct word *product = sum->operands[side];
        if (product->kind != VLIW_MULTIPLY || product->uses != 1 || product->loop != sum->loop)
            continue;
        sum->kind = VLIW_MULTIPLY_ADD;
        sum->operands[2] = sum->operands[!side];
        sum->operands[0] = product->operands[0];
        sum->operands[1] = product->operands[1];
        product->uses = 0;
    }
}

/* The cycles of each engine that a trip takes. */
struct loads {
    const struct vliw_machine *machine;
    double cycles[VLIW_MOST_ENGINES];
};

static void charge(struct loads *loads, enum vliw_opcode opcode, double count)
{
    int engine = engine_for(loads->machine, opcode);
    if (engine >= 0)
        loads->cycles[engine] += count / loads->machine->engines[engine].slots;
}

static void charge_word(struct loads *loads, const struct word *word, double times)
{
    if (word->kind >= VLIW_OPCODE_COUNT || !word->uses)
        return;
    if (word->is_by_arithmetic && word->lanes > 1) {
        charge(loads, VLIW_VECTOR_SUBTRACT, times);
        charge(loads, VLIW_MULTIPLY_ADD, times);
    } else if (word->is_by_arithmetic) {
        charge(loads, VLIW_ADD, 3 * times);
    } else if (word->is_by_lane) {
        charge(loads, word->kind == VLIW_BROADCAST ? VLIW_OR : word->kind, word->lanes * times);
    } else {
        charge(loads, opcode_of_word(word), times);
    }
}

static double busiest(const struct loads *loads)
{
    double most = 0;
    for (int engine = 0; engine < loads->machine->engine_count; engine++)
        most = fmax(most, loads->cycles[engine]);
    return most;
}

/* The flag that would move the word to another engine, or NULL. */
static bool *other_way(const struct vliw_machine *machine, struct word *word)
{
    bool is_arithmetic = word->kind < VLIW_ARITHMETIC_COUNT || word->kind == VLIW_BROADCAST;
    if (!word->uses || word->is_by_lane || word->is_by_arithmetic)
        return NULL;
    if (word->kind == VLIW_SELECT &&
        (word->lanes == 1 ||
         (word->lanes == (uint32_t)machine->lanes && machine_has(machine, VLIW_MULTIPLY_ADD) &&
          machine_has(machine, VLIW_VECTOR_SUBTRACT))))
        return &word->is_by_arithmetic;
    return is_arithmetic && word->lanes > 1 ? &word->is_by_lane : NULL;
}

/* Goes through the words by a stride, so that those that move are spread along the trip. */
static struct word *move_one(struct loads *loads, const struct word_loop *loop, size_t *at)
{
    size_t count = loop->words.count, stride = count * 3 / 8 + 1;
    *at += stride;
    for (size_t tried = 0; tried < count; tried++, ++*at) {
        struct word *word = loop->words.items[*at % count];
        bool *way = other_way(loads->machine, word);
        if (!way)
            continue;
        struct loads moved = *loads;
        charge_word(&moved, word, -1);
        *way = true;
        charge_word(&moved, word, 1);
        if (busiest(&moved) < busiest(loads) - ROUNDING) {
            *loads = moved;
            return word;
        }
        *way = false;
    }
    return NULL;
}

static void balance_loop(struct words *words, const struct word_loop *loop)
{
    struct loads loads = {words->machine};
    charge(&loads, VLIW_SUBTRACT, 1);
    charge(&loads, VLIW_JUMP_IF, 1);
    array_each(word, &loop->words)
        charge_word(&loads, *word, 1);
    ARRAY(struct word *) needless = {0}; /* those moved since the whole cycles last fell */
    double interval = ceil(busiest(&loads) - ROUNDING);
    size_t at = 0;
    for (struct word *moved; (moved = move_one(&loads, loop, &at));) {
        array_push(words->arena, &needless, moved);
        if (ceil(busiest(&loads) - ROUNDING) < interval) {
            interval = ceil(busiest(&loads) - ROUNDING);
            needless.count = 0;
        }
    }
    array_each(word, &needless)
        (*word)->is_by_lane = (*word)->is_by_arithmetic = false;
}

void balance_engines(struct words *words)
{
    const struct vliw_machine *machine = words->machine;
    array_each(word, &words->all)
        if ((*word)->kind == WORD_LOOP || (*word)->kind == VLIW_STORE ||
            (*word)->kind == VLIW_VECTOR_STORE)
            use(*word);
    array_each(item, &words->all) {
        struct word *word = *item;
        if (!word->uses || word->lanes <= 1 || word->kind >= VLIW_OPCODE_COUNT || word->access)
            continue;
        bool is_whole = word->lanes == (uint32_t)machine->lanes;
        if (is_whole && machine_has(machine, VLIW_MULTIPLY_ADD))
            fuse(word);
        word->is_by_lane = !is_whole || !machine_has(machine, opcode_of_word(word));
    }
    array_each(word, &words->all)
        if ((*word)->kind == WORD_LOOP && !is_if((*word)->inner->region))
            balance_loop(words, (*word)->inner);
}

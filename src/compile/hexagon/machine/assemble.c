/* Runs the back end for Hexagon, and writes its packets as text. */
#include "base/ascii.h"
#include "base/text.h"
#include "compile/code/backend.h"
#include "compile/hexagon/machine/syntax.h"
#include "compile/hexagon/machine/target.h"

#include <inttypes.h>

struct writer {
    const struct function *function;
    const char *label_stem; /* of the names of its blocks */
    struct text text;
};

static void write_register(struct writer *writer, const struct field *field, const uint32_t *values)
{
    unsigned number = value_info(writer->function, values[field->at])->offset;
    text_add_bytes(&writer->text, &"rpvq"[field->file], 1);
    if (field->width > 1)
        text_format(&writer->text, "%u:", number + 1);
    text_format(&writer->text, "%u", number);
}

static void write_immediate(struct writer *writer, const struct operation *operation,
                            const struct field *field)
{
    int64_t number = operation->numbers[field->at];
    if (field->is_extendable && operation->symbol)
        text_format(&writer->text, number ? "##%s@PCREL%+" PRId64 : "##%s@PCREL", operation->symbol,
                    number);
    else if (field_holds(field, number))
        text_format(&writer->text, "#%" PRId64,
                    field->scale == VECTOR_BYTES ? number / VECTOR_BYTES : number);
    else
        text_format(&writer->text, "##%" PRId64, field->least ? number : (uint32_t)number);
}

static void write_operation(struct writer *writer, const struct operation *operation)
{
    const struct opcode *opcode = operation->opcode;
    const char *at = opcode->syntax;
    unsigned result = 0, input = 0;
    for (struct token token; next_operand(at, &token); at = token.end) {
        text_add_bytes(&writer->text, at, token.start - at);
        if (token.field.is_immediate)
            write_immediate(writer, operation, &opcode->inputs[input]);
        else if (token.is_input)
            write_register(writer, &opcode->inputs[input], operation->inputs);
        else
            write_register(writer, &opcode->results[result], operation->results);
        if (token.is_marked_new && token.is_result && operation->is_read_at_once)
            text_add(&writer->text, operation->has_bypass_usage ? ".tmp" : ".cur");
        if (token.is_marked_new && token.is_input && operation->bypassed_inputs >> input & 1)
            text_add(&writer->text, ".new");
        result += token.is_result;
        input += token.is_input;
    }
    text_add(&writer->text, at);
}

/* The same, with the name of its block in the place of the word "label". */
static void write_with_label(struct writer *writer, const struct operation *operation)
{
    struct text *text = &writer->text;
    size_t start = text->length;
    write_operation(writer, operation);
    if (!operation->label)
        return;
    const char *word = strstr(text->bytes + start, "label");
    const char *rest = arena_string(text->arena, word + strlen("label"));
    text->length = word - text->bytes;
    text_format(text, "%s.L%s.%u%s", operation->is_far ? "##" : "", writer->label_stem,
                operation->label, rest);
}

/* The hardware loop that the block ends, as "0" or "1"; or NULL. */
static const char *loop_ended(const struct block *block)
{
    if (!block->closes || !block->closes->enter)
        return NULL;
    return text_starts_with(block->closes->enter->opcode->syntax, "loop0") ? "0" : "1";
}

/* The assembler pads the packet that ends a loop, to have the bits that say so. It may also pack
 * two instructions into one word, so this is an upper bound. */
static uint32_t count_code_bytes(const struct function *function)
{
    uint32_t total = 0;
    array_each(block, &function->blocks) {
        uint32_t words = 0;
        array_each(packet, &block->packets) {
            words = 0;
            array_each(operation, &packet->operations)
                words += 1 + is_extended(*operation);
            total += words;
        }
        uint32_t least = loop_ended(block) ? 2 + (*loop_ended(block) == '1') : 0;
        total += least > words ? least - words : 0;
    }
    return total * WORD_BYTES;
}

static const char *word_characters(struct arena *arena, const char *name)
{
    struct text text = {arena};
    for (; *name; name++)
        text_add_bytes(&text, name, ascii_is_word(*name));
    return text_string(&text);
}

const char *hexagon_symbol(struct arena *arena, const char *name)
{
    return text_equal(word_characters(arena, name), name) ? name
                                                          : arena_format(arena, "\"%s\"", name);
}

static const char *write_function(struct arena *arena, const struct function *function,
                                  const char *name)
{
    struct writer writer = {function, word_characters(arena, name), {arena}};
    name = hexagon_symbol(arena, name);
    struct text *text = &writer.text;
    text_format(text, "\t.text\n\t.globl %s\n\t.type %s,@function\n\t.p2align 4\n%s:\n", name, name,
                name);
    array_each(block, &function->blocks) {
        if (block > function->blocks.items)
            text_format(text, ".L%s.%td:\n", writer.label_stem, block - function->blocks.items);
        array_each(packet, &block->packets) {
            array_each(operation, &packet->operations) {
                text_add(text, operation == packet->operations.items ? "\t{ " : "; ");
                write_with_label(&writer, *operation);
            }
            bool ends_loop = loop_ended(block) && packet == &array_last(&block->packets);
            text_format(text, ends_loop ? " }:endloop%s\n" : " }\n", loop_ended(block));
        }
    }
    text_format(text, "\t.size %s,.-%s\n", name, name);
    return text_string(text);
}

static bool uses_resource(const struct machine *machine, const struct operation *operation,
                          const char *name)
{
    struct usage usage = operation_usage(operation, operation->has_bypass_usage);
    for (size_t i = 0; i < machine->resources.count; i++)
        if (text_equal(machine->resources.items[i], name))
            return usage.counts[i];
    return false;
}

/* The assembler makes its own choice of slots. This is one that it could make. */
static uint32_t slot_of(const struct machine *machine, const struct packet *packet, size_t index)
{
    static const struct {
        const char *resource;
        unsigned slot;
    } needs[] = {{"slot-0", 0},        {"slot-3", 3},        {"slot-2", 2},
                 {"slots-0-and-1", 0}, {"slots-2-and-3", 2}, {"slots", 0}};
    unsigned taken = 0, placed = 0;
    for (size_t need = 0; need < COUNT_OF(needs); need++) {
        for (size_t i = 0; i < packet->operations.count; i++) {
            const struct operation *operation = packet->operations.items[i];
            if (placed >> i & 1 || !uses_resource(machine, operation, needs[need].resource))
                continue;
            unsigned slot = needs[need].slot;
            while (taken >> slot & 1)
                slot++;
            if (i == index)
                return slot;
            taken |= ((1U << operation->opcode->usage.counts[1]) - 1) << slot;
            placed |= 1U << i;
        }
    }
    return 0;
}

static struct issue describe(struct arena *arena, const struct function *function,
                             const struct packet *packet, size_t index)
{
    struct writer writer = {function, .text = {arena}};
    write_operation(&writer, packet->operations.items[index]);
    return (struct issue){text_string(&writer.text),
                          .slot = slot_of(function->machine, packet, index)};
}

bool hexagon_assemble(struct arena *arena, const struct machine *machine,
                      const struct loop_code *code, const char *name, bool is_estimate,
                      struct assembly *assembly, makespan_error *error)
{
    struct function function = {
        .machine = machine, .target = &hexagon_target, .code = code, .is_estimate = is_estimate};
    if (!finish_function(&function, error))
        return false;
    *assembly = (struct assembly){is_estimate ? NULL : write_function(arena, &function, name),
                                  count_code_bytes(&function), function.frame_bytes};
    summarise_function(arena, &function, assembly, describe);
    arena_destroy(function.arena);
    return true;
}

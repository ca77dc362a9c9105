/* Programs from JSON: see docs/formats/program.md.
 *
 * What has no meaning is refused here. An address out of range or one slot too many is a fault
 * only if it is executed, as on the challenge's machine.
 */
#include "base/document.h"
#include "base/guard.h"
#include "base/text.h"
#include "vliw/program.h"

#include <stdio.h>

struct reader {
    struct document document;
    struct vliw_program *program;
};

/* An engine that has both forms of "+" takes it as the scalar one, which comes first. */
static enum vliw_opcode opcode_on(const struct vliw_engine *engine, const char *word)
{
    for (enum vliw_opcode opcode = 0; opcode < VLIW_OPCODE_COUNT; opcode++) {
        const struct vliw_operation *operation = &vliw_operations[opcode];
        if (engine->latency[opcode] &&
            (text_equal(word, operation->spelling) || text_equal(word, operation->name)))
            return opcode;
    }
    return VLIW_OPCODE_COUNT;
}

static bool refuse_operation(const struct reader *reader, const struct vliw_engine *engine,
                             const struct value *word)
{
    const struct document *document = &reader->document;
    const struct vliw_machine *machine = &reader->program->machine;
    document_error(document, word, "the %s engine has no operation '%s'", engine->name, word->text);
    for (int other = 0; other < machine->engine_count; other++) {
        if (opcode_on(&machine->engines[other], word->text) < VLIW_OPCODE_COUNT) {
            error_hint(document->error, "the %s engine has it", machine->engines[other].name);
            return false;
        }
    }
    const char *spellings[VLIW_OPCODE_COUNT + 1] = {0}, **next = spellings;
    for (int opcode = 0; opcode < VLIW_OPCODE_COUNT; opcode++)
        if (engine->latency[opcode])
            *next++ = vliw_operations[opcode].spelling;
    error_suggest(document->error, word->text, spellings);
    return false;
}

/* Python's integers have no limit. A constant is taken modulo 2^32; any other operand that is too
 * large for 32 bits is as far out of range as the largest that fits. */
static bool read_operand(const struct document *document, const struct value *node,
                         enum vliw_operand kind, int32_t *operand)
{
    if (node->kind != VALUE_NUMBER)
        return document_expected(document, node, "a whole number");
    bool negative = *node->text == '-';
    uint32_t wrapped = 0;
    int64_t clamped = 0;
    for (const char *digit = node->text + negative; *digit; digit++) {
        if (*digit < '0' || *digit > '9')
            return document_expected(document, node, "a whole number");
        wrapped = wrapped * 10 + (uint32_t)(*digit - '0');
        clamped = clamped * 10 + (*digit - '0');
        clamped = clamped > INT32_MAX ? INT32_MAX : clamped;
    }
    uint32_t magnitude = kind == VLIW_CONSTANT ? wrapped : (uint32_t)clamped;
    *operand = (int32_t)(negative ? -magnitude : magnitude);
    return true;
}

static bool read_slot(struct reader *reader, int engine_index, const struct value *node)
{
    const struct document *document = &reader->document;
    const struct vliw_engine *engine = &reader->program->machine.engines[engine_index];
    const struct value *name = value_at(node, 0);
    if (!value_as_text(name))
        return document_fail(document, node,
                             "a slot must be a list of an operation and its operands, "
                             "such as [\"+\", 2, 0, 1]");
    struct vliw_slot slot = {opcode_on(engine, name->text), (uint8_t)engine_index};
    if (slot.opcode == VLIW_OPCODE_COUNT)
        return refuse_operation(reader, engine, name);
    const struct vliw_operation *operation = &vliw_operations[slot.opcode];
    if ((int)value_count(node) - 1 != operation->operand_count)
        return document_fail(document, node, "'%s' takes %d operand%s, but has %zu", name->text,
                             operation->operand_count, text_plural(operation->operand_count),
                             value_count(node) - 1);
    const struct value *operand = name->next;
    for (int i = 0; operand; i++, operand = operand->next)
        if (!read_operand(document, operand, operation->operands[i], &slot.operands[i]))
            return false;
    vliw_add_slot(reader->program, slot);
    return true;
}

static bool read_engine(struct reader *reader, const struct value *slots)
{
    const struct document *document = &reader->document;
    const struct vliw_machine *machine = &reader->program->machine;
    size_t bundle = reader->program->bundles.count - 1;
    int engine = vliw_engine_named(machine, slots->key);
    if (engine < 0) {
        document_error(document, slots, "bundle %zu: the machine %s has no engine '%s'", bundle,
                       machine->name, slots->key);
        error_suggest(document->error, slots->key, vliw_engine_names(document->arena, machine));
        return false;
    }
    if (slots->kind != VALUE_LIST)
        return document_expected(document, slots, "a list of slots");
    int index = 0;
    value_each(slot, slots) {
        if (!read_slot(reader, engine, slot)) {
            char *message = document->error->message;
            snprintf(message, sizeof document->error->message, "bundle %zu, %s slot %d: %s", bundle,
                     slots->key, index, arena_string(document->arena, message));
            return false;
        }
        index++;
    }
    return true;
}

static bool read_bundle(void *user, const struct value *node)
{
    struct reader *reader = user;
    if (node->kind != VALUE_OBJECT)
        return document_expected(&reader->document, node,
                                 "a bundle, such as {\"alu\": [[\"+\", 2, 0, 1]]}");
    vliw_add_bundle(reader->program);
    struct vliw_bundle *bundle = &array_last(&reader->program->bundles);
    bundle->line = node->line;
    bundle->column = node->column;
    bundle->is_free = true;
    value_each(slots, node) {
        if (text_equal(slots->key, "debug"))
            continue;
        bundle->is_free = false;
        if (!read_engine(reader, slots))
            return false;
    }
    return true;
}

struct vliw_program *vliw_program_parse(const char *file, const char *text,
                                        const struct vliw_machine *machine, makespan_error *error)
{
    struct reader reader = {{arena_create(), error, SYNTAX_JSON, read_bundle, &reader},
                            vliw_program_create(machine)};
    struct document *document = &reader.document;
    reader.program->file = arena_string(reader.program->arena, file);
    bool valid = (text ? document_parse(document, file, text)
                       : document_read(document, file, VLIW_MOST_PROGRAM_BYTES)) &&
                 (document->root->kind == VALUE_LIST ||
                  document_expected(document, document->root, "a list of bundles"));
    arena_destroy(document->arena);
    if (valid)
        return reader.program;
    vliw_program_destroy(reader.program);
    return NULL;
}

makespan_program *makespan_program_load(const char *path, const makespan_machine *machine,
                                        makespan_error *error)
{
    GUARD(error, NULL);
    return vliw_program_handle(vliw_program_parse(path, NULL, &machine->machine, error));
}

/* Writing data. Each object is aligned to a vector, as the passes have assumed. */
#include "compile/hexagon/select/data.h"

#include "compile/hexagon/machine/machine.h"

#include <string.h>
#include <sys/param.h>

enum { BYTES_IN_A_LINE = 16 };

const char *symbol_of(struct arena *arena, const struct routine *routine, uint32_t object)
{
    const struct object *named = &routine->objects.items[object];
    return named->linkage == OBJECT_STATIC ? arena_format(arena, ".Ldata%u", object)
                                           : hexagon_symbol(arena, named->name);
}

static const struct relocation *relocation_at(const struct object *object, uint32_t at)
{
    array_each(relocation, &object->relocations)
        if (relocation->at_byte == at)
            return relocation;
    return NULL;
}

static void write_contents(struct text *text, const struct routine *routine,
                           const struct object *object)
{
    const uint8_t *bytes = object->contents;
    uint32_t end = bytes ? object->bytes : 0;
    while (end > 0 && !bytes[end - 1] && !object->relocations.count)
        end--;
    for (uint32_t at = 0, in_line = 0; at < end; at++) {
        const struct relocation *relocation = relocation_at(object, at);
        if (!relocation) {
            text_format(text, in_line++ % BYTES_IN_A_LINE ? ", %u" : "\n    .byte %u", bytes[at]);
            continue;
        }
        uint32_t offset;
        memcpy(&offset, bytes + at, sizeof offset);
        text_format(text, "\n    .word %s + %u",
                    symbol_of(text->arena, routine, relocation->object), offset);
        at += WORD_BYTES - 1;
        in_line = 0;
    }
    text_format(text, end < object->bytes ? "\n    .space %u\n" : "\n", object->bytes - end);
}

static void write_object(struct text *text, const struct routine *routine, uint32_t number,
                         bool *is_written)
{
    const struct object *object = &routine->objects.items[number];
    if (is_written[number] || object->linkage == OBJECT_EXTERNAL)
        return;
    is_written[number] = true;
    const char *symbol = symbol_of(text->arena, routine, number);
    bool is_read_only = object->is_constant && !object->relocations.count;
    text_format(text, "\n    .section %s", is_read_only ? ".rodata" : ".data");
    /* The linker keeps one copy of a group, so functions that are compiled apart can share it. */
    if (object->linkage == OBJECT_EXPORTED)
        text_format(text,
                    ".shared,\"%sG\",@progbits,%s,comdat\n    .globl %s\n    .type %s,@object\n    "
                    ".size %s,%u",
                    is_read_only ? "a" : "aw", symbol, symbol, symbol, symbol, object->bytes);
    text_format(text, "\n    .balign %u\n%s:", MAX(object->alignment, VECTOR_BYTES), symbol);
    write_contents(text, routine, object);
    array_each(relocation, &object->relocations)
        write_object(text, routine, relocation->object, is_written);
}

void write_data(struct text *text, const struct routine *routine, const uint32_t *used,
                size_t count)
{
    bool *is_written = arena_array(text->arena, bool, routine->objects.count);
    for (size_t i = 0; i < count; i++)
        write_object(text, routine, used[i], is_written);
    for (uint32_t number = 0; number < routine->objects.count; number++)
        if (routine->objects.items[number].linkage == OBJECT_EXPORTED)
            write_object(text, routine, number, is_written);
}

/* Memory images: read, made and written. */
#include "base/array.h"
#include "base/document.h"
#include "base/file.h"
#include "base/guard.h"
#include "base/output.h"
#include "base/random.h"
#include "base/text.h"
#include "vliw/challenge.h"
#include "vliw/opcode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_MEMORY_BYTES (256 * MEBIBYTE)

enum { WORDS_PER_LINE = 8, CHALLENGE_VALUE_BITS = 30 };

static bool allocate(makespan_memory *memory, uint64_t count, makespan_error *error)
{
    *memory = (makespan_memory){0};
    if (count > MAKESPAN_MOST_MEMORY_WORDS)
        return fail(error, "a memory of %" PRIu64 " words is beyond the limit of %d", count,
                    MAKESPAN_MOST_MEMORY_WORDS);
    *memory = (makespan_memory){guard_allocated(calloc(count + 1, sizeof *memory->words)), count};
    return true;
}

void makespan_memory_free(makespan_memory *memory)
{
    if (memory) {
        free(memory->words);
        *memory = (makespan_memory){0};
    }
}

struct reader {
    struct document document;
    ARRAY(uint32_t) words;
};

static bool read_word(void *user, const struct value *node)
{
    struct reader *reader = user;
    int64_t word = 0;
    if (node->kind != VALUE_NUMBER)
        return document_expected(&reader->document, node, "a word of 32 bits");
    if (!document_integer(&reader->document, node, INT32_MIN, UINT32_MAX, &word))
        return false;
    if (reader->words.count == MAKESPAN_MOST_MEMORY_WORDS)
        return document_fail(&reader->document, node, "this memory is beyond the limit of %d words",
                             MAKESPAN_MOST_MEMORY_WORDS);
    array_push(reader->document.arena, &reader->words, (uint32_t)word);
    return true;
}

static bool read_memory(struct reader *reader, makespan_memory *memory, const char *path)
{
    struct document *document = &reader->document;
    if (!document_read(document, path, MOST_MEMORY_BYTES))
        return false;
    if (document->root->kind != VALUE_LIST)
        return document_expected(document, document->root, "a list of words");
    if (!allocate(memory, reader->words.count, document->error))
        return false;
    if (memory->count)
        memcpy(memory->words, reader->words.items, memory->count * sizeof *memory->words);
    return true;
}

bool makespan_memory_load(makespan_memory *memory, const char *path, makespan_error *error)
{
    GUARD(error, false);
    struct reader reader = {{arena_create(), error, SYNTAX_JSON, read_word, &reader}};
    *memory = (makespan_memory){0};
    bool valid = read_memory(&reader, memory, path);
    arena_destroy(reader.document.arena);
    return valid;
}

static void fill(uint32_t *words, size_t count, int bits, struct random *random)
{
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)(random_next(random) >> (64 - bits));
}

bool makespan_memory_random(makespan_memory *memory, size_t count, uint64_t seed,
                            makespan_error *error)
{
    GUARD(error, false);
    if (!allocate(memory, count, error))
        return false;
    fill(memory->words, count, VLIW_WORD_BITS, &(struct random){seed});
    return true;
}

bool makespan_memory_tree_walk(makespan_memory *memory, makespan_tree_walk shape, uint64_t seed,
                               makespan_error *error)
{
    GUARD(error, false);
    *memory = (makespan_memory){0};
    if (shape.height > CHALLENGE_TALLEST_TREE)
        return fail(error, "a tree of height %u does not fit in memory", shape.height);
    uint32_t nodes = (2U << shape.height) - 1;
    struct challenge_layout layout = challenge_layout_of(shape);
    if (!allocate(memory, layout.words, error))
        return false;
    uint32_t *words = memory->words;
    words[HEADER_ROUNDS] = shape.rounds;
    words[HEADER_NODES] = nodes;
    words[HEADER_WALKERS] = shape.walkers;
    words[HEADER_HEIGHT] = shape.height;
    words[HEADER_TREE_ADDRESS] = layout.tree;
    words[HEADER_INDEX_ADDRESS] = layout.indices;
    words[HEADER_VALUE_ADDRESS] = layout.values;
    struct random random = {seed};
    fill(words + words[HEADER_TREE_ADDRESS], nodes, CHALLENGE_VALUE_BITS, &random);
    fill(words + words[HEADER_VALUE_ADDRESS], shape.walkers, CHALLENGE_VALUE_BITS, &random);
    return true;
}

bool makespan_memory_save(const makespan_memory *memory, const char *path, makespan_error *error)
{
    GUARD(error, false);
    struct output output;
    if (!output_open(&output, path, error))
        return false;
    fputc('[', output.stream);
    for (size_t i = 0; i < memory->count; i++) {
        const char *separator = i % WORDS_PER_LINE ? ", " : ",\n ";
        fprintf(output.stream, "%s%" PRIu32, i ? separator : "", memory->words[i]);
    }
    fputs("]\n", output.stream);
    return output_commit(&output, error);
}

/* A model from the header of a GGUF file, versions 2 and 3. Its keys become a config, and its list
 * of tensors gives the exact parameters and bytes. The data is not read. */
#include "triage/model/config.h"

#include "base/guard.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LONGEST_TEXT = 256, MOST_AXES = 4, MOST_SHARDS = 1000, USUAL_ALIGNMENT = 32 };
#define LARGEST_HEADER (256 * MEBIBYTE)
/* The keys must account for the tensors this closely, or something in the model is not known. */
#define MOST_DISAGREEMENT 0.05

enum { TYPE_STRING = 8, TYPE_ARRAY = 9, TYPE_COUNT = 13 };
static const size_t type_bytes[TYPE_COUNT] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

/* After the name of the architecture and a dot. */
static const char *const config_keys[][2] = {
    {"block_count", "num_hidden_layers"},
    {"embedding_length", "hidden_size"},
    {"feed_forward_length", "intermediate_size"},
    {"context_length", "max_position_embeddings"},
    {"attention.head_count", "num_attention_heads"},
    {"attention.head_count_kv", "num_key_value_heads"},
    {"attention.key_length", "head_dim"},
    {"attention.sliding_window", "sliding_window"},
    {"attention.q_lora_rank", "q_lora_rank"},
    {"attention.kv_lora_rank", "kv_lora_rank"},
    {"expert_count", "num_experts"},
    {"expert_used_count", "num_experts_per_tok"},
    {"expert_shared_count", "n_shared_experts"},
    {"expert_feed_forward_length", "moe_intermediate_size"},
    {"expert_shared_feed_forward_length", "shared_expert_intermediate_size"},
    {"leading_dense_block_count", "first_k_dense_replace"}};

/* Where transformers has another name. */
static const char *const model_types[][2] = {
    {"qwen2moe", "qwen2_moe"}, {"qwen3moe", "qwen3_moe"},    {"qwen3next", "qwen3_next"},
    {"gemma3", "gemma3_text"}, {"deepseek2", "deepseek_v2"}, {"gpt-oss", "gpt_oss"},
    {"glm4moe", "glm4_moe"},   {"command-r", "cohere"},      {"phi2", "phi"},
    {"gptneox", "gpt_neox"},   {"minimax-m2", "minimax_m2"}};

struct amount {
    double elements, bytes;
};

struct gguf {
    FILE *stream;
    uint64_t position, alignment, shards;
    bool failed, has_head;
    struct value *config;
    struct amount layers, table, head, all;
};

static void read_bytes(struct gguf *file, void *bytes, uint64_t count)
{
    char skipped[LONGEST_TEXT];
    file->failed |= count > LARGEST_HEADER || (file->position += count) > LARGEST_HEADER;
    for (size_t step; count && !file->failed; count -= step) {
        step = bytes || count < sizeof skipped ? count : sizeof skipped;
        file->failed = fread(bytes ? bytes : skipped, 1, step, file->stream) != step;
    }
}

static uint64_t read_integer(struct gguf *file, size_t bytes)
{
    uint64_t value = 0;
    read_bytes(file, &value, bytes);
    return file->failed ? 0 : le64toh(value);
}

static void read_text(struct gguf *file, char text[LONGEST_TEXT])
{
    uint64_t length = read_integer(file, 8),
             kept = length < LONGEST_TEXT ? length : LONGEST_TEXT - 1;
    read_bytes(file, text, kept);
    text[file->failed ? 0 : kept] = '\0';
    read_bytes(file, NULL, length - kept);
}

/* Gives a whole number, or the length of an array. */
static uint64_t read_value(struct gguf *file, uint64_t type, char text[LONGEST_TEXT])
{
    file->failed |= type >= TYPE_COUNT;
    if (file->failed || type == TYPE_STRING) {
        read_text(file, text);
        return 0;
    }
    if (type != TYPE_ARRAY)
        return read_integer(file, type_bytes[type]);
    uint64_t item_type = read_integer(file, 4), count = read_integer(file, 8);
    file->failed |= item_type == TYPE_ARRAY;
    for (uint64_t i = 0; i < count && !file->failed; i++)
        read_value(file, item_type, text);
    return count;
}

static void set_number(struct gguf *file, const char *key, uint64_t number)
{
    if (!value_get(file->config, key))
        value_add_number(file->config, key, (double)number);
}

static void read_key(struct gguf *file)
{
    char key[LONGEST_TEXT], text[LONGEST_TEXT] = "";
    read_text(file, key);
    uint64_t type = read_integer(file, 4), number = read_value(file, type, text);
    const char *name = text, *rest = strchr(key, '.');
    table_each(row, model_types)
        name = text_equal(text, (*row)[0]) ? (*row)[1] : name;
    if (text_equal(key, "general.architecture") && !value_get(file->config, "model_type"))
        value_add_text(file->config, "model_type", name);
    if (text_equal(key, "tokenizer.ggml.tokens"))
        set_number(file, "vocab_size", number);
    if (text_equal(key, "general.alignment") && number)
        file->alignment = number;
    if (text_equal(key, "split.count"))
        file->shards = number;
    table_each(row, config_keys)
        if (rest && type != TYPE_ARRAY && text_equal(rest + 1, (*row)[0]))
            set_number(file, (*row)[1], number);
}

static void add_tensor(struct gguf *file, struct amount *kind, struct amount tensor)
{
    file->failed |= !(tensor.bytes >= 0 && tensor.elements < LARGEST_EXACT_INTEGER);
    struct amount *sums[] = {kind, &file->all};
    table_each(sum, sums) {
        (*sum)->elements += tensor.elements;
        (*sum)->bytes += tensor.bytes;
    }
}

/* A tensor reaches to the next one, and the last to the end of the file, so no table of ggml's
 * types is needed. In a file that was cut after its header, the last is as dense as the rest. */
static void read_tensors(struct gguf *file, uint64_t count, double file_bytes)
{
    struct amount *kind = &file->layers;
    double elements = 0, offset = 0;
    for (uint64_t i = 0; i < count && !file->failed; i++) {
        char name[LONGEST_TEXT];
        double own = 1;
        read_text(file, name);
        uint64_t axes = read_integer(file, 4);
        file->failed |= axes > MOST_AXES;
        while (!file->failed && axes--)
            own *= (double)read_integer(file, 8);
        read_integer(file, 4);
        double start = (double)read_integer(file, 8);
        add_tensor(file, kind, (struct amount){elements, start - offset});
        kind = text_equal(name, "token_embd.weight") ? &file->table
               : text_equal(name, "output.weight")   ? &file->head
                                                     : &file->layers;
        file->has_head |= kind == &file->head;
        elements = text_starts_with(name, "rope_") ? 0 : own;
        offset = start;
    }
    double rest =
        file_bytes - ceil((double)file->position / file->alignment) * file->alignment - offset;
    if (count)
        add_tensor(file, kind,
                   (struct amount){elements, rest > 0 ? rest
                                                      : elements * file->all.bytes /
                                                            fmax(1, file->all.elements)});
}

static bool read_shard(struct gguf *file, const char *path, makespan_error *error)
{
    struct stat status;
    char magic[4] = "";
    file->stream = fopen(path, "rbe");
    if (!file->stream)
        return fail_at(error, (struct place){path}, "cannot read it: %s", strerror(errno));
    HOLD(guard_close_file, file->stream);
    file->position = 0;
    read_bytes(file, magic, sizeof magic);
    uint64_t version = read_integer(file, 4), tensors = read_integer(file, 8);
    file->failed |= memcmp(magic, "GGUF", sizeof magic) != 0 || version < 2 || version > 3;
    for (uint64_t keys = read_integer(file, 8); keys && !file->failed; keys--)
        read_key(file);
    read_tensors(file, tensors,
                 fstat(fileno(file->stream), &status) == 0 ? (double)status.st_size : 0);
    fclose(file->stream);
    return !file->failed ||
           fail_at(error, (struct place){path},
                   "this is no whole header of GGUF version 2 or 3, within the limit of 256 MiB");
}

/* They are named NAME-00001-of-00003.gguf, and so on. */
static bool read_other_shards(struct analysis *analysis, struct gguf *file)
{
    const char *mark = strstr(analysis->path, "-00001-of-");
    uint64_t count = file->shards;
    if (count > 1 && (!mark || count > MOST_SHARDS))
        return fail_at(analysis->error, (struct place){analysis->path},
                       "give the first of this model's files, of which there may be %d",
                       MOST_SHARDS);
    for (int shard = 2; mark && (uint64_t)shard <= count; shard++)
        if (!read_shard(file,
                        arena_format(analysis->arena, "%.*s-%05d%s", (int)(mark - analysis->path),
                                     analysis->path, shard, mark + strlen("-00001")),
                        analysis->error))
            return false;
    return true;
}

static struct storage mean_storage(struct arena *arena, struct amount amount)
{
    enum { WIDE_BITS = 15 };
    double bits = 8 * amount.bytes / amount.elements;
    if (!(bits >= 1 && bits < WIDE_BITS))
        return (struct storage){0};
    struct number_type *type = arena_new(arena, struct number_type);
    *type = (struct number_type){arena_format(arena, "%.2f-bit", bits), bits, RATE_INT8, true};
    return (struct storage){type};
}

bool triage_model_read_gguf(struct analysis *analysis, struct model *model)
{
    struct gguf file = {.alignment = USUAL_ALIGNMENT,
                        .config = value_create(analysis->arena, VALUE_OBJECT)};
    if (!read_shard(&file, analysis->path, analysis->error) || !read_other_shards(analysis, &file))
        return false;
    if (file.all.elements > 0)
        value_add_boolean(file.config, "tie_word_embeddings", !file.has_head);
    struct document document = {analysis->arena, analysis->error, .file = analysis->path,
                                .text = "", .root = file.config};
    if (!triage_model_read(analysis, &document, file.config, model))
        return false;
    if (file.all.elements == 0)
        return true;
    if (fabs(model->parameters / file.all.elements - 1) > MOST_DISAGREEMENT)
        return fail_at(analysis->error, (struct place){analysis->path},
                       "its keys account for %s parameters and its tensors hold %s, so this "
                       "architecture is not known; give its config.json",
                       SHOW(analysis, model->parameters, COUNT),
                       SHOW(analysis, file.all.elements, COUNT));
    model->parameters = file.all.elements;
    model->main_storage = mean_storage(analysis->arena, file.layers);
    model->head_storage = mean_storage(analysis->arena, file.has_head ? file.head : file.table);
    model->stored_bytes = model->main_storage.type ? file.all.bytes : 0;
    array_each(block, &model->stack.blocks)
        for (size_t i = 0; i < block->matrix_count; i++)
            block->matrices[i].storage = model->main_storage;
    return true;
}

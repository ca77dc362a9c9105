/* Exact sizes from the headers of a checkpoint's safetensors files. A file opens with the length
 * of a JSON header, which gives each tensor's shape and its place among the data. */
#include "triage/model/body.h"

#include "base/guard.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_SHARDS = 10000 };

struct totals {
    double elements, bytes;
    long shards, expected_shards;
    bool is_damaged;
};

/* Not buffers, nor a second copy of a tied table, nor the layers that predict further tokens. */
static bool is_loaded(const char *name, const struct model *model)
{
    static const char *const buffers[] = {"inv_freq", ".attn.bias", "masked_bias", "position_ids"};
    const char *layer = strstr(name, "layers.");
    table_each(buffer, buffers)
        if (text_ends_with(name, *buffer))
            return false;
    if (layer && !strstr(name, "vis") &&
        strtol(layer + strlen("layers."), NULL, 10) >= model->stack.layers)
        return false;
    return !strstr(name, "mtp") && !(model->tied && text_ends_with(name, "lm_head.weight"));
}

static void add_tensors(const struct value *header, const struct model *model,
                        struct totals *totals)
{
    value_each(tensor, header) {
        const struct value *offsets = value_get(tensor, "data_offsets");
        double elements = 1;
        if (!tensor->key || !offsets || !is_loaded(tensor->key, model))
            continue;
        value_each(size, value_get(tensor, "shape"))
            elements *= value_as_number(size);
        totals->elements += elements;
        totals->bytes +=
            value_as_number(value_at(offsets, 1)) - value_as_number(value_at(offsets, 0));
    }
}

/* NULL where the file is something else, such as a pointer of Git LFS. */
static const char *read_header_text(struct arena *arena, const char *path)
{
    FILE *stream = fopen(path, "rbe");
    uint64_t length = 0;
    if (!stream)
        return NULL;
    HOLD(guard_close_file, stream);
    bool is_read =
        fread(&length, sizeof length, 1, stream) == 1 && le64toh(length) <= LARGEST_DOCUMENT;
    length = is_read ? le64toh(length) : 0;
    char *text = arena_array(arena, char, length + 1);
    is_read = is_read && fread(text, 1, length, stream) == length;
    fclose(stream);
    return is_read ? text : NULL;
}

static const struct value *read_header(struct arena *arena, const char *path)
{
    makespan_error ignored;
    struct document document = {arena, &ignored, SYNTAX_JSON};
    const char *text = read_header_text(arena, path);
    return text && document_parse(&document, path, text) ? document.root : NULL;
}

void triage_safetensors_read(struct analysis *analysis, const char *config_path,
                             struct model *model)
{
    folder_names names =
        triage_folder_names(analysis->arena, file_beside(analysis->arena, config_path, "."));
    struct totals totals = {.expected_shards = 1};
    array_each(name, &names) {
        if (!text_starts_with(*name, "model") || !text_ends_with(*name, ".safetensors") ||
            totals.shards > MOST_SHARDS)
            continue;
        struct arena *scratch = arena_create();
        const struct value *header = read_header(scratch, file_beside(scratch, config_path, *name));
        const char *of = strstr(*name, "-of-");
        add_tensors(header, model, &totals);
        totals.shards++;
        totals.is_damaged |= !header;
        totals.expected_shards = of ? strtol(of + strlen("-of-"), NULL, 10) : 1;
        arena_destroy(scratch);
    }
    if (totals.shards == 0)
        return;
    if (totals.is_damaged || totals.shards != totals.expected_shards ||
        !(totals.elements >= 1 && totals.bytes >= 1 &&
          totals.elements + totals.bytes < LARGEST_EXACT_INTEGER)) {
        verdict_assume(analysis->verdict, "the safetensors files are not all there, or not whole, "
                                          "so the weights are counted from the config");
        return;
    }
    /* Packed tensors do not show how many weights they hold. Wide ones are cast as they load. */
    bool is_packed = model->main_storage.type || model->unknown_method;
    if (is_packed)
        model->stored_bytes = totals.bytes;
    else
        model->parameters = totals.elements;
    verdict_assume(analysis->verdict, "the %s from the headers of the safetensors files",
                   is_packed ? "bytes of the weights are" : "count of parameters is");
}

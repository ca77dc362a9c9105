/* Shapes and constant values of the operators that pick data by index. */
#include "triage/onnx/network.h"

static bool append_axes(struct call *call, const struct tensor *source, int from, int to)
{
    struct tensor *output = &call->outputs[0];
    for (int i = from; i < to; i++) {
        if (output->rank == ONNX_MOST_RANK)
            return onnx_fail(call, "a tensor may have at most %d axes", ONNX_MOST_RANK);
        output->sizes[output->rank++] = source->sizes[i];
    }
    return true;
}

static bool infer_gather(struct call *call)
{
    const struct tensor *data = call->inputs[0], *indices = call->inputs[1];
    struct tensor *output = &call->outputs[0];
    int axis;
    if (!triage_onnx_axis(
            call, triage_onnx_integer(call, onnx_is(call, "Gather") ? "axis" : "gather_axis", 0),
            data->rank, &axis))
        return false;
    output->rank = axis;
    if (!append_axes(call, indices, 0, indices->rank) ||
        !append_axes(call, data, axis + 1, data->rank))
        return false;
    call->row_elements = triage_onnx_elements_in(data, axis + 1, data->rank);
    if (data->rank == 1 && data->values && indices->values &&
        triage_onnx_give_values(call->network, output))
        for (size_t i = 0; i < (size_t)triage_onnx_elements(output); i++)
            output->values[i] = data->values[(size_t)triage_onnx_position(
                indices->values[i], data->sizes[0], 0, data->sizes[0])];
    return true;
}

/* Bytes may each pack several numbers of the last axis. */
static bool infer_quantised_gather(struct call *call)
{
    struct tensor *output = &call->outputs[0];
    if (!infer_gather(call))
        return false;
    if (output->type == ONNX_UINT8 && output->rank > 0)
        output->sizes[output->rank - 1] *= 8 / triage_onnx_integer(call, "bits", 4);
    output->type = call->inputs[2]->type;
    output->values = NULL;
    return true;
}

/* Its outputs are the rows, a length for each sequence, and the rows before their norm. */
static bool infer_embedding(struct call *call)
{
    const struct tensor *tokens = call->inputs[0], *table = onnx_input(call, 2);
    if (tokens->rank != 2 || !table || table->rank != 2)
        return onnx_fail(call, "its tokens and its table need two axes");
    struct tensor rows = {3, table->type, {tokens->sizes[0], tokens->sizes[1], table->sizes[1]}};
    for (size_t i = 0; i < call->node->n_output; i++)
        call->outputs[i] = i == 1 ? (struct tensor){1, ONNX_INT32, {tokens->sizes[0]}} : rows;
    call->row_elements = table->sizes[1];
    return true;
}

static bool infer_one_hot(struct call *call)
{
    const struct tensor *indices = call->inputs[0];
    struct tensor *output = &call->outputs[0];
    struct numbers depth;
    int axis;
    if (!triage_onnx_numbers(call, NULL, 1, &depth) ||
        !triage_onnx_axis(call, triage_onnx_integer(call, "axis", -1), indices->rank + 1, &axis))
        return false;
    output->rank = axis;
    output->type = call->inputs[2]->type;
    return append_axes(call, &(struct tensor){.sizes = {depth.count ? depth.items[0] : 0}}, 0, 1) &&
           append_axes(call, indices, axis, indices->rank);
}

static bool infer_gather_points(struct call *call)
{
    const struct tensor *data = call->inputs[0], *indices = call->inputs[1];
    call->outputs[0].rank = 0;
    if (onnx_is(call, "GatherElements"))
        return append_axes(call, indices, 0, indices->rank);
    double used = indices->rank ? indices->sizes[indices->rank - 1] +
                                      triage_onnx_integer(call, "batch_dims", 0)
                                : -1;
    if (used < 0 || used > data->rank)
        return onnx_fail(call, "its indices do not match its data");
    call->row_elements = triage_onnx_elements_in(data, (int)used, data->rank);
    return append_axes(call, indices, 0, indices->rank - 1) &&
           append_axes(call, data, (int)used, data->rank);
}

static bool infer_sampling(struct call *call)
{
    const struct tensor *grid = call->inputs[1];
    call->outputs[0].rank = 0;
    return append_axes(call, call->inputs[0], 0, 2) && append_axes(call, grid, 1, grid->rank - 1);
}

const struct onnx_operator triage_onnx_gathers[] = {
    {" GridSample ", STEP_GATHER, 2, infer_sampling},
    {" Gather ", STEP_GATHER, 2, infer_gather},
    {" GatherBlockQuantized ", STEP_GATHER, 3, infer_quantised_gather},
    {" EmbedLayerNormalization ", STEP_GATHER, 1, infer_embedding},
    {" OneHot ", STEP_VECTOR, 3, infer_one_hot},
    {" GatherElements GatherND ", STEP_GATHER, 2, infer_gather_points},
    {0}};

/* Shapes and constant values of the operators that only make, rename or move data. */
#include "triage/onnx/network.h"

#include <math.h>
#include <string.h>

static bool set_shape(struct call *call, struct tensor *tensor, struct numbers sizes)
{
    if (sizes.count > ONNX_MOST_RANK)
        return onnx_fail(call, "a tensor may have at most %d axes", ONNX_MOST_RANK);
    tensor->rank = (int)sizes.count;
    for (size_t i = 0; i < sizes.count; i++)
        tensor->sizes[i] = sizes.items[i];
    return true;
}

static bool infer_identity(struct call *call)
{
    call->outputs[0].values = call->inputs[0]->values;
    return true;
}

static bool infer_reshape(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    struct tensor *output = &call->outputs[0];
    struct numbers sizes;
    if (!triage_onnx_numbers(call, "shape", 1, &sizes) || !set_shape(call, output, sizes))
        return false;
    double known = 1, *open = NULL;
    for (int i = 0; i < output->rank; i++) {
        if (output->sizes[i] == 0 && i < input->rank && !triage_onnx_integer(call, "allowzero", 0))
            output->sizes[i] = input->sizes[i];
        if (output->sizes[i] == -1)
            open = &output->sizes[i];
        else
            known *= output->sizes[i];
    }
    if (open)
        *open = known ? floor(triage_onnx_elements(input) / known) : 0;
    if (triage_onnx_elements(output) != triage_onnx_elements(input))
        return onnx_fail(call, "it would turn %.0f elements into %.0f", triage_onnx_elements(input),
                         triage_onnx_elements(output));
    return infer_identity(call);
}

static bool infer_flatten(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    double given = triage_onnx_integer(call, "axis", 1);
    int axis = input->rank;
    if (given != input->rank && !triage_onnx_axis(call, given, input->rank, &axis))
        return false;
    double sizes[] = {triage_onnx_elements_in(input, 0, axis),
                      triage_onnx_elements_in(input, axis, input->rank)};
    return set_shape(call, &call->outputs[0], (struct numbers){sizes, 2}) && infer_identity(call);
}

static bool infer_squeeze(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    struct tensor *output = &call->outputs[0];
    bool chosen[ONNX_MOST_RANK] = {0};
    struct numbers axes;
    if (!triage_onnx_numbers(call, "axes", 1, &axes) ||
        !triage_onnx_axes(call, axes, input->rank, chosen))
        return false;
    output->rank = 0;
    for (int i = 0; i < input->rank; i++) {
        if (chosen[i] && input->sizes[i] != 1)
            return onnx_fail(call, "axis %d has %.0f elements, not one", i, input->sizes[i]);
        if (axes.count ? !chosen[i] : input->sizes[i] != 1)
            output->sizes[output->rank++] = input->sizes[i];
    }
    return infer_identity(call);
}

static bool infer_unsqueeze(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    struct tensor *output = &call->outputs[0];
    bool chosen[ONNX_MOST_RANK] = {0};
    struct numbers axes;
    if (!triage_onnx_numbers(call, "axes", 1, &axes))
        return false;
    if (input->rank + axes.count > ONNX_MOST_RANK)
        return onnx_fail(call, "a tensor may have at most %d axes", ONNX_MOST_RANK);
    output->rank = input->rank + (int)axes.count;
    if (!triage_onnx_axes(call, axes, output->rank, chosen))
        return false;
    for (int i = 0, next = 0; i < output->rank; i++)
        output->sizes[i] = chosen[i] ? 1 : input->sizes[next++];
    return infer_identity(call);
}

static bool make_vector(struct call *call, int type, struct numbers values, bool is_scalar)
{
    struct tensor *output = &call->outputs[0];
    *output = (struct tensor){!is_scalar, type, {(double)values.count}};
    if (triage_onnx_give_values(call->network, output) && values.count)
        memcpy(output->values, values.items, values.count * sizeof *values.items);
    return true;
}

static bool infer_shape(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    double count = triage_onnx_elements(input), rank = input->rank;
    if (onnx_is(call, "Size"))
        return make_vector(call, ONNX_INT64, (struct numbers){&count, 1}, true);
    double start = triage_onnx_position(triage_onnx_integer(call, "start", 0), rank, 0, rank);
    double end = triage_onnx_position(triage_onnx_integer(call, "end", rank), rank, start, rank);
    return make_vector(call, ONNX_INT64,
                       (struct numbers){input->sizes + (int)start, (size_t)(end - start)}, false);
}

static bool infer_constant(struct call *call)
{
    const Onnx__AttributeProto *attribute =
        call->node->n_attribute ? call->node->attribute[0] : NULL;
    if (!attribute || !attribute->name)
        return onnx_fail(call, "it has no value");
    if (attribute->t)
        return triage_onnx_from_proto(call->network, attribute->t, &call->outputs[0]);
    bool is_float = strstr(attribute->name, "float"),
         is_list = text_ends_with(attribute->name, "s");
    double scalar = is_float ? attribute->f : (double)attribute->i;
    struct numbers values = {&scalar, 1};
    return (!is_list || triage_onnx_numbers(call, attribute->name, ONNX_NO_INPUT, &values)) &&
           make_vector(call, is_float ? ONNX_FLOAT : ONNX_INT64, values, !is_list);
}

static bool infer_filled(struct call *call)
{
    const Onnx__AttributeProto *attribute = triage_onnx_attribute(call, "value");
    struct tensor filler = {0, ONNX_FLOAT, .values = &(double){0}}, *output = &call->outputs[0];
    struct numbers sizes;
    if ((attribute && attribute->t &&
         !triage_onnx_from_proto(call->network, attribute->t, &filler)) ||
        !triage_onnx_numbers(call, NULL, 0, &sizes) || !set_shape(call, output, sizes))
        return false;
    output->type = filler.type;
    triage_onnx_copy_values(call->network, &filler, 0, (double[ONNX_MOST_RANK]){0}, output);
    return true;
}

static bool infer_range(struct call *call)
{
    struct tensor *output = &call->outputs[0];
    struct numbers given[3];
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (!triage_onnx_numbers(call, NULL, i, &given[i]) ||
            (given[i].count != 1 && !onnx_fail(call, "it needs three numbers")))
            return false;
    double start = given[0].items[0], step = given[2].items[0];
    output->rank = 1;
    output->sizes[0] = fmax(0, ceil((given[1].items[0] - start) / step));
    if (triage_onnx_give_values(call->network, output))
        for (size_t i = 0; i < (size_t)output->sizes[0]; i++)
            output->values[i] = start + i * step;
    return true;
}

static bool infer_concat(struct call *call)
{
    struct tensor *output = &call->outputs[0];
    bool has_values = true;
    int axis;
    if (!triage_onnx_axis(call, triage_onnx_integer(call, "axis", 1), output->rank, &axis))
        return false;
    output->sizes[axis] = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const struct tensor *input = call->inputs[i];
        bool matches = input && input->rank == output->rank;
        for (int j = 0; matches && j < output->rank; j++)
            matches = j == axis || input->sizes[j] == output->sizes[j];
        if (!matches)
            return onnx_fail(call, "its inputs differ in more than axis %d", axis);
        output->sizes[axis] += input->sizes[axis];
        has_values &= input->values != NULL;
    }
    if (!has_values || triage_onnx_elements_in(output, 0, axis) != 1 ||
        !triage_onnx_give_values(call->network, output))
        return true;
    double *next = output->values;
    for (size_t i = 0; i < call->input_count; i++)
        for (size_t j = 0; j < (size_t)triage_onnx_elements(call->inputs[i]); j++)
            *next++ = call->inputs[i]->values[j];
    return true;
}

static bool infer_split(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    double strides[ONNX_MOST_RANK], start = 0;
    struct numbers sizes;
    int axis;
    if (!triage_onnx_numbers(call, "split", 1, &sizes) ||
        !triage_onnx_axis(call, triage_onnx_integer(call, "axis", 0), input->rank, &axis))
        return false;
    triage_onnx_strides(input, strides);
    double even = ceil(input->sizes[axis] / call->node->n_output);
    for (size_t i = 0; i < call->node->n_output; i++) {
        call->outputs[i].sizes[axis] =
            i < sizes.count ? sizes.items[i] : fmin(even, input->sizes[axis] - start);
        triage_onnx_copy_values(call->network, input, start * strides[axis], strides,
                                &call->outputs[i]);
        start += call->outputs[i].sizes[axis];
    }
    return true;
}

/* The axis that item `index` of a list is about, where a node may name its axes. */
static bool listed_axis(struct call *call, struct numbers axes, size_t index, int *axis)
{
    return triage_onnx_axis(call, index < axes.count ? axes.items[index] : (double)index,
                            call->inputs[0]->rank, axis);
}

static bool infer_slice(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    struct tensor *output = &call->outputs[0];
    struct numbers starts, ends, axes, steps;
    double strides[ONNX_MOST_RANK], offset = 0;
    if (!triage_onnx_numbers(call, "starts", 1, &starts) ||
        !triage_onnx_numbers(call, "ends", 2, &ends) ||
        !triage_onnx_numbers(call, "axes", 3, &axes) || !triage_onnx_numbers(call, NULL, 4, &steps))
        return false;
    triage_onnx_strides(input, strides);
    for (size_t i = 0; i < starts.count && i < ends.count; i++) {
        int axis;
        if (!listed_axis(call, axes, i, &axis))
            return false;
        double size = input->sizes[axis], step = i < steps.count ? steps.items[i] : 1,
               back = step < 0;
        double start = triage_onnx_position(starts.items[i], size, 0, size - back);
        output->sizes[axis] =
            fmax(0, ceil((triage_onnx_position(ends.items[i], size, -back, size - back) - start) /
                         step));
        offset += start * strides[axis];
        strides[axis] *= step;
    }
    triage_onnx_copy_values(call->network, input, offset, strides, output);
    return true;
}

static bool infer_transpose(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    double own[ONNX_MOST_RANK], strides[ONNX_MOST_RANK];
    struct numbers order;
    triage_onnx_strides(input, own);
    if (!triage_onnx_numbers(call, "perm", ONNX_NO_INPUT, &order))
        return false;
    for (int i = 0; i < input->rank; i++) {
        int axis;
        if (!triage_onnx_axis(call, (size_t)i < order.count ? order.items[i] : -1 - i, input->rank,
                              &axis))
            return false;
        call->outputs[0].sizes[i] = input->sizes[axis];
        strides[i] = own[axis];
    }
    triage_onnx_copy_values(call->network, input, 0, strides, &call->outputs[0]);
    return true;
}

static bool infer_expand(struct call *call)
{
    struct tensor wanted = {0};
    struct numbers sizes;
    if (!triage_onnx_numbers(call, NULL, 1, &sizes) || !set_shape(call, &wanted, sizes) ||
        !triage_onnx_broadcast(call, &call->outputs[0], &wanted))
        return false;
    triage_onnx_spread_values(call->network, call->inputs[0], &call->outputs[0]);
    return true;
}

static bool infer_pad(struct call *call)
{
    struct numbers pads, axes;
    if (!triage_onnx_numbers(call, "pads", 1, &pads) || !triage_onnx_numbers(call, NULL, 3, &axes))
        return false;
    for (size_t i = 0; i < pads.count / 2; i++) {
        int axis;
        if (!listed_axis(call, axes, i, &axis))
            return false;
        call->outputs[0].sizes[axis] += pads.items[i] + pads.items[pads.count / 2 + i];
    }
    return true;
}

/* Tile, Upsample and Resize. From opset 11, Resize takes a region, its scales, and then sizes. */
static bool infer_scaling(struct call *call)
{
    bool is_modern = onnx_is(call, "Resize") && call->input_count > 2;
    struct numbers scales, sizes, axes;
    if (!triage_onnx_numbers(call, "scales", is_modern ? 2 : 1, &scales) ||
        !triage_onnx_numbers(call, NULL, 3, &sizes) ||
        !triage_onnx_numbers(call, "axes", ONNX_NO_INPUT, &axes))
        return false;
    const char *policy = triage_onnx_text(call, "keep_aspect_ratio_policy");
    double common = NAN;
    for (size_t i = 0; text_starts_with(policy, "not_") && i < sizes.count; i++) {
        int axis;
        if (!listed_axis(call, axes, i, &axis))
            return false;
        common = (text_equal(policy, "not_larger") ? fmin : fmax)(
            common, sizes.items[i] / call->inputs[0]->sizes[axis]);
    }
    for (size_t i = 0; i < (sizes.count ? sizes.count : scales.count); i++) {
        int axis;
        if (!listed_axis(call, axes, i, &axis))
            return false;
        double *size = &call->outputs[0].sizes[axis];
        *size = !isnan(common) ? round(*size * common)
                : sizes.count  ? sizes.items[i]
                               : floorf((float)(*size * scales.items[i]));
    }
    return true;
}

static bool infer_blocks(struct call *call)
{
    double block = triage_onnx_integer(call, "blocksize", 1), *sizes = call->outputs[0].sizes;
    if (call->inputs[0]->rank != 4)
        return onnx_fail(call, "its input needs four axes");
    bool spreads = onnx_is(call, "DepthToSpace");
    sizes[1] = spreads ? sizes[1] / (block * block) : sizes[1] * block * block;
    for (int axis = 2; axis < 4; axis++)
        sizes[axis] = spreads ? sizes[axis] * block : sizes[axis] / block;
    return true;
}

const struct onnx_operator triage_onnx_movement[] = {
    {" Identity Dropout ", STEP_VIEW, 1, infer_identity},
    {" Reshape ", STEP_VIEW, 1, infer_reshape},
    {" Flatten ", STEP_VIEW, 1, infer_flatten},
    {" Squeeze ", STEP_VIEW, 1, infer_squeeze},
    {" Unsqueeze ", STEP_VIEW, 1, infer_unsqueeze},
    {" Shape Size ", STEP_SHAPE, 1, infer_shape},
    {" Constant ", STEP_SHAPE, 0, infer_constant},
    {" ConstantOfShape ", STEP_SHAPE, 1, infer_filled},
    {" Range ", STEP_SHAPE, 3, infer_range},
    {" Concat ", STEP_COPY, 1, infer_concat},
    {" Split ", STEP_COPY, 1, infer_split},
    {" Slice ", STEP_COPY, 1, infer_slice},
    {" Transpose ", STEP_COPY, 1, infer_transpose},
    {" Expand ", STEP_COPY, 2, infer_expand},
    {" Pad ", STEP_COPY, 1, infer_pad},
    {" Tile Upsample Resize ", STEP_COPY, 1, infer_scaling},
    {" DepthToSpace SpaceToDepth ", STEP_COPY, 1, infer_blocks},
    {0}};

/* Shapes and multiply-adds of convolutions, pools and matrix products. */
#include "triage/onnx/network.h"

#include <math.h>
#include <string.h>

enum { FIRST_SPATIAL_AXIS = 2 };

struct window {
    struct numbers kernel, strides, dilations, pads, output_padding, output_shape;
    const char *auto_pad;
};

static double item_or(struct numbers numbers, int index, double otherwise)
{
    return (size_t)index < numbers.count ? numbers.items[index] : otherwise;
}

static bool read_window(const struct call *call, struct window *window)
{
    window->auto_pad = triage_onnx_text(call, "auto_pad");
    return (call->inputs[0]->rank > FIRST_SPATIAL_AXIS ||
            onnx_fail(call, "its input has no spatial axis")) &&
           triage_onnx_numbers(call, "kernel_shape", ONNX_NO_INPUT, &window->kernel) &&
           triage_onnx_numbers(call, "strides", ONNX_NO_INPUT, &window->strides) &&
           triage_onnx_numbers(call, "dilations", ONNX_NO_INPUT, &window->dilations) &&
           triage_onnx_numbers(call, "pads", ONNX_NO_INPUT, &window->pads) &&
           triage_onnx_numbers(call, "output_padding", ONNX_NO_INPUT, &window->output_padding) &&
           triage_onnx_numbers(call, "output_shape", ONNX_NO_INPUT, &window->output_shape);
}

static double slide(const struct call *call, const struct window *window, int axis)
{
    int axes = call->inputs[0]->rank - FIRST_SPATIAL_AXIS;
    double size = call->inputs[0]->sizes[FIRST_SPATIAL_AXIS + axis],
           stride = item_or(window->strides, axis, 1);
    double reach = (item_or(window->kernel, axis, 1) - 1) * item_or(window->dilations, axis, 1) + 1;
    double before = item_or(window->pads, axis, 0),
           padding = before + item_or(window->pads, axes + axis, 0);
    bool keeps_size = text_starts_with(window->auto_pad, "SAME");
    if (onnx_is(call, "ConvTranspose")) {
        double grown =
            stride * (size - 1) + item_or(window->output_padding, axis, 0) + reach - padding;
        int given = (int)window->output_shape.count - axes + axis;
        return window->output_shape.count ? item_or(window->output_shape, given, grown)
               : keeps_size               ? size * stride
                                          : grown;
    }
    if (keeps_size)
        return ceil(size / stride);
    double steps = (size + padding - reach) / stride;
    /* A last window that would start in the padding is dropped. */
    if (triage_onnx_integer(call, "ceil_mode", 0) && ceil(steps) * stride < size + before)
        return ceil(steps) + 1;
    return floor(steps) + 1;
}

static void slide_all(struct call *call, const struct window *window)
{
    for (size_t i = 0; i < call->node->n_output; i++)
        for (int axis = FIRST_SPATIAL_AXIS; axis < call->inputs[0]->rank; axis++)
            call->outputs[i].sizes[axis] = slide(call, window, axis - FIRST_SPATIAL_AXIS);
}

/* The quantised operators put a scale and a zero point after each operand. */
static const struct tensor *second_operand(const struct call *call)
{
    return call->inputs[*call->node->op_type == 'Q' ? 3 : 1];
}

bool triage_onnx_product(struct call *call, double multiply_adds)
{
    call->multiply_adds = multiply_adds;
    call->flops = 2 * multiply_adds;
    if (text_ends_with(call->node->op_type, "Integer"))
        call->outputs[0].type = ONNX_INT32;
    if (text_ends_with(call->node->op_type, "ToFloat"))
        call->outputs[0].type = ONNX_FLOAT;
    return true;
}

/* Each output element takes one filter. Transposed, each input element feeds one. */
static bool infer_convolution(struct call *call)
{
    const struct tensor *input = call->inputs[0], *weights = second_operand(call);
    struct tensor *output = &call->outputs[0];
    struct window window;
    if (!read_window(call, &window))
        return false;
    bool is_transposed = onnx_is(call, "ConvTranspose");
    double groups = triage_onnx_integer(call, "group", 1);
    if (weights->rank != input->rank ||
        input->sizes[1] != (is_transposed ? weights->sizes[0] : weights->sizes[1] * groups))
        return onnx_fail(call, "its weights do not match the %.0f channels of its input",
                         input->sizes[1]);
    window.kernel = (struct numbers){weights->sizes + FIRST_SPATIAL_AXIS,
                                     (size_t)weights->rank - FIRST_SPATIAL_AXIS};
    slide_all(call, &window);
    output->sizes[1] = is_transposed ? weights->sizes[1] * groups : weights->sizes[0];
    double filter = triage_onnx_elements(weights) / fmax(1, weights->sizes[0]);
    return triage_onnx_product(call, triage_onnx_elements(is_transposed ? input : output) * filter);
}

static bool infer_pool(struct call *call)
{
    struct window window;
    if (!read_window(call, &window))
        return false;
    if (strstr(call->node->op_type, "Global"))
        window.kernel = (struct numbers){call->inputs[0]->sizes + FIRST_SPATIAL_AXIS,
                                         (size_t)call->inputs[0]->rank - FIRST_SPATIAL_AXIS};
    slide_all(call, &window);
    call->flops = triage_onnx_elements(&call->outputs[0]);
    for (size_t i = 0; i < window.kernel.count; i++)
        call->flops *= fabs(window.kernel.items[i]);
    return true;
}

static bool refuse_inner(const struct call *call, double left, double right)
{
    return onnx_fail(call, "its inner sizes differ: %.0f and %.0f", left, right);
}

static bool infer_gemm(struct call *call)
{
    const struct tensor *left = call->inputs[0], *right = second_operand(call);
    bool turns_left = triage_onnx_integer(call, "transA", 0),
         turns_right = triage_onnx_integer(call, "transB", 0);
    if (left->rank < 2 || right->rank != 2)
        return onnx_fail(call, "it needs two matrices");
    /* Early opsets flatten the first operand. */
    double rows = left->sizes[turns_left], inner = triage_onnx_elements(left) / fmax(1, rows);
    if (rows > 0 && inner != right->sizes[turns_right])
        return refuse_inner(call, inner, right->sizes[turns_right]);
    call->outputs[0] = (struct tensor){2, left->type, {rows, right->sizes[!turns_right]}};
    return triage_onnx_product(call, triage_onnx_elements(&call->outputs[0]) * inner);
}

static struct tensor turned_if(const struct call *call, const char *flag, struct tensor tensor)
{
    if (tensor.rank >= 2 && triage_onnx_integer(call, flag, 0)) {
        double last = tensor.sizes[tensor.rank - 1];
        tensor.sizes[tensor.rank - 1] = tensor.sizes[tensor.rank - 2];
        tensor.sizes[tensor.rank - 2] = last;
    }
    return tensor;
}

/* All axes but the last two are a batch, and broadcast. A vector stands for a row or a column. */
static bool infer_matmul(struct call *call)
{
    const struct tensor operands[] = {turned_if(call, "transA", *call->inputs[0]),
                                      turned_if(call, "transB", *second_operand(call))};
    const struct tensor *left = &operands[0], *right = &operands[1];
    struct tensor *output = &call->outputs[0], batch = *right;
    if (triage_onnx_integer(call, "transBatchA", 0) || triage_onnx_integer(call, "transBatchB", 0))
        return onnx_fail(call, "transposed batch axes are not known");
    if (left->rank == 0 || right->rank == 0)
        return onnx_fail(call, "it cannot multiply a scalar");
    double inner = left->sizes[left->rank - 1],
           other = right->sizes[right->rank > 1 ? right->rank - 2 : 0];
    if (inner != other)
        return refuse_inner(call, inner, other);
    output->rank = left->rank > 1 ? left->rank - 2 : 0;
    batch.rank = right->rank > 1 ? right->rank - 2 : 0;
    if (!triage_onnx_broadcast(call, output, &batch))
        return false;
    if (left->rank > 1)
        output->sizes[output->rank++] = left->sizes[left->rank - 2];
    if (right->rank > 1)
        output->sizes[output->rank++] = right->sizes[right->rank - 1];
    return triage_onnx_product(call, triage_onnx_elements(output) * inner);
}

static bool infer_packed_matmul(struct call *call)
{
    struct tensor *output = &call->outputs[0];
    if (output->rank == 0)
        return onnx_fail(call, "it cannot multiply a scalar");
    output->sizes[output->rank - 1] = triage_onnx_integer(call, "N", 0);
    return triage_onnx_product(call,
                               triage_onnx_elements(output) * triage_onnx_integer(call, "K", 0));
}

const struct onnx_operator triage_onnx_layers[] = {
    {" Conv ConvTranspose ConvInteger FusedConv ", STEP_PRODUCT, 2, infer_convolution},
    {" QLinearConv ", STEP_PRODUCT, 4, infer_convolution},
    {" MaxPool AveragePool LpPool GlobalAveragePool GlobalMaxPool QLinearAveragePool "
     "QLinearGlobalAveragePool ",
     STEP_VECTOR, 1, infer_pool},
    {" Gemm FusedGemm ", STEP_PRODUCT, 2, infer_gemm},
    {" QGemm ", STEP_PRODUCT, 4, infer_gemm},
    {" MatMul MatMulInteger FusedMatMul MatMulIntegerToFloat DynamicQuantizeMatMul ", STEP_PRODUCT,
     2, infer_matmul},
    {" QLinearMatMul ", STEP_PRODUCT, 4, infer_matmul},
    {" MatMulNBits ", STEP_PRODUCT, 2, infer_packed_matmul},
    {" Einsum ", STEP_PRODUCT, 1, triage_onnx_infer_einsum},
    {0}};

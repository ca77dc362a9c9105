/* Shapes of elementwise operators, norms and reductions, and the values of those on constants. */
#include "triage/onnx/network.h"

#include <math.h>
#include <string.h>

/* Roughly, for each element: a maximum or mean, a difference, a function, a sum and a quotient. */
enum { NORM_FLOPS = 5 };

static bool infer_unary(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    struct tensor *output = &call->outputs[0];
    static const struct {
        const char *name;
        double (*apply)(double);
    } functions[] = {
        {"Floor", floor}, {"Ceil", ceil}, {"Sqrt", sqrt}, {"Abs", fabs}, {"Round", rint}};
    call->flops = triage_onnx_elements(input);
    for (size_t i = 0; input->values && i < COUNT_OF(functions); i++)
        if (onnx_is(call, functions[i].name) && triage_onnx_give_values(call->network, output))
            for (size_t j = 0; j < (size_t)call->flops; j++)
                output->values[j] = functions[i].apply(input->values[j]);
    bool negates = onnx_is(call, "Neg");
    if (input->values && (negates || onnx_is(call, "Not")) &&
        triage_onnx_give_values(call->network, output))
        for (size_t j = 0; j < (size_t)call->flops; j++)
            output->values[j] = negates ? -input->values[j] : input->values[j] == 0;
    if (onnx_is(call, "IsNaN") || onnx_is(call, "IsInf"))
        output->type = ONNX_BOOL;
    return true;
}

static bool infer_cast(struct call *call)
{
    const struct tensor *input = call->inputs[0], *like = onnx_input(call, 1);
    struct tensor *output = &call->outputs[0];
    output->type =
        like ? like->type : (int)fmin(fmax(triage_onnx_integer(call, "to", 0), 0), INT16_MAX);
    if (!input->values || !triage_onnx_give_values(call->network, output))
        return true;
    for (size_t i = 0; i < (size_t)triage_onnx_elements(input); i++)
        output->values[i] = output->type == ONNX_BOOL            ? input->values[i] != 0
                            : triage_onnx_is_float(output->type) ? input->values[i]
                                                                 : trunc(input->values[i]);
    return true;
}

static bool infer_quantisation(struct call *call)
{
    const struct tensor *zero = onnx_input(call, 2), *scale = onnx_input(call, 1);
    call->flops = 2 * triage_onnx_elements(call->inputs[0]);
    call->outputs[0].type = onnx_is(call, "DequantizeLinear") && scale ? scale->type
                            : zero                                     ? zero->type
                                                                       : ONNX_UINT8;
    double stated = triage_onnx_integer(call, "output_dtype", 0);
    if (stated > 0)
        call->outputs[0].type = (int)fmin(stated, INT16_MAX);
    for (size_t i = 1; i < call->node->n_output; i++) /* a dynamic scale and zero point */
        call->outputs[i] = (struct tensor){.type = i == 1 ? ONNX_FLOAT : ONNX_UINT8};
    return true;
}

/* NaN for an operator whose values no shape needs. */
static double combine(const struct call *call, double left, double right)
{
    bool is_whole = !triage_onnx_is_float(call->inputs[0]->type);
    const struct {
        const char *name;
        double value;
    } results[] = {{"Add", left + right},
                   {"Sub", left - right},
                   {"Mul", left * right},
                   {"Div", is_whole ? trunc(left / right) : left / right},
                   {"Mod", triage_onnx_integer(call, "fmod", 0)
                               ? fmod(left, right)
                               : left - right * floor(left / right)},
                   {"Pow", pow(left, right)},
                   {"Min", fmin(left, right)},
                   {"Max", fmax(left, right)},
                   {"And", left != 0 && right != 0},
                   {"Or", left != 0 || right != 0},
                   {"Equal", left == right},
                   {"Less", left < right},
                   {"Greater", left > right},
                   {"LessOrEqual", left <= right},
                   {"GreaterOrEqual", left >= right}};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (onnx_is(call, results[i].name))
            return results[i].value;
    return NAN;
}

static void combine_values(struct call *call)
{
    struct tensor *output = &call->outputs[0], spread[3];
    if (call->input_count != (onnx_is(call, "Where") ? 3 : 2))
        return;
    for (size_t i = 0; i < call->input_count; i++) {
        spread[i] = *output;
        triage_onnx_spread_values(call->network, call->inputs[i], &spread[i]);
        if (!spread[i].values)
            return;
    }
    for (size_t i = 0; i < (size_t)triage_onnx_elements(output); i++) {
        double *value = &spread[0].values[i];
        *value = call->input_count == 3 ? spread[*value != 0 ? 1 : 2].values[i]
                                        : combine(call, *value, spread[1].values[i]);
        if (isnan(*value))
            return;
    }
    output->values = spread[0].values;
}

static bool infer_broadcast(struct call *call)
{
    struct tensor *output = &call->outputs[0];
    /* Up to opset 6, the second input could line up with any axis of the first. */
    bool keeps_first = triage_onnx_integer(call, "broadcast", 0) != 0;
    for (size_t i = 1; i < call->input_count; i++) {
        if (!call->inputs[i])
            return onnx_fail(call, "an input is missing");
        if (!keeps_first && !triage_onnx_broadcast(call, output, call->inputs[i]))
            return false;
    }
    if (onnx_is(call, "Where") && call->input_count > 1)
        output->type = call->inputs[1]->type;
    if (text_is_among(call->node->op_type,
                      TEXTS("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")))
        output->type = ONNX_BOOL;
    call->flops = triage_onnx_elements(output) * fmax(1, call->input_count - 1);
    if (!keeps_first)
        combine_values(call);
    return true;
}

/* Each operand is followed by its scale and its zero point. */
static bool infer_quantised_pair(struct call *call)
{
    if (!onnx_input(call, 3))
        return onnx_fail(call, "an input is missing");
    if (!triage_onnx_broadcast(call, &call->outputs[0], call->inputs[3]))
        return false;
    call->flops = triage_onnx_elements(&call->outputs[0]);
    return true;
}

/* The second and third outputs are statistics, too small to matter. A fourth is a residual sum. */
static bool infer_norm(struct call *call)
{
    call->flops = NORM_FLOPS * triage_onnx_elements(call->inputs[0]);
    for (size_t i = 1; i < call->node->n_output && i < 3; i++)
        call->outputs[i].rank = 0;
    return true;
}

static void reduce_values(struct call *call)
{
    static const char *const names[] = {"ReduceSum", "ReduceProd", "ReduceMin", "ReduceMax", NULL};
    const double *values = call->inputs[0]->values;
    int kind = text_choice(call->node->op_type, names);
    if (kind < 0 || !triage_onnx_give_values(call->network, &call->outputs[0]))
        return;
    double result = values[0];
    for (size_t i = 1; i < (size_t)call->flops; i++)
        result = (double[]){result + values[i], result * values[i], fmin(result, values[i]),
                            fmax(result, values[i])}[kind];
    call->outputs[0].values[0] = result;
}

static bool infer_reduction(struct call *call)
{
    const struct tensor *input = call->inputs[0];
    struct tensor *output = &call->outputs[0];
    bool is_position = text_starts_with(call->node->op_type, "Arg"), chosen[ONNX_MOST_RANK] = {0};
    double axis = triage_onnx_integer(call, "axis", 0);
    struct numbers axes = {&axis, 1};
    if ((!is_position && !triage_onnx_numbers(call, "axes", 1, &axes)) ||
        !triage_onnx_axes(call, axes, input->rank, chosen))
        return false;
    bool takes_all = axes.count == 0 && !triage_onnx_integer(call, "noop_with_empty_axes", 0);
    output->rank = 0;
    output->type = is_position ? ONNX_INT64 : input->type;
    for (int i = 0; i < input->rank; i++)
        if (!(chosen[i] || takes_all) || triage_onnx_integer(call, "keepdims", 1))
            output->sizes[output->rank++] = chosen[i] || takes_all ? 1 : input->sizes[i];
    call->flops = triage_onnx_elements(input);
    if (input->values && call->flops > 0 && triage_onnx_elements(output) == 1)
        reduce_values(call);
    return true;
}

/* The update is the second input of TensorScatter, and the third of the others. */
static bool infer_scatter(struct call *call)
{
    bool is_in_place = onnx_is(call, "TensorScatter");
    const struct tensor *update = onnx_input(call, is_in_place ? 1 : 2);
    if (!update)
        return onnx_fail(call, "its update is missing");
    call->flops = triage_onnx_elements(update);
    call->cache = (struct cache_use){
        call->flops * triage_onnx_element_bytes(call->network, update->type), is_in_place};
    return true;
}

static bool infer_top(struct call *call)
{
    struct numbers given;
    int axis;
    if (!triage_onnx_numbers(call, NULL, 1, &given) ||
        !triage_onnx_axis(call, triage_onnx_integer(call, "axis", -1), call->inputs[0]->rank,
                          &axis))
        return false;
    for (size_t i = 0; i < call->node->n_output; i++) {
        call->outputs[i].sizes[axis] =
            given.count ? given.items[0] : triage_onnx_integer(call, "k", 1);
        call->outputs[i].type = i ? ONNX_INT64 : call->inputs[0]->type;
    }
    call->flops = triage_onnx_elements(call->inputs[0]);
    return true;
}

const struct onnx_operator triage_onnx_arithmetic[] = {
    {" Relu LeakyRelu PRelu ThresholdedRelu Elu Selu Celu Gelu FastGelu BiasGelu QuickGelu Mish "
     "Swish Sigmoid HardSigmoid HardSwish Softplus Softsign Tanh Erf Exp Log Sqrt Reciprocal Neg "
     "Abs Sign Floor Ceil Round Clip Sin Cos Tan Not IsNaN IsInf BatchNormalization Trilu "
     "RotaryEmbedding Shrink BitwiseNot Asin Acos Atan Sinh Cosh Asinh Acosh Atanh BiasAdd "
     "QLinearSigmoid QLinearLeakyRelu ",
     STEP_ELEMENTWISE, 1, infer_unary},
    {" Cast CastLike ", STEP_ELEMENTWISE, 1, infer_cast},
    {" QuantizeLinear DequantizeLinear DynamicQuantizeLinear ", STEP_ELEMENTWISE, 1,
     infer_quantisation},
    {" Add Sub Mul Div Mod Pow Min Max Sum Mean And Or Xor Equal Less Greater LessOrEqual "
     "GreaterOrEqual Where BitwiseAnd BitwiseOr BitwiseXor BitShift ",
     STEP_ELEMENTWISE, 1, infer_broadcast},
    {" QLinearAdd QLinearMul ", STEP_ELEMENTWISE, 1, infer_quantised_pair},
    {" Softmax LogSoftmax LayerNormalization RMSNormalization SimplifiedLayerNormalization "
     "SkipLayerNormalization SkipSimplifiedLayerNormalization InstanceNormalization "
     "GroupNormalization LpNormalization MeanVarianceNormalization LRN GroupNorm QLinearSoftmax ",
     STEP_VECTOR, 1, infer_norm},
    {" CumSum Hardmax ", STEP_VECTOR, 1, infer_unary},
    {" Scatter ScatterND ScatterElements TensorScatter ", STEP_VECTOR, 1, infer_scatter},
    {" ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare "
     "ReduceLogSum ReduceLogSumExp ArgMax ArgMin ",
     STEP_VECTOR, 1, infer_reduction},
    {" TopK ", STEP_VECTOR, 1, infer_top},
    {0}};

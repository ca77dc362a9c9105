/* The FLOPs and bytes of a product, from the shapes that the profiler recorded for its operator. */
#include "base/ascii.h"
#include "base/c_locale.h"
#include "base/text.h"
#include "triage/trace/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_AXES = 5, MOST_OPERANDS = 3 };
enum product_form { MATRICES, GROUPS, CONVOLUTION, CONVOLUTION_BACKWARD, ATTENTION };

/* Only the innermost operator of each kind is listed, so nothing is counted twice. */
static const struct product_operator {
    const char *name;
    enum product_form form;
    unsigned first;       /* the input that is its first operand */
    unsigned causal_flag; /* the input that says whether attention is causal */
} operators[] = {
    {"aten::mm", MATRICES},
    {"aten::bmm", MATRICES},
    {"aten::_scaled_mm", MATRICES},
    {"aten::_grouped_mm", GROUPS},
    {"aten::_scaled_grouped_mm", GROUPS},
    {"aten::_int_mm", MATRICES},
    {"aten::addmm", MATRICES, 1},
    {"aten::_addmm_activation", MATRICES, 1},
    {"aten::baddbmm", MATRICES, 1},
    {"aten::convolution", CONVOLUTION},
    {"aten::convolution_backward", CONVOLUTION_BACKWARD},
    {"aten::_scaled_dot_product_flash_attention", ATTENTION, 0, 4},
    {"aten::_scaled_dot_product_efficient_attention", ATTENTION, 0, 6},
    {"aten::_scaled_dot_product_cudnn_attention", ATTENTION, 0, 6},
};

struct shape {
    int rank;
    double sizes[MOST_AXES], elements;
};

struct inputs {
    const struct value *sizes, *types, *values;
};

static const struct product_operator *find_operator(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_equal(name, operators[i].name))
            return &operators[i];
    return NULL;
}

bool triage_trace_is_product(const char *name)
{
    return find_operator(name) != NULL;
}

/* Of an integer or a truth value, only the width matters. */
static const struct number_type *type_named(const char *name)
{
    static const char *const pairs[][2] = {
        {"BFloat16", "bf16"}, {"Float4", "fp4"}, {"Half", "fp16"},   {"Float8", "fp8"},
        {"char", "int8"},     {"Byte", "int8"},  {"double", "fp64"}, {"long", "fp64"},
        {"bool", "int8"},     {"short", "fp16"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (text_contains_any_case(name, pairs[i][0]))
            return triage_type(pairs[i][1]);
    return triage_type("fp32");
}

double triage_trace_type_bytes(const char *name)
{
    return triage_type_bytes(type_named(name));
}

static const struct value *parse(struct arena *arena, const char *json)
{
    makespan_error ignored;
    struct document document = {arena, &ignored, SYNTAX_JSON};
    return document_parse(&document, "", json) ? document.root : NULL;
}

static const char *text_at(const struct value *list, unsigned index)
{
    const struct value *item = value_at(list, index);
    return item && item->kind == VALUE_TEXT ? item->text : "";
}

static struct shape shape_of(const struct value *list)
{
    struct shape shape = {.elements = 1};
    value_each(size, list) {
        bool is_quoted = size->kind == VALUE_TEXT && ascii_is_digit(*size->text);
        if ((size->kind != VALUE_NUMBER && !is_quoted) || shape.rank == MOST_AXES)
            return (struct shape){0};
        shape.elements *= shape.sizes[shape.rank++] = c_strtod(size->text, NULL);
    }
    return shape;
}

double triage_trace_first_bytes(struct operator_inputs inputs)
{
    struct arena *arena = arena_create();
    struct shape shape = shape_of(value_at(parse(arena, inputs.sizes), 0));
    double bytes = shape.elements * triage_trace_type_bytes(text_at(parse(arena, inputs.types), 0));
    arena_destroy(arena);
    return shape.rank && bytes > 0 && isfinite(bytes) ? bytes : 0;
}

/* Strides, paddings and dilations are texts such as "[2, 2]". */
static double setting(struct arena *arena, const struct inputs *inputs, unsigned index, int axis)
{
    struct shape list = shape_of(parse(arena, text_at(inputs->values, index)));
    return list.rank ? list.sizes[axis < list.rank ? axis : 0] : NAN;
}

/* Each of these gives multiply-adds, and adds the elements of the result. */
static double convolve(struct arena *arena, const struct inputs *inputs,
                       const struct shape *operands, double *elements)
{
    enum { STRIDE = 3, PADDING, DILATION, TRANSPOSED };
    double outputs = operands[0].sizes[0] * operands[1].sizes[0];
    for (int axis = 2; axis < operands[0].rank; axis++) {
        double reach =
            setting(arena, inputs, DILATION, axis - 2) * (operands[1].sizes[axis] - 1) + 1;
        double room =
            operands[0].sizes[axis] + 2 * setting(arena, inputs, PADDING, axis - 2) - reach;
        outputs *= floor(room / setting(arena, inputs, STRIDE, axis - 2)) + 1;
    }
    if (text_equal(text_at(inputs->values, TRANSPOSED), "True"))
        outputs = operands[0].elements;
    *elements += outputs;
    return outputs * operands[1].elements / operands[1].sizes[0];
}

static double convolve_backward(const struct inputs *inputs, const struct shape *operands,
                                double *elements)
{
    enum { WEIGHTS = 2, TRANSPOSED = 7, WANTED = 10 };
    struct shape weights = operands[WEIGHTS];
    const char *wanted = text_at(inputs->values, WANTED), *comma = strchr(wanted, ',');
    double gradients =
        comma ? text_starts_with(wanted, "[True") + text_starts_with(comma, ", True") : 2;
    bool is_transposed = text_equal(text_at(inputs->values, TRANSPOSED), "True");
    *elements = gradients * (*elements + weights.elements);
    return gradients * operands[is_transposed].elements * weights.elements / weights.sizes[0];
}

static double multiply_adds(struct arena *arena, const struct product_operator *known,
                            const struct inputs *inputs, const struct shape *operands,
                            double *elements)
{
    const double *right = operands[1].sizes;
    int last = operands[0].rank - 1;
    switch (known->form) {
    case MATRICES:
        *elements += operands[0].elements / operands[0].sizes[last] * right[last];
        return operands[0].elements * right[last];
    case GROUPS:
        /* Each row on the left meets one matrix; or, with two axes on the right, a slice of it. */
        if (operands[0].rank > operands[1].rank)
            return operands[1].elements * operands[0].sizes[1];
        *elements += operands[0].elements / operands[0].sizes[last] * right[operands[1].rank - 1];
        return operands[0].elements * right[operands[1].rank - 1];
    case ATTENTION:
        *elements *= 2;
        return 2 * operands[0].elements * right[last - 1] /
               (text_equal(text_at(inputs->values, known->causal_flag), "True") ? 2 : 1);
    case CONVOLUTION:
        return convolve(arena, inputs, operands, elements);
    default:
        return convolve_backward(inputs, operands, elements);
    }
}

static bool describe(struct arena *arena, const char *name, struct operator_inputs texts,
                     struct product_group *group)
{
    const struct product_operator *known = find_operator(name);
    struct inputs inputs = {parse(arena, texts.sizes), parse(arena, texts.types),
                            parse(arena, texts.values)};
    struct shape operands[MOST_OPERANDS] = {0};
    struct text shape = {arena};
    /* Going backward, it takes the weights too to tell one convolution from another. */
    for (unsigned i = 0; i < (known->form == CONVOLUTION_BACKWARD ? 3 : 2); i++) {
        operands[i] = shape_of(value_at(inputs.sizes, known->first + i));
        for (int axis = 0; axis < operands[i].rank; axis++)
            text_format(&shape, "%s%.0f", axis ? "x" : i ? " by " : "", operands[i].sizes[axis]);
    }
    if (operands[0].rank < 2 ||
        (known->form == GROUPS ? operands[1].rank < 2 : operands[1].rank != operands[0].rank))
        return false;
    double elements = operands[0].elements + operands[1].elements;
    *group = (struct product_group){known->name, text_string(&shape),
                                    type_named(text_at(inputs.types, known->first))};
    group->flops = 2 * multiply_adds(arena, known, &inputs, operands, &elements);
    if (group->type->rate == RATE_FP4) { /* two numbers are packed in each element */
        group->flops *= 2;
        elements += operands[0].elements + operands[1].elements;
    }
    group->bytes = elements * triage_type_bytes(group->type);
    return group->flops > 0 && group->bytes > 0 && isfinite(group->flops + group->bytes);
}

struct product_group triage_trace_product(struct arena *arena, const char *name,
                                          struct operator_inputs inputs)
{
    struct arena *scratch = arena_create();
    struct product_group group;
    if (describe(scratch, name, inputs, &group))
        group.shape = arena_string(arena, group.shape);
    else
        group = (struct product_group){0};
    arena_destroy(scratch);
    return group;
}

/* Reading an ONNX model, and giving its inputs their sizes. */
#include "triage/onnx/network.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_SYMBOLS = 1000 };
/* Of those that a file declares; and of its outputs, each of which is in the report. */
enum { MOST_TENSORS = 500000, MOST_OUTPUTS = 10000 };

static struct dimension_setting *find_setting(const struct network *network, const char *name)
{
    array_each(setting, &network->settings)
        if (text_equal(setting->name, name))
            return setting;
    return NULL;
}

static bool read_settings(struct network *network)
{
    struct analysis *analysis = network->analysis;
    for (const char *const *text = analysis->options->dimensions; text && *text; text++) {
        const char *equals = strrchr(*text, '=');
        double size = 0;
        if (!equals ||
            !units_parse(equals + 1, UNITS_COUNT, "--dim", NOWHERE, &size, analysis->error) ||
            size > LARGEST_COUNT || fabs(size - round(size)) > size * DBL_EPSILON)
            return fail(analysis->error, "--dim takes NAME=SIZE with a whole size, not '%s'",
                        *text);
        const char *name = arena_substring(analysis->arena, *text, (size_t)(equals - *text));
        const struct dimension_setting *earlier = find_setting(network, name);
        if (earlier && earlier->size != round(size))
            return fail(analysis->error, "--dim gives '%s' two sizes", name);
        array_push(analysis->arena, &network->settings,
                   (struct dimension_setting){name, round(size)});
    }
    return true;
}

static const Onnx__TypeProto__Tensor *tensor_type(const Onnx__ValueInfoProto *info)
{
    bool is_tensor =
        info->name && info->type && info->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    const Onnx__TypeProto__Tensor *type = is_tensor ? info->type->tensor_type : NULL;
    return type && type->shape && type->shape->n_dim <= ONNX_MOST_RANK ? type : NULL;
}

/* NULL for a fixed size. One with no name is called after its place, as "image:0". */
static const char *symbol_of(const struct analysis *analysis, const Onnx__ValueInfoProto *info,
                             size_t axis)
{
    const Onnx__TensorShapeProto__Dimension *dimension = tensor_type(info)->shape->dim[axis];
    if (dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
        dimension->dim_value >= 0)
        return NULL;
    if (dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
        *dimension->dim_param)
        return triage_shown_name(analysis, dimension->dim_param);
    return arena_format(analysis->arena, "%s:%zu", triage_shown_name(analysis, info->name), axis);
}

static bool resolve(struct network *network, const Onnx__ValueInfoProto *info,
                    struct tensor *tensor)
{
    const Onnx__TypeProto__Tensor *type = tensor_type(info);
    if (!type)
        return false;
    *tensor = (struct tensor){(int)type->shape->n_dim, type->elem_type};
    for (size_t axis = 0; axis < type->shape->n_dim; axis++) {
        const char *symbol = symbol_of(network->analysis, info, axis);
        const struct dimension_setting *setting = symbol ? find_setting(network, symbol) : NULL;
        if (symbol && !setting)
            return false;
        tensor->sizes[axis] = setting ? setting->size : (double)type->shape->dim[axis]->dim_value;
    }
    return true;
}

bool triage_onnx_declared(struct network *network, const char *name, struct tensor *tensor)
{
    uint32_t index = map_get_name(&network->declared_names, name);
    return index != MAP_ABSENT && resolve(network, network->declared.items[index], tensor);
}

struct symbols {
    ARRAY(const char *) all;
    struct map seen;
    struct text missing;
    bool takes_batch;
};

/* The first axis is the batch, and may be left at 1. Any other must be given. */
static void collect_symbols(struct network *network, const Onnx__ValueInfoProto *info,
                            struct symbols *symbols)
{
    struct analysis *analysis = network->analysis;
    for (size_t axis = 0; axis < tensor_type(info)->shape->n_dim; axis++) {
        const char *symbol = symbol_of(analysis, info, axis);
        if (!symbol || map_get_name(&symbols->seen, symbol) != MAP_ABSENT)
            continue;
        map_put_name(&symbols->seen, symbol, 0);
        array_push(analysis->arena, &symbols->all, symbol);
        if (find_setting(network, symbol))
            continue;
        if (axis > 0) {
            text_format(&symbols->missing, " --dim %s=N", symbol);
            continue;
        }
        symbols->takes_batch = true;
        array_push(analysis->arena, &network->settings,
                   (struct dimension_setting){symbol, fmax(1, analysis->options->batch)});
        if (!analysis->options->batch)
            verdict_assume(analysis->verdict, "--dim %s=1", symbol);
    }
}

static bool check_symbols(struct network *network, struct symbols *symbols)
{
    struct analysis *analysis = network->analysis;
    struct place place = {analysis->path};
    array_push(analysis->arena, &symbols->all, NULL);
    array_each(setting, &network->settings) {
        verdict_option(analysis->verdict, arena_format(analysis->arena, "dim %s", setting->name),
                       "%.0f", setting->size);
        if (map_get_name(&symbols->seen, setting->name) != MAP_ABSENT)
            continue;
        error_set(analysis->error, MAKESPAN_BAD_INPUT, place, "no input has a dimension named '%s'",
                  setting->name);
        if (symbols->all.count > 1)
            error_suggest(analysis->error, setting->name, symbols->all.items);
        return false;
    }
    if (symbols->missing.length)
        return fail_at(analysis->error, place, "its inputs have symbolic dimensions; give%s",
                       text_string(&symbols->missing));
    return !analysis->options->batch || symbols->takes_batch ||
           fail_at(analysis->error, place,
                   "--batch does not apply: no input has an open first axis");
}

/* Older files list their weights among the inputs too. */
static bool define_inputs(struct network *network, const Onnx__GraphProto *graph)
{
    struct analysis *analysis = network->analysis;
    struct symbols symbols = {.seen = {analysis->arena}, .missing = {analysis->arena}};
    struct map weights = {analysis->arena};
    ARRAY(const Onnx__ValueInfoProto *) inputs = {0};
    for (size_t i = 0; i < graph->n_initializer; i++)
        map_put_name(&weights, graph->initializer[i]->name ? graph->initializer[i]->name : "", 0);
    for (size_t i = 0; i < graph->n_input; i++) {
        const Onnx__ValueInfoProto *info = graph->input[i];
        if (info->name && map_get_name(&weights, info->name) != MAP_ABSENT)
            continue;
        if (!tensor_type(info))
            return fail_at(analysis->error, (struct place){analysis->path},
                           "the input '%s' is not a tensor of a known rank",
                           info->name ? info->name : "");
        collect_symbols(network, info, &symbols);
        array_push(analysis->arena, &inputs, info);
        if (symbols.all.count > MOST_SYMBOLS)
            return fail_at(analysis->error, (struct place){analysis->path},
                           "its inputs have over %d symbolic dimensions", MOST_SYMBOLS);
    }
    if (!check_symbols(network, &symbols))
        return false;
    array_each(info, &inputs) {
        struct tensor tensor = {0};
        resolve(network, *info, &tensor);
        tensor.buffer = triage_onnx_buffer(network, &tensor, CONTENT_DATA);
        triage_onnx_define(network, (*info)->name, tensor);
        if (info == inputs.items && tensor.rank > 1)
            network->batch = fmax(1, tensor.sizes[0]);
    }
    return true;
}

static void declare(struct network *network, Onnx__ValueInfoProto *const *infos, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!infos[i]->name)
            continue;
        map_put_name(&network->declared_names, infos[i]->name, (uint32_t)network->declared.count);
        array_push(network->analysis->arena, &network->declared, infos[i]);
    }
}

static void mark_outputs(struct network *network, const Onnx__GraphProto *graph)
{
    struct value *shapes = verdict_set_list(network->analysis->verdict, "outputs");
    for (size_t i = 0; i < graph->n_output; i++) {
        const struct tensor *tensor = triage_onnx_find(network, graph->output[i]->name);
        if (!tensor)
            continue;
        if (tensor->buffer->content == CONTENT_ACTIVATIONS)
            tensor->buffer->content = CONTENT_DATA;
        const char *name = triage_shown_name(network->analysis, graph->output[i]->name);
        struct value *output = value_add_object(shapes, NULL);
        value_add_text(output, "name", name);
        struct value *shape = value_add_list(output, "shape");
        for (int axis = 0; axis < tensor->rank; axis++)
            value_add_number(shape, NULL, tensor->sizes[axis]);
    }
}

bool triage_onnx_read(struct network *network)
{
    const Onnx__ModelProto *model =
        read_settings(network) ? triage_onnx_parse(network->analysis) : NULL;
    if (!model)
        return false;
    const Onnx__GraphProto *graph = model->graph;
    if (graph->n_output > MOST_OUTPUTS ||
        graph->n_value_info + graph->n_initializer + graph->n_input > MOST_TENSORS)
        return fail_at(network->analysis->error, (struct place){network->analysis->path},
                       "a model may have at most 10,000 outputs, and declare 500,000 tensors");
    declare(network, graph->value_info, graph->n_value_info);
    declare(network, graph->output, graph->n_output);
    if (!define_inputs(network, graph) || !triage_onnx_run_graph(network, graph, 0))
        return false;
    mark_outputs(network, graph);
    return true;
}

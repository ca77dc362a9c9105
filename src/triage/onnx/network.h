/* An ONNX graph with the shape of every tensor worked out, as the steps that a runtime would take.
 *
 * Exporters compute shapes inside the graph (Shape, Gather, Concat, Reshape), so the values of
 * small constant tensors are followed too. Sizes and values are doubles, which cannot overflow.
 */
#ifndef TRIAGE_ONNX_NETWORK_H
#define TRIAGE_ONNX_NETWORK_H

#include "base/map.h"
#include "base/text.h"
#include "triage/cost/cost.h"
#include "triage/report/analysis.h"

#include <onnx.pb-c.h>

enum { ONNX_MOST_RANK = 12, ONNX_MOST_VALUES = 256 };
enum { ONNX_NO_INPUT = INT32_MAX }; /* for a list that is an attribute in every opset */
enum { ONNX_FLOAT = 1, ONNX_UINT8 = 2, ONNX_INT32 = 6, ONNX_INT64 = 7, ONNX_BOOL = 9 };
enum { ONNX_FIRST_FLOAT8 = 17, ONNX_LAST_FLOAT8 = 20, ONNX_FLOAT4 = 23 };

enum step_kind {
    STEP_VIEW,        /* renames its input's memory, and costs nothing */
    STEP_SHAPE,       /* needs no data, so it is done before the run */
    STEP_ELEMENTWISE, /* can be fused with its like */
    STEP_PRODUCT,
    STEP_VECTOR, /* reductions, norms and pools */
    STEP_COPY,   /* reads no more than it writes */
    STEP_GATHER,
};

/* Memory that one or more tensors name. */
struct buffer {
    double bytes;
    enum content content; /* weights, activations, or data: the graph's own input or output */
    uint32_t writer;      /* a step, or MAP_ABSENT */
    uint32_t last_reader, readers, elementwise_readers;
};

struct tensor {
    int rank, type;
    double sizes[ONNX_MOST_RANK];
    double *values; /* NULL where they are not known */
    bool is_constant;
    int dequantised_from; /* the type that it was widened from, or 0 */
    struct buffer *buffer;
};

/* A step that adds to a large buffer need not move all of it. */
struct cache_use {
    double added_bytes; /* 0 where it is no such step */
    bool is_in_place;   /* by its definition, and not only where a runtime sees the chance */
    bool reads_it;      /* it reads all of the buffer, as attention does */
};

struct step {
    const char *name, *operator_name;
    enum step_kind kind;
    int type;
    double multiply_adds, flops, row_bytes, kernels;
    struct cache_use cache;
    ARRAY(struct buffer *) reads, writes;
};

struct dimension_setting {
    const char *name;
    double size;
};

struct network {
    struct analysis *analysis;
    const struct number_type *forced_type; /* of floating-point tensors, or NULL */
    ARRAY(struct dimension_setting) settings;
    ARRAY(struct tensor *) tensors;
    struct map tensor_names, declared_names;
    ARRAY(const Onnx__ValueInfoProto *) declared;
    ARRAY(struct step) steps;
    ARRAY(struct buffer *) buffers;
    double batch;
    size_t result_count;           /* that the nodes so far have named or left out */
    struct text unknown_operators; /* whose shapes the file gave */
    double number_count;           /* in the constants and lists that are followed */
};

/* One node while its outputs are inferred. Inputs that it leaves out are NULL. */
struct call {
    struct network *network;
    const Onnx__NodeProto *node;
    struct tensor **inputs;
    size_t input_count;
    struct tensor *outputs; /* one for each that the node has; each starts as its first input */
    double multiply_adds, flops;
    double further_kernels; /* beyond the one that every step has */
    struct cache_use cache;
    double row_elements; /* that a gather takes from one place */
};

typedef bool onnx_inference(struct call *call);

struct onnx_operator {
    const char *names; /* between spaces */
    enum step_kind kind;
    unsigned least_inputs;
    onnx_inference *infer;
};

/* Each ends with NULL names. */
extern const struct onnx_operator triage_onnx_arithmetic[], triage_onnx_movement[],
    triage_onnx_gathers[], triage_onnx_layers[], triage_onnx_sequences[];

onnx_inference triage_onnx_infer_einsum;

/* Sets the work of a convolution or a product; yields true. */
bool triage_onnx_product(struct call *call, double multiply_adds);

/* Large tensors come without their data. NULL after an error. */
const Onnx__ModelProto *triage_onnx_parse(struct analysis *analysis);
bool triage_onnx_read(struct network *network);
/* Zeroed, or NULL past the limit on all of them. A few bytes of a file can stand for hundreds. */
double *triage_onnx_new_numbers(struct network *network, size_t count);
bool triage_onnx_run_graph(struct network *network, const Onnx__GraphProto *graph, int depth);

/* ---- Tensors */

double triage_onnx_elements(const struct tensor *tensor);
double triage_onnx_elements_in(const struct tensor *tensor, int first_axis, int end_axis);
/* As in Python: from the end where it is negative, and held within the axis. */
double triage_onnx_position(double given, double size, double least, double most);
double triage_onnx_element_bytes(const struct network *network, int type);
bool triage_onnx_is_float(int type);
/* Gives it zeroed values if it is small enough and within the limit, and says whether it was. */
bool triage_onnx_give_values(struct network *network, struct tensor *tensor);
bool triage_onnx_from_proto(struct network *network, const Onnx__TensorProto *proto,
                            struct tensor *tensor);
/* Fills the values of `output`: a step along its axis i is one of strides[i] in `input`. */
void triage_onnx_copy_values(struct network *network, const struct tensor *input, double offset,
                             const double *strides, struct tensor *output);
void triage_onnx_strides(const struct tensor *tensor, double strides[ONNX_MOST_RANK]);
/* Widens `shape` to take `other` too, as NumPy would. */
bool triage_onnx_broadcast(struct call *call, struct tensor *shape, const struct tensor *other);
/* The values of `input`, repeated to the shape of `output`. */
void triage_onnx_spread_values(struct network *network, const struct tensor *input,
                               struct tensor *output);

void triage_onnx_define(struct network *network, const char *name, struct tensor tensor);
struct tensor *triage_onnx_find(const struct network *network, const char *name);
struct buffer *triage_onnx_buffer(struct network *network, const struct tensor *tensor,
                                  enum content content);
/* The shape that the file declares, where every size in it is known. */
bool triage_onnx_declared(struct network *network, const char *name, struct tensor *tensor);

/* ---- A node's arguments */

struct numbers {
    const double *items;
    size_t count;
};

/* Its own name, or else that of its first output. */
const char *triage_onnx_node_name(const struct call *call);

#define onnx_fail(...) (triage_onnx_error(__VA_ARGS__), failed())
PRINTF_LIKE(2) void triage_onnx_error(const struct call *call, const char *format, ...);

const Onnx__AttributeProto *triage_onnx_attribute(const struct call *call, const char *name);
double triage_onnx_integer(const struct call *call, const char *name, double otherwise);
const char *triage_onnx_text(const struct call *call, const char *name);
/* A list that is an attribute in older opsets, and input `index` in newer ones. Either may be
 * absent, which gives none. Fails where it is an input that depends on data. */
bool triage_onnx_numbers(const struct call *call, const char *name, size_t index,
                         struct numbers *numbers);
/* Counts a negative axis from the end, and refuses one outside the rank. */
bool triage_onnx_axis(const struct call *call, double given, int rank, int *axis);
/* Marks each of a list of axes. */
bool triage_onnx_axes(const struct call *call, struct numbers given, int rank,
                      bool chosen[ONNX_MOST_RANK]);

static inline struct arena *onnx_arena(const struct call *call)
{
    return call->network->analysis->arena;
}

static inline const struct tensor *onnx_input(const struct call *call, size_t index)
{
    return index < call->input_count ? call->inputs[index] : NULL;
}

static inline bool onnx_is(const struct call *call, const char *name)
{
    return text_equal(call->node->op_type, name);
}

#endif

/* What the name of a kernel, a copy or a call of the runtime says about it. */
#include "base/ascii.h"
#include "triage/trace/event.h"
#include "triage/trace/trace.h"

#include <stdlib.h>

enum { SMALLEST_TILE = 8, THIN_TILE = 32, LONGEST_NAME_SHOWN = 70 };

static bool contains_any(const char *text, const char *const *pieces)
{
    for (; *pieces; pieces++)
        if (strstr(text, *pieces))
            return true;
    return false;
}

/* A product's name has its tile, as in "128x16x64". Libraries pick a thin one for few rows. */
static bool has_thin_tile(const char *name)
{
    for (char *end; (name = strpbrk(name, "0123456789")); name = end) {
        long rows = strtol(name, &end, 10), columns = *end == 'x' ? strtol(end + 1, &end, 10) : 0;
        if (rows >= SMALLEST_TILE && columns >= SMALLEST_TILE)
            return rows <= THIN_TILE || columns <= THIN_TILE;
    }
    return false;
}

/* Names run to thousands of characters, and strstr is far faster than a search in any case. */
static const char *lower_case(const char *name, char lowered[EVENT_LONGEST_TEXT + 1])
{
    size_t length = 0;
    for (; name[length] && length < EVENT_LONGEST_TEXT; length++)
        lowered[length] = ascii_lower(name[length]);
    lowered[length] = '\0';
    return lowered;
}

/* A library's name says nothing of one kernel: flashinfer has norms, and a kernel that Triton fused
 * is named after all the operators around it. So the first rule that fits decides. */
static enum operator_kind operator_of(const char *name)
{
    const struct {
        enum operator_kind kind;
        const char *const *pieces;
    } rules[] = {
        {OPERATOR_OTHER, TEXTS("triton_poi", "triton_red", "triton_per")},
        {OPERATOR_COMMUNICATION,
         TEXTS("nccl", "rccl", "msccl", "cross_device_reduce", "allreduce", "all_reduce",
               "allgather", "all_gather", "reduce_scatter", "reducescatter", "alltoall",
               "all_to_all", "deep_ep", "nvshmem", "userbuffers")},
        {OPERATOR_OTHER, TEXTS("unaryopfunctor", "copyfunctor")},
        {OPERATOR_OPTIMISER, TEXTS("multi_tensor_apply", "fused_adam", "adamw")},
        {OPERATOR_EXPERTS, TEXTS("moe", "expert", "grouped_gemm", "groupedgemm", "gemmgrouped",
                                 "groupproblemshape", "topkgating", "topk_softmax", "matmul_ogs")},
        {OPERATOR_OTHER,
         TEXTS("rmsnorm", "rms_norm", "layernorm", "layer_norm", "act_and_mul", "reshape_and_cache",
               "elementwise", "rotary", "sampling", "transpose", "nchwtonhwc", "nhwctonchw",
               "embedding", "fbgemm_gpu::")},
        {OPERATOR_ATTENTION,
         TEXTS("flash_fwd", "flash_bwd", "flash::", "fmha", "attn", "attention", "paged",
               "batchdecode", "batchprefill", "mla_", "gated_delta", "selective_s", "chunk_scan")},
        {OPERATOR_PRODUCT, TEXTS("gemm", "gemv", "cijk_", "nvjet", "xmma", "cutlass", "matmul",
                                 "marlin", "wvsplitk", "triton_tem", "conv2d", "conv3d", "conv_",
                                 "convol", "miopensp3", "winograd", "fprop", "dgrad", "wgrad")}};
    table_each(rule, rules)
        if (contains_any(name, rule->pieces) &&
            !(rule->kind == OPERATOR_COMMUNICATION && text_starts_with(name, "triton_")))
            return rule->kind;
    return OPERATOR_OTHER;
}

static unsigned traits_of(const char *name)
{
    const struct {
        unsigned trait;
        const char *const *pieces;
    } rules[] = {
        {TRAIT_IRREGULAR, TEXTS("gather", "scatter", "index_select", "indexselect", "index_put",
                                "indexfunc", "index_elementwise", "indexing_backward", "embedding",
                                "spmm", "sddmm", "csr", "segment_reduce", "radixsort", "jagged")},
        {TRAIT_TABLES,
         TEXTS("split_embedding", "embeddingbag", "embedding_bag", "dense_embedding", "split_emb")},
        {TRAIT_TRAINING, TEXTS("backward", "_bwd", "dgrad", "wgrad", "adam")},
        {TRAIT_DECODE,
         TEXTS("decode", "paged", "reshape_and_cache", "splitkv", "kv_cache", "kvcache")}};
    unsigned traits = 0;
    table_each(rule, rules)
        traits |= contains_any(name, rule->pieces) ? rule->trait : 0;
    return traits;
}

void triage_trace_classify_kernel(struct name_totals *kernel)
{
    char lowered[EVENT_LONGEST_TEXT + 1];
    const char *name = lower_case(kernel->name, lowered);
    enum operator_kind kind = kernel->operator_kind = operator_of(name);
    bool multiplies = kind == OPERATOR_PRODUCT || kind == OPERATOR_ATTENTION ||
                      (kind == OPERATOR_EXPERTS &&
                       contains_any(name, TEXTS("gemm", "matmul", "fused_moe", "fmoe")));
    bool is_thin = has_thin_tile(name) || contains_any(name, TEXTS("gemv", "splitk", "split_k",
                                                                   "skinny", "paged", "decode"));
    kernel->traits = traits_of(name) | (kind == OPERATOR_EXPERTS ? TRAIT_EXPERTS : 0);
    kernel->kind = kind == OPERATOR_COMMUNICATION ? ACTIVITY_COLLECTIVE
                   : multiplies && !is_thin       ? ACTIVITY_COMPUTE
                                                  : ACTIVITY_BANDWIDTH;
}

/* As SGLang, vLLM and hand-written loops mark one: "step[DECODE bs=32]", "iteration 7". */
bool triage_trace_is_step(const char *annotation)
{
    static const char *const words[] = {"step",          "iteration", "iter",   "train_step",
                                        "training_step", "batch",     "execute"};
    table_each(word, words) {
        if (!text_starts_with_any_case(annotation, *word))
            continue;
        const char *rest = annotation + strlen(*word);
        if (!*rest || strchr("[#", *rest) || ascii_is_digit(rest[strchr(" _:", *rest) ? 1 : 0]))
            return true;
    }
    return text_starts_with(annotation, "execute_context");
}

enum activity_kind triage_trace_copy_kind(const char *name)
{
    char lowered[EVENT_LONGEST_TEXT + 1];
    return contains_any(lower_case(name, lowered), TEXTS("htod", "dtoh", "host"))
               ? ACTIVITY_HOST_COPY
               : ACTIVITY_COPY;
}

enum call_kind triage_trace_call_kind(const char *name)
{
    if (strstr(name, "Synchronize"))
        return CALL_BLOCKING;
    if (contains_any(name, TEXTS("Malloc", "Alloc", "Free", "MemCreate")))
        return CALL_ALLOCATION;
    if (contains_any(name, TEXTS("Get", "Attribute", "Capturing", "Event")))
        return CALL_QUERY;
    return CALL_OTHER;
}

/* The operator says FP32 either way, and only its kernel shows that tensor cores did the work. */
bool triage_trace_runs_in_tf32(const char *kernel)
{
    return contains_any(kernel, TEXTS("tf32", "tensorop", "s1688"));
}

/* What tells PyTorch's kernels apart comes after much that they all share. */
const char *triage_trace_short_name(struct arena *arena, const char *name)
{
    static const char *const noise[] = {"void ",
                                        "at::native::",
                                        "(anonymous namespace)::",
                                        "gpu_kernel_impl_nocast",
                                        "gpu_kernel_impl",
                                        "binary_internal::",
                                        "<unnamed>::"};
    struct text text = {arena};
    while (*name && text.length < LONGEST_NAME_SHOWN) {
        size_t skipped = 0;
        for (size_t i = 0; i < COUNT_OF(noise) && !skipped; i++)
            skipped = text_starts_with(name, noise[i]) ? strlen(noise[i]) : 0;
        text_add_bytes(&text, name, !skipped);
        name += skipped ? skipped : 1;
    }
    text_add(&text, *name ? "..." : "");
    return text_string(&text);
}

/* The table of number types. */
#include "triage/cost/number_type.h"

#include "base/text.h"

#include <assert.h>
#include <string.h>

static const struct {
    struct number_type type;
    const char *other_names[2];
} known[] = {
    {{"fp64", 64, RATE_FP64}, {"float64", "double"}},
    {{"fp32", 32, RATE_FP32}, {"float32", "float"}},
    {{"tf32", 32, RATE_TF32}},
    {{"bf16", 16, RATE_BF16}, {"bfloat16"}},
    {{"fp16", 16, RATE_BF16}, {"float16", "half"}},
    {{"fp8", 8, RATE_FP8}, {"float8"}},
    {{"int8", 8, RATE_INT8}},
    {{"fp4", 4.5, RATE_FP4}, {"nvfp4"}}, /* an 8-bit scale for each 16 */
    {{"mxfp4", 4.25, RATE_FP4}},         /* an 8-bit scale for each 32 */
    {{"nf4", 4.127, RATE_INT8, true}},   /* an 8-bit scale for each 64, and a scale of those */
    {{"int4", 4.25, RATE_INT8, true}},   /* a 16-bit scale and offset for each 128 */
};

static const struct number_type *find_type(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const char *names[] = {known[i].type.name, known[i].other_names[0],
                               known[i].other_names[1]};
        for (size_t j = 0; j < COUNT_OF(names) && names[j]; j++)
            if (text_equal_any_case(name, names[j]))
                return &known[i].type;
    }
    return NULL;
}

const struct number_type *triage_type(const char *name)
{
    const struct number_type *type = find_type(name);
    assert(type);
    return type;
}

bool triage_type_parse(const char *name, struct place place, const struct number_type **type,
                       makespan_error *error)
{
    if (!name)
        return true;
    *type = find_type(name);
    if (*type)
        return true;
    const char *names[COUNT_OF(known) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        names[i] = known[i].type.name;
    error_set(error, MAKESPAN_BAD_INPUT, place, "'%s' is not a number type", name);
    error_suggest(error, name, names);
    return false;
}

bool triage_type_check(const struct number_type *type, const makespan_hardware *hardware,
                       struct place place, makespan_error *error)
{
    if (!type->storage_only && hardware->peak[type->rate] > 0)
        return true;
    if (type->storage_only)
        error_set(error, MAKESPAN_BAD_INPUT, place, "%s is for storage, not arithmetic",
                  type->name);
    else
        error_set(error, MAKESPAN_BAD_INPUT, place, "the description of %s has no peak for %s",
                  hardware->name, type->name);
    if (type->bits < 16)
        error_hint(error, "to store only a model's weights so, use --weights %s", type->name);
    else
        error_hint(error, "choose another --dtype, or give 'compute: {%s: ...}' in a hardware file",
                   hardware_rate_names[type->rate]);
    return false;
}

const struct number_type *triage_type_default(const makespan_hardware *hardware)
{
    return triage_type(hardware->peak[RATE_BF16] > 0 ? "bf16" : "fp32");
}

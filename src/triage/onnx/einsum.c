/* The shape and the multiply-adds of a product that is written as an equation, as "ij,jk->ik". */
#include "triage/onnx/network.h"

#include "base/ascii.h"

#include <math.h>
#include <string.h>

enum { ASCII_COUNT = 128, LONGEST_EQUATION = 256 };

struct einsum {
    double sizes[ASCII_COUNT]; /* by letter */
    int uses[ASCII_COUNT];
    struct tensor ellipsis;
};

static bool read_term(struct call *call, const char *term, const struct tensor *input,
                      struct einsum *einsum)
{
    int letters = 0, axis = 0;
    for (const char *at = term; *at; at++)
        letters += ascii_is_letter(*at);
    if (!input || letters > input->rank || (letters < input->rank && !strstr(term, "...")))
        return onnx_fail(call, "the term '%s' does not match its input", term);
    for (const char *at = term; *at; at++) {
        if (ascii_is_letter(*at) && axis < input->rank) {
            einsum->sizes[(int)*at] = fmax(einsum->sizes[(int)*at], input->sizes[axis++]);
            einsum->uses[(int)*at]++;
        } else if (at == strstr(term, "...")) {
            struct tensor covered = {input->rank - letters};
            for (int i = 0; i < covered.rank; i++)
                covered.sizes[i] = input->sizes[axis++];
            if (!triage_onnx_broadcast(call, &einsum->ellipsis, &covered))
                return false;
        }
    }
    return true;
}

bool triage_onnx_infer_einsum(struct call *call)
{
    char *equation = arena_string(onnx_arena(call), triage_onnx_text(call, "equation"));
    if (strlen(equation) > LONGEST_EQUATION)
        return onnx_fail(call, "its equation has over %d characters", LONGEST_EQUATION);
    char *arrow = strstr(equation, "->");
    struct einsum einsum = {0};
    struct text result = {onnx_arena(call)};
    text_add(&result, arrow ? arrow + 2 : "...");
    if (arrow)
        *arrow = '\0';
    const char **terms = text_split(onnx_arena(call), equation, ',');
    for (size_t i = 0; terms[i]; i++)
        if (!read_term(call, terms[i], onnx_input(call, i), &einsum))
            return false;
    double work = triage_onnx_elements(&einsum.ellipsis);
    for (int letter = 0; letter < (int)COUNT_OF(einsum.uses); letter++) {
        work *= einsum.uses[letter] ? einsum.sizes[letter] : 1;
        if (!arrow && einsum.uses[letter] == 1)
            text_format(&result, "%c", letter);
    }
    struct tensor *output = &call->outputs[0];
    output->rank = 0;
    for (const char *term = text_string(&result), *at = term; *at; at++) {
        int count = at == strstr(term, "...") ? einsum.ellipsis.rank : ascii_is_letter(*at);
        if (output->rank + count > ONNX_MOST_RANK)
            return onnx_fail(call, "its result has too many axes");
        for (int i = 0; i < count; i++)
            output->sizes[output->rank++] =
                *at == '.' ? einsum.ellipsis.sizes[i] : einsum.sizes[(int)*at];
    }
    return triage_onnx_product(call, call->input_count > 1 ? work : 0);
}

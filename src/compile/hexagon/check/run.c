/* Writes the script for a list of calls, runs it, and compares what comes back. */
#include "compile/hexagon/check/run.h"

#include "base/file.h"
#include "base/text.h"
#include "compile/hexagon/check/script.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>

enum { MOST_RUN_SECONDS = 300, MOST_TRACE_MEBIBYTES = 256 };
enum { PAIR_BYTES = 8, ARGUMENT_REGISTERS = 6, STACK_POSITIONS = 16 };
/* Linux's, on Hexagon: */
enum { READABLE = 1, WRITABLE = 2, PRIVATE_FIXED_ANONYMOUS = 0x32 };

const char UNDEFINED_DIVISION[] = "it divides the least integer by -1";

/* ---- The script */

static void add_order(struct text *script, struct order order)
{
    text_add_bytes(script, (const char *)&order, sizeof order);
}

static uint32_t first_page(const struct span *span)
{
    return span->address / PAGE_BYTES * PAGE_BYTES;
}

static uint32_t mapped_bytes(const struct span *span)
{
    return roundup(span->address + span->bytes, PAGE_BYTES) - first_page(span);
}

/* Hexagon's ABI fills r0 to r5 and then the stack, and aligns a pair in both. */
static struct text lay_out_arguments(struct arena *arena, const struct routine *routine,
                                     const struct call *call, bool is_for_host)
{
    static const char garbage[WORD_BYTES] = {0x5A, 0x5A, 0x5A, 0x5A};
    struct text words = {arena};
    for (size_t i = 0; i < routine->parameters.count; i++) {
        bool is_pair = is_for_host || routine->parameters.items[i].bits > ADDRESS_BITS;
        if (is_pair && words.length % PAIR_BYTES)
            text_add_bytes(&words, garbage, WORD_BYTES);
        text_add_bytes(&words, (const char *)&(uint64_t){(uint64_t)call->arguments[i]},
                       is_pair ? PAIR_BYTES : WORD_BYTES);
    }
    while (words.length < ARGUMENT_REGISTERS * WORD_BYTES || words.length % PAIR_BYTES)
        text_add_bytes(&words, garbage, WORD_BYTES);
    return words;
}

static void add_call(struct text *script, const struct call *call, struct text arguments,
                     uint32_t stack_offset)
{
    array_each(span, &call->spans) {
        if (!span->global)
            add_order(script, (struct order){ORDER_MAP,
                                             0,
                                             {first_page(span), mapped_bytes(span),
                                              READABLE | WRITABLE, PRIVATE_FIXED_ANONYMOUS, -1U}});
        add_order(script,
                  (struct order){ORDER_READ, span->global, {0, span->address, span->bytes}});
        text_add_bytes(script, (const char *)span->before, span->bytes);
        if (!span->after)
            add_order(
                script,
                (struct order){ORDER_PROTECT, 0, {first_page(span), mapped_bytes(span), READABLE}});
    }
    add_order(script, (struct order){ORDER_CALL, 0, {stack_offset, arguments.length}});
    text_add_bytes(script, arguments.bytes, arguments.length);
    array_each(span, &call->spans) {
        if (span->after)
            add_order(script,
                      (struct order){ORDER_WRITE, span->global, {1, span->address, span->bytes}});
        if (!span->global)
            add_order(script,
                      (struct order){ORDER_UNMAP, 0, {first_page(span), mapped_bytes(span)}});
    }
}

/* ---- What came back */

static size_t output_bytes(const struct call *call)
{
    size_t bytes = sizeof(struct reply);
    array_each(span, &call->spans)
        bytes += span->after ? span->bytes : 0;
    return bytes;
}

static const char *span_difference(struct arena *arena, const struct span *span, const uint8_t *got)
{
    if (!memcmp(got, span->after, span->bytes))
        return NULL;
    uint32_t at = 0;
    while (got[at] == span->after[at])
        at++;
    return arena_format(arena, "byte %d of %s is %d, but the C %s %d",
                        (int32_t)(span->address + at - span->pointer), span->name, got[at],
                        span->before[at] == span->after[at] ? "leaves it as" : "gives",
                        span->after[at]);
}

static const char *difference(struct arena *arena, const struct routine *routine,
                              const struct call *call, const uint8_t *output)
{
    struct reply reply;
    memcpy(&reply, output, sizeof reply);
    output += sizeof reply;
    if (reply.has_trapped)
        return UNDEFINED_DIVISION;
    if (reply.changed_register)
        return arena_format(arena, "it does not restore r%u", reply.changed_register);
    uint64_t mask = routine->returned_bits > ADDRESS_BITS ? UINT64_MAX : UINT32_MAX;
    if (routine->returned && (reply.returned ^ call->returned) & mask)
        return arena_format(arena, "it returns %#" PRIx64 ", but the C gives %#" PRIx64,
                            reply.returned & mask, call->returned & mask);
    array_each(span, &call->spans) {
        const char *found = span->after ? span_difference(arena, span, output) : NULL;
        if (found)
            return found;
        output += span->after ? span->bytes : 0;
    }
    return NULL;
}

static const char *cause_of_end(struct arena *arena, const struct process_result *result)
{
    if (result->signal == SIGSEGV)
        return "it reads or writes a page that the C does not";
    if (result->signal == SIGXCPU || result->signal == SIGKILL)
        return "it does not return";
    return arena_format(arena, "it ends with status %d: %.300s", result->status, result->errors);
}

static const char *const *command_for(const struct build *build, const char *program,
                                      enum runner runner, makespan_error *error)
{
    ARRAY(const char *) arguments = {0};
    const char *first =
        runner == ON_HOST ? process_find_helper(build->arena, "makespan-call", error) : QEMU;
    array_push(build->arena, &arguments, first);
    array_push(build->arena, &arguments, program);
    array_each(object, &build->source->routine->objects)
        if (runner == ON_HOST)
            array_push(build->arena, &arguments, object->name);
    array_push(build->arena, &arguments, NULL);
    return first ? arguments.items : NULL;
}

bool run_calls(const struct build *build, const char *program, enum runner runner,
               const struct call *calls, size_t count, struct outcome *outcome,
               makespan_error *error)
{
    /* To QEMU a packet is one instruction. Version 8.1 renamed the option. */
    static const char *const tracing[] = {"QEMU_SINGLESTEP=1", "QEMU_ONE_INSN_PER_TB=1",
                                          "QEMU_LOG=exec,nochain", NULL};
    struct arena *arena = build->arena;
    const struct routine *routine = build->source->routine;
    struct text script = {arena};
    for (size_t i = 0; i < count; i++)
        add_call(&script, &calls[i],
                 lay_out_arguments(arena, routine, &calls[i], runner == ON_HOST),
                 i % STACK_POSITIONS * PAIR_BYTES);
    struct process_request request = {command_for(build, program, runner, error),
                                      runner == TRACED ? tracing : NULL,
                                      script.bytes,
                                      script.length,
                                      script.length + MOST_TRACE_MEBIBYTES * MEBIBYTE,
                                      MOST_RUN_SECONDS,
                                      build->options->control};
    struct process_result result;
    if (!request.arguments || !process_run(arena, &request, &result, error))
        return false;
    if (result.status == SCRIPT_FAILED)
        return fail_with(error, MAKESPAN_UNDECIDED, NOWHERE, "%s could not set up a call: %.300s",
                         *request.arguments, runner == TRACED ? "" : result.errors);
    *outcome = (struct outcome){arena_array(arena, const char *, count), 0, result.errors};
    const char *end = cause_of_end(arena, &result);
    for (size_t i = 0, at = 0; i < count; at += output_bytes(&calls[i++])) {
        bool is_finished = at + output_bytes(&calls[i]) <= result.output_length;
        outcome->finished += is_finished;
        outcome->differences[i] =
            is_finished ? difference(arena, routine, &calls[i], (const uint8_t *)result.output + at)
                        : end;
    }
    return true;
}

/* makespan-c-reader: turns clang's bitcode into the compiler's IR. It is a program apart, because
 * LLVM is slow to load and exits on input that it dislikes.
 *
 *     makespan-c-reader ENTRY [SETTING]... <BITCODE
 *
 * reader.h lists the settings.
 */
#include "compile/front/reader/reader.h"

#include "base/text.h"
#include "compile/front/kernel.h"
#include "compile/front/reader/code/code.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>

static const struct work_limits LIMITS = {MOST_UNROLLED_OPERATIONS, MOST_UNROLLED_STEPS};

static void widen_stack(void)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) != 0 || stack.rlim_cur >= STACK_BYTES_FOR_BLOCKS)
        return;
    stack.rlim_cur = MIN(stack.rlim_max, STACK_BYTES_FOR_BLOCKS);
    setrlimit(RLIMIT_STACK, &stack);
}

int main(int count, char **arguments)
{
    widen_stack();
    struct text bitcode = {arena_create()};
    char block[BUFSIZ];
    /* With no entry, someone has run it by hand, and is not kept waiting for the refusal. */
    for (size_t length; count > 1 && (length = fread(block, 1, sizeof block, stdin)) > 0;)
        text_add_bytes(&bitcode, block, length);
    struct process_request request = {(const char *const *)arguments,
                                      .input = text_string(&bitcode),
                                      .input_length = bitcode.length};
    struct process_result result = run_reader(bitcode.arena, &request, LIMITS);
    fputs(result.errors, stderr);
    if (fwrite(result.output, 1, result.output_length, stdout) != result.output_length ||
        fflush(stdout))
        result.status = MAKESPAN_INTERNAL;
    arena_destroy(bitcode.arena);
    return result.status;
}

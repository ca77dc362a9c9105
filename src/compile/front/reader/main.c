/* makespan-c-reader: turns clang's bitcode into the compiler's IR. It is a program apart, because
 * LLVM is slow to load and exits on input that it dislikes.
 *
 *     makespan-c-reader ENTRY [arg|array NAME VALUE]... <BITCODE
 *
 * It prints the layout of memory and then the graph. A refusal is printed as clang prints an error.
 */
#include "compile/front/reader/llvm/layout.h"
#include "compile/front/reader/symbolic/execute.h"
#include "compile/ir/text.h"

#include <llvm-c/BitReader.h>
#include <stdio.h>

static LLVMValueRef find_entry(struct arena *arena, LLVMModuleRef module, const char *name,
                               makespan_error *error)
{
    LLVMValueRef entry = LLVMGetNamedFunction(module, name);
    if (entry && !LLVMIsDeclaration(entry))
        return entry;
    ARRAY(const char *) names = {0};
    for (LLVMValueRef other = LLVMGetFirstFunction(module); other;
         other = LLVMGetNextFunction(other))
        if (!LLVMIsDeclaration(other) && name_of(arena, other)[0] != '_')
            array_push(arena, &names, name_of(arena, other));
    array_push(arena, &names, NULL);
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "no function is called '%s'", name);
    if (names.items[0])
        error_hint(error, "name the function to compile with --entry; the file defines %s",
                   text_join(arena, names.items, ", "));
    else
        error_hint(error, "define `void kernel(struct memory *m)`");
    return NULL;
}

static bool translate(struct text *text, LLVMModuleRef module, const char *entry_name,
                      struct settings settings, makespan_error *error)
{
    struct arena *arena = text->arena;
    struct program program = {0};
    struct module_decoder decoder = {arena, &program, LLVMGetModuleDataLayout(module),
                                     .global_numbers = {arena}, .files = {arena}};
    LLVMValueRef entry = find_entry(arena, module, entry_name, error);
    if (!entry || !lay_out_memory(&decoder, entry, settings, text, error))
        return false;
    decode_program(&decoder, entry);
    struct ir *ir = execute_program(&program, error);
    if (!ir)
        return false;
    ir_print_live(text, ir);
    ir_destroy(ir);
    return true;
}

static struct settings read_settings(struct arena *arena, char **arguments, size_t count)
{
    struct settings settings = {arena_array(arena, struct setting, count), count};
    for (size_t i = 0; i < count; i++, arguments += 3)
        settings.items[i] =
            (struct setting){arguments[1], arguments[2], text_equal(arguments[0], "array")};
    return settings;
}

static bool run(struct text *text, const char *entry, struct settings settings,
                makespan_error *error)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef bitcode = NULL;
    LLVMModuleRef module = NULL;
    char *message = NULL;
    bool done = LLVMCreateMemoryBufferWithSTDIN(&bitcode, &message) ||
                        LLVMParseBitcodeInContext2(context, bitcode, &module)
                    ? fail_internal(error, "clang's bitcode could not be read")
                    : translate(text, module, entry, settings, error);
    LLVMDisposeMessage(message);
    LLVMDisposeMemoryBuffer(bitcode);
    LLVMContextDispose(context);
    return done;
}

static void print_refusal(const makespan_error *error)
{
    if (error->line)
        fprintf(stderr, "%s:%d:%d: ", error->file, error->line, error->column);
    fprintf(stderr, "error: %s\n", error->message);
    if (error->hint[0])
        fprintf(stderr, "hint: %s\n", error->hint);
}

int main(int count, char **arguments)
{
    if (count < 2 || (count - 2) % 3) {
        fputs("error: this program is run by `makespan compile`\n", stderr);
        return MAKESPAN_BAD_INPUT;
    }
    struct text text = {arena_create()};
    makespan_error error = {0};
    if (!run(&text, arguments[1], read_settings(text.arena, arguments + 2, (count - 2) / 3),
             &error))
        print_refusal(&error);
    else if (fwrite(text.bytes, 1, text.length, stdout) != text.length || fflush(stdout))
        error.status = MAKESPAN_INTERNAL;
    arena_destroy(text.arena);
    return error.status;
}

/* Unwinding a stopped thread with libdwfl, by the call frame information that exceptions use. */
#include "profile/tracer/callers.h"

#include <elfutils/libdwfl.h>

enum { MOST_FRAMES = 128, DWARF_RSP = 7 };

struct unwinder {
    struct space *space;
    Dwfl *session;
    /* Of the unwinding that is under way. */
    pid_t thread;
    const thread_registers *registers;
    unsigned frames;
    bool is_in_library;
    struct callers found; /* the innermost first */
};

static int no_debug_file(Dwfl_Module *file, void **data, const char *name, Dwarf_Addr base,
                         const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)file, (void)data, (void)name, (void)base;
    (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}

static pid_t only_thread(Dwfl *session, void *argument, void **state)
{
    (void)session;
    bool is_first = !*state;
    *state = argument;
    return is_first ? ((const struct unwinder *)argument)->thread : 0;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
    const struct unwinder *unwinder = argument;
    (void)session;
    return tracee_read(unwinder->space->memory, address, word, sizeof *word) == sizeof *word;
}

/* In the order of the psABI's numbers for DWARF. */
static bool give_registers(Dwfl_Thread *thread, void *argument)
{
    const thread_registers *from = ((const struct unwinder *)argument)->registers;
    const Dwarf_Word words[] = {from->rax, from->rdx, from->rcx, from->rbx, from->rsi, from->rdi,
                                from->rbp, from->rsp, from->r8,  from->r9,  from->r10, from->r11,
                                from->r12, from->r13, from->r14, from->r15, from->rip};
    return dwfl_thread_state_registers(thread, 0, COUNT_OF(words), words);
}

static int note_frame(Dwfl_Frame *frame, void *argument)
{
    struct unwinder *unwinder = argument;
    struct space *space = unwinder->space;
    struct callers *found = &unwinder->found;
    Dwarf_Addr address;
    Dwarf_Word stack_pointer;
    if (!dwfl_frame_pc(frame, &address, NULL) || dwfl_frame_reg(frame, DWARF_RSP, &stack_pointer))
        return DWARF_CB_ABORT;
    address -= unwinder->frames++ > 0; /* from after a call, to within it */
    struct origin origin =
        profile_origin_of(space->origins, profile_address_map_find(&space->map, address), address);
    if (origin.is_users && unwinder->is_in_library)
        found->calls[found->count++] = (struct library_call){stack_pointer - sizeof address,
                                                             {origin.file_offset, origin.module}};
    unwinder->is_in_library = !origin.is_users;
    return unwinder->frames < MOST_FRAMES && found->count < MOST_LIBRARY_CALLS ? DWARF_CB_OK
                                                                               : DWARF_CB_ABORT;
}

/* The session keeps the files that are still mapped, with what it has read of them. */
static void report_files(struct unwinder *unwinder)
{
    static const Dwfl_Thread_Callbacks threads = {only_thread, .memory_read = read_word,
                                                  give_registers};
    dwfl_report_begin(unwinder->session);
    dwfl_linux_proc_report(unwinder->session, unwinder->thread);
    dwfl_report_end(unwinder->session, NULL, NULL);
    dwfl_attach_state(unwinder->session, NULL, unwinder->thread, &threads, unwinder);
}

void callers_unwind(struct callers *callers, struct space *space, pid_t thread,
                    const thread_registers *registers, bool rereads_files)
{
    static const Dwfl_Callbacks files = {dwfl_linux_proc_find_elf, no_debug_file};
    *callers = (struct callers){.is_followed = true};
    if (!profile_origins_have_users_code(space->origins))
        return;
    if (!space->unwinder) {
        space->unwinder = arena_new(space->arena, struct unwinder);
        space->unwinder->session = dwfl_begin(&files);
        rereads_files = true;
    }
    struct unwinder *unwinder = space->unwinder;
    *unwinder = (struct unwinder){space, unwinder->session, thread, registers};
    if (!unwinder->session)
        return;
    if (rereads_files)
        report_files(unwinder);
    dwfl_getthread_frames(unwinder->session, thread, note_frame, unwinder);
    while (unwinder->found.count)
        callers->calls[callers->count++] = unwinder->found.calls[--unwinder->found.count];
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (unwinder)
        dwfl_end(unwinder->session);
}

/* From the entries of a log to blocks and accesses for the engine. */
#include "profile/tracer/tracer.h"

/* With fast strings, a long run of single bytes moves whole lines. */
enum { LEAST_FAST_STRING = 64 };
enum { LOG_PREFETCH_WORDS = 64 };
/* How many instructions take as long to warm, or only to count, as one takes to measure. */
enum { WARMING_SPEED = 4, COUNTING_SPEED = 16 };

static struct extent find_object(void *context, uint64_t address)
{
    const struct tracer *tracer = context;
    struct space *space = tracer->replaying->space;
    struct extent extent = objects_find(space, address ^ space->salt, tracer->stack_pointer);
    return (struct extent){extent.start ^ space->salt, extent.end ^ space->salt, extent.object};
}

static bool has_huge_page(void *context, uint64_t address)
{
    struct space *space = ((const struct tracer *)context)->replaying->space;
    return objects_has_huge_page(space, address ^ space->salt);
}

void replay_start(struct tracer *tracer)
{
    for (size_t i = 0; i < COUNT_OF(tracer->logs); i++)
        tracer->logs[i] = arena_allocate(tracer->arena, 1, LARGEST_LOG_END + LOG_OVERRUN);
    profile_engine_set_guide(tracer->engine, (struct guide){tracer, find_object, has_huge_page});
}

/* Only the outermost of allocators that call each other counts. */
NEVER_INLINE void follow_allocator(struct tracer *tracer, struct thread *thread,
                                   const struct traced_block *traced, const uint64_t *entry)
{
    __typeof__(thread->allocation) *allocation = &thread->allocation;
    if (allocation->frame && has_left_frame(allocation->frame, entry[ENTRY_RSP])) {
        uint64_t start = entry[ENTRY_RAX];
        if (allocation->result_at)
            tracee_read(thread->space->memory, allocation->result_at, &start, sizeof start);
        struct call_site direct = {traced->origin.file_offset - 1, traced->origin.module};
        objects_allocate(thread->space, start, allocation->bytes,
                         allocation->caller.module ? allocation->caller : direct);
        profile_engine_objects_changed(tracer->engine);
        allocation->frame = 0;
    }
    thread->space->has_stale_breakpoints |= traced->origin.marks & MARK_LOADER;
    if (allocation->frame || !(traced->origin.marks & MARK_ALLOCATOR) ||
        traced->handling != HANDLING_COPY)
        return;
    enum allocator allocator = traced->origin.allocator;
    allocation->frame = entry[ENTRY_RSP];
    allocation->caller = callers_innermost(&thread->callers);
    allocation->result_at = allocator == ALLOCATOR_THROUGH_FIRST ? entry[ENTRY_RDI] : 0;
    allocation->bytes = allocator == ALLOCATOR_FIRST     ? entry[ENTRY_RDI]
                        : allocator == ALLOCATOR_SECOND  ? entry[ENTRY_RSI]
                        : allocator == ALLOCATOR_PRODUCT ? entry[ENTRY_RDI] * entry[ENTRY_RSI]
                                                         : entry[ENTRY_RDX];
}

NEVER_INLINE void count_run(struct block_runs *runs, struct thread *thread, uint64_t instructions)
{
    if (thread->is_in_handler)
        return;
    uint64_t now = thread->space->measured += instructions;
    thread->measured += instructions;
    if (!runs->count++)
        *runs = (struct block_runs){1, now, now};
    if (now - runs->last > runs->longest_wait)
        runs->longest_wait = now - runs->last;
    runs->last = now;
    runs->thread = thread;
}

void replay_forget_runs(struct tracer *tracer)
{
    array_each(thread, &tracer->threads) {
        struct space *space = (*thread)->space;
        (*thread)->measured = 0;
        (*thread)->is_in_handler = false; /* it may have left by longjmp */
        if (!space || !space->measured)
            continue;
        space->measured = 0;
        array_each(traced, &space->blocks)
            (*traced)->runs.count = 0;
    }
}

/* A library's block has sites of its own for each line that it works for, while there is room. */
ALWAYS_INLINE struct block *block_to_measure(struct tracer *tracer, const struct thread *thread,
                                             struct traced_block *traced)
{
    struct call_site caller = callers_innermost(&thread->callers);
    if (!caller.module)
        return traced->block;
    if (!traced->for_caller || !call_sites_equal(traced->for_caller->source.caller, caller))
        traced->for_caller = profile_engine_block_for(tracer->engine, traced->block, caller);
    return traced->for_caller;
}

ALWAYS_INLINE void take(struct tracer *tracer, struct thread *thread, struct block *block,
                        uint64_t next_address, enum treatment treatment)
{
    struct progress *progress = &tracer->record->progress;
    uint64_t limit = tracer->record->settings.limit;
    if (RARELY(
            !profile_engine_replay(tracer->engine, thread->core, block, next_address, treatment)))
        progress->stop = STOP_FULL;
    else if (RARELY(limit && progress->instructions >= limit))
        progress->stop = STOP_LIMIT;
}

/* Each round counts as an instruction, as it does under an emulator. */
NEVER_INLINE void replay_repeated(struct tracer *tracer, struct thread *thread,
                                  struct traced_block *traced, const uint64_t *entry)
{
    const struct memory_operand *first = traced->operands;
    uint64_t count =
        entry[first->mask_word] - (traced->ends_early ? entry[first->mask_word + 1] : 0);
    uint64_t bytes = (first->is_32_bit ? (uint32_t)count : count) * first->bytes;
    bool is_fast = first->bytes == 1 && bytes >= LEAST_FAST_STRING && !traced->ends_early;
    uint64_t step = is_fast ? MOST_ACCESS_BYTES : first->bytes;
    for (uint64_t at = 0; (at < bytes || !at) && !tracer->record->progress.stop; at += step) {
        enum treatment treatment =
            scope_enter(&tracer->scope, &thread->visit, traced, 1, entry[ENTRY_RSP]);
        if (treatment == TREAT_IGNORE)
            continue;
        for (unsigned i = 0; i < traced->operand_count && bytes; i++)
            core_note_whole_access(
                thread->core, 0, probes_address(&first[i], entry, 0, thread->addressing) + at,
                (unsigned)(bytes - at < step ? bytes - at : step), first[i].stores);
        struct block *block =
            treatment == TREAT_MEASURE ? block_to_measure(tracer, thread, traced) : traced->block;
        take(tracer, thread, block, block->end_address, treatment);
    }
}

/* `block` is the traced one's own, or its first instructions. */
ALWAYS_INLINE enum treatment replay_entry(struct tracer *tracer, struct thread *thread,
                                          struct traced_block *traced, struct block *block,
                                          const uint64_t *entry, uint64_t next_address)
{
    tracer->stack_pointer = entry[ENTRY_RSP];
    callers_follow(&thread->callers, traced, entry[ENTRY_RSP]);
    if (RARELY(traced->origin.marks || thread->allocation.frame))
        follow_allocator(tracer, thread, traced, entry);
    if (RARELY(traced->is_repeated)) {
        replay_repeated(tracer, thread, traced, entry);
        return TREAT_IGNORE;
    }
    enum treatment treatment = scope_enter(&tracer->scope, &thread->visit, traced,
                                           block->instruction_count, entry[ENTRY_RSP]);
    if (treatment == TREAT_IGNORE || RARELY(tracer->record->progress.stop))
        return TREAT_IGNORE;
    if (RARELY(tracer->counts_runs) && treatment == TREAT_MEASURE)
        count_run(&traced->runs, thread, block->instruction_count);
    const struct memory_operand *end = traced->operands + traced->operand_count;
    while (RARELY(block != traced->block) && end > traced->operands &&
           end[-1].instruction >= block->instruction_count)
        end--;
    probes_note(thread->core, traced->operands, end, entry, thread->addressing);
    if (treatment == TREAT_MEASURE && block == traced->block)
        block = block_to_measure(tracer, thread, traced);
    take(tracer, thread, block, next_address, treatment);
    return treatment;
}

/* NULL for an entry that the program has written over. */
ALWAYS_INLINE struct traced_block *block_of(const struct space *space, const uint64_t *entry)
{
    return entry[ENTRY_BLOCK] < space->blocks.count ? space->blocks.items[entry[ENTRY_BLOCK]]
                                                    : NULL;
}

static void replay_last(struct tracer *tracer, struct thread *thread, const uint64_t *entry,
                        unsigned done, uint64_t next_address)
{
    struct traced_block *traced = block_of(thread->space, entry);
    struct block *block = traced->block;
    if (done < block->instruction_count) {
        struct block_source part = block->source;
        part.instruction_count = done;
        block = done ? profile_engine_block(tracer->engine, &part) : NULL;
    }
    if (block)
        replay_entry(tracer, thread, traced, block, entry, next_address);
}

/* A team's threads have done their work by the time that its leader goes on. */
ALWAYS_INLINE void await_team(struct tracer *tracer, const struct thread *thread,
                              const uint64_t *entry, const uint64_t *log)
{
    if (RARELY(thread->visit.team_frame) && log == tracer->logs[0] &&
        has_left_frame(thread->visit.team_frame, entry[ENTRY_RSP])) {
        replay_others(tracer, thread);
        tracer->replaying = thread;
    }
}

/* Replays all entries but the last, which it returns; or NULL. */
static const uint64_t *replay_up_to(struct tracer *tracer, struct thread *thread, uint64_t *log,
                                    uint64_t cursor)
{
    const struct space *space = thread->space;
    const struct progress *progress = &tracer->record->progress;
    uint64_t bytes = cursor - thread->replayed;
    if (!bytes || bytes > LARGEST_LOG_END + LOG_OVERRUN ||
        tracee_read_much(thread->id, space->memory, thread->area + thread->replayed, log, bytes) !=
            bytes)
        return NULL;
    uint64_t outside = progress->outside_instructions, inside = traced_instructions(progress);
    const uint64_t *entry = log, *end = log + bytes / sizeof *log;
    struct traced_block *traced = block_of(space, entry), *next;
    tracer->replaying = thread;
    for (; traced && entry + traced->entry_words < end && !progress->stop; traced = next) {
        const uint64_t *following = entry + traced->entry_words;
        __builtin_prefetch(entry + LOG_PREFETCH_WORDS);
        next = block_of(space, following);
        await_team(tracer, thread, entry, log);
        replay_entry(tracer, thread, traced, traced->block, entry, next ? next->address : 0);
        entry = following;
    }
    thread->replayed += (uint64_t)(entry - log) * sizeof *log;
    tracer->effort += traced_instructions(progress) - inside +
                      (progress->outside_instructions - outside) /
                          (tracer->scope.outside == TREAT_IGNORE ? COUNTING_SPEED : WARMING_SPEED);
    return traced && !progress->stop ? entry : NULL;
}

void replay_log(struct tracer *tracer, struct thread *thread, uint64_t end, unsigned done,
                uint64_t next_address)
{
    const uint64_t *last = replay_up_to(tracer, thread, tracer->logs[0], end);
    if (!last)
        return;
    await_team(tracer, thread, last, tracer->logs[0]);
    replay_last(tracer, thread, last, done, next_address);
}

/* An entry is whole once the cursor has moved past the next one. */
void replay_others(struct tracer *tracer, const struct thread *thread)
{
    struct area area;
    array_each(other, &tracer->threads)
        if (*other != thread && (*other)->area &&
            tracee_read((*other)->space->memory, (*other)->area, &area, sizeof area) == sizeof area)
            replay_up_to(tracer, *other, tracer->logs[1], area.cursor);
}

bool replay_own(struct tracer *tracer, struct thread *thread, struct traced_block *traced)
{
    const uint64_t entry[ENTRY_WORDS_WITH_ARGUMENTS] = {
        [ENTRY_RSP] = thread->registers.rsp, [ENTRY_RAX] = thread->registers.rax};
    tracer->replaying = thread;
    return replay_entry(tracer, thread, traced, traced->block, entry, traced->block->end_address) ==
           TREAT_MEASURE;
}

/* The simulator's rare paths: faults, warnings and negative addresses. */
#include "base/text.h"
#include "vliw/simulator_state.h"

#include <inttypes.h>
#include <stdio.h>

static struct place place_of(const struct vliw_program *program, uint32_t bundle)
{
    const struct vliw_bundle *found = &program->bundles.items[bundle];
    return (struct place){program->file, found->line, found->column};
}

/* "bundle 3, alu slot 0 (+ 4 0 8)" */
static const char *describe(struct arena *arena, const struct vliw_program *program, uint32_t index)
{
    const struct vliw_slot *slot = &program->slots.items[index];
    return arena_format(arena, "bundle %u, %s slot %u (%s)", vliw_bundle_of(program, index),
                        program->machine.engines[slot->engine].name, slot->position,
                        vliw_slot_text(arena, &program->machine, slot));
}

/* "memory word 7" */
static const char *describe_cell(struct arena *arena, const struct vliw_program *program,
                                 uint32_t cell)
{
    uint32_t scratch_words = (uint32_t)program->machine.scratch_words;
    return cell < scratch_words ? arena_format(arena, "scratch word %u", cell)
                                : arena_format(arena, "memory word %u", cell - scratch_words);
}

void vliw_fault(struct vliw_simulator *simulator, uint32_t slot, const char *format, ...)
{
    if (simulator->faulted)
        return;
    const struct vliw_program *program = simulator->program;
    struct arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    error_set(simulator->error, MAKESPAN_FAULT, place_of(program, vliw_bundle_of(program, slot)),
              "%s: %s", describe(arena, program, slot), arena_vformat(arena, format, arguments));
    va_end(arguments);
    arena_destroy(arena);
    simulator->faulted = true;
}

void vliw_fault_surplus_slot(struct vliw_simulator *simulator, uint32_t slot)
{
    const struct vliw_program *program = simulator->program;
    const struct vliw_engine *engine = &program->machine.engines[program->slots.items[slot].engine];
    vliw_fault(simulator, slot, "the %s engine has only %d slot%s", engine->name, engine->slots,
               text_plural(engine->slots));
}

void vliw_stop_at_limit(struct vliw_simulator *simulator, uint32_t bundle, int64_t limit)
{
    struct arena *arena = arena_create();
    error_set(simulator->error, MAKESPAN_UNDECIDED, place_of(simulator->program, bundle),
              "bundle %u: still running at the limit of %s cycles", bundle,
              text_count(arena, limit));
    error_hint(simulator->error, "if the loop is not endless, raise --max-cycles");
    arena_destroy(arena);
    simulator->faulted = true;
}

void vliw_stop_as_cancelled(struct vliw_simulator *simulator)
{
    error_set(simulator->error, MAKESPAN_UNDECIDED, NOWHERE, "the run was interrupted");
    simulator->run->was_cancelled = simulator->faulted = true;
}

/* Counts a warning once for each slot. Returns whether it is to be worded and kept. */
static bool is_new_warning(struct vliw_simulator *simulator, enum vliw_warning_kind kind,
                           uint32_t slot)
{
    if (simulator->warned[slot] >> kind & 1)
        return false;
    simulator->warned[slot] |= 1U << kind;
    return simulator->run->warning_count++ < VLIW_MOST_WARNINGS;
}

PRINTF_LIKE(4)
static void word_warning(struct vliw_simulator *simulator, enum vliw_warning_kind kind,
                         uint32_t slot, const char *format, ...)
{
    const struct vliw_program *program = simulator->program;
    struct vliw_warning *warning = &simulator->warnings[simulator->run->warning_count - 1];
    *warning = (struct vliw_warning){kind, place_of(program, vliw_bundle_of(program, slot))};
    struct arena *arena = arena_create();
    va_list arguments;
    va_start(arguments, format);
    snprintf(warning->message, sizeof warning->message, "%s: %s", describe(arena, program, slot),
             arena_vformat(arena, format, arguments));
    va_end(arguments);
    arena_destroy(arena);
}

void vliw_warn_of_double_write(struct vliw_simulator *simulator, const struct write *later)
{
    if (!is_new_warning(simulator, VLIW_DOUBLE_WRITE, later->slot))
        return;
    uint32_t earlier = simulator->last_writes.items[later->cell].slot;
    struct arena *arena = arena_create();
    word_warning(simulator, VLIW_DOUBLE_WRITE, later->slot,
                 "two writes to %s land in one cycle; this one wins over %s",
                 describe_cell(arena, simulator->program, later->cell),
                 describe(arena, simulator->program, earlier));
    arena_destroy(arena);
}

void vliw_warn_of_early_read(struct vliw_simulator *simulator, uint32_t slot, uint32_t cell,
                             uint32_t writer, uint32_t cycles_early)
{
    if (!is_new_warning(simulator, VLIW_EARLY_READ, slot))
        return;

    struct arena *arena = arena_create();
    word_warning(simulator, VLIW_EARLY_READ, slot,
                 "it reads %s %u cycle%s too early for the write of %s, so it gets the old value",
                 describe_cell(arena, simulator->program, cell), cycles_early,
                 text_plural(cycles_early), describe(arena, simulator->program, writer));
    arena_destroy(arena);
}

void vliw_check_negative_jump(struct vliw_simulator *simulator, uint32_t slot, int64_t target)
{
    int64_t count = (int64_t)simulator->program->bundles.count;
    if (target < -count)
        vliw_fault(simulator, slot,
                   "it jumps to bundle %" PRId64 ", before the start of the program", target);
    else if (is_new_warning(simulator, VLIW_NEGATIVE_JUMP, slot))
        word_warning(simulator, VLIW_NEGATIVE_JUMP, slot,
                     "the target %" PRId64 " counts from the end, so it is bundle %" PRId64, target,
                     target + count);
}

uint32_t vliw_stray_cell(struct vliw_simulator *simulator, uint32_t slot, int64_t address)
{
    int words = simulator->program->machine.scratch_words;
    if (address >= words || address < -words) {
        vliw_fault(simulator, slot,
                   "scratch address %" PRId64 " is outside the %d words of scratch", address,
                   words);
        return 0;
    }
    if (is_new_warning(simulator, VLIW_NEGATIVE_ADDRESS, slot))
        word_warning(simulator, VLIW_NEGATIVE_ADDRESS, slot,
                     "scratch address %" PRId64 " counts from the end, so it is word %" PRId64,
                     address, address + words);
    return (uint32_t)(address + words);
}

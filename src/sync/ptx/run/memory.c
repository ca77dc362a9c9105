/* Each byte of shared memory remembers its last write in this run. That serves the checks which
 * need no order: reads of what was never written, and twin stores. */
#include "sync/ptx/run/memory.h"

#include "base/integers.h"
#include "sync/ptx/run/arithmetic.h"
#include "sync/ptx/run/compute.h"

enum { MATRIX_ROW_BYTES = 16, FIRST_ALIGNMENT = 1024 };
enum { BYTES_READ_PER_STEP = 8, BYTES_WRITTEN_PER_STEP = 4 }; /* of the budget */

/* A pointer argument that is not given gets an aligned address, far from the others. */
enum { POINTER_SHIFT = 36 };
#define FIRST_POINTER ((uint64_t)1 << 56)

struct byte {
    struct ptx_value value;
    uint64_t stored; /* a hash of what the last store gave, whether or not data let it happen */
    uint32_t event;  /* from 1 */
    uint32_t instruction, trip, waits_passed;
};

struct ptx_memory {
    struct byte *shared;
    uint32_t block_bytes;
    uint32_t packing;     /* the alignment that the variables have in any order */
    struct map explained; /* pairs of statements */
};

static uint32_t size_of(const struct ptx_run *run, const struct ptx_variable *variable)
{
    bool is_given = variable->is_dynamic && run->launch->dynamic_bytes >= 0;
    return is_given ? run->launch->dynamic_bytes : variable->bytes;
}

struct ptx_memory *ptx_memory_create(struct ptx_run *run)
{
    struct ptx_memory *memory = arena_new(run->arena, struct ptx_memory);
    memory->packing = FIRST_ALIGNMENT;
    array_each(variable, &run->kernel->shared) {
        memory->block_bytes = variable->address + size_of(run, variable);
        if (!variable->is_dynamic && run->kernel->shared.count > 1)
            memory->packing = common_divisor(memory->packing, variable->bytes);
    }
    memory->shared = arena_array(run->arena, struct byte,
                                 (size_t)memory->block_bytes * ptx_volume(run->launch->cluster));
    memory->explained.arena = run->arena;
    return memory;
}

/* ---- Values as bytes */

static struct ptx_value byte_of(struct ptx_value value, uint32_t index)
{
    return value.taint ? (struct ptx_value){value.bits + index, value.origin, value.taint}
                       : ptx_known(index < 8 ? value.bits >> 8 * index & 255 : 0);
}

static struct ptx_value with_byte(struct ptx_value value, struct ptx_value byte, uint32_t index)
{
    if (value.taint || byte.taint)
        return ptx_mix(value, byte);
    return ptx_known(value.bits | byte.bits << 8 * index % 64);
}

static struct ptx_value stored_byte(struct ptx_run *run, const struct ptx_thread *thread,
                                    uint32_t offset)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t bytes = instruction->width / 8;
    if (!instruction->needs_value || instruction->mode == MODE_ATOMIC || bytes > 8)
        return ptx_fresh(run, FROM_OPAQUE, thread->at);
    return byte_of(ptx_input(run, thread, 1 + offset / bytes), offset % bytes);
}

static void write_loaded(struct ptx_run *run, struct ptx_thread *thread, uint32_t index,
                         struct ptx_value value)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    if (!value.taint && instruction->width > 64)
        value = ptx_fresh(run, FROM_OPAQUE, thread->at);
    if (!value.taint)
        value.bits = ptx_extend(value.bits, instruction->width, instruction->is_signed);
    ptx_write(run, thread, index, value);
}

/* A loop on data is followed once for all its trips, and any of those may have changed memory. */
static struct ptx_value in_any_trip(struct ptx_run *run, const struct ptx_thread *thread,
                                    struct ptx_value value)
{
    return thread->is_in_unknown_loop
               ? ptx_mix(value, ptx_fresh(run, thread->guard.taint, thread->guard.origin))
               : value;
}

/* ---- Shared memory */

static struct byte *byte_at(const struct ptx_run *run, uint32_t address)
{
    return &run->memory->shared[(address >> RANK_SHIFT) * run->memory->block_bytes +
                                ptx_offset_in_block(address)];
}

/* Our addresses are aligned generously. The device's need only be as the variables are declared. */
static bool check_alignment(struct ptx_run *run, struct ptx_thread *thread,
                            const struct ptx_variable *variable, uint32_t address, uint32_t bytes,
                            uint32_t alignment)
{
    if (alignment && address % alignment)
        return ptx_fault(run, thread, "misaligned",
                         "%s uses %s, which must start at a multiple of %u",
                         ptx_name_of(run, thread), ptx_name_bytes(run, address, bytes), alignment);
    if (alignment > variable->alignment && alignment > run->memory->packing)
        ptx_remark(
            run, thread->at, OUTCOME_WARNING, "misaligned",
            "%s must start at a multiple of %u, but only %u is declared, so that may depend on "
            "the order of the shared variables",
            ptx_name_bytes(run, address, bytes), alignment, variable->alignment);
    return true;
}

bool ptx_locate(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value pointer,
                uint64_t bytes, uint32_t alignment, uint32_t *address)
{
    if (!ptx_require(run, thread, pointer, "this address in shared memory"))
        return false;
    uint32_t offset = ptx_offset_in_block(pointer.bits),
             rank = (uint32_t)pointer.bits >> RANK_SHIFT;
    rank = rank ? rank - 1 : thread->rank;
    const struct ptx_variable *variable = ptx_variable_at(run->kernel, offset);
    bool is_in_cluster = rank < ptx_volume(run->launch->cluster);
    *address = rank << RANK_SHIFT | offset;
    if (variable && is_in_cluster && offset - variable->address + bytes <= size_of(run, variable))
        return check_alignment(run, thread, variable, *address, bytes, alignment);
    const char *name = ptx_name_of(run, thread);
    if (!is_in_cluster && rank < PTX_MOST_CLUSTER_BLOCKS && ptx_volume(run->launch->cluster) == 1) {
        ptx_ask(run, thread, "this uses another block of a cluster: add --cluster X[,Y[,Z]]");
        return false;
    }
    if (!variable || !is_in_cluster)
        return ptx_fault(run, thread, "out-of-bounds", "%s uses an address outside shared memory",
                         name);
    return ptx_fault(run, thread, "out-of-bounds", "%s uses %s, which has %u bytes", name,
                     ptx_name_bytes(run, *address, bytes), size_of(run, variable));
}

uint32_t ptx_other_writer(const struct ptx_run *run, uint32_t address, uint32_t bytes,
                          enum ptx_opcode opcode)
{
    const struct byte *first = byte_at(run, address);
    for (const struct byte *byte = first; byte < first + bytes; byte++)
        if (byte->event && run->kernel->code.items[byte->instruction].opcode != opcode)
            return byte->instruction;
    return NONE;
}

/* Matrices are often padded, and their padding is read and then masked. */
static void note_unwritten(struct ptx_run *run, struct ptx_thread *thread, uint32_t address,
                           uint32_t bytes, bool is_all)
{
    enum ptx_opcode opcode = ptx_current(run, thread)->opcode;
    bool is_certain =
        is_all && !thread->guard.taint && (opcode == PTX_LOAD || opcode == PTX_ATOMIC);
    enum ptx_outcome outcome = is_certain ? OUTCOME_UNSAFE : OUTCOME_WARNING;
    ptx_remark(run, thread->at, outcome, "never-written", "%s reads %s, %s nothing has written",
               ptx_name_of(run, thread), ptx_name_bytes(run, address, bytes),
               is_all ? "which" : "some of which");
}

static void note_flow(struct ptx_run *run, const struct ptx_thread *thread, uint32_t address,
                      uint32_t most)
{
    const struct byte *byte = byte_at(run, address);
    uint32_t bytes = 1;
    const struct ptx_instruction *code = run->kernel->code.items;
    /* What another thread wrote has more to explain than the reader's own. */
    bool is_own = run->log->events.items[byte->event - 1].thread == thread->number;
    uint64_t pair =
        key_of_pair(code[thread->at].statement, 2 * code[byte->instruction].statement + is_own);
    if (!note_if_new(&run->memory->explained, pair))
        return;
    while (bytes < most && byte[bytes].event == byte->event)
        bytes++;
    array_push(
        run->lasting, &run->log->flows,
        (struct ptx_flow){thread->open_event, byte->event - 1, byte->instruction, address, bytes});
}

static void read_as(struct ptx_run *run, struct ptx_thread *thread, enum ptx_unit unit,
                    enum access_mode mode, uint32_t address, uint32_t bytes)
{
    const struct byte *first = byte_at(run, address);
    uint32_t written = 0;
    ptx_add_access(run, thread, unit, mode, address, address + bytes);
    thread->has_unfenced_read |= unit == UNIT_THREAD;
    for (uint32_t i = 0; i < bytes; i++)
        written += first[i].event != 0;
    run->budget -= bytes / BYTES_READ_PER_STEP;
    if (written < bytes)
        note_unwritten(run, thread, address, bytes, !written);
    if (bytes && first->event && ptx_line_of(run->kernel, thread->at) == run->launch->explain_line)
        note_flow(run, thread, address, bytes);
}

void ptx_read_shared(struct ptx_run *run, struct ptx_thread *thread, enum ptx_unit unit,
                     uint32_t address, uint32_t bytes)
{
    read_as(run, thread, unit, ACCESS_READ, address, bytes);
}

/* Twins are two threads' stores to one byte by the same statement, on the same trip. They do no
 * harm where they store the same value, as Triton's always do. */
static void note_twin(struct ptx_run *run, const struct ptx_thread *thread, uint32_t address,
                      uint64_t stored)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    const struct byte *old = byte_at(run, address);
    struct ptx_statement *statement = &run->kernel->statements.items[instruction->statement];
    uint32_t other = run->log->events.items[old->event - 1].thread;
    if (other == thread->number || instruction->mode == MODE_ATOMIC ||
        instruction->opcode > PTX_COPY)
        return;
    if (!run->kernel->is_from_triton && old->stored != stored)
        run->log->twins_differ[instruction->statement] = true;
    if (old->waits_passed != thread->waits_passed)
        return;
    run->log->found_twins |= !statement->has_twins;
    statement->has_twins = true;
    ptx_remark(run, thread->at, OUTCOME_WARNING, "twin-stores",
               "%s and %s store the same value to %s, in no order",
               ptx_thread_name(run->arena, run->log, other), ptx_name_of(run, thread),
               ptx_name_bytes(run, address, (instruction->width + 7) / 8 + !instruction->width));
}

static void write_byte(struct ptx_run *run, const struct ptx_thread *thread, uint32_t address,
                       struct ptx_value value)
{
    struct byte *byte = byte_at(run, address);
    uint32_t statement = ptx_current(run, thread)->statement, trip = thread->trips[statement];
    uint64_t stored = value.taint ? hash_mix(~value.bits) : value.bits;
    if (thread->guard.taint && byte->event)
        value = ptx_either(thread->guard, byte->value, value);
    if (byte->event && byte->trip == trip &&
        run->kernel->code.items[byte->instruction].statement == statement)
        note_twin(run, thread, address, stored);
    *byte = (struct byte){value,      stored, thread->open_event + 1,
                          thread->at, trip,   thread->waits_passed};
}

void ptx_write_shared(struct ptx_run *run, struct ptx_thread *thread, enum ptx_unit unit,
                      uint32_t address, uint32_t bytes, struct ptx_value value)
{
    bool is_atomic = ptx_current(run, thread)->mode == MODE_ATOMIC;
    ptx_add_access(run, thread, unit, is_atomic ? ACCESS_ATOMIC : ACCESS_WRITE, address,
                   address + bytes);
    run->budget -= bytes / BYTES_WRITTEN_PER_STEP;
    for (uint32_t i = 0; i < bytes; i++)
        write_byte(run, thread, address + i, byte_of(value, i));
}

static void load_shared(struct ptx_run *run, struct ptx_thread *thread, uint32_t address)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t bytes = instruction->width / 8;
    for (uint32_t i = 0; i < instruction->output_count; i++) {
        const struct byte *first = byte_at(run, address + i * bytes);
        struct ptx_value value = {0};
        if (!ptx_output(run, thread, i))
            continue;
        for (uint32_t j = 0; j < bytes; j++)
            value = with_byte(
                value, first[j].event ? first[j].value : ptx_fresh(run, FROM_OPAQUE, NONE), j);
        if (instruction->mode != MODE_PLAIN)
            value = ptx_fresh(run, FROM_SIGNAL, thread->at);
        write_loaded(run, thread, i, in_any_trip(run, thread, value));
    }
}

static bool access_shared(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value pointer)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t bytes = instruction->width / 8 * instruction->columns, address;
    bool is_atomic = instruction->mode == MODE_ATOMIC;
    if (!ptx_locate(run, thread, pointer, bytes, bytes, &address))
        return false;
    if (instruction->opcode == PTX_STORE) {
        ptx_add_access(run, thread, UNIT_THREAD, is_atomic ? ACCESS_ATOMIC : ACCESS_WRITE, address,
                       address + bytes);
    } else {
        read_as(run, thread, UNIT_THREAD, is_atomic ? ACCESS_ATOMIC : ACCESS_READ, address, bytes);
        if (instruction->output_count <= instruction->columns)
            load_shared(run, thread, address);
    }
    for (uint32_t i = 0; instruction->opcode != PTX_LOAD && i < bytes; i++)
        write_byte(run, thread, address + i, stored_byte(run, thread, i));
    return true;
}

/* The ISA does not say which lane moves which part of a matrix. A row of ldmatrix is put down to
 * the lane that gives its address, and all of a wmma tile to the first. */
static bool access_matrix(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value pointer)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    bool is_tile = instruction->opcode >= PTX_TILE_LOAD;
    uint32_t rows =
        is_tile ? (thread->lane ? 0 : instruction->rows) : thread->lane < instruction->rows;
    uint32_t bytes = is_tile ? instruction->columns * instruction->width / 8 : MATRIX_ROW_BYTES;
    uint32_t stride = 0, address;
    if (is_tile && !ptx_require_input(run, thread, 1, "this stride", &stride))
        return false;
    for (uint32_t row = 0; row < rows;
         row++, pointer.bits += (uint64_t)stride * instruction->width / 8) {
        if (!ptx_locate(run, thread, pointer, bytes,
                        bytes < MATRIX_ROW_BYTES ? bytes : MATRIX_ROW_BYTES, &address))
            return false;
        if (instruction->opcode == PTX_MATRIX_LOAD || instruction->opcode == PTX_TILE_LOAD)
            ptx_read_shared(run, thread, UNIT_THREAD, address, bytes);
        else
            ptx_write_shared(run, thread, UNIT_THREAD, address, bytes,
                             ptx_fresh(run, FROM_DATA, thread->at));
    }
    ptx_write_all(run, thread, ptx_fresh(run, FROM_DATA, thread->at));
    return true;
}

/* ---- Parameters and local memory */

uint64_t ptx_pointer_for(uint32_t offset)
{
    return FIRST_POINTER + ((uint64_t)offset << POINTER_SHIFT);
}

uint32_t ptx_parameter_behind(uint64_t address)
{
    uint64_t offset = address - LOCAL_WINDOW - PARAMETER_BASE;
    if (ptx_space_of(address) != SPACE_LOCAL)
        offset = ptx_truncate(address, POINTER_SHIFT) ? NONE
                                                      : (address - FIRST_POINTER) >> POINTER_SHIFT;
    return offset < PTX_MOST_PARAMETER_BYTES ? offset : NONE;
}

/* A field of a struct is as wide as the load that reads it, up to the next that is given. */
static struct ptx_value load_parameter(struct ptx_run *run, const struct ptx_thread *thread,
                                       uint32_t offset, uint32_t bytes)
{
    const struct ptx_parameter *parameter = NULL;
    array_each(candidate, &run->kernel->parameters)
        if (offset - candidate->offset < candidate->bytes)
            parameter = candidate;
    if (!parameter || bytes > 8)
        return ptx_fresh(run, FROM_OPAQUE, thread->at);
    if (run->launch->parameters && !parameter->is_float &&
        offset + bytes <= parameter->offset + parameter->bytes) {
        uint64_t bits = 0;
        memcpy(&bits, run->launch->parameters + offset, bytes);
        return ptx_known(bits);
    }
    uint32_t start = parameter->is_aggregate ? offset : parameter->offset;
    struct ptx_value value = {hash_mix(offset), start, FROM_ARGUMENT};
    array_each(field, &run->launch->arguments)
        if (field->offset == start)
            value = ptx_known((uint64_t)field->value >> 8 * (offset - start) % 64);
    for (uint32_t i = 1; !value.taint && parameter->is_aggregate && i < bytes; i++)
        array_each(field, &run->launch->arguments)
            if (field->offset == offset + i)
                value.bits = ptx_truncate(value.bits, 8 * i) | (uint64_t)field->value << 8 * i;
    if (value.taint && parameter->is_float)
        return (struct ptx_value){value.bits, thread->at, FROM_DATA};
    if (value.taint && bytes == 8 &&
        (parameter->is_pointer || ptx_current(run, thread)->gives_pointer)) {
        run->log->made_up_pointers = true;
        return ptx_known(ptx_pointer_for(offset));
    }
    return value;
}

static void forget_local(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value cause)
{
    for (uint32_t i = 0; thread->local && i < run->kernel->local_bytes; i++)
        thread->local[i] = ptx_fresh(run, cause.taint, cause.origin);
    run->budget -= run->kernel->local_bytes / BYTES_WRITTEN_PER_STEP;
}

static void access_local(struct ptx_run *run, struct ptx_thread *thread, struct ptx_value pointer)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    uint32_t bytes = instruction->width / 8, address = pointer.bits;
    bool is_parameter = !pointer.taint && address >= PARAMETER_BASE;
    bool is_kept = thread->local &&
                   (uint64_t)address + bytes * instruction->columns <= run->kernel->local_bytes;
    if (instruction->opcode > PTX_STORE || (!pointer.taint && !is_parameter && !is_kept))
        pointer = ptx_fresh(run, FROM_OPAQUE, thread->at);
    if (pointer.taint) {
        if (instruction->opcode != PTX_LOAD)
            forget_local(run, thread, pointer);
        ptx_write_all(run, thread, ptx_fresh(run, pointer.taint, pointer.origin));
        return;
    }
    for (uint32_t i = 0; i < instruction->output_count; i++, address += bytes) {
        struct ptx_value value = {0};
        for (uint32_t j = 0; !is_parameter && j < bytes; j++)
            value = with_byte(value, thread->local[address + j], j);
        write_loaded(run, thread, i,
                     is_parameter ? load_parameter(run, thread, address - PARAMETER_BASE, bytes)
                                  : in_any_trip(run, thread, value));
    }
    for (uint32_t i = 0;
         instruction->opcode == PTX_STORE && is_kept && i < bytes * instruction->columns; i++) {
        struct ptx_value *byte = &thread->local[address + i], value = stored_byte(run, thread, i);
        *byte = thread->guard.taint ? ptx_either(thread->guard, *byte, value) : value;
    }
}

bool ptx_run_access(struct ptx_run *run, struct ptx_thread *thread)
{
    const struct ptx_instruction *instruction = ptx_current(run, thread);
    struct ptx_value pointer = ptx_input(run, thread, 0);
    enum ptx_space space = instruction->space;
    if (space == SPACE_GENERIC) {
        if (!ptx_require(run, thread, pointer, "this address, which may be in shared memory,"))
            return false;
        space = ptx_space_of(pointer.bits);
    }
    if (space == SPACE_SHARED)
        return ptx_check_poll(run, thread) &&
               (instruction->opcode <= PTX_ATOMIC ? access_shared(run, thread, pointer)
                                                  : access_matrix(run, thread, pointer));
    if (space != SPACE_GLOBAL)
        access_local(run, thread, pointer);
    else if (instruction->opcode == PTX_LOAD && instruction->mode == MODE_PLAIN)
        ptx_write_all(run, thread, (struct ptx_value){pointer.bits, thread->at, FROM_DATA});
    else
        ptx_write_all(run, thread, ptx_fresh(run, FROM_SIGNAL, thread->at));
    return true;
}

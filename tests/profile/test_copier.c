/* The copier and its probes without a process, so that AVX-512 is tested on any computer. */
#include "base/random.h"
#include "profile/model/engine.h"
#include "profile/tracer/copier.h"
#include "testing.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ADDRESS = 0x400000, BASE = 0x10000, TRIES = 20000 };

static const struct copy_layout layout = {0x7000000, 0x8000000, LOG_UNIT};
static struct arena *arena;
static struct copy copy;
static struct core *core;

static void make_copy(const void *bytes, size_t length)
{
    waypoint_list waypoints = {0};
    struct copy_order order = {ADDRESS, bytes, bytes, length, .wanted_end = 1};
    copier_copy(arena, &waypoints, &layout, &order, &copy);
    for (size_t i = 1; i < waypoints.count; i++)
        assert_true(waypoints.items[i - 1].offset < waypoints.items[i].offset);
}

/* Whether the copy has an instruction, as Zydis writes it. */
static bool copy_has(const char *wanted)
{
    ZydisDisassembledInstruction line;
    for (size_t at = 0; at < copy.code_bytes; at += line.info.length) {
        assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(
            ZYDIS_MACHINE_MODE_LONG_64, 0, copy.code + at, copy.code_bytes - at, &line)));
        if (strcmp(line.text, wanted) == 0)
            return true;
    }
    return false;
}

/* The base is BASE, and index number i is 100 * i - 200. Returns how many accesses there are. */
static size_t note(uint64_t mask)
{
    const struct memory_operand *operand = copy.operands;
    uint64_t entry[32] = {0};
    entry[operand->base_word] = BASE;
    entry[operand->mask_word] = mask;
    for (int64_t i = 0; operand->index_bytes && i < operand->elements; i++)
        memcpy((char *)&entry[operand->index_word] + i * operand->index_bytes,
               &(int64_t){100 * i - 200}, operand->index_bytes);
    core_drop_accesses(core);
    probes_note(core, operand, operand + 1, entry, (struct addressing){0});
    return (size_t)(core->last_access - core->noted);
}

static void assert_access(size_t index, uint64_t address, unsigned size, bool is_store)
{
    assert_int_equal(core->accesses[index].address, address);
    assert_int_equal(core->accesses[index].size, size);
    assert_int_equal(core->accesses[index].is_store, is_store);
}

#define COPY(bytes) make_copy(bytes, sizeof(bytes) - 1)

TEST(a_masked_move_touches_the_chosen_elements)
{
    COPY("\x62\xE1\x7F\x49\x7F\x47\x01"); /* vmovdqu8 [rdi + 64]{k1}, zmm16 */
    assert_true(copy_has("kmovq qword ptr gs:[rax-0x08], k1") ||
                copy_has("kmovq gs:[rax-0x08], k1"));
    assert_int_equal(note(0x8000000000000007), 2);
    assert_access(0, BASE + 64, 3, true);
    assert_access(1, BASE + 127, 1, true);
    assert_int_equal(note(0), 0);
    COPY("\x62\xF3\xFD\x49\x1B\x07\x01"); /* vextractf64x4 [rdi]{k1}, zmm0, 1 */
    assert_int_equal(note(0xF4), 1);
    assert_access(0, BASE + 16, 8, true);
}

TEST(a_compressing_store_packs_them)
{
    COPY("\x62\xF2\xFD\x4A\x8A\x0E"); /* vcompresspd [rsi]{k2}, zmm1 */
    assert_int_equal(note(0xFFA1), 1);
    assert_access(0, BASE, 24, true);
}

TEST(a_gather_and_a_scatter_follow_their_indices)
{
    COPY("\x62\xF2\xFD\x41\x92\x04\xCF"); /* vgatherdpd zmm0{k1}, [rdi + 8 * ymm17] */
    assert_true(copy_has("vmovdqu64 gs:[rax-0x48], zmm17") ||
                copy_has("vmovdqu64 zmmword ptr gs:[rax-0x48], zmm17"));
    assert_int_equal(note(0xFF81), 2);
    assert_access(0, BASE - 1600, 8, false);
    assert_access(1, BASE + 4000, 8, false);
    COPY("\x62\xF2\x7D\x49\xA1\x04\x8F"); /* vpscatterqd [rdi + 4 * zmm1]{k1}, ymm0 */
    assert_int_equal(note(0xFFFF), 8);
    assert_access(7, BASE + 2000, 4, true);
}

TEST(a_broadcast_loads_one_element_for_sixteen_multiply_adds)
{
    static const char bytes[] =
        "\x62\xE2\x75\x58\xB8\x67\x02"; /* vfmadd231ps zmm20, zmm1, [rdi+8]{1to16} */
    struct instruction instruction;
    COPY(bytes);
    assert_int_equal(note(0), 1);
    assert_access(0, BASE + 8, 4, false);
    assert_true(
        profile_decode_x86((struct code){(const uint8_t *)bytes, 7}, &(uint32_t){0}, &instruction));
    assert_int_equal(instruction.single_flops, 32);
    assert_int_equal(instruction.vector_bytes, 64);
    assert_int_equal(instruction.operations[1].targets.items->number, X86_YMM0 + 20);
    assert_int_equal(instruction.operations[1].sources.count, 3); /* and not k0 */
}

TEST(an_operand_relative_to_rip_gets_a_free_register)
{
    COPY("\x62\xF1\x7C\x48\x10\x05\x40\x00\x00\x00"); /* vmovups zmm0, [rip + 64] */
    assert_true(copy_has("mov rdi, 0x40000A"));
    assert_true(copy_has("vmovups zmm0, [rdi+0x40]") ||
                copy_has("vmovups zmm0, zmmword ptr [rdi+0x40]"));
    COPY("\x48\x03\x3D\x40\x00\x00\x00"); /* add rdi, [rip + 64] */
    assert_true(copy_has("add rdi, [rsi+0x40]"));
}

TEST(any_bytes_are_copied_or_stepped_over)
{
    static const char *const starts[] = {"",         "\x0F", "\x62\xF2", "\x62\xF1",
                                         "\xC4\xE2", "\xF3", "\x67",     "\xFF"};
    struct random random = {1};
    for (unsigned i = 0; i < TRIES; i++) {
        uint64_t words[2] = {random_next(&random), random_next(&random)};
        const char *start = starts[i % COUNT_OF(starts)];
        memcpy(words, start, strlen(start));
        make_copy(words, MOST_INSTRUCTION_BYTES);
        assert_int_equal(copy.handling == HANDLING_COPY, copy.code_bytes > 0);
        for (const struct memory_operand *operand = copy.operands;
             operand < copy.operands + copy.operand_count; operand++) {
            assert_true(operand->bytes && operand->base_word < copy.entry_words);
            if (operand->mask_word && operand->shape != SHAPE_REPEATED)
                assert_true(operand->element_bytes && operand->elements && operand->elements <= 64);
        }
    }
}

#ifdef __x86_64__
#include <asm/prctl.h>

/* For each odd rdi down to 1, it adds to rax the number that follows it. */
static const uint8_t odd_sum[] = "\x40\xF6\xC7\x01\x74\x07"     /*  0: test dil, 1; jz 13 */
                                 "\x48\x03\x05\x05\x00\x00\x00" /*  6: add rax, [18] */
                                 "\x48\xFF\xCF\x75\xEE"         /* 13: dec rdi; jnz 0 */
                                 "\x07\x00\x00\x00\x00\x00\x00";

/* The copy runs here, and its table leads to code that returns. */
TEST(a_loop_copy_counts_its_instructions_and_notices_a_change)
{
    static const uint8_t back[] = {0x65, 0x48, 0x8B, 0x04, 0x25, 0, 0, 0, 0, 0xC3}; /* gs:[0] */
    struct room {
        uint8_t code[MOST_COPY_BYTES], back[sizeof back], program[sizeof odd_sum];
        uint64_t table[TABLE_ENTRIES];
    } *room = mmap(NULL, sizeof *room, PROT_READ | PROT_WRITE | PROT_EXEC,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(room != MAP_FAILED);
    memcpy(room->back, back, sizeof back);
    memcpy(room->program, odd_sum, sizeof odd_sum);
    for (size_t i = 0; i < TABLE_ENTRIES; i++)
        room->table[i] = (uintptr_t)room->back;
    uint64_t start = (uintptr_t)room->program;
    struct copy_order blocks[] = {
        {start, odd_sum, odd_sum, 6, .next_in_chain = offsetof(struct room, back)},
        {start + 6, odd_sum + 6, odd_sum + 6, 12},
        {start + 13, odd_sum + 13, odd_sum + 13, 5}};
    struct copy_layout here = {(uintptr_t)room->table, (uintptr_t)room->code};
    assert_true(copier_copy_loop(arena, &(waypoint_list){0}, &here, blocks, 3, &copy));
    memcpy(room->code, copy.code, copy.code_bytes);
    typedef uint64_t function(uint64_t);
    function *run = (function *)(void *)room->code;

    static volatile struct area area;
    area = (struct area){.rax = 1000, .target = start};
    assert_int_equal(syscall(SYS_arch_prctl, ARCH_SET_GS, &area), 0);
    assert_int_equal(run(101), 1000 + 51 * 7);
    assert_int_equal(area.looped, 101 * 4 + 51);
    assert_int_equal(area.target, start + 18);

    area = (struct area){.rax = 1000, .target = start};
    room->program[15]++;
    assert_int_equal(run(101), 1000);
    assert_true(area.looped == 0 && area.target == start);
    assert_int_equal(syscall(SYS_arch_prctl, ARCH_SET_GS, 0), 0);
    munmap(room, sizeof *room);
}
#endif

TEST(a_loop_with_a_call_gets_no_copy)
{
    static const uint8_t bytes[] = {0xE8, 0, 0, 0, 0};
    struct copy_order block = {ADDRESS, bytes, bytes, sizeof bytes};
    assert_false(copier_copy_loop(arena, &(waypoint_list){0}, &layout, &block, 1, &copy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_masked_move_touches_the_chosen_elements),
        cmocka_unit_test(a_compressing_store_packs_them),
        cmocka_unit_test(a_gather_and_a_scatter_follow_their_indices),
        cmocka_unit_test(a_broadcast_loads_one_element_for_sixteen_multiply_adds),
        cmocka_unit_test(an_operand_relative_to_rip_gets_a_free_register),
        cmocka_unit_test(any_bytes_are_copied_or_stepped_over),
#ifdef __x86_64__
        cmocka_unit_test(a_loop_copy_counts_its_instructions_and_notices_a_change),
#endif
        cmocka_unit_test(a_loop_with_a_call_gets_no_copy),
    };
    arena = arena_create();
    core = profile_core_create(arena);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failures;
}

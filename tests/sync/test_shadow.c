/* Shadow memory and version stamps skip cells of wide regions. Comparing every pair of commands,
 * and every cell, must show that nothing is lost by that. */
#include "base/random.h"
#include "base/text.h"
#include "expand.h"
#include "sync/check/shadow.h"
#include "sync/check/stamps.h"

enum { PROGRAMS = 1000, TRIPS = 12, STATEMENTS = 5, ENGINES = 3 };
enum { MOST_OPERATIONS_MADE = 2 * TRIPS * STATEMENTS, MOST_CELLS_MADE = 4 * 16 };

typedef __uint128_t command_set;

#define ANY_OF(random, choices) (choices)[random_below(random, COUNT_OF(choices))]

static void add_random_command(struct text *text, struct random *random)
{
    static const char *const spans[] = {"0..t + 1", "t..16", "t..t + 4",    "0..16",
                                        "t",        "t % 3", "0..t * 5 % 7"};
    static const char *const rows[] = {"0", "0", "t % 2", "0..2", "0..t / 3"};
    static const char *const modes[] = {"reads", "reads", "writes", "adds", "atomic"};
    static const char *const versions[] = {"", "@0", "@1", "@1", "@t / 4"};
    const char *first = ANY_OF(random, modes), *second = ANY_OF(random, modes);
    for (int clause = 0; clause < 2; clause++) {
        const char *mode = clause ? second : first;
        text_add(text, clause && first == second ? "," : arena_format(text->arena, " %s", mode));
        text_format(text, " x[%s]", ANY_OF(random, rows));
        text_format(text, "[%s]", ANY_OF(random, spans));
        text_add(text, text_equal(mode, "atomic") ? "" : ANY_OF(random, versions));
    }
}

/* Engine 2 is unordered, and any command may be in a scope. */
static const char *random_loop(struct arena *arena, struct random *random)
{
    struct text text = {arena};
    text_add(&text, "engine e0, e1 pipelined\nengine e2 unordered\nbuffer x[4][16]\nevent done\n");
    text_format(&text, "for t in 0..%d {\n", TRIPS);
    for (int statement = 0; statement < STATEMENTS; statement++) {
        int engine = (int)random_below(random, ENGINES);
        text_format(&text, "if t %% %d {\n", 2 + (int)random_below(random, TRIPS));
        text_format(&text, "e%d: begin done\ne%d: work", engine, engine);
        add_random_command(&text, random);
        if (random_below(random, 2))
            text_format(&text, "\ne%d: end done", engine);
        text_add(&text, "\n}\n");
    }
    text_add(&text, "}\n");
    return text_string(&text);
}

/* By cells, or as a wide buffer in either layout. */
static const struct trace *trace_for(struct arena *arena, const char *text, uint64_t seed)
{
    return seed % 3 ? widened(expand(arena, text), seed % 3 == 1) : expand(arena, text);
}

static void check_conflicts(struct arena *arena, const struct trace *trace, const char *text)
{
    struct shadow *shadow = sync_shadow_create(arena, trace);
    command_set known[ENGINES] = {0}, given[ENGINES] = {0}, proves[MOST_OPERATIONS_MADE] = {0};
    int64_t work = 0;
    for (uint32_t later = 0; later < trace->operations.count; later++) {
        const struct operation *op = operation_at(trace, later);
        if (op->kind != OP_COMMAND)
            continue;
        const index_list *conflicts = sync_shadow_record(shadow, later, &work);
        array_each(earlier, conflicts) {
            assert_true(*earlier < later && sync_commands_conflict(trace, *earlier, later));
            known[op->engine] |= proves[*earlier];
        }
        for (uint32_t earlier = 0; earlier < later; earlier++)
            if (operation_at(trace, earlier)->kind == OP_COMMAND &&
                sync_commands_conflict(trace, earlier, later) &&
                !(known[op->engine] >> earlier & 1))
                fail_msg("%s\ncommand %u is not made to follow %u", text, later, earlier);
        given[op->engine] |= (command_set)1 << later;
        proves[later] = known[op->engine] | (command_set)1 << later |
                        (stands_for_earlier(trace, op) ? given[op->engine] : 0);
    }
}

TEST(the_listed_conflicts_are_real_and_imply_all_others)
{
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        struct arena *arena = arena_create();
        const char *text = random_loop(arena, &(struct random){seed});
        check_conflicts(arena, trace_for(arena, text, seed), text);
        arena_destroy(arena);
    }
}

/* `writes` has each cell's last write, or NULL. The last read of a cell says what it demands. */
static void check_reads(const struct trace *trace, const struct stamps *stamps,
                        const struct operation *op, const struct access **writes)
{
    const struct access *reads[MOST_CELLS_MADE] = {NULL};
    int64_t work = 0;
    access_each(read, trace, op)
        cell_each(walk, trace, read)
            reads[walk.cell] = read->mode == ACCESS_READ ? read : reads[walk.cell];
    access_each(read, trace, op) {
        uint32_t stale = NONE;
        if (!demands_version(read))
            continue;
        cell_each(walk, trace, read) {
            const struct access *write = writes[walk.cell];
            bool is_fresh =
                write ? write->has_version && write->version == read->version : !read->version;
            if (!is_fresh && reads[walk.cell] == read && stale == NONE)
                stale = walk.cell;
        }
        assert_int_equal(sync_find_stale_cell(stamps, op, read, &work), stale);
    }
}

static void check_stamps(const struct trace *trace, struct stamps *stamps, uint32_t index,
                         const struct access **writes)
{
    const struct operation *op = operation_at(trace, index);
    uint64_t hash = sync_hash_versions(stamps);
    sync_stamp_writes(stamps, index, true);
    sync_unstamp_writes(stamps);
    assert_int_equal(sync_hash_versions(stamps), hash);
    check_reads(trace, stamps, op, writes);
    sync_stamp_writes(stamps, index, true);
    access_each(write, trace, op)
        cell_each(walk, trace, write)
            writes[walk.cell] = write->mode == ACCESS_READ ? writes[walk.cell] : write;
    for (uint32_t cell = 0; cell < trace->cell_count; cell++)
        assert_int_equal(sync_stamp_at(stamps, cell).access,
                         writes[cell] ? writes[cell] - trace->accesses.items : NONE);
}

TEST(runs_of_stamps_agree_with_a_stamp_for_each_cell)
{
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        struct arena *arena = arena_create();
        const struct trace *trace =
            trace_for(arena, random_loop(arena, &(struct random){seed}), seed);
        struct stamps *stamps = sync_stamps_create(arena, trace, true);
        const struct access *writes[MOST_CELLS_MADE] = {NULL};
        for (uint32_t index = 0; index < trace->operations.count; index++)
            if (operation_at(trace, index)->kind == OP_COMMAND)
                check_stamps(trace, stamps, index, writes);
        arena_destroy(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_listed_conflicts_are_real_and_imply_all_others),
        cmocka_unit_test(runs_of_stamps_agree_with_a_stamp_for_each_cell)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

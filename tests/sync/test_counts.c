/* What is said of an open range agrees with the plain check, at every count to 40 and at some far
 * ones. The programs are random rings over every primitive, and many fail only from some count on.
 * An argument sets how many there are, and a second the first seed. */
#include "base/random.h"
#include "sync/affine/extract.h"
#include "sync/decide/decide.h"
#include "sync/proof/counts.h"
#include "sync/proof/proof.h"
#include "testing.h"

#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
static long program_count = 15;
#else
static long program_count = 50;
#endif
static long first_seed;

enum { NEAR_COUNTS = 40, PROOF_BUDGET = 20000000, DIRECT_SEEDS = 250, DIRECT_PROOF_WORK = 200000 };
enum primitive { FLAG, SEMAPHORE, TIMELINE, BARRIER, EVENT, GROUPS, PRIMITIVES };

struct ring {
    struct arena *arena;
    struct random *random;
    struct text head, producer, consumer;
    int depth, consumers;
    bool has_threads;
    int slips; /* each mistake is made with odds of one in this many */
};

static int below(struct ring *ring, int bound)
{
    return (int)random_below(ring->random, bound);
}

static bool slips(struct ring *ring)
{
    return below(ring, ring->slips) == 0;
}

/* Something that is true on a few trips, or on none until the loop is long. */
static const char *random_exception(struct ring *ring)
{
    static const char *const forms[] = {"t == %d && t + %d < n",
                                        "t > %d && t %% 5 == %d && n %% 3 == 1",
                                        "t / 3 == %d && n - t > %d",
                                        "t + %d == n && n %% 7 == %d",
                                        "min(t, %d) + max(0, t + %d - n) == 9",
                                        "t == 100 + %d * %d"};
    int one = below(ring, 9), other = below(ring, 9);
    return arena_format(ring->arena, forms[below(ring, COUNT_OF(forms))], one, other);
}

static void add_line(struct ring *ring, struct text *text, const char *guard, const char *line)
{
    if (slips(ring))
        guard = arena_format(ring->arena, "%s && !(%s)", guard, random_exception(ring));
    text_format(text, "if %s {\n%s\n}\n", guard, line);
}

/* The lines by which `from` lets `to` go on, `lag` trips later. */
struct link {
    const char *from, *to, *name;
    int lag, senders;
    const char *signal, *wait, *signal_guard, *wait_guard;
};

static void choose_primitive(struct ring *ring, struct link *link)
{
    struct arena *arena = ring->arena;
    int lag = link->lag + (link->lag && slips(ring)), depth = ring->depth;
    enum primitive kind = below(ring, ring->has_threads ? EVENT : PRIMITIVES);
    const char *slot = arena_format(arena, "%s[%d * c + t %% %d]", link->name, depth, depth);
    link->signal_guard = link->wait_guard = "1";
    link->signal = link->wait = slot;
    if (kind == FLAG) {
        text_format(&ring->head, "flag %s[%d]\n", link->name, 2 * depth);
        link->signal_guard = arena_format(arena, "t + %d < n", lag);
        link->wait_guard = arena_format(arena, "t >= %d", lag);
    } else if (kind == SEMAPHORE) {
        int count = 1 + below(ring, 2);
        text_format(&ring->head, "semaphore %s[2] initial %d\n", link->name,
                    slips(ring) ? 100 : lag * count);
        link->wait = arena_format(arena, "%s[c] count %d", link->name, count);
        link->signal = arena_format(arena, "%s[c] count %d", link->name, count + slips(ring));
    } else if (kind == TIMELINE) {
        text_format(&ring->head, "timeline %s[2]\n", link->name);
        link->signal = arena_format(
            arena, slips(ring) ? "%s[c] value t + 1 + t / 100" : "%s[c] value t + 1", link->name);
        link->wait = arena_format(arena, "%s[c] value %st + 1 - %d", link->name,
                                  !lag && !below(ring, 3) ? "== " : "", lag);
    } else if (kind == BARRIER) {
        int bytes = 1 + below(ring, 3);
        text_format(&ring->head, "barrier %s[%d] bytes %d\n", link->name, 2 * depth,
                    bytes * link->senders);
        slot = link->senders > 1 ? arena_format(arena, "%s[t %% %d]", link->name, depth) : slot;
        link->signal =
            arena_format(arena, "%s bytes %d%s", slot, bytes, slips(ring) ? " + (t == 17)" : "");
        link->wait = arena_format(arena, "%s parity (t / %d + %d) %% 2", slot, depth,
                                  (lag > 0) ^ slips(ring));
    } else if (kind == EVENT) {
        text_format(&ring->head, "event %s[%d]\n", link->name, 2 * depth);
    } else {
        link->signal = NULL;
        link->wait = arena_format(arena, "%s pending %d%s", link->from, lag ? lag - 1 : 0,
                                  slips(ring) ? " + t / 100" : "");
    }
}

static void add_signal(struct ring *ring, struct text *text, const struct link *link,
                       bool is_scoped)
{
    add_line(ring, text, link->signal_guard,
             link->signal ? arena_format(ring->arena, "%s: %s %s", link->from,
                                         is_scoped ? "end" : "signal", link->signal)
                          : arena_format(ring->arena, "%s: commit", link->from));
}

static void add_wait(struct ring *ring, struct text *text, const struct link *link)
{
    add_line(ring, text, link->wait_guard,
             arena_format(ring->arena, "%s: wait %s", link->to, link->wait));
}

static void write_bodies(struct ring *ring, bool is_async)
{
    struct link full = {"P", "C[c]", "full", 0, 1},
                empty = {"C[c]", "P", "empty", ring->depth, ring->consumers};
    choose_primitive(ring, &full);
    choose_primitive(ring, &empty);
    struct text *producer = &ring->producer, *consumer = &ring->consumer;
    const char *each = arena_format(ring->arena, "for c in 0..%d {\n", ring->consumers);
    bool is_scoped = full.signal && !is_async && !below(ring, 3);
    text_add(producer, each);
    add_wait(ring, producer, &empty);
    if (is_scoped)
        text_format(producer, "P: begin %.*s\n", (int)strcspn(full.signal, "]") + 1, full.signal);
    text_format(producer, "}\nP: load writes x[t %% %d]@t+1, y[t]\n", ring->depth);
    if (is_async)
        add_line(ring, producer, "1", "P: fence proxy");
    text_add(producer, each);
    add_signal(ring, producer, &full, is_scoped);
    text_add(producer, "}\n");
    add_wait(ring, consumer, &full);
    static const char *const history[] = {"y[t]", "y[0..t + 1]", "y[t / 2]", "y[max(t - 2, 0)]"};
    text_format(consumer, "C[c]: use reads x[t %% %d]@t+1%s, %s%s\n", ring->depth,
                slips(ring) ? "+(t==23)" : "",
                slips(ring) ? "y[t + t / 30]" : history[below(ring, COUNT_OF(history))],
                ring->consumers > 1 && !below(ring, 3) ? " joins both" : "");
    if (!below(ring, 4))
        text_add(consumer, "for i in 0..min(t, 3) {\nC[c]: drain\nC[c]: sum adds z[c]\n}\n");
    add_signal(ring, consumer, &empty, false);
}

static const char *random_program(struct arena *arena, struct random *random)
{
    static const char *const kinds[] = {"serial", "pipelined", "unordered", "host"};
    struct ring ring = {arena, random, {arena}, {arena}, {arena}};
    ring.depth = 1 + below(&ring, 3);
    ring.consumers = 1 + !below(&ring, 3);
    ring.has_threads = below(&ring, 2);
    ring.slips = 8 << below(&ring, 3);
    bool is_async = !below(&ring, 6);
    text_format(&ring.head, "param n in 0..\nengine P %s\n", kinds[below(&ring, 4)]);
    text_format(&ring.head, "engine C[2] %s%s\n", kinds[below(&ring, 4)], is_async ? " async" : "");
    text_format(&ring.head, "buffer x[%d], y[%s], z[2]\ncollective both members 2\n", ring.depth,
                slips(&ring) ? "33" : "2 * n");
    write_bodies(&ring, is_async);
    const char *head = text_string(&ring.head), *producer = text_string(&ring.producer),
               *consumer = text_string(&ring.consumer);
    if (!ring.has_threads)
        return arena_format(arena, "%sfor t in 0..n {\n%sfor c in 0..%d {\n%s}\n}\n", head,
                            producer, ring.consumers, consumer);
    producer = arena_format(arena, "thread p {\nfor t in 0..n {\n%s}\n}\n", producer);
    consumer = arena_format(arena, "for c in 0..%d {\nthread q[c] {\nfor t in 0..n {\n%s}\n}\n}\n",
                            ring.consumers, consumer);
    bool is_producer_first = below(&ring, 2);
    return arena_format(arena, "%s%s%s", head, is_producer_first ? producer : consumer,
                        is_producer_first ? consumer : producer);
}

static bool fails_with(const struct program *program, int64_t trips)
{
    struct arena *arena = arena_create();
    makespan_error error = {0};
    const struct trace *trace =
        sync_expand(arena, program, &trips, (struct expansion_options){0}, &error);
    bool fails = !trace || sync_decide(arena, trace, PROOF_BUDGET, NULL, ~0U)->faults;
    arena_destroy(arena);
    return fails;
}

/* The least counts are searched before any proof is tried, which would hide a wrong one. So the
 * proof is asked directly, of the first seeds, as that is dear. One that runs out of work claims
 * nothing. */
static bool is_proved_with(const struct program *program, int64_t trips)
{
    struct solver *solver = sync_solver_create(DIRECT_PROOF_WORK, NULL);
    const struct model *model =
        sync_model_create(solver, program, (struct model_request){&(bool){true}, &(int64_t){0}});
    isl_set *left = sync_either_set(solver, sync_prove(model).unproved, model->ill_formed);
    struct relation setting = sync_relation(solver, "[p0] -> { [] -> [] : p0 = %ld }", (long)trips);
    bool is_proved = is_empty(sync_in_settings(setting, left)) && !sync_solver_failed(solver);
    sync_solver_destroy(solver);
    return is_proved;
}

static int64_t count_of(const int64_t *setting)
{
    return setting ? *setting : INT64_MAX;
}

TEST(open_ranges_agree_with_the_plain_check)
{
    static const int64_t far[] = {101, 102, 167, 211, 1000};
    long proved = 0, failing = 0, late = 0, undecided = 0;
    for (long seed = first_seed; seed < first_seed + program_count; seed++) {
        struct arena *arena = arena_create();
        makespan_error error = {0};
        const char *text = random_program(arena, &(struct random){hash_mix(seed)});
        const struct program *program = sync_parse(arena, "random", text, &error);
        assert_non_null(program);
        struct counts counts =
            sync_decide_counts(arena, program, (struct counts_request){.budget = PROOF_BUDGET});
        int64_t least = count_of(counts.failing) < count_of(counts.ill_formed)
                            ? count_of(counts.failing)
                            : count_of(counts.ill_formed);
        for (size_t i = 0; i <= NEAR_COUNTS + COUNT_OF(far); i++) {
            int64_t trips = i <= NEAR_COUNTS ? (int64_t)i : far[i - NEAR_COUNTS - 1];
            if (trips < least && trips < count_of(counts.undecided) && fails_with(program, trips))
                fail_msg("%s# seed %ld is called safe with n=%ld, but fails", text, seed,
                         (long)trips);
        }
        assert_true(least == INT64_MAX || fails_with(program, least));
        if (seed < DIRECT_SEEDS && least <= NEAR_COUNTS && is_proved_with(program, least))
            fail_msg("%s# seed %ld is proved with n=%ld, but fails", text, seed, (long)least);
        proved += holds_at_all_counts(&counts);
        failing += least < INT64_MAX;
        late += least < INT64_MAX && least > 8;
        undecided += least == INT64_MAX && counts.undecided;
        arena_destroy(arena);
    }
    print_message("%ld proved, %ld undecided; %ld fail, %ld of them only beyond 8 trips.\n", proved,
                  undecided, failing, late);
    assert_true(proved > program_count / 5 && late > program_count / 20 &&
                undecided <= program_count / 10);
}

int main(int count, char **arguments)
{
    if (count > 1)
        program_count = strtol(arguments[1], NULL, 10);
    if (count > 2)
        first_seed = strtol(arguments[2], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(open_ranges_agree_with_the_plain_check)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

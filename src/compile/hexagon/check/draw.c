/* Each draw of the integers is called three ways: with the arrays just after an unmapped page;
 * then, now that their sizes are known, just before one; and then overlapping. */
#include "compile/hexagon/check/draw.h"

#include "base/control.h"
#include "base/random.h"
#include "base/text.h"
#include "compile/hexagon/check/footprint.h"
#include "compile/hexagon/machine/machine.h"

#include <inttypes.h>
#include <sys/param.h>

enum { DOUBLE_WORD = 8 };
enum { LONG_COUNT = 40001 }; /* too many for a short, and for sums of bytes in 16-bit lanes */
enum { DRAWS = 40, DRAWS_OF_MEMORY_ALONE = 18, ATTEMPTS_PER_DRAW = 4, LEAST_CALLS = FILLINGS };

/* The interpreter's steps: */
enum {
    STEPS_OF_A_DRAWN_CALL = 400000,
    STEPS_OF_A_LONG_CALL = 1500000,
    STEPS_OF_A_TYPICAL_CALL = 5000000,
    STEPS_OF_ALL_DRAWS = 6000000,
    STEPS_OF_THE_LEAST_CALLS = 50000000,
    MOST_STEPS = 400000000
};

struct drawer {
    struct prober prober;
    const struct parameter *parameters;
    size_t count; /* of those */
    struct random random;
    struct recipe recipe;
    struct drawn_calls *drawn;
    uint64_t steps;
    const struct expr *unsound; /* a value that left the range which the reader gave it */
    unsigned fillings;
    bool follows_invalid;
};

#define ONE_OF(drawer, ...) \
    ((const int32_t[]){__VA_ARGS__})[below(drawer, COUNT_OF(((const int32_t[]){__VA_ARGS__})))]

static int32_t below(struct drawer *drawer, uint32_t bound)
{
    return (int32_t)random_below(&drawer->random, bound);
}

static enum role role_of(const struct drawer *drawer, size_t number)
{
    return drawer->prober.source->arguments[number] ? ROLE_DATA
                                                    : drawer->prober.roles.of_parameter[number];
}

static size_t count_role(const struct drawer *drawer, enum role role)
{
    size_t count = 0;
    for (size_t i = 0; i < drawer->count; i++)
        count += role_of(drawer, i) == role;
    return count;
}

static bool has_counts(const struct drawer *drawer)
{
    return count_role(drawer, ROLE_COUNT) || drawer->prober.roles.loaded_counts;
}

static bool is_memory_alone(const struct drawer *drawer)
{
    return drawer->count == 1 && is_whole_memory(drawer->parameters);
}

static void set_integer(struct drawer *drawer, size_t number, exact value)
{
    const struct parameter *parameter = &drawer->parameters[number];
    const struct expr *constant = drawer->prober.source->arguments[number];
    exact most = range_of_type(parameter->bits, parameter->is_signed).high;
    if (role_of(drawer, number) != ROLE_DATA && value > most)
        value = most;
    drawer->recipe.integers[number] = constant ? constant->number : value;
}

static struct routine_outcome attempt(struct drawer *drawer)
{
    struct drawn_calls *drawn = drawer->drawn;
    struct routine_outcome outcome = probe(&drawer->prober, &drawer->recipe, &drawn->calls);
    drawer->steps += outcome.steps;
    if (outcome.end == ROUTINE_UNSOUND && outcome.where->kind < EXPR_LOAD)
        drawer->unsound = outcome.where;
    for (size_t i = 0; outcome.end == ROUTINE_RETURNED && i < drawer->count; i++) {
        if (role_of(drawer, i) != ROLE_COUNT)
            continue;
        exact count = drawer->recipe.integers[i];
        drawn->least_count = drawn->has_counts ? MIN(drawn->least_count, count) : count;
        drawn->most_count = drawn->has_counts ? MAX(drawn->most_count, count) : count;
        drawn->has_counts = true;
    }
    return outcome;
}

/* ---- Integers */

static int32_t draw_count(struct drawer *drawer)
{
    int32_t small = below(drawer, 9);
    switch (below(drawer, 8)) {
    case 0:
        return small / 2;
    case 1:
        return below(drawer, 70);
    case 2:
    case 3:
        return ONE_OF(drawer, 16, 32, 64, 128, 256, 384, 512) + small % 3 - 1;
    case 4:
        return ONE_OF(drawer, 4, 16, 64, 128) * (1 + small);
    case 5:
        return 700 + below(drawer, 2500);
    default:
        return below(drawer, 700);
    }
}

/* Of the other loops of a nest, so that the call stays short. */
static int32_t draw_lesser_count(struct drawer *drawer, int32_t greater)
{
    if (greater > 700)
        return 1 + below(drawer, 3);
    return below(drawer, 4) ? 1 + below(drawer, 9) : ONE_OF(drawer, 0, 4, 8, 16, 17, 32, 35);
}

/* Usually a row holds whole pixels of one to four elements. */
static int32_t draw_stride(struct drawer *drawer, int32_t width)
{
    int32_t row = width * ONE_OF(drawer, 1, 1, 2, 3, 4, 4);
    switch (below(drawer, 8)) {
    case 0:
        return below(drawer, 5);
    case 1:
        return -row - below(drawer, 8);
    case 2:
    case 3:
        return roundup(row, VECTOR_BYTES);
    case 4:
        return row;
    default:
        return row + below(drawer, 40);
    }
}

static exact draw_data(struct drawer *drawer, const struct parameter *parameter)
{
    struct range range = range_of_type(parameter->bits, parameter->is_signed);
    int64_t bits = (int64_t)random_next(&drawer->random);
    switch (below(drawer, 7)) {
    case 0:
        return below(drawer, 2) ? range.low : range.high;
    case 1:
        return below(drawer, 20) - 4;
    case 2:
        return below(drawer, 256);
    case 3:
        return bits >> (64 - 1 - below(drawer, parameter->bits));
    case 4:
        return power_of_two(below(drawer, parameter->bits));
    default:
        return bits;
    }
}

static void draw_integers(struct drawer *drawer, int32_t greater)
{
    size_t counts = count_role(drawer, ROLE_COUNT);
    int32_t chosen = counts ? below(drawer, counts) : 0, width = counts ? greater : 32;
    for (size_t i = 0; i < drawer->count; i++) {
        const struct parameter *parameter = &drawer->parameters[i];
        enum role role = role_of(drawer, i);
        exact value = role == ROLE_DATA     ? draw_data(drawer, parameter)
                      : role == ROLE_SHIFT  ? below(drawer, ONE_OF(drawer, 8, 16, 32))
                      : role == ROLE_OFFSET ? draw_stride(drawer, MAX(width, 1))
                      : role == ROLE_COUNT && chosen-- == 0 ? greater
                                                            : draw_lesser_count(drawer, greater);
        /* An assertion may leave few values, so those that have passed it are used again. */
        const call_list *valid = &drawer->drawn->calls;
        if (drawer->follows_invalid && valid->count && role != ROLE_COUNT && below(drawer, 4))
            value = valid->items[below(drawer, valid->count)].arguments[i];
        set_integer(drawer, i, role != ROLE_DATA && !parameter->is_signed ? MAX(value, 0) : value);
    }
}

/* ---- Pointers */

static int32_t alignment_of(const struct drawer *drawer, size_t number, int32_t least)
{
    return MAX((int32_t)drawer->parameters[number].alignment, least);
}

static int32_t draw_slack(struct drawer *drawer)
{
    return below(drawer, 3) ? below(drawer, VECTOR_BYTES) : 0;
}

static void place_after_page(struct drawer *drawer, int32_t least_alignment)
{
    for (size_t i = 0; i < drawer->count; i++)
        drawer->recipe.placements[i] =
            (struct placement){i, draw_slack(drawer) & -alignment_of(drawer, i, least_alignment)};
}

/* An array that the C reads from before its pointer is sometimes put after the page again. */
static void place_before_page(struct drawer *drawer, int32_t least_alignment)
{
    for (size_t i = 0; i < drawer->count; i++) {
        struct extent extent = drawer->prober.extents[i];
        int32_t alignment = alignment_of(drawer, i, least_alignment);
        int32_t offset = extent.first && below(drawer, 2)
                             ? -extent.first + draw_slack(drawer) + alignment - 1
                             : -extent.end - draw_slack(drawer);
        drawer->recipe.placements[i].offset = offset & -alignment & (PAGE_BYTES - 1);
    }
}

static bool may_overlap(const struct drawer *drawer, size_t number)
{
    return role_of(drawer, number) == ROLE_POINTER && !drawer->parameters[number].is_restrict;
}

/* Moves one pointer into another's array: onto it, close by, or to where the two barely meet. */
static bool place_overlapping(struct drawer *drawer, int32_t least_alignment)
{
    size_t pair[2] = {0}, seen = 0;
    for (size_t i = 0; i < drawer->count; i++) {
        size_t slot = !may_overlap(drawer, i) ? 2
                      : seen++ < 2            ? seen - 1
                                              : (size_t)below(drawer, seen);
        if (slot < 2)
            pair[slot] = i;
    }
    if (seen < 2)
        return false;
    size_t host = MIN(pair[0], pair[1]), guest = MAX(pair[0], pair[1]);
    struct extent outer = drawer->prober.extents[host], inner = drawer->prober.extents[guest];
    int32_t reach =
        ONE_OF(drawer, 0, 4, 16, VECTOR_BYTES + 4, 5 * VECTOR_BYTES, outer.end - outer.first);
    int32_t distance = below(drawer, 2 * reach + 1) - reach;
    if (!below(drawer, 4))
        distance =
            ONE_OF(drawer, -2, -1, -1, 1, 1, 2) * alignment_of(drawer, guest, least_alignment);
    else if (!below(drawer, 5))
        distance = below(drawer, 2) ? outer.end - inner.first - 1 : outer.first - inner.end + 8;
    struct placement *placements = drawer->recipe.placements;
    placements[guest] = (struct placement){host, (placements[host].offset + distance) &
                                                     -alignment_of(drawer, guest, least_alignment)};
    return true;
}

/* ---- The typical call */

static bool read_setting(const struct drawer *drawer, const char *setting, size_t *number,
                         int64_t *value, makespan_error *error)
{
    struct arena *arena = drawer->prober.arena;
    const char *equals = strchr(setting, '=');
    if (!equals || !text_to_integer(equals + 1, value))
        return fail(error, "--call takes NAME=NUMBER, but it is given '%s'", setting);
    const char *name = arena_substring(arena, setting, equals - setting);
    const char **names = arena_array(arena, const char *, drawer->count + 1), **next = names;
    for (*number = 0; *number < drawer->count; ++*number) {
        const struct parameter *parameter = &drawer->parameters[*number];
        if (parameter->is_pointer || drawer->prober.source->arguments[*number])
            continue;
        if (text_equal(parameter->name, name))
            return exact_wrap(*value, parameter->bits, parameter->is_signed) == *value ||
                   fail(error, "--call %s does not fit the type of '%s'", setting, name);
        *next++ = parameter->name;
    }
    error_set(error, MAKESPAN_BAD_INPUT, NOWHERE, "%s has no integer parameter '%s' to set",
              drawer->prober.routine->name, name);
    if (*names)
        error_suggest(error, name, names);
    return false;
}

/* Aligned arrays, long rows, and strides that hold a row of four elements a pixel. */
static bool set_typical(struct drawer *drawer, const char *const *settings, int32_t count,
                        int32_t datum, makespan_error *error)
{
    bool *is_given = arena_array(drawer->prober.arena, bool, drawer->count);
    exact width = 0;
    for (; settings && *settings; settings++) {
        size_t number;
        int64_t value;
        if (!read_setting(drawer, *settings, &number, &value, error))
            return false;
        is_given[number] = true;
        set_integer(drawer, number, value);
    }
    for (size_t i = 0; i < drawer->count; i++)
        if (role_of(drawer, i) == ROLE_COUNT)
            width = MAX(width, is_given[i] ? drawer->recipe.integers[i] : count);
    if (drawer->prober.roles.loaded_counts)
        width = MAX(width, count);
    const exact values[] = {[ROLE_DATA] = datum,
                            [ROLE_SHIFT] = 4,
                            [ROLE_OFFSET] = MAX(4 * width, VECTOR_BYTES),
                            [ROLE_COUNT] = count,
                            [ROLE_POINTER] = 0};
    for (size_t i = 0; i < drawer->count; i++) {
        if (!is_given[i])
            set_integer(drawer, i, values[role_of(drawer, i)]);
        drawer->recipe.placements[i] = (struct placement){i};
    }
    drawer->recipe.loaded_counts[0] = drawer->recipe.loaded_counts[1] =
        MIN(count, drawer->prober.roles.most_loaded_count);
    drawer->recipe.stride = (uint32_t)values[ROLE_OFFSET];
    return true;
}

static void explain(const struct routine_outcome *outcome, makespan_error *obstacle)
{
    error_set(obstacle, MAKESPAN_UNDECIDED, outcome->where ? outcome->where->place : NOWHERE, "%s",
              outcome->end == ROUTINE_OUT_OF_STEPS ? "it runs too long"
              : outcome->end == ROUTINE_UNSOUND    ? "an address is not aligned"
              : outcome->value                     ? "an index is out of range"
                                                   : "an assertion fails, or a pointer is null");
    error_hint(obstacle, "state a valid call with --call NAME=N, or its memory with --memory");
}

/* Where an assertion fails, other data is tried; for any other fault, smaller numbers. */
static bool draw_typical(struct drawer *drawer, const makespan_hexagon_options *options,
                         struct routine_outcome *outcome, makespan_error *error)
{
    static const int32_t first_counts[] = {0, 4096, 256, 64, 16}, data[] = {77, 1024, 1, 0};
    static const uint32_t limits[] = {0, 64, 16, 4, 1, 1, 1};
    bool is_stated = options->memory || (options->call && *options->call);
    size_t counts = count_role(drawer, ROLE_COUNT) + drawer->prober.roles.loaded_counts;
    size_t size = 0, datum = 0;
    int32_t count = first_counts[MIN(counts, COUNT_OF(first_counts) - 1)];
    struct recipe *recipe = &drawer->recipe;
    recipe->memory = options->memory;
    if (options->memory && !is_memory_alone(drawer))
        return fail(error, "--memory needs a kernel whose one parameter is its `struct memory`");
    if (options->memory &&
        options->memory->count * sizeof(uint32_t) < drawer->parameters->readable_bytes)
        return fail(error, "the memory image has %zu words, but the kernel's memory is %u bytes",
                    options->memory->count, drawer->parameters->readable_bytes);
    while (size < COUNT_OF(limits)) {
        if (!set_typical(drawer, options->call, MAX(count >> 2 * size, 1), data[datum], error))
            return false;
        /* A kernel's whole memory is first taken as it comes, with any counts. */
        recipe->draws_counts = size || !is_memory_alone(drawer);
        recipe->index_limit = limits[size];
        /* An offset that is no stride but an index faults as one, and is then drawn as the others.
         */
        recipe->stride = recipe->draws_counts && size <= 1 ? recipe->stride : 0;
        bool is_last = size + 1 == COUNT_OF(limits);
        recipe->most_steps =
            is_stated || is_last || !has_counts(drawer) ? MOST_STEPS : STEPS_OF_A_TYPICAL_CALL;
        *outcome = attempt(drawer);
        if (outcome->end == ROUTINE_RETURNED || outcome->steps >= MOST_STEPS)
            break;
        bool has_asserted = outcome->end == ROUTINE_FAULTED && !outcome->value;
        datum = has_asserted ? (datum + 1) % COUNT_OF(data) : datum;
        size += !has_asserted || !datum;
    }
    recipe->memory = NULL;
    recipe->stride = 0;
    if (outcome->end == ROUTINE_RETURNED)
        return true;
    makespan_error *obstacle = &drawer->drawn->obstacle;
    explain(outcome, obstacle);
    return !is_stated || fail_at(error, outcome->where ? outcome->where->place : NOWHERE,
                                 "the stated call is not valid: %s", obstacle->message);
}

/* The sizes of the call that has just been made, where its integer arguments do not show them. */
static const char *unstated_sizes(const struct drawer *drawer)
{
    struct text text = {drawer->prober.arena};
    for (size_t i = 0; i < drawer->count; i++)
        if (drawer->parameters[i].is_pointer && role_of(drawer, i) == ROLE_COUNT)
            text_format(&text, ", %s = %s + %u", drawer->parameters[i].name,
                        drawer->parameters[drawer->prober.roles.starts[i]].name,
                        (uint32_t)drawer->recipe.integers[i]);
    if (drawer->prober.roles.loaded_counts && drawer->recipe.draws_counts)
        text_format(&text, ", each count in memory = %u", drawer->recipe.loaded_counts[0]);
    return text.length ? arena_format(text.arena, " with%s", text_string(&text) + 1) : "";
}

/* ---- The others */

/* False where the draw was not a valid call. */
static bool draw_one(struct drawer *drawer, int number, uint64_t least_steps)
{
    static const int32_t first_counts[] = {LONG_COUNT, 0, 1, -1};
    struct recipe *recipe = &drawer->recipe;
    bool is_fixed = count_role(drawer, ROLE_COUNT) && number < (int)COUNT_OF(first_counts);
    int32_t count = is_fixed ? first_counts[number] : draw_count(drawer);
    bool is_long = count == LONG_COUNT;
    draw_integers(drawer, count);
    recipe->seed = random_next(&drawer->random);
    /* The fillings take turns, so that even a few calls have each. */
    recipe->filling = is_long ? FILL_ONE_EDGE : ++drawer->fillings % FILLINGS;
    recipe->index_limit = ONE_OF(drawer, 0, 1, 4, 16, 64, 256);
    recipe->draws_counts = !is_memory_alone(drawer) || below(drawer, 2);
    recipe->loaded_counts[0] = count > 0 ? count % 300 : 0;
    recipe->loaded_counts[1] = draw_lesser_count(drawer, count);
    recipe->most_steps = MAX(least_steps, is_long ? STEPS_OF_A_LONG_CALL : STEPS_OF_A_DRAWN_CALL);
    /* The C may read bytes as words, which a caller must then align. */
    int32_t alignment = below(drawer, 6) ? 1 : DOUBLE_WORD;
    place_after_page(drawer, alignment);
    /* Its size is known, so each call can have other data. */
    if (is_memory_alone(drawer)) {
        if (drawer->fillings % 2)
            place_before_page(drawer, alignment);
        return attempt(drawer).end == ROUTINE_RETURNED;
    }
    struct routine_outcome outcome = attempt(drawer);
    if (outcome.end == ROUTINE_UNSOUND) {
        place_after_page(drawer, alignment = DOUBLE_WORD);
        outcome = attempt(drawer);
    }
    if (outcome.end != ROUTINE_RETURNED || is_long || !count_role(drawer, ROLE_POINTER))
        return outcome.end == ROUTINE_RETURNED;
    place_before_page(drawer, alignment);
    attempt(drawer);
    if (place_overlapping(drawer, alignment))
        attempt(drawer);
    return true;
}

bool draw_calls(struct arena *arena, const struct c_routine *source,
                const makespan_hexagon_options *options, struct drawn_calls *drawn,
                makespan_error *error)
{
    const struct routine *routine = source->routine;
    size_t count = routine->parameters.count;
    struct drawer drawer = {prober_create(arena, source),
                            routine->parameters.items,
                            count,
                            {options->seed},
                            .drawn = drawn};
    drawer.recipe = (struct recipe){arena_array(arena, exact, count),
                                    arena_array(arena, struct placement, count), options->seed};
    struct routine_outcome typical;
    if (!draw_typical(&drawer, options, &typical, error))
        return false;

    bool is_typical = drawn->calls.count;
    const char *sizes = is_typical && !options->memory ? unstated_sizes(&drawer) : "";
    bool is_always_long = is_typical && (is_memory_alone(&drawer) || !has_counts(&drawer));
    uint64_t least_steps = is_always_long ? 2 * typical.steps : 0;
    int draws = is_memory_alone(&drawer) ? DRAWS_OF_MEMORY_ALONE : DRAWS;
    drawer.steps = 0;
    for (int tries = 0, valid = 0; valid < draws && tries < ATTEMPTS_PER_DRAW * draws; tries++) {
        if (drawer.steps >
            (drawn->calls.count < LEAST_CALLS ? STEPS_OF_THE_LEAST_CALLS : STEPS_OF_ALL_DRAWS))
            break;
        if (control_cancelled(options->kernel.control))
            return fail_with(error, MAKESPAN_UNDECIDED, NOWHERE, "the test was interrupted");
        bool is_valid = draw_one(&drawer, tries, least_steps);
        drawer.follows_invalid = !is_valid;
        valid += is_valid;
    }
    if (drawer.unsound)
        return fail_with(error, MAKESPAN_INTERNAL, drawer.unsound->place,
                         "the C was misread: a value is outside the range that was found for it");
    if (drawn->calls.count)
        drawn->typical = arena_format(
            arena, "%s%s", call_text(arena, routine, drawn->calls.items, !is_typical), sizes);
    return true;
}

const char *call_text(struct arena *arena, const struct routine *routine, const struct call *call,
                      bool has_pointers)
{
    struct text text = {arena};
    for (size_t i = 0; i < routine->parameters.count; i++) {
        const struct parameter *parameter = &routine->parameters.items[i];
        if (has_pointers || !parameter->is_pointer)
            text_format(&text,
                        parameter->is_pointer  ? "%s%s = %#" PRIx64
                        : parameter->is_signed ? "%s%s = %" PRId64
                                               : "%s%s = %" PRIu64,
                        text.length ? ", " : "", parameter->name, (uint64_t)call->arguments[i]);
    }
    return arena_format(arena, "%s(%s)", routine->name, text_string(&text));
}

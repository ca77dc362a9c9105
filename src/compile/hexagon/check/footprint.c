/* Each pointer gets an array far from the others. Its bytes are drawn when the interpreter first
 * touches them, and those that were touched become the call's spans. */
#include "compile/hexagon/check/footprint.h"

#include "base/random.h"
#include "compile/hexagon/machine/machine.h"

#include <string.h>
#include <sys/param.h>

/* These addresses are free both under QEMU and in a program of the host. */
enum { FIRST_ADDRESS = 0x10000000, END_ADDRESS = 0x38000000 };
enum {
    REACH_BYTES = 4 << 20, /* from a pointer, either way */
    MARGIN_BYTES = 512,    /* beside what the C touches: they are filled, and must not change */
    GROUP_BYTES = 8,       /* are filled at a time */
};

/* Positions count bytes from `pointer`. */
struct array {
    const char *name;
    uint32_t pointer, element_bytes;
    uint64_t seed;
    struct extent allowed, held, touched;
    uint8_t *before, *after, *was_touched; /* of `held` */
    bool is_written, is_shared;
};

struct probing {
    struct arena *arena;
    const struct prober *prober;
    const struct recipe *recipe;
    ARRAY(struct array) arrays; /* in order of address: objects, parameters, loaded pointers */
    uint32_t free_address;
};

/* ---- Contents */

static uint64_t draw_element(enum filling filling, uint64_t bits, unsigned width)
{
    uint64_t least = (uint64_t)1 << (width - 1);
    const uint64_t edges[] = {least, least - 1, UINT64_MAX, 0, 1, least + 1, least - 2, least};
    if (filling == FILL_SCALED)
        return (uint64_t)((int64_t)bits >> (64 - width + bits % width));
    return filling == FILL_SMALL ? bits % 8 : edges[bits % COUNT_OF(edges)];
}

static uint64_t draw_group(const struct recipe *recipe, const struct array *array, int32_t at)
{
    enum { GROUPS_PER_DIFFERENCE = 32, EXTREMES = 4 };
    uint64_t bits = hash_combine(array->seed, (uint64_t)at), group = 0;
    if (recipe->filling == FILL_ALIKE && bits % GROUPS_PER_DIFFERENCE)
        return hash_combine(recipe->seed, (uint64_t)at);
    bool is_exception =
        recipe->filling == FILL_ONE_EDGE && recipe->seed % 2 && bits % GROUPS_PER_DIFFERENCE == 0;
    if (recipe->filling == FILL_RANDOM || recipe->filling == FILL_ALIKE || is_exception)
        return bits;
    unsigned width = 8 * array->element_bytes;
    for (unsigned shift = 0; shift < 64; shift += width) {
        bits = recipe->filling == FILL_ONE_EDGE ? array->seed % EXTREMES : hash_mix(bits);
        group |= (draw_element(recipe->filling, bits, width) & UINT64_MAX >> (64 - width)) << shift;
    }
    return group;
}

static void hold(const struct probing *probing, struct array *array, struct extent wanted)
{
    struct extent old = array->after ? array->held : (struct extent){0};
    if (array->after && wanted.first >= old.first && wanted.end <= old.end)
        return;
    int32_t more = MAX(old.end - old.first, 2 * MARGIN_BYTES);
    struct extent held = {wanted.first < old.first ? wanted.first - more : old.first,
                          wanted.end > old.end ? wanted.end + more : old.end};
    held = (struct extent){held.first & -GROUP_BYTES, (held.end + GROUP_BYTES - 1) & -GROUP_BYTES};
    size_t bytes = held.end - held.first, skipped = old.first - held.first;
    uint8_t *before = arena_array(probing->arena, uint8_t, 3 * bytes), *after = before + bytes;
    for (int32_t at = held.first; at < held.end; at += GROUP_BYTES)
        memcpy(before + (at - held.first), &(uint64_t){draw_group(probing->recipe, array, at)},
               GROUP_BYTES);
    memcpy(after, before, bytes);
    if (array->after) {
        memcpy(before + skipped, array->before, old.end - old.first);
        memcpy(after + skipped, array->after, old.end - old.first);
        memcpy(after + bytes + skipped, array->was_touched, old.end - old.first);
    }
    array->held = held;
    array->before = before;
    array->after = after;
    array->was_touched = after + bytes;
}

static void set_input(struct array *array, int32_t at, const void *bytes, size_t count)
{
    memcpy(array->before + (at - array->held.first), bytes, count);
    memcpy(array->after + (at - array->held.first), bytes, count);
    memset(array->was_touched + (at - array->held.first), 1, count);
}

/* ---- Arrays */

/* `offset` is from the start of a page. NULL where the addresses have run out. */
static struct array *add_array(struct probing *probing, const char *name, struct extent allowed,
                               int32_t offset, uint32_t element_bytes)
{
    uint64_t page = roundup((uint64_t)probing->free_address - allowed.first, PAGE_BYTES);
    uint64_t end = page + allowed.end + 2 * PAGE_BYTES;
    if (end > END_ADDRESS)
        return NULL;
    probing->free_address = end;
    uint64_t seed = hash_combine(probing->recipe->seed, probing->arrays.count);
    bool is_integer = element_bytes && element_bytes <= GROUP_BYTES && powerof2(element_bytes);
    array_push(probing->arena, &probing->arrays,
               (struct array){name, page + offset, is_integer ? element_bytes : 1U << seed % 3,
                              seed, allowed, .touched = {INT32_MAX, INT32_MIN}});
    return &array_last(&probing->arrays);
}

static void touch(const struct probing *probing, struct array *array, int32_t first, int32_t end)
{
    array->touched =
        (struct extent){MIN(array->touched.first, first), MAX(array->touched.end, end)};
    if (first < array->held.first || end > array->held.end)
        hold(probing, array, (struct extent){first, end});
}

/* Gives a value that steers the routine, and has not been seen yet, one that suits its role. */
static void draw_by_role(struct probing *probing, size_t number, int32_t at,
                         const struct expr *load)
{
    enum { SHIFT_LIMIT = 16 };
    const struct recipe *recipe = probing->recipe;
    const struct array *array = &probing->arrays.items[number];
    enum role role = probing->prober->roles.of_expr[load->id];
    uint64_t bits = hash_combine(~array->seed, (uint64_t)at), value;
    if (role == ROLE_POINTER) {
        const char *name = arena_format(probing->arena, "*(%s + %d bytes)", array->name, at);
        int32_t offset =
            bits % 2 && !recipe->stride ? (int32_t)(bits % VECTOR_BYTES) & -GROUP_BYTES : 0;
        const struct array *target =
            add_array(probing, name, (struct extent){-REACH_BYTES, REACH_BYTES}, offset, 0);
        value = target ? target->pointer : 0;
    } else if (role == ROLE_COUNT && recipe->draws_counts) {
        value = recipe->loaded_counts[bits % 2];
    } else if (role == ROLE_OFFSET && recipe->stride && !load->operands[ADDRESS]->region->parent) {
        value = MIN(recipe->stride, (uint64_t)load->range.high);
    } else if (role != ROLE_COUNT && recipe->index_limit) {
        value = bits % (role == ROLE_SHIFT ? SHIFT_LIMIT : recipe->index_limit);
    } else {
        return;
    }
    set_input(&probing->arrays.items[number], at, &value, load->bits / BYTE);
}

static uint8_t *locate(void *context, const struct expr *access, uint32_t address)
{
    struct probing *probing = context;
    uint32_t bytes = access->bits / 8;
    size_t number = probing->arrays.count;
    const struct array *items = probing->arrays.items;
    while (number && address < items[number - 1].pointer + items[number - 1].allowed.first)
        number--;
    if (!number--)
        return NULL;
    struct array *array = &probing->arrays.items[number];
    int64_t at = (int64_t)address - array->pointer;
    if (at + bytes > array->allowed.end)
        return NULL;
    if (access->access.end_byte && !array->is_shared &&
        (at < access->access.first_byte || at + bytes > access->access.end_byte))
        return NULL;
    touch(probing, array, at, at + bytes);
    size_t index = at - array->held.first;
    if (access->kind == EXPR_STORE)
        array->is_written = true;
    else if (probing->prober->roles.of_expr[access->id] &&
             !memchr(array->was_touched + index, 1, bytes))
        draw_by_role(probing, number, at, access);
    array = &probing->arrays.items[number];
    memset(array->was_touched + index, 1, bytes);
    return array->after + index;
}

static bool add_objects(struct probing *probing, struct routine_call *call)
{
    const struct routine *routine = probing->prober->routine;
    uint32_t *addresses = arena_array(probing->arena, uint32_t, routine->objects.count);
    for (size_t i = 0; i < routine->objects.count; i++) {
        const struct object *object = &routine->objects.items[i];
        struct extent whole = {0, (int32_t)object_bytes(object)};
        struct array *array = add_array(probing, object->name, whole, 0, 0);
        if (!array)
            return false;
        touch(probing, array, whole.first, whole.end);
        addresses[i] = array->pointer;
    }
    call->object_addresses = addresses;
    for (size_t i = 0; i < routine->objects.count; i++) {
        const struct object *object = &routine->objects.items[i];
        struct array *array = &probing->arrays.items[i];
        if (probing->prober->state[i])
            set_input(array, 0, probing->prober->state[i], array->allowed.end);
        else if (!is_global(object))
            object_initialise(object, addresses, array->after - array->held.first);
        memset(array->was_touched - array->held.first, !is_global(object), array->allowed.end);
    }
    return true;
}

/* `owners` gets the number of each pointer's array. */
static bool add_parameters(struct probing *probing, exact *arguments, size_t *owners)
{
    const struct recipe *recipe = probing->recipe;
    const struct c_routine *source = probing->prober->source;
    for (size_t i = 0; i < source->routine->parameters.count; i++) {
        const struct parameter *parameter = &source->routine->parameters.items[i];
        const struct placement *placement = &recipe->placements[i];
        arguments[i] = exact_wrap(recipe->integers[i], parameter->bits, parameter->is_signed);
        if (!parameter->is_pointer)
            continue;
        if (probing->prober->roles.of_parameter[i] == ROLE_COUNT) {
            uint32_t start = probing->prober->roles.starts[i];
            arguments[i] = arguments[start] + arguments[i] * MAX(source->element_bytes[start], 1);
            owners[i] = owners[start];
            continue;
        }
        int32_t readable = (int32_t)MIN(parameter->readable_bytes, END_ADDRESS);
        bool is_whole = readable && is_whole_memory(parameter); /* so nothing lies beyond it */
        struct extent allowed = {is_whole ? 0 : -REACH_BYTES, readable + !is_whole * REACH_BYTES};
        owners[i] = placement->array == i ? probing->arrays.count : owners[placement->array];
        if (placement->array == i && !add_array(probing, parameter->name, allowed,
                                                placement->offset, source->element_bytes[i]))
            return false;
        struct array *array = &probing->arrays.items[owners[i]];
        int32_t at = placement->offset - recipe->placements[placement->array].offset;
        arguments[i] = array->pointer + at;
        array->is_shared |= placement->array != i;
        array->is_written |= is_whole;
        if (readable)
            touch(probing, array, at, at + readable);
        if (recipe->memory)
            set_input(array, at, recipe->memory->words, readable);
    }
    return true;
}

/* ---- The call */

static struct span span_of(const struct probing *probing, struct array *array, uint32_t global)
{
    struct arena *arena = probing->prober->arena;
    uint32_t first = array->pointer + array->touched.first;
    uint32_t end = array->pointer + array->touched.end;
    if (!global) {
        first = MAX(first - MARGIN_BYTES, first / PAGE_BYTES * PAGE_BYTES);
        end = MIN(end + MARGIN_BYTES, roundup(end, PAGE_BYTES));
    }
    int32_t at = (int32_t)(first - array->pointer), bytes = (int32_t)(end - first);
    hold(probing, array, (struct extent){at, at + bytes});
    size_t index = at - array->held.first;
    return (struct span){
        arena_string(arena, array->name),
        global,
        global ? 0 : array->pointer,
        global ? 0 : first,
        bytes,
        arena_copy(arena, array->before + index, bytes, 1),
        array->is_written || global ? arena_copy(arena, array->after + index, bytes, 1) : NULL};
}

static void keep(struct prober *prober, const struct probing *probing, struct call *call)
{
    for (size_t i = 0; i < probing->arrays.count; i++) {
        struct array *array = &probing->arrays.items[i];
        const struct object *object =
            i < prober->routine->objects.count ? &prober->routine->objects.items[i] : NULL;
        if (object && keeps_state(object))
            prober->state[i] =
                arena_copy(prober->arena, array->after - array->held.first, array->allowed.end, 1);
        if (object ? is_global(object) : array->touched.first < array->touched.end)
            array_push(prober->arena, &call->spans, span_of(probing, array, object ? i + 1 : 0));
        call->overlaps |= array->is_shared;
    }
}

struct prober prober_create(struct arena *arena, const struct c_routine *source)
{
    const struct routine *routine = source->checked ? source->checked : source->routine;
    return (struct prober){arena,
                           source,
                           routine,
                           find_roles(arena, routine),
                           arena_array(arena, const uint8_t *, routine->objects.count),
                           arena_array(arena, struct extent, routine->parameters.count)};
}

struct routine_outcome probe(struct prober *prober, const struct recipe *recipe, call_list *calls)
{
    size_t count = prober->routine->parameters.count;
    struct probing probing = {arena_create(), prober, recipe, .free_address = FIRST_ADDRESS};
    struct call call = {arena_array(prober->arena, exact, count)};
    struct routine_call run = {call.arguments, NULL, locate, &probing, recipe->most_steps};
    size_t *owners = arena_array(probing.arena, size_t, count);
    array_reserve(probing.arena, &probing.arrays, prober->routine->objects.count + count);
    struct routine_outcome outcome = {ROUTINE_FAULTED};
    if (add_objects(&probing, &run) && add_parameters(&probing, call.arguments, owners))
        outcome = routine_run(prober->routine, &run);
    if (outcome.end == ROUTINE_RETURNED) {
        call.returned = (uint64_t)outcome.value;
        keep(prober, &probing, &call);
        array_push(prober->arena, calls, call);
        for (size_t i = 0; i < count; i++) {
            struct extent touched = prober->routine->parameters.items[i].is_pointer
                                        ? probing.arrays.items[owners[i]].touched
                                        : (struct extent){0};
            prober->extents[i] = touched.first < touched.end ? touched : (struct extent){0};
        }
    }
    arena_destroy(probing.arena);
    return outcome;
}

/* Brings the pressure on one file within its limit, and keeps SSA form.
 *
 * Within a body, the value that is next read furthest away leaves its register (Belady's rule). One
 * that is needed again is made again if that is cheap, and otherwise saved where it is defined. A
 * value from outside a loop either keeps its register through the whole loop, or is reloaded in
 * each trip. A loop's variables that are too many live in their homes.
 *
 * It adds values only to earlier files, and leaves dead operations for the next pruning.
 */
#include "compile/code/passes.h"
#include "compile/code/uses.h"

#include <sys/param.h>

#define NEVER UINT32_MAX

/* One of so many is kept free, in a loop that reloads values from outside it. */
enum { REGISTERS_FOR_A_RELOAD = 12 };

typedef ARRAY(uint32_t) value_list;

/* Of a value that was there at the start. */
struct state {
    uint32_t name; /* of its copy in a register, or NO_VALUE */
    uint32_t home; /* if it is saved: a value of the home file, or 1 + an offset in the frame */
    bool is_pinned, is_examined, is_remade;
};

struct spiller {
    struct function *function;
    struct file_uses uses;
    struct state *states;
    uint32_t state_count, position, loop_count;
};

/* The body that is being rewritten. Its residents are in registers, and are not pinned there. */
struct scope {
    struct loop *loop;
    uint32_t tail;
    int room;
    value_list residents;
    struct operations out;
};

static bool is_homed_in_frame(const struct spiller *spiller)
{
    return spiller->function->machine->files[spiller->uses.file].home == spiller->uses.file;
}

static uint32_t new_home(struct spiller *spiller)
{
    const struct register_file *file = &spiller->function->machine->files[spiller->uses.file];
    return is_homed_in_frame(spiller) ? 1 + take_frame(spiller->function, file->bytes, file->bytes)
                                      : new_values(spiller->function, file->home, 1);
}

static void transfer(struct spiller *spiller, struct operations *out, uint32_t value, uint32_t home,
                     bool is_save)
{
    struct function *function = spiller->function;
    if (!is_homed_in_frame(spiller)) {
        function->target->move(function, out, is_save ? home : value, is_save ? value : home);
        return;
    }
    array_push(function->arena, out,
               function->target->access_frame(function, value, home - 1, is_save));
    array_last(out)->access.spill = home;
}

/* ---- Variables in their homes */

/* A variable that no longer has a register of this file. */
struct demoted {
    struct loop_variable variable, homes;
    bool is_loaded, is_saved;
};

static struct demoted demote(struct spiller *spiller, struct loop_variable variable)
{
    uint32_t home = new_home(spiller);
    struct demoted demoted = {variable, {home, home, home, home}};
    if (!is_homed_in_frame(spiller)) {
        demoted.homes.initial = new_home(spiller);
        demoted.homes.next = new_home(spiller);
        demoted.homes.result = new_home(spiller);
    }
    return demoted;
}

/* Before the step that ends at `position`, loads the start if that step reads it, and saves the
 * next value if it was made before `first` and the start is loaded. */
static void serve_demoted(struct spiller *spiller, struct operations *out, struct demoted *demoted,
                          uint32_t first, uint32_t position, uint32_t tail)
{
    const struct value_uses *start = &spiller->uses.values[demoted->variable.start];
    if (!demoted->is_loaded && start->uses.count && start->uses.items[0].position <= position) {
        transfer(spiller, out, demoted->variable.start, demoted->homes.start, false);
        demoted->is_loaded = true;
    }
    const struct value_uses *next = &spiller->uses.values[demoted->variable.next];
    bool is_ready = next->definer ? next->made_at < first : first > tail;
    if (!demoted->is_saved && is_ready && (demoted->is_loaded || !start->uses.count)) {
        transfer(spiller, out, demoted->variable.next, demoted->homes.next, true);
        demoted->is_saved = true;
    }
}

/* How many of the loop's variables in this file must give up their registers. */
static int count_demoted(const struct spiller *spiller, const struct loop *loop,
                         struct extent extent)
{
    int count = 0, limit = spiller->function->limits[spiller->uses.file];
    array_each(variable, &loop->variables)
        count += is_member(&spiller->uses, variable->start);
    int excess = count ? (int)pressure_within(&spiller->uses, extent) - limit : 0;
    int most = count - limit / 2;
    return MIN(excess, most);
}

static void demote_variables(struct spiller *spiller, struct loop *loop, struct operations *before,
                             struct operations *after)
{
    struct arena *arena = spiller->function->arena;
    struct extent extent = spiller->uses.extents.items[spiller->loop_count++];
    int wanted = count_demoted(spiller, loop, extent);
    ARRAY(struct demoted) all = {0};
    for (size_t i = loop->variables.count; i-- > 0 && (int)all.count < wanted;) {
        struct loop_variable *variable = &loop->variables.items[i];
        if (!is_member(&spiller->uses, variable->start))
            continue;
        array_push(arena, &all, demote(spiller, *variable));
        struct loop_variable homes = array_last(&all).homes;
        transfer(spiller, before, variable->initial, homes.initial, true);
        transfer(spiller, after, variable->result, homes.result, false);
        *variable = is_homed_in_frame(spiller) ? array_pop(&loop->variables) : homes;
    }
    struct operations out = {0};
    uint32_t position = extent.entry + 1;
    array_each(step, &loop->body) {
        uint32_t first = ++position;
        if ((*step)->loop)
            position = spiller->uses.extents.items[spiller->loop_count].tail + 1;
        array_each(demoted, &all)
            serve_demoted(spiller, &out, demoted, first, position, extent.tail);
        struct operations following = {0};
        if ((*step)->loop)
            demote_variables(spiller, (*step)->loop, &out, &following);
        array_push(arena, &out, *step);
        array_each(load, &following)
            array_push(arena, &out, *load);
    }
    for (uint32_t first = extent.tail; first <= extent.tail + 1; first++)
        array_each(demoted, &all)
            serve_demoted(spiller, &out, demoted, first, extent.tail, extent.tail);
    loop->body = out;
}

/* ---- Belady's rule */

/* Whether it loads what nothing stores to, through an address in an earlier file. */
static bool loads_constant(const struct spiller *spiller, const struct operation *load)
{
    const struct function *function = spiller->function;
    if (!load->opcode->is_load || load->is_volatile || !load->access.key ||
        load->result_count != 1 || load->input_count != 1 ||
        value_info(function, load->inputs[0])->file >= spiller->uses.file)
        return false;
    array_each(store, &spiller->uses.stores)
        if (function->code->distance(NULL, load->access.key, (*store)->access.key, 0) !=
            NO_CONFLICT)
            return false;
    return true;
}

static bool is_remade(const struct spiller *spiller, uint32_t value)
{
    const struct operation *definer = spiller->uses.values[value].definer;
    struct state *state = &spiller->states[value];
    if (!state->is_examined && definer)
        state->is_remade =
            is_cheap_to_repeat(spiller->function, definer) || loads_constant(spiller, definer);
    state->is_examined = true;
    return state->is_remade;
}

static uint32_t next_use(const struct spiller *spiller, const struct scope *scope, uint32_t value,
                         uint32_t from)
{
    const struct value_uses *uses = &spiller->uses.values[value];
    size_t index = first_use_from(uses, from);
    return index < uses->uses.count && uses->uses.items[index].position <= scope->tail
               ? uses->uses.items[index].position
               : NEVER;
}

static void evict(struct spiller *spiller, struct scope *scope, size_t index)
{
    spiller->states[scope->residents.items[index]].name = NO_VALUE;
    uint32_t last = array_pop(&scope->residents);
    scope->residents.items[index] = last;
}

/* Makes room for `wanted` more. It spares the values that are read at `from`, if that is now. */
static void make_room(struct spiller *spiller, struct scope *scope, int wanted, uint32_t from)
{
    while ((int)scope->residents.count + wanted > scope->room) {
        uint64_t furthest = 0;
        size_t victim = 0;
        for (size_t i = 0; i < scope->residents.count; i++) {
            uint32_t value = scope->residents.items[i];
            uint64_t distance = next_use(spiller, scope, value, from) - spiller->position;
            /* One that needs no save costs half as much. */
            distance *= 1 + (spiller->states[value].home || is_remade(spiller, value));
            victim = distance > furthest ? i : victim;
            furthest = MAX(distance, furthest);
        }
        if (!furthest)
            return;
        evict(spiller, scope, victim);
    }
}

static void admit(struct spiller *spiller, struct scope *scope, uint32_t value, uint32_t name)
{
    if (!is_member(&spiller->uses, value))
        return;
    spiller->states[value].name = name;
    array_push(spiller->function->arena, &scope->residents, value);
}

static void reload(struct spiller *spiller, struct scope *scope, uint32_t value)
{
    struct function *function = spiller->function;
    struct state *state = &spiller->states[value];
    uint32_t name = new_value_like(function, value);
    if (is_remade(spiller, value)) {
        array_push(function->arena, &scope->out,
                   copy_operation(function, spiller->uses.values[value].definer));
        array_last(&scope->out)->results[0] = name;
    } else {
        state->home = state->home ? state->home : new_home(spiller);
        transfer(spiller, &scope->out, name, state->home, false);
        if (scope->loop->summary)
            scope->loop->summary->spills = true;
    }
    admit(spiller, scope, value, name);
}

static void read_value(struct spiller *spiller, struct scope *scope, uint32_t *value)
{
    if (!is_member(&spiller->uses, *value))
        return;
    if (!spiller->states[*value].name) {
        make_room(spiller, scope, 1, spiller->position);
        reload(spiller, scope, *value);
    }
    *value = spiller->states[*value].name;
}

static void read_inputs(struct spiller *spiller, struct scope *scope, struct operation *operation)
{
    for (unsigned i = 0; operation && i < operation->input_count; i++)
        read_value(spiller, scope, &operation->inputs[i]);
}

struct candidate {
    uint32_t value;
    double saving; /* of reloads in the loop; or below 0, by how late it is read after the loop */
};

static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    int order = COMPARE(right->saving, left->saving);
    return order ? order : COMPARE(left->value, right->value);
}

/* Chooses the values from outside the loop that keep a register through it. */
static value_list choose_pinned(struct spiller *spiller, const struct scope *scope,
                                const struct loop *loop, struct extent extent)
{
    struct arena *arena = spiller->function->arena;
    ARRAY(struct candidate) candidates = {0};
    int read_inside = 0;
    array_each(value, &spiller->uses.members) {
        const struct value_uses *uses = &spiller->uses.values[*value];
        const struct state *state = &spiller->states[*value];
        if (uses->made_at > extent.entry)
            break;
        if (state->is_pinned || uses->needed_until <= extent.entry)
            continue;
        size_t first = first_use_from(uses, extent.entry + 1), end = first;
        double saving = 0;
        for (; end < uses->uses.count && uses->uses.items[end].position <= extent.tail; end++)
            saving += uses->uses.items[end].frequency;
        uint32_t later = next_use(spiller, scope, *value, extent.tail + 1);
        read_inside += end > first;
        if (end > first ? state->name || loop->kind != LOOP_IF : state->name && later != NEVER)
            array_push(arena, &candidates,
                       (struct candidate){*value, end > first ? saving : -(double)later});
    }
    array_sort(&candidates, compare_candidates);
    int room = scope->room - (int)pressure_within(&spiller->uses, extent);
    int candidates_inside = 0;
    array_each(candidate, &candidates)
        candidates_inside += candidate->saving >= 0;
    if (read_inside > room || read_inside > candidates_inside)
        room -= 1 + scope->room / REGISTERS_FOR_A_RELOAD; /* for the reloads of the others */
    value_list pinned = {0};
    for (size_t i = 0; i < candidates.count && (int)i < room; i++)
        array_push(arena, &pinned, candidates.items[i].value);
    return pinned;
}

static void spill_loop(struct spiller *spiller, struct scope *outer, struct loop *loop);

static void spill_body(struct spiller *spiller, struct scope *scope)
{
    array_each(step, &scope->loop->body) {
        struct operation *operation = *step;
        spiller->position++;
        if (operation->loop)
            spill_loop(spiller, scope, operation->loop);
        read_inputs(spiller, scope, operation);
        int wanted = 0;
        for (unsigned i = 0; i < operation->result_count; i++)
            wanted += is_member(&spiller->uses, operation->results[i]);
        make_room(spiller, scope, wanted, spiller->position + 1);
        for (unsigned i = 0; i < operation->result_count; i++)
            admit(spiller, scope, operation->results[i], operation->results[i]);
        array_push(spiller->function->arena, &scope->out, operation);
    }
    spiller->position++;
}

/* Leaves in registers only the pinned values, and those that the loop's entry reads. */
static void enter_loop(struct spiller *spiller, struct scope *outer, struct loop *loop,
                       value_list pinned)
{
    array_each(value, &pinned)
        spiller->states[*value].is_pinned = true;
    for (size_t i = outer->residents.count; i-- > 0;) {
        uint32_t value = outer->residents.items[i];
        if (!spiller->states[value].is_pinned &&
            next_use(spiller, outer, value, spiller->position) != spiller->position)
            evict(spiller, outer, i);
    }
    int room = outer->room;
    outer->room = INT32_MAX;
    array_each(value, &pinned)
        read_value(spiller, outer, &(uint32_t){*value});
    array_each(variable, &loop->variables)
        read_value(spiller, outer, &variable->initial);
    read_inputs(spiller, outer, loop->skip);
    read_inputs(spiller, outer, loop->enter);
    outer->room = room;
    array_each(value, &outer->residents)
        if (!spiller->states[*value].is_pinned)
            spiller->states[*value].name = NO_VALUE;
    outer->residents = pinned;
}

static void spill_loop(struct spiller *spiller, struct scope *outer, struct loop *loop)
{
    struct extent extent = spiller->uses.extents.items[spiller->loop_count++];
    value_list pinned = choose_pinned(spiller, outer, loop, extent);
    enter_loop(spiller, outer, loop, pinned);

    struct scope scope = {loop, extent.tail, outer->room - (int)pinned.count};
    spiller->position++;
    array_each(variable, &loop->variables)
        admit(spiller, &scope, variable->start, variable->start);
    spill_body(spiller, &scope);
    array_each(variable, &loop->variables)
        read_value(spiller, &scope, &variable->next);
    read_inputs(spiller, &scope, loop->repeat);
    loop->body = scope.out;

    spiller->position++;
    array_each(value, &scope.residents)
        spiller->states[*value].name = NO_VALUE;
    array_each(value, &pinned)
        spiller->states[*value].is_pinned = false;
    array_each(variable, &loop->variables)
        admit(spiller, outer, variable->result, variable->result);
}

static void save(struct spiller *spiller, struct operations *out, uint32_t value)
{
    if (value < spiller->state_count && spiller->states[value].home)
        transfer(spiller, out, value, spiller->states[value].home, true);
}

static void add_saves(struct spiller *spiller, struct loop *loop, struct operations out)
{
    array_each(variable, &loop->variables)
        save(spiller, &out, variable->start);
    array_each(step, &loop->body) {
        array_push(spiller->function->arena, &out, *step);
        for (unsigned i = 0; i < (*step)->result_count; i++)
            save(spiller, &out, (*step)->results[i]);
        if (!(*step)->loop)
            continue;
        add_saves(spiller, (*step)->loop, (struct operations){0});
        array_each(variable, &(*step)->loop->variables)
            save(spiller, &out, variable->result);
    }
    loop->body = out;
}

bool spill_file(struct function *function, unsigned file)
{
    struct spiller spiller = {function, find_uses(function, file)};
    if (pressure_within(&spiller.uses, spiller.uses.extents.items[0]) <= function->limits[file])
        return false;
    demote_variables(&spiller, &function->body, NULL, NULL);
    prune_function(function);

    spiller = (struct spiller){function,
                               find_uses(function, file),
                               arena_array(function->arena, struct state, function->values.count),
                               function->values.count,
                               .position = 1,
                               .loop_count = 1};
    struct scope scope = {&function->body, spiller.uses.extents.items[0].tail,
                          function->limits[file]};
    array_each(binding, &function->arguments)
        admit(&spiller, &scope, binding->value, binding->value);
    spill_body(&spiller, &scope);
    array_each(binding, &function->returned)
        read_value(&spiller, &scope, &binding->value);
    function->body.body = scope.out;

    struct operations first = {0};
    array_each(binding, &function->arguments)
        save(&spiller, &first, binding->value);
    add_saves(&spiller, &function->body, first);
    return true;
}

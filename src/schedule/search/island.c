/* A steady-state genetic search over lists of tasks.
 *
 * A child is one parent's list with a stretch of it put in the other's order, and a few tasks
 * shifted. It is scheduled forwards or backwards, then justified by passes in turn each way. It
 * replaces a member that is near it, or else the worst, so that no one schedule takes over.
 */
#include "schedule/search/island.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHIFTS = 20,
    TASKS_PER_SHIFT = 5,
    WORK_PER_SHIFT = 60,
    WORK_PER_CROSSED_TASK = 4,
    COMPARED_TASKS_PER_WORK = 2,
};
/* A child whose first pass is this many times the worst member is seldom saved by justifying. */
#define HOPELESS_RATIO 1.04

static uint32_t task_count(const struct island *island)
{
    return island->lister.problem->graph->task_count;
}

static void copy_schedule(struct island *island, struct schedule *to)
{
    const struct pass *pass = &island->lister.pass;
    if (!to->start)
        to->start = arena_array(island->arena, int64_t, task_count(island));
    memcpy(to->start, pass->start, task_count(island) * sizeof *to->start);
    to->length = pass->length;
}

static void store(struct island *island, struct member *member)
{
    const struct pass *pass = &island->lister.pass;
    copy_schedule(island, &member->schedule);
    for (int turn = 0; turn < 2; turn++) {
        lister_turn(&island->lister);
        uint32_t **list = &member->lists[pass->backward];
        *list = *list ? *list : arena_array(island->arena, uint32_t, task_count(island));
        memcpy(*list, pass->list, task_count(island) * sizeof **list);
    }
    island->worst_length = 0;
    for (size_t i = 0; i < island->count; i++)
        if (island->members[i].schedule.length > island->worst_length)
            island->worst_length = island->members[i].schedule.length;
}

static bool is_near(struct island *island, const struct member *member)
{
    const int64_t *start = island->lister.pass.start, *other = member->schedule.start;
    int64_t room = island->least_distance;
    uint32_t task = 0, count = task_count(island);
    for (; task < count && room >= 0; task++)
        room -= llabs(start[task] - other[task]);
    island->lister.work += task / COMPARED_TASKS_PER_WORK;
    return room >= 0;
}

/* The member that the schedule in hand should replace, or NULL where a better one is near it. */
static struct member *find_rival(struct island *island, struct random *random)
{
    struct member *near = NULL;
    for (size_t i = 0; i < island->count; i++) {
        struct member *member = &island->members[i];
        if (!is_near(island, member))
            continue;
        if (member->schedule.length < island->lister.pass.length)
            return NULL;
        if (!near || member->schedule.length > near->schedule.length)
            near = member;
    }
    size_t worst = random_below(random, (uint32_t)island->count);
    while (island->members[worst].schedule.length < island->worst_length)
        worst = worst + 1 < island->count ? worst + 1 : 0;
    return near ? near : &island->members[worst];
}

/* Takes the forward schedule in hand. A tie with its rival wins, so that plateaus are crossed. */
static void admit(struct island *island, struct random *random)
{
    struct member *place = NULL;
    if (island->count < island->capacity)
        place = &island->members[island->count++];
    else if (island->lister.pass.length <= island->worst_length)
        place = find_rival(island, random);
    if (place)
        store(island, place);
}

static void run_pass(struct island *island)
{
    const struct pass *pass = &island->lister.pass;
    lister_schedule(&island->lister);
    if (!pass->backward && pass->length < island->best.length)
        copy_schedule(island, &island->best);
}

/* Ends on a forward pass, so that no task starts later than it need. */
static void justify_and_admit(struct island *island, struct random *random)
{
    do {
        lister_turn(&island->lister);
        run_pass(island);
    } while (island->lister.pass.backward);
    admit(island, random);
}

static const uint32_t *pick_list(const struct island *island, struct random *random, bool backward)
{
    return island->members[random_below(random, (uint32_t)island->count)].lists[backward];
}

/* Both parents' lists are topological, and so is the child's. */
static void cross(struct island *island, struct random *random)
{
    struct pass *pass = &island->lister.pass;
    pass->backward = random_below(random, 2);
    const uint32_t *father = pick_list(island, random, pass->backward);
    const uint32_t *mother = pick_list(island, random, pass->backward);
    uint32_t count = task_count(island), size = count / 4 + random_below(random, count / 2 + 1);
    uint32_t at = random_below(random, count - size + 1), end = at + size;
    memcpy(pass->list, father, count * sizeof *father);
    for (uint32_t i = at; i < end; i++)
        island->marks[father[i]] = true;
    for (; at < end; mother++) {
        pass->list[at] = *mother;
        at += island->marks[*mother];
        island->marks[*mother] = false;
    }
    island->lister.work += (int64_t)count * WORK_PER_CROSSED_TASK;
}

/* How many places a task can move along the list before it meets a neighbour in the graph. */
static uint32_t room_to_shift(struct island *island, int64_t at, int direction)
{
    const struct pass *pass = &island->lister.pass;
    const struct graph_adjacency *neighbours =
        (direction > 0 ? pass_after : pass_before)(island->lister.problem->graph, pass->backward);
    uint32_t task = pass->list[at], room = 0;
    graph_each_edge(edge, neighbours, task)
        island->marks[edge->task] = true;
    for (at += direction; at >= 0 && at < task_count(island) && !island->marks[pass->list[at]];
         at += direction)
        room++;
    graph_each_edge(edge, neighbours, task)
        island->marks[edge->task] = false;
    return room;
}

static void shift(struct island *island, struct random *random)
{
    uint32_t *list = island->lister.pass.list;
    int64_t at = random_below(random, task_count(island));
    int direction = random_below(random, 2) ? 1 : -1;
    uint32_t task = list[at], room = room_to_shift(island, at, direction);
    for (uint32_t moves = room ? 1 + random_below(random, room) : 0; moves > 0;
         moves--, at += direction)
        list[at] = list[at + direction];
    list[at] = task;
    island->lister.work += WORK_PER_SHIFT + room;
}

void island_breed(struct island *island, struct random *random)
{
    bool is_full = island->count == island->capacity;
    if (is_full) {
        cross(island, random);
        uint32_t most = 2 + task_count(island) / TASKS_PER_SHIFT;
        most = most < MOST_SHIFTS ? most : MOST_SHIFTS;
        for (uint32_t left = random_below(random, most + 1); left > 0; left--)
            shift(island, random);
    } else {
        lister_list_by_tail(&island->lister, random);
    }
    run_pass(island);
    double hopeless = (double)island->worst_length * HOPELESS_RATIO + 1;
    if (!is_full || (double)island->lister.pass.length <= hopeless)
        justify_and_admit(island, random);
}

static void take_in_hand(struct island *island, const struct schedule *schedule,
                         const uint32_t *topological_list)
{
    struct pass *pass = &island->lister.pass;
    memcpy(pass->list, topological_list, task_count(island) * sizeof *pass->list);
    memcpy(pass->start, schedule->start, task_count(island) * sizeof *pass->start);
    pass->length = schedule->length;
    pass->backward = false;
}

void island_receive(struct island *island, const struct member *migrant, struct random *random)
{
    take_in_hand(island, &migrant->schedule, migrant->lists[false]);
    admit(island, random);
}

struct island *island_create(const struct problem *problem, size_t capacity,
                             const struct schedule *seed, struct random *random)
{
    struct arena *arena = arena_create();
    struct island *island = arena_new(arena, struct island);
    *island = (struct island){arena, .members = arena_array(arena, struct member, capacity),
                              .capacity = capacity,
                              .marks = arena_array(arena, bool, problem->graph->task_count)};
    lister_init(&island->lister, arena, problem);
    take_in_hand(island, seed, problem->graph->order);
    copy_schedule(island, &island->best);
    justify_and_admit(island, random);
    return island;
}

void island_destroy(struct island *island)
{
    if (island)
        arena_destroy(island->arena);
}

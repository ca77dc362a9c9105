/* Writes the guard, the loops and the index of a line, and the size of its array. */
#include "sync/repair/guards.h"

#include "sync/language/phrases.h"
#include "sync/repair/formulas.h"

#include <isl/val.h>

enum { MOST_EXCESS = 3 /* of a size, over a loop's bound */ };

const char *sync_write_at(struct writer *writer, const struct variable *scope, formula expression)
{
    writer->needs_hidden_variable |= !sync_is_visible(scope, expression);
    return sync_phrase(writer->model->solver->arena, expression);
}

/* Takes the set. */
static void add_guard(struct writer *writer, const struct spot *spot, isl_set *care, isl_set *set,
                      struct text *blocks)
{
    if (isl_set_is_subset(care, set) == isl_bool_false)
        text_format(
            blocks, "if %s\n",
            sync_write_at(writer, spot->statement->scope, sync_express_set(spot, care, set)));
    isl_set_free(set);
}

static struct spot spot_at(const struct model *model, const struct statement *statement)
{
    struct spot spot = {model, model->solver->arena, statement};
    array_reserve(spot.arena, &spot.variables, sync_loop_depth(statement) + 1);
    spot.variables.count = sync_loop_depth(statement);
    for (const struct statement *outer = statement->parent; outer; outer = outer->parent)
        if (outer->kind == STATEMENT_FOR)
            spot.variables.items[sync_loop_depth(outer)] = outer->variable;
    return spot;
}

struct writer sync_writer_create(const struct model *model)
{
    struct writer writer = {model, {model->solver->arena}};
    array_each(statement, &model->program->statements)
        if ((*statement)->variable)
            map_put_name(&writer.names, (*statement)->variable->name, 0);
    return writer;
}

const char *sync_fresh_name(const struct map *taken, const char *wish)
{
    const char *name = wish;
    for (int number = 2; map_get_name(taken, name) != MAP_ABSENT; number++)
        name = arena_format(taken->arena, "%s_%d", wish, number);
    return name;
}

static formula add_loop_variable(const struct writer *writer, struct spot *spot)
{
    size_t count = spot->variables.count, added = count - sync_loop_depth(spot->statement);
    struct statement *loop = arena_new(spot->arena, struct statement);
    struct variable *variable = arena_new(spot->arena, struct variable);
    const char *wish = added ? arena_format(spot->arena, "each%zu", added + 1) : "each";
    *loop = (struct statement){
        STATEMENT_FOR,
        .parent = count ? (struct statement *)spot->variables.items[count - 1]->definition : NULL};
    *variable = (struct variable){sync_fresh_name(&writer->names, wish), .definition = loop};
    array_push(spot->arena, &spot->variables, variable);
    return sync_use_of(spot->arena, variable);
}

/* Opens a loop over the first coordinate, which becomes a dimension of the result's domain. */
static isl_map *add_loop(struct writer *writer, struct spot *spot, isl_map *slots, isl_set *care,
                         struct text *blocks)
{
    struct solver *solver = spot->model->solver;
    isl_map *low = isl_map_from_pw_aff(isl_map_dim_min(isl_map_copy(slots), 0));
    isl_map *high = isl_map_from_pw_aff(isl_pw_aff_add_constant_val(
        isl_map_dim_max(isl_map_copy(slots), 0), isl_val_one(solver->isl)));
    isl_map *trips =
        isl_map_intersect(sync_at_least(isl_map_copy(low)), sync_below(isl_map_copy(high)));
    const char *first =
        sync_write_at(writer, spot->statement->scope, sync_express_value(spot, care, low));
    const char *end =
        sync_write_at(writer, spot->statement->scope, sync_express_value(spot, care, high));
    int place = (int)spot->variables.count;
    text_format(blocks, "for %s in %s..%s\n", add_loop_variable(writer, spot)->variable->name,
                first, end);
    slots = isl_map_move_dims(slots, isl_dim_in, place, isl_dim_out, 0, 1);
    care = sync_own_set(
        solver, isl_map_domain(isl_map_move_dims(trips, isl_dim_in, place, isl_dim_out, 0, 1)));
    add_guard(writer, spot, care, isl_map_domain(isl_map_copy(slots)), blocks);
    return slots;
}

struct port sync_write_port(struct writer *writer, isl_map *slots, const extent_list *extents)
{
    const struct model *model = writer->model;
    const struct statement *statement = sync_statement_at(model, slots, isl_dim_in);
    struct spot spot = spot_at(model, statement);
    struct text blocks = {spot.arena};
    formula index = NULL;
    slots = isl_map_copy(slots);
    add_guard(writer, &spot, model->statements[statement->number].domain,
              isl_map_domain(isl_map_copy(slots)), &blocks);
    for (size_t at = 0; at < extents->count; at++) {
        isl_set *care = sync_own_set(model->solver, isl_map_domain(isl_map_copy(slots)));
        isl_map *first =
            isl_map_project_out(isl_map_copy(slots), isl_dim_out, 1, extents->count - at - 1);
        formula coordinate;
        if (isl_map_is_single_valued(first) != isl_bool_false) {
            coordinate = sync_express_value(&spot, care, isl_map_copy(first));
            slots = isl_map_project_out(slots, isl_dim_out, 0, 1);
        } else {
            slots = add_loop(writer, &spot, slots, care, &blocks);
            coordinate = sync_use_of(spot.arena, array_last(&spot.variables));
        }
        isl_map_free(first);
        index = index ? sync_operation(spot.arena, EXPRESSION_ADD,
                                       sync_operation(spot.arena, EXPRESSION_MULTIPLY,
                                                      extents->items[at], index),
                                       coordinate)
                      : coordinate;
    }
    isl_map_free(slots);
    return (struct port){statement, text_string(&blocks),
                         index ? sync_write_at(writer, statement->scope, index) : NULL};
}

static isl_set *part_at(const struct model *model, const struct statement *statement,
                        struct relation set)
{
    isl_space *space =
        isl_space_map_from_set(isl_set_get_space(model->statements[statement->number].domain));
    return isl_map_domain(isl_union_map_extract_map(set.map, space));
}

const char *sync_write_guard(struct writer *writer, const struct statement *statement,
                             struct relation instances, struct relation care)
{
    const struct model *model = writer->model;
    struct spot spot = spot_at(model, statement);
    struct text blocks = {spot.arena};
    add_guard(writer, &spot, sync_own_set(model->solver, part_at(model, statement, care)),
              part_at(model, statement, instances), &blocks);
    return text_string(&blocks);
}

/* ---- Sizes */

struct extent {
    isl_set *settings;
    isl_map *counts; /* from [] to 0, and to one more than each value */
    isl_map *size;
    formula expression;
};

static bool is_at_most(isl_map *one, isl_map *other)
{
    isl_map *above = isl_map_lex_gt_map(isl_map_copy(one), isl_map_copy(other));
    bool is_never_above = isl_map_is_empty(above) == isl_bool_true;
    isl_map_free(above);
    return is_never_above;
}

/* Takes a candidate that is large enough, and smaller than the best so far. */
static void consider_size(const struct model *model, struct extent *extent, formula candidate)
{
    struct translator translator = model->translator;
    translator.is_closed = true;
    isl_pw_aff *value = sync_translate(&translator, extent->settings, candidate);
    isl_map *size = value ? isl_map_from_pw_aff(value) : NULL;
    if (size &&
        (!extent->size || (is_at_most(size, extent->size) && !is_at_most(extent->size, size))) &&
        is_at_most(extent->counts, size)) {
        isl_map_free(extent->size);
        extent->size = isl_map_copy(size);
        extent->expression = candidate;
    }
    isl_map_free(size);
}

/* Prefers a number, a parameter, or a little over a loop's bound, to the exact maximum. */
const struct expression *sync_write_extent(struct writer *writer, struct relation function)
{
    const struct model *model = writer->model;
    struct solver *solver = model->solver;
    struct relation counts = compose(inverse(sync_constant(function, 0)), function);
    counts = compose3(sync_relation(solver, "{ [] -> [0] }"), counts,
                      sync_relation(solver, "{ [v] -> [v + 1] }"));
    counts =
        sync_in_settings(either(counts, sync_relation(solver, "{ [] -> [0] }")), model->settings);
    struct extent extent = {
        sync_own_set(solver, isl_set_from_params(isl_set_copy(model->settings))),
        isl_map_from_union_map(isl_union_map_copy(counts.map))};
    int64_t least, most;
    bool is_bounded = sync_bounds(function, &least, &most);
    if (is_bounded) {
        extent.expression = sync_number(solver->arena, most + 1);
        extent.size = sync_constant_map(extent.settings, most + 1);
    }
    for (size_t i = 0; i < model->program->parameters.count; i++)
        if (is_bounded ? model->translator.is_split[i] : model->translator.grows[i])
            consider_size(model, &extent,
                          sync_use_of(solver->arena, model->program->parameters.items[i].variable));
    for (int excess = 0; !is_bounded && excess <= MOST_EXCESS && !(excess && extent.size);
         excess++) {
        array_each(statement, &model->program->statements) {
            const struct range *range = (*statement)->range;
            formula end =
                range && range->high ? sync_without_lets(solver->arena, range->high) : NULL;
            if (end && !sync_has_loop_variable(end))
                consider_size(model, &extent,
                              sync_operation(solver->arena, EXPRESSION_ADD, end,
                                             sync_number(solver->arena, excess)));
        }
    }
    if (!extent.expression)
        extent.expression =
            sync_express_value(&(struct spot){model, solver->arena}, extent.settings,
                               isl_map_lexmax(isl_map_copy(extent.counts)));
    isl_map_free(extent.size);
    isl_map_free(extent.counts);
    return extent.expression;
}

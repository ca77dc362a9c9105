/* `--vary`: runs each engine at other speeds, to show where a fault appears and where it hides. */
#include "sync/report/describe.h"
#include "sync/report/views.h"

/* A factor on every duration, so that an engine can also be made faster. */
enum { USUAL_SLOWNESS = 16 };

static void sweep_cell(struct views *views, const struct decision *decision,
                       const int64_t *slowness)
{
    struct arena *arena = arena_create();
    struct machine *machine =
        sync_machine_create(arena, decision->trace, WATCH_RACES | WATCH_VERSIONS);
    int64_t total =
        sync_run(machine, &(struct run_plan){PACE_TIMED, slowness}, (struct observer){0});
    if (machine->found)
        verdict_cell_text(views->sweep, "%s", sync_faults_text(arena, machine->found));
    else if (decision->faults)
        verdict_cell_text(views->sweep, "hidden");
    else
        verdict_cell_text(views->sweep, "%s",
                          units_format_in(arena, (double)total / USUAL_SLOWNESS, NULL));
    arena_destroy(arena);
}

void sync_sweep_speeds(struct report *report, struct views *views, const struct decision *decision)
{
    static const int64_t factors[] = {256, 64, 32, USUAL_SLOWNESS, 8, 4, 1};
    static const struct column columns[] = {{"case", "setting: engine"},
                                            {"1/16", "1/16"},
                                            {"1/4", "1/4"},
                                            {"1/2", "1/2"},
                                            {"1", "1"},
                                            {"2", "2"},
                                            {"4", "4"},
                                            {"16", "16"},
                                            {0}};
    const struct trace *trace = decision->trace;
    const char *setting = array_last(&report->outcomes).name;
    if (!views->sweep)
        views->sweep =
            verdict_table(report->verdict, "speeds",
                          "One engine at a multiple of its speed: the fault, or the time if safe",
                          FIRST_SCREEN, columns);
    int64_t *slowness = arena_array(decision->arena, int64_t, trace->engines.count);
    for (size_t engine = 0; engine < trace->engines.count; engine++)
        slowness[engine] = USUAL_SLOWNESS;
    for (size_t engine = 0; engine < trace->engines.count; engine++) {
        if (!trace->engines.items[engine].commands.count || control_cancelled(decision->control))
            continue;
        verdict_cell_text(views->sweep, "%s%s%s", setting, *setting ? ": " : "",
                          trace->engines.items[engine].name);
        for (size_t i = 0; i < COUNT_OF(factors); i++) {
            slowness[engine] = factors[i];
            sweep_cell(views, decision, slowness);
        }
        slowness[engine] = USUAL_SLOWNESS;
    }
}

/* Puts the count, the comparison with clang and the test into words and keys. */
#include "compile/hexagon/report.h"

#include "compile/code/report.h"
#include "compile/front/kernel.h"
#include "verdict/verdict.h"

#include <inttypes.h>
#include <math.h>

static const struct column COMPARISON_COLUMNS[] = {
    {"compiler", "compiler"},     {"packets", "packets"}, {"stalls", "estimated stalls"},
    {"code_bytes", "code bytes"}, {"flags", "flags"},     {NULL},
};

static const char *report_count(makespan_verdict *verdict, const struct assembly_check *check)
{
    struct arena *arena = verdict_arena(verdict);
    const struct packet_count *count = &check->count;
    verdict_figure(verdict,
                   (struct figure){"cycles", "packets and estimated stalls",
                                   count->packets + count->stalls, "cycles", FIGURE_PREDICTION});
    verdict_figure(verdict,
                   (struct figure){"packets", "packets", count->packets, "packets", FIGURE_RESULT});
    verdict_set_integer(verdict, "stalls", count->stalls);
    verdict_set_text(verdict, "call", check->drawn.typical);
    verdict_assume(verdict, "Packets are counted under QEMU, and stalls are estimated. Neither is "
                            "a time measured on a device.");
    return arena_format(arena, "%s packet%s and %s estimated stall%s for %s",
                        text_count(arena, count->packets), text_plural(count->packets),
                        text_count(arena, count->stalls), text_plural(count->stalls),
                        check->drawn.typical);
}

static void add_count(struct verdict_table *table, const char *compiler,
                      const struct packet_count *count, const char *flags)
{
    verdict_cell_text(table, "%s", compiler);
    verdict_cell_number(table, count ? count->packets : NAN);
    verdict_cell_number(table, count ? count->stalls : NAN);
    verdict_cell_number(table, count ? count->code_bytes : NAN);
    verdict_cell_text(table, "%s", flags);
}

static const char *report_comparison(makespan_verdict *verdict, const struct assembly_check *check)
{
    struct arena *arena = verdict_arena(verdict);
    const struct baseline *best = check->baselines.items;
    const char *clang = arena_format(arena, "clang %s", check->clang_version);
    if (best->failure) {
        verdict_note(verdict, "Not compared with %s: %s", clang, best->failure);
        return "";
    }
    struct verdict_table *table =
        verdict_table(verdict, "comparison", "The same call, beside clang at its best flags",
                      FIRST_SCREEN, COMPARISON_COLUMNS);
    add_count(table, "Makespan", &check->count, "");
    add_count(table, clang, &best->count, best->flags);
    table = verdict_table(verdict, "flags", "Each set of flags", DETAIL, COMPARISON_COLUMNS);
    array_each(baseline, &check->baselines)
        add_count(table, clang, baseline->failure ? NULL : &baseline->count, baseline->flags);

    double ratio = (double)(best->count.packets + best->count.stalls) /
                   (double)(check->count.packets + check->count.stalls);
    verdict_set_integer(verdict, "clang.packets", best->count.packets);
    verdict_set_integer(verdict, "clang.stalls", best->count.stalls);
    verdict_set_integer(verdict, "clang.code_bytes", best->count.code_bytes);
    verdict_set_text(verdict, "clang.flags", best->flags);
    verdict_set_text(verdict, "clang.version", check->clang_version);
    verdict_set_number(verdict, "clang.ratio", ratio);
    return arena_format(arena, "; clang takes %.*f times as many", ratio < 2 ? 2 : 1, ratio);
}

static const char *report_test(makespan_verdict *verdict, const struct assembly_check *check)
{
    struct arena *arena = verdict_arena(verdict);
    const makespan_error *obstacle = &check->obstacle;
    verdict_set_text(verdict, "proof", check->calls ? "tested" : "untested");
    verdict_set_integer(verdict, "inputs_checked", check->calls);
    verdict_set_integer(verdict, "host_inputs_checked", check->host_calls);
    if (!check->calls) {
        struct place place = {*obstacle->file ? obstacle->file : NULL, obstacle->line,
                              obstacle->column};
        struct value *finding = verdict_finding(verdict, SEVERITY_WARNING, "untested", place, NULL,
                                                "%s", obstacle->message);
        verdict_finding_note(finding, NOWHERE, NULL, "%s", obstacle->hint);
        verdict_set_status(verdict, MAKESPAN_UNDECIDED);
        return "It assembles, but is NOT tested.";
    }
    verdict_set_text(verdict, "proof_obstacle", "the proof does not know Hexagon's instructions");
    struct text tried = {arena};
    if (check->drawn.has_counts)
        text_format(&tried, " with counts from %s to %s,",
                    text_count(arena, (int64_t)check->drawn.least_count),
                    text_count(arena, (int64_t)check->drawn.most_count));
    if (check->overlapping_calls)
        text_format(&tried, " with overlapping pointers in %zu calls,", check->overlapping_calls);
    verdict_note(verdict, "Tested under QEMU%s %swith unmapped pages beside the arrays.",
                 text_string(&tried), tried.length ? "and " : "");
    if (check->host_calls < check->calls) {
        verdict_set_text(verdict, "host_difference", check->host_difference);
        verdict_note(
            verdict,
            "On %zu of the calls the reference is clang's code for Hexagon. This computer, "
            "with its wider `long` and pointers, does not run the C as Hexagon does.",
            check->calls - check->host_calls);
    }
    if (obstacle->status)
        verdict_note(verdict, "Packets were not counted: %s. %s", obstacle->message,
                     obstacle->hint);
    return arena_format(arena, "Matches the C on %zu call%s: tested, not proved.", check->calls,
                        text_plural((int64_t)check->calls));
}

static void report_options(makespan_verdict *verdict, const makespan_hexagon_options *options)
{
    verdict_option(verdict, "machine", "hexagon");
    kernel_report_options(verdict, &options->kernel);
    verdict_option(verdict, "seed", "%" PRIu64, options->seed);
    if (options->call && *options->call)
        verdict_option(verdict, "call", "%s",
                       text_join(verdict_arena(verdict), options->call, " "));
    if (options->naive)
        verdict_option(verdict, "naive", "yes");
}

makespan_verdict *hexagon_report(const char *path, const makespan_hexagon_options *options,
                                 const struct generated *generated,
                                 const struct assembly_check *check)
{
    makespan_verdict *verdict = verdict_create("compile", path);
    const struct assembly *assembly = &generated->assembly;
    bool is_counted = check->count.packets;
    const char *speed = is_counted ? report_count(verdict, check) : NULL;
    int64_t code_bytes = is_counted ? check->count.code_bytes : assembly->code_bytes;
    const char *size = text_count(verdict_arena(verdict), code_bytes);
    verdict_figure(verdict, (struct figure){"code_bytes", "code", code_bytes, "iB"});
    verdict_set_integer(verdict, "frame_bytes", assembly->frame_bytes);
    const char *gain = check->baselines.count ? report_comparison(verdict, check) : "";
    const char *test = report_test(verdict, check);
    if (speed)
        verdict_headline(verdict, "%s, in %s bytes of code%s. %s", speed, size, gain, test);
    else
        verdict_headline(verdict, "%s bytes of code. %s", size, test);

    array_each(remark, &generated->planned.remarks) {
        bool is_in_source = remark->place.file && text_equal(remark->place.file, path);
        verdict_finding(verdict, SEVERITY_ADVICE, "remark", remark->place,
                        is_in_source ? check->source.source : NULL, "%s", remark->text);
    }
    report_loops(verdict, assembly, path);
    draw_steady_states(verdict, assembly, path);
    report_options(verdict, options);
    if (generated->planned.dump)
        verdict_set_text(verdict, "dump", generated->planned.dump);
    if (check->folder)
        verdict_note(verdict, "The test's files are in %s.", check->folder);
    return verdict;
}

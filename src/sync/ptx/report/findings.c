/* Places a finding, with an excerpt where the source can be found. */
#include "sync/ptx/report/findings.h"

#include "base/file.h"
#include "base/random.h"

#include <sys/stat.h>

enum { MOST_SOURCE_MEBIBYTES = 8, MOST_FINDINGS = 200 };

struct ptx_report ptx_report_start(struct arena *arena, makespan_verdict *verdict,
                                   const struct ptx_kernel *kernel, const char *text)
{
    struct ptx_report report = {arena,
                                verdict,
                                kernel,
                                .source_numbers = {arena},
                                .reported = {arena},
                                .explained = {arena}};
    if (kernel && !kernel->has_source_lines) {
        map_put_name(&report.source_numbers, kernel->path, 0);
        array_push(arena, &report.sources, text);
    }
    return report;
}

const char *ptx_outcome_name(enum ptx_outcome outcome)
{
    return outcome == OUTCOME_UNSAFE      ? "unsafe"
           : outcome == OUTCOME_UNDECIDED ? "undecided"
                                          : "safe";
}

const char *ptx_conclude(const struct ptx_report *report, size_t *settings)
{
    size_t failing = report->settings[OUTCOME_UNSAFE],
           undecided = report->settings[OUTCOME_UNDECIDED];
    *settings = failing ? failing : undecided ? undecided : report->setting_count;
    verdict_set_status(report->verdict, failing     ? MAKESPAN_FAULT
                                        : undecided ? MAKESPAN_UNDECIDED
                                                    : MAKESPAN_OK);
    if (report->uses_wgmma)
        verdict_assume(report->verdict, "A wait for a wgmma completes it for the whole warpgroup, "
                                        "which the ISA does not promise.");
    return failing ? "Unsafe" : undecided ? "Undecided" : "Safe for all timings";
}

static bool is_regular(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

static const char *source_of(struct ptx_report *report, const char *file)
{
    if (map_get_name(&report->source_numbers, file) == MAP_ABSENT) {
        const char *path =
            is_regular(file) ? file : file_beside(report->arena, report->kernel->path, file);
        makespan_error ignored = {0};
        map_put_name(&report->source_numbers, file, report->sources.count);
        array_push(report->arena, &report->sources,
                   is_regular(path) && !file_is_standard_input(path)
                       ? file_read_text(report->arena, path, MOST_SOURCE_MEBIBYTES * MEBIBYTE, NULL,
                                        &ignored)
                       : NULL);
    }
    return report->sources.items[map_get_name(&report->source_numbers, file)];
}

bool ptx_is_new_finding(struct ptx_report *report, enum ptx_outcome outcome, const char *family,
                        uint32_t instruction, uint32_t other_instruction)
{
    struct place place = ptx_statement_of(report->kernel, instruction)->place;
    uint64_t key = hash_mix(place.line) + hash_mix(ptx_line_of(report->kernel, other_instruction)) +
                   outcome + hash_mix((uintptr_t)place.file);
    while (*family)
        key = hash_combine(key, *family++);
    report->outcome = outcome > report->outcome ? outcome : report->outcome;
    return note_if_new(&report->reported, key) && ++report->counts[outcome] <= MOST_FINDINGS;
}

struct value *ptx_add_finding(struct ptx_report *report, enum ptx_outcome outcome, const char *kind,
                              uint32_t instruction, const char *message)
{
    const struct ptx_statement *statement = ptx_statement_of(report->kernel, instruction);
    struct value *finding = verdict_finding(
        report->verdict, outcome == OUTCOME_UNSAFE ? SEVERITY_ERROR : SEVERITY_WARNING,
        outcome == OUTCOME_UNDECIDED ? "undecided" : kind, statement->place,
        source_of(report, statement->place.file), "%s%s", message,
        report->setting ? arena_format(report->arena, " (%s)", report->setting) : "");
    if (statement->origin.file)
        verdict_finding_note(finding, statement->origin, NULL, "inlined from here");
    return finding;
}

void ptx_add_note(struct ptx_report *report, struct value *finding, uint32_t instruction,
                  const char *format, ...)
{
    struct place place =
        instruction == NONE ? NOWHERE : ptx_statement_of(report->kernel, instruction)->place;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(report->arena, format, arguments);
    va_end(arguments);
    verdict_finding_note(finding, place, place.file ? source_of(report, place.file) : NULL, "%s",
                         message);
}

/* The verdict as one page: its JSON, and the scripts in page/ that draw it. The user's text enters
 * the page only as JSON, and the scripts put it into the document only as text. */
#include "base/embedded.h"
#include "verdict/internal.h"

extern const struct embedded_file verdict_page_files[];

static void write_files(FILE *stream, const char *suffix)
{
    for (const struct embedded_file *file = verdict_page_files; file->name; file++)
        if (text_ends_with(file->name, suffix))
            fputs(file->text, stream);
}

void verdict_write_html(const makespan_verdict *verdict, FILE *stream)
{
    write_files(stream, ".html");
    fputs("<style>\n", stream);
    write_files(stream, ".css");
    fputs("</style>\n<script id=\"report\" type=\"application/json\">\n", stream);
    verdict_write_json(verdict, stream);
    fputs("</script>\n<script>\n", stream);
    write_files(stream, ".js");
    fputs("</script>\n", stream);
}

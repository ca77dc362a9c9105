"""Running a program that is given as Python lists."""

import json

from support import report


def written(path, value):
    """One item a line, so that item n is on line n + 1."""
    path.write_text("[" + ",\n".join(map(json.dumps, value)) + "]\n")
    return path


def run(folder, program, memory=(), *options, status=0):
    """Returns the report, with the final memory under "final" if it was written."""
    final = folder / "final.json"
    final.unlink(missing_ok=True)
    program, memory = written(folder / "program.json", program), written(folder / "in.json", memory)
    result = report("run", program, "--memory", memory, "-o", final, *options, status=status)
    return result | {"final": json.loads(final.read_text()) if final.exists() else None}


def constants(*values):
    """Bundles that put the values into scratch, from word 0."""
    return [{"load": [["const", word, value]]} for word, value in enumerate(values)]


def messages(result, kind):
    return [finding["message"] for finding in result["findings"] if finding["kind"] == kind]

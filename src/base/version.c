/* The release's number, which the build supplies. */
#include <makespan/base.h>

const char *makespan_version(void)
{
    return MAKESPAN_VERSION;
}

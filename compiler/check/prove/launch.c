/* Starts genc-prove. */
#include "check/prove/launch.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PROVER "genc-prove"

int prove_launch(const char *rule)
{
    char path[PATH_MAX + sizeof PROVER] = "";
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) > 0) {
        memcpy(strrchr(path, '/') + 1, PROVER, sizeof PROVER);
        fflush(stdout);
        execl(path, path, rule, (char *)NULL);
    }
    fprintf(stderr, "genc: cannot start %s: %s\n", *path ? path : PROVER, strerror(errno));
    return 2;
}

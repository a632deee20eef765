/* Draws the progress bar. It never wraps, or the next one could not overwrite it. */
#include "harness/pool/progress.h"

#include "harness/system/runtime.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, DEFAULT_COLUMNS = 80, DRAWS_PER_SECOND = 10 };

struct progress progress_start(const char *label)
{
    const char *terminal = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    return (struct progress){
        .label = label,
        .started = runtime_seconds(),
        .enabled = isatty(STDERR_FILENO),
        .colour = !(no_colour && *no_colour) && terminal && strcmp(terminal, "dumb") != 0,
    };
}

static int usable_columns(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return (size.ws_col ? size.ws_col : DEFAULT_COLUMNS) - 1;
}

void progress_draw(struct progress *progress)
{
    double now = runtime_seconds();
    if (!progress->enabled || (now - progress->drawn) * DRAWS_PER_SECOND < 1)
        return;
    double share = progress->work ? (double)progress->work_done / (double)progress->work : 0;
    char bar[BAR_WIDTH + 1] = "", left[32] = "", pipelines[64] = "", text[256];
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < share * BAR_WIDTH ? '#' : '.';
    if (share > 0) {
        long seconds = (long)((now - progress->started) * (1 - share) / share) + 1;
        snprintf(left, sizeof left, ", %ld:%02ld left", seconds / 60, seconds % 60);
    }
    if (progress->pipeline_count)
        snprintf(pipelines, sizeof pipelines, ", %" PRIu64 "/%" PRIu64 " pipelines",
                 progress->pipelines_done, progress->pipeline_count);
    snprintf(text, sizeof text, " %u/%u files%s%s  %s", progress->files_done, progress->file_count,
             pipelines, left, progress->label);
    int room = MAX(usable_columns() - BAR_WIDTH, 0);
    fprintf(stderr, "\r%s%.*s%s%-*.*s", progress->colour ? "\033[32m" : "", usable_columns(), bar,
            progress->colour ? "\033[0m" : "", room, room, text);
    progress->drawn = now;
    progress->visible = true;
}

void progress_hide(struct progress *progress)
{
    if (progress->visible)
        fprintf(stderr, "\r%*s\r", usable_columns(), "");
    progress->visible = false;
}

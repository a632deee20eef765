/* Cuts a corpus into tasks.
 *
 * An archive's programs fall into blocks, which go round the shards, starting with the shard that
 * the file belongs to. So each shard can tell its own from the number of programs alone, and a
 * small archive stays in one piece. A task never crosses the end of a block. */
#include "harness/pool/tasks.h"

#include "harness/corpus/suffix.h"

#include <stdlib.h>

enum {
    BLOCK_PROGRAMS = 64,
    TASKS_PER_WORKER = 4,       /* Of one archive, so that workers finish it together. */
    WORK_PER_TASK = 4096,       /* What an empty file costs, in bytes of source. */
    BYTES_PER_WORKER = 1 << 13, /* An archive smaller than this is not worth another. */
};

uint64_t task_work(const struct task *task)
{
    return task->bytes + WORK_PER_TASK;
}

uint32_t tasks_useful_workers(const struct task_file *files, uint32_t count)
{
    uint64_t workers = count;
    for (uint32_t i = 0; i < count; i++)
        if (suffix_is_archive(files[i].file->file_name))
            workers += files[i].file->size / BYTES_PER_WORKER;
    return MIN(workers, UINT32_MAX);
}

static void add(struct task_queue *queue, struct task task)
{
    struct task *queued = *APPEND(queue->arena, queue->waiting) = NEW(queue->arena, struct task);
    *queued = task;
    task.source->open_tasks++;
    queue->progress.work += task_work(queued);
}

static int by_size(const void *left, const void *right)
{
    const struct corpus_file *first = ((const struct task_file *)left)->file;
    const struct corpus_file *second = ((const struct task_file *)right)->file;
    return first->size != second->size ? (first->size > second->size ? 1 : -1)
                                       : strcmp(second->name, first->name);
}

void tasks_add_files(struct task_queue *queue, struct task_file *files, uint32_t count,
                     bool sharing)
{
    qsort(files, count, sizeof *files, by_size);
    for (struct task_file *each = files; each < files + count; each++) {
        uint64_t bytes = each->file->size;
        if (sharing && suffix_is_archive(each->file->file_name))
            add(queue, (struct task){each, TASK_COUNT, .bytes = bytes});
        else if (each->file->shard == queue->shard.index)
            add(queue,
                (struct task){each, TASK_WHOLE, .next = each->programs_done, .bytes = bytes});
    }
    queue->progress.file_count = queue->waiting.count;
}

static bool is_ours(const struct task_queue *queue, const struct corpus_file *file,
                    uint32_t program)
{
    struct corpus_shard shard = queue->shard;
    return !shard.count ||
           (file->shard - 1 + program / BLOCK_PROGRAMS) % shard.count + 1 == shard.index;
}

/* Queues what is ours of a range that is not stored, from its end, so that it comes out in order.
 */
static void add_range(struct task_queue *queue, struct task_file *source,
                      struct program_range range, uint32_t program_count)
{
    uint32_t longest = program_count / (TASKS_PER_WORKER * queue->workers) + 1;
    while (range.first < range.end) {
        uint32_t in_block = (range.end - 1) % BLOCK_PROGRAMS + 1;
        uint32_t length = MIN(MIN(range.end - range.first, in_block), longest);
        range.end -= length;
        if (!is_ours(queue, source->file, range.end))
            continue;
        add(queue, (struct task){source,
                                 TASK_RANGE,
                                 {range.end, range.end + length},
                                 .next = range.end,
                                 .bytes = source->file->size / program_count * length});
        queue->progress.pipeline_count += length;
    }
}

void tasks_split(struct task_queue *queue, struct task *count_task, uint32_t program_count)
{
    struct task_file *source = count_task->source;
    queue->progress.work -= count_task->bytes;
    count_task->bytes = 0;
    uint32_t end = program_count;
    for (uint32_t i = source->done.count; i--;) {
        add_range(queue, source, (struct program_range){source->done.items[i].end, end},
                  program_count);
        end = MIN(end, source->done.items[i].first);
    }
    add_range(queue, source, (struct program_range){0, end}, program_count);
}

void tasks_finish(struct task_queue *queue, const struct task *task)
{
    queue->progress.work_done += task_work(task);
    queue->progress.files_done += !--task->source->open_tasks;
}

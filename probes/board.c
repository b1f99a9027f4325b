#include "probes/board.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *channel_path;
static struct stat channel_file;

static bool is_channel_file(const struct stat *file)
{
    return file->st_dev == channel_file.st_dev && file->st_ino == channel_file.st_ino;
}

/* Once the recorder is dead, its pid and so the path may be another's. */
static void *map(size_t bytes, uint64_t offset)
{
    struct stat file;
    if (stat(channel_path, &file) < 0 || !is_channel_file(&file) ||
        offset + bytes > (uint64_t)file.st_size)
        return NULL;
    int fd = (int)syscall(SYS_openat, AT_FDCWD, channel_path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *memory = fstat(fd, &file) == 0 && is_channel_file(&file)
                       ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset)
                       : MAP_FAILED;
    syscall(SYS_close, fd);
    if (memory == MAP_FAILED)
        return NULL;
    /* A core dump would fill in all its holes. */
    madvise(memory, bytes, MADV_DONTDUMP);
    return memory;
}

lp_board *lp_map_board(const char *path, uint64_t start_ns)
{
    static const char kind[] = "/memfd:" LP_MEMORY_PREFIX;
    char link[sizeof kind - 1];
    channel_path = path;
    if (readlink(path, link, sizeof link) != sizeof link || memcmp(link, kind, sizeof link) != 0 ||
        stat(path, &channel_file) < 0 || channel_file.st_uid != geteuid())
        return NULL;
    lp_board *board = map(sizeof *board, 0);
    if (!board)
        return NULL;
    if (board->version != LP_PROTOCOL_VERSION)
        board->problems |= LP_PROBLEM_VERSION;
    else if (board->recorder_pid == strtoul(path + strlen("/proc/"), NULL, 10) &&
             (!start_ns || board->start_ns == start_ns))
        return board;
    munmap(board, sizeof *board);
    return NULL;
}

void *lp_map_slot(const lp_board *board, uint32_t seat)
{
    return map(board->slot_bytes, lp_slot_offset(seat, board->slot_bytes));
}

/* The recorder waits for this signal anyway, and any other process takes it for a false alarm. */
void lp_wake_recorder(const lp_board *board)
{
    kill((pid_t)board->recorder_pid, SIGCHLD);
}

#include "probes/channel.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ANCESTORS = 64, MAX_DESCRIPTORS = 4096, PATH_BYTES = 64 };

atomic_bool lp_is_alone;

static lp_board *found_board;
static char channel_path[2 * PATH_BYTES];
static struct stat channel_file;

void lp_visit_descriptors(const char *dir, bool (*visit)(int dir_fd, const char *name, void *data),
                          void *data)
{
    DIR *all = opendir(dir);
    if (!all)
        return;
    for (const struct dirent *one; (one = readdir(all));)
        if (one->d_name[0] != '.' && visit(dirfd(all), one->d_name, data))
            break;
    closedir(all);
}

bool lp_links_to(int dir_fd, const char *name, const char *target)
{
    char link[PATH_BYTES];
    ssize_t length = readlinkat(dir_fd, name, link, sizeof link);
    return length == (ssize_t)strlen(target) && memcmp(link, target, length) == 0;
}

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
    int fd = open(channel_path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *memory = fstat(fd, &file) == 0 && is_channel_file(&file)
                       ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset)
                       : MAP_FAILED;
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool try_descriptor(int dir_fd, const char *name, void *dir)
{
    long number = strtol(name, NULL, 10);
    if (lp_links_to(dir_fd, name, "/memfd:" LP_CHANNEL_NAME " (deleted)"))
        snprintf(channel_path, sizeof channel_path, "%s/%ld", (const char *)dir, number);
    return *channel_path || number >= MAX_DESCRIPTORS;
}

static long parent_of(long pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%ld/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    text[length < 0 ? 0 : length] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > 3 ? strtol(name_end + 3, NULL, 10) : 0;
}

static lp_board *search(void)
{
    /* The board names a library to load, so it must not come from a user with fewer rights. */
    long pid = getauxval(AT_SECURE) ? 0 : getppid();
    for (int i = 0; pid > 0 && i < MAX_ANCESTORS; i++, pid = parent_of(pid)) {
        char dir[PATH_BYTES];
        snprintf(dir, sizeof dir, "/proc/%ld/fd", pid);
        lp_visit_descriptors(dir, try_descriptor, dir);
        if (*channel_path)
            break;
    }
    if (!*channel_path || stat(channel_path, &channel_file) < 0 || channel_file.st_uid != geteuid())
        return NULL;
    lp_board *board = map(sizeof *board, 0);
    if (!board || (board->version == LP_PROTOCOL_VERSION && board->recorder_pid == pid))
        return board;
    if (board->version != LP_PROTOCOL_VERSION)
        board->problems |= LP_PROBLEM_VERSION;
    munmap(board, sizeof *board);
    return NULL;
}

static void search_once(void)
{
    found_board = search();
    lp_is_alone = !found_board;
}

lp_board *lp_find_board(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search_once);
    return found_board;
}

lp_slot *lp_take_slot(lp_board *board)
{
    for (uint32_t i = 0; i < board->seat_count && i < LP_MAX_SEATS; i++) {
        lp_seat *seat = &board->seats[i];
        if (seat->state != LP_SEAT_FREE ||
            !atomic_compare_exchange_strong(&seat->state, &(uint32_t){LP_SEAT_FREE}, LP_SEAT_TAKEN))
            continue;
        for (uint32_t used = 0;
             used <= i && !atomic_compare_exchange_weak(&board->seats_used, &used, i + 1);)
            continue;
        lp_slot *slot = map(sizeof *slot, lp_slot_offset(i));
        seat->pid = getpid();
        seat->tid = syscall(SYS_gettid);
        seat->since_ns = lp_probe_now_ns();
        seat->state = slot ? LP_SEAT_READY : LP_SEAT_FREE;
        if (!slot)
            break;
        /* So that it frees the seats of ended threads before they run out. */
        if (i % 256 == 255)
            lp_wake_recorder(board);
        return slot;
    }
    board->problems |= LP_PROBLEM_NO_SEAT;
    return NULL;
}

/* The recorder waits for this signal anyway, and any other process takes it for a false alarm. */
void lp_wake_recorder(const lp_board *board)
{
    kill((pid_t)board->recorder_pid, SIGCHLD);
}

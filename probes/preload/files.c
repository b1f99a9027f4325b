/* POSIX I/O. */
#include "probes/preload/io_calls.h"

#include <dirent.h>
#include <sys/types.h>
#include <sys/uio.h>

#define READS(name, parameters, arguments)                                                         \
    LP_TRANSFER(ssize_t, name, parameters, arguments, fd, LP_READ_VALUE, result, false)
#define WRITES(name, parameters, arguments)                                                        \
    LP_TRANSFER(ssize_t, name, parameters, arguments, fd, LP_WRITTEN_VALUE, result, false)

/* Programs built with large-file support call the second name even where it is the same. */
#define AND_64(define, stem, suffix, ...)                                                          \
    define(stem##suffix, __VA_ARGS__) define(stem##64##suffix, __VA_ARGS__)

typedef const struct iovec *pieces;

READS(read, (int fd, void *to, size_t size), (fd, to, size))
READS(__read_chk, (int fd, void *to, size_t size, size_t room), (fd, to, size, room))
READS(readv, (int fd, pieces to, int count), (fd, to, count))
AND_64(READS, pread, , (int fd, void *to, size_t size, off_t at), (fd, to, size, at))
AND_64(READS, __pread, _chk, (int fd, void *to, size_t size, off_t at, size_t room),
       (fd, to, size, at, room))
AND_64(READS, preadv, , (int fd, pieces to, int count, off_t at), (fd, to, count, at))
READS(preadv2, (int fd, pieces to, int count, off_t at, int flags), (fd, to, count, at, flags))
READS(preadv64v2, (int fd, pieces to, int count, off_t at, int flags), (fd, to, count, at, flags))

WRITES(write, (int fd, const void *from, size_t size), (fd, from, size))
WRITES(writev, (int fd, pieces from, int count), (fd, from, count))
AND_64(WRITES, pwrite, , (int fd, const void *from, size_t size, off_t at), (fd, from, size, at))
AND_64(WRITES, pwritev, , (int fd, pieces from, int count, off_t at), (fd, from, count, at))
WRITES(pwritev2, (int fd, pieces from, int count, off_t at, int flags),
       (fd, from, count, at, flags))
WRITES(pwritev64v2, (int fd, pieces from, int count, off_t at, int flags),
       (fd, from, count, at, flags))
AND_64(WRITES, sendfile, , (int fd, int from, off_t *at, size_t size), (fd, from, at, size))
WRITES(copy_file_range, (int from, off_t *from_at, int fd, off_t *at, size_t size, unsigned flags),
       (from, from_at, fd, at, size, flags))

LP_OPERATION(close, (int fd), (fd), fd, true)
LP_OPERATION(fsync, (int fd), (fd), fd, false)
LP_OPERATION(fdatasync, (int fd), (fd), fd, false)

#define OPENS(name, parameters, arguments) LP_OPENING(int, name, parameters, arguments, result)

/* On x86-64 and AArch64 Linux an optional argument is passed like any other. */
AND_64(OPENS, open, , (const char *path, int flags, mode_t mode), (path, flags, mode))
AND_64(OPENS, openat, , (int dir, const char *path, int flags, mode_t mode),
       (dir, path, flags, mode))
AND_64(OPENS, __open, _2, (const char *path, int flags), (path, flags))
AND_64(OPENS, __openat, _2, (int dir, const char *path, int flags), (dir, path, flags))
AND_64(OPENS, creat, , (const char *path, mode_t mode), (path, mode))

#define REPLACES(name, parameters, arguments, first, last)                                         \
    LP_REPLACE(int, name, parameters)                                                              \
    {                                                                                              \
        int result = LP_NEXT(name) arguments;                                                      \
        lp_forget_files(first, last);                                                              \
        return result;                                                                             \
    }

REPLACES(dup2, (int from, int fd), (from, fd), fd, fd)
REPLACES(dup3, (int from, int fd, int flags), (from, fd, flags), fd, fd)

/* Its descriptor may have come from open, by way of fdopendir. */
LP_OPERATION(closedir, (DIR * dir), (dir), dir ? dirfd(dir) : -1, true)

#if __GLIBC_PREREQ(2, 34)
REPLACES(close_range, (unsigned first, unsigned last, int flags), (first, last, flags), first, last)

LP_REPLACE(void, closefrom, (int first))
{
    LP_NEXT(closefrom)(first);
    lp_forget_files(first, UINT32_MAX);
}
#endif

/* The I/O of stdio, as the program asks for it. What the C library then reads and writes goes past
 * the functions of files.c, so nothing counts twice. */
#include "probes/preload/io_calls.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* glibc's _IO_IS_FILEBUF. It left the public headers in 2.28, but is part of the ABI. */
enum { IS_FILE = 0x2000 };

/* Negative for a stream in memory, whose field _fileno may never have been set. This is fileno,
 * without a call whose samples would pass for the program's. */
static inline int descriptor_of(const FILE *stream)
{
    return stream && stream->_flags & IS_FILE ? stream->_fileno : -1;
}

/* A call that only copies a few bytes to or from the buffer takes less time than reading the clock
 * does, so timing it would measure the clock. */
enum { FEW_BYTES = 64 };

#define ANY_SIZE SIZE_MAX

static inline bool is_instant(size_t bytes, const char *next, const char *end)
{
    return bytes <= FEW_BYTES && end - next >= (ptrdiff_t)bytes;
}

/* `asked` are the bytes that the call will move at most. */
#define READS(type, name, parameters, arguments, stream, asked, bytes)                             \
    LP_TRANSFER(type, name, parameters, arguments, descriptor_of(stream), LP_READ_VALUE, bytes,    \
                is_instant(asked, (stream)->_IO_read_ptr, (stream)->_IO_read_end))
#define WRITES(type, name, parameters, arguments, stream, asked, bytes)                            \
    LP_TRANSFER(type, name, parameters, arguments, descriptor_of(stream), LP_WRITTEN_VALUE, bytes, \
                is_instant(asked, (stream)->_IO_write_ptr, (stream)->_IO_write_end))

#define AND_UNLOCKED(define, type, stem, suffix, ...)                                              \
    define(type, stem##suffix, __VA_ARGS__) define(type, stem##_unlocked##suffix, __VA_ARGS__)

AND_UNLOCKED(READS, size_t, fread, , (void *to, size_t size, size_t count, FILE *f),
             (to, size, count, f), f, (count * size), (result * size))
AND_UNLOCKED(READS, size_t, __fread, _chk,
             (void *to, size_t room, size_t size, size_t count, FILE *f),
             (to, room, size, count, f), f, (count * size), (result * size))
AND_UNLOCKED(READS, char *, fgets, , (char *to, int size, FILE *f), (to, size, f), f, ANY_SIZE,
             result ? strlen(result) : 0)
AND_UNLOCKED(READS, char *, __fgets, _chk, (char *to, size_t room, int size, FILE *f),
             (to, room, size, f), f, ANY_SIZE, result ? strlen(result) : 0)
AND_UNLOCKED(READS, int, fgetc, , (FILE * f), (f), f, 1, result != EOF)
AND_UNLOCKED(READS, int, getc, , (FILE * f), (f), f, 1, result != EOF)
AND_UNLOCKED(READS, int, getchar, , (void), (), stdin, 1, result != EOF)
READS(ssize_t, getline, (char **to, size_t *room, FILE *f), (to, room, f), f, ANY_SIZE, result)
READS(ssize_t, getdelim, (char **to, size_t *room, int end, FILE *f), (to, room, end, f), f,
      ANY_SIZE, result)
READS(ssize_t, __getdelim, (char **to, size_t *room, int end, FILE *f), (to, room, end, f), f,
      ANY_SIZE, result)

AND_UNLOCKED(WRITES, size_t, fwrite, , (const void *from, size_t size, size_t count, FILE *f),
             (from, size, count, f), f, (count * size), (result * size))
AND_UNLOCKED(WRITES, int, fputs, , (const char *text, FILE *f), (text, f), f,
             strnlen(text, FEW_BYTES + 1), result >= 0 ? strlen(text) : 0)
AND_UNLOCKED(WRITES, int, fputc, , (int c, FILE *f), (c, f), f, 1, result != EOF)
AND_UNLOCKED(WRITES, int, putc, , (int c, FILE *f), (c, f), f, 1, result != EOF)
AND_UNLOCKED(WRITES, int, putchar, , (int c), (c), stdout, 1, result != EOF)
WRITES(int, puts, (const char *text), (text), stdout, strnlen(text, FEW_BYTES) + 1,
       result >= 0 ? strlen(text) + 1 : 0)

LP_OPERATION(fflush, (FILE * f), (f), descriptor_of(f), false)
LP_OPERATION(fclose, (FILE * f), (f), descriptor_of(f), true)
LP_OPERATION(pclose, (FILE * f), (f), descriptor_of(f), true)

#define OPENS(name, parameters, arguments)                                                         \
    LP_OPENING(FILE *, name, parameters, arguments, descriptor_of(result))

OPENS(fopen, (const char *path, const char *mode), (path, mode))
OPENS(fopen64, (const char *path, const char *mode), (path, mode))
OPENS(freopen, (const char *path, const char *mode, FILE *f), (path, mode, f))
OPENS(freopen64, (const char *path, const char *mode, FILE *f), (path, mode, f))

#define UNPACK(...) __VA_ARGS__

/* Defines a function that takes a va_list, and its twin that takes the values themselves. */
#define FORMATTED(name, list_name, parameters, arguments, book)                                    \
    LP_DECLARE_REAL(list_name);                                                                    \
    static int measure_##name(UNPACK parameters, va_list values, uint64_t caller)                  \
    {                                                                                              \
        int (*real)(UNPACK parameters, va_list) = lp_real_address(&real_##list_name);              \
        book(real(UNPACK arguments, values));                                                      \
    }                                                                                              \
    LP_EXPORT int own_##list_name(UNPACK parameters, va_list values) __asm__(#list_name);          \
    LP_EXPORT int own_##list_name(UNPACK parameters, va_list values)                               \
    {                                                                                              \
        return measure_##name(UNPACK arguments, values, LP_CALLER);                                \
    }                                                                                              \
    LP_EXPORT int own_##name(UNPACK parameters, ...) __asm__(#name);                               \
    LP_EXPORT int own_##name(UNPACK parameters, ...)                                               \
    {                                                                                              \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        int result = measure_##name(UNPACK arguments, values, LP_CALLER);                          \
        va_end(values);                                                                            \
        return result;                                                                             \
    }

#define PRINT(fd, call)                                                                            \
    lp_account *account = lp_account_of_file(fd, caller);                                          \
    LP_TIME_THIS_SCOPE(account);                                                                   \
    int result = call;                                                                             \
    lp_book_transfer(account, LP_WRITTEN_VALUE, result);                                           \
    return result
#define TO_STDOUT(call) PRINT(descriptor_of(stdout), call)
#define TO_STREAM(call) PRINT(descriptor_of(f), call)
#define TO_DESCRIPTOR(call) PRINT(fd, call)

FORMATTED(printf, vprintf, (const char *format), (format), TO_STDOUT)
FORMATTED(fprintf, vfprintf, (FILE * f, const char *format), (f, format), TO_STREAM)
FORMATTED(dprintf, vdprintf, (int fd, const char *format), (fd, format), TO_DESCRIPTOR)
FORMATTED(__printf_chk, __vprintf_chk, (int level, const char *format), (level, format), TO_STDOUT)
FORMATTED(__fprintf_chk, __vfprintf_chk, (FILE * f, int level, const char *format),
          (f, level, format), TO_STREAM)
FORMATTED(__dprintf_chk, __vdprintf_chk, (int fd, int level, const char *format),
          (fd, level, format), TO_DESCRIPTOR)

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Whether scanf is sure to stop within the buffer. Unless the format has %c or %[, each of its
 * conversions and other characters takes blanks and at most one word. */
static bool scans_within_buffer(const FILE *stream, const char *format)
{
    enum { FARTHEST_BYTES = 1024 };
    unsigned words = 1;
    for (const char *at = format; *at; at++) {
        if (*at == 'c' || *at == 'C' || *at == '[')
            return false;
        words += !is_blank(*at);
    }

    const char *next = stream->_IO_read_ptr, *end = stream->_IO_read_end;
    bool has_pushed_back = stream->_IO_save_base != NULL, may_begin_word = true;
    for (const char *at = next; !has_pushed_back && at < end && at - next < FARTHEST_BYTES; at++) {
        if (may_begin_word && *at > ' ' && *at <= '~') {
            may_begin_word = false;
            if (--words == 0)
                return true;
        }
        may_begin_word |= is_blank(*at);
    }
    return false;
}

/* Only the position tells how many bytes scanf has taken. That in the file costs a system call. */
static off_t position_in(FILE *stream, const lp_account *account, bool within_buffer)
{
    if (!account || within_buffer)
        return account ? stream->_IO_read_ptr - stream->_IO_read_base : 0;

    int saved = errno;
    off_t position = ftello(stream);
    errno = saved;
    if (position < 0)
        lp_the_board->problems |= LP_PROBLEM_SCANNED_PIPE;
    return position;
}

#define SCAN(stream, call)                                                                         \
    lp_account *account = lp_account_of_file(descriptor_of(stream), caller);                       \
    bool within_buffer = account && scans_within_buffer(stream, format);                           \
    off_t before = position_in(stream, account, within_buffer);                                    \
    LP_TIME_THIS_SCOPE(account);                                                                   \
    int result = call;                                                                             \
    lp_book_transfer(account, LP_READ_VALUE,                                                       \
                     position_in(stream, account, within_buffer) - before);                        \
    return result
#define FROM_STDIN(call) SCAN(stdin, call)
#define FROM_STREAM(call) SCAN(f, call)

FORMATTED(__isoc99_scanf, __isoc99_vscanf, (const char *format), (format), FROM_STDIN)
FORMATTED(__isoc99_fscanf, __isoc99_vfscanf, (FILE * f, const char *format), (f, format),
          FROM_STREAM)
#if __GLIBC_PREREQ(2, 38)
FORMATTED(__isoc23_scanf, __isoc23_vscanf, (const char *format), (format), FROM_STDIN)
FORMATTED(__isoc23_fscanf, __isoc23_vfscanf, (FILE * f, const char *format), (f, format),
          FROM_STREAM)
#endif

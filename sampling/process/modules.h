/* The binaries that the program maps. Each is opened at once, before it can be deleted, and
 * copied into the recording when it gets its first sample. */
#pragma once

#include "recording/writer.h"
#include "symbols/unwind/unwind.h"

#include <sys/types.h>

typedef struct lp_modules lp_modules;
typedef struct lp_module lp_module;

lp_modules *lp_modules_new(lp_writer *writer, const char *files_dir);
void lp_modules_free(lp_modules *modules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_modules, lp_modules_free)

/* What goes into the recording beside the samples. */
typedef struct {
    uint64_t max_bytes;                /* of all copies of binaries together */
    gboolean with_sources;             /* those that change while the program runs */
    void (*warn)(const char *message); /* hears what the limit has left out; or NULL */
} lp_keeping;

/* Before any module is used. Without it there is no limit, and no source is kept. */
void lp_modules_set_keeping(lp_modules *modules, const lp_keeping *keeping);

typedef struct {
    const char *path;     /* as the kernel gives it */
    const char *build_id; /* in hex; or NULL, and then: */
    uint64_t inode;
    pid_t pid;
    uint64_t start, end, offset;
} lp_mapped_file;

lp_module *lp_modules_mapped(lp_modules *modules, const lp_mapped_file *file);

/* Code that is no file, such as "[kernel]". */
lp_module *lp_modules_named(lp_modules *modules, const char *name);

/* The kernel, or a module of it, by perf's name for it. */
lp_module *lp_modules_in_kernel(lp_modules *modules, const char *path);

/* The mappings to come are of a run that is over. Its binaries are sought under `symfs`, or else at
 * their paths and in perf's cache, and must have the build IDs of the table, by path. Both must
 * outlive the modules. */
void lp_modules_from_elsewhere(lp_modules *modules, const char *symfs, GHashTable *build_ids);
gboolean lp_modules_are_local(const lp_modules *modules);

typedef struct {
    uint64_t start, end;     /* the ELF addresses of all its segments, with .bss */
    uint64_t mapped_address; /* that of the offset that was asked about */
} lp_image;

/* For a range of the file that is mapped as code. FALSE if it is no readable ELF file. */
gboolean lp_module_image(const lp_module *module, uint64_t offset, uint64_t length,
                         lp_image *image);

/* Of lp_module: all that have been mapped or named. It stays theirs. */
const GPtrArray *lp_modules_all(const lp_modules *modules);

/* For a file that holds modules already. */
void lp_modules_skip_ids(lp_modules *modules, uint64_t first_free);

/* Its ID in the recording. */
uint64_t lp_modules_use(lp_modules *modules, lp_module *module);

/* Tells the writer of the copies that are done; with `wait`, of all, and no more may follow. */
void lp_modules_collect(lp_modules *modules, gboolean wait);

/* NULL if it is no binary that can be read. */
lp_unwinder *lp_module_unwinder(lp_module *module);

/* Whether it is memory that the program has filled with code. */
gboolean lp_module_is_generated(const lp_module *module);

/* Whether it is that, or a temporary file that is not known to be a binary. */
gboolean lp_module_is_scratch(const lp_module *module);

/* Of its file, or -1. It stays the module's. */
int lp_module_fd(const lp_module *module);

/* Whether that file has changed since it was opened. Any thread may ask. */
gboolean lp_module_was_overwritten(const lp_module *module);

const char *lp_module_path(const lp_module *module);

gboolean lp_module_is_libc(const lp_module *module);

/* One of lastprof's private libraries, which stand between the program and the C library. */
gboolean lp_module_is_probes(const lp_module *module);

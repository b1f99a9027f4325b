#include "symbols/dwarf/trim.h"
#include "tests/symbols/toolchain.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean copy_range(int from, uint64_t from_offset, int to, uint64_t to_offset,
                           uint64_t size)
{
    g_autofree char *bytes = g_malloc(size + 1);
    return pread(from, bytes, size, (off_t)from_offset) == (ssize_t)size &&
           pwrite(to, bytes, size, (off_t)to_offset) == (ssize_t)size;
}

/* Its size must be the one that was foretold, or a limit could not be kept. */
static void trim_file(const char *folder, const char *from_name, const char *to_name,
                      unsigned parts)
{
    g_autofree char *from_path = g_build_filename(folder, from_name, NULL);
    g_autofree char *to_path = g_build_filename(folder, to_name, NULL);
    int from = open(from_path, O_RDONLY), to = open(to_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    g_autoptr(lp_trim) trim = lp_trim_open(from);

    struct stat status = {0};
    CHECK(lp_trim_write(trim, parts, to, copy_range) && fstat(to, &status) == 0, "cannot write");
    CHECK_EQUAL(status.st_size, lp_trim_size(trim, parts));
    close(from);
    close(to);
}

static void a_copy_of_a_copy_has_the_same_places(void)
{
    static const char *const commands[] = {"gcc -O2 -g", "gcc -O2 -g -gz -no-pie",
                                           "aarch64-linux-gnu-gcc -O2 -g"};
    if (!have("gcc aarch64-linux-gnu-gcc"))
        return;

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *folder = new_folder();
        g_autofree char *script = g_strconcat(commands[i], C_INPUTS, NULL);
        REQUIRE(run(folder, script));
        trim_file(folder, "program", "once", LP_WHOLE_FILE & ~LP_PART_REST);
        trim_file(folder, "once", "twice", LP_PART_SYMBOLS | LP_PART_DWARF);
        trim_file(folder, "twice", "bare", LP_PART_SYMBOLS);

        g_autoptr(GArray) marks = find_marks(folder, commands[i]);
        g_autoptr(lp_binary) twice = open_in(folder, "twice"), bare = open_in(folder, "bare");
        CHECK_EQUAL(lp_binary_lacks(twice), LP_PART_CODE);
        CHECK_EQUAL(lp_binary_lacks(bare), LP_PART_CODE | LP_PART_DWARF);
        check_marks(twice, marks, commands[i], C_SOURCES);
    }
}

static void damaged_headers_give_a_copy_of_the_foretold_size(void)
{
    const char *folder = new_folder();
    REQUIRE(have("gcc") && run(folder, "gcc -g" C_INPUTS));
    g_autofree char *path = g_build_filename(folder, "program", NULL), *bytes = NULL;
    gsize size = 0;
    REQUIRE(g_file_get_contents(path, &bytes, &size, NULL));

    /* The section headers end the file. */
    enum { ROUNDS = 300, TAIL_BYTES = 2000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int fd = open(path, O_WRONLY);
    for (int round = 0; round < ROUNDS; round++) {
        off_t at = round < 64 ? round : (off_t)size - g_rand_int_range(random, 1, TAIL_BYTES);
        CHECK(pwrite(fd, "\xfe", 1, at) == 1, "cannot damage it");
        trim_file(folder, "program", "copy", LP_WHOLE_FILE & ~LP_PART_REST);
        CHECK(pwrite(fd, bytes + at, 1, at) == 1, "cannot mend it");
    }
    close(fd);
}

TEST_MAIN(TEST(a_copy_of_a_copy_has_the_same_places),
          TEST(damaged_headers_give_a_copy_of_the_foretold_size))

#include "recording/files.h"
#include "tests/recording/parts.h"

#include <unistd.h>

static gboolean exists(const char *name)
{
    return g_file_test(lp_test_scratch(name), G_FILE_TEST_EXISTS);
}

static void put(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(lp_test_scratch(dir), name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777);
    write_bytes(path, "mine", 4);
}

static lp_folder *record(const char *dir, const char *job, unsigned index, gboolean force,
                         GError **error)
{
    g_autoptr(lp_folder) folder = lp_folder_create(lp_test_scratch(dir), job, force, error);
    int fd = folder ? lp_folder_add_part(folder, index, error) : -1;
    return fd >= 0 && close(fd) == 0 ? g_steal_pointer(&folder) : NULL;
}

static void recorders_of_one_job_join(void)
{
    const unsigned indexes[] = {10, 2, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(indexes); i++) {
        g_autoptr(lp_folder) folder = record("deep/join", "7/0", indexes[i], i == 2, NULL);
        REQUIRE(folder);
        CHECK(!lp_folder_remove_others(folder), "its own job counts as another");
    }
    g_autoptr(GError) error = NULL;
    CHECK(!record("deep/join", "7/0", 2, TRUE, &error), "a recorder's file is overwritten");
    CHECK_CONTAINS(MESSAGE(error), "2.lprec is an earlier run");

    const char *names[] = {"deep/join", "deep/join/", "deep/join/7_0.lpjob"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(lp_folder) folder = lp_folder_open(lp_test_scratch(names[i]), NULL);
        REQUIRE(folder);
        g_autoptr(GPtrArray) parts = lp_folder_parts(folder);
        REQUIRE(parts->len == 3);
        CHECK_TEXT(parts->pdata[1], lp_test_scratch("deep/join/7_0.lpjob/2.lprec"));
        CHECK_TEXT(parts->pdata[2], lp_test_scratch("deep/join/7_0.lpjob/10.lprec"));
    }
}

static void another_job_is_refused(void)
{
    g_autoptr(lp_folder) first = record("taken", "old", 0, FALSE, NULL);
    REQUIRE(first);
    g_autoptr(GError) error = NULL;
    CHECK(!record("taken", "new", 0, FALSE, &error), "it joins");
    CHECK_CONTAINS(MESSAGE(error), "--force");
    CHECK(exists("taken/old.lpjob/0.lprec") && !exists("taken/new.lpjob"), "the folder changed");
}

static void force_removes_only_the_other_job(void)
{
    g_autoptr(lp_folder) old = record("forced", "old", 0, FALSE, NULL);
    REQUIRE(old);
    g_clear_pointer(&old, lp_folder_close);
    static const char *const own[] = {"files/0123456789abcdef-4096",
                                      "files/sha1-0123456789abcdef",
                                      "files/.new-0123456789abcdef-1",
                                      "files/debug/0123456789abcdef.debug",
                                      "files/debug/a.c-0123456789abcdef.dwo",
                                      "files/sources/0123456789abcdef-a.c",
                                      "files/no-source",
                                      "pprof/0.p1.pb.gz",
                                      ".simulation-Ab12Cd/log.7"};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        put("forced/old.lpjob", own[i]);
    g_mkdir_with_parents(lp_test_scratch("forced/results"), 0777);
    const char *others[] = {"forced/notes.txt", "forced/results/0.lprec"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        write_bytes(lp_test_scratch(others[i]), "mine", 4);

    g_autoptr(lp_folder) folder = record("forced", "new", 0, TRUE, NULL);
    REQUIRE(folder);
    CHECK(exists("forced/old.lpjob/0.lprec"), "it is gone before the program has started");
    CHECK(lp_folder_remove_others(folder), "no other job was found");
    CHECK(!exists("forced/old.lpjob") && exists("forced/new.lpjob/0.lprec"), "the wrong job went");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        CHECK(exists(others[i]), "%s is gone", others[i]);
}

static void users_files_survive_whatever_their_names(void)
{
    static const char *const users[] = {
        "file.lpjob",           "folder.lpjob/notes.txt",    "fake.lpjob/0.lprec",
        "old.lpjob/notes.txt",  "old.lpjob/7.lprec",         "old.lpjob/files/input.dat",
        "old.lpjob/pprof/a.gz", "new.lpjob/files/sources/a", "kept/0123456789abcdef-a.c",
    };
    lp_folder_close(record("mixed", "old", 0, FALSE, NULL));
    g_autoptr(lp_folder) folder = record("mixed", "new", 0, TRUE, NULL);
    REQUIRE(folder);
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++)
        put("mixed", users[i]);
    g_mkdir_with_parents(lp_test_scratch("mixed/empty.lpjob"), 0777);
    REQUIRE(symlink("../../kept", lp_test_scratch("mixed/old.lpjob/files/sources")) == 0);

    CHECK(lp_folder_remove_others(folder) && !exists("mixed/old.lpjob/0.lprec"), "it stays");
    g_autoptr(lp_folder) found = lp_folder_open(lp_test_scratch("mixed"), NULL);
    REQUIRE(found);
    CHECK_TEXT(found->job_dir, folder->job_dir);

    lp_folder_remove(folder);
    CHECK(!exists("mixed/new.lpjob/0.lprec") && exists("mixed/empty.lpjob"), "the wrong one went");
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        g_autofree char *name = g_build_filename("mixed", users[i], NULL);
        CHECK(exists(name), "%s is gone", name);
    }
}

static void removing_leaves_a_folder_that_was_there(void)
{
    g_mkdir_with_parents(lp_test_scratch("there"), 0777);
    g_autoptr(lp_folder) folder = record("there", "job", 0, FALSE, NULL);
    REQUIRE(folder);
    lp_folder_remove(folder);
    CHECK(exists("there") && !exists("there/job.lpjob"), "the wrong folder went");
}

static void force_spares_a_job_that_has_no_file_yet(void)
{
    g_autoptr(lp_folder) starting = lp_folder_create(lp_test_scratch("busy"), "a", FALSE, NULL);
    g_autoptr(GError) error = NULL;
    CHECK(starting && !record("busy", "b", 0, TRUE, &error), "it is replaced");
    CHECK_CONTAINS(MESSAGE(error), "still runs");
}

static void abandoning_takes_back_only_what_was_made(void)
{
    g_mkdir_with_parents(lp_test_scratch("users"), 0777);
    g_autoptr(lp_folder) sibling = record("shared", "job", 1, FALSE, NULL);
    REQUIRE(sibling);
    const char *dirs[] = {"made", "users", "shared"};
    for (size_t i = 0; i < G_N_ELEMENTS(dirs); i++) {
        g_autoptr(lp_folder) folder = record(dirs[i], "job", 0, FALSE, NULL);
        REQUIRE(folder);
        lp_folder_abandon(folder, 0);
    }
    CHECK(!exists("made") && !exists("users/job.lpjob") && !exists("shared/job.lpjob/0.lprec"),
          "something is left");
    CHECK(exists("users") && exists("shared/job.lpjob/1.lprec"), "too much is gone");
}

static void opening_says_what_is_wrong(void)
{
    lp_folder_close(record("wrong/two", "a", 0, FALSE, NULL));
    g_autoptr(lp_folder) other = record("wrong/two", "b", 0, TRUE, NULL);
    REQUIRE(other);
    const char *cases[][2] = {
        {"absent", "No such file or directory"},
        {"wrong", "holds no lastprof recording"},
        {"wrong/two", "the recordings of 2 jobs"},
        {"wrong/notes", "name the recording's folder"},
    };
    g_file_set_contents(lp_test_scratch("wrong/notes"), "", 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        CHECK(!lp_folder_open(lp_test_scratch(cases[i][0]), &error), "%s opens", cases[i][0]);
        CHECK_CONTAINS(MESSAGE(error), cases[i][1]);
    }
}

static void kept_files_stay_inside_the_recording(void)
{
    write_bytes(lp_test_scratch("original"), "abc", 3);
    int fd = open(lp_test_scratch("original"), O_RDONLY);
    g_autofree char *name = lp_content_name(fd);
    CHECK_TEXT(name, "sha1-a9993e364706816aba3e25717850c26c9cd0d89d"); /* FIPS 180's example */
    CHECK(lp_keep_file(lp_test_scratch("files"), "sources/a..c", fd, NULL), "it is not kept");
    CHECK(!lp_keep_file(lp_test_scratch("files"), "../outside", fd, NULL), "it is kept outside");
    close(fd);
    g_autofree char *copy = NULL;
    g_file_get_contents(lp_test_scratch("files/sources/a..c"), &copy, NULL, NULL);
    CHECK_TEXT(copy, "abc");
}

TEST_MAIN(TEST(recorders_of_one_job_join), TEST(another_job_is_refused),
          TEST(force_removes_only_the_other_job), TEST(abandoning_takes_back_only_what_was_made),
          TEST(users_files_survive_whatever_their_names),
          TEST(removing_leaves_a_folder_that_was_there),
          TEST(force_spares_a_job_that_has_no_file_yet), TEST(opening_says_what_is_wrong),
          TEST(kept_files_stay_inside_the_recording))

/* Builds the samples, and reads from binutils and the sources what the right answers are. */
#pragma once

#include "symbols/binary.h"
#include "tests/unit.h"

#define SAMPLES LP_SOURCE_DIR "/tests/symbols/samples"

/* A new, empty folder. */
static inline const char *new_folder(void)
{
    static unsigned count;
    g_autofree char *name = g_strdup_printf("%u", count++);
    const char *folder = lp_test_scratch(name);
    g_mkdir_with_parents(folder, 0700);
    return folder;
}

/* Runs a shell script in a folder, with $S as the samples' folder. Its output, or NULL. */
static inline char *try_script(const char *folder, const char *script, char **errors)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "S", SAMPLES, TRUE);
    environment = g_environ_setenv(environment, "LC_ALL", "C", TRUE);
    const char *argv[] = {"/bin/sh", "-ec", script, NULL};
    g_autofree char *output = NULL;
    int status = -1;
    g_spawn_sync(folder, (char **)argv, environment, 0, NULL, NULL, &output, errors, &status, NULL);
    return status == 0 ? g_steal_pointer(&output) : NULL;
}

/* Like try_script(), but a failure fails the test. */
static inline char *output_of(const char *folder, const char *script)
{
    g_autofree char *errors = NULL;
    char *output = try_script(folder, script, &errors);
    CHECK(output, "%s: %s", script, errors);
    return output;
}

static inline gboolean run(const char *folder, const char *script)
{
    g_autofree char *output = output_of(folder, script);
    return output != NULL;
}

/* Skips the test unless all of these programs are installed. */
static inline gboolean have(const char *programs)
{
    g_auto(GStrv) names = g_strsplit(programs, " ", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_find_program_in_path(*name);
        if (!path) {
            g_autofree char *reason = g_strdup_printf("%s is not installed", *name);
            lp_test_skip(reason);
            return FALSE;
        }
    }
    return TRUE;
}

/* The tool of binutils that goes with a compiler command. */
static inline char *binutil(const char *command, const char *tool)
{
    return g_strconcat(strstr(command, "aarch64") ? "aarch64-linux-gnu-" : "", tool, NULL);
}

static inline lp_binary *open_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    lp_binary *binary = lp_binary_open(&(lp_binary_options){path, path, NULL}, &error);
    CHECK(binary, "%s", MESSAGE(error));
    return binary;
}

typedef struct {
    uint64_t address;
    char letter; /* the instruction calls mark_LETTER */
} mark;

/* The calls of marks in the folder's `program`, which `command` has built. */
static inline GArray *find_marks(const char *folder, const char *command)
{
    g_autofree char *objdump = binutil(command, "objdump");
    g_autofree char *script = g_strdup_printf("%s -d program | grep '<mark_[a-z]_*>$'", objdump);
    g_autofree char *listing = output_of(folder, script);
    g_auto(GStrv) lines = g_strsplit(listing ? g_strchomp(listing) : "", "\n", -1);
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(mark));
    for (char **line = lines; *line; line++) {
        mark found = {g_ascii_strtoull(*line, NULL, 16), strrchr(*line, '<')[strlen("<mark_")]};
        g_array_append_val(marks, found);
    }
    return marks;
}

static inline void check_mark(lp_binary *binary, GArray *marks, const char *label, const char *path,
                              unsigned line, const char *text)
{
    char letter = strstr(text, "mark_")[strlen("mark_")];
    const char *function = strstr(text, " in ") + strlen(" in ");
    unsigned calls = 0;
    for (size_t i = 0; i < marks->len; i++) {
        if (g_array_index(marks, mark, i).letter != letter)
            continue;
        calls++;
        lp_place got = lp_binary_place(binary, g_array_index(marks, mark, i).address);
        CHECK(g_pattern_match_simple(function, got.function) && got.line == line &&
                  !g_strcmp0(got.file, path) && !g_strcmp0(got.function_file, path),
              "%s: got %s of %s at %s:%u, wanted %s at %s:%u", label, got.function,
              got.function_file, got.file, got.line, function, path, line);
    }
    CHECK(calls, "%s: nothing calls mark_%c", label, letter);
}

/* Every call of a mark in `sources` must lie on its line, in the function that its comment names.
 */
static inline void check_marks(lp_binary *binary, GArray *marks, const char *label,
                               const char *sources)
{
    g_auto(GStrv) names = g_strsplit(sources, " ", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(SAMPLES, *name, NULL);
        g_autofree char *text = NULL;
        REQUIRE(g_file_get_contents(path, &text, NULL, NULL));
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        for (unsigned i = 0; lines[i]; i++)
            if (strstr(lines[i], "mark_") && strstr(lines[i], " in "))
                check_mark(binary, marks, label, path, i + 1, lines[i]);
    }
}

#define C_SOURCES "main.c other.c shared.h"
#define C_INPUTS " \"$S/main.c\" \"$S/other.c\" \"$S/marks.S\" -o program"

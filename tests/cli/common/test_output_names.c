#include "cli/common/output_names.h"
#include "tests/unit.h"

#define SLURM "SLURM_JOB_ID=93|SLURM_JOB_NAME=ocean run|"
#define SLURM_ARRAY SLURM "SLURM_ARRAY_JOB_ID=90|SLURM_ARRAY_TASK_ID=7"

static char *name_in(const char *variables, const char *pattern, gboolean keeps_host)
{
    g_auto(GStrv) environment = g_strsplit(variables, "|", -1);
    g_autoptr(lp_batch) batch = lp_batch_detect(environment);
    return lp_name_from(pattern, &(lp_name_values){"JOB", batch, "bin/app", keeps_host});
}

static void patterns_mean_what_they_do_to_sbatch(void)
{
    static const char *const cases[][3] = {
        {SLURM_ARRAY, "%x/%A_%a-%j", "ocean run/90_7-JOB"},
        {SLURM_ARRAY, "%3a %1A %99a %3x", "007 90 0000000007 ocean run"},
        {SLURM, "%A_%a", "93_4294967294"},
        {"PBS_JOBID=12[3].head|PBS_ARRAY_INDEX=3|PBS_JOBNAME=n", "%x %A %a", "n 12 3"},
        {"PBS_JOBID=12[3].head|PBS_ARRAYID=3", "%A %a", "12 3"},
        {"LSB_JOBID=5|LSB_JOBINDEX=2|LSB_JOBNAME=n[2]", "%x %A %a", "n[2] 5 2"},
        {"LSB_JOBID=5|LSB_JOBINDEX=0", "%A %a", "5 4294967294"},
        {"FLUX_ENCLOSING_ID=\xc6\x92Z2e|FLUX_JOB_ID=fZ|FLUX_JOB_CC=0", "%A %a", "fZ2e 0"},
        {"HOME=/", "%x %A", "app JOB"},
        {SLURM, "100% %%j %%%j %q %4 %", "100% %j %JOB %q %4 %"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = name_in(cases[i][0], cases[i][1], FALSE);
        CHECK_TEXT(name, cases[i][2]);
    }
}

static void a_jobs_name_stays_one_step_of_the_path(void)
{
    static const char *const cases[][2] = {
        {"../../etc", "_._.._etc"}, {"/top", "_top"},       {"..", "_."}, {"-rf", "_rf"},
        {"a\nb\r", "a_b_"},         {"50%j $x", "50%j $x"}, {"", "app"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *job = g_strconcat("SLURM_JOB_ID=1|SLURM_JOB_NAME=", cases[i][0], NULL);
        g_autofree char *name = name_in(job, "%x", FALSE);
        CHECK_TEXT(name, cases[i][1]);
    }

    g_autoptr(GString) job = g_string_new("SLURM_JOB_ID=1|SLURM_JOB_NAME=a");
    for (int i = 0; i < 200; i++)
        g_string_append(job, "\xc3\xa9");
    g_autofree char *cut = name_in(job->str, "%x", FALSE);
    CHECK(strlen(cut) == 99 && g_utf8_validate(cut, -1, NULL), "%s", cut);
}

static void ranks_are_left_only_the_host_to_fill_in(void)
{
    g_autofree char *pattern = name_in("SLURM_JOB_ID=1|SLURM_JOB_NAME=%h", "%x %%h %h 5%", TRUE);
    CHECK_TEXT(pattern, "%%h %%h %h 5%%");
    CHECK(lp_name_uses("a%h", 'h') && !lp_name_uses("a%%h", 'h'), "%%%%h counts as the host");
}

TEST_MAIN(TEST(patterns_mean_what_they_do_to_sbatch), TEST(a_jobs_name_stays_one_step_of_the_path),
          TEST(ranks_are_left_only_the_host_to_fill_in))

/* Each takes main's arguments, with the command's name in argv[1], and gives the exit status. */
#pragma once

int lp_run_command(char **argv);
int lp_record_command(char **argv);
int lp_stat_command(char **argv);
int lp_report_command(char **argv);
int lp_top_command(char **argv);
int lp_annotate_command(char **argv);
int lp_diff_command(char **argv);
int lp_import_command(char **argv);
int lp_export_command(char **argv);
int lp_plot_command(char **argv);
int lp_merge_command(char **argv);
int lp_events_command(char **argv);
int lp_topology_command(char **argv);
int lp_ceilings_command(char **argv);
int lp_doctor_command(char **argv);

/* Adds to the lists in a program's environment. */
#pragma once

/* The environment is one of g_environ_setenv's. */
void lp_variable_prepend(char ***environment, const char *name, const char *item,
                         const char *separator);

/* The path, or, if such a list would split it, one through a descriptor that the caller keeps. */
char *lp_path_as_word(const char *path, int *fd);

/* signals NUMBER: prints "ready", then "caught" each time that signal arrives, until stdin ends. */
#include "work.h"

#include <signal.h>
#include <unistd.h>

static void say_caught(int number)
{
    (void)number;
    if (write(STDOUT_FILENO, "caught\n", 7) != 7)
        _exit(1);
}

int main(int argc, char **argv)
{
    struct sigaction action = {.sa_handler = say_caught, .sa_flags = SA_RESTART};
    if (sigaction(argument(argc, argv, 1), &action, NULL) != 0 ||
        write(STDOUT_FILENO, "ready\n", 6) != 6)
        return 1;
    char byte;
    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    return 0;
}

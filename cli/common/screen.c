#include "cli/common/screen.h"

#include "plots/base/text.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#define OTHER_SCREEN "\033[?1049h"
#define USUAL_SCREEN "\033[?1049l"
#define CLEAR "\033[H\033[J"

struct lp_terminal {
    gboolean redraws, reads_keys;
    struct termios before;
    int signals;
    char *last;
};

lp_terminal *lp_terminal_open(void)
{
    lp_terminal *terminal = g_new0(lp_terminal, 1);
    sigset_t set;
    sigemptyset(&set);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, 0}; *number;
         number++)
        sigaddset(&set, *number);
    sigprocmask(SIG_BLOCK, &set, NULL);
    terminal->signals = signalfd(-1, &set, SFD_CLOEXEC);
    terminal->redraws = isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    terminal->reads_keys = terminal->redraws && tcgetattr(STDIN_FILENO, &terminal->before) == 0;
    struct termios keys = terminal->before;
    keys.c_lflag &= ~(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VSUSP] = _POSIX_VDISABLE;
    if (terminal->reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    return terminal;
}

void lp_terminal_close(lp_terminal *terminal)
{
    if (terminal->redraws && terminal->last)
        printf(USUAL_SCREEN "%s", terminal->last);
    if (terminal->reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal->before);
    close(terminal->signals);
    g_free(terminal->last);
    g_free(terminal);
}

void lp_terminal_size(unsigned *width, unsigned *height)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *width = size.ws_col > 1 ? size.ws_col - 1 : LP_SCREEN_WIDTH;
    *height = size.ws_row > 1 ? size.ws_row - 1 : 24;
}

void lp_terminal_show(lp_terminal *terminal, const char *frame)
{
    if (terminal->redraws)
        printf("%s" CLEAR "%s%s", terminal->last ? "" : OTHER_SCREEN, frame,
               terminal->reads_keys ? "q quits" : "");
    else
        printf("%s%s", terminal->last ? "\n" : "", frame);
    fflush(stdout);
    g_free(terminal->last);
    terminal->last = g_strdup(frame);
}

gboolean lp_terminal_wait(lp_terminal *terminal, int ms)
{
    struct pollfd fds[] = {{terminal->signals, POLLIN, 0},
                           {terminal->reads_keys ? STDIN_FILENO : -1, POLLIN, 0}};
    poll(fds, G_N_ELEMENTS(fds), ms);
    char key = 0;
    return !fds[0].revents && !ferror(stdout) &&
           !(fds[1].revents && (read(STDIN_FILENO, &key, 1) != 1 || g_ascii_tolower(key) == 'q'));
}

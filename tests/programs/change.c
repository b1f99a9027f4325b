/* change FIRST SECOND THIRD: retires so many thousand instructions in three functions, in turns.
 * The work is fixed, so its time follows the machine's speed and load as a real program's does. */
#include "work.h"

enum { TURNS = 50 };

APART void first(long thousands)
{
    RETIRE(thousands * 1000 / TURNS); /* line: first */
}

APART void second(long thousands)
{
    RETIRE(thousands * 1000 / TURNS + 2); /* line: second */
}

APART void third(long thousands)
{
    RETIRE(thousands * 1000 / TURNS + 4); /* line: third */
}

int main(int argc, char **argv)
{
    for (int turn = 0; turn < TURNS; turn++) {
        first(argument(argc, argv, 1));
        second(argument(argc, argv, 2));
        third(argument(argc, argv, 3));
    }
    return 0;
}

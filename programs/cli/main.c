#include "programs/cli/program.h"

int main(int count, char **arguments)
{
    cli_start();
    return cli_run(count, arguments, NULL);
}

#include <signal.h>

#include "neocog/neocog_serve.h"
#include "programs/cli/album/album.h"

/* Those that end the server. What nohup or a shell's & has us ignore stays ignored. */
static sigset_t ending_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < CLI_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals, numbers[i]);
        }
    }
    return signals;
}

static int run(cli_session *session)
{
    /* Blocked before the server's threads start, so that sigwait() alone takes them. */
    sigset_t signals = ending_signals();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    neocog_server_options options = {.size = sizeof options,
                                     .port = (int)cli_integer(session, "port", 0)};
    neocog_server *server;
    bool started = cli_ok(
        session, neocog_server_start(session->context, session->operands[0], &options, &server));
    if (started) {
        const char *address = neocog_server_address(server);
        if (cli_format() != CLI_TABLE) {
            cli_put_record(CLI_FIELDS({"address", cli_string(address)}));
        }
        cli_say("Open this in your browser: %s", address);
        cli_say("Each answer is saved as you give it. Ctrl-C stops the server.");
        int number;
        if (cli_flush()) {
            sigwait(&signals, &number);
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    neocog_server_free(server);
    return started ? CLI_DONE : CLI_FAILED;
}

static const cli_option options[] = {
    {"port", CLI_INTEGER, "N", "the port to listen on (default: any that is free)", .most = 65535},
    {0}};

const cli_command cli_album_serve = {
    .name = "album serve",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Name people, and correct mistakes, on a page in your browser",
    .details = "It prints the page's address, which only this machine can reach. The address holds "
               "a random token, new each time: whoever has it may read and change the album. A "
               "scan may run meanwhile.",
    .example = "neocog album serve family.album",
    .options = {options},
    .run = run,
};

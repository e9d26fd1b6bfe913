#include "programs/cli/jobs.h"

const cli_job cli_jobs[] = {
    {"Work through your own photos", {&cli_fetch, &cli_album}},
    {"Learn and recognise faces, objects or digits",
     {&cli_train, &cli_recognize, &cli_verify, &cli_enroll, &cli_remove}},
    {"Measure and look inside",
     {&cli_evaluate, &cli_validate, &cli_inspect, &cli_features, &cli_crop, &cli_info, &cli_bench}},
    {"Run other networks", {&cli_classify, &cli_classic}},
    {"Exchange models with the chapter's Delphi program", {&cli_export, &cli_import}},
    {0}};

const cli_command *cli_command_at(const cli_command *parent, int index)
{
    if (parent) {
        return parent->subcommands ? parent->subcommands[index] : NULL;
    }
    for (const cli_job *job = cli_jobs; job->title; job++) {
        for (const cli_command *const *command = job->commands; *command; command++) {
            if (index-- == 0) {
                return *command;
            }
        }
    }
    return NULL;
}

const cli_command *cli_runnable_at(int index)
{
    const cli_command *first;
    for (int i = 0; (first = cli_command_at(NULL, i)); i++) {
        if (!first->subcommands && index-- == 0) {
            return first;
        }
        const cli_command *second;
        for (int j = 0; (second = cli_command_at(first, j)); j++) {
            if (index-- == 0) {
                return second;
            }
        }
    }
    return NULL;
}

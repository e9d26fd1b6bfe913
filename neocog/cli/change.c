#include "neocog/cli/change.h"

#include "neocog/cli/files.h"
#include "neocog/cli/output.h"

static size_t pictures_of(const neocog_model *model, const char *name)
{
    const neocog_faces *faces = neocog_model_pictures(model);
    int32_t person = neocog_model_find(model, name);
    size_t count = 0;
    for (size_t i = 0; i < neocog_faces_count(faces); i++) {
        count += neocog_faces_person(faces, i) == person;
    }
    return count;
}

static void put_change(const cli_session *session, const neocog_model *changed)
{
    const char *path = session->operands[0];
    const char *person = session->operands[1];
    size_t before = pictures_of(session->model, person);
    size_t after = pictures_of(changed, person);
    size_t added = after > before ? after - before : 0;
    size_t removed = before > after ? before - after : 0;
    int32_t people = neocog_model_people(changed);
    if (cli_format() != CLI_TABLE) {
        CLI_PUT_FIELDS({"model", cli_string(path)}, {"person", cli_string(person)},
                       {"added", cli_count(added)}, {"removed", cli_count(removed)},
                       {"pictures", cli_count(after)},
                       {"threshold", cli_real(neocog_model_threshold(changed), 3)});
    }
    if (added + removed == 0 && after > 0) {
        cli_say("Added nothing: %s has these pictures already.", person);
    } else {
        cli_say("%s %zu picture%s of %s, who %s.", added > 0 ? "Added" : "Removed", added + removed,
                cli_plural(added + removed), person,
                after == 0    ? "is now unknown"
                : before == 0 ? "is new"
                              : "stays enrolled");
    }
    cli_say("%s knows %d %s, with a threshold of %.3g (it was %.3g).", path, people,
            people == 1 ? "person" : "people", (double)neocog_model_threshold(changed),
            (double)neocog_model_threshold(session->model));
}

int cli_change_model(cli_session *session, cli_change_fn change)
{
    const char *path = session->operands[0];
    if (cli_is_folder(path)) {
        return cli_error("%s: a Delphi repository keeps no pictures, so its people cannot change; "
                         "make a model file with 'neocog train DATA --from %s -o MODEL'",
                         path, path);
    }
    neocog_lock *lock = NULL;
    neocog_model *changed = NULL;
    int code = CLI_FAILED;
    if (cli_ok(session, neocog_lock_new(session->context, path, &lock)) &&
        cli_load_model(session, path)) {
        code = change(session, &changed);
    }
    if (code != CLI_FAILED && !cli_save_model(session, changed, path)) {
        code = CLI_FAILED;
    }
    neocog_lock_free(lock);
    if (code != CLI_FAILED) {
        put_change(session, changed);
    }
    neocog_model_free(changed);
    return code;
}

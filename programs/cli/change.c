#include "programs/cli/change.h"

#include <string.h>

#include "programs/cli/files.h"
#include "programs/cli/output.h"

/* Of just that spelling. */
static size_t pictures_of(const neocog_model *model, const char *name)
{
    const neocog_faces *faces = neocog_model_pictures(model);
    size_t count = 0;
    for (size_t i = 0; i < neocog_faces_count(faces); i++) {
        count += strcmp(neocog_faces_name(faces, neocog_faces_person(faces, i)), name) == 0;
    }
    return count;
}

static void put_fields(const cli_session *session, const neocog_model *changed, size_t added,
                       size_t removed, size_t pictures)
{
    if (cli_format() != CLI_TABLE) {
        const char *person = session->operand_count > 1 ? session->operands[1] : NULL;
        size_t strangers = neocog_faces_count(neocog_model_strangers(changed));
        CLI_PUT_FIELDS({"model", cli_string(session->operands[0])}, {"person", cli_string(person)},
                       {"added", cli_count(added)}, {"removed", cli_count(removed)},
                       {"pictures", cli_count(pictures)},
                       {"threshold", cli_real(neocog_model_threshold(changed), 3)},
                       {"stranger_pictures", cli_count(strangers)});
    }
}

static void put_strangers_change(const cli_session *session, const neocog_model *changed)
{
    size_t left = neocog_faces_count(neocog_model_strangers(changed));
    size_t removed = neocog_faces_count(neocog_model_strangers(session->model)) - left;
    put_fields(session, changed, 0, removed, 0);
    cli_say("Removed %zu picture%s of strangers; the model keeps %zu.", removed,
            cli_plural(removed), left);
}

static void put_persons_change(const cli_session *session, const neocog_model *changed,
                               const char *person)
{
    size_t before = pictures_of(session->model, person);
    size_t after = pictures_of(changed, person);
    size_t added = after > before ? after - before : 0;
    size_t removed = before > after ? before - after : 0;
    put_fields(session, changed, added, removed, after);
    if (added + removed == 0 && after > 0) {
        cli_say("Added nothing: %s has these pictures already.", person);
    } else {
        cli_say("%s %zu picture%s of %s, who %s.", added > 0 ? "Added" : "Removed", added + removed,
                cli_plural(added + removed), person,
                after == 0    ? "is now unknown"
                : before == 0 ? "is new"
                              : "stays enrolled");
    }
    if (after == 0 && neocog_model_find(changed, person) != NEOCOG_NOBODY) {
        cli_warning("%s: it still knows a second \"%s\", whose name differs only in its blanks or "
                    "in how an accent is stored; the same command removes them too",
                    session->operands[0], person);
    }
}

/* As the model spells it; NULL for nobody enrolled. */
static const char *stored_name(const neocog_model *model, const char *typed)
{
    return neocog_model_name(model, neocog_model_find(model, typed));
}

static void put_change(const cli_session *session, const neocog_model *changed)
{
    const char *path = session->operands[0];
    const char *typed = cli_has(session, "strangers") ? NULL : session->operands[1];
    const char *person = stored_name(session->model, typed);
    person = person ? person : stored_name(changed, typed);
    if (person) {
        put_persons_change(session, changed, person);
    } else {
        put_strangers_change(session, changed);
    }
    int32_t people = neocog_model_people(changed);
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

/* Replacing files: what is kept, what is refused, and what a kill leaves. The linker wraps the
 * system calls for this program, so that it can play a poorer file system, and die at any step. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "neocog/store/delphi.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

enum { BOB = 5002, TEAM = 5003 };

static bool like_nfs; /* without nameless files, and unable to exchange two folders */
static int close_gives, flock_gives;
static int steps_left = -1; /* the call that meets 0 is killed */

#define WRAP(name, ...)                                                                            \
    int __real_##name(__VA_ARGS__);                                                                \
    int __wrap_##name(__VA_ARGS__);                                                                \
    int __wrap_##name(__VA_ARGS__)

static void step(void)
{
    if (steps_left >= 0 && steps_left-- == 0) {
        raise(SIGKILL);
    }
}

static int failure(int code)
{
    errno = code;
    return -1;
}

WRAP(open, const char *path, int flags, ...)
{
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    int mode = nameless || flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    return nameless && like_nfs ? failure(EOPNOTSUPP) : __real_open(path, flags, mode);
}

WRAP(close, int descriptor)
{
    int result = __real_close(descriptor);
    return close_gives ? failure(close_gives) : result;
}

WRAP(flock, int descriptor, int how)
{
    return flock_gives ? failure(flock_gives) : __real_flock(descriptor, how);
}

/* A kill loses nothing that was not synced, and the tests are quicker without. */
WRAP(fsync, int descriptor)
{
    (void)descriptor;
    return step(), 0;
}

WRAP(linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return step(), __real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(rename, const char *from, const char *to)
{
    return step(), __real_rename(from, to);
}

WRAP(renameat2, int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    step();
    return like_nfs ? failure(EINVAL) : __real_renameat2(from_folder, from, to_folder, to, flags);
}

WRAP(unlink, const char *path)
{
    return step(), __real_unlink(path);
}

static neocog_context *context;
static ncg_buffer notices;
static neocog_model *model;
static char path[PATH_MAX]; /* of a file that holds "earlier" */

static void set_up(void)
{
    context = neocog_context_new();
    keep_notices(context, &notices);
    ncg_buffer_add(&notices, "", 0);
    assert_ok(context, neocog_model_load(context, "tests/formats/v1-chapter.ncg", &model));
    snprintf(path, sizeof path, "%s", scratch_file("m.ncg", "earlier", 7));
}

static void tear_down(void)
{
    neocog_model_free(model);
    neocog_context_free(context);
    ncg_buffer_release(&notices);
}

/* Whether the command succeeds in the scratch folder. */
static bool holds(const char *command)
{
    char line[2 * PATH_MAX];
    snprintf(line, sizeof line, "cd '%s' && %s", scratch_path(""), command);
    return system(line) == 0;
}

#define IS_EARLIER "test \"$(head -c 8 m.ncg)\" = earlier"
#define NOTHING_HIDDEN "test -z \"$(find . -name '.neocog*')\""

static struct stat about(const char *file)
{
    struct stat found;
    ck_assert_int_eq(lstat(file, &found), 0);
    return found;
}

/* user::rw-, user:BOB:rw-, group::---, mask::rw-, other::---, as Linux stores it. */
static const uint32_t acl[] = {2, 0x60001, -1, 0x60002, BOB, 0x4, -1, 0x60010, -1, 0x20, -1};
#define ACCESS_ACL "system.posix_acl_access"

START_TEST(a_save_keeps_the_acl_and_inherits_none)
{
    uint32_t kept[NCG_COUNT(acl)];
    ck_assert_int_eq(setxattr(scratch_path(""), "system.posix_acl_default", acl, sizeof acl, 0), 0);
    ck_assert_int_eq(chmod(path, 0640), 0);
    assert_ok(context, neocog_model_save(context, model, path));
    ck_assert_int_eq(getxattr(path, ACCESS_ACL, kept, sizeof kept), -1);
    ck_assert_int_eq(about(path).st_mode & 0777, 0640);

    ck_assert_int_eq(setxattr(path, ACCESS_ACL, acl, sizeof acl, 0), 0);
    assert_ok(context, neocog_model_save(context, model, path));
    ck_assert_int_eq(getxattr(path, ACCESS_ACL, kept, sizeof kept), sizeof acl);
    ck_assert_mem_eq(kept, acl, sizeof acl);
    ck_assert_uint_eq(notices.size, 0);
}
END_TEST

START_TEST(a_save_keeps_the_owner_or_warns)
{
    ck_assert(holds(
        "mkdir repository && chown 5001:5003 m.ncg repository && chmod 775 m.ncg repository"));
    assert_ok(context, neocog_model_save(context, model, path));
    assert_ok(context,
              neocog_model_export(context, model, scratch_path("repository"), NEOCOG_SINGLE));
    ck_assert(holds("test \"$(stat -c %u:%g:%a m.ncg repository | uniq)\" = 5001:5003:775"));
    ck_assert_uint_eq(notices.size, 0);

    int home = open(".", O_RDONLY);
    ck_assert(holds("chmod 777 .") && chdir(scratch_path("")) == 0);
    ck_assert(setegid(TEAM) == 0 && seteuid(BOB) == 0);
    neocog_status status = neocog_model_save(context, model, "m.ncg");
    ck_assert(seteuid(0) == 0 && fchdir(home) == 0);
    assert_ok(context, status);
    assert_contains((char *)notices.data, "m.ncg: saved, but its owner could not be kept");
    ck_assert_int_eq(about(path).st_gid, TEAM);
}
END_TEST

START_TEST(a_read_only_file_is_not_replaced)
{
    static const uint8_t crop[NEOCOG_CROP_BYTES];
    ck_assert(holds("mkdir r && cp m.ncg r/people.txt && chmod 444 m.ncg r/people.txt"));
    ck_assert_int_eq(neocog_model_save(context, model, path), NEOCOG_ERROR_IO);
    assert_contains(neocog_error(context), "m.ncg: cannot write it: it is read-only");
    ck_assert_int_eq(neocog_crop_save(context, crop, path), NEOCOG_ERROR_IO);
    ck_assert_int_eq(neocog_model_export(context, model, scratch_path("r"), NEOCOG_SINGLE),
                     NEOCOG_ERROR_IO);
    assert_contains(neocog_error(context), "people.txt: cannot write it: it is read-only");
    ck_assert(holds(IS_EARLIER " && test \"$(ls -A r)\" = people.txt"));
}
END_TEST

START_TEST(a_hard_link_is_split_aloud_and_a_symbolic_one_is_followed)
{
    ck_assert(holds("ln -s m.ncg soft && ln -s new.ncg ahead && ln m.ncg hard"));
    assert_ok(context, neocog_model_save(context, model, scratch_path("ahead")));
    ck_assert_uint_eq(notices.size, 0);
    assert_ok(context, neocog_model_save(context, model, scratch_path("soft")));
    assert_contains((char *)notices.data, "1 other hard link to it keeps the earlier contents");
    ck_assert(holds("test -L soft -a -L ahead && cmp m.ncg new.ncg && grep -q earlier hard"));
}
END_TEST

START_TEST(a_failed_close_or_a_taken_name_leaves_the_earlier_file)
{
    like_nfs = _i;
    close_gives = EDQUOT;
    neocog_status saved = neocog_model_save(context, model, path);
    neocog_status written = ncg_write_file(path, "later", 5, &(ncg_error){""});
    close_gives = 0;
    ck_assert(saved == NEOCOG_ERROR_IO && written == NEOCOG_ERROR_IO);
    assert_contains(neocog_error(context), "make room");

    assert_ok(context, neocog_set(context, "overwrite", "no"));
    ck_assert_int_eq(neocog_model_save(context, model, path), NEOCOG_ERROR_IO);
    assert_ok(context, neocog_model_save(context, model, scratch_path("new.ncg")));
    ck_assert(holds(IS_EARLIER " && test -s new.ncg && " NOTHING_HIDDEN));
}
END_TEST

START_TEST(where_nothing_can_be_locked_there_is_a_warning)
{
    neocog_lock *lock;
    flock_gives = ENOLCK;
    assert_ok(context, neocog_lock_new(context, path, &lock));
    assert_contains((char *)notices.data, "m.ncg: cannot lock it");
    neocog_lock_free(lock);
}
END_TEST

START_TEST(a_pipe_is_no_part_of_a_repository_and_no_model_to_change)
{
    neocog_model *none;
    neocog_lock *lock;
    const char *folder = scratch_path("r");
    assert_ok(context, neocog_model_export(context, model, folder, NEOCOG_SINGLE));
    ck_assert(holds("rm r/people.txt && mkfifo r/people.txt"));
    ck_assert_int_eq(neocog_model_load(context, folder, &none), NEOCOG_ERROR_IO);
    assert_contains(neocog_error(context), "people.txt: cannot open it: it is a pipe");
    ck_assert_int_eq(neocog_model_export(context, model, folder, NEOCOG_SINGLE), NEOCOG_ERROR_IO);
    ck_assert_int_eq(neocog_lock_new(context, scratch_path("r/people.txt"), &lock),
                     NEOCOG_ERROR_IO);
}
END_TEST

/* Saves the model, or exports it as Double, in a child. Returns false if that ended in time. */
static bool killed_at(int steps, const char *folder)
{
    pid_t child = fork();
    if (child == 0) {
        steps_left = steps;
        _exit(folder ? neocog_model_export(context, model, folder, NEOCOG_DOUBLE)
                     : neocog_model_save(context, model, path));
    }
    siginfo_t ending; /* every other child is left a zombie */
    ck_assert_int_eq(waitid(P_PID, (id_t)child, &ending, WEXITED | (steps % 2 ? WNOWAIT : 0)), 0);
    ck_assert(ending.si_code == CLD_KILLED || ending.si_status == 0);
    return ending.si_code == CLD_KILLED;
}

START_TEST(the_next_save_removes_what_a_killed_one_left)
{
    like_nfs = _i;
    int strays = 0;
    for (int steps = 0; killed_at(steps, NULL); steps++) {
        strays += !holds(NOTHING_HIDDEN);
        assert_ok(context, neocog_model_save(context, model, scratch_path("other.ncg")));
        ck_assert(holds("(cmp -s m.ncg other.ncg || " IS_EARLIER ") && " NOTHING_HIDDEN));
    }
    ck_assert_int_eq(strays, like_nfs ? 2 : 1);

    ncg_output living;
    ck_assert_int_eq(ncg_output_open(&living, path, &(ncg_error){""}), NEOCOG_OK);
    ck_assert(!killed_at(-1, NULL));
    ck_assert_int_eq(ncg_output_commit(&living, &(ncg_error){""}), NEOCOG_OK);
}
END_TEST

/* How many of the repository's files in `folder` are there; -1 if one differs from `other`'s. */
static int files_like(const char *folder, const char *other)
{
    int count = 0;
    ncg_buffer bytes[2] = {0};
    for (int i = 0; i < NCG_DELPHI_FILES && count >= 0; i++) {
        char file[2][PATH_MAX];
        ncg_error error;
        ncg_join_path(file[0], scratch_path(folder), ncg_delphi_names[i], &error);
        ncg_join_path(file[1], scratch_path(other), ncg_delphi_names[i], &error);
        if (ncg_read_file(file[0], SIZE_MAX, &bytes[0], &error) == NEOCOG_OK &&
            ncg_read_file(file[1], SIZE_MAX, &bytes[1], &error) == NEOCOG_OK) {
            count = same_bytes(bytes[0], bytes[1]) ? count + 1 : -1;
        }
    }
    ncg_buffer_release(&bytes[0]);
    ncg_buffer_release(&bytes[1]);
    return count;
}

START_TEST(a_kill_never_mixes_two_repositories)
{
    bool other_file = _i == 1;
    like_nfs = _i == 2;
    assert_ok(context, neocog_model_export(context, model, scratch_path("old"), NEOCOG_SINGLE));
    assert_ok(context, neocog_model_export(context, model, scratch_path("new"), NEOCOG_DOUBLE));
    ck_assert(!other_file || holds("mkdir r && echo mine > r/notes"));
    int steps = 0;
    for (bool killed = true; killed; steps++) {
        /* Each round also clears up after the one before. */
        assert_ok(context, neocog_model_export(context, model, scratch_path("r"), NEOCOG_SINGLE));
        ck_assert_int_eq(files_like("r", "old"), NCG_DELPHI_FILES);
        killed = killed_at(steps, scratch_path("r"));
        int old = files_like("r", "old");
        int new = files_like("r", "new");
        bool whole = old == NCG_DELPHI_FILES || new == NCG_DELPHI_FILES;
        ck_assert(whole || (_i > 0 && NCG_MAX(old, new) >= 0 &&
                            access(scratch_path("r/planes.dat"), F_OK) != 0 &&
                            files_like("r/" NCG_DELPHI_PENDING, "new") == NCG_DELPHI_FILES));
        neocog_model *left;
        assert_ok(context, neocog_model_load(context, scratch_path("r"), &left));
        neocog_model_free(left);
    }
    ck_assert_int_gt(steps, 2 * NCG_DELPHI_FILES);
    ck_assert_int_eq(files_like("r", "new"), NCG_DELPHI_FILES);
    ck_assert(holds(NOTHING_HIDDEN) && (!other_file || holds("grep -q mine r/notes")));
}
END_TEST

static bool has_acls(void)
{
    const char *folder = getenv("TMPDIR");
    return getxattr(folder ? folder : "/tmp", ACCESS_ACL, NULL, 0) >= 0 || errno == ENODATA;
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    if (has_acls()) {
        tcase_add_test(tests, a_save_keeps_the_acl_and_inherits_none);
    } else {
        skip_tests("keeping an ACL", "the temporary folder's file system has none");
    }
    if (geteuid() == 0) {
        tcase_add_test(tests, a_save_keeps_the_owner_or_warns);
    } else {
        skip_tests("keeping another user's file", "only root can make one");
    }
    tcase_add_test(tests, a_read_only_file_is_not_replaced);
    tcase_add_test(tests, a_hard_link_is_split_aloud_and_a_symbolic_one_is_followed);
    tcase_add_loop_test(tests, a_failed_close_or_a_taken_name_leaves_the_earlier_file, 0, 2);
    tcase_add_test(tests, where_nothing_can_be_locked_there_is_a_warning);
    tcase_add_test(tests, a_pipe_is_no_part_of_a_repository_and_no_model_to_change);
    tcase_add_loop_test(tests, the_next_save_removes_what_a_killed_one_left, 0, 2);
    tcase_add_loop_test(tests, a_kill_never_mixes_two_repositories, 0, 3);
}

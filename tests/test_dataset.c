#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"
#include "neocog/dataset/list.h"
#include "neocog/dataset/rows.h"
#include "neocog/dataset/walk.h"
#include "tests/support/harness.h"

#define BYTES(literal)                                                                             \
    {                                                                                              \
        (literal), sizeof(literal) - 1                                                             \
    }

typedef struct {
    const char *data;
    size_t size;
} bytes;

/* Makes files that begin as a JPEG does, and works in their folder from here on. */
static void make_pictures(const char *names)
{
    while (*names) {
        char name[256];
        int length = (int)strcspn(names, "|");
        snprintf(name, sizeof name, "%.*s", length, names);
        scratch_file(name, "\xff\xd8\xff\xe0", 4);
        names += length + (names[length] == '|');
    }
    ck_assert_int_eq(chdir(scratch_path("")), 0);
}

static void make_text(const char *name, const char *text)
{
    scratch_file(name, text, strlen(text));
}

static void make_link(const char *name, const char *target)
{
    ck_assert_int_eq(symlink(target, scratch_path(name)), 0);
}

static void add_notice(void *text, neocog_notice_kind kind, const char *notice)
{
    ncg_buffer_printf(text, "%s%s|", kind == NEOCOG_WARNING ? "warning: " : "note: ", notice);
}

/* "path=label|" for each picture and "!message|" for each failure; then the notices. */
static const char *walked_for(const char *input, neocog_read_options options,
                              ncg_walk_purpose purpose)
{
    static ncg_buffer text;
    text.size = 0;
    ncg_error error;
    ncg_walk *walk;
    ck_assert_int_eq(ncg_walk_new(&input, 1, &options, purpose, &walk, &error), NEOCOG_OK);
    size_t count = 0;
    for (ncg_entry entry; ncg_walk_next(walk, &entry);) {
        if (entry.error) {
            ncg_buffer_printf(&text, "!%s|", entry.error);
        } else {
            ncg_buffer_printf(&text, "%s=%s|", entry.path, entry.label ? entry.label : "");
        }
        ck_assert_uint_ge(ncg_walk_estimate(walk), ++count);
    }
    ck_assert_uint_eq(ncg_walk_estimate(walk), count);
    neocog_context *context = neocog_context_new();
    neocog_on_notice(context, add_notice, &text);
    ncg_walk_notify(walk, context);
    neocog_context_free(context);
    ncg_walk_free(walk);
    return (const char *)text.data;
}

static const char *walked(const char *input, const char *pattern)
{
    return walked_for(input, (neocog_read_options){.label_pattern = pattern}, NCG_WALK_FOR_SCAN);
}

static const char *walked_as_set(const char *input, const char *column)
{
    return walked_for(input, (neocog_read_options){.column = column}, NCG_WALK_FOR_SET);
}

START_TEST(folders_name_people_in_natural_order)
{
    make_pictures("set/s10/1.jpg|set/s2/10.jpg|set/s2/9.JPG|set/s2/trip/day 1/a.png");
    ck_assert_str_eq(walked("set/", NULL), "set/s2/9.JPG=s2|set/s2/10.jpg=s2|"
                                           "set/s2/trip/day 1/a.png=s2|set/s10/1.jpg=s10|");
}
END_TEST

START_TEST(content_decides_and_clutter_is_passed_over)
{
    make_pictures("set/ana/bare|set/ana/wrong.txt|set/ana/._1.jpg|set/.cache/1.jpg|"
                  "set/__MACOSX/ana/1.jpg|set/ana/Thumbs.db|set/#recycle/1.jpg|"
                  "set/$Recycle.Bin/1.jpg|set/@Recycle/1.jpg|set/ana/#snapshot/1.jpg");
    make_text("set/ana/damaged.jpg", "not a picture");
    make_text("set/ana/README", "P1 and P2 are the two sittings");
    make_text("set/ana/BMW.log", "BMW showroom, the second day");
    make_text("set/.DS_Store", "");
    ck_assert_int_eq(mkfifo("set/ana/pipe.jpg", 0600), 0);
    ck_assert_str_eq(walked("set", NULL),
                     "set/ana/bare=ana|set/ana/damaged.jpg=ana|set/ana/wrong.txt=ana|");
    ck_assert_str_eq(walked("set/ana/wrong.txt", NULL), "set/ana/wrong.txt=|");
}
END_TEST

static const char *const flat_names[][2] = {{"ana.jpg", "ana"},
                                            {"person3_12.bmp", "person3"},
                                            {"ana2.png", "ana"},
                                            {"ana (2).jpg", "ana"},
                                            {"Ana B.-07.jpg", "Ana B"},
                                            {"12.jpg", "12"},
                                            {"12_3.jpg", "12"},
                                            {"ana_1", "ana"},
                                            {"Jos\xe9 1.jpg", "José"},
                                            {"subject01.happy", "subject01"},
                                            {"s7.left.png", "s7"},
                                            {"subject01.gif", "subject01"},
                                            {"subject_01.sad.png", "subject_01"},
                                            {"ana2.dat", "ana"},
                                            {"ana2.jpg_large", "ana"},
                                            {"Imogen_1.jpg", "Imogen"},
                                            {"sam_0001.jpg", "sam"},
                                            {"20231234_1.jpg", "20231234"}};

START_TEST(flat_names_give_the_person)
{
    make_pictures(flat_names[_i][0]);
    char expected[64];
    snprintf(expected, sizeof expected, "./%s=%s|", flat_names[_i][0], flat_names[_i][1]);
    ck_assert_str_eq(walked_as_set(".", NULL), expected);
}
END_TEST

static const char *const camera_names[] = {"IMG_4104.png",
                                           "DSC0012.jpg",
                                           "_DSC0012.JPG",
                                           "P1010001.JPG",
                                           "PXL_20240101_101112345.MP.jpg",
                                           "IMG-20240101-WA0001.jpg",
                                           "20240101_101112.jpg",
                                           "Screenshot 2024-01-01.png",
                                           "image (2).png",
                                           "0A1B2C3D-1111-2222-3333-444455556666.jpeg"};

START_TEST(a_cameras_name_says_nobody)
{
    make_pictures(camera_names[_i]);
    make_text("README", "from the trip");
    assert_contains(walked_as_set(".", NULL), "!.: a name such as");
    ck_assert_ptr_null(strchr(walked(".", NULL), '!'));
    make_pictures("ana/IMG_1.jpg");
    assert_contains(walked_as_set(".", NULL), "./ana/IMG_1.jpg=ana|");
    assert_contains(walked_as_set(".", NULL), "!./");
}
END_TEST

START_TEST(a_person_without_pictures_is_warned_of)
{
    make_pictures("set/ana/1.jpg|set/bo/.hidden.jpg|set/ana/empty/.hidden.jpg");
    make_text("set/README", "");
    make_link("set/cy", "../unplugged/cy");
    make_link("set/di", "ana");
    const char *text = walked_as_set("set", NULL);
    assert_contains(text, "=ana|warning: set/bo: \"bo\" is left out");
    assert_contains(text, "warning: set/cy: \"cy\" is left out, because it is a link that leads");
    assert_contains(text, "warning: set/di: \"di\" is left out");
    ck_assert_ptr_null(strstr(text, "README"));
    ck_assert_str_eq(walked("set", NULL), "set/ana/1.jpg=ana|");
    make_text("list", "gone/1;bo\nset/ana/1.jpg;ana\n");
    assert_contains(walked_as_set("list", NULL), "warning: list: gone/1 is not there");
}
END_TEST

START_TEST(a_pattern_captures_the_person)
{
    make_pictures("set/01-ana.jpg|set/other.jpg|set/2020/02-bo.jpg");
    ck_assert_str_eq(walked("set", "^\\d+-([a-z]+)"),
                     "set/01-ana.jpg=ana|set/2020/02-bo.jpg=bo|set/other.jpg=|");
    ncg_error error;
    ncg_walk *walk;
    neocog_read_options options = {.label_pattern = "([a"};
    ck_assert_int_eq(ncg_walk_new(NULL, 0, &options, NCG_WALK_FOR_SET, &walk, &error),
                     NEOCOG_ERROR_ARGUMENT);
    assert_contains(error.text, "([a");
}
END_TEST

START_TEST(links_are_read_once)
{
    make_pictures("set/ana/1.jpg|away/bo/1.jpg|away/other/1.jpg|away/lone.jpg");
    make_link("set/ana/loop", "..");
    make_link("set/ana/above", "../..");
    make_link("set/ana/self", "self");
    make_link("set/ana/again.jpg", "1.jpg");
    make_link("set/ana/lone.jpg", "../../away/lone.jpg");
    make_link("set/alias", "ana");
    make_link("set/bo", "../away/bo");
    make_link("set/bo2", "../away/bo");
    make_link("away/bo/up", "..");
    make_link("away/bo/again.jpg", "1.jpg");
    make_link("away/bo/shared.jpg", "../../set/ana/1.jpg");
    ck_assert_str_eq(walked("set", NULL), "set/ana/1.jpg=ana|set/ana/lone.jpg=ana|"
                                          "set/bo/1.jpg=bo|set/bo/shared.jpg=bo|");
}
END_TEST

START_TEST(inputs_without_pictures_say_why)
{
    make_pictures("set/.hidden.jpg");
    make_text("notes.txt", "nothing\nof use\n");
    assert_contains(walked("set", NULL), "!set: there is no picture");
    assert_contains(walked("missing", NULL), "!missing: cannot open it");
    assert_contains(walked("notes.txt", NULL), "!notes.txt: neither a picture nor a list");
}
END_TEST

static const bytes untidy_lists[] = {
    BYTES("a/1.jpg;ana\né/2;Zoé\n"),
    BYTES("a/1.jpg,ana\r\n\r\n,\r\né/2,Zoé"),
    BYTES("a/1.jpg\tana\ré/2\tZoé\r\x1a"),
    BYTES("\xef\xbb\xbf\"a/1.jpg\" ; \"ana\"\n  é/2 ;Zoé\xc2\xa0;;\n"),
    BYTES("Faces, spring\n\nsep=;\npath;person\na\\1.jpg;ana\n# later\npath;person\né\\2;Zoé\n"),
    BYTES("a/1.jpg;ana\n\xe9/2;Zo\xe9\xa0\n"),
    BYTES("```csv\na/1.jpg;ana\né/2;Zoé\nTotal;2\n```\n"),
    BYTES("ana,a/1.jpg\nZoé,é/2\n"),
    BYTES(",file,age,Person\n0,a/1.jpg,31,ana\n1,é/2,,Zoé\n"),
    BYTES("a/1.jpg;ana\né/2,Zoé\n"),
    BYTES("\xff\xfe"
          "a\0/\0001\0.\0j\0p\0g\0\t\0a\0n\0a\0\r\0\n\0\xe9\0/\0002\0\t\0Z\0o\0\xe9\0"),
    BYTES("\0a\0/\0001\0.\0j\0p\0g\0;\0a\0n\0a\0\n\0\xe9\0/\0002\0;\0Z\0o\0\xe9"),
};

START_TEST(untidy_lists_read_as_the_clean_one)
{
    make_pictures("set/a/1.jpg|set/é/2");
    scratch_file("set/list.csv", untidy_lists[_i].data, untidy_lists[_i].size);
    ck_assert_str_eq(walked("set/list.csv", NULL), "set/a/1.jpg=ana|set/é/2=Zoé|");
}
END_TEST

/* A list, what --column says, and the column that must be taken for Ana B; NULL if it is in doubt.
 */
static const char *const headed_lists[][3] = {
    {"Name,Class,Photo\nAna B,7B,1.jpg", NULL, "\"Name\" (column 1)"},
    {"Class,Name,Photo\n7B,Ana B,1.jpg", NULL, "\"Name\" (column 2)"},
    {"Full Name;Year;Photo file\nAna B;2020;1.jpg", NULL, "\"Full Name\""},
    {"File name,TeacherName,student_name\n1.jpg,Mr X,Ana B", NULL, "\"student_name\""},
    {"Names, by class\nID,Class,Pupil,Photo\n3,7B,Ana B,1.jpg", NULL, "\"Pupil\""},
    {"Sch\xfcler;Jahr;Foto\nAna B;2020;1.jpg", NULL, "\"Schüler\""},
    {"path,width,class,split\n1.jpg,92,Ana B,train", NULL, "\"class\""},
    {"Ana B;2020;1.jpg", NULL, "column 1 (\"Ana B\")"},
    {"1.jpg;Ana B;smiling", NULL, "column 2"},
    {"Name,Nick,Photo\nAnabela,Ana B,1.jpg", "nick", "\"Nick\""},
    {"7B,Ana B,1.jpg", "2", "column 2"},
    {"Last name,First name,Photo\nB,Ana,1.jpg", "First name + Last name", "\"First name\""},
    {"Last name,First name,Photo\nB,Ana,1.jpg", NULL, NULL},
    {"Name,Surname,Photo\nAna,B,1.jpg", NULL, NULL},
    {"Name,Person,Photo\nx,Ana B,1.jpg", NULL, NULL},
    {"Photo,Class,Kid\n1.jpg,7B,Ana B", NULL, NULL},
    {"Ana B,7B,1.jpg", NULL, NULL},
    {"1.jpg,2020,Ana B", NULL, NULL},
    {"Name,Photo\nAna B,1.jpg", "Nome", NULL},
    {"Name,Photo\nAna B,1.jpg", "Photo", NULL},
    {"Name,Photo\nAna B,1.jpg", "3", NULL},
};

START_TEST(the_persons_column_is_named_or_asked_for)
{
    make_pictures("1.jpg");
    make_text("list", headed_lists[_i][0]);
    const char *text = walked_as_set("list", headed_lists[_i][1]);
    if (headed_lists[_i][2]) {
        assert_contains(text, "1.jpg=Ana B|note: list: the person is taken from");
        assert_contains(text, headed_lists[_i][2]);
    } else {
        assert_contains(text, "!list: ");
        assert_contains(text, "--column");
        ck_assert_ptr_null(strstr(text, "1.jpg="));
        assert_contains(walked("list", NULL), "1.jpg=");
    }
}
END_TEST

START_TEST(joined_lists_may_order_their_columns_differently)
{
    make_pictures("1.jpg");
    make_text("list", "Name,Class,Photo\nana,7B,1.jpg\nPhoto,Class,Name\n1.jpg,8A,bo\n");
    ck_assert_str_eq(walked("list", NULL), "1.jpg=ana|1.jpg=bo|");
}
END_TEST

START_TEST(what_recognize_writes_is_a_list)
{
    make_pictures("=1.jpg|\xe9.jpg|'-2.jpg");
    make_text("list", "file,x,y,w,h,person,score,error,person_1,score_1,face\n"
                      "./gone.jpg,,,,,,,\"./gone.jpg: cannot open it; check the path\",,,\n"
                      "'=1.jpg,0,0,9,9,'@ana,0.9,,bo,0.9,1\n'=1.jpg,9,0,5,5,'t Hart,0.9,,bo,0.9,2\n"
                      "\\xe9.jpg,0,0,9,9,''=x,0.9,,bo,0.9,1\n'-2.jpg,0,0,9,9,,0.1,,bo,0.1,1\n");
    assert_contains(walked_as_set("list", NULL),
                    "./gone.jpg=|=1.jpg=@ana|=1.jpg='t Hart|\xe9.jpg='=x|'-2.jpg=|");
    ck_assert_str_eq(walked("list", NULL), "./gone.jpg=|=1.jpg=@ana|\xe9.jpg='=x|'-2.jpg=|");
}
END_TEST

START_TEST(paths_are_beside_the_list_or_else_in_the_working_folder)
{
    make_pictures("lists/a/1.jpg|a/1.jpg|a/2.jpg|3.jpg");
    make_text("lists/all.csv", "a/gone;x\na/1.jpg;x\na/2.jpg;x\n3.jpg;x\nb/4.jpg;x\n");
    ck_assert_str_eq(walked("lists/all.csv", NULL),
                     "lists/a/gone=x|lists/a/1.jpg=x|a/2.jpg=x|3.jpg=x|lists/b/4.jpg=x|");
}
END_TEST

START_TEST(names_stay_as_typed)
{
    make_pictures("1,2.jpg");
    make_text("list", "1,2.jpg;Smith, J\n1,2.jpg;\"a;\"\"b\"\"\nc\"\n1,2.jpg;\"Bo\" D\n"
                      "1,2.jpg;=1+\x1b\n1,2.jpg;\"open\n1,2.jpg\n");
    ck_assert_str_eq(walked("list", NULL), "1,2.jpg=Smith, J|1,2.jpg=a;\"b\"\nc|1,2.jpg=\"Bo\" D|"
                                           "1,2.jpg==1+\x1b|1,2.jpg=\"open|1,2.jpg=|");
}
END_TEST

START_TEST(a_doubtful_line_costs_only_itself)
{
    make_pictures("1.jpg");
    make_text("list", "1.jpg,ana\n1.jpg,Smith, J\n,bo\n1.jpg,cy\n");
    const char *text = walked("list", NULL);
    assert_contains(text, "1.jpg=ana|!list: line 2 has more cells");
    assert_contains(text, "|!list: line 3 names no picture");
    assert_contains(text, "|1.jpg=cy|");
}
END_TEST

START_TEST(a_line_past_the_limit_is_refused_unread)
{
    static char text[100 * NCG_MAX_LINE_BYTES];
    memset(text, 'x', sizeof text);
    FILE *file = fmemopen(text, sizeof text, "rb");
    ncg_labelling labelling = {0};
    ncg_list *list = ncg_list_new(file, "long.csv", &labelling);
    ncg_entry entry;
    ck_assert(ncg_list_next(list, &entry) && entry.whole_input);
    ck_assert_int_eq(entry.status, NEOCOG_ERROR_LIMIT);
    ck_assert_int_le(ftell(file), 3 * NCG_MAX_LINE_BYTES);
    ck_assert(!ncg_list_next(list, &entry));
    ncg_list_free(list);
}
END_TEST

/* Long enough that quotes and surrogate pairs fall across the reader's chunks. */
START_TEST(random_names_come_back_from_utf16)
{
    static const char *const spelled[] = {"\"", ";", "\n", "é", "😀", "a"};
    static const bytes encoded[] = {BYTES("\"\0\"\0"),       BYTES(";\0"),
                                    BYTES("\n\0"),           BYTES("\xe9\0"),
                                    BYTES("\x3d\xd8\0\xde"), BYTES("a\0")};
    static const bytes opening = BYTES("1\0.\0p\0n\0g\0;\0\"\0");
    ncg_random random = {1};
    ncg_buffer file = {0};
    ncg_buffer expected = {0};
    for (int line = 0; line < 5000; line++) {
        ncg_buffer_add(&file, opening.data, opening.size);
        ncg_buffer_printf(&expected, "1.png=");
        for (size_t left = 1 + ncg_random_below(&random, 20); left > 0; left--) {
            size_t pick = ncg_random_below(&random, NCG_COUNT(spelled));
            ncg_buffer_add(&file, encoded[pick].data, encoded[pick].size);
            ncg_buffer_printf(&expected, "%s", spelled[pick]);
        }
        ncg_buffer_add(&file, "\"\0\n\0", 4);
        ncg_buffer_printf(&expected, "|");
    }
    make_pictures("1.png");
    scratch_file("list", file.data, file.size);
    ck_assert(strcmp(walked("list", NULL), (char *)expected.data) == 0);
    ncg_buffer_release(&file);
    ncg_buffer_release(&expected);
}
END_TEST

START_TEST(the_first_entry_gives_an_estimate)
{
    make_pictures("set/a/1.jpg|set/a/2.jpg|set/b/1.jpg|set/b/2.jpg|set/c/1.jpg|set/c/2.jpg");
    make_text("list", "1.jpg;a\n2.jpg;a\n3.jpg;b\n4.jpg;b\n5.jpg;c\n6.jpg;c\n");
    const char *input = _i == 0 ? "set" : "list";
    ncg_error error;
    ncg_walk *walk;
    ncg_entry entry;
    neocog_read_options options = {0};
    ck_assert_int_eq(ncg_walk_new(&input, 1, &options, NCG_WALK_FOR_SET, &walk, &error), NEOCOG_OK);
    ck_assert(ncg_walk_next(walk, &entry));
    ck_assert_uint_eq(ncg_walk_estimate(walk), 6);
    ncg_walk_free(walk);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, folders_name_people_in_natural_order);
    tcase_add_test(tests, content_decides_and_clutter_is_passed_over);
    tcase_add_loop_test(tests, flat_names_give_the_person, 0, NCG_COUNT(flat_names));
    tcase_add_loop_test(tests, a_cameras_name_says_nobody, 0, NCG_COUNT(camera_names));
    tcase_add_test(tests, a_person_without_pictures_is_warned_of);
    tcase_add_test(tests, a_pattern_captures_the_person);
    tcase_add_test(tests, links_are_read_once);
    tcase_add_test(tests, inputs_without_pictures_say_why);
    tcase_add_loop_test(tests, untidy_lists_read_as_the_clean_one, 0, NCG_COUNT(untidy_lists));
    tcase_add_loop_test(tests, the_persons_column_is_named_or_asked_for, 0,
                        NCG_COUNT(headed_lists));
    tcase_add_test(tests, joined_lists_may_order_their_columns_differently);
    tcase_add_test(tests, what_recognize_writes_is_a_list);
    tcase_add_test(tests, paths_are_beside_the_list_or_else_in_the_working_folder);
    tcase_add_test(tests, names_stay_as_typed);
    tcase_add_test(tests, a_doubtful_line_costs_only_itself);
    tcase_add_test(tests, a_line_past_the_limit_is_refused_unread);
    tcase_add_test(tests, random_names_come_back_from_utf16);
    tcase_add_loop_test(tests, the_first_entry_gives_an_estimate, 0, 2);
}

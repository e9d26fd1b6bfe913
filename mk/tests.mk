# Each tests/test_NAME.c is a program. They run from the root of the tree.
#
# make tests        build them
# make check        build and run them all; make check-NAME runs one

CHECK_CFLAGS ?= $(shell pkg-config --cflags check 2>/dev/null)
CHECK_LIBS ?= $(shell pkg-config --libs check 2>/dev/null || echo -lcheck -lsubunit)

TEST_SOURCES := $(wildcard tests/test_*.c)
TESTS += $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
SUPPORT_OBJECTS := $(call objects,$(wildcard tests/support/*.c))

.PHONY: tests check
tests: $(TESTS) $(MODULES)

$(SUPPORT_OBJECTS) $(call objects,$(TEST_SOURCES)): OBJECT_FLAGS += $(CHECK_CFLAGS)

$(BUILD)/tests/libsupport.a: $(SUPPORT_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^
	ln -sfn ../modules $(@D)/modules

# TEST_LIBS is for one test's own libraries and linker options.
$(BUILD)/tests/test_%: $(BUILD)/obj/tests/test_%.o $(BUILD)/tests/libsupport.a $(BUILD)/libneocog.a
	$(LINK) $^ $(TEST_LIBS) $(CHECK_LIBS) $(LIBRARY_LIBS) -o $@

check: tests
	@tests/run $(TESTS)

check-%: $(BUILD)/tests/test_% $(MODULES)
	@tests/run $<

$(BUILD)/tests/test_model_file: TEST_LIBS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=write
$(BUILD)/tests/test_saving: TEST_LIBS = $(foreach function,open close flock fsync linkat rename \
	renameat2 unlink,-Wl,--wrap=$(function))

# make check-released-program   a program built on the released header, against the shared library

RELEASED_PROGRAM := $(BUILD)/tests/released_program
TESTS += $(RELEASED_PROGRAM)

$(BUILD)/obj/tests/released/program.o: OBJECT_FLAGS = $(CHECK_CFLAGS)

# An RPATH, unlike a RUNPATH, wins over an installed copy on LD_LIBRARY_PATH.
$(RELEASED_PROGRAM): $(BUILD)/obj/tests/released/program.o $(BUILD)/$(SHARED)
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/..' $(CHECK_LIBS) -o $@

.PHONY: check-released-program
check-released-program: $(RELEASED_PROGRAM) $(MODULES)
	@tests/run $<

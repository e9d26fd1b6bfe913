CPU_SOURCES := $(wildcard kernels/cpu/*.c)
LIBRARY_SOURCES += $(CPU_SOURCES)
# The kernels say where they fuse a multiplication and an addition, so that tiles of every shape
# round alike.
$(call objects,$(CPU_SOURCES)): OBJECT_FLAGS = -O3 -ffp-contract=off

$(BUILD)/tests/test_cpu: TEST_LIBS = -Wl,--wrap=calloc

CPU_SOURCES := $(wildcard kernels/neocognitron/cpu/*.c)
LIBRARY_SOURCES += $(CPU_SOURCES)
# The kernels say where they fuse a multiplication and an addition, so that tiles of every shape
# round alike.
$(call objects,$(CPU_SOURCES)): OBJECT_FLAGS = -O3 -ffp-contract=off
# These checks would keep a tile's sums in memory, and make every sanitized test ten times slower.
# Each load and store is still checked, and so are bounds and overflow.
ifneq ($(findstring address,$(SANITIZE)),)
$(call objects,$(patsubst %,kernels/neocognitron/cpu/%.c,avx512 avx2 portable)): OBJECT_FLAGS += -g1 \
	-fno-sanitize-address-use-after-scope -fno-sanitize=pointer-overflow,null,alignment,object-size
endif

$(BUILD)/tests/test_cpu: TEST_LIBS = -Wl,--wrap=calloc

GRAPH_CPU_SOURCES := $(wildcard kernels/graph/cpu/*.c)
GRAPH_LOOP_OBJECTS := $(call objects,$(patsubst %,kernels/graph/cpu/%.c,avx512 avx2 portable))
LIBRARY_SOURCES += $(GRAPH_CPU_SOURCES)
# For the reasons given in cpu.mk.
$(call objects,$(GRAPH_CPU_SOURCES)): OBJECT_FLAGS = -O3 -ffp-contract=off
ifneq ($(findstring address,$(SANITIZE)),)
$(GRAPH_LOOP_OBJECTS): OBJECT_FLAGS += -g1 -O2 -fno-sanitize-address-use-after-scope \
	-fno-sanitize=pointer-overflow,null,alignment,object-size
endif
# With a sanitizer, clang takes minutes to unroll the inner loops.
ifneq ($(and $(SANITIZE),$(findstring clang,$(CC))),)
$(GRAPH_LOOP_OBJECTS): OBJECT_FLAGS += -O1 -DNCG_KEEP_LOOPS -fno-sanitize=fuzzer-no-link
endif

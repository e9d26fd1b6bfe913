GRAPH_CPU_SOURCES := $(wildcard kernels/graph/cpu/*.c)
LIBRARY_SOURCES += $(GRAPH_CPU_SOURCES)
# For the reasons given in cpu.mk.
$(call objects,$(GRAPH_CPU_SOURCES)): OBJECT_FLAGS = -O3 -ffp-contract=off
ifneq ($(findstring address,$(SANITIZE)),)
$(call objects,$(patsubst %,kernels/graph/cpu/%.c,avx512 avx2 portable)): OBJECT_FLAGS += -g1 -O2 \
	-fno-sanitize-address-use-after-scope -fno-sanitize=pointer-overflow,null,alignment,object-size
endif

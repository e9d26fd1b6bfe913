LIBRARY_SOURCES += $(wildcard kernels/cpu/*.c)
$(call objects,$(wildcard kernels/cpu/*.c)): OBJECT_FLAGS = -O3 -ffp-contract=fast

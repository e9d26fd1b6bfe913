NEIGHBOUR_CPU_SOURCES := $(wildcard kernels/neighbours/cpu/*.c)
LIBRARY_SOURCES += kernels/neighbours/reference/find.c $(NEIGHBOUR_CPU_SOURCES) \
	$(if $(WITH_CUDA),kernels/neighbours/cuda/find.cu,kernels/neighbours/cuda/absent.c)
$(call objects,$(NEIGHBOUR_CPU_SOURCES)): OBJECT_FLAGS = -O3
$(call objects,neocog/grouping/pile.c): OBJECT_FLAGS = -O3

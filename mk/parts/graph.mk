LIBRARY_SOURCES += $(wildcard kernels/graph/*.c kernels/graph/passes/*.c kernels/graph/reference/*.c)
LIBRARY_SOURCES += kernels/graph/cuda/absent.c

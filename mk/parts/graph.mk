LIBRARY_SOURCES += $(wildcard kernels/graph/*.c kernels/graph/passes/*.c kernels/graph/reference/*.c)

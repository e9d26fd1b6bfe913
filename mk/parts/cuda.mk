LIBRARY_SOURCES += kernels/cuda/absent.c

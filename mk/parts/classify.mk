LIBRARY_SOURCES += $(wildcard neocog/graph/*.c neocog/classify/*.c)

$(call objects,neocog/picture/resample.c): OBJECT_FLAGS = -O3

LIBRARY_SOURCES += $(wildcard neocog/scan/*.c)
$(call objects,neocog/picture/picture.c): OBJECT_FLAGS = -O3

LIBRARY_SOURCES += $(wildcard neocog/network/onnx/*.c)
LIBRARY_SOURCES += $(wildcard neocog/network/dlib/*.c)

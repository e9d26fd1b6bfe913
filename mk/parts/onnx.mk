LIBRARY_SOURCES += $(wildcard neocog/network/onnx/*.c)

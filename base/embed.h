#ifndef NCG_BASE_EMBED_H
#define NCG_BASE_EMBED_H

/* Compiles a file of the tree in as the bytes from `name` to `name##_end`, where a NUL stands. */
#define NCG_EMBED(name, path)                                                                      \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" path "\"\n" #name           \
            "_end:\n.byte 0\n.popsection");                                                        \
    __attribute__((visibility("hidden"))) extern const char(name)[], name##_end[]

#endif

// What some scanners use beyond the C library that tree-sitter offers in WebAssembly.

#include <stddef.h>
#include <stdio.h>

#define static_assert _Static_assert
#define exit(status) __builtin_trap()
#define fprintf(...) ((void)0)
#define isdigit(character) ((unsigned)(character) - '0' < 10)

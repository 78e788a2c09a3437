// Compiles only with flags under which unnorm::compiled can choose its instruction set at run time.
#include <cstdlib>

#if !defined(__x86_64__) || !defined(__ELF__) || !defined(__GLIBC__)
#error "The choice needs the indirect functions of glibc on x86-64."
#elif defined(__AVX__)
#error "The flags have made the choice."
#endif

int main() {}

// Loads the module that its argument names, privately, and runs it. It fails if MPI was there
// before.
#include <dlfcn.h>

int main(int /*argc*/, char** argv) {
  if (dlsym(RTLD_DEFAULT, "MPI_Get_version") != nullptr) return 1;
  return reinterpret_cast<int (*)()>(dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "run"))();
}

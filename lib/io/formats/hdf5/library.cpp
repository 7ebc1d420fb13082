#include "lib/io/formats/hdf5/library.h"

#include <dlfcn.h>
#include <link.h>

#include "lib/base/fail.h"
#include "lib/io/formats/hdf5/lzf.h"

// Null in a static program, where a loaded library would bring a second libc.
#pragma weak _DYNAMIC

namespace tensoreval::hdf5 {
namespace {

void* library() {
  static void* const handle = dlopen(TENSOREVAL_HDF5_SONAME, RTLD_NOW | RTLD_LOCAL);
  return handle;
}

}  // namespace

Problem load_library() {
  if (_DYNAMIC == nullptr) return "the static program cannot read HDF5; use another build";
  if (library() != nullptr) return std::nullopt;
  return "reading HDF5 needs the library " TENSOREVAL_HDF5_SONAME "; install it";
}

void* symbol(const char* name) {
  void* const address = dlsym(library(), name);
  if (address == nullptr) fail("{} has no {}", TENSOREVAL_HDF5_SONAME, name);
  return address;
}

std::int64_t checked(std::int64_t result) {
  if (result >= 0) return result;
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  TENSOREVAL_HDF5(H5Ewalk2)(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  fail("the HDF5 file is damaged or cut short: {:.200}", cause);
}

hid_t open_file(const Location& location) {
  checked(TENSOREVAL_HDF5(H5open)());
  TENSOREVAL_HDF5(H5Eset_auto2)(H5E_DEFAULT, nullptr, nullptr);
  checked(TENSOREVAL_HDF5(H5PLset_loading_state)(0));
  register_lzf();
  const Handle access(TENSOREVAL_HDF5(H5Pcreate)(*TENSOREVAL_HDF5(H5P_CLS_FILE_ACCESS_ID_g)));
  checked(TENSOREVAL_HDF5(H5Pset_file_locking)(access, false, true));
  const bool is_image = location.path.empty();
  if (is_image) {
    checked(TENSOREVAL_HDF5(H5Pset_fapl_core)(access, 1 << 16, false));
    checked(TENSOREVAL_HDF5(H5Pset_file_image)(access, const_cast<char*>(location.image.data()),
                                               location.image.size()));
  }
  // H5F_ACC_RDONLY, whose macro would call into the library.
  constexpr unsigned kReadOnly = 0;
  // An image needs a name that no file has.
  const char* const name = is_image ? "/dev/null/image" : location.path.c_str();
  return checked(TENSOREVAL_HDF5(H5Fopen)(name, kReadOnly, access));
}

}  // namespace tensoreval::hdf5

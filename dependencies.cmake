# Finds what the product is built from, and names all that is missing at once, by Debian's packages.
set(missing "")

macro(tilemf_find debian_package name)
  find_package(${name} QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endmacro()

macro(tilemf_find_module debian_package name)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET lib${name})
  if(NOT ${name}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endmacro()

tilemf_find(libc6-dev Threads)
tilemf_find(libc6-dev Iconv)
tilemf_find(libtbb-dev TBB)
tilemf_find(libeigen3-dev Eigen3 NO_MODULE) # asking for 3.4 would refuse 5
tilemf_find(libfmt-dev fmt)
tilemf_find(libspdlog-dev spdlog)
tilemf_find(libcli11-dev CLI11)
tilemf_find(nlohmann-json3-dev nlohmann_json)
tilemf_find(robin-map-dev tsl-robin-map)
tilemf_find(libarchive-dev LibArchive)
tilemf_find(libbz2-dev BZip2)
tilemf_find(liblzma-dev LibLZMA)
tilemf_find(pkg-config PkgConfig)
tilemf_find_module(libhwy-dev hwy)
tilemf_find_module(libxxhash-dev xxhash)
tilemf_find_module(libisal-dev isal)
tilemf_find_module(libzstd-dev zstd)
if(TILEMF_PYTHON)
  tilemf_find(python3-dev Python 3.11 COMPONENTS Interpreter Development.Module)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "tilemf cannot be built without these packages. On Debian or Ubuntu:\n"
                      "  sudo apt install ${missing}\n"
                      "In a checkout, `./run setup` installs all that is needed.")
endif()

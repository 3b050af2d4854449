cmake_minimum_required(VERSION 3.22...4.1)
project(cogdiag LANGUAGES CXX)

option(COGDIAG_OPENMP "Use threads" ON)
option(COGDIAG_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # It would mix code across instruction sets.

if(MSVC AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "The kernels use GCC and Clang vector types. On Windows, build with clang-cl.")
endif()
if(MSVC)
  set(gnu "/clang:")
endif()

include_directories(cpp)
add_compile_options(${gnu}-Wall ${gnu}-Wextra ${gnu}-fno-math-errno)
if(COGDIAG_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS cpp/core/*.cpp cpp/bindings/*.cpp)
pybind11_add_module(_core ${sources})
target_compile_definitions(_core PRIVATE COGDIAG_VERSION="${SKBUILD_PROJECT_VERSION_FULL}")

function(add_kernels name vector_bytes)
  add_library(kernels_${name} OBJECT cpp/kernels/kernels.cpp)
  target_compile_definitions(kernels_${name} PRIVATE KERNELS_NAME=${name} VECTOR_BYTES=${vector_bytes})
  set(flags ${ARGN} -ffp-contract=fast)
  list(TRANSFORM flags PREPEND "${gnu}")
  target_compile_options(kernels_${name} PRIVATE ${flags})
  target_link_libraries(_core PRIVATE kernels_${name})
endfunction()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" targets_x86_64)
add_kernels(baseline 16) # SSE2 on x86-64, NEON on 64-bit Arm.
if(targets_x86_64)
  add_kernels(avx2 32 -mavx2 -mfma -mpopcnt)
  add_kernels(avx512 64 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mpopcnt)
endif()
if(MSVC)
  # __builtin_cpu_supports needs compiler-rt, which clang-cl does not link by itself.
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} /clang:--rtlib=compiler-rt /clang:--print-libgcc-file-name
    OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(CONVERT "${builtins}" TO_CMAKE_PATH_LIST builtins)
  target_link_libraries(_core PRIVATE "${builtins}")
endif()
if(COGDIAG_SANITIZE)
  # The AVX-512 source on baseline instructions, so that any machine can test it.
  add_kernels(eight_lanes 64 -Wno-psabi)
  target_compile_definitions(_core PRIVATE COGDIAG_EIGHT_LANES)
endif()

if(COGDIAG_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(_core PRIVATE OpenMP::OpenMP_CXX)
  else()
    message(WARNING "OpenMP was not found, so cogdiag will run on one thread.")
  endif()
endif()

# So that an OpenMP outside the system's folders is found, on import and by the tools that bundle it.
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION cogdiag)

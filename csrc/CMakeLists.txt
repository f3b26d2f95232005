cmake_minimum_required(VERSION 3.26)
project(pytest_onnx_light LANGUAGES C)

set(SANITIZE "" CACHE STRING "Value of -fsanitize=, such as address,undefined")
option(STRICT "Treat warnings as errors" OFF)
option(BINDINGS "Build the Python extension, and not only the runtime's objects" ON)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(Threads REQUIRED)

if(SANITIZE)
  add_compile_options(-fsanitize=${SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_compile_definitions(OL_SANITIZED)
  add_link_options(-fsanitize=${SANITIZE})
  if(SANITIZE MATCHES "fuzzer")
    # Tracing comparisons makes kernels many times slower, and only guides mutations of raw bytes.
    add_compile_options(-fno-sanitize-coverage=trace-cmp)
  endif()
endif()

# Contraction is off so that a*b+c rounds the same way on every machine; fast kernels ask for
# fused multiply-adds by name.
function(add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         -Wno-psabi -ffp-contract=off -fno-math-errno $<$<BOOL:${STRICT}>:-Werror>)
  set(objects ${objects} ${name} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE plain CONFIGURE_DEPENDS core/*.c ops/*.c)
file(GLOB fast CONFIGURE_DEPENDS fast/*.c)
add_objects(plain ${plain})
target_compile_options(plain PRIVATE $<$<CONFIG:Release>:-O2>)
add_objects(baseline ${fast})
target_compile_definitions(baseline PRIVATE ISA=baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Shapes are cleared and copied all the time, and GCC's `rep` instructions are slow to start.
  target_compile_options(plain PRIVATE $<$<C_COMPILER_ID:GNU>:-mstringop-strategy=libcall>)
  add_objects(avx2 ${fast})
  target_compile_definitions(avx2 PRIVATE ISA=avx2)
  target_compile_options(avx2 PRIVATE -mavx2 -mfma -mf16c)
  set(wide attention elementwise map_activation map_arithmetic map_function product product_double
      quantize recurrent reduce softmax)
  list(TRANSFORM wide REPLACE ".+" "fast/\\0.c")
  add_objects(avx512 ${wide})
  target_compile_definitions(avx512 PRIVATE ISA=avx512)
  target_compile_options(avx512 PRIVATE -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c)
endif()

# These loops work on several vectors at a time, and on x86 GCC interleaves their steps only if asked.
set_source_files_properties(
  fast/map_activation.c fast/map_function.c fast/softmax.c
  PROPERTIES COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
# Without a build type nothing prunes this file's inlined branches, and it compiles for far longer.
set_source_files_properties(fast/reduce.c PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:>:-O1>")

if(BINDINGS)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.SABIModule)
  add_custom_command(
    OUTPUT _native.c
    COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/bindings.py _native.c
    DEPENDS bindings.py api.h
    VERBATIM)
  Python_add_library(_native MODULE WITH_SOABI USE_SABI 3.11 _native.c)
  target_include_directories(_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(_native PRIVATE ${objects} Threads::Threads m)
  install(TARGETS _native DESTINATION pytest_onnx_light/reference)
endif()

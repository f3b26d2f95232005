cmake_minimum_required(VERSION 3.26)
project(pytest_onnx_light LANGUAGES C)

set(SANITIZE "" CACHE STRING "Value of -fsanitize=, such as address,undefined")
set(MAIN "" CACHE FILEPATH "A C file with a main function, to link with the runtime")
option(STRICT "Treat warnings as errors" OFF)
option(TUNED "Build tuned/, and not only the plain kernels" ON)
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

# Contraction is off so that a*b+c rounds the same way on every machine; vector kernels ask for
# fused multiply-adds by name.
function(add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         -Wno-psabi -ffp-contract=off -fno-math-errno $<$<BOOL:${STRICT}>:-Werror>)
  set(objects ${objects} ${name} PARENT_SCOPE)
endfunction()

# The target decides, not the machine that builds. A universal build for macOS has two targets, and
# so only the baseline of each.
set(target ${CMAKE_SYSTEM_PROCESSOR})
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(target "${CMAKE_OSX_ARCHITECTURES}")
endif()
if(target MATCHES "^(x86_64|AMD64|amd64)$")
  set(for_x86 ON)
  add_compile_definitions(OL_X86_BUILDS)
endif()

function(add_scalar_objects name)
  add_objects(${name} ${ARGN})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  if(for_x86)
    # Shapes are cleared and copied all the time, and GCC's `rep` instructions are slow to start.
    target_compile_options(${name} PRIVATE $<$<C_COMPILER_ID:GNU>:-mstringop-strategy=libcall>)
  endif()
  set(objects ${objects} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE plain CONFIGURE_DEPENDS core/*.c ops/*.c)
add_scalar_objects(plain ${plain})
if(TUNED)
  include(tuned/build.cmake)
endif()

if(MAIN)
  add_executable(runtime ${MAIN})
  target_include_directories(runtime PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(runtime PRIVATE ${objects} Threads::Threads m)
endif()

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

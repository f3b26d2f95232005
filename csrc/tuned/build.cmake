add_compile_definitions(OL_TUNED)
file(GLOB_RECURSE tuned CONFIGURE_DEPENDS tuned/*.c)
file(GLOB vector CONFIGURE_DEPENDS tuned/vector/*.c)
list(REMOVE_ITEM tuned ${vector})
add_scalar_objects(tuned ${tuned})

add_objects(baseline ${vector})
target_compile_definitions(baseline PRIVATE ISA=baseline)
if(for_x86)
  add_objects(avx2 ${vector})
  target_compile_definitions(avx2 PRIVATE ISA=avx2)
  target_compile_options(avx2 PRIVATE -mavx2 -mfma -mf16c)
  set(wide attention dense elementwise map_activation map_arithmetic map_function pixels product
      product_double quantize recurrent reduce softmax)
  list(TRANSFORM wide REPLACE ".+" "tuned/vector/\\0.c")
  add_objects(avx512 ${wide})
  target_compile_definitions(avx512 PRIVATE ISA=avx512)
  target_compile_options(avx512 PRIVATE -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c)
endif()

# These loops work on several vectors at a time, and on x86 GCC interleaves their steps only if asked.
set_source_files_properties(
  tuned/vector/map_activation.c tuned/vector/map_function.c tuned/vector/softmax.c
  PROPERTIES COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
# Without a build type nothing prunes this file's inlined branches, and it compiles for far longer.
set_source_files_properties(tuned/vector/reduce.c PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:>:-O1>")

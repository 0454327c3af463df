# Compiles device code with nvcc, where one works. CMake's CUDA language is not used: it gives a
# source file one language, stops the configuration at a bad nvcc, and drops ptxas's report.

set(DRUMLIN_CUDA AUTO CACHE STRING "Build for NVIDIA GPUs: AUTO (if nvcc works), ON or OFF")
set(DRUMLIN_CUDA_ARCHITECTURES "80;90" CACHE STRING "GPUs to compile for; the last also as PTX")

# Sets `problem` to why `command` cannot make an object that the C++ compiler links, or to nothing.
function(drumlin_try_nvcc command runtime)
  set(problem "" PARENT_SCOPE)
  file(TIMESTAMP ${runtime} installed)
  set(trial "${command};${CMAKE_CXX_COMPILER};${runtime};${installed}")
  if(trial STREQUAL "${DRUMLIN_NVCC_PASSED}")
    return()
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/nvcc_probe)
  file(WRITE ${folder}/probe.cc [[
#include <cuda/std/type_traits>
#include <memory>
#include <span>
#include <thrust/version.h>
__global__ void Probe(__int128* value) { *value *= *value; }
int main() { Probe<<<1, 1>>>(std::make_shared<__int128>().get()); }
]])
  execute_process(COMMAND ${command} -c probe.cc -o probe.o
    WORKING_DIRECTORY ${folder} RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT failed)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} probe.o ${runtime} -pthread -ldl -lrt -o probe
      WORKING_DIRECTORY ${folder} RESULT_VARIABLE failed OUTPUT_VARIABLE log ERROR_VARIABLE log)
  endif()
  if(failed)
    string(REGEX MATCH "[^\n]*(error|fatal|undefined)[^\n]*" line "${log}")
    string(REGEX REPLACE "[][\"\;\\#$]" "" line "${line}")
    set(problem "its nvcc did not work (${line})" PARENT_SCOPE)
  else()
    set(DRUMLIN_NVCC_PASSED "${trial}" CACHE INTERNAL "")
  endif()
endfunction()

# Sets nvcc_command, cuda_runtime and cuda_headers; or else no_cuda_reason.
function(drumlin_find_nvcc)
  if(NOT DRUMLIN_CUDA)
    set(no_cuda_reason "it was configured with DRUMLIN_CUDA=OFF" PARENT_SCOPE)
    return()
  endif()
  find_program(DRUMLIN_NVCC nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
  if(NOT EXISTS "${DRUMLIN_NVCC}")
    set(no_cuda_reason "no nvcc was found" PARENT_SCOPE)
    return()
  endif()

  # Its Thrust is the first of version 3.
  execute_process(COMMAND ${DRUMLIN_NVCC} --version OUTPUT_VARIABLE log ERROR_VARIABLE log)
  if(NOT log MATCHES "release ([0-9.]+)")
    set(no_cuda_reason "its nvcc did not run" PARENT_SCOPE)
    return()
  elseif(CMAKE_MATCH_1 VERSION_LESS 13)
    set(no_cuda_reason "its nvcc was ${CMAKE_MATCH_1}, and 13 or later is needed" PARENT_SCOPE)
    return()
  endif()

  # The program may be a link or a script, so only it knows where its toolkit is.
  execute_process(COMMAND ${DRUMLIN_NVCC} --dryrun -x cu -c none.cc
    OUTPUT_VARIABLE log ERROR_VARIABLE log)
  string(REGEX MATCH "#\\$ TOP=([^\n]*)" top "${log}")
  set(top ${CMAKE_MATCH_1})
  file(GLOB roots ${top}/targets/${CMAKE_SYSTEM_PROCESSOR}-* ${top}/targets/sbsa-*)
  find_library(runtime cudart_static HINTS ${top} ${roots} PATH_SUFFIXES lib64 lib NO_CACHE)
  find_path(headers cuda_runtime_api.h HINTS ${top} ${roots} PATH_SUFFIXES include NO_CACHE)

  # Fused multiply-add would make a double's last bit differ from the CPU's.
  set(flags -x cu -std=c++20 -O2 -DNDEBUG --fmad=false --extended-lambda --expt-relaxed-constexpr
    -Xcompiler=-fPIC,-fvisibility=hidden,-ffp-contract=off -Xptxas=-v)
  # Gives a thread of Thrust's kernels 128 registers. Left to guess, ptxas takes more, or spills.
  list(APPEND flags -Xptxas=--minnctapersm=2)
  foreach(architecture ${DRUMLIN_CUDA_ARCHITECTURES})
    list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  list(GET DRUMLIN_CUDA_ARCHITECTURES -1 last)
  list(APPEND flags -gencode=arch=compute_${last},code=compute_${last})

  set(problem "its nvcc has no static CUDA runtime")
  if(runtime AND headers)
    # The project's compiler if nvcc takes it, and otherwise nvcc's own choice.
    foreach(host_compiler "-ccbin;${CMAKE_CXX_COMPILER}" "")
      set(command ${DRUMLIN_NVCC} ${host_compiler} ${flags})
      drumlin_try_nvcc("${command}" ${runtime})
      if(NOT problem)
        set(nvcc_command ${command} PARENT_SCOPE)
        set(cuda_runtime ${runtime} PARENT_SCOPE)
        set(cuda_headers ${headers} PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endif()
  set(no_cuda_reason "${problem}" PARENT_SCOPE)
endfunction()

# Adds each source to `target` as nvcc/NAME.o, with ptxas's report beside it as nvcc/NAME.ptxas.
function(drumlin_nvcc_sources target root)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run_nvcc.cmake)
  foreach(source ${ARGN})
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/nvcc/${name})
    set(command ${CMAKE_CXX_COMPILER_LAUNCHER} ${nvcc_command} -I${root}
      -MD -MF ${stem}.d -o ${stem}.o -c ${source})
    # It must run in the current build folder, from which CMake reads the depfile's relative paths.
    add_custom_command(OUTPUT ${stem}.o BYPRODUCTS ${stem}.ptxas
      COMMAND ${CMAKE_COMMAND} "-Dcommand=${command}" -Dreport=${stem}.ptxas -P ${script}
      DEPENDS ${source} ${script} DEPFILE ${stem}.d
      COMMENT "Building ${name} with nvcc" VERBATIM)
    target_sources(${target} PRIVATE ${stem}.o)
  endforeach()
endfunction()

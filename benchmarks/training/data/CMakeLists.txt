rankbench_library(data
  SOURCES
    cifar.cc
    cifar_batch.cc
    class_folders.cc
    cpu_decoder.cc
    files.cc
    image.cc
    image_folder.cc
    jpeg_codec.cc
    loader.cc
    numpy_array.cc
    pickle.cc
    pickle_value.cc
    png_codec.cc
    sampler.cc
    slot.cc
    synthetic.cc
    workers.cc
  PUBLIC rankbench::device
  PRIVATE fmt::fmt JPEG::JPEG PNG::PNG)

if(RANKBENCH_TESTS)
  add_subdirectory(tests)
endif()

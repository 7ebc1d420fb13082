# Each module lists the ones below it, and includes point the same way. The engine leaves the
# functions of kernels/cuda/device.h open: a program links tensoreval_cuda, or a test its simulation.
tensoreval_module(base base)
tensoreval_module(tensor tensor tensoreval_base)
tensoreval_module(io io tensoreval_tensor nlohmann_json::nlohmann_json
                  ZLIB::ZLIB PNG::PNG JPEG::JPEG)
target_include_directories(tensoreval_io SYSTEM PRIVATE
                           ${TENSOREVAL_PROTOZERO_INCLUDE})
tensoreval_module(report report tensoreval_tensor PNG::PNG)
include(report/html/Embed.cmake)
tensoreval_module(engine engine tensoreval_io tensoreval_cpu)
tensoreval_module(metrics metrics tensoreval_engine tensoreval_report)
tensoreval_module(diagnose diagnose tensoreval_metrics)
tensoreval_module(jobs jobs tensoreval_diagnose)
target_include_directories(tensoreval_jobs SYSTEM PRIVATE ${TENSOREVAL_TOML_INCLUDE})

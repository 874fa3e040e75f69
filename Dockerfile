# One image is both a Beam worker and the launcher of the Flex Template.
#   docker build --target cpu|gpu|tpu --tag IMAGE .

# The tag must be the version of apache-beam in constraints.txt.
FROM apache/beam_python3.11_sdk:2.79.0 AS base
COPY --from=gcr.io/dataflow-templates-base/python311-template-launcher-base:latest \
    /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
COPY . /opt/crawlsift
RUN pip install --no-cache-dir --constraint /opt/crawlsift/constraints.txt "/opt/crawlsift[gcp]"
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/crawlsift/deploy/dataflow/launch.py
ENTRYPOINT ["/opt/apache/beam/boot"]

FROM base AS gpu
RUN pip install --no-cache-dir --constraint /opt/crawlsift/constraints.txt "tensorflow[and-cuda]"
# Where Dataflow mounts the driver.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64

FROM base AS tpu
# Only this build of TensorFlow drives a TPU, and it lags behind the usual one.
RUN pip uninstall --yes tensorflow \
    && pip install --no-cache-dir --constraint /opt/crawlsift/constraints.txt tensorflow-tpu==2.20.0
# These two must describe the job's TPU. The default is one v5e chip.
ARG TPU_ACCELERATOR_TYPE=v5litepod-1
ARG TPU_CHIPS_PER_HOST_BOUNDS=1,1,1
ENV TPU_ACCELERATOR_TYPE=$TPU_ACCELERATOR_TYPE \
    TPU_CHIPS_PER_HOST_BOUNDS=$TPU_CHIPS_PER_HOST_BOUNDS \
    TPU_HOST_BOUNDS=1,1,1 \
    TPU_SKIP_MDS_QUERY=1 \
    TPU_WORKER_HOSTNAMES=localhost \
    TPU_WORKER_ID=0

# Last, so that it is the default.
FROM base AS cpu

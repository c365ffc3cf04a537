# UNTRIED: no image has been built from this file. See packaging/README.md.
# In the checkout: docker build -f tools/Dockerfile -t rankbench [--build-arg BASE=IMAGE] .
ARG BASE=nvcr.io/nvidia/pytorch:25.12-py3
FROM ${BASE}
RUN --mount=target=/checkout \
    RANKBENCH_BUILD=/tmp/build /checkout/tools/install --cuda /opt/rankbench && \
    rm -rf /tmp/build /var/lib/apt/lists/* /root/.cache/pip
ENV PATH=/opt/rankbench/bin:${PATH}
CMD ["rankbench-run"]

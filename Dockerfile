FROM python:3.13-slim AS base
ENV PATH=/opt/rescorer/venv/bin:$PATH \
    XDG_CACHE_HOME=/opt/rescorer/cache \
    NUMBA_CACHE_DIR=/opt/rescorer/cache/numba

FROM base AS build
# More extras, such as `pretrained`; and an index that has PyTorch without CUDA, to keep it small.
ARG EXTRAS=""
ARG PIP_EXTRA_INDEX_URL=""
WORKDIR /source
COPY pyproject.toml README.md ./
COPY rescorer rescorer
COPY service service
RUN python -m venv /opt/rescorer/venv \
    && /opt/rescorer/venv/bin/pip install --no-cache-dir ".[kenlm,media,redis${EXTRAS:+,$EXTRAS}]"
# Convert the built-in model and compile the kernels, from the installed package. Any user may read
# them. Group 0, which OpenShift and `--user UID` give, may add those for another processor.
RUN python -I -c "from rescorer_service.app import warm_up; warm_up()" \
    && chmod -R a+rX,g=u /opt/rescorer/cache

FROM base
RUN useradd --uid 10001 --no-create-home rescorer \
    && install -d -o 10001 -g 0 -m 770 /data
COPY --from=build /opt/rescorer/venv /opt/rescorer/venv
COPY --from=build --chown=10001:0 /opt/rescorer/cache /opt/rescorer/cache
USER 10001
# USER and HOME are for a user that /etc/passwd lacks, whose name PyTorch would fail to look up.
ENV USER=rescorer \
    HOME=/tmp \
    HF_HOME=/tmp/huggingface \
    RESCORER_DATA=/data \
    RESCORER_HOST=0.0.0.0 \
    RESCORER_PORT=8000
# Volumes stay writable under `--read-only`. /data keeps profiles; /tmp is scratch space.
VOLUME /data /tmp
EXPOSE 8000
HEALTHCHECK --interval=5s --timeout=3s --start-period=300s \
    CMD python -c "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:%s/readyz' % os.environ['RESCORER_PORT'])"
ENTRYPOINT ["rescorer"]
CMD ["serve"]

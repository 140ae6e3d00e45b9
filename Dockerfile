FROM python:3.13-slim AS base
ENV PATH=/opt/rescorer/venv/bin:$PATH \
    XDG_CACHE_HOME=/opt/rescorer/cache \
    NUMBA_CACHE_DIR=/opt/rescorer/cache/numba

FROM base AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY rescorer rescorer
COPY service service
RUN python -m venv /opt/rescorer/venv \
    && /opt/rescorer/venv/bin/pip install --no-cache-dir ".[kenlm,redis]"
# Convert the built-in model and compile the kernels, from the installed package.
RUN python -I -c "from rescorer import Rescorer; Rescorer.load().warm_up()" \
    && python -I -c "from rescorer_service.api import wer; wer.warm_up()"

FROM base
RUN useradd --uid 10001 --no-create-home rescorer
COPY --from=build /opt/rescorer/venv /opt/rescorer/venv
# Writable, because Numba compiles again on a processor unlike the builder's.
COPY --from=build --chown=10001 /opt/rescorer/cache /opt/rescorer/cache
USER 10001
ENV RESCORER_HOST=0.0.0.0 \
    RESCORER_PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=5s --timeout=3s --start-period=300s \
    CMD python -c "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:%s/readyz' % os.environ['RESCORER_PORT'])"
ENTRYPOINT ["rescorer"]
CMD ["serve"]

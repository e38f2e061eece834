# Build from the top of the repository: docker build -f deploy/Dockerfile -t kpe .
FROM debian:trixie-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates g++
COPY --from=ghcr.io/astral-sh/uv:0.14.0 /uv /usr/local/bin/
# Left alone, Annoy compiles with -march=native, and crashes on any older processor than the builder's.
ENV ANNOY_COMPILER_ARGS=-D_CRT_SECURE_NO_WARNINGS,-fpermissive,-O3,-ffast-math,-fno-associative-math,-std=c++14,-DANNOYLIB_MULTITHREADED_BUILD
ENV UV_PYTHON_INSTALL_DIR=/opt/python
COPY . /source
WORKDIR /source
# uv fetches the Python that .python-version names.
RUN uv venv /opt/kpe && uv pip install --python /opt/kpe --no-cache --compile-bytecode '.[postgresql]'

FROM debian:trixie-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -r /var/lib/apt/lists/* && useradd --uid 10001 kpe && install -d -o kpe /data
COPY --from=build /opt /opt
USER 10001
ENV PATH=/opt/kpe/bin:$PATH KPE_HTTP=0.0.0.0:6066
EXPOSE 6066
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:6066/readyz', timeout=5)"]
ENTRYPOINT ["kpe"]
CMD ["serve"]

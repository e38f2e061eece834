# Build from the top of the repository: docker build -f deploy/Dockerfile -t kpe .
FROM python:3.11-slim-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++
# Left alone, Annoy compiles with -march=native, and crashes on any older processor than the builder's.
ENV ANNOY_COMPILER_ARGS=-D_CRT_SECURE_NO_WARNINGS,-fpermissive,-O3,-ffast-math,-fno-associative-math,-std=c++14,-DANNOYLIB_MULTITHREADED_BUILD
COPY . /source
RUN python -m venv /opt/kpe && /opt/kpe/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
COPY --from=build /opt/kpe /opt/kpe
RUN useradd --uid 10001 kpe
USER 10001
ENV PATH=/opt/kpe/bin:$PATH KPE_HTTP=0.0.0.0:6066
EXPOSE 6066
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:6066/readyz', timeout=5)"]
ENTRYPOINT ["kpe"]
CMD ["serve"]

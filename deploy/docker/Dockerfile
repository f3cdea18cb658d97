# From the repository's root:
#   docker build -f deploy/docker/Dockerfile --target coordinator -t paddock .
#   docker build -f deploy/docker/Dockerfile --target agent -t paddock-agent .

FROM debian:12-slim AS packages
COPY . /src
RUN /src/deploy/package.sh

FROM debian:12-slim AS base
# The numbers are fixed, so that a volume's files keep their owner from one image to the next.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/paddock paddock \
 && useradd --uid 10002 --user-group --home-dir /var/lib/paddock-agent paddock-agent \
 && install -d -m 700 -o paddock -g paddock /var/lib/paddock \
 && install -d -m 700 -o paddock-agent -g paddock-agent /var/lib/paddock-agent
# A slim image would leave out the notices.
RUN echo "path-include /usr/share/doc/paddock*" > /etc/dpkg/dpkg.cfg.d/paddock

FROM base AS agent
# NVIDIA's runtime lends a container its Vulkan driver, which needs libegl1 and libxext6.
RUN --mount=from=packages,source=/src/build/packages,target=/packages \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      /packages/paddock-agent_*.deb chromium firefox-esr \
      libegl1 libvulkan1 libxext6 mesa-vulkan-drivers \
 && rm -rf /var/lib/apt/lists/*
ENV NVIDIA_DRIVER_CAPABILITIES=all
USER 10002:10002
VOLUME /var/lib/paddock-agent
ENTRYPOINT ["paddock-agent", "--data", "/var/lib/paddock-agent"]
CMD ["run"]

FROM base AS coordinator
RUN --mount=from=packages,source=/src/build/packages,target=/packages \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      systemd-standalone-sysusers /packages/*.deb \
 && rm -rf /var/lib/apt/lists/*
USER 10001:10001
VOLUME /var/lib/paddock
EXPOSE 7447
HEALTHCHECK CMD ["paddock", "--data", "/var/lib/paddock/lab", "health"]
ENTRYPOINT ["paddock", "--data", "/var/lib/paddock/lab"]
CMD ["serve", "--listen", "0.0.0.0:7447"]

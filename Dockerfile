FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn -B -ntp -Dmaven.test.skip=true -pl distribution -am package \
    && mkdir /opt/crossdock \
    && tar -xzf distribution/target/crossdock-*.tar.gz -C /opt/crossdock --strip-components=1

FROM eclipse-temurin:17-jre
COPY --from=build /opt/crossdock /opt/crossdock
# The first run records the classes that a start needs, which the broker's own user could not write.
RUN useradd --system --uid 10001 crossdock \
    && install -d -o crossdock -m 700 /data \
    && /opt/crossdock/bin/crossdock --version
ENV PATH=/opt/crossdock/bin:$PATH \
    CROSSDOCK_DATA=/data \
    CROSSDOCK_BIND=0.0.0.0
USER 10001
VOLUME /data
EXPOSE 1883 5672 8080 9092 61613 61616 8883 5671 8443 9093 61614 61617
ENTRYPOINT ["crossdock"]
CMD ["serve"]

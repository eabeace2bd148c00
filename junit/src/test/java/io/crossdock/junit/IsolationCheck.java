package io.crossdock.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.InvalidSelectorException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

/** Checks the jar that users get, so Maven runs it after the packaging. */
class IsolationCheck {
    private static final Path JAR = Path.of(System.getProperty("shaded.jar"));
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** A new library fails this until the pom relocates it. The data of JSON Schema is the same in any version. */
    @Test
    void theJarHidesNothingOfAProjectsOwn() throws Exception {
        try (ZipFile jar = new ZipFile(JAR.toFile())) {
            assertThat(
                            jar.stream()
                                    .filter(entry -> !entry.isDirectory())
                                    .map(ZipEntry::getName)
                                    .filter(
                                            name -> !name.matches(
                                                    "(META-INF/(services/|native/lib))?(io.)?crossdock.*|(META-INF/)?([\\w-]*(LICENSE|NOTICE|THIRD-PARTY)[\\w.-]*|MANIFEST.MF)|(draft[-/]|ucd/|leap_second).*")))
                    .isEmpty();
        }
    }

    @Test
    void theBrokerNeedsNothingOfAProjectsButAnyVersionOfThreeLibraries() throws Exception {
        List<URL> jars = new ArrayList<>(List.of(JAR.toUri().toURL()));
        try (var old = Files.newDirectoryStream(JAR.resolveSibling("old-libraries"))) {
            for (Path library : old) {
                jars.add(library.toUri().toURL());
            }
        }
        ClassLoader own = Thread.currentThread().getContextClassLoader();
        ClassLoader bare = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
        AutoCloseable broker;
        Thread.currentThread().setContextClassLoader(bare);
        try {
            broker = (AutoCloseable) bare.loadClass("io.crossdock.embed.Crossdock")
                    .getMethod("start")
                    .invoke(null);
        } finally {
            Thread.currentThread().setContextClassLoader(own);
        }
        try (broker) {
            use(url(broker, "httpUrl"), url(broker, "kafkaBootstrapServers"), url(broker, "openWireUrl"));
        }
    }

    private static String url(Object broker, String method) throws Exception {
        return (String) broker.getClass().getMethod(method).invoke(broker);
    }

    /** Each step needs a file, native code or a class's name, which is what relocating breaks. */
    private static void use(String http, String kafka, String openWire) throws Exception {
        assertThat(request(http + "/console/lib/d3.js", "GET", "")).startsWith("200");
        assertThat(request(http + "/metrics", "GET", "")).contains("jvm_memory_used_bytes");
        assertThat(request(
                        http + "/v1/schemas/s", "PUT", "{'address': 'queue://strict', 'schema': {'required': ['id']}}"))
                .startsWith("20");
        assertThat(request(http + "/v1/queues/strict/messages", "POST", "{}"))
                .contains("required property 'id' not found");
        assertThat(request(http + "/v1/queues/near", "PUT", "{'topics': ['sales']}"))
                .startsWith("20");
        String bridge = "{'url': '%s', 'direction': 'in', 'remote': 'queue://near', 'local': 'queue://far'}";
        assertThat(request(http + "/v1/bridges/b", "PUT", bridge.formatted(openWire.replace("tcp:", "openwire:"))))
                .startsWith("20");

        List<String> codecs = List.of("lz4", "zstd", "snappy");
        for (String codec : codecs) {
            Map<String, Object> config = Map.of("bootstrap.servers", kafka, "compression.type", codec);
            try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
                producer.send(new ProducerRecord<>("sales", codec)).get();
            }
        }
        try (var jms = new ActiveMQConnectionFactory(openWire).createConnection()) {
            jms.start();
            var session = jms.createSession();
            var far = session.createConsumer(session.createQueue("far"));
            for (String codec : codecs) {
                assertThat(far.receive(30_000)).as(codec).isNotNull();
            }
            assertThatThrownBy(() -> session.createConsumer(session.createQueue("far"), "TRUE = 0"))
                    .isInstanceOf(InvalidSelectorException.class);
        }
    }

    private static String request(String url, String method, String json) throws Exception {
        HttpResponse<String> response = HTTP.send(
                HttpRequest.newBuilder(URI.create(url))
                        .method(method, HttpRequest.BodyPublishers.ofString(json.replace('\'', '"')))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }
}

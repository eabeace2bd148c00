package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.amqp.v091.admin.RabbitDefinitions;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.cli.config.ConfigFile;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.rest.codec.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.provider.MethodSource;

/** Any configuration file is read, or refused with its name. As JSON, it is RabbitMQ's definitions or is refused. */
class ConfigFuzzer {
    private static final List<Setting<?>> SETTINGS = Broker.settings();
    private static final Shell SHELL = new Shell(System.in, System.out, System.err, Map.of("SECRET", "s"), false);

    private static Path file;

    @BeforeAll
    static void placeFile(@TempDir Path folder) {
        file = folder.resolve("crossdock.yaml");
    }

    static Stream<byte[]> seeds() {
        return Stream.of(
                        "bind: 127.0.0.1\nlimits:\n  messageSize: 1MiB\nhttp.allowedHosts: [a, b]\n",
                        "queues:\n  q: &q {maxDeliveries: 3, topics: [a/#, {filter: b, selector: n > 1}]}\n  r: *q\nlogs:\n  l: {partitions: 2}\n",
                        "roles:\n  r: {send: ['queue://*']}\nusers:\n  u:\n    password: ${env:SECRET}\n    roles: [r]\n",
                        "bridges:\n  b: {url: 'amqp://127.0.0.1:1', local: 'queue://q', remote: r, options: {capability: queue}}\nwebhooks:\n  w: {queue: q, url: 'http://127.0.0.1:1/{a}', secret: whsec_AA==}\n",
                        "exchanges:\n  e: {type: topic}\nschemas:\n  s: {address: 'queue://q', schema: {type: object}}\n",
                        "{\"queues\": [{\"name\": \"q\", \"vhost\": \"v\", \"durable\": true, \"arguments\": {\"x-message-ttl\": 5}}], \"exchanges\": [{\"name\": \"e\", \"type\": \"topic\"}], \"bindings\": [{\"source\": \"e\", \"destination\": \"q\", \"destination_type\": \"queue\", \"routing_key\": \"#\"}], \"users\": [{\"name\": \"u\", \"tags\": [\"administrator\"]}], \"permissions\": [{\"user\": \"u\", \"read\": \"^a.*$\"}]}")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] bytes) throws IOException {
        try {
            ConfigFile.read(Files.write(file, bytes), SETTINGS, SHELL);
        } catch (Failure refused) {
            assertThat(refused).hasMessageStartingWith(file.toString());
        }
        try {
            new RabbitDefinitions(Json.object(Json.parse(bytes), "the file"), "default");
        } catch (Refusal refused) {
            assertThat(refused.detail()).isNotBlank();
        }
    }
}

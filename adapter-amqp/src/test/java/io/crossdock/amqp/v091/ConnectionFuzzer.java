package io.crossdock.amqp.v091;

import com.code_intelligence.jazzer.api.BugDetectors;
import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.code_intelligence.jazzer.junit.FuzzTest;
import com.rabbitmq.client.AMQP;
import io.crossdock.amqp.TestBroker;
import io.crossdock.amqp.v091.codec.BasicProperties;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.codec.MethodType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** Any series of methods ends in an orderly close, and the broker logs no error. */
class ConnectionFuzzer {
    private static final String[] NAMES = {
        "", "a", "b", "a.#", "direct", "topic", "headers", "amq.topic", "amq.rabbitmq.reply-to"
    };
    private static final String[] ARGUMENTS = {
        "x-message-ttl",
        "x-max-length",
        "x-max-priority",
        "x-dead-letter-exchange",
        "x-queue-type",
        "x-stream-offset",
        "x-priority",
        "x-match",
        "x-death",
        "alternate-exchange",
        "CC"
    };
    private static final Object[] VALUES = {0, 1, -1L, "", "a", "stream", "any", true, List.of("a"), Map.of()};
    private static final List<String> LOOPBACK = List.of("localhost", "127.0.0.1");

    private static TestBroker broker;

    @BeforeAll
    static void startBroker(@TempDir Path data) {
        broker = new TestBroker(data);
    }

    @AfterAll
    static void stopBroker() {
        broker.close();
    }

    @FuzzTest(maxDuration = "20s")
    void endsInAClose(FuzzedDataProvider data) throws IOException {
        // Jazzer reports any other connection as a finding.
        BugDetectors.allowNetworkConnections((host, port) -> port == broker.port() && LOOPBACK.contains(host));
        try (RawClient client = new RawClient(broker.port(), FrameWriter.PROTOCOL_HEADER).open(0)) {
            client.socket.setSoLinger(true, 0);
            for (int i = 0; i < 50 && data.remainingBytes() > 0; i++) {
                sendOne(client, data);
            }
            client.send(0, MethodType.CONNECTION_CLOSE.with(200, "", 0, 0));
            client.skipTo(AMQP.Connection.CloseOk.class);
        }
    }

    private static void sendOne(RawClient client, FuzzedDataProvider data) throws IOException {
        MethodType type = data.pickValue(MethodType.values());
        if (type == MethodType.BASIC_PUBLISH || type.label().endsWith("-ok")) {
            byte[] properties = BasicProperties.NONE.with(BasicProperties.Field.HEADERS, field('l', data)).bytes;
            client.announce(data.pickValue(NAMES), data.pickValue(NAMES), 0, properties);
        } else {
            client.send(
                    1,
                    type.with(type.fieldTypes
                            .chars()
                            .mapToObj(kind -> field((char) kind, data))
                            .toArray()));
        }
    }

    private static Object field(char kind, FuzzedDataProvider data) {
        return switch (kind) {
            case 'b' -> data.consumeBoolean();
            case 's' -> data.pickValue(NAMES);
            case 'l' ->
                FieldTable.encode(
                        data.consumeBoolean() ? Map.of(data.pickValue(ARGUMENTS), data.pickValue(VALUES)) : Map.of());
            default -> data.consumeInt(0, 3);
        };
    }
}
